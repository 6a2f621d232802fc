//! Chooses the iterations and the offsets at which a question gets to know the invariants.

use super::invariants::{Group, Invariants};
use super::loops::{Line, Loops, Point, Read, Role};
use crate::machine::Machine;

use rustc_hash::FxHashSet;
use veq_terms::{Term, Terms};

/// The most iterations that one question speaks of, and the most offsets into one array.
const MAX_POINTS: usize = 64;
const MAX_OFFSETS: usize = 16;

/// What a round of instantiation starts by mentioning.
#[derive(Clone, Copy)]
pub enum Round {
    Plain,
    Landmarks,
    RangeEnds,
}

pub struct Query<'a, 'm> {
    proof: &'a Invariants,
    loops: &'a Loops,
    machine: &'a mut Machine<'m>,
    facts: Vec<Term>,
    /// Conditions that hold, whether or not the solver is told so.
    given: FxHashSet<Term>,
    /// The terms that have not been searched for what they mention, and those that have.
    unsearched: Vec<Term>,
    searched: FxHashSet<Term>,
    runs: Vec<Point>,
    /// The iterations whose facts are in, and those that are yet to be.
    points: Vec<Point>,
    pending: Vec<Point>,
    /// Iterations, each with the one after it, whose variables it defines.
    steps: Vec<(Point, Point)>,
    /// The applications of variables.
    states: Vec<Term>,
    reads: Vec<Read>,
    /// Groups with claims about arrays, each at an iteration and under a condition.
    universals: Vec<(&'a Group, Point, Term)>,
    /// The applications that have been defined, and the instances that have been made.
    defined: FxHashSet<Term>,
    instances: FxHashSet<(usize, Term, Term)>,
    /// The axioms that are not in yet, with the terms that would call for them.
    axioms: Vec<(Term, Vec<Term>)>,
}

impl<'a, 'm> Query<'a, 'm> {
    pub fn new(proof: &'a Invariants, machine: &'a mut Machine<'m>) -> Self {
        let mut query = Query {
            proof,
            loops: &proof.loops,
            machine,
            facts: Vec::new(),
            given: FxHashSet::default(),
            unsearched: Vec::new(),
            searched: FxHashSet::default(),
            runs: Vec::new(),
            points: Vec::new(),
            pending: Vec::new(),
            steps: Vec::new(),
            states: Vec::new(),
            reads: Vec::new(),
            universals: Vec::new(),
            defined: FxHashSet::default(),
            instances: FxHashSet::default(),
            axioms: Vec::new(),
        };
        proof.assumed.iter().for_each(|&fact| query.assume(fact));
        for axiom in query.machine.axioms.clone() {
            query.offer_axiom(axiom, Term::TRUE);
        }
        query
    }

    pub fn terms(&mut self) -> &mut Terms {
        &mut self.machine.terms
    }

    pub fn assume(&mut self, fact: Term) {
        if self.given.insert(fact) && fact != Term::TRUE {
            self.facts.push(fact);
            self.unsearched.push(fact);
        }
    }

    /// Takes it that an iteration takes place. The solver hears nothing of the counts, which would
    /// only bring in the last iterations.
    pub fn assume_reached(&mut self, point: &Point) {
        let reached = self.loops.reached(&mut self.machine.terms, point);
        self.assume(reached[0]);
        self.given.extend(reached);
        for (depth, &id) in (1..).zip(&self.loops.nests[point.id]) {
            let at = point.at[..depth].to_vec();
            self.pending.push(Point { id, at });
        }
    }

    /// Takes it that an iteration takes place, and says so in full.
    pub fn assume_outright(&mut self, point: &Point) {
        let reached = self.loops.reached(&mut self.machine.terms, point);
        reached.into_iter().for_each(|fact| self.assume(fact));
    }

    /// Takes it that some iterations in a row take place, and that each has a successor.
    pub fn assume_steps(&mut self, first: &Point, count: u64) {
        for index in 0..count {
            let point = first.advanced(self.terms(), index);
            self.assume_reached(&point);
            let is_followed = self.loops.is_followed(&mut self.machine.terms, &point);
            self.given.insert(is_followed);
            self.add_step(point);
        }
    }

    /// Some of a group's claims at an iteration, and perhaps at an offset.
    pub fn claims_at(
        &mut self,
        group: &Group,
        point: &Point,
        claims: &[Term],
        offset: Option<Term>,
    ) -> Vec<Term> {
        let (loops, terms) = (self.loops, &mut self.machine.terms);
        let mut more = Vec::from_iter(offset.map(|offset| (loops.probe, offset)));
        if let Some(alignment) = group.alignment.as_ref().filter(|it| it.linear().is_some()) {
            // The position keeps the form in which other facts have it.
            let [old, new] =
                [&loops.last(point.id), point].map(|at| alignment.follower_at(loops, terms, at));
            more.push((old.split().1, new.split().1));
        }
        loops.all_at(terms, point, claims, &more)
    }

