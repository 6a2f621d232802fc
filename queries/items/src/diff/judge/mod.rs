//! The allow-list: why each changed item is answered for. What has no such reason is not checked.

mod exporters;
mod signs;
mod users;

use super::condition::Options;
use super::edits::edits;
use super::findings::{Answers, Place, Reason, Unchecked};
use super::index::{Index, is_entry_point};
use super::item::{GLOB, Item, ItemKind, Visibility};
use super::pairing::{Change, Pairing};
use super::tokens::{Name, Point};
use exporters::Exporters;
use signs::{has_derives, has_other_layout, helper_attributes, is_assembly, symbol};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use veq_core::Side;

/// The traits whose impls take effect in code that does not change to use them.
const IMPLICIT_TRAITS: [&str; 3] = ["Deref", "DerefMut", "Drop"];

pub struct Judge<'a> {
    sides: [Index<'a>; 2],
    /// Those of the old side.
    exporters: Exporters<'a>,
    options: [&'a Options; 2],
    pairing: &'a Pairing,
    answers: &'a Answers,
    compared: [Places<'a>; 2],
    private: Places<'a>,
    /// For each item of the new side, the old side's version of it.
    earlier: Vec<Option<usize>>,
    /// The names that unchanged items look up, with their modules.
    looked_up: HashSet<(&'a [Name], &'a Name)>,
    /// The items of the new side whose users must answer for them.
    delegated: Vec<usize>,
    found: Vec<Unchecked>,
}

type Places<'a> = BTreeSet<(&'a Path, Point)>;

impl<'a> Judge<'a> {
    pub fn new(
        sides: [Index<'a>; 2],
        options: [&'a Options; 2],
        pairing: &'a Pairing,
        answers: &'a Answers,
    ) -> Self {
        let places = |places: &'a Vec<Place>| {
            Places::from_iter(places.iter().map(|it| (&*it.file, (it.line, it.column))))
        };
        let mut earlier = vec![None; sides[1].items.len()];
        let edited = pairing.changes.iter().filter_map(|change| match change {
            Change::Edited(numbers) => Some(numbers),
            Change::Lone(..) => None,
        });
        for &[old, new] in edited.chain(&pairing.same) {
            earlier[new] = Some(old);
        }
        let mut looked_up = HashSet::new();
        for &[_, new] in &pairing.same {
            let item: &'a Item = &sides[1].items[new];
            let mentions = item.contents.mentions.iter().filter(|it| it.is_in_scope);
            looked_up.extend(mentions.map(|mention| (&item.module[..], &mention.name)));
        }
        Judge {
            exporters: Exporters::new(&sides[0]),
            sides,
            options,
            pairing,
            answers,
            compared: answers.compared.each_ref().map(places),
            private: places(&answers.private),
            earlier,
            looked_up,
            delegated: Vec::new(),
            found: Vec::new(),
        }
    }

    pub fn unchecked(&mut self) -> Vec<Unchecked> {
        for change in &self.pairing.changes {
            match *change {
                Change::Edited(numbers) => self.edited(numbers),
                Change::Lone(side, number) => self.lone(side, number),
            }
        }
        for &[old, new] in &self.pairing.same {
            let is_hidden = self.is_exported(Side::Old, old) && !self.is_exported(Side::New, new);
            if is_hidden && !self.is_active(Side::New, new) {
                self.note_inactive(Side::New, new);
            }
        }
        self.ask_users();
        std::mem::take(&mut self.found)
    }

    fn edited(&mut self, numbers: [usize; 2]) {
        let [old, new] = numbers;
        if self.sides[0].is_dead(old) && self.sides[1].is_dead(new) {
            return;
        }
        let items = [self.item(Side::Old, old), self.item(Side::New, new)];
        if items[1].kind == ItemKind::Import && !self.is_exported(Side::Old, old) {
            // It resolves as before. Whether it is there at all shows in its users.
            let [old, new] = items.map(|item| item.contents.segments.last().map(|it| it.hash));
            if old == new {
                return;
            }
        }
        let edits = edits(items, self.options);
        for (side, point, reason) in edits.hidden {
            self.note(side, items[side as usize], point, reason);
        }
        if edits.is_active
            && let Some(reason) = self.active_edit(numbers)
        {
            self.note(Side::New, items[1], items[1].start, reason);
        }
    }

    fn active_edit(&mut self, [old, new]: [usize; 2]) -> Option<Reason> {
        let items = [self.item(Side::Old, old), self.item(Side::New, new)];
        let item = items[1];
        let is_exported = self.is_exported(Side::Old, old);
        let has_verdict = self.has_verdict(Side::Old, old) || self.has_verdict(Side::New, new);
        match item.kind {
            ItemKind::Other => return Some(Reason::NoVerdict),
            _ if self.exporters.exports_macro(items[0]) => return Some(Reason::ExportedMacro),
            _ if symbol(items[0]).is_some_and(|it| symbol(item) != Some(it)) => {
                return Some(Reason::NoVerdict);
            }
            ItemKind::Call if is_assembly(item) => return Some(Reason::NoVerdict),
            ItemKind::Declaration if is_exported && has_other_layout(items) => {
                return Some(Reason::Layout);
            }
            ItemKind::Declaration => {
                let name = item.owner.as_ref().map_or(&item.name, |owner| &owner.name);
                let mut users = self.sides[1].users(name).iter();
                // An attribute such as serde's steers code that is not written out.
                let is_steered = helper_attributes(items[0]) != helper_attributes(items[1]);
                if has_verdict || !is_steered && users.any(|it| self.has_verdict(Side::New, it.0)) {
                    // An alias is a value of sorts, which code of other targets may depend on.
                    if item.tokens.first().is_some_and(|first| first.is("type"))
                        && item.owner.is_none()
                    {
                        self.delegated.push(new);
                    }
                    return None;
                }
                if is_exported && (is_steered || has_derives(item)) {
                    return Some(Reason::NoVerdict);
                }
            }
            ItemKind::Function | ItemKind::Value if has_verdict => return None,
            ItemKind::Function | ItemKind::Value if is_exported && !self.is_private(old) => {
                return Some(Reason::NoVerdict);
            }
            ItemKind::Import if item.visibility == Visibility::Private => return None,
            ItemKind::Import if is_exported && !self.is_export_answered(old) => {
                return Some(Reason::NoVerdict);
            }
            _ => {}
        }
        self.delegated.push(new);
        None
    }

    fn lone(&mut self, side: Side, number: usize) {
        let item = self.item(side, number);
        if !self.bears_on_others(side, number) {
            return;
        }
        if !self.is_active(side, number) {
            return self.note_inactive(side, number);
        }
        let is_exported = self.is_exported(side, number);
        let reason = match item.kind {
            ItemKind::Other => Some(Reason::NoVerdict),
            ItemKind::Call if is_assembly(item) => Some(Reason::NoVerdict),
            _ if side == Side::Old && self.exporters.exports_macro(item) => {
                Some(Reason::ExportedMacro)
            }
            _ if !is_exported || self.has_verdict(side, number) => None,
            _ if side == Side::Old && self.is_private(number) => None,
            // A constant that its trait has lost can only stop its users from compiling.
            ItemKind::Value if self.has_left_its_trait(side, item) => None,
            ItemKind::Function | ItemKind::Value if side == Side::Old => Some(Reason::NoVerdict),
            ItemKind::Function | ItemKind::Value if self.is_implicit(side, item) => {
                Some(Reason::NoVerdict)
            }
            _ => None,
        };
        if let Some(reason) = reason {
            return self.note(side, item, item.start, reason);
        }
        let mut segments = item.contents.segments.iter();
        let inactive = segments.find(|it| !it.condition.holds(self.options[side as usize]));
        // The callers of a new or removed helper show only its active part.
        if let Some(segment) = inactive
            && self.has_old_user(side, number)
        {
            let reason = Reason::Inactive(segment.condition.clone());
            self.note(side, item, segment.start, reason);
        }
    }

    /// Whether an item of one side alone can alter anything that both sides have.
    fn bears_on_others(&self, side: Side, number: usize) -> bool {
        let item = self.item(side, number);
        let was_exported = side == Side::Old && self.is_exported(side, number);
        match item.kind {
            ItemKind::Call | ItemKind::Other => true,
            ItemKind::Import => was_exported,
            _ if was_exported || self.is_implicit(side, item) => true,
            _ if item.implemented_trait().is_some() => side == Side::Old,
            _ if self.is_active(side, number) => true,
            _ if item.owner.is_none() && self.is_looked_up(item) => true,
            _ => self.has_old_user(side, number),
        }
    }

    fn has_left_its_trait(&self, side: Side, item: &Item) -> bool {
        let name = item.owner.as_ref().and_then(|it| it.trait_name.as_ref());
        side == Side::Old && name.is_some_and(|it| !self.sides[1].may_declare(it, &item.name))
    }

    fn is_looked_up(&self, item: &Item) -> bool {
        self.looked_up.contains(&(&item.module[..], &item.name))
    }

    /// Whether code that both sides have reaches it without naming it.
    fn is_implicit(&self, side: Side, item: &Item) -> bool {
        let other = &self.sides[side.other() as usize];
        let is_function = item.kind == ItemKind::Function;
        match item.owner.as_ref().zip(item.implemented_trait()) {
            Some((owner, name)) if IMPLICIT_TRAITS.contains(&&**name) => {
                other.has_type(&owner.name)
            }
            Some((owner, name)) => other.has_impl(owner) && other.may_declare(name, &item.name),
            None => is_entry_point(item) && !(is_function && item.has_attribute(&["no_mangle"])),
        }
    }

    fn is_old(&self, new: usize) -> bool {
        self.earlier[new].is_some()
    }

    /// Whether a verdict or a gap goes by the name that an old `pub use` gives.
    fn is_export_answered(&self, old: usize) -> bool {
        let name = &self.item(Side::Old, old).name;
        &**name == GLOB || self.answers.names.contains(&**name)
    }

    fn item(&self, side: Side, number: usize) -> &'a Item {
        &self.sides[side as usize].items[number]
    }

    fn is_active(&self, side: Side, number: usize) -> bool {
        let condition = &self.item(side, number).condition;
        condition.holds(self.options[side as usize])
    }

    fn is_exported(&self, side: Side, number: usize) -> bool {
        self.sides[side as usize].is_exported(self.item(side, number))
    }

    fn has_verdict(&self, side: Side, number: usize) -> bool {
        covers(&self.compared[side as usize], self.item(side, number))
    }

    /// Whether the comparison leaves an item of the old side to its callers.
    fn is_private(&self, old: usize) -> bool {
        covers(&self.private, self.item(Side::Old, old))
    }

    fn note_inactive(&mut self, side: Side, number: usize) {
        let item = self.item(side, number);
        let reason = Reason::Inactive(item.condition.clone());
        self.note(side, item, item.start, reason);
    }

    fn note(&mut self, side: Side, item: &Item, point: Point, reason: Reason) {
        self.found.push(Unchecked {
            name: item.path(),
            side,
            place: place(item, point),
            reason,
        });
    }
}

pub fn place(item: &Item, (line, column): Point) -> Place {
    Place {
        file: item.file.to_path_buf(),
        line,
        column,
    }
}

fn covers(places: &Places, item: &Item) -> bool {
    let range = (&*item.file, item.start)..=(&*item.file, item.end.max(item.start));
    places.range(range).next().is_some()
}
