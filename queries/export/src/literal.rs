//! Values as Rust expressions of their mirror types.

use crate::code::{ident, tokens, tuple};
use crate::mirror::{Form, Mirrors, Place};
use proc_macro2::TokenStream;
use quote::quote;
use veq_core::{Shape, Value, render};

/// From this length on, a list that is mostly one number is written as that and its exceptions.
const LONG_LIST: usize = 16;

pub fn literal(mirrors: &mut Mirrors, place: Place, value: &Value) -> TokenStream {
    match (place.shape(), value) {
        (Shape::Text, Value::Bytes(bytes)) => {
            let text = String::from_utf8_lossy(bytes);
            quote!(String::from(#text))
        }
        (Shape::Integer { nonzero: true, .. }, _) => {
            let number = scalar(place, value);
            quote!(NonZero::new(#number).unwrap())
        }
        (_, Value::Scalar(_)) => scalar(place, value),
        (shape @ (Shape::Array { .. } | Shape::List { .. }), _) => {
            let is_vec = matches!(shape, Shape::List { .. });
            list(place, value, is_vec, |element| {
                literal(mirrors, place.part(0), element)
            })
        }
        (_, value) => {
            let (index, record) = match value {
                Value::Variant(index, record) => (*index, &**record),
                record => (0, record),
            };
            let form = place.form();
            let (path, variant) = match form {
                Form::Tuple => (quote!(), place),
                Form::Std(name) => {
                    let names = if name == "Option" {
                        ["None", "Some"]
                    } else {
                        ["Ok", "Err"]
                    };
                    let name = ident(names[index]);
                    (quote!(#name), place.part(index))
                }
                Form::Declared => {
                    let mut variants = place.variants(&mirrors.name_of(place));
                    let (_, path, variant) = variants.swap_remove(index);
                    (path, variant)
                }
            };
            let fields = record.elements(place.shapes, variant.id);
            let fields = fields.iter().enumerate();
            let parts = fields.map(|(index, field)| literal(mirrors, variant.part(index), field));
            match form {
                Form::Tuple => tuple(&parts.collect::<Vec<_>>()),
                Form::Declared if place.is_boxed() => {
                    let built = variant.built(&path, parts);
                    quote!(Box::new(#built))
                }
                _ => variant.built(&path, parts),
            }
        }
    }
}

/// A number, bool or char.
pub fn scalar(place: Place, value: &Value) -> TokenStream {
    let shown = render::value(place.shapes, place.id, value);
    tokens(match (place.shape(), value, shown.as_str()) {
        (Shape::Float { bits }, Value::Scalar(raw), "NaN") => {
            format!("f{bits}::from_bits({raw:#x})")
        }
        (Shape::Float { bits }, _, "inf") => format!("f{bits}::INFINITY"),
        (Shape::Float { bits }, _, "-inf") => format!("f{bits}::NEG_INFINITY"),
        _ => shown,
    })
}

/// An array or a `Vec`.
pub fn list(
    place: Place,
    value: &Value,
    is_vec: bool,
    mut write: impl FnMut(&Value) -> TokenStream,
) -> TokenStream {
    let elements = value.elements(place.shapes, place.id);
    let prefix = is_vec.then(|| quote!(vec!));
    let longest_run = elements.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    let common = longest_run.map(|run| &run[0]).filter(|&common| {
        let count = elements.iter().filter(|&element| element == common).count();
        matches!(common, Value::Scalar(_)) && count >= LONG_LIST.max(elements.len() * 3 / 4)
    });
    let Some(common) = common else {
        let elements = elements.iter().map(write);
        return quote!(#prefix[#(#elements),*]);
    };
    let (filler, length) = (write(common), tokens(elements.len()));
    let others = elements.iter().enumerate().filter(|(_, it)| *it != common);
    let (indices, others): (Vec<_>, Vec<_>) =
        others.map(|(at, it)| (tokens(at), write(it))).unzip();
    match indices.is_empty() {
        true => quote!(#prefix[#filler; #length]),
        false => {
            quote!({ let mut list = #prefix[#filler; #length]; #(list[#indices] = #others;)* list })
        }
    }
}
