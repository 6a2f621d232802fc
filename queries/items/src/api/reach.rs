//! Which items are public: those that the exports reach, by name or through signatures and fields.

use super::{Api, Head, Impl, ItemPath, Kind, Namespace, Signature, Type};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    /// The shortest public path of each type and trait that has one.
    pub type_paths: BTreeMap<ItemPath, ItemPath>,
    /// The same for each function, constant and static.
    pub value_paths: BTreeMap<ItemPath, ItemPath>,
    /// The types and traits that callers can hold or call, though perhaps not name.
    pub types: BTreeSet<ItemPath>,
    /// Whether callers can hold a `dyn Trait` or an `impl Trait`, which may be any of the crate's types.
    pub has_erased_types: bool,
}

impl Reach {
    pub fn of(api: &Api) -> Reach {
        let mut reach = Reach::default();
        for (target, public_path) in api.exports() {
            let path = target.path.clone();
            match target.kind {
                Kind::Module | Kind::Macro => {}
                Kind::Variant => {
                    reach.types.insert(path[..path.len() - 1].into());
                }
                kind if kind.namespace() == Namespace::Value => {
                    reach.value_paths.insert(path, public_path);
                }
                _ => {
                    reach.types.insert(path.clone());
                    reach.type_paths.insert(path, public_path);
                }
            }
        }
        for (path, value) in &api.values {
            if reach.value_paths.contains_key(path) || api.symbols.contains(path) {
                reach.add_signature(value);
            }
        }
        let mut definitions: Vec<_> = api.definitions.iter().collect();
        let mut impls: Vec<&Impl> = api.impls.iter().collect();
        loop {
            let before = reach.types.len();
            definitions.retain(|(path, definition)| {
                if !reach.types.contains(*path) {
                    return true;
                }
                let fields = definition.fields.iter().filter(|field| field.public);
                let held = fields.map(|field| &field.held).chain(&definition.aliased);
                held.chain(&definition.bounds).for_each(|it| reach.add(it));
                let members = definition.members.iter();
                members.for_each(|member| reach.add_signature(member));
                false
            });
            impls.retain(|block| {
                if !reach.has_impl(block) {
                    return true;
                }
                block.bounds.iter().for_each(|bound| reach.add(bound));
                let members = block.members.iter().filter(|member| member.public);
                members.for_each(|member| reach.add_signature(member));
                false
            });
            if reach.types.len() == before {
                return reach;
            }
        }
    }

    /// Whether callers can have every type and trait in the impl's header.
    pub fn has_impl(&self, block: &Impl) -> bool {
        let mut paths = block.header().flat_map(Type::own_paths);
        paths.all(|path| self.types.contains(path))
    }

    fn add_signature(&mut self, signature: &Signature) {
        for written in signature.types() {
            self.types.extend(written.own_paths().cloned());
        }
        // An erased argument is the caller's own, but one in a bound may be passed to a callback.
        self.add(&signature.output);
        signature.bounds.iter().for_each(|bound| self.add(bound));
    }

    fn add(&mut self, written: &Type) {
        self.types.extend(written.own_paths().cloned());
        self.has_erased_types |= written.all().any(|part| part.head == Head::Erased);
    }
}
