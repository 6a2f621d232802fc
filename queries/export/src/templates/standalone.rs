/// What an exported project needs in place of a worker. One thread may use it at a time.
pub mod standalone {
    use super::*;
    use crate::{At, Codec};

    static mut ROOT: At = Facets(0).root();

    /// Says what the inputs and outcomes of the next entry points have beyond their contents.
    pub fn keep_facets(bits: u64) {
        // SAFETY: one thread uses this at a time. Kani must not rely on what only a run can do.
        unsafe { ROOT = if cfg!(kani) { At(bits) } else { Facets(bits).root() } };
    }

    /// Runs an entry point, and returns its result and what it wrote.
    ///
    /// # Safety
    /// The input must follow the entry point's shape, and the receiver must be of its type.
    pub unsafe fn enter(
        entry: Entry,
        request: Request,
        receiver: *mut u8,
        input: &[u8],
    ) -> (usize, Vec<u8>) {
        // SAFETY: the caller's promise; the input is not read after this returns.
        let result = unsafe {
            let root = ROOT;
            session().start(&*(input as *const [u8]));
            entry(request, receiver, root, root)
        };
        (result, std::mem::take(&mut session().output))
    }

    pub fn encode(value: &impl Codec) -> Vec<u8> {
        let earlier = std::mem::take(&mut session().output);
        value.veq_encode(At(0));
        std::mem::replace(&mut session().output, earlier)
    }

    /// # Safety
    /// The bytes must be the encoding of a `T`.
    pub unsafe fn decode<T: Codec>(bytes: &[u8]) -> T {
        // SAFETY: the bytes are not read after this returns.
        session().start(unsafe { &*(bytes as *const [u8]) });
        T::veq_decode(At(0))
    }

    /// How far the last entry point got.
    pub fn stage() -> Stage {
        session().stage
    }

    /// Says where a side's makers and observers are.
    pub fn use_finder(find: fn(&str, usize) -> Option<Entry>) {
        session().find = Some(find);
    }
}
