//! Finds the items that give other crates a macro.

use crate::diff::index::Index;
use crate::diff::item::{Item, ItemKind};
use crate::diff::tokens::each_level;
use std::collections::HashSet;

/// The names of a side's macros whose expansion may define an exported one.
pub struct Exporters<'a>(HashSet<&'a str>);

impl<'a> Exporters<'a> {
    pub fn new(index: &Index<'a>) -> Self {
        let is_macro = |item: &&Item| item.kind == ItemKind::Macro;
        let macros = index.items.iter().filter(is_macro);
        let mut pending = Vec::from_iter(macros.filter(|it| spells_export(it)));
        let mut names = HashSet::new();
        while let Some(exporter) = pending.pop() {
            if names.insert(&*exporter.name) {
                let users = index.users(&exporter.name).iter();
                pending.extend(users.map(|it| &index.items[it.0]).filter(is_macro));
            }
        }
        Exporters(names)
    }

    /// Whether it is an exported macro, has one inside it, or is a call that may define one.
    pub fn exports_macro(&self, item: &Item) -> bool {
        let is_called = |name: &&str| *item.name == **name || item.mentions(name);
        item.has_attribute(&["macro_export"])
            || item.mentions("macro_export")
            || item.kind == ItemKind::Call && self.0.iter().any(is_called)
    }
}

fn spells_export(item: &Item) -> bool {
    let mut is_found = false;
    each_level(&item.tokens, &mut |level| {
        is_found |= level.iter().any(|token| token.is("macro_export"));
    });
    is_found
}
