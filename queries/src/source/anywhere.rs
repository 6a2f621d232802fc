//! Finds what can be anywhere in a file, inside function bodies too.

use super::cfg::{self, Cfg};
use super::generics;
use super::marks;
use super::parse::Parsed;
use super::summaries::{self as summary, name};
use super::words::is_in_word;
use proc_macro2::{TokenStream, TokenTree};
use syn::Item;
use syn::visit::Visit;

/// Generic arguments that are nested deeper than this suggest no instantiation.
const DEEPEST_USE: usize = 8;

pub fn note(file: &syn::File, cfg: &Cfg, parsed: &mut Parsed) {
    let mut finder = Finder {
        cfg,
        parsed,
        argument_depth: 0,
    };
    finder.visit_file(file);
}

struct Finder<'a> {
    cfg: &'a Cfg,
    parsed: &'a mut Parsed,
    argument_depth: usize,
}

impl Visit<'_> for Finder<'_> {
    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        let mut mentions = summary::mentions(&syn::Generics::default(), |names| {
            names.visit_type(&item.ty)
        });
        mentions.unnamed |= matches!(item.mutability, syn::StaticMutability::Mut(_));
        self.parsed
            .items
            .statics
            .push((name(&item.ident), mentions));
        syn::visit::visit_item_static(self, item);
    }

    fn visit_item_foreign_mod(&mut self, item: &syn::ItemForeignMod) {
        self.parsed.links |= self
            .cfg
            .attributes(&item.attrs)
            .is_some_and(|attributes| cfg::find(&attributes, "link").is_some());
    }

    fn visit_path_segment(&mut self, segment: &syn::PathSegment) {
        if self.argument_depth < DEEPEST_USE {
            let given = generics::plain_arguments(segment);
            self.parsed
                .items
                .uses
                .extend(given.map(|given| (name(&segment.ident), given)));
        }
        self.argument_depth += 1;
        syn::visit::visit_path_segment(self, segment);
        self.argument_depth -= 1;
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        let marks = marks::mark(attribute).into_iter().collect();
        self.parsed.items.harnesses += usize::from(marks::is_harness(&marks));
        let comment = attribute
            .path()
            .is_ident("doc")
            .then(|| cfg::string_value(&attribute.meta))
            .flatten()
            .unwrap_or_default();
        for (start, _) in comment.match_indices("(\"") {
            let called = comment[..start]
                .rsplit(|character| !is_in_word(character))
                .next();
            let text = comment[start + 2..].split_once('"').map(|(text, _)| text);
            self.parsed
                .items
                .examples
                .extend(called.map(String::from).zip(text.map(String::from)));
        }
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        self.parsed.needs_expansion |= matches!(statement, syn::Stmt::Item(Item::Mod(_)));
        syn::visit::visit_stmt(self, statement);
    }
}

/// Whether the tokens name a macro that reads a file or a variable.
pub fn reads_outside(tokens: TokenStream) -> bool {
    let readers = [
        "include",
        "include_str",
        "include_bytes",
        "env",
        "option_env",
    ];
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => reads_outside(group.stream()),
        TokenTree::Ident(word) => readers.iter().any(|reader| word == reader),
        _ => false,
    })
}
