//! Runs one property under proptest.

use crate::input::{Input, Source};
use crate::sides::{Tally, count};
use proptest::prelude::*;
use proptest::test_runner::{Config, TestCaseResult, TestError, TestRunner};
use std::fmt::Debug;
use std::time::Duration;

/// Inputs can hold large arrays.
const STACK_SIZE: usize = 256 << 20;

/// Fails with the smallest failing input that proptest finds. Cases run in a child process, so an
/// abort or a timeout fails too.
pub fn search<T: Input + Debug + Send + 'static>(
    test: &'static str,
    property: fn(T) -> TestCaseResult,
) {
    let config = Config {
        test_name: Some(format!("{}::{test}", env!("CARGO_CRATE_NAME")).leak()),
        cases: crate::CASES,
        timeout: crate::TIMEOUT_MILLISECONDS,
        max_global_rejects: crate::CASES.saturating_mul(50),
        max_shrink_iters: 20_000,
        failure_persistence: None,
        ..Config::default()
    };
    let bytes = prop::collection::vec(any::<u8>(), 0..1024);
    let inputs = bytes.prop_map(|bytes| Source::new(&bytes).draw::<T>());
    let ended = spawn(move || TestRunner::new(config).run(&inputs, property)).join();
    match ended.expect("proptest runs") {
        Ok(()) => {}
        Err(TestError::Abort(reason)) => {
            count(test, Tally::GaveUp);
            panic!("too few inputs meet the precondition: {reason}");
        }
        Err(TestError::Fail(_, input)) => {
            // The reason stayed in the child, so the input is run once more.
            let (shown, (sender, receiver)) = (format!("{input:?}"), std::sync::mpsc::channel());
            eprintln!("minimal failing input: {shown}");
            spawn(move || drop(sender.send(property(input))));
            let limit = Duration::from_millis(crate::TIMEOUT_MILLISECONDS.into());
            match receiver.recv_timeout(limit) {
                Ok(Err(reason)) => panic!("{reason}\ninput: {shown}"),
                _ => panic!("a side does not finish on {shown}"),
            }
        }
    }
}

fn spawn<R: Send + 'static>(
    work: impl FnOnce() -> R + Send + 'static,
) -> std::thread::JoinHandle<R> {
    let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
    thread.spawn(work).expect("a thread starts")
}
