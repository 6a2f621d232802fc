//! A side as a crate of its own: the user's files, with the harness's entry points added.

use crate::code::{Names, ident, pretty};
use crate::folder::Files;
use crate::graft::graft;
use crate::subject::Subject;
use proc_macro2::Ident;
use quote::quote;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use veq_build::piece::{Piece, Role};
use veq_build::source::Source;
use veq_db::paths::without_dots;
use veq_db::settings::outside::Kind;
use veq_harness::entries::{exported, opening};
use veq_items::syntax::items::ItemPath;

pub struct Entries {
    /// The name that each entry point has as a function of `Veq`, by its symbol.
    names: HashMap<String, Ident>,
    /// Most pieces are the same on both sides, and formatting them is most of an export's time.
    formatted: RefCell<HashMap<String, String>>,
}

/// Code to add to a side, each part with its module.
pub type Additions = Vec<(ItemPath, String)>;

/// Where a side's files have been put.
pub struct Copy {
    pub root: PathBuf,
    pub files: Vec<Copied>,
}

pub struct Copied {
    /// As the side's reads name it.
    pub original: PathBuf,
    pub copy: PathBuf,
    /// What [`graft`] was given, for a module's file.
    pub insertions: Option<Vec<(String, String)>>,
}

impl Entries {
    pub fn new(subjects: &[Subject]) -> Entries {
        let (mut names, mut by_symbol) = (Names::without(&["find"]), HashMap::new());
        let mut add = |symbol: &String, name: &str| {
            let entry = by_symbol.entry(symbol.clone());
            entry.or_insert_with(|| ident(&names.fresh(name)));
        };
        // A pair comes before the sequences that use it, and so gives it its name.
        for Subject { harness, stem, .. } in subjects {
            if let Some(receiver) = &harness.receiver {
                let owner = harness
                    .name
                    .rsplit_once("::")
                    .filter(|_| !harness.sequences);
                add(&receiver.entry, owner.map_or(&harness.name, |it| it.0));
            }
            for call in &harness.calls {
                let name = match harness.sequences {
                    true => format!("{}::{}", harness.name, call.name),
                    false => stem.clone(),
                };
                add(&call.entry, &name);
                for (number, clause) in (1..).zip(&call.clauses) {
                    let symbols = clause.entry.iter();
                    symbols.for_each(|symbol| add(symbol, &format!("{name}_requires_{number}")));
                }
            }
        }
        Entries {
            names: by_symbol,
            formatted: RefCell::default(),
        }
    }

    pub fn name(&self, symbol: &str) -> Ident {
        self.names
            .get(symbol)
            .cloned()
            .unwrap_or_else(|| ident(symbol))
    }

    /// The pieces that these entry points need. Each becomes a function of one public type, as two
    /// sides in one program cannot share symbols, and a private module has no path from outside.
    pub fn additions(&self, pieces: &[Piece], kind: Kind, uses_makers: bool) -> Additions {
        let is_named = |role: &Role| self.names.contains_key(&role.symbol());
        let is_found =
            |role: &Role| uses_makers && matches!(role, Role::Maker(..) | Role::Observer(..));
        let roles = || pieces.iter().map(|piece| &piece.role);
        let has_clauses = roles().any(|role| matches!(role, Role::Clause(..)) && is_named(role));
        let kept = pieces.iter().filter(|piece| match &piece.role {
            Role::Specification(_) => has_clauses,
            Role::Import(name) => has_clauses || name != "precond_runtime",
            role => !role.is_entry() || is_named(role) || is_found(role),
        });
        let added = kept.map(|piece| {
            let mut code = match (&piece.role, kind) {
                // A clause that panics decides nothing, just as a getter that panics.
                (Role::Clause(..), Kind::Alive2) => {
                    piece.code.replace("Stage::Calling", "Stage::Observing")
                }
                _ => piece.code.clone(),
            };
            if piece.role.is_entry() {
                let name = self.name(&piece.role.symbol()).to_string();
                let mut moved = opening("crate::Veq", "inline", &name);
                if uses_makers {
                    moved += "::veq_runtime::native::standalone::use_finder(crate::Veq::find);";
                }
                code = code.replacen(&exported(&piece.role), &moved, 1);
            }
            let mut formatted = self.formatted.borrow_mut();
            let code = formatted
                .entry(code)
                .or_insert_with_key(|code| pretty(code));
            (piece.module.clone(), code.clone())
        });
        let symbols: Vec<String> = roles()
            .filter(|role| is_found(role))
            .map(Role::symbol)
            .collect();
        let names = symbols.iter().map(|symbol| ident(symbol));
        let finder = uses_makers.then(|| {
            quote! {
                impl Veq {
                    /// The public functions through which types with private fields are built and seen.
                    pub fn find(prefix: &str, index: usize) -> ::core::option::Option<::veq_runtime::Entry> {
                        match ::veq_runtime::std::format!("{}{}", prefix, index).as_str() {
                            #(#symbols => ::core::option::Option::Some(Veq::#names),)*
                            _ => ::core::option::Option::None,
                        }
                    }
                }
            }
        });
        let holder = quote! {
            /// Holds a function from bytes to bytes for each call, receiver and clause.
            pub struct Veq;
            #finder
        };
        std::iter::once((Vec::new(), pretty(holder)))
            .chain(added)
            .collect()
    }
}

