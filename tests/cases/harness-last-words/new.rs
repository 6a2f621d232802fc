use std::process::{abort, exit};

pub fn panics(x: u8) {
    if x == 7 {
        print!("b");
        panic!()
    }
}

pub fn exits(x: u8) {
    if x == 7 {
        eprintln!("b");
        exit(1)
    }
}

pub fn aborts(x: u8) {
    if x == 7 {
        println!("b");
        abort()
    }
}

pub fn panics_alike(x: u8) {
    if x == 7 {
        print!("a");
        panic!("new")
    }
}

pub fn exits_alike(x: u8) {
    if x == 7 {
        print!("a");
        print!("b");
        exit(1)
    }
}
