//! Reads the items of one file.

use super::cfg::{Cfg, arguments, find, string_value};
use super::items::*;
use super::modules::ModuleFile;
use super::summaries::{code, name};
use super::tokens::on_large_stack;
use super::{anywhere, blocks, generics, guards, marks, summaries as summary, types};
use precond_translator::Nesting;
use proc_macro2::TokenStream;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::Path;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Item, Meta};
use veq_core::Key;

const NESTING: Nesting = Nesting {
    brackets: 256,
    tokens: 32_768,
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Parsed {
    pub items: Items,
    /// For each `mod name;`, the files that it may be.
    pub children: Vec<Vec<ModuleFile>>,
    /// The bytes of each `#[panic_handler]` and `#![crate_name]`, which would clash with std's and veq's.
    pub clashes: Vec<Range<usize>>,
    pub no_std: bool,
    pub crate_name: Option<String>,
    pub has_intrinsics: bool,
    /// Whether rustc may read other files or variables, or find items that are not written out.
    pub needs_expansion: bool,
    /// Whether it calls a macro that may be a library's, which can declare items inside a function.
    pub calls_macros: bool,
    /// Whether it names a native library.
    pub links: bool,
    pub has_unsafe: bool,
}

/// A message, and where it applies.
pub type SyntaxError = (String, Position);

pub fn parse(text: &str, origin: &ModuleFile, cfg: &Cfg) -> Result<Parsed, SyntaxError> {
    let parsed = || {
        Parser {
            origin,
            cfg,
            parsed: Parsed::default(),
        }
        .file(text)
    };
    on_large_stack(parsed).map_err(|error| (error.to_string(), Position::default()))?
}

struct Parser<'a> {
    origin: &'a ModuleFile,
    cfg: &'a Cfg,
    parsed: Parsed,
}

