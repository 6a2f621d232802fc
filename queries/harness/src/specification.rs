//! Translates the preconditions, and finds the contract of each function.

use precond_translator::{Contract, Host, Owner, Translation, Wanted};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use veq_build::source::source;
use veq_core::Side;
use veq_db::paths::locate;
use veq_db::persist::Persisted;
use veq_db::reads::Reads;
use veq_db::{Comparison, Db, Failure, Fallible};
use veq_items::syntax::functions;
use veq_items::syntax::functions::{Function, Header};
use veq_items::syntax::items::ItemPath;
use veq_items::words::{is_in_word, unraw, words};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Specification {
    pub translation: Translation,
    pub reads: Reads,
}

/// What the new side declares. An edit to a function's body leaves it unchanged.
#[salsa::tracked]
fn declarations(db: &dyn Db, comparison: Comparison) -> Fallible<Host> {
    let source = source(db, comparison, Side::New).as_ref()?;
    let root = &comparison.subjects(db).sides[Side::New as usize];
    Persisted::new(&**db.host(), "declarations", &source.skeleton()).get_or(|| {
        let mut host = Host::default();
        for (module, file) in &source.module_files {
            let text = String::from_utf8_lossy(&source.files[file]);
            host.add_file(module, &text)
                .map_err(|error| syntax_failure(&locate(root, file), error))?;
        }
        Ok(host)
    })
}

/// Comes from the store if the specification's files and the new side's declarations are known.
#[salsa::tracked]
pub fn specification(db: &dyn Db, comparison: Comparison) -> Fallible<Specification> {
    let Some(root) = &comparison.subjects(db).preconditions else {
        return own_specification(db, comparison);
    };
    let text = Reads::default().text(db, root, Path::new(""))?;
    persisted(db, comparison, &text)?.current_or(
        |stored: &Specification| stored.reads.are_current(db, root),
        || translate_file(db, comparison, root),
    )
}

fn persisted<'db>(
    db: &'db dyn Db,
    comparison: Comparison,
    files: &impl Serialize,
) -> Fallible<Persisted<'db>> {
    let host = declarations(db, comparison).as_ref()?;
    let has_ensures = wanted(db, comparison) == Wanted::RequiresAndEnsures;
    Ok(Persisted::new(
        &**db.host(),
        "translation",
        &(files, host, has_ensures),
    ))
}

fn translate_file(db: &dyn Db, comparison: Comparison, root: &Path) -> Fallible<Specification> {
    let mut reads = Reads::default();
    let text = reads.text(db, root, Path::new(""))?;
    let host = declarations(db, comparison).as_ref()?;
    // The translator asks for modules from a thread that cannot use the database, so it is run
    // again with those that it missed.
    let mut modules: HashMap<Vec<String>, Option<String>> = HashMap::new();
    loop {
        let missed = Mutex::new(Vec::new());
        let find = |module: &[String], is_moved: bool| {
            if is_moved {
                return None;
            }
            missed
                .lock()
                .ok()?
                .extend((!modules.contains_key(module)).then(|| module.to_vec()));
            modules.get(module)?.clone()
        };
        let translation =
            precond_translator::translate_with_modules(&text, &find, host, wanted(db, comparison));
        let missed = missed.into_inner().unwrap_or_default();
        if missed.is_empty() {
            return Ok(Specification {
                translation: translation.map_err(|error| {
                    let file =
                        module_file(root, &error.module).filter(|_| !error.module.is_empty());
                    syntax_failure(&locate(root, &file.unwrap_or_default()), error)
                })?,
                reads,
            });
        }
        for module in missed {
            for file in module_files(&module) {
                let _ = reads.file(db, root, &file);
            }
            let text = module_file(root, &module).map(|file| reads.text(db, root, &file));
            modules.insert(module, text.transpose()?);
        }
    }
}

fn module_files(module: &[String]) -> [PathBuf; 2] {
    let folder: PathBuf = module.iter().collect();
    [folder.with_extension("rs"), folder.join("mod.rs")]
}

fn module_file(root: &Path, module: &[String]) -> Option<PathBuf> {
    module_files(module)
        .into_iter()
        .find(|file| locate(root, file).is_file())
}

