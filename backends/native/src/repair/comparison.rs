//! The comparison that a clause failed on, and what would make it pass.

use std::ops::RangeInclusive;

/// Two operands, and the relation that would turn the comparison's result around.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    pub left: i128,
    pub right: i128,
    pub wanted: Relation,
}

/// In the order of the codes that a clause reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    NotEqual,
    AtLeast,
    Greater,
}

impl Comparison {
    pub fn new([left, right, code]: [i128; 3]) -> Option<Comparison> {
        use Relation::*;
        // A comparison that was true has failed its clause through a negation or an implication.
        let (held, relation, opposite) = match code {
            0 => (left < right, Less, AtLeast),
            1 => (left <= right, AtMost, Greater),
            2 => (left == right, Equal, NotEqual),
            3 => (left != right, NotEqual, Equal),
            4 => (left >= right, AtLeast, Less),
            5 => (left > right, Greater, AtMost),
            _ => return None,
        };
        let wanted = if held { opposite } else { relation };
        Some(Comparison {
            left,
            right,
            wanted,
        })
    }

    pub fn mirrored(self) -> Comparison {
        use Relation::*;
        Comparison {
            left: self.right,
            right: self.left,
            wanted: [Greater, AtLeast, Equal, NotEqual, AtMost, Less][self.wanted as usize],
        }
    }

    pub fn gap(self) -> i128 {
        self.left.saturating_sub(self.right)
    }

    /// A gap that passes, `slack` away from failing.
    pub fn goal(self, slack: i128) -> i128 {
        match self.wanted {
            Relation::Less => -1 - slack,
            Relation::AtMost => -slack,
            Relation::Equal => 0,
            Relation::AtLeast => slack,
            Relation::NotEqual | Relation::Greater => slack.saturating_add(1),
        }
    }

    /// Values of the left operand that pass.
    pub fn passing(self, upwards: bool) -> Option<RangeInclusive<i128>> {
        Some(match (self.wanted, upwards) {
            (Relation::Less, _) | (Relation::NotEqual, false) => {
                i128::MIN..=self.right.checked_sub(1)?
            }
            (Relation::AtMost, _) => i128::MIN..=self.right,
            (Relation::Equal, _) => self.right..=self.right,
            (Relation::AtLeast, _) => self.right..=i128::MAX,
            (Relation::Greater | Relation::NotEqual, _) => self.right.checked_add(1)?..=i128::MAX,
        })
    }
}

/// Where the line through two points of different heights reaches `goal`; never the second point.
pub fn secant((x0, y0): (i128, i128), (x1, y1): (i128, i128), goal: i128) -> i128 {
    let (run, rise, wanted) = (
        x1.saturating_sub(x0),
        y1.saturating_sub(y0),
        goal.saturating_sub(y1),
    );
    let exact = wanted
        .checked_mul(run)
        .and_then(|product| product.checked_div(rise));
    let step = exact.unwrap_or((wanted as f64 * run as f64 / rise as f64) as i128);
    x1.saturating_add(if step == 0 {
        wanted.signum() * run.signum() * rise.signum()
    } else {
        step
    })
}
