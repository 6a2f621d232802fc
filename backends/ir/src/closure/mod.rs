//! The code that some entry points reach: its key, and what running it could do.
//!
//! Each symbol's text is normalised and hashed once, with a hole for each reference. A key is
//! the hash of those hashes in visiting order, with each hole filled by its target's number.

mod allowed;
mod dictionary;
mod digest;
mod flow;
mod names;
mod node;
mod roots;

use std::sync::{Arc, OnceLock};

use blake3::Hash;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use allowed::{is_compiler_support, is_maths};
pub use dictionary::Dictionary;

use crate::{Error, Origin, Program, SymbolId, SymbolKind};
use allowed::Effect;
use digest::Digest;
use node::{Edge, Node};
use roots::Implicit;

/// What some entry points reach in the user modules of a program.
#[derive(Clone, Debug)]
pub struct Closure {
    /// Equal keys mean equal behaviour, given the same toolchain and the same libraries behind
    /// `undefined` and `namesakes`. It does not depend on whether the sysroot module is loaded.
    pub key: Hash,
    /// What running the code could do.
    pub effects: Effects,
    /// The linker names, sorted, of the reached symbols that neither a user module, the sysroot
    /// nor libc's memory and maths functions define. The key holds only their names.
    pub undefined: Vec<String>,
    /// The crates, such as `hashbrown`, that were taken to be std's own copies. If the side
    /// depends on a crate of such a name that is not in the program, it counts as undefined too.
    pub namesakes: Vec<String>,
    reached: Vec<SymbolId>,
}

/// A function that a side calls.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Called {
    /// Demangled.
    pub name: Arc<str>,
    /// Whether the side's own code names it.
    pub is_direct: bool,
}

/// What running some code could do, beyond computing, allocating and panicking.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// What it reaches that is not allow-listed, sorted: demangled names, `inline assembly` or
    /// `module assembly`. Unless this is empty, the code is not known to be safe to run.
    pub outside: Vec<String>,
    /// It can write to standard output or standard error.
    pub prints: bool,
    /// It can call `process::exit` or `process::abort`.
    pub exits: bool,
    /// It can draw the random keys of a `RandomState`.
    pub hash_seeds: bool,
    /// It reaches a function pointer that replaces itself on first use. Such a static is not
    /// among `mutable_statics`, though nothing shows that all its targets behave alike.
    pub dispatches: bool,
    /// The demangled paths, sorted, of the mutable and thread-local statics that it reaches,
    /// other than those of std and of the harness (see [`Program::with_harness`]).
    pub mutable_statics: Vec<String>,
}

/// Finds what `roots` reach, in time proportional to that. Their order is part of the key, and
/// their names are not. Work on each symbol is kept in `program` for later calls.
///
/// Fails if no user module defines a root, or if reached text is damaged.
pub fn closure(program: &Program, roots: &[&str]) -> Result<Closure, Error> {
    let graph = Graph::of(program);
    let find = |name: &&str| {
        let definitions = program
            .named(name)
            .map(|id| graph.user_definition(id).unwrap_or(id));
        (definitions.filter(|&id| program.origin(id) == Origin::User && program.symbol(id).defined))
            .min_by_key(|&id| !program.is_visible(id))
            .ok_or_else(|| Error::Undefined(name.to_string()))
    };
    let roots = roots.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    graph.summarize(graph.settle(&roots, &|_| None)?)
}

/// As [`Closure::key`], but a definition that `label` names counts by that label alone.
pub fn labelled_key(program: &Program, roots: &[SymbolId], label: Label) -> Result<Hash, Error> {
    let label = |id| label(program.first_copy(id));
    Ok(Graph::of(program).settle(roots, &label)?.key)
}

/// Whether a symbol's name says that it is the toolchain's own.
pub fn is_of_sysroot(symbol: &str) -> bool {
    names::sysroot_crates(symbol).is_some()
}

type Label<'a> = &'a dyn Fn(SymbolId) -> Option<Hash>;

impl Closure {
    /// Every function and global that is reached.
    pub fn symbols(&self) -> &[SymbolId] {
        &self.reached
    }

