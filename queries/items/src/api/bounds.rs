//! Changes to the bounds on generic parameters.
//!
//! Bounds take part in callers' type inference and choose the impls that a body calls, so the same
//! code can do something else under other bounds. A new bound is a loss unless the old ones imply it.
//! A dropped one is a loss if it may have given a literal its type.

use super::compare::{Comparison, INTERNAL_TRAITS, Loss, Lost, pointee};
use super::meaning::{LITERAL_TYPES, MARKERS};
use super::parameters::{any_leaves, is_moved};
use super::{Api, Condition, Head, Impl, ItemPath, Kind, Reach, Shift, Signature, Slot, Type};
use std::cell::RefCell;

/// std's traits, each with those that all its implementors have with the same arguments.
const IMPLIED: [(&str, &str); 16] = [
    ("BorrowMut", "Borrow"),
    ("BufRead", "Read"),
    ("Clone", "ToOwned"),
    ("Copy", "Clone"),
    ("DerefMut", "Deref"),
    ("Display", "ToString"),
    ("DoubleEndedIterator", "Iterator"),
    ("Eq", "PartialEq"),
    ("Error", "Debug Display"),
    ("ExactSizeIterator", "Iterator"),
    ("Fn", "FnMut"),
    ("FnMut", "FnOnce"),
    ("FusedIterator", "Iterator"),
    ("Iterator", "IntoIterator"),
    ("Ord", "Eq PartialOrd"),
    ("PartialOrd", "PartialEq"),
];

/// std's traits whose right operand is `Self` by default.
const OPERATORS: &str = "Add AddAssign BitAnd BitAndAssign BitOr BitOrAssign BitXor BitXorAssign Div \
    DivAssign Mul MulAssign Neg Not PartialEq PartialOrd Product Rem RemAssign Shl ShlAssign Shr \
    ShrAssign Sub SubAssign Sum";

/// std's other traits that, with no number among their arguments, favour no number type over the default.
const NEUTRAL: &str = "Any AsRef Binary Borrow Clone Copy Debug Default Display DoubleEndedIterator Eq \
    Error ExactSizeIterator FromStr FusedIterator Hash IntoIterator Iterator LowerExp LowerHex Octal Ord \
    RefUnwindSafe Send Sized Sync ToOwned ToString Unpin UnwindSafe UpperExp UpperHex";

/// How many impls are followed from a bound to the bounds of those impls.
const DEPTH_LIMIT: usize = 4;

/// For each of an old function's own parameters that the new one keeps, its slot on both sides.
type Places = Vec<[Slot; 2]>;

