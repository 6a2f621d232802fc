//! Joins the two sides' compiled code into tasks: what each backend is given, under which key.

pub mod claim;
pub mod scope;

mod aliases;
mod api;
mod interface;
pub(crate) mod safety;
mod sequences;

use crate::api::apis;
use crate::changes::{Selection, impact};
use crate::claims::{Claim, ClaimKind, Claims, claims, intrinsics};
use crate::code::batch::edited_batch;
use crate::code::{EntryCode, SideCode, Span, side_code};
use crate::matching::{Action, Pair, matching};
use crate::pieces::outlook::returned_names;
use crate::pieces::{built_pairs, surviving_translation};
use crate::specification::Contracts;
use api::{Kits, Used};
pub(crate) use interface::takes_mut;
use interface::{Interface, Mismatch, UNCALLABLE};
use precond_translator::{Contract, Translation};
use scope::{Circumstances, Scope};
pub(crate) use sequences::has_sequences;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use veq_build::piece::Role;
use veq_build::rustc::Compiler;
use veq_build::source::{Source, source};
use veq_build::surface::{Surface, surfaces};
use veq_core::facts::ARGUMENTS;
use veq_core::{Clause, Harness, Key, Side};
use veq_db::settings::Rules;
use veq_db::{Comparison, Db, Fallible, TaskName};
use veq_items::syntax::cfg::Cfg;
use veq_items::syntax::definitions::Definitions;
use veq_items::syntax::functions::{Function, Origin};
use veq_items::syntax::items::{Bound, Returns};
use veq_items::words::words;

/// The most strings that one function takes from doc comments.
const EXAMPLE_LIMIT: usize = 100;

const ENCLOSED: &str = "its impl is inside a function or a constant, and uses names that may mean \
    something else outside; move it to its module, or list it under `skip` in workflow.toml";

const OPEN_FORMULA: &str = "it is computed in another way from a trait's items, to which callers' types may \
    give other values; if the change is meant, list it under `skip` in workflow.toml";

const RETARGETED: &str =
    "in new its impl may be for another type; compare a wrapper function that calls it";
const GLOBBED: &str = "in new it hides another crate's item, which old exports by a glob; rename it, or \
    list it under `skip` in workflow.toml";

#[derive(Debug, PartialEq)]
pub struct Task {
    /// Covers everything that the verdict depends on, but for the choice of checks.
    pub key: Key,
    /// The hash of the code keys of its calls, receivers and clauses.
    pub code: Key,
    /// Each side's key, if that covers all the code that a caller can come to run through it.
    pub whole_code: Option<[Key; 2]>,
    /// Or why the sides cannot be run or executed symbolically.
    pub harness: Result<Arc<Harness>, String>,
    /// How much of the pair the harness covers.
    pub scope: Scope,
    /// Whether the precondition is what makes a call safe.
    pub is_unsafe: bool,
    /// Whether either side has unsafe code anywhere.
    pub has_unsafe: bool,
    pub claim: Option<ClaimKind>,
    /// What users should know about the verdict, as (label, text).
    pub facts: Vec<(String, String)>,
    /// The code behind it on each side.
    pub entries: [Vec<EntryCode>; 2],
}

