//! One crate's MIR. A body is parsed when it is first asked for.

use crate::parse::{self, Capture, Statics};
use crate::{Body, Kind, Type};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::OnceLock;

/// The bodies of a program are numbered in the order of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BodyId(usize);

pub struct Program {
    /// The crate's MIR, and then that of each async body.
    files: Vec<File>,
    entries: Vec<Entry>,
    closures: OnceLock<Closures>,
}

/// Each closure's type and body, by the name of that type.
type Closures = FxHashMap<Box<str>, Vec<(Type, BodyId)>>;

struct File {
    text: String,
    /// The path of the static that each allocation is.
    statics: Statics,
}

struct Entry {
    /// Where it starts in the crate's MIR.
    offset: usize,
    file: usize,
    text: Range<usize>,
    body: OnceLock<Option<Body>>,
}

/// A statement of a body, by which its line in the source can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spot {
    pub body: BodyId,
    pub block: usize,
    /// Whether it is the one that writes the result, and not the terminator.
    pub is_result: bool,
}

/// Comes before the second copy of a `const fn`.
const FOR_CONSTANTS: &str = "// MIR FOR CTFE";

impl File {
    /// Also gives the text of each body.
    fn new(text: String) -> (File, Vec<Range<usize>>) {
        let mut bodies = Vec::new();
        let mut statics = Statics::default();
        let mut is_second_copy = false;
        let mut start = 0;
        while let Some(first) = text[start..].lines().next() {
            let rest = &text[start..];
            let terminator = if first.ends_with('{') { "\n}\n" } else { "\n" };
            let length = rest.find(terminator).map(|at| at + terminator.len());
            let end = start + length.unwrap_or(rest.len());
            if first.is_empty() || first.starts_with("//") {
                is_second_copy |= first == FOR_CONSTANTS;
            } else if let Some((name, description)) = allocation(first) {
                statics.extend(static_path(description).map(|path| (name.into(), path.into())));
            } else if !std::mem::take(&mut is_second_copy) {
                bodies.push(start..end);
            }
            start = end;
        }
        (File { text, statics }, bodies)
    }
}

impl Program {
    pub fn new(text: String) -> Program {
        let (file, bodies) = File::new(text);
        let entry = |text: Range<usize>| Entry {
            offset: text.start,
            file: 0,
            text,
            body: OnceLock::new(),
        };
        Program {
            files: vec![file],
            entries: bodies.into_iter().map(entry).collect(),
            closures: OnceLock::new(),
        }
    }

    pub fn has_async_bodies(&self) -> bool {
        let text = &self.files[0].text;
        text.contains("{async fn body of ") || text.contains(crate::types::ASYNC_BLOCK)
    }

    /// Puts the bodies of async functions and blocks, as [`ASYNC_DUMP`](crate::ASYNC_DUMP) writes them, in place
    /// of their state machines. Only those show what is dropped when a future is cancelled.
    pub fn with_async_bodies(mut self, dumps: impl IntoIterator<Item = String>) -> Program {
        let mut machines: FxHashMap<Type, Vec<BodyId>> = FxHashMap::default();
        for id in self.ids() {
            if let Some(future) = parse::polled_type(self.text(id)) {
                machines.entry(future).or_default().push(id);
            }
        }
        for dump in dumps {
            let (file, bodies) = File::new(dump.replacen("\nyields ()\n {", " {", 1));
            let Some(text) = bodies.into_iter().next() else {
                continue;
            };
            let future = parse::closure_type(&file.text[text.clone()]);
            if let Some(&[id]) = future.and_then(|it| machines.get(&it)).map(Vec::as_slice) {
                self.entries[id.0] = Entry {
                    offset: self.entries[id.0].offset,
                    file: self.files.len(),
                    text,
                    body: OnceLock::new(),
                };
                self.files.push(file);
            }
        }
        self.closures = OnceLock::new();
        self
    }

