//! Changes to declarations after which callers' code still compiles and may do something else, though
//! no function of the crate differs.

use super::compare::{Comparison, Lost};
use super::frozen::PLAIN;
use super::{Api, Definition, Head, Impl, ItemPath, Parameter, Reach, Type};
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq)]
pub enum Shift {
    /// Two fields, whose drops callers may be able to see, have changed places.
    DropOrder([String; 2]),
    ParameterOrder,
    /// This parameter has another default, or none.
    Default(String),
    /// A field that has become public hides one that `Deref` led to.
    HiddenField,
    /// A new impl is for a pointer to this impl's type, or for what that points to.
    RivalImpl,
}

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

    /// Whether a method call that came to this impl may now stop at another.
    fn has_new_rival(&self, block: &Impl, trait_path: &ItemPath) -> bool {
        let [old, new] = self.sides;
        let mut members = old
            .definitions
            .get(trait_path)
            .into_iter()
            .flat_map(|it| &it.members);
        if !members.any(|it| it.inputs.first().is_some_and(|(name, _)| name == "self")) {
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
    fn inert_types(&self) -> BTreeSet<&ItemPath> {
        let mut inert = BTreeSet::from_iter(self.definitions.keys());
        for block in &self.impls {
            if let Head::Own(path) = &block.self_type.head
                && block.implemented.as_ref().and_then(Type::std_name) == Some("Drop")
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
        Head::Reference | Head::RawPointer | Head::FunctionPointer => return true,
        Head::Parameter => return are_parameters_inert,
        Head::Primitive(_) | Head::List | Head::Tuple => true,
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
    let derefs = old.impls.iter().filter(|block| {
        matches!(&block.self_type.head, Head::Own(own) if own == path)
            && block.implemented.as_ref().and_then(Type::std_name) == Some("Deref")
    });
    let Some(target) = derefs
        .flat_map(|block| &block.members)
        .find(|it| it.name == "Target")
    else {
        return Vec::new();
    };
    let has = |definition: &Definition, name: &str| {
        let mut fields = definition.fields.iter();
        fields.any(|field| field.public && field.name == name)
    };
    let may_have = |name: &str| match &target.output.head {
        Head::Own(path) => old.definitions.get(path).is_none_or(|it| has(it, name)),
        Head::Primitive(_) | Head::List => false,
        _ => target
            .output
            .std_name()
            .is_none_or(|it| it.starts_with("Range")),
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
            Shift::ParameterOrder => formatter.write_str("its generic parameters are in another order in new"),
            Shift::Default(name) => write!(formatter, "`{name}` has lost its default, or has another, in new"),
            Shift::HiddenField => formatter.write_str("in new it hides a field that `Deref` leads to"),
            Shift::RivalImpl => formatter.write_str("a new impl for a pointer to its type, or for what that points to, may take its calls"),
        }
    }
}
