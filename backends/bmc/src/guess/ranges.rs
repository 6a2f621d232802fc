//! Guesses that something holds of every element in a range of an array.

use super::scalars::{is_flag, is_unset};
use super::survey::{Comparison, Survey};
use rustc_hash::{FxHashMap, FxHashSet};
use veq_kernel::machine::summary::{Kind, Variable};
use veq_kernel::rules::induction::{Line, Loops, Point, Read, Role, Summarised};
use veq_terms::{Term, Terms};

const MAX_BOUNDS: usize = 5;
const MAX_TESTS: usize = 6;
const MAX_FLAGS: usize = 2;
const MAX_GUESSES: usize = 600;

/// Guesses at what the arrays that a loop writes hold.
pub fn contents(terms: &mut Terms, loops: &Loops, survey: &Survey) -> Vec<Term> {
    let (summary, bounds, mut guesses) = (
        &loops.all[survey.id],
        bounds(terms, loops, survey),
        Vec::new(),
    );

    for variable in &summary.variables {
        let Kind::Array {
            unit,
            size,
            ref stores,
        } = variable.kind
        else {
            continue;
        };
        let lines = Vec::from_iter(
            stores
                .iter()
                .filter_map(|&store| survey.line(loops, terms, store)),
        );
        guesses.extend(
            lines
                .into_iter()
                .flat_map(|line| written(terms, loops, survey.id, variable, unit, line)),
        );
        let atom = match terms.width(variable.current) {
            1 => terms.not(variable.current),
            _ => terms.eq(variable.current, variable.initial),
        };
        let ranges = ranges(terms, loops, &bounds, unit, size);
        guesses.extend(ranges.into_iter().map(|range| terms.implies(range, atom)));
    }
    guesses
}

/// Guesses that a comparison, of the loop's own or of later code, comes out alike throughout a range.
pub fn tests(runs: &mut Summarised, loops: &Loops, survey: &Survey) -> Vec<Term> {
    let (summary, terms, mut guesses) = (&loops.all[survey.id], &mut *runs.terms, Vec::new());
    // That each earlier iteration went on is all there is to know of such a loop.
    if summary
        .variables
        .iter()
        .all(|variable| variable.kind == Kind::Cursor)
    {
        return guesses;
    }
    let (bounds, mut premises) = (bounds(terms, loops, survey), vec![Term::TRUE]);
    let flags = Vec::from_iter(
        summary
            .scalars()
            .filter(|variable| is_flag(terms, variable)),
    );
    premises.extend(
        flags
            .iter()
            .filter(|_| flags.len() <= MAX_FLAGS)
            .map(|flag| is_unset(terms, flag)),
    );
    let mut seen = FxHashSet::default();
    let tests = survey
        .tests
        .iter()
        .flat_map(|&test| at_probe(terms, loops, survey, test));
    for (test, read) in Vec::from_iter(tests.filter(|&(test, _)| seen.insert(test)).take(MAX_TESTS))
    {
        let size = match (
            read.role,
            loops.variable(read.role).map(|variable| &variable.kind),
        ) {
            (Role::List(index), _) => runs.input.lists[index].size(terms),
            (_, Some(&Kind::Array { size, .. })) => size,
            _ => continue,
        };
        let outcomes = test.outcomes(terms);
        for range in ranges(terms, loops, &bounds, read.unit, size) {
            for &premise in &premises {
                let both = terms.and(premise, range);
                guesses.extend(outcomes.iter().map(|&atom| terms.implies(both, atom)));
            }
        }
        guesses.extend(at_laggards(
            terms, loops, survey, &bounds, &outcomes, read.unit,
        ));
    }
    guesses.truncate(MAX_GUESSES);
    guesses
}

