//! Guesses how a loop of one side keeps step with a loop of the other.

use super::ranges;
use super::scalars::is_flag;
use super::survey::Survey;
use veq_core::Side;
use veq_kernel::machine::summary::{Kind, Variable};
use veq_kernel::rules::induction::{Alignment, Coupling, Loops, MAX_SPAN, Pace, Role};
use veq_terms::{Model, Term, Terms};

/// With more pairs of loops than this, only those in the same position are tried.
const MAX_PAIRS: usize = 9;

/// Each way in which two loops may keep step, among those directly inside one of each side.
pub fn guess(
    terms: &mut Terms,
    loops: &Loops,
    surveys: &[Survey],
    around: [Option<usize>; 2],
) -> Vec<Coupling> {
    let mut couplings = Vec::new();
    let [old, new] = [Side::Old, Side::New].map(|side| {
        Vec::from_iter(surveys.iter().filter(|survey| {
            let summary = &loops.all[survey.id];
            summary.side == side && summary.parent == around[side as usize] && !summary.is_clause
        }))
    });
    for (first, a) in old.iter().enumerate() {
        for (second, b) in new.iter().enumerate() {
            if old.len() * new.len() > MAX_PAIRS && first != second {
                continue;
            }
            for (leader, alignment) in alignments(terms, loops, a, b) {
                let claims = relations(
                    terms,
                    loops,
                    leader,
                    &surveys[alignment.follower],
                    &alignment,
                );
                let mut inner = Vec::new();
                if alignment.pace == Pace::LOCKSTEP {
                    inner = guess(terms, loops, surveys, [Some(a.id), Some(b.id)]);
                }
                couplings.push(Coupling {
                    leader: leader.id,
                    alignment,
                    claims,
                    inner,
                });
            }
        }
    }
    couplings
}

/// Two loops are lined up by where they read one list, and otherwise go in lockstep. Within other
/// loops the old side leads, as it does around them.
fn alignments<'a>(
    terms: &mut Terms,
    loops: &Loops,
    old: &'a Survey,
    new: &'a Survey,
) -> Vec<(&'a Survey, Alignment)> {
    let is_outermost = loops.all[old.id].parent.is_none();
    let is_narrow = terms.width(loops.all[old.id].leaf) < 64;
    let mut orders = [(old, new), (new, old)]
        .into_iter()
        .take(if is_outermost { 2 } else { 1 });
    let found = orders.find_map(|(leader, follower)| {
        let pace = pace(terms, loops, leader, follower).filter(|_| is_narrow)?;
        Some((
            leader,
            Alignment {
                follower: follower.id,
                pace,
            },
        ))
    });
    let lockstep = (
        old,
        Alignment {
            follower: new.id,
            pace: Pace::LOCKSTEP,
        },
    );
    match found {
        Some((
            _,
            Alignment {
                pace: Pace::LOCKSTEP,
                ..
            },
        ))
        | None => vec![lockstep],
        Some(
            found @ (
                _,
                Alignment {
                    pace: Pace::Linear { span: 1, .. },
                    ..
                },
            ),
        ) => vec![lockstep, found],
        Some(found) => vec![found],
    }
}

fn pace(terms: &mut Terms, loops: &Loops, leader: &Survey, follower: &Survey) -> Option<Pace> {
    let value = |terms: &Terms, term| Model::new().eval(terms, term) as i64;
    let firsts = |list| {
        [leader, follower].map(|survey| {
            survey
                .places_in(loops, terms, list)
                .into_iter()
                .min_by_key(|&offset| value(terms, offset))
        })
    };
    let [ahead, behind] = (0..loops.lists)
        .map(firsts)
        .find(|firsts| !firsts.contains(&None))?;

    let (ahead, behind) = (ahead?, follower.line(loops, terms, behind?)?);
    let Some(ahead) = leader.line(loops, terms, ahead) else {
        return Some(Pace::Varying(behind.solve(terms, ahead)));
    };
    let lead = value(terms, ahead.start).wrapping_sub(value(terms, behind.start));
    let span = u64::try_from(ahead.stride / behind.stride).ok()?;
    let shift = u64::try_from(lead / behind.stride).ok()?;
    (ahead.stride % behind.stride == 0 && span.max(shift) <= MAX_SPAN)
        .then_some(Pace::Linear { span, shift })
}