    /// The reached functions that the user or a library wrote, as demangled name and body hash,
    /// sorted. Instances of one generic can share a name. A hash covers the body, its constants
    /// and its callees' names. It is for naming an edit: only `key` says that nothing changed.
    pub fn functions(&self, program: &Program) -> Vec<(Arc<str>, Hash)> {
        let graph = Graph::of(program);
        // Each codegen unit has its own copy of an inline function.
        let mut seen = FxHashSet::default();
        let mut functions: Vec<_> = (self.own_functions(graph))
            .filter(|&(id, _)| seen.insert(&program.symbol(id).name))
            .map(|(id, node)| {
                (
                    program.symbol(id).demangled().clone(),
                    graph.body(id, node).hash,
                )
            })
            .collect();
        functions.sort_by(|a, b| (&a.0, a.1.as_bytes()).cmp(&(&b.0, b.1.as_bytes())));
        functions
    }

    /// What the side's own code calls, sorted. That takes in what `core` calls for it: a function
    /// that it passes by name, or a trait's method. `is_foreign` names code that is not its own.
    pub fn callees(&self, program: &Program, is_foreign: impl Fn(&str) -> bool) -> Vec<Called> {
        let graph = Graph::of(program);
        let mut callees = Vec::new();
        for &id in &self.reached {
            let Ok(node) = graph.node(id) else { continue };
            let name = program.symbol(id).demangled();
            let is_of_core = name.trim_start_matches(['<', '&']).starts_with("core::")
                && !name.contains(" as alloc::")
                || name.contains(" as core::ops::function::Fn");
            if node.is_std && !is_of_core || is_foreign(name) {
                continue;
            }
            for &(Edge::Symbol(target) | Edge::PanicLocation(target)) in &node.edges {
                if graph.is_function(target) && !is_foreign(program.symbol(target).demangled()) {
                    callees.push(Called {
                        name: program.symbol(target).demangled().clone(),
                        is_direct: !node.is_std,
                    });
                }
            }
        }
        callees.sort_unstable();
        callees.dedup();
        callees
    }

    /// The files of the source positions that the code can use for more than a panic.
    pub fn located_files<'p>(&self, program: &'p Program) -> Vec<&'p [u8]> {
        let graph = Graph::of(program);
        let nodes = self.reached.iter().filter_map(|&id| graph.node(id).ok());
        let file = |edge: &Edge| match *edge {
            Edge::Symbol(target) if !graph.is_function(target) => graph.location_file(target),
            _ => None,
        };
        nodes
            .flat_map(|node| &node.edges)
            .filter_map(file)
            .collect()
    }

    /// The constants of those functions, for test generators.
    pub fn dictionary(&self, program: &Program) -> Dictionary {
        let graph = Graph::of(program);
        Dictionary::new(graph, self.own_functions(graph))
    }

    fn own_functions<'p>(&self, graph: Graph<'p>) -> impl Iterator<Item = (SymbolId, &'p Node)> {
        let nodes = self
            .reached
            .iter()
            .filter_map(move |&id| Some((id, graph.node(id).ok()?)));
        nodes.filter(|(_, node)| node.own_function)
    }
}

/// What a program remembers between closures, by symbol before linking.
pub(crate) struct Analysis {
    digests: Vec<Lazy<Digest>>,
    nodes: Vec<Lazy<Node>>,
    implicit: OnceLock<Implicit>,
}

type Lazy<T> = OnceLock<Box<Result<T, Error>>>;

#[derive(Clone, Copy)]
struct Graph<'p> {
    program: &'p Program,
    analysis: &'p Analysis,
}

/// The ways in which code can reach further than its references show.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Reach {
    /// It can read where a panic happened, through a hook.
    panic_locations: bool,
    /// Code that we cannot see can call an export by name.
    exports: bool,
}

struct Walk {
    key: Hash,
    reached: Vec<SymbolId>,
    reach: Reach,
}

impl<'p> Graph<'p> {
    fn of(program: &'p Program) -> Self {
        let analysis = program.analysis.get_or_init(|| Analysis {
            digests: (0..program.symbol_count())
                .map(|_| OnceLock::new())
                .collect(),
            nodes: (0..program.symbol_count())
                .map(|_| OnceLock::new())
                .collect(),
            implicit: OnceLock::new(),
        });
        Graph { program, analysis }
    }

