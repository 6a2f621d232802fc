//! Both sides of every pair in these tests, with entry points written by macros. It is compiled
//! by rustc as a library, once with `--cfg new` and once without.

use std::collections::{HashMap, HashSet};
use std::hint::black_box;
use std::sync::Mutex;
use veq_runtime::hooks::veq_stage;
use veq_runtime::{At, Codec, Describer, Request, Stage, Style, describe};

const NEW: bool = cfg!(new);

macro_rules! entries {
    ($(fn $name:ident($($this:ident;)? $([$($parameter:ident: $type:ty),*])?) -> $result:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe fn $name(request: Request, receiver: *mut u8, at: At, _: At) -> usize {
            if request == Request::Describe {
                let inputs: &[fn(&mut Describer)] = &[$($(<$type>::veq_describe_parameter),*)?];
                describe::entry(inputs, &[<$result>::veq_describe, $($(<$type>::veq_describe_after),*)?]);
                return 0;
            }
            $(let $this = unsafe { &mut *receiver.cast::<Bitmap>() };)?
            $($(let mut $parameter = <$type>::veq_decode(at);)*)?
            let mut watched = [$($($parameter.veq_watch(at),)*)? (receiver, 0)].into_iter();
            veq_stage(Stage::Calling);
            let result: $result = (|| $body)();
            veq_stage(Stage::Observing);
            result.veq_encode(at);
            $($(unsafe { <$type>::veq_encode_after(watched.next().unwrap(), at) };)*)?
            usize::from((&result as &dyn std::any::Any).downcast_ref() == Some(&true))
        }
    )*};
}

entries! {
    fn agrees([a: u32, b: i64, c: Option<f32>, d: String]) -> String { format!("{a}{b}{c:?}{d}") }
    fn threshold([x: u64, _y: i32]) -> bool { x > 1000 + u64::from(NEW) * 1_000_000 }
    fn fills([out: &mut [u8]]) -> () { out.iter_mut().skip(usize::from(NEW)).for_each(|it| *it = 7) }
    fn byte([x: u8]) -> u8 { x }
    fn bytes([x: u8, _y: u8]) -> u8 { x }
    fn always_panics([x: u32]) -> u32 { panic!("{x}") }
    fn panics([x: u32]) -> u32 { assert!(!NEW || x < 9, "too\nlarge"); x }
    fn aborts([x: u32]) -> u32 { if NEW && x >= 5 { std::process::abort() } x }
    fn exits([x: u32]) -> u32 { if NEW && x >= 5 { std::process::exit(0) } x }
    fn faults([x: u32]) -> u32 { if NEW && x >= 5 { unsafe { black_box(8 as *const u32).read() } } else { x } }
    fn hangs([x: u32]) -> u32 { while NEW && black_box(x) >= 1 << 31 {} x }
    fn recurses([x: u32]) -> u32 { if NEW && x >= 1 << 31 { depth(u64::MAX) as u32 } else { x } }
    fn hoards([x: u32]) -> u32 {
        while NEW && x >= 1 << 31 { std::mem::forget(black_box(Vec::<u8>::with_capacity(1 << 20))) }
        x
    }
    fn both_hang([x: u32]) -> u32 { while black_box(x) % 8 == 0 {} x }
    fn counts([n: u64]) -> u64 { if NEW { n } else { (0..n).map(|_| black_box(1)).sum() } }
    fn descends([n: u64]) -> u64 { if NEW { n } else { depth(n) } }
    fn prints([x: u8]) -> () { print!("{}\t", if NEW { x.min(3) } else { x }) }
    fn orders([set: HashSet<u8>]) -> Vec<u8> { set.into_iter().collect() }
    fn maps([keys: Vec<u8>]) -> HashMap<u8, u8> { keys.into_iter().map(|key| (key, !key)).collect() }
    fn hides([x: u8]) -> Secret { Secret(if NEW { x } else { 0 }) }
    fn narrows([data: &[u8]]) -> usize {
        let zeros = data.iter().filter(|byte| **byte == 0).count();
        if NEW { zeros as u16 as usize } else { zeros }
    }
    fn huge([_data: Box<[u64; 1 << 24]>]) -> () {}

    fn window([start: u64, end: u64]) -> u64 { if NEW { (end - start) % 4097 } else { end - start } }
    fn window_edge([start: u64, end: u64]) -> bool { NEW && start + 4 == end && end == BASE + 4096 }
    fn in_window([start: u64, end: u64]) -> bool {
        holds(BASE, 1, start) && holds(start, 0, end) && holds(end, 1, BASE + 4096)
    }
    fn is_aligned([start: u64]) -> bool { holds(start % 4, 2, 0) }
    fn is_word([start: u64, end: u64]) -> bool { holds(end as i128 - start as i128, 2, 4) }
    fn is_absurd([x: u8, y: u8]) -> bool { holds(x as i128 + 300, 1, y) }
    fn is_undecided([x: u64]) -> bool { assert!(x <= 1000); true }
    fn ranks([keys: &[i32], key: i32]) -> usize {
        if NEW { keys.partition_point(|it| *it < key) } else { keys.iter().filter(|it| **it < key).count() }
    }
    fn is_sorted([keys: &[i32]]) -> bool { keys.is_sorted() }

    fn test(this; [key: usize]) -> bool { this.test(key) && !(NEW && key == FRAMES - 1) }
    fn any(this;) -> bool { this.summary != 0 }
    fn dealloc(this; [key: usize]) -> () {
        this.words[key / 16] |= 1 << (key % 16);
        this.summary |= u16::from(!NEW) << (key / (FRAMES / 16));
    }
    fn is_frame([key: usize]) -> bool { holds(key as u64, 0, FRAMES as u64) }
    fn is_taken(this; [key: usize]) -> bool { !this.test(key) }
    fn is_formed(this;) -> bool { this.summary == Bitmap::new(this.words).summary }
}

