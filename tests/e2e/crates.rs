//! Crates, revisions, drivers, adapters and Verus files as sides.

use crate::command_line::assert_refused;
use crate::project::{Project, Ran, repository};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

const DEPENDS: &str = "[dependencies]\ndep = { path = \"../dep\" }\n";
const DEP: &str = "pub fn twice(a: u8) -> u8 { a.wrapping_mul(2) }
    pub fn clean(a: u8) -> bool { std::fs::remove_file(\"victim\").is_ok() && a > 1 }
    pub struct Marker;";
const APP: &str = "pub fn calls(a: u8) -> u8 { dep::twice(a) }
    pub fn alone(a: u8) -> u8 { a / 3 }
    pub fn cleans(a: u8) -> bool { dep::clean(a) }
    pub fn id() -> bool { use std::any::TypeId; TypeId::of::<dep::Marker>() == TypeId::of::<u8>() }";

impl Project {
    pub fn package(&self, folder: &str, manifest: &str, library: &str) -> &Project {
        let name = folder.rsplit('/').next().unwrap();
        let header =
            format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
        self.write(&format!("{folder}/Cargo.toml"), header + manifest)
            .write(&format!("{folder}/src/lib.rs"), library)
    }

    /// With `old/app` and `new/app`, each made by `fill` from its parent's name.
    pub fn twins(fill: impl Fn(&Project, &str)) -> Project {
        let project = Project::empty();
        ["old", "new"]
            .into_iter()
            .for_each(|side| fill(&project, side));
        project
    }

    pub fn with_dependency() -> Project {
        Project::twins(|project, side| {
            project.package(&format!("{side}/app"), DEPENDS, APP);
            project.package(&format!("{side}/dep"), "", DEP);
        })
    }

    pub fn compare(&self, arguments: &[&str]) -> Ran {
        self.run(&[&["check", "--format=json", "--log=verbose"], arguments].concat())
    }

    pub fn apps(&self, options: &[&str]) -> Ran {
        self.compare(&[&["old/app", "new/app"], options].concat())
    }

    /// An edit that cargo's modification times do not show.
    fn edit_unseen(&self, file: &str, from: &str, to: &str) {
        let time = self.path(file).metadata().unwrap().modified().unwrap();
        self.edit(file, from, to);
        std::fs::File::open(self.path(file))
            .unwrap()
            .set_modified(time)
            .unwrap();
    }

    pub fn git(&self, arguments: &str) {
        let mut command = Command::new("git");
        command.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
        ]);
        command
            .args(arguments.split(' '))
            .current_dir(self.path("repo"));
        assert!(
            command.output().unwrap().status.success(),
            "git {arguments}"
        );
    }
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let names = veq_db::reads::list(folder, false).into_iter();
    names
        .map(|name| (name.clone(), std::fs::read(folder.join(name)).unwrap()))
        .collect()
}

fn is_identical(ran: &Ran, name: &str) -> bool {
    ran.entry(name)["component"] == "identical"
}

#[test]
fn a_path_dependency_is_part_of_the_keys_and_of_the_effects() {
    let project = Project::with_dependency();
    let before = files(&project.path("old"));
    let first = project.write("victim", "").apps(&[]);
    assert!(
        ["calls", "alone", "cleans", "id"]
            .iter()
            .all(|name| is_identical(&first, name)),
        "{first}"
    );
    let again = project.apps(&[]);
    assert!(
        again.logged("rustc").is_empty() && again.checked().is_empty(),
        "{again}"
    );

    project.edit_unseen("new/dep/src/lib.rs", "mul(2)", "mul(3)");
    project.edit_unseen("new/dep/src/lib.rs", "a > 1", "a > 2");
    let edited = project.apps(&[]);
    assert_eq!(edited.verdict("calls"), "different", "{edited}");
    assert_eq!(edited.verdict("cleans"), "unknown");
    // `id` names the dependency, so its keys settle it.
    let checked = edited.checked();
    assert!(
        checked.is_subset(&BTreeSet::from(["calls", "cleans", "id"])),
        "{edited}"
    );
    assert!(is_identical(&edited, "id"), "{edited}");
    assert!(project.path("victim").exists());

    let proved = project
        .edit("new/dep/src/lib.rs", "mul(3)", "add(a)")
        .apps(&[]);
    assert!(
        proved.verdict("calls") == "proved" && !is_identical(&proved, "calls"),
        "{proved}"
    );

    let own = project
        .edit("new/app/src/lib.rs", "a / 3", "a / 4")
        .apps(&[]);
    assert_eq!(own.verdict("alone"), "different");
    assert!(!own.logged("rustc").concat().contains("cargo"), "{own}");
    assert_eq!(files(&project.path("old")), before);
}

