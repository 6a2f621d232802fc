//! Summarises the declarations of structs, enums, unions and aliases.

use super::cfg::Cfg;
use super::items::{Body, Field, Fields, Mentions, Type};
use super::modules::ModuleFile;
use super::summaries::{code, name};
use super::{cfg, summaries as summary};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Item, Meta};
use veq_core::Key;

/// `None` for any other kind of item.
pub fn declared(
    item: &Item,
    attributes: &[Meta],
    module: &[String],
    origin: &ModuleFile,
    cfg: &Cfg,
) -> Option<Type> {
    let (head, body, mentions) = match item {
        Item::Struct(item) => {
            let reprs = attributes.iter().filter(|it| it.path().is_ident("repr"));
            let packed = reprs
                .flat_map(cfg::arguments)
                .any(|repr| repr.path().is_ident("packed"));
            let fields = fields(&item.fields, cfg);
            (
                (&item.vis, &item.ident, &item.generics),
                Body::Struct { fields, packed },
                summary::mentions(&item.generics, |names| names.visit_fields(&item.fields)),
            )
        }
        Item::Enum(item) => {
            let all = || item.variants.iter();
            let mut variants: Vec<_> = all()
                .filter(|variant| cfg.attributes(&variant.attrs).is_some())
                .map(|variant| (name(&variant.ident), fields(&variant.fields, cfg)))
                .collect();
            variants.sort_by(|a, b| a.0.cmp(&b.0));
            (
                (&item.vis, &item.ident, &item.generics),
                Body::Enum(variants),
                summary::mentions(&item.generics, |names| {
                    all().for_each(|it| names.visit_variant(it))
                }),
            )
        }
        Item::Union(item) => (
            (&item.vis, &item.ident, &item.generics),
            Body::Other,
            summary::mentions(&item.generics, |names| {
                names.visit_fields_named(&item.fields)
            }),
        ),
        Item::Type(item) => (
            (&item.vis, &item.ident, &item.generics),
            Body::Alias(summary::type_name(&item.ty)),
            summary::mentions(&item.generics, |names| names.visit_type(&item.ty)),
        ),
        _ => return None,
    };
    Some(Type {
        derives: cfg::derives(attributes),
        ..summarise(module, head, body, mentions, item, origin)
    })
}

/// It is filed under a module that cannot be named, so no path resolves to it.
pub fn associated(value: &syn::ImplItemType, of_impl: &syn::Generics, origin: &ModuleFile) -> Type {
    let head = (&value.vis, &value.ident, &value.generics);
    let mentions = summary::mentions(of_impl, |names| names.visit_type(&value.ty));
    summarise(&[String::new()], head, Body::Other, mentions, value, origin)
}

fn summarise(
    module: &[String],
    (visibility, identifier, generics): (&syn::Visibility, &syn::Ident, &syn::Generics),
    body: Body,
    mentions: Mentions,
    definition: &impl ToTokens,
    origin: &ModuleFile,
) -> Type {
    Type {
        path: [module, &[name(identifier)]].concat(),
        visibility: summary::visibility(visibility),
        generics: summary::generics(generics),
        body,
        derives: Vec::new(),
        mentions,
        fingerprint: Key::of("type", &significant(definition.to_token_stream())),
        position: origin.position(identifier.span()),
    }
}

fn fields(written: &syn::Fields, cfg: &Cfg) -> Fields {
    let present = written
        .iter()
        .filter(|field| cfg.attributes(&field.attrs).is_some());
    let field = |(index, field): (usize, &syn::Field)| Field {
        member: field.ident.as_ref().map_or(index.to_string(), name),
        visibility: summary::visibility(&field.vis),
        type_code: code(&field.ty),
    };
    let mut list: Vec<Field> = present.enumerate().map(field).collect();
    let named = matches!(written, syn::Fields::Named(_));
    if named {
        list.sort_by(|a, b| a.member.cmp(&b.member));
    }
    Fields { named, list }
}

/// The tokens, less comments and derives.
fn significant(tokens: TokenStream) -> Vec<String> {
    let mut words = Vec::new();
    for token in tokens {
        let TokenTree::Group(group) = token else {
            words.push(token.to_string());
            continue;
        };
        let inner = significant(group.stream());
        if words.last().is_some_and(|last| last == "#")
            && inner
                .first()
                .is_some_and(|first| first == "doc" || first == "derive")
        {
            words.pop();
        } else {
            words.push(format!("{:?}", group.delimiter()));
            words.extend(inner);
            words.push("end".into());
        }
    }
    words
}
