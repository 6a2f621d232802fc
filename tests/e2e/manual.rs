//! Runs the commands in the manual, loads its settings and follows its links.

use crate::project::{Project, Ran, repository};
use std::path::PathBuf;

/// The functions that the manual's commands name. `N` differs between the sides.
const SIDE: &str = "pub fn midpoint(low: u32) -> u32 { low / N }
    pub fn parse_port(digit: u8) -> u8 { digit / N }
    pub struct BitAlloc16(pub u16);
    impl BitAlloc16 { pub fn dealloc(&self) -> u16 { self.0 / N } }";
const MANIFEST: &str = "[package]\nname = \"parser\"\nedition = \"2024\"\n[workspace]\n";

fn pages() -> Vec<(PathBuf, String)> {
    let docs = std::fs::read_dir(repository("docs")).unwrap();
    let paths = docs.map(|entry| entry.unwrap().path());
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    let read = |path| (std::fs::read_to_string(&path).unwrap(), path);
    let pages = pages.chain([repository("README.md")]).map(read);
    pages.map(|(text, path)| (path, text)).collect()
}

fn blocks<'a>(page: &'a str, kind: &'a str) -> impl Iterator<Item = &'a str> {
    let blocks = page.split("```").skip(1).step_by(2);
    blocks.filter_map(move |block| block.strip_prefix(kind)?.strip_prefix('\n'))
}

/// A repository whose working tree differs from `main`, beside a copy of that.
fn workplace() -> Project {
    let project = Project::empty();
    let [old, new] = ["2", "3"].map(|number| SIDE.replace('N', number));
    for folder in ["parser-old", "parser", "repo"] {
        project.write(&format!("{folder}/Cargo.toml"), MANIFEST);
        project.write(&format!("{folder}/src/lib.rs"), &old);
    }
    project.git("init --initial-branch=main");
    project.git("add .");
    project.git("commit -mold");
    let files = [
        ("src/lib.rs new.rs verified_impl.rs", &*new),
        ("old.rs original.rs", &old),
        ("spec.rs verified_proof.rs", ""),
        ("harnesses.rs", "#[kani::proof] fn holds() {}"),
        (
            "workflow.toml",
            "[[pair]]\nold = \"old.rs\"\nnew = \"new.rs\"",
        ),
    ];
    for (names, text) in files {
        for name in names.split(' ') {
            project.write(&format!("repo/{name}"), text);
        }
    }
    project
}

#[test]
fn its_commands_run() {
    let mut count = 0;
    for (path, page) in pages() {
        let lines = blocks(&page, "sh").flat_map(str::lines);
        let commands = Vec::from_iter(lines.filter_map(|line| line.strip_prefix("veq ")));
        if commands.is_empty() {
            continue;
        }
        let project = workplace();
        let run = |words: &[&str]| {
            let mut command = project.command(words);
            Ran::from(command.current_dir(project.path("repo")).output().unwrap())
        };
        run(&["check"]);
        run(&["cache", "export", "verdicts.veq"]);
        for command in commands {
            let command = command.split(" #").next().unwrap();
            let quoted = command
                .split(['"', '\''])
                .zip([false, true].into_iter().cycle());
            let mut words = Vec::from_iter(quoted.flat_map(|(text, is_quoted)| match is_quoted {
                true => vec![text],
                false => text.split_whitespace().collect(),
            }));
            // These need a registry or never end, so only their options are read.
            words.extend((command.contains("crate:") || words[0] == "watch").then_some("--help"));
            // `export` and `explain` speak of the latest check.
            if ["export", "explain"].contains(&words[0]) {
                run(&["check"]);
            }
            let ran = run(&words);
            assert!([0, 1, 3].contains(&ran.code), "{path:?}: {command}: {ran}");
            count += 1;
        }
    }
    assert!(count > 20, "only {count} commands");
}

#[test]
fn its_settings_load() {
    let project = Project::empty();
    for (path, page) in pages() {
        for block in blocks(&page, "toml") {
            // A remote store would be reached.
            project.write("workflow.toml", block.replace("remote =", "# "));
            let ran = project.run(&["cache", "stats"]);
            assert_eq!(ran.code, 0, "{path:?}: {ran}");
        }
    }
}

#[test]
fn its_links_lead_somewhere() {
    for (path, page) in pages() {
        let links = page
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                path.clone()
            } else {
                path.with_file_name(file)
            };
            assert!(target.exists(), "{path:?}: {link}");
            let text = std::fs::read_to_string(target).unwrap_or_default();
            let slug = |heading: &str| {
                let kept = heading
                    .trim()
                    .replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
                kept.to_lowercase().replace(' ', "-")
            };
            let mut headings = text.lines().filter(|line| line.starts_with('#'));
            let is_there = headings.any(|line| slug(line.trim_start_matches('#')) == anchor);
            assert!(anchor.is_empty() || is_there, "{path:?}: {link}");
        }
    }
}
