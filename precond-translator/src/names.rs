//! From paths to definitions.

use crate::Module;
use crate::program::{Definition, LIBRARY, Program};
use std::collections::BTreeSet;

const LIBRARY_CRATES: [&str; 6] = ["vstd", "std", "core", "alloc", "builtin", "verus_builtin"];
/// The most imports followed for one name.
const IMPORT_LIMIT: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Namespace {
    Types,
    Values,
}

/// The names being looked up already, as imports may form cycles.
type Visiting = BTreeSet<(Module, String, Namespace)>;

impl Program {
    pub fn lookup(
        &self,
        module: &Module,
        path: &[String],
        namespace: Namespace,
    ) -> Option<Definition> {
        self.lookup_path(module, path, namespace, &mut Visiting::new())
    }

    fn lookup_path(
        &self,
        module: &Module,
        path: &[String],
        namespace: Namespace,
        visiting: &mut Visiting,
    ) -> Option<Definition> {
        let (last, before) = path.split_last()?;
        let library = vec![LIBRARY.to_string()];
        if before.is_empty() {
            return match last.as_str() {
                "crate" => Some(Definition::Module(Vec::new())),
                "self" => Some(Definition::Module(module.clone())),
                "super" => Some(Definition::Module(module.split_last()?.1.to_vec())),
                _ => self
                    .lookup_in(module, last, namespace, visiting)
                    .or_else(|| {
                        if LIBRARY_CRATES.contains(&last.as_str()) {
                            return Some(Definition::Library);
                        }
                        // A name that is imported from elsewhere is not vstd's.
                        let scope = self
                            .scopes
                            .get(module)
                            .filter(|scope| !scope.imports.contains_key(last))?;
                        let from_library =
                            self.lookup_in(&library, last, namespace, &mut visiting.clone());
                        from_library.or_else(|| self.choose(scope.borrowed.get(last), namespace))
                    }),
            };
        }
        match self.lookup_path(module, before, Namespace::Types, &mut visiting.clone())? {
            Definition::Module(outer) if last == "super" => {
                Some(Definition::Module(outer.split_last()?.1.to_vec()))
            }
            Definition::Module(outer) => self
                .lookup_in(&outer, last, namespace, visiting)
                .or_else(|| self.choose(self.scopes.get(&outer)?.borrowed.get(last), namespace)),
            Definition::Library => {
                let is_module =
                    namespace == Namespace::Types && last.starts_with(char::is_lowercase);
                self.lookup_in(&library, last, namespace, visiting)
                    .or(is_module.then_some(Definition::Library))
            }
            Definition::Datatype(id) => self.variant(id, last),
            _ => None,
        }
    }

    fn lookup_in(
        &self,
        module: &Module,
        name: &str,
        namespace: Namespace,
        visiting: &mut Visiting,
    ) -> Option<Definition> {
        let scope = self.scopes.get(module)?;
        if let Some(declared) = self.choose(scope.declared.get(name), namespace) {
            return Some(declared);
        }
        if LIBRARY_CRATES.contains(&name)
            || visiting.len() > IMPORT_LIMIT
            || !visiting.insert((module.clone(), name.into(), namespace))
        {
            return None;
        }
        if let Some(imported) = scope
            .imports
            .get(name)
            .and_then(|path| self.lookup_path(module, path, namespace, visiting))
        {
            return Some(imported);
        }
        // The first name of a glob's own path is not sought through the globs again.
        if scope
            .globs
            .iter()
            .any(|glob| glob.first().is_some_and(|first| first == name))
        {
            return None;
        }
        scope.globs.iter().find_map(|glob| {
            match self.lookup_path(module, glob, Namespace::Types, &mut visiting.clone())? {
                Definition::Module(source) => self.lookup_in(&source, name, namespace, visiting),
                Definition::Datatype(id) => self.variant(id, name),
                _ => None,
            }
        })
    }

    pub fn variant(&self, id: usize, name: &str) -> Option<Definition> {
        self.datatypes[id]
            .variants
            .iter()
            .position(|variant| variant.name == name)
            .map(|at| Definition::Variant(id, at))
    }

    fn choose(
        &self,
        definitions: Option<&Vec<Definition>>,
        namespace: Namespace,
    ) -> Option<Definition> {
        let is_value = |definition: &&Definition| matches!(definition, Definition::Function(_));
        let mut fitting = definitions?
            .iter()
            .filter(|definition| is_value(definition) == (namespace == Namespace::Values));
        let first = fitting.next()?;
        Some(if fitting.next().is_some() {
            Definition::Ambiguous
        } else {
            first.clone()
        })
    }
}
