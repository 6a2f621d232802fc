//! One side with its receiver: in this sandbox, or in a sandbox of its own.

use crate::library::Linked;
use crate::meter::Meter;
use crate::protocol::{self, Fault};
use crate::sandbox::{Death, Inside, Resource, Room, Sandbox};
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use veq_core::work::Work;
use veq_core::work::native::{ENTRY, ENTRY_BYTE, MESSAGE, PANIC};
use veq_runtime::{Request, Stage};

/// A running side.
pub trait Instance {
    /// `input` must follow the operation's shape, and a receiver must have been built if it has one.
    fn perform(&mut self, operation: Operation, input: &[u8], limit: Work, reply: &mut Reply);

    /// Whether the receiver was lost since the last [`Operation::Build`].
    fn has_died(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    /// Drops the receiver and whatever was lent to it.
    Clear,
    Build,
    Check {
        call: usize,
        clause: usize,
    },
    Call(usize),
    Observe,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub ending: Ending,
    /// What the entry point wrote, or the message of its panic.
    #[serde(with = "serde_bytes")]
    pub output: Vec<u8>,
    /// To standard output and to standard error.
    pub printed: [Vec<u8>; 2],
    /// For a clause: whether it holds, and the last integers that it compared.
    pub holds: bool,
    pub comparison: Option<[i128; 3]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    #[default]
    Returned,
    Panicked,
    /// In `verieasy_new`.
    PanickedBuilding,
    /// In `verieasy_get`.
    PanickedObserving,
    Died(Death),
}

/// Runs in the current sandbox, which dies with it.
pub struct Local<'a> {
    linked: &'a Linked,
    inside: &'a Inside<'a>,
    receiver: *mut u8,
}

impl<'a> Local<'a> {
    pub fn new(linked: &'a Linked, inside: &'a Inside<'a>) -> Local<'a> {
        linked.library.attach(inside);
        Local {
            linked,
            inside,
            receiver: std::ptr::null_mut(),
        }
    }

    /// # Safety
    /// As [`Instance::perform`] says.
    unsafe fn enter(&mut self, operation: Operation, input: &[u8], reply: &mut Reply) {
        let Linked {
            library,
            receiver,
            calls,
            counts_receiver,
        } = self.linked;
        let (entry, request, keeps) = match operation {
            Operation::Clear => (None, Request::Run, false),
            Operation::Build => (*receiver, Request::Run, true),
            Operation::Check { call, clause } => (calls[call].clauses[clause], Request::Run, false),
            // A call that mutates the receiver may store its borrowed arguments there.
            Operation::Call(call) => (Some(calls[call].entry), Request::Run, calls[call].mutates),
            Operation::Observe => (*receiver, Request::Observe, false),
        };
        reply.ending = Ending::Returned;
        if let Some(coverage) = library.coverage {
            let is_counted = match operation {
                Operation::Call(_) => true,
                // What a clause runs has not been compared.
                Operation::Check { .. } => false,
                _ => *counts_receiver,
            };
            // SAFETY: the side stays loaded.
            unsafe { (*coverage).paused = !is_counted };
        }
        let mut mark = 0;
        if let Some(entry) = entry {
            mark = (library.mark)();
            // SAFETY: the caller's promise.
            let done =
                unsafe { library.enter(entry, request, self.receiver, input, &mut reply.output) };
            reply.holds = done.result == 1;
            reply.ending = match (operation, done.stage) {
                _ if !done.panicked => Ending::Returned,
                (Operation::Observe, _) | (_, Stage::Observing) => Ending::PanickedObserving,
                (Operation::Build, _) | (_, Stage::Building) => Ending::PanickedBuilding,
                (_, Stage::Calling) => Ending::Panicked,
            };
            if operation == Operation::Build {
                self.receiver = done.result as *mut u8;
            }
        }
        if let (Operation::Check { .. }, Some(read)) = (operation, library.last_comparison) {
            let mut comparison = [0; 3];
            // SAFETY: there is room for the three numbers.
            reply.comparison = unsafe { read(&mut comparison) }.then_some(comparison);
        }
        self.inside.take_printed(&mut reply.printed);
        if !keeps && (library.mark)() > mark {
            // SAFETY: the output has been copied, and nothing else refers to these values.
            unsafe { (library.release)(mark) };
            self.inside.take_printed(&mut Default::default());
        }
    }
}

impl Instance for Local<'_> {
    fn perform(&mut self, operation: Operation, input: &[u8], limit: Work, reply: &mut Reply) {
        let inside = self.inside;
        // SAFETY: the caller's promise; a broken one costs only this sandbox.
        inside.watched(limit, || unsafe { self.enter(operation, input, reply) });
        let bytes = input.len() + reply.output.len();
        inside.meter.charge(ENTRY + ENTRY_BYTE * bytes as u64);
        if reply.ending != Ending::Returned {
            inside.meter.charge(PANIC);
        }
    }
}

