use std::mem::MaybeUninit;

fn rarely() -> bool {
    kani::any::<u32>().wrapping_mul(3) == 0x7654_3211
}

#[kani::proof]
fn null() {
    let value = 1u8;
    let pointer = if rarely() { std::ptr::null() } else { &raw const value };
    let _copy = unsafe { *pointer };
}

#[kani::proof]
fn past_a_vector() {
    let words = kani::vec::any_vec::<u16, 3>();
    kani::assume(!words.is_empty());
    let _copy = unsafe { *words.as_ptr().add(rarely() as usize * words.len()) };
}

#[kani::proof]
fn freed_twice() {
    let cell = Box::into_raw(Box::new(1u64));
    if rarely() {
        drop(unsafe { Box::from_raw(cell) });
    }
    drop(unsafe { Box::from_raw(cell) });
}

#[kani::proof]
fn misaligned() {
    let words = [0u32; 2];
    let _copy = unsafe { *words.as_ptr().byte_add(rarely() as usize) };
}

#[kani::proof]
fn uninitialised() {
    let mut slot = MaybeUninit::<u32>::uninit();
    if !rarely() {
        slot.write(1);
    }
    assert!(unsafe { slot.assume_init() } == 1);
}

#[kani::proof]
fn sound() {
    let mut words: [u32; 3] = kani::any();
    let (before, index) = (words, kani::any_where(|index: &usize| *index < 3));
    unsafe { std::ptr::swap(words.as_mut_ptr(), words.as_mut_ptr().add(index)) };
    assert_eq!(words[index], before[0]);
}

#[kani::proof]
fn volatile() {
    let (mut cell, value) = (0u32, kani::any());
    unsafe { (&raw mut cell).write_volatile(value) };
    assert_eq!(unsafe { (&raw const cell).read_volatile() }, value);
}

#[kani::proof]
fn assumes_after_its_panic() {
    struct Checked(bool);
    impl Drop for Checked {
        fn drop(&mut self) {
            kani::assume(self.0);
        }
    }
    let checked = Checked(!rarely());
    assert!(checked.0);
}

#[kani::proof]
fn locks() {
    let (mutex, value) = (std::sync::Mutex::new(0u8), kani::any());
    *mutex.lock().unwrap() = value;
    assert_eq!(*mutex.lock().unwrap(), value);
}
