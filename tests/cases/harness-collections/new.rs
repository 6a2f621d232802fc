use std::collections::{HashMap, HashSet, VecDeque};

fn tally(words: Vec<String>) -> HashMap<String, usize> {
    let count = |word: &String| words.iter().filter(|other| *other == word).count();
    words.iter().take(usize::MAX).map(|word| (word.clone(), count(word))).collect()
}

pub fn without_zero(set: &mut HashSet<i8>) {
    set.retain(|&number| number > 0);
}

pub fn rotate(queue: &mut VecDeque<u16>) {
    queue.rotate_left(queue.len().min(1));
}

pub fn first_word(text: &str) -> &str {
    &text[..text.find(' ').unwrap_or(text.len())]
}

pub fn slot(pair: &mut [u8; 2], second: bool) -> &mut u8 {
    let [a, b] = pair;
    if second { b } else { a }
}

pub fn hash_order(set: HashSet<u8>) -> Vec<u8> {
    set.iter().copied().collect()
}