impl Comparison<'_> {
    pub(super) fn find_other_bounds(&mut self, public: &Reach) {
        let [old, new] = self.sides;
        for route in self.routes.clone() {
            let [from, to] = &route.targets;
            if from.kind == Kind::Function
                && !from.is_foreign
                && !to.is_foreign
                && let Some(before) = old.values.get(&from.path)
                && let Some(after) = new.values.get(&to.path)
                && let Some(shift) = self.rebounded_item([before, after], [&[], &[]])
            {
                self.lose(route.path.join("::"), &from.path, Lost::Shifted(shift));
            }
        }
        for path in &public.types {
            self.compare_definition_bounds(path);
        }
        for block in old.impls.iter().filter(|block| public.has_impl(block)) {
            self.compare_impl_bounds(block);
        }
    }

    fn compare_definition_bounds(&mut self, path: &ItemPath) {
        let [old, new] = self.sides;
        // rustc does not enforce the bounds of an alias.
        let Some(before) = old
            .definitions
            .get(path)
            .filter(|it| it.kind != Kind::Alias)
        else {
            return;
        };
        let name = path.join("::");
        for successor in self.successors[path].clone() {
            let after = &new.definitions[&successor];
            // Bounds on `Self` are supertraits, and a new parameter takes its default.
            let outer = [before, after].map(|definition| {
                let is_shared = |slot: &Slot| matches!(slot, Slot::Outer(place) if *place < before.parameters.len());
                let conditions = definition.conditions.iter();
                let kept = conditions.filter(|it| it.slots().iter().any(is_shared));
                Vec::from_iter(kept.cloned())
            });
            let outer = outer.each_ref().map(Vec::as_slice);
            if let Some(shift) = self.rebounded(outer, &Places::new()) {
                self.lose(name.clone(), path, Lost::Shifted(shift));
                continue;
            }
            for member in before.members.iter().filter(|it| it.kind == Kind::Function) {
                if let Some(other) = after.members.iter().find(|it| it.name == member.name)
                    && let Some(shift) = self.rebounded_item([member, other], outer)
                {
                    let name = format!("{name}::{}", member.name);
                    self.lose(name, path, Lost::Shifted(shift));
                }
            }
        }
    }

    fn compare_impl_bounds(&mut self, block: &Impl) {
        // rustdoc makes up the bounds of an auto trait's impl from private fields.
        let is_automatic = block
            .std_trait()
            .is_some_and(|it| MARKERS.contains(&it) || INTERNAL_TRAITS.contains(&it));
        if block.is_negative || is_automatic || block.std_trait() == Some("Drop") {
            return;
        }
        let heirs = Vec::from_iter(self.sides[1].impls.iter().filter(|other| {
            let mut header = block.header().zip(other.header());
            block.implemented.is_some() == other.implemented.is_some()
                && header.all(|(a, b)| self.are_same(a, b))
        }));
        let (item, owner) = match &block.self_type.head {
            Head::Own(path) => (path.clone(), path.join("::")),
            _ => (ItemPath::new(), block.self_type.to_string()),
        };
        if let Some(implemented) = &block.implemented {
            // The bounds of its methods are the trait's.
            let shifts = heirs
                .iter()
                .map(|heir| self.rebounded([&block.conditions, &heir.conditions], &Places::new()));
            if let Some(shift) = first_if_all(shifts) {
                let name = format!("impl {implemented} for {}", block.self_type);
                self.lose(name, &item, Lost::Shifted(shift));
            }
            return;
        }
        for member in block.members.iter().filter(|member| member.public) {
            let shifts = heirs.iter().filter_map(|heir| {
                let other = heir.members.iter().find(|it| it.name == member.name)?;
                Some(self.rebounded_item([member, other], [&block.conditions, &heir.conditions]))
            });
            if let Some(shift) = first_if_all(shifts) {
                self.losses.push(Loss {
                    name: format!("{owner}::{}", member.name),
                    item: item.clone(),
                    member: Some(member.name.clone()),
                    what: Lost::Shifted(shift),
                });
            }
        }
    }

    /// `outer` has the conditions of the impls or traits around them, to and from which a bound may move.
    fn rebounded_item(&self, items: [&Signature; 2], outer: [&[Condition]; 2]) -> Option<Shift> {
        let [old, new] = [0, 1].map(|side| [outer[side], &items[side].conditions].concat());
        self.rebounded([&old, &new], &places(items))
    }

    fn rebounded(&self, [old, new]: [&[Condition]; 2], places: &Places) -> Option<Shift> {
        let [before, after] = self.sides;
        let carried = |condition: &Condition| {
            Some(Condition {
                subject: self.carried(&condition.subject, places)?,
                bound: self.carried(&condition.bound, places)?,
            })
        };
        let met = after.implied_by(&Vec::from_iter(old.iter().filter_map(carried)));
        // A parameter that takes the place of a plain type has bounds of its own.
        let is_kept =
            |slot: &Slot| matches!(slot, Slot::Outer(_)) || places.iter().any(|it| it[1] == *slot);
        let added = new.iter().find(|it| {
            it.bound.std_name() != Some("Sized")
                && it.subject.slots().iter().all(is_kept)
                && !it.slots().is_empty()
                && !met.contains(&it.normalised())
        });
        if let Some(added) = added {
            return Some(Shift::AddedBound(added.bound.to_string()));
        }
        let required = after.implied_by(new);
        let remains = |condition: &Condition| {
            let Some(condition) = carried(condition) else {
                return false;
            };
            if required.contains(&condition.normalised()) {
                return true;
            }
            // `FnMut(u8)` gives a closure's parameter its type as `Fn(u8)` does.
            let has_arguments = !condition.bound.parts.is_empty();
            let is_std = condition.bound.std_name().is_some();
            let weaker = after.implied_by(&[condition]);
            is_std && has_arguments && weaker.iter().any(|it| required.contains(it))
        };
        let dropped = old
            .iter()
            .find(|it| !remains(it) && before.may_steer(it, &remains, DEPTH_LIMIT))?;
        Some(Shift::DroppedBound(dropped.bound.to_string()))
    }

    /// An old type as the new side writes it, unless it uses a parameter that is gone.
    fn carried(&self, old: &Type, places: &Places) -> Option<Type> {
        let slot = match old.slot {
            Some(slot @ Slot::Inner(_)) => Some(places.iter().find(|it| it[0] == slot)?[1]),
            other => other,
        };
        let head = match &old.head {
            Head::Own(path) if !self.successors[path].contains(path) => {
                Head::Own(self.successors[path].first().unwrap_or(path).clone())
            }
            other => other.clone(),
        };
        let parts = old.parts.iter().map(|part| self.carried(part, places));
        let parts = parts.collect::<Option<_>>()?;
        Some(Type { head, parts, slot })
    }
}