/// That of a side that is Verus. The old side's wins, as it is what the callers were promised.
fn own_specification(db: &dyn Db, comparison: Comparison) -> Fallible<Specification> {
    for side in Side::BOTH {
        let source = source(db, comparison, side).as_ref()?;
        if !source.is_verus {
            continue;
        }
        let find = |wanted: &[String], _| {
            let (_, file) = source
                .module_files
                .iter()
                .find(|(module, _)| module == wanted)?;
            Some(String::from_utf8_lossy(&source.files[file]).into_owned())
        };
        let host = declarations(db, comparison).as_ref()?;
        let text = find(&[], false).unwrap_or_default();
        let failure = |error: precond_translator::SyntaxError| {
            let mut files = source.module_files.iter();
            let file = files
                .find(|(module, _)| *module == error.module)
                .map_or(&source.root, |it| &it.1);
            syntax_failure(
                &locate(&comparison.subjects(db).sides[side as usize], file),
                error,
            )
        };
        let wanted = wanted(db, comparison);
        let translation = persisted(db, comparison, &(&source.reads, &source.module_files))?
            .get_or(|| precond_translator::translate_with_modules(&text, &find, host, wanted));
        return Ok(Specification {
            translation: translation.map_err(failure)?,
            reads: Reads::default(),
        });
    }
    Ok(Specification::default())
}

fn wanted(db: &dyn Db, comparison: Comparison) -> Wanted {
    match comparison.subjects(db).proves {
        true => Wanted::RequiresAndEnsures,
        false => Wanted::Requires,
    }
}

/// A translation's contracts, by function name.
pub struct Contracts<'a>(HashMap<&'a str, Vec<&'a Contract>>);

impl<'a> Contracts<'a> {
    pub fn new(translation: &'a Translation) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for contract in &translation.contracts {
            by_name
                .entry(contract.function.as_str())
                .or_default()
                .push(contract);
        }
        Contracts(by_name)
    }

    /// The contract that fits a function of the new side best.
    pub fn of(&self, function: &Function) -> Option<&'a Contract> {
        let candidates = self.0.get(function.signature.name.as_str())?.iter().rev();
        let scored = candidates.filter_map(|&contract| Some((fit(contract, function)?, contract)));
        scored
            .max_by_key(|(fit, _)| *fit)
            .map(|(_, contract)| contract)
    }

    /// A warning for each contract that fits none of these functions, as a misspelt name would.
    pub fn unused(&self, functions: &[Function]) -> Vec<String> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for function in functions {
            (by_name.entry(function.signature.name.as_str()).or_default()).push(function);
        }
        let unused = |contract: &&'a Contract| {
            let requires = contract.requires.first().map(|it| (it, "precondition"));
            let (clause, kind) =
                requires.or(contract.ensures.first().map(|it| (it, "postcondition")))?;
            let named = by_name.get(contract.function.as_str());
            let any = |test: fn(&Contract, &Function) -> Option<Fit>| {
                (named.into_iter().flatten()).any(|function| test(contract, function).is_some())
            };
            let fault = match contract.owner {
                _ if any(fit) => return None,
                _ if any(loose_fit) => "and names no one impl of it in new",
                Owner::Trait { .. } if named.is_some() => return None,
                _ => "which new does not have",
            };
            Some((clause.line, kind, &contract.function, fault))
        };
        let lines: BTreeSet<_> = self.0.values().flatten().filter_map(unused).collect();
        let warning = |(line, kind, name, fault)| {
            format!("line {line} of the specification is a {kind} of `{name}`, {fault}")
        };
        lines.into_iter().map(warning).collect()
    }
}

/// The ways in which a contract agrees with a function of its name, the weightiest first.
type Fit = [bool; 5];

/// A specification may place a method loosely. If the code has one that it describes better or as well,
/// though, the contract is not this one's: it would be checked on too few inputs.
fn fit(contract: &Contract, function: &Function) -> Option<Fit> {
    let found = loose_fit(contract, function)?;
    let Some(header) = &function.header else {
        return Some(found);
    };
    let of = |header: &Header| method_fit(contract, header, &header.owner);
    let is_its = match (&contract.owner, of(header)) {
        (Owner::Trait { name }, _) => {
            let traits = function.trait_namesakes.iter().collect();
            names_trait(&contract.module, name, header, traits)
        }
        (Owner::Impl { trait_text, .. }, Some(own)) => {
            let others = function.namesakes.iter();
            let others = || (others.clone()).filter_map(|other| Some((other, of(other)?)));
            let is_of_namesake = |other: &Header| {
                other.owner.definition == header.owner.definition
                    && other.trait_text == header.trait_text
                    && other.trait_path != header.trait_path
            };
            let is_rival = |(other, fit): (&Arc<Header>, Fit)| match fit == own {
                true => {
                    other.owner.definition != header.owner.definition
                        || other.trait_name != header.trait_name
                }
                false => !is_of_namesake(other) && fit.iter().zip(&own).all(|(a, b)| a >= b),
            };
            let namesakes = others().filter(|(other, _)| is_of_namesake(other));
            let traits = namesakes.flat_map(|(other, _)| &other.trait_path);
            let traits = traits.chain(&header.trait_path).collect();
            let written = trait_text.as_deref().unwrap_or_default();
            !others().any(is_rival) && names_trait(&contract.module, written, header, traits)
        }
        _ => true,
    };
    is_its.then_some(found)
}

