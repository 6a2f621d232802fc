//! Parsing: from a side's files to its items and functions.

pub mod adapter;

mod expand;
mod reading;

use crate::cargo;
use crate::package::Package;
use crate::rustc::Compiler;
use reading::Reading;
use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::{Key, Side};
use veq_db::paths::locate;
use veq_db::reads::Reads;
use veq_db::{Comparison, Db, Failure, Fallible};
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{ItemPath, Items};
use veq_items::syntax::modules::{ModuleFile, folder_of};
use veq_items::syntax::{anywhere, cfg, guards, lister, outline, parse, test_harnesses};

/// The deepest nesting of module files, which only a `#[path]` cycle reaches.
const MODULE_DEPTH_LIMIT: usize = 64;

/// Everything that rustc reads for one side, and what veq found in it.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// The attributes that the shadow copy leaves out.
    pub clashes: Vec<(PathBuf, Range<usize>)>,
    pub adapter: Option<adapter::Adapter>,
    /// For each module file, its hash less its functions' code.
    skeletons: BTreeMap<PathBuf, Key>,
    pub is_verus: bool,
    pub no_std: bool,
    /// What `#![crate_name]` says.
    pub crate_name: Option<String>,
    /// Whether the crate turns on the feature that lets it call the compiler's intrinsics.
    pub has_intrinsics: bool,
    /// Whether it names a native library.
    pub links: bool,
    /// Whether any of its files has an unsafe block or function.
    pub has_unsafe: bool,
    /// The Kani harnesses that only a build for tests has. A comparison does not look for them.
    pub test_harnesses: Vec<String>,
}

#[salsa::tracked]
pub fn source(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Source> {
    if side == Side::Old && comparison.subjects(db).proves {
        return source(db, comparison, Side::New).clone();
    }
    let root = &comparison.subjects(db).sides[side as usize];
    let package = cargo::package(db, comparison, side).clone()?;
    let compiler = Compiler::of_side(db, comparison, side);
    let mut loader = Loader::start(db, root, compiler.clone().with(&package))?;
    if loader.source.is_verus && package.is_none() {
        let vstd = cargo::vstd(db, comparison).clone()?;
        loader = Loader::start(db, root, compiler.with(&Some(vstd)))?;
    }
    if loader.needs_expansion {
        loader.expand()?;
    }
    let mut source = loader.source;
    if let Some(path) = &comparison.subjects(db).setups[side as usize].adapter {
        adapter::add(db, root, path, &loader.cfg, &mut source)?;
    }
    source.functions = lister::functions(&source.items);
    if let Some(adapter) = &source.adapter {
        // Its other functions only serve the constructors and getters.
        source.functions.retain(|Function { signature, .. }| {
            signature.position.file != adapter.file || signature.name.starts_with("verieasy_")
        });
    }
    Ok(source)
}

impl Source {
    /// Stays the same through an edit to the code inside a function.
    pub fn skeleton(&self) -> Key {
        let mut reads = self.reads.clone();
        reads
            .files
            .retain(|file, _| !self.skeletons.contains_key(file));
        Key::of("source", &(&self.skeletons, reads, &self.items.uses))
    }
}

struct Loader<'a> {
    db: &'a dyn Db,
    root: &'a Path,
    compiler: Compiler,
    cfg: cfg::Cfg,
    /// What is written inside macro calls.
    outline: outline::Outline,
    source: Source,
    needs_expansion: bool,
}

impl<'a> Loader<'a> {
    /// Loads the crate root, and the module files that it declares outside any macro.
    fn start(db: &'a dyn Db, root: &'a Path, compiler: Compiler) -> Fallible<Self> {
        let package = compiler.package.clone();
        let recipe = package.as_ref().map(|package| &package.recipe);
        let declared = recipe.and_then(|recipe| recipe.root.clone());
        let file = declared.map(|(file, _)| file).unwrap_or_default();
        let mut loader = Loader {
            db,
            root,
            cfg: cfg::Cfg(compiler.cfg()),
            compiler,
            outline: outline::Outline::default(),
            needs_expansion: recipe.is_some_and(|recipe| recipe.needs_expansion),
            source: Source {
                root: file.clone(),
                package,
                ..Source::default()
            },
        };
        let origin = ModuleFile {
            folder: folder_of(&file).into(),
            file,
            ..ModuleFile::default()
        };
        let Err(failure) = loader.load(&origin) else {
            return Ok(loader);
        };
        // rustc explains a syntax error better than syn does.
        let is_syntax =
            matches!(&failure, Failure::At { message, .. } if !message.contains("the limit of"));
        let blame = || loader.compiler.blame(db, &locate(root, &origin.file));
        Err(is_syntax.then(blame).flatten().unwrap_or(failure))
    }

