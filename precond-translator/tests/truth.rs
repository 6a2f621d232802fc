//! Compiles the translation of every file in `cases/` in one run of rustc, and checks truth values.
//!
//! A case has a specification, then after `//- host` the plain Rust, then after `//- checks` lines
//! of `function(arguments) => outcome`. The arguments are separated by ` ; `, and the outcome is that
//! of the function's preconditions together: `true`, `false`, `undecided`, or `untranslated` and a
//! part of the reason. `function(entry -> exit -> result)` checks its postconditions.

use precond_translator::{Contract, Host, Owner, Translation, Wanted, translate};
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Output};

struct Case {
    name: String,
    specification: String,
    host: String,
    checks: Vec<String>,
}

#[test]
fn clauses_have_the_values_that_verus_gives_them() {
    let folder = tempfile::tempdir().unwrap();
    build_runtime(folder.path());
    let cases = cases();
    let in_modules = |part: fn(&Case) -> &String| -> String {
        cases
            .iter()
            .map(|case| format!("mod {} {{ {} }}\n", case.name, part(case)))
            .collect()
    };
    let mut host = Host::default();
    host.add_file(&[], &in_modules(|case| &case.host)).unwrap();
    let translation = translate(
        &in_modules(|case| &case.specification),
        &host,
        Wanted::RequiresAndEnsures,
    )
    .unwrap();

    let mut program = String::from("#![no_std]\n#![forbid(unsafe_code)]\nextern crate std;\n");
    let mut main = String::new();
    for case in &cases {
        let checks: String = case
            .checks
            .iter()
            .map(|line| check_code(&translation, &case.name, line))
            .collect();
        let items = items_in(&translation, std::slice::from_ref(&case.name));
        let imports = "#[allow(unused)] use std::{prelude::v1::*, vec};";
        writeln!(
            program,
            "mod {} {{ {imports}\n{}\n{items}pub fn run() {{\n{checks}}} }}",
            case.name, case.host
        )
        .unwrap();
        write!(main, "{}::run(); ", case.name).unwrap();
    }
    program += &items_in(&translation, &[]);
    program += r#"
        fn expect(line: &str, expected: &str, check: fn() -> bool) {
            let outcome = match std::panic::catch_unwind(check) {
                Ok(true) => "true",
                Ok(false) => "false",
                Err(why) if why.downcast_ref::<std::string::String>().is_some_and(|why| why.starts_with("the specification ")) => "undecided",
                Err(_) => "another panic",
            };
            if outcome == expected { std::println!("ok") } else { std::println!("{}, but got {}", line, outcome) }
        }"#;
    writeln!(program, "fn main() {{ {main}}}").unwrap();

    for edition in ["2018", "2024"] {
        let emit = if edition == "2018" {
            "--emit=metadata"
        } else {
            "--emit=link"
        };
        let compiled = compile(folder.path(), &program, &["--edition", edition, emit]);
        assert!(
            compiled.status.success(),
            "{}",
            String::from_utf8_lossy(&compiled.stderr)
        );
    }
    let run = Command::new(folder.path().join("program"))
        .output()
        .unwrap();
    let report = String::from_utf8(run.stdout).unwrap();
    let wrong: Vec<_> = report.lines().filter(|line| *line != "ok").collect();
    assert!(
        run.status.success() && wrong.is_empty(),
        "{}: {wrong:#?}",
        run.status
    );
    let evaluated = cases
        .iter()
        .flat_map(|case| &case.checks)
        .filter(|line| !line.contains("=> untranslated"));
    assert_eq!(report.lines().count(), evaluated.count());
}

#[test]
fn an_item_that_rustc_rejects_costs_only_its_clauses() {
    let specification = "verus! {
        struct Pair { left: bool }
        struct Fine { count: u8 }
        fn f(pair: Pair, fine: Fine, flag: bool) requires pair.left, fine.count > 0, flag {}
    }";
    let code = "struct Pair { left: String } struct Fine { count: u8 } fn f(pair: Pair, fine: Fine, flag: char) {}";
    let folder = tempfile::tempdir().unwrap();
    build_runtime(folder.path());
    let mut host = Host::default();
    host.add_file(&[], code).unwrap();
    let compile = |translation: &Translation| {
        let program = format!("{code} fn main() {{}}\n{}", items_in(translation, &[]));
        String::from_utf8(
            compile(
                folder.path(),
                &program,
                &["--edition=2021", "--emit=metadata", "--error-format=short"],
            )
            .stderr,
        )
        .unwrap()
    };
    let translation = translate(specification, &host, Wanted::Requires).unwrap();
    let errors = compile(&translation);
    let rejected: Vec<_> = errors
        .lines()
        .filter_map(|error| {
            Some((
                error.split(':').nth(1)?.parse::<usize>().ok()? - 2,
                "mismatch",
            ))
        })
        .collect();
    let rest = translation.without(&rejected);
    assert_eq!(compile(&rest), "");
    let reasons: Vec<_> = rest.contracts[0]
        .requires
        .iter()
        .map(|clause| clause.check.as_ref().err().map(String::as_str))
        .collect();
    assert_eq!(
        reasons,
        [
            Some("reading the fields of `Pair` does not compile: mismatch"),
            None,
            Some("passing the function's arguments to the clause does not compile: mismatch"),
        ]
    );
}

