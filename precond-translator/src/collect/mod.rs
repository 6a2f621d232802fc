//! Gathers a specification's items into a [`Program`].

mod functions;
mod scopes;

use crate::cfg::{self, Conditions};
use crate::contract::Unread;
use crate::host::Host;
use crate::macros::MacroRules;
use crate::names::{BUILTINS, Namespace};
use crate::program::*;
use crate::syntax::{self, SyntaxError, mentions, name};
use crate::types::Ty;
use crate::{Module, ModuleFiles};
use functions::value;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
pub(crate) use scopes::header;
use verus_syn::parse::{Parse, ParseStream};
use verus_syn::spanned::Spanned;
use verus_syn::{
    Attribute, DataMode, Fields, Generics, Item, ItemStruct, Macro, Signature, Visibility,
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
        moved: Vec::new(),
        borrowing: false,
        conditions: Conditions::new(),
        visible: Vec::new(),
        depth: 0,
        expansions: 0,
        tokens: 0,
    };
    let library = vec![LIBRARY.into()];
    collector.file(&library, include_str!("../library.verus"))?;
    for builtin in BUILTINS.split(' ') {
        collector.define(&library, builtin.into(), Definition::Builtin(builtin));
    }
    (collector.expansions, collector.tokens) = (0, 0);
    collector.file(&Vec::new(), source)?;
    collector.borrowing = true;
    for (module, conditions, declaration) in &host.declarations {
        collector.conditions = conditions.clone();
        collector.file(module, declaration)?;
    }
    let mut program = collector.program;
    program.resolve_globs();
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
    /// The modules that have a `#[path]`.
    moved: Vec<Vec<String>>,
    /// Whether the items are the host's.
    borrowing: bool,
    /// Those of the item being read, and of all that it is in.
    conditions: Conditions,
    /// The module inside which that item can be seen.
    visible: Module,
    depth: usize,
    expansions: usize,
    tokens: usize,
}

