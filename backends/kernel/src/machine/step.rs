//! The loop that runs operations.

use super::access::Access;
use super::{Machine, Step, Stop};
use crate::code::{Code, Op, Pc, Slot};
use crate::word::{Target, Word};
use std::rc::Rc;
use veq_terms::Term;

/// How a path leaves the operations of one function.
enum Transfer {
    /// It has pushed a frame.
    Call,
    Exit,
}

impl Machine<'_> {
    /// Runs the innermost frame from `pc` until all its paths have reached its exit. The frame
    /// stays. `Stop::Ended` means that none got there.
    pub(super) fn run(&mut self, start: Step<Pc>) -> Step {
        let (floor, mut next) = (self.frames.len(), start);
        loop {
            let code = Rc::clone(&self.frame().code);
            next = match next.and_then(|pc| self.advance(&code, pc)) {
                Ok(Transfer::Call) => Ok(0),
                Ok(Transfer::Exit) if self.frames.len() == floor => return Ok(()),
                Ok(Transfer::Exit) => Ok(self.return_to_caller()),
                Err(Stop::Ended) if !self.frame().parked.is_empty() => self.resume(),
                Err(Stop::Ended) if self.frames.len() > floor => {
                    self.pop_frame();
                    Err(Stop::Ended)
                }
                Err(stop) => return Err(stop),
            };
        }
    }

    fn advance(&mut self, code: &Code, mut pc: Pc) -> Step<Transfer> {
        macro_rules! read {
            ($slot:expr) => {
                Slot::read($slot, code, &self.registers)
            };
        }
        loop {
            self.pc = pc;
            self.steps = self.steps.wrapping_add(1);
            let op = &code.ops[pc];
            pc = pc.wrapping_add(1);
            let (to, word) = match *op {
                Op::Binary {
                    op,
                    flags,
                    to,
                    left,
                    right,
                } => (to, self.binary(op, flags, read!(left), read!(right))?),
                Op::Compare {
                    predicate,
                    same_sign,
                    to,
                    left,
                    right,
                } => (
                    to,
                    self.compare(predicate, same_sign, read!(left), read!(right))?,
                ),
                Op::Resize {
                    op,
                    flags,
                    width,
                    to,
                    value,
                } => (to, self.resize(op, flags, width, read!(value))?),
                Op::Select {
                    to,
                    condition,
                    then,
                    otherwise,
                } => (
                    to,
                    self.select(read!(condition), read!(then), read!(otherwise)),
                ),
                Op::Freeze { to, value } => (to, self.freeze(read!(value))),
                Op::Extract {
                    to,
                    value,
                    low,
                    width,
                } => (to, self.extract(read!(value), low, width)),
                Op::Concat { to, high, low } => (to, self.concat(read!(high), read!(low))),
                Op::Pure {
                    ref function,
                    width,
                    to,
                    ref arguments,
                } => {
                    let mut words = [Word::UNSET; 3];
                    words
                        .iter_mut()
                        .zip(arguments)
                        .for_each(|(word, &slot)| *word = read!(slot));
                    (
                        to,
                        self.pure(function, width, &words[..arguments.len().min(3)])?,
                    )
                }
                Op::Offset {
                    to,
                    base,
                    index,
                    scale,
                    bounds,
                    splits,
                } => {
                    if splits
                        && let Some(register) = index.register()
                        && self.terms.as_const(read!(index).bits).is_none()
                        && (self.lemmas.strides.contains(&scale)
                            || !self.leads_to_array(read!(base)))
                    {
                        self.split_index(register, to)?;
                    }
                    (to, self.offset(read!(base), read!(index), scale, bounds)?)
                }
                Op::Related(a, b) => {
                    self.check_related(read!(a), read!(b))?;
                    continue;
                }
                Op::Load {
                    to,
                    pointer,
                    width,
                    align,
                    defined,
                } => {
                    let word = self.load(read!(pointer), width, align)?;
                    (to, if defined { self.defined(word)? } else { word })
                }
                Op::Store {
                    pointer,
                    value,
                    align,
                } => {
                    self.store(read!(pointer), read!(value), align)?;
                    continue;
                }
                Op::Defined(ref slots) => {
                    for &slot in slots {
                        if read!(slot).undefined != Term::FALSE {
                            let word = self.defined(read!(slot))?;
                            slot.register()
                                .into_iter()
                                .for_each(|register| self.registers[register as usize] = word);
                        }
                    }
                    continue;
                }
                Op::Within { value, ref ranges } => {
                    self.within(read!(value), ranges)?;
                    continue;
                }
                Op::Reference {
                    pointer,
                    size,
                    align,
                    or_null,
                } => {
                    if self.locate(read!(pointer), size, align).is_none() {
                        let size = self.number(size);
                        self.check_access(read!(pointer), size, align, Access::Borrow { or_null })?;
                    }
                    continue;
                }
                Op::Aligned {
                    pointer,
                    align,
                    count,
                } => {
                    self.check_alignment(read!(pointer), align, count.map(|count| read!(count)))?;
                    continue;
                }
                Op::Assume(condition) => {
                    if read!(condition) != Word::plain(Term::TRUE) {
                        let holds = self.needed(read!(condition))?.bits;
                        let fails = self.terms.not(holds);
                        self.undefined_if(fails, "an assumption made for the optimiser is false")?;
                    }
                    continue;
                }
                Op::Lifetime { pointer, starts } => {
                    if let Target::Stack(index, _) = read!(pointer).base.target()
                        && let Some(object) = self.memory.stack.get_mut(index)
                    {
                        object.live = starts.into();
                        object.clear();
                    }
                    continue;
                }
                Op::Call(ref call) => match self.call(code, call)? {
                    true => return Ok(Transfer::Call),
                    false => continue,
                },
                Op::Jump(ref edge) => {
                    pc = self.follow(code, edge)?;
                    continue;
                }
                Op::Branch {
                    condition,
                    ref edges,
                } => {
                    pc = self.branch(code, read!(condition), edges)?;
                    continue;
                }
                Op::Switch { value, ref arms } => {
                    pc = self.switch(code, read!(value), arms)?;
                    continue;
                }
                Op::Head(index) => {
                    self.enter_loop(code, index)?;
                    continue;
                }
                Op::Latch(index) => {
                    pc = self.end_iteration(code, index)?;
                    continue;
                }
                Op::Again(index) => {
                    pc = self.take_turn(code, index)?;
                    continue;
                }
                Op::Exit => return Ok(Transfer::Exit),
                Op::Unreachable => return Err(self.undefined("unreachable code is reached")),
                Op::Unsupported(ref what) => return Err(self.unsupported(what)),
            };
            self.registers[to as usize] = word;
        }
    }
}
