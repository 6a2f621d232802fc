//! The values of variables that a build reads stay in the local builds.

use crate::ci::servers::{SECRET, Server, USER};
use crate::project::{Project, Ran, repository};
use std::path::Path;
use std::process::Command;
use veq::store::archive;

/// Each is set in another way. `tests/store/secrets.veq` has them too.
const FROM_ENVIRONMENT: &str = "kq7-environment-Zx41pLm9";
const FROM_CONFIGURATION: &str = "wv2-configuration-Hd83nRt5";
const FROM_SCRIPT: &str = "jb6-script-Yc27sGk0";
const JOINED: &str = "pt3-joined-Wa68cMe2";
const UNDECLARED: &str = "fu4-undeclared-Qe59vBn3";

/// Neither end of any value may be found, as text or as a list of bytes.
fn assert_clean(bytes: &[u8], what: &str) {
    let text = String::from_utf8_lossy(bytes);
    for value in [
        FROM_ENVIRONMENT,
        FROM_CONFIGURATION,
        FROM_SCRIPT,
        JOINED,
        UNDECLARED,
    ] {
        for part in [&value[..8], &value[value.len() - 8..]] {
            let listed = format!("{:?}", part.as_bytes());
            let is_found = text.contains(part) || text.contains(listed.trim_matches(['[', ']']));
            assert!(!is_found, "`{part}` is in {what}");
        }
    }
}

fn assert_clean_files(folder: &Path) {
    let walk = walkdir::WalkDir::new(folder).into_iter();
    for entry in walk.filter_entry(|it| it.file_name() != "veq-builds") {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            assert_clean(&std::fs::read(&path).unwrap(), &path.display().to_string());
        }
    }
}

fn crates() -> Project {
    let fixture =
        |name: &str| std::fs::read_to_string(repository("tests/store/secrets").join(name)).unwrap();
    let project = Project::twins(|project, side| {
        project
            .package(&format!("{side}/app"), "", &fixture(&format!("{side}.rs")))
            .write(&format!("{side}/app/build.rs"), fixture("script.rs"));
    });
    project.write(
        ".cargo/config.toml",
        format!("env.CONFIGURED = '{FROM_CONFIGURATION}'"),
    );
    project
}

fn run(project: &Project, arguments: &[&str]) -> Ran {
    run_clean(project.command(arguments))
}

/// Runs veq with the values set, none of which it may print.
fn run_clean(mut command: Command) -> Ran {
    command
        .env("KEY", FROM_ENVIRONMENT)
        .env("TOKEN", JOINED)
        .env("UNDECLARED", UNDECLARED);
    let ran = Ran::from(command.output().unwrap());
    assert_clean(
        format!("{}{}", ran.stdout, ran.stderr).as_bytes(),
        &ran.to_string(),
    );
    ran
}

