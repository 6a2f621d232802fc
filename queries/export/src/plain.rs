//! A counterexample as one file that calls the sides directly. That takes a function that other
//! modules can call, and values that mean the same on both sides: those of std's types.

use crate::code::{doc, group, ident, pretty, tokens};
use crate::harnesses::about_difference;
use crate::literal::{list, scalar};
use crate::mirror::{Form, Place};
use crate::subject::Subject;
use proc_macro2::TokenStream;
use quote::quote;
use syn::Type;
use veq_core::{Counterexample, Shape, Side, Value};
use veq_harness::matching::{Matching, Pair};
use veq_items::syntax::functions::Function;

/// `paths` lead from the file to the sides' roots. Whether it compiles is for rustc to say.
pub fn test(
    subject: &Subject,
    found: &Counterexample,
    matching: &Matching,
    label: &str,
    paths: [String; 2],
) -> Option<String> {
    let mut functions = Vec::new();
    for side in Side::BOTH {
        functions.push(
            Script {
                subject,
                matching,
                side,
            }
            .function(found)?,
        );
    }
    let [old, new] = paths;
    let (name, about) = (
        ident(&subject.harness_name()),
        about_difference(subject, found),
    );
    let title = doc(&format!("A regression test for {label}, written by veq."));
    Some(pretty(quote! {
        #![doc = #title]
        #![allow(non_snake_case, unused)]
        #[path = #old] mod old;
        #[path = #new] mod new;
        #about
        #[test]
        fn #name() {
            #(#functions)*
            assert_eq!(old, new, "old and new differ; `None` is a panic");
        }
    }))
}

/// What one side is asked to do.
struct Script<'a> {
    subject: &'a Subject,
    matching: &'a Matching,
    side: Side,
}

