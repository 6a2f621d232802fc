//! The executor: runs one side's MIR on symbolic values until it must stop.

mod builtins;
mod calls;
mod constants;
mod drops;
mod models;
mod numbers;
pub mod places;
mod primitives;
mod pure;
mod rvalues;
mod statements;
mod types;

use crate::algebra::Algebra;
use crate::facts::{Facts, Oracle};
use crate::origins::Origins;
use crate::question::Question;
use crate::side::Side;
use crate::stop::{Flow, Stop, unsupported};
use crate::thread::{Instance, Source, Thread};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::rc::Rc;
use veq_core::work::Budget;
use veq_mir::{Bindings, BodyId, Kind, Program, Type};
use veq_terms::Term;

/// Which calls an attempt looks into, by their names. No choice here can make a false proof.
#[derive(Clone, Default)]
pub struct Policy {
    /// The side's own functions, and std's loops, that are looked into.
    pub expanded: FxHashSet<String>,
    /// The functions of std that are not, though the library has them.
    pub folded: FxHashSet<String>,
    pub effort: Effort,
    /// Whether safe code is treated as unsafe code is. Then a `&mut` that walks down boxes is just a
    /// pointer, and a reference to a local can be stored.
    pub ignores_ownership: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// Paths merge early, and a cut keeps only the facts that both plainly have. That suits code which
    /// is mostly the same.
    #[default]
    Quick,
    /// Paths merge only at loops, and the solver checks what is guessed there.
    Precise,
    /// Bounds on a loop's counters are guessed too.
    Bounds,
}

/// What all the paths of one attempt share.
pub struct Machine<'a> {
    pub question: &'a Question<'a>,
    pub policy: &'a Policy,
    pub algebra: Algebra,
    pub oracle: Oracle<'a>,
    /// The generic parameters of the function that is being proved.
    pub parameters: Vec<&'a str>,
    /// Each word in the name of whatever was taken to be the same on both sides.
    pub assumed: BTreeSet<String>,
    /// For each side, the items whose bodies were run.
    pub inlined: [BTreeSet<usize>; 2],
    /// Whether a type parameter's provided methods were taken to do what their defaults do.
    pub trusts_iterators: bool,
    /// The calls that were taken as pure, though they could be looked into.
    pub passed_over: BTreeSet<String>,
    /// When the last comparison fails, if it may.
    pub doubt: Option<Term>,
    /// The name of each token that stands for an argument.
    pub arguments: Vec<(Term, &'a str)>,
    pub origins: Origins,
    /// How many constants are being evaluated.
    constant_depth: usize,
    /// The types that some body of the user's copies.
    copied: FxHashSet<Type>,
    instances: FxHashMap<(Source, BodyId, Bindings), Rc<Instance<'a>>>,
}

/// One side of one path.
pub struct Runner<'r, 'a> {
    pub machine: &'r mut Machine<'a>,
    pub thread: &'r mut Thread<'a>,
    pub facts: &'r mut Facts,
}

impl<'a> Machine<'a> {
    pub fn new(question: &'a Question<'a>, policy: &'a Policy, budget: &'a Budget) -> Self {
        let mut algebra = Algebra::default();
        algebra.has_unsafe = question.has_unsafe || policy.ignores_ownership;
        algebra.keeps_capacity = algebra.has_unsafe || question.sees.capacity;
        algebra.terms.charge_to(budget);
        Machine {
            question,
            policy,
            algebra,
            oracle: Oracle::new(question.solver.clone(), budget),
            parameters: Vec::new(),
            assumed: BTreeSet::new(),
            inlined: Default::default(),
            trusts_iterators: false,
            passed_over: BTreeSet::new(),
            doubt: None,
            arguments: Vec::new(),
            origins: Origins::default(),
            constant_depth: 0,
            copied: FxHashSet::default(),
            instances: FxHashMap::default(),
        }
    }