/// Whether a path in a module of the specification picks this impl's trait from those of its name.
fn names_trait(
    module: &[String],
    written: &str,
    header: &Header,
    mut traits: BTreeSet<&ItemPath>,
) -> bool {
    let written = unraw(written.split('<').next().unwrap_or_default());
    let (mut start, mut rest) = (module, Vec::new());
    for segment in words(&written) {
        match segment {
            "crate" => start = &[],
            "super" => start = &start[..start.len().saturating_sub(1)],
            "self" => {}
            name => rest.push(name.to_string()),
        }
    }
    let exact = [start, &rest].concat();
    match traits.contains(&exact) {
        true => traits.retain(|path| **path == exact),
        false if traits.len() > 1 => traits.retain(|path| path.ends_with(&rest)),
        false => {}
    }
    traits.into_iter().eq(&header.trait_path)
}

/// As if the code had no other function of its name.
fn loose_fit(contract: &Contract, function: &Function) -> Option<Fit> {
    match function.header.as_ref().zip(function.owner.as_ref()) {
        Some((header, owner)) => method_fit(contract, header, owner),
        None => (contract.owner == Owner::Free && contract.module == function.module)
            .then_some([true; 5]),
    }
}

fn method_fit(contract: &Contract, header: &Header, owner: &functions::Owner) -> Option<Fit> {
    let same_module = contract.module == header.module;
    match &contract.owner {
        Owner::Free => None,
        Owner::Impl {
            type_name,
            type_text,
            trait_name,
            trait_text,
        } => {
            let squeezed = |text: &str| text.replace(' ', "");
            let by_name = owner
                .name
                .rsplit("::")
                .next()
                .is_some_and(|name| squeezed(name) == squeezed(type_text))
                || squeezed(&owner.code) == squeezed(type_text);
            let by_definition =
                owner.definition.as_ref().and_then(|path| path.last()) == Some(type_name);
            (by_name || by_definition).then(|| {
                [
                    true,
                    by_name,
                    *trait_name == header.trait_name,
                    trait_text.as_deref().map(bare) == header.trait_text.as_deref().map(bare),
                    same_module,
                ]
            })
        }
        Owner::Trait { name } => (header.trait_name.as_ref() == Some(name)).then(|| {
            let declared = header.trait_path.as_ref().and_then(|it| it.split_last());
            let same_module = declared.is_some_and(|(_, module)| module == contract.module);
            [false, false, true, false, same_module]
        }),
    }
}

/// A trait and its arguments, less what can be written in several ways, such as paths and lifetimes.
fn bare(text: &str) -> String {
    let pieces = text.split_inclusive(|it| !is_in_word(it) && it != '\'');
    let kept = pieces.filter(|piece| !piece.starts_with('\'') && !piece.ends_with(':'));
    let marks = kept.flat_map(str::chars);
    marks
        .filter(|&it| !it.is_whitespace() && !"<,>".contains(it))
        .collect()
}

fn syntax_failure(file: &Path, error: precond_translator::SyntaxError) -> Failure {
    Failure::At {
        message: error.message,
        file: file.into(),
        line: error.line,
        column: error.column,
    }
}

#[cfg(test)]
mod tests {
    use super::bare;

    #[test]
    fn a_trait_is_told_by_its_arguments_alone() {
        assert_eq!(bare("std::convert::From<&'a str>"), bare("From<&str>"));
        assert_eq!(bare("Parse<'a, T>"), bare("Parse<T>"));
        assert_ne!(bare("From<&u8>"), bare("From<u8>"));
    }
}
