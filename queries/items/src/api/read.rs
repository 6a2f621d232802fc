//! Reads the JSON of `rustdoc --document-private-items --document-hidden-items`.
//!
//! The format has a new version in most releases, yet the parts read here seldom move. So any version
//! is tried, and a missing field or an unknown kind of item or type refuses the whole document.

use super::exports::{self, Declared};
use super::{Api, Definition, Field, Head, Impl, ItemPath, Kind, Signature, Target, Type, Variant};
use serde::Deserialize;
use serde_json::Value;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

/// The most parts of one type. Aliases of aliases can double them at each step.
const PART_LIMIT: usize = 400;

const INTEGERS: [&str; 12] = [
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Why a document was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable(String);

type Read<T> = Result<T, Unreadable>;
type Id = u64;
/// What `Self` and the parameters of an alias stand for.
type Scope<'a> = HashMap<&'a str, Type>;

#[derive(Deserialize)]
struct Document {
    root: Id,
    includes_private: bool,
    index: BTreeMap<Id, Item>,
    paths: HashMap<Id, Summary>,
}

#[derive(Deserialize)]
struct Item {
    crate_id: u64,
    name: Option<String>,
    visibility: Value,
    attrs: Vec<Value>,
    inner: Value,
}

#[derive(Deserialize)]
struct Summary {
    crate_id: u64,
    path: ItemPath,
    kind: String,
}

impl Api {
    pub fn read(json: &[u8]) -> Result<Api, Unreadable> {
        let document: Document =
            serde_json::from_slice(json).map_err(|error| Unreadable(error.to_string()))?;
        if !document.includes_private {
            return Err(Unreadable("it has no private items".into()));
        }
        let mut reader = Reader {
            document: &document,
            own: BTreeMap::new(),
            parts_left: Cell::new(0),
        };
        reader.place(document.root, Vec::new())?;
        reader.api()
    }
}

struct Reader<'a> {
    document: &'a Document,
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
            bounds: Vec::new(),
            fields: Vec::new(),
            variants: Vec::new(),
            has_integer_repr: item.has_integer_repr(),
            members: Vec::new(),
            aliased: None,
        };
        if tag != "extern_type" {
            definition.bounds = self.generics(field(inner, "generics")?, &scope)?;
        }
        match tag {
            "struct" => definition.fields = self.fields(field(inner, "kind")?, "", &scope)?,
            "union" => definition.fields = self.listed(&ids(inner, "fields")?, "", &scope)?,
            "enum" => self.add_variants(&ids(inner, "variants")?, &scope, &mut definition)?,
            "type_alias" => definition.aliased = Some(self.whole(field(inner, "type")?, &scope)?),
            "trait" => {
                self.parts_left.set(PART_LIMIT);
                let supertraits = self.bounds(list(inner, "bounds")?, &scope)?;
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
        let self_type = self.whole(field(inner, "for")?, &Scope::new())?;
        let scope = Scope::from([("Self", self_type.clone())]);
        let implemented = match field(inner, "trait")? {
            Value::Null => None,
            path => Some(self.named(path, &scope)?),
        };
        Ok(Impl {
            self_type,
            implemented,
            is_negative: flag(inner, "is_negative")?,
            is_derived: item.has_attribute("automatically_derived"),
            bounds: self.generics(field(inner, "generics")?, &scope)?,
            members: self.members(inner, &scope)?,
        })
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
        let mut bounds = Vec::new();
        if matches!(kind, Kind::Function | Kind::Alias) {
            bounds = self.generics(field(inner, "generics")?, scope)?;
        }
        if kind == Kind::Alias {
            bounds.extend(self.bounds(list(inner, "bounds")?, scope)?);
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
            inputs,
            output: self.whole(output, scope)?,
            bounds,
        })
    }

    /// The traits and types that a list of parameters and its `where` clause name.
    fn generics(&self, generics: &Value, scope: &Scope) -> Read<Vec<Type>> {
        let mut found = Vec::new();
        for parameter in list(generics, "params")? {
            self.parts_left.set(PART_LIMIT);
            if let ("type", inner) = tagged(field(parameter, "kind")?)? {
                found.extend(self.bounds(list(inner, "bounds")?, scope)?);
            }
        }
        for predicate in list(generics, "where_predicates")? {
            if let ("bound_predicate", inner) = tagged(predicate)? {
                found.push(self.whole(field(inner, "type")?, scope)?);
                found.extend(self.bounds(list(inner, "bounds")?, scope)?);
            }
        }
        Ok(found)
    }

    fn bounds(&self, bounds: &[Value], scope: &Scope) -> Read<Vec<Type>> {
        let traits = bounds.iter().filter_map(|bound| bound.get("trait_bound"));
        traits
            .map(|bound| self.named(field(bound, "trait")?, scope))
            .collect()
    }

    /// A type that is no part of another.
    fn whole(&self, written: &Value, scope: &Scope) -> Read<Type> {
        self.parts_left.set(PART_LIMIT);
        self.part(written, scope)
    }

    fn part(&self, written: &Value, scope: &Scope) -> Read<Type> {
        if written.is_null() {
            return Ok(Type::new(Head::Tuple, Vec::new()));
        }
        self.spend(1)?;
        let inside = |inner: &Value| Ok(vec![self.part(field(inner, "type")?, scope)?]);
        let (tag, inner) = tagged(written)?;
        let (head, parts) = match tag {
            "resolved_path" => return self.named(inner, scope),
            "pat" => return self.part(field(inner, "type")?, scope),
            "generic" => match scope.get(inner.as_str().unwrap_or_default()) {
                Some(meaning) => {
                    self.spend(meaning.all().count())?;
                    return Ok(meaning.clone());
                }
                None => (Head::Parameter, Vec::new()),
            },
            "primitive" => (Head::Primitive(text(written, tag)?.into()), Vec::new()),
            "borrowed_ref" => (Head::Reference, inside(inner)?),
            "raw_pointer" => (Head::RawPointer, inside(inner)?),
            "array" => {
                let length = constant(field(inner, "len")?);
                (Head::List, [inside(inner)?, vec![length]].concat())
            }
            "slice" => (Head::List, vec![self.part(inner, scope)?]),
            "tuple" => (Head::Tuple, self.each(list(written, tag)?, scope)?),
            "function_pointer" => {
                let signature = field(inner, "sig")?;
                let inputs = list(signature, "inputs")?.iter().map(|input| &input[1]);
                let all = inputs.chain([field(signature, "output")?]);
                (Head::FunctionPointer, self.each(all, scope)?)
            }
            "impl_trait" => (Head::Erased, self.bounds(list(written, tag)?, scope)?),
            "dyn_trait" => {
                let traits = list(inner, "traits")?.iter();
                let traits = traits.map(|bound| self.named(field(bound, "trait")?, scope));
                (Head::Erased, traits.collect::<Read<_>>()?)
            }
            "qualified_path" => {
                let mut parts = vec![self.part(field(inner, "self_type")?, scope)?];
                if let path @ Value::Object(_) = field(inner, "trait")? {
                    parts.push(self.named(path, scope)?);
                }
                (Head::Unknown, parts)
            }
            "infer" => (Head::Unknown, Vec::new()),
            other => return Err(unknown(other)),
        };
        Ok(Type::new(head, parts))
    }

    fn each<'v>(
        &self,
        written: impl IntoIterator<Item = &'v Value>,
        scope: &Scope,
    ) -> Read<Vec<Type>> {
        let written = written.into_iter();
        written.map(|part| self.part(part, scope)).collect()
    }

    fn spend(&self, parts: usize) -> Read<()> {
        let Some(left) = self.parts_left.get().checked_sub(parts) else {
            return Err(Unreadable(format!(
                "a type has more parts than the limit of {PART_LIMIT}"
            )));
        };
        self.parts_left.set(left);
        Ok(())
    }

    /// A type or trait that a path names, with its arguments.
    fn named(&self, path: &Value, scope: &Scope) -> Read<Type> {
        let id = field(path, "id")?.as_u64().ok_or_else(|| unknown("id"))?;
        let mut parts = self.arguments(field(path, "args")?, scope)?;
        let Some(own) = self.own.get(&id) else {
            let head = match self.document.paths.get(&id) {
                Some(summary) if summary.crate_id == 0 => Head::Unknown,
                Some(summary) if summary.kind == "type_alias" => {
                    Head::ForeignAlias(summary.path.clone())
                }
                Some(summary) => Head::Foreign(summary.path.clone()),
                None => Head::Unknown,
            };
            return Ok(Type::new(head, parts));
        };
        let (tag, inner) = tagged(&self.item(id)?.inner)?;
        if own.kind == Kind::Trait || tag == "extern_type" {
            return Ok(Type::new(Head::Own(own.path.clone()), parts));
        }
        let mut given = Scope::new();
        for parameter in list(field(inner, "generics")?, "params")? {
            let (sort, details) = tagged(field(parameter, "kind")?)?;
            if sort == "lifetime" {
                continue;
            }
            if given.len() == parts.len() {
                parts.push(match field(details, "default")? {
                    default @ Value::Object(_) => self.part(default, &given)?,
                    _ => Type::new(Head::Parameter, Vec::new()),
                });
            }
            given.insert(text(parameter, "name")?, parts[given.len()].clone());
        }
        if own.kind == Kind::Alias {
            return self.part(field(inner, "type")?, &given);
        }
        Ok(Type::new(Head::Own(own.path.clone()), parts))
    }

    /// All but the lifetimes.
    fn arguments(&self, arguments: &Value, scope: &Scope) -> Read<Vec<Type>> {
        if arguments.is_null() {
            return Ok(Vec::new());
        }
        let written = match tagged(arguments)? {
            ("angle_bracketed", written) => written,
            ("parenthesized", call) => {
                let all = list(call, "inputs")?.iter().chain([field(call, "output")?]);
                return self.each(all, scope);
            }
            ("return_type_notation", _) => return Ok(Vec::new()),
            (other, _) => return Err(unknown(other)),
        };
        let mut parts = Vec::new();
        for argument in list(written, "args")? {
            match tagged(argument)? {
                ("lifetime", _) => {}
                ("type", given) => parts.push(self.part(given, scope)?),
                ("const" | "infer", given) => parts.push(constant(&given["expr"])),
                (other, _) => return Err(unknown(other)),
            }
        }
        for constraint in list(written, "constraints")? {
            match tagged(field(constraint, "binding")?)? {
                ("equality", term) => parts.extend(self.each(term.get("type"), scope)?),
                ("constraint", Value::Array(bounds)) => parts.extend(self.bounds(bounds, scope)?),
                (other, _) => return Err(unknown(other)),
            }
        }
        Ok(parts)
    }
}

