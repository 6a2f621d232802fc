//! What the plain Rust file declares.

use crate::cfg::{self, Conditions};
use crate::collect::{header, is_verus_block, struct_with_invariants};
use crate::syntax::{self, SyntaxError, name, printed};
use crate::{Module, RT};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use verus_syn::{
    Fields, FnArgKind, FnMode, GenericParam, Generics, ImplItem, Item, Signature, Type,
};

/// The declarations of the code that the generated items join. Function bodies do not affect it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Host {
    pub(crate) types: BTreeMap<String, Vec<HostType>>,
    /// By the name of the impl's type, if any, and the function's name.
    pub(crate) functions: BTreeMap<(Option<String>, String), Vec<HostFunction>>,
    /// The module of each constant, by `NAME` or by its [`constant_path`].
    pub(crate) constants: BTreeMap<String, Vec<Module>>,
    /// Items that a specification may use without declaring them.
    pub(crate) declarations: Vec<(Module, Conditions, String)>,
    /// The conditions on each `mod` item.
    modules: BTreeMap<Module, Conditions>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct HostType {
    pub module: Module,
    /// `impl<..> Lift for Name<..> where ..`
    pub lift_header: String,
    /// What each type and const parameter is in the specification.
    pub arguments: Vec<String>,
    /// The type of each field of each variant. A struct has one variant, with an empty name.
    pub variants: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct HostFunction {
    pub module: Module,
    pub self_type: Option<String>,
    pub trait_name: Option<String>,
    /// Without those of its module.
    pub conditions: Conditions,
    pub parameters: Vec<String>,
    pub output: String,
    /// Whether the types above mean the same outside the function.
    pub concrete: bool,
}

impl Host {
    /// Adds the file that holds the module with this path. The root's path is empty.
    pub fn add_file(&mut self, module: &[String], source: &str) -> Result<(), SyntaxError> {
        syntax::on_deep_stack(|| {
            let items =
                syntax::parse_rust(source).map_err(|error| SyntaxError::new(module, &error))?;
            let own = cfg::unknown(&syntax::file_attributes(source));
            self.add_items(module, &own, items)
        })
    }

    /// The type of this name in this module, or else the only one anywhere.
    pub(crate) fn find_type(&self, module: &Module, name: &str) -> Option<&HostType> {
        nearest(self.types.get(name)?.iter().collect(), |found| {
            found.module == *module
        })
    }

    pub(crate) fn find_constant(&self, module: &Module, path: &str) -> Option<&Module> {
        nearest(self.constants.get(path)?.iter().collect(), |found| {
            found == module
        })
    }

    /// What holds wherever a module exists.
    pub(crate) fn conditions(&self, module: &Module) -> Conditions {
        let around = self
            .modules
            .iter()
            .filter(|(outer, _)| module.starts_with(outer));
        around.flat_map(|(_, own)| own).cloned().collect()
    }

    fn add_items(
        &mut self,
        module: &[String],
        outer: &Conditions,
        items: Vec<Item>,
    ) -> Result<(), SyntaxError> {
        for item in items {
            let conditions = outer | &cfg::unknown(&header(&item).0);
            let declaration = match item {
                Item::Macro(block) if is_verus_block(&block.mac) => {
                    let items = syntax::parse_all(block.mac.tokens)
                        .map_err(|error| SyntaxError::new(module, &error))?;
                    self.add_items(module, &conditions, items)?;
                    continue;
                }
                Item::Macro(block)
                    if let Some((declared, _)) = struct_with_invariants(&block.mac) =>
                {
                    self.add_items(module, &conditions, vec![Item::Struct(declared)])?;
                    continue;
                }
                Item::Mod(inner) if cfg::conditions(&inner.attrs).is_some() => {
                    let items = inner.content.map(|(_, items)| items).unwrap_or_default();
                    let path = [module, &[name(&inner.ident)]].concat();
                    self.add_items(&path, &Conditions::new(), items)?;
                    let shared = self.modules.get(&path).map(|twin| twin & &conditions);
                    self.modules.insert(path, shared.unwrap_or(conditions));
                    continue;
                }
                Item::Fn(function) => {
                    self.add_function(module, conditions, &function.sig, None);
                    continue;
                }
                Item::Impl(block) => {
                    self.add_impl(module, &conditions, &block);
                    continue;
                }
                Item::Struct(mut declared) => {
                    declared.attrs.clear();
                    self.add_type(
                        module,
                        &declared.ident,
                        &declared.generics,
                        [(String::new(), &declared.fields)],
                    );
                    printed(&declared)
                }
                Item::Enum(mut declared) => {
                    declared.attrs.clear();
                    let variants = declared
                        .variants
                        .iter()
                        .map(|variant| (name(&variant.ident), &variant.fields));
                    self.add_type(module, &declared.ident, &declared.generics, variants);
                    printed(&declared)
                }
                Item::Const(constant) if is_executable(&constant.mode) && constant.ident != "_" => {
                    self.constants
                        .entry(name(&constant.ident))
                        .or_default()
                        .push(module.to_vec());
                    format!("const {}: {} = _;", constant.ident, printed(&constant.ty))
                }
                Item::Type(alias) => printed(&alias),
                Item::Macro(rules) if rules.ident.is_some() => printed(&rules),
                _ => continue,
            };
            self.declarations
                .push((module.to_vec(), conditions, declaration));
        }
        Ok(())
    }

    fn add_impl(&mut self, module: &[String], outer: &Conditions, block: &verus_syn::ItemImpl) {
        for member in &block.items {
            match member {
                ImplItem::Fn(function) => {
                    let conditions = outer | &cfg::unknown(&function.attrs);
                    self.add_function(module, conditions, &function.sig, Some(block));
                }
                ImplItem::Const(constant)
                    if block.generics.params.is_empty() && is_executable(&constant.mode) =>
                {
                    let implemented = block.trait_.as_ref().map(|(_, path, _)| path);
                    let path = constant_path(&block.self_ty, implemented, &name(&constant.ident));
                    self.constants
                        .entry(path)
                        .or_default()
                        .push(module.to_vec());
                }
                _ => {}
            }
        }
    }

    fn add_type<'a>(
        &mut self,
        module: &[String],
        ident: &proc_macro2::Ident,
        generics: &Generics,
        variants: impl IntoIterator<Item = (String, &'a Fields)>,
    ) {
        let (declared, applied, clause) = generics.split_for_impl();
        let mut bounds: Vec<_> = clause
            .iter()
            .flat_map(|clause| &clause.predicates)
            .map(printed)
            .collect();
        bounds.extend(
            generics
                .type_params()
                .map(|parameter| format!("{}: {RT}::Lift", parameter.ident)),
        );
        let arguments = generics
            .params
            .iter()
            .filter_map(|parameter| match parameter {
                GenericParam::Type(parameter) => {
                    Some(format!("<{} as {RT}::Lift>::Spec", parameter.ident))
                }
                GenericParam::Const(parameter) => Some(parameter.ident.to_string()),
                GenericParam::Lifetime(_) => None,
            });
        let field_types = |fields: &Fields| {
            field_names(fields)
                .zip(fields.iter().map(|field| printed(&field.ty)))
                .collect()
        };
        self.types.entry(name(ident)).or_default().push(HostType {
            module: module.to_vec(),
            lift_header: format!(
                "impl{} {RT}::Lift for {ident}{} where {}",
                printed(&declared),
                printed(&applied),
                bounds.join(", ")
            ),
            arguments: arguments.collect(),
            variants: variants
                .into_iter()
                .map(|(variant, fields)| (variant, field_types(fields)))
                .collect(),
        });
    }

    fn add_function(
        &mut self,
        module: &[String],
        conditions: Conditions,
        signature: &Signature,
        block: Option<&verus_syn::ItemImpl>,
    ) {
        if !is_executable(&signature.mode) {
            return;
        }
        let self_type = block.map(|block| block.self_ty.to_token_stream());
        let standalone = |ty: &Type| standalone(ty.to_token_stream(), self_type.as_ref());
        let types: Vec<&Type> = signature
            .inputs
            .iter()
            .map(|input| match &input.kind {
                FnArgKind::Receiver(receiver) => &*receiver.ty,
                FnArgKind::Typed(typed) => &*typed.ty,
            })
            .collect();
        let output = match &signature.output {
            verus_syn::ReturnType::Type(.., ty) => Some(&**ty),
            verus_syn::ReturnType::Default => None,
        };
        let mut generics = signature
            .generics
            .params
            .iter()
            .chain(block.iter().flat_map(|block| &block.generics.params));
        let opaque = |ty: &Type| {
            ["impl", "Self ::", "for <", "!"]
                .iter()
                .any(|mark| printed(ty).contains(mark))
        };
        let function = HostFunction {
            module: module.to_vec(),
            self_type: block.map(|block| standalone(&block.self_ty).to_string()),
            trait_name: block
                .and_then(|block| block.trait_.as_ref())
                .map(|(_, path, _)| syntax::last_name(path)),
            conditions,
            parameters: types.iter().map(|ty| standalone(ty).to_string()).collect(),
            output: output.map_or("()".into(), |ty| standalone(ty).to_string()),
            concrete: generics.all(|parameter| matches!(parameter, GenericParam::Lifetime(_)))
                && !types.iter().copied().chain(output).any(opaque),
        };
        let key = (
            block.map(|block| type_name(&block.self_ty)),
            name(&signature.ident),
        );
        self.functions.entry(key).or_default().push(function);
    }
}

/// The path of an impl's constant. It names the trait, as an inherent constant would come first.
pub(crate) fn constant_path(
    ty: &Type,
    implemented: Option<&verus_syn::Path>,
    name: &str,
) -> String {
    match implemented {
        Some(path) => format!("<{} as {}>::{name}", printed(ty), printed(path)),
        None => format!("{}::{name}", printed(ty)),
    }
}

/// The only candidate, or else the only near one.
pub(crate) fn nearest<T>(mut candidates: Vec<&T>, near: impl Fn(&T) -> bool) -> Option<&T> {
    if candidates.len() > 1 {
        candidates.retain(|candidate| near(candidate));
    }
    candidates.pop().filter(|_| candidates.is_empty())
}

/// The last segment of a type's path, or else the whole type.
pub(crate) fn type_name(ty: &Type) -> String {
    match ty {
        Type::Path(path) => syntax::last_name(&path.path),
        other => printed(other),
    }
}

pub(crate) fn field_names(fields: &Fields) -> impl Iterator<Item = String> {
    fields
        .iter()
        .enumerate()
        .map(|(at, field)| field.ident.as_ref().map_or(at.to_string(), name))
}

fn is_executable(mode: &FnMode) -> bool {
    matches!(mode, FnMode::Default | FnMode::Exec(_))
}

/// A type with `Self` spelt out, and every lifetime `'static`.
fn standalone(tokens: TokenStream, self_type: Option<&TokenStream>) -> TokenStream {
    let mut after_quote = false;
    tokens
        .into_iter()
        .map(|token| {
            let is_lifetime = std::mem::replace(
                &mut after_quote,
                matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '\''),
            );
            match (token, self_type) {
                (TokenTree::Ident(_), _) if is_lifetime => quote::quote!(static),
                (TokenTree::Ident(word), Some(self_type)) if word == "Self" => {
                    standalone(self_type.clone(), None)
                }
                (TokenTree::Group(group), _) => {
                    Group::new(group.delimiter(), standalone(group.stream(), self_type))
                        .into_token_stream()
                }
                (other, _) => other.into(),
            }
        })
        .collect()
}
