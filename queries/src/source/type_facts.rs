//! Cautious facts about a side's types, from their names and imports alone.
//!
//! Its types that share a name are taken together, so a wrong guess can only cost a verdict.

use super::homes::{Home, Homes};
use super::items::{Items, Mentions};
use crate::key::Key;
use std::collections::{BTreeSet, HashMap, HashSet};

pub const PRIMITIVE: &[&str] = &[
    "bool", "char", "str", "f32", "f64", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16",
    "i32", "i64", "i128", "isize",
];

/// The other types that are encoded alike wherever they are named.
const SIMPLE: &[&str] = &["Option", "Box", "String", "Vec"];

/// The other std types that hold nothing but their arguments, and cannot change behind `&`.
const PLAIN: &[&str] = &[
    "Self",
    "Result",
    "Rc",
    "Arc",
    "Cow",
    "VecDeque",
    "LinkedList",
    "BinaryHeap",
    "BTreeMap",
    "BTreeSet",
    "HashMap",
    "HashSet",
    "Range",
    "RangeFrom",
    "RangeInclusive",
    "RangeTo",
    "Bound",
    "Ordering",
    "Reverse",
    "Wrapping",
    "Saturating",
    "Duration",
    "PhantomData",
    "MaybeUninit",
    "ManuallyDrop",
    "NonZero",
    "NonZeroU8",
    "NonZeroU16",
    "NonZeroU32",
    "NonZeroU64",
    "NonZeroUsize",
    "IpAddr",
    "Ipv4Addr",
    "Ipv6Addr",
    "SystemTime",
    "Path",
    "PathBuf",
    "ParseIntError",
    "Utf8Error",
];

const ONE_TIME: [&str; 3] = ["OnceLock", "LazyLock", "Once"];

/// Whether the types are made only of numbers, text and std's containers.
pub fn is_simple(mentions: &Mentions) -> bool {
    !mentions.unnamed && mentions.names.iter().all(|name| is_simple_std(name))
}

pub struct TypeFacts<'a> {
    /// What each name may stand for: a definition's hash, and the names in it.
    meanings: HashMap<&'a str, Vec<(Key, Mentions)>>,
    /// Those of these names that can lead to something that may change behind a shared reference.
    thawed: HashSet<&'a str>,
    written_once: HashMap<&'a str, bool>,
}

impl<'a> TypeFacts<'a> {
    pub fn new(items: &'a Items) -> Self {
        let mut meanings: HashMap<_, Vec<_>> = HashMap::new();
        let homes = Homes::new(items);
        let leads_outside = |path: &[String], mentions: &Mentions, is_known: fn(&str) -> bool| {
            // The value of an associated type has no module, and no path leads to it.
            let module = &path[..path.len() - 1];
            let mut paths = mentions.paths.iter();
            homes.has_module(module)
                && paths.any(|it| homes.of(module, it, is_known) == Home::Other)
        };
        for declared in &items.types {
            let namesakes = meanings.entry(declared.name()).or_default();
            namesakes.push((declared.fingerprint, declared.mentions.clone()));
            if leads_outside(&declared.path, &declared.mentions, is_plain_std) {
                let unnamed = Mentions {
                    unnamed: true,
                    ..Mentions::default()
                };
                namesakes.push((Key::of("outside", &()), unnamed));
            }
        }
        for declared in &items.traits {
            meanings
                .entry(declared.path[declared.path.len() - 1].as_str())
                .or_default()
                .push((declared.fingerprint, declared.mentions.clone()));
        }
        for import in items.modules.iter().flat_map(|module| &module.imports) {
            if let Some((name, target)) = import
                .name
                .as_ref()
                .zip(import.path.last())
                .filter(|(name, target)| name != target)
            {
                let mentions = Mentions::of(target);
                meanings
                    .entry(name)
                    .or_default()
                    .push((Key::of("import", target), mentions));
            }
        }
        let mut facts = TypeFacts {
            thawed: thawed(&meanings),
            meanings,
            written_once: HashMap::new(),
        };
        for (path, mentions) in &items.statics {
            let mut content = mentions.clone();
            content.names.retain(|it| !ONE_TIME.contains(&it.as_str()));
            // A type of the side's can have the name of one of std's.
            let is_std = |it: &String| content.names.contains(it) || !facts.declares(it);
            let is_once = content != *mentions
                && mentions.names.iter().all(is_std)
                && facts.all_plain(&content)
                && !leads_outside(path, mentions, |it| {
                    is_plain_std(it) || ONE_TIME.contains(&it)
                });
            let name = path[path.len() - 1].as_str();
            *facts.written_once.entry(name).or_insert(true) &= is_once;
        }
        facts
    }

    pub fn declares(&self, name: &str) -> bool {
        self.meanings.contains_key(name)
    }

    /// Whether no value of the named type can change behind a shared reference.
    pub fn is_frozen(&self, name: &str) -> bool {
        self.all_plain(&Mentions::of(name))
    }

    /// Whether each of the side's statics of this name is written once, and is plain data from then on.
    pub fn is_written_once(&self, name: &str) -> bool {
        self.written_once.get(name) == Some(&true)
    }

    /// The hash of every definition that these names can lead to.
    pub fn fingerprint(&self, mentions: &Mentions) -> Key {
        let reached = self.reach(mentions);
        let meanings = reached
            .iter()
            .filter_map(|name| self.meanings.get(name))
            .flatten();
        Key::of(
            "definitions",
            &meanings
                .map(|(fingerprint, _)| fingerprint)
                .collect::<BTreeSet<_>>(),
        )
    }

    pub fn fingerprint_of(&self, name: &str) -> Key {
        self.fingerprint(&Mentions::of(name))
    }

    fn all_plain(&self, mentions: &Mentions) -> bool {
        let is_plain = |name: &str| match self.declares(name) {
            true => !self.thawed.contains(name),
            false => is_plain_std(name),
        };
        !mentions.unnamed && mentions.names.iter().all(|name| is_plain(name))
    }

    fn reach<'b>(&'b self, mentions: &'b Mentions) -> HashSet<&'b str> {
        let mut pending: Vec<&str> = mentions.names.iter().map(String::as_str).collect();
        let mut reached: HashSet<&str> = pending.iter().copied().collect();
        while let Some(name) = pending.pop() {
            let inner = self
                .meanings
                .get(name)
                .into_iter()
                .flatten()
                .flat_map(|(_, inner)| &inner.names);
            pending.extend(
                inner
                    .map(String::as_str)
                    .filter(|name| reached.insert(name)),
            );
        }
        reached
    }
}

fn is_simple_std(name: &str) -> bool {
    PRIMITIVE.contains(&name) || SIMPLE.contains(&name)
}

fn is_plain_std(name: &str) -> bool {
    is_simple_std(name) || PLAIN.contains(&name)
}

fn thawed<'a>(meanings: &HashMap<&'a str, Vec<(Key, Mentions)>>) -> HashSet<&'a str> {
    let (mut users, mut pending) = (HashMap::<&str, Vec<&'a str>>::new(), Vec::new());
    for (&name, definitions) in meanings {
        for (_, inner) in definitions {
            let is_foreign =
                |part: &String| !meanings.contains_key(part.as_str()) && !is_plain_std(part);
            pending.extend((inner.unnamed || inner.names.iter().any(is_foreign)).then_some(name));
            for part in &inner.names {
                users.entry(part).or_default().push(name);
            }
        }
    }
    let mut thawed = HashSet::new();
    while let Some(name) = pending.pop() {
        thawed.insert(name);
        pending.extend(users.remove(name).unwrap_or_default());
    }
    thawed
}
