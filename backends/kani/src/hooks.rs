//! The library's only contact with veq. `veq_runtime::claim` has the native functions, and the
//! prover has models of them.

/// What the place of each `cover!` starts with, so that veq also finds those that no run reaches.
pub const COVER: &str = "kani::cover! on line ";

/// One piece of the way in which a drawn value is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Note {
    /// Starts a value that has parts, with this text. Commas go between the parts.
    Open,
    /// Adds to the text that opened it.
    Text,
    /// Goes before the next part.
    Label,
    Close,
    Unsigned,
    Signed,
    Bool,
    Char,
    Float32,
    Float64,
}

impl Note {
    pub const ALL: [Note; 10] = {
        use Note::*;
        [
            Open, Text, Label, Close, Unsigned, Signed, Bool, Char, Float32, Float64,
        ]
    };
}

unsafe extern "C-unwind" {
    /// Any number of that many bits, from 1 to 64.
    pub safe fn veq_draw(bits: u32) -> u64;
    pub safe fn veq_assume(condition: bool);
    safe fn veq_cover(
        condition: bool,
        place: *const u8,
        place_length: usize,
        text: *const u8,
        length: usize,
    );
    safe fn veq_note_text(note: Note, text: *const u8, length: usize);
    safe fn veq_note_number(note: Note, low: u64, high: u64);
    /// Where the identity of the function under check is.
    pub safe fn veq_subject() -> *mut u64;
}

unsafe extern "C" {
    /// Makes a run that is panicking no input.
    pub safe fn veq_refuse();
}

/// The value, which the compiler then does not take for a constant.
#[inline(never)]
pub const fn opaque<T>(value: T) -> T {
    value
}

/// Any number up to `most`.
#[inline]
pub fn up_to(most: usize) -> usize {
    if most == 0 {
        return 0;
    }
    let drawn = veq_draw(most.ilog2() + 1) as usize;
    if drawn > most { drawn - most } else { drawn }
}

#[inline]
pub fn cover(condition: bool, place: &'static str, text: &'static str) {
    veq_cover(
        condition,
        place.as_ptr(),
        place.len(),
        text.as_ptr(),
        text.len(),
    );
}

#[inline]
pub fn number(note: Note, bits: u128) {
    veq_note_number(note, bits as u64, (bits >> 64) as u64);
}

macro_rules! texts {
    ($($name:ident $note:ident)*) => {$(
        #[inline]
        pub fn $name(text: &'static str) {
            veq_note_text(Note::$note, text.as_ptr(), text.len());
        }
    )*};
}

texts!(open Open text Text label Label close Close);

/// Shows what `draw` draws between two texts.
#[inline]
pub fn between<T>(before: &'static str, after: &'static str, draw: impl FnOnce() -> T) -> T {
    open(before);
    let value = draw();
    close(after);
    value
}
