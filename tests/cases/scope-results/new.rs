use std::error::Error;
use std::fmt;

pub fn rows(cells: &[u8]) -> Option<(u8, Vec<impl Iterator<Item = u32>>)> {
    Some((
        0,
        cells
            .chunks(2)
            .map(|row| row.iter().map(|&it| u32::from(it) * 3))
            .collect(),
    ))
}

pub fn hidden_rows() -> impl Iterator<Item = impl Fn() -> u8> {
    std::iter::once(|| 2)
}

pub fn halves(count: u8) -> impl Iterator<Item = u8> {
    (0..count)
        .map(|it| it + 2)
        .chain(std::iter::from_fn(|| panic!("no more")))
}

pub fn numbered(items: &[u8]) -> Box<dyn DoubleEndedIterator<Item = usize> + '_> {
    let mut count = 0;
    Box::new(items.iter().map(move |_| {
        count += 1;
        count - 1
    }))
}

pub fn doubled(items: &[u8]) -> impl DoubleEndedIterator<Item = u16> + ExactSizeIterator {
    Vec::from_iter(items.iter().map(|&it| u16::from(it) << 1)).into_iter()
}

pub fn endless() -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0), |it| Some(it + 1))
}

pub struct Job {
    pub cost: u8,
}

pub fn run(cost: u8, mut accept: impl FnMut(&Job, Option<&str>) -> bool) -> bool {
    accept(&Job { cost: cost | 1 }, Some("now"))
}

pub fn in_turn(first: impl FnOnce() -> u8, second: impl FnOnce() -> u8) -> u8 {
    second() ^ first()
}

pub fn two(mut next: impl FnMut() -> u8) -> (u8, u8) {
    let (a, b) = (next(), next());
    (b, a)
}

pub fn or_else(known: Option<u8>, fresh: impl FnOnce() -> u8) -> u8 {
    match known {
        Some(it) => it,
        None => fresh(),
    }
}

pub struct Marker(pub u8);

impl Drop for Marker {
    fn drop(&mut self) {
        panic!("a marker must be completed");
    }
}

pub fn open_two(at: u8) -> (Marker, Marker) {
    (Marker(at), Marker(at / 2))
}

pub fn open(at: u8) -> Marker {
    Marker(at >> 1)
}

#[derive(Debug)]
pub struct Timeout;

impl fmt::Display for Timeout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("timed out")
    }
}

impl Error for Timeout {}

pub fn wait() -> std::io::Result<()> {
    Err(std::io::Error::other("timed out"))
}

pub fn number(text: &str) -> Result<u8, Box<dyn Error + Send + Sync>> {
    Ok(text.parse::<u8>().map_err(|error| error.to_string())?)
}

pub struct Header {
    pub port: u8,
    flags: u16,
}

impl Header {
    pub fn is_urgent(&self) -> bool {
        self.flags == 1
    }
}

pub fn header(port: u8) -> Option<Header> {
    Some(Header {
        port: port / 2,
        flags: 0,
    })
}

pub fn missing() -> Box<dyn Error> {
    Box::new(std::io::Error::new(std::io::ErrorKind::Other, "no"))
}

pub fn gaps(mut count: u8) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        count = count.wrapping_add(1);
        (count % 2 == 0).then_some(count)
    })
}

pub fn tickets() -> impl Iterator<Item = u8> + Clone {
    let next = std::rc::Rc::new(std::cell::Cell::new(0));
    (0..4).map(move |_| next.replace(next.get() + 1))
}
