//! Turns syn's types, generics and signatures into their owned summaries.

use super::items::{
    Generics, Mentions, Position, Receiver, Returns, Signature, TypeName, Visibility,
};
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;

pub fn code(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

pub fn name(identifier: &syn::Ident) -> String {
    identifier.unraw().to_string()
}

pub fn visibility(written: &syn::Visibility) -> Visibility {
    match written {
        syn::Visibility::Public(_) => Visibility::Public,
        syn::Visibility::Restricted(to) if to.path.is_ident("crate") => Visibility::Crate,
        syn::Visibility::Restricted(to) if !to.path.is_ident("self") => Visibility::Restricted,
        _ => Visibility::Private,
    }
}

pub fn generics(written: &syn::Generics) -> Generics {
    let (declaration, arguments, clause) = written.split_for_impl();
    Generics {
        declaration: code(&declaration),
        arguments: code(&arguments),
        predicates: clause
            .iter()
            .flat_map(|clause| &clause.predicates)
            .map(code)
            .collect(),
        type_parameters: written
            .type_params()
            .map(|parameter| parameter.ident.to_string())
            .collect(),
        needs_arguments: !parameter_names(written).is_empty(),
    }
}

pub fn signature(
    written: &syn::Signature,
    visibility: Visibility,
    position: Position,
) -> Signature {
    let parameters = written
        .inputs
        .iter()
        .enumerate()
        .map(|(index, input)| match input {
            syn::FnArg::Receiver(_) => "self".into(),
            syn::FnArg::Typed(typed) => match &*typed.pat {
                syn::Pat::Ident(pattern) => name(&pattern.ident),
                _ => format!("argument {}", index + 1),
            },
        });
    let receiver = written.receiver().map(|receiver| match &*receiver.ty {
        syn::Type::Reference(reference) if code(&reference.elem) == "Self" => {
            if reference.mutability.is_some() {
                Receiver::Mutable
            } else {
                Receiver::Shared
            }
        }
        _ => Receiver::Owned,
    });
    let mut inputs = Names::default();
    written
        .inputs
        .iter()
        .for_each(|input| inputs.visit_fn_arg(input));
    let mut output = Names::default();
    output.visit_return_type(&written.output);
    let returns = match &written.output {
        _ if output.impl_trait || written.asyncness.is_some() => Returns::Deferred,
        syn::ReturnType::Type(_, returned) if matches!(**returned, syn::Type::Never(_)) => {
            Returns::Never
        }
        _ => Returns::Value,
    };
    Signature {
        name: name(&written.ident),
        visibility,
        receiver,
        parameters: parameters.collect(),
        returns,
        generic: inputs.impl_trait || !parameter_names(&written.generics).is_empty(),
        is_unsafe: written.unsafety.is_some(),
        mentions: inputs.found.with(&output.found),
        position,
    }
}

/// The names in whatever `visit` walks, less the generic parameters.
pub fn mentions(generics: &syn::Generics, visit: impl FnOnce(&mut Names)) -> Mentions {
    let mut names = Names::default();
    visit(&mut names);
    names.found.names = &names.found.names - &parameter_names(generics);
    names.found
}

pub fn type_name(written: &syn::Type, generics: &syn::Generics) -> TypeName {
    let mut concrete = written.clone();
    Concrete(parameter_names(generics)).visit_type_mut(&mut concrete);
    let mut plain = written.clone();
    Plain.visit_type_mut(&mut plain);
    let head = match written {
        syn::Type::Path(path) if path.qself.is_none() => path
            .path
            .segments
            .iter()
            .map(|segment| name(&segment.ident))
            .collect(),
        _ => Vec::new(),
    };
    TypeName {
        code: code(&concrete),
        shown: compact(&code(&plain)),
        head,
    }
}

#[derive(Default)]
pub struct Names {
    found: Mentions,
    impl_trait: bool,
}

impl Visit<'_> for Names {
    fn visit_type(&mut self, written: &syn::Type) {
        use syn::Type::*;
        self.impl_trait |= matches!(written, ImplTrait(_));
        self.found.unnamed |= match written {
            Path(path) => path.qself.is_some(),
            Array(_) | BareFn(_) | Group(_) | Never(_) | Paren(_) | Reference(_) | Slice(_)
            | Tuple(_) => false,
            _ => true,
        };
        syn::visit::visit_type(self, written);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.found
            .names
            .extend(path.segments.last().map(|segment| name(&segment.ident)));
        syn::visit::visit_path(self, path);
    }

    fn visit_expr(&mut self, _: &syn::Expr) {}
    fn visit_pat(&mut self, _: &syn::Pat) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}

fn parameter_names(generics: &syn::Generics) -> BTreeSet<String> {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    types
        .chain(generics.const_params().map(|parameter| &parameter.ident))
        .map(name)
        .collect()
}

/// Makes a type valid outside its impl.
struct Concrete(BTreeSet<String>);

impl VisitMut for Concrete {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = syn::parse_quote!('static);
    }

    fn visit_type_mut(&mut self, written: &mut syn::Type) {
        match written {
            syn::Type::Path(path)
                if path
                    .path
                    .get_ident()
                    .is_some_and(|only| self.0.contains(&name(only))) =>
            {
                *written = syn::parse_quote!(_);
            }
            _ => syn::visit_mut::visit_type_mut(self, written),
        }
    }
}

/// Drops what may be spelled differently on the two sides.
struct Plain;

impl VisitMut for Plain {
    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime = None;
        self.visit_type_mut(&mut reference.elem);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        let Some(mut last) = path.segments.pop().map(|pair| pair.into_value()) else {
            return;
        };
        last.ident = last.ident.unraw();
        if let syn::PathArguments::AngleBracketed(list) = &mut last.arguments {
            let arguments = std::mem::take(&mut list.args).into_iter();
            list.args = arguments
                .filter(|argument| !matches!(argument, syn::GenericArgument::Lifetime(_)))
                .collect();
        }
        if last.arguments.is_empty() {
            last.arguments = syn::PathArguments::None;
        }
        self.visit_path_segment_mut(&mut last);
        *path = last.into();
    }
}

/// Keeps a space only between two words, and after a separator.
fn compact(spaced: &str) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    spaced.split(' ').fold(String::new(), |text, token| {
        let spaced =
            text.ends_with([',', ';']) || text.ends_with(is_word) && token.starts_with(is_word);
        text + if spaced { " " } else { "" } + token
    })
}
