//! Changes to declarations after which callers' code still compiles and may do something else, though
//! no function of the crate differs.

use super::compare::{Comparison, Lost, pointee};
use super::frozen::PLAIN;
use super::{
    Api, Definition, Head, Impl, ItemPath, Kind, Parameter, Reach, Target, Type, Variant, is_in_std,
};
use crate::inventory::standard::{CRATES, PRELUDE};
use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Debug, PartialEq)]
pub enum Shift {
    /// Two fields, whose drops callers may be able to see, have changed places.
    DropOrder([String; 2]),
    ParameterOrder,
    /// Its generic arguments go to other places in its types.
    MovedArguments,
    /// This parameter has another default, or none.
    Default(String),
    /// A field that has become public hides one that `Deref` led to.
    HiddenField,
    /// A new impl is for a pointer to this impl's type, or for what that points to.
    RivalImpl,
    /// A new impl of this trait for a pointer does not pass every method on.
    DefaultsReset,
    /// A new impl is for the type that a literal has by default, where callers' literals had another.
    DefaultLiteral,
    /// A trait has other supertraits, whose methods generic callers call.
    Supertraits,
    /// So has an associated type.
    AssociatedBounds,
    /// A generic parameter has this bound, which its old ones do not imply.
    AddedBound(String),
    /// A generic parameter has lost this bound, which may have given a literal its type.
    DroppedBound(String),
    /// A new item has a name that callers may give a variable, whose pattern then matches the item.
    HiddenBinding,
    /// A new variant has the name of an associated constant or function of its enum.
    HiddenByVariant,
    /// A type with public fields implements `Drop` on one side, so a closure that moves one takes them all.
    Capture,
    /// A trait has a new path, so that a glob import brings its methods into scope.
    TraitInScope,
    /// A new item has the name of one in std's prelude.
    HiddenPrelude,
    /// A call of this method's name may come to it on one side, and to another method on the other.
    RivalMethod,
    /// This path and another name one type on one side alone, which `Any` can tell.
    Regrouped(String),
    /// Callers get the same contents in another type, such as `Box<str>` for `String`.
    Holder([String; 2]),
}

pub const PRELUDE_VALUES: [&str; 9] = [
    "Err",
    "None",
    "Ok",
    "Some",
    "align_of",
    "align_of_val",
    "drop",
    "size_of",
    "size_of_val",
];

/// The macros and derives that need no import.
const PRELUDE_MACROS: &str = "assert assert_eq assert_ne cfg cfg_select column compile_error concat dbg \
    debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file format format_args include \
    include_bytes include_str is_x86_feature_detected line matches module_path option_env panic print println stringify \
    thread_local todo try unimplemented unreachable vec write writeln \
    Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd derive global_allocator test";

/// std's traits that have no methods.
pub(super) const MARKERS: [&str; 4] = ["Send", "Sized", "Sync", "Unpin"];

/// The type of a literal that nothing else decides, and the others that it can have.
pub(super) const LITERAL_TYPES: [(&str, &str); 2] = [
    ("i32", "i8 i16 i64 i128 isize u8 u16 u32 u64 u128 usize"),
    ("f64", "f32"),
];

