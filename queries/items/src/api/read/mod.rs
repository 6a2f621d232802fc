//! Reads the JSON of `rustdoc --document-private-items --document-hidden-items`.
//!
//! The format has a new version in most releases, yet the parts read here seldom move. So any version
//! is tried, and a missing field or an unknown kind of item or type refuses the whole document.

mod constants;
mod json;
mod types;

pub use json::Unreadable;

use super::exports::{self, Declared};
use super::{
    Api, Definition, Field, Head, Impl, ItemPath, Kind, Signature, Slot, Target, Type, Variant,
};
use constants::Constants;
use json::{Document, Id, Item, Read, field, flag, ids, list, tagged, text, unknown, unraw};
use serde_json::Value;
use std::cell::Cell;
use std::collections::BTreeMap;
use types::{Scope, numbered, parameter_names};

impl Api {
    /// `renamed` has the names that `use .. as` gives, as rustdoc leaves out private imports.
    pub fn read(json: &[u8], renamed: &[&str]) -> Result<Api, Unreadable> {
        let document: Document =
            serde_json::from_slice(json).map_err(|error| Unreadable(error.to_string()))?;
        if !document.includes_private {
            return Err(Unreadable("it has no private items".into()));
        }
        let mut reader = Reader {
            document: &document,
            constants: Constants::of(&document, renamed),
            own: BTreeMap::new(),
            parts_left: Cell::new(0),
        };
        reader.place(document.root, Vec::new())?;
        reader.api()
    }
}

struct Reader<'a> {
    document: &'a Document,
    constants: Constants<'a>,
    /// The items that modules and enums declare.
    own: BTreeMap<Id, Target>,
    parts_left: Cell<usize>,
}

