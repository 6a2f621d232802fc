//! Moves an input into the precondition, guided by the comparison that a clause failed on.

mod bounds;
mod comparison;
mod shake;

pub use bounds::Bounds;

use crate::generate::Generator;
use crate::instance::Instance;
use crate::node::{Integer, Node, Root};
use crate::runner::{Admission, Runner};
use bounds::meet;
use comparison::{Comparison, secant};

use std::ops::RangeInclusive;
use veq_core::work::native::REPAIR;
use veq_core::{Case, Harness};

/// Repairs the last step of a case.
pub struct Repair<'r, 'a, I> {
    pub harness: &'a Harness,
    pub runner: &'r mut Runner<'a, I>,
    pub generator: &'r mut Generator<'a>,
    pub bounds: &'r mut Bounds,
    pub case: &'r mut Case,
    /// Whether the receiver may change too.
    pub owns_receiver: bool,
}

impl<I: Instance> Repair<'_, '_, I> {
    /// With `redraws`, numbers that have known bounds may first be drawn afresh within them.
    pub fn run(&mut self, redraws: bool) -> Admission {
        const MOST_ROUNDS: usize = 32;
        let step = self.step();
        // Some inputs ignore the bounds, or a wrong one would never be found out.
        let bounded = !self.bounds.ranges.is_empty() && self.generator.chance(88);
        if bounded && redraws {
            self.apply_bounds();
        }
        let mut admission = self.runner.admit(self.case, step);
        let started = self.runner.meter.now();
        let mut moved = None;
        for _ in 0..MOST_ROUNDS {
            let Admission::Broken(clause, comparison) = admission else {
                break;
            };
            let nodes = self.nodes_of(clause);
            if nodes.is_empty() || self.runner.meter.since(started) > REPAIR {
                break;
            }
            // In a clause with a quantifier, the last comparison is seldom the one at fault.
            let trust = if self.harness.calls[self.call()].clauses[clause].costly {
                50
            } else {
                92
            };
            let comparison = comparison
                .and_then(Comparison::new)
                .filter(|_| self.generator.chance(trust));
            moved = comparison.and_then(|failed| {
                let direct = self
                    .generator
                    .chance(85)
                    .then(|| self.assign(clause, &nodes, failed, moved.as_ref(), bounded));
                direct
                    .flatten()
                    .or_else(|| self.approach(clause, &nodes, failed))
            });
            if moved.is_none() {
                self.shake(&nodes);
            }
            admission = self.runner.admit(self.case, step);
        }
        if !bounded && admission == Admission::Met {
            self.drop_refuted_bounds();
        }
        admission
    }

    fn step(&self) -> usize {
        self.case.steps.len() - 1
    }

    fn call(&self) -> usize {
        self.case.steps[self.step()].call
    }

    fn nodes_of(&self, clause: usize) -> Vec<Node> {
        let clause = &self.harness.calls[self.call()].clauses[clause];
        let arguments = Node::arguments(self.harness, self.case, self.step());
        let mut roots: Vec<Node> = clause
            .uses
            .iter()
            .map(|&index| arguments[index].clone())
            .collect();
        roots.extend(
            Node::receiver(self.harness).filter(|_| clause.uses_receiver && self.owns_receiver),
        );
        Node::with_insides(roots, &self.harness.shapes, self.case)
    }

    fn set(&mut self, node: &Node, number: i128) {
        self.generator.set_number(self.case, node, number);
        self.changed(node);
    }

    fn changed(&mut self, node: &Node) {
        if node.root == Root::Receiver {
            self.runner.change_receiver(self.case);
        }
    }

    /// The bounds of this call that apply to the case, with each number's present value.
    fn bounded_numbers(&self) -> Vec<(usize, Node, i128)> {
        let ranges = self.bounds.ranges.iter().enumerate();
        let ranges = ranges.filter(|(_, (call, node, _))| {
            *call == self.call() && (self.owns_receiver || node.root != Root::Receiver)
        });
        let present = ranges.filter_map(|(index, (_, node, _))| {
            let node = at_step(node, self.step());
            let number = node.number(&self.harness.shapes, self.case)?;
            Some((index, node, number))
        });
        present.collect()
    }

    fn apply_bounds(&mut self) {
        for (index, node, number) in self.bounded_numbers() {
            let range = self.bounds.ranges[index].2.clone();
            if !range.contains(&number) || self.generator.chance(50) {
                let number = self.draw(&node, range);
                self.set(&node, number);
            }
        }
    }

    fn drop_refuted_bounds(&mut self) {
        for (index, _, number) in self.bounded_numbers().into_iter().rev() {
            if !self.bounds.ranges[index].2.contains(&number) {
                self.bounds.ranges.remove(index);
            }
        }
    }

    /// A number of the range. A list is made long only if it has to be, or now and then.
    fn draw(&mut self, node: &Node, range: RangeInclusive<i128>) -> i128 {
        let (low, mut high) = range.into_inner();
        if self.integer(node).is_none() && (high > 4096 || self.generator.chance(90)) {
            high = high.min(low + self.generator.scale.longest as i128);
        }
        self.generator.between(low..=high)
    }

