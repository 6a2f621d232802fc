//! What a summary says of any one iteration.

use crate::machine::Machine;
use crate::machine::summary::{Kind, Summary, Variable};
use rustc_hash::FxHashMap;
use veq_terms::{Model, Term, Terms};

/// An iteration: its number, after those of the iterations around it. Without its own number, it
/// is a whole run of the loop.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Point {
    pub id: usize,
    pub at: Vec<Term>,
}

/// What a function stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Count(usize),
    /// A loop, and the index of one of its variables.
    State(usize, usize),
    /// An index into the input's lists.
    List(usize),
}

/// A read of an array.
#[derive(Clone, Copy, PartialEq)]
pub struct Read {
    pub term: Term,
    pub role: Role,
    pub offset: Term,
    pub unit: usize,
}

/// An offset that moves by a constant when a term goes up by one.
#[derive(Clone, Copy)]
pub struct Line {
    pub start: Term,
    pub stride: i64,
}

pub struct Loops {
    pub all: Vec<Summary>,
    /// For each loop, those around it and then itself.
    pub nests: Vec<Vec<usize>>,
    /// For each loop, a variable for the number of any iteration, in 64 bits.
    generic: Vec<Term>,
    pub probe: Term,
    /// The number of lists in the input.
    pub lists: usize,
    roles: FxHashMap<Box<str>, Role>,
}

impl Point {
    pub fn then(&self, number: Term) -> Point {
        Point {
            id: self.id,
            at: [&self.at[..], &[number]].concat(),
        }
    }

    /// The run that an iteration belongs to, and its number.
    pub fn split(&self) -> (Point, Term) {
        let mut run = self.clone();
        let number = run.at.pop().expect("an iteration has a number");
        (run, number)
    }

    pub fn advanced(&self, terms: &mut Terms, iterations: u64) -> Point {
        let ((run, number), iterations) = (self.split(), terms.constant(64, iterations.into()));
        run.then(terms.add(number, iterations))
    }
}

impl Line {
    /// How `offset` depends on `leaf`, judged by a few values.
    pub fn of(terms: &mut Terms, offset: Term, leaf: Term) -> Option<Line> {
        let [start, second, third] = [0, 1, 2].map(|value| {
            let value = terms.constant(terms.width(leaf), value);
            terms.substitute(&[offset], &FxHashMap::from_iter([(leaf, value)]))[0]
        });
        let [a, b, c] = [start, second, third].map(|term| Model::new().eval(terms, term) as i32);
        let stride = b.wrapping_sub(a);
        (stride != 0 && stride == c.wrapping_sub(b)).then_some(Line {
            start,
            stride: stride.into(),
        })
    }

    /// Whether it runs beside another line, less than a stride away.
    pub fn follows(self, terms: &Terms, other: Line) -> bool {
        let [own, others] = [self, other].map(|line| Model::new().eval(terms, line.start) as i64);
        self.stride == other.stride
            && own != others
            && own.abs_diff(others) < self.stride.unsigned_abs()
    }

    /// The greatest value at which the line has not passed an offset.
    pub fn solve(self, terms: &mut Terms, offset: Term) -> Term {
        let distance = match self.stride > 0 {
            true => terms.sub(offset, self.start),
            false => terms.sub(self.start, offset),
        };
        let stride = terms.constant(64, self.stride.unsigned_abs().into());
        terms.udiv(distance, stride)
    }
}

impl Loops {
    pub(super) fn of(machine: &mut Machine) -> Loops {
        let (summaries, terms) = (&machine.summaries, &mut machine.terms);
        let mut roles = FxHashMap::default();
        for (id, summary) in summaries.loops.iter().enumerate() {
            roles.extend(
                terms
                    .label(summary.leaf)
                    .map(|name| (name.into(), Role::Count(id))),
            );
            for (index, variable) in summary.variables.iter().enumerate() {
                let name = terms
                    .label(variable.current)
                    .filter(|_| variable.kind != Kind::Cursor);
                roles.extend(name.map(|name| (name.into(), Role::State(id, index))));
            }
        }
        let lists = machine.input.lists.iter().enumerate();
        roles.extend(lists.map(|(index, list)| ((*list.source.name).into(), Role::List(index))));
        let generic = summaries.loops.iter().map(|summary| {
            let number = terms.var("iteration", terms.width(summary.leaf));
            terms.zext(number, 64)
        });
        Loops {
            generic: generic.collect(),
            all: summaries.loops.clone(),
            lists: machine.input.lists.len(),
            nests: (0..summaries.loops.len())
                .map(|id| summaries.nest(id))
                .collect(),
            probe: summaries.probe().unwrap_or_else(|| terms.var("probe", 64)),
            roles,
        }
    }

    pub fn role(&self, terms: &Terms, term: Term) -> Option<Role> {
        self.roles.get(terms.label(term)?).copied()
    }

    pub fn variable(&self, role: Role) -> Option<&Variable> {
        match role {
            Role::State(id, index) => Some(&self.all[id].variables[index]),
            _ => None,
        }
    }