/// Adds a side's files under `folder`. A loose file's root is named `root_name`, and each file of
/// added code starts with `prefix`.
pub fn copy(
    source: &Source,
    additions: &Additions,
    [folder, root_name, prefix]: [&str; 3],
    files: &mut Files,
) -> Copy {
    // A hidden file that the code reads, such as `.env`, is likely to hold secrets.
    let is_hidden = |file: &Path| {
        file.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let relative = || {
        source
            .files
            .iter()
            .filter(|(file, _)| file.is_relative() && !is_hidden(file))
    };
    let climbs = |file: &PathBuf| file.iter().filter(|part| *part == "..").count();
    let depth = relative().map(|(file, _)| climbs(file)).max().unwrap_or(0);
    let top = Path::new(folder).join("inner/".repeat(depth));
    let place = |file: &Path| match file.as_os_str().is_empty() {
        true => top.join(root_name),
        false => without_dots(&top.join(file)),
    };

    let mut insertions: BTreeMap<&Path, Vec<(String, String)>> = BTreeMap::new();
    for (number, (module, code)) in by_module(source, additions).into_iter().enumerate() {
        let holders = source.module_files.iter();
        let holders = holders.filter(|(path, _)| module.starts_with(path));
        if let Some((path, file)) = holders.max_by_key(|(path, _)| path.len()) {
            let name = format!("{prefix}-{number}.rs");
            files.insert(place(file).with_file_name(&name), code.into_bytes());
            let insertion = (
                module[path.len()..].join("::"),
                format!("include!({name:?});"),
            );
            insertions.entry(file).or_default().push(insertion);
        }
    }
    let copied = relative().map(|(file, contents)| {
        let is_module = source.module_files.iter().any(|(_, own)| own == file);
        let insertions = is_module.then(|| insertions.remove(&**file).unwrap_or_default());
        let contents = insertions.as_ref().map_or(contents.to_vec(), |insertions| {
            let borrowed: Vec<_> = insertions.iter().map(|(a, b)| (&a[..], &b[..])).collect();
            graft(&String::from_utf8_lossy(contents), &borrowed).into_bytes()
        });
        files.insert(place(file), contents);
        Copied {
            original: file.clone(),
            copy: place(file),
            insertions,
        }
    });
    Copy {
        files: copied.collect(),
        root: place(&source.root),
    }
}

/// The code for each module that can be added to. One that a macro made gets its parent's.
fn by_module<'a>(source: &'a Source, additions: &'a Additions) -> BTreeMap<&'a [String], String> {
    let modules = source.items.modules.iter();
    let open: Vec<&ItemPath> = modules
        .filter(|it| it.end.is_some())
        .map(|it| &it.path)
        .collect();
    let adapter = source.adapter.iter().flat_map(|adapter| &adapter.parts);
    let mut joined: BTreeMap<&[String], String> = BTreeMap::new();
    for (module, code) in adapter.chain(additions) {
        let mut paths = (0..=module.len()).rev().map(|length| &module[..length]);
        let path = paths.find(|path| open.iter().any(|open| open == path));
        *joined.entry(path.unwrap_or_default()).or_default() += &format!("{code}\n");
    }
    joined
}
