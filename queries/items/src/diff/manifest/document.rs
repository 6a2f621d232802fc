//! A TOML file, its keys and their lines.

use crate::diff::files::Reader;
use crate::diff::findings::{Place, Reason, Unchecked};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use toml::de::DeTable;
use toml::{Table, Value};
use veq_core::Side;

#[derive(Clone, Default)]
pub struct Document {
    pub file: PathBuf,
    text: String,
    table: Table,
}

impl Document {
    /// cargo has accepted it, or will explain why not.
    pub fn read(read: Reader, file: &Path) -> Option<Document> {
        let bytes = read(file)?;
        let text = str::from_utf8(&bytes).ok()?.trim_start_matches('\u{feff}');
        Some(Document {
            file: file.into(),
            table: text.parse().ok()?,
            text: text.into(),
        })
    }

    pub fn get(&self, key: &[impl AsRef<str>]) -> Option<&Value> {
        let (first, rest) = key.split_first()?;
        let first = self.table.get(first.as_ref())?;
        rest.iter()
            .try_fold(first, |it, part| it.get(part.as_ref()))
    }

    /// The line of as much of the key as it has.
    fn line(&self, key: &[String]) -> usize {
        let parsed = DeTable::parse(&self.text).ok();
        let mut table = parsed.as_ref().map(|parsed| parsed.get_ref());
        let mut offset = 0;
        for part in key {
            let mut entries = table.into_iter().flatten();
            let Some((name, value)) = entries.find(|(name, _)| name.get_ref() == part) else {
                break;
            };
            offset = name.span().start;
            table = value.get_ref().as_table();
        }
        let before = self.text.as_bytes().iter().take(offset);
        1 + before.filter(|&&byte| byte == b'\n').count()
    }
}

/// The full key of each value that differs, or that one side lacks.
pub fn differing(sides: [&Document; 2]) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    add_differing(sides.map(|side| Some(&side.table)), &[], &mut found);
    found
}

fn add_differing(tables: [Option<&Table>; 2], prefix: &[String], found: &mut Vec<Vec<String>>) {
    let names = BTreeSet::from_iter(tables.into_iter().flatten().flat_map(Table::keys));
    for name in names {
        let values = tables.map(|table| table?.get(name));
        if values[0] == values[1] {
            continue;
        }
        let key = [prefix, std::slice::from_ref(name)].concat();
        if values.into_iter().flatten().all(Value::is_table) {
            add_differing(values.map(|value| value?.as_table()), &key, found);
        } else {
            found.push(key);
        }
    }
}

/// At the new side's key, unless only the old side has it.
pub fn finding(sides: [&Document; 2], key: &[String], reason: Reason) -> Unchecked {
    let side = match sides.map(|side| side.get(key)) {
        [Some(_), None] => Side::Old,
        _ => Side::New,
    };
    let document = sides[side as usize];
    Unchecked {
        place: Place {
            file: document.file.clone(),
            line: document.line(key),
            column: 1,
        },
        side,
        reason,
        name: key.join("."),
    }
}
