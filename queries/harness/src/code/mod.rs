//! From a side's harness to its code keys.

pub(crate) mod batch;
mod constructors;
pub mod containers;
mod recall;
pub mod symbols;

use crate::matching::matching;
use crate::pieces::{Rejections, surviving_pieces};
use batch::edited_batch;
use veq_build::library;
use veq_build::piece::{Piece, Role};
use veq_build::source::source;
use veq_core::Key;
use veq_db::persist::Persisted;
use veq_db::{Comparison, Db, Event, Failure, Fallible, unwind_if_cancelled};
use veq_items::words::any_glob_matches;

use containers::Tells;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use veq_build::library::{Build, Form, Manner};
use veq_build::rustc::{CRATE_NAME, CompileError, Compiler, Diagnostic};
use veq_build::shadow::Shadow;
use veq_core::{Cancel, Side};
use veq_native::DescribeError;

/// With fewer pairs in loose files, rustc's cache costs more than it saves.
const FEWEST_INCREMENTAL_PAIRS: usize = 16;

/// What veq learns by compiling one side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SideCode {
    edition: String,
    /// What rustc rejected before the rest compiled.
    pub rounds: Vec<Rejections>,
    pub entries: BTreeMap<Role, EntryCode>,
}

/// Which entry points a build has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Span {
    Whole,
    /// Only those that the last edit bears on.
    Batch,
}

/// An entry point's shapes and the result of describing them, or else what to say after its side.
pub type Described = Result<(Vec<u8>, usize), String>;

/// What one entry point reaches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryCode {
    pub role: Role,
    pub key: Key,
    pub description: Described,
    pub outside_calls: Vec<String>,
    pub mutable_statics: Vec<String>,
    /// The parts of Kani that it uses and that veq does not support.
    pub lacks: Vec<String>,
    pub prints: bool,
    pub hash_seeds: bool,
    pub dispatches: bool,
    /// Whether a function that it calls can read where the call is, for more than a panic.
    pub reads_call_site: bool,
    pub tells: Tells,
    pub numbers: Vec<u128>,
    pub texts: Vec<Vec<u8>>,
    /// The user's functions, each with the hash of its body.
    pub reached: Vec<(String, Key)>,
}

impl SideCode {
    /// rustc's message, if it rejected this piece.
    pub fn rejection(&self, role: &Role) -> Option<&str> {
        self.rounds
            .iter()
            .flatten()
            .find_map(|(rejected, message)| (rejected == role).then_some(message.as_str()))
    }
}