impl Script<'_> {
    fn function(&self, found: &Counterexample) -> Option<TokenStream> {
        let (harness, side) = (&self.subject.harness, self.side as usize);
        let [step] = &found.case.steps[..] else {
            return None;
        };
        let call = &harness.calls[step.call];
        let is_called =
            |pair: &&Pair| veq_build::piece::Role::Call(pair.name.clone()).symbol() == call.entry;
        let pair = self.matching.functions().find(is_called)?;
        let (mut body, mut arguments, mut seen) = (Vec::new(), Vec::new(), vec![quote!(result)]);
        let output = Place::new(&harness.shapes, call.output, false);
        // A type of the user's can have a plain shape, through its getter.
        let returns_nothing =
            matches!(output.part(0).shape(), Shape::Record { fields, .. } if fields.is_empty());
        let mut is_comparable =
            is_plain(output) && (returns_nothing || pair.functions[side].signature.result.simple);

        if let Some((receiver, value)) = harness.receiver.as_ref().zip(found.case.receiver.as_ref())
        {
            let adapters = self.matching.adapters.get(pair.receiver()?)?;
            let constructor = &adapters.constructor.as_ref()?[side];
            let input = Place::new(&harness.shapes, receiver.input, true);
            let values = value.elements(input.shapes, input.id);
            let values = values
                .iter()
                .zip(types(constructor, values.len())?)
                .enumerate();
            let values = values.map(|(index, (it, of))| written(input.part(index), it, &of));
            let (values, path) = (values.collect::<Option<Vec<_>>>()?, self.path(constructor)?);
            body.push(quote!(let mut this = #path(#(#values),*);));
            arguments.push(if call.mutates {
                quote!(&mut this)
            } else {
                quote!(&this)
            });
            if let Some(state) = receiver.state.filter(|_| call.mutates) {
                let getter = &adapters.getter.as_ref()?[side];
                is_comparable &= getter.signature.result.simple;
                let getter = self.path(getter)?;
                is_comparable &= is_plain(Place::new(&harness.shapes, state, false));
                seen.push(quote!(#getter(&this)));
            }
        }
        let (function, input) = (
            &pair.functions[side],
            Place::new(&harness.shapes, call.input, true),
        );
        let parameters = step
            .arguments
            .iter()
            .zip(types(function, step.arguments.len())?);
        for (index, (value, of)) in parameters.enumerate() {
            let name = ident(&self.subject.variables[step.call][index]);
            match &of {
                Type::Reference(reference) if reference.mutability.is_some() => {
                    let (value, owned) = (
                        written(input.part(index), value, &reference.elem)?,
                        &reference.elem,
                    );
                    let of = (!matches!(**owned, Type::Slice(_))).then(|| quote!(: #owned));
                    body.push(quote!(let mut #name #of = #value;));
                    arguments.push(quote!(&mut #name));
                    seen.push(quote!(#name));
                }
                _ => {
                    let value = written(input.part(index), value, &of)?;
                    body.push(quote!(let #name: #of = #value;));
                    arguments.push(quote!(#name));
                }
            }
        }
        let mut invocation = self
            .path(function)
            .map(|path| quote!(#path(#(#arguments),*)))?;
        if function.signature.is_unsafe {
            invocation = quote!(unsafe { #invocation });
        }
        let (variable, seen) = (tokens(self.side), group(&seen));
        // What is returned may borrow from the arguments, so only its text leaves the closure.
        (is_comparable && !pair.drains()).then(|| {
            quote! {
                let #variable = std::panic::catch_unwind(|| {
                    #(#body)*
                    let result = #invocation;
                    format!("{:?}", #seen)
                })
                .ok();
            }
        })
    }

    fn path(&self, function: &Function) -> Option<TokenStream> {
        let path = function.public_name.as_ref().unwrap_or(&function.name);
        let is_keyword = |word: &str| word == "gen" || syn::parse_str::<syn::Ident>(word).is_err();
        let steps = path
            .split("::")
            .map(|step| format!("::{}{step}", if is_keyword(step) { "r#" } else { "" }));
        let path = format!("{}{}", self.side, String::from_iter(steps));
        let path = syn::parse_str::<syn::Path>(&path).ok()?;
        let is_function = function.signature.kind == veq_items::syntax::items::Kind::Function;
        (is_function && function.trait_name.is_none()).then(|| quote!(#path))
    }
}

/// Whether `Debug` shows all of a value and nothing more, whatever the user has implemented.
fn is_plain(place: Place) -> bool {
    let has_plain_parts =
        |place: Place| (0..place.shape().parts().len()).all(|it| is_plain(place.part(it)));
    match place.shape() {
        _ if crate::subject::contains_itself(place.shapes, place.id) => false,
        Shape::List {
            unordered: true, ..
        }
        | Shape::Opaque { .. } => false,
        Shape::Record { .. } | Shape::Choice { .. } => match place.form() {
            Form::Tuple => has_plain_parts(place),
            Form::Std(_) => has_plain_parts(place.part(0)) && has_plain_parts(place.part(1)),
            Form::Declared => false,
        },
        _ => has_plain_parts(place),
    }
}

/// The types of a function's last `count` parameters.
fn types(function: &Function, count: usize) -> Option<Vec<Type>> {
    let all = &function.signature.argument_types;
    let last = all[all.len().checked_sub(count)?..].iter();
    last.map(|code| syn::parse_str(code).ok()).collect()
}

/// A value as an expression of this type.
fn written(place: Place, value: &Value, of: &Type) -> Option<TokenStream> {
    let (name, arguments) = match of {
        Type::Reference(reference) if reference.mutability.is_none() => {
            let inner = written(place, value, &reference.elem)?;
            let is_str = matches!(&*reference.elem, Type::Path(it) if it.path.is_ident("str"));
            return Some(if is_str { inner } else { quote!(&#inner) });
        }
        Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => {
            ("[]".to_string(), vec![&**elem])
        }
        Type::Tuple(tuple) => ("()".into(), tuple.elems.iter().collect()),
        Type::Path(path) => {
            let last = path.path.segments.last()?;
            let arguments = match &last.arguments {
                syn::PathArguments::AngleBracketed(list) => Vec::from_iter(&list.args),
                _ => Vec::new(),
            };
            let arguments = arguments.into_iter().filter_map(|argument| match argument {
                syn::GenericArgument::Type(of) => Some(of),
                _ => None,
            });
            (last.ident.to_string(), arguments.collect())
        }
        _ => return None,
    };
    let parts = value.elements(place.shapes, place.id);
    let part = |index: usize, of: &Type| written(place.part(index), parts.get(index)?, of);
    Some(
        match (name.as_str(), &arguments[..], place.shape(), value) {
            ("str" | "String", [], Shape::Text, Value::Bytes(bytes)) => {
                let text = String::from_utf8_lossy(bytes);
                if name == "str" {
                    quote!(#text)
                } else {
                    quote!(String::from(#text))
                }
            }
            (_, [], _, Value::Scalar(_)) => scalar(place, value),
            ("[]" | "Vec", [element], Shape::Array { .. } | Shape::List { .. }, _) => {
                let mut is_whole = true;
                let elements = list(place, value, name == "Vec", |value| {
                    let written = written(place.part(0), value, element);
                    is_whole &= written.is_some();
                    written.unwrap_or_default()
                });
                is_whole.then_some(elements)?
            }
            ("()", types, Shape::Record { fields, .. }, _) if fields.len() == types.len() => {
                let parts = types.iter().enumerate().map(|(index, of)| part(index, of));
                let parts = parts.collect::<Option<Vec<_>>>()?;
                quote!((#(#parts,)*))
            }
            ("Range", [of], Shape::Record { fields, .. }, _) if fields.len() == 2 => {
                let (start, end) = (part(0, of)?, part(1, of)?);
                quote!(#start..#end)
            }
            ("Option", [_], Shape::Choice { .. }, Value::Variant(0, _)) => quote!(None),
            ("Option", [of], Shape::Choice { .. }, Value::Variant(1, record)) => {
                let variant = place.part(1);
                let inner = record.elements(place.shapes, variant.id).pop()?;
                let inner = written(variant.part(0), &inner, of)?;
                quote!(Some(#inner))
            }
            _ => return None,
        },
    )
}
