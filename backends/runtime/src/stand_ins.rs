//! What the harness passes for closures and hashers, and how it looks at iterators.

use crate::codec::Codec;
use crate::describe::{Describer, Style};
use crate::hooks::{At, veq_part};
use crate::native::session;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many of a returned iterator's items are compared, as it may have no end.
pub const ITEM_LIMIT: usize = 1024;

pub fn drain<I: IntoIterator>(items: I) -> Vec<I::Item> {
    items.into_iter().take(ITEM_LIMIT).collect()
}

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

/// A pure function, which picks one of its answers by a hash of its arguments.
///
/// How often a pure function is called is no behaviour. One that returns nothing is called for
/// its effect, so its calls are observed.
pub struct Closure<R> {
    answers: Mutex<[Option<R>; 4]>,
    seed: u8,
    calls: AtomicU64,
}

impl<R> Closure<R> {
    pub fn answer(&self, arguments: impl Codec) -> R
    where
        R: Clone,
    {
        self.pick(arguments, |answer| answer.clone())
    }

    /// For an `FnOnce`, whose answer can be given away.
    pub fn answer_once(&self, arguments: impl Codec) -> R {
        self.pick(arguments, Option::take)
    }

    fn pick(&self, arguments: impl Codec, get: fn(&mut Option<R>) -> Option<R>) -> R {
        let output = std::mem::take(&mut session().output);
        arguments.veq_encode(At(0));
        let arguments = hash((self.seed, std::mem::replace(&mut session().output, output)));
        self.calls
            .store(hash((self.calls.load(Relaxed), arguments)), Relaxed);
        let mut answers = self
            .answers
            .lock()
            .unwrap_or_else(|poison| poison.into_inner());
        let index = arguments as usize % answers.len();
        get(&mut answers[index]).expect("an `FnOnce` is called once")
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl<R: Codec> Codec for Closure<R> {
    const VEQ_FROZEN: bool = size_of::<R>() != 0;

    fn veq_describe(describer: &mut Describer) {
        if describer.input {
            describer.record("closure", Style::Struct, 2);
            describer.field("answers", false, <[R; 4]>::veq_describe);
            describer.field("seed", false, u8::veq_describe);
        } else {
            describer.tuple("hash of its calls ", Style::Tuple, &[u64::veq_describe]);
        }
    }

    fn veq_decode(at: At) -> Self {
        let answers = <[R; 4]>::veq_decode(veq_part(at, 0));
        Closure {
            answers: Mutex::new(answers.map(Some)),
            seed: u8::veq_decode(veq_part(at, 1)),
            calls: AtomicU64::new(0),
        }
    }

    fn veq_encode(&self, at: At) {
        self.calls.load(Relaxed).veq_encode(veq_part(at, 0));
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

    fn veq_describe(describer: &mut Describer) {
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
