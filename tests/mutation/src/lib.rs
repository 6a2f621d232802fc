//! Seeds and damaged inputs for veq's own random tests.

pub use fastrand::Rng;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// In a long run, a seed that takes this long counts as a hang.
const PATIENCE: Duration = Duration::from_secs(60);

/// The seeds of one test. If the test panics, it says at which.
pub struct Seeds {
    least: u64,
    end: Option<Instant>,
    given: Arc<AtomicU64>,
}

/// `count` seeds, and then more until `VEQ_FUZZ_SECONDS` have passed.
pub fn seeds(count: u64) -> Seeds {
    let seconds = std::env::var("VEQ_FUZZ_SECONDS").ok();
    let seconds = seconds.map(|it| it.parse().expect("VEQ_FUZZ_SECONDS is a whole number"));
    let seeds = Seeds {
        least: count,
        end: seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds)),
        given: Arc::default(),
    };
    if seeds.end.is_some() {
        seeds.abort_on_a_hang();
    }
    seeds
}

impl Seeds {
    fn abort_on_a_hang(&self) {
        let (given, test) = (Arc::downgrade(&self.given), test_name());
        std::thread::spawn(move || {
            let mut earlier = 0;
            while let Some(count) = given.upgrade().map(|given| given.load(Relaxed)) {
                if count > 0 && count == earlier {
                    eprintln!("{test} hangs at seed {}", count - 1);
                    std::process::abort();
                }
                earlier = count;
                std::thread::sleep(PATIENCE);
            }
        });
    }
}

impl Iterator for Seeds {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        let has_time = || self.end.is_some_and(|end| Instant::now() < end);
        (self.given.load(Relaxed) < self.least || has_time())
            .then(|| self.given.fetch_add(1, Relaxed))
    }
}

impl Drop for Seeds {
    fn drop(&mut self) {
        let count = self.given.load(Relaxed);
        if std::thread::panicking() {
            eprintln!("{} failed at seed {}", test_name(), count.saturating_sub(1));
        } else if self.end.is_some() {
            eprintln!("{} ran {count} seeds", test_name());
        }
    }
}

fn test_name() -> String {
    std::thread::current().name().unwrap_or("a test").into()
}

/// The sample after a few edits, some of which put in one of the format's own `pieces`.
pub fn damaged(sample: &[u8], pieces: &[&str], random: &mut Rng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..random.usize(1..=4) {
        let [target, source] = [(); 2].map(|()| {
            let (start, longest) = (
                random.usize(..=bytes.len()),
                [1, 4, 12, 80][random.usize(..4)],
            );
            start..bytes.len().min(start + random.usize(..=longest))
        });
        match random.u8(..32) {
            0 => bytes.truncate(target.start),
            1..6 => _ = bytes.drain(target),
            6..12 => _ = bytes.splice(target, bytes[source].to_vec()),
            // Lengths and counts of a binary format fail at their edges.
            12..14 => bytes[target].fill([0, 1, 0xfc, 0xfd, 0xff][random.usize(..5)]),
            14..16 => bytes.insert(target.start, random.u8(..)),
            20.. if !pieces.is_empty() => {
                bytes.splice(target, pieces[random.usize(..pieces.len())].bytes());
            }
            _ => {
                if let Some(byte) = bytes.get_mut(target.start) {
                    *byte ^= 1 << random.u8(..8);
                }
            }
        }
    }
    bytes
}

/// One of the samples, damaged, and read as veq reads a tool's output.
pub fn damaged_text(samples: &[impl AsRef<str>], pieces: &[&str], seed: u64) -> String {
    let sample = samples[seed as usize % samples.len()].as_ref();
    let bytes = damaged(sample.as_bytes(), pieces, &mut Rng::with_seed(seed));
    String::from_utf8_lossy(&bytes).into_owned()
}
