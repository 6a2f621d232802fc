//! What programs really do, from a native program that tries every input.

use super::generate::{Program, TYPES};
use crate::project::Project;
use std::process::Command;

pub struct Truth {
    /// Some inputs, each with the old side's outcome as an expression.
    pub pinned: Vec<(u32, String)>,
    /// Differing inputs, among them the first one for any limit on work.
    pub differences: Vec<Difference>,
}

#[derive(Debug)]
pub struct Difference {
    pub input: u32,
    /// No loop goes round more often, and no recursion is deeper.
    pub work: u64,
}

pub fn enumerate(project: &Project, programs: &[Program], is_release: bool) -> Vec<Truth> {
    let mut text = format!("{}{TYPES}", include_str!("enumerator.rs"));
    for (side, name) in ["old", "new"].into_iter().enumerate() {
        let functions: String = programs
            .iter()
            .map(|program| &*program.sides[side])
            .collect();
        text += &format!("mod {name} {{\nuse super::*;\n{functions}}}\n");
    }
    text += "fn main() {\nstd::panic::set_hook(Box::new(|_| ()));\n";
    for program in programs {
        let [old, new] = ["old::", "new::"]
            .map(|module| format!("|n| format!(\"{{:?}}\", {})", program.call(module)));
        let (inputs, pinned) = (program.signature.inputs, pinned(program));
        text += &format!("enumerate({old}, {new}, {inputs}, {pinned:?});\n");
    }
    project.write("truth.rs", text + "}\n");
    let checks = format!("-Cdebug-assertions={}", !is_release);
    let options = [
        "truth.rs",
        "--edition=2024",
        "--cap-lints=allow",
        "-Ccodegen-units=1",
        &checks,
    ];
    output(
        Command::new("rustc")
            .current_dir(project.path(""))
            .args(options),
    );
    let printed = output(&mut Command::new(project.path("truth")));
    assert_eq!(printed.lines().count(), programs.len());
    programs.iter().zip(printed.lines()).map(read).collect()
}

fn pinned(program: &Program) -> [u32; 4] {
    let mut rng = fastrand::Rng::with_seed(program.seed);
    [(); 4].map(|()| rng.u32(..program.signature.inputs))
}

fn read((program, line): (&Program, &str)) -> Truth {
    let (outcomes, differences) = line.rsplit_once('\t').unwrap();
    let expression = |outcome: &str| match program.result.starts_with("(Vec") {
        true => outcome.replacen('[', "vec![", 1),
        false => outcome.into(),
    };
    let difference = |text: &str| {
        let (input, work) = text.split_once(',').unwrap();
        Difference {
            input: input.parse().unwrap(),
            work: work.parse().unwrap(),
        }
    };
    Truth {
        pinned: pinned(program)
            .into_iter()
            .zip(outcomes.split('\t').map(expression))
            .collect(),
        differences: differences.split_whitespace().map(difference).collect(),
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