/// Guesses about the element at an index that lags behind the loop's cursor. Unlike a guess about the
/// range between the two, such a one brings that element into each question.
fn at_laggards(
    terms: &mut Terms,
    loops: &Loops,
    survey: &Survey,
    bounds: &[[Term; 2]],
    outcomes: &[Term],
    unit: usize,
) -> Vec<Term> {
    let (laggards, cursors): (Vec<Term>, Vec<Term>) = (bounds.iter())
        .map(|&[bound, _]| bound)
        .partition(|&bound| loops.has_state(terms, bound, survey.id));
    let (unit, mut guesses) = (terms.constant(64, unit as u128), Vec::new());
    for laggard in laggards {
        let there = FxHashMap::from_iter([(loops.probe, terms.mul(laggard, unit))]);
        for outcome in terms.substitute(outcomes, &there) {
            for &cursor in &cursors {
                let lags = terms.ult(laggard, cursor);
                guesses.push(terms.implies(lags, outcome));
            }
        }
    }
    guesses
}

/// The indices at which the part that a loop has dealt with may begin or end, each with its first
/// value.
pub fn bounds(terms: &mut Terms, loops: &Loops, survey: &Survey) -> Vec<[Term; 2]> {
    let (summary, one, mut bounds) = (&loops.all[survey.id], terms.constant(64, 1), Vec::new());
    let mut starts = Vec::new();
    for (offset, unit) in survey.frontiers(loops, terms) {
        let (unit, line) = (
            terms.constant(64, unit as u128),
            survey.line(loops, terms, offset),
        );
        let index = terms.udiv(offset, unit);
        let after = terms.add(index, one);
        match line {
            // Of the elements that one iteration deals with, the first is enough.
            Some(line)
                if line.stride.unsigned_abs() > 1
                    && starts.iter().any(|&other| line.follows(terms, other)) => {}
            Some(line) => bounds.push(if line.stride > 0 { index } else { after }),
            None => bounds.extend([index, after]),
        }
        starts.extend(line);
    }
    let is_index =
        |variable: &&Variable| terms.width(variable.current) == 64 && !is_flag(terms, variable);
    let indices = Vec::from_iter(
        summary
            .scalars()
            .filter(is_index)
            .map(|variable| variable.current),
    );
    let is_compared = |term| {
        survey
            .comparisons
            .iter()
            .any(|it| terms.subterms(&it.operands, |_| false).contains(&term))
    };
    let mut indices = Vec::from_iter(indices.into_iter().filter(|&index| is_compared(index)));
    if let [a, b] = indices[..] {
        indices.push(terms.add(a, b));
    }
    let mut seen = FxHashSet::default();
    // An offset that is made of several variables, such as a midpoint, bounds no range for long.
    let is_modest = |&bound: &Term| {
        let parts = terms.subterms(&[bound], |_| false);
        let is_part = |variable: &&Variable| parts.contains(&variable.current);
        terms.size(&[bound]) <= 12 && summary.scalars().filter(is_part).count() <= 1
    };
    let bounds = bounds.into_iter().filter(is_modest).chain(indices);
    let bounds = Vec::from_iter(bounds.filter(|&bound| seen.insert(bound)).take(MAX_BOUNDS));
    let mut first = FxHashMap::from_iter(
        summary
            .scalars()
            .map(|variable| (variable.current, variable.initial)),
    );
    first.insert(summary.leaf, terms.zero(terms.width(summary.leaf)));
    let initial = terms.substitute(&bounds, &first);
    bounds.into_iter().zip(initial).map(Into::into).collect()
}

/// The probe as an index of elements of some size.
pub fn index(terms: &mut Terms, loops: &Loops, unit: usize) -> Term {
    let unit = terms.constant(64, unit as u128);
    terms.udiv(loops.probe, unit)
}

/// Conditions that the probe is in a range, for an array of some size.
fn ranges(
    terms: &mut Terms,
    loops: &Loops,
    bounds: &[[Term; 2]],
    unit: usize,
    size: Term,
) -> Vec<Term> {
    let (index, unit) = (index(terms, loops, unit), terms.constant(64, unit as u128));
    let (zero, length) = (terms.zero(64), terms.udiv(size, unit));
    let mut pairs = vec![(zero, length)];
    for &[bound, first] in bounds {
        pairs.extend([
            (zero, bound),
            (first, bound),
            (bound, length),
            (bound, first),
            (zero, first),
            (first, length),
        ]);
        pairs.extend(bounds.iter().map(|&[other, _]| (bound, other)));
    }
    pairs.retain(|(low, high)| low != high);
    let between = |(low, high)| {
        let both = [terms.ule(low, index), terms.ult(index, high)];
        terms.all(both)
    };
    pairs.into_iter().map(between).collect()
}