    pub fn program(&self, source: Source) -> &'a Program {
        match source {
            Source::Side(side) => &self.question.sides[side].program,
            Source::Models => &self.question.library.plain,
            Source::Revealed => &self.question.library.inlined,
        }
    }

    pub fn instance(
        &mut self,
        source: Source,
        id: BodyId,
        bindings: Bindings,
    ) -> Flow<Rc<Instance<'a>>> {
        let key = (source, id, bindings);
        if let Some(instance) = self.instances.get(&key) {
            return Ok(instance.clone());
        }
        let program = self.program(source);
        let Some(body) = program.body(id) else {
            return unsupported(format!("the types in `{}`", program.name(id)));
        };
        // Optimised code copies what it moves.
        if let Source::Side(_) = source {
            let copied = body.copied.iter().map(|ty| ty.substitute(&key.2));
            self.copied.extend(copied);
            for body in program.with_opaque_types(id) {
                self.origins.note_calls(body, &key.2)?;
            }
        }
        let instance = Rc::new(Instance {
            number: self.instances.len(),
            source,
            id,
            body,
            bindings: key.2.clone(),
        });
        self.instances.insert(key, instance.clone());
        Ok(instance)
    }

    pub fn implies(&mut self, facts: &Facts, condition: Term) -> bool {
        (self.oracle).implies(&mut self.algebra.terms, facts, condition)
    }

    /// The same for a guess, on which the solver is spent only with some effort.
    pub fn seems_to_imply(&mut self, facts: &Facts, condition: Term) -> bool {
        match self.policy.effort {
            Effort::Quick => facts.plainly(&mut self.algebra.terms, condition) == Some(true),
            _ => self.implies(facts, condition),
        }
    }

    /// Notes that a name must mean the same on both sides.
    pub fn assume_shared(&mut self, name: &str) {
        if !name.starts_with("std::") {
            let words = name.split(|it: char| !it.is_alphanumeric() && it != '_' && it.is_ascii());
            self.assumed.extend(words.map(String::from));
        }
    }

    /// A text that is equal on both sides only if the type is.
    pub fn name_of(&mut self, ty: &Type) -> Flow<String> {
        self.assume_all_shared(ty)?;
        Ok(ty.to_string())
    }

    fn assume_all_shared(&mut self, ty: &Type) -> Flow<()> {
        // Such a name may stand for two types, or for other code on each side.
        if matches!(ty.kind(), Kind::Closure | Kind::Coroutine) || ty.name().contains("{constant#")
        {
            return unsupported(format!("this use of the type `{ty}`"));
        }
        let mut sides = self.question.sides.iter().zip(&self.inlined);
        if sides.any(|(side, run)| side.nested(ty, run).is_some()) {
            return unsupported(format!("this use of the function `{ty}`"));
        }
        self.origins.require(ty)?;
        self.assume_shared(ty.name());
        let mut arguments = ty.arguments().iter();
        arguments.try_for_each(|argument| self.assume_all_shared(argument))
    }
}

impl<'a> Runner<'_, 'a> {
    fn side(&self) -> &'a Side {
        self.machine.question.sides[self.thread.side]
    }

    pub fn algebra(&mut self) -> &mut Algebra {
        &mut self.machine.algebra
    }

    fn terms(&mut self) -> &mut veq_terms::Terms {
        &mut self.machine.algebra.terms
    }

    fn has_unsafe(&self) -> bool {
        self.machine.algebra.has_unsafe
    }

    fn assume(&mut self, condition: Term) {
        self.facts.add(&self.machine.algebra.terms, condition);
    }

    /// Whether a condition holds, if the path has settled that.
    fn decide(&mut self, condition: Term) -> Flow<bool> {
        if self.terms().is_const(condition) {
            return Ok(condition == Term::TRUE);
        }
        self.thread.fresh_heads.clear();
        let known = self
            .facts
            .plainly(&mut self.machine.algebra.terms, condition);
        known.ok_or(Stop::Fork(condition))
    }
}
