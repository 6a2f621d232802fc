//! Runs statements and terminators.

use super::Runner;
use super::places::Target;
use crate::standard;
use crate::stop::{Flow, Stop, parted, unsupported};
use crate::thread::Source;
use crate::value::{Field, Location, Root, Value};
use veq_core::work::prover::Unit;
use veq_mir::{Kind, Operand, Spot, Statement, Terminator, Type, Unwind};

/// The line itself may hold a secret.
const UNREAD: &str = "one of the statements";

impl<'a> Runner<'_, 'a> {
    pub fn run(&mut self) -> Stop {
        loop {
            let budget = self.machine.oracle.budget;
            budget.count(Unit::MirStep, 1);
            if budget.is_spent() || budget.cancel.is_cancelled() {
                return Stop::Parted("its budget ran out");
            }
            if let Err(stop) = self.step() {
                return stop;
            }
            self.thread.has_moved = true;
        }
    }

    fn statement(&self) -> Option<&'a Statement> {
        let frame = self.thread.top();
        let statements = &frame.instance.body.blocks[frame.block].statements;
        statements.get(frame.statement)
    }

    fn note_spot(&mut self) {
        let frame = self.thread.top();
        let is_result = match (self.statement(), frame.terminator()) {
            _ if self.is_in_library() || self.thread.is_unwinding => return,
            (Some(Statement::Assign(place, _)), _) if place.local == 0 => true,
            (None, Terminator::Call(_) | Terminator::Assert { .. } | Terminator::Switch { .. }) => {
                false
            }
            _ => return,
        };
        self.thread.spot = Some(Spot {
            body: frame.instance.id,
            block: frame.block,
            is_result,
        });
    }

    fn step(&mut self) -> Flow<()> {
        self.note_spot();
        match self.statement() {
            None => return self.terminator(),
            Some(Statement::Assign(place, rvalue)) => {
                let value = self.rvalue(rvalue, &self.ty(&place.ty))?;
                self.assign(place, value)?;
            }
            Some(Statement::StorageDead(local)) => self.thread.end_storage(*local),
            // A loop that starts another counts as one, as the other side may have only one.
            Some(Statement::LoopHead) => {
                let heads = &self.thread.fresh_heads;
                if heads.is_empty() || heads.contains(&self.thread.top().position()) {
                    return Err(Stop::LoopHead);
                }
                self.enter_loop();
                return Ok(());
            }
            Some(Statement::Unsupported(_)) => return unsupported(UNREAD),
        }
        self.thread.top_mut().statement += 1;
        Ok(())
    }

    /// Goes on from a loop's head.
    pub fn enter_loop(&mut self) {
        let position = self.thread.top().position();
        if self.thread.fresh_heads.contains(&position) {
            self.thread.fresh_heads.clear();
        }
        self.thread.fresh_heads.push(position);
        self.thread.top_mut().statement += 1;
    }

    pub(super) fn jump(&mut self, block: usize) {
        let frame = self.thread.top_mut();
        frame.block = block;
        frame.statement = 0;
    }

    fn terminator(&mut self) -> Flow<()> {
        match self.thread.top().terminator() {
            Terminator::Goto(target) => self.jump(*target),
            Terminator::Switch {
                value,
                arms,
                otherwise,
            } => {
                let target = self.switch(value, arms)?;
                // rustc has a block for the discriminants that a type does not have.
                let blocks = &self.thread.top().instance.body.blocks;
                if target.is_none()
                    && matches!(blocks[*otherwise].terminator, Terminator::Unreachable)
                    && arms.len() > 1
                {
                    return Err(Stop::Impossible);
                }
                self.jump(target.unwrap_or(*otherwise));
            }
            Terminator::Return => return self.leave(),
            // Unsafe code can make a value of an empty type.
            Terminator::Unreachable if self.may_add_undefined_behaviour() => {
                return parted("the new side reaches code that rustc takes to be unreachable");
            }
            Terminator::Unreachable => return Err(Stop::Impossible),
            Terminator::Resume => return self.unwind(),
            Terminator::Abort => return Err(Stop::Aborted),
            Terminator::Drop { place, target, .. } => {
                self.drop(place)?;
                self.jump(*target);
            }
            Terminator::Assert {
                condition,
                expected,
                is_optional,
                target,
                ..
            } => {
                // The side's own MIR has only the checks that its profile keeps.
                let is_off = !self.machine.question.checks_overflow && self.is_in_library();
                let (condition, _) = self.operand(condition)?;
                let condition = self.algebra().scalar(&condition, 1)?;
                if !(*is_optional && is_off) && self.decide(condition)? != *expected {
                    return self.panic();
                }
                self.jump(*target);
            }
            Terminator::Call(call) => return self.call(call),
            Terminator::Unsupported(_) => return unsupported(UNREAD),
        }
        Ok(())
    }

    fn may_add_undefined_behaviour(&self) -> bool {
        self.machine.question.has_unsafe && self.thread.side == 1 && !self.is_in_library()
    }

    fn switch(&mut self, value: &Operand, arms: &[(u128, usize)]) -> Flow<Option<usize>> {
        let (value, ty) = self.operand(value)?;
        let value = match (value, ty) {
            (Value::Scalar(value), _) => value,
            _ => return unsupported("a branch on a constant of an unknown type"),
        };
        let width = self.terms().width(value);
        for arms in arms.chunk_by(|a, b| a.1 == b.1) {
            let terms = self.terms();
            let cases = Vec::from_iter(arms.iter().map(|arm| {
                let case = terms.constant(width, arm.0);
                terms.eq(value, case)
            }));
            let is_taken = terms.any(cases);
            if self.decide(is_taken)? {
                return Ok(Some(arms[0].1));
            }
        }
        Ok(None)
    }

    fn leave(&mut self) -> Flow<()> {
        let result = self.load(&Location::new(Root::Slot(self.thread.local(0))))?;
        let ty = self.ty(&self.thread.top().instance.body.locals[0]);
        let result = match result {
            // Optimised code does not write a value that has no bytes.
            Value::Missing if self.is_in_library() => Value::unit(),
            result => self.coerce(result, &ty)?,
        };
        if self.thread.frames.len() == 2 {
            return Err(Stop::Returned(result));
        }
        self.thread.pop_frame();
        self.finish(result)
    }

    /// Goes on from the call, the drop or the assignment that has just given this result.
    pub fn finish(&mut self, result: Value) -> Flow<()> {
        match (self.statement(), self.thread.top().terminator()) {
            (Some(Statement::Assign(place, _)), _) => {
                self.assign(place, result)?;
                self.thread.top_mut().statement += 1;
            }
            (None, Terminator::Drop { target, .. }) => self.jump(*target),
            (None, Terminator::Call(call)) => {
                let target = call.target.ok_or(Stop::Impossible)?;
                for (index, output) in (0..).zip(&call.outputs) {
                    let value = self.algebra().field(&result, &Field::at(index))?;
                    self.assign(output, value)?;
                }
                let result = self.coerce(result, &self.ty(&call.destination.ty))?;
                self.assign(&call.destination, result)?;
                self.jump(target);
            }
            _ => return unsupported("an event in an unexpected place"),
        }
        Ok(())
    }

    /// Whether the event that it has stopped at can panic.
    pub fn may_unwind(&self) -> bool {
        self.statement().is_none() && self.thread.top().terminator().unwind() != Unwind::Never
    }

    pub(super) fn panic(&mut self) -> Flow<()> {
        self.thread.has_own_panic = true;
        self.unwind()
    }

    /// What a panic leaves in an `Enumerate` depends on the method that it has come through, which the
    /// library's loops do not show.
    fn forget_count(&mut self) -> Flow<()> {
        let frame = self.thread.top();
        let is_counting = |callee: &Type| {
            let iterator = callee.arguments().first();
            iterator.is_some_and(|it| it.contains(&standard::counts_late))
        };
        let library = self.machine.question.library;
        if frame.instance.source != Source::Models
            || !library.is_loop(frame.instance.id)
            || !frame.callee.as_ref().is_some_and(is_counting)
        {
            return Ok(());
        }
        let ty = self.ty(&frame.instance.body.locals[1]);
        if ty.kind() == (Kind::Reference { mutable: true }) {
            let receiver = frame.slots[1].value.clone();
            if let Target::Mutable(iterator) = self.deref(&receiver, &ty)? {
                let unknown = Value::Token(self.algebra().fresh());
                self.store(&iterator, unknown)?;
            }
        }
        Ok(())
    }

    /// Takes a panic from the current terminator to the next cleanup.
    pub fn unwind(&mut self) -> Flow<()> {
        self.thread.is_unwinding = true;
        loop {
            match self.thread.top().terminator().unwind() {
                Unwind::Cleanup(block) => {
                    self.jump(block);
                    return Ok(());
                }
                Unwind::Abort => return Err(Stop::Aborted),
                Unwind::Never => return unsupported("a panic where there can be none"),
                Unwind::Caller if self.thread.frames.len() == 2 => return Err(Stop::Unwound),
                Unwind::Caller => {
                    self.forget_count()?;
                    self.thread.pop_frame();
                }
            }
        }
    }
}