impl Comparison<'_> {
    pub(super) fn find_shifts(&mut self, public: &Reach) {
        let [old, new] = self.sides;
        let inert = old.inert_types();
        for path in old.held_by(&public.types) {
            let Some(before) = old.definitions.get(path) else {
                continue;
            };
            let name = path.join("::");
            for successor in self.successors[path].clone() {
                let after = &new.definitions[&successor];
                let mut shifts = Vec::from_iter(swapped_drops(before, after, &inert));
                if public.types.contains(path) {
                    shifts.extend(self.shifted_parameters(&before.parameters, &after.parameters));
                    if before.kind == Kind::Trait
                        && !self.have_same_bounds([&before.bounds, &after.bounds])
                    {
                        shifts.push(Shift::Supertraits);
                    }
                    if new.resets_defaults(&successor) > old.resets_defaults(path) {
                        shifts.push(Shift::DefaultsReset);
                    }
                    if has_movable_field(before) && old.has_drop(path) != new.has_drop(&successor) {
                        shifts.push(Shift::Capture);
                    }
                    for variant in hiding_variants(old, public, path, [before, after]) {
                        self.lose(
                            format!("{name}::{variant}"),
                            path,
                            Lost::Shifted(Shift::HiddenByVariant),
                        );
                    }
                    for Variant { name: variant, .. } in &after.variants {
                        let is_new = before.variants.iter().all(|it| it.name != *variant);
                        if is_new && may_name_variable(variant) {
                            let what = Lost::Shifted(Shift::HiddenBinding);
                            self.lose(format!("{name}::{variant}"), path, what);
                        }
                    }
                    for field in hiding_fields(old, path, [before, after]) {
                        self.lose(
                            format!("{name}::{field}"),
                            path,
                            Lost::Shifted(Shift::HiddenField),
                        );
                    }
                }
                for shift in shifts {
                    self.lose(name.clone(), path, Lost::Shifted(shift));
                }
            }
        }
        for block in old.impls.iter().filter(|block| public.has_impl(block)) {
            if let Some(implemented) = &block.implemented
                && let Head::Own(path) = &implemented.head
                && self.has_new_rival(block, path)
            {
                let name = format!("impl {implemented} for {}", block.self_type);
                self.lose(name, path, Lost::Shifted(Shift::RivalImpl));
            }
            if let Some(implemented) = &block.implemented
                && self.loses_literals(block)
            {
                let name = format!("impl {implemented} for {}", block.self_type);
                let item = block.header().flat_map(Type::own_paths).last();
                let item = item.cloned().unwrap_or_default();
                self.lose(name, &item, Lost::Shifted(Shift::DefaultLiteral));
            }
        }
    }

    pub(super) fn find_regrouped_types(&mut self) {
        let routes = self.routes.clone();
        let mut types = Vec::from_iter(routes.iter().filter(|it| it.targets[0].kind == Kind::Type));
        // The paths that have moved come last, and so take the blame.
        types.sort_by_key(|it| it.targets[0].path != it.targets[1].path);
        let mut first_routes = HashMap::new();
        for route in types {
            let firsts = [0, 1].map(|side| {
                let declared = (side, &route.targets[side].path);
                *first_routes.entry(declared).or_insert(route)
            });
            if let Some(other) = firsts.iter().find(|it| it.targets != route.targets) {
                let what = Lost::Shifted(Shift::Regrouped(other.path.join("::")));
                self.lose(route.path.join("::"), &route.targets[0].path, what);
            }
        }
    }

    fn shifted_parameters(&self, old: &[Parameter], new: &[Parameter]) -> Option<Shift> {
        if is_reordered(old, new) {
            return Some(Shift::ParameterOrder);
        }
        let is_shifted =
            |(before, after): &(&Parameter, &Parameter)| match (&before.default, &after.default) {
                (Some(before), Some(after)) => !self.agree(before, after),
                (before, _) => before.is_some(),
            };
        let (shifted, _) = old.iter().zip(new).find(is_shifted)?;
        Some(Shift::Default(shifted.name.clone()))
    }

    /// A trait may be split into new ones, whose methods are then paired with its own.
    pub(super) fn have_same_bounds(&self, bounds: [&[Type]; 2]) -> bool {
        let [old, new] = bounds.map(|bounds| {
            let is_marker = |it: &&Type| it.std_name().is_some_and(|it| MARKERS.contains(&it));
            Vec::from_iter(bounds.iter().filter(|it| !is_marker(it)))
        });
        let mut gained = new
            .iter()
            .filter(|b| !old.iter().any(|a| self.agree(a, b)))
            .peekable();
        if gained.peek().is_none() {
            return old.iter().all(|a| new.iter().any(|b| self.agree(a, b)));
        }
        gained.all(|it| matches!(&it.head, Head::Own(path) if !self.sides[0].definitions.contains_key(path)))
    }

    /// What a name that a module gains does to callers who import all of that module.
    pub(super) fn shift_by_glob(&self, name: &str, target: &Target) -> Option<Shift> {
        if hides_prelude(name, target) {
            return Some(Shift::HiddenPrelude);
        }
        let is_pattern = match target.kind {
            Kind::Constant | Kind::Static | Kind::Variant => true,
            Kind::Type if target.is_foreign => true,
            Kind::Type => (self.sides[1].definitions.get(&target.path))
                .is_none_or(|it| it.fields.is_empty() && it.variants.is_empty()),
            _ => false,
        };
        if is_pattern && may_name_variable(name) {
            return Some(Shift::HiddenBinding);
        }
        // A trait of another crate has methods that are not known. A new one has each of its own compared.
        let declared = self.sides[0].definitions.get(&target.path);
        let has_methods =
            declared.is_some_and(|it| it.members.iter().any(|it| it.receiver().is_some()));
        let is_rival = target.kind == Kind::Trait && (target.is_foreign || has_methods);
        is_rival.then_some(Shift::TraitInScope)
    }

    /// Whether a literal got its type from this impl, as the only one for such a number, and now has
    /// its default type.
    fn loses_literals(&self, block: &Impl) -> bool {
        LITERAL_TYPES.iter().any(|(default, others)| {
            let is_other = |name: &str| others.split(' ').any(|it| it == name);
            if !block.primitives().any(is_other) {
                return false;
            }
            let is_number = |name: &str| name == *default || is_other(name);
            let outline = block.outline(is_number);
            let [old, new] = self.sides.map(|api| {
                let alike = api
                    .impls
                    .iter()
                    .filter(|it| it.trait_name() == block.trait_name());
                Vec::from_iter(alike.filter(|it| it.outline(is_number) == outline))
            });
            let has_default = |it: &&Impl| it.primitives().any(|name| name == *default);
            old.len() == 1 && !has_default(&old[0]) && new.iter().any(has_default)
        })
    }

    /// Whether a method call that came to this impl may now stop at another.
    fn has_new_rival(&self, block: &Impl, trait_path: &ItemPath) -> bool {
        let [old, new] = self.sides;
        let mut members = old
            .definitions
            .get(trait_path)
            .into_iter()
            .flat_map(|it| &it.members);
        if !members.any(|it| it.receiver().is_some()) {
            return false;
        }
        let is_rival = |other: &&Impl| {
            other.trait_name() == block.trait_name()
                && self.agree(&block.self_type, &other.self_type)
        };
        let self_types = |api: &'_ Api| {
            let rivals = api.impls.iter().filter(is_rival);
            BTreeSet::from_iter(rivals.map(|other| other.self_type.to_string())).len()
        };
        block.self_type.head != Head::Parameter && self_types(new) > self_types(old).max(1)
    }
}