/// Comes from the store, without rustc, if the source key is known.
#[salsa::tracked]
pub fn side_code(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<SideCode> {
    if side == Side::Old && comparison.subjects(db).proves {
        return side_code(db, comparison, Side::New).clone();
    }
    let (harness, source_key) = keys(db, comparison, side)?;
    // It rests on both sides' last builds, so it is settled before either is replaced.
    let span = match edited_batch(db, comparison).as_ref()? {
        Some(_) => Span::Batch,
        None => Span::Whole,
    };
    let code = Persisted::new(&**db.host(), "code", &source_key)
        .of(&comparison.subjects(db).setups[side as usize].label)
        .get_or(|| compile(db, comparison, side, span, harness))?;
    recall::remember(db, comparison, side, &code)?;
    Ok(code)
}

/// The key of a side's generated code, and its source key.
#[salsa::tracked(returns(clone))]
fn keys(db: &dyn Db, comparison: Comparison, side: Side) -> Fallible<(Key, Key)> {
    let source = source(db, comparison, side).as_ref()?;
    // Before anything that needs both sides, so that the two can run at once.
    veq_build::surface::surface(db, comparison, side).as_ref()?;
    let pieces = surviving_pieces(db, comparison, side, &[])?;
    let written: Vec<_> = pieces
        .iter()
        .map(|piece| (&piece.module, &piece.code))
        .collect();
    let manner = manner(db, comparison)?;
    let harness = Key::of("harness", &written);
    let source_key = Key::of(
        "source",
        &(
            Compiler::of_side(db, comparison, side)
                .with(&source.package)
                .key(),
            &source.reads,
            harness,
            manner,
            &comparison.rules(db).allow,
        ),
    );
    Ok((harness, source_key))
}

#[salsa::tracked(no_eq)]
pub fn side_build(
    db: &dyn Db,
    comparison: Comparison,
    side: Side,
    span: Span,
) -> Fallible<Arc<Build>> {
    if side == Side::Old && comparison.subjects(db).proves {
        return side_build(db, comparison, Side::New, span).clone();
    }
    let code = side_code(db, comparison, side).as_ref()?;
    Ok(Arc::new(
        attempt(db, comparison, side, span, &code.edition, &code.rounds)?.0,
    ))
}

#[salsa::tracked(returns(clone))]
fn manner(db: &dyn Db, comparison: Comparison) -> Fallible<Manner> {
    let [old, new] = Side::BOTH.map(|side| source(db, comparison, side).as_ref());
    let sources = [old?, new?];
    let has_intrinsics = sources.iter().any(|source| source.has_intrinsics);
    let pairs = &matching(db, comparison).as_ref()?.pairs;
    Ok(Manner {
        keeps_locals: has_intrinsics
            || comparison.profile(db).release
                && sources.into_iter().any(|source| source.has_unsafe),
        is_incremental: pairs.len() >= FEWEST_INCREMENTAL_PAIRS
            || sources.iter().any(|source| source.package.is_some()),
    })
}

fn attempt(
    db: &dyn Db,
    comparison: Comparison,
    side: Side,
    span: Span,
    edition: &str,
    rounds: &[Rejections],
) -> Fallible<(Build, Vec<Piece>)> {
    let mut pieces = surviving_pieces(db, comparison, side, rounds)?;
    if span == Span::Batch
        && let Some(batch) = edited_batch(db, comparison).as_ref()?
    {
        pieces.retain(|piece| batch.has(&piece.role));
    }
    let source = source(db, comparison, side).as_ref()?;
    let shadow = Shadow::new(source, &pieces, edition);
    let compiler = Compiler::of_side(db, comparison, side).with(&source.package);
    let label = &comparison.subjects(db).setups[side as usize].label;
    let mut build = Build::new(side, label, compiler, shadow, manner(db, comparison)?);
    if span == Span::Batch {
        build.purpose = "batch";
    }
    Ok((build, pieces))
}

/// Compiles a side, dropping the pieces that rustc rejects until the rest is accepted.
fn compile(
    db: &dyn Db,
    comparison: Comparison,
    side: Side,
    span: Span,
    harness: Key,
) -> Fallible<SideCode> {
    let source = source(db, comparison, side).as_ref()?;
    let compiler = Compiler::of_side(db, comparison, side).with(&source.package);
    let root = &veq_db::paths::locate(&comparison.subjects(db).sides[side as usize], &source.root);
    let (mut first_error, mut in_adapter) = (None, None);
    for edition in compiler.editions() {
        let inputs = (compiler.key(), edition, source.skeleton(), harness);
        let stored_rounds = Persisted::new(&**db.host(), "rounds", &inputs);
        let (mut rounds, mut known) = match recall::recalled(db, comparison, side).as_ref()? {
            Some(recalled) if recalled.code.edition != edition => continue,
            Some(recalled) => (recalled.code.rounds.clone(), recalled.code.entries.clone()),
            None => (stored_rounds.load().unwrap_or_default(), BTreeMap::new()),
        };
        let error = loop {
            let (build, pieces) = attempt(db, comparison, side, span, edition, &rounds)?;
            let entries = analyse(db, &build, &pieces, &comparison.rules(db).allow);
            unwind_if_cancelled(db);
            match entries {
                Ok(entries) => {
                    let mut messages = rounds.iter().flatten().map(|(_, message)| message);
                    if !rounds.is_empty() && !messages.any(|message| depends_on_bodies(message)) {
                        stored_rounds.save(&rounds);
                    }
                    for (rejected, _) in rounds.iter().flatten() {
                        known.remove(rejected);
                    }
                    known.extend(entries);
                    return Ok(SideCode {
                        edition: edition.into(),
                        rounds,
                        entries: known,
                    });
                }
                Err(CompileError::Rejected(errors)) => match rejections(&build.shadow, &errors) {
                    Some(round) => rounds.push(round),
                    None => {
                        in_adapter = errors.iter().find_map(|error| {
                            let mut places = error.places().into_iter();
                            let (_, line) = places.find(|(file, _)| Shadow::is_adapter(file))?;
                            Some((line, error.message.clone()))
                        });
                        break CompileError::Rejected(errors);
                    }
                },
                Err(error) => {
                    db.report_untracked_read();
                    return Err(Failure::io("compile", root, error));
                }
            }
        };
        first_error.get_or_insert(error.to_string());
    }
    let unexplained = || {
        let adapter = &comparison.subjects(db).setups[side as usize].adapter;
        if let Some((file, (line, message))) = adapter.clone().zip(in_adapter) {
            return Failure::At {
                message,
                file,
                line,
                column: 1,
            };
        }
        Failure::io(
            "build the harness of",
            root,
            first_error.unwrap_or_default(),
        )
    };
    let crate_name = source.crate_name.clone();
    let compiler = Compiler {
        crate_name,
        ..compiler
    };
    Err(compiler.blame(db, root).unwrap_or_else(unexplained))
}

/// Whether rustc finds this error only as it instantiates the bodies of generic functions.
fn depends_on_bodies(message: &str) -> bool {
    ["[E0080]", "[E0275]", "limit", "too big"]
        .iter()
        .any(|sign| message.contains(sign))
}

/// The pieces at fault, or `None` if an error lies outside them all.
fn rejections(shadow: &Shadow, errors: &[Diagnostic]) -> Option<Rejections> {
    let mut round = BTreeMap::new();
    for error in errors {
        let role = error
            .places()
            .into_iter()
            .find_map(|(file, line)| shadow.role_at(file, line))?;
        let code = error
            .code
            .as_ref()
            .map(|code| format!(" [{}]", code.code))
            .unwrap_or_default();
        round
            .entry(role.clone())
            .or_insert(format!("{}{code}", error.message));
    }
    Some(round.into_iter().collect())
}

fn analyse(
    db: &dyn Db,
    build: &Build,
    pieces: &[Piece],
    allowed: &[String],
) -> Result<BTreeMap<Role, EntryCode>, CompileError> {
    let cancel = db.host().cancel();
    let program = build.program(Form::Quick, false, &cancel)?;
    let roles: Vec<&Role> = pieces
        .iter()
        .map(|piece| &piece.role)
        .filter(|role| role.is_entry())
        .collect();

    let described = roles
        .iter()
        .filter(|role| !matches!(role, Role::Clause(..)));
    let symbols: Vec<String> = described.map(|role| role.symbol()).collect();
    let library = build.library(Form::Quick, &cancel)?;
    let mut at_load = veq_ir::closure(&program, &[])?.effects.outside;
    let is_in_ir = |name: &str| {
        veq_ir::is_of_sysroot(name) || program.named(name).any(|id| program.symbol(id).defined)
    };
    let native = constructors::at_load(&library, is_in_ir);
    at_load.extend(native.map_err(|error| {
        CompileError::Other(format!("cannot read `{}`: {error}", library.display()))
    })?);
    at_load.retain(|name| !any_glob_matches(allowed, name));
    let mut descriptions = BTreeMap::new();
    if at_load.is_empty() && !symbols.is_empty() {
        let described = describe(db, &library, &symbols, &cancel).map_err(CompileError::Other)?;
        descriptions.extend(symbols.into_iter().zip(described));
    }

    let entry = |role: &Role| {
        if let Role::Call(name) = role {
            db.host().note(Event::Computing("entry", name.clone()));
        }
        let symbol = role.symbol();
        let closure = veq_ir::closure(&program, &[&symbol])?;
        let description = match at_load.first() {
            Some(call) => Err(format!(
                "is never loaded, as loading it would run `{call}`; if that is safe, list it under `allow` in workflow.toml"
            )),
            None => descriptions
                .get(&symbol)
                .cloned()
                .unwrap_or(Ok(Default::default())),
        };

        Ok((
            role.clone(),
            EntryCode::new(role, build, &program, closure, description),
        ))
    };
    roles.into_iter().map(entry).collect()
}

/// Asks entry points for their shapes. One whose locals outgrow the stack costs only its own pair.
fn describe(
    db: &dyn Db,
    library: &Path,
    symbols: &[String],
    cancel: &Cancel,
) -> Result<Vec<Described>, String> {
    const TOO_LARGE: &str = "takes or returns a value that is too large for the stack; list the function under `skip` in workflow.toml";
    let launcher = &db.host().installation().launcher;
    match veq_native::describe(launcher, library, symbols, cancel) {
        Ok(described) => Ok(described.into_iter().map(Ok).collect()),
        Err(DescribeError::Fault(cause)) => Err(cause),
        Err(DescribeError::Overflow) if symbols.len() == 1 => Ok(vec![Err(TOO_LARGE.into())]),
        Err(DescribeError::Overflow) => {
            let (first, second) = symbols.split_at(symbols.len() / 2);
            let mut described = describe(db, library, first, cancel)?;
            described.extend(describe(db, library, second, cancel)?);
            Ok(described)
        }
    }
}

impl EntryCode {
    fn new(
        role: &Role,
        build: &Build,
        program: &veq_ir::Program,
        closure: veq_ir::Closure,
        description: Described,
    ) -> EntryCode {
        let (functions, dictionary) = (closure.functions(program), closure.dictionary(program));
        let tells = Tells::of(&closure.callees(program, containers::is_of_harness));
        let is_generated =
            |file: &[u8]| Shadow::is_harness(Path::new(&*String::from_utf8_lossy(file)));
        let reads_call_site = closure.located_files(program).into_iter().any(is_generated);
        let veq_ir::Closure { key, effects, .. } = closure;
        let mut key = Key(key.into());
        let is_native = |name: &String| !library::is_harness(name);
        if let Some(libraries) = build.native_libraries()
            && closure.undefined.iter().any(is_native)
        {
            key = Key::of("linked", &(key, libraries));
        }
        let own_prefix = format!("{CRATE_NAME}::");
        let is_own = |name: &str| {
            name.contains(&own_prefix)
                && !name.contains("veq_runtime")
                && !name.contains("precond_runtime")
                && !name.starts_with("kani::")
        };
        let lacks = functions
            .iter()
            .filter_map(|(name, _)| name.strip_prefix(crate::code::symbols::LACKS));
        let lacks = lacks
            .filter(|name| !name.contains("::"))
            .map(String::from)
            .collect();
        let own = functions.into_iter().filter(|(name, _)| is_own(name));
        EntryCode {
            role: role.clone(),
            key,
            description,
            outside_calls: effects.outside,
            mutable_statics: effects.mutable_statics,
            lacks,
            prints: effects.prints,
            hash_seeds: effects.hash_seeds,
            dispatches: effects.dispatches,
            reads_call_site,
            tells,
            numbers: dictionary
                .integers
                .into_iter()
                .map(|(value, _)| value)
                .collect(),
            texts: dictionary.strings,
            reached: own
                .map(|(name, hash)| (name.replace(&own_prefix, ""), Key(hash.into())))
                .collect(),
        }
    }
}
