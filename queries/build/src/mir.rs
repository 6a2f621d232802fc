//! A side's MIR, for the proof over any state.

use crate::dep_info::Dependencies;
use crate::folder::Folder;
use crate::inventory::{MIR_FILE, command, inventory, inventory_key, take_and_keep};
use crate::library::{Build, Manner};
use crate::rustc::{CompileError, Compiler};
use crate::shadow::Shadow;
use crate::source::source;
use std::fs::read_to_string;
use std::sync::Arc;
use veq_core::{Key, Side};
use veq_db::{Comparison, Db, unwind_if_cancelled};
use veq_items::inventory::Inventory;
use veq_mir::{Program, Spot};

/// Where rustc's dumps go, within a build's folder.
const DUMPS: &str = "dumps";

/// That which the side's inventory was taken from. `None` is for a reason that may pass.
pub fn program(db: &dyn Db, comparison: Comparison, side: Side) -> Option<Program> {
    let inventory = taken(db, comparison, side)?;
    let builds = &db.host().installation().builds;
    let text = match Folder::get(builds, Key::of("mir", &inventory.source)) {
        Some(folder) => read_to_string(folder.path.join(MIR_FILE)).ok()?,
        None => {
            let (again, text) = take_and_keep(db, comparison, side).ok()??;
            (again.source == inventory.source).then_some(text)?
        }
    };
    let program = Program::new(text);
    if !program.has_async_bodies() {
        return Some(program);
    }
    let folder = lower_again(db, comparison, side, veq_mir::ASYNC_DUMP)?;
    let mut dumps = Vec::new();
    for entry in std::fs::read_dir(folder.path.join(DUMPS))
        .into_iter()
        .flatten()
    {
        let file = entry.ok()?.path();
        if file.to_string_lossy().ends_with(veq_mir::ASYNC_DUMP_SUFFIX) {
            dumps.push(read_to_string(file).ok()?);
        }
    }
    Some(program.with_async_bodies(dumps))
}

/// The file, as the shadow copy names it, and the line.
pub fn line(db: &dyn Db, comparison: Comparison, side: Side, spot: Spot) -> Option<(String, u32)> {
    let program = with_positions(db, comparison, side).as_ref()?;
    program.line(spot).map(|(file, line)| (file.into(), line))
}

#[salsa::tracked(no_eq)]
fn with_positions(db: &dyn Db, comparison: Comparison, side: Side) -> Option<Arc<Program>> {
    let folder = lower_again(db, comparison, side, veq_mir::POSITIONS)?;
    let text = read_to_string(folder.path.join(MIR_FILE)).ok()?;
    Some(Arc::new(Program::new(text)))
}

fn taken(db: &dyn Db, comparison: Comparison, side: Side) -> Option<&Inventory> {
    inventory(db, comparison, side).as_ref().ok()?.as_ref().ok()
}

/// A folder with what rustc writes under one more flag. No cache of rustc's may spare it a body.
fn lower_again(db: &dyn Db, comparison: Comparison, side: Side, flag: &str) -> Option<Folder> {
    let source = source(db, comparison, side).as_ref().ok()?;
    let inventory = taken(db, comparison, side)?;
    let compiler = Compiler::of_side(db, comparison, side).with(&source.package);
    let manner = Manner {
        keeps_locals: false,
        is_incremental: false,
    };
    let shadow = Shadow::new(source, &[], &inventory.edition);
    let build = Build::new(side, "", compiler.clone(), shadow, manner);
    let key = Key::of("mir", &(inventory_key(db, comparison, side).ok()?, flag));
    let made = Folder::get_or_make(&db.host().installation().builds, key, |folder| {
        let root = build.shadow.write(folder)?;
        let mut command = command(&compiler, &build.shadow, &root)?;
        command
            .args(veq_mir::FLAGS)
            .args([flag, "--emit=mir", "-Zno-codegen"]);
        command.arg(format!("-Zdump-mir-dir={}", folder.join(DUMPS).display()));
        Dependencies::request(&mut command, folder);
        let purpose = format!("list the bodies of {side} again");
        compiler.run(&purpose, &mut command, &compiler.host.cancel())?;
        build.check_reads(&Dependencies::read(folder, &root)?)?;
        Ok::<_, CompileError>(())
    });
    unwind_if_cancelled(db);
    made.inspect_err(|_| db.report_untracked_read()).ok()
}
