//! Whether a static that is written once gets the same value whatever the calls were.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;
use syn::visit::{self, Visit};

/// Whether each static of this name has an initialiser of its own, or else is named in one place: a
/// `get_or_init` whose argument uses no variable. `files` must have all that names it.
pub fn is_constant<'a>(name: &str, files: impl Iterator<Item = &'a str>) -> bool {
    let mut uses = Uses {
        name,
        locals: HashSet::new(),
        declared: 0,
        lazy: 0,
        initialised: 0,
    };
    let mut mentions = 0;
    for text in files.filter(|text| text.contains(name)) {
        let Ok(file) = syn::parse_file(text) else {
            return false;
        };
        let all = identifiers(file.to_token_stream());
        mentions += all.iter().filter(|it| *it == name).count();
        uses.visit_file(&file);
    }
    let Uses {
        declared,
        lazy,
        initialised,
        ..
    } = uses;
    declared > 0 && (declared == lazy || initialised == declared && mentions == 2 * declared)
}

struct Uses<'a> {
    name: &'a str,
    /// The variables that the function has bound so far.
    locals: HashSet<String>,
    declared: usize,
    /// The declarations that pass something to the cell's constructor.
    lazy: usize,
    initialised: usize,
}

impl Visit<'_> for Uses<'_> {
    fn visit_item_static(&mut self, item: &syn::ItemStatic) {
        if item.ident == self.name {
            self.declared += 1;
            let has_initialiser =
                matches!(&*item.expr, syn::Expr::Call(call) if call.args.len() == 1);
            let written = identifiers(item.ty.to_token_stream());
            self.lazy +=
                usize::from(has_initialiser && !written.iter().any(|it| it.starts_with("Once")));
        }
        visit::visit_item_static(self, item);
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.locals.insert("self".into());
        visit::visit_signature(self, signature);
    }

    fn visit_item(&mut self, item: &syn::Item) {
        let outer = std::mem::take(&mut self.locals);
        visit::visit_item(self, item);
        self.locals = outer;
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local
            .init
            .iter()
            .for_each(|init| self.visit_local_init(init));
        self.visit_pat(&local.pat);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.locals.insert(pattern.ident.to_string());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        let is_it = matches!(&*call.receiver, syn::Expr::Path(it) if it.path.is_ident(self.name));
        if is_it && (call.method == "get_or_init" || call.method == "call_once") {
            let used = identifiers(call.args.to_token_stream());
            self.initialised += usize::from(used.iter().all(|it| !self.locals.contains(it)));
        }
        visit::visit_expr_method_call(self, call);
    }
}

/// With the words of its literals, as a format string may name a variable.
fn identifiers(tokens: TokenStream) -> Vec<String> {
    let each = tokens.into_iter().flat_map(|token| match token {
        TokenTree::Group(group) => identifiers(group.stream()),
        TokenTree::Ident(name) => vec![name.to_string()],
        TokenTree::Literal(text) => {
            let text = text.to_string();
            let holes = text.split('{').skip(1);
            holes
                .filter_map(|it| crate::words::words(it).next().map(String::from))
                .collect()
        }
        TokenTree::Punct(_) => Vec::new(),
    });
    each.collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_value_that_no_call_chooses_is_constant() {
        let cell = "static CELL: OnceLock<u8> = OnceLock::new();";
        for (code, expected) in [
            (
                "fn f(x: u8) -> u8 { let t = CELL.get_or_init(|| { let t = 1; t }); t + x }",
                true,
            ),
            ("fn f() -> u8 { *CELL.get_or_init(make) }", true),
            ("fn f(x: u8) -> u8 { *CELL.get_or_init(|| x) }", false),
            (
                r#"fn f(x: u8) { CELL.get_or_init(|| format!("{x}").len()); }"#,
                false,
            ),
            ("fn f(x: u8) { CELL.set(x); }", false),
            (
                "fn f() { CELL.get_or_init(|| 1); } fn g() { CELL.get_or_init(|| 2); }",
                false,
            ),
            (
                "fn f() { CELL.get_or_init(|| 1); } fn g() -> bool { CELL.get().is_some() }",
                false,
            ),
        ] {
            let file = format!("{cell} {code}");
            assert_eq!(
                super::is_constant("CELL", [&*file].into_iter()),
                expected,
                "{code}"
            );
        }
        let lazy =
            "static CELL: LazyLock<u8> = LazyLock::new(|| 1); fn f() -> u8 { *CELL + *CELL }";
        assert!(super::is_constant("CELL", [lazy].into_iter()));
    }
}
