//! The dependencies that changed, and that are not built: those of other targets and features.

use super::document::{self, Document};
use super::{Manifests, strings};
use crate::diff::condition::{Condition, Options};
use crate::diff::findings::{Reason, Unchecked};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use toml::{Table, Value};

const SECTIONS: [&str; 2] = ["dependencies", "build-dependencies"];

struct Dependency {
    /// With what the workspace hands down.
    table: Table,
    /// That of its `[target]`.
    target: Condition,
}

/// A locked package: its name, version and source.
type Locked<'a> = [&'a str; 3];

pub fn optional(side: &Manifests) -> BTreeSet<String> {
    let all = declared(side).into_iter();
    let optional = all.filter(|(_, dependency)| dependency.is_optional());
    optional.filter_map(|(mut key, _)| key.pop()).collect()
}

pub fn unchecked(sides: [&Manifests; 2], options: [&Options; 2]) -> Vec<Unchecked> {
    changed(sides, &|side, condition| condition.holds(options[side]))
}

/// The same where nothing is built.
pub fn all_changed(sides: [&Manifests; 2]) -> Vec<Unchecked> {
    changed(sides, &|_, _| false)
}

fn changed(sides: [&Manifests; 2], is_built: &dyn Fn(usize, &Condition) -> bool) -> Vec<Unchecked> {
    let all = sides.map(declared);
    let features = sides.map(Manifests::features);
    let condition = |side: usize, key: &[String]| all[side][key].condition(key, &features[side]);
    let locks = sides.map(|side| side.lock.as_ref().map(Lock::new));
    let built = [0, 1].map(|side| {
        let built = all[side].iter();
        let built = built.filter(|(key, _)| is_built(side, &condition(side, key)));
        let names = Vec::from_iter(built.map(|(key, it)| it.package(key)));
        let lock = locks[side].as_ref();
        lock.map(|lock| lock.reached(sides[side].name(), &names))
    });
    let mut found = Vec::new();
    for (key, new) in &all[1] {
        // One that is added or removed matters only through the code that names it.
        let Some(old) = all[0].get(key) else {
            continue;
        };
        if is_built(0, &condition(0, key)) && is_built(1, &condition(1, key)) {
            continue;
        }
        let locked = [0, 1].map(|side| {
            let names = [all[side][key].package(key)];
            let reached = locks[side].as_ref()?.reached(sides[side].name(), &names);
            Some(&reached - built[side].as_ref()?)
        });
        let is_relocked = matches!(&locked, [Some(old), Some(new)] if old != new);
        if is_relocked || old.requirement() != new.requirement() {
            let reason = Reason::Inactive(condition(0, key));
            found.push(document::finding(sides.map(|side| &side.own), key, reason));
        }
    }
    found
}

/// By their keys in the manifest.
fn declared(side: &Manifests) -> BTreeMap<Vec<String>, Dependency> {
    let targets = side.own.get(&["target"]).and_then(Value::as_table);
    let targets = targets.into_iter().flat_map(Table::keys).map(|name| {
        let condition = Condition::from_text(name);
        let condition = condition.unwrap_or(Condition::Option(format!("target={name:?}").into()));
        (vec!["target".to_string(), name.clone()], condition)
    });
    let mut found = BTreeMap::new();
    for (prefix, target) in targets.chain([(Vec::new(), Condition::always())]) {
        for section in SECTIONS {
            let key = [&prefix[..], &[section.into()]].concat();
            let entries = side.own.get(&key).and_then(Value::as_table);
            for (name, written) in entries.into_iter().flatten() {
                let mut table = as_table(written);
                if table.remove("workspace").is_some()
                    && let Some(top) = &side.top
                    && let Some(inherited) = top.get(&["workspace", "dependencies", name])
                {
                    table = merged(as_table(inherited), table);
                }
                let target = target.clone();
                let key = [&key[..], std::slice::from_ref(name)].concat();
                found.insert(key, Dependency { table, target });
            }
        }
    }
    found
}

fn as_table(written: &Value) -> Table {
    match written {
        Value::Table(table) => table.clone(),
        version => Table::from_iter([("version".into(), version.clone())]),
    }
}

fn merged(mut inherited: Table, own: Table) -> Table {
    let features = [&inherited, &own].map(|table| strings(table.get("features")));
    let features = Vec::from_iter(features.into_iter().flatten().map(Value::from));
    inherited.extend(own);
    inherited.insert("features".into(), features.into());
    inherited
}

impl Dependency {
    fn is_optional(&self) -> bool {
        self.table.get("optional") == Some(&Value::Boolean(true))
    }

    fn package<'a>(&'a self, key: &'a [String]) -> &'a str {
        let renamed = self.table.get("package").and_then(Value::as_str);
        renamed.unwrap_or(&key[key.len() - 1])
    }

    /// When it is built.
    fn condition(
        &self,
        key: &[String],
        features: &BTreeMap<String, BTreeSet<String>>,
    ) -> Condition {
        if !self.is_optional() {
            return self.target.clone();
        }
        let name = key[key.len() - 1].as_str();
        let enables = |entry: &String| {
            entry.strip_prefix("dep:") == Some(name)
                || entry.split_once('/').is_some_and(|(own, _)| own == name)
        };
        let features = features.iter().filter(|(_, list)| list.iter().any(enables));
        let any = Condition::any(features.map(|(feature, _)| Condition::feature(feature)));
        self.target.and(&any)
    }

    /// What it asks for, however that is written.
    fn requirement(&self) -> (Table, BTreeSet<&str>) {
        let mut table = self.table.clone();
        table.retain(|key, _| key != "features" && key != "optional");
        if table.remove("path").is_some() {
            table.remove("version");
        }
        (table, strings(self.table.get("features")).collect())
    }
}

/// The locked packages of each name, with their lists of dependencies.
struct Lock<'a>(HashMap<&'a str, Vec<(Locked<'a>, Vec<&'a str>)>>);

impl<'a> Lock<'a> {
    fn new(document: &'a Document) -> Self {
        let mut packages: HashMap<_, Vec<_>> = HashMap::new();
        let tables = document.get(&["package"]).and_then(Value::as_array);
        for table in tables.into_iter().flatten() {
            let text = |key| table.get(key).and_then(Value::as_str).unwrap_or_default();
            let needs = strings(table.get("dependencies")).collect();
            let named = packages.entry(text("name")).or_default();
            named.push((["name", "version", "source"].map(text), needs));
        }
        Lock(packages)
    }

    /// The downloaded packages that these dependencies of `package` bring in.
    fn reached(&self, package: &str, names: &[&str]) -> BTreeSet<Locked<'a>> {
        let own = self.0.get(package).into_iter().flatten();
        let own = own.filter(|(locked, _)| locked[2].is_empty());
        let mut pending: Vec<&str> = own.flat_map(|(_, needs)| needs).copied().collect();
        pending.retain(|entry| names.contains(&entry.split(' ').next().unwrap_or(entry)));
        let mut found = BTreeSet::new();
        while let Some(entry) = pending.pop() {
            let mut words = entry.split(' ');
            let named = self.0.get(words.next().unwrap_or(entry));
            let version = words.next();
            for (locked, needs) in named.into_iter().flatten() {
                if version.is_none_or(|version| version == locked[1]) && found.insert(*locked) {
                    pending.extend(needs);
                }
            }
        }
        found.retain(|locked| !locked[2].is_empty());
        found
    }
}
