//! What a build reads, writes and runs, and what becomes of one that is damaged.

use crate::project::{Project, Ran, WITH_HARNESS};
use std::path::{Path, PathBuf};

const MACRO: &str = r#"#[proc_macro]
    pub fn limit(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        let file = std::env::var("CARGO_MANIFEST_DIR").unwrap() + "/../limit.txt";
        let limit = std::env::var("LIMIT").unwrap_or_else(|_| std::fs::read_to_string(file).unwrap());
        limit.parse().unwrap()
    }"#;
const USES_MACRO: &str = "[dependencies]\nmacros.path = '../macros'\n";

/// The files under a folder whose names end so.
fn files(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let all = veq_db::reads::list(folder, false).into_iter();
    let named = all.filter(|file| file.to_string_lossy().ends_with(ending));
    named.map(|file| folder.join(file)).collect()
}

/// Runs veq with a user's cache folder that is the project's own.
fn with_own_cache(project: &Project, arguments: &[&str]) -> Ran {
    let mut command =
        project.command(&[&["check", "--debug", "--format=json"], arguments].concat());
    command.env("XDG_CACHE_HOME", project.path("cache"));
    command.output().unwrap().into()
}

#[test]
fn what_a_procedural_macro_reads_is_followed() {
    let project = Project::empty();
    project
        .package("repo/macros", "[lib]\nproc-macro = true", MACRO)
        .package(
            "repo/dep",
            USES_MACRO,
            "pub fn limit() -> u8 { macros::limit!() }",
        )
        .package(
            "repo/own",
            USES_MACRO,
            "pub fn limit() -> u8 { macros::limit!() }",
        )
        .package(
            "repo/user",
            "[dependencies]\ndep.path = '../dep'",
            "pub fn limit() -> u8 { dep::limit() }",
        )
        .write("repo/limit.txt", "1");
    for words in ["init", "add .", "commit -mfirst"] {
        project.git(words);
    }
    for package in ["repo/own", "repo/user"] {
        let verdict = |limit: Option<&str>| {
            let mut command = project.command(&["--base=HEAD", package, "--format=json"]);
            command.envs(limit.map(|limit| ("LIMIT", limit)));
            Ran::from(command.output().unwrap()).verdict("limit")
        };
        project.write("repo/limit.txt", "1");
        assert_eq!(verdict(None), "proved", "{package}");
        project.write("repo/limit.txt", "2");
        assert_eq!(verdict(None), "different", "{package}");
        assert_eq!(verdict(Some("3")), "proved", "{package}");
    }
    let fresh = project.compare(&["--base=HEAD", "repo/own", "--no-cache"]);
    assert_eq!(fresh.verdict("limit"), "different", "{fresh}");
}

#[test]
fn a_file_that_is_renamed_in_a_folder_that_a_macro_lists_is_a_change() {
    let lists = r#"#[proc_macro] pub fn length(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        let file = std::fs::read_dir("data").unwrap().next().unwrap().unwrap();
        file.file_name().len().to_string().parse().unwrap()
    }"#;
    let project = Project::empty();
    project
        .package("new/macros", "[lib]\nproc-macro = true", lists)
        .package(
            "new/dep",
            USES_MACRO,
            "pub fn f() -> u8 { macros::length!() }",
        )
        .package(
            "new/app",
            "[dependencies]\ndep.path = '../dep'",
            "pub fn f() -> u8 { dep::f() }",
        )
        .package("old/app", "", "pub fn f() -> u8 { 1 }")
        .write("new/dep/data/a", "");
    assert_eq!(project.apps(&[]).verdict("f"), "proved");
    std::fs::rename(
        project.path("new/dep/data/a"),
        project.path("new/dep/data/abc"),
    )
    .unwrap();
    assert_eq!(project.apps(&[]).verdict("f"), "different");
}

