//! What a function's attributes say about its claim.

use super::cfg::{arguments, string_value};
use super::summaries::name;
use std::collections::BTreeMap;
use syn::Attribute;

/// The arguments of each `#[kani::name(arguments)]` by name, and perhaps [`REFUSES`].
pub type Marks = BTreeMap<String, String>;

/// The function documents its panics, or its deliberate ones cannot be told from the others.
pub const REFUSES: &str = "refuses";

/// Kani's attributes are read from what they expand to: see [`veq_kani::MARK`].
pub fn of(attributes: &[Attribute], signature: &syn::Signature, body: &syn::Block) -> Marks {
    let is_heading = |line: &str| {
        let title = line.trim_start_matches([' ', '*']).strip_prefix('#');
        let title = title.map(|title| title.trim_matches(['#', ' ', ':']).to_lowercase());
        matches!(title.as_deref(), Some("panics" | "panic"))
    };
    let comments = attributes.iter().filter(|it| it.path().is_ident("doc"));
    let mut comments = comments.filter_map(|comment| string_value(&comment.meta));
    let refuses = comments.any(|comment| comment.lines().any(is_heading))
        || signature.constness.is_some() && super::guards::has_any(body);
    let refuses = refuses.then(|| (REFUSES.into(), String::new()));
    attributes.iter().filter_map(mark).chain(refuses).collect()
}

pub fn mark(attribute: &Attribute) -> Option<(String, String)> {
    if !attribute.path().is_ident("allow") {
        return None;
    }
    let [lint, reason] = &arguments(&attribute.meta)[..] else {
        return None;
    };
    let lint = lint.path().get_ident()?.to_string();
    Some((
        lint.strip_prefix(veq_kani::MARK)?.into(),
        string_value(reason)?,
    ))
}

pub fn is_harness(marks: &Marks) -> bool {
    marks.contains_key("proof") || marks.contains_key("proof_for_contract")
}

/// The names in a path to a function, less those that only say where it starts. That of
/// `<Type as Trait>::method` is `Type::method`.
pub fn segments(written: &syn::ExprPath) -> Vec<String> {
    let mut segments: Vec<_> = written.path.segments.iter().collect();
    if let Some(syn::Type::Path(owner)) = written.qself.as_ref().map(|owner| &*owner.ty) {
        segments = Vec::from_iter(owner.path.segments.iter().chain(segments.pop()));
    }
    let names = segments.into_iter().map(|segment| name(&segment.ident));
    names
        .filter(|name| !["crate", "self", "super", "Self"].contains(&name.as_str()))
        .collect()
}
