//! Hashes a path dependency's inventory, so that an edit to its comments or layout is no change to
//! the crates that use it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};
use veq_core::Key;
use veq_items::Digest;
use veq_items::inventory::{Expanded, Inventory, MIR_FLAGS, Surroundings};
use veq_items::syntax::tokens::on_large_stack;

/// The flags that say only where products go and how errors look.
const OF_OUTPUT: [&str; 4] = ["--emit", "--error-format", "--json", "--out-dir"];

/// The digest of the library in this file, if it is local and one could be taken.
pub(super) fn read(library: &Path) -> Option<Key> {
    Some(Key(fs::read(beside(library)).ok()?.try_into().ok()?))
}

/// Takes the digest of the crate that `rustc` would compile to `library`. It must be there before
/// the library is, as the crates that use it start at once.
pub(super) fn write(rustc: &Command, library: &Path) -> io::Result<()> {
    let digest = take(rustc).map(|digest| digest.0.to_vec());
    fs::write(beside(library), digest.unwrap_or_default())
}

fn beside(library: &Path) -> PathBuf {
    library.with_extension("digest")
}

fn take(rustc: &Command) -> Option<Key> {
    let words = rustc.get_args().map(|word| word.to_string_lossy().into());
    let mut arguments = super::arguments::flags(words);
    arguments.retain(|(flag, _)| !OF_OUTPUT.contains(&flag.as_str()));
    let scratch = tempfile::tempdir().ok()?;
    let print = |flags: &[&str]| {
        let mut command = Command::new(rustc.get_program());
        for (flag, value) in &arguments {
            command
                .arg(flag)
                .args(Some(value).filter(|it| !it.is_empty()));
        }
        command.arg("--out-dir").arg(scratch.path());
        command.args(flags).env("RUSTC_BOOTSTRAP", "1");
        let output = command.stderr(Stdio::null()).output().ok()?;
        String::from_utf8(output.stdout)
            .ok()
            .filter(|_| output.status.success())
    };
    let lower = [&MIR_FLAGS[..], &["--emit=mir=-", "-Zno-codegen"]].concat();
    let (expanded, mir) = std::thread::scope(|scope| {
        let expanded = scope.spawn(|| print(&["-Zunpretty=expanded"]));
        let mir = print(&lower);
        expanded.join().ok()?.zip(mir)
    })?;
    let surroundings = || Surroundings {
        flags: Digest::default(),
        dependencies: Digest::default(),
        dependency_places: Digest::default(),
        crates: Vec::new(),
        absent: Default::default(),
        has_namesake_crates: false,
        reads_positions: false,
        companions: &[],
        place: &|_| Digest::default(),
    };
    let digest =
        || Inventory::new(&Expanded::parse(&expanded).ok()?, &mir, &surroundings()).digest();
    let settings = arguments.iter().map(|(flag, value)| setting(flag, value));
    let settings = settings.collect::<Option<Vec<_>>>()?;
    Some(Key::of(
        "library",
        &(on_large_stack(digest).ok()??, settings),
    ))
}

/// What an argument adds to the digest. `None` if it names a local library that has none.
fn setting(flag: &str, value: &str) -> Option<Key> {
    let is_place = match flag {
        "-L" | "--remap-path-prefix" => true,
        "-C" => value.starts_with("extra-filename="),
        // The root file.
        _ => !flag.starts_with('-'),
    };
    if is_place {
        return Some(Key::of("place", &()));
    }
    let Some((name, file)) = value.split_once('=').filter(|_| flag == "--extern") else {
        return Some(Key::of("flag", &(flag, value)));
    };
    let file = Path::new(file);
    if file.extension() == Some(OsStr::new(std::env::consts::DLL_EXTENSION)) {
        // A procedural macro has done its work in the expansion.
        return Some(Key::of("macros", &name));
    }
    if beside(file).exists() {
        return Some(Key::of("local", &(name, read(file)?)));
    }
    Some(Key::of("published", &(name, file.file_stem())))
}