impl Item {
    fn name(&self) -> String {
        unraw(self.name.as_deref().unwrap_or_default())
    }

    /// Variants, their fields and the items of traits have the visibility of what holds them.
    fn is_public(&self) -> bool {
        self.visibility != "crate" && self.visibility.get("restricted").is_none()
    }

    /// Older releases give an attribute's text, and later ones its name or an object of that name.
    fn has_attribute(&self, name: &str) -> bool {
        self.attrs.iter().any(|attribute| match attribute {
            Value::String(text) => text.contains(name),
            other => other.get(name).is_some(),
        })
    }

    fn has_integer_repr(&self) -> bool {
        self.attrs.iter().any(|attribute| match attribute {
            Value::String(text) => {
                let mut words = text.split(|letter: char| !letter.is_alphanumeric());
                text.starts_with("#[repr(")
                    && words.any(|word| word == "C" || INTEGERS.contains(&word))
            }
            other => other["repr"]["int"].is_string() || other["repr"]["kind"] == "c",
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

/// A plain number counts as a primitive type of its own, and any other expression as a parameter.
fn constant(expression: &Value) -> Type {
    let head = match expression.as_str().map(str::parse::<i128>) {
        Some(Ok(number)) => Head::Primitive(number.to_string()),
        _ => Head::Parameter,
    };
    Type::new(head, Vec::new())
}

fn foreign(kind: Kind, path: ItemPath) -> Target {
    Target {
        kind,
        path,
        is_foreign: true,
    }
}

fn unraw(name: &str) -> String {
    name.trim_start_matches("r#").into()
}

/// The name and the contents of an enum's variant, as serde writes one.
fn tagged(value: &Value) -> Read<(&str, &Value)> {
    if let Value::String(tag) = value {
        return Ok((tag, &Value::Null));
    }
    let object = value.as_object().filter(|object| object.len() == 1);
    match object.and_then(|object| object.iter().next()) {
        Some((tag, inner)) => Ok((tag, inner)),
        None => Err(Unreadable("it has a value of an unknown form".into())),
    }
}

fn field<'v>(object: &'v Value, name: &str) -> Read<&'v Value> {
    object.get(name).ok_or_else(|| unknown(name))
}

fn list<'v>(object: &'v Value, name: &str) -> Read<&'v [Value]> {
    let found = field(object, name)?.as_array();
    found.map(Vec::as_slice).ok_or_else(|| unknown(name))
}

fn text<'v>(object: &'v Value, name: &str) -> Read<&'v str> {
    field(object, name)?.as_str().ok_or_else(|| unknown(name))
}

fn flag(object: &Value, name: &str) -> Read<bool> {
    field(object, name)?.as_bool().ok_or_else(|| unknown(name))
}

fn ids(object: &Value, name: &str) -> Read<Vec<Id>> {
    let all = list(object, name)?.iter();
    all.map(|id| id.as_u64().ok_or_else(|| unknown(name)))
        .collect()
}

fn unknown(name: &str) -> Unreadable {
    Unreadable(format!("`{name}` is not as in the formats that veq knows"))
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Unreadable {}
