//! Bounds on numbers, learned from comparisons that keep failing.

use super::comparison::{Comparison, Relation};
use crate::node::Node;
use std::collections::HashMap;
use std::ops::RangeInclusive;

/// What earlier repairs have taught. It only steers: the clauses alone admit an input.
#[derive(Default)]
pub struct Bounds {
    /// By call, the range that a number seems confined to.
    pub(super) ranges: Vec<(usize, Node, RangeInclusive<i128>)>,
    /// By call, clause, number and relation: what the number was last compared with.
    streaks: HashMap<(usize, usize, Node, Relation), Streak>,
}

impl Bounds {
    pub(super) fn range(&self, call: usize, node: &Node) -> Option<RangeInclusive<i128>> {
        let known = self.ranges.iter().find(|it| it.0 == call && it.1 == *node);
        known.map(|(.., range)| range.clone())
    }

    /// A number that keeps failing against one limit, whatever its own value, is bound by it.
    pub(super) fn observe(
        &mut self,
        key: (usize, usize, Node, Relation),
        seen: Comparison,
        passing: &RangeInclusive<i128>,
    ) {
        if seen.wanted == Relation::NotEqual {
            return;
        }
        let (call, node) = (key.0, key.2.clone());
        let streak = self.streaks.entry(key).or_insert(Streak {
            last: seen,
            length: 0,
            needed: 2,
        });
        if streak.last.right != seen.right {
            (streak.length, streak.needed) = (0, streak.needed + 2);
        } else if streak.last.left != seen.left {
            streak.length += 1;
        }
        streak.last = seen;
        if streak.length < streak.needed {
            return;
        }
        (streak.length, streak.needed) = (0, streak.needed * 2);
        match self
            .ranges
            .iter_mut()
            .find(|it| it.0 == call && it.1 == node)
        {
            Some((.., range)) => *range = meet(range, passing).unwrap_or(passing.clone()),
            None => self.ranges.push((call, node, passing.clone())),
        }
    }
}

pub fn meet(
    left: &RangeInclusive<i128>,
    right: &RangeInclusive<i128>,
) -> Option<RangeInclusive<i128>> {
    let both = *left.start().max(right.start())..=*left.end().min(right.end());
    (!both.is_empty()).then_some(both)
}

struct Streak {
    last: Comparison,
    length: u32,
    needed: u32,
}
