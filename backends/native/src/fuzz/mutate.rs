//! Makes a new case from an entry of the corpus. The result fits the harness.

use super::corpus::Entry;
use super::havoc::Havoc;
use super::operands;
use crate::generate::Generator;
use crate::journal::MOST_STEPS;
use crate::node::{Node, Root, weight};
use veq_core::{Case, Harness, Shape, Value};

/// No list is repeated past this weight of the whole case.
const HEAVIEST: usize = 1 << 19;
/// The longest list that is drawn into a mutant that may not leap.
const SHORT: usize = 40;

pub struct Mutation<'m, 'a> {
    pub harness: &'m Harness,
    pub parent: &'m Entry,
    /// Another entry, from which to take parts.
    pub donor: &'m Case,
    pub havoc: &'m mut Havoc,
    /// Whether a list may become very long at once.
    pub may_leap: bool,
    pub generator: &'m mut Generator<'a>,
}

impl Mutation<'_, '_> {
    pub fn run(mut self) -> Case {
        let mut case = self.parent.case.clone();
        if !self.may_leap {
            let scale = &mut self.generator.scale;
            (scale.shortest, scale.longest) = (0, scale.longest.min(SHORT));
        }
        for _ in 0..[1, 1, 1, 2, 2, 3, 5][self.generator.below(7)] {
            if self.harness.sequences && self.generator.chance(40) {
                self.rearrange(&mut case);
            } else {
                self.change(&mut case);
            }
        }
        case
    }

    fn change(&mut self, case: &mut Case) -> Option<()> {
        let (shapes, roots) = (&self.harness.shapes, self.roots(case));
        let root = self.generator.pick(&roots)?.clone();
        let node = self.inside(root, case);
        let is_string = matches!(node.get(case), Some(Value::Bytes(_)));
        match self.generator.below(100) {
            0..22 => {
                let mut nodes = Node::with_insides(roots, shapes, case);
                nodes.push(node);
                operands::substitute(self.generator, case, &nodes, &self.parent.comparisons)?;
            }
            22..27 => {
                let donor = self.donor;
                let call = |case: &Case| match node.root {
                    Root::Argument { step, .. } => case.steps.get(step).map(|step| step.call),
                    Root::Receiver => None,
                };
                let value = node.read(shapes, donor);
                node.write(shapes, case, value.filter(|_| call(donor) == call(case))?);
            }
            27..30 => self.grow(case, &node)?,
            30..50 if is_string => {
                operands::insert(self.generator, case, &node, &self.parent.comparisons)?
            }
            50..60 if is_string => self.join(case, &node)?,
            60..68 if shapes[node.shape] == Shape::Text => self.renumber(case, &node)?,
            60..92 if is_string => self.scramble(case, &node)?,
            30..60 => self.generator.mutate(case, vec![node]),
            _ => self.generator.mutate(case, roots),
        }
        Some(())
    }

    /// The receiver, and the arguments of one step.
    fn roots(&mut self, case: &Case) -> Vec<Node> {
        let step = self.generator.below(case.steps.len());
        let mut roots = Node::arguments(self.harness, case, step);
        roots.extend(Node::receiver(self.harness));
        roots
    }

    /// Any part of a node, however deep or far into a list.
    fn inside(&mut self, mut node: Node, case: &Case) -> Node {
        let shapes = &self.harness.shapes;
        loop {
            let index = match (node.get(case), &shapes[node.shape]) {
                (Some(&Value::Variant(index, _)), _) if self.generator.chance(85) => index,
                (Some(Value::Parts(parts)), shape)
                    if !parts.is_empty()
                        && (matches!(shape, Shape::Record { .. }) || self.generator.chance(70)) =>
                {
                    self.generator.below(parts.len())
                }
                (Some(Value::Bytes(bytes)), Shape::Array { .. } | Shape::List { .. })
                    if !bytes.is_empty() && self.generator.chance(30) =>
                {
                    self.generator.below(node.length(shapes, case))
                }
                _ => return node,
            };
            node = node.part(shapes, index);
        }
    }

    fn scramble(&mut self, case: &mut Case, node: &Node) -> Option<()> {
        let shapes = &self.harness.shapes;
        let Value::Bytes(bytes) = node.read(shapes, case)? else {
            return None;
        };
        let seed = self.generator.below(usize::MAX) as u64;
        let bytes = self.havoc.mutate(bytes, seed);
        operands::write_bytes(shapes, case, node, bytes);
        Some(())
    }

