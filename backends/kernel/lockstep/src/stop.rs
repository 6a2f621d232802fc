//! Why a side stops running.

use crate::value::Value;
use veq_mir::{Bindings, BodyId, Type};
use veq_terms::Term;

pub type Flow<T> = Result<T, Stop>;

/// The statement at which a side stops has had no effect yet, so it can be run again.
#[derive(Clone, Debug)]
pub enum Stop {
    /// The way on depends on a condition that may or may not hold.
    Fork(Term),
    LoopHead,
    Event(Event),
    Returned(Value),
    /// A panic has left the function.
    Unwound,
    Aborted,
    /// No real state gets here.
    Impossible,
    /// What the executor does not model.
    Unsupported(String),
    /// A pointer that can be followed only if ownership is ignored.
    Unowned,
    /// How the proof fails otherwise.
    Parted(&'static str),
}

/// Something that is not looked into. It may do anything with its arguments and with the heap, so
/// the other side must do just the same.
#[derive(Clone, Debug)]
pub struct Event {
    pub callee: Type,
    pub arguments: Vec<Value>,
    /// The size of the callee's body, if there is one to look into.
    pub body_size: Option<usize>,
    /// The callee, if it is being looked into already.
    pub recursion: Option<(BodyId, Bindings)>,
}

pub fn unsupported<T>(what: impl Into<String>) -> Flow<T> {
    Err(Stop::Unsupported(what.into()))
}

pub fn parted<T>(how: &'static str) -> Flow<T> {
    Err(Stop::Parted(how))
}

/// An operation that stands for a call of the function of this made-up name.
pub fn operation<T>(name: &str, types: Vec<Type>, arguments: Vec<Value>) -> Flow<T> {
    Err(Stop::Event(Event {
        callee: Type::path(&format!("std::{{{name}}}"), types),
        arguments,
        body_size: None,
        recursion: None,
    }))
}
