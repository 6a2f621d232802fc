//! Puts a lemma in the place of a call.

use super::access::Access;
use super::{Machine, Step, Stop};
use crate::array::{Array, Layer};
use crate::code::Call;
use crate::statement::{Behaviour, Lemma, Opaque, PART_BITS, Parameter, TOKEN_BITS, VERSION_BITS};
use crate::word::{Base, Word};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use veq_core::Side;
use veq_ir::SymbolId;
use veq_terms::Term;

/// The most earlier calls that a call is compared with.
const MAX_COMPARED: usize = 4;

#[derive(Default)]
pub struct Lemmas {
    usable: FxHashMap<(Side, SymbolId), Vec<Usable>>,
    /// Each use of a lemma, and the inputs that come to it.
    pub uses: Vec<(Arc<Lemma>, Term)>,
    /// The functions with a lemma that were run all the same.
    pub inlined: FxHashSet<(Side, SymbolId)>,
    /// The inputs that come to a call that its lemma does not cover.
    pub uncovered: Vec<Term>,
    /// Whether such a call is run, on a path of its own.
    pub runs_uncovered: bool,
    /// The sizes of the receiver's parts. An index into those gets a path for each value.
    pub strides: Vec<u64>,
    /// The variables of the calls so far, by lemma and token.
    calls: FxHashMap<Subject, Vec<Vec<Term>>>,
    /// The same calls in order, each with the axiom that it brought.
    history: Vec<(Subject, Term)>,
}

type Subject = (*const Lemma, Option<Term>);

#[derive(Clone)]
pub struct Usable {
    pub lemma: Arc<Lemma>,
    /// An index into the lemma's targets on this side.
    pub target: usize,
    pub scope: Scope,
}

#[derive(Clone, Copy)]
pub enum Scope {
    Everywhere,
    Nowhere,
    /// The lemma is being proved, so it holds only where a variable has moved on from `start`.
    Inductive {
        variable: usize,
        start: Term,
        falls: bool,
    },
}

/// A call, in the terms of a lemma.
struct Fit {
    variables: Vec<Term>,
    receiver: Option<(Word, Term)>,
    buffer: Option<(Word, u64, u64)>,
    /// The inputs for which the call really is of that form.
    when: Term,
    /// Those for which the lemma has been proved already.
    is_earlier: Term,
}

/// For a layer and an offset: a token, and where the bytes are that token's.
type Tokens = FxHashMap<(*const Layer, Term), (Term, Term)>;

impl Lemmas {
    pub(crate) fn offer(&mut self, side: Side, symbol: SymbolId, usable: Usable) {
        self.usable.entry((side, symbol)).or_default().push(usable);
    }

    pub(super) fn call_count(&self) -> usize {
        self.history.len()
    }

    /// Forgets the calls of a run that was undone, whose axioms would burden every question.
    pub(super) fn forget_calls(&mut self, kept: usize, axioms: &mut Vec<Term>) {
        for (subject, axiom) in self.history.drain(kept..).rev() {
            self.calls.get_mut(&subject).and_then(Vec::pop);
            if let Some(position) = axioms.iter().rposition(|&other| other == axiom) {
                axioms.remove(position);
            }
        }
    }
}

