//! Changes after which `value.name()` may call another method.
//!
//! rustc takes the first method whose receiver fits, as it borrows and then dereferences the value.
//! An inherent method comes before a trait's only if their receivers are alike.

use super::compare::{Comparison, Loss, Lost, behind_pointers};
use super::{Api, Head, Impl, Reach, Shift, Signature, Type};
use std::collections::HashMap;

/// std's traits whose methods callers do not call by name, or whose results are no outcome.
const UNCALLED: [&str; 6] = ["Debug", "Deref", "DerefMut", "Drop", "Eq", "Hash"];

/// The methods that std's blanket impls give to types. rustdoc's copies of those impls are not read.
const BLANKET_METHODS: [&str; 9] = [
    "borrow",
    "borrow_mut",
    "clone_into",
    "into",
    "into_iter",
    "to_owned",
    "to_string",
    "try_into",
    "type_id",
];

/// The same for their functions without a receiver.
const BLANKET_FUNCTIONS: [&str; 2] = ["from", "try_from"];

/// How many `Deref` impls are followed.
const DEPTH_LIMIT: usize = 8;

/// A method that callers can call on a value of an impl's type.
#[derive(Clone, Copy)]
struct Method<'a> {
    name: &'a str,
    block: &'a Impl,
    /// rustdoc does not give that of a default method in another crate's trait.
    receiver: Option<&'a Type>,
}

impl Comparison<'_> {
    pub(super) fn find_rival_methods(&mut self, public: &Reach) {
        let [old, new] = self.sides;
        let mut before: HashMap<&str, Vec<Method>> = HashMap::new();
        for method in old.methods(public) {
            before.entry(method.name).or_default().push(method);
        }
        let mut reported: Vec<&Impl> = Vec::new();
        for method in new.methods(public) {
            let namesakes = before.get(method.name).map_or(&[][..], Vec::as_slice);
            let is_reported = reported.iter().any(|it| std::ptr::eq(*it, method.block));
            if is_reported || !self.may_take_calls(method, namesakes) {
                continue;
            }
            let Impl { self_type, .. } = method.block;
            let is_inherent = method.block.implemented.is_none();
            if !is_inherent {
                reported.push(method.block);
            }
            let item = self_type.own_paths().next();
            self.losses.push(Loss {
                name: format!("{self_type}::{}", method.name),
                item: item.cloned().unwrap_or_default(),
                member: is_inherent.then(|| method.name.into()),
                what: Lost::Shifted(Shift::RivalMethod),
            });
        }
    }

    /// An inherent function comes before a trait's in a path such as `Type::try_from`.
    pub(super) fn find_hidden_conversions(&mut self, public: &Reach) {
        let [old, new] = self.sides.map(|side| {
            let inherent = side
                .impls
                .iter()
                .filter(|it| it.implemented.is_none() && public.has_impl(it));
            let members = inherent
                .flat_map(|block| block.members.iter().map(move |it| (&block.self_type, it)));
            Vec::from_iter(
                members
                    .filter(|(_, it)| it.public && BLANKET_FUNCTIONS.contains(&it.name.as_str())),
            )
        });
        for (own_type, member) in new {
            if !old
                .iter()
                .any(|it| it.0.head == own_type.head && it.1.name == member.name)
            {
                self.losses.push(Loss {
                    name: format!("{own_type}::{}", member.name),
                    item: own_type.own_paths().next().cloned().unwrap_or_default(),
                    member: Some(member.name.clone()),
                    what: Lost::Shifted(Shift::RivalMethod),
                });
            }
        }
    }

    /// Whether a method of the new side may get calls that one of the old side got, or lose its own.
    fn may_take_calls(&self, method: Method, namesakes: &[Method]) -> bool {
        let own_type = &method.block.self_type;
        let (same, rivals): (Vec<&Method>, Vec<_>) = (namesakes.iter())
            .filter(|it| self.may_overlap(&it.block.self_type, own_type))
            .partition(|it| it.block.trait_name() == method.block.trait_name());
        let is_on_one_type = |it: &&&Method| it.block.self_type.head == own_type.head;
        let earlier = Vec::from_iter(same.iter().filter(is_on_one_type));
        if !earlier.is_empty() {
            let alike = Vec::from_iter(
                earlier
                    .iter()
                    .filter(|it| self.cover_alike([it.block, method.block])),
            );
            if alike.iter().any(|it| it.borrows_as(method) != Some(false)) {
                return false;
            }
            let is_replaced = !alike.is_empty() || earlier.iter().any(|it| !self.is_kept(it.block));
            if is_replaced && self.has_neighbours(method, namesakes) {
                return true;
            }
            if !alike.is_empty() {
                // `self`, `&self` and `&mut self` are all tried before `Deref` is followed.
                let is_plain = method.is_plain() && alike.iter().all(|it| it.is_plain());
                return !rivals.is_empty()
                    || method.may_hide_blanket()
                    || !is_plain && self.may_be_behind_deref(method, namesakes);
            }
            // Some types gain or lose it, as its impl has other arguments or bounds.
        }
        let is_inherent = method.block.implemented.is_none();
        let is_beaten = |rival: &&Method| is_inherent || rival.borrows_as(method) != Some(true);
        rivals.iter().any(is_beaten)
            || method.may_hide_blanket()
            || method.is_of_foreign_trait()
                && method.name == "clone"
                && self.has_telling_copies(own_type)
            || self.takes_iteration(method.block)
            || self.may_be_behind_deref(method, namesakes)
    }

    /// Whether the new side has an impl of the same trait for the same types.
    fn is_kept(&self, block: &Impl) -> bool {
        let mut others = self.sides[1].impls.iter();
        others.any(|it| it.trait_name() == block.trait_name() && self.cover_alike([block, it]))
    }

    /// Whether a pointer to the method's type, or what that points to, may have a method of its name.
    fn has_neighbours(&self, method: Method, namesakes: &[Method]) -> bool {
        let own_type = &method.block.self_type;
        let is_neighbour = |it: &Method| {
            let other = &it.block.self_type;
            other.head != own_type.head
                && !matches!((&other.head, &own_type.head), (Head::Own(_), Head::Own(_)))
                && self.agree(other, own_type)
        };
        !matches!(behind_pointers(own_type).head, Head::Own(_))
            || namesakes.iter().any(is_neighbour)
    }

    /// Whether it gives a type the `into_iter` that only a reference to the type had.
    fn takes_iteration(&self, block: &Impl) -> bool {
        let is_of =
            |block: &Impl, names: &[&str]| block.std_trait().is_some_and(|it| names.contains(&it));
        let iterating = ["Iterator", "IntoIterator"];
        let before = || self.sides[0].impls.iter();
        let is_same = |it: &Type| it.head == block.self_type.head;
        is_of(block, &iterating)
            && !before().any(|it| is_of(it, &iterating) && is_same(&it.self_type))
            && before().any(|it| {
                is_of(it, &["IntoIterator"])
                    && it.self_type.is_reference()
                    && it.self_type.parts.iter().any(is_same)
            })
    }

    /// Whether callers could tell a copy of the value from the copy of a reference that `clone` gave them.
    fn has_telling_copies(&self, cloned: &Type) -> bool {
        let Head::Own(path) = &cloned.head else {
            return false;
        };
        !self.frozen[0].contains(path) || !self.sides[0].inert_types().contains(path)
    }

    fn may_overlap(&self, old: &Type, new: &Type) -> bool {
        let is_blanket = [old, new].iter().any(|it| it.head == Head::Parameter);
        is_blanket || old.head == new.head && self.agree(old, new)
    }

    /// The methods of other crates' types are not known, so they may have any name.
    fn may_be_behind_deref(&self, method: Method, namesakes: &[Method]) -> bool {
        let trait_head = method.block.implemented.as_ref().map(|it| &it.head);
        let mut head = &method.block.self_type.head;
        for _ in 0..DEPTH_LIMIT {
            let Some(target) = self.sides[0].deref_target(head) else {
                return false;
            };
            head = &target.head;
            // std's blanket impls give a type methods that no impl lists.
            let is_unknown =
                !matches!(head, Head::Own(_)) || matches!(trait_head, Some(Head::Foreign(_)));
            if is_unknown || namesakes.iter().any(|it| it.block.self_type.head == *head) {
                return true;
            }
        }
        true
    }
}

