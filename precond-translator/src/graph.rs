//! Generated items and what each needs, so that one failure costs only what depends on it.

use crate::contract::Item;
use crate::{Module, Outcome};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Nodes by name. Code that mentions a node's name needs that node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Graph {
    pub nodes: BTreeMap<String, Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Node {
    pub module: Module,
    pub what: String,
    /// Empty for a node that only groups others.
    pub code: Outcome<String>,
    /// Stands in for a failed function, so that a trait impl which names it still compiles.
    pub stub: Option<String>,
    /// This node fails if one of these does.
    pub needs: BTreeSet<String>,
    /// These are emitted with this node if they can be.
    pub wants: BTreeSet<String>,
    pub costly: bool,
}

impl Node {
    pub fn new(what: String, code: Outcome<String>) -> Node {
        let needs = code.as_deref().map(mentions).unwrap_or_default();
        Node {
            module: Vec::new(),
            what,
            code,
            stub: None,
            needs,
            wants: BTreeSet::new(),
            costly: false,
        }
    }
}

impl Graph {
    pub fn reject(&mut self, item: &Item, message: &str) {
        let Some(node) = self.nodes.get_mut(&item.node) else {
            return;
        };
        if node.stub.as_ref() == Some(&item.code) {
            node.stub = None;
        } else {
            node.code = Err(format!("{} does not compile: {message}", node.what));
        }
    }

    /// Each node that cannot be used, with the nearest reason.
    pub fn failures(&self) -> BTreeMap<&str, &str> {
        self.spread(|node| node.code.as_ref().err().map(String::as_str))
    }

    pub fn costly(&self) -> BTreeMap<&str, ()> {
        self.spread(|node| node.costly.then_some(()))
    }

    pub fn items(&self, roots: &[String], failures: &BTreeMap<&str, &str>) -> Vec<Item> {
        let mut pending: VecDeque<String> = roots.iter().cloned().collect();
        let mut seen = BTreeSet::new();
        let mut items = Vec::new();
        while let Some(name) = pending.pop_front() {
            let Some(node) = self.nodes.get(&name).filter(|_| seen.insert(name.clone())) else {
                continue;
            };
            let code = match (&node.code, &node.stub) {
                (Ok(code), _) if !failures.contains_key(name.as_str()) => {
                    pending.extend(node.needs.iter().chain(&node.wants).cloned());
                    code
                }
                (_, Some(stub)) => {
                    pending.extend(mentions(stub));
                    stub
                }
                _ => continue,
            };
            if !code.is_empty() {
                items.push(Item {
                    module: node.module.clone(),
                    code: code.clone(),
                    what: node.what.clone(),
                    node: name,
                });
            }
        }
        items
    }

    /// Passes a mark from the nodes that have it to all that need them.
    fn spread<'a, T: Copy>(&'a self, mark: impl Fn(&'a Node) -> Option<T>) -> BTreeMap<&'a str, T> {
        let mut users: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        let mut pending = VecDeque::new();
        for (name, node) in &self.nodes {
            for need in &node.needs {
                users.entry(need).or_default().push(name);
            }
            pending.extend(mark(node).map(|value| (name.as_str(), value)));
        }
        let mut marked = BTreeMap::new();
        while let Some((name, value)) = pending.pop_front() {
            if !marked.contains_key(name) {
                marked.insert(name, value);
                pending.extend(
                    users
                        .get(name)
                        .into_iter()
                        .flatten()
                        .map(|&user| (user, value)),
                );
            }
        }
        marked
    }
}

/// The identifiers in generated code.
pub(crate) fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| letter.is_ascii() && !letter.is_alphanumeric() && letter != '_')
}

fn mentions(code: &str) -> BTreeSet<String> {
    words(code)
        .filter(|word| word.starts_with("__veq_"))
        .map(String::from)
        .collect()
}
