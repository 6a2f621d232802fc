//! The one pass over a module's text, which finds where each item is and reads none of them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use memchr::{memchr, memmem};
use rustc_hash::FxHashMap;

use crate::lexer::{Kind, Lexer, Token, decode, number};
use crate::parse::{Fault, Parsed};
use crate::{Linkage, Symbol, SymbolKind, SymbolRef, Type};

#[derive(Default)]
pub(crate) struct Index {
    pub symbols: Vec<Symbol>,
    pub by_name: FxHashMap<Arc<str>, SymbolRef>,
    pub types: FxHashMap<Box<[u8]>, NamedType>,
    pub attribute_groups: FxHashMap<u32, Range<usize>>,
    pub data_layout: Option<String>,
    pub triple: String,
    pub assembly: String,
    /// Top-level lines of any other kind, which the code key must not ignore.
    pub unknown: Vec<Range<usize>>,
    /// LLVM prints metadata last. It can be most of the text, so it is never scanned.
    pub metadata: Range<usize>,
}

pub(crate) struct NamedType {
    pub text: Range<usize>,
    pub parsed: OnceLock<Type>,
    pub hash: OnceLock<blake3::Hash>,
}

impl Index {
    pub fn new(text: &[u8]) -> Parsed<Index> {
        let mut index = Index::default();
        let body_end = memmem::Finder::new(b"\n}");
        let mut start = if text.starts_with("\u{feff}".as_bytes()) {
            3
        } else {
            0
        };
        while start < text.len() {
            let mut end = memchr(b'\n', &text[start..]).map_or(text.len(), |n| start + n);
            let line = &text[start..end];
            let fault = |cause: &str| Fault::new(line, cause);
            let mut tokens = Lexer(line);
            let Some(first) = tokens.next() else {
                start = end + 1;
                continue;
            };
            let string = || {
                Lexer(line)
                    .find(|t| t.kind == Kind::String)
                    .map(|t| decode(t.text))
            };
            let string = || string().ok_or_else(|| fault("expected a string"));
            match (first.kind, first.text) {
                (Kind::Metadata, _) => {
                    index.metadata = start..text.trim_ascii_end().len();
                    break;
                }
                (Kind::Global, _) => index.add_symbol(line, start..end)?,
                (Kind::Word, b"declare") => index.add_symbol(line, start..end)?,
                (Kind::Word, b"define") => {
                    let length = body_end.find(&text[end..]);
                    end += length.ok_or_else(|| fault("the function has no end"))?;
                    index.add_symbol(line, start..end)?;
                    end += 1;
                }
                (Kind::Local, name) => {
                    if !tokens.nth(1).is_some_and(|token| token.is("type")) {
                        return Err(fault("expected a type definition"));
                    }
                    let text = end - tokens.0.len()..end;
                    let named = NamedType {
                        text,
                        parsed: OnceLock::new(),
                        hash: OnceLock::new(),
                    };
                    index.types.insert(name.into(), named);
                }
                (Kind::Word, b"attributes") => {
                    let id = tokens.next().and_then(|token| number(token.text));
                    let id = id.ok_or_else(|| fault("expected an attribute group"))?;
                    index.attribute_groups.insert(id, end - tokens.0.len()..end);
                }
                (Kind::Word, b"target") => match tokens.next() {
                    Some(what) if what.is("triple") => index.triple = string()?.into(),
                    Some(what) if what.is("datalayout") => {
                        index.data_layout = Some(string()?.into())
                    }
                    _ => index.unknown.push(start..end),
                },
                (Kind::Word, b"module") => index.assembly.extend([&*string()?, "\n"]),
                // A comdat only groups a symbol with its copies for the linker.
                (Kind::Word, b"source_filename" | [b'$', ..]) => {}
                _ => index.unknown.push(start..end),
            }
            start = end + 1;
        }
        index
            .assembly
            .truncate(without_bitcode(&index.assembly).unwrap_or(usize::MAX));
        Ok(index)
    }

    fn add_symbol(&mut self, line: &[u8], range: Range<usize>) -> Parsed<()> {
        let (mut name, mut kind) = (None, None);
        let (mut linkage, mut defined) = (Linkage::External, true);
        for Token {
            kind: token_kind,
            text,
        } in Lexer(line)
        {
            match (token_kind, text) {
                (Kind::Global, _) => name = Some(text),
                (Kind::Word, b"define") => kind = Some(SymbolKind::Function),
                (Kind::Word, b"declare") => (kind, defined) = (Some(SymbolKind::Function), false),
                (Kind::Word, b"global" | b"constant") => kind = Some(SymbolKind::Global),
                (Kind::Word, b"alias") => kind = Some(SymbolKind::Alias),
                (Kind::Word, b"ifunc") => kind = Some(SymbolKind::Resolver),
                (Kind::Word, b"external") => defined = false,
                (Kind::Word, b"extern_weak") => (linkage, defined) = (Linkage::Weak, false),
                (Kind::Word, b"private") => linkage = Linkage::Private,
                (Kind::Word, b"internal") => linkage = Linkage::Internal,
                (Kind::Word, b"appending") => linkage = Linkage::Appending,
                (
                    Kind::Word,
                    b"weak"
                    | b"weak_odr"
                    | b"linkonce"
                    | b"linkonce_odr"
                    | b"common"
                    | b"available_externally",
                ) => linkage = Linkage::Weak,
                _ => {}
            }
            if let (Some(name), Some(kind)) = (name, kind) {
                let name: Arc<str> = decode(name).into();
                let reference = SymbolRef(self.symbols.len() as u32);
                if self.by_name.insert(name.clone(), reference).is_some() {
                    return Err(Fault::new(line, format!("`{name}` appears twice")));
                }
                self.symbols
                    .push(Symbol::new(name, kind, linkage, defined, range));
                return Ok(());
            }
        }
        Err(Fault::new(line, "expected a function, global or alias"))
    }
}

/// The length of module assembly without the copy of the module's own bitcode that rustc appends
/// for an rlib. That is data which the linker drops, and it changes with every edit.
fn without_bitcode(assembly: &str) -> Option<usize> {
    let rest = assembly.strip_suffix("\"\n.section .llvmcmd,\"e\"\n.ascii \"\"\n")?;
    let (before, data) = rest.rsplit_once(".section .llvmbc,\"e\"\n.ascii \"")?;
    let is_one_string = !data
        .replace(r"\\", "")
        .replace("\\\"", "")
        .contains(['"', '\n']);
    is_one_string.then_some(before.len())
}
