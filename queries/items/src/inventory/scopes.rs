//! What the paths outside function bodies may mean. MIR has resolved those inside.
//!
//! This ignores namespaces and privacy, so it gives every candidate rather than one answer. An
//! extra candidate adds an edge to the inventory, and never takes one away.

use super::standard::PRELUDE;
use crate::Digest;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

pub type ScopeId = usize;
/// An index among the declarations.
pub type ItemId = usize;

pub const ROOT: ScopeId = 0;

/// The most lookups that one path may take. Globs that import each other can need many.
const STEP_LIMIT: usize = 20_000;
/// The longest chain of imports that is followed.
const DEPTH_LIMIT: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path {
    /// Whether it starts with `::`.
    pub is_absolute: bool,
    pub segments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Module(ScopeId),
    /// A struct, an enum, a union, a trait or an alias.
    Type(ItemId),
    /// A function, a constant or a static.
    Value(ItemId),
    /// A variant or an associated item of a type.
    Member(ItemId),
    /// A type or a trait in a block. It is a part of the item around the block.
    Nested,
    /// An alias in a block, or a member of a type there. The item around it has all its edges.
    NestedAlias,
    /// A path into another crate, a primitive type or a generic parameter.
    Outside(Vec<String>),
    /// It may be anything.
    Unknown,
}

#[derive(Debug)]
pub enum Binding {
    Declared(Target),
    Imported(Path),
}

/// A module or a block.
#[derive(Debug, Default)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub is_block: bool,
    /// The path of the module that it is, or is in.
    pub module: Vec<String>,
    /// Each with the hash of its visibility.
    pub names: FxHashMap<String, Vec<(Binding, Digest)>>,
    pub globs: Vec<(Path, Digest)>,
}

#[derive(Debug, Default)]
pub struct Resolution {
    pub targets: Vec<Target>,
    /// The visibility of each binding that competes with another, as that picks among them.
    pub visibilities: Vec<Digest>,
}

/// Paths into other crates.
pub type OutsidePaths = BTreeSet<Vec<String>>;

pub struct Resolver<'a> {
    scopes: &'a [Scope],
    /// What a glob of another crate is known not to bring.
    absent: &'a OutsidePaths,
    /// What one has been taken to bring.
    pub guessed: OutsidePaths,
    /// The names of the crates that the side can name.
    crates: &'a [String],
    /// What the path of each glob means, by its scope and its index there.
    globs: FxHashMap<(ScopeId, usize), Vec<Target>>,
    /// The lookups that are under way.
    active: FxHashSet<(ScopeId, &'a str)>,
    visibilities: Vec<Digest>,
    steps: usize,
    /// Not while globs are resolved, or `use a::*` would go on to mean `a::a::*`, and so on.
    follows_outside_globs: bool,
}

/// The hash of the names in all modules, in whatever order they are written.
pub fn digest(scopes: &[Scope]) -> Digest {
    let mut all = BTreeSet::new();
    for scope in scopes.iter().filter(|scope| !scope.is_block) {
        for (name, bindings) in &scope.names {
            for (binding, visibility) in bindings {
                let target = match binding {
                    Binding::Imported(path) => Digest::of(path),
                    Binding::Declared(Target::Outside(path)) => Digest::of(path),
                    Binding::Declared(own) => Digest::of(&std::mem::discriminant(own)),
                };
                all.insert(Digest::of(&(&scope.module, name, target, visibility)));
            }
        }
        all.extend(
            scope
                .globs
                .iter()
                .map(|glob| Digest::of(&(&scope.module, glob))),
        );
    }
    Digest::of(&all)
}

impl<'a> Resolver<'a> {
    pub fn new(scopes: &'a [Scope], crates: &'a [String], absent: &'a OutsidePaths) -> Self {
        let mut resolver = Resolver {
            scopes,
            absent,
            guessed: OutsidePaths::new(),
            crates,
            globs: FxHashMap::default(),
            active: FxHashSet::default(),
            visibilities: Vec::new(),
            steps: 0,
            follows_outside_globs: false,
        };
        resolver.resolve_globs();
        resolver.follows_outside_globs = true;
        resolver
    }

    /// A glob's own path may come from another glob, so this repeats until nothing changes.
    fn resolve_globs(&mut self) {
        const ROUNDS: usize = 8;
        for round in 1..=ROUNDS {
            let mut is_stable = true;
            for (scope, found) in self.scopes.iter().enumerate() {
                for (index, (path, _)) in found.globs.iter().enumerate() {
                    self.steps = 0;
                    let mut targets = self.path(scope, path, true);
                    if self.globs.get(&(scope, index)) != Some(&targets) {
                        is_stable = false;
                        if round == ROUNDS {
                            targets.push(Target::Unknown);
                        }
                        self.globs.insert((scope, index), targets);
                    }
                }
            }
            if is_stable {
                return;
            }
        }
    }

    pub fn resolve(&mut self, scope: ScopeId, path: &'a Path) -> Resolution {
        self.steps = 0;
        self.visibilities.clear();
        let targets = self.path(scope, path, false);
        let visibilities = std::mem::take(&mut self.visibilities);
        Resolution {
            visibilities: if targets.len() > 1 {
                visibilities
            } else {
                Vec::new()
            },
            targets,
        }
    }