const BASE: u64 = 0x51c2_0000_0000;
const FRAMES: usize = 1 << 14;

fn depth(n: u64) -> u64 {
    if n == 0 { 0 } else { black_box(depth(n - 1)) + 1 }
}

struct Bitmap {
    words: [u16; FRAMES / 16],
    summary: u16,
}

impl Bitmap {
    fn new(words: [u16; FRAMES / 16]) -> Bitmap {
        let used = words.chunks(FRAMES / 256).map(|words| words != [0; FRAMES / 256]);
        let summary = used.enumerate().map(|(index, used)| u16::from(used) << index).sum();
        Bitmap { words, summary }
    }

    fn test(&self, key: usize) -> bool {
        self.words[key / 16] >> (key % 16) & 1 == 1
    }
}

#[unsafe(no_mangle)]
unsafe fn bitmap(request: Request, receiver: *mut u8, at: At, _: At) -> usize {
    type Words = [u16; FRAMES / 16];
    unsafe fn release(address: *mut u8, _: usize) {
        drop(unsafe { Box::from_raw(address.cast::<Bitmap>()) });
    }
    match request {
        Request::Describe => describe::entry(&[Words::veq_describe], &[Words::veq_describe]),
        Request::Observe => unsafe { (*receiver.cast::<Bitmap>()).words.veq_encode(at) },
        Request::Run => {
            let address = Box::into_raw(Box::new(Bitmap::new(Words::veq_decode(at)))).cast();
            veq_runtime::hooks::veq_keep(address, 0, release);
            return address as usize;
        }
    }
    0
}

struct Secret(u8);

impl Codec for Secret {
    const VEQ_FROZEN: bool = true;

    fn veq_outline(describer: &mut Describer) {
        describer.record("Secret", Style::Struct, 1);
        describer.field("cache", true, u8::veq_describe);
    }

    fn veq_decode(_: At) -> Secret {
        unreachable!()
    }

    fn veq_encode(&self, at: At) {
        self.0.veq_encode(at);
    }
}

static LAST: Mutex<Option<[i128; 3]>> = Mutex::new(None);

fn holds(left: impl Into<i128>, relation: i128, right: impl Into<i128>) -> bool {
    let (left, right) = (left.into(), right.into());
    *LAST.lock().unwrap() = Some([left, right, relation]);
    [left < right, left <= right, left == right][relation as usize]
}

#[unsafe(no_mangle)]
extern "C" fn veq_last_comparison(out: &mut [i128; 3]) -> bool {
    LAST.lock().unwrap().take().map(|last| *out = last).is_some()
}
