//! Asks rustc which names the globs of other crates do not bring.

use crate::rustc::{CompileError, Compiler};
use std::collections::BTreeSet;
use std::fmt::Write;
use veq_db::persist::Persisted;
use veq_items::inventory::OutsidePaths;

const FILE: &str = "globs.rs";
const UNRESOLVED_IMPORT: &str = "E0432";

/// Those of the paths whose module is there, and has nothing of that name.
pub(crate) fn absent(
    compiler: &Compiler,
    paths: &OutsidePaths,
) -> Result<OutsidePaths, CompileError> {
    if paths.is_empty() {
        return Ok(OutsidePaths::new());
    }
    Persisted::new(&*compiler.host, "globs", &(compiler.key(), paths))
        .get_or(|| ask(compiler, paths))
}

fn ask(compiler: &Compiler, paths: &OutsidePaths) -> Result<OutsidePaths, CompileError> {
    // After the first line, each path has one for its module and one for itself.
    let mut text = String::from("extern crate alloc;\n");
    for (index, path) in paths.iter().enumerate() {
        let path = path.join("::r#");
        let module = path.rsplit_once("::").unwrap_or_default().0;
        let [module, path] = [module, &path].map(|it| match it.strip_prefix("alloc::") {
            Some(_) => format!("crate::{it}"),
            None => format!("::r#{it}"),
        });
        _ = writeln!(
            text,
            "mod m{index} {{ use {module}::*; }}\nuse {path} as _;"
        );
    }
    let scratch = tempfile::tempdir()?;
    std::fs::write(scratch.path().join(FILE), text)?;
    let mut command = compiler.side_command(scratch.path(), "2021")?;
    command.args([FILE, "--crate-type=lib", "--emit=metadata"]);
    let errors = match compiler.run(
        "list what globs import",
        &mut command,
        &compiler.host.cancel(),
    ) {
        Err(CompileError::Rejected(errors)) => errors,
        other => return other.map(|_| OutsidePaths::new()),
    };
    let (mut faulty, mut unresolved) = (BTreeSet::new(), BTreeSet::new());
    for error in &errors {
        faulty.extend(error.primary_lines());
        if error
            .code
            .as_ref()
            .is_some_and(|it| it.code == UNRESOLVED_IMPORT)
        {
            unresolved.extend(error.primary_lines());
        }
    }
    let lines = (2..).step_by(2).zip(paths);
    let absent =
        lines.filter(|(line, _)| !faulty.contains(line) && unresolved.contains(&(line + 1)));
    Ok(absent.map(|(_, path)| path.clone()).collect())
}
