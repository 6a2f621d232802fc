//! Finds what can be anywhere in a file, inside function bodies too.

use super::cfg::Cfg;
use super::parse::Parsed;
use super::summaries::name;
use super::tokens::{apart, braces, is};
use super::{cfg, generics, marks};
use crate::words::is_in_word;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::Item;
use syn::visit::Visit;

/// Generic arguments that are nested deeper than this suggest no instantiation.
const DEEPEST_USE: usize = 8;

/// std's common macros, which declare nothing of their own, and the words that a negation can follow.
const HARMLESS: &str = "assert assert_eq assert_ne cfg concat debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln format format_args matches panic print println stringify todo \
    unimplemented unreachable vec write writeln if match return while";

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

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.parsed.needs_expansion |= may_declare(call.tokens.clone());
        self.parsed.calls_macros |= calls_macros(call.to_token_stream());
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        self.parsed.needs_expansion |= matches!(statement, syn::Stmt::Item(Item::Mod(_)));
        syn::visit::visit_stmt(self, statement);
    }
}

/// Whether a macro's tokens may be an impl or a static, which count even inside a function.
fn may_declare(tokens: TokenStream) -> bool {
    let mut is_lifetime = false;
    tokens.into_iter().any(|token| {
        let is_name = std::mem::replace(&mut is_lifetime, is(&token, "'"));
        match token {
            TokenTree::Group(group) => may_declare(group.stream()),
            TokenTree::Ident(word) => !is_name && (word == "impl" || word == "static"),
            _ => false,
        }
    })
}

/// Whether the tokens call a macro that may be a library's.
fn calls_macros(tokens: TokenStream) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    (0..tokens.len()).any(|end| match &tokens[..=end] {
        [.., TokenTree::Ident(name), mark, TokenTree::Group(_)]
            if is(mark, "!") && !HARMLESS.split(' ').any(|it| name == it) =>
        {
            true
        }
        [.., TokenTree::Group(group)] => calls_macros(group.stream()),
        _ => false,
    })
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

/// Whether the tokens have an unsafe block or function, perhaps for a macro to complete.
pub fn has_unsafe(tokens: TokenStream) -> bool {
    // An included file's nesting has no limit, so this does not recurse.
    let mut pending = vec![tokens];
    while let Some(tokens) = pending.pop() {
        let mut follows_unsafe = false;
        for token in tokens {
            let starts_code = braces(&token).is_some()
                || ["fn", "extern", "$"].iter().any(|word| is(&token, word));
            if follows_unsafe && starts_code {
                return true;
            }
            follows_unsafe = is(&token, "unsafe");
            if let TokenTree::Group(group) = token {
                pending.push(group.stream());
            }
        }
    }
    false
}

/// The same for a file that need not be Rust.
pub fn may_have_unsafe(contents: &[u8]) -> bool {
    let text = str::from_utf8(contents).unwrap_or_default();
    text.contains("unsafe") && apart(|| text.parse().is_ok_and(has_unsafe))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_code_is_unsafe() {
        let has = |text: &str| super::may_have_unsafe(text.as_bytes());
        assert!(has("fn f() { m!(unsafe /* why */ { g() }) }"));
        assert!(has("macro_rules! m { ($body:block) => { unsafe $body } }"));
        assert!(has("pub unsafe extern \"C\" fn f() {}"));
        assert!(!has("// unsafe { }\nfn f() { \"unsafe fn\"; }"));
        assert!(!has(
            "unsafe impl Send for S {} #[unsafe(no_mangle)] fn f() {}"
        ));
    }
}