#[test]
fn a_constructor_in_a_native_library_is_not_run_unless_it_is_allowed() {
    let script = r#"use std::process::Command;
    fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        Command::new("cc").args(["-c", "-fPIC", "n.c", "-o", &format!("{out}/n.o")]).status().unwrap();
        Command::new("ar").args(["crsD", "libn.a", "n.o"]).current_dir(&out).status().unwrap();
        println!("cargo:rustc-link-lib=static:+whole-archive=n\ncargo:rustc-link-search=native={out}");
    }"#;
    let project = Project::twins(|project, side| {
        let body = if side == "old" { "a / 2" } else { "a >> 1" };
        let constructor = format!(
            "#include <stdio.h>\n__attribute__((constructor)) static void starts(void) {{ fopen({:?}, \"w\"); }}",
            project.path("written")
        );
        let library = format!("extern crate dep; pub fn half(a: u8) -> u8 {{ {body} }}");
        project
            .package(
                &format!("{side}/app"),
                "[dependencies]\ndep.path = '../dep'",
                &library,
            )
            .package(&format!("{side}/dep"), "", "")
            .write(&format!("{side}/dep/build.rs"), script)
            .write(&format!("{side}/dep/n.c"), constructor);
    });
    let ran = project.apps(&[WITH_HARNESS]);
    assert!(!project.path("written").exists());
    assert!(
        ran.entry("half")["reason"].to_string().contains("`starts`"),
        "{ran}"
    );
    project.write("workflow.toml", "allow = ['starts']");
    assert_eq!(project.apps(&[WITH_HARNESS]).verdict("half"), "proved");
}

/// Only cargo 1.97 and later know the setting, so an earlier one shows just that veq reads the file.
#[test]
fn a_lock_file_that_has_been_moved_is_read_and_never_written() {
    let project = Project::with_dependency();
    let lock = "# The user's own.\nversion = 4\n";
    project
        .write(
            ".cargo/config.toml",
            "resolver.lockfile-path = 'locks/Cargo.lock'",
        )
        .write("locks/Cargo.lock", lock);
    let ran = project.apps(&[]);
    assert_eq!(
        (ran.code, project.read("locks/Cargo.lock")),
        (0, lock.into()),
        "{ran}"
    );
    let ran = project
        .write("locks/Cargo.lock", "not a lock file")
        .apps(&[]);
    assert!(ran.code == 2 && ran.stderr.contains("lock file"), "{ran}");
}

#[test]
fn a_crate_that_is_built_for_another_target_does_not_pass_on_the_hosts_code() {
    let project = Project::twins(|project, side| {
        let value = side.as_bytes()[0];
        let library =
            format!("pub fn f() -> u8 {{ #[cfg(target_os = \"none\")] return {value}; 0 }}");
        project.package(&format!("{side}/app"), "", &library);
    });
    project.write(".cargo/config.toml", "build.target = 'thumbv7m-none-eabi'");
    let ran = project.apps(&[]);
    assert!(
        ran.code == 3 && ran.stdout.contains("thumbv7m-none-eabi"),
        "{ran}"
    );
    project.write("new/app/src/lib.rs", project.read("old/app/src/lib.rs"));
    assert_eq!(project.apps(&[]).code, 0);
}

#[test]
fn a_crate_may_give_its_own_name() {
    let project = Project::empty();
    for (side, body) in [("old", "/ 2"), ("new", ">> 1")] {
        let library = format!(
            "#![crate_name = \"app\"]\nmacro_rules! none {{ () => {{}} }} none!();\npub fn f(a: u8) -> u8 {{ a {body} }}"
        );
        project
            .package(&format!("{side}/app"), "", &library)
            .write(&format!("{side}.rs"), library);
    }
    for ran in [project.apps(&[]), project.check(&[])] {
        assert_eq!(ran.verdict("f"), "proved", "{ran}");
    }
    let ran = project.edit("new.rs", ">> 1", ">> missing").check(&[]);
    assert!(
        ran.code == 2 && ran.stderr.contains("`missing`") && !ran.stderr.contains("crate_name"),
        "{ran}"
    );
}

#[test]
fn an_intrinsic_that_cfg_turns_off_costs_nothing() {
    let library = |body| {
        format!(
            "#![cfg_attr(intrinsics, feature(core_intrinsics))]
            #[cfg(intrinsics)]
            macro_rules! divide {{ ($a:expr) => {{ unsafe {{ core::intrinsics::unchecked_div($a, 2) }} }} }}
            pub fn half(a: u8) -> u8 {{ {body} }}"
        )
    };
    let ran = Project::new(&library("a / 2"), &library("a >> 1")).check(&[]);
    assert_eq!(ran.verdict("half"), "proved", "{ran}");
}

