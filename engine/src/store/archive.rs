//! Rows in one file: what `veq cache export` writes, and what a remote cache holds.

use super::row::{Name, Row};
use std::io::{self, Read};

/// The largest archive that is read or written.
pub const SIZE_LIMIT: u64 = 1 << 30;

const MAGIC: &[u8] = b"veq archive\n";
/// [`decode`] must go on reading every earlier version.
const VERSION: u32 = 1;

/// Why bytes are not an archive that this release can read.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    Foreign,
    Later(u32),
    Damaged,
    TooLarge,
}

pub fn encode<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<u8> {
    let mut bytes = [MAGIC, &VERSION.to_le_bytes()].concat();
    for row in rows {
        let value = row.value();
        bytes.extend(row.name);
        bytes.extend((value.len() as u32).to_le_bytes());
        bytes.extend(value);
    }
    let checksum = blake3::hash(&bytes);
    bytes.extend(checksum.as_bytes());
    bytes
}

/// All of the rows, or none.
pub fn decode(bytes: &[u8]) -> Result<Vec<Row>, Refusal> {
    let versioned = bytes.strip_prefix(MAGIC).ok_or(Refusal::Foreign)?;
    let (version, rest) = versioned.split_first_chunk().ok_or(Refusal::Damaged)?;
    let (mut rest, checksum) = rest.split_last_chunk::<32>().ok_or(Refusal::Damaged)?;
    if blake3::hash(&bytes[..bytes.len() - checksum.len()]) != *checksum {
        return Err(Refusal::Damaged);
    }
    match u32::from_le_bytes(*version) {
        VERSION => {}
        0 => return Err(Refusal::Damaged),
        later => return Err(Refusal::Later(later)),
    }
    let mut rows = Vec::new();
    while !rest.is_empty() {
        rows.push(take_row(&mut rest).ok_or(Refusal::Damaged)?);
    }
    Ok(rows)
}

/// Refuses another kind of file by its first bytes, however long it is.
pub fn read(mut source: impl Read) -> io::Result<Vec<Row>> {
    let mut bytes = Vec::new();
    source
        .by_ref()
        .take(MAGIC.len() as u64)
        .read_to_end(&mut bytes)?;
    if bytes == MAGIC {
        source.take(SIZE_LIMIT).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(io::Error::other(Refusal::TooLarge));
    }
    decode(&bytes).map_err(io::Error::other)
}

/// Whether a file starts as an archive does.
pub fn is_one(path: &std::path::Path) -> io::Result<bool> {
    let mut start = Vec::new();
    std::fs::File::open(path)?
        .take(MAGIC.len() as u64)
        .read_to_end(&mut start)?;
    Ok(start == MAGIC)
}

fn take_row(bytes: &mut &[u8]) -> Option<Row> {
    let name = bytes.split_off(..size_of::<Name>())?;
    let length = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
    Row::parse(name, bytes.split_off(..length as usize)?).filter(|row| !row.is_damaged())
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Refusal::Foreign => write!(formatter, "it is not an archive from `veq cache export`"),
            Refusal::Later(version) => write!(
                formatter,
                "it has format {version}, from a later veq; this one reads up to {VERSION}"
            ),
            Refusal::Damaged => write!(formatter, "the archive is damaged or cut short"),
            Refusal::TooLarge => {
                write!(
                    formatter,
                    "it is larger than the limit of {} MiB",
                    SIZE_LIMIT >> 20
                )
            }
        }
    }
}

impl std::error::Error for Refusal {}
