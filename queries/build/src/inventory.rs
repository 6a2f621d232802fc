//! Runs rustc for a side's expansion and MIR, and takes its inventory from them.

use crate::dep_info::Dependencies;
use crate::folder::Folder;
use crate::folder::workbench::Workbench;
use crate::globs;
use crate::library::{Build, Manner};
use crate::rustc::{CompileError, Compiler, support};
use crate::shadow::Shadow;
use crate::source::adapter::{CONSTRUCTOR, GETTER};
use crate::source::{Source, source};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;
use veq_core::{Key, Side};
use veq_db::persist::Persisted;
use veq_db::{Comparison, Db, Fallible, unwind_if_cancelled};
use veq_items::Digest;
use veq_items::inventory::{Expanded, Inventory, MIR_FLAGS, OutsidePaths, Surroundings};
use veq_items::syntax::tokens::on_large_stack;

/// What rustc calls it.
pub(crate) const MIR_FILE: &str = "veq_side.mir";

/// Why a side has no inventory. Then anything may have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// As it will be next time: the code does not compile, or syn cannot read its expansion.
    Lasting,
    /// Such as for a full disk, so nothing that rests on this may be stored.
    Passing,
}

/// Comes from the store, without rustc, if the side's files are known.
#[salsa::tracked]
pub fn inventory(
    db: &dyn Db,
    comparison: Comparison,
    side: Side,
) -> Fallible<Result<Inventory, Missing>> {
    let subjects = comparison.subjects(db);
    let source = source(db, comparison, side).as_ref()?;
    // An adapter's items are compiled only with a harness.
    if !comparison.rules(db).extent.finds_changes() || subjects.proves || source.adapter.is_some() {
        return Ok(Err(Missing::Lasting));
    }
    let label = &subjects.setups[side as usize].label;
    let found = persisted(db, inventory_key(db, comparison, side)?)
        .of(label)
        .get_or(|| take_and_keep(db, comparison, side).map(|it| it.map(|taken| taken.0)));
    Ok(found.and_then(|found| found.ok_or(Missing::Lasting)))
}

/// Also gives the MIR, and keeps that among the builds, as it may hold a secret.
pub(crate) fn take_and_keep(
    db: &dyn Db,
    comparison: Comparison,
    side: Side,
) -> Result<Option<(Inventory, String)>, Missing> {
    let source = source(db, comparison, side).as_ref();
    let source = source.map_err(|_| Missing::Passing)?;
    let compiler = Compiler::of_side(db, comparison, side).with(&source.package);
    let label = &comparison.subjects(db).setups[side as usize].label;
    let taken = take_in_any_edition(db, &compiler, source, side, label)?;
    if let Some((inventory, text)) = &taken {
        let builds = &db.host().installation().builds;
        let key = Key::of("mir", &inventory.source);
        // It is made again if it is needed.
        let _ = Folder::get_or_make(builds, key, |it| std::fs::write(it.join(MIR_FILE), text));
    }
    Ok(taken)
}

/// Stands for all that a side's inventory is taken from.
pub fn inventory_key(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<Key> {
    let source = source(db, comparison, side).as_ref()?;
    let compiler = Compiler::of_side(db, comparison, side).with(&source.package);
    Ok(Key::of("side", &(compiler.key(), &source.reads)))
}

/// The inventory that a side had before an edit, if the store still has it.
pub fn earlier_inventory(db: &dyn Db, key: Key) -> Option<Inventory> {
    persisted(db, key).load()?
}

fn persisted(db: &dyn Db, key: Key) -> Persisted<'_> {
    Persisted::new(&**db.host(), "inventory", &key)
}

fn take_in_any_edition(
    db: &dyn Db,
    compiler: &Compiler,
    source: &Source,
    side: Side,
    label: &str,
) -> Result<Option<(Inventory, String)>, Missing> {
    for edition in compiler.editions() {
        let shadow = Shadow::new(source, &[], edition);
        let manner = Manner {
            keeps_locals: false,
            is_incremental: source.package.is_some(),
        };
        let mut build = Build::new(side, label, compiler.clone(), shadow, manner);
        build.purpose = "inventory";
        let taken = take(compiler, &build, source, side);
        unwind_if_cancelled(db);
        match taken {
            Ok(inventory) => return Ok(inventory),
            Err(CompileError::Rejected(_)) => {}
            Err(_) => {
                db.report_untracked_read();
                return Err(Missing::Passing);
            }
        }
    }
    Ok(None)
}