impl Parser<'_> {
    fn file(mut self, text: &str) -> Result<Parsed, SyntaxError> {
        // A shebang becomes a comment of the same length.
        let shebang = text.strip_prefix("#!/").map(|rest| format!("// {rest}"));
        let lexed = shebang.as_deref().unwrap_or(text).parse::<TokenStream>();
        let tokens =
            lexed.map_err(|error| (error.to_string(), self.origin.position(error.span())))?;
        NESTING
            .check(&tokens)
            .map_err(|(message, span)| (message, self.origin.position(span)))?;
        self.parsed.needs_expansion = anywhere::reads_outside(tokens.clone());
        self.parsed.has_unsafe = anywhere::has_unsafe(tokens.clone());
        let file: syn::File = syn::parse2(tokens)
            .map_err(|error| (error.to_string(), self.origin.position(error.span())))?;
        if let Some(attributes) = self.cfg.attributes(&file.attrs) {
            self.parsed.no_std = find(&attributes, "no_std").is_some();
            self.parsed.crate_name = find(&attributes, "crate_name").and_then(string_value);
            let names = file
                .attrs
                .iter()
                .filter(|it| it.path().is_ident("crate_name"));
            self.parsed
                .clashes
                .extend(names.map(|it| it.span().byte_range()));
            let features = attributes.iter().filter(|it| it.path().is_ident("feature"));
            self.parsed.has_intrinsics = features
                .flat_map(arguments)
                .any(|feature| feature.path().is_ident("core_intrinsics"));
            anywhere::note(&file, self.cfg, &mut self.parsed);
            self.module(
                (&self.origin.module, self.origin.public),
                &self.origin.folder,
                &file.items,
                text.len(),
            );
        }
        Ok(self.parsed)
    }

    fn module(
        &mut self,
        (path, public): (&[String], bool),
        folder: &Path,
        items: &[Item],
        end: usize,
    ) {
        let end = Some((self.origin.file.clone(), end));
        let mut module = Module {
            path: path.into(),
            public,
            end,
            imports: Vec::new(),
            first_macro: None,
        };
        for item in items {
            if let Some(attributes) = self.cfg.attributes(attributes_of(item)) {
                self.item(item, &attributes, &mut module, folder);
                self.add_blocks(item, &mut module);
            }
        }
        self.parsed.needs_expansion |= module.first_macro.is_some();
        self.parsed.items.modules.push(module);
    }

    fn item(&mut self, item: &Item, attributes: &[Meta], module: &mut Module, folder: &Path) {
        match item {
            Item::Fn(function) if find(attributes, "panic_handler").is_some() => {
                let handlers = function
                    .attrs
                    .iter()
                    .filter(|written| code(written).contains("panic_handler"));
                let handlers = handlers.filter(|written| !written.path().is_ident("doc"));
                self.parsed
                    .clashes
                    .extend(handlers.map(|written| written.span().byte_range()));
            }
            Item::Fn(function) => {
                let signature = self.signature(
                    &module.path,
                    &function.attrs,
                    &function.sig,
                    &function.block,
                    summary::visibility(&function.vis),
                );
                self.parsed
                    .items
                    .functions
                    .push((module.path.clone(), signature));
            }
            Item::Const(value) if value.ident != "_" => {
                let visibility = summary::visibility(&value.vis);
                let signature = self.value(Kind::Constant, &value.ident, &value.ty, visibility);
                (self.parsed.items.functions).push((module.path.clone(), signature));
            }
            Item::Static(value) => {
                let visibility = summary::visibility(&value.vis);
                let signature = self.value(Kind::Static, &value.ident, &value.ty, visibility);
                (self.parsed.items.functions).push((module.path.clone(), signature));
            }
            Item::ExternCrate(syn::ItemExternCrate {
                vis: syn::Visibility::Public(_),
                ..
            })
            | Item::ForeignMod(_) => self.parsed.items.has_other_exports = true,
            Item::Macro(_) if find(attributes, "macro_export").is_some() => {
                self.parsed.items.has_other_exports = true;
            }
            Item::Trait(item) => self.add_trait(item, module),
            Item::Impl(item) => {
                let scope = [&module.path[..], &[guards::impl_scope(item)]].concat();
                let block = self.read_impl(item, &scope, module);
                match find(attributes, "automatically_derived") {
                    Some(_) => self.add_derived(item, block),
                    None => self.parsed.items.impls.push(block),
                }
            }
            Item::Use(item) => {
                let public = summary::visibility(&item.vis) == Visibility::Public;
                imports(&item.tree, public, &mut Vec::new(), &mut module.imports);
            }
            Item::Mod(item) => self.add_module(item, attributes, module, folder),
            Item::Macro(item) if item.ident.is_none() => self.note_macro(&item.mac, module),
            other => {
                let found = types::declared(other, attributes, &module.path, self.origin, self.cfg);
                self.parsed.items.types.extend(found);
            }
        }
    }

    fn add_blocks(&mut self, item: &Item, module: &mut Module) {
        let found = blocks::search(item, &module.path, self.cfg);
        self.parsed.items.statics.extend(found.statics);
        // A block's macros and the `cfg` of its statements bear on what is inside it.
        self.parsed.needs_expansion |= !found.impls.is_empty();
        for inner in found.impls {
            let block = self.read_impl(&inner.item, &inner.scope, module);
            match inner.is_nameable {
                _ if inner.is_derived => self.add_derived(&inner.item, block),
                true => self.parsed.items.impls.push(block),
                false => self.parsed.items.enclosed.push(block),
            }
        }
    }

    fn add_derived(&mut self, item: &syn::ItemImpl, mut block: Impl) {
        let key = Key::of("derived", &code(item));
        for method in &mut block.methods {
            method.derived_code = Some(key);
        }
        self.parsed.items.derived.push(block);
    }

    fn add_module(
        &mut self,
        item: &syn::ItemMod,
        attributes: &[Meta],
        parent: &Module,
        folder: &Path,
    ) {
        let public = summary::visibility(&item.vis) == Visibility::Public;
        let parent = (&parent.path[..], folder);
        let child = self
            .origin
            .child(parent, &name(&item.ident), attributes, public);
        match &item.content {
            Some((braces, items)) => {
                let end = braces.span.close().byte_range().start;
                self.module((&child.module, public), &child.folder, items, end);
            }
            None => self.parsed.children.push(child.files),
        }
    }

    fn add_trait(&mut self, item: &syn::ItemTrait, module: &mut Module) {
        let path = [&module.path[..], &[name(&item.ident)]].concat();
        let (mut defaults, mut signatures, mut hidden) = (Vec::new(), Vec::new(), Vec::new());
        for member in &item.items {
            match member {
                syn::TraitItem::Fn(method) if self.cfg.attributes(&method.attrs).is_some() => {
                    signatures.push(&method.sig);
                    hidden.extend(is_hidden(&method.attrs).then(|| name(&method.sig.ident)));
                    defaults.extend(method.default.as_ref().map(|body| {
                        self.signature(&path, &method.attrs, &method.sig, body, Visibility::Public)
                    }));
                }
                syn::TraitItem::Const(value)
                    if value.default.is_some() && self.cfg.attributes(&value.attrs).is_some() =>
                {
                    let (kind, visibility) = (Kind::Constant, Visibility::Public);
                    defaults.push(Signature {
                        formula: value.default.as_ref().map(|(_, formula)| code(formula)),
                        ..self.value(kind, &value.ident, &value.ty, visibility)
                    });
                }
                syn::TraitItem::Macro(call) => self.note_macro(&call.mac, module),
                _ => {}
            }
        }
        let written: Vec<String> = signatures.iter().map(code).collect();
        self.parsed.items.traits.push(Trait {
            path,
            visibility: summary::visibility(&item.vis),
            defaults,
            hidden,
            mentions: summary::mentions(&item.generics, |names| {
                signatures
                    .iter()
                    .for_each(|signature| names.visit_signature(signature));
                item.supertraits
                    .iter()
                    .for_each(|bound| names.visit_type_param_bound(bound));
            }),
            fingerprint: Key::of("trait", &(code(&item.supertraits), written)),
        });
    }

    fn read_impl(&mut self, item: &syn::ItemImpl, scope: &[String], module: &mut Module) -> Impl {
        let trait_type = item.trait_.as_ref().map(|(_, path, _)| {
            syn::Type::Path(syn::TypePath {
                qself: None,
                path: path.clone(),
            })
        });
        let visibility = |written| match trait_type {
            Some(_) => Visibility::Public,
            None => summary::visibility(written),
        };
        let mut methods = Vec::new();
        for member in &item.items {
            match member {
                syn::ImplItem::Fn(method) if self.cfg.attributes(&method.attrs).is_some() => {
                    methods.push(self.signature(
                        scope,
                        &method.attrs,
                        &method.sig,
                        &method.block,
                        visibility(&method.vis),
                    ));
                }
                syn::ImplItem::Const(value) if self.cfg.attributes(&value.attrs).is_some() => {
                    let visibility = visibility(&value.vis);
                    methods.push(Signature {
                        formula: Some(code(&value.expr)),
                        ..self.value(Kind::Constant, &value.ident, &value.ty, visibility)
                    });
                }
                syn::ImplItem::Type(value) => {
                    let found = types::associated(value, &item.generics, self.origin);
                    self.parsed.items.types.push(found);
                }
                syn::ImplItem::Macro(call) => self.note_macro(&call.mac, module),
                _ => {}
            }
        }
        Impl {
            module: module.path.clone(),
            parameters: generics::parameters(&item.generics),
            self_type: summary::type_name(&item.self_ty),
            trait_name: trait_type.as_ref().map(summary::type_name),
            mentions: summary::mentions(&item.generics, |names| {
                [Some(&*item.self_ty), trait_type.as_ref()]
                    .into_iter()
                    .flatten()
                    .for_each(|written| names.visit_type(written));
            }),
            methods,
            position: self.origin.position(item.impl_token.span),
        }
    }

    /// A constant or a static, as a function that returns it.
    fn value(
        &self,
        kind: Kind,
        identifier: &syn::Ident,
        held: &syn::Type,
        visibility: Visibility,
    ) -> Signature {
        let written = match kind {
            Kind::Static => syn::parse_quote!(fn value() -> &(#held)),
            _ => syn::parse_quote!(fn value() -> #held),
        };
        let position = self.origin.position(identifier.span());
        Signature {
            name: name(identifier),
            kind,
            ..summary::signature(&written, visibility, position)
        }
    }

    fn note_macro(&self, call: &syn::Macro, module: &mut Module) {
        module
            .first_macro
            .get_or_insert(self.origin.position(call.path.span()));
    }

    fn signature(
        &self,
        scope: &[String],
        attributes: &[syn::Attribute],
        written: &syn::Signature,
        body: &syn::Block,
        visibility: Visibility,
    ) -> Signature {
        Signature {
            marks: marks::of(attributes, written, body),
            identity: guards::identity(scope, &name(&written.ident)),
            is_hidden: is_hidden(attributes),
            ..summary::signature(
                written,
                visibility,
                self.origin.position(written.ident.span()),
            )
        }
    }
}

fn is_hidden(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        matches!(&attribute.meta, Meta::List(list) if list.path.is_ident("doc") && list.tokens.to_string() == "hidden")
    })
}

pub fn attributes_of(item: &Item) -> &[syn::Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::ExternCrate(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::ForeignMod(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Union(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

pub fn imports(
    tree: &syn::UseTree,
    public: bool,
    prefix: &mut Vec<String>,
    found: &mut Vec<Import>,
) {
    let mut import = |target: &syn::Ident, renamed: Option<&syn::Ident>| {
        let mut path = prefix.clone();
        path.extend((target != "self").then(|| name(target)));
        found.push(Import {
            public,
            name: renamed.map(name).or(path.last().cloned()),
            path,
        });
    };
    match tree {
        syn::UseTree::Name(leaf) => import(&leaf.ident, None),
        syn::UseTree::Rename(leaf) => import(&leaf.ident, Some(&leaf.rename)),
        syn::UseTree::Glob(_) => found.push(Import {
            public,
            name: None,
            path: prefix.clone(),
        }),
        syn::UseTree::Group(group) => group
            .items
            .iter()
            .for_each(|tree| imports(tree, public, prefix, found)),
        syn::UseTree::Path(step) => {
            prefix.push(name(&step.ident));
            imports(&step.tree, public, prefix, found);
            prefix.pop();
        }
    }
}
