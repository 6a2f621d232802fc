//! An and-inverter graph with xor, multiplexer and majority gates, hashed by structure.

use rustc_hash::FxHashMap;
use std::ops::{BitXor, Not};

/// A gate's output or its negation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) struct Lit(u32);

impl Lit {
    pub const FALSE: Lit = Lit(0);
    pub const TRUE: Lit = Lit(1);

    #[inline]
    pub fn of(node: usize) -> Lit {
        Lit((node as u32) << 1)
    }

    #[inline]
    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// A number that no other literal has.
    #[inline]
    pub fn code(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn is_const(self) -> bool {
        self.node() == 0
    }

    fn positive(self) -> Lit {
        Lit(self.0 & !1)
    }
}

impl Not for Lit {
    type Output = Lit;

    #[inline]
    fn not(self) -> Lit {
        self ^ true
    }
}

impl BitXor<bool> for Lit {
    type Output = Lit;

    #[inline]
    fn bitxor(self, negate: bool) -> Lit {
        Lit(self.0 ^ u32::from(negate))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Gate {
    False,
    /// A free bit, with its position in its word.
    Input(u32),
    And([Lit; 2]),
    Xor([Lit; 2]),
    /// The condition, then the two arms.
    Mux([Lit; 3]),
    Majority([Lit; 3]),
}

impl Gate {
    pub fn operands(&self) -> &[Lit] {
        match self {
            Gate::False | Gate::Input(_) => &[],
            Gate::And(lits) | Gate::Xor(lits) => lits,
            Gate::Mux(lits) | Gate::Majority(lits) => lits,
        }
    }

    /// The same gate on other operands, given an image for each node.
    pub fn map(self, image: impl Fn(usize) -> Lit) -> Gate {
        let image = |lit: Lit| image(lit.node()) ^ lit.is_negated();
        match self {
            Gate::False | Gate::Input(_) => self,
            Gate::And(lits) => Gate::And(lits.map(image)),
            Gate::Xor(lits) => Gate::Xor(lits.map(image)),
            Gate::Mux(lits) => Gate::Mux(lits.map(image)),
            Gate::Majority(lits) => Gate::Majority(lits.map(image)),
        }
    }

    /// Clauses that make `out` this gate's output.
    pub fn clauses(self, out: Lit, mut emit: impl FnMut(&[Lit])) {
        match self {
            Gate::False => emit(&[!out]),
            Gate::Input(_) => {}
            Gate::And([a, b]) => [&[!out, a][..], &[!out, b], &[out, !a, !b]]
                .into_iter()
                .for_each(emit),
            Gate::Xor([a, b]) => [[!out, a, b], [!out, !a, !b], [out, !a, b], [out, a, !b]]
                .iter()
                .for_each(|clause| emit(clause)),
            Gate::Mux([c, a, b]) => {
                for flip in [false, true] {
                    let (out, a, b) = (!out ^ flip, a ^ flip, b ^ flip);
                    // The third clause is implied, but lets equal arms propagate.
                    [[out, !c, a], [out, c, b], [out, a, b]]
                        .iter()
                        .for_each(|clause| emit(clause));
                }
            }
            Gate::Majority([a, b, c]) => {
                for flip in [false, true] {
                    for (x, y) in [(a, b), (a, c), (b, c)] {
                        emit(&[!out ^ flip, x ^ flip, y ^ flip]);
                    }
                }
            }
        }
    }
}

/// Gates, each after its operands. Node 0 is the constant.
pub(crate) struct Graph {
    pub gates: Vec<Gate>,
    known: FxHashMap<Gate, Lit>,
    /// Room for a cone to note where it has put each node. It is never cleared.
    pub(super) positions: Vec<u32>,
}

impl Default for Graph {
    fn default() -> Self {
        Self {
            gates: vec![Gate::False],
            known: FxHashMap::default(),
            positions: Vec::new(),
        }
    }
}

impl Graph {
    pub fn memory_bytes(&self) -> usize {
        self.gates.capacity() * size_of::<Gate>() + self.known.capacity() * size_of::<(Gate, Lit)>()
    }

    /// The simplifying constructor of any gate. An input is always a new one.
    pub fn add(&mut self, gate: Gate) -> Lit {
        match gate {
            Gate::False => Lit::FALSE,
            Gate::Input(_) => {
                self.gates.push(gate);
                Lit::of(self.gates.len() - 1)
            }
            Gate::And([a, b]) => self.and(a, b),
            Gate::Xor([a, b]) => self.xor(a, b),
            Gate::Mux([c, a, b]) => self.mux(c, a, b),
            Gate::Majority([a, b, c]) => self.majority(a, b, c),
        }
    }

    pub fn and(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        if a == Lit::FALSE || a == !b {
            return Lit::FALSE;
        }
        if a == Lit::TRUE || a == b {
            return b;
        }
        if let Gate::And(inner) = self.gates[b.node()] {
            if inner.contains(&!a) {
                return if b.is_negated() { a } else { Lit::FALSE };
            }
            if inner.contains(&a) && !b.is_negated() {
                return b;
            }
        }
        self.intern(Gate::And([a, b]))
    }

    pub fn or(&mut self, a: Lit, b: Lit) -> Lit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Lit, b: Lit) -> Lit {
        let negate = a.is_negated() != b.is_negated();
        let (a, b) = (a.min(b).positive(), a.max(b).positive());
        let plain = match self.gates[b.node()] {
            _ if a == b => Lit::FALSE,
            _ if a == Lit::FALSE => b,
            Gate::Xor([x, y]) if x == a => y,
            Gate::Xor([x, y]) if y == a => x,
            _ => self.intern(Gate::Xor([a, b])),
        };
        plain ^ negate
    }

    pub fn mux(&mut self, condition: Lit, a: Lit, b: Lit) -> Lit {
        let (a, b) = if condition.is_negated() {
            (b, a)
        } else {
            (a, b)
        };
        let c = condition.positive();
        if c == Lit::FALSE || a == b {
            b
        } else if a == Lit::TRUE || a == c {
            self.or(c, b)
        } else if a == Lit::FALSE || a == !c {
            self.and(!c, b)
        } else if b == Lit::TRUE || b == !c {
            self.or(!c, a)
        } else if b == Lit::FALSE || b == c {
            self.and(c, a)
        } else if a == !b {
            self.xor(c, b)
        } else {
            let negate = a.is_negated();
            self.intern(Gate::Mux([c, a ^ negate, b ^ negate])) ^ negate
        }
    }

    pub fn majority(&mut self, a: Lit, b: Lit, c: Lit) -> Lit {
        let mut sorted = [a, b, c];
        sorted.sort_unstable();
        match sorted {
            [a, b, c] if a == b || b == c => b,
            [a, b, c] if a == !b => c,
            [a, b, c] if b == !c => a,
            [Lit::FALSE, b, c] => self.and(b, c),
            [Lit::TRUE, b, c] => self.or(b, c),
            [a, ..] => {
                self.intern(Gate::Majority(sorted.map(|lit| lit ^ a.is_negated()))) ^ a.is_negated()
            }
        }
    }

    fn intern(&mut self, gate: Gate) -> Lit {
        *self.known.entry(gate).or_insert_with(|| {
            self.gates.push(gate);
            Lit::of(self.gates.len() - 1)
        })
    }
}
