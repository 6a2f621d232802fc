//! Drops from a manifest the dependencies that only other targets have.
//!
//! Without a lock file cargo resolves those too, and fails if one has since been yanked.

use std::collections::BTreeSet;
use toml::{Table, Value};
use veq_items::syntax::cfg::Cfg;

const SECTIONS: [&str; 2] = ["dependencies", "build-dependencies"];

/// The manifest as it applies to the host, or `None` if all of it does.
pub fn for_host(manifest: &Table, host: &str, cfg: &Cfg) -> Option<Table> {
    let mut kept = manifest.clone();
    let targets = kept.get_mut("target")?.as_table_mut()?;
    targets.retain(|target, _| match syn::parse_str::<syn::Meta>(target) {
        Ok(condition @ syn::Meta::List(_)) => cfg.holds(&condition),
        _ => target == host,
    });
    let names = |manifest| -> BTreeSet<String> {
        dependencies(manifest)
            .map(|(name, _)| name.clone())
            .collect()
    };
    if dependencies(manifest).count() == dependencies(&kept).count() {
        return None;
    }
    let dropped = &names(manifest) - &names(&kept);
    let mut features = manifest
        .get("features")
        .and_then(Value::as_table)
        .cloned()
        .unwrap_or_default();
    let lists = features.values().filter_map(Value::as_array).flatten();
    let explicit: BTreeSet<String> = lists
        .filter_map(|entry| Some(entry.as_str()?.strip_prefix("dep:")?.into()))
        .collect();
    // An optional dependency that no `dep:` names is a feature too, which code can ask about.
    let optional =
        dependencies(manifest).filter(|(_, it)| it.get("optional") == Some(&true.into()));
    let implicit: BTreeSet<&String> = optional
        .map(|(name, _)| name)
        .filter(|name| !explicit.contains(*name))
        .collect();
    for (_, list) in features.iter_mut() {
        if let Value::Array(list) = list {
            list.retain(|entry| dependency_of(entry).is_none_or(|name| !dropped.contains(name)));
        }
    }
    for name in implicit.into_iter().filter(|name| dropped.contains(*name)) {
        features.entry(name).or_insert(Value::Array(Vec::new()));
    }
    kept.insert("features".into(), features.into());
    Some(kept)
}

/// Those for every target, and those for each.
fn dependencies(manifest: &Table) -> impl Iterator<Item = (&String, &Value)> {
    let targets = manifest.get("target").and_then(Value::as_table);
    let targets = targets
        .into_iter()
        .flat_map(Table::values)
        .filter_map(Value::as_table);
    let tables = std::iter::once(manifest).chain(targets);
    tables
        .flat_map(|table| {
            SECTIONS
                .into_iter()
                .filter_map(|it| table.get(it)?.as_table())
        })
        .flatten()
}

/// The `name` of a feature's `dep:name`, `name/feature` or `name?/feature`.
fn dependency_of(entry: &Value) -> Option<&str> {
    let entry = entry.as_str()?;
    match entry.split_once('/') {
        Some((name, _)) => Some(name.trim_end_matches('?')),
        None => entry.strip_prefix("dep:"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use toml::toml;

    #[test]
    fn features_lose_only_what_names_a_dropped_dependency() {
        let manifest = toml! {
            [features]
            all = ["atomics", "dep:console", "console?/std", "libc/std"]
            [target."cfg(unix)".dependencies]
            libc = "1"
            [target."cfg(windows)".dependencies]
            libc = "1"
            console = { version = "1", optional = true }
            [target.thumbv6m-none-eabi.dependencies]
            atomics = { version = "1", optional = true }
        };
        let expected = toml! {
            [features]
            all = ["atomics", "libc/std"]
            atomics = []
            [target."cfg(unix)".dependencies]
            libc = "1"
        };
        let cfg = Cfg(["unix".into()].into());
        assert_eq!(for_host(&manifest, "host", &cfg), Some(expected.clone()));
        assert_eq!(for_host(&expected, "host", &cfg), None);
    }
}
