//! What the harness passes for closures and hashers.

use crate::codec::{Codec, Raw, Scope};
use crate::describe::{Describer, Style, Tag};
use crate::hooks::{At, veq_part, veq_write, veq_write_size};
use crate::native::{capture, session};
use crate::walk::Walk;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Calls a function of any number of arguments, which rustc infers as a tuple.
pub trait Apply<Arguments> {
    type Output;

    fn apply(self, arguments: Arguments) -> Self::Output;
}

macro_rules! apply {
    ($(($($argument:ident: $Type:ident),*))*) => {$(
        impl<F: FnOnce($($Type),*) -> R, R, $($Type),*> Apply<($($Type,)*)> for F {
            type Output = R;

            fn apply(self, ($($argument,)*): ($($Type,)*)) -> R {
                self($($argument),*)
            }
        }
    )*};
}

apply!(() (a: A) (a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D));

/// A made-up function of the arguments `A`. Each of its calls is a part of the outcome.
///
/// It picks one of its answers by a hash. With an odd seed that covers how often it has been called,
/// as a closure may have state.
pub struct Closure<A, R: 'static>(&'static Mutex<Script<R>>, PhantomData<fn() -> A>);

struct Script<R> {
    answers: [Option<R>; 4],
    calls: Calls,
}

struct Calls {
    /// Where the closure was built, which says how its arguments are encoded.
    at: At,
    seed: u8,
    count: usize,
    /// For each call, its turn among those of all closures, and its arguments.
    encoded: Vec<u8>,
}

impl<A, R> Clone for Closure<A, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R> Copy for Closure<A, R> {}

impl<A, R> Closure<A, R> {
    /// `encode` writes the arguments. They steer the answer only if both sides encode them alike.
    pub fn answer(self, steers: bool, encode: &dyn Fn(At)) -> R
    where
        R: Clone,
    {
        let index = self.note(steers, encode);
        self.script().answers[index]
            .clone()
            .expect("no answer is given away")
    }

    /// For an `FnOnce`, whose answer can be given away.
    pub fn answer_once(self, steers: bool, encode: &dyn Fn(At)) -> R {
        let index = self.note(steers, encode);
        self.script().answers[index]
            .take()
            .expect("an `FnOnce` is called once")
    }

    /// In code that never runs, ties `A` to the type of the arguments.
    pub fn taken(self, _arguments: A) {}

    fn note(self, steers: bool, encode: &dyn Fn(At)) -> usize {
        let at = self.script().calls.at;
        let arguments = capture(&|| encode(at));
        self.script().calls.add(&arguments, steers)
    }

    fn script(self) -> MutexGuard<'static, Script<R>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Calls {
    /// Gives the index of the answer.
    #[inline(never)]
    fn add(&mut self, arguments: &[u8], steers: bool) -> usize {
        self.encoded.extend(session().closure_calls.to_le_bytes());
        self.encoded.extend(arguments);
        self.count += 1;
        session().closure_calls = session().closure_calls.wrapping_add(1);
        let state = self.count * usize::from(self.seed % 2);
        let arguments = if steers { arguments } else { &[] };
        hash((self.seed, state, arguments)) as usize % 4
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<A: Codec, R: Codec> Codec for Closure<A, R> {
    const VEQ_FROZEN: bool = false;
    const VEQ_SCOPE: Scope = Scope::builds_only("with made-up closures");

    fn veq_outline(describer: &mut Describer) {
        if describer.input {
            describer.record("closure", Style::Struct, 2);
            describer.field("answers", false, <[R; 4]>::veq_describe);
            describer.field("seed", false, u8::veq_describe);
        } else {
            describer.tag(Tag::List, &[0]);
            describer.record("call", Style::Struct, 2);
            describer.field("turn", false, u32::veq_describe);
            describer.field("arguments", false, A::veq_describe);
        }
    }

    fn veq_decode(at: At) -> Self {
        let answers = <[R; 4]>::veq_decode(veq_part(at, 0)).map(Some);
        let calls = Calls {
            at,
            seed: u8::veq_decode(veq_part(at, 1)),
            count: 0,
            encoded: Vec::new(),
        };
        let script = crate::generated::keep(Mutex::new(Script { answers, calls }));
        // SAFETY: it is kept until the case is over.
        Closure(unsafe { &*(script as *const _) }, PhantomData)
    }

    /// Natively a value is a stream, so the calls can be written as one.
    fn veq_encode(&self, at: At) {
        let calls = &self.script().calls;
        veq_write_size(at, calls.count);
        // SAFETY: the bytes of a `Vec`.
        unsafe { veq_write(at, calls.encoded.as_ptr(), calls.encoded.len()) };
    }

    fn veq_walk(&self, _: &mut Walk) {}

    fn veq_describe_after(describer: &mut Describer) {
        Self::veq_describe(describer);
    }

    fn veq_watch(&mut self, _: At) -> Raw {
        (&raw const *self.0 as *mut u8, 0)
    }

    unsafe fn veq_encode_after(watched: Raw, at: At) {
        // SAFETY: the caller's promise.
        Self(unsafe { &*watched.0.cast() }, PhantomData).veq_encode(at);
    }
}

/// A hasher that keeps what it is given.
pub struct Recorder(Vec<u8>);

impl Hasher for Recorder {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        hash(&self.0)
    }
}

impl Codec for Recorder {
    const VEQ_FROZEN: bool = true;
    const VEQ_SCOPE: Scope = Scope::WHOLE;

    fn veq_outline(describer: &mut Describer) {
        match describer.input {
            true => describer.record("Hasher", Style::Tuple, 0),
            false => Vec::<u8>::veq_describe(describer),
        }
    }

    fn veq_decode(_: At) -> Self {
        Recorder(Vec::new())
    }

    fn veq_encode(&self, at: At) {
        self.0.veq_encode(at);
    }
}
