//! Finds where items are written inside macro calls such as `verus!` and `cfg_if!`, from tokens alone.
//!
//! It only suggests places. What exists is decided by rustc's expansion.

use super::cfg::Cfg;
use super::items::{ItemPath, Position};
use super::modules::{Child, ModuleFile};
use super::tokens::{apart, braces, is, split_items};
use super::{cfg, summaries};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use syn::Meta;
use syn::parse::Parser;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub functions: Vec<Mark>,
    pub types: Vec<Mark>,
    /// Where code can be added to each inline module.
    pub ends: Vec<(ItemPath, (PathBuf, usize))>,
    /// The files that each `mod name;` may be.
    pub files: Vec<ModuleFile>,
}

/// A name after `fn`, `const`, `static`, `struct`, `enum`, `union` or `type`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Mark {
    pub module: ItemPath,
    /// The words of the enclosing `impl` or `trait`, up to any `where`.
    pub header: Vec<String>,
    pub name: String,
    pub position: Position,
    pub derives: Vec<String>,
}

impl Outline {
    /// Adds a file, and says whether it is Verus. It must have been parsed, which limits its nesting.
    pub fn add(&mut self, text: &str, origin: &ModuleFile, cfg: &Cfg) -> bool {
        apart(|| {
            let mut scanner = Scanner {
                origin,
                cfg,
                found: self,
                is_verus: false,
            };
            let scope = Scope {
                module: origin.module.clone(),
                folder: origin.folder.clone(),
                header: Vec::new(),
                inside: None,
            };
            scanner.items(text.parse().unwrap_or_default(), &scope);
            scanner.is_verus
        })
    }

    pub fn extend(&mut self, other: Outline) {
        self.functions.extend(other.functions);
        self.types.extend(other.types);
        self.ends.extend(other.ends);
        self.files.extend(other.files);
    }
}

impl Mark {
    /// How well it fits a function of the owner that these words name; greater is better.
    pub fn fit(&self, owner: &[&str]) -> Option<usize> {
        let header = self.header.concat();
        let has = |text: &str| header.contains(&text.replace(' ', ""));
        let is_named = |text: &str| {
            let path = text.split('<').next().unwrap_or(text);
            let name = path.rsplit("::").next().unwrap_or(path).trim();
            self.header.iter().any(|word| word == name)
        };
        let words = self.header.iter();
        let parts = words.filter(|word| ["impl", "trait", "for"].contains(&word.as_str()));
        let scores = owner
            .iter()
            .map(|text| 2 * usize::from(is_named(text)) + usize::from(has(text)));
        (parts.count() == owner.len()).then(|| scores.sum())
    }
}

struct Scanner<'a> {
    origin: &'a ModuleFile,
    cfg: &'a Cfg,
    found: &'a mut Outline,
    is_verus: bool,
}

#[derive(Clone)]
struct Scope {
    module: ItemPath,
    folder: PathBuf,
    header: Vec<String>,
    /// The innermost macro that is being called.
    inside: Option<String>,
}

