//! What Kani lacks. Code that is for both tools uses it under `#[cfg(kani = "veq")]`.

/// Leaves out the runs in which `run` panics, as an assumption would.
#[inline]
pub fn unless_it_panics<T>(run: impl FnOnce() -> T) -> T {
    struct Refusal;

    impl Drop for Refusal {
        #[inline]
        fn drop(&mut self) {
            crate::hooks::veq_refuse();
        }
    }

    let refusal = Refusal;
    let value = run();
    std::mem::forget(refusal);
    value
}
