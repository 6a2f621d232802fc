//! From paths to definitions.

use crate::Module;
use crate::cfg::Conditions;
use crate::program::{Binding, Definition, LIBRARY, Program, Scope};
use std::collections::BTreeSet;

const LIBRARY_CRATES: [&str; 6] = ["vstd", "std", "core", "alloc", "builtin", "verus_builtin"];
/// The most imports followed for one path.
const IMPORT_LIMIT: usize = 2000;
/// The longest chain of globs in which each one's module is found through the next.
const GLOB_LIMIT: usize = 16;

/// Verus's own functions, which have no definition in the library.
pub(crate) const BUILTINS: &str =
    "old add sub mul equal spec_eq ext_equal imply call_requires call_ensures";
/// What every module has, even one with a glob that we cannot read.
const PRELUDE: &str = "Option Some None Result Ok Err Box Vec String str \
    View DeepView Seq Set Map ISet IMap old";
/// The modules that a glob of `vstd`, or of its `arithmetic`, brings.
const MODULES: [(&str, &str); 2] = [
    (
        "vstd",
        "arithmetic array bits bytes calc_macro imap imap_lib iset iset_lib map map_lib math modes \
        multiset multiset_lib pervasive prelude relations seq seq_lib set set_lib slice string view",
    ),
    ("arithmetic", "div_mod logarithm mul power power2"),
];
/// The modules of vstd and std, by their last names, and what a glob of each brings.
const EXPORTS: [(&str, &str); 21] = [
    ("prelude builtin verus_builtin", BUILTINS),
    ("prelude pervasive", "arbitrary spec_affirm"),
    ("prelude view", "View DeepView"),
    ("prelude seq", "Seq"),
    ("prelude set", "Set"),
    ("prelude map", "Map"),
    ("prelude iset", "ISet"),
    ("prelude imap", "IMap"),
    ("math", "min max max3 abs clip add sub"),
    ("power", "pow"),
    ("power2", "pow2 is_pow2"),
    ("logarithm", "log"),
    ("bits", "low_bits_mask"),
    ("set_lib iset_lib", "set_int_range"),
    ("multiset", "Multiset"),
    ("collections", "HashMap HashSet BTreeMap BTreeSet VecDeque"),
    ("ops", "Range"),
    ("cmp", "Ordering"),
    ("marker", "PhantomData"),
    ("rc", "Rc"),
    ("sync", "Arc"),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Namespace {
    Types,
    Values,
}

/// The state of one lookup.
#[derive(Default)]
struct Search {
    /// The imports being followed already, as they may form cycles.
    following: BTreeSet<(Module, String)>,
    steps: usize,
}

/// What a name may mean in a module.
#[derive(Default)]
struct Meanings {
    all: Vec<Definition>,
    /// Whether one of them exists under every `cfg`.
    certain: bool,
    /// Whether a glob that we cannot read may bring the name.
    open: bool,
    /// Whether a glob's module has the name, but keeps it private.
    hidden: bool,
}

impl Meanings {
    fn add(&mut self, definition: Definition, certain: bool) {
        self.certain |= certain;
        if !self.all.contains(&definition) {
            self.all.push(definition);
        }
    }
}

impl Definition {
    /// Why a path with this meaning cannot be translated, if it is more than unknown.
    pub fn refusal(&self, path: &str) -> Option<String> {
        match self {
            Definition::Ambiguous(_) => Some(format!("`{path}` has several definitions")),
            Definition::PastLimit => Some(format!(
                "finding `{path}` is past the limit of {IMPORT_LIMIT} imports, \
                 or of {GLOB_LIMIT} globs that depend on one another"
            )),
            _ => None,
        }
    }
}

impl Program {
    pub fn lookup(
        &self,
        module: &Module,
        path: &[String],
        namespace: Namespace,
    ) -> Option<Definition> {
        let mut search = Search::default();
        let found = self.lookup_path(module, path, namespace, &mut search);
        if search.steps > IMPORT_LIMIT {
            return Some(Definition::PastLimit);
        }
        found
    }

    /// Finds each glob's module. One may be named through another, so this repeats until none changes.
    pub fn resolve_globs(&mut self) {
        for _ in 0..=GLOB_LIMIT {
            let mut changed = false;
            for id in 0..self.globs.len() {
                let glob = &self.globs[id];
                let source = self.lookup(&glob.module, &glob.path, Namespace::Types);
                let source = Some(match source {
                    None | Some(Definition::Unlisted) => Definition::Foreign,
                    Some(source) => source,
                });
                changed |= source != glob.source;
                self.globs[id].source = source;
            }
            if !changed {
                return;
            }
        }
        for glob in &mut self.globs {
            if !crate::program::in_library(&glob.module) {
                glob.source = Some(Definition::PastLimit);
            }
        }
    }

    pub fn variant(&self, id: usize, name: &str) -> Option<Definition> {
        self.datatypes[id]
            .variants
            .iter()
            .position(|variant| variant.name == name)
            .map(|at| Definition::Variant(id, at))
    }

    fn lookup_path(
        &self,
        module: &Module,
        path: &[String],
        namespace: Namespace,
        search: &mut Search,
    ) -> Option<Definition> {
        let (last, before) = path.split_last()?;
        if before.is_empty() {
            return match last.as_str() {
                "crate" => Some(Definition::Module(Vec::new())),
                "self" => Some(Definition::Module(module.clone())),
                "super" => Some(Definition::Module(module.split_last()?.1.to_vec())),
                _ => self.lookup_name(module, last, namespace, true, search),
            };
        }
        match self.lookup_path(module, before, Namespace::Types, search)? {
            Definition::Module(outer) if last == "super" => {
                Some(Definition::Module(outer.split_last()?.1.to_vec()))
            }
            Definition::Module(outer) => self.lookup_name(&outer, last, namespace, false, search),
            Definition::Library(_) => {
                let is_module =
                    namespace == Namespace::Types && last.starts_with(char::is_lowercase);
                self.of_library(last, namespace)
                    .or(is_module.then(|| Definition::Library(last.clone())))
            }
            Definition::Datatype(id) => self.variant(id, last),
            Definition::Ambiguous(_) => Some(Definition::Ambiguous(Vec::new())),
            unknown @ (Definition::Foreign | Definition::PastLimit) => Some(unknown),
            _ => None,
        }
    }

    /// A name in a module. One that `starts` its path may also be a crate, or the library's.
    fn lookup_name(
        &self,
        module: &Module,
        name: &str,
        namespace: Namespace,
        starts: bool,
        search: &mut Search,
    ) -> Option<Definition> {
        let scope = self.scopes.get(module)?;
        let mut meanings = self.meanings(module, name, namespace, search);
        if !meanings.certain {
            let library = self.of_library(name, namespace).filter(|_| starts);
            let is_implicit = lists(PRELUDE, name);
            let borrowed = fitting(scope.borrowed.get(name), namespace);
            if starts && namespace == Namespace::Types && LIBRARY_CRATES.contains(&name) {
                meanings.add(Definition::Library(name.into()), true);
            } else if let Some(library) = library.clone().filter(|_| is_implicit) {
                meanings.add(library, true);
            } else if meanings.all.is_empty() {
                borrowed.for_each(|binding| meanings.add(binding.target.clone(), true));
            } else {
                // Where the specification's constant is configured out, the code's counts.
                let is_shadowed = |conditions: &Conditions| {
                    let present = conditions | &scope.conditions;
                    fitting(scope.declared.get(name), namespace)
                        .any(|own| own.conditions.is_subset(&present))
                };
                borrowed
                    .filter(|it| namespace == Namespace::Values && !is_shadowed(&it.conditions))
                    .for_each(|binding| meanings.add(binding.target.clone(), false));
                if meanings.open {
                    meanings.add(Definition::Foreign, false);
                }
            }
            // A forgotten import is forgiven, unless the name may be something else.
            if meanings.all.is_empty() {
                return match meanings.open || meanings.hidden {
                    true => Some(Definition::Unlisted),
                    false => library,
                };
            }
        }
        match meanings.all.len() {
            _ if meanings.all.contains(&Definition::PastLimit) => Some(Definition::PastLimit),
            1 => meanings.all.pop(),
            _ => Some(Definition::Ambiguous(meanings.all)),
        }
    }

    /// What a module declares or imports by this name, and else what its globs bring.
    fn meanings(
        &self,
        module: &Module,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Meanings {
        let mut meanings = Meanings::default();
        // Each is a module, the innermost one that holds all that import from it on the way, and
        // whether the way is there under every `cfg`.
        let mut pending = vec![(module.clone(), module.clone(), true)];
        let mut seen = BTreeSet::new();
        while let Some(step) = pending.pop().filter(|_| search.steps <= IMPORT_LIMIT) {
            if !seen.insert(step.clone()) {
                continue;
            }
            let (module, importer, certain) = step;
            let Some(scope) = self.scopes.get(&module) else {
                meanings.open = true;
                continue;
            };
            let mut shadows = false;
            for binding in self.named(&module, scope, name, namespace, search) {
                let is_always = binding.conditions.is_subset(&scope.conditions);
                shadows |= is_always;
                if importer.starts_with(&binding.visible) {
                    meanings.add(binding.target, certain && is_always);
                } else {
                    meanings.hidden = true;
                }
            }
            let is_visible = |glob: &&Binding<usize>| importer.starts_with(&glob.visible);
            for glob in scope.globs.iter().filter(|_| !shadows).filter(is_visible) {
                search.steps += 1;
                let certain = certain && glob.conditions.is_subset(&scope.conditions);
                let (sources, certain) = match &self.globs[glob.target].source {
                    Some(Definition::Ambiguous(several)) => {
                        meanings.open |= several.is_empty();
                        (&several[..], false)
                    }
                    source => (source.as_slice(), certain),
                };
                for source in sources {
                    let found = match source {
                        Definition::Module(source) => {
                            let shared = importer.iter().zip(&module).take_while(|(a, b)| a == b);
                            let importer = shared.map(|(step, _)| step.clone()).collect();
                            pending.push((source.clone(), importer, certain));
                            None
                        }
                        Definition::Datatype(id) => self.variant(*id, name),
                        Definition::Library(source) => self.exported(source, name, namespace),
                        Definition::PastLimit => Some(Definition::PastLimit),
                        _ => {
                            meanings.open = true;
                            None
                        }
                    };
                    found.into_iter().for_each(|it| meanings.add(it, certain));
                }
            }
        }
        meanings
    }

    /// What a module declares by this name, and else what it imports by it.
    fn named(
        &self,
        module: &Module,
        scope: &Scope,
        name: &str,
        namespace: Namespace,
        search: &mut Search,
    ) -> Vec<Binding<Definition>> {
        let mut found: Vec<_> = fitting(scope.declared.get(name), namespace)
            .cloned()
            .collect();
        let key = (module.clone(), name.to_string());
        if found
            .iter()
            .any(|it| it.conditions.is_subset(&scope.conditions))
            || !search.following.insert(key.clone())
        {
            return found;
        }
        for import in scope.imports.get(name).into_iter().flatten() {
            search.steps += 1;
            let mut follow =
                |namespace| self.lookup_path(module, &import.target, namespace, search);
            let other = match namespace {
                Namespace::Types => Namespace::Values,
                Namespace::Values => Namespace::Types,
            };
            let target = match follow(namespace) {
                None | Some(Definition::Unlisted) => match follow(other) {
                    // It still hides the globs' names, though we cannot tell what it is.
                    None | Some(Definition::Library(_) | Definition::Unlisted) => {
                        Definition::Foreign
                    }
                    Some(_) => continue,
                },
                Some(target) => target,
            };
            found.push(Binding {
                target,
                visible: import.visible.clone(),
                conditions: import.conditions.clone(),
            });
        }
        search.following.remove(&key);
        // What was not read matters only if it may be the module's own meaning of the name.
        if found.is_empty()
            && fitting(scope.borrowed.get(name), namespace)
                .next()
                .is_none()
        {
            found.extend(fitting_unread(scope, name, namespace));
        }
        found
    }

    /// What a glob of one of the library's modules brings by this name.
    fn exported(&self, source: &str, name: &str, namespace: Namespace) -> Option<Definition> {
        let brings = |(homes, names): &(&str, &str)| lists(homes, source) && lists(names, name);
        if namespace == Namespace::Types && MODULES.iter().any(brings) {
            return Some(Definition::Library(name.into()));
        }
        EXPORTS
            .iter()
            .any(brings)
            .then(|| self.of_library(name, namespace))?
    }

    fn of_library(&self, name: &str, namespace: Namespace) -> Option<Definition> {
        let library = vec![LIBRARY.to_string()];
        let mut meanings = self.meanings(&library, name, namespace, &mut Search::default());
        meanings.all.pop()
    }
}

fn lists(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

fn fitting(
    bindings: Option<&Vec<Binding<Definition>>>,
    namespace: Namespace,
) -> impl Iterator<Item = &Binding<Definition>> {
    bindings.into_iter().flatten().filter(move |binding| {
        let is_value = matches!(
            binding.target,
            Definition::Function(_) | Definition::Builtin(_)
        );
        is_value == (namespace == Namespace::Values)
    })
}

fn fitting_unread(scope: &Scope, name: &str, namespace: Namespace) -> Option<Binding<Definition>> {
    scope
        .unread
        .contains(&(name.into(), namespace))
        .then(|| Binding {
            target: Definition::Foreign,
            visible: Vec::new(),
            conditions: Conditions::new(),
        })
}
