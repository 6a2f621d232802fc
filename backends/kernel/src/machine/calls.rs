//! Calls, returns and unwinding.

use super::image::Function;
use super::{Bound, End, Frame, Machine, Step, Stop};
use crate::code::{Abi, Call, Callee, Code, Op, Pc};
use crate::memory::Object;
use crate::word::{Base, Target, Word};
use std::rc::Rc;
use veq_ir::SymbolId;
use veq_terms::Term;

/// The deepest nesting of calls.
const MAX_FRAMES: usize = 20_000;

impl Machine<'_> {
    pub(super) fn call_entry(&mut self, entry: &str, arguments: &[Word]) -> Step<Word> {
        if let Some(name) = &self.image.program.replacements().support {
            return Err(self.unsupported(&format!("a side with its own `{name}`")));
        }
        let function = self
            .image
            .program
            .lookup(entry)
            .map(|symbol| self.image.function(symbol, &mut self.terms));
        let code = match function {
            Some(Function::Code(code))
                if code.parameters.len() == arguments.len() && code.results.len() == 1 =>
            {
                code
            }
            Some(Function::Unsupported(what)) => return Err(self.unsupported(&what)),
            _ => return Err(self.unsupported(&format!("`{entry}` as an entry point"))),
        };
        let start = self.memory.heap.len();
        self.pointers.arguments = if self.pointers.has_shared_input {
            0..start
        } else {
            start..start
        };
        self.push_frame(Rc::clone(&code), arguments.to_vec())?;
        self.run(Ok(0))?;
        let result = self.registers[code.results.start as usize];
        let result = self.defined(result)?;
        self.pop_frame();
        Ok(result)
    }

    /// Says whether it has pushed a frame, rather than finished the call.
    #[inline]
    pub(super) fn call(&mut self, code: &Code, call: &Call) -> Step<bool> {
        let function = match call.callee {
            Callee::Direct(symbol) => self.image.function(symbol, &mut self.terms),
            Callee::Builtin(builtin) => Function::Builtin(builtin),
            Callee::Indirect(slot) => {
                let symbol = self.function_at(slot.read(code, &self.registers), slot.register())?;
                let function = self.image.function(symbol, &mut self.terms);
                if let Function::Code(callee) = &function
                    && call.abi.as_ref() != Some(&callee.abi)
                {
                    return Err(self.unsupported("a call through a pointer of another type"));
                }
                function
            }
        };
        let mut arguments = self.spare_registers.pop().unwrap_or_default();
        arguments.clear();
        for slot in &call.arguments {
            arguments.push(slot.read(code, &self.registers));
        }
        self.frame().pc = self.pc;
        match function {
            Function::Code(callee)
                if callee.parameters.len() == arguments.len()
                    && callee.results.len() == call.results.len() =>
            {
                if self.uses_arrays || self.watch.is_some() {
                    if self.call_by_lemma(callee.symbol, call, &arguments)? {
                        return Ok(false);
                    }
                    self.watch_call(callee.symbol, &arguments);
                }
                self.push_frame(callee, arguments).map(|()| true)
            }
            Function::Code(_) => Err(self.unsupported(Abi::MISMATCH)),
            Function::Builtin(builtin) => {
                let result = self.builtin(builtin, &arguments)?;
                if !call.results.is_empty() {
                    self.registers[call.results.start as usize] = result;
                }
                self.spare_registers.push(arguments);
                Ok(false)
            }
            Function::Unsupported(what) => Err(self.unsupported(&what)),
        }
    }

    #[inline]
    pub(super) fn return_to_caller(&mut self) -> Pc {
        let (frame, registers) = self.pop_frame();
        let caller = self.frames.last().expect("the frame had a caller");
        let results =
            &registers[frame.code.results.start as usize..frame.code.results.end as usize];
        if let Op::Call(call) = &caller.code.ops[caller.pc] {
            self.registers[call.results.start as usize..call.results.end as usize]
                .copy_from_slice(results);
        }
        let next = caller.pc + 1;
        if self.watch.is_some() {
            self.watch_return(frame.code.symbol, results);
        }
        // Every input that made the call has either returned here or stopped.
        let guard = self.paths.current();
        if guard != frame.entry && self.paths.decisions(guard) != self.paths.decisions(frame.entry)
        {
            self.paths.enter(&mut self.terms, frame.entry);
        }
        self.spare_registers.push(registers);
        next
    }

    /// Gives back the innermost frame and its registers.
    #[inline]
    pub(super) fn pop_frame(&mut self) -> (Frame, Vec<Word>) {
        let frame = self.frames.pop().expect("a call is under way");
        frame.code.depth.update(|depth| depth - 1);
        self.memory.stack.truncate(frame.stack_base);
        let callers = self
            .frames
            .last_mut()
            .map(|caller| std::mem::take(&mut caller.registers));
        (
            frame,
            std::mem::replace(&mut self.registers, callers.unwrap_or_default()),
        )
    }

    /// Runs the cleanup of every frame, which may abort or go wrong, and then ends the path.
    pub(super) fn panic(&mut self) -> Stop {
        self.note_stop();
        let pc = self.pc;
        let (mut unwound, mut result, mut may_unwind) = (Vec::new(), Ok(true), true);
        while result == Ok(true)
            && let Some(frame) = self.frames.last()
        {
            let code = Rc::clone(&frame.code);
            if matches!(&code.ops[frame.pc], Op::Call(call) if !call.may_unwind) {
                may_unwind = false;
                break;
            }
            if let Op::Call(call) = &code.ops[frame.pc]
                && let Some(edge) = &call.unwind
            {
                let saved = frame.registers.clone();
                if !unwound.is_empty() {
                    self.registers.clone_from(&saved);
                }
                let was_unwinding = std::mem::replace(&mut self.input.log.is_unwinding, true);
                result = self.detour(&code, edge);
                self.input.log.is_unwinding = was_unwinding;
                if let Err(stop) = result {
                    return stop;
                }
                self.frame().registers = saved;
            }
            self.memory
                .stack
                .truncate(self.frames[self.frames.len() - 1].stack_base);
            unwound.extend(self.frames.pop());
        }
        self.frames.extend(unwound.into_iter().rev());
        if !may_unwind {
            self.pc = pc;
            self.undefined("a panic leaves a call that must not unwind")
        } else if result == Ok(true) {
            self.end(End::Panic(self.stage))
        } else {
            Stop::Ended
        }
    }

    /// Lets the innermost call return anything, with nothing known of memory afterwards.
    pub(super) fn skip_call(&mut self) -> bool {
        let Some(code) = self
            .frames
            .last()
            .map(|frame| Rc::clone(&frame.code))
            .filter(|_| self.frames.len() > 1 && self.skips < super::MAX_SKIPS)
        else {
            return false;
        };
        self.skips += 1;
        for (register, &width) in code.results.clone().zip(&code.result_widths) {
            let bits = self.terms.var("skipped", width);
            self.registers[register as usize] = if width == 1 {
                Word::plain(bits)
            } else {
                Word::undefined(bits)
            };
        }
        let blank = self.blank;
        let forget = |object: &mut Object| {
            object.clear();
            object.blank = blank;
        };
        self.memory.stack.iter_mut().for_each(forget);
        (0..self.memory.heap.len())
            .for_each(|index| self.memory.heap.get_mut(index).into_iter().for_each(forget));
        self.frame().fork = None;
        self.park(code.ops.len() - 1, 0, 0);
        true
    }

    #[inline]
    fn push_frame(&mut self, code: Rc<Code>, mut registers: Vec<Word>) -> Step {
        self.spend(code.locals.len())?;
        let recursion = if code.depth.get() > 0 {
            self.count_recursion(code.symbol)?
        } else {
            0
        };
        code.depth.update(|depth| depth + 1);
        registers.resize(code.registers, Word::UNSET);
        let stack_base = self.memory.stack.len();
        if !code.locals.is_empty() {
            self.serial = self
                .serial
                .checked_add(1)
                .ok_or(Stop::Halted(super::Halt::Size))?;
            let zero = self.number(0);
            for local in &code.locals {
                let base = Base::new(
                    Target::Stack(self.memory.stack.len(), self.serial),
                    local.align,
                );
                registers[local.register as usize] = Word::pointer(base, zero);
                let mut object = Object::new(local.size, self.blank);
                (object.live, object.serial) = (Term::from(!local.scoped), self.serial);
                self.memory.stack.push(object);
            }
        }
        let callers = std::mem::replace(&mut self.registers, registers);
        if let Some(caller) = self.frames.last_mut() {
            caller.registers = callers;
        }
        let entry = self.paths.current();
        self.frames.push(Frame {
            code,
            pc: 0,
            registers: Vec::new(),
            parked: Vec::new(),
            fork: None,
            loops: Vec::new(),
            stack_base,
            entry,
            recursion,
        });
        Ok(())
    }

    /// Treats a recursive call as an iteration.
    fn count_recursion(&mut self, symbol: SymbolId) -> Step<u64> {
        if self.frames.len() > MAX_FRAMES {
            return Err(self.unsupported("recursion this deep"));
        }
        let Some(outer) = self
            .frames
            .iter()
            .rfind(|frame| frame.code.symbol == symbol)
        else {
            return Ok(0);
        };
        let recursion = outer.recursion;
        if self.paths.decisions(outer.entry) == self.paths.decisions(self.paths.current()) {
            return Ok(recursion);
        }
        if recursion >= self.limits.iterations {
            self.cut_if(Term::TRUE, Bound::Depth)?;
        }
        self.prune().map(|()| recursion + 1)
    }

    /// The function that a pointer leads to. If there are several, each gets a path that makes the
    /// call again.
    fn function_at(&mut self, pointer: Word, register: Option<u32>) -> Step<SymbolId> {
        let pointer = self.needed(pointer)?;
        let pointer = self.refine(pointer);
        let zero = self.number(0);
        if let (Target::Choice(_), Some(register)) = (pointer.base.target(), register) {
            let candidates = self.candidates(pointer.base);
            let last = self.number(candidates.len() as u64);
            let number = (0..)
                .zip(&*candidates)
                .fold(last, |others, (number, &(when, _))| {
                    let number = self.number(number);
                    self.terms.ite(when, number, others)
                });
            let numbers: Vec<u128> = (0..candidates.len() as u128).collect();
            return Err(self.split(number, &numbers, |machine, number| {
                let (when, base) = candidates[machine.terms.as_const(number).unwrap_or(0) as usize];
                machine.registers[register as usize] = Word::pointer(
                    base,
                    crate::paths::given(&machine.terms, when, pointer.bits),
                );
                machine.park_apart(register);
            }));
        }
        let is_inside = self.terms.ne(pointer.bits, zero);
        match pointer.base.target() {
            Target::Global(symbol) => self
                .undefined_if(is_inside, "a pointer to no function is called")
                .map(|()| symbol),
            Target::Nothing if is_inside != Term::FALSE => {
                Err(self.unsupported("a function pointer made from an integer"))
            }
            _ => Err(self.undefined("a pointer to no function is called")),
        }
    }
}
