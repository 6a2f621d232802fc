//! A pair as two functions of integers, which is the form in which alive-tv can compare it.
//!
//! Each function takes an integer for each scalar of the input, and `at`. For `at` 0 it says how
//! the call ended, and for any other it returns that word of the encoded outcome.

use crate::code::{ident, pretty, tokens};
use crate::side::Entries;
use crate::subject::{Subject, contains_itself};
use proc_macro2::TokenStream;
use quote::quote;
use veq_core::{Case, Facets, Shape, ShapeId, Shapes, Side};
use veq_outside::alive2::{EXCLUDED, RETURNED};

/// The most scalars in an input, and the most bytes in an outcome.
const SCALAR_LIMIT: usize = 300;
const OUTCOME_LIMIT: usize = 1024;
/// The room for an outcome that holds a list. Nothing is proved if it can be outgrown.
const LIST_LIMIT: usize = 128;

/// The names of a subject's functions: old's, new's, and one that says only whether an input meets
/// the precondition.
pub fn functions(subject: &Subject) -> [String; 3] {
    let key = veq_core::Key::of("scalars", &subject.stem).short();
    ["old", "new", "admits"].map(|role| format!("{role}_{key}"))
}

/// The project's main file.
pub fn root(items: &[TokenStream]) -> String {
    pretty(quote! {
        #![allow(warnings)]
        use veq_support::hooks::{veq_stage, veq_write};
        use veq_support::{At, Entry, Request, Stage};

        #[inline(always)]
        unsafe fn put<const N: usize>(at: At, bytes: [u8; N]) { veq_write(at, bytes.as_ptr(), N) }

        #[inline(always)]
        fn cursor(at: &mut (*mut u8, usize)) -> At { At(at as *mut (*mut u8, usize) as u64) }

        #(#items)*
    })
}