impl Collector<'_> {
    fn file(&mut self, module: &Module, source: &str) -> Collected {
        let items = syntax::parse_specification(source)
            .map_err(|error| SyntaxError::new(module, &error))?;
        // The root's own `cfg` holds, or there would be no specification.
        let mut attributes = syntax::file_attributes(source);
        attributes.retain(|_| !module.is_empty());
        self.configured(&attributes, |this| this.module(module, items))
    }

    fn module(&mut self, module: &Module, items: Vec<Item>) -> Collected {
        let scope = self.program.scopes.entry(module.clone());
        let scope = scope.or_insert_with(|| Scope {
            conditions: self.conditions.clone(),
            ..Scope::default()
        });
        if !self.borrowing {
            scope.conditions = &scope.conditions & &self.conditions;
        }
        self.items(module, items)
    }

    fn items(&mut self, module: &Module, items: Vec<Item>) -> Collected {
        self.depth += 1;
        for item in items {
            let (attributes, visibility) = header(&item);
            self.visible = scopes::visible(module, visibility);
            self.configured(&attributes, |this| this.item(module, item))?;
        }
        self.depth -= 1;
        Ok(())
    }

    /// Reads what carries these attributes, unless Verus never sees it.
    fn configured(
        &mut self,
        attributes: &[Attribute],
        read: impl FnOnce(&mut Self) -> Collected,
    ) -> Collected {
        let Some(own) = cfg::conditions(attributes) else {
            return Ok(());
        };
        let all = &self.conditions | &own;
        let outer = std::mem::replace(&mut self.conditions, all);
        read(self)?;
        self.conditions = outer;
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
            Item::Const(item) => {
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
            Item::Struct(item) => {
                let variants = vec![variant(String::new(), &[], &item.fields)];
                self.datatype(
                    module,
                    &item.ident,
                    &item.attrs,
                    item.generics,
                    &item.mode,
                    variants,
                );
            }
            Item::Enum(item) => {
                let variants = item
                    .variants
                    .iter()
                    .filter(|each| self.borrowing || cfg::conditions(&each.attrs).is_some())
                    .map(|each| variant(name(&each.ident), &each.attrs, &each.fields))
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
            Item::Type(item) => {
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
            Item::Trait(item) => {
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
            Item::Impl(item) => {
                self.program.impls.push(Impl {
                    module: module.clone(),
                    generics: item.generics,
                    written_type: *item.self_ty,
                    written_trait: item.trait_.map(|(_, path, _)| path),
                    types: Default::default(),
                    conditions: self.conditions.clone(),
                    incomplete: false,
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
            Item::Mod(item) => {
                let inner = [&module[..], &[name(&item.ident)]].concat();
                self.define(module, name(&item.ident), Definition::Module(inner.clone()));
                self.check_limits(module, item.ident.span())?;
                if syntax::attribute(&item.attrs, "path").is_some() {
                    self.moved.push(inner.clone());
                }
                let is_moved = self.moved.iter().any(|moved| inner.starts_with(moved));
                match item.content {
                    Some((_, items)) => self.module(&inner, items)?,
                    None => match (self.files)(&inner, is_moved) {
                        Some(source) => self.file(&inner, &source)?,
                        None => self.unread(
                            module,
                            item.ident.span(),
                            format!("the file of `mod {}` was not supplied", item.ident),
                        ),
                    },
                }
                if syntax::attribute(&item.attrs, "macro_use").is_some() {
                    let macros = self.program.macros.iter_mut();
                    for rules in macros.filter(|rules| rules.module == inner) {
                        rules.module = module.clone();
                        rules.conditional |= !cfg::always(&item.attrs);
                    }
                }
            }
            Item::Static(item) => {
                let scope = self.program.scopes.entry(module.clone()).or_default();
                scope.unread.insert((name(&item.ident), Namespace::Values));
            }
            Item::Use(item) => self.import(module, Vec::new(), &item.tree),
            Item::Macro(item) => match item.ident.as_ref().map(name) {
                Some(name)
                    if self.borrowing
                        && self.program.macros.iter().any(|rules| rules.name == name) => {}
                Some(name) => {
                    let mut rules = MacroRules::new(name, module.clone(), &item.mac);
                    rules.conditional = self.conditions != self.program.scopes[module].conditions;
                    self.program.macros.push(rules);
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
                        None => self.expand(module, &item.mac)?.unwrap_or_else(|| {
                            self.note_unread_names(module, item.mac.tokens.clone());
                            Vec::new()
                        }),
                    };
                    self.items(module, items)?;
                }
            },
            Item::Verbatim(tokens)
                if mentions(&tokens, "requires") || mentions(&tokens, "ensures") =>
            {
                self.unread(module, tokens.span(), "an item of an unknown form".into());
            }
            _ => {}
        }
        Ok(())
    }

    /// The items that a macro stands for, if it can be expanded.
    fn expand<T: Parse>(
        &mut self,
        module: &Module,
        invocation: &Macro,
    ) -> Collected<Option<Vec<T>>> {
        if is_verus_block(invocation) {
            return syntax::parse_all(invocation.tokens.clone())
                .map(Some)
                .map_err(|error| SyntaxError::new(module, &error));
        }
        let called = syntax::last_name(&invocation.path);
        let mut defined = self.program.macros.iter().filter(|rules| {
            rules.name == called && in_library(&rules.module) == in_library(module)
        });
        // The latest definition hides the others only where it is sure to be in scope.
        let hides = |rules: &MacroRules| {
            !rules.conditional
                && module.starts_with(&rules.module)
                && invocation.path.segments.len() == 1
        };
        let items = match defined.next_back() {
            None if !mentions(invocation, "requires") && !mentions(invocation, "ensures") => {
                return Ok(None);
            }
            Some(rules) if !hides(rules) && defined.next().is_some() => {
                Err("it has several definitions".into())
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
        Ok(items.map(Some).unwrap_or_else(|reason| {
            self.unread(
                module,
                invocation.path.span(),
                format!("`{called}!` was not expanded: {reason}"),
            );
            None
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

    fn unread(&mut self, module: &Module, span: Span, reason: String) {
        self.program.unread.push(Unread {
            module: module.clone(),
            line: syntax::line(span),
            reason,
        });
    }
}

fn variant(variant: String, attributes: &[Attribute], fields: &Fields) -> Variant {
    let exists = |field: &verus_syn::Field| cfg::conditions(&field.attrs).is_some();
    let mut moved = false;
    let mut kept = Vec::new();
    for field in fields {
        let conditional = !cfg::always(&field.attrs);
        moved |= conditional && field.ident.is_none();
        let is_namesake = |other: &&verus_syn::Field| other.ident == field.ident && exists(other);
        if exists(field) {
            kept.push(Field {
                name: field.ident.as_ref().map_or(kept.len().to_string(), name),
                ty: field.ty.clone(),
                ghost: is_ghost(&field.mode),
                conditional,
                ambiguous: moved || (conditional && fields.iter().filter(is_namesake).count() > 1),
            });
        }
    }
    Variant {
        name: variant,
        fields: kept,
        conditional: !cfg::always(attributes),
    }
}

fn is_ghost(mode: &DataMode) -> bool {
    matches!(mode, DataMode::Ghost(_) | DataMode::Tracked(_))
}