/// That the elements on a line have what their iterations wrote, and that the others are untouched.
fn written(
    terms: &mut Terms,
    loops: &Loops,
    id: usize,
    array: &Variable,
    unit: usize,
    line: Line,
) -> [Term; 2] {
    let (summary, offset) = (&loops.all[id], terms.aligned(loops.probe, unit as u64));
    // An iteration is taken to read only elements that no earlier one has written.
    let mut originals = FxHashMap::default();
    for read in loops.reads(terms, &[array.next]) {
        if let (Role::State(owner, _), Some(variable)) = (read.role, loops.variable(read.role))
            && owner == id
        {
            let at = FxHashMap::from_iter([(loops.probe, read.offset)]);
            originals.insert(read.term, terms.substitute(&[variable.initial], &at)[0]);
        }
    }
    let (value, number) = (
        terms.substitute(&[array.next], &originals)[0],
        line.solve(terms, offset),
    );
    let point: Point = loops.last(id).split().0.then(number);
    let value = loops.at(terms, &point, value);
    let (first, second) = if line.stride > 0 {
        (line.start, offset)
    } else {
        (offset, line.start)
    };
    let is_done = [terms.ule(first, second), terms.ult(number, summary.count)];
    let is_done = terms.all(is_done);
    let (is_new, is_old) = (
        terms.eq(array.current, value),
        terms.eq(array.current, array.initial),
    );
    [terms.implies(is_done, is_new), terms.or(is_done, is_old)]
}

/// A comparison with one of its reads moved to the probe, if the loop can then speak of it.
fn at_probe(
    terms: &mut Terms,
    loops: &Loops,
    survey: &Survey,
    test: Comparison,
) -> Option<(Comparison, Read)> {
    let mut reads = loops.reads(terms, &test.operands);
    reads.sort_by_key(|read| matches!(read.role, Role::List(_)));
    let (read, owner) = reads.iter().find_map(|&read| {
        let owner = loops
            .latest(terms, &[read.offset])
            .filter(|&owner| owner >= survey.id)?;
        (loops.all[owner].side == loops.all[survey.id].side).then_some((read, owner))
    })?;
    let (offset, leaf) = (
        terms.aligned(loops.probe, read.unit as u64),
        loops.all[owner].leaf,
    );
    let mut map = FxHashMap::from_iter([(read.term, terms.with_last_argument(read.term, offset))]);
    if let Some(line) =
        Line::of(terms, read.offset, leaf).filter(|_| !loops.has_state(terms, read.offset, owner))
    {
        let number = line.solve(terms, offset);
        let count = [
            (loops.all[owner].count, number),
            (leaf, terms.resize(number, terms.width(leaf))),
        ];
        if owner == survey.id {
            // The variables stay as they are now, and only the other reads move along.
            for other in reads.iter().filter(|other| other.term != read.term) {
                if !loops.has_state(terms, other.offset, owner) {
                    let moved = terms.substitute(&[other.offset], &FxHashMap::from_iter(count))[0];
                    map.insert(other.term, terms.with_last_argument(other.term, moved));
                }
            }
        } else {
            map.extend(count);
        }
    }
    let operands = terms.substitute(&test.operands, &map);
    let test = Comparison {
        operands: [operands[0], operands[1]],
        ..test
    };
    let latest = loops.latest(terms, &operands);
    let is_own =
        loops.all[survey.id].parent.is_none() || latest == Some(survey.id) || owner == survey.id;
    (latest <= Some(survey.id) && is_own).then_some((test, read))
}