    /// Continues a text or a list as another entry's goes on, or starts it as that one does.
    fn join(&mut self, case: &mut Case, node: &Node) -> Option<()> {
        let shapes = &self.harness.shapes;
        let (Value::Bytes(own), Value::Bytes(other)) = (node.get(case)?, node.get(self.donor)?)
        else {
            return None;
        };
        let (unit, mut both) = (operands::unit(shapes, node), [own, other]);
        both.rotate_left(self.generator.below(2));
        let [end, start] = both.map(|bytes| unit * self.generator.gap(bytes.len() / unit));
        let joined = both[0][..end].iter().chain(&both[1][start..]);
        let joined = joined.copied().take(2 * own.len() + 256).collect();
        operands::write_bytes(shapes, case, node, joined);
        Some(())
    }

    /// Puts another number in place of a run of digits.
    fn renumber(&mut self, case: &mut Case, node: &Node) -> Option<()> {
        let Value::Bytes(text) = node.get(case)? else {
            return None;
        };
        let from = self.generator.below(text.len());
        let digit = (from..text.len())
            .chain(0..from)
            .find(|&at| text[at].is_ascii_digit())?;
        let before = text[..digit]
            .iter()
            .rev()
            .take_while(|it| it.is_ascii_digit())
            .count();
        let after = text[digit..]
            .iter()
            .take_while(|it| it.is_ascii_digit())
            .count();
        let numeral = match self.generator.below(4) {
            0 => self.generator.numeral(),
            1 => self.generator.magnitude(70).to_string(),
            _ => self.generator.magnitude(10).to_string(),
        };
        let text = [
            &text[..digit - before],
            numeral.as_bytes(),
            &text[digit + after..],
        ]
        .concat();
        node.write(&self.harness.shapes, case, Value::Bytes(text))
            .map(drop)
    }

    /// Repeats a stretch of a list or a text, a few times or until it is very long.
    fn grow(&mut self, case: &mut Case, node: &Node) -> Option<()> {
        let shapes = &self.harness.shapes;
        if !matches!(shapes[node.shape], Shape::List { .. } | Shape::Text) {
            return None;
        }
        let most = HEAVIEST / weight(case);
        let bits = if self.may_leap && self.generator.chance(10) {
            17
        } else {
            5
        };
        let times = (1 + self.generator.magnitude(bits) as usize).min(most);
        match node.read(shapes, case)? {
            Value::Parts(parts) => {
                let parts = self.repeat(&parts, 1, times.min(4096));
                node.write(shapes, case, Value::Parts(parts));
            }
            Value::Bytes(bytes) => {
                let unit = operands::unit(shapes, node);
                operands::write_bytes(shapes, case, node, self.repeat(&bytes, unit, times));
            }
            _ => {}
        }
        Some(())
    }

    /// With one stretch of whole units there `times` more.
    fn repeat<T: Clone>(&mut self, items: &[T], unit: usize, times: usize) -> Vec<T> {
        let count = items.len() / unit;
        let start = self.generator.below(count);
        let end = count.min(start + 1 + self.generator.magnitude(4) as usize);
        let (before, after) = items.split_at(end * unit);
        let copies = std::iter::repeat_n(&before[start * unit..], times).flatten();
        before.iter().chain(copies).chain(after).cloned().collect()
    }

    /// Changes the order and the number of calls.
    fn rearrange(&mut self, case: &mut Case) {
        let (count, is_light) = (case.steps.len(), weight(case) < HEAVIEST / 64);
        let (at, other) = (self.generator.below(count), self.generator.below(count));
        match self.generator.below(6) {
            0 => case.steps.truncate(at + 1),
            1 if count > 1 => drop(case.steps.remove(at)),
            2 if is_light => {
                let times = 1 + self.generator.magnitude(6) as usize;
                case.steps = self.repeat(&case.steps, 1, times);
            }
            3 | 4 => {
                let donor = &self.donor.steps[self.generator.below(self.donor.steps.len())..];
                let taken = donor.iter().take(1 + self.generator.magnitude(4) as usize);
                case.steps.splice(at..at, taken.cloned());
            }
            _ => case.steps.swap(at, other),
        }
        case.steps.truncate(MOST_STEPS);
    }
}