impl Task {
    /// Whether the two sides' code is the same.
    pub fn is_identical(&self) -> bool {
        self.whole_code.is_some_and(|[old, new]| old == new)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Tasks {
    pub by_name: BTreeMap<TaskName, Arc<Task>>,
    /// By the name of their type, the steps that sequences have beside calls.
    pub steps: BTreeMap<String, Vec<(Action, Arc<Task>)>>,
    /// The pairs whose signatures turned out to differ, and how.
    pub mismatched: BTreeMap<String, String>,
    /// What the specification says that reaches no function.
    pub warnings: Vec<String>,
}

/// One task, so that an edit which leaves it alone reruns nothing that rests on it.
#[salsa::tracked]
pub fn task(db: &dyn Db, comparison: Comparison, name: TaskName) -> Fallible<Option<Arc<Task>>> {
    Ok(tasks(db, comparison).as_ref()?.by_name.get(&name).cloned())
}

/// The smallest build that has all of a task's entry points.
#[salsa::tracked(returns(clone))]
pub fn span(db: &dyn Db, comparison: Comparison, name: TaskName) -> Fallible<Span> {
    let Some(task) = task(db, comparison, name).as_ref()? else {
        return Ok(Span::Whole);
    };
    let mut entries = task.entries.iter().flatten();
    Ok(match edited_batch(db, comparison).as_ref()? {
        Some(batch) if entries.all(|entry| batch.has(&entry.role)) => Span::Batch,
        _ => Span::Whole,
    })
}

#[salsa::tracked]
pub fn tasks(db: &dyn Db, comparison: Comparison) -> Fallible<Tasks> {
    let impact = impact(db, comparison).as_ref()?;
    if impact.selection == Selection::Nothing {
        return Ok(Tasks {
            warnings: warnings(db, comparison, &surviving_translation(db, comparison, &[])?)?,
            ..Tasks::default()
        });
    }
    let pairs = built_pairs(db, comparison)?;
    let [old, new] = Side::BOTH.map(|side| side_code(db, comparison, side).as_ref());
    let code = [old?, new?];
    let translation = surviving_translation(db, comparison, &code[Side::New as usize].rounds)?;
    let joiner = Joiner::new(db, comparison, code, &translation)?;

    let needless = aliases::needless(&pairs, code);
    let proves = comparison.subjects(db).proves;
    let mut tasks = Tasks::default();
    let mut methods = Vec::new();
    for pair in pairs {
        if proves && !joiner.claims.contains_key(&pair.name)
            || needless.contains(pair.source())
            || tasks.mismatched.contains_key(pair.source())
        {
            continue;
        }
        let joined = match impact.retargeted.contains(&pair.name) {
            true => Ok(joiner.finish(Draft::unknown(RETARGETED.into()))),
            false => joiner.pair(pair),
        };
        let task = match joined {
            Ok(task) => Arc::new(task),
            Err(how) if pair.step.is_some() => Arc::new(joiner.finish(Draft::unknown(how))),
            Err(how) => {
                tasks.mismatched.insert(pair.name.clone(), how);
                continue;
            }
        };
        methods.push((pair, task.clone()));
        if let Some(step) = &pair.step {
            let steps = tasks.steps.entry(step.type_name.clone()).or_default();
            steps.push((step.action.clone(), task));
        } else {
            let name = TaskName {
                sequences: false,
                name: pair.name.clone(),
            };
            tasks.by_name.insert(name, task);
        }
    }
    if !proves {
        tasks.by_name.extend(sequences::tasks(&joiner, &methods));
    }
    tasks.warnings = warnings(db, comparison, &translation)?;
    Ok(tasks)
}

/// Verus erases these, so at run time the public signatures may well be the same.
fn has_ghost_parameters(function: &Function) -> bool {
    let names = &function.signature.mentions.names;
    function.public && ["Ghost", "Tracked"].iter().any(|it| names.contains(*it))
}

fn warnings(
    db: &dyn Db,
    comparison: Comparison,
    translation: &Translation,
) -> Fallible<Vec<String>> {
    let functions = &source(db, comparison, Side::New).as_ref()?.functions;
    let mut warnings = Contracts::new(translation).unused(functions);
    warnings.extend(translation.unread.iter().map(|part| {
        format!(
            "line {} of the specification was not read: {}",
            part.line, part.reason
        )
    }));
    warnings.extend(matching(db, comparison).as_ref()?.notes.iter().cloned());
    Ok(warnings)
}

struct Joiner<'a> {
    compiler: Key,
    code: [&'a SideCode; 2],
    sources: [&'a Source; 2],
    surfaces: [&'a Surface; 2],
    types: [Definitions<'a>; 2],
    contracts: Contracts<'a>,
    rules: &'a Rules,
    claims: &'a Claims,
    kits: Kits<'a>,
    has_unsafe: bool,
    has_raw_pointers: bool,
    is_release: bool,
    /// For each side, an intrinsic whose undefined behaviour the compiler may erase.
    erasable: [Option<String>; 2],
    examples: [Examples<'a>; 2],
    /// By a static's name, whether no call chooses what is written to it.
    constant_cells: RefCell<HashMap<(Side, String), bool>>,
}

/// By a function's name, the strings that doc comments pass to it.
type Examples<'a> = HashMap<&'a str, Vec<&'a str>>;

/// A task, less what follows from the rest.
struct Draft<'a> {
    whole_code: Option<[Key; 2]>,
    harness: Result<Harness, String>,
    /// Why the harness covers only some inputs, as (label, text).
    limits: Vec<(String, String)>,
    /// See [`Scope::doubt`].
    doubt: Option<String>,
    /// Whether it has one call, which takes `&self`.
    shares_receiver: bool,
    is_unsafe: bool,
    instantiation: Vec<String>,
    claim: Option<&'a Claim>,
    entries: [Vec<EntryCode>; 2],
    used: Used<'a>,
}

impl Draft<'_> {
    fn unknown(reason: String) -> Self {
        Draft {
            whole_code: None,
            harness: Err(reason),
            limits: Vec::new(),
            doubt: None,
            shares_receiver: false,
            is_unsafe: false,
            instantiation: Vec::new(),
            claim: None,
            entries: Default::default(),
            used: Used::new(),
        }
    }
}

impl<'a> Joiner<'a> {
    fn new(
        db: &'a dyn Db,
        comparison: Comparison,
        code: [&'a SideCode; 2],
        translation: &'a Translation,
    ) -> Fallible<Self> {
        let [old, new] = Side::BOTH.map(|side| source(db, comparison, side).as_ref());
        let sources = [old?, new?];
        let has_unsafe = sources.into_iter().any(|source| source.has_unsafe);
        let mut joiner = Joiner {
            kits: Kits::default(),
            has_unsafe,
            has_raw_pointers: sources.into_iter().any(has_raw_pointers),
            is_release: comparison.profile(db).release,
            erasable: sources.map(|source| {
                let compiler = Compiler::new(db, comparison).with(&source.package);
                intrinsics::erasable(source, &Cfg(compiler.cfg())).filter(|_| has_unsafe)
            }),
            examples: sources.map(examples),
            constant_cells: RefCell::default(),
            compiler: Compiler::new(db, comparison).key(),
            code,
            sources,
            surfaces: surfaces(db, comparison)?,
            types: sources.map(|source| Definitions::new(&source.items)),
            contracts: Contracts::new(translation),
            rules: comparison.rules(db),
            claims: claims(db, comparison).as_ref()?,
        };
        joiner.kits = Kits::new(&joiner, apis(db, comparison).as_ref()?);
        Ok(joiner)
    }

    /// The pair's task, or how its signatures differ.
    fn pair(&self, pair: &Pair) -> Result<Task, String> {
        if pair.action() == Some(&Action::Unsupported) {
            return Err("sequences have no step for it".into());
        }
        if pair.functions[0].origin == Origin::Globbed {
            return Ok(self.finish(Draft::unknown(GLOBBED.into())));
        }
        let [old, new] = pair
            .functions
            .each_ref()
            .map(|function| function.signature.parameters.len());
        if old != new {
            if pair.functions.iter().any(has_ghost_parameters) {
                let reason = "veq cannot pass `Ghost` or `Tracked` arguments; compare a wrapper function that calls it";
                return Ok(self.finish(Draft::unknown(reason.into())));
            }
            return Err(format!("it has {old} parameters in old and {new} in new"));
        }
        let any = |test: fn(&Function) -> bool| pair.functions.iter().any(test);
        let mut limits = Vec::new();
        if any(Function::is_formatting) {
            limits.push(("with".into(), "four sets of format options".into()));
        }
        let mut sides = pair.functions.iter().zip(&self.types);
        if sides.all(|(it, types)| types.reach(&returned_names(it)).contains("Cow")) {
            let text = "telling a `Cow` that owns from one that borrows a static";
            limits.push(("without".into(), text.into()));
        }
        let mut draft = Draft {
            limits,
            shares_receiver: pair.receiver().is_some() && !takes_mut(pair),
            is_unsafe: any(|function| function.signature.is_unsafe),
            instantiation: pair.instantiation().to_vec(),
            claim: self.claims.get(&pair.name),
            entries: Side::BOTH.map(|side| self.entries(side, pair)),
            ..Draft::unknown(String::new())
        };
        if let Some(owner) = &pair.functions[0].owner
            && pair.functions.iter().all(|it| it.is_default && it.public)
            && draft.claim.is_none()
        {
            draft.instantiation.push(format!("Self = {}", owner.name));
        }
        let interface = Interface::of(self, pair).map_err(|reason| {
            let advice = match draft.instantiation.is_empty() {
                _ if any(|function| function.origin == Origin::Enclosed) => return ENCLOSED.into(),
                _ if !reason.starts_with(UNCALLABLE) => return reason,
                true => "compare a wrapper function that calls it",
                false => "list generic arguments that suit it under [instantiate] in workflow.toml",
            };
            format!("{reason}; {advice}")
        });

        if !draft.instantiation.is_empty() && self.has_new_open_formula(pair) {
            draft
                .limits
                .push(("with".into(), "the side's own implementors".into()));
            draft.doubt = Some(OPEN_FORMULA.into());
        } else if let (Ok(interface), None) = (&interface, draft.claim) {
            draft.whole_code = self.whole_code(pair, interface);
        }
        let is_safe = |side: Side| {
            draft.entries[side as usize]
                .iter()
                .try_for_each(|entry| safety::check(self, pair.source(), side, entry))
        };
        let check = |harness: Harness| {
            if draft.is_unsafe {
                safety::check_precondition(&harness)?;
            }
            Side::BOTH.into_iter().try_for_each(is_safe)?;
            Ok(harness)
        };
        let harness = (interface.map_err(Mismatch::Unknown))
            .and_then(|interface| interface.harness(self, pair, &mut draft.used));
        draft.harness = match harness {
            Ok(harness) => check(harness),
            Err(Mismatch::Unknown(reason)) => Err(reason),
            Err(Mismatch::Signature(how)) => return Err(how),
        };
        if let Some(claim) = draft.claim {
            let (contract, entries) = (self.contract(pair), &draft.entries[Side::New as usize]);
            draft.harness = claim
                .obstacle()
                .map_or(draft.harness, Err)
                .and_then(|harness| claim.harness(harness, contract, entries));
        }
        Ok(self.finish(draft))
    }

    /// Whether it is a public constant that is computed in another way from what implementors of the
    /// side's traits supply. Those are its only inputs, and no trial varies them.
    fn has_new_open_formula(&self, pair: &Pair) -> bool {
        let is_open = |side: usize| {
            let function = &pair.functions[side];
            let formula = function.signature.formula.as_deref().unwrap_or_default();
            let names = |name: &str| words(formula).any(|word| word == name);
            let is_own = |bound: &Bound| {
                let mut traits = self.sources[side].items.traits.iter();
                traits.any(|it| it.path.last().is_some_and(|name| name == bound.name()))
            };
            let mut supplied = function
                .impl_parameters
                .iter()
                .filter(|it| it.bounds.iter().any(is_own));
            function.is_default && names("Self")
                || supplied.any(|it| names(&it.name) || names("Self"))
        };
        let [old, new] = &pair.functions;
        old.public && old.signature.formula != new.signature.formula && (0..2).any(is_open)
    }

    fn finish(&self, draft: Draft) -> Task {
        let Draft {
            whole_code,
            mut harness,
            limits,
            doubt,
            shares_receiver,
            is_unsafe,
            instantiation,
            claim,
            mut entries,
            used,
        } = draft;
        let keys = |entries: &[Vec<EntryCode>; 2]| {
            entries
                .each_ref()
                .map(|side| side.iter().map(|entry| entry.key).collect::<Vec<_>>())
        };
        let identical = whole_code.is_some_and(|[old, new]| old == new);
        let code = Key::of("code", &keys(&entries));
        let mut scope = Scope {
            limits,
            doubt,
            ..Scope::default()
        };
        if let Ok(harness) = &mut harness {
            for side in Side::BOTH {
                entries[side as usize].extend(
                    used.iter()
                        .filter_map(|(role, pair)| self.entry(side, role, pair)),
                );
            }
            if entries.iter().flatten().any(|entry| entry.dispatches) {
                scope.limit("with the code that it picks on first use");
            }
            harness.prints = entries.iter().flatten().any(|entry| entry.prints);
            harness.hash_seeds = entries.iter().flatten().any(|entry| entry.hash_seeds);
        }
        let circumstances = Circumstances {
            builds_twice: claim == Some(&Claim::Contract),
            shares_receiver,
            has_raw_pointers: self.has_raw_pointers,
        };
        let harness = harness.and_then(|mut harness| {
            scope.narrow(&mut harness, &entries, &circumstances)?;
            Ok(harness)
        });
        let mut facts = Vec::from_iter(
            (!instantiation.is_empty()).then(|| (ARGUMENTS.into(), instantiation.join(", "))),
        );
        facts.extend(scope.limits.iter().filter(|_| !identical).cloned());
        facts.extend(claim.and_then(Claim::fact));
        let claim = claim.map(Claim::kind);
        let key = Key::of(
            "task",
            &(
                self.compiler,
                keys(&entries),
                identical,
                &harness,
                &scope,
                is_unsafe,
                claim,
                &facts,
            ),
        );
        Task {
            key,
            code,
            whole_code,
            harness: harness.map(Arc::new),
            scope,
            is_unsafe,
            has_unsafe: self.has_unsafe,
            claim,
            facts,
            entries,
        }
    }

    /// The code of the pair's call, receiver and clauses on one side.
    fn entries(&self, side: Side, pair: &Pair) -> Vec<EntryCode> {
        let clauses = self
            .contract(pair)
            .map_or(0, |contract| contract.requires.len());
        let clauses = (0..clauses).map(|index| Role::Clause(pair.name.clone(), index));
        shared_roles(pair)
            .chain(clauses)
            .filter_map(|role| self.entry(side, &role, pair))
            .collect()
    }

    /// An entry point's code. The strings that doc comments pass to its function join its constants,
    /// as random text is seldom a URL or a version.
    fn entry(&self, side: Side, role: &Role, pair: &Pair) -> Option<EntryCode> {
        let mut entry = self.code[side as usize].entries.get(role)?.clone();
        let name = &pair.functions[side as usize].signature.name;
        let examples = self.examples[side as usize].get(name.as_str());
        let texts = examples.into_iter().flatten();
        (entry.texts).splice(0..0, texts.map(|text| text.as_bytes().to_vec()));
        Some(entry)
    }

    fn whole_code(&self, pair: &Pair, interface: &Interface) -> Option<[Key; 2]> {
        let links = self.sources.iter().any(|source| source.links);
        let key = |side: usize| {
            let mut keys = Vec::new();
            for role in shared_roles(pair) {
                let entry = self.code[side].entries.get(&role)?;
                // A declared symbol may come from another library on each side.
                if links && !entry.outside_calls.is_empty() {
                    return None;
                }
                keys.push(entry.key);
            }
            // Where no codec ties a type's layout to its names, the same code may mean different things.
            let mentions = &pair.functions[side].signature.mentions;
            let types = interface
                .has_opaque_types()
                .then(|| self.types[side].fingerprint(mentions));
            Some(Key::of("whole code", &(keys, types)))
        };
        // The code of an `impl Trait` or a future runs after the call, so it is in neither key.
        // Taking an iterator's items reaches only some of the methods that a side wrote for it.
        let has_own_iterator = || {
            let entries = self
                .code
                .iter()
                .filter_map(|code| code.entries.get(&Role::Call(pair.name.clone())));
            entries
                .flat_map(|entry| &entry.reached)
                .any(|(name, _)| name.contains("Iterator>::"))
        };
        let is_complete = (pair.drains() && pair.lazy().is_all_run() && !has_own_iterator())
            || pair
                .functions
                .iter()
                .all(|function| function.signature.returns != Returns::Deferred);
        if !is_complete {
            return None;
        }
        Some([key(0)?, key(1)?])
    }

    fn contract(&self, pair: &Pair) -> Option<&'a Contract> {
        self.contracts.of(pair.guarded()?)
    }

    fn clauses(&self, pair: &Pair) -> Vec<Clause> {
        let receivers = usize::from(pair.borrows_receiver());
        let clause = |(index, clause): (usize, &precond_translator::Clause)| {
            let role = Role::Clause(pair.name.clone(), index);
            let entry = match (
                &clause.check,
                self.code[Side::New as usize].rejection(&role),
            ) {
                (Err(reason), _) => Err(reason.clone()),
                (_, Some(message)) => Err(format!("it does not fit the new side: {message}")),
                _ => Ok(role.symbol()),
            };
            Clause {
                text: clause.text.clone(),
                entry,
                uses_receiver: clause.uses.iter().any(|&parameter| parameter < receivers),
                uses: clause
                    .uses
                    .iter()
                    .filter_map(|parameter| parameter.checked_sub(receivers))
                    .collect(),
                costly: clause.costly,
                promised_by: Vec::new(),
            }
        };
        self.contract(pair)
            .into_iter()
            .flat_map(|contract| &contract.requires)
            .enumerate()
            .map(clause)
            .collect()
    }
}

/// A wrong guess costs only the testing of aliases.
fn has_raw_pointers(source: &Source) -> bool {
    source.files.values().any(|contents| {
        let text = String::from_utf8_lossy(contents);
        ["*const ", "*mut ", "&raw "]
            .iter()
            .any(|it| text.contains(it))
    })
}

fn examples(source: &Source) -> Examples<'_> {
    let mut by_name = Examples::new();
    for (called, text) in &source.items.examples {
        let parser = (called == "parse").then_some("from_str");
        for name in parser.into_iter().chain([called.as_str()]) {
            let texts = by_name.entry(name).or_default();
            texts.extend((texts.len() < EXAMPLE_LIMIT).then_some(text.as_str()));
        }
    }
    by_name
}

/// The entry points that both sides have for a pair.
fn shared_roles(pair: &Pair) -> impl Iterator<Item = Role> {
    std::iter::once(Role::Call(pair.name.clone()))
        .chain(pair.receiver().map(|name| Role::Receiver(name.into())))
}