    fn path(&mut self, scope: ScopeId, path: &'a Path, is_import: bool) -> Vec<Target> {
        let Some((first, rest)) = path.segments.split_first() else {
            // The 2015 edition's `use ::*`.
            return vec![Target::Module(ROOT)];
        };
        let mut targets = match first.as_str() {
            "crate" => vec![Target::Module(ROOT)],
            "self" | "super" => self.member(&Target::Module(self.module_of(scope)), first),
            _ if path.is_absolute => Vec::new(),
            _ => self.lexical(scope, first),
        };
        let is_keyword = ["crate", "self", "super"].contains(&first.as_str());
        // In the 2015 edition, these start at the crate root.
        if !is_keyword && (path.is_absolute || is_import) {
            targets.extend(self.lookup(ROOT, first));
        }
        // After `extern crate self as name` at the root, every module can use that name.
        let mut at_root = self.scopes[ROOT].names.get(first).into_iter().flatten();
        if at_root.any(|(it, _)| matches!(it, Binding::Declared(Target::Module(ROOT)))) {
            targets.push(Target::Module(ROOT));
        }
        let is_ambient = PRELUDE.contains(&first.as_str()) || self.is_crate(first);
        let is_shadowed = !path.is_absolute && self.is_declared(scope, first);
        if targets.is_empty() || is_ambient && !is_shadowed {
            targets.push(Target::Outside(vec![first.clone()]));
        }
        for name in rest {
            targets = unique(targets)
                .iter()
                .flat_map(|it| self.member(it, name))
                .collect();
        }
        unique(targets)
    }

    fn is_crate(&self, name: &str) -> bool {
        super::standard::CRATES.contains(&name) || self.crates.iter().any(|it| it == name)
    }

    /// Whether a type of that name surely hides the prelude's. A module does not hide a primitive.
    fn is_declared(&self, scope: ScopeId, name: &str) -> bool {
        self.lexical_scopes(scope)
            .any(|it| self.declares_type(it, name))
    }

    fn declares_type(&self, scope: ScopeId, name: &str) -> bool {
        let mut bindings = self.scopes[scope].names.get(name).into_iter().flatten();
        bindings.any(|(it, _)| matches!(it, Binding::Declared(Target::Type(_) | Target::Nested)))
    }

    /// The blocks around a place, and then its module.
    fn lexical_scopes(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> + use<'a> {
        let scopes = self.scopes;
        std::iter::successors(Some(scope), move |&it| {
            scopes[it].parent.filter(|_| scopes[it].is_block)
        })
    }

    fn module_of(&self, scope: ScopeId) -> ScopeId {
        self.lexical_scopes(scope).last().unwrap_or(scope)
    }

    fn lexical(&mut self, scope: ScopeId, name: &'a str) -> Vec<Target> {
        let mut targets = Vec::new();
        for scope in self.lexical_scopes(scope) {
            targets.extend(self.lookup(scope, name));
            if self.declares_type(scope, name) {
                break;
            }
        }
        targets
    }

    fn member(&mut self, target: &Target, name: &'a str) -> Vec<Target> {
        match (target, name) {
            (_, "self") => vec![target.clone()],
            (Target::Module(module), "super") => {
                let parent = self.scopes[*module].parent.unwrap_or(ROOT);
                vec![Target::Module(self.module_of(parent))]
            }
            (Target::Module(module), _) => self.lookup(*module, name),
            (Target::Type(item) | Target::Member(item), _) => vec![Target::Member(*item)],
            (Target::Value(_), _) => Vec::new(),
            (Target::Nested | Target::NestedAlias, _) => vec![Target::NestedAlias],
            (Target::Unknown, _) => vec![Target::Unknown],
            (Target::Outside(path), _) => {
                vec![Target::Outside([path, &[name.into()][..]].concat())]
            }
        }
    }

    fn lookup(&mut self, scope: ScopeId, name: &'a str) -> Vec<Target> {
        self.steps += 1;
        if self.steps > STEP_LIMIT || self.active.len() > DEPTH_LIMIT {
            return vec![Target::Unknown];
        }
        let found = &self.scopes[scope];
        let bindings = found.names.get(name).map_or(&[][..], Vec::as_slice);
        let mut targets = Vec::new();
        for (binding, visibility) in bindings {
            self.visibilities.push(*visibility);
            if let Binding::Declared(target) = binding {
                targets.push(target.clone());
            }
        }
        // An import never resolves through itself.
        if !self.active.insert((scope, name)) {
            return targets;
        }
        for (binding, _) in bindings {
            if let Binding::Imported(path) = binding {
                targets.extend(self.path(scope, path, true));
            }
        }
        // What is named here hides what a glob brings, if it is sure to be in the same namespace.
        let is_settled =
            self.declares_type(scope, name) || matches!(targets[..], [Target::Type(_)]);
        if !is_settled {
            targets.extend(self.through_globs(scope, name));
        }
        self.active.remove(&(scope, name));
        unique(targets)
    }

    fn through_globs(&mut self, scope: ScopeId, name: &'a str) -> Vec<Target> {
        let mut targets = Vec::new();
        for (index, (_, visibility)) in self.scopes[scope].globs.iter().enumerate() {
            let count = targets.len();
            for source in self.globs.get(&(scope, index)).cloned().unwrap_or_default() {
                match source {
                    // An enum's variants are never types, and MIR names their enum.
                    Target::Type(_) | Target::Member(_) | Target::Nested | Target::NestedAlias => {}
                    Target::Outside(_) if !self.follows_outside_globs => {}
                    Target::Outside(mut path) => {
                        path.push(name.into());
                        if !self.absent.contains(&path) {
                            self.guessed.insert(path.clone());
                            targets.push(Target::Outside(path));
                        }
                    }
                    _ => targets.extend(self.member(&source, name)),
                }
            }
            if targets.len() > count {
                self.visibilities.push(*visibility);
            }
        }
        targets
    }
}

fn unique(mut targets: Vec<Target>) -> Vec<Target> {
    if targets.len() > 1 {
        let mut seen = FxHashSet::default();
        targets.retain(|target| seen.insert(target.clone()));
    }
    targets
}
