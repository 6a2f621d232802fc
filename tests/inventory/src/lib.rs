use std::fmt;

const LIMIT: u32 = 100;
static FEE: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Low,
    High,
}

pub struct Entry {
    pub grade: Grade,
    pub amount: u32,
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.grade == other.grade && self.amount == other.amount
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?} {}", self.grade, self.amount)
    }
}

struct Countdown(u32);

impl Iterator for Countdown {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        self.0 = self.0.checked_sub(1)?;
        Some(self.0 + 1)
    }

    fn count(self) -> usize {
        self.0 as usize
    }
}

trait Priced {
    fn base(&self) -> u32;

    fn price(&self) -> u32 {
        self.base().saturating_add(FEE)
    }
}

impl Priced for Entry {
    fn base(&self) -> u32 {
        self.amount.min(LIMIT)
    }
}

pub fn price(entry: &Entry) -> u32 {
    let priced: &dyn Priced = entry;
    priced.price()
}

pub fn grade(amount: u32) -> Grade {
    if amount > LIMIT {
        return Grade::High;
    }
    Grade::Low
}

pub fn has(entries: &[Entry], entry: &Entry) -> bool {
    entries.contains(entry)
}

pub fn differs(a: Entry, b: Entry) -> bool {
    a != b
}

pub fn shown(entry: &Entry) -> String {
    entry.to_string()
}

pub fn steps(from: u32) -> usize {
    Countdown(from).count()
}

pub fn largest<T: Ord>(a: T, b: T) -> T {
    if a < b {
        return b;
    }
    a
}

pub fn is_high(amount: u32) -> bool {
    largest(grade(amount), Grade::Low) == Grade::High
}
