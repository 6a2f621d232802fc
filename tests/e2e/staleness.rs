//! Never stale: after random edits, a long-lived `veq watch` and new processes on one store both
//! agree with a run on an empty store.
//!
//! `VEQ_EDITS=500` makes that many edits and compares after each. `VEQ_SEED` picks other edits.

use crate::project::{Project, Ran};
use crate::watch::Watcher;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::time::Duration;
use veq_mutation::Rng;

/// Each kind of edit sets a number from 0 to 2, on one side. The function of the same name behaves
/// differently for each number.
const IN_CODE: [&str; 15] = [
    "body",
    "constant",
    "statics",
    "macros",
    "import",
    "derive",
    "drops",
    "operator",
    "order",
    "stride",
    "discriminant",
    "cfg",
    "bytes",
    "line",
    "caller",
];
/// These have one number for both sides.
const ELSEWHERE: [&str; 4] = ["assembly", "variable", "specification", "configuration"];
const SIDES: [&str; 2] = ["old", "new"];
const VARIABLE: &str = "VEQ_TEST_VALUE";

#[derive(Default)]
struct Numbers(BTreeMap<(&'static str, usize), usize>);

#[test]
fn random_edits_leave_no_stale_verdict() {
    let setting = |name| Some(std::env::var(name).ok()?.parse::<usize>().unwrap());
    let kinds = [&IN_CODE[..], &ELSEWHERE].concat();
    let (edits, at_once) = setting("VEQ_EDITS").map_or((kinds.len(), 4), |edits| (edits, 1));
    let mut random = Rng::with_seed(setting("VEQ_SEED").unwrap_or(0) as u64);
    let (project, mut numbers) = (Project::empty(), Numbers::default());
    numbers.write(&project);
    project.write("marker.rs", "// 0");
    let watcher = Watcher::start(numbers.command(&project, "watch", "--cache-dir=watched"));
    watcher.next();
    numbers.run(&project, "--cache-dir=kept");

    let (mut unused, mut made) = (Vec::new(), Vec::new());
    while made.len() < edits {
        let mut last_saved = None;
        for _ in 0..at_once {
            if unused.is_empty() {
                unused = kinds.clone();
            }
            let kind = unused.swap_remove(random.usize(..unused.len()));
            numbers.change(kind, &mut random);
            made.push(kind);
            // Some saves follow one that does not compile, and cut its run short.
            if random.usize(..4) == 0 {
                project.write("new/lib.rs", "pub fn broken() -> u8 { }");
                std::thread::sleep(Duration::from_millis(random.usize(..150) as u64));
            }
            numbers.write(&project);
        }
        // Saved last, so that the run which names it has seen every edit.
        let marker = format!("// {}", made.len());
        project.write("marker.rs", marker);
        while last_saved.is_none() {
            let ran = watcher.next();
            let saved = ran.json()["changes"]["files"].to_string();
            last_saved = saved.contains("marker.rs").then_some(ran);
        }

        let story = format!(
            "after edit {} ({:?})",
            made.len(),
            &made[made.len() - at_once..]
        );
        let fresh = numbers.run(&project, "--no-cache");
        numbers.assert_explains(&fresh, &story);
        assert_agree(
            &numbers.run(&project, "--cache-dir=kept"),
            &fresh,
            None,
            &story,
        );
        // A process's environment cannot change.
        let unseen = (numbers.get("variable", 0) != 0).then_some("variable");
        assert_agree(&last_saved.unwrap(), &fresh, unseen, &story);
    }
    assert_eq!(BTreeSet::from_iter(made).len(), kinds.len().min(edits));
}

#[test]
fn another_profile_invalidates() {
    let project = Project::new(
        "pub fn next(x: u8) -> u8 { x + 1 }",
        "pub fn next(x: u8) -> u8 { x.wrapping_add(1) }",
    );
    for cached in [false, true] {
        for (options, code) in [(&["--release"][..], 0), (&[], 1)] {
            let ran = project.check(options);
            assert_eq!(ran.code, code, "{ran}");
            assert_eq!(ran.entry("next")["cached"], cached);
        }
    }
}

#[test]
fn another_toolchain_invalidates() {
    let version = |toolchain: Option<&str>| {
        let mut rustc = Command::new("rustc");
        rustc.arg("-V").env("RUSTUP_AUTO_INSTALL", "0");
        rustc.envs(toolchain.map(|name| ("RUSTUP_TOOLCHAIN", name)));
        let output = rustc.output().ok();
        Some(output.filter(|output| output.status.success())?.stdout)
    };
    if version(Some("nightly")).is_none_or(|nightly| Some(nightly) == version(None)) {
        // Written directly, as the test runner hides what `eprintln!` prints.
        let notice = b"skipped another_toolchain_invalidates: it needs stable and nightly\n";
        return std::io::Write::write_all(&mut std::io::stderr(), notice).unwrap();
    }
    let project = Project::new(
        "pub fn half(x: u8) -> u8 { x / 2 }",
        "pub fn half(x: u8) -> u8 { x >> 1 }",
    );
    let arguments = ["old.rs", "new.rs", "--components=pbt", "--format=json"];
    for cached in [false, true] {
        for toolchain in [None, Some(("RUSTUP_TOOLCHAIN", "nightly"))] {
            let ran = Ran::from(
                project
                    .command(&arguments)
                    .envs(toolchain)
                    .output()
                    .unwrap(),
            );
            assert_eq!(ran.code, 0, "{ran}");
            assert_eq!(ran.entry("half")["cached"], cached);
        }
    }
    let explained = project.run(&["explain", "half", "--format=json"]).json();
    assert_eq!(explained["changed_since"][0], "the toolchain has changed");
}

/// An old counterexample is tried first, so another input may be found, but no other outcome for
/// the same input.
fn assert_agree(incremental: &Ran, fresh: &Ran, except: Option<&str>, story: &str) {
    let [mut left, mut right] = [incremental, fresh].map(Ran::entries);
    for entries in [&mut left, &mut right] {
        entries.retain(|name, _| Some(name.as_str()) != except);
    }
    assert!(
        left.keys().eq(right.keys()),
        "{story}\n{incremental}\n{fresh}"
    );
    for ((name, left), right) in left.iter().zip(right.values()) {
        let input = |entry: &Value| entry["counterexample"]["input"].clone();
        let outcomes = (input(left) == input(right)).then_some("counterexample");
        for field in ["verdict", "reason", "locations"]
            .into_iter()
            .chain(outcomes)
        {
            assert_eq!(left[field], right[field], "`{name}` {story}");
        }
    }
    assert_eq!(
        incremental.json()["unpaired"],
        fresh.json()["unpaired"],
        "{story}"
    );
}

impl Numbers {
    fn get(&self, kind: &'static str, side: usize) -> usize {
        self.0.get(&(kind, side)).copied().unwrap_or(0)
    }

    fn change(&mut self, kind: &'static str, random: &mut Rng) {
        let side = if IN_CODE.contains(&kind) {
            random.usize(..2)
        } else {
            0
        };
        let number = (self.get(kind, side) + 1 + random.usize(..2)) % 3;
        self.0.insert((kind, side), number);
    }

    /// Shows that every edit had its effect, which agreement alone would not.
    fn assert_explains(&self, ran: &Ran, story: &str) {
        let verdicts = ran.verdicts();
        let verdict = |name: &str| verdicts.get(name).map_or("absent", String::as_str);
        for kind in IN_CODE {
            let differs = self.get(kind, 0) != self.get(kind, 1);
            let allowed = if differs {
                &["different"][..]
            } else {
                &["proved", "tested"]
            };
            assert!(allowed.contains(&verdict(kind)), "`{kind}` {story}\n{ran}");
        }
        let expected = [
            // A side with assembly is never loaded.
            ["proved", "unknown", "unknown"],
            ["proved", "different", "different"],
            ["proved", "different", "vacuous"],
            ["proved", "different", "absent"],
        ];
        for (kind, expected) in ELSEWHERE.into_iter().zip(expected) {
            assert_eq!(
                verdict(kind),
                expected[self.get(kind, 0)],
                "`{kind}` {story}\n{ran}"
            );
        }
    }

    fn command(&self, project: &Project, verb: &str, store: &str) -> Command {
        let mut command = project.command(&[verb, store, "--format=json"]);
        command.env(VARIABLE, self.get("variable", 0).to_string());
        command
    }

    fn run(&self, project: &Project, store: &str) -> Ran {
        self.command(project, "check", store)
            .output()
            .unwrap()
            .into()
    }

    /// Saves the files that have changed, each by a rename.
    fn write(&self, project: &Project) {
        let mut files = Vec::from(self.shared_files());
        files.extend((0..2).flat_map(|side| self.side_files(side)));
        for (file, text) in files {
            if std::fs::read_to_string(project.path(&file)).ok().as_ref() != Some(&text) {
                let draft = format!("{file}~");
                project.write(&draft, text);
                std::fs::rename(project.path(&draft), project.path(&file)).unwrap();
            }
        }
    }

    fn shared_files(&self) -> [(String, String); 4] {
        let clause = ["x < 100", "x <= 100", "x > 255"][self.get("specification", 0)];
        let specification = format!(
            "verus! {{ pub fn specification(x: u8) -> bool requires {clause} {{ true }} }}"
        );
        let rule = [
            "rename = { configuration = 'right' }",
            "rename = { configuration = 'wrong' }",
            "skip = ['configuration']",
        ][self.get("configuration", 0)];
        // Assembly bears on every function of its crate, so it has a pair of its own.
        let workflow = format!(
            "components = ['identical', 'pbt', 'bmc']\ntimeout_secs = 120\n{rule}\n\
             [[pair]]\nold = 'old/lib.rs'\nnew = 'new/lib.rs'\npreconditions = 'specification.rs'\n\
             [[pair]]\nold = 'old/assembly.rs'\nnew = 'new/assembly.rs'\npreconditions = 'marker.rs'\n"
        );
        let assembly = |number: usize| {
            format!(
                r#"core::arch::global_asm!(".data", ".globl BYTE", "BYTE: .byte {number}");
unsafe extern "C" {{ static BYTE: u8; }}
pub fn assembly() -> u8 {{ unsafe {{ BYTE }} }}
"#
            )
        };
        [
            ("specification.rs".into(), specification),
            ("workflow.toml".into(), workflow),
            ("old/assembly.rs".into(), assembly(0)),
            ("new/assembly.rs".into(), assembly(self.get("assembly", 0))),
        ]
    }

    fn side_files(&self, side: usize) -> [(String, String); 3] {
        let [
            body,
            constant,
            statics,
            macros,
            import,
            derive,
            drops,
            operator,
            order,
            stride,
            discriminant,
            cfg,
            bytes,
            line,
            caller,
        ] = IN_CODE.map(|kind| self.get(kind, side));
        let default = match derive {
            0 => "#[derive(Default)] struct Start(u8);".into(),
            _ => format!(
                "struct Start(u8); impl Default for Start {{ fn default() -> Self {{ Start({derive}) }} }}"
            ),
        };
        let fields = [
            "a: u8, b: u8, c: u8",
            "b: u8, c: u8, a: u8",
            "c: u8, a: u8, b: u8",
        ][order];
        let [first, second, third] = [0, 1, 2].map(|it| if it == cfg { "all()" } else { "any()" });
        let [line, caller] = [line, caller].map(|count| "// A comment.\n".repeat(count));
        let own = [
            "pub fn variable() -> u8 { \"0\".as_bytes()[0] }
pub fn specification(x: u8) -> bool { x < 100 }
pub fn configuration() -> u8 { 1 }"
                .into(),
            format!(
                "pub fn variable() -> u8 {{ env!(\"{VARIABLE}\").as_bytes()[0] }}
pub fn specification(x: u8) -> bool {{ true }}
pub fn right() -> u8 {{ 1 }} pub fn wrong() -> u8 {{ 2 }}"
            ),
        ];
        let own: &String = &own[side];
        let root = format!(
            r#"mod part;
pub fn body(x: u8) -> u8 {{ part::leaf(x) }}
const MASK: u8 = {constant};
pub fn constant(x: u8) -> u8 {{ x ^ MASK }}
static TABLE: [u8; 2] = [9, {statics}];
pub fn statics(x: bool) -> u8 {{ TABLE[x as usize] }}
macro_rules! flip {{ ($x:expr) => {{ $x ^ {macros} }} }}
pub fn macros(x: u8) -> u8 {{ flip!(x) }}
use part::N{import} as IMPORTED;
pub fn import() -> u8 {{ IMPORTED }}
{default}
pub fn derive() -> u8 {{ Start::default().0 }}
struct Guard<'a>(&'a mut u8);
impl Drop for Guard<'_> {{ fn drop(&mut self) {{ *self.0 ^= {drops}; }} }}
pub fn drops(x: &mut u8) {{ let _guard = Guard(x); }}
struct Number(u8);
impl std::ops::Not for Number {{ type Output = u8; fn not(self) -> u8 {{ self.0 ^ {operator} }} }}
pub fn operator(x: u8) -> u8 {{ !Number(x) }}
#[repr(C)] struct Triple {{ {fields} }}
pub fn order(x: u8) -> u8 {{ unsafe {{ std::mem::transmute::<_, [u8; 3]>(Triple {{ a: x, b: 1, c: 2 }})[0] }} }}
#[repr(C)] struct Row {{ value: u8, padding: [u8; {stride}] }}
pub fn stride(x: bool) -> u8 {{ let all = [0u8, 1, 2, 3, 4, 5]; unsafe {{ (*all.as_ptr().cast::<[Row; 2]>())[x as usize].value }} }}
enum Level {{ Low = {discriminant}, High = 9 }}
pub fn discriminant(x: bool) -> u8 {{ (if x {{ Level::High }} else {{ Level::Low }}) as u8 }}
#[cfg({first})] const CHOSEN: u8 = 0; #[cfg({second})] const CHOSEN: u8 = 1; #[cfg({third})] const CHOSEN: u8 = 2;
pub fn cfg() -> u8 {{ CHOSEN }}
pub fn bytes() -> u8 {{ include_bytes!("data.bin")[0] }}
pub fn caller() -> u32 {{ part::here() }}
{own}
{line}pub fn line() -> u32 {{ line!() }}
"#
        );
        let part = format!(
            "pub const N0: u8 = 0; pub const N1: u8 = 1; pub const N2: u8 = 2;
pub(crate) fn leaf(x: u8) -> u8 {{ x ^ {body} }}
{caller}pub(crate) fn here() -> u32 {{ std::panic::Location::caller().line() }}
"
        );
        [
            ("lib.rs", root),
            ("part.rs", part),
            ("data.bin", bytes.to_string()),
        ]
        .map(|(file, text)| (format!("{}/{file}", SIDES[side]), text))
    }
}