#[test]
fn in_a_large_crate_only_what_an_edit_reaches_is_checked() {
    let filler: String = (0..100).map(|n| format!("pub fn f{n}() {{}}\n")).collect();
    let library = filler
        + "pub fn caller(a: u8) -> u8 { Meter::new(a).get() }
        pub struct Meter(u8);
        impl Meter {
            pub fn new(a: u8) -> Meter { Meter(a) }
            pub fn get(&self) -> u8 { self.0 / 2 }
        }
        fn raw(a: *const u8) -> bool { !a.is_null() }
        pub fn safe(a: u8) -> bool { raw(&a) }";
    let project =
        Project::twins(|project, side| _ = project.package(&format!("{side}/app"), "", &library));
    let check = || project.run(&["check", "old/app", "new/app", "--log=verbose"]);
    assert_eq!(check().code, 0);

    project.edit("new/app/src/lib.rs", "/ 2", "/ 3");
    let ran = check();
    assert_eq!(
        ran.stdout.matches("different Meter::get").count(),
        1,
        "{ran}"
    );
    assert!(ran.stdout.contains("different caller"), "{ran}");
    assert_eq!(ran.checked(), BTreeSet::from(["Meter::get", "caller"]));

    // A function that cannot be run gives way to its caller.
    project.edit("new/app/src/lib.rs", "!a.is_null", "a.is_null");
    let ran = check();
    assert!(ran.stdout.contains("different safe"), "{ran}");

    project.edit("new/app/src/lib.rs", "/ 3", "/ true");
    let ran = check();
    assert!(
        ran.code == 2 && ran.stderr.contains("new/app/src/lib.rs:105"),
        "{ran}"
    );
}