    pub fn read(&self, terms: &Terms, term: Term) -> Option<Read> {
        let role = self.role(terms, term)?;
        let unit = match (role, self.variable(role).map(|variable| &variable.kind)) {
            (Role::List(_), _) => terms.width(term) as usize / 8,
            (_, Some(&Kind::Array { unit, .. })) => unit,
            _ => return None,
        };
        Some(Read {
            term,
            role,
            offset: *terms.arguments(term).last()?,
            unit,
        })
    }

    pub fn reads(&self, terms: &Terms, roots: &[Term]) -> Vec<Read> {
        let subterms = terms.subterms(roots, |_| false).into_iter();
        subterms.filter_map(|term| self.read(terms, term)).collect()
    }

    /// For each subterm, a bit for each loop that it speaks of.
    pub fn mentions(&self, terms: &Terms, roots: &[Term]) -> FxHashMap<Term, u64> {
        let mut mentions = FxHashMap::default();
        for term in terms.subterms(roots, |_| false) {
            let operands = terms
                .operands(term)
                .into_iter()
                .filter_map(|operand| mentions.get(&operand));
            let own = self.owner(terms, term).map_or(0, |id| 1 << id);
            mentions.insert(term, operands.fold(own, |all, ids| all | ids));
        }
        mentions
    }

    /// The last loop that some terms speak of.
    pub fn latest(&self, terms: &Terms, roots: &[Term]) -> Option<usize> {
        let subterms = terms.subterms(roots, |_| false).into_iter();
        subterms.filter_map(|term| self.owner(terms, term)).max()
    }

    /// Whether a term has one of a loop's variables in it, other than a cursor.
    pub fn has_state(&self, terms: &Terms, root: Term, id: usize) -> bool {
        let is_state =
            |term| matches!(self.role(terms, term), Some(Role::State(owner, _)) if owner == id);
        terms.subterms(&[root], |_| false).into_iter().any(is_state)
    }

    fn owner(&self, terms: &Terms, term: Term) -> Option<usize> {
        match self.role(terms, term)? {
            Role::Count(id) | Role::State(id, _) => Some(id),
            Role::List(_) => None,
        }
    }

    /// The iteration that the summary's own terms speak of.
    pub fn last(&self, id: usize) -> Point {
        let at = self.nests[id]
            .iter()
            .map(|&id| self.all[id].count)
            .collect();
        Point { id, at }
    }

    /// Any iteration of a loop, in any iteration of those around it.
    pub fn generic(&self, id: usize) -> Point {
        let at = self.nests[id].iter().map(|&id| self.generic[id]).collect();
        Point { id, at }
    }

    pub fn at(&self, terms: &mut Terms, point: &Point, root: Term) -> Term {
        self.all_at(terms, point, &[root], &[])[0]
    }

    /// Moves terms from the last iteration to another, and makes some more replacements at once.
    pub fn all_at(
        &self,
        terms: &mut Terms,
        point: &Point,
        roots: &[Term],
        more: &[(Term, Term)],
    ) -> Vec<Term> {
        let (mut map, mut variables) = (FxHashMap::default(), None);
        for (depth, (&id, &number)) in self.nests[point.id].iter().zip(&point.at).enumerate() {
            let Summary {
                count, leaf, span, ..
            } = self.all[id];
            if number == count && map.is_empty() {
                continue;
            }
            // An address may have been named before the loop, for another object in the same place.
            for &variable in variables
                .get_or_insert_with(|| terms.variables(roots))
                .iter()
            {
                let is_local = span.0 < variable && variable < span.1 && variable != self.probe;
                if is_local || terms.var_name(variable) == Some("address") {
                    let (name, width) = (format!("{variable:?} in {id}"), terms.width(variable));
                    map.insert(variable, terms.apply(&name, &point.at[..=depth], width));
                }
            }
            map.extend([
                (leaf, terms.resize(number, terms.width(leaf))),
                (count, number),
            ]);
        }
        map.extend(
            more.iter()
                .copied()
                .filter(|&(key, _)| terms.as_const(key).is_none()),
        );
        terms.substitute(roots, &map)
    }

    /// The number of a run's last iteration.
    pub fn count(&self, terms: &mut Terms, run: &Point) -> Term {
        self.at(terms, run, self.all[run.id].count)
    }

    /// Conditions that together say that an iteration takes place: that its loop is entered, and
    /// then that each number is within its count.
    pub fn reached(&self, terms: &mut Terms, point: &Point) -> Vec<Term> {
        let mut conditions = vec![self.at(terms, &point.split().0, self.all[point.id].entered)];
        for (depth, (&id, &number)) in self.nests[point.id].iter().zip(&point.at).enumerate() {
            let at = point.at[..depth].to_vec();
            let count = self.count(terms, &Point { id, at });
            conditions.push(terms.ule(number, count));
        }
        conditions
    }

    /// Whether another iteration follows.
    pub fn is_followed(&self, terms: &mut Terms, point: &Point) -> Term {
        let (run, number) = point.split();
        let count = self.count(terms, &run);
        terms.ult(number, count)
    }

    /// The greatest count, in 64 bits. A loop that goes on for longer is followed no further.
    pub fn greatest_count(&self, terms: &mut Terms, id: usize) -> Term {
        let ones = terms.ones(terms.width(self.all[id].leaf));
        terms.zext(ones, 64)
    }
}