impl Api {
    /// Some conditions and those that follow from them, all normalised.
    fn implied_by(&self, conditions: &[Condition]) -> Vec<Condition> {
        let mut found = Vec::new();
        let mut pending = conditions.to_vec();
        while let Some(next) = pending.pop() {
            let condition = next.normalised();
            if found.contains(&condition) {
                continue;
            }
            let Condition { subject, bound } = &condition;
            let name = bound.std_name();
            let weaker = IMPLIED.iter().filter(|it| Some(it.0) == name);
            for name in weaker.flat_map(|it| it.1.split(' ')) {
                pending.push(Condition {
                    subject: subject.clone(),
                    bound: std_trait(name, bound.parts.clone()),
                });
            }
            if let (Some("From"), [source]) = (name, &bound.parts[..]) {
                pending.push(Condition {
                    subject: source.clone(),
                    bound: std_trait("Into", vec![subject.clone()]),
                });
            }
            pending.extend(self.supertraits(&condition));
            found.push(condition);
        }
        found
    }

    /// Those of a generic trait are left out, as its `bounds` mix them with those of its parameters.
    fn supertraits(&self, condition: &Condition) -> Vec<Condition> {
        let Head::Own(path) = &condition.bound.head else {
            return Vec::new();
        };
        let declared = self.definitions.get(path);
        let Some(declared) = declared.filter(|it| it.parameters.is_empty()) else {
            return Vec::new();
        };
        let is_on_self = |it: &&Condition| it.subject.head == Head::Parameter;
        let written = declared.conditions.iter().filter(is_on_self);
        // The others follow the subjects and bounds of the `where` clause.
        let is_listed = |it: &&Type| {
            let mut conditions = declared.conditions.iter();
            it.head != Head::Parameter && !conditions.any(|c| c.subject == **it || c.bound == **it)
        };
        let listed = declared.bounds.iter().filter(is_listed);
        let all = listed.chain(written.map(|it| &it.bound));
        Vec::from_iter(all.map(|bound| Condition {
            subject: condition.subject.clone(),
            bound: with_self(bound, &condition.subject),
        }))
    }

    /// Whether a bound may give a literal another type than its default. `remains` tells the
    /// supertraits that the new side still asks for.
    fn may_steer(
        &self,
        condition: &Condition,
        remains: &dyn Fn(&Condition) -> bool,
        depth: usize,
    ) -> bool {
        let bound = condition.normalised().bound;
        let is_text = |it: &Type| matches!(pointee(it).0, Head::Primitive(name) if name == "str" || name == "Path");
        if !bound.parts.iter().all(is_text) {
            return true;
        }
        let Head::Own(path) = &bound.head else {
            // The impls of other crates' traits are not known.
            return !bound
                .std_name()
                .is_some_and(|it| is_among(it, NEUTRAL) || is_among(it, OPERATORS));
        };
        if depth == 0 {
            return true;
        }
        let is_its = |it: &&Impl| {
            it.implemented
                .as_ref()
                .is_some_and(|it| it.head == bound.head)
        };
        let impls = Vec::from_iter(self.impls.iter().filter(is_its));
        let mut inherited = self.supertraits(condition).into_iter();
        let mut nested = impls.iter().flat_map(|it| &it.conditions);
        let is_other = |it: &&Condition| !matches!(&it.bound.head, Head::Own(own) if own == path);
        impls.iter().any(|it| favours_a_number(it, &impls))
            || inherited.any(|it| !remains(&it) && self.may_steer(&it, remains, depth - 1))
            || nested.any(|it| is_other(&it) && self.may_steer(it, &|_| false, depth - 1))
    }
}

