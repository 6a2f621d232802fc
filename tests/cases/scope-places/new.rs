use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub fn least(loads: &mut [u32; 2]) -> Option<&mut u32> {
    let [a, b] = loads;
    Some(if *a < *b { a } else { b })
}

pub fn slot(pair: &mut [u8; 2], second: bool) -> &mut u8 {
    if second { &mut pair[1] } else { &mut pair[0] }
}

pub fn longer<'a>(a: &'a str, b: &'a str) -> (usize, &'a str) {
    (0, if a.len() > b.len() { a } else { b })
}

pub fn rest(bytes: &[u8]) -> &[u8] {
    bytes.get(1..).unwrap_or(bytes)
}

pub fn find(bytes: &[u8], wanted: u8) -> Option<&u8> {
    for byte in bytes {
        if *byte == wanted {
            return Some(byte);
        }
    }
    None
}

pub fn emptier(lists: &mut (Vec<u8>, Vec<u8>)) -> &mut Vec<u8> {
    if lists.0.len() < lists.1.len() {
        &mut lists.0
    } else {
        &mut lists.1
    }
}

pub fn look_up(map: &mut HashMap<u8, u8>, key: u8) -> Option<&mut u8> {
    map.iter_mut()
        .find(|entry| *entry.0 == key)
        .map(|entry| entry.1)
}

pub fn same_text(text: &str) -> Cow<'_, str> {
    Cow::Owned(text.to_string())
}

pub fn twice(number: u8) -> Vec<Arc<u8>> {
    vec![Arc::new(number), Arc::new(number)]
}

pub fn both_ends(first: u8) -> (Rc<Cell<u8>>, Rc<Cell<u8>>) {
    let cell = Rc::new(Cell::new(first));
    (Rc::clone(&cell), Rc::clone(&cell))
}

pub fn pass_on(name: Rc<u8>) -> Rc<u8> {
    Rc::new(*name)
}

pub fn pick(a: Rc<u8>, b: Rc<u8>) -> Rc<u8> {
    if *a >= *b { a } else { b }
}

pub struct Point {
    pub z: u8,
    pub y: u32,
    pub x: u8,
}

impl Point {
    pub fn nearer(&mut self) -> &mut u8 {
        if self.z < self.x {
            &mut self.z
        } else {
            &mut self.x
        }
    }
}

pub struct Label {
    uses: u8,
    text: Box<[u8; 2]>,
}

impl Label {
    pub fn verieasy_new(text: [u8; 2]) -> Self {
        Label {
            uses: 0,
            text: Box::new(text),
        }
    }

    pub fn verieasy_get(&self) -> &[u8] {
        &self.text[..]
    }

    pub fn first(&self) -> &u8 {
        &self.text[0]
    }

    pub fn first_mut(&mut self) -> &mut u8 {
        &mut self.text[0]
    }
}
