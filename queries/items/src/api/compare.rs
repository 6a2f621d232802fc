//! Follows each public path on both sides, and finds what callers of the old side lose.

use super::meaning::is_reordered;
use super::{
    Api, Definition, Head, Impl, ItemPath, Kind, Namespace, Parameter, Reach, Shift, Signature,
    Slot, Target, Type,
};
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

/// Marker traits that only the compiler uses, or that hardly any caller does.
pub(super) const INTERNAL_TRAITS: [&str; 7] = [
    "Freeze",
    "RefUnwindSafe",
    "StructuralPartialEq",
    "TrivialClone",
    "Unpin",
    "UnsafeUnpin",
    "UnwindSafe",
];

/// A public path that both sides have, and what it leads to on each.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub path: ItemPath,
    pub targets: [Target; 2],
}

/// Something that callers of the old side can use, and those of the new side cannot.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    /// As callers write it.
    pub name: String,
    /// The old side's item that it is, or is a part of.
    pub item: ItemPath,
    /// The associated item of `item` that it is.
    pub member: Option<String>,
    pub what: Lost,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lost {
    Path(Kind),
    /// A variant, a field or an item of a trait.
    Part,
    Impl {
        trait_name: String,
        has_written_methods: bool,
    },
    /// The path leads to another item, which is of another kind or cannot be looked into.
    Redirected([ItemPath; 2]),
    /// What callers write still compiles, and may mean something else.
    Shifted(Shift),
    /// `part` is the name of a parameter. Without one it is the result, or the item's own type.
    Retyped {
        kind: Kind,
        part: Option<String>,
        types: [String; 2],
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    /// `&[u8]` is like `Vec<u8>`.
    Contents,
    Type,
}

pub struct Comparison<'a> {
    pub(super) sides: [&'a Api; 2],
    pub(super) frozen: [BTreeSet<ItemPath>; 2],
    /// By the path of an old type or trait, those of the new side that stand in its place.
    pub(super) successors: BTreeMap<&'a ItemPath, BTreeSet<ItemPath>>,
    /// The paths to values, and those to types that the two sides declare. An alias of such a type
    /// leads to the type.
    pub routes: Vec<Route>,
    pub losses: Vec<Loss>,
    /// The public enums whose discriminants callers can read, and in which a variant has another one.
    pub renumbered: Vec<[ItemPath; 2]>,
    /// The new paths in modules that export another crate's names by a glob. Only the compiler can tell
    /// whether the old side had them.
    pub beside_globs: Vec<ItemPath>,
}

impl<'a> Comparison<'a> {
    /// `renamed` gives the path that the user says an item of the old side has on the new.
    pub fn new(
        sides: [&'a Api; 2],
        public: &Reach,
        renamed: &dyn Fn(&[String]) -> ItemPath,
    ) -> Self {
        let mut comparison = Comparison {
            sides,
            frozen: sides.map(Api::frozen_types),
            successors: BTreeMap::new(),
            routes: Vec::new(),
            losses: Vec::new(),
            renumbered: Vec::new(),
            beside_globs: Vec::new(),
        };
        let others = comparison.follow_paths(renamed);
        comparison.find_successors(renamed);
        for route in others {
            comparison.compare_targets(&route);
        }
        comparison.compare_values();
        for path in &public.types {
            comparison.compare_definitions(path);
        }
        comparison.compare_impls(public);
        comparison.find_shifts(public);
        comparison.find_regrouped_types();
        comparison.find_rival_methods(public);
        comparison.find_hidden_conversions(public);
        comparison.find_other_bounds(public);
        comparison.losses.dedup();
        comparison
    }

    /// Walks both sides' modules in step, and returns the routes that lead to nothing comparable.
    fn follow_paths(&mut self, renamed: &dyn Fn(&[String]) -> ItemPath) -> Vec<Route> {
        let [old, new] = self.sides;
        let root = [ItemPath::new(), ItemPath::new()];
        let mut opened = BTreeSet::from([root.clone()]);
        let mut pending = VecDeque::from([(ItemPath::new(), root)]);
        let mut others = Vec::new();
        while let Some((prefix, modules)) = pending.pop_front() {
            let (Some(before), Some(after)) =
                (old.modules.get(&modules[0]), new.modules.get(&modules[1]))
            else {
                continue;
            };
            let joined = |name: &str| [&prefix[..], &[name.to_string()]].concat();
            for glob in before.foreign_globs.difference(&after.foreign_globs) {
                let name = format!("{} (from {})", joined("*").join("::"), glob.join("::"));
                self.lose(name, &modules[0], Lost::Path(Kind::Module));
            }
            for (name, target) in &after.names {
                if before.names.contains_key(name) {
                    continue;
                }
                let path = joined(&name.0);
                if let Some(shift) = self.shift_by_glob(&name.0, target) {
                    self.lose(path.join("::"), &modules[0], Lost::Shifted(shift));
                } else if may_hide_glob(old, &modules[0], name, target)
                    && !self.beside_globs.contains(&path)
                {
                    self.beside_globs.push(path);
                }
            }
            for (name, target) in &before.names {
                let path = joined(&name.0);
                let has_foreign_globs = !after.foreign_globs.is_empty();
                let successor = match after.names.get(name) {
                    Some(found) => found.clone(),
                    None if renamed(&target.path) != target.path => continue,
                    None if renamed(&path) != path => continue,
                    // Only the compiler can tell whether one of them has it.
                    None if has_foreign_globs && name.1 == Namespace::Value => Target {
                        path: path.clone(),
                        is_foreign: true,
                        kind: target.kind,
                    },
                    None if target.is_foreign
                        && (after.foreign_globs.iter()).any(|glob| {
                            [&glob[..], &path[prefix.len()..]].concat() == target.path
                        }) =>
                    {
                        continue;
                    }
                    None => {
                        self.lose(path.join("::"), &target.path, Lost::Path(target.kind));
                        continue;
                    }
                };
                let targets = [behind_alias(old, target), behind_alias(new, &successor)];
                let are_own = |kind| (targets.iter()).all(|it| it.kind == kind && !it.is_foreign);
                if are_own(Kind::Module) {
                    let inner = targets.map(|target| target.path);
                    if opened.insert(inner.clone()) {
                        pending.push_back((path, inner));
                    }
                } else if name.1 == Namespace::Value || are_own(Kind::Type) || are_own(Kind::Trait)
                {
                    self.routes.push(Route { path, targets });
                } else {
                    others.push(Route { path, targets });
                }
            }
        }
        others
    }

    /// A type goes where its public paths do. One that has none keeps its path, or else its name.
    fn find_successors(&mut self, renamed: &dyn Fn(&[String]) -> ItemPath) {
        let [old, new] = self.sides;
        for Route { targets, .. } in &self.routes {
            if targets[0].kind.namespace() == Namespace::Type
                && let Some((path, _)) = old.definitions.get_key_value(&targets[0].path)
            {
                let known = self.successors.entry(path).or_default();
                known.insert(targets[1].path.clone());
            }
        }
        for path in old.definitions.keys() {
            self.successors.entry(path).or_insert_with(|| {
                let wanted = renamed(path);
                if new.definitions.contains_key(&wanted) {
                    return BTreeSet::from([wanted]);
                }
                let added =
                    (new.definitions.keys()).filter(|it| !old.definitions.contains_key(*it));
                added
                    .filter(|it| it.last() == path.last())
                    .cloned()
                    .collect()
            });
        }
    }

    fn compare_targets(&mut self, route: &Route) {
        let name = route.path.join("::");
        let [old, new] = &route.targets;
        let types = [0, 1].map(|side| as_type(self.sides[side], &route.targets[side]));
        if let [Some(before), Some(after)] = &types {
            let lists = [0, 1].map(|side| {
                let target = &route.targets[side];
                let declared = self.sides[side].definitions.get(&target.path);
                declared
                    .filter(|_| !target.is_foreign)
                    .map(|it| &it.parameters[..])
            });
            // Another crate's type is taken to have the parameters of the alias in its place.
            let lists = [0, 1].map(|side| lists[side].or(lists[1 - side]).unwrap_or_default());
            let mut applied = [before.clone(), after.clone()];
            for side in (0..2).filter(|&side| route.targets[side].kind == Kind::Type) {
                let slots = (0..lists[side].len()).map(Slot::Outer);
                applied[side].parts.extend(slots.map(Type::parameter));
            }
            return self.compare_types(&name, &old.path, Kind::Alias, applied.each_ref(), lists);
        }
        let is_same = match old.kind {
            Kind::Variant | Kind::Macro if !old.is_foreign => {
                old.kind == new.kind && old.path.last() == new.path.last()
            }
            _ => old == new,
        };
        if !is_same {
            let paths = [old.path.clone(), new.path.clone()];
            self.lose(name, &old.path, Lost::Redirected(paths));
        }
    }

    fn compare_values(&mut self) {
        for Route { path, targets } in self.routes.clone() {
            let [old, new] = &targets;
            let name = path.join("::");
            if (old.kind == Kind::Function) != (new.kind == Kind::Function) {
                let paths = [old.path.clone(), new.path.clone()];
                self.lose(name, &old.path, Lost::Redirected(paths));
            } else if old.kind.namespace() == Namespace::Value
                && !old.is_foreign
                && !new.is_foreign
                && let Some(before) = self.sides[0].values.get(&old.path)
                && let Some(after) = self.sides[1].values.get(&new.path)
                && let Some(what) = self.retyped([before, after], true)
            {
                self.lose(name, &old.path, what);
            }
        }
    }

    fn compare_definitions(&mut self, path: &ItemPath) {
        let Some(old) = self.sides[0].definitions.get(path) else {
            return;
        };
        let name = path.join("::");
        for successor in self.successors[path].clone() {
            let new = &self.sides[1].definitions[&successor];
            if old.kind != new.kind {
                continue;
            }
            let lost_variants: Vec<&str> = (old.variants.iter())
                .map(|variant| variant.name.as_str())
                .filter(|name| new.variants.iter().all(|other| other.name != *name))
                .collect();
            for variant in &lost_variants {
                self.lose(format!("{name}::{variant}"), path, Lost::Part);
            }
            for field in old.fields.iter().filter(|field| field.public) {
                let variant = field.name.split_once('.').map(|(variant, _)| variant);
                let name = format!("{name}::{}", field.name);
                let mut kept = new.fields.iter().filter(|other| other.public);
                match kept.find(|other| other.name == field.name) {
                    Some(other) => {
                        let lists = [&old.parameters[..], &new.parameters];
                        self.compare_types(
                            &name,
                            path,
                            Kind::Type,
                            [&field.held, &other.held],
                            lists,
                        )
                    }
                    None if variant.is_some_and(|it| lost_variants.contains(&it)) => {}
                    None => self.lose(name, path, Lost::Part),
                }
            }
            for member in &old.members {
                let name = format!("{name}::{}", member.name);
                match new.members.iter().find(|other| other.name == member.name) {
                    Some(other) => {
                        let has_same_slots = old.parameters.len() == new.parameters.len();
                        if let Some(what) = self.retyped([member, other], has_same_slots) {
                            self.lose(name, path, what);
                        } else if member.kind == Kind::Alias
                            && !self.have_same_bounds([&member.bounds, &other.bounds])
                        {
                            let what = Lost::Shifted(Shift::AssociatedBounds);
                            self.lose(name, path, what);
                        }
                    }
                    None if inherits(self.sides[1], new, &member.name) => {}
                    None => self.lose(name, path, Lost::Part),
                }
            }
            if is_renumbered(old, new) {
                self.renumbered.push([path.clone(), successor]);
            }
        }
    }

    fn compare_impls(&mut self, public: &Reach) {
        let [old, new] = self.sides;
        let mut by_trait: HashMap<Option<&str>, Vec<&Impl>> = HashMap::new();
        for block in new.impls.iter().filter(|block| !block.is_negative) {
            by_trait.entry(block.trait_name()).or_default().push(block);
        }
        for block in &old.impls {
            let is_internal = block
                .std_trait()
                .is_some_and(|it| INTERNAL_TRAITS.contains(&it));
            let is_in_block = block.header().any(|it| it.head == Head::Unknown);
            // The loss of a type or a trait says it all.
            let mut paths = block.header().flat_map(Type::own_paths);
            let is_gone = paths.any(|path| self.successors[path].is_empty());
            if block.is_negative || is_internal || is_in_block || is_gone || !public.has_impl(block)
            {
                continue;
            }
            let mut names = vec![block.trait_name()];
            if let Some(Head::Own(path)) = block.implemented.as_ref().map(|it| &it.head) {
                names.extend(
                    self.successors[path]
                        .iter()
                        .map(|it| it.last().map(String::as_str)),
                );
            }
            let candidates = names.iter().filter_map(|name| by_trait.get(name)).flatten();
            let heirs: Vec<&Impl> = candidates
                .filter(|other| {
                    block
                        .header()
                        .zip(other.header())
                        .all(|(a, b)| self.agree(a, b))
                })
                .copied()
                .collect();
            self.compare_impl(block, &heirs);
        }
    }

    fn compare_impl(&mut self, block: &Impl, heirs: &[&Impl]) {
        let item = match &block.self_type.head {
            Head::Own(path) => path.clone(),
            _ => ItemPath::new(),
        };
        if let Some(implemented) = &block.implemented
            && heirs.is_empty()
        {
            // Callers cannot name it, and what dropping a value does is compared.
            if implemented.std_name() == Some("Drop") {
                return;
            }
            let has_methods = block.members.iter().any(|it| it.kind == Kind::Function);
            let what = Lost::Impl {
                trait_name: block.trait_name().unwrap_or_default().into(),
                has_written_methods: has_methods && !block.is_derived,
            };
            let name = format!("impl {implemented} for {}", block.self_type);
            return self.lose(name, &item, what);
        }
        for member in block.members.iter().filter(|member| member.public) {
            let others = heirs
                .iter()
                .flat_map(|heir| heir.members.iter().map(move |it| (heir, it)));
            let changes: Option<Vec<Lost>> = others
                .filter(|(_, other)| other.name == member.name)
                .map(|(heir, other)| {
                    let mut header = block.header().zip(heir.header());
                    self.retyped([member, other], header.all(|(a, b)| self.are_same(a, b)))
                })
                .collect();
            if let Some(what) = changes.and_then(|all| all.into_iter().next()) {
                self.losses.push(Loss {
                    name: format!("{}::{}", block.self_type, member.name),
                    item: item.clone(),
                    member: Some(member.name.clone()),
                    what,
                });
            }
        }
    }

    /// `lists` has the parameters of the definitions that the types are in.
    fn compare_types(
        &mut self,
        name: &str,
        item: &[String],
        kind: Kind,
        types: [&Type; 2],
        lists: [&[Parameter]; 2],
    ) {
        if let Some(what) = self.retyped_output(kind, types) {
            self.lose(name.into(), item, what);
        } else if !is_reordered(lists[0], lists[1]) && self.moves_arguments(types, lists) {
            self.lose(name.into(), item, Lost::Shifted(Shift::MovedArguments));
        }
    }

    /// What callers are given must keep its very type, as that chooses the impls of their own traits.
    fn retyped_output(&self, kind: Kind, types: [&Type; 2]) -> Option<Lost> {
        let shown = || types.map(Type::to_string);
        if !self.agree(types[0], types[1]) || !self.share_alike(types) {
            return Some(Lost::Retyped {
                kind,
                part: None,
                types: shown(),
            });
        }
        let is_same = self.agree_on(Likeness::Type, types);
        (!is_same).then(|| Lost::Shifted(Shift::Holder(shown())))
    }

    /// The first place where two signatures have types that are not the same. `has_same_slots` says
    /// whether the parameters of the impls or traits around them stand for the same things.
    fn retyped(&self, [old, new]: [&Signature; 2], has_same_slots: bool) -> Option<Lost> {
        if is_reordered(&old.parameters, &new.parameters) {
            return Some(Lost::Shifted(Shift::ParameterOrder));
        }
        if old.inputs.len() != new.inputs.len() {
            return None;
        }
        let mut inputs = old.inputs.iter().zip(&new.inputs);
        match inputs.find(|((_, before), (_, after))| !self.agree(before, after)) {
            Some(((name, before), (_, after))) => Some(Lost::Retyped {
                kind: old.kind,
                part: Some(name.clone()),
                types: [before, after].map(Type::to_string),
            }),
            None => self
                .retyped_output(old.kind, [&old.output, &new.output])
                .or_else(|| {
                    let is_moved = has_same_slots && self.moves_arguments_of([old, new]);
                    is_moved.then_some(Lost::Shifted(Shift::MovedArguments))
                }),
        }
    }

    /// Whether an old type and a new one may be the same. A pointer counts as what it points to.
    pub(super) fn agree(&self, old: &Type, new: &Type) -> bool {
        self.agree_on(Likeness::Contents, [old, new])
    }

    fn agree_on(&self, likeness: Likeness, types: [&Type; 2]) -> bool {
        let [(old_head, old_parts), (new_head, new_parts)] = types.map(|it| match likeness {
            Likeness::Contents => pointee(it),
            Likeness::Type => (it.head.clone(), &it.parts[..]),
        });
        let heads_agree = match (&old_head, &new_head) {
            (Head::Parameter | Head::Erased | Head::Unknown, _) => return true,
            (_, Head::Parameter | Head::Erased | Head::Unknown) => return true,
            (Head::Computed, _) => return false,
            (Head::ForeignAlias(_), _) | (_, Head::ForeignAlias(_)) if old_head != new_head => {
                return true;
            }
            (Head::Own(before), Head::Own(after)) => self.is_successor(before, after),
            (Head::Tuple, Head::Tuple) => old_parts.len() == new_parts.len(),
            (Head::List, Head::List) if likeness == Likeness::Type => {
                old_parts.len() == new_parts.len()
            }
            _ => old_head == new_head,
        };
        let mut parts = old_parts.iter().zip(new_parts);
        heads_agree && parts.all(|(before, after)| self.agree_on(likeness, [before, after]))
    }

    pub(super) fn is_successor(&self, old: &ItemPath, new: &ItemPath) -> bool {
        let successors = &self.successors[old];
        // A type that callers cannot name may get any other name.
        successors.contains(new)
            || successors.is_empty() && !self.sides[0].definitions.contains_key(new)
    }

    pub(super) fn lose(&mut self, name: String, item: &[String], what: Lost) {
        self.losses.push(Loss {
            name,
            item: item.into(),
            member: None,
            what,
        });
    }
}

impl Impl {
    /// The own name of the trait that it implements.
    pub fn trait_name(&self) -> Option<&str> {
        match &self.implemented.as_ref()?.head {
            Head::Own(path) | Head::Foreign(path) => path.last().map(String::as_str),
            _ => Some(""),
        }
    }
}

pub(super) fn behind_pointers(written: &Type) -> &Type {
    let is_foreign = matches!(written.head, Head::Foreign(_));
    let name = written.std_name().filter(|_| is_foreign);
    match (name, &written.parts[..]) {
        (Some("Box" | "Rc" | "Arc" | "Cow"), [inner, ..]) => behind_pointers(inner),
        (None, [inner]) if written.is_reference() => behind_pointers(inner),
        _ => written,
    }
}

/// The head and the parts of what a type points to, or owns in place of a slice.
pub(super) fn pointee(written: &Type) -> (Head, &[Type]) {
    let written = behind_pointers(written);
    let is_foreign = matches!(written.head, Head::Foreign(_));
    let name = written.std_name().filter(|_| is_foreign);
    match (name, &written.parts[..]) {
        (Some("Vec"), parts) => (Head::List, parts),
        (Some("String"), _) => (Head::Primitive("str".into()), &[]),
        (Some("PathBuf" | "Path"), _) => (Head::Primitive("Path".into()), &[]),
        (Some("OsString" | "OsStr"), _) => (Head::Primitive("OsStr".into()), &[]),
        (Some("CString" | "CStr"), _) => (Head::Primitive("CStr".into()), &[]),
        (_, parts) => (written.head.clone(), parts),
    }
}

/// Whether a name that a module gains may have come from one of its globs, and led elsewhere.
fn may_hide_glob(
    old: &Api,
    module: &ItemPath,
    (name, namespace): &(String, Namespace),
    target: &Target,
) -> bool {
    let within = |module: &ItemPath| [&module[..], std::slice::from_ref(name)].concat();
    let path = within(module);
    // A private item hides a glob's as well.
    let was_declared = match namespace {
        Namespace::Type => old.definitions.contains_key(&path) || old.modules.contains_key(&path),
        Namespace::Value => old.values.contains_key(&path),
        Namespace::Macro => false,
    };
    let globs = &old.modules[module].foreign_globs;
    let is_of_glob = target.is_foreign && globs.iter().any(|glob| within(glob) == target.path);
    !globs.is_empty() && !was_declared && !is_of_glob && !name.ends_with(" as _")
}

/// The crate's own type that an alias merely gives another name.
fn behind_alias(api: &Api, target: &Target) -> Target {
    match as_type(api, target) {
        Some(
            ref aliased @ Type {
                head: Head::Own(ref path),
                ..
            },
        ) if aliased.has_plain_arguments() => Target {
            kind: Kind::Type,
            path: path.clone(),
            is_foreign: false,
        },
        _ => target.clone(),
    }
}

fn as_type(api: &Api, target: &Target) -> Option<Type> {
    let path = target.path.clone();
    let head = match (target.kind, target.is_foreign) {
        (Kind::Alias, false) => return api.definitions.get(&path)?.aliased.clone(),
        (Kind::Type, false) => Head::Own(path),
        (Kind::Type, true) => Head::Foreign(path),
        _ => return None,
    };
    Some(Type::new(head, Vec::new()))
}

/// Whether a trait or a supertrait of it has this member, or a function in place of this constant.
fn inherits(api: &Api, declared: &Definition, member: &str) -> bool {
    let supertraits = declared
        .bounds
        .iter()
        .filter_map(|bound| match &bound.head {
            Head::Own(path) => api.definitions.get(path),
            _ => None,
        });
    let mut members = supertraits.chain([declared]).flat_map(|it| &it.members);
    members.any(|other| other.name == member || other.name == member.to_lowercase())
}

fn is_renumbered(old: &Definition, new: &Definition) -> bool {
    let differs = |variant: &super::Variant| {
        let mut others = new.variants.iter();
        others.any(|it| it.name == variant.name && it.discriminant != variant.discriminant)
    };
    (old.fields.is_empty() || old.has_integer_repr) && old.variants.iter().any(differs)
}
