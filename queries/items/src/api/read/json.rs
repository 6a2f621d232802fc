//! The outline of rustdoc's document, and strict access to the values inside it.

use crate::api::ItemPath;
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};

const INTEGERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Why a document was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable(pub(super) String);

pub type Read<T> = Result<T, Unreadable>;
pub type Id = u64;

#[derive(Deserialize)]
pub struct Document {
    pub root: Id,
    pub includes_private: bool,
    pub index: BTreeMap<Id, Item>,
    pub paths: HashMap<Id, Summary>,
}

#[derive(Deserialize)]
pub struct Item {
    pub crate_id: u64,
    name: Option<String>,
    visibility: Value,
    attrs: Vec<Value>,
    pub inner: Value,
}

#[derive(Deserialize)]
pub struct Summary {
    pub crate_id: u64,
    pub path: ItemPath,
    pub kind: String,
}

impl Item {
    pub fn name(&self) -> String {
        unraw(self.name.as_deref().unwrap_or_default())
    }

    /// Variants, their fields and the items of traits have the visibility of what holds them.
    pub fn is_public(&self) -> bool {
        self.visibility != "crate" && self.visibility.get("restricted").is_none()
    }

    /// Older releases give an attribute's text, and later ones its name or an object of that name.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attrs.iter().any(|attribute| match attribute {
            Value::String(text) => text.contains(name),
            other => other.get(name).is_some(),
        })
    }

    pub fn has_integer_repr(&self) -> bool {
        self.attrs.iter().any(|attribute| match attribute {
            Value::String(text) => {
                let mut words = text.split(|letter: char| !letter.is_alphanumeric());
                text.starts_with("#[repr(")
                    && words.any(|word| word == "C" || INTEGERS.contains(&word))
            }
            other => other["repr"]["int"].is_string() || other["repr"]["kind"] == "c",
        })
    }
}

pub fn unraw(name: &str) -> String {
    name.trim_start_matches("r#").into()
}

/// The name and the contents of an enum's variant, as serde writes one.
pub fn tagged(value: &Value) -> Read<(&str, &Value)> {
    if let Value::String(tag) = value {
        return Ok((tag, &Value::Null));
    }
    let object = value.as_object().filter(|object| object.len() == 1);
    match object.and_then(|object| object.iter().next()) {
        Some((tag, inner)) => Ok((tag, inner)),
        None => Err(Unreadable("it has a value of an unknown form".into())),
    }
}

pub fn field<'v>(object: &'v Value, name: &str) -> Read<&'v Value> {
    object.get(name).ok_or_else(|| unknown(name))
}

pub fn list<'v>(object: &'v Value, name: &str) -> Read<&'v [Value]> {
    let found = field(object, name)?.as_array();
    found.map(Vec::as_slice).ok_or_else(|| unknown(name))
}

pub fn text<'v>(object: &'v Value, name: &str) -> Read<&'v str> {
    field(object, name)?.as_str().ok_or_else(|| unknown(name))
}

pub fn flag(object: &Value, name: &str) -> Read<bool> {
    field(object, name)?.as_bool().ok_or_else(|| unknown(name))
}

pub fn ids(object: &Value, name: &str) -> Read<Vec<Id>> {
    let all = list(object, name)?.iter();
    all.map(|id| id.as_u64().ok_or_else(|| unknown(name)))
        .collect()
}

pub fn unknown(name: &str) -> Unreadable {
    Unreadable(format!("`{name}` is not as in the formats that veq knows"))
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unreadable {}