#[test]
fn no_value_is_stored_shown_or_exported() {
    let project = crates();
    project.write(
        "workflow.toml",
        "[pbt]\nkeep_output = true\noutput_path = 'out/pbt.log'",
    );
    let check = |format| {
        run(
            &project,
            &[
                "old/app",
                "new/app",
                "-lverbose",
                "--timeout=1",
                "--format",
                format,
            ],
        )
    };
    let first = check("json");
    for (name, variable) in [
        ("admits", "KEY"),
        ("configured", "CONFIGURED"),
        ("scripted", "SCRIPTED"),
        ("generated", "UNDECLARED"),
    ] {
        assert_eq!(first.verdict(name), "different", "{first}");
        assert!(first.entry(name).to_string().contains(variable), "{first}");
    }
    assert!(first.stdout.contains(r#""env!(\"KEY\")""#), "{first}");
    for format in ["text", "junit", "sarif", "markdown"] {
        let again = check(format);
        assert!(again.code == 1 && again.checked().is_empty(), "{again}");
        assert!(again.logged("rustc").is_empty(), "{again}");
    }
    assert_eq!(run(&project, &["explain", "admits"]).code, 0);
    let refused = run(
        &project,
        &[
            "export",
            "admits",
            "--as=test",
            "-o",
            "out/test",
            "--timeout=1",
        ],
    );
    assert!(refused.stderr.contains("never exported"), "{refused}");
    assert_eq!(
        run(&project, &["export", "--as=proptest", "-o", "out/project"]).code,
        0
    );
    assert_eq!(run(&project, &["cache", "export", "out/all.veq"]).code, 0);
    assert_clean_files(&project.path("out"));
    assert_clean_files(&project.path(".veq"));
}

#[test]
fn no_value_reaches_a_remote_cache() {
    let Some(server) = Server::nginx() else {
        return;
    };
    let project = crates();
    let password = SECRET.replace('/', "%2F");
    let remote = format!("https://{USER}:{password}@127.0.0.1:{}/team", server.port);
    let mut command = project.command(&["old/app", "new/app", "-lverbose", "--timeout=1"]);
    command
        .env("VEQ_CACHE_REMOTE", remote)
        .env("SSL_CERT_FILE", server.folder.path("ca.pem"))
        .env("NO_PROXY", "127.0.0.1");
    let ran = run_clean(command);
    assert!(
        ran.code == 1 && !ran.to_string().contains(&password),
        "{ran}"
    );
    let uploaded = veq_db::reads::list(&server.folder.path("data"), false);
    assert!(
        uploaded
            .iter()
            .any(|file| file.extension() == Some("veq".as_ref())),
        "{ran}"
    );
    assert_clean_files(&server.folder.path("data"));
}

#[test]
fn what_a_macro_finds_by_itself_is_a_secret_too() {
    let macros = r#"use proc_macro::TokenStream;
        #[proc_macro] pub fn listed(_: TokenStream) -> TokenStream {
            let (_, value) = std::env::vars().find(|(name, _)| name == "KEY").unwrap_or_default();
            format!("{value:?}").parse().unwrap()
        }
        #[proc_macro] pub fn loaded(_: TokenStream) -> TokenStream {
            std::env::set_var("LOADED", std::fs::read_to_string(".env").unwrap());
            format!("{:?}", std::env::var("LOADED").unwrap()).parse().unwrap()
        }"#;
    let library = |[listed, loaded]: [&str; 2]| {
        format!(
            "pub fn listed() -> &'static str {{ {listed} }} pub fn loaded() -> &'static str {{ {loaded} }}"
        )
    };
    let project = Project::empty();
    project
        .package("macros", "[lib]\nproc-macro = true", macros)
        .package("old/app", "", &library(["\"\""; 2]))
        .package(
            "new/app",
            "[dependencies]\nmacros.path = '../../macros'",
            &library(["macros::listed!()", "macros::loaded!()"]),
        )
        .write("new/app/.env", FROM_SCRIPT);
    assert_eq!(project.apps(&[]).verdict("listed"), "proved");
    let ran = run(&project, &["old/app", "new/app", "--format=json"]);
    assert_eq!(
        [ran.verdict("listed"), ran.verdict("loaded")],
        ["different"; 2]
    );
    assert_eq!(
        run(&project, &["export", "--as=proptest", "-o", "out"]).code,
        0
    );
    assert_clean_files(&project.path("out"));
    assert_clean_files(&project.path(".veq"));
}

#[test]
fn a_failed_build_shows_no_value() {
    let project = crates();
    project.write(
        "new/app/src/lib.rs",
        "compile_error!(concat!(env!(\"KEY\"), env!(\"SCRIPTED\")));",
    );
    let ran = run(&project, &["old/app", "new/app"]);
    assert!(ran.code == 2 && ran.stderr.contains("<$KEY"), "{ran}");
    project.edit(
        "new/app/build.rs",
        "// The end.",
        "panic!(\"{:?}\", std::env::var(\"CONFIGURED\"));",
    );
    let ran = run(&project, &["old/app", "new/app"]);
    assert!(ran.code == 2 && ran.stderr.contains("<$SCRIPTED>"), "{ran}");
}

#[test]
fn what_the_first_release_stored_opens_without_the_values() {
    let fixture = repository("tests/store/secrets.veq");
    let imported = Project::empty();
    assert_eq!(
        imported
            .run(&["cache", "import", fixture.to_str().unwrap()])
            .code,
        0
    );

    let inherited = Project::empty();
    let database = sled::open(inherited.path(".veq/veq-records")).unwrap();
    for row in archive::read(std::fs::File::open(&fixture).unwrap()).unwrap() {
        database.insert(row.name, row.value()).unwrap();
    }
    database.insert("veq", &1u64.to_le_bytes()).unwrap();
    database.flush().unwrap();
    drop(database);
    std::fs::copy(&fixture, inherited.path(".veq/veq-records.recent")).unwrap();

    for project in [imported, inherited] {
        for name in ["admits", "configured", "scripted", "joined", "plain"] {
            let explained = project.run(&["explain", name, "--format=json"]);
            assert_eq!(explained.json()["verdict"], "different", "{explained}");
            assert_clean(explained.stdout.as_bytes(), name);
        }
        assert!(project.run(&["explain", "plain"]).stdout.contains("77"));
        assert_eq!(project.run(&["cache", "export", "again.veq"]).code, 0);
        assert_clean_files(&project.path(""));
    }
}