impl Method<'_> {
    fn is_of_foreign_trait(self) -> bool {
        let implemented = self.block.implemented.as_ref();
        implemented.is_some_and(|it| matches!(it.head, Head::Foreign(_)))
    }

    fn may_hide_blanket(self) -> bool {
        !self.is_of_foreign_trait() && BLANKET_METHODS.contains(&self.name)
    }

    /// Whether its receiver is `Self` or a reference, and no other pointer.
    fn is_plain(self) -> bool {
        self.receiver
            .is_none_or(|it| !matches!(it.head, Head::Foreign(_)))
    }

    /// Whether both take `self`, both `&self` or both `&mut self`.
    fn borrows_as(self, other: Method) -> Option<bool> {
        let borrow = |it: Method| {
            let receiver = it.receiver?;
            let is_self = receiver.head == Head::Parameter || *receiver == it.block.self_type;
            Some((!is_self).then(|| receiver.head.clone()))
        };
        Some(borrow(self)? == borrow(other)?)
    }
}

impl Api {
    /// Those of the types and traits that callers of the old side have.
    fn methods<'a>(&'a self, public: &'a Reach) -> impl Iterator<Item = Method<'a>> {
        let is_called = move |block: &&Impl| {
            !block.is_negative
                && public.has_impl(block)
                && block.std_trait().is_none_or(|it| !UNCALLED.contains(&it))
        };
        let blocks = self.impls.iter().filter(is_called);
        blocks.flat_map(|block| self.methods_of(block))
    }

    fn methods_of<'a>(&'a self, block: &'a Impl) -> Vec<Method<'a>> {
        let own_trait = match block.implemented.as_ref().map(|it| &it.head) {
            Some(Head::Own(path)) => self.definitions.get(path),
            _ => None,
        };
        let declared = own_trait.map_or(&block.members, |it| &it.members).iter();
        let visible = declared.filter(|it| it.public || block.implemented.is_some());
        let mut methods = Vec::from_iter(visible.filter_map(|member| {
            Some(Method {
                name: &member.name,
                block,
                receiver: Some(member.receiver()?),
            })
        }));
        let is_written = |name: &&String| block.members.iter().any(|it| it.name == **name);
        let inherited = block
            .provided
            .iter()
            .filter(|it| own_trait.is_none() && !is_written(it));
        methods.extend(inherited.map(|name| Method {
            name,
            block,
            receiver: None,
        }));
        methods
    }

    pub(super) fn deref_target(&self, head: &Head) -> Option<&Type> {
        let derefs = self
            .impls
            .iter()
            .filter(|block| block.self_type.head == *head && block.std_trait() == Some("Deref"));
        let mut members = derefs.flat_map(|block| &block.members);
        Some(&members.find(|it| it.name == "Target")?.output)
    }
}

impl Signature {
    pub(super) fn receiver(&self) -> Option<&Type> {
        let (name, receiver) = self.inputs.first()?;
        (name == "self").then_some(receiver)
    }
}
