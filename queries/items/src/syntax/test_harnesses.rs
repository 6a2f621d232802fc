//! Finds the Kani harnesses that only `cargo kani --tests` compiles, so that none is passed over.

use super::cfg::Cfg;
use super::modules::ModuleFile;
use super::parse::attributes_of;
use super::summaries::name;
use super::tokens::apart;
use std::ops::Range;
use std::path::Path;
use syn::spanned::Spanned;
use syn::{Attribute, Item, Meta};

#[derive(Default)]
pub struct Found {
    /// Each as `module::function`.
    pub harnesses: Vec<String>,
    /// The files that each `mod name;` for tests may be.
    pub files: Vec<ModuleFile>,
    /// Each `#[test]` on a harness, which would take it out of a library.
    pub attributes: Vec<Range<usize>>,
}

/// The text must have been parsed, which limits its nesting.
pub fn search(text: &str, origin: &ModuleFile, cfg: &Cfg, is_for_tests: bool) -> Found {
    let mut with_tests = cfg.clone();
    with_tests.0.insert("test".into());
    let mut finder = Finder {
        origin,
        cfg,
        with_tests,
        found: Found::default(),
    };
    apart(|| {
        if let Ok(file) = syn::parse_file(text) {
            let is_for_tests = is_for_tests || cfg.attributes(&file.attrs).is_none();
            finder.module(&origin.module, &origin.folder, &file.items, is_for_tests);
        }
    });
    finder.found
}

struct Finder<'a> {
    origin: &'a ModuleFile,
    cfg: &'a Cfg,
    with_tests: Cfg,
    found: Found,
}

impl Finder<'_> {
    fn module(&mut self, path: &[String], folder: &Path, items: &[Item], is_for_tests: bool) {
        for item in items {
            let written = attributes_of(item);
            let others = written.iter().filter(|it| !it.path().is_ident("test"));
            let others: Vec<Attribute> = others.cloned().collect();
            let Some(attributes) = self.with_tests.attributes(&others) else {
                continue;
            };
            let is_for_tests = is_for_tests || self.cfg.attributes(written).is_none();
            match item {
                Item::Fn(function) if attributes.iter().any(is_proof) => {
                    let tests = written.iter().filter(|it| it.path().is_ident("test"));
                    let ranges = tests.map(|attribute| attribute.span().byte_range());
                    self.found.attributes.extend(ranges);
                    if is_for_tests {
                        let harness = [path, &[name(&function.sig.ident)]].concat();
                        self.found.harnesses.push(harness.join("::"));
                    }
                }
                Item::Mod(inner) => {
                    let name = name(&inner.ident);
                    let child = self.origin.child((path, folder), &name, &attributes, false);
                    match &inner.content {
                        Some((_, items)) => {
                            self.module(&child.module, &child.folder, items, is_for_tests)
                        }
                        None if is_for_tests => self.found.files.extend(child.files),
                        None => {}
                    }
                }
                _ => {}
            }
        }
    }
}

fn is_proof(attribute: &Meta) -> bool {
    let last = attribute.path().segments.last();
    last.is_some_and(|last| last.ident == "proof" || last.ident == "proof_for_contract")
}
