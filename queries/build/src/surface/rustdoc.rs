//! Runs rustdoc on a copy of a side, for what its names resolve to.

use crate::piece::Piece;
use crate::rustc::{CRATE_NAME, CompileError, Compiler};
use crate::shadow::Shadow;
use crate::source::Source;
use proc_macro2::{TokenStream, TokenTree};
use std::ffi::OsStr;
use std::process::Command;
use veq_items::syntax::tokens::{apart, is};

/// The JSON of the side with these pieces added, in the first edition that rustdoc accepts.
pub fn json(
    compiler: &Compiler,
    source: &Source,
    pieces: &[Piece],
) -> Result<Vec<u8>, CompileError> {
    let mut result = Err(CompileError::Other("there is no edition to try".into()));
    for edition in compiler.editions() {
        result = run(compiler, Shadow::new(source, pieces, edition), source);
        if !matches!(result, Err(CompileError::Rejected(_))) {
            break;
        }
    }
    result
}

fn run(compiler: &Compiler, mut shadow: Shadow, source: &Source) -> Result<Vec<u8>, CompileError> {
    // rustdoc sets these options whatever it is told.
    let mut unset = vec!["doc"];
    if compiler.profile.release {
        unset.push("debug_assertions");
    }
    let modules = source.module_files.iter().map(|(_, file)| file);
    let modules: Vec<_> = modules.chain([&shadow.root]).cloned().collect();
    for file in modules {
        if let Some(contents) = shadow.files.get_mut(&file)
            && let Some(text) = str::from_utf8(contents)
                .ok()
                .and_then(|it| without(&unset, it))
        {
            *contents = text.into();
        }
    }
    let scratch = tempfile::tempdir()?;
    let folder = shadow.write(scratch.path())?;
    let rustc = compiler.side_command(&folder, &shadow.edition)?;
    let mut command = Command::new(compiler.toolchain.rustdoc());
    let mut arguments = rustc.get_args();
    while let Some(argument) = arguments.next() {
        // It links nothing, and older releases do not know the other option.
        if argument == OsStr::new("-l") {
            arguments.next();
        } else if !argument
            .to_string_lossy()
            .starts_with("--remap-path-prefix")
        {
            command.arg(argument);
        }
    }
    for (name, value) in rustc.get_envs() {
        command.envs(value.map(|value| (name, value)));
    }
    // Stable rustdoc writes JSON only when told that it is bootstrapping.
    command.current_dir(&folder).env("RUSTC_BOOTSTRAP", "1");
    command.args([
        "-Zunstable-options",
        "--output-format=json",
        "--crate-type=lib",
    ]);
    command.args(["--document-private-items", "--document-hidden-items"]);
    command.arg("-o").arg(scratch.path()).arg(&shadow.root);
    compiler.run("resolve names", &mut command, &compiler.host.cancel())?;
    let file = scratch.path().join(CRATE_NAME).with_extension("json");
    Ok(std::fs::read(file)?)
}

/// The text with these `cfg` options renamed to ones that are never set, if it tests any of them.
fn without(options: &[&str], text: &str) -> Option<Vec<u8>> {
    if !text.contains("cfg") || !options.iter().any(|option| text.contains(option)) {
        return None;
    }
    let mut starts = Vec::new();
    apart(|| {
        search(
            text.parse().unwrap_or_default(),
            false,
            options,
            &mut starts,
        )
    });
    let mut bytes = text.as_bytes().to_vec();
    for start in starts {
        bytes[start] = b'_';
    }
    Some(bytes)
}

/// Notes where each of the options starts inside a condition.
fn search(tokens: TokenStream, is_condition: bool, options: &[&str], starts: &mut Vec<usize>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (index, token) in tokens.iter().enumerate() {
        match (token, &tokens[..index]) {
            (TokenTree::Group(group), [.., name]) if is(name, "cfg_attr") => {
                let mut inner = group.stream().into_iter();
                let condition = inner.by_ref().take_while(|token| !is(token, ","));
                search(condition.collect(), true, options, starts);
                search(inner.collect(), false, options, starts);
            }
            (TokenTree::Group(group), before) => {
                let mut names = before.iter().rev().skip_while(|token| is(token, "!"));
                let is_cfg = names.next().is_some_and(|name| is(name, "cfg"));
                search(group.stream(), is_condition || is_cfg, options, starts);
            }
            (word, _) if is_condition && options.iter().any(|option| is(word, option)) => {
                starts.push(word.span().byte_range().start);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_an_option_in_a_condition_is_renamed() {
        let text = "#[cfg(not(doc))] #[cfg_attr(any(a, doc), doc = \"é\", cfg(doc))] fn doc() { cfg!(doc) }";
        let wanted = "#[cfg(not(_oc))] #[cfg_attr(any(a, _oc), doc = \"é\", cfg(_oc))] fn doc() { cfg!(_oc) }";
        assert_eq!(super::without(&["doc"], text).unwrap(), wanted.as_bytes());
    }
}
