//! The one object of a remote cache that changes: the list of its packs.

/// The most that one pack, or all of them, may hold. Past it, the oldest leave the index.
pub const SIZE_LIMIT: u64 = 128 << 20;
/// With more packs than this, the smaller ones are joined.
pub const MOST_PACKS: usize = 24;

const HEADING: &str = "veq index 1";
/// An index may be longer than [`MOST_PACKS`] for a while, but not by this much.
const LONGEST: usize = 256;

/// An archive, named by its hash.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pack {
    pub hash: blake3::Hash,
    pub size: u64,
}

/// Newest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Index(pub Vec<Pack>);

impl Pack {
    pub fn of(bytes: &[u8]) -> Pack {
        Pack {
            hash: blake3::hash(bytes),
            size: bytes.len() as u64,
        }
    }

    pub fn name(&self) -> String {
        format!("{}.veq", self.hash)
    }
}

impl Index {
    pub const NAME: &str = "index";
    pub const SIZE_LIMIT: u64 = 1 << 20;

    pub fn parse(bytes: &[u8]) -> Option<Index> {
        let mut lines = str::from_utf8(bytes).ok()?.lines();
        lines.next().filter(|&heading| heading == HEADING)?;
        let pack = |line: &str| {
            let (hash, size) = line.split_once(' ')?;
            Some(Pack {
                hash: hash.parse().ok()?,
                size: size.parse().ok()?,
            })
        };
        Some(Index::within_limits(
            lines.map(pack).collect::<Option<Vec<_>>>()?,
        ))
    }

    pub fn text(&self) -> String {
        let lines = self
            .0
            .iter()
            .map(|pack| format!("{} {}\n", pack.hash, pack.size));
        format!("{HEADING}\n{}", lines.collect::<String>())
    }

    pub fn with(&self, added: Pack, dropped: &[Pack]) -> Index {
        let kept = self
            .0
            .iter()
            .filter(|pack| **pack != added && !dropped.contains(pack));
        Index::within_limits([added].into_iter().chain(kept.copied()).collect())
    }

    /// The packs to join into one, if there are too many.
    pub fn surplus(&self) -> Vec<Pack> {
        let mut packs = self.0.clone();
        packs.sort_by_key(|pack| pack.size);
        packs.truncate(if packs.len() < MOST_PACKS {
            0
        } else {
            packs.len() - MOST_PACKS / 3
        });
        packs
    }

    fn within_limits(packs: Vec<Pack>) -> Index {
        let mut total = 0u64;
        let fits = |pack: &Pack| {
            total = total.saturating_add(pack.size);
            total <= SIZE_LIMIT
        };
        Index(packs.into_iter().take(LONGEST).take_while(fits).collect())
    }
}
