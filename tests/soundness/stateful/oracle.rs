//! What programs really do, from a native build that runs both sides from the same states.

use super::generate::{Program, source};
use crate::project::Project;
use std::collections::BTreeMap;
use std::process::Command;

/// The pairs that differ, by name, each with its two outcomes from one state.
pub fn differences(programs: &[Program], is_release: bool) -> BTreeMap<String, String> {
    let mut text = source(&[], 0) + include_str!("driver.rs");
    for (side, module) in ["old", "new"].into_iter().enumerate() {
        let functions: String = programs.iter().map(|it| it.text(side)).collect();
        text += &format!("mod {module} {{\nuse super::*;\n{functions}}}\n");
    }
    text += "fn main() {\nstd::panic::set_hook(Box::new(|_| ()));\n";
    for program in programs {
        let kind = if program.is_unsafe { "Unsafe" } else { "Safe" };
        for name in program.pairs() {
            text += &format!(
                "compare({name:?}, Side::{kind}(old::{name}), Side::{kind}(new::{name}));\n"
            );
        }
    }
    let project = Project::empty();
    project.write("native.rs", text + "}\n");
    output(
        Command::new("rustc")
            .current_dir(project.path(""))
            .args(["native.rs", "--edition=2024", "-Ccodegen-units=1"])
            .arg(format!("-Cdebug-assertions={}", !is_release)),
    );
    let printed = output(&mut Command::new(project.path("native")));
    let lines = printed.lines().map(|line| line.split_once(' ').unwrap());
    lines.map(|(name, how)| (name.into(), how.into())).collect()
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}: {errors}", output.status);
    String::from_utf8(output.stdout).unwrap()
}