impl<'a> Reader<'a> {
    fn item(&self, id: Id) -> Read<&'a Item> {
        let found = self.document.index.get(&id);
        found.ok_or_else(|| Unreadable(format!("it has no item {id}")))
    }

    /// Notes where an item is declared, and where the items inside it are.
    fn place(&mut self, id: Id, path: ItemPath) -> Read<()> {
        let (tag, inner) = tagged(&self.item(id)?.inner)?;
        let target = Target {
            kind: kind(tag)?,
            path: path.clone(),
            is_foreign: false,
        };
        if self.own.insert(id, target).is_some() {
            return Err(Unreadable(format!("item {id} is declared twice")));
        }
        let children = match tag {
            "module" => ids(inner, "items")?,
            "enum" => ids(inner, "variants")?,
            _ => Vec::new(),
        };
        for child in children {
            let item = self.item(child)?;
            if !matches!(tagged(&item.inner)?.0, "use" | "extern_crate" | "impl") {
                self.place(child, [&path[..], &[item.name()]].concat())?;
            }
        }
        Ok(())
    }

    fn api(&self) -> Read<Api> {
        let mut api = Api::default();
        let mut namespaces = BTreeMap::new();
        for (&id, target) in &self.own {
            let item = self.item(id)?;
            let (tag, inner) = tagged(&item.inner)?;
            let path = target.path.clone();
            match target.kind {
                Kind::Module => {
                    namespaces.insert(path, self.declared(&ids(inner, "items")?)?);
                }
                Kind::Type | Kind::Alias | Kind::Trait => {
                    if tag == "enum" {
                        namespaces.insert(path.clone(), self.declared(&ids(inner, "variants")?)?);
                    }
                    api.definitions.insert(path, self.definition(item, target)?);
                }
                Kind::Function | Kind::Constant | Kind::Static => {
                    if item.has_attribute("no_mangle") || item.has_attribute("export_name") {
                        api.symbols.insert(path.clone());
                    }
                    api.values
                        .insert(path, self.signature(item, &Scope::new())?);
                }
                Kind::Variant | Kind::Macro => {}
            }
        }
        api.modules = exports::modules(namespaces);
        for item in self.document.index.values() {
            if let ("impl", inner) = tagged(&item.inner)?
                && item.crate_id == 0
                // A copy, for one type, of an impl for every type.
                && field(inner, "blanket_impl")?.is_null()
            {
                api.impls.push(self.block(item, inner)?);
            }
        }
        Ok(api)
    }

    fn declared(&self, children: &[Id]) -> Read<Declared> {
        let mut declared = Declared::default();
        for id in children {
            let item = self.item(*id)?;
            match tagged(&item.inner)? {
                ("impl", _) => {}
                ("use", import) => {
                    let target = self.imported(import)?;
                    if !flag(import, "is_glob")? {
                        declared.add(unraw(text(import, "name")?), target, item.is_public());
                    } else if item.is_public() {
                        declared.globs.push(target);
                    }
                }
                ("extern_crate", import) => {
                    // Releases disagree on which of the two fields is the new name.
                    let names = ["name", "rename"].map(|key| import[key].as_str());
                    let name = item.name();
                    let real = names.into_iter().flatten().find(|other| *other != name);
                    let target = foreign(Kind::Module, vec![real.unwrap_or(&name).into()]);
                    declared.add(name, target, item.is_public());
                }
                _ => declared.add(item.name(), self.own[id].clone(), item.is_public()),
            }
        }
        Ok(declared)
    }

    fn imported(&self, import: &Value) -> Read<Target> {
        let id = field(import, "id")?.as_u64();
        if let Some(own) = id.and_then(|id| self.own.get(&id)) {
            return Ok(own.clone());
        }
        if let Some(summary) = id.and_then(|id| self.document.paths.get(&id)) {
            return Ok(foreign(kind(&summary.kind)?, summary.path.clone()));
        }
        // A primitive type has no id.
        let path = text(import, "source")?.split("::").map(unraw);
        Ok(foreign(Kind::Type, path.collect()))
    }

    fn definition(&self, item: &Item, target: &Target) -> Read<Definition> {
        let (tag, inner) = tagged(&item.inner)?;
        let mut scope = Scope::new();
        if target.kind == Kind::Type {
            scope.insert(
                "Self",
                Type::new(Head::Own(target.path.clone()), Vec::new()),
            );
        }
        let mut definition = Definition {
            kind: target.kind,
            parameters: Vec::new(),
            bounds: Vec::new(),
            conditions: Vec::new(),
            fields: Vec::new(),
            variants: Vec::new(),
            has_integer_repr: item.has_integer_repr(),
            members: Vec::new(),
            aliased: None,
        };
        if tag != "extern_type" {
            let generics = field(inner, "generics")?;
            scope.extend(numbered(&parameter_names(generics)?, Slot::Outer));
            definition.parameters = self.parameters(generics, &scope)?;
            definition.bounds = self.generics(generics, &scope)?;
            definition.conditions = self.conditions(generics, &scope)?;
        }
        match tag {
            "struct" => definition.fields = self.fields(field(inner, "kind")?, "", &scope)?,
            "union" => definition.fields = self.listed(&ids(inner, "fields")?, "", &scope)?,
            "enum" => self.add_variants(&ids(inner, "variants")?, &scope, &mut definition)?,
            "type_alias" => definition.aliased = Some(self.whole(field(inner, "type")?, &scope)?),
            "trait" => {
                let supertraits = self.whole_bounds(inner, &scope)?;
                definition.bounds.extend(supertraits);
                definition.members = self.members(inner, &scope)?;
            }
            _ => {}
        }
        Ok(definition)
    }

    fn add_variants(&self, ids: &[Id], scope: &Scope, definition: &mut Definition) -> Read<()> {
        let mut next = 0i128;
        for id in ids {
            let item = self.item(*id)?;
            let variant = field(&item.inner, "variant")?;
            let explicit = field(variant, "discriminant")?;
            if !explicit.is_null() {
                let value = text(explicit, "value")?;
                let wrapped = value.parse::<u128>().map(u128::cast_signed);
                next = wrapped.or(value.parse()).map_err(|_| unknown(value))?;
            }
            let prefix = format!("{}.", item.name());
            let fields = self.fields(field(variant, "kind")?, &prefix, scope)?;
            definition.fields.extend(fields);
            definition.variants.push(Variant {
                name: item.name(),
                discriminant: next,
            });
            next = next.wrapping_add(1);
        }
        Ok(())
    }

    /// Those of a struct or a variant.
    fn fields(&self, shape: &Value, prefix: &str, scope: &Scope) -> Read<Vec<Field>> {
        let ids = match tagged(shape)? {
            ("unit" | "plain", Value::Null) => Vec::new(),
            ("tuple", _) => ids(shape, "tuple")?,
            ("plain" | "struct", named) if !flag(named, "has_stripped_fields")? => {
                ids(named, "fields")?
            }
            (other, _) => return Err(unknown(other)),
        };
        self.listed(&ids, prefix, scope)
    }

    fn listed(&self, ids: &[Id], prefix: &str, scope: &Scope) -> Read<Vec<Field>> {
        let read = |id: &Id| {
            let item = self.item(*id)?;
            Ok(Field {
                name: format!("{prefix}{}", item.name()),
                public: item.is_public(),
                held: self.whole(field(&item.inner, "struct_field")?, scope)?,
            })
        };
        ids.iter().map(read).collect()
    }

    fn block(&self, item: &Item, inner: &Value) -> Read<Impl> {
        let generics = field(inner, "generics")?;
        let declared = parameter_names(generics)?;
        let (self_type, implemented) = self.header(inner, &mut numbered(&declared, Slot::Outer))?;
        let used = Vec::from_iter([self_type].iter().chain(&implemented).flat_map(Type::slots));
        let mut places = Vec::from_iter(0..declared.len());
        places.sort_by_key(|&place| {
            let first_use = used.iter().position(|it| *it == Slot::Outer(place));
            first_use.unwrap_or(usize::MAX)
        });
        let names = Vec::from_iter(places.into_iter().map(|place| declared[place]));
        let mut scope = numbered(&names, Slot::Outer);
        let (self_type, implemented) = self.header(inner, &mut scope)?;
        let provided = list(inner, "provided_trait_methods")?.iter();
        Ok(Impl {
            provided: provided.filter_map(Value::as_str).map(unraw).collect(),
            self_type,
            implemented,
            is_negative: flag(inner, "is_negative")?,
            is_derived: item.has_attribute("automatically_derived"),
            bounds: self.generics(generics, &scope)?,
            conditions: self.conditions(generics, &scope)?,
            members: self.members(inner, &scope)?,
        })
    }

    /// An impl's type, which becomes the scope's `Self`, and its trait.
    fn header(&self, block: &Value, scope: &mut Scope) -> Read<(Type, Option<Type>)> {
        let self_type = self.whole(field(block, "for")?, scope)?;
        scope.insert("Self", self_type.clone());
        let implemented = match field(block, "trait")? {
            Value::Null => None,
            path => Some(self.named(path, scope)?),
        };
        Ok((self_type, implemented))
    }

    fn members(&self, owner: &Value, scope: &Scope) -> Read<Vec<Signature>> {
        let ids = ids(owner, "items")?.into_iter();
        ids.map(|id| self.signature(self.item(id)?, scope))
            .collect()
    }

    fn signature(&self, item: &Item, scope: &Scope) -> Read<Signature> {
        let (tag, inner) = tagged(&item.inner)?;
        let kind = kind(tag)?;
        let mut inputs = Vec::new();
        let mut parameters = Vec::new();
        let mut bounds = Vec::new();
        let mut conditions = Vec::new();
        let scope = &mut scope.clone();
        if matches!(kind, Kind::Function | Kind::Alias) {
            let generics = field(inner, "generics")?;
            scope.extend(numbered(&parameter_names(generics)?, Slot::Inner));
            parameters = self.parameters(generics, scope)?;
            bounds = self.generics(generics, scope)?;
            conditions = self.conditions(generics, scope)?;
        }
        if kind == Kind::Alias {
            bounds.extend(self.whole_bounds(inner, scope)?);
        }
        let output = if kind == Kind::Function {
            let written = field(inner, "sig")?;
            for input in list(written, "inputs")? {
                let name = unraw(input[0].as_str().unwrap_or_default());
                inputs.push((name, self.whole(&input[1], scope)?));
            }
            field(written, "output")?
        } else {
            field(inner, "type")?
        };
        Ok(Signature {
            name: item.name(),
            kind,
            public: item.is_public(),
            parameters,
            inputs,
            output: self.whole(output, scope)?,
            bounds,
            conditions,
        })
    }
}

fn kind(tag: &str) -> Read<Kind> {
    Ok(match tag {
        "module" | "extern_crate" => Kind::Module,
        "struct" | "enum" | "union" | "primitive" | "extern_type" => Kind::Type,
        "type_alias" | "assoc_type" => Kind::Alias,
        "trait" | "trait_alias" => Kind::Trait,
        "variant" => Kind::Variant,
        "function" => Kind::Function,
        "constant" | "assoc_const" => Kind::Constant,
        "static" => Kind::Static,
        "macro" | "proc_macro" | "proc_attribute" | "proc_derive" => Kind::Macro,
        other => return Err(unknown(other)),
    })
}

fn foreign(kind: Kind, path: ItemPath) -> Target {
    Target {
        kind,
        path,
        is_foreign: true,
    }
}
