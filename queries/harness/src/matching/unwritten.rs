//! Chooses what is paired beside the functions that both sides write out: public constants, and
//! the trait methods that a side derives or inherits.
//!
//! An unwritten method is chosen only if something that it rests on differs between the sides.

use super::{Sides, hidden, renamed};
use std::collections::{BTreeSet, HashMap, HashSet};
use veq_core::Side;
use veq_items::syntax::definitions::Definitions;
use veq_items::syntax::derives::{derived_impls, drop_glue};
use veq_items::syntax::functions::{Function, Origin};
use veq_items::syntax::items::{Impl, Kind, Mentions, Signature};
use veq_items::syntax::lister::Lister;
use veq_items::syntax::resolve::Resolver;

/// A method's name on the new side, and its trait's.
type Identity = (String, Option<String>);

/// Each side's functions to pair by name. The changes that are not compared go to `notes`.
pub fn candidates(sides: &Sides, notes: &mut BTreeSet<String>) -> [Vec<Function>; 2] {
    let chooser = Chooser::new(sides);
    let mut wanted: HashSet<Identity> = HashSet::new();
    let counterparts = Side::BOTH.map(|side| {
        let functions = sides.surfaces[side as usize].functions.iter();
        let named = functions.map(|function| (chooser.identity(side, function), function));
        named.collect::<HashMap<_, _>>()
    });
    for (identity, old) in &counterparts[0] {
        let Some(new) = counterparts[1].get(identity) else {
            if old.signature.kind != Kind::Function && old.public {
                wanted.insert(identity.clone());
            }
            continue;
        };
        let is_wanted = match [old, new].map(|function| function.origin == Origin::Derived) {
            [true, true] if is_only_noted(old) => {
                if old.public && chooser.is_redefined([old, new]) {
                    notes.extend(note(old));
                }
                false
            }
            [true, true] => old.public && chooser.derive_may_differ([old, new]),
            _ if old.signature.kind == Kind::Function => true,
            // Its value is among the declarations, and veq may be unable to name it.
            _ if old.is_generic() || old.origin == Origin::Enclosed => {
                old.public && !sides.declare_alike
            }
            _ => old.public,
        };
        if is_wanted {
            wanted.insert(identity.clone());
        }
    }
    let mut candidates = Side::BOTH.map(|side| {
        let mut chosen = Vec::new();
        for function in &sides.surfaces[side as usize].functions {
            let identity = chooser.identity(side, function);
            let is_derived = function.origin == Origin::Derived;
            let is_written = !is_derived && function.signature.kind == Kind::Function;
            if !is_written && !wanted.contains(&identity) {
                continue;
            }
            let other = counterparts[side.other() as usize].get(&identity);
            let is_derived_twice =
                is_derived && other.is_some_and(|it| it.origin == function.origin);
            chosen.push(Function {
                // Other pairs' inputs must not come and go with this choice.
                exported: function.exported && !is_derived_twice,
                ..function.clone()
            });
        }
        chosen
    });
    let inherited = Side::BOTH.map(|side| chooser.inherited(side));
    let drops = chooser.drops();
    for (chosen, (inherited, drops)) in candidates.iter_mut().zip(inherited.into_iter().zip(drops))
    {
        chosen.extend(inherited.into_iter().chain(drops));
    }
    hidden::add(sides, &mut candidates);
    candidates
}

/// Callers cannot rely on what these derives give.
pub fn is_only_noted(function: &Function) -> bool {
    function.origin == Origin::Derived
        && matches!(function.trait_name.as_deref(), Some("Debug" | "Hash"))
}

fn note(function: &Function) -> Option<String> {
    let what = match function.is_formatting() {
        true => "derived `Debug` text",
        false => "derived `Hash` values",
    };
    let name = function.definition()?.join("::");
    Some(format!(
        "the {what} of `{name}` may have changed with its definition"
    ))
}

