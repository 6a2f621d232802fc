//! What an item's tokens show of effects that no function's verdict has.

use crate::diff::attributes::is_inert;
use crate::diff::item::Item;
use crate::diff::tokens::{each_level, spelled};

/// The name by which the linker knows it, if that is fixed.
pub fn symbol(item: &Item) -> Option<&str> {
    match item.attributes.iter().find(|it| it.is("export_name")) {
        Some(named) => named.tokens.last().map(|it| it.text.trim_matches('"')),
        None => item.has_attribute(&["no_mangle"]).then_some(&item.name),
    }
}

pub fn is_assembly(call: &Item) -> bool {
    &*call.name == "global_asm"
}

pub fn has_derives(item: &Item) -> bool {
    let mut attributes = item.attributes.iter();
    attributes.any(|attribute| attribute.is("derive") && attribute.condition.is_always())
}

/// The attributes on it and in it that are not the language's own.
pub fn helper_attributes(item: &Item) -> Vec<String> {
    let own = item
        .attributes
        .iter()
        .map(|attribute| &attribute.tokens[..]);
    let mut all = Vec::from_iter(own);
    each_level(&item.tokens, &mut |level| {
        let pairs = level.windows(2).filter(|pair| pair[0].is("#"));
        all.extend(pairs.map(|pair| &pair[1].inner[..]));
    });
    let known = ["cfg", "cfg_attr", "default", "derive", "repr"];
    all.retain(|tokens| {
        let first = tokens.first();
        first.is_some_and(|it| !it.is_any(&known) && !is_inert(it))
    });
    all.into_iter().map(spelled).collect()
}

/// Whether a type asks for another layout, or promised one to code that can see its fields.
pub fn has_other_layout([old, new]: [&Item; 2]) -> bool {
    let repr = |item: &Item| {
        let attributes = item.attributes.iter().filter(|it| it.is("repr"));
        Vec::from_iter(attributes.map(|attribute| spelled(&attribute.tokens)))
    };
    let mut fields = old.tokens.iter().flat_map(|token| token.inner.iter());
    let has_public_field = fields.any(|token| token.is("pub"));
    let [old, new] = [old, new].map(repr);
    old != new || !old.is_empty() && has_public_field
}
