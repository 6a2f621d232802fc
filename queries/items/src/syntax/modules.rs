//! rustc's rules for where a module's file is.

use super::cfg;
use super::items::{ItemPath, Position};
use proc_macro2::Span;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use syn::Meta;

/// A file, and the module that it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModuleFile {
    pub module: ItemPath,
    pub public: bool,
    pub file: PathBuf,
    /// Where its own `mod name;` files are.
    pub folder: PathBuf,
}

/// A `mod` item.
pub struct Child {
    pub module: ItemPath,
    /// Where its own `mod name;` files are, if it is inline.
    pub folder: PathBuf,
    /// The files that it may be, if it is not.
    pub files: Vec<ModuleFile>,
}

impl ModuleFile {
    /// The `mod name` of a module in this file, which is given with its folder.
    pub fn child(
        &self,
        (parent, folder): (&[String], &Path),
        name: &str,
        attributes: &[Meta],
        public: bool,
    ) -> Child {
        let module = [parent, &[name.to_string()]].concat();
        // Outside any inline module, `#[path]` starts from the file's own folder.
        let base = match self.module == parent {
            true => folder_of(&self.file),
            false => folder,
        };
        let chosen = cfg::find(attributes, "path").and_then(cfg::string_value);
        let (chosen, own) = (chosen.map(|path| base.join(path)), folder.join(name));
        let candidate = |file: PathBuf, folder: &Path| ModuleFile {
            module: module.clone(),
            public,
            file,
            folder: folder.into(),
        };
        let files = match &chosen {
            Some(file) => vec![candidate(file.clone(), folder_of(file))],
            None => vec![
                candidate(folder.join(format!("{name}.rs")), &own),
                candidate(own.join("mod.rs"), &own),
            ],
        };
        Child {
            module,
            folder: chosen.unwrap_or(own),
            files,
        }
    }

    pub fn position(&self, span: Span) -> Position {
        Position {
            file: self.file.clone(),
            line: span.start().line,
            column: span.start().column + 1,
        }
    }
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}
