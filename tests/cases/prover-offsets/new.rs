pub fn goes_back(a: [u8; 4], back: bool) -> u8 {
    let step: isize = if back { -1 } else { 1 };
    unsafe { *a.as_ptr().add(1).add(step as usize) }
}

pub fn goes_back_once(a: [u8; 4]) -> u8 {
    unsafe { *a.as_ptr().add(1).add(usize::MAX) }
}

pub fn either_way(a: [u8; 4], back: bool) -> u8 {
    unsafe { *a.as_ptr().add(1).offset(if back { -1 } else { 1 }) }
}

pub fn dangling(x: u8) -> usize {
    unsafe { std::ptr::dangling::<u8>().add(x.into()).addr() }
}

pub fn two_objects(a: [u8; 4]) -> u8 {
    let b = Box::new(a);
    let _distance = unsafe { a.as_ptr().offset_from(b.as_ptr()) };
    a[0]
}

pub fn far_apart(mut a: [u32; 4]) -> isize {
    let p = a.as_mut_ptr();
    unsafe { p.wrapping_byte_add(99).byte_offset_from(p) }
}

pub fn wrong_order(a: [u8; 4]) -> usize {
    let p = a.as_ptr();
    unsafe { p.offset_from_unsigned(p.add(1)) }
}

pub fn distance(a: [u32; 4], i: u8) -> usize {
    let p = a.as_ptr();
    unsafe { p.add(usize::from(i % 5)).offset_from_unsigned(p) }
}

pub fn no_distance(x: u8) -> isize {
    let p = std::ptr::dangling::<u8>().wrapping_add(x.into());
    unsafe { p.offset_from(p) }
}