/// The shadow copy gives both sides one crate name and one name for a loose file.
fn take(
    compiler: &Compiler,
    build: &Build,
    source: &Source,
    side: Side,
) -> Result<Option<(Inventory, String)>, CompileError> {
    let scratch = tempfile::tempdir()?;
    let workbench = build.workbench()?;
    let place = workbench
        .as_ref()
        .map_or(scratch.path().into(), Workbench::place);
    let shadow = &build.shadow;
    let folder = shadow.write(&place)?;
    let command = || command(compiler, shadow, &folder);
    let mut expand = command()?;
    expand.arg("-Zunpretty=expanded");
    let mut lower = command()?;
    lower.args(MIR_FLAGS).args(["--emit=mir", "-Zno-codegen"]);
    Dependencies::request(&mut lower, &place);
    lower.args(workbench.as_ref().map(Workbench::flag));

    let cancel = compiler.host.cancel();
    let (expanded, lowered) = std::thread::scope(|scope| {
        let expanded = scope.spawn(|| {
            let output =
                compiler.run(&format!("list the items of {side}"), &mut expand, &cancel)?;
            let parse = || Expanded::parse(&String::from_utf8_lossy(&output.stdout)).ok();
            Ok::<_, CompileError>(on_large_stack(parse)?)
        });
        let lowered = compiler.run(&format!("list the bodies of {side}"), &mut lower, &cancel);
        let expanded = expanded
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (expanded, lowered)
    });
    workbench.iter().try_for_each(Workbench::seal_cache)?;
    lowered?;
    let expanded = expanded?;
    build.check_reads(&Dependencies::read(&place, &folder)?)?;
    let file = place.join(MIR_FILE);
    let mir = std::fs::read(&file)?;
    std::fs::remove_file(file)?;
    let Some(expanded) = expanded else {
        return Ok(None);
    };
    let mir = String::from_utf8_lossy(&mir).into_owned();
    let globbed = on_large_stack(|| expanded.globbed(&crates(source)))?;
    let absent = globs::absent(compiler, &globbed)?;
    let inventory = on_large_stack(|| read(source, &shadow.edition, &expanded, absent, &mir))?;
    Ok(Some((inventory, mir)))
}

/// rustc, for a shadow copy that has been written to `folder`.
pub(crate) fn command(
    compiler: &Compiler,
    shadow: &Shadow,
    folder: &Path,
) -> Result<Command, CompileError> {
    let mut command = compiler.side_command(folder, &shadow.edition)?;
    // Stable rustc prints an expansion or MIR only when told that it is bootstrapping.
    command.env("RUSTC_BOOTSTRAP", "1").arg(&shadow.root);
    command
        .arg("--crate-type=lib")
        .arg(support::remap(folder, ""));
    Ok(command)
}

/// The names by which a side may know its dependencies.
fn crates(source: &Source) -> Vec<String> {
    let package = source.package.iter();
    let names = package.flat_map(|it| it.libraries().chain(it.externs()));
    BTreeSet::from_iter(names)
        .into_iter()
        .map(String::from)
        .collect()
}

fn read(
    source: &Source,
    edition: &str,
    expanded: &Expanded,
    absent: OutsidePaths,
    mir: &str,
) -> Inventory {
    let package = source.package.as_deref();
    let libraries: Vec<&str> = package.iter().flat_map(|it| it.libraries()).collect();
    let has_namesake_crates = BTreeSet::from_iter(&libraries).len() < libraries.len();
    let places = Places::new(source);
    let flags = package.map(|it| it.flags()).unwrap_or_default();
    let surroundings = Surroundings {
        flags: Digest::of(&(edition, &flags)),
        dependencies: Digest::of(&package.and_then(|it| it.dependencies())),
        dependency_places: Digest::of(&package.map(|it| it.libraries_with_positions())),
        crates: crates(source),
        absent,
        has_namesake_crates,
        reads_positions: package.is_some_and(|it| it.recipe.conduct.reads_positions),
        companions: &[CONSTRUCTOR, GETTER],
        place: &|module| places.of(module),
    };
    let mut inventory = Inventory::new(expanded, mir, &surroundings);
    inventory.edition = edition.into();
    inventory.flags = Digest::of(&flags);
    inventory
}

/// The hashes of the files that decide each module's source positions.
struct Places<'a> {
    by_module: HashMap<&'a [String], Digest>,
    /// Any module may include these.
    others: Digest,
}

impl<'a> Places<'a> {
    fn new(source: &'a Source) -> Self {
        let files = source.files.iter();
        let mut others: BTreeMap<&Path, Key> = files
            .map(|(file, text)| (file.as_path(), Key::of_bytes(text)))
            .collect();
        let modules = source.module_files.iter();
        let by_module = modules
            .map(|(module, file)| (&module[..], Digest::of(&(file, others.get(file.as_path())))))
            .collect();
        for (_, file) in &source.module_files {
            others.remove(file.as_path());
        }
        Places {
            by_module,
            others: Digest::of(&others),
        }
    }

    fn of(&self, module: &[String]) -> Digest {
        let mut lengths = (0..=module.len()).rev();
        let own = lengths.find_map(|length| self.by_module.get(&module[..length]));
        Digest::of(&(own, self.others))
    }
}
