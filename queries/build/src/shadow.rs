//! A side's files with the harness added. Every line of the user's code keeps its number.

use crate::piece::{Piece, Role, UNIT};
use crate::rustc::support::Runtime;
use crate::source::Source;
use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use veq_core::Key;

/// The root file's name on both sides, so that `file!()` is no difference.
pub const ROOT: &str = "veq-root.rs";
/// How the name of each part of an adapter starts.
const ADAPTER: &str = "veq-adapter-";
/// How the name of each file of generated pieces starts.
const HARNESS: &str = "veq-harness-";

/// Everything that a compilation reads.
#[derive(Debug)]
pub struct Shadow {
    /// The crate root, among the files.
    pub root: PathBuf,
    pub edition: String,
    pub runtimes: Vec<Runtime>,
    /// By path from the root's folder. A file with an absolute path cannot be copied, so it is
    /// read where it is, and checked afterwards.
    pub files: BTreeMap<PathBuf, Arc<[u8]>>,
    pub variables: BTreeMap<String, Option<Key>>,
    /// Where the side is, if its code can tell.
    place: Option<Key>,
    /// For each generated file, by name, the piece on each line.
    roles: HashMap<PathBuf, Vec<Role>>,
}

impl Shadow {
    pub fn new(source: &Source, pieces: &[Piece], edition: &str) -> Shadow {
        let ends: HashMap<_, _> = source
            .items
            .modules
            .iter()
            .filter_map(|module| Some((&module.path[..], module.end.as_ref()?)))
            .collect();
        let end_of = |module: &[String]| {
            let mut lengths = (0..=module.len()).rev();
            lengths.find_map(|length| ends.get(&module[..length]).copied())
        };
        let mut by_end: BTreeMap<_, (Vec<&Piece>, Vec<_>)> = BTreeMap::new();
        for piece in pieces {
            by_end
                .entry(end_of(&piece.module))
                .or_default()
                .0
                .push(piece);
        }
        if let Some(adapter) = &source.adapter {
            for (module, text) in &adapter.parts {
                by_end.entry(end_of(module)).or_default().1.push(text);
            }
        }
        let is_imported = |runtime: &Runtime| {
            pieces
                .iter()
                .any(|piece| piece.role == Role::Import(runtime.name().into()))
        };
        let mut shadow = Shadow {
            root: source.root.clone(),
            edition: edition.into(),
            runtimes: Runtime::ALL.into_iter().filter(is_imported).collect(),
            files: source.files.clone(),
            variables: source.reads.variables.clone(),
            place: source.reads.place,
            roles: HashMap::new(),
        };
        for (file, bytes) in &source.clashes {
            shadow.edit(file, |text| {
                text[bytes.clone()]
                    .iter_mut()
                    .filter(|byte| **byte != b'\n')
                    .for_each(|byte| *byte = b' ')
            });
        }
        if source.items.harnesses > 0 {
            shadow.edit(&source.root, |text| {
                text.extend(crate::rustc::kani::root_ending().bytes())
            });
        }
        // From the last offset back, so that the earlier ones stay true.
        for (end, (pieces, adapted)) in by_end.into_iter().rev() {
            if let Some((file, offset)) = end {
                // Names stay as they are when other modules gain or lose pieces.
                let number = ends.values().filter(|other| Some(**other) < end).count();
                shadow.insert(file, *offset, number, &pieces);
                for text in adapted {
                    let name = format!("{ADAPTER}{}.rs", shadow.files.len());
                    shadow.include(file, *offset, &name, text.clone());
                }
            }
        }
        if let Some(root) = shadow.files.remove(Path::new("")) {
            shadow.root = ROOT.into();
            shadow.files.insert(ROOT.into(), root);
        }
        shadow
    }

    pub fn key(&self) -> Key {
        let Shadow {
            root,
            edition,
            runtimes,
            files,
            variables,
            place,
            roles: _,
        } = self;
        let files: Vec<_> = files
            .iter()
            .map(|(file, contents)| (file, Key::of_bytes(contents)))
            .collect();
        Key::of(
            "shadow",
            &(root, edition, runtimes, files, variables, place),
        )
    }

    /// Whether rustc means a part of the adapter by this file.
    pub fn is_adapter(file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default();
        name.to_string_lossy().starts_with(ADAPTER)
    }

    /// Whether rustc means generated pieces by this file.
    pub fn is_harness(file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default();
        name.to_string_lossy().starts_with(HARNESS)
    }

    /// The piece on a line of a file, as rustc names them.
    pub fn role_at(&self, file: &Path, line: usize) -> Option<&Role> {
        self.roles
            .get(Path::new(file.file_name()?))?
            .get(line.checked_sub(1)?)
    }

    /// Writes the files under `folder`, and returns the folder of the root.
    pub fn write(&self, folder: &Path) -> std::io::Result<PathBuf> {
        let relative = || self.files.iter().filter(|(file, _)| file.is_relative());
        let climbs = relative().map(|(file, _)| {
            file.components()
                .filter(|part| *part == Component::ParentDir)
                .count()
        });
        let root_folder: PathBuf = std::iter::repeat_n("source", 1 + climbs.max().unwrap_or(0))
            .fold(folder.into(), |path, part| path.join(part));
        for (file, contents) in relative() {
            let path = root_folder.join(file);
            std::fs::create_dir_all(path.parent().unwrap_or(&root_folder))?;
            std::fs::write(path, contents)?;
        }
        Ok(root_folder)
    }

    fn insert(&mut self, file: &Path, offset: usize, number: usize, pieces: &[&Piece]) {
        let name = format!("{HARNESS}{number}.rs");
        let lines = pieces
            .iter()
            .flat_map(|piece| piece.code.lines().map(|_| piece.role.clone()));
        self.roles.insert(name.clone().into(), lines.collect());
        let code: String = pieces
            .iter()
            .flat_map(|piece| [&piece.code, "\n"])
            .chain([UNIT])
            .collect();
        self.include(file, offset, &name, code);
    }

    fn include(&mut self, file: &Path, offset: usize, name: &str, code: String) {
        self.files.insert(
            file.parent().unwrap_or(Path::new("")).join(name),
            code.into_bytes().into(),
        );
        self.edit(file, |text| {
            // A file may end in a line comment, but an inline module must not gain a line.
            let separator = if text.get(offset).is_none_or(|byte| *byte == b'\n') {
                "\n"
            } else {
                " "
            };
            text.splice(
                offset..offset,
                format!("{separator}include!(\"{name}\");").into_bytes(),
            );
        });
    }

    fn edit(&mut self, file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
        if let Some(contents) = self.files.get_mut(file) {
            let mut text = contents.to_vec();
            change(&mut text);
            *contents = text.into();
        }
    }
}