struct Chooser<'a> {
    sides: &'a Sides<'a>,
    definitions: [Definitions<'a>; 2],
    listers: [Lister<'a>; 2],
    /// By a trait's name, the names of the types for which either side writes an impl of it.
    implementors: HashMap<&'a str, HashSet<&'a str>>,
    is_edited: bool,
    has_other_libraries: bool,
}

impl<'a> Chooser<'a> {
    fn new(sides: &'a Sides<'a>) -> Self {
        let [old, new] = sides.sources;
        let mut implementors: HashMap<_, HashSet<_>> = HashMap::new();
        for function in old.functions.iter().chain(&new.functions) {
            if let Some(name) = &function.trait_name
                && let Some(owner) = function.definition().and_then(|path| path.last())
                && function.origin != Origin::Derived
            {
                let known = implementors.entry(name.as_str()).or_default();
                known.insert(owner.as_str());
            }
        }
        let has_other_libraries = match (&old.package, &new.package) {
            (Some(old), Some(new)) => !old.has_same_libraries(new),
            _ => false,
        };
        Chooser {
            sides,
            definitions: sides.sources.map(|source| Definitions::new(&source.items)),
            listers: sides.sources.map(|source| Lister::new(&source.items)),
            implementors,
            is_edited: !sides.declare_alike || old.files != new.files,
            has_other_libraries,
        }
    }

    fn new_name(&self, side: Side, name: &str) -> String {
        match side {
            Side::Old => renamed(name, &self.sides.renames),
            Side::New => name.into(),
        }
    }

    fn identity(&self, side: Side, function: &Function) -> Identity {
        let implemented = match function.trait_name.as_deref() {
            _ if function.signature.kind != Kind::Function => None,
            // A written impl may spell out the argument that a derive leaves to its default.
            Some("PartialEq" | "PartialOrd") => function.trait_name.clone(),
            _ => function
                .header
                .as_ref()
                .and_then(|it| it.trait_text.clone()),
        };
        (self.new_name(side, &function.name), implemented)
    }

    /// Whether the methods' type, or any that it holds, is declared differently on the two sides.
    fn is_redefined(&self, functions: [&Function; 2]) -> bool {
        let [old, new] = [0, 1].map(|side| {
            let name = functions[side].definition()?.last()?;
            Some(self.definitions[side].fingerprint_of(name))
        });
        !self.sides.declare_alike && (old.is_none() || old != new)
    }

    /// The other types that a type holds, on either side, and that write an impl of this trait.
    fn held_implementors(&self, type_name: &str, trait_name: &str) -> Vec<&'a str> {
        let Some(implementors) = self.implementors.get(trait_name) else {
            return Vec::new();
        };
        let mentions = Mentions::of(type_name);
        let held = self.definitions.iter().flat_map(|it| it.reach(&mentions));
        let others = held.filter(|name| *name != type_name);
        others
            .filter_map(|name| implementors.get(name).copied())
            .collect()
    }

    fn derive_may_differ(&self, functions: [&Function; 2]) -> bool {
        let [old, new] = functions;
        if self.is_redefined(functions) || old.signature.derived_code != new.signature.derived_code
        {
            return true;
        }
        // The code keys settle the rest, and only what veq can surely call has one.
        let name = old.definition().and_then(|path| path.last());
        let Some((name, trait_name)) = name.zip(old.trait_name.as_ref()) else {
            return false;
        };
        let calls_edited_code =
            self.is_edited && !self.held_implementors(name, trait_name).is_empty();
        !old.is_generic() && (self.has_other_libraries || calls_edited_code)
    }

    /// The provided members of other crates' traits that this side leaves as they are, and the other
    /// side overrides. Those of a side's own traits are among its functions.
    fn inherited(&self, side: Side) -> Vec<Function> {
        if self.sides.declare_alike {
            return Vec::new();
        }
        let member = |side: Side, function: &Function| {
            let header = function.header.as_ref()?;
            Some((
                self.new_name(side, &header.owner.name),
                header.trait_text.clone()?,
            ))
        };
        let mut overrides: HashMap<_, Vec<&Function>> = HashMap::new();
        let other = self.sides.surfaces[side.other() as usize];
        for function in &other.functions {
            if function.origin == Origin::Written
                && (function.public || other.public.has_erased_types)
            {
                let known = overrides.entry(member(side.other(), function)).or_default();
                known.push(function);
            }
        }
        let own = self.sides.surfaces[side as usize].functions.iter();
        let present: HashSet<_> = own
            .map(|it| (member(side, it), &it.signature.name))
            .collect();

        let items = &self.sides.sources[side as usize].items;
        let (resolver, lister) = (Resolver::new(items), &self.listers[side as usize]);
        let derived = derived_impls(items);
        let mut inherited = Vec::new();
        for block in items.impls.iter().chain(&derived) {
            let Some(implemented) = &block.trait_name else {
                continue;
            };
            if resolver
                .find_trait(&block.module, &implemented.head)
                .is_some()
            {
                continue;
            }
            for (index, owner) in lister.owner_names(block).iter().enumerate() {
                let key = Some((self.new_name(side, owner), implemented.shown.clone()));
                for written in overrides.get(&key).into_iter().flatten() {
                    if present.contains(&(key.clone(), &written.signature.name)) {
                        continue;
                    }
                    let signature = Signature {
                        position: block.position.clone(),
                        ..written.signature.clone()
                    };
                    let completed = Impl {
                        methods: vec![signature],
                        ..block.clone()
                    };
                    let function = lister.methods(&completed).swap_remove(index);
                    inherited.push(as_inherited(function, written.public));
                }
            }
        }
        inherited
    }

    /// The dropping of each public type that has no `Drop` on a side, if it has one on the other side
    /// or holds a private type that does.
    fn drops(&self) -> [Vec<Function>; 2] {
        let mut drops = [Vec::new(), Vec::new()];
        if !self.is_edited || !self.implementors.contains_key("Drop") {
            return drops;
        }
        let written = Side::BOTH.map(|side| {
            let functions = self.sides.surfaces[side as usize].functions.iter();
            let drops = functions.filter(|function| function.trait_name.as_deref() == Some("Drop"));
            drops
                .filter_map(Function::definition)
                .collect::<HashSet<_>>()
        });
        let [old, new] = self.sides.sources.map(|source| &source.items.types);
        let successors: HashMap<_, _> = new.iter().map(|it| (it.path.join("::"), it)).collect();
        let public = &self.sides.surfaces[0].public.types;
        let is_private = |name: &&str| public.iter().all(|path| path[path.len() - 1] != *name);
        for before in old
            .iter()
            .filter(|it| it.is_data() && public.contains(&it.path))
        {
            let name = self.new_name(Side::Old, &before.path.join("::"));
            let Some(&after) = successors.get(&name).filter(|it| it.is_data()) else {
                continue;
            };
            let types = [before, after];
            let has_own = [0, 1].map(|side| written[side].contains(&types[side].path));
            let holds_one = !before.generics.needs_arguments
                && self
                    .held_implementors(before.name(), "Drop")
                    .iter()
                    .any(is_private);
            for side in 0..2 {
                if !has_own[side] && (has_own[1 - side] || holds_one) {
                    let glue = self.listers[side].methods(&drop_glue(types[side]));
                    drops[side].extend(glue.into_iter().map(|it| as_inherited(it, true)));
                }
            }
        }
        drops
    }
}

fn as_inherited(function: Function, public: bool) -> Function {
    Function {
        origin: Origin::Inherited,
        public,
        exported: false,
        ..function
    }
}