impl Condition {
    fn slots(&self) -> Vec<Slot> {
        [self.subject.slots(), self.bound.slots()].concat()
    }

    /// Names a trait of std by its name alone, and leaves out the operands that are the subject.
    fn normalised(&self) -> Condition {
        let mut normal = self.clone();
        let Some(name) = self.bound.std_name() else {
            return normal;
        };
        let parts = self.bound.parts.iter();
        let given = parts.skip_while(|it| is_among(name, OPERATORS) && **it == self.subject);
        // Several of std's modules have a `Write`.
        if name != "Write" {
            normal.bound = std_trait(name, given.cloned().collect());
        }
        normal
    }
}

/// Whether an impl is for a number type, and none like it is for the type that literals have by default.
fn favours_a_number(block: &Impl, impls: &[&Impl]) -> bool {
    let mut parts = block.header().flat_map(Type::all);
    if parts.any(|it| matches!(it.head, Head::ForeignAlias(_))) {
        return true;
    }
    LITERAL_TYPES.iter().any(|(default, others)| {
        let is_other = |name: &str| is_among(name, others);
        let is_number = |name: &str| name == *default || is_other(name);
        let is_for_default = |it: &&Impl| {
            it.outline(is_number) == block.outline(is_number) && !it.primitives().any(is_other)
        };
        // With two numbers in a header, a caller's other arguments can decide which impl fits.
        let count = block.primitives().filter(|it| is_number(it)).count();
        block.primitives().any(is_other) && (count > 1 || !impls.iter().any(is_for_default))
    })
}

/// Pairs two functions' own parameters by where their inputs use them, and the rest in their order.
fn places([old, new]: [&Signature; 2]) -> Places {
    let places = RefCell::new(Places::new());
    let reworked = RefCell::new([Vec::new(), Vec::new()]);
    for ((_, before), (_, after)) in old.inputs.iter().zip(&new.inputs) {
        any_leaves([before, after], &|before, after| {
            if let (Some(a @ Slot::Inner(_)), Some(b @ Slot::Inner(_))) = (before.slot, after.slot)
            {
                places.borrow_mut().push([a, b]);
            } else if is_moved(before, after) {
                reworked.borrow_mut()[0].extend(before.slot);
                reworked.borrow_mut()[1].extend(after.slot);
            }
            false
        });
    }
    let mut places = places.into_inner();
    let reworked = reworked.into_inner();
    let [before, after] = [0, 1].map(|side| {
        let slots = (0..[old, new][side].parameters.len()).map(Slot::Inner);
        let is_placed = |slot: &Slot| places.iter().any(|it| it[side] == *slot);
        Vec::from_iter(slots.filter(|it| !is_placed(it) && !reworked[side].contains(it)))
    });
    places.extend(before.into_iter().zip(after).map(<[Slot; 2]>::from));
    places
}

/// The first shift, if every candidate has one.
fn first_if_all(shifts: impl Iterator<Item = Option<Shift>>) -> Option<Shift> {
    shifts.collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn with_self(written: &Type, subject: &Type) -> Type {
    if written.head == Head::Parameter && written.slot.is_none() {
        return subject.clone();
    }
    let parts = written.parts.iter().map(|part| with_self(part, subject));
    Type::new(written.head.clone(), parts.collect())
}

fn std_trait(name: &str, arguments: Vec<Type>) -> Type {
    Type::new(Head::Foreign(vec!["std".into(), name.into()]), arguments)
}

fn is_among(name: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|it| it == name)
}