    fn implicit(self) -> &'p Implicit {
        self.analysis.implicit.get_or_init(|| Implicit::new(self))
    }

    fn digest(self, id: SymbolId) -> Result<&'p Digest, Error> {
        force(&self.analysis.digests[id.index()], || {
            let module = self.program.locate(id).0;
            Digest::new(module, self.program.symbol(id)).map_err(|fault| module.error(fault))
        })
    }

    fn node(self, id: SymbolId) -> Result<&'p Node, Error> {
        force(&self.analysis.nodes[id.index()], || Node::new(self, id))
    }

    /// The definition in a user module that the linker takes for a symbol.
    fn user_definition(self, id: SymbolId) -> Option<SymbolId> {
        let linked = self.program.link(id);
        let found =
            self.program.origin(linked) == Origin::User && self.program.symbol(linked).defined;
        found.then_some(linked)
    }

    fn is_function(self, id: SymbolId) -> bool {
        self.program.symbol(id).kind == SymbolKind::Function
    }

    fn settle(self, roots: &[SymbolId], label: Label) -> Result<Walk, Error> {
        let mut reach = self.implicit().reach;
        loop {
            let walk = self.walk(roots, reach, label)?;
            if walk.reach == reach {
                return Ok(walk);
            }
            reach = walk.reach;
        }
    }

    /// Hashes what is reached under `assumed`, and finds out whether that was enough.
    fn walk(self, roots: &[SymbolId], assumed: Reach, label: Label) -> Result<Walk, Error> {
        const ERASED: u32 = u32::MAX;
        let implicit = self.implicit();
        let mut numbers = FxHashMap::with_capacity_and_hasher(128, Default::default());
        let mut reached = Vec::new();
        let mut number = |id, reached: &mut Vec<SymbolId>| {
            *numbers.entry(id).or_insert_with(|| {
                reached.push(id);
                reached.len() as u32 - 1
            })
        };
        let mut bytes = Vec::with_capacity(8192);
        bytes.extend([u8::from(assumed.panic_locations), u8::from(assumed.exports)]);
        let named = if assumed.exports {
            &implicit.with_exports
        } else {
            &implicit.always
        };
        bytes.extend(named.hash.as_bytes());
        bytes.extend(roots.len().to_le_bytes());
        for &root in roots.iter().chain(&named.symbols) {
            bytes.extend(number(root, &mut reached).to_le_bytes());
        }
        let mut reach = assumed;
        let mut next = 0;
        while let Some(&id) = reached.get(next) {
            next += 1;
            if let Some(label) = label(id) {
                bytes.extend(label.as_bytes());
                continue;
            }
            let node = self.node(id)?;
            reach.panic_locations |= node.reach.panic_locations;
            reach.exports |= node.reach.exports;
            bytes.extend(node.hash.as_bytes());
            for edge in &node.edges {
                let target = match *edge {
                    Edge::PanicLocation(_) if !assumed.panic_locations => ERASED,
                    Edge::PanicLocation(id) | Edge::Symbol(id) => number(id, &mut reached),
                };
                bytes.extend(target.to_le_bytes());
            }
        }
        Ok(Walk {
            key: blake3::hash(&bytes),
            reached,
            reach,
        })
    }

    fn summarize(self, Walk { key, reached, .. }: Walk) -> Result<Closure, Error> {
        let mut effects = Effects::default();
        let (mut undefined, mut namesakes) = (Vec::new(), Vec::new());
        if self.implicit().has_assembly {
            effects.outside.push("module assembly".into());
        }
        for &id in &reached {
            let node = self.node(id)?;
            let name = || self.program.symbol(id).demangled().to_string();
            match node.effect {
                Effect::Harmless => {}
                Effect::HashSeeds => effects.hash_seeds = true,
                Effect::Prints => effects.prints = true,
                Effect::Exits => effects.exits = true,
                Effect::Dispatch => effects.dispatches = true,
                Effect::MutableStatic => effects.mutable_statics.push(name()),
                Effect::Assembly => effects.outside.push("inline assembly".into()),
                Effect::Outside => effects.outside.push(name()),
            }
            if node.undefined {
                undefined.push(self.program.symbol(id).name.to_string());
            }
            namesakes.extend(node.namesakes.iter().map(|name| name.to_string()));
        }
        for list in [
            &mut effects.outside,
            &mut effects.mutable_statics,
            &mut undefined,
            &mut namesakes,
        ] {
            list.sort_unstable();
            list.dedup();
        }
        Ok(Closure {
            key,
            effects,
            undefined,
            namesakes,
            reached,
        })
    }
}

fn force<T>(cell: &Lazy<T>, compute: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    (**cell.get_or_init(|| Box::new(compute())))
        .as_ref()
        .map_err(Error::clone)
}