/// Guesses that relate the two loops' variables.
fn relations(
    terms: &mut Terms,
    loops: &Loops,
    leader: &Survey,
    follower: &Survey,
    alignment: &Alignment,
) -> Vec<Term> {
    let point = alignment.follower_at(loops, terms, &loops.last(leader.id));
    let (own, mut guesses) = (&loops.all[leader.id].variables, Vec::new());
    let bounds = ranges::bounds(terms, loops, leader);
    // One side may keep in a variable what the other reads back from its array.
    let [scalars, others] = [leader, follower].map(|survey| {
        Vec::from_iter(
            loops.all[survey.id]
                .scalars()
                .map(|variable| variable.current),
        )
    });
    let [elements, other_elements] = [leader, follower].map(|survey| {
        let reads = survey
            .reads
            .iter()
            .filter(|read| matches!(read.role, Role::State(id, _) if id == survey.id));
        Vec::from_iter(reads.map(|read| read.term))
    });
    for (own, others) in [(scalars, other_elements), (elements, others)] {
        for other in loops.all_at(terms, &point, &others, &[]) {
            for &own in &own {
                guesses
                    .extend((terms.width(own) == terms.width(other)).then(|| terms.eq(own, other)));
            }
        }
    }
    for other in &loops.all[alignment.follower].variables {
        let (value, first) = (
            loops.at(terms, &point, other.current),
            loops.at(terms, &point.split().0, other.initial),
        );
        let width = terms.width(value);
        for variable in own {
            let mut equalities = match (&variable.kind, &other.kind) {
                (Kind::Cursor, Kind::Cursor) => Vec::new(),
                (&Kind::Array { unit, .. }, Kind::Array { .. })
                    if terms.width(variable.current) == width =>
                {
                    let (same, index) = (
                        terms.eq(variable.current, value),
                        ranges::index(terms, loops, unit),
                    );
                    let ranges =
                        Vec::from_iter(bounds.iter().map(|&[bound, _]| terms.ult(index, bound)));
                    ranges
                        .into_iter()
                        .chain([Term::TRUE])
                        .map(|range| terms.implies(range, same))
                        .collect()
                }
                (Kind::Array { .. }, _) | (_, Kind::Array { .. }) => Vec::new(),
                _ => {
                    let are_flags = is_flag(terms, variable) && is_flag(terms, other);
                    scalar_relations(terms, variable, [value, first], are_flags)
                }
            };
            // The bits of an undefined value mean nothing.
            let undefined = [
                variable.undefined,
                other.undefined.map(|flag| loops.at(terms, &point, flag)),
            ];
            let undefined = terms.any(undefined.into_iter().flatten());
            equalities
                .iter_mut()
                .for_each(|equality| *equality = terms.or(undefined, *equality));
            guesses.append(&mut equalities);
        }
        let lanes = loops.all[leader.id]
            .scalars()
            .map(|variable| variable.current);
        let lanes = Vec::from_iter(lanes.filter(|&lane| terms.width(lane) == width));
        if alignment.linear().is_some_and(|(span, _)| span > 1)
            && matches!(other.kind, Kind::Scalar(_))
        {
            for combine in [
                Terms::add,
                Terms::xor,
                Terms::or,
                Terms::and,
                Terms::umax,
                Terms::umin,
            ] {
                let total = lanes.iter().copied().reduce(|a, b| combine(terms, a, b));
                guesses.extend(total.map(|total| terms.eq(total, value)));
            }
        }
    }
    guesses
}

fn scalar_relations(
    terms: &mut Terms,
    variable: &Variable,
    [value, first]: [Term; 2],
    are_flags: bool,
) -> Vec<Term> {
    let widths = [variable.current, value].map(|term| terms.width(term));
    let (width, mut guesses) = (widths[0].max(widths[1]), Vec::new());
    if are_flags {
        let [a, b] = [variable.current, value].map(|flag| terms.is_zero(flag));
        guesses.extend([terms.eq(a, b), terms.ne(a, b)]);
    }
    for extend in [Terms::zext, Terms::sext] {
        let [a, b] = [variable.current, value].map(|term| extend(terms, term, width));
        guesses.push(terms.eq(a, b));
    }
    if widths[0] == widths[1] && !are_flags {
        for combine in [Terms::sub, Terms::add, Terms::xor] {
            let (now, then) = (
                combine(terms, variable.current, value),
                combine(terms, variable.initial, first),
            );
            guesses.extend((terms.as_const(then) != Some(0)).then(|| terms.eq(now, then)));
        }
    }
    guesses
}