    /// The facts that bear on some terms. Each round follows the reads that the one before has added.
    pub fn close(mut self, roots: &[Term], rounds: &[Round]) -> Vec<Term> {
        self.unsearched.extend(roots);
        self.saturate();
        for (position, round) in rounds.iter().enumerate() {
            match round {
                Round::Plain => {}
                Round::Landmarks => self.add_landmarks(),
                Round::RangeEnds => self.add_range_ends(),
            }
            self.saturate();
            let reads = self.reads.clone();
            if position == 0 {
                self.add_text_facts(&reads);
            }
            let (mut runs, mut universals) = (0, 0);
            while runs < self.runs.len() || universals < self.universals.len() {
                let (new_runs, new_universals) =
                    (runs..self.runs.len(), universals..self.universals.len());
                (runs, universals) = (new_runs.end, new_universals.end);
                new_runs.for_each(|run| self.match_run(run, &reads));
                new_universals.for_each(|universal| self.match_universal(universal, &reads));
                self.saturate();
            }
        }
        self.facts
    }

    /// Adds the facts of every iteration that is mentioned.
    fn saturate(&mut self) {
        while !self.unsearched.is_empty() || !self.pending.is_empty() {
            while let Some(point) = self.pending.pop() {
                self.add_point(point);
            }
            let roots = std::mem::take(&mut self.unsearched);
            let found = (self.machine.terms).subterms(&roots, |term| self.searched.contains(&term));
            self.searched.extend(&found);
            found.into_iter().for_each(|term| self.notice(term));
            for state in self.states.clone() {
                self.define(state);
            }
            let searched = &self.searched;
            let is_called_for = |(_, anchors): &mut (Term, Vec<Term>)| {
                anchors.is_empty() || anchors.iter().any(|anchor| searched.contains(anchor))
            };
            let axioms = Vec::from_iter(self.axioms.extract_if(.., is_called_for));
            axioms.into_iter().for_each(|(axiom, _)| self.assume(axiom));
        }
    }

    fn notice(&mut self, term: Term) {
        let terms = &self.machine.terms;
        self.reads.extend(self.loops.read(terms, term));
        match self.loops.role(terms, term) {
            Some(Role::Count(id)) => {
                let at = terms.arguments(term).to_vec();
                self.add_run(Point { id, at });
            }
            Some(Role::State(id, _)) => {
                let at = terms.arguments(term)[..self.loops.nests[id].len()].to_vec();
                let point = Point { id, at };
                self.states.push(term);
                if self.steps.iter().all(|(_, next)| *next != point) {
                    self.pending.push(point);
                }
            }
            _ => {}
        }
    }

    fn add_run(&mut self, run: Point) {
        let (loops, terms) = (self.loops, &mut self.machine.terms);
        let (summary, count) = (&loops.all[run.id], loops.count(terms, &run));
        if count == summary.count {
            let greatest = loops.greatest_count(terms, run.id);
            let is_greatest = if self.proof.ends[run.id] {
                Term::FALSE
            } else {
                terms.eq(count, greatest)
            };
            let goes_on = terms.and(summary.entered, summary.continues);
            let fact = terms.implies(goes_on, is_greatest);
            self.assume(fact);
        }
        self.pending.push(run.then(count));
        self.runs.push(run);
        // A loop that leads may go on after the one that follows it has ended.
        for group in self
            .proof
            .groups
            .iter()
            .filter(|group| group.usable.is_some())
        {
            let Some(alignment) = &group.alignment else {
                continue;
            };
            let is_pair = |run: &&Point| {
                let follower = Point {
                    id: alignment.follower,
                    at: run.at.clone(),
                };
                run.id == group.owner && self.runs.contains(&follower)
            };
            for leader in Vec::from_iter(self.runs.iter().filter(is_pair)) {
                let (terms, at) = (&mut self.machine.terms, leader.at.clone());
                let count = loops.count(
                    terms,
                    &Point {
                        id: alignment.follower,
                        at,
                    },
                );
                let number = alignment.leader_at(terms, count);
                self.pending
                    .extend(number.map(|number| leader.then(number)));
            }
        }
    }

