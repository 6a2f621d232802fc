//! Branches, and the paths that wait their turn.

use super::{Machine, Step, Stop};
use crate::code::{Code, Edge, Op, Pc, Register};
use crate::memory::Memory;
use crate::paths::Guard;
use crate::word::Word;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use veq_terms::Term;

/// The most values of an index that get a path each.
const MAX_INDEX_VALUES: usize = 33;
/// The most paths that splits on indices make in one frame at a time.
const MAX_WAYS: usize = 300;

/// A copy of a path.
#[derive(Clone)]
pub struct State {
    pub guard: Guard,
    pub registers: Vec<Word>,
    pub memory: Memory,
}

/// A path that waits. It merges with the others that have its `pc` and `rank`.
pub struct Parked {
    pub pc: Pc,
    pub rank: u64,
    pub state: State,
    pub fork: Option<Fork>,
    /// At [`Op::Again`], the iterations that it has behind it.
    pub iterations: u64,
    /// When it was parked.
    pub sequence: u64,
}

/// Keeps a path apart from its siblings while an index has one value in it.
#[derive(Clone, Copy)]
pub struct Fork {
    rank: u64,
    /// The index, and the address made from it.
    registers: [Register; 2],
    ways: usize,
}

impl Machine<'_> {
    /// Takes an edge. The path is parked if another is further behind.
    #[inline]
    pub(super) fn follow(&mut self, code: &Code, edge: &Edge) -> Step<Pc> {
        match *edge.moves {
            [] => {}
            [(to, from)] => self.registers[to as usize] = from.read(code, &self.registers),
            [(to, from), (also_to, also_from)] => {
                (
                    self.registers[to as usize],
                    self.registers[also_to as usize],
                ) = (
                    from.read(code, &self.registers),
                    also_from.read(code, &self.registers),
                );
            }
            _ => {
                let words: Vec<Word> = edge
                    .moves
                    .iter()
                    .map(|(_, from)| from.read(code, &self.registers))
                    .collect();
                edge.moves
                    .iter()
                    .zip(words)
                    .for_each(|(&(to, _), word)| self.registers[to as usize] = word);
            }
        }
        self.arrive(code, edge.target)
    }

    #[inline]
    pub(super) fn arrive(&mut self, code: &Code, pc: Pc) -> Step<Pc> {
        let frame = self.frame();
        if let Some(fork) = frame.fork {
            let is_needed = fork
                .registers
                .iter()
                .any(|register| code.live[&pc].binary_search(register).is_ok());
            if !is_needed || matches!(code.ops[pc], Op::Head(_) | Op::Latch(_) | Op::Exit) {
                frame.fork = None;
            }
        }
        if frame.parked.last().is_none_or(|next| next.pc > pc) {
            return Ok(pc);
        }
        Err(self.park_here(pc))
    }

    #[inline]
    pub(super) fn branch(&mut self, code: &Code, condition: Word, edges: &[Edge; 2]) -> Step<Pc> {
        let condition = self.needed(condition)?.bits;
        if condition == Term::TRUE || condition == Term::FALSE {
            return self.follow(code, &edges[usize::from(condition == Term::FALSE)]);
        }
        let negation = self.terms.not(condition);
        // A run outside a precondition is short only if it keeps off the paths that no input takes.
        if self.lemmas.runs_uncovered {
            for (taken, other) in [(&edges[0], negation), (&edges[1], condition)] {
                if !self.is_possible(other)? {
                    return self.follow(code, taken);
                }
            }
        }
        self.choose_edge(code, vec![(condition, &edges[0]), (negation, &edges[1])])
    }

    pub(super) fn switch(
        &mut self,
        code: &Code,
        value: Word,
        arms: &[(Box<[u128]>, Edge)],
    ) -> Step<Pc> {
        let value = self.needed(value)?;
        let (width, (default, arms)) = (
            self.terms.width(value.bits),
            arms.split_last().expect("a switch has a default"),
        );
        if value.is_plain()
            && let Some(value) = self.terms.as_const(value.bits)
        {
            let arm = arms.iter().find(|(values, _)| values.contains(&value));
            return self.follow(code, &arm.unwrap_or(default).1);
        }
        let (value, mut edges, mut none) = (self.refine(value), Vec::new(), Term::TRUE);
        for (values, edge) in arms {
            let mut condition = Term::FALSE;
            for &case in values {
                let case = Word::plain(self.terms.constant(width, case));
                let equal = self.equal_words(value, case);
                condition = self.terms.or(condition, equal);
            }
            let other = self.terms.not(condition);
            none = self.terms.and(none, other);
            edges.push((condition, edge));
        }
        edges.push((none, &default.1));
        self.choose_edge(code, edges)
    }

    /// Sends each input along the one edge whose condition it meets.
    fn choose_edge(&mut self, code: &Code, mut edges: Vec<(Term, &Edge)>) -> Step<Pc> {
        for (condition, _) in &mut edges {
            *condition = self.paths.simplify(&mut self.terms, *condition);
        }
        if let Some((_, edge)) = edges.iter().find(|(condition, _)| *condition == Term::TRUE) {
            return self.follow(code, edge);
        }
        edges.retain(|(condition, _)| *condition != Term::FALSE);
        if self.guide.is_some() {
            return self.follow_guide(code, &edges);
        }
        edges.sort_by_key(|(_, edge)| !edge.doomed);
        let (&(last_condition, last), others) = edges.split_last().ok_or(Stop::Ended)?;
        for &(condition, edge) in others {
            let (saved, fork) = (self.snapshot()?, self.frame().fork);
            self.decide(condition);
            if edge.doomed {
                self.detour(code, edge)?;
            } else if let Ok(pc) = self.follow(code, edge) {
                self.park_here(pc);
            }
            self.restore(saved);
            self.frame().fork = fork;
            let rest = self.terms.not(condition);
            if edge.doomed {
                self.know(rest)
            } else {
                self.decide(rest)
            }
        }
        if self.paths.narrowed(last_condition).is_none() {
            self.know(last_condition);
        }
        if self.paths.condition() == Term::FALSE {
            return Err(Stop::Ended);
        }
        self.follow(code, last)
    }

    /// Takes only the edge that the guide's input does.
    fn follow_guide(&mut self, code: &Code, edges: &[(Term, &Edge)]) -> Step<Pc> {
        let callers = self.frames.iter().rev().skip(1).take(2);
        let callers = Vec::from_iter(callers.map(|frame| (frame.code.symbol, frame.pc)));
        let place = (self.side, callers, code.symbol, self.pc);
        let branch = |edge: &Edge| FxBuildHasher.hash_one((&place, edge.target));
        let branches = Vec::from_iter(edges.iter().map(|&(when, edge)| (branch(edge), when)));
        let chosen = (self.guide.as_mut()).and_then(|guide| guide.choose(&self.terms, &branches));
        let (condition, edge) = edges[chosen.ok_or(Stop::Ended)?];
        self.know(condition);
        self.follow(code, edge)
    }

    /// Runs the innermost frame along an edge, at once and apart from its other paths. Says
    /// whether some input reaches its exit.
    pub(super) fn detour(&mut self, code: &Code, edge: &Edge) -> Step<bool> {
        let frame = self.frame();
        let saved = (
            std::mem::take(&mut frame.parked),
            std::mem::take(&mut frame.loops),
            frame.fork.take(),
            frame.pc,
        );
        let start = self.follow(code, edge);
        let result = self.run(start);
        if let Err(halt @ Stop::Halted(_)) = result {
            return Err(halt);
        }
        let frame = self.frame();
        (frame.parked, frame.loops, frame.fork, frame.pc) = saved;
        Ok(result.is_ok())
    }

    /// Gives each value of an index its own path, if there are few, so that addresses made from it
    /// are constants. The paths run the current operation again.
    pub(super) fn split_index(&mut self, index: Register, address: Register) -> Step {
        if self.guide.is_some() {
            return Ok(());
        }
        let (word, pc) = (self.refine(self.registers[index as usize]), self.pc);
        let ways = self.frame().fork.map_or(1, |fork| fork.ways);
        let values = self.paths.values(
            &self.terms,
            word.bits,
            MAX_INDEX_VALUES.min(MAX_WAYS / ways),
        );
        let Some(values) = values.filter(|values| word.is_plain() && values.len() > 1) else {
            return Ok(());
        };
        Err(self.split(word.bits, &values, |machine, value| {
            machine.registers[index as usize] = Word::plain(value);
            let fork = Fork {
                rank: machine.parkings + 1,
                registers: [index, address],
                ways: ways * values.len(),
            };
            machine.frame().fork = Some(fork);
            machine.park_here(pc);
        }))
    }

    /// Calls `park` on a path for each value, which must be all that the term can take.
    pub(super) fn split(
        &mut self,
        term: Term,
        values: &[u128],
        mut park: impl FnMut(&mut Self, Term),
    ) -> Stop {
        for (position, &value) in (1..).zip(values) {
            let value = self.terms.constant(self.terms.width(term), value);
            let equal = self.equal(term, value);
            if equal == Term::TRUE || position == values.len() {
                if equal != Term::FALSE {
                    self.know(equal);
                    park(self, value);
                }
                break;
            } else if equal != Term::FALSE {
                let saved = match self.snapshot() {
                    Ok(saved) => saved,
                    Err(stop) => return stop,
                };
                self.decide(equal);
                park(self, value);
                self.restore(saved);
                let rest = self.terms.not(equal);
                self.decide(rest);
            }
        }
        Stop::Ended
    }

    pub(super) fn snapshot(&mut self) -> Step<State> {
        self.spend(
            self.memory.stack.len() + self.registers.len() / 8 + self.memory.heap.len() / 32,
        )?;
        Ok(State {
            guard: self.paths.current(),
            registers: self.registers.clone(),
            memory: self.memory.clone(),
        })
    }

    pub(super) fn restore(&mut self, state: State) {
        (self.registers, self.memory) = (state.registers, state.memory);
        self.paths.enter(&mut self.terms, state.guard);
    }

    /// Parks a path to run the current operation again, apart from all others until its next jump
    /// past the use of a register.
    pub(super) fn park_apart(&mut self, register: Register) {
        let fork = Fork {
            rank: self.parkings + 1,
            registers: [register; 2],
            ways: MAX_WAYS,
        };
        self.frame().fork = Some(fork);
        self.park_here(self.pc);
    }

    fn park_here(&mut self, pc: Pc) -> Stop {
        let rank = self.frame().fork.map_or(0, |fork| fork.rank);
        self.park(pc, rank, 0)
    }

    /// Sets the current path aside.
    pub(super) fn park(&mut self, pc: Pc, rank: u64, iterations: u64) -> Stop {
        let state = State {
            guard: self.paths.current(),
            registers: std::mem::take(&mut self.registers),
            memory: std::mem::take(&mut self.memory),
        };
        self.parkings += 1;
        if self.paths.condition() != Term::FALSE {
            let (sequence, frame) = (self.parkings, self.frame());
            let place = frame
                .parked
                .partition_point(|other| (other.pc, other.rank) > (pc, rank));
            frame.parked.insert(
                place,
                Parked {
                    pc,
                    rank,
                    state,
                    fork: frame.fork,
                    iterations,
                    sequence,
                },
            );
        }
        Stop::Ended
    }

    /// Merges the paths that are furthest behind, and makes the result the current path.
    pub(super) fn resume(&mut self) -> Step<Pc> {
        let frame = self.frame();
        let Some(&Parked { pc, rank, fork, .. }) = frame.parked.last() else {
            return Err(Stop::Ended);
        };
        let first = frame
            .parked
            .partition_point(|other| (other.pc, other.rank) > (pc, rank));
        let (group, code) = (frame.parked.split_off(first), frame.code.clone());
        frame.fork = fork;
        if let Op::Again(index) = code.ops[pc] {
            frame.loops[index].rank = rank;
            frame.loops[index].iterations = group
                .iter()
                .map(|parked| parked.iterations)
                .min()
                .unwrap_or(0);
        }
        let live = code.live.get(&pc).map_or(&[][..], |live| live);
        let state = self.merge(group.into_iter().map(|parked| parked.state).collect(), live)?;
        self.restore(state);
        Ok(pc)
    }

    /// Narrows the current path to the inputs that meet a condition. The others must have a path too.
    pub(super) fn decide(&mut self, condition: Term) {
        let guard = self
            .paths
            .child(&mut self.terms, self.paths.current(), condition, true);
        self.paths.enter(&mut self.terms, guard);
    }
}
