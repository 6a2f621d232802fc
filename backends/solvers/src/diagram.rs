//! A store of binary decision diagrams with negated edges.

use crate::circuit::Lit;

/// Operations recurse once for each level on a path, so this bounds the stack.
const MAX_DEPTH: u32 = 5000;
const FIRST_SLOTS: usize = 1 << 10;
/// A larger cache of results misses the processor's own.
const MAX_CACHED: usize = 1 << 19;

/// A level, with the function where its input is 1 and where it is 0. The last is never negated,
/// which makes diagrams canonical. The constant has level 0, and a node follows its children.
type Decision = (u32, Lit, Lit);

pub(crate) struct Diagram {
    nodes: Vec<Decision>,
    /// An open-addressed table of nodes, with 0 for an empty slot.
    unique: Vec<u32>,
    /// Recent operations and their results. A new one replaces whichever has its slot.
    cache: Vec<[Lit; 4]>,
    /// The steps that operations may still take.
    pub steps: u64,
}

impl Diagram {
    pub fn new() -> Diagram {
        Diagram {
            nodes: vec![(0, Lit::FALSE, Lit::FALSE)],
            unique: vec![0; FIRST_SLOTS],
            cache: vec![[Lit::FALSE; 4]; FIRST_SLOTS],
            steps: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn memory_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Decision>()
            + size_of_val(&self.unique[..])
            + size_of_val(&self.cache[..])
    }

    pub fn input(&mut self, level: u32) -> Lit {
        self.decision(level, Lit::TRUE, Lit::FALSE)
    }

    /// `None` if the steps run out, or with steps left if the diagram is too deep.
    pub fn ite(&mut self, c: Lit, a: Lit, b: Lit) -> Option<Lit> {
        self.ite_within(c, a, b, MAX_DEPTH)
    }

    /// Visits the levels that are 1 on one path to true.
    pub fn follow(&self, mut function: Lit, mut visit: impl FnMut(usize)) {
        while !function.is_const() {
            let level = self.nodes[function.node()].0;
            let (high, low) = self.cofactors(function, level);
            if low == Lit::FALSE {
                visit(level as usize);
            }
            function = if low == Lit::FALSE { high } else { low };
        }
    }

    /// Frees every node that some functions do not need, and renumbers them.
    pub fn keep_only(&mut self, functions: &mut [&mut Lit]) {
        let mut places = vec![0u32; self.nodes.len()];
        functions
            .iter()
            .for_each(|function| places[function.node()] = 1);
        for node in (1..self.nodes.len()).rev() {
            if places[node] != 0 {
                let (_, high, low) = self.nodes[node];
                (places[high.node()], places[low.node()]) = (1, 1);
            }
        }
        places[0] = 0;
        let moved =
            |places: &[u32], lit: Lit| Lit::of(places[lit.node()] as usize) ^ lit.is_negated();
        let mut kept = 1;
        for node in 1..self.nodes.len() {
            if places[node] != 0 {
                let (level, high, low) = self.nodes[node];
                self.nodes[kept] = (level, moved(&places, high), moved(&places, low));
                places[node] = kept as u32;
                kept += 1;
            }
        }
        self.nodes.truncate(kept);
        functions
            .iter_mut()
            .for_each(|function| **function = moved(&places, **function));
        self.rehash(self.unique.len());
    }

    fn ite_within(&mut self, mut c: Lit, mut a: Lit, mut b: Lit, depth: u32) -> Option<Lit> {
        if c.is_negated() {
            (c, a, b) = (!c, b, a);
        }
        if a.node() == c.node() {
            a = Lit::TRUE ^ a.is_negated();
        }
        if b.node() == c.node() {
            b = Lit::FALSE ^ b.is_negated();
        }
        if c == Lit::FALSE || a == b {
            return Some(b);
        }
        if a.is_const() && b.is_const() {
            return Some(c ^ b.is_negated());
        }
        let negate = a.is_negated();
        (a, b) = (a ^ negate, b ^ negate);
        let hash = hash(c.code(), a, b);
        let cached = &self.cache[hash & (self.cache.len() - 1)];
        if cached[0] == c && cached[1] == a && cached[2] == b {
            return Some(cached[3] ^ negate);
        }
        if self.steps == 0 || depth == 0 {
            return None;
        }
        self.steps -= 1;
        let level = self.nodes[c.node()]
            .0
            .max(self.nodes[a.node()].0)
            .max(self.nodes[b.node()].0);
        let (x, y, z) = (
            self.cofactors(c, level),
            self.cofactors(a, level),
            self.cofactors(b, level),
        );
        let high = self.ite_within(x.0, y.0, z.0, depth - 1)?;
        let low = self.ite_within(x.1, y.1, z.1, depth - 1)?;
        let result = self.decision(level, high, low);
        let slot = hash & (self.cache.len() - 1);
        self.cache[slot] = [c, a, b, result];
        Some(result ^ negate)
    }

    #[inline(always)]
    fn cofactors(&self, function: Lit, level: u32) -> (Lit, Lit) {
        let (own, high, low) = self.nodes[function.node()];
        if own == level {
            (high ^ function.is_negated(), low ^ function.is_negated())
        } else {
            (function, function)
        }
    }

    #[inline(always)]
    fn decision(&mut self, level: u32, high: Lit, low: Lit) -> Lit {
        if high == low {
            return low;
        }
        let negate = low.is_negated();
        let decision = (level, high ^ negate, low ^ negate);
        let slot = self.slot(decision);
        let mut node = self.unique[slot] as usize;
        if node == 0 {
            node = self.nodes.len();
            self.nodes.push(decision);
            self.unique[slot] = node as u32;
            if 2 * node > self.unique.len() {
                self.rehash(2 * self.unique.len());
            }
        }
        Lit::of(node) ^ negate
    }

    /// The slot that holds a node, or would.
    #[inline(always)]
    fn slot(&self, decision: Decision) -> usize {
        let mask = self.unique.len() - 1;
        let mut slot = hash(decision.0, decision.1, decision.2) & mask;
        while self.unique[slot] != 0 && self.nodes[self.unique[slot] as usize] != decision {
            slot = (slot + 1) & mask;
        }
        slot
    }

    fn rehash(&mut self, slots: usize) {
        self.unique = vec![0; slots];
        self.cache = vec![[Lit::FALSE; 4]; slots.min(MAX_CACHED)];
        for node in 1..self.nodes.len() {
            let slot = self.slot(self.nodes[node]);
            self.unique[slot] = node as u32;
        }
    }
}

#[inline(always)]
fn hash(first: u32, second: Lit, third: Lit) -> usize {
    let pair = (u64::from(second.code()) << 32 | u64::from(third.code()))
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((pair ^ pair >> 32 ^ u64::from(first) << 20).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32)
        as usize
}