/// Or why the pair has no such form.
pub fn items(subject: &Subject, entries: &Entries) -> Result<TokenStream, String> {
    let (harness, call) = (&subject.harness, &subject.harness.calls[0]);
    let shapes = &harness.shapes;
    if shapes.facets() != Facets::default() {
        return Err("alive-tv is given only plain values, with no capacity or address".into());
    }
    let state = harness
        .receiver
        .as_ref()
        .and_then(|it| it.state)
        .filter(|_| call.mutates);
    let mut outputs = state.into_iter().chain([call.output]);
    let outcome = outputs.try_fold(0, |sum: usize, id| sum.checked_add(size(shapes, id)?));
    let outcome_size = outcome.unwrap_or(LIST_LIMIT);
    let input_size =
        size(shapes, subject.input).ok_or("alive-tv is given only inputs of a fixed size")?;
    let mut walk = Walk {
        shapes,
        widths: Vec::new(),
    };
    let fields = shapes.fields(subject.input).iter();
    let parts: Vec<TokenStream> = match input_size <= 16 * SCALAR_LIMIT {
        true => fields.map(|field| walk.write(field.shape)).collect(),
        false => Vec::new(),
    };
    if input_size > 16 * SCALAR_LIMIT
        || walk.widths.len() > SCALAR_LIMIT
        || outcome_size > OUTCOME_LIMIT
    {
        return Err(format!(
            "alive-tv is given at most {SCALAR_LIMIT} numbers, and outcomes of {OUTCOME_LIMIT} bytes"
        ));
    }
    let (receiver, arguments) = parts.split_at(usize::from(harness.receiver.is_some()));
    let [input_size, words] = [input_size, outcome_size.div_ceil(8)].map(tokens);
    let input = |parts: Vec<&TokenStream>| {
        quote! {
            let mut bytes = [0u8; #input_size];
            let (mut start, mut end) = ((bytes.as_mut_ptr(), #input_size), (bytes.as_mut_ptr(), #input_size));
            let (input, to) = (cursor(&mut start), cursor(&mut end));
            #(#parts)*
        }
    };
    let build = |side: Side| match &harness.receiver {
        Some(built) => {
            let (input, side) = (input(receiver.iter().collect()), tokens(side));
            let entry = entries.name(&built.entry);
            quote!({ #input #side::Veq::#entry(Request::Run, std::ptr::null_mut(), input, At(0)) as *mut u8 })
        }
        None => quote!(std::ptr::null_mut::<u8>()),
    };
    let [excluded, returned] = [EXCLUDED, RETURNED].map(tokens);
    let clauses = call.clauses.iter().map(|clause| {
        let input = input(clause.uses.iter().map(|&index| &arguments[index]).collect());
        let entry = entries.name(clause.entry.as_deref().unwrap_or_default());
        let this = if clause.uses_receiver { build(Side::New) } else { quote!(std::ptr::dangling_mut::<u128>().cast::<u8>()) };
        quote!({ let this = #this; #input if new::Veq::#entry(Request::Run, this, input, At(0)) != 1 { return #excluded; } })
    });
    let admit = quote!(veq_stage(Stage::Observing); #(#clauses)*);
    let run = |side: Side| {
        let (this, input) = (build(side), input(arguments.iter().collect()));
        let (entry, path) = (entries.name(&call.entry), tokens(side));
        let observer = harness.receiver.iter().filter(|_| state.is_some());
        let observer = observer.map(|receiver| entries.name(&receiver.entry));
        let indices = (0..outcome_size.div_ceil(8)).map(tokens);
        quote! {
            veq_stage(Stage::Building);
            let this = #this;
            #input
            let mut outcome = [0u64; #words];
            let mut end = (outcome.as_mut_ptr().cast(), 8 * #words);
            let output = cursor(&mut end);
            #path::Veq::#entry(Request::Run, this, input, output);
            #(#path::Veq::#observer(Request::Observe, this, At(0), output);)*
            let mut word = #returned;
            #(if at == #indices + 1 { word = outcome[#indices]; })*
            word
        }
    };
    let built = build(Side::Old);
    let admits = quote!(veq_stage(Stage::Building); #built; #returned);
    let parameters = walk.widths.iter().enumerate();
    let parameters = parameters.map(|(index, bytes)| tokens(format!("a{index}: u{}", 8 * bytes)));
    let parameters = quote!(#(#parameters,)* at: u32);
    let names = functions(subject).map(|name| ident(&name));
    let bodies = [run(Side::Old), run(Side::New), admits];
    Ok(quote! {
        #(#[unsafe(no_mangle)] pub unsafe fn #names(#parameters) -> u64 { #admit #bodies })*
    })
}

/// The case that these values of the parameters stand for.
pub fn case(subject: &Subject, mut values: impl Iterator<Item = u128>) -> Option<Case> {
    fn read(shapes: &Shapes, id: ShapeId, next: &mut dyn FnMut() -> u128) -> Vec<u8> {
        match &shapes[id] {
            Shape::Choice { variants } => {
                let index = (next() as usize).min(variants.len().saturating_sub(1));
                let mut all: Vec<_> = variants.iter().map(|&id| read(shapes, id, next)).collect();
                let contents = all.get_mut(index).map(std::mem::take).unwrap_or_default();
                [(index as u64).to_le_bytes().to_vec(), contents].concat()
            }
            Shape::Bool => vec![next() as u8 & 1],
            _ => match shapes.scalar_size(id) {
                Some(size) => next().to_le_bytes()[..size].to_vec(),
                None => parts(shapes, id)
                    .flat_map(|id| read(shapes, id, next))
                    .collect(),
            },
        }
    }
    let mut next = || values.next().unwrap_or(0);
    subject.decode(&read(&subject.harness.shapes, subject.input, &mut next))
}

struct Walk<'a> {
    shapes: &'a Shapes,
    /// The size in bytes of each parameter so far.
    widths: Vec<usize>,
}

impl Walk<'_> {
    /// Statements that encode a value from the next parameters.
    fn write(&mut self, id: ShapeId) -> TokenStream {
        let (shapes, excluded) = (self.shapes, tokens(EXCLUDED));
        let name = tokens(format!("a{}", self.widths.len()));
        if let Shape::Choice { variants } = &shapes[id] {
            self.widths.push(4);
            let last = tokens(variants.len().saturating_sub(1));
            let indices = (0..variants.len()).map(tokens);
            let contents: Vec<_> = variants.iter().map(|&id| self.write(id)).collect();
            return quote! {
                put(to, u64::from(#name.min(#last)).to_le_bytes());
                match #name.min(#last) { #(#indices => { #contents })* _ => return #excluded }
            };
        }
        let Some(size) = shapes.scalar_size(id) else {
            return parts(shapes, id).map(|id| self.write(id)).collect();
        };
        self.widths.push(size);
        let (guard, value) = match shapes[id] {
            Shape::Bool => (None, quote!((#name & 1))),
            Shape::Char => (Some(quote!(char::from_u32(#name).is_none())), name),
            Shape::Integer { nonzero: true, .. } => (Some(quote!(#name == 0)), name),
            _ => (None, name),
        };
        let guard = guard.iter();
        quote!(#(if #guard { return #excluded; })* put(to, #value.to_le_bytes());)
    }
}

fn parts(shapes: &Shapes, id: ShapeId) -> impl Iterator<Item = ShapeId> {
    let count = match shapes[id] {
        Shape::Array { length, .. } => length,
        _ => shapes.fields(id).len(),
    };
    (0..count).map(move |index| shapes.part(id, index))
}

/// At least the most bytes that a value takes, and at least one for each element.
fn size(shapes: &Shapes, id: ShapeId) -> Option<usize> {
    let mut sizes = shapes[id]
        .parts()
        .into_iter()
        .map(|part| size(shapes, part));
    match shapes[id] {
        _ if contains_itself(shapes, id) => None,
        Shape::Array { length, .. } => sizes.next()??.max(1).checked_mul(length),
        Shape::Record { .. } => sizes.try_fold(0, |sum: usize, size| sum.checked_add(size?)),
        Shape::Choice { .. } => {
            sizes.try_fold(8, |most: usize, size| Some(most.max(size?.checked_add(8)?)))
        }
        _ => shapes.scalar_size(id),
    }
}