#[test]
fn features_and_cargo_configuration_choose_the_code() {
    let library = "#![no_std]
        #[cfg_attr(feature = \"wide\", path = \"wide.rs\")] pub mod size;
        pub fn basic() -> bool { cfg!(feature = \"basic\") }
        pub fn flagged() -> bool { cfg!(flag) }";
    let project = Project::twins(|project, side| {
        let features = "[features]\ndefault = [\"basic\"]\nbasic = []\nwide = []\n";
        project
            .package(&format!("{side}/app"), features, library)
            .write(
                &format!("{side}/app/src/size.rs"),
                "pub fn get() -> u8 { 1 }",
            )
            .write(
                &format!("{side}/app/src/wide.rs"),
                format!("pub fn get() -> u8 {{ b'{}' }}", &side[..1]),
            );
    });
    let further = project.apps(&[]).entry("size::get");
    assert_eq!(further["built_with"], "--features wide");
    let skip = "skip = ['cfg(feature = \"wide\")', 'features.default']";
    project.write("workflow.toml", skip);
    assert_eq!(project.apps(&[]).code, 0);
    for option in ["--features=wide", "--all-features"] {
        assert_eq!(project.apps(&[option]).verdict("size::get"), "different");
    }
    project.edit("new/app/Cargo.toml", "[\"basic\"]", "[]");
    assert_eq!(project.apps(&[]).verdict("basic"), "different");
    project.write(
        "workflow.toml",
        format!("{skip}\n[[pair]]\nold = 'old/app'\nnew = 'new/app'\nno_default_features = true"),
    );
    assert_eq!(project.compare(&[]).code, 0);
    project.write(
        "new/.cargo/config.toml",
        "[build]\nrustflags = ['--cfg', 'flag']",
    );
    assert_eq!(project.compare(&[]).verdict("flagged"), "different");
}

#[test]
fn what_cargo_finds_by_itself_is_followed() {
    let library = r#"pub fn scripted() -> bool { cfg!(scripted) }
        pub fn flagged() -> bool { cfg!(flag) }
        pub fn fast() -> bool { option_env!("VEQ_TEST_FAST").is_some() }"#;
    let project = Project::twins(|it, side| _ = it.package(&format!("{side}/app"), "", library));
    project.write("new/.cargo/config.toml", "include = ['more.toml']");
    project.write("new/.cargo/more.toml", "");
    assert_eq!(project.apps(&[]).code, 0);
    let script = r#"fn main() { println!("cargo:rustc-cfg=scripted") }"#;
    for (file, text, name) in [
        ("new/app/build.rs", script, "scripted"),
        (
            "new/.cargo/more.toml",
            "build.rustflags = ['--cfg=flag']",
            "flagged",
        ),
        ("new/.cargo/more.toml", "env.VEQ_TEST_FAST = '1'", "fast"),
    ] {
        let ran = project.write(file, text).apps(&[]);
        assert_eq!(ran.verdict(name), "different", "{ran}");
    }
}

#[test]
fn a_file_that_a_downloaded_dependency_reads_from_outside_is_followed() {
    let project = Project::empty();
    let reads = format!(
        "pub fn get() -> u8 {{ include!({:?}) }}",
        project.path("value")
    );
    project.write("value", "1").package("repo", "", &reads);
    ["init", "add .", "commit -mfirst"]
        .into_iter()
        .for_each(|words| project.git(words));
    let manifest = format!(
        "[dependencies]\nrepo.git = 'file://{}'",
        project.path("repo").display()
    );
    project.package("old/app", "", "pub fn get() -> u8 { 1 }");
    project.package("new/app", &manifest, "pub fn get() -> u8 { repo::get() }");
    assert_eq!(project.apps(&[]).verdict("get"), "proved");
    project.edit_unseen("value", "1", "2");
    assert_eq!(project.apps(&[]).verdict("get"), "different");
}

#[test]
fn a_vendored_dependency_and_a_moved_configuration_are_followed() {
    let project = Project::empty();
    let configuration = format!(
        "source.crates-io.replace-with = 'own'\nsource.own.directory = {:?}
        env.VEQ_TEST_DATA = {{ value = 'data', relative = true }}",
        project.path("new/vendor")
    );
    let calls = r#"pub fn get() -> u8 { dep::get() } pub fn data() -> u8 { include!(env!("VEQ_TEST_DATA")) }"#;
    project
        .package(
            "old/app",
            "",
            "pub fn get() -> u8 { 1 } pub fn data() -> u8 { 1 }",
        )
        .package("new/app", "[dependencies]\ndep = '0.1'", calls)
        .package("new/vendor/dep", "", "pub fn get() -> u8 { 1 }")
        .write("new/vendor/dep/.cargo-checksum.json", r#"{"files":{}}"#)
        .write("new/.cargo/config.toml", configuration)
        .write("new/data", "1")
        .write("new/app/data", "2");
    let first = project.apps(&[]);
    assert_eq!(first.code, 0, "{first}");
    std::fs::rename(project.path("new/.cargo"), project.path("new/app/.cargo")).unwrap();
    assert_eq!(project.apps(&[]).verdict("data"), "different");
    project.edit_unseen("new/vendor/dep/src/lib.rs", "1", "2");
    assert_eq!(project.apps(&[]).verdict("get"), "different");
}

#[test]
fn what_a_build_script_reads_and_makes_is_followed() {
    let script = r#"fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let count = std::fs::read_dir("data").unwrap().count();
        let value = std::fs::read_to_string("data/value").unwrap();
        std::fs::write(out + "/made.rs", format!("pub fn made() -> u8 {{ {value} }}")).unwrap();
        println!("cargo:rerun-if-changed=data\ncargo:rustc-env=COUNT={count}\ncargo:rustc-cfg=scripted");
    }"#;
    let library = r#"include!(concat!(env!("OUT_DIR"), "/made.rs"));
        #[cfg(scripted)] pub fn count() -> u8 { env!("COUNT").as_bytes()[0] }"#;
    let project = Project::twins(|project, side| {
        project
            .package(&format!("{side}/app"), "", library)
            .write(&format!("{side}/app/build.rs"), script)
            .write(&format!("{side}/app/data/value"), "1");
    });
    let first = project.apps(&[]);
    assert!(
        is_identical(&first, "made") && is_identical(&first, "count"),
        "{first}"
    );
    project.edit_unseen("new/app/data/value", "1", "2");
    assert_eq!(project.apps(&[]).verdict("made"), "different");
    assert_eq!(
        project
            .write("new/app/data/more", "")
            .apps(&[])
            .verdict("count"),
        "different"
    );
}

#[test]
fn a_native_library_is_part_of_its_callers_keys() {
    let script = r#"use std::process::Command;
    fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        Command::new("cc").args(["-c", "-fPIC", "n.c", "-o", &format!("{out}/n.o")]).status().unwrap();
        Command::new("ar").args(["crsD", "libn.a", "n.o"]).current_dir(&out).status().unwrap();
        println!("cargo:rustc-link-lib=static=n\ncargo:rustc-link-search=native={out}");
    }"#;
    let library =
        "extern \"C\" { fn native() -> u8; } pub fn calls() -> u8 { unsafe { native() } }";
    let project = Project::twins(|project, side| {
        project
            .package(&format!("{side}/app"), "", library)
            .write(&format!("{side}/app/build.rs"), script)
            .write(
                &format!("{side}/app/n.c"),
                "char native(void) { return 1; }",
            );
    });
    assert!(is_identical(&project.apps(&[]), "calls"));
    assert_eq!(
        project
            .edit("new/app/n.c", "1", "2")
            .apps(&[])
            .verdict("calls"),
        "unknown"
    );
    project.write("workflow.toml", "allow = ['native']");
    assert_eq!(project.apps(&[]).verdict("calls"), "different");
}

#[test]
fn a_binary_gets_the_functions_and_modules_that_macros_make() {
    let macros =
        "#[proc_macro] pub fn make(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        \"fn made() -> u8 { 1 }\".parse().unwrap() }";
    let main = "macro_rules! cfg_all { ($($item:item)*) => { $($item)* } }
        dep::make!();
        cfg_all! { mod filed; mod inline {
            fn hidden() -> u8 { 1 } } }
        fn main() {}";
    let project = Project::twins(|project, side| {
        project
            .package(&format!("{side}/dep"), "[lib]\nproc-macro = true\n", macros)
            .package(&format!("{side}/app"), DEPENDS, "")
            .write(&format!("{side}/app/src/main.rs"), main)
            .write(
                &format!("{side}/app/src/filed.rs"),
                "\nfn private() -> u8 { 1 }",
            );
        std::fs::remove_file(project.path(&format!("{side}/app/src/lib.rs"))).unwrap();
    });
    for file in ["dep/src/lib.rs", "app/src/main.rs", "app/src/filed.rs"] {
        project.edit(&format!("new/{file}"), "{ 1 }", "{ 2 }");
    }
    let ran = project.apps(&[]);
    for name in ["made", "inline::hidden", "filed::private"] {
        assert_eq!(ran.verdict(name), "different", "{ran}");
    }
    let text = project.run(&["check", "old/app", "new/app"]).stdout;
    assert!(
        text.contains("new/app/src/main.rs:4") && text.contains("new/app/src/filed.rs:2"),
        "{text}"
    );
}

#[test]
fn edition_2015_is_compiled_as_such() {
    let library = "mod inner { pub struct S { pub field: u8 } }
        pub use inner::S;
        pub fn get(s: &S) -> Result<u8, ()> { Ok(try!(Ok(s.field / 2))) }";
    let project = Project::twins(|project, side| {
        project.package(&format!("{side}/app"), "", library);
        project.edit(&format!("{side}/app/Cargo.toml"), "2021", "2015");
    });
    let ran = project.edit("new/app/src/lib.rs", "/ 2", ">> 1").apps(&[]);
    assert_eq!(ran.verdict("get"), "proved", "{ran}");
}

#[test]
fn an_absolute_path_into_the_repository_leads_to_the_revision() {
    let (project, code) = (Project::empty(), "pub fn f(x: u8) -> u8 { x }");
    let depends = format!(
        "[dependencies]\ndep = {{ path = {:?} }}",
        project.path("repo/dep")
    );
    project
        .package("repo/app", &depends, "pub fn g(x: u8) -> u8 { dep::f(x) }")
        .package("repo/dep", "", code)
        .write("repo/loose.rs", "pub mod part;");
    let (file, link) = (
        project.path("repo/dep/src/lib.rs"),
        project.path("repo/part.rs"),
    );
    std::os::unix::fs::symlink(file, link).unwrap();
    ["init", "add .", "commit -m first"]
        .into_iter()
        .for_each(|step| project.git(step));
    project.edit("repo/dep/src/lib.rs", "{ x }", "{ !x }");
    let before = files(&project.path("repo"));
    for (side, name) in [("repo/loose.rs", "part::f"), ("repo/app", "g")] {
        let ran = project.compare(&["--base=HEAD", side]);
        assert_eq!(ran.verdict(name), "different", "{ran}");
    }
    assert_eq!(files(&project.path("repo")), before);
}

#[test]
fn a_revision_that_would_read_a_file_of_today_is_refused() {
    let project = Project::empty();
    let root = format!("#[path = {:?}] pub mod part;", project.path("repo/part.in"));
    let depends = "[dependencies]\ndep = { path = '../dep' }";
    project
        .package("repo/app", depends, "pub fn g() -> u8 { dep::part::f() }")
        .package("repo/dep", "", &root)
        .write("repo/part.in", "pub fn f() -> u8 { 1 }");
    for step in ["init", "add .", "commit -m first"] {
        project.git(step);
    }
    project.edit("repo/part.in", "1", "2");
    for side in ["repo/dep/src/lib.rs", "repo/dep", "repo/app"] {
        // This leaves a plan for the same two sources.
        project.compare(&[side, side]);
        let ran = project.compare(&["--base=HEAD", side]);
        assert_refused(&ran, &["repo/part.in", "absolute path"]);
    }
}

#[test]
fn a_member_that_the_workspace_has_lost_is_a_gap() {
    let (project, code) = (Project::empty(), "pub fn f(x: u8) -> u8 { x }");
    project
        .package("repo/kept", "", code)
        .package("repo/lost", "", code)
        .write("repo/Cargo.toml", "[workspace]\nmembers = ['kept', 'lost']");
    for step in ["init", "add .", "commit -m first"] {
        project.git(step);
    }
    project.edit("repo/Cargo.toml", ", 'lost'", "");
    let ran = project.compare(&["--base=HEAD", "repo"]);
    assert_eq!(
        (ran.code, &ran.json()["unpaired"][0]["name"]),
        (3, &"lost".into()),
        "{ran}"
    );
    project.write("workflow.toml", "skip = ['lost']");
    assert_eq!(project.compare(&["--base=HEAD", "repo"]).code, 0);
}

#[test]
fn a_revision_is_compared_with_no_change_to_the_repository() {
    let project = Project::empty();
    let outside = format!("{DEPENDS}outer = {{ path = \"../../outer\" }}\n");
    project
        .write(
            "repo/Cargo.toml",
            "[workspace]\nmembers = ['app', 'de*']\nresolver = '2'",
        )
        .package("repo/app", &outside, APP)
        .package("repo/dep", "", DEP)
        .package("outer", "", "")
        .write("repo/loose.rs", "pub fn loose() -> u8 { 1 }");
    ["init", "add .", "commit -m first"]
        .into_iter()
        .for_each(|step| project.git(step));
    project.edit("repo/loose.rs", "1", "3").git("stash");
    project.edit("repo/loose.rs", "1", "2").git("add loose.rs");
    project.edit("repo/dep/src/lib.rs", "mul(2)", "mul(3)");
    let before = files(&project.path("repo"));

    let member = project.compare(&["--base=HEAD", "repo/app"]);
    assert!(
        member.verdict("calls") == "different" && is_identical(&member, "alone"),
        "{member}"
    );
    assert_eq!(
        project.compare(&["--base=HEAD", "repo"]).verdict("twice"),
        "different"
    );
    let mut through_cargo = Command::new(env!("CARGO_BIN_EXE_cargo-veq"));
    through_cargo.args([
        "veq",
        "check",
        "--base=HEAD",
        "repo/loose.rs",
        "--format=json",
    ]);
    through_cargo
        .current_dir(project.path(""))
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    assert_eq!(
        Ran::from(through_cargo.output().unwrap()).verdict("loose"),
        "different"
    );

    let alone = Project::empty();
    alone.package("repo", "", DEP);
    ["init", "add .", "commit -m first"]
        .into_iter()
        .for_each(|step| alone.git(step));
    assert_eq!(alone.compare(&["--base=HEAD", "repo"]).code, 0);

    let unknown = project.compare(&["--base=nowhere", "repo"]);
    assert!(
        unknown.code == 2 && unknown.stderr.contains("no revision `nowhere`"),
        "{unknown}"
    );
    assert_eq!(files(&project.path("repo")), before);
}

#[test]
fn a_driver_is_compiled_against_each_side() {
    let project = Project::with_dependency();
    project.edit("new/dep/src/lib.rs", "mul(2)", "mul(3)");
    project.write(
        "driver.rs",
        "pub fn a(x: u8) -> u8 { app::calls(x) } pub fn b(x: u8) -> u8 { app::alone(x) }",
    );
    let ran = project.apps(&["--driver=driver.rs"]);
    assert!(
        ran.verdict("a") == "different" && is_identical(&ran, "b"),
        "{ran}"
    );
    assert_eq!(ran.entries().len(), 2);

    project.write("driver.rs", "pub fn a(x: u8) -> u8 { library::twice(x) }");
    let loose = project.compare(&[
        "old/dep/src/lib.rs",
        "new/dep/src/lib.rs",
        "--driver=driver.rs",
    ]);
    assert_eq!(loose.verdict("a"), "different", "{loose}");
}

#[test]
fn an_adapter_reaches_private_fields() {
    let side = |field, step| {
        format!(
            "pub mod m {{ pub struct C {{ {field}: u8 }} impl C {{ pub fn step(&mut self) {{ self.{field} {step}; }} }} }}"
        )
    };
    let adapter = |field| {
        format!(
            "//! An adapter.\nfn same(n: u8) -> u8 {{ n }}\nmod m {{ impl C {{
                pub fn verieasy_new(n: u8) -> C {{ C {{ {field}: super::same(n) }} }}
                pub fn verieasy_get(&self) -> u8 {{ self.{field} }} }} }}"
        )
    };
    let project = Project::new(&side("a", "/= 2"), &side("b", ">>= 1"));
    project
        .write("a.rs", adapter("a"))
        .write("sub/b.rs", adapter("b"));
    let options = ["--old-adapter=a.rs", "--new-adapter=sub/b.rs"];
    let ran = project.check(&options);
    assert!(
        ran.code == 0 && ran.verdict("m::C::step") == "proved",
        "{ran}"
    );
    assert!(!ran.entries().contains_key("same"));

    project.edit("sub/b.rs", "{ self.b }", "{ !self.b }");
    assert_eq!(project.check(&options).verdict("m::C::step"), "different");
    let broken = project
        .edit("sub/b.rs", "!self.b", "self.c")
        .check(&options);
    assert!(
        broken.code == 2 && broken.stderr.contains("sub/b.rs:5"),
        "{broken}"
    );
}