impl Api {
    /// How many impls of a trait for a pointer to any type leave a method at its default, which
    /// then takes the calls that went to the override behind the pointer.
    fn resets_defaults(&self, path: &ItemPath) -> usize {
        let members = self.definitions.get(path).into_iter();
        let methods = Vec::from_iter(members.flat_map(|it| &it.members));
        let resets = |block: &&Impl| {
            let head = block.implemented.as_ref().map(|it| &it.head);
            matches!(head, Some(Head::Own(own)) if own == path)
                && block.self_type.head != Head::Parameter
                && pointee(&block.self_type).0 == Head::Parameter
                && methods.iter().any(|method| {
                    method.receiver().is_some()
                        && block.members.iter().all(|it| it.name != method.name)
                })
        };
        self.impls.iter().filter(resets).count()
    }

    fn has_drop(&self, path: &ItemPath) -> bool {
        let mut drops = self
            .impls
            .iter()
            .filter(|it| it.std_trait() == Some("Drop"));
        drops.any(|block| matches!(&block.self_type.head, Head::Own(own) if own == path))
    }

    /// Some types, and all of the crate's that their fields hold.
    fn held_by<'a>(&'a self, types: &'a BTreeSet<ItemPath>) -> BTreeSet<&'a ItemPath> {
        let mut held = BTreeSet::new();
        let mut pending = Vec::from_iter(types);
        while let Some(path) = pending.pop() {
            if held.insert(path) {
                let fields = self
                    .definitions
                    .get(path)
                    .into_iter()
                    .flat_map(|it| &it.fields);
                pending.extend(fields.flat_map(|field| field.held.own_paths()));
            }
        }
        held
    }

    /// The types whose drop only frees memory, if that of their generic arguments does.
    pub(super) fn inert_types(&self) -> BTreeSet<&ItemPath> {
        let mut inert = BTreeSet::from_iter(self.definitions.keys());
        for block in &self.impls {
            if let Head::Own(path) = &block.self_type.head
                && block.std_trait() == Some("Drop")
            {
                inert.remove(path);
            }
        }
        loop {
            let is_active = |path: &&ItemPath| {
                let mut fields = self.definitions[*path].fields.iter();
                fields.any(|field| !is_inert(&field.held, &inert, true))
            };
            let active = Vec::from_iter(inert.iter().copied().filter(is_active));
            if active.is_empty() {
                return inert;
            }
            inert.retain(|path| !active.contains(path));
        }
    }
}

