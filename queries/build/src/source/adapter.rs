//! Adds the items of an adapter file to a side, as if they were written in it.

use super::Source;
use proc_macro2::{TokenStream, TokenTree};
use std::ops::Range;
use std::path::{Path, PathBuf};
use veq_db::paths::{real_path, relative};
use veq_db::{Db, Failure, Fallible};
use veq_items::syntax::cfg::Cfg;
use veq_items::syntax::items::ItemPath;
use veq_items::syntax::modules::ModuleFile;
use veq_items::syntax::tokens::{apart, braces, is, split_items};
use veq_items::syntax::{parse, summaries};

pub const CONSTRUCTOR: &str = "verieasy_new";
pub const GETTER: &str = "verieasy_get";

#[derive(Clone, Debug, PartialEq)]
pub struct Adapter {
    /// Named as in the side's reads.
    pub file: PathBuf,
    /// The text that goes into each module. Every line keeps its number.
    pub parts: Vec<(ItemPath, String)>,
}

/// Items go into the root, and those of a `mod name { .. }` that the side has too go into the side's.
pub fn add(db: &dyn Db, root: &Path, path: &Path, cfg: &Cfg, source: &mut Source) -> Fallible<()> {
    let anchor = real_path(root)?;
    let file = relative(anchor.parent().unwrap_or(&anchor), &real_path(path)?);
    let text = source.reads.text(db, root, &file)?;
    let parse = |text: &str, module: &ItemPath| {
        let origin = ModuleFile {
            module: module.clone(),
            file: file.clone(),
            ..ModuleFile::default()
        };
        parse::parse(text, &origin, cfg).map_err(|(message, at)| Failure::At {
            message,
            file: path.into(),
            line: at.line,
            column: at.column,
        })
    };
    if !parse(&text, &Vec::new())?.children.is_empty() {
        let advice = "an adapter is one file; write its modules as `mod name { .. }`";
        return Err(Failure::io("use", path, advice));
    }
    let known: Vec<&ItemPath> = source
        .items
        .modules
        .iter()
        .map(|module| &module.path)
        .collect();
    let parts = apart(|| {
        let tokens = text.parse().unwrap_or_default();
        split(&text, 0..text.len(), tokens, Vec::new(), &known)
    });
    for (module, text) in &parts {
        let mut items = parse(text, module)?.items;
        let own = items.modules.iter().position(|found| found.path == *module);
        let imports = own.map(|own| items.modules.remove(own).imports);
        let mut modules = source.items.modules.iter_mut();
        if let Some(found) = modules.find(|found| found.path == *module) {
            found.imports.extend(imports.into_iter().flatten());
        }
        items
            .modules
            .iter_mut()
            .for_each(|module| module.end = None);
        items.uses.clear();
        source.items.extend(items);
    }
    source.adapter = Some(Adapter { file, parts });
    Ok(())
}

/// The part of `module`, whose items are the `bytes` of the text, and the parts of its children.
fn split(
    text: &str,
    bytes: Range<usize>,
    tokens: TokenStream,
    module: ItemPath,
    known: &[&ItemPath],
) -> Vec<(ItemPath, String)> {
    let lines_of = |bytes: Range<usize>| "\n".repeat(text[bytes].matches('\n').count());
    let (mut own, mut next, mut parts) = (lines_of(0..bytes.start), bytes.start, Vec::new());
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for item in split_items(&tokens) {
        if let [.., keyword, TokenTree::Ident(name), last] = item
            && let Some(body) = braces(last).filter(|_| is(keyword, "mod"))
            && let child = [&module[..], &[summaries::name(name)]].concat()
            && known.contains(&&child)
        {
            let (start, whole) = (item[0].span().byte_range().start, body.span().byte_range());
            own += &text[next..start];
            own += &lines_of(start..whole.end);
            next = whole.end;
            parts.extend(split(
                text,
                whole.start + 1..whole.end - 1,
                body.stream(),
                child,
                known,
            ));
        }
    }
    own += &text[next..bytes.end];
    // An included file cannot start with inner doc comments.
    let lines = own
        .split_inclusive('\n')
        .map(|line| match line.trim_start().starts_with("//!") {
            true => "\n",
            false => line,
        });
    parts.push((module, lines.collect()));
    parts
}