impl Machine<'_> {
    /// Says whether a lemma has finished the call.
    #[inline]
    pub(super) fn call_by_lemma(
        &mut self,
        symbol: SymbolId,
        call: &Call,
        arguments: &[Word],
    ) -> Step<bool> {
        let Some(offered) = self.lemmas.usable.get(&(self.side, symbol)).cloned() else {
            return Ok(false);
        };
        let fits = offered
            .iter()
            .filter_map(|usable| Some((&usable.lemma, self.fit(usable, arguments)?)));
        let Ok([(lemma, fit)]) = <[_; 1]>::try_from(Vec::from_iter(fits)) else {
            self.lemmas.inlined.insert((self.side, symbol));
            return Ok(false);
        };
        if self.lemmas.runs_uncovered && !call.results.is_empty() {
            let token = fit.receiver.map(|(_, token)| token);
            let applies = self.applies(lemma, token, &fit);
            match self.paths.truth(&self.terms, applies) {
                Some(true) => {}
                Some(false) => {
                    self.lemmas.inlined.insert((self.side, symbol));
                    return Ok(false);
                }
                None => {
                    let outside = self.terms.not(applies);
                    if self.is_possible(outside)? {
                        return Err(self.split(applies, &[0, 1], |machine, _| {
                            machine.park_apart(call.results.start)
                        }));
                    }
                }
            }
        }
        self.lemmas
            .uses
            .push((lemma.clone(), self.paths.condition()));

        let results = self.use_lemma(lemma, fit)?;
        call.results
            .clone()
            .zip(results)
            .for_each(|(register, word)| self.registers[register as usize] = word);
        Ok(true)
    }

    /// The token of the value at an offset, and the inputs for which it is one.
    pub(crate) fn token_at(
        &mut self,
        array: &Array,
        offset: Term,
        opaque: &Opaque,
        side: Side,
    ) -> (Term, Term) {
        let size = self.number(opaque.sizes[side as usize]);
        self.find_token(
            array,
            offset,
            (&opaque.source(side), size),
            &mut Tokens::default(),
        )
    }

    fn fit(&mut self, usable: &Usable, arguments: &[Word]) -> Option<Fit> {
        let lemma = &usable.lemma;
        let target = &lemma.targets[self.side as usize][usable.target];
        let (mut numbers, mut receiver, mut buffer, mut all) = (Vec::new(), None, None, Vec::new());
        for (&parameter, &argument) in target.parameters.iter().zip(arguments) {
            let argument = self.refine(argument);
            match parameter {
                Parameter::Number if argument.base == Base::NONE => numbers.push(argument),
                Parameter::Number => return None,
                Parameter::Buffer { size, align } => buffer = Some((argument, size, align)),
                Parameter::Receiver => {
                    let array = self.object(argument.base)?.array.clone()?;
                    let (token, is_token) =
                        self.token_at(&array, argument.bits, lemma.receiver.as_ref()?, self.side);
                    receiver = Some((argument, token));
                    all.push(is_token);
                }
            }
        }
        let variable = |(source, &width): (&Option<usize>, &u32)| match source {
            Some(source) => self.terms.extract(numbers[*source].bits, 0, width),
            None => self.terms.zero(width),
        };
        let variables: Vec<Term> = target
            .sources
            .iter()
            .zip(&lemma.variables)
            .map(variable)
            .collect();
        let expected = self.terms.import(&target.numbers, &variables);
        for (expected, &number) in expected.chunks(2).zip(&numbers) {
            let expected = Word::number(expected[0], expected[1]);
            all.push(self.refines(number, expected));
        }
        let is_earlier = match usable.scope {
            Scope::Everywhere => Term::TRUE,
            Scope::Inductive {
                variable,
                start,
                falls,
            } if self.frames.len() > 1 => match falls {
                true => self.terms.ult(variables[variable], start),
                false => self.terms.ult(start, variables[variable]),
            },
            _ => return None,
        };
        let when = self.terms.all(all);
        (self.paths.truth(&self.terms, when) != Some(false)).then_some(Fit {
            variables,
            receiver,
            buffer,
            when,
            is_earlier,
        })
    }

    /// Whether a number is defined and as expected wherever the expected one is defined.
    pub(crate) fn refines(&mut self, number: Word, expected: Word) -> Term {
        if number == expected {
            return Term::TRUE;
        }
        let (lacking, free) = (self.undefined_mask(number), self.undefined_mask(expected));
        let unequal = self.terms.xor(number.bits, expected.bits);
        let (wrong, fixed) = (self.terms.or(unequal, lacking), self.terms.not(free));
        let wrong = self.terms.and(wrong, fixed);
        match (number.undefined, expected.undefined) {
            _ if number.base != expected.base => Term::FALSE,
            (Term::FALSE, Term::FALSE) => self.terms.eq(number.bits, expected.bits),
            _ => self.terms.is_zero(wrong),
        }
    }

    /// What a call does, and the token that it leaves. If it is sure to repeat one of the earlier
    /// calls, most often the other side's, it gets their very terms, which cancel with no solver.
    fn behaviour(
        &mut self,
        lemma: &Lemma,
        token: Option<Term>,
        fit: &Fit,
    ) -> Step<(Behaviour, Option<Term>)> {
        let key = (&raw const *lemma, token);
        let earlier = self.lemmas.calls.get(&key).cloned().unwrap_or_default();
        let (mut cases, mut is_new) = (Vec::new(), Term::TRUE);
        for variables in earlier.into_iter().take(MAX_COMPARED) {
            let equal = Vec::from_iter(
                variables
                    .iter()
                    .zip(&fit.variables)
                    .map(|(&a, &b)| self.terms.eq(a, b)),
            );
            let is_same = self.terms.all(equal);
            let (is_first_match, differs) =
                (self.terms.and(is_new, is_same), self.terms.not(is_same));
            if !self.is_possible(differs)? {
                (cases, is_new) = (vec![(is_same, variables)], Term::FALSE);
                break;
            } else if self.is_possible(is_first_match)? {
                is_new = self.terms.and(is_new, differs);
                cases.push((is_same, variables));
            }
        }
        if cases.is_empty() || self.is_possible(is_new)? {
            cases = vec![(Term::TRUE, fit.variables.clone())];
            self.lemmas
                .calls
                .entry(key)
                .or_default()
                .push(fit.variables.clone());
            let inputs = Vec::from_iter(token.into_iter().chain(fit.variables.iter().copied()));
            let applies = [
                self.terms.import(&lemma.requires, &inputs)[0],
                fit.is_earlier,
            ];
            let (applies, known) = (
                self.terms.all(applies),
                lemma.apply(&mut self.terms, token, fit.variables.clone()).2,
            );
            let axiom = self.terms.implies(applies, known);
            self.axioms.push(axiom);
            self.lemmas.history.push((key, axiom));
        }
        let mut merged: Option<(Behaviour, Option<Term>)> = None;
        for (when, variables) in cases.into_iter().rev() {
            let (mut behaviour, mut after, _) = lemma.apply(&mut self.terms, token, variables);
            if let Some((others, others_after)) = merged {
                behaviour.panics = self.terms.ite(when, behaviour.panics, others.panics);
                for (word, other) in behaviour.results.iter_mut().zip(others.results) {
                    *word = self.choose(when, *word, other);
                }
                after = after
                    .zip(others_after)
                    .map(|(then, otherwise)| self.terms.ite(when, then, otherwise));
            }
            merged = Some((behaviour, after));
        }
        merged.ok_or(Stop::Ended)
    }

    /// The token, or the first version of its part if it is sure to be that.
    fn simplest(&mut self, token: Term) -> Step<Term> {
        let (part, version) = (
            self.terms.extract(token, VERSION_BITS, PART_BITS),
            self.terms.zero(VERSION_BITS),
        );
        let first = self.terms.concat(part, version);
        let differs = self.terms.ne(token, first);
        Ok(if self.is_possible(differs)? {
            token
        } else {
            first
        })
    }

    /// The inputs for which the lemma covers a call.
    fn applies(&mut self, lemma: &Lemma, token: Option<Term>, fit: &Fit) -> Term {
        let inputs = Vec::from_iter(token.into_iter().chain(fit.variables.iter().copied()));
        let requires = self.terms.import(&lemma.requires, &inputs)[0];
        self.terms.all([fit.when, fit.is_earlier, requires])
    }

    /// Gives the results that are returned in registers.
    fn use_lemma(&mut self, lemma: &Lemma, fit: Fit) -> Step<Vec<Word>> {
        let side = self.side;
        let receiver = fit
            .receiver
            .zip(lemma.receiver.as_ref())
            .map(|((pointer, _), opaque)| {
                (pointer, self.number(opaque.sizes[side as usize]), opaque)
            });
        if let Some((pointer, size, opaque)) = receiver {
            self.check_access(pointer, size, opaque.aligns[side as usize], Access::Read)?;
        }
        if let Some((pointer, size, align)) = fit.buffer {
            let size = self.number(size);
            self.check_access(pointer, size, align, Access::Write)?;
        }
        let token = fit
            .receiver
            .map(|(_, token)| self.simplest(token))
            .transpose()?;
        let applies = self.applies(lemma, token, &fit);
        let (behaviour, after) = self.behaviour(lemma, token, &fit)?;

        let outside = self.terms.not(applies);
        let uncovered = self.terms.and(self.paths.condition(), outside);
        self.lemmas.uncovered.push(uncovered);
        self.unsupported_if(
            outside,
            &format!("a call of `{}` that its lemma does not cover", lemma.name),
        )?;
        self.spend(64)?;

        let changed = receiver.zip(after);
        if behaviour.panics != Term::FALSE {
            let saved = self.snapshot()?;
            self.decide(behaviour.panics);
            // Nothing is known of what a panic leaves in the receiver.
            let spoiled = changed.map_or(Ok(()), |((pointer, size, _), _)| {
                self.paste_bytes(
                    pointer,
                    size,
                    1,
                    crate::memory::Object::new(size, self.blank),
                )
            });
            if let halted @ Stop::Halted(_) = spoiled.err().unwrap_or_else(|| self.panic()) {
                return Err(halted);
            }
            self.restore(saved);
            self.exclude(behaviour.panics)?;
        }
        if let Some(((pointer, size, opaque), after)) = changed {
            self.paste(pointer, size, 1, &opaque.bytes(side, after))?;
        }
        let Some((mut pointer, ..)) = fit.buffer else {
            return Ok(behaviour.results);
        };
        for word in behaviour.results {
            self.store(pointer, word, 1)?;
            let size = self.number(u64::from(self.terms.width(word.bits) / 8));
            pointer.bits = self.terms.add(pointer.bits, size);
        }
        Ok(Vec::new())
    }

    /// `wanted` is the name of the token's source, and its size.
    fn find_token(
        &mut self,
        array: &Array,
        at: Term,
        wanted: (&str, Term),
        seen: &mut Tokens,
    ) -> (Term, Term) {
        if let Some(&found) = seen.get(&(array.identity(), at)) {
            return found;
        }
        let (none, size) = ((self.terms.zero(TOKEN_BITS), Term::FALSE), wanted.1);
        let is_apart = |machine: &mut Self, offset: Term, count: Term| {
            let (ahead, behind) = (machine.terms.sub(at, offset), machine.terms.sub(offset, at));
            let meets = [machine.less(ahead, count), machine.less(behind, size)];
            let meets = machine.terms.any(meets);
            machine.terms.not(meets)
        };
        let mut within = |machine: &mut Self, when: Term, array: &Array, at: Term| match when {
            Term::FALSE => none,
            _ => {
                let (token, is_token) = machine.find_token(array, at, wanted, seen);
                (token, machine.terms.and(when, is_token))
            }
        };
        let either =
            |machine: &mut Self, when: Term, then: (Term, Term), otherwise: (Term, Term)| {
                let token = match (then.1, otherwise.1) {
                    (Term::FALSE, _) => otherwise.0,
                    (_, Term::FALSE) => then.0,
                    _ => machine.terms.ite(when, then.0, otherwise.0),
                };
                (token, machine.terms.ite(when, then.1, otherwise.1))
            };
        let found = match *array.layer() {
            Layer::Unknown(ref source) if *source.name == *wanted.0 => {
                (source.keys[0], self.terms.is_zero(at))
            }
            Layer::Unknown(_) | Layer::Bytes(_) => none,
            Layer::Store {
                ref below,
                offset,
                word,
                ..
            } => {
                let count = self.number(u64::from(self.terms.width(word.bits) / 8));
                let is_apart = is_apart(self, offset, count);
                within(self, is_apart, below, at)
            }
            Layer::Copy {
                ref below,
                offset,
                count,
                ref from,
                start,
            } => {
                let (is_inside, moved) = if count == size {
                    (self.equal(at, offset), start)
                } else {
                    let (distance, room) =
                        (self.terms.sub(at, offset), self.terms.sub(count, size));
                    let outside = [self.less(count, size), self.less(room, distance)];
                    let outside = self.terms.any(outside);
                    (self.terms.not(outside), self.terms.add(start, distance))
                };
                let is_apart = is_apart(self, offset, count);
                let then = within(self, is_inside, from, moved);
                let otherwise = within(self, is_apart, below, at);
                either(self, is_inside, then, otherwise)
            }
            Layer::Choice {
                condition,
                ref then,
                ref otherwise,
            } => {
                let condition = self.paths.simplify(&mut self.terms, condition);
                let negation = self.terms.not(condition);
                let [then, otherwise] = [(condition, then), (negation, otherwise)]
                    .map(|(when, array)| within(self, Term::from(when != Term::FALSE), array, at));
                either(self, condition, then, otherwise)
            }
        };
        seen.insert((array.identity(), at), found);
        found
    }
}
