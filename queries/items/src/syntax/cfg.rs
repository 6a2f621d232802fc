//! Evaluates `#[cfg]` and `#[cfg_attr]`, so that veq sees the items that rustc will.

use super::summaries::name;
use std::collections::BTreeSet;
use syn::parse::ParseStream;
use syn::{Attribute, Meta, Token};

/// The options that are set, as `rustc --print cfg` writes them.
#[derive(Clone, Debug, PartialEq)]
pub struct Cfg(pub BTreeSet<String>);

impl Cfg {
    /// The attributes that apply, or `None` if the item is left out of the build.
    pub fn attributes(&self, written: &[Attribute]) -> Option<Vec<Meta>> {
        let mut pending: Vec<Meta> = written
            .iter()
            .rev()
            .map(|attribute| attribute.meta.clone())
            .collect();
        let mut applied = Vec::new();
        while let Some(meta) = pending.pop() {
            let is = |name: &str| meta.path().is_ident(name);
            let is_left_out = is("test") && !self.0.contains("test");
            if is_left_out || is("bench") || is("cfg") && !self.holds(&meta) {
                return None;
            } else if is("cfg_attr") {
                let mut arguments = arguments(&meta).into_iter();
                if arguments
                    .next()
                    .is_some_and(|condition| self.holds(&condition))
                {
                    pending.extend(arguments.rev());
                }
            } else if !is("doc") {
                applied.push(meta);
            }
        }
        Some(applied)
    }

    pub fn holds(&self, condition: &Meta) -> bool {
        let name = condition
            .path()
            .get_ident()
            .map(ToString::to_string)
            .unwrap_or_default();
        match condition {
            Meta::Path(_) => self.0.contains(&name),
            Meta::NameValue(_) => string_value(condition)
                .is_some_and(|value| self.0.contains(&format!("{name}={value:?}"))),
            Meta::List(_) => {
                let mut each = arguments(condition)
                    .into_iter()
                    .map(|inner| self.holds(&inner));
                match name.as_str() {
                    "any" => each.any(|holds| holds),
                    "not" => !each.any(|holds| holds),
                    _ => each.all(|holds| holds),
                }
            }
        }
    }
}

pub fn find<'a>(attributes: &'a [Meta], name: &str) -> Option<&'a Meta> {
    attributes.iter().find(|meta| meta.path().is_ident(name))
}

/// The last name of each derive.
pub fn derives(attributes: &[Meta]) -> Vec<String> {
    let lists = attributes.iter().filter(|it| it.path().is_ident("derive"));
    lists
        .flat_map(arguments)
        .filter_map(|derive| Some(name(&derive.path().segments.last()?.ident)))
        .collect()
}

/// The `a, b` of `name(a, b)`. `true` and `false` become the conditions that mean the same.
pub fn arguments(meta: &Meta) -> Vec<Meta> {
    fn argument(input: ParseStream) -> syn::Result<Meta> {
        match input.parse::<Option<syn::LitBool>>()? {
            Some(literal) if literal.value => Ok(syn::parse_quote!(all())),
            Some(_) => Ok(syn::parse_quote!(any())),
            None => input.parse(),
        }
    }
    let each = |input: ParseStream| input.parse_terminated(argument, Token![,]);
    let list = meta
        .require_list()
        .and_then(|list| list.parse_args_with(each));
    list.into_iter().flatten().collect()
}

/// The text of `name = "text"`.
pub fn string_value(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_items_that_rustc_would() {
        let cfg = Cfg(["unix".into(), "feature=\"a\"".into()].into());
        let kept = |attribute: &str| {
            let item: syn::ItemFn = syn::parse_str(&format!("#[{attribute}] fn f() {{}}")).unwrap();
            cfg.attributes(&item.attrs).is_some()
        };
        for attribute in [
            "cfg(unix)",
            "cfg(all(feature = \"a\", not(test)))",
            "cfg(true)",
            "cfg(any(true, windows))",
            "cfg_attr(test, cfg(any()))",
        ] {
            assert!(kept(attribute), "{attribute}");
        }
        for attribute in [
            "test",
            "cfg(test)",
            "cfg(feature = \"b\")",
            "cfg(false)",
            "cfg(all(unix, false))",
            "cfg_attr(true, cfg(windows))",
            "cfg_attr(unix, cfg(any()))",
        ] {
            assert!(!kept(attribute), "{attribute}");
        }
    }
}
