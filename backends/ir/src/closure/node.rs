//! One symbol as closures see it: its hash, its edges and its effect.

use std::sync::OnceLock;

use blake3::{Hash, Hasher};
use rustc_hash::FxHashSet;

use super::allowed::{self, Effect};
use super::{Graph, Reach, names};
use crate::{Error, Linkage, SymbolId, SymbolKind};

pub(super) struct Node {
    /// Covers the text, the number of edges, and the name where that matters.
    pub hash: Hash,
    pub edges: Vec<Edge>,
    pub effect: Effect,
    pub reach: Reach,
    pub undefined: bool,
    pub namesakes: Vec<&'static str>,
    /// It is a function that neither std nor the harness wrote.
    pub own_function: bool,
    pub is_std: bool,
    body: OnceLock<Body>,
}

#[derive(Clone, Copy)]
pub(super) enum Edge {
    Symbol(SymbolId),
    /// A `Location` that goes to nothing but panics.
    PanicLocation(SymbolId),
}

/// A function with the globals that it reaches without a call.
pub(super) struct Body {
    pub hash: Hash,
    pub globals: Vec<SymbolId>,
}

impl Node {
    pub fn new(graph: Graph, id: SymbolId) -> Result<Node, Error> {
        let program = graph.program;
        let (symbol, digest) = (program.symbol(id), graph.digest(id)?);
        let (name, harness) = (symbol.demangled(), program.is_harness(id));
        let is_std = names::is_std(symbol);
        let mut hasher = Hasher::new();
        hasher.update(digest.hash.as_bytes());

        // The runtime's hook only silences panics. An entry point may hold inlined user code.
        let in_runtime = harness && symbol.name != *name;
        let mut edges = Vec::with_capacity(digest.references.len());
        for (position, (reference, flow)) in digest.references.iter().enumerate() {
            let target = program.sibling(id, *reference);
            if in_runtime && allowed::is_panic_hook(program.symbol(target).demangled()) {
                hasher.update(&position.to_le_bytes());
                hash_text(&mut hasher, &program.symbol(target).name);
            } else if let Some(callees) = flow
                && !graph.is_function(target)
                && graph.only_panics(id, callees)?
                && graph.location_file(target).is_some()
            {
                edges.push(Edge::PanicLocation(target));
            } else {
                edges.push(Edge::Symbol(target));
            }
        }
        let definition = graph.user_definition(id);
        edges.extend(definition.filter(|&other| other != id).map(Edge::Symbol));
        hasher.update(&edges.len().to_le_bytes());

        let (mut effect, mut undefined, mut namesakes) = (Effect::Harmless, false, Vec::new());
        if definition.is_none() {
            hash_text(&mut hasher, &symbol.name);
            if let Some(crates) = names::sysroot_crates(&symbol.name) {
                effect = allowed::sysroot_effect(name);
                namesakes = crates
                    .into_iter()
                    .filter(|name| names::is_published(name))
                    .collect();
            } else if let Some(system) = allowed::system_effect(&symbol.name) {
                effect = system;
            } else {
                undefined = true;
                effect = if harness {
                    Effect::Harmless
                } else {
                    Effect::Outside
                };
            }
        } else if digest.mutable && symbol.defined {
            if symbol.linkage != Linkage::Private {
                hash_text(&mut hasher, name);
            }
            if !harness && !is_std && symbol.linkage != Linkage::Appending {
                effect = match graph.is_dispatch(id)? {
                    true => Effect::Dispatch,
                    false => Effect::MutableStatic,
                };
            }
        } else if digest.assembly {
            effect = Effect::Assembly;
        } else if symbol.kind == SymbolKind::Resolver {
            effect = Effect::Outside;
        }

        let unseen = digest.assembly || (undefined && !harness);
        let has_body = symbol.kind == SymbolKind::Function && symbol.defined;
        Ok(Node {
            hash: hasher.finalize(),
            edges,
            effect,
            reach: Reach {
                panic_locations: unseen
                    || allowed::is_panic_hook(name)
                    || (has_body && &**name == "__rustc::rust_begin_unwind"),
                // Beyond the allow-list std calls more of libc than we could list.
                exports: unseen || effect == Effect::Outside,
            },
            undefined,
            namesakes,
            own_function: has_body && !harness && !is_std,
            is_std,
            body: OnceLock::new(),
        })
    }
}

impl<'p> Graph<'p> {
    /// Whether a static is a lone function pointer whose first target, declared beside it, names
    /// it, and hands over to functions that do not. That is how code picks, once, the
    /// implementation that suits the processor.
    fn is_dispatch(self, id: SymbolId) -> Result<bool, Error> {
        let program = self.program;
        let targets = |from: SymbolId| {
            let references = self.digest(from)?.references.iter();
            let target = |(reference, _): &(_, _)| program.link(program.sibling(from, *reference));
            Ok::<Vec<_>, Error>(references.map(target).collect())
        };
        let parent = |id: SymbolId| Some(program.symbol(id).demangled().rsplit_once("::")?.0);
        let [first] = targets(id)?[..] else {
            return Ok(false);
        };
        let word = program.locate(id).0.pointer_size() as usize;
        let contents = program
            .global(id)
            .ok()
            .and_then(|it| it.initializer.as_ref());
        if contents.is_none_or(|contents| contents.bytes.len() != word)
            || !self.is_function(first)
            || parent(first) != parent(id)
        {
            return Ok(false);
        }
        let named = targets(first)?;
        for &next in named.iter().filter(|&&next| self.is_function(next)) {
            if targets(next)?.contains(&id) {
                return Ok(false);
            }
        }
        Ok(named.contains(&id))
    }
    pub(super) fn body(self, id: SymbolId, function: &'p Node) -> &'p Body {
        function.body.get_or_init(|| {
            let (mut hasher, mut globals) = (Hasher::new(), Vec::new());
            let (mut pending, mut seen) = (vec![function], FxHashSet::from_iter([id]));
            while let Some(node) = pending.pop() {
                hasher.update(node.hash.as_bytes());
                for &edge in &node.edges {
                    let Edge::Symbol(target) = edge else { continue };
                    if self.is_function(target) {
                        hash_text(&mut hasher, self.program.symbol(target).demangled());
                    } else if let Ok(global) = self.node(target) {
                        hasher.update(global.hash.as_bytes());
                        if seen.insert(target) {
                            globals.push(target);
                            pending.push(global);
                        }
                    }
                }
            }
            Body {
                hash: hasher.finalize(),
                globals,
            }
        })
    }
}

pub(super) fn hash_text(hasher: &mut Hasher, text: impl AsRef<str>) {
    hasher
        .update(&text.as_ref().len().to_le_bytes())
        .update(text.as_ref().as_bytes());
}