    fn add_point(&mut self, point: Point) {
        if self.points.contains(&point) || self.points.len() == MAX_POINTS {
            return;
        }
        self.points.push(point.clone());
        let (loops, proof) = (self.loops, self.proof);
        let reached = loops.reached(&mut self.machine.terms, &point);
        let goes_on = self.goes_on(&point);
        let continues = loops.at(self.terms(), &point, loops.all[point.id].continues);
        self.assume_under(goes_on, continues);
        self.add_first_values(&point);
        if point != loops.last(point.id) {
            let guard = self.guard(&reached);
            for &axiom in &proof.axioms[point.id] {
                let axiom = loops.at(self.terms(), &point, axiom);
                self.offer_axiom(axiom, guard);
            }
        }
        let generic = loops.generic(point.id);
        let is_usable = |group: &&Group| {
            let agrees = |fixed| point.at[..fixed] == generic.at[..fixed];
            group.owner == point.id && !group.claims.is_empty() && group.usable.is_some_and(agrees)
        };
        for group in proof.groups.iter().filter(is_usable) {
            let mut conditions = reached.clone();
            if let Some(alignment) = &group.alignment {
                let follower = alignment.follower_at(loops, self.terms(), &point);
                conditions.extend(loops.reached(self.terms(), &follower));
                for index in 0..alignment.steps_to_follow() {
                    let step = follower.advanced(self.terms(), index);
                    self.add_step(step);
                }
                self.pending.push(follower);
            }
            let guard = self.guard(&conditions);
            let plain = group
                .claims
                .iter()
                .filter(|claim| claim.triggers.is_empty());
            let plain = Vec::from_iter(plain.map(|claim| claim.term));
            let claims = self.claims_at(group, &point, &plain, None);
            let all = self.terms().all(claims);
            self.assume_under(guard, all);
            if plain.len() < group.claims.len() {
                self.universals.push((group, point.clone(), guard));
            }
        }
    }

    /// Says what the variables are if an iteration is the first.
    fn add_first_values(&mut self, point: &Point) {
        let (loops, terms, (run, number)) = (self.loops, &mut self.machine.terms, point.split());
        let (is_first, mut all) = (terms.is_zero(number), Term::TRUE);
        for variable in loops.all[point.id].scalars() {
            let (now, initial) = (
                loops.at(terms, point, variable.current),
                loops.at(terms, &run, variable.initial),
            );
            let same = terms.eq(now, initial);
            all = terms.and(all, same);
        }
        self.assume_under(is_first, all);
    }

    /// Defines the next iteration's variables by those of this one.
    fn add_step(&mut self, point: Point) {
        if self.steps.iter().any(|(other, _)| *other == point) || self.steps.len() == MAX_POINTS {
            return;
        }
        let (loops, next) = (self.loops, point.advanced(self.terms(), 1));
        let scalars = Vec::from_iter(
            loops.all[point.id]
                .scalars()
                .map(|variable| variable.current),
        );
        let scalars = loops.all_at(self.terms(), &next, &scalars, &[]);
        self.unsearched.extend(scalars);
        self.pending.push(point.clone());
        self.steps.push((point, next));
    }

    /// Gives an application its value, if it is at a first iteration or follows a step.
    fn define(&mut self, state: Term) {
        let (loops, terms) = (self.loops, &mut self.machine.terms);
        let Some(role @ Role::State(id, _)) = loops
            .role(terms, state)
            .filter(|_| !self.defined.contains(&state))
        else {
            return;
        };
        let (at, offset) = terms.arguments(state).split_at(loops.nests[id].len());
        let more = Vec::from_iter(offset.iter().map(|&offset| (loops.probe, offset)));
        let (point, variable) = (
            Point {
                id,
                at: at.to_vec(),
            },
            loops.variable(role).expect("a state is a variable"),
        );
        let (run, number) = point.split();
        let (value, guard) = match self.steps.iter().find(|(_, next)| *next == point) {
            _ if terms.as_const(number) == Some(0) => (
                loops.all_at(terms, &run, &[variable.initial], &more)[0],
                Term::TRUE,
            ),
            Some((before, _)) => {
                let before = before.clone();
                (
                    loops.all_at(terms, &before, &[variable.next], &more)[0],
                    self.goes_on(&before),
                )
            }
            None => return,
        };
        self.defined.insert(state);
        let same = self.terms().eq(state, value);
        self.assume_under(guard, same);
    }

    /// The first iteration of each run, the last but one, and the last to change each variable.
    fn add_landmarks(&mut self) {
        let loops = self.loops;
        for run in self.runs.clone() {
            let (terms, summary) = (&mut self.machine.terms, &loops.all[run.id]);
            let (count, zero) = (loops.count(terms, &run), terms.zero(64));
            let last = run.then(count);
            self.pending.push(run.then(zero));
            if summary.is_clause {
                continue;
            }
            let before = last.advanced(terms, u64::MAX);
            self.add_step(before);
            for variable in summary.scalars() {
                let terms = &mut self.machine.terms;
                if !terms.choices(variable.next).contains(&variable.current) {
                    continue;
                }
                let name = format!("last change of {:?}", variable.current);
                let number = terms.apply(&name, &run.at, terms.width(summary.leaf));
                let change = run.then(terms.zext(number, 64));
                let [value, initial] = [(&last, variable.current), (&run, variable.initial)]
                    .map(|(at, term)| loops.at(terms, at, term));
                let [old, new] =
                    [variable.current, variable.next].map(|term| loops.at(terms, &change, term));
                let changes = [
                    loops.is_followed(terms, &change),
                    terms.ne(old, new),
                    terms.eq(new, value),
                ];
                let (changes, differs) = (terms.all(changes), terms.ne(value, initial));
                let reached = loops.reached(terms, &last);
                let guard = self.guard(&[&reached[..], &[differs]].concat());
                self.assume_under(guard, changes);
            }
        }
    }

