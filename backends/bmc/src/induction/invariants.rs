//! What has been proved of the loops that a machine has summarised.

use super::coupling::Alignment;
use super::loops::{Line, Loops, Read, Role};
use super::query::{Query, Round};
use super::survey::Survey;
use super::{coupling, ranges, scalars, solve};
use crate::machine::Machine;
use veq_core::Side;
use veq_core::work::Budget;
use veq_solvers::{Answer, Reason};
use veq_terms::{Term, Terms};

/// The rounds of instantiation that a question gets in turn.
const ROUNDS: [&[Round]; 4] = [
    &[Round::Plain],
    &[Round::Plain, Round::Landmarks],
    &[Round::RangeEnds],
    &[Round::Plain, Round::Landmarks, Round::RangeEnds],
];
/// The most parts that a hard question is taken apart into.
const MAX_CASES: usize = 32;

pub struct Invariants {
    /// Whether every loop was shown to end. If not, one side goes round a loop 2^64 times just when
    /// the other does, and nothing is known of what follows.
    pub all_end: bool,
    pub(super) loops: Loops,
    pub(super) assumed: Vec<Term>,
    pub(super) groups: Vec<Group>,
    /// For each loop, the reads by which it decides to go on.
    pub(super) patterns: Vec<Vec<(Role, Line)>>,
    /// For each loop, the indices at which the ranges in its claims may end.
    pub(super) bounds: Vec<Vec<[Term; 2]>>,
    /// For each loop, the machine's axioms that were added in its last iteration.
    pub(super) axioms: Vec<Vec<Term>>,
    /// For each loop, whether it has been shown to end.
    pub(super) ends: Vec<bool>,
    lines: Vec<(&'static str, String)>,
}

/// Claims about each iteration of a loop, which are proved together.
pub(super) struct Group {
    pub owner: usize,
    /// With one, the claims hold only while a loop of the other side keeps up.
    pub alignment: Option<Alignment>,
    /// The group of the loop around it.
    pub parent: Option<usize>,
    pub claims: Vec<Claim>,
    /// The claims may be used where this many of an iteration's numbers are the generic ones. So 0
    /// means proved, and more is a hypothesis of the induction that is under way.
    pub usable: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Claim {
    pub term: Term,
    /// If it holds for every value of the probe: the arrays whose reads suggest values.
    pub triggers: Vec<Role>,
}

impl Claim {
    /// The claims that say something, each once.
    pub fn all(loops: &Loops, terms: &mut Terms, guesses: Vec<Term>) -> Vec<Claim> {
        let mut seen = rustc_hash::FxHashSet::from_iter([Term::TRUE, Term::FALSE]);
        let guesses = guesses.into_iter().filter(|&term| seen.insert(term));
        let claim = |term| {
            let mut reads = loops.reads(terms, &[term]);
            reads.retain(|read| read.offset == terms.aligned(loops.probe, read.unit as u64));
            let is_state = |read: &Read| matches!(read.role, Role::State(..));
            if reads.iter().any(is_state) {
                reads.retain(is_state);
            }
            let triggers = reads.iter().map(|read| read.role).collect();
            Claim { term, triggers }
        };
        guesses.map(claim).collect()
    }
}

impl Invariants {
    /// Finds invariants for the inputs that meet `assumed`, which must imply all that the runs took
    /// for granted. `None` unless each loop ends, or the sides keep going on the same inputs.
    pub fn infer(machine: &mut Machine, assumed: &[Term], budget: &Budget) -> Option<Invariants> {
        Self::infer_with(machine, assumed, true, budget)
    }