    /// The file and the line of a spot in a program without positions, if this is the same with them.
    pub fn line(&self, spot: Spot) -> Option<(&str, u32)> {
        self.entries.get(spot.body.0)?;
        parse::line(self.text(spot.body), spot)
    }

    pub fn ids(&self) -> impl Iterator<Item = BodyId> + use<> {
        (0..self.entries.len()).map(BodyId)
    }

    pub fn at_offset(&self, offset: usize) -> Option<BodyId> {
        let found = self.entries.binary_search_by_key(&offset, |it| it.offset);
        found.ok().map(BodyId)
    }

    /// `None` if its heading or its locals cannot be read.
    pub fn body(&self, id: BodyId) -> Option<&Body> {
        let statics = &self.files[self.entries[id.0].file].statics;
        let read = || parse::body(self, statics, self.text(id));
        self.entries[id.0].body.get_or_init(read).as_ref()
    }

    /// The path in its heading.
    pub fn name(&self, id: BodyId) -> &str {
        parse::heading_name(self.text(id)).unwrap_or_default()
    }

    /// The first function that it calls, found without parsing the rest.
    pub fn first_callee(&self, id: BodyId) -> Option<Type> {
        parse::first_callee(self.text(id))
    }

    /// The length of its text.
    pub fn size(&self, id: BodyId) -> usize {
        self.text(id).len()
    }

    /// A body and those inside it, if they have an `impl Trait`.
    pub fn with_opaque_types(&self, id: BodyId) -> impl Iterator<Item = &Body> {
        let later = (id.0..self.entries.len()).map(BodyId);
        let own = later.take_while(move |it| self.name(*it).starts_with(self.name(id)));
        let own = own.filter(move |it| {
            *it == id || self.name(*it)[self.name(id).len()..].starts_with("::{")
        });
        let bodies = own.filter_map(|id| self.body(id));
        bodies.filter(|body| {
            body.locals
                .iter()
                .any(|ty| ty.contains(&|it| it.kind() == Kind::Opaque))
        })
    }

    /// A body's promoted constants follow it directly.
    pub fn promoted(&self, id: BodyId, index: usize) -> Option<BodyId> {
        let prefix = format!("{}::promoted[", self.name(id));
        let later = (id.0 + 1..self.entries.len()).map(BodyId);
        let mut own = later.take_while(|id| self.name(*id).starts_with(&prefix));
        own.find(|id| self.name(*id)[prefix.len()..] == format!("{index}]"))
    }

    /// The bodies whose closure has the path of this one, each with its closure's type.
    pub fn closures(&self, closure: &Type) -> &[(Type, BodyId)] {
        let all = self.closures.get_or_init(|| {
            let mut all: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for id in self.ids() {
                if let Some(ty) = parse::closure_type(self.text(id)) {
                    all.entry(ty.name().into()).or_default().push((ty, id));
                }
            }
            all
        });
        all.get(closure.name()).map_or(&[], Vec::as_slice)
    }

    /// The types of what the closure with this body captures, in order.
    pub fn captured_types(&self, id: BodyId) -> Option<Vec<Type>> {
        let captures = self.captures(id)?;
        Some(captures.into_iter().map(|capture| capture.ty).collect())
    }

    pub(crate) fn captures(&self, id: BodyId) -> Option<Vec<Capture>> {
        parse::captures(self.text(id))
    }

    fn text(&self, id: BodyId) -> &str {
        let entry = &self.entries[id.0];
        &self.files[entry.file].text[entry.text.clone()]
    }
}

/// Splits a heading such as `alloc1 (static: NAME, size: 4, align: 4)`.
fn allocation(line: &str) -> Option<(&str, &str)> {
    let (name, description) = line.split_once(" (")?;
    name.strip_prefix("alloc")?.parse::<u64>().ok()?;
    Some((name, description))
}

fn static_path(description: &str) -> Option<&str> {
    let path = description.trim_start_matches("extern ");
    let path = path.strip_prefix("static: ")?;
    match path.rsplit_once(", size: ") {
        Some((path, _)) => Some(path),
        None => path.strip_suffix(')'),
    }
}