impl Impl {
    pub(super) fn primitives(&self) -> impl Iterator<Item = &str> {
        let parts = self.header().flat_map(Type::all);
        parts.filter_map(|part| match &part.head {
            Head::Primitive(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The parts of its header, with a hole for each of some primitive types.
    pub(super) fn outline(&self, is_hole: impl Fn(&str) -> bool) -> Vec<Option<&Head>> {
        let heads = self.header().flat_map(Type::all).map(|part| &part.head);
        let filled = |head: &&Head| !matches!(head, Head::Primitive(name) if is_hole(name));
        heads.map(|head| Some(head).filter(filled)).collect()
    }
}

/// Whether callers who follow the naming conventions may have a variable of this name.
pub fn may_name_variable(name: &str) -> bool {
    name.starts_with(|first: char| first.is_lowercase() || first == '_') && !name.ends_with(" as _")
}

/// Whether a glob import of this name would hide an item of std's prelude.
fn hides_prelude(name: &str, target: &Target) -> bool {
    let is_prelude = match target.kind {
        Kind::Macro => PRELUDE_MACROS.split_ascii_whitespace().any(|it| it == name),
        // A path such as `f32::EPSILON` then looks there first.
        Kind::Module => PRELUDE.contains(&name) || CRATES.contains(&name),
        _ => PRELUDE_VALUES.contains(&name) || PRELUDE.contains(&name),
    };
    let is_itself = is_in_std(&target.path) && target.path.last().is_some_and(|it| it == name);
    is_prelude && !(target.is_foreign && is_itself)
}

/// Whether it has a public field that may not be `Copy`.
fn has_movable_field(definition: &Definition) -> bool {
    let is_copied = |held: &Type| {
        matches!(
            held.head,
            Head::Primitive(_) | Head::Reference | Head::RawPointer | Head::FunctionPointer
        )
    };
    let mut fields = definition.fields.iter();
    fields.any(|field| field.public && !is_copied(&field.held))
}

/// The new variants of an enum whose paths led to an associated constant or function.
fn hiding_variants<'a>(
    old: &Api,
    public: &Reach,
    path: &ItemPath,
    [before, after]: [&'a Definition; 2],
) -> Vec<&'a str> {
    let applies = |block: &&Impl| match &block.self_type.head {
        Head::Own(own) => own == path,
        head => *head == Head::Parameter,
    };
    let has = |block: &Impl, name: &str| {
        let own_trait = match block.implemented.as_ref().map(|it| &it.head) {
            Some(Head::Own(path)) => old.definitions.get(path),
            _ => None,
        };
        let mut members = own_trait.map_or(&block.members, |it| &it.members).iter();
        members.any(|it| it.name == name && it.public && it.kind != Kind::Alias)
            || block.provided.iter().any(|it| it == name)
    };
    let was_member = |name: &&str| {
        let mut blocks = old.impls.iter().filter(applies);
        blocks.any(|block| has(block, name) && public.has_impl(block))
    };
    let names = after.variants.iter().map(|it| it.name.as_str());
    names
        .filter(|name| before.variants.iter().all(|it| it.name != *name))
        .filter(was_member)
        .collect()
}

/// Whether the same names come in another order.
pub(super) fn is_reordered(old: &[Parameter], new: &[Parameter]) -> bool {
    let [mut old, mut new] = [old, new].map(|all| Vec::from_iter(all.iter().map(|it| &it.name)));
    if old == new {
        return false;
    }
    old.sort();
    new.sort();
    old == new
}

fn is_inert(held: &Type, inert: &BTreeSet<&ItemPath>, are_parameters_inert: bool) -> bool {
    let is_inert_itself = match &held.head {
        Head::Reference | Head::MutableReference | Head::RawPointer | Head::FunctionPointer => {
            return true;
        }
        Head::Parameter => return are_parameters_inert,
        Head::Primitive(_) | Head::Computed | Head::List | Head::Tuple => true,
        Head::Own(path) => inert.contains(path),
        Head::Foreign(_) | Head::ForeignAlias(_) => match held.std_name() {
            Some("PhantomData" | "ManuallyDrop" | "MaybeUninit" | "NonNull") => return true,
            Some("Cell" | "RefCell" | "UnsafeCell" | "Mutex" | "RwLock" | "RandomState") => true,
            Some(name) if name.starts_with("Atomic") || name.starts_with("NonZero") => true,
            Some(name) => PLAIN.split(' ').any(|it| it == name),
            None => false,
        },
        Head::Erased | Head::Unknown => false,
    };
    let mut parts = held.parts.iter();
    is_inert_itself && parts.all(|part| is_inert(part, inert, are_parameters_inert))
}

fn swapped_drops(old: &Definition, new: &Definition, inert: &BTreeSet<&ItemPath>) -> Option<Shift> {
    let active = old
        .fields
        .iter()
        .filter(|it| !is_inert(&it.held, inert, false));
    let placed = Vec::from_iter(active.filter_map(|field| {
        let place = new.fields.iter().position(|it| it.name == field.name)?;
        Some((&field.name, place))
    }));
    let variant = |name: &'_ str| name.split_once('.').map(|(variant, _)| variant.to_string());
    let swapped = placed
        .windows(2)
        .find(|two| two[0].1 > two[1].1 && variant(two[0].0) == variant(two[1].0))?;
    Some(Shift::DropOrder([
        swapped[0].0.clone(),
        swapped[1].0.clone(),
    ]))
}

/// The newly public fields of a type that derefs to one which has, or may have, a field of that name.
fn hiding_fields<'a>(
    old: &Api,
    path: &ItemPath,
    [before, after]: [&'a Definition; 2],
) -> Vec<&'a str> {
    let Some(target) = old.deref_target(&Head::Own(path.clone())) else {
        return Vec::new();
    };
    let has = |definition: &Definition, name: &str| {
        let mut fields = definition.fields.iter();
        fields.any(|field| field.public && field.name == name)
    };
    let may_have = |name: &str| match &target.head {
        Head::Own(path) => old.definitions.get(path).is_none_or(|it| has(it, name)),
        Head::Primitive(_) | Head::List => false,
        _ => target.std_name().is_none_or(|it| it.starts_with("Range")),
    };
    let names = after
        .fields
        .iter()
        .filter(|it| it.public)
        .map(|it| it.name.as_str());
    names
        .filter(|name| !has(before, name) && may_have(name))
        .collect()
}

impl std::fmt::Display for Shift {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Shift::DropOrder([first, second]) => {
                write!(formatter, "`{first}` is dropped before `{second}` in old, and after it in new")
            }
            Shift::Regrouped(other) => write!(formatter, "it is the same type as `{other}` on one side alone"),
            Shift::Holder([old, new]) => write!(formatter, "it gives callers another type in new: `{new}`, not `{old}`"),
            Shift::ParameterOrder => formatter.write_str("its generic parameters are in another order in new"),
            Shift::MovedArguments => formatter.write_str("its generic arguments go to other places in new"),
            Shift::AssociatedBounds => formatter.write_str("it has other bounds in new"),
            Shift::AddedBound(bound) => write!(formatter, "it has the bound `{bound}` in new, which its old bounds do not imply"),
            Shift::DroppedBound(bound) => write!(formatter, "it has lost the bound `{bound}`, which may give a caller's literal its type"),
            Shift::HiddenBinding => formatter.write_str("under a glob import, a pattern that bound a variable of this name now matches it"),
            Shift::HiddenByVariant => formatter.write_str("in new it is a variant, which hides an associated item"),
            Shift::Capture => formatter.write_str("it implements `Drop` on one side alone, where a closure that moves a public field takes the whole value"),
            Shift::Default(name) => write!(formatter, "`{name}` has lost its default, or has another, in new"),
            Shift::HiddenField => formatter.write_str("in new it hides a field that `Deref` leads to"),
            Shift::RivalImpl => formatter.write_str("a new impl for a pointer to its type, or for what that points to, may take its calls"),
            Shift::DefaultsReset => formatter.write_str("a new impl for a pointer answers with default methods, where callers reached their overrides"),
            Shift::DefaultLiteral => formatter.write_str("a new impl for `i32` or `f64` may take its calls on literals"),
            Shift::HiddenPrelude => formatter.write_str("under a glob import it now hides an item of the prelude"),
            Shift::Supertraits => formatter.write_str("it has other supertraits in new"),
            Shift::TraitInScope => formatter.write_str("under a glob import its methods are now in scope, and may take the calls of others"),
            Shift::RivalMethod => formatter.write_str("a call of this name may come to another method in new than in old"),
        }
    }
}