    /// Without `tests_elements`, no guess says that the elements in a range pass a test.
    pub(super) fn infer_with(
        machine: &mut Machine,
        assumed: &[Term],
        tests_elements: bool,
        budget: &Budget,
    ) -> Option<Invariants> {
        let loops = Loops::of(machine);
        let surveys = Survey::of_each(machine, &loops);
        let mentions = loops.mentions(&machine.terms, &machine.axioms);
        let axioms_of = |id: usize| {
            let is_own = |axiom: &Term| mentions.get(axiom).is_some_and(|ids| ids >> id & 1 == 1);
            machine.axioms.iter().copied().filter(is_own).collect()
        };
        let mut this = Invariants {
            all_end: false,
            bounds: surveys
                .iter()
                .map(|survey| ranges::bounds(&mut machine.terms, &loops, survey))
                .collect(),
            axioms: (0..loops.all.len()).map(axioms_of).collect(),
            patterns: surveys
                .iter()
                .map(|survey| survey.patterns(&loops, &mut machine.terms))
                .collect(),
            assumed: assumed.to_vec(),
            groups: Vec::new(),
            ends: vec![false; loops.all.len()],
            lines: Vec::new(),
            loops,
        };
        for survey in &surveys {
            let mut guesses = scalars::guess(machine, &this.loops, survey);
            guesses.extend(ranges::contents(&mut machine.terms, &this.loops, survey));
            if tests_elements {
                guesses.extend(ranges::tests(machine, &this.loops, survey));
            }
            this.groups.push(Group {
                owner: survey.id,
                alignment: None,
                parent: this.loops.all[survey.id].parent,
                claims: Claim::all(&this.loops, &mut machine.terms, guesses),
                usable: None,
            });
        }
        coupling::guess(machine, &this.loops, &surveys, &mut this.groups);
        for group in 0..this.groups.len() {
            if this.groups[group].parent.is_none() {
                this.establish(machine, group, budget)?;
            }
            // The first groups are the loops' own, and the outermost of a nest comes first.
            if group < this.ends.len() {
                this.ends[group] = this.terminates(machine, group, budget);
            }
        }
        let open = Vec::from_iter(this.open_loops().map(|id| this.loops.all[id].side));
        this.all_end = Side::BOTH.iter().any(|side| !open.contains(side));
        this.lines = this.explain(machine);
        (open.is_empty() || this.end_together(machine, budget)).then_some(this)
    }

    /// Whether some conditions can hold together. Only `Unsat` is certain.
    pub fn check(&self, machine: &mut Machine, conditions: &[Term], budget: &Budget) -> Answer {
        if conditions.contains(&Term::FALSE) {
            return Answer::Unsat;
        }
        let (mut asked, mut open, mut answer) = (None, Vec::new(), None);
        for rounds in ROUNDS {
            let facts = Query::new(self, machine).close(conditions, rounds);
            if asked.as_ref() == Some(&facts) {
                continue;
            }
            let question = solve::question(&mut machine.terms, &facts, conditions);
            match solve::as_integers(machine, &question, budget) {
                Answer::Unsat => return Answer::Unsat,
                Answer::Unknown(_) => open.push(question),
                model => (open, answer) = (Vec::new(), Some(model)),
            }
            asked = Some(facts);
        }
        if let Some(cases) = cases(&mut machine.terms, conditions).filter(|_| !open.is_empty()) {
            let mut answers = cases.iter().map(|case| self.check(machine, case, budget));
            return (answers.find(|answer| *answer != Answer::Unsat)).unwrap_or(Answer::Unsat);
        }
        for question in open {
            match solve::as_bits(machine, &question, None, budget) {
                model @ Answer::Sat(_) => answer = Some(model),
                other => return other,
            }
        }
        answer.unwrap_or(Answer::Unknown(Reason::Conflicts))
    }

    /// A label and a line for each loop, and for each pair of loops that were related.
    pub fn facts(&self) -> impl Iterator<Item = (String, String)> {
        (self.lines.iter()).map(|(label, line)| (label.to_string(), line.clone()))
    }
}

/// Conditions of which some set holds wherever the given ones do, if the last is a short disjunction.
fn cases(terms: &mut Terms, conditions: &[Term]) -> Option<Vec<Vec<Term>>> {
    let (&last, others) = conditions.split_last()?;
    let negation = terms.not(last);
    let parts = terms.conjuncts(&[negation]);
    let case = |&part: &Term| [others, &[terms.not(part)]].concat();
    (2..=MAX_CASES)
        .contains(&parts.len())
        .then(|| parts.iter().map(case).collect())
}