    fn integer(&self, node: &Node) -> Option<Integer> {
        Integer::of(&self.harness.shapes[node.shape])
    }

    fn whole_range(&self, node: &Node) -> RangeInclusive<i128> {
        self.integer(node)
            .map_or_else(|| 0..=self.generator.longest(node), Integer::range)
    }

    /// Where an operand is a number of the input, gives that number a value that passes.
    fn assign(
        &mut self,
        clause: usize,
        nodes: &[Node],
        failed: Comparison,
        moved: Option<&Node>,
        bounded: bool,
    ) -> Option<Node> {
        let mut options = Vec::new();
        for node in nodes {
            let number = node.number(&self.harness.shapes, self.case);
            for seen in [failed, failed.mirrored()]
                .into_iter()
                .filter(|seen| Some(seen.left) == number)
            {
                let upwards = self.generator.chance(50);
                let Some(mut range) = seen
                    .passing(upwards)
                    .and_then(|range| meet(&range, &self.whole_range(node)))
                else {
                    continue;
                };
                let (call, key) = (self.call(), at_step(node, 0));
                self.bounds
                    .observe((call, clause, key.clone(), seen.wanted), seen, &range);
                if bounded && let Some(known) = self.bounds.range(call, &key) {
                    let Some(both) = meet(&range, &known) else {
                        continue;
                    };
                    range = both;
                }
                let is_long = self.integer(node).is_none() && *range.start() > 64;
                // Moving the same number again would most likely undo the last repair.
                let rank = (
                    is_long,
                    Some(node) == moved && self.generator.chance(75),
                    self.generator.below(1000),
                );
                options.push((rank, node, range, seen.right));
            }
        }
        let (_, node, range, limit) = options.into_iter().min_by_key(|option| option.0)?;
        let number = match self.generator.chance(30) {
            true => {
                let slack = self.generator.magnitude(3) as i128;
                let near = if limit <= *range.start() {
                    range.start().saturating_add(slack)
                } else {
                    range.end().saturating_sub(slack)
                };
                near.clamp(*range.start(), *range.end())
            }
            false => self.draw(node, range),
        };
        self.set(node, number);
        Some(node.clone())
    }

    /// Finds a number that moves `left - right`, and follows the secant to where the clause passes.
    fn approach(&mut self, clause: usize, nodes: &[Node], failed: Comparison) -> Option<Node> {
        const MOST_NUMBERS: usize = 5;
        const MOST_STEPS: usize = 6;
        let shapes = &self.harness.shapes;
        let numbers = nodes
            .iter()
            .filter_map(|node| Some((node, node.number(shapes, self.case)?)));
        let mut numbers: Vec<(&Node, i128)> = numbers.collect();
        let slack = match self.generator.chance(50) {
            true => 0,
            false => {
                self.generator
                    .magnitude(128 - failed.right.unsigned_abs().max(16).leading_zeros())
                    as i128
                    / 2
            }
        };
        let goal = failed.goal(slack.saturating_abs());
        for _ in 0..MOST_NUMBERS.min(numbers.len()) {
            let (node, start) = numbers.swap_remove(self.generator.below(numbers.len()));
            let (low, high) = self.whole_range(node).into_inner();
            let (original, is_integer) =
                (node.read(shapes, self.case)?, self.integer(node).is_some());
            // A wider first step gets past a division or a shift.
            let stride = if is_integer && self.generator.chance(20) {
                1 + start.saturating_abs() / 4
            } else {
                1
            };
            let mut last = (start, failed.gap());
            let mut next = if start > low && (start == high || self.generator.chance(70)) {
                start.saturating_sub(stride)
            } else {
                start.saturating_add(stride)
            };
            for steps in 0..MOST_STEPS {
                next = next.clamp(
                    low,
                    if is_integer {
                        high
                    } else {
                        high.min(start.max(4096))
                    },
                );
                self.set(node, next);
                let seen = match self.runner.check(self.case, self.step(), clause) {
                    Admission::Broken(_, comparison) => comparison.and_then(Comparison::new),
                    _ => return Some(node.clone()),
                };
                match seen.filter(|seen| seen.wanted == failed.wanted && seen.gap() != last.1) {
                    Some(seen) => {
                        let point = (next, seen.gap());
                        next = secant(last, point, goal);
                        last = point;
                    }
                    None if steps == 0 => break,
                    None => return Some(node.clone()),
                }
            }
            if last.0 != start {
                return Some(node.clone());
            }
            node.write(shapes, self.case, original);
            self.changed(node);
        }
        None
    }
}

/// The same part of another step's arguments.
fn at_step(node: &Node, step: usize) -> Node {
    let mut node = node.clone();
    if let Root::Argument { index, .. } = node.root {
        node.root = Root::Argument { step, index };
    }
    node
}
