//! Reports what the old side's callers can use and the new side's cannot, as gaps.

use super::{Matching, Pair, Sides, Unpaired};
use veq_build::source::Source;
use veq_build::source::adapter::{CONSTRUCTOR, GETTER};
use veq_core::Side;
use veq_db::settings::Rules;
use veq_items::api::{Loss, Lost, Shift};
use veq_items::syntax::functions::{Function, Origin};
use veq_items::syntax::items::{ItemPath, Kind, Position};
use veq_items::words::any_glob_matches;

pub fn add(matching: &mut Matching, sides: &Sides, losses: &[Loss], rules: &Rules) {
    for loss in losses {
        let is_left = |test: &dyn Fn(&Function) -> bool| {
            let mut unpaired = matching.unpaired.iter();
            unpaired.any(|(left, function)| left.side == Side::Old && test(function))
        };
        let is_adapter = matches!(loss.member.as_deref(), Some(CONSTRUCTOR | GETTER));
        let reason = match &loss.what {
            Lost::Path(_) if is_left(&|function| is_of(loss, function)) => continue,
            Lost::Impl {
                trait_name,
                has_written_methods: true,
            } if is_left(&|function| {
                function.trait_name.as_ref() == Some(trait_name)
                    && function.definition().is_none_or(|path| *path == loss.item)
            }) =>
            {
                continue;
            }
            Lost::Path(_) | Lost::Part | Lost::Impl { .. } => "not in new".into(),
            Lost::Shifted(Shift::RivalMethod) if matching.compares_with_hidden(loss) => continue,
            Lost::Shifted(Shift::Holder(_)) if is_adapter => continue,
            Lost::Shifted(Shift::AddedBound(_) | Shift::DroppedBound(_))
                if is_adapter || is_left(&|function| is_of(loss, function)) =>
            {
                continue;
            }
            Lost::Shifted(shift) => shift.to_string(),
            Lost::Redirected(paths) => redirection(paths),
            Lost::Retyped { kind, part, types } => {
                let what = match part {
                    Some(parameter) => format!("`{parameter}`"),
                    None if *kind == Kind::Function => "the result".into(),
                    None => "it".into(),
                };
                let [old, new] = types;
                let reason = match old == new {
                    true => format!("veq cannot tell whether {what} is the same `{old}` in new"),
                    false => format!("{what} has another type in new: `{new}`, not `{old}`"),
                };
                if is_adapter
                    || is_left(&|function| is_of(loss, function))
                    || matching.unpair(loss, part.is_none(), &reason)
                {
                    continue;
                }
                reason
            }
        };
        let position = position(sides.sources[0], &loss.item);
        matching.lose(loss.name.clone(), reason, position, rules);
    }
}

/// rustdoc leaves out `impl dyn Trait`, so its methods are known only as they are written. One that is
/// new, or has other types, may change what callers' code means.
pub fn add_of_trait_objects(matching: &mut Matching, sides: &Sides, rules: &Rules) {
    let [old, new] = sides.surfaces.map(|surface| {
        let functions = surface.functions.iter();
        Vec::from_iter(functions.filter(|it| {
            let is_inherent = it.owner.is_some() && it.trait_name.is_none();
            is_inherent && it.public && it.definition().is_none() && it.origin == Origin::Written
        }))
    });
    for method in new {
        let namesake = old.iter().find(|it| it.name == method.name);
        let reason = match namesake.map(|it| [&it.signature, &method.signature]) {
            None if method.signature.receiver.is_some() => Shift::RivalMethod.to_string(),
            Some([before, after])
                if before.argument_types != after.argument_types
                    || before.result.code != after.result.code =>
            {
                "its types are written in another way in new".into()
            }
            _ => continue,
        };
        let position = position(sides.sources[0], &method.module);
        matching.lose(method.name.clone(), reason, position, rules);
    }
}

/// The sides' declarations differ, and the compiler does not say what they mean on one.
pub fn add_unresolved(
    matching: &mut Matching,
    sides: &Sides,
    side: Side,
    why: &str,
    rules: &Rules,
) {
    let reason = format!("veq cannot tell what they lead to in {side}, as {why}");
    let position = position(sides.sources[0], &[]);
    matching.lose("public paths".into(), reason, position, rules);
}

pub fn redirection([old, new]: &[ItemPath; 2]) -> String {
    let [old, new] = [old, new].map(|path| path.join("::"));
    format!("it leads to `{old}` in old, and to `{new}` in new")
}

/// Where an item is declared, or else the start of the nearest module's file.
pub fn position(source: &Source, item: &[String]) -> Position {
    let name = item.join("::");
    let mut types = source.items.types.iter();
    if let Some(declared) = types.find(|declared| declared.path == item) {
        return declared.position.clone();
    }
    if let Some(function) = source.functions.iter().find(|it| it.name == name) {
        return function.signature.position.clone();
    }
    let modules = source.module_files.iter();
    let around = modules.filter(|(module, _)| item.starts_with(module));
    let nearest = around.max_by_key(|(module, _)| module.len());
    Position {
        file: nearest.map_or(&source.root, |(_, file)| file).clone(),
        line: 1,
        column: 1,
    }
}

/// Whether the loss is about this function of the old side.
fn is_of(loss: &Loss, function: &Function) -> bool {
    match &loss.member {
        None => function.owner.is_none() && function.name == loss.item.join("::"),
        Some(member) => {
            function.signature.name == *member && function.definition() == Some(&loss.item)
        }
    }
}

impl Matching {
    /// `Type::*` in `skip` covers the type too.
    pub(super) fn lose(&mut self, name: String, reason: String, position: Position, rules: &Rules) {
        let is_skipped = [&name, &format!("{name}::")]
            .iter()
            .any(|name| any_glob_matches(&rules.skip, name));
        let unpaired = Unpaired {
            name,
            side: Side::Old,
            reason: if is_skipped {
                "listed in `skip`".into()
            } else {
                reason
            },
            is_gap: !is_skipped,
        };
        self.lost.push((unpaired, position));
    }

    /// Whether a new inherent method is paired with the method that it hides.
    fn compares_with_hidden(&self, loss: &Loss) -> bool {
        self.pairs.iter().any(|pair| {
            let [old, new] = &pair.functions;
            let is_hidden = old.origin == Origin::Hidden || old.trait_name.is_some();
            loss.member.is_some() && is_of(loss, new) && new.trait_name.is_none() && is_hidden
        })
    }

    /// Takes apart the pairs of a function whose types have changed. Says whether that is the end of
    /// it, which it is not if the loss fits no function, or several.
    fn unpair(&mut self, loss: &Loss, is_result: bool, reason: &str) -> bool {
        let is_its = |pair: &Pair| {
            let [old, _] = &pair.functions;
            is_of(loss, old) && (!old.is_redirected || pair.name == loss.name)
        };
        let mut pairs = self.pairs.iter().filter(|pair| is_its(pair));
        let Some(first) = pairs.next() else {
            return false;
        };
        let place = &first.functions[0].signature.position;
        if pairs.any(|other| other.functions[0].signature.position != *place) {
            return false;
        }
        // An iterator is compared by its items.
        if is_result && first.drains() {
            return true;
        }
        let parted: Vec<Pair> = self.pairs.extract_if(.., |pair| is_its(pair)).collect();
        for Pair {
            name, functions, ..
        } in parted
        {
            if functions[0].reserve.is_none() {
                self.leave(name, Side::Old, &functions[0], reason, true);
            }
        }
        true
    }
}
