//! Marks the panics with which a function refuses its arguments on purpose.
//!
//! Those are each `panic!` that it has, and the assertions that it starts with. A mark takes effect
//! only while the safety of that function is checked.

use super::summaries::{code, name};
use super::tokens::on_large_stack;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::HashSet;
use std::sync::Arc;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Stmt};
use veq_core::Key;

const RUNTIME: &str = "::veq_runtime::claim::";

/// Of the function with this name, in these modules and then perhaps a trait or an [`impl_scope`].
/// It is never 0, which stands for no function.
pub fn identity(scope: &[String], function: &str) -> u64 {
    let Key(hash) = Key::of("guards", &(scope, function));
    u64::from_le_bytes(std::array::from_fn(|index| hash[index])) | 1
}

pub fn impl_scope(block: &syn::ItemImpl) -> String {
    let implemented = block.trait_.as_ref().map(|(_, path, _)| path);
    format!("{} for {}", code(&implemented), code(&block.self_ty))
}

pub fn function_scope(name: &str) -> String {
    format!("fn {name}")
}

/// The text with its marks, or `None` if it needs none. Every line keeps its number. The text must
/// be one that [`parse`](super::parse::parse) accepts.
pub fn mark(text: &str, module: &[String]) -> Option<String> {
    if !text.contains("assert") && !text.contains("panic") {
        return None;
    }
    let mut insertions = on_large_stack(|| {
        let mut marker = Marker {
            scope: module.into(),
            ..Marker::default()
        };
        marker.visit_file(&syn::parse_str(text).ok()?);
        Some(marker.insertions).filter(|insertions| !insertions.is_empty())
    })
    .ok()??;
    insertions.sort_by_key(|(offset, _)| *offset);
    let (mut marked, mut copied) = (String::new(), 0);
    for (offset, insertion) in insertions {
        marked.extend([text.get(copied..offset)?, &insertion]);
        copied = offset;
    }
    Some(marked + &text[copied..])
}

/// The identities that have a mark in these files.
pub fn marked<'a>(files: impl Iterator<Item = &'a Arc<[u8]>>) -> HashSet<u64> {
    let texts = files.filter_map(|file| str::from_utf8(file).ok());
    let marks = texts.flat_map(|text| text.split(RUNTIME).skip(1));
    marks
        .filter_map(|mark| mark.split(['(', ')']).nth(1)?.parse().ok())
        .collect()
}

/// Whether a body would get a mark.
pub fn has_any(body: &syn::Block) -> bool {
    let mut marker = Marker::default();
    marker.function("", body);
    !marker.insertions.is_empty()
}

#[derive(Default)]
struct Marker {
    /// `None` where code may run at compile time.
    function: Option<u64>,
    scope: Vec<String>,
    insertions: Vec<(usize, String)>,
}

impl Marker {
    fn within(&mut self, function: Option<u64>, visit: impl FnOnce(&mut Marker)) {
        let outer = std::mem::replace(&mut self.function, function);
        visit(self);
        self.function = outer;
    }

    fn inside(&mut self, name: String, visit: impl FnOnce(&mut Marker)) {
        self.scope.push(name);
        visit(self);
        self.scope.pop();
    }

    fn function_unless_const(&mut self, signature: &syn::Signature, body: &syn::Block) {
        if signature.constness.is_none() {
            self.function(&name(&signature.ident), body);
        }
    }

    fn function(&mut self, name: &str, body: &syn::Block) {
        let identity = identity(&self.scope, name);
        for statement in &body.stmts {
            match statement {
                Stmt::Macro(call) if is_assertion(&call.mac) => self.wrap(
                    &call.mac,
                    format!("{{ let veq_guard = {RUNTIME}Guard({identity}); "),
                    "; veq_guard.pass() }",
                ),
                Stmt::Expr(Expr::If(check), _) if is_refusal(check) => {}
                Stmt::Item(_) => {}
                _ => break,
            }
        }
        self.inside(function_scope(name), |marker| {
            marker.within(Some(identity), |marker| marker.visit_block(body))
        });
    }

