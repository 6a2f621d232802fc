//! Gathers a specification's items into a [`Program`].

mod functions;

use crate::contract::Unread;
use crate::host::{Host, field_names};
use crate::macros::MacroRules;
use crate::program::*;
use crate::syntax::{self, SyntaxError, configured_out, mentions, name};
use crate::types::Ty;
use crate::{Module, ModuleFiles};
use functions::value;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use verus_syn::parse::{Parse, ParseStream};
use verus_syn::spanned::Spanned;
use verus_syn::{
    Attribute, DataMode, Fields, Generics, Item, ItemStruct, Macro, Signature, UseTree, Visibility,
};

/// Of modules, impls, traits and macro calls together.
const NESTING_LIMIT: usize = 64;
/// The most calls of macros that stand for items, and the most tokens that they make in all.
const EXPANSION_LIMIT: usize = 4096;
const TOKEN_LIMIT: usize = 1_000_000;

pub(crate) fn program(
    source: &str,
    files: &ModuleFiles<'_>,
    host: &Host,
) -> Result<Program, SyntaxError> {
    let mut collector = Collector {
        program: Program::default(),
        files,
        borrowing: false,
        depth: 0,
        expansions: 0,
        tokens: 0,
    };
    collector.file(&vec![LIBRARY.into()], include_str!("../library.verus"))?;
    (collector.expansions, collector.tokens) = (0, 0);
    collector.file(&Vec::new(), source)?;
    collector.borrowing = true;
    for (module, declaration) in &host.declarations {
        collector.file(module, declaration)?;
    }
    let mut program = collector.program;
    program.resolve_impls();
    Ok(program)
}

/// The struct that vstd's `struct_with_invariants!` declares, and the signature of its invariant.
pub(crate) fn struct_with_invariants(invocation: &Macro) -> Option<(ItemStruct, Signature)> {
    let parser = |input: ParseStream| {
        let declared = input.parse()?;
        input.call(Attribute::parse_outer)?;
        input.parse::<Visibility>()?;
        let signature = input.parse()?;
        let body: TokenStream = input.parse()?;
        Ok(mentions(&body, "invariant").then_some((declared, signature)))
    };
    let is_it = syntax::last_name(&invocation.path) == "struct_with_invariants";
    is_it.then(|| invocation.parse_body_with(parser).ok()?)?
}

pub(crate) fn is_verus_block(invocation: &Macro) -> bool {
    ["verus", "verus_", "verus_impl", "verus_trait_impl"]
        .contains(&syntax::last_name(&invocation.path).as_str())
}

type Collected<T = ()> = Result<T, SyntaxError>;

struct Collector<'a> {
    program: Program,
    files: &'a ModuleFiles<'a>,
    /// Whether the items are the host's.
    borrowing: bool,
    depth: usize,
    expansions: usize,
    tokens: usize,
}