    /// Mentions the elements at which ranges end, where one loop's claims may meet another's.
    fn add_range_ends(&mut self) {
        let (loops, terms) = (self.loops, &mut self.machine.terms);
        for (group, point, _) in self
            .universals
            .iter()
            .filter(|(_, point, _)| *point == loops.last(point.id))
        {
            let claims = Vec::from_iter(group.claims.iter().map(|claim| claim.term));
            for read in loops.reads(terms, &claims) {
                if read.offset == terms.aligned(loops.probe, read.unit as u64) {
                    let unit = terms.constant(64, read.unit as u128);
                    for &[bound, _] in &self.proof.bounds[point.id] {
                        let offset = terms.mul(bound, unit);
                        self.unsearched
                            .push(terms.with_last_argument(read.term, offset));
                    }
                }
            }
        }
    }

    /// Adds the iterations of a run that decide to go on by one of some reads.
    fn match_run(&mut self, run: usize, reads: &[Read]) {
        let (loops, terms, run) = (self.loops, &mut self.machine.terms, self.runs[run].clone());
        for &(role, line) in &self.proof.patterns[run.id] {
            let line = Line {
                start: loops.at(terms, &run, line.start),
                ..line
            };
            for offset in offsets(reads, &[role]) {
                self.pending.push(run.then(line.solve(terms, offset)));
            }
        }
        self.pending.reverse();
    }

    /// Adds a group's claims about arrays, at the offsets of some reads.
    fn match_universal(&mut self, universal: usize, reads: &[Read]) {
        let (group, point, guard) = self.universals[universal].clone();
        let mut by_offset: Vec<(Term, Vec<Term>)> = Vec::new();
        for claim in &group.claims {
            for offset in offsets(reads, &claim.triggers) {
                if self.instances.insert((universal, claim.term, offset)) {
                    match by_offset.iter_mut().find(|(other, _)| *other == offset) {
                        Some((_, claims)) => claims.push(claim.term),
                        None => by_offset.push((offset, vec![claim.term])),
                    }
                }
            }
        }
        for (offset, claims) in by_offset {
            let claims = self.claims_at(group, &point, &claims, Some(offset));
            let all = self.terms().all(claims);
            self.assume_under(guard, all);
        }
    }

    fn add_text_facts(&mut self, reads: &[Read]) {
        for (index, list) in self.machine.input.lists.clone().iter().enumerate() {
            for offset in offsets(reads, &[Role::List(index)]) {
                if list.is_text {
                    let fact = list.is_utf8_at(self.terms(), offset);
                    self.assume(fact);
                }
            }
        }
    }

    /// Holds an axiom back until one of its outermost applications, or else an address, is mentioned.
    fn offer_axiom(&mut self, axiom: Term, guard: Term) {
        let (loops, terms) = (self.loops, &mut self.machine.terms);
        let mut anchors = terms.outermost_applications(axiom);
        anchors.retain(|&term| loops.role(terms, term).is_none());
        if anchors.is_empty() {
            anchors = terms.variables(&[axiom]);
            anchors.retain(|&term| terms.var_name(term) == Some("address"));
        }
        self.axioms.push((terms.implies(guard, axiom), anchors));
    }

    /// Whether an iteration takes place, and has a successor.
    fn goes_on(&mut self, point: &Point) -> Term {
        let mut conditions = self.loops.reached(&mut self.machine.terms, point);
        conditions.pop();
        conditions.push(self.loops.is_followed(&mut self.machine.terms, point));
        self.guard(&conditions)
    }

    fn guard(&mut self, conditions: &[Term]) -> Term {
        let open = conditions
            .iter()
            .filter(|condition| !self.given.contains(condition));
        self.machine.terms.all(open.copied())
    }

    fn assume_under(&mut self, guard: Term, fact: Term) {
        let fact = self.terms().implies(guard, fact);
        self.assume(fact);
    }
}

/// The offsets of the first reads of some arrays.
fn offsets(reads: &[Read], arrays: &[Role]) -> Vec<Term> {
    let mut seen = FxHashSet::default();
    let reads = reads.iter().filter(|read| arrays.contains(&read.role));
    let offsets = reads
        .map(|read| read.offset)
        .filter(|&offset| seen.insert(offset));
    offsets.take(MAX_OFFSETS).collect()
}
