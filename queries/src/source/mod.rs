//! Parsing: from a side's files to its items and functions.

pub mod functions;
pub mod items;
pub mod type_facts;

mod cfg;
mod expand;
mod exports;
mod generics;
mod parse;
pub mod resolve;
pub mod summaries;

use crate::cargo::{self, Package};
use crate::compile::rustc::Compiler;
use crate::db::{Comparison, Db};
use crate::failure::{Failure, Fallible};
use crate::reads::{Reads, locate};
use functions::Function;
use items::{ItemPath, Items};
use parse::ModuleFile;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::Side;

/// The deepest nesting of module files, which only a `#[path]` cycle reaches.
const MODULE_DEPTH_LIMIT: usize = 64;

/// Everything that rustc reads for one side, and what veq found in it.
#[derive(Debug, Default, PartialEq)]
pub struct Source {
    pub reads: Reads,
    /// The crate root, named as in `reads`.
    pub root: PathBuf,
    /// What it gets from cargo.
    pub package: Option<Arc<Package>>,
    /// The contents of those files. Module files have lost their byte order marks.
    pub files: BTreeMap<PathBuf, Arc<[u8]>>,
    /// The file of each module that has one.
    pub module_files: Vec<(ItemPath, PathBuf)>,
    pub items: Items,
    pub functions: Vec<Function>,
    pub panic_handlers: Vec<(PathBuf, Range<usize>)>,
    pub no_std: bool,
    /// Whether it names a native library.
    pub links: bool,
}

#[salsa::tracked]
pub fn source(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Source> {
    let root = &comparison.subjects(db).sides[side as usize];
    let package = cargo::package(db, comparison, side).clone()?;
    let compiler = Compiler::new(db, comparison).with(&package);
    let recipe = package.as_ref().map(|package| &package.recipe);
    let declared = recipe.and_then(|recipe| recipe.root.clone());
    let file = declared.map(|(file, _)| file).unwrap_or_default();
    let mut loader = Loader {
        db,
        root,
        cfg: cfg::Cfg(compiler.cfg()),
        needs_expansion: recipe.is_some_and(|recipe| recipe.needs_expansion),
        source: Source {
            root: file.clone(),
            package,
            ..Source::default()
        },
    };
    let root_file = ModuleFile {
        folder: file.parent().unwrap_or(Path::new("")).into(),
        file,
        ..ModuleFile::default()
    };
    if let Err(failure) = loader.load(&root_file) {
        // rustc explains a syntax error better than syn does.
        let is_syntax =
            matches!(&failure, Failure::At { message, .. } if !message.contains("the limit of"));
        return Err(is_syntax
            .then(|| compiler.blame(db, &locate(root, &root_file.file)))
            .flatten()
            .unwrap_or(failure));
    }
    let mut source = loader.source;
    if loader.needs_expansion {
        expand::complete(db, &compiler, root, &mut source)?;
    }
    source.functions = functions::functions(&source.items);
    Ok(source)
}

struct Loader<'a> {
    db: &'a dyn Db,
    root: &'a Path,
    cfg: cfg::Cfg,
    source: Source,
    needs_expansion: bool,
}

impl Loader<'_> {
    fn load(&mut self, origin: &ModuleFile) -> Fallible<()> {
        let file = locate(self.root, &origin.file);
        if origin.module.len() > MODULE_DEPTH_LIMIT {
            return Err(Failure::io(
                "read",
                &file,
                format!("modules are nested deeper than the limit of {MODULE_DEPTH_LIMIT}"),
            ));
        }
        let text = self.source.reads.text(self.db, self.root, &origin.file)?;
        let parsed =
            parse::parse(&text, origin, &self.cfg).map_err(|(message, at)| Failure::At {
                message,
                file,
                line: at.line,
                column: at.column,
            })?;

        let source = &mut self.source;
        source
            .files
            .insert(origin.file.clone(), text.into_bytes().into());
        source
            .module_files
            .push((origin.module.clone(), origin.file.clone()));
        source.items.extend(parsed.items);
        source.panic_handlers.extend(
            parsed
                .panic_handlers
                .into_iter()
                .map(|bytes| (origin.file.clone(), bytes)),
        );
        source.no_std |= parsed.no_std;
        source.links |= parsed.links;
        self.needs_expansion |= parsed.needs_expansion;

        for mut candidates in parsed.children {
            let name = candidates[0].module.join("::");
            candidates.retain(|candidate| {
                self.source
                    .reads
                    .file(self.db, self.root, &candidate.file)
                    .is_ok()
            });
            let [only] = &candidates[..] else {
                let message = format!("module `{name}` must have exactly one file");
                return Err(Failure::At {
                    message,
                    file: locate(self.root, &origin.file),
                    line: 1,
                    column: 1,
                });
            };
            self.load(only)?;
        }
        Ok(())
    }
}