/// Runs in a sandbox of its own, which is replaced when it dies.
pub struct Remote<'a> {
    linked: &'a Linked,
    room: Room,
    capture: bool,
    meter: &'a Rc<Meter>,
    deadline: Work,
    sandbox: Option<Sandbox>,
}

impl<'a> Remote<'a> {
    pub fn new(
        linked: &'a Linked,
        room: Room,
        capture: bool,
        meter: &'a Rc<Meter>,
        deadline: Work,
    ) -> Remote<'a> {
        Remote {
            linked,
            room,
            capture,
            meter,
            deadline,
            sandbox: None,
        }
    }

    fn ask(&mut self, operation: Operation, input: &[u8], limit: Work) -> Result<Reply, Death> {
        let serve = |inside: &Inside| {
            let (mut local, mut reply) = (Local::new(self.linked, inside), Reply::default());
            while let Ok((operation, input, limit)) = protocol::receive(inside.socket) {
                let input: serde_bytes::ByteBuf = input;
                local.perform(operation, &input, limit, &mut reply);
                let _ = protocol::send(inside.socket, &reply);
            }
        };
        let out_of_memory = Death::Exhausted(Resource::Memory);
        if self.meter.now() >= self.deadline {
            self.sandbox = None;
            return Err(Death::Exhausted(Resource::Time));
        }
        let mut sandbox = match self.sandbox.take() {
            Some(sandbox) => sandbox,
            None if operation == Operation::Clear => return Ok(Reply::default()),
            None => match Sandbox::start(self.meter, self.deadline, self.room, self.capture, serve)
            {
                Ok(sandbox) => sandbox,
                Err(error) => {
                    self.meter.abandon(Fault::from(error));
                    return Err(out_of_memory);
                }
            },
        };
        self.meter.charge(MESSAGE);
        sandbox.send(&(operation, serde_bytes::Bytes::new(input), limit));
        match sandbox.receive() {
            Ok(reply) => {
                self.sandbox = Some(sandbox);
                Ok(reply)
            }
            // A death in veq's own code says nothing about this side.
            Err(Death::Exited(_) | Death::Signalled(_)) if !sandbox.is_in_user_code() => {
                Err(out_of_memory)
            }
            Err(death @ Death::Exhausted(_)) => Err(death),
            Err(death) => {
                let mut printed = sandbox.last_printed();
                // std writes the message of an abort there.
                if let Death::Signalled(_) = death {
                    printed[1].clear();
                }
                Ok(Reply {
                    ending: Ending::Died(death),
                    printed,
                    ..Reply::default()
                })
            }
        }
    }
}

impl Instance for Remote<'_> {
    fn perform(&mut self, operation: Operation, input: &[u8], limit: Work, reply: &mut Reply) {
        *reply = self
            .ask(operation, input, limit)
            .unwrap_or_else(|death| Reply {
                ending: Ending::Died(death),
                ..Reply::default()
            });
    }

    fn has_died(&self) -> bool {
        self.sandbox.is_none()
    }
}
