//! Plain Rust types for shapes. They stand for both sides' types, and have the same encoding.

use crate::code::{Names, doc, ident, tokens, tuple};
use crate::subject::{contains_itself, inhabited};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use std::collections::HashMap;
use veq_core::{Field, Shape, ShapeId, Shapes, Style};
use veq_db::settings::outside::Kind;

/// Deeper than any type that does not contain itself through lists alone.
const DEPTH_LIMIT: usize = 256;
/// Names that the generated files use for something else.
#[rustfmt::skip]
const RESERVED: [&str; 26] = [
    "At", "Box", "Clone", "Codec", "Debug", "Describer", "Err", "Input", "NonZero", "None", "Ok",
    "Option", "Private", "Result", "Sides", "Some", "Source", "String", "TestCaseResult",
    "Ordering", "Outcomes", "Unordered", "Vec", "CASES", "CONSTANTS", "LENGTH",
];

/// The types of one project.
pub struct Mirrors {
    kind: Kind,
    names: Names,
    /// By structure, and by whether values are drawn rather than observed.
    declared: HashMap<(String, bool), Ident>,
    /// For each declared type that has one, the `impl Input` is among these too.
    pub items: Vec<TokenStream>,
    depth: usize,
    /// Whether some type could not be written.
    pub has_failed: bool,
}

/// A place in a type: its shape, the declared type that holds it directly, and its direction.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub shapes: &'a Shapes,
    pub id: ShapeId,
    pub holder: Option<ShapeId>,
    pub is_input: bool,
}

/// How a record or a choice is written.
pub enum Form {
    Tuple,
    /// `Option` or `Result`.
    Std(&'static str),
    Declared,
}

impl Mirrors {
    pub fn new(kind: Kind) -> Mirrors {
        Mirrors {
            kind,
            names: Names::without(&RESERVED),
            declared: HashMap::new(),
            items: Vec::new(),
            depth: 0,
            has_failed: false,
        }
    }

