//! A side's files, as tokens.

use super::format::normalised;
use super::tokens::{Kind, Token, hash_of, lex, listed};
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// Gives a file's contents, if it is there.
pub type Reader<'a> = &'a mut dyn FnMut(&Path) -> Option<Arc<[u8]>>;

/// How often one file is brought in. Only a cycle, or a blow-up of inclusions, reaches it.
const USE_LIMIT: usize = 64;

/// The tokens of each text. The sides share most of their files.
pub type Lexed = HashMap<Arc<[u8]>, Option<Arc<[Token]>>>;

pub struct Files<'a, 'r> {
    read: Reader<'r>,
    lexed: &'a mut Lexed,
    uses: HashMap<PathBuf, usize>,
}

pub enum File {
    Tokens(Arc<[Token]>),
    /// It cannot be read as Rust. This is the hash of its bytes.
    Opaque(u64),
}

impl<'a, 'r> Files<'a, 'r> {
    pub fn new(read: Reader<'r>, lexed: &'a mut Lexed) -> Self {
        Files {
            read,
            lexed,
            uses: HashMap::new(),
        }
    }

    pub fn hash(&mut self, file: &Path) -> u64 {
        hash_of(&(self.read)(file))
    }

    pub fn rust(&mut self, file: &Path) -> Option<File> {
        let bytes = (self.read)(file)?;
        let uses = self.uses.entry(without_dots(file)).or_default();
        *uses += 1;
        let tokens = self.lexed.entry(bytes.clone());
        let tokens = tokens.or_insert_with(|| Some(normalised(&lex(&bytes)?).into()));
        Some(match tokens {
            Some(tokens) if *uses <= USE_LIMIT => File::Tokens(tokens.clone()),
            _ => File::Opaque(hash_of(&bytes)),
        })
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// The file that the arguments of an `include!` in `file` name, if they spell it out.
pub fn included(file: &Path, arguments: &[Token]) -> Option<PathBuf> {
    let parts = match listed(arguments).next()? {
        [name, _, parts] if name.is("concat") => Vec::from_iter(listed(&parts.inner)),
        only => vec![only],
    };
    let is_package_folder = |part: &[Token]| {
        matches!(part, [name, _, variable] if name.is("env")
            && variable.inner.first().is_some_and(|it| it.is("\"CARGO_MANIFEST_DIR\"")))
    };
    let from_package = is_package_folder(parts.first()?);
    let mut text = String::new();
    for part in &parts[usize::from(from_package)..] {
        match part {
            [literal] if literal.kind == Kind::Literal => text += &literal.string()?,
            _ => return None,
        }
    }
    Some(match from_package {
        true => text.trim_start_matches('/').into(),
        false => folder_of(file).join(text),
    })
}

pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            part => plain.push(part),
        }
    }
    plain
}
