//! Follows a change from the item that it is in to the items that name that one.

use super::{Judge, place};
use crate::diff::condition::Condition;
use crate::diff::findings::{Place, Reason};
use crate::diff::item::{Item, ItemKind};
use crate::diff::tokens::{Name, each_level};
use std::collections::{HashMap, HashSet};
use veq_core::Side;

/// The words before a name that a macro call may declare.
const DECLARING: [&str; 7] = ["const", "enum", "fn", "ref", "static", "struct", "type"];
/// A search for an old user that meets this many new items takes it that there is one.
const SEARCH_LIMIT: usize = 256;

impl Judge<'_> {
    /// The functions of the new side that have a user with no verdict, directly or through
    /// private code. Each is given as its first and last place.
    pub fn exposed(&self, is_skipped: &dyn Fn(&Condition) -> bool) -> Vec<[Place; 2]> {
        let items = self.sides[1].items;
        let mut named: HashMap<&Name, Vec<usize>> = HashMap::new();
        let mut pending: Vec<&Name> = Vec::new();
        for (number, item) in items.iter().enumerate() {
            let is_exported = self.is_exported(Side::New, number);
            let has_verdict = self.has_verdict(Side::New, number);
            if !(is_exported && has_verdict) && self.is_active(Side::New, number) {
                named.entry(&item.name).or_default().push(number);
            }
            let is_unanswered = item.kind != ItemKind::Macro && self.is_unanswered(number);
            for mention in item
                .contents
                .mentions
                .iter()
                .filter(|_| self.is_old(number))
            {
                let is_active = mention.condition.holds(self.options[1]);
                let counts = is_unanswered || !is_active;
                if counts && mention.name != item.name && !is_skipped(&mention.condition) {
                    pending.push(&mention.name);
                }
            }
        }
        let mut exposed = Vec::new();
        while let Some(name) = pending.pop() {
            for number in named.remove(name).unwrap_or_default() {
                let item = &items[number];
                pending.extend(item.contents.mentions.iter().map(|mention| &mention.name));
                if item.kind == ItemKind::Function {
                    exposed.push([item.start, item.end].map(|point| place(item, point)));
                }
            }
        }
        exposed
    }

    /// Whether an item that is not new names it where it is compiled.
    pub(super) fn has_old_user(&self, side: Side, number: usize) -> bool {
        let item = self.item(side, number);
        let index = &self.sides[side as usize];
        let mut pending = vec![item];
        let mut seen = HashSet::from([number]);
        while let Some(used) = pending.pop() {
            for &(user, _) in index.users(&used.name) {
                if !may_use(&index.items[user], used) || !seen.insert(user) {
                    continue;
                }
                if side == Side::Old || self.is_old(user) || seen.len() > SEARCH_LIMIT {
                    return true;
                }
                pending.push(&index.items[user]);
            }
        }
        false
    }

    /// Follows the changes that have no verdict of their own, until each user has one.
    pub(super) fn ask_users(&mut self) {
        let mut seen: HashSet<usize> = self.delegated.iter().copied().collect();
        let mut pending = Vec::from_iter(self.delegated.iter().map(|&cause| (cause, cause)));
        let mut asked = HashSet::new();
        while let Some((number, cause)) = pending.pop() {
            let used = self.item(Side::New, number);
            let owner = used.owner.as_ref().map(|owner| &owner.name);
            for name in names_of(used) {
                if !asked.insert((name, owner)) {
                    continue;
                }
                for (user, condition) in self.sides[1].users(name).to_vec() {
                    let item = self.item(Side::New, user);
                    if user == number || !may_use(item, used) {
                        continue;
                    }
                    if let Some(reason) = self.unanswered_use(user, number, condition) {
                        let cause = self.item(Side::New, cause);
                        self.note(Side::New, cause, cause.start, reason);
                    } else if !self.has_verdict(Side::New, user) && seen.insert(user) {
                        pending.push((user, cause));
                    }
                }
            }
        }
    }

    fn unanswered_use(&self, user: usize, used: usize, condition: &Condition) -> Option<Reason> {
        let item = self.item(Side::New, user);
        if !self.is_old(user) || self.sides[1].is_dead(user) {
            return None;
        }
        if !condition.holds(self.options[1]) {
            return Some(Reason::InactiveUser(condition.clone()));
        }
        // Where other crates expand a macro, it can name only what is exported.
        let can_name = item.kind != ItemKind::Macro || self.is_exported(Side::New, used);
        if can_name && self.is_unanswered(user) {
            return Some(Reason::User(item.path()));
        }
        None
    }

    /// Whether an item of the new side is code that others can use, and that the comparison omits.
    fn is_unanswered(&self, new: usize) -> bool {
        let kind = self.item(Side::New, new).kind;
        !matches!(kind, ItemKind::Declaration | ItemKind::Call)
            && self.is_exported(Side::New, new)
            && !self.has_verdict(Side::New, new)
            && self.earlier[new].is_some_and(|old| !self.is_private(old))
    }
}

/// A member's name is too common to go by, so its user must also name its type or trait.
fn may_use(user: &Item, used: &Item) -> bool {
    let Some(owner) = used.owner.as_ref().filter(|owner| !owner.name.is_empty()) else {
        return true;
    };
    used.kind == ItemKind::Value
        || user.mentions(&owner.name)
        || owner
            .trait_name
            .as_ref()
            .is_some_and(|it| user.mentions(it))
}

/// The names by which other code uses it.
fn names_of(item: &Item) -> Vec<&str> {
    if item.kind != ItemKind::Call {
        return vec![&item.name];
    }
    let mut names = Vec::new();
    each_level(&item.tokens, &mut |level| {
        let declared = level.windows(2).filter(|it| it[0].is_any(&DECLARING));
        let names_only = declared.filter(|it| !it[1].is_any(&DECLARING) && !it[1].is("mut"));
        names.extend(names_only.map(|pair| &*pair[1].text));
    });
    names
}