    /// Adds what only the expansion of the macros shows.
    fn expand(&mut self) -> Fallible<()> {
        let expand::Expansion {
            reads,
            items,
            has_unsafe,
            ..
        } = expand::expansion(self.db, &self.compiler, self.root, &self.source)?;
        while let Some(origin) = self.outline.files.pop() {
            let mut loaded = self.source.module_files.iter();
            if reads.files.contains_key(&origin.file)
                && items
                    .modules
                    .iter()
                    .any(|module| module.path == origin.module)
                && loaded.all(|(module, _)| *module != origin.module)
            {
                self.load(&origin)?;
            }
        }
        let source = &mut self.source;
        for (file, _) in reads
            .files
            .iter()
            .filter(|(_, contents)| contents.is_some())
        {
            let contents = source.reads.file(self.db, self.root, file)?;
            // `include!` may have made code of it.
            source.has_unsafe |= anywhere::may_have_unsafe(&contents);
            source.files.entry(file.clone()).or_insert(contents);
        }
        // Without dependencies, the rest is what std's own macros make.
        source.has_unsafe |= has_unsafe
            && source
                .package
                .as_ref()
                .is_some_and(|it| it.has_surroundings());
        source.reads.extend(reads);
        source.items = expand::placed(items, &source.items, &self.outline);
        Ok(())
    }

    /// A file for tests that is missing or does not parse has no harness that Kani could run.
    fn note_test_harnesses(&mut self, text: &str, origin: &ModuleFile, is_for_tests: bool) {
        let found = test_harnesses::search(text, origin, &self.cfg, is_for_tests);
        self.source.test_harnesses.extend(found.harnesses);
        if self.compiler.profile.tests {
            let attributes = found.attributes.into_iter();
            let clashes = attributes.map(|bytes| (origin.file.clone(), bytes));
            self.source.clashes.extend(clashes);
        }
        for child in found.files {
            if child.module.len() <= MODULE_DEPTH_LIMIT
                && let Ok(text) = self.source.reads.text(self.db, self.root, &child.file)
                && parse::parse(&text, &child, &self.cfg).is_ok()
            {
                self.note_test_harnesses(&text, &child, true);
            }
        }
    }

    fn load(&mut self, origin: &ModuleFile) -> Fallible<()> {
        let file = locate(self.root, &origin.file);
        if origin.module.len() > MODULE_DEPTH_LIMIT {
            return Err(Failure::io(
                "read",
                &file,
                format!("modules are nested deeper than the limit of {MODULE_DEPTH_LIMIT}"),
            ));
        }
        let mut text = self.source.reads.text(self.db, self.root, &origin.file)?;
        let (compiler, cfg) = (self.compiler.clone(), self.cfg.clone());
        let parse = |text: &str| {
            Reading::get(&compiler, text, origin, &cfg).map_err(|(message, at)| Failure::At {
                message,
                file: file.clone(),
                line: at.line,
                column: at.column,
            })
        };
        let mut reading = parse(&text)?;
        if self.compiler.proves && text.contains("test") {
            self.note_test_harnesses(&text, origin, false);
        }
        // Only an expansion shows Kani's attributes for what they are.
        if self.compiler.proves && text.contains("kani") {
            self.needs_expansion = true;
        } else if self.compiler.proves
            && let Some(marked) = guards::mark(&text, &origin.module)
        {
            (reading, text) = (parse(&marked)?, marked);
        }

        let (source, parsed) = (&mut self.source, reading.parsed);
        source
            .skeletons
            .insert(origin.file.clone(), reading.skeleton);
        source.is_verus |= reading.is_verus;
        self.outline.extend(reading.outline);

        source
            .files
            .insert(origin.file.clone(), text.into_bytes().into());
        source
            .module_files
            .push((origin.module.clone(), origin.file.clone()));
        source.items.extend(parsed.items);
        source.clashes.extend(
            parsed
                .clashes
                .into_iter()
                .map(|bytes| (origin.file.clone(), bytes)),
        );
        source.no_std |= parsed.no_std;
        source.has_intrinsics |= parsed.has_intrinsics;
        if parsed.crate_name.is_some() {
            source.crate_name.clone_from(&parsed.crate_name);
            self.compiler.crate_name = parsed.crate_name;
        }
        source.links |= parsed.links;
        source.has_unsafe |= parsed.has_unsafe;
        let has_libraries = (source.package.as_ref()).is_some_and(|it| it.has_surroundings());
        self.needs_expansion |= parsed.needs_expansion || has_libraries && parsed.calls_macros;

        for mut candidates in parsed.children {
            let name = candidates[0].module.join("::");
            candidates.retain(|candidate| {
                self.source
                    .reads
                    .file(self.db, self.root, &candidate.file)
                    .is_ok()
                    || locate(self.root, &candidate.file).is_file()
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
