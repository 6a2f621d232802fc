//! The project's main file: one readable harness for each subject.

use crate::code::{doc, group, ident, pretty, tokens};
use crate::literal::literal;
use crate::mirror::{Mirrors, Place};
use crate::side::Entries;
use crate::subject::Subject;
use proc_macro2::TokenStream;
use quote::quote;
use veq_core::{Call, Counterexample, Shape, ShapeId, Shapes};
use veq_db::settings::Checks;
use veq_db::settings::outside::Kind;

/// Writes the harnesses of one project.
pub struct Writer<'a> {
    pub kind: Kind,
    pub checks: &'a Checks,
    pub entries: &'a Entries,
    pub mirrors: Mirrors,
}

impl Writer<'_> {
    /// The items that check one subject on any input.
    pub fn harness(&mut self, subject: &Subject) -> TokenStream {
        let input = Place::new(&subject.harness.shapes, subject.input, true);
        let names: Vec<_> = input.fields().iter().map(|it| tokens(&it.name)).collect();
        let types = (0..names.len()).map(|index| self.mirrors.type_of(input.part(index)));
        let types: Vec<_> = types.collect();
        let (name, about) = (subject.harness_name(), about(subject, self.kind));
        let facets = keep_facets(subject);
        let (function, body) = (ident(&name), self.body(subject, input));
        match self.kind {
            Kind::Proptest => {
                let (pattern, input) = (group(&names), group(&types));
                quote! {
                    #about
                    #[test]
                    fn #function() {
                        let property = |#pattern: #input| -> TestCaseResult {
                            let mut sides = Sides::new(#name);
                            #facets
                            #body
                            Ok(())
                        };
                        search(#name, property);
                    }
                }
            }
            Kind::Kani => {
                let kani = &self.checks.outside.kani;
                let needed = subject.has_lengths().then(|| 2 * kani.length() + 1);
                let unwind = kani.loop_unwind.or(needed).map(tokens).into_iter();
                quote! {
                    #about
                    #[kani::proof]
                    #(#[kani::unwind(#unwind)])*
                    fn #function() {
                        let mut sides = Sides::new();
                        #facets
                        #(let #names: #types = any();)*
                        #body
                    }
                }
            }
            _ => quote! {
                #about
                fn #function(source: &mut Source) {
                    #(let #names: #types = source.draw();)*
                    let mut sides = Sides::new(#name);
                    #facets
                    #body
                }
            },
        }
    }

    /// A test of one case.
    pub fn test(&mut self, subject: &Subject, found: &Counterexample) -> TokenStream {
        let (harness, case) = (&subject.harness, &found.case);
        let mut body = Vec::new();
        let bind = |mirrors: &mut Mirrors, name: &str, shape, value| {
            let place = Place::new(&harness.shapes, shape, true);
            let (name, written) = (ident(name), mirrors.type_of(place));
            let value = literal(mirrors, place, value);
            quote!(let #name: #written = #value;)
        };
        if let Some((receiver, value)) = harness.receiver.as_ref().zip(case.receiver.as_ref()) {
            body.push(bind(&mut self.mirrors, "this", receiver.input, value));
            body.push(self.build(subject));
        }
        for step in &case.steps {
            let fields = harness.shapes.fields(harness.calls[step.call].input);
            let parameters = fields.iter().zip(&subject.variables[step.call]);
            for ((field, name), value) in parameters.zip(&step.arguments) {
                body.push(bind(&mut self.mirrors, name, field.shape, value));
            }
            body.push(self.comparison(subject, step.call));
        }
        let (name, about) = (subject.harness_name(), about_difference(subject, found));
        let function = ident(&name);
        let facets = keep_facets(subject);
        quote! {
            #about
            #[test]
            fn #function() {
                let mut sides = Sides::new(#name);
                #facets
                #(#body)*
            }
        }
    }

    /// The main file.
    pub fn root(&self, label: &str, subjects: &[Subject], harnesses: &[TokenStream]) -> String {
        let (about, how, start) = match self.kind {
            Kind::Proptest => {
                let pbt = &self.checks.pbt;
                let [cases, timeout] = [pbt.cases.into(), pbt.case_timeout.as_millis().max(1)]
                    .map(|number| tokens(number.min(u32::MAX.into())));
                let start = quote! {
                    #![cfg(test)]
                    mod input; mod search; mod sides; mod types; mod values;
                    use proptest::{prop_assert_eq, prop_assume, test_runner::TestCaseResult};
                    use search::search; use sides::{Outcomes, Sides}; use types::*;
                    /// How many inputs must meet each precondition.
                    const CASES: u32 = #cases;
                    /// How long one input may take.
                    const TIMEOUT_MILLISECONDS: u32 = #timeout;
                };
                ("Property tests of", "Run them with `cargo test`.", start)
            }
            Kind::Kani => {
                let start = quote! {
                    #![cfg(kani)]
                    mod input; mod sides; mod types; mod values;
                    use input::any; use sides::Sides; use types::*;
                };
                (
                    "Kani proofs of",
                    "Run them with `cargo kani` or `veq prove .`.",
                    start,
                )
            }
            Kind::Afl => (
                "A differential fuzzer for",
                "Run `cargo afl build --release`, then `cargo afl fuzz -i in -o out target/release/harness`.",
                self.afl_start(subjects),
            ),
            _ => {
                let start = quote! {
                    #![cfg(test)]
                    mod sides; mod types; mod values;
                    use sides::{Outcomes, Sides}; use types::*;
                };
                let how = "`cargo test` builds it against the sides' files as they are then.";
                ("A regression test for", how, start)
            }
        };
        let [about, how] = [&format!("{about} {label}, written by veq."), how].map(doc);
        pretty(quote! {
            #![doc = #about]
            #![doc = ""]
            #![doc = #how]
            #![allow(non_camel_case_types, non_snake_case, unused)]
            #start
            #(#harnesses)*
        })
    }

    /// The file of the mirror types.
    pub fn types(&self, constants: &[u128]) -> String {
        let constants = constants.iter().map(tokens);
        let length = tokens(self.checks.outside.kani.length());
        let start = match self.kind {
            Kind::Test => quote!(),
            Kind::Kani => quote! {
                use crate::input::{Input, Source};
                /// The most elements of a list, bytes of a string or calls of a sequence.
                pub const LENGTH: usize = #length;
            },
            _ => quote! {
                use crate::input::{Input, Source};
                /// Numbers that the sides' code mentions.
                pub const CONSTANTS: &[u128] = &[#(#constants),*];
            },
        };
        let items = &self.mirrors.items;
        pretty(quote! {
            //! Types that stand for those of both sides, and are encoded as they are.
            pub use crate::values::{Private, Unordered};
            pub use std::num::NonZero;
            use veq_support::{At, Codec, Describer};
            #start
            #(#items)*
        })
    }

    fn afl_start(&self, subjects: &[Subject]) -> TokenStream {
        let names: Vec<String> = subjects.iter().map(Subject::harness_name).collect();
        let functions = names.iter().map(|name| ident(name));
        let afl = &self.checks.outside.afl;
        let (catch_panic, harness_log) = (afl.catch_panic, afl.harness_log);
        quote! {
            mod input; mod sides; mod types; mod values;
            use input::Source; use sides::{Outcomes, Sides}; use std::sync::atomic::Ordering; use types::*;

            const HARNESSES: &[(&str, fn(&mut Source))] = &[#((#names, #functions)),*];

            /// An input's first two bytes pick the harness, unless `VEQ_HARNESS` names one.
            fn main() {
                sides::CATCH_PANIC.store(#catch_panic, Ordering::Relaxed);
                sides::HARNESS_LOG.store(#harness_log, Ordering::Relaxed);
                let wanted = std::env::var("VEQ_HARNESS").ok();
                let mut harnesses = HARNESSES.to_vec();
                harnesses.retain(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == name));
                let check = |data: &[u8]| {
                    if let Some((pick, rest)) = data.split_first_chunk() {
                        let index = usize::from(u16::from_le_bytes(*pick)) % harnesses.len();
                        harnesses[index].1(&mut Source::new(rest));
                    }
                };
                afl::fuzz(false, check);
            }
        }
    }

    fn body(&mut self, subject: &Subject, input: Place) -> TokenStream {
        let build = self.build(subject);
        if !subject.harness.sequences {
            let (assumptions, comparison) =
                (self.assumptions(subject, 0), self.comparison(subject, 0));
            let end = (self.kind == Kind::Kani).then(|| {
                quote!(if sides.may_end() {
                    return;
                })
            });
            return quote!(#build #assumptions #end #comparison);
        }
        let calls = input.part(1).part(0);
        let variants = calls.variants(&self.mirrors.name_of(calls));
        let arms = variants.into_iter().map(|(index, path, record)| {
            let variables = subject.variables[index].iter().map(tokens);
            let (number, mutates) = (tokens(index), subject.harness.calls[index].mutates);
            let assumptions = self.assumptions(subject, index);
            let comparison = self.comparison(subject, index);
            let fields = (!record.fields().is_empty()).then(|| quote!({ #(#variables),* }));
            quote!(#path #fields => { #assumptions sides.step(#number, #mutates); #comparison })
        });
        let arms: Vec<_> = arms.collect();
        let (stop, cover) = match self.kind {
            Kind::Kani => (
                quote!(),
                quote!(kani::cover!(true, "a call meets its precondition");),
            ),
            _ => (
                quote!(if sides.have_panicked() {
                    break;
                }),
                quote!(),
            ),
        };
        quote!(#build for call in calls { match call { #(#arms)* } #stop #cover })
    }

    fn build(&self, subject: &Subject) -> TokenStream {
        let entries = subject.harness.receiver.iter();
        let names = entries.map(|receiver| self.entries.name(&receiver.entry));
        quote!(#(sides.build(old::Veq::#names, new::Veq::#names, &this);)*)
    }

    /// Under Kani a cover follows each clause, so the first that fails names a vacuous one.
    fn assumptions(&self, subject: &Subject, index: usize) -> TokenStream {
        let (call, is_sequence) = (&subject.harness.calls[index], subject.harness.sequences);
        let mut clauses: Vec<_> = call.clauses.iter().collect();
        clauses.sort_by_key(|clause| clause.costly && self.kind != Kind::Kani);
        let assumptions = clauses.into_iter().map(|clause| {
            let entry = self
                .entries
                .name(clause.entry.as_deref().unwrap_or_default());
            let arguments = borrowed(clause.uses.iter().map(|&it| &subject.variables[index][it]));
            let promises = clause.promised_by.iter().map(tokens);
            let promised = (!clause.promised_by.is_empty())
                .then(|| quote!(sides.promised_by(&[#(#promises),*]) ||));
            let text = doc(&clause.text);
            let assume = match (self.kind, is_sequence) {
                (Kind::Kani, true) => quote!(kani::assume(holds);),
                (Kind::Kani, false) => {
                    quote!(kani::assume(holds); kani::cover!(true, "an input gets this far");)
                }
                (_, true) => quote!(if !holds {
                    continue;
                }),
                (Kind::Proptest, false) => quote!(prop_assume!(holds);),
                _ => quote!(if !holds {
                    return;
                }),
            };
            quote! {
                #[doc = #text]
                let holds = #promised sides.meet(new::Veq::#entry, #arguments);
                #assume
            }
        });
        let needs_cover = self.kind == Kind::Kani && !is_sequence && call.clauses.is_empty();
        let cover = needs_cover.then(|| quote!(kani::cover!(true, "there is an input");));
        quote!(#(#assumptions)* #cover)
    }

    fn comparison(&mut self, subject: &Subject, index: usize) -> TokenStream {
        let (harness, kind) = (&subject.harness, self.kind);
        let call = &harness.calls[index];
        let assert = |what: &str| match kind {
            Kind::Kani => quote!(assert!(old == new, #what);),
            Kind::Proptest => quote!(prop_assert_eq!(old, new, #what);),
            _ => quote!(assert_eq!(old, new, #what);),
        };
        // The type of the outcomes, and what makes them ready to be compared.
        let mut typed = |shape: ShapeId, places: Vec<Place>| {
            let written = |mirrors: &mut Mirrors| {
                group(&Vec::from_iter(
                    places.iter().map(|&it| mirrors.type_of(it)),
                ))
            };
            match kind {
                Kind::Kani if needs_sorting(&harness.shapes, shape) => {
                    let written = written(&mut self.mirrors);
                    (quote!(), quote!(.map(sides::in_order::<#written>)))
                }
                Kind::Kani => (quote!(), quote!()),
                _ => {
                    let written = written(&mut self.mirrors);
                    (quote!(: Outcomes<#written>), quote!())
                }
            }
        };
        let place = |shape| Place::new(&harness.shapes, shape, false);
        let (output, sort) = typed(call.output, observed(call, place(call.output)));
        let state = harness
            .receiver
            .as_ref()
            .and_then(|receiver| receiver.state);
        let state = state.filter(|_| call.mutates).map(|state| {
            let (state, sort) = typed(state, vec![place(state)]);
            let assert = assert("old and new leave `self` different");
            quote!(let [old, new] #state = sides.state() #sort; #assert)
        });

        let (entry, assert) = (self.entries.name(&call.entry), assert("old and new differ"));
        let arguments = borrowed(subject.variables[index].iter());
        quote! {
            let [old, new] #output = sides.call(old::Veq::#entry, new::Veq::#entry, #arguments) #sort;
            #assert
            #state
        }
    }
}

/// What was seen when the difference was found.
pub fn about_difference(subject: &Subject, found: &Counterexample) -> TokenStream {
    let [old, new] = &found.outcomes;
    let [first, old, new] = [
        format!(
            "Fails for as long as {} differs on this input. When it was found:",
            quoted(subject)
        ),
        format!("- old {old}"),
        format!("- new {new}"),
    ]
    .map(|line| doc(&line));
    quote!(#[doc = #first] #[doc = ""] #[doc = #old] #[doc = #new])
}

fn about(subject: &Subject, kind: Kind) -> TokenStream {
    let limit = match kind == Kind::Kani && subject.has_lengths() {
        true => " Nothing is longer than LENGTH.",
        false => "",
    };
    let unseen = match subject.harness.prints {
        true => " What they print is not compared.",
        false => "",
    };
    let line = doc(&format!(
        "The sides agree on {}.{limit}{unseen}",
        quoted(subject)
    ));
    quote!(#[doc = #line])
}

fn quoted(subject: &Subject) -> String {
    match subject.name.sequences {
        true => format!("a sequence of calls to `{}`", subject.name.name),
        false => format!("`{}`", subject.name.name),
    }
}

/// Whether an outcome has a set or a map, and no private field that sorting it would leave out.
fn needs_sorting(shapes: &Shapes, outcome: ShapeId) -> bool {
    let reached = shapes.reachable(outcome);
    let has = |is_wanted: fn(&Shape) -> bool| reached.iter().any(|&id| is_wanted(&shapes[id]));
    has(|shape| {
        matches!(
            shape,
            Shape::List {
                unordered: true,
                ..
            }
        )
    }) && !has(
        |shape| matches!(shape, Shape::Record { fields, .. } if fields.iter().any(|it| it.private)),
    )
}

fn keep_facets(subject: &Subject) -> TokenStream {
    match subject.harness.shapes.facets().0 {
        0 => quote!(),
        bits => {
            let bits = tokens(format!("{bits:#b}"));
            quote!(sides.keep_facets(#bits);)
        }
    }
}

/// The result, and each argument that the call can change.
fn observed<'a>(call: &Call, output: Place<'a>) -> Vec<Place<'a>> {
    let is_unit =
        |place: &Place| matches!(place.shape(), Shape::Record { fields, .. } if fields.is_empty());
    let changed = (1..=call.parameters.len()).map(|index| output.part(index));
    let changed = changed.filter(|place| !is_unit(place));
    std::iter::once(output.part(0)).chain(changed).collect()
}

fn borrowed<'a>(variables: impl Iterator<Item = &'a String>) -> TokenStream {
    let variables = variables.map(|name| ident(name));
    let references: Vec<_> = variables.map(|name| quote!(&#name)).collect();
    group(&references)
}
