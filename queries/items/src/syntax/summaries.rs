//! Turns syn's types, generics and signatures into their owned summaries.

use super::items::{
    Generics, Kind, Mentions, Position, Receiver, ResultType, Returns, Signature, TypeName,
    Visibility, Wrapper,
};
use crate::words::compact;
use quote::ToTokens;
use std::collections::BTreeSet;
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;

pub fn code(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string()
}

pub use precond_translator::name;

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
        static_arguments: static_code(&syn::parse_quote!(T #arguments))[1..].into(),
        parameters: super::generics::parameters(written),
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
    let (generics, argument_types) = super::generics::of_signature(written);
    let result = match &written.output {
        syn::ReturnType::Type(_, returned) if written.asyncness.is_none() => ResultType {
            code: code(returned),
            simple: output.found.is_simple(),
            lazy: super::lazy::Lazy::of(returned),
            ..result_type(returned)
        },
        _ => ResultType::default(),
    };
    Signature {
        name: name(&written.ident),
        kind: Kind::Function,
        visibility,
        receiver,
        parameters: parameters.collect(),
        returns,
        argument_types,
        generics,
        result,
        is_unsafe: written.unsafety.is_some(),
        formula: None,
        is_hidden: false,
        derived_code: None,
        marks: Default::default(),
        identity: 0,
        mentions: inputs.found.with(&output.found),
        position,
    }
}

/// The names in whatever `visit` walks, less the generic parameters.
pub fn mentions(generics: &syn::Generics, visit: impl FnOnce(&mut Names)) -> Mentions {
    let mut names = Names::default();
    visit(&mut names);
    let parameters = parameter_names(generics);
    names.found.names = &names.found.names - &parameters;
    names.found
}

pub fn type_name(written: &syn::Type) -> TypeName {
    let mut plain = written.clone();
    Plain.visit_type_mut(&mut plain);
    TypeName {
        code: static_code(written),
        shown: compact(&code(&plain)),
        head: head(written),
    }
}

/// A type as code that is valid outside its impl.
pub fn static_code(written: &syn::Type) -> String {
    let mut written = written.clone();
    StaticLifetimes.visit_type_mut(&mut written);
    code(&written)
}

pub fn head(written: &syn::Type) -> Vec<String> {
    match written {
        syn::Type::Path(path) if path.qself.is_none() => path
            .path
            .segments
            .iter()
            .map(|segment| name(&segment.ident))
            .collect(),
        _ => Vec::new(),
    }
}

fn result_type(written: &syn::Type) -> ResultType {
    let head = head(written);
    let inner = first_argument(written).map(result_type);
    match (head.last().map(String::as_str), inner) {
        (Some("Box"), Some(_)) => ResultType::default(),
        (Some(name @ ("Option" | "Result")), Some(inner)) if inner.wrapper == Wrapper::None => {
            let wrapper = if name == "Option" {
                Wrapper::Option
            } else {
                Wrapper::Result
            };
            ResultType { wrapper, ..inner }
        }
        _ => ResultType {
            head,
            ..ResultType::default()
        },
    }
}

fn first_argument(written: &syn::Type) -> Option<&syn::Type> {
    let syn::Type::Path(path) = written else {
        return None;
    };
    let syn::PathArguments::AngleBracketed(list) = &path.path.segments.last()?.arguments else {
        return None;
    };
    list.args.iter().find_map(|argument| match argument {
        syn::GenericArgument::Type(inner) => Some(inner),
        _ => None,
    })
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
        let last = path.segments.last();
        self.found.names.extend(last.map(|last| name(&last.ident)));
        syn::visit::visit_path(self, path);
    }

    fn visit_expr(&mut self, _: &syn::Expr) {}
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
    fn visit_pat(&mut self, _: &syn::Pat) {}
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}

pub fn parameter_names(generics: &syn::Generics) -> BTreeSet<String> {
    let types = generics.type_params().map(|parameter| &parameter.ident);
    types
        .chain(generics.const_params().map(|parameter| &parameter.ident))
        .map(name)
        .collect()
}

struct StaticLifetimes;

impl VisitMut for StaticLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = syn::parse_quote!('static);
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