/// The one test that needs the registry, for vstd.
#[test]
fn a_verus_side_brings_its_own_preconditions() {
    let verus = "use vstd::prelude::*;
        verus! {
        spec fn small(a: u8) -> bool { a < 100 }
        proof fn lemma() ensures small(1) {}
        pub fn next(a: u8) -> (b: u8) requires small(a) ensures b == a + 1 { proof { lemma(); } a + 1 }
        mod inner {
            fn wrong(a: u8) -> u8 requires a > 0 { let ghost g = a; a - 1 }
        }
        }";
    let plain =
        "pub fn next(a: u8) -> u8 { a.wrapping_add(1) } mod inner { fn wrong(a: u8) -> u8 { a } }";
    let project = Project::new(plain, verus);
    let ran = project.check(&[]);
    let expected = [("inner::wrong", "different"), ("next", "proved")];
    assert_eq!(
        ran.verdicts(),
        expected.map(|(a, b)| (a.into(), b.into())).into(),
        "{ran}"
    );
    assert_eq!(ran.json()["unpaired"], serde_json::json!([]));
    assert!(
        project
            .run(&["old.rs", "new.rs"])
            .stdout
            .contains("new.rs:7")
    );
    assert_eq!(
        project.compare(&["new.rs", "old.rs"]).verdict("next"),
        "proved"
    );

    let allocator = |name| {
        repository(&format!("hvisor-verified-allocator/src/{name}.rs"))
            .display()
            .to_string()
    };
    let [original, stripped, proof] =
        ["original", "verified_impl", "verified_proof"].map(allocator);
    let only = "--only=BitAlloc16::dealloc";
    let direct = project.compare(&[&original, &proof, only]);
    assert_eq!(
        direct.verdicts(),
        project
            .compare(&[&original, &stripped, "-p", &proof, only])
            .verdicts()
    );
    assert_eq!(direct.verdict("BitAlloc16::dealloc"), "proved", "{direct}");
}

#[test]
fn bad_input_is_explained() {
    let project = Project::with_dependency();
    project
        .write(
            "old/Cargo.toml",
            "[workspace]\nmembers = ['app', 'dep']\nresolver = '2'",
        )
        .package("lost", "[dependencies]\ngone = { path = 'gone' }", "")
        .package("wrong", "", "pub fn f() -> u8 { true }")
        .edit("new/dep/src/lib.rs", "wrapping_mul", "misspelt");
    for (arguments, message) in [
        ("old/app new", "no Cargo.toml"),
        ("old old", "--package: app, dep"),
        ("old old --package=other", "no package `other`"),
        ("old/app new/app", "no method named `misspelt`"),
        ("old/app lost", "gone"),
        ("old/app wrong", "wrong/src/lib.rs:1"),
        ("old/app old/app --features=absent", "no feature `absent`"),
        ("crate:app@1 old/app", "an exact version"),
        ("old/app", "name NEW"),
        ("--base=HEAD old/app", "git repository"),
    ] {
        let ran = project.compare(&arguments.split(' ').collect::<Vec<_>>());
        assert!(
            ran.code == 2 && ran.stderr.contains(message),
            "{arguments}: {ran}"
        );
    }
}