fn cases() -> Vec<Case> {
    let files =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.sort();
    paths
        .iter()
        .map(|path| {
            let text = std::fs::read_to_string(path).unwrap();
            let (specification, rest) = text.split_once("//- host").unwrap();
            let (host, checks) = rest.split_once("//- checks").unwrap();
            Case {
                name: path.file_stem().unwrap().to_str().unwrap().into(),
                specification: specification.into(),
                host: host.into(),
                checks: checks
                    .lines()
                    .filter(|line| !line.trim().is_empty())
                    .map(String::from)
                    .collect(),
            }
        })
        .collect()
}

fn items_in(translation: &Translation, module: &[String]) -> String {
    translation
        .items
        .iter()
        .filter(|item| item.module == module)
        .map(|item| format!("{}\n", item.code))
        .collect()
}

/// `Type::function` names an impl's contract, and `<Type as Owner>::function` that of any impl or trait.
fn find<'t, 'p>(
    translation: &'t Translation,
    module: &str,
    path: &'p str,
) -> (&'t Contract, Option<&'p str>) {
    let (owner, function) = path
        .rsplit_once("::")
        .map_or((None, path), |(owner, function)| (Some(owner), function));
    let qualified = owner.and_then(|owner| {
        owner
            .strip_prefix('<')?
            .strip_suffix('>')?
            .split_once(" as ")
    });
    let (self_type, owner) = qualified.map_or((owner, owner), |(self_type, owner)| {
        (Some(self_type), Some(owner))
    });
    let found = translation.contracts.iter().find(|contract| {
        let name = match &contract.owner {
            Owner::Free => None,
            Owner::Impl {
                type_name: name, ..
            }
            | Owner::Trait { name } => Some(name.as_str()),
        };
        contract.module == [module] && contract.function == function && name == owner
    });
    (
        found.unwrap_or_else(|| panic!("no contract for {module}::{path}")),
        self_type,
    )
}

fn check_code(translation: &Translation, module: &str, line: &str) -> String {
    let (call, expected) = line.rsplit_once(" => ").unwrap();
    let (path, arguments) = call.strip_suffix(')').unwrap().split_once('(').unwrap();
    let (contract, self_type) = find(translation, module, path);
    let references = |list: &str| -> Vec<String> {
        list.split(" ; ")
            .map(|argument| format!("&({argument})"))
            .collect()
    };
    let states: Vec<_> = arguments.split(" -> ").map(references).collect();
    let states: Vec<Vec<&str>> = states
        .iter()
        .map(|state| state.iter().map(String::as_str).collect())
        .collect();
    let clauses = if states.len() == 1 {
        &contract.requires
    } else {
        &contract.ensures
    };
    assert!(!clauses.is_empty(), "{module}: {line}: no clause");
    let conditions = clauses.iter().map(|clause| {
        let check = clause.check.as_ref()?;
        assert!(check.readable().lines().count() > 1, "{}", check.readable());
        Ok(match &states[..] {
            [entry, exit, result] => check.call_after(self_type, entry, exit, result[0]),
            _ => check.call(self_type, &states[0]),
        })
    });
    match (
        conditions.collect::<Result<Vec<_>, &String>>(),
        expected.strip_prefix("untranslated "),
    ) {
        (Err(reason), Some(part)) if reason.contains(part) => String::new(),
        (Ok(conditions), None) => format!(
            "crate::expect({line:?}, {expected:?}, || {});\n",
            conditions.join(" && ")
        ),
        (outcome, _) => format!(
            "std::println!(\"{{}}\", {:?});\n",
            format!("{line}, but got {outcome:?}")
        ),
    }
}

fn build_runtime(folder: &Path) {
    for (path, text) in precond_runtime::SOURCES {
        std::fs::write(folder.join(path), text).unwrap();
    }
    let arguments = [
        "lib.rs",
        "--crate-name=precond_runtime",
        "--crate-type=rlib",
        "--edition=2024",
        "--cfg=veq_side",
        "-Copt-level=1",
    ];
    assert!(
        Command::new("rustc")
            .args(arguments)
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
}

fn compile(folder: &Path, program: &str, arguments: &[&str]) -> Output {
    std::fs::write(folder.join("program.rs"), program).unwrap();
    let common = [
        "program.rs",
        "--extern=precond_runtime=libprecond_runtime.rlib",
        "-Awarnings",
    ];
    Command::new("rustc")
        .args(common)
        .args(arguments)
        .current_dir(folder)
        .output()
        .unwrap()
}