impl Scanner<'_> {
    fn items(&mut self, tokens: TokenStream, scope: &Scope) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        // In a `cfg_if!` chain, whether an earlier branch was taken.
        let mut taken = false;
        for item in split_items(&tokens) {
            let is_else = is(&item[0], "else");
            let Some(attributes) = self.cfg.attributes(&attributes(item)) else {
                taken &= is_else;
                continue;
            };
            if !(is_else && taken) {
                self.item(item, &attributes, scope);
            }
            taken = true;
        }
    }

    fn item(&mut self, item: &[TokenTree], attributes: &[Meta], scope: &Scope) {
        let body = item.last().and_then(braces);
        let mut inner = scope.clone();
        for (index, token) in item.iter().enumerate() {
            let TokenTree::Ident(word) = token else {
                continue;
            };
            let rest = &item[index + 1..];
            let is_call = rest.first().is_some_and(|next| is(next, "!"));
            match (word.to_string().as_str(), rest) {
                ("macro_rules", _) => return,
                ("vstd", _) => self.is_verus = true,
                ("spec" | "proof" | "axiom", _) if !is_call => return,
                ("fn", [TokenTree::Ident(name), ..]) => {
                    let mark = self.mark(name, attributes, scope);
                    return self.found.functions.extend(mark);
                }
                ("const" | "static", [TokenTree::Ident(name), colon, ..])
                | ("static", [_, TokenTree::Ident(name), colon, ..])
                    if is(colon, ":") =>
                {
                    let mark = self.mark(name, attributes, scope);
                    return self.found.functions.extend(mark);
                }
                ("struct" | "enum" | "union" | "type", [TokenTree::Ident(name), ..]) => {
                    let mark = self.mark(name, attributes, scope);
                    return self.found.types.extend(mark);
                }
                ("mod", [TokenTree::Ident(name), ..]) => {
                    return self.module(&summaries::name(name), body, attributes, scope);
                }
                ("impl" | "trait", _) => {
                    let header = item[index..].iter().take_while(|token| !is(token, "where"));
                    let header = header.filter(|token| braces(token).is_none());
                    inner.header = header
                        .map(|token| match token {
                            TokenTree::Ident(word) => summaries::name(word),
                            other => other.to_string(),
                        })
                        .collect();
                    break;
                }
                (name, [_, TokenTree::Group(arguments), ..]) if is_call => {
                    self.is_verus |= name == "verus";
                    inner.inside = Some(name.into());
                    return self.items(arguments.stream(), &inner);
                }
                _ => {}
            }
        }
        if let Some(body) = body {
            self.items(body.stream(), &inner);
        }
    }

    fn module(&mut self, name: &str, body: Option<&Group>, attributes: &[Meta], scope: &Scope) {
        let parent = (&scope.module[..], &*scope.folder);
        let Child {
            module,
            folder,
            files,
        } = self.origin.child(parent, name, attributes, false);
        if let Some(body) = body {
            // Any other macro may have a grammar of its own, which added items would break.
            let takes_items = |name: &&String| *name == "verus" || name.contains("cfg");
            if scope.inside.as_ref().filter(takes_items).is_some() {
                let end = (
                    self.origin.file.clone(),
                    body.span_close().byte_range().start,
                );
                self.found.ends.push((module.clone(), end));
            }
            self.items(
                body.stream(),
                &Scope {
                    module,
                    folder,
                    ..scope.clone()
                },
            );
        } else if scope.inside.is_some() {
            self.found.files.extend(files);
        }
    }

    fn mark(&self, name: &Ident, attributes: &[Meta], scope: &Scope) -> Option<Mark> {
        scope.inside.as_ref()?;
        Some(Mark {
            module: scope.module.clone(),
            header: scope.header.clone(),
            name: summaries::name(name),
            position: self.origin.position(name.span()),
            derives: cfg::derives(attributes),
        })
    }
}

/// The outer attributes among an item's tokens.
fn attributes(item: &[TokenTree]) -> Vec<syn::Attribute> {
    let written = item.windows(2).filter(|pair| is(&pair[0], "#"));
    written
        .flat_map(|pair| syn::Attribute::parse_outer.parse2(pair.iter().cloned().collect()))
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::path::Path;

    const SAMPLE: &str = "fn outside() {}
        cfg_if! { if #[cfg(a)] { mod m { fn f() {} } }
            else if #[cfg(b)] { mod m { fn f() {} } #[path = \"x/y.rs\"] mod n; }
            else { mod m { fn f() {} } } }
        verus! { spec fn ghost() -> bool { true }
            #[derive(Clone)] struct S;
            impl<T> A for S where T: B { fn g() ensures ({ true }) {} } }";

    fn scan(text: &str) -> Outline {
        let mut found = Outline::default();
        found.add(text, &ModuleFile::default(), &Cfg(["b".into()].into()));
        found
    }

    #[test]
    fn finds_the_live_items_inside_macro_calls() {
        let found = scan(SAMPLE);
        let shown = |mark: &Mark| {
            let (module, header) = (mark.module.concat(), mark.header.concat());
            format!("{module}/{header}/{}:{}", mark.name, mark.position.line)
        };
        let functions: Vec<_> = found.functions.iter().map(shown).collect();
        assert_eq!(functions, ["m//f:3", "/impl<T>AforS/g:7"]);
        assert_eq!(found.types[0].derives, ["Clone"]);
        assert_eq!(found.files[0].file, Path::new("x/y.rs"));
        assert_eq!(found.ends.len(), 1);
    }

    #[test]
    fn mutated_text_still_gives_ends_at_braces() {
        let pieces = [
            "{", "}", "\"", "'", "r#\"", "/*", "//", "\\", "é", " fn ", " mod ", "#[",
        ];
        for seed in veq_mutation::seeds(1000) {
            let text = veq_mutation::damaged_text(&[SAMPLE], &pieces, seed);
            for (_, (_, end)) in scan(&text).ends {
                assert_eq!(text.as_bytes()[end], b'}', "{text}");
            }
        }
    }
}
