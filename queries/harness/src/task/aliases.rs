//! Picks the instances of a generic impl that are checked: the aliases that meet its bounds, and if
//! none does, or callers have others, the one with arguments that veq chose.

use crate::code::SideCode;
use crate::matching::Pair;
use std::collections::HashSet;
use veq_build::piece::Role;
use veq_items::syntax::functions::Origin;

const NO_SUCH_METHOD: &str = "[E0599]";
/// The codes of rustc's errors for a bound that is not met.
const UNMET_BOUND: [&str; 2] = [NO_SUCH_METHOD, "[E0277]"];
/// Those for a path, a method, or the type that it is called on, that is not there.
const ABSENT: [&str; 5] = [NO_SUCH_METHOD, "[E0412]", "[E0425]", "[E0432]", "[E0433]"];

/// The names of the pairs whose method another pair answers for, or that the old side turns out to lack.
pub fn needless<'a>(pairs: &[&'a Pair], code: [&SideCode; 2]) -> HashSet<&'a str> {
    let method = |pair: &'a Pair| {
        let function = &pair.functions[0];
        let header = function.header.as_ref();
        let position = &function.signature.position;
        (
            function.definition(),
            header.and_then(|header| header.trait_text.as_ref()),
            &function.signature.name,
            (&position.file, position.line, position.column),
        )
    };
    let is_of_alias = |pair: &&Pair| pair.functions.iter().all(|it| it.is_of_alias());
    let is_reserve = |pair: &&Pair| pair.functions.iter().all(|it| it.reserve.is_some());
    let is_inapplicable = |pair: &&Pair| {
        code.iter().all(|code| {
            let message = code.rejection(&Role::Call(pair.name.clone()));
            message.is_some_and(|message| UNMET_BOUND.iter().any(|it| message.ends_with(it)))
        })
    };
    let aliased = pairs
        .iter()
        .copied()
        .filter(|it| it.step.is_none())
        .filter(is_of_alias);
    let (inapplicable, applicable): (Vec<_>, Vec<_>) = aliased.partition(is_inapplicable);
    let mut answered: HashSet<_> = applicable.into_iter().map(method).collect();
    let reserves = pairs.iter().copied().filter(is_reserve);
    let (mut needless, needed): (Vec<_>, Vec<_>) = reserves.partition(|pair| {
        answered.contains(&method(pair)) && !pair.functions[0].is_beyond_aliases()
    });
    answered.extend(needed.into_iter().map(method));
    needless.extend((inapplicable.into_iter()).filter(|pair| answered.contains(&method(pair))));
    let hides_nothing = |pair: &&Pair| {
        let message = code[0].rejection(&Role::Call(pair.name.clone()));
        matches!(pair.functions[0].origin, Origin::Hidden | Origin::Globbed)
            && message.is_some_and(|message| ABSENT.iter().any(|it| message.ends_with(it)))
    };
    needless.extend(pairs.iter().copied().filter(hides_nothing));
    needless.into_iter().map(|pair| &pair.name[..]).collect()
}
