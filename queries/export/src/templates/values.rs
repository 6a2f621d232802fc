//! The two wrappers that make a comparison leave something out.

use veq_support::native::standalone::encode;
use veq_support::{At, Codec, Describer};

/// The elements of a set or a heap, or the entries of a map. Their order is no difference.
#[derive(Clone, Debug)]
pub struct Unordered<T>(pub Vec<T>);

/// A field that callers cannot see, so that it is no difference.
#[derive(Clone, Debug)]
pub struct Private<T>(pub T);

impl<T: Codec> Codec for Unordered<T> {
    const VEQ_FROZEN: bool = true;

    fn veq_outline(_: &mut Describer) {}

    fn veq_decode(at: At) -> Self {
        Unordered(Vec::veq_decode(at))
    }

    fn veq_encode(&self, at: At) {
        let mut elements: Vec<Vec<u8>> = self.0.iter().map(encode).collect();
        elements.sort();
        elements.veq_encode(at);
    }
}

impl<T: Codec> Codec for Private<T> {
    const VEQ_FROZEN: bool = true;

    fn veq_outline(_: &mut Describer) {}

    fn veq_decode(at: At) -> Self {
        Private(T::veq_decode(at))
    }

    fn veq_encode(&self, _: At) {}
}
