//! Circuits for operators on words. A word lists its bits from the lowest.

use super::{Graph, Lit};
use veq_terms::Op;

impl Graph {
    pub fn binary(&mut self, op: Op, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let top = a.len() - 1;
        match op {
            Op::And => a.iter().zip(b).map(|(&a, &b)| self.and(a, b)).collect(),
            Op::Xor => a.iter().zip(b).map(|(&a, &b)| self.xor(a, b)).collect(),
            Op::Add | Op::Sub => {
                let mut sum = a.to_vec();
                self.accumulate(&mut sum, b, op == Op::Sub);
                sum
            }
            Op::Mul => self.product(a, b),
            Op::Udiv => self.divide(a, b).0,
            Op::Urem => self.divide(a, b).1,
            Op::Lshr => self.shift_right(a.to_vec(), b, Lit::FALSE),
            Op::Ashr => self.shift_right(a.to_vec(), b, a[top]),
            Op::Shl => {
                let mirrored = self.shift_right(a.iter().rev().copied().collect(), b, Lit::FALSE);
                mirrored.into_iter().rev().collect()
            }
            Op::Eq => vec![self.equal(a, b)],
            Op::Ult => vec![self.less(a, b)],
            Op::Slt => {
                let below = self.less(&a[..top], &b[..top]);
                vec![self.majority(a[top], !b[top], below)]
            }
        }
    }

    pub fn equal(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let mut same: Vec<Lit> = a.iter().zip(b).map(|(&a, &b)| !self.xor(a, b)).collect();
        while same.len() > 1 {
            same = same
                .chunks(2)
                .map(|pair| self.and(pair[0], pair[pair.len() - 1]))
                .collect();
        }
        same.first().copied().unwrap_or(Lit::TRUE)
    }

    /// One bit of a table's entry; 0 past its end.
    pub fn select(&mut self, mut column: Vec<Lit>, index: &[Lit]) -> Lit {
        for &bit in index {
            let choose =
                |pair: &[Lit]| self.mux(bit, pair.get(1).copied().unwrap_or(Lit::FALSE), pair[0]);
            column = column.chunks(2).map(choose).collect();
        }
        column.first().copied().unwrap_or(Lit::FALSE)
    }

    /// The borrow of `a - b`. Above the shorter operand it only matters whether the other has a
    /// bit set, which comparisons with many small constants then share.
    fn less(&mut self, a: &[Lit], b: &[Lit]) -> Lit {
        let shorter = length(a).min(length(b));
        let (a_above, b_above) = (self.any(&a[shorter..]), self.any(&b[shorter..]));
        let pairs = a[..shorter].iter().zip(b).chain([(&a_above, &b_above)]);
        pairs.fold(Lit::FALSE, |borrow, (&a, &b)| self.majority(!a, b, borrow))
    }

    fn any(&mut self, bits: &[Lit]) -> Lit {
        bits.iter()
            .rev()
            .fold(Lit::FALSE, |any, &bit| self.or(any, bit))
    }

    /// Adds or subtracts in place, and returns the carry or the borrow.
    fn accumulate(&mut self, sum: &mut [Lit], operand: &[Lit], subtract: bool) -> Lit {
        let mut carry = Lit::FALSE;
        for (a, &b) in sum.iter_mut().zip(operand) {
            let half = self.xor(*a, b);
            (*a, carry) = (
                self.xor(half, carry),
                self.majority(*a ^ subtract, b, carry),
            );
        }
        carry
    }

    fn product(&mut self, a: &[Lit], b: &[Lit]) -> Vec<Lit> {
        let is_const = |word: &[Lit]| word.iter().all(|lit| lit.is_const());
        // An order that extension keeps, so that a wide product shares its low half with a narrow one.
        let (a, b) = if (is_const(a), a) <= (is_const(b), b) {
            (a, b)
        } else {
            (b, a)
        };
        let mut sum = vec![Lit::FALSE; a.len()];
        if is_const(b) {
            for (shift, negative) in signed_digits(b) {
                self.accumulate(&mut sum[shift..], a, negative);
            }
            return sum;
        }
        for (shift, &bit) in b.iter().enumerate().filter(|&(_, &bit)| bit != Lit::FALSE) {
            let row: Vec<Lit> = a[..a.len() - shift]
                .iter()
                .map(|&a| self.and(a, bit))
                .collect();
            self.accumulate(&mut sum[shift..], &row, false);
        }
        sum
    }

    /// Long division. The remainder is no longer than the divisor, so a small constant divisor
    /// costs a few gates for each bit.
    fn divide(&mut self, a: &[Lit], b: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
        let length = length(b);
        let divisor = [&b[..length], &[Lit::FALSE]].concat();
        let (mut quotient, mut remainder) = (a.to_vec(), vec![Lit::FALSE; length]);
        for digit in quotient.iter_mut().rev() {
            remainder.insert(0, *digit);
            let mut reduced = remainder.clone();
            *digit = !self.accumulate(&mut reduced, &divisor, true);
            remainder = (0..length)
                .map(|index| self.mux(*digit, reduced[index], remainder[index]))
                .collect();
        }
        // Dividing by zero leaves all of the dividend, which may be longer.
        let by_zero = !self.any(b);
        remainder.extend(a[length..].iter().map(|&bit| self.and(by_zero, bit)));
        (quotient, remainder)
    }

    fn shift_right(&mut self, mut word: Vec<Lit>, amount: &[Lit], fill: Lit) -> Vec<Lit> {
        let stages = word.len().next_power_of_two().ilog2() as usize;
        for (stage, &bit) in amount[..stages].iter().enumerate() {
            for index in 0..word.len() {
                let moved = word.get(index + (1 << stage)).copied().unwrap_or(fill);
                word[index] = self.mux(bit, moved, word[index]);
            }
        }
        let too_far = self.any(&amount[stages..]);
        word.into_iter()
            .map(|bit| self.mux(too_far, fill, bit))
            .collect()
    }
}

/// The number of bits below a word's leading constant zeros.
fn length(word: &[Lit]) -> usize {
    word.iter()
        .rposition(|&bit| bit != Lit::FALSE)
        .map_or(0, |top| top + 1)
}

/// A constant as powers of two, each added or subtracted. A long run of ones takes two.
fn signed_digits(constant: &[Lit]) -> Vec<(usize, bool)> {
    let is_set = |index| constant.get(index) == Some(&Lit::TRUE);
    let (mut digits, mut carry) = (Vec::new(), false);
    for index in 0..constant.len() {
        if is_set(index) != carry {
            carry = is_set(index + 1) && (carry || is_set(index + 2));
            digits.push((index, carry));
        }
    }
    // The first addition is free.
    digits.sort_by_key(|&(_, negative)| negative);
    digits
}