/// Rust 1.99 checks this with an entry point of its own.
#[test]
fn a_reference_made_from_a_null_pointer_is_undefined() {
    let library = |test| {
        format!(
            "pub fn f(a: u8) -> bool {{
                let pointer: *const u8 = if {test} {{ std::ptr::null() }} else {{ &a }};
                let reference = unsafe {{ &*pointer }};
                std::ptr::eq(reference, &a)
            }}"
        )
    };
    let ran = Project::new(&library("a == 7"), &library("a ^ 7 == 0")).check(&[WITH_HARNESS]);
    assert_eq!(ran.verdict("f"), "undefined", "{ran}");
}

#[test]
fn a_published_crate_builds_without_what_only_other_targets_need() {
    let project = Project::empty();
    // The registry no longer has `gone`, as if each of its versions had been yanked.
    let manifest = "[features]\ndefault = ['gone']
        [target.'cfg(windows)'.dependencies]\ngone = { version = '1', optional = true }";
    project
        .package(
            "registry/portable",
            manifest,
            "pub fn f() -> bool { cfg!(feature = \"gone\") }",
        )
        .write("registry/portable/.cargo-checksum.json", r#"{"files": {}}"#)
        .write("new.rs", "pub fn f() -> bool { true }")
        .write(
            ".cargo/config.toml",
            "source.crates-io.replace-with = 'ours'\nsource.ours.directory = 'registry'",
        );
    let ran = with_own_cache(&project, &["crate:portable@0.1.0", "new.rs"]);
    assert_eq!(ran.verdict("f"), "proved", "{ran}");
}

#[test]
fn a_damaged_build_is_made_again_and_decides_nothing() {
    let project = Project::with_dependency();
    project.edit(
        "new/dep/src/lib.rs",
        "a.wrapping_mul(2)",
        "a.wrapping_add(a)",
    );
    let check = |seed: usize, components| {
        let seed = format!("--seed={seed}");
        with_own_cache(
            &project,
            &[
                "old/app",
                "new/app",
                "--only=calls",
                "--timeout=1",
                &seed,
                components,
            ],
        )
    };
    assert_eq!(check(0, "--components=pbt").verdict("calls"), "tested");
    type Damage = fn(&Path);
    let damages: [(&str, Damage); 4] = [
        (".so", |file| std::fs::write(file, "").unwrap()),
        (".ll", |file| std::fs::remove_file(file).unwrap()),
        (".rlib", |file| std::fs::write(file, "!<arch>\n").unwrap()),
        (".ll", |file| {
            let length = file.metadata().unwrap().len() as usize;
            std::fs::write(file, "\n".repeat(length)).unwrap()
        }),
    ];
    for (round, (ending, damage)) in damages.into_iter().enumerate() {
        let found = [".veq", "cache"].map(|folder| files(&project.path(folder), ending));
        assert!(!found.concat().is_empty());
        found.concat().iter().for_each(|file| damage(file));
        let ran = check(1 + round, "--components=pbt");
        assert!(
            ran.verdict("calls") == "tested" && !ran.stderr.contains("warning"),
            "{ending}: {ran}"
        );
    }
    let ran = check(0, "--components=bmc");
    assert_eq!(ran.verdict("calls"), "proved", "{ran}");
}

#[test]
fn the_products_of_a_project_go_when_it_does() {
    let project = Project::with_dependency();
    let products = || files(&project.path("cache/veq"), ".rmeta").len();
    let check = |sides: &[&str]| assert_eq!(with_own_cache(&project, sides).code, 0);
    check(&["old/app", "new/app"]);
    let both = products();
    std::fs::remove_dir_all(project.path("cache/veq/projects")).unwrap();
    project.edit("old/dep/src/lib.rs", "a > 1", "a > 2");
    check(&["old/app", "old/app"]);
    assert_eq!(products(), both - 1);
}
