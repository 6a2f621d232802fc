//! Finds the values of const arguments, which rustdoc gives only as they are written.

use super::json::Document;
use crate::api::Head;
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Default)]
pub struct Constants<'a> {
    /// By a name, the values of all the crate's constants that go by it.
    values: HashMap<String, BTreeSet<Option<String>>>,
    parameters: HashSet<&'a str>,
}

impl<'a> Constants<'a> {
    pub fn of(document: &'a Document, renamed: &[&str]) -> Self {
        let mut constants = Constants::default();
        for item in document.index.values().filter(|it| it.crate_id == 0) {
            if let Some(constant) = item.inner.get("constant") {
                let value = constant["const"]["value"].as_str().and_then(literal);
                let known = constants.values.entry(item.name()).or_default();
                known.insert(value);
            }
            let details = item.inner.as_object().into_iter().flatten();
            let lists = details.filter_map(|(_, it)| it["generics"]["params"].as_array());
            let declared = lists.flatten().filter(|it| it["kind"]["const"].is_object());
            let names = declared.filter_map(|it| it["name"].as_str());
            constants.parameters.extend(names);
        }
        for name in renamed {
            constants.values.remove(*name);
        }
        constants
    }

    /// A value counts as a primitive type of its own.
    pub fn head(&self, written: &str) -> Head {
        let value = match self.values.get(written) {
            Some(values) if values.len() == 1 => values.first().cloned().flatten(),
            Some(_) => None,
            None if self.parameters.contains(written) => return Head::Parameter,
            None => literal(written),
        };
        value.map_or(Head::Computed, Head::Primitive)
    }
}

/// The same text for every way of writing one value.
fn literal(written: &str) -> Option<String> {
    Some(match syn::parse_str(written).ok()? {
        syn::Lit::Int(number) => number.base10_digits().into(),
        syn::Lit::Byte(byte) => byte.value().to_string(),
        syn::Lit::Bool(truth) => truth.value.to_string(),
        syn::Lit::Char(letter) => format!("{:?}", letter.value()),
        _ => return None,
    })
}