impl Collector<'_> {
    fn file(&mut self, module: &Module, source: &str) -> Collected {
        let items = syntax::parse_specification(source)
            .map_err(|error| SyntaxError::new(module, &error))?;
        self.items(module, items)
    }

    fn items(&mut self, module: &Module, items: Vec<Item>) -> Collected {
        self.program.scopes.entry(module.clone()).or_default();
        self.depth += 1;
        items
            .into_iter()
            .try_for_each(|item| self.item(module, item))?;
        self.depth -= 1;
        Ok(())
    }

    fn item(&mut self, module: &Module, item: Item) -> Collected {
        match item {
            Item::Fn(item) => {
                let body = item.semi_token.is_none().then_some(*item.block);
                let found = self.function(module, Parent::Module, item.attrs, item.sig, body)?;
                if let Some(id) = found {
                    let name = self.program.functions[id].name.clone();
                    self.define(module, name, Definition::Function(id));
                }
            }
            Item::Const(item) if !configured_out(&item.attrs) => {
                let constant = (
                    item.ident,
                    item.mode,
                    *item.ty,
                    value(item.expr, item.block),
                );
                let name = name(&constant.0);
                let id = self.constant(module, Parent::Module, constant);
                self.define(module, name, Definition::Function(id));
            }
            Item::Struct(item) if !configured_out(&item.attrs) => {
                let variants = vec![variant(String::new(), &item.fields)];
                self.datatype(
                    module,
                    &item.ident,
                    &item.attrs,
                    item.generics,
                    &item.mode,
                    variants,
                );
            }
            Item::Enum(item) if !configured_out(&item.attrs) => {
                let variants = item
                    .variants
                    .iter()
                    .map(|each| variant(name(&each.ident), &each.fields))
                    .collect();
                self.datatype(
                    module,
                    &item.ident,
                    &item.attrs,
                    item.generics,
                    &item.mode,
                    variants,
                );
            }
            Item::Type(item) if !configured_out(&item.attrs) => {
                self.define(
                    module,
                    name(&item.ident),
                    Definition::Alias(self.program.aliases.len()),
                );
                self.program.aliases.push(Alias {
                    module: module.clone(),
                    generics: item.generics,
                    ty: *item.ty,
                });
            }
            Item::Trait(item) if !configured_out(&item.attrs) => {
                let id = self.program.traits.len();
                self.define(module, name(&item.ident), Definition::Trait(id));
                self.program.traits.push(Trait {
                    module: module.clone(),
                    name: name(&item.ident),
                    generics: item.generics,
                    supertraits: item.supertraits.into_iter().collect(),
                    types: Vec::new(),
                    members: Vec::new(),
                });
                self.members(module, Parent::Trait(id), item.items)?;
            }
            Item::Impl(item) if !configured_out(&item.attrs) => {
                self.program.impls.push(Impl {
                    module: module.clone(),
                    generics: item.generics,
                    written_type: *item.self_ty,
                    written_trait: item.trait_.map(|(_, path, _)| path),
                    types: Default::default(),
                    members: Vec::new(),
                    self_type: Ty::opaque("an impl's type"),
                    implements: None,
                });
                self.members(
                    module,
                    Parent::Impl(self.program.impls.len() - 1),
                    item.items,
                )?;
            }
            Item::Mod(item) if !configured_out(&item.attrs) => {
                let inner = [&module[..], &[name(&item.ident)]].concat();
                self.define(module, name(&item.ident), Definition::Module(inner.clone()));
                self.check_limits(module, item.ident.span())?;
                match item.content {
                    Some((_, items)) => self.items(&inner, items)?,
                    None => match (self.files)(&inner) {
                        Some(source) => self.file(&inner, &source)?,
                        None => self.unread(
                            module,
                            item.ident.span(),
                            format!("the file of `mod {}` was not supplied", item.ident),
                        ),
                    },
                }
            }
            Item::Use(item) if !configured_out(&item.attrs) => {
                self.import(module, Vec::new(), &item.tree)
            }
            Item::Macro(item) if !configured_out(&item.attrs) => {
                match item.ident.as_ref().map(name) {
                    Some(name)
                        if self.borrowing
                            && self.program.macros.iter().any(|rules| rules.name == name) => {}
                    Some(name) => {
                        self.program
                            .macros
                            .push(MacroRules::new(name, module.clone(), &item.mac))
                    }
                    None => {
                        let items = match struct_with_invariants(&item.mac) {
                            Some((declared, signature)) => {
                                let (ident, (generics, applied, clause)) =
                                    (&declared.ident, declared.generics.split_for_impl());
                                let tokens = quote!(#declared impl #generics #ident #applied #clause { #signature { ghost_invariant!() } });
                                syntax::parse_all(tokens)
                                    .map_err(|error| SyntaxError::new(module, &error))?
                            }
                            None => self.expand(module, &item.mac)?,
                        };
                        self.items(module, items)?;
                    }
                }
            }
            Item::Verbatim(tokens)
                if mentions(&tokens, "requires") || mentions(&tokens, "ensures") =>
            {
                self.unread(module, tokens.span(), "an item of an unknown form".into());
            }
            _ => {}
        }
        Ok(())
    }

    /// The items that a macro stands for, or none if it is not the specification's own.
    fn expand<T: Parse>(&mut self, module: &Module, invocation: &Macro) -> Collected<Vec<T>> {
        if is_verus_block(invocation) {
            return syntax::parse_all(invocation.tokens.clone())
                .map_err(|error| SyntaxError::new(module, &error));
        }
        let called = syntax::last_name(&invocation.path);
        let items = match self
            .program
            .macros
            .iter()
            .rfind(|rules| rules.name == called)
        {
            None if !mentions(invocation, "requires") && !mentions(invocation, "ensures") => {
                return Ok(Vec::new());
            }
            None => Err("it is not defined here".into()),
            Some(rules) => {
                self.expansions += 1;
                let tokens = rules.expand(&invocation.tokens, &mut self.tokens);
                self.check_limits(module, invocation.path.span())?;
                tokens
                    .and_then(|tokens| syntax::parse_all(tokens).map_err(|error| error.to_string()))
            }
        };
        Ok(items.unwrap_or_else(|reason| {
            self.unread(
                module,
                invocation.path.span(),
                format!("`{called}!` was not expanded: {reason}"),
            );
            Vec::new()
        }))
    }

    fn check_limits(&self, module: &Module, span: Span) -> Collected {
        let limits = [
            (self.depth, NESTING_LIMIT, "nested modules and macro calls"),
            (self.expansions, EXPANSION_LIMIT, "macro calls"),
            (self.tokens, TOKEN_LIMIT, "tokens made by macros"),
        ];
        let Some((_, limit, what)) = limits.iter().find(|(used, limit, _)| used > limit) else {
            return Ok(());
        };
        let message = format!("the specification is past the limit of {limit} {what}");
        Err(SyntaxError::new(
            module,
            &verus_syn::Error::new(span, message),
        ))
    }

    fn datatype(
        &mut self,
        module: &Module,
        ident: &Ident,
        attributes: &[Attribute],
        generics: Generics,
        mode: &DataMode,
        variants: Vec<Variant>,
    ) {
        self.define(
            module,
            name(ident),
            Definition::Datatype(self.program.datatypes.len()),
        );
        self.program.datatypes.push(Datatype {
            module: module.clone(),
            name: name(ident),
            generics,
            is_enum: variants.iter().all(|variant| !variant.name.is_empty()),
            variants,
            native: syntax::attribute_text(attributes, "native").filter(|_| in_library(module)),
            ghost: is_ghost(mode),
        });
    }

    fn import(&mut self, module: &Module, mut path: Vec<String>, tree: &UseTree) {
        let scope = self.program.scopes.entry(module.clone()).or_default();
        let (imported, alias) = match tree {
            UseTree::Path(step) => {
                path.push(name(&step.ident));
                return self.import(module, path, &step.tree);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(module, path.clone(), tree));
            }
            UseTree::Glob(_) => return scope.globs.push(path),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(name(&leaf.rename))),
        };
        if imported != "self" {
            path.push(name(imported));
        }
        if let Some(alias) = alias.or(path.last().cloned()) {
            scope.imports.insert(alias, path);
        }
    }

    fn define(&mut self, module: &Module, name: String, definition: Definition) {
        let scope = self.program.scopes.entry(module.clone()).or_default();
        let names = if self.borrowing {
            &mut scope.borrowed
        } else {
            &mut scope.declared
        };
        names.entry(name).or_default().push(definition);
    }

    fn unread(&mut self, module: &Module, span: Span, reason: String) {
        self.program.unread.push(Unread {
            module: module.clone(),
            line: syntax::line(span),
            reason,
        });
    }
}

fn variant(name: String, fields: &Fields) -> Variant {
    let fields = field_names(fields).zip(fields).map(|(name, field)| Field {
        name,
        ty: field.ty.clone(),
        ghost: is_ghost(&field.mode),
    });
    Variant {
        name,
        fields: fields.collect(),
    }
}

fn is_ghost(mode: &DataMode) -> bool {
    matches!(mode, DataMode::Ghost(_) | DataMode::Tracked(_))
}
