use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

pub struct Counter(AtomicU32);

impl Counter {
    pub fn verieasy_new(hits: u32) -> Self {
        Counter(AtomicU32::new(hits))
    }

    pub fn verieasy_get(&self) -> u32 {
        self.0.load(SeqCst)
    }

    pub fn hit(&self) {
        self.0.fetch_add(1, SeqCst);
    }

    pub fn next(&self) -> u64 {
        u64::from(self.0.load(SeqCst)) + 1
    }
}

static TIMEOUT: OnceLock<u64> = OnceLock::new();

pub fn configure(seconds: u32) {
    TIMEOUT.get_or_init(|| u64::from(seconds) * 1000);
}

pub fn square(number: u8) -> u16 {
    static SQUARES: OnceLock<Vec<u16>> = OnceLock::new();
    let squares = SQUARES.get_or_init(|| (0..256).map(|n| n * n).collect());
    squares[usize::from(number)]
}

pub fn marker() -> f32 {
    f32::from_bits(0x7fc0_0001)
}

pub fn double(number: f32) -> f32 {
    number * 2.0
}
