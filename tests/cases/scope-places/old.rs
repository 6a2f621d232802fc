use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

pub fn least(loads: &mut [u32; 2]) -> Option<&mut u32> {
    let [a, b] = loads;
    Some(if *a <= *b { a } else { b })
}

pub fn slot(pair: &mut [u8; 2], second: bool) -> &mut u8 {
    &mut pair[usize::from(second)]
}

pub fn longer<'a>(a: &'a str, b: &'a str) -> (usize, &'a str) {
    (0, if a.len() >= b.len() { a } else { b })
}

pub fn rest(bytes: &[u8]) -> &[u8] {
    if bytes.len() > 1 { &bytes[1..] } else { &[] }
}

pub fn find(bytes: &[u8], wanted: u8) -> Option<&u8> {
    bytes.iter().find(|byte| **byte == wanted)
}

pub fn emptier(lists: &mut (Vec<u8>, Vec<u8>)) -> &mut Vec<u8> {
    if lists.0.len() <= lists.1.len() {
        &mut lists.0
    } else {
        &mut lists.1
    }
}

pub fn look_up(map: &mut HashMap<u8, u8>, key: u8) -> Option<&mut u8> {
    map.get_mut(&key)
}

pub fn same_text(text: &str) -> Cow<'_, str> {
    Cow::Borrowed(text)
}

pub fn twice(number: u8) -> Vec<Arc<u8>> {
    vec![Arc::new(number); 2]
}

pub fn both_ends(first: u8) -> (Rc<Cell<u8>>, Rc<Cell<u8>>) {
    let cell = Rc::new(Cell::new(first));
    (cell.clone(), cell)
}

pub fn pass_on(name: Rc<u8>) -> Rc<u8> {
    name
}

pub fn pick(a: Rc<u8>, b: Rc<u8>) -> Rc<u8> {
    if *a < *b { b } else { a }
}

pub struct Point {
    pub x: u8,
    pub y: u32,
    pub z: u8,
}

impl Point {
    pub fn nearer(&mut self) -> &mut u8 {
        if self.x <= self.z {
            &mut self.x
        } else {
            &mut self.z
        }
    }
}

pub struct Label {
    text: [u8; 2],
}

impl Label {
    pub fn verieasy_new(text: [u8; 2]) -> Self {
        Label { text }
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
