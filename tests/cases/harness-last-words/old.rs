use std::process::{abort, exit};

pub fn panics(x: u8) {
    if x == 7 {
        print!("a");
        panic!()
    }
}

pub fn exits(x: u8) {
    if x == 7 {
        eprintln!("a");
        exit(1)
    }
}

pub fn aborts(x: u8) {
    if x == 7 {
        println!("a");
        abort()
    }
}

pub fn panics_alike(x: u8) {
    if x == 7 {
        print!("a");
        panic!("old")
    }
}

pub fn exits_alike(x: u8) {
    if x == 7 {
        print!("ab");
        exit(1)
    }
}
