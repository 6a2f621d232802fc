//! What an inventory needs to know of a side's dependencies: whether they are the other side's, and
//! how they can bear on its code other than by being called.

use super::local_digest;
use super::messages::Artifact;
use crate::dep_info::Dependencies;
use crate::package::Conduct;
use std::collections::HashSet;
use std::fs;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use veq_core::Key;

/// How many digits cargo adds to the name of a product. They depend on the package's place.
const SUFFIX_LENGTH: usize = 16;

impl Conduct {
    /// From each library's rlib and IR.
    pub(super) fn of(libraries: &[(&Artifact, PathBuf, PathBuf)]) -> io::Result<Conduct> {
        let stems = libraries.iter().filter_map(|(_, rlib, _)| rlib.file_stem());
        let suffixes = stems.filter_map(|stem| stem.as_encoded_bytes().last_chunk());
        let suffixes: HashSet<&[u8; SUFFIX_LENGTH]> = suffixes.collect();
        let mut conduct = Conduct::default();
        for (artifact, rlib, ir) in libraries {
            let mut bytes = fs::read(rlib)?;
            if artifact.is_local() {
                erase(&suffixes, &mut bytes);
            }
            let name = rlib.file_name().unwrap_or_default().to_string_lossy();
            let exact = Key::of_bytes(&bytes);
            let code = local_digest::read(rlib).filter(|_| artifact.is_local());
            conduct.contents.insert(name.into(), code.unwrap_or(exact));
            conduct.exact_contents.insert(exact);
            // What cannot be read may do anything.
            conduct.defines_symbols |= defines_symbols(ir).unwrap_or(true);
            conduct.reads_positions |= reads_positions(ir, artifact.folder()).unwrap_or(true);
        }
        Ok(conduct)
    }
}

fn erase(suffixes: &HashSet<&[u8; SUFFIX_LENGTH]>, bytes: &mut [u8]) {
    for at in 1..bytes.len() {
        if bytes[at - 1] == b'-'
            && let Some(suffix) = bytes[at..].first_chunk_mut()
            && suffixes.contains(&*suffix)
        {
            suffix.fill(0);
        }
    }
}

fn defines_symbols(ir: &Path) -> io::Result<bool> {
    for line in BufReader::new(fs::File::open(ir)?).lines() {
        if is_far_reaching(&line?) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a line of IR defines something that code can reach without naming its crate.
fn is_far_reaching(line: &str) -> bool {
    if !line.starts_with("define ") && !line.starts_with('@') {
        return line.starts_with("module asm");
    }
    let symbol = line
        .split_once('@')
        .map_or("", |(_, rest)| rest.trim_start_matches('"'));
    let linkage = match line.strip_prefix("define ") {
        Some(rest) => rest,
        None => line.split_once(" = ").map_or("", |(_, rest)| rest),
    };
    let is_own = ["private ", "internal ", "external ", "extern_weak "]
        .iter()
        .any(|it| linkage.starts_with(it));
    let name = symbol.split([' ', '(']).next().unwrap_or_default();
    let is_mangled =
        (name.starts_with("_ZN") || name.starts_with("_R")) && !name.contains("___rustc");
    // A constant that the units of one crate share.
    let is_shared = name.starts_with("anon.") || name.starts_with("alloc_");
    line.contains(" section \"") || !is_own && !is_mangled && !is_shared
}

/// Generic code is in no IR, so this looks at the source.
fn reads_positions(ir: &Path, folder: &Path) -> io::Result<bool> {
    let sources = Dependencies::parse(&fs::read_to_string(ir.with_extension("d"))?).files;
    for file in sources
        .iter()
        .filter(|file| file.extension() == Some("rs".as_ref()))
    {
        let text = fs::read(folder.join(file))?;
        let text = String::from_utf8_lossy(&text);
        let mut lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        if lines.any(|line| line.contains("::caller") || line.contains("caller_location")) {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::is_far_reaching;

    #[test]
    fn only_symbols_that_need_no_crate_name_reach_far() {
        for line in [
            "define float @sinf(float %a) unnamed_addr #0 {",
            "define hidden ptr @_RNvCs1_7___rustc12___rust_alloc(i64 %size) {",
            "@errno = global [4 x i8] zeroinitializer",
            "@_ZN3dep5START17h0E = internal constant ptr @f, section \".init_array\"",
            "module asm \"nop\"",
        ] {
            assert!(is_far_reaching(line), "{line}");
        }
        for line in [
            "define i8 @\"_ZN3dep1f17h0E\"(i8 %a) {",
            "define internal void @helper() {",
            "declare ptr @malloc(i64)",
            "@vtable.0 = private unnamed_addr constant [8 x i8] zeroinitializer",
            "@environ = external global ptr",
        ] {
            assert!(!is_far_reaching(line), "{line}");
        }
    }
}