    fn wrap(&mut self, call: &syn::Macro, before: String, after: &str) {
        let bytes = call.span().byte_range();
        self.insertions
            .extend([(bytes.start, before), (bytes.end, after.into())]);
    }
}

impl Visit<'_> for Marker {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.inside(name(&item.ident), |marker| {
            visit::visit_item_mod(marker, item)
        });
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.inside(name(&item.ident), |marker| {
            visit::visit_item_trait(marker, item)
        });
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        self.inside(impl_scope(item), |marker| {
            visit::visit_item_impl(marker, item)
        });
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function_unless_const(&item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.function_unless_const(&item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.function_unless_const(&item.sig, body);
        }
    }

    fn visit_item(&mut self, item: &syn::Item) {
        self.within(None, |marker| visit::visit_item(marker, item));
    }

    fn visit_expr_const(&mut self, _: &syn::ExprConst) {}

    fn visit_expr_repeat(&mut self, repeat: &syn::ExprRepeat) {
        self.visit_expr(&repeat.expr);
    }

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}

    fn visit_macro(&mut self, call: &syn::Macro) {
        if let Some(identity) = self.function.filter(|_| called(call) == "panic") {
            self.wrap(call, format!("{{ {RUNTIME}refuse({identity}); "), " }");
        }
    }
}

fn called(call: &syn::Macro) -> String {
    let last = call.path.segments.last();
    last.map(|last| name(&last.ident)).unwrap_or_default()
}

fn is_assertion(call: &syn::Macro) -> bool {
    let called = called(call);
    ["assert", "assert_eq", "assert_ne"].contains(&called.trim_start_matches("debug_"))
        && !may_return(call.tokens.clone())
}

/// Leaving a guard in any other way than by a panic would be taken for one.
fn may_return(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => may_return(group.stream()),
        TokenTree::Ident(word) => word == "return" || word == "await",
        TokenTree::Punct(mark) => mark.as_char() == '?',
        TokenTree::Literal(_) => false,
    })
}

/// `if condition { panic!(..) }`
fn is_refusal(check: &syn::ExprIf) -> bool {
    let call = match &check.then_branch.stmts[..] {
        [Stmt::Macro(call)] => &call.mac,
        [Stmt::Expr(Expr::Macro(call), _)] => &call.mac,
        _ => return false,
    };
    check.else_branch.is_none() && called(call) == "panic"
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marks(text: &str) -> usize {
        let Some(marked) = mark(text, &[]) else {
            return 0;
        };
        assert_eq!(marked.lines().count(), text.lines().count());
        syn::parse_file(&marked).unwrap();
        marked.matches(RUNTIME).count()
    }

    #[test]
    fn marks_leading_assertions_and_every_panic() {
        let text = "fn é(a: u8) -> u8 {\n assert!(a > 1, \"ü\");\n if a == 9 { panic!() }\n \
                    debug_assert_ne!(a, 3);\n let b = a / 2;\n assert!(b > 0);\n \
                    match b { 7 => panic!(\"seven\"), _ => b } }";
        assert_eq!(marks(text), 4);
        let file: Arc<[u8]> = mark(text, &[]).unwrap().into_bytes().into();
        assert_eq!(marked([&file].into_iter()), [identity(&[], "é")].into());
    }

    #[test]
    fn leaves_alone_what_may_be_constant_or_return() {
        for text in [
            "const fn f(a: u8) { assert!(a > 0); panic!() }",
            "fn f() { const A: u8 = panic!(); const { panic!() }; [0; { panic!() }]; }",
            "fn f(a: Option<bool>) -> Option<()> { assert!(a?); None }",
        ] {
            assert_eq!(marks(text), 0, "{text}");
        }
    }
}
