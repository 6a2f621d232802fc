//! Summarises generic parameters and their bounds, and finds the arguments that code gives them.

use super::items::{Bound, Calls, Parameter};
use super::summaries::{code, mentions, name, static_code};
use crate::words::compact;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;

/// The type and const parameters, each with the bounds from its `where` clause too.
pub fn parameters(generics: &syn::Generics) -> Vec<Parameter> {
    let predicates = || {
        generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
    };
    let parameter = |written: &syn::GenericParam| match written {
        syn::GenericParam::Type(written) => {
            let own_name = name(&written.ident);
            let more = predicates().filter_map(|predicate| match predicate {
                syn::WherePredicate::Type(predicate) if code(&predicate.bounded_ty) == own_name => {
                    Some(&predicate.bounds)
                }
                _ => None,
            });
            let mut bounds = bounds(written.bounds.iter().chain(more.flatten()), generics);
            bounds
                .extend(predicates().find_map(|predicate| implied(predicate, &own_name, generics)));
            Some(Parameter {
                name: own_name,
                explicit: true,
                constant: None,
                default: written.default.as_ref().map(static_code),
                bounds,
            })
        }
        syn::GenericParam::Const(written) => Some(Parameter {
            name: name(&written.ident),
            explicit: true,
            constant: Some(code(&written.ty)),
            default: written.default.as_ref().map(code),
            bounds: Vec::new(),
        }),
        syn::GenericParam::Lifetime(_) => None,
    };
    generics.params.iter().filter_map(parameter).collect()
}

/// A bound that leads to a choice for a parameter which meets a predicate on another type.
fn implied(
    predicate: &syn::WherePredicate,
    parameter: &str,
    generics: &syn::Generics,
) -> Option<Bound> {
    let syn::WherePredicate::Type(predicate) = predicate else {
        return None;
    };
    let bound = bounds(predicate.bounds.iter(), generics)
        .into_iter()
        .next()?;
    let is_argument = bound.argument.as_deref() == Some(parameter);
    let (name, argument) = match (bound.name(), &predicate.bounded_ty) {
        // `K: Borrow<Q>` holds when `Q` is `K`.
        ("Borrow", borrower) if is_argument => ("From", static_code(borrower)),
        // `&C: IntoIterator<Item = E>` holds for `Vec<i32>` and `&i32`.
        ("IntoIterator", syn::Type::Reference(_)) if is_argument => ("From", "&'static i32".into()),
        ("IntoIterator", syn::Type::Reference(to)) if code(&to.elem) == parameter => {
            ("IntoIterator", "i32".into())
        }
        _ => return None,
    };
    Some(Bound {
        path: vec![name.into()],
        argument: Some(argument),
        calls: None,
    })
}

/// A function's parameters, and the type of each argument. Each `impl Trait`, and each borrowed
/// `dyn Fn`, becomes one more parameter.
pub fn of_signature(signature: &syn::Signature) -> (Vec<Parameter>, Vec<String>) {
    let mut naming = Naming {
        generics: &signature.generics,
        found: parameters(&signature.generics),
    };
    let argument = |input: &syn::FnArg| {
        let syn::FnArg::Typed(typed) = input else {
            return "Self".into();
        };
        let mut written = (*typed.ty).clone();
        if let syn::Type::Reference(reference) = &mut written {
            naming.name_closure(&mut reference.elem);
        }
        naming.visit_type_mut(&mut written);
        static_code(&written)
    };
    let arguments = signature.inputs.iter().map(argument).collect();
    naming.name_items();
    (naming.found, arguments)
}

/// The arguments of a path segment such as `Stack<u8>`, if they mean the same in any module.
pub fn plain_arguments(segment: &syn::PathSegment) -> Option<String> {
    let syn::PathArguments::AngleBracketed(list) = &segment.arguments else {
        return None;
    };
    let mut given = Vec::new();
    for argument in &list.args {
        match argument {
            syn::GenericArgument::Lifetime(_) => {}
            syn::GenericArgument::Const(syn::Expr::Lit(literal)) => given.push(code(literal)),
            syn::GenericArgument::Type(written)
                if mentions(&syn::Generics::default(), |names| names.visit_type(written))
                    .is_simple() =>
            {
                given.push(compact(&static_code(written)));
            }
            _ => return None,
        }
    }
    (!given.is_empty()).then(|| given.join(", "))
}

