pub fn goes_back(a: [u8; 4], back: bool) -> u8 {
    a[if back { 0 } else { 2 }]
}

pub fn goes_back_once(a: [u8; 4]) -> u8 {
    a[0]
}

pub fn either_way(a: [u8; 4], back: bool) -> u8 {
    a[if back { 0 } else { 2 }]
}

pub fn dangling(x: u8) -> usize {
    usize::from(x) + 1
}

pub fn two_objects(a: [u8; 4]) -> u8 {
    a[0]
}

pub fn far_apart(mut a: [u32; 4]) -> isize {
    99
}

pub fn wrong_order(a: [u8; 4]) -> usize {
    usize::MAX
}

pub fn distance(a: [u32; 4], i: u8) -> usize {
    usize::from(i % 5)
}

pub fn no_distance(x: u8) -> isize {
    0
}
