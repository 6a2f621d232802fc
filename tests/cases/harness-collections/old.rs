use std::collections::{BTreeMap, HashSet, VecDeque};

fn tally(words: Vec<String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for word in words {
        *counts.entry(word).or_default() += 1;
    }
    counts
}

pub fn without_zero(set: &mut HashSet<i8>) {
    set.remove(&0);
}

pub fn rotate(queue: &mut VecDeque<u16>) {
    if let Some(first) = queue.pop_front() {
        queue.push_back(first);
    }
}

pub fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap()
}

pub fn slot(pair: &mut [u8; 2], second: bool) -> &mut u8 {
    &mut pair[second as usize]
}

pub fn hash_order(set: HashSet<u8>) -> Vec<u8> {
    set.into_iter().collect()
}