struct Naming<'a> {
    generics: &'a syn::Generics,
    found: Vec<Parameter>,
}

impl Naming<'_> {
    fn name_closure(&mut self, written: &mut syn::Type) {
        let object = match &*written {
            syn::Type::Paren(inner) => &*inner.elem,
            other => other,
        };
        if let syn::Type::TraitObject(object) = object {
            let bounds = bounds(object.bounds.iter(), self.generics);
            if bounds.iter().any(|bound| bound.calls.is_some()) {
                *written = self.add(bounds);
            }
        }
    }

    /// Reads `I: Iterator, I::Item: Bounds` as `I: Iterator<Item = impl Bounds>`.
    fn name_items(&mut self) {
        for predicate in self
            .generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
        {
            let syn::WherePredicate::Type(predicate) = predicate else {
                continue;
            };
            let bounded = code(&predicate.bounded_ty);
            let Some(iterator) = bounded
                .strip_suffix(":: Item")
                .and_then(|rest| rest.trim_start_matches('<').split_whitespace().next())
            else {
                continue;
            };
            let item = code(&self.add(bounds(predicate.bounds.iter(), self.generics)));
            let named = self
                .found
                .iter_mut()
                .filter(|parameter| parameter.name == iterator);
            for bound in named.flat_map(|parameter| &mut parameter.bounds) {
                if bound.name().ends_with("Iterator") {
                    bound.argument.get_or_insert(item.clone());
                }
            }
        }
    }

    fn add(&mut self, bounds: Vec<Bound>) -> syn::Type {
        let made_up = quote::format_ident!("VeqImpl{}", self.found.len());
        self.found.push(Parameter {
            name: made_up.to_string(),
            explicit: false,
            constant: None,
            default: None,
            bounds,
        });
        syn::parse_quote!(#made_up)
    }
}

impl VisitMut for Naming<'_> {
    fn visit_type_mut(&mut self, written: &mut syn::Type) {
        syn::visit_mut::visit_type_mut(self, written);
        if let syn::Type::ImplTrait(anonymous) = written {
            *written = self.add(bounds(anonymous.bounds.iter(), self.generics));
        }
    }
}

fn bounds<'a>(
    written: impl Iterator<Item = &'a syn::TypeParamBound>,
    generics: &syn::Generics,
) -> Vec<Bound> {
    let bound = |written: &syn::TypeParamBound| {
        let syn::TypeParamBound::Trait(written) = written else {
            return None;
        };
        let path = written
            .path
            .segments
            .iter()
            .map(|segment| name(&segment.ident))
            .collect();
        let mut bound = Bound {
            path,
            argument: None,
            calls: None,
        };
        match &written.path.segments.last()?.arguments {
            syn::PathArguments::AngleBracketed(list) => {
                bound.argument = list.args.iter().find_map(|argument| match argument {
                    syn::GenericArgument::Type(given) => Some(static_code(given)),
                    syn::GenericArgument::AssocType(item) if item.ident == "Item" => {
                        Some(static_code(&item.ty))
                    }
                    _ => None,
                });
            }
            syn::PathArguments::Parenthesized(call) => {
                let mut inputs = mentions(generics, |names| {
                    call.inputs.iter().for_each(|input| names.visit_type(input))
                });
                // A one-letter name is taken for a parameter of the enclosing impl.
                inputs.names.retain(|name| name.len() > 1);
                bound.calls = Some(Calls {
                    arity: call.inputs.len(),
                    simple: inputs.is_simple(),
                });
            }
            syn::PathArguments::None => {}
        }
        Some(bound)
    };
    written.filter_map(bound).collect()
}
