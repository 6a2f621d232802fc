//! Finds metadata nodes, and reads source positions from debug info.

use std::path::PathBuf;

use memchr::{memchr, memrchr};

use crate::lexer::{Lexer, decode, number};
use crate::parse::{Fault, Parsed};
use crate::{MAX_NESTING, Module};

/// An instruction's debug location in its module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugRef(pub(crate) u32);

/// A place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    /// The file as rustc names it, which may be relative to `directory`.
    pub file: PathBuf,
    /// Where rustc ran, or `/rustc/<commit>` for std.
    pub directory: PathBuf,
    /// The line from 1, or 0 for code that the compiler made up.
    pub line: u32,
    /// The column from 1, or 0 if it is not known.
    pub column: u32,
}

impl Module {
    /// The place of an instruction, then that of each call it was inlined through, outward.
    pub fn positions(&self, debug: DebugRef) -> Vec<SourcePosition> {
        let outer = |node: &&[u8]| self.linked(node, "inlinedAt");
        std::iter::successors(self.node(debug.0), outer)
            .take(MAX_NESTING)
            .filter_map(|location| {
                let file = self.linked(self.linked(location, "scope")?, "file")?;
                let path = |name| field(file, name).map(|text| PathBuf::from(&*decode(text)));
                Some(SourcePosition {
                    file: path("filename")?,
                    directory: path("directory").unwrap_or_default(),
                    line: field(location, "line").and_then(number).unwrap_or(0),
                    column: field(location, "column").and_then(number).unwrap_or(0),
                })
            })
            .collect()
    }

    /// The text of the node that a `!7` token means.
    pub(crate) fn metadata(&self, id: &[u8]) -> Parsed<&[u8]> {
        number(id)
            .and_then(|id| self.node(id))
            .ok_or_else(|| Fault::new(id, "missing metadata"))
    }

    fn linked(&self, node: &[u8], name: &str) -> Option<&[u8]> {
        self.node(number(field(node, name)?)?)
    }

    /// Bisects the text, so that std's 200,000 nodes need no index.
    fn node(&self, wanted: u32) -> Option<&[u8]> {
        let mut text = self.slice(&self.index.metadata);
        while !text.is_empty() {
            let middle = text.len() / 2;
            let start = memrchr(b'\n', &text[..middle]).map_or(0, |n| n + 1);
            let end = memchr(b'\n', &text[middle..]).map_or(text.len(), |n| middle + n);
            let mut line = Lexer(&text[start..end]);
            // Named nodes and blank lines have no number, and come first.
            match line.next().and_then(|token| number::<u32>(token.text)) {
                Some(id) if id == wanted => return line.next().map(|_equals| line.0),
                Some(id) if id > wanted => text = &text[..start.saturating_sub(1)],
                _ => text = text.get(end + 1..)?,
            }
        }
        None
    }
}

/// The value after `name:`.
fn field<'a>(node: &'a [u8], name: &str) -> Option<&'a [u8]> {
    Lexer(node)
        .skip_while(|token| !token.is(name))
        .nth(2)
        .map(|token| token.text)
}
