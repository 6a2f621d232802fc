//! What has been proved of the loops that a machine has summarised.

use super::alignment::{Alignment, Pace};
use super::guesses::{Coupling, Guesser, Summarised};
use super::loops::{Line, Loops, Read, Role};
use super::query::{Query, Round};
use super::solve;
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
    pub fn infer(
        machine: &mut Machine,
        assumed: &[Term],
        guesser: &dyn Guesser,
        tests_elements: bool,
        budget: &Budget,
    ) -> Option<Invariants> {
        let loops = Loops::of(machine);
        let mut runs = Summarised {
            terms: &mut machine.terms,
            input: &machine.input,
            paths: &machine.paths,
            uses: &machine.summaries.uses,
        };
        let guesses = guesser.guess(&mut runs, &loops, tests_elements);
        if guesses.loops.len() != loops.all.len() {
            return None;
        }
        let mentions = loops.mentions(&machine.terms, &machine.axioms);
        let axioms_of = |id: usize| {
            let is_own = |axiom: &Term| mentions.get(axiom).is_some_and(|ids| ids >> id & 1 == 1);
            machine.axioms.iter().copied().filter(is_own).collect()
        };
        let mut this = Invariants {
            all_end: false,
            bounds: Vec::new(),
            axioms: (0..loops.all.len()).map(axioms_of).collect(),
            patterns: Vec::new(),
            assumed: assumed.to_vec(),
            groups: Vec::new(),
            ends: vec![false; loops.all.len()],
            lines: Vec::new(),
            loops,
        };
        for (owner, own) in guesses.loops.into_iter().enumerate() {
            this.bounds.push(own.bounds);
            this.patterns.push(own.patterns);
            this.groups.push(Group {
                owner,
                alignment: None,
                parent: this.loops.all[owner].parent,
                claims: Claim::all(&this.loops, &mut machine.terms, own.claims),
                usable: None,
            });
        }
        this.add_couplings(&mut machine.terms, guesses.couplings, None);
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

    /// Adds those whose loops lie directly inside the two of the `parent` group.
    fn add_couplings(
        &mut self,
        terms: &mut Terms,
        couplings: Vec<Coupling>,
        parent: Option<usize>,
    ) {
        let outer = parent.map(|group| &self.groups[group]);
        let around = [
            outer.map(|group| group.owner),
            outer.and_then(|group| Some(group.alignment.as_ref()?.follower)),
        ];
        for Coupling {
            leader,
            alignment,
            claims,
            inner,
        } in couplings
        {
            let both = [leader, alignment.follower].map(|id| &self.loops.all[id]);
            if both.map(|summary| summary.parent) != around
                || !alignment.fits(terms.width(both[0].leaf))
            {
                continue;
            }
            let is_lockstep = alignment.pace == Pace::LOCKSTEP;
            self.groups.push(Group {
                owner: leader,
                alignment: Some(alignment),
                parent,
                claims: Claim::all(&self.loops, terms, claims),
                usable: None,
            });
            if is_lockstep {
                self.add_couplings(terms, inner, Some(self.groups.len() - 1));
            }
        }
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