    pub fn type_of(&mut self, place: Place) -> TokenStream {
        // Nothing keeps a list or an `Option` from drawing an element that does not exist.
        let is_drawn_freely = match place.shape() {
            Shape::Choice { .. } => matches!(place.form(), Form::Std(_)),
            shape => matches!(shape, Shape::List { .. }),
        };
        let is_drawn = place.is_input && self.kind != Kind::Test;
        self.has_failed |=
            self.depth > DEPTH_LIMIT || is_drawn && is_drawn_freely && !place.has_only_live_parts();
        if self.has_failed {
            return quote!(());
        }
        self.depth += 1;
        let written = match place.shape() {
            &Shape::Integer {
                bits,
                signed,
                nonzero,
            } => {
                let integer = tokens(format!("{}{bits}", if signed { 'i' } else { 'u' }));
                match nonzero {
                    true => quote!(NonZero<#integer>),
                    false => integer,
                }
            }
            Shape::Bool => quote!(bool),
            Shape::Char => quote!(char),
            Shape::Float { bits } => tokens(format!("f{bits}")),
            Shape::Text => quote!(String),
            Shape::Array { length, .. } => {
                let (element, length) = (self.type_of(place.part(0)), tokens(length));
                quote!([#element; #length])
            }
            Shape::List { unordered, .. } => {
                let element = self.type_of(place.part(0));
                match *unordered && !place.is_input {
                    true => quote!(Unordered<#element>),
                    false => quote!(Vec<#element>),
                }
            }
            Shape::Opaque { .. } => {
                self.has_failed = true;
                quote!(())
            }
            shape => match place.form() {
                Form::Tuple => tuple(&self.field_types(place)),
                Form::Std(name) => {
                    let variants = (0..shape.parts().len()).map(|index| place.part(index));
                    let arguments = variants.flat_map(|variant| self.field_types(variant));
                    let name = ident(name);
                    quote!(#name<#(#arguments),*>)
                }
                Form::Declared => {
                    let name = self.name_of(place);
                    match place.is_boxed() {
                        true => quote!(Box<#name>),
                        false => quote!(#name),
                    }
                }
            },
        };
        self.depth -= 1;
        written
    }

    /// The name of a declared type, which is declared now if it has not been.
    pub fn name_of(&mut self, place: Place) -> Ident {
        let has_wrappers = place.shapes.reachable(place.id).into_iter().any(|id| {
            matches!(
                place.shapes[id],
                Shape::List {
                    unordered: true,
                    ..
                }
            )
        });
        let key = (place.structure(), has_wrappers && place.is_input);
        let (name, is_new) = match self.declared.get(&key) {
            Some(name) => (name.clone(), false),
            None => (ident(&self.names.fresh(&place.title())), true),
        };
        self.declared.insert(key.clone(), name.clone());
        if is_new {
            let items = self.declare(place, &name);
            self.items.push(items);
        }
        let drawn = (format!("drawn {}", key.0), key.1);
        if place.is_input && self.declared.insert(drawn, name.clone()).is_none() {
            let item = self.input_impl(place, &name);
            self.items.push(item);
        }
        name
    }

    fn field_types(&mut self, record: Place) -> Vec<TokenStream> {
        let fields = record.fields().iter().enumerate();
        let field_type = |(index, field): (usize, &Field)| {
            let written = self.type_of(record.part(index));
            match field.private {
                true => quote!(Private<#written>),
                false => written,
            }
        };
        fields.map(field_type).collect()
    }

    fn declare(&mut self, place: Place, name: &Ident) -> TokenStream {
        let is_choice = matches!(place.shape(), Shape::Choice { .. });
        let (mut bodies, mut decode, mut encode) = (Vec::new(), Vec::new(), Vec::new());
        for (index, path, record) in place.variants(&ident("Self")) {
            let public = (!is_choice).then(|| quote!(pub));
            let types = self.field_types(record);
            let members = record.members();
            let body = match &members {
                _ if types.is_empty() => quote!(),
                Some(members) => quote!({ #(#public #members: #types),* }),
                None => quote!((#(#public #types),*)),
            };
            let variant = path.clone().into_iter().last().filter(|_| is_choice);
            bodies.push(quote!(#variant #body));
            let decoded = record.built(&path, types.iter().map(|_| quote!(Codec::veq_decode(at))));
            let bindings: Vec<_> = (0..types.len())
                .map(|it| tokens(format!("f{it}")))
                .collect();
            let pattern = record.built(&path, bindings.iter().map(|name| quote!(ref #name)));
            let index = tokens(index);
            let tag = is_choice.then(|| quote!((#index as u64).veq_encode(at);));
            decode.push(if is_choice {
                quote!(#index => #decoded,)
            } else {
                decoded
            });
            encode.push(quote!(#pattern => { #tag #(#bindings.veq_encode(at);)* }));
        }
        let end = (place.members().is_none() || place.fields().is_empty()).then(|| quote!(;));
        let (declaration, decode) = match is_choice {
            true => (
                quote!(pub enum #name { #(#bodies),* }),
                quote!(match u64::veq_decode(at) { #(#decode)* _ => unreachable!() }),
            ),
            false => (
                quote!(pub struct #name #(#bodies)* #end),
                quote!(#(#decode)*),
            ),
        };
        let about = match place.shape() {
            Shape::Record {
                style: Style::Constructor,
                name,
                ..
            } => Some(doc(&format!("The arguments of `{name}::verieasy_new`."))),
            _ => None,
        };
        let about = about.iter();
        quote! {
            #(#[doc = #about])*
            #[derive(Clone, Debug)]
            #declaration

            impl Codec for #name {
                const VEQ_FROZEN: bool = true;
                fn veq_outline(_: &mut Describer) {}
                fn veq_decode(at: At) -> Self { #decode }
                fn veq_encode(&self, at: At) { match *self { #(#encode)* } }
            }
        }
    }

    fn input_impl(&mut self, place: Place, name: &Ident) -> TokenStream {
        let order = inhabited(place.shapes, place.id);
        let rank = |record: &Place| order.iter().position(|&id| id == record.id);
        let mut variants = place.variants(&ident("Self"));
        variants.retain(|(_, _, record)| rank(record).is_some());
        variants.sort_by_key(|(index, _, record)| {
            (
                rank(record).filter(|_| contains_itself(place.shapes, place.id)),
                *index,
            )
        });
        let (mut indices, mut values) = (Vec::new(), Vec::new());
        for (index, path, record) in variants {
            let fields = self.field_types(record);
            indices.push(tokens(index));
            values.push(record.built(&path, fields.iter().map(|_| quote!(source.draw()))));
        }
        let choices = match self.kind {
            Kind::Kani => quote!(|variant| matches!(variant, #(#indices)|*)),
            _ => quote!(&[#(#indices),*]),
        };
        let body = match (place.shape(), self.kind) {
            (_, Kind::Test) => return quote!(),
            _ if values.is_empty() => quote!(unreachable!()),
            (Shape::Choice { .. }, _) => {
                quote!(match source.variant(#choices) { #(#indices => #values,)* _ => unreachable!() })
            }
            _ => quote!(#(#values)*),
        };
        quote!(impl Input for #name { fn draw(source: &mut Source) -> Self { #body } })
    }
}

impl<'a> Place<'a> {
    pub fn new(shapes: &'a Shapes, id: ShapeId, is_input: bool) -> Place<'a> {
        Place {
            shapes,
            id,
            holder: None,
            is_input,
        }
    }

    pub fn shape(self) -> &'a Shape {
        &self.shapes[self.id]
    }

    pub fn fields(self) -> &'a [Field] {
        self.shapes.fields(self.id)
    }

    /// A field, an element or a variant.
    pub fn part(self, index: usize) -> Place<'a> {
        let id = self.shapes.part(self.id, index);
        let is_list = matches!(self.shape(), Shape::List { .. });
        let holder = self.holder.filter(|_| !is_list);
        Place { id, holder, ..self }
    }

    /// Whether a declared type needs a box here, as it leads back to the type that holds it.
    pub fn is_boxed(self) -> bool {
        let leads_back = |holder| self.shapes.reachable(self.id).contains(&holder);
        self.holder.is_some_and(leads_back)
    }

    pub fn form(self) -> Form {
        let variants = self.shape().parts().into_iter();
        let variants =
            variants.map(|id| (record_name(self.shapes, id), self.shapes.fields(id).len()));
        match (self.shape(), &variants.collect::<Vec<_>>()[..]) {
            (Shape::Record { name, .. }, _) if name.is_empty() => Form::Tuple,
            (Shape::Record { .. }, _) => Form::Declared,
            (_, [("None", 0), ("Some", 1)]) => Form::Std("Option"),
            (_, [("Ok", 1), ("Err", 1)])
                if !contains_itself(self.shapes, self.id) && self.has_only_live_parts() =>
            {
                Form::Std("Result")
            }
            _ => Form::Declared,
        }
    }

    /// Of a declared type: each variant's index, path and record. A struct is its own one variant.
    pub fn variants(self, name: &Ident) -> Vec<(usize, TokenStream, Place<'a>)> {
        let holder = Some(self.id);
        let Shape::Choice { variants } = self.shape() else {
            return vec![(0, quote!(#name), Place { holder, ..self })];
        };
        let mut names = Names::default();
        let variant = |(index, &id): (usize, &ShapeId)| {
            let own = record_name(self.shapes, id).rsplit("::").next();
            let own = ident(&names.fresh(own.unwrap_or_default()));
            (index, quote!(#name::#own), Place { id, holder, ..self })
        };
        variants.iter().enumerate().map(variant).collect()
    }

    /// A record's value or pattern.
    pub fn built(
        self,
        path: &TokenStream,
        parts: impl Iterator<Item = TokenStream>,
    ) -> TokenStream {
        match self.members() {
            _ if self.fields().is_empty() => quote!(#path),
            Some(members) => quote!(#path { #(#members: #parts),* }),
            None => quote!(#path(#(#parts),*)),
        }
    }

    /// The names of a record's fields, if they have any.
    pub fn members(self) -> Option<Vec<Ident>> {
        let mut names = Names::default();
        let name =
            |field: &Field| (!field.name.is_empty()).then(|| ident(&names.fresh(&field.name)));
        self.fields().iter().map(name).collect()
    }

    fn has_only_live_parts(self) -> bool {
        let live = inhabited(self.shapes, self.id);
        self.shape().parts().iter().all(|id| live.contains(id))
    }

    fn title(self) -> String {
        match self.shape() {
            Shape::Record {
                style: Style::Range,
                name,
                ..
            } if name == "..=" => "RangeInclusive",
            Shape::Record {
                style: Style::Range,
                ..
            } => "Range",
            Shape::Record { name, .. } => return capitalised(name),
            shape => {
                let first = shape
                    .parts()
                    .first()
                    .map(|&id| record_name(self.shapes, id));
                let owner = first.map(|name| name.rsplit_once("::").map_or("Choice", |it| it.0));
                return capitalised(owner.unwrap_or("Nothing"));
            }
        }
        .into()
    }

    /// Equal for shapes that are the same but for their place in a table.
    fn structure(self) -> String {
        let reached = self.shapes.reachable(self.id);
        let numbers: HashMap<ShapeId, u32> = reached.iter().copied().zip(0..).collect();
        let renumbered = reached.iter().map(|&id| {
            let mut shape = self.shapes[id].clone();
            let parts: Vec<&mut ShapeId> = match &mut shape {
                Shape::Array { element, .. } | Shape::List { element, .. } => vec![element],
                Shape::Record { fields, .. } => fields.iter_mut().map(|it| &mut it.shape).collect(),
                Shape::Choice { variants } => variants.iter_mut().collect(),
                _ => Vec::new(),
            };
            parts.into_iter().for_each(|id| *id = ShapeId(numbers[id]));
            format!("{shape:?}")
        });
        renumbered.collect()
    }
}

fn record_name(shapes: &Shapes, id: ShapeId) -> &str {
    match &shapes[id] {
        Shape::Record { name, .. } => name,
        _ => "",
    }
}

/// So that a type is never named like a variable, a function or a primitive.
fn capitalised(path: &str) -> String {
    let path = veq_items::words::unraw(path);
    let words = path
        .split([':', ' ', '<', '>', ','])
        .filter(|word| !word.is_empty());
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        let first = letters.next().into_iter().flat_map(char::to_uppercase);
        first.chain(letters).collect::<String>()
    };
    words.map(capitalise).collect()
}
