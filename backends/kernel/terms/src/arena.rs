//! The store of terms. Equal nodes are stored once, and operands are older than their users.

use crate::facts::Facts;
use crate::float::FloatOp;
use crate::rules::Sums;
use crate::value::{fold, mask};
use ethnum::U256;
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::ops::Index;
use std::sync::Arc;
use veq_core::work::Budget;
use veq_core::work::prover::Unit;

/// The greatest width of a term.
pub const MAX_WIDTH: u32 = 256;

/// A bit-vector expression in one [`Terms`]. Equal ids mean equal values.
//
// A small constant is held in the id, so that concrete execution seldom touches the arena.
// With the top bit set, the id is the index of a node.
#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug, serde::Serialize, serde::Deserialize,
)]
pub struct Term(u32);

/// An arena of terms. Its constructors simplify, so a result may be any equal term.
#[derive(Clone, Default)]
pub struct Terms {
    entries: Vec<Entry>,
    /// The term that each node was stored as, or rewritten to.
    pub(crate) ids: FxHashMap<Node, Term>,
    constants: FxHashMap<(u32, U256), Term>,
    wide_facts: Vec<Facts>,
    pub(crate) names: Vec<Box<str>>,
    pub(crate) functions: Interner<Function>,
    pub(crate) arguments: Interner<Arc<[Term]>>,
    pub(crate) tables: Interner<Arc<[u128]>>,
    pub(crate) sums: Sums,
    /// For arithmetic that was narrowed, a wider term whose low bits it is.
    pub(crate) origins: FxHashMap<Term, Term>,
    /// How many rewrite rules are under way, one inside the other.
    pub(crate) depth: u32,
    /// How many rules the outermost one has led to.
    pub(crate) steps: u32,
    /// The bytes held by names, argument lists and tables.
    pub(crate) side_bytes: usize,
    budget: Option<Budget>,
}

const STORED: u32 = 1 << 31;
const INLINE_BITS: u32 = 23;

impl Term {
    /// The boolean 0.
    pub const FALSE: Term = Term(0);
    /// The boolean 1.
    pub const TRUE: Term = Term(1);

    /// The position in the arena, which a small constant lacks.
    #[inline]
    pub fn index(self) -> Option<usize> {
        (self.0 & STORED != 0).then_some((self.0 ^ STORED) as usize)
    }
}

impl From<bool> for Term {
    fn from(value: bool) -> Term {
        Term(value.into())
    }
}

impl Terms {
    /// An empty arena.
    pub fn new() -> Self {
        Self::default()
    }

    /// From now on, charges a budget for building, walking and evaluating terms.
    pub fn charge_to(&mut self, budget: &Budget) {
        self.budget = Some(budget.clone());
    }

    /// Charges that budget for other work on these terms.
    #[inline]
    pub fn count(&self, unit: Unit, times: usize) {
        if let Some(budget) = &self.budget {
            budget.count(unit, times as u64);
        }
    }

    /// A fresh variable. The name is only a label: each call makes a different variable.
    pub fn var(&mut self, name: &str, width: u32) -> Term {
        self.names.push(name.into());
        self.side_bytes += name.len() + size_of::<Box<str>>();
        self.intern(Node::Var(self.names.len() as u32 - 1), width)
    }

    /// The constant `value`, cut to `width` bits.
    #[inline]
    pub fn constant(&mut self, width: u32, value: u128) -> Term {
        self.wide_constant(width, U256::new(value))
    }

    /// As [`Terms::constant`], for values of more than 128 bits.
    #[inline]
    pub fn wide_constant(&mut self, width: u32, value: U256) -> Term {
        assert!(
            (1..=MAX_WIDTH).contains(&width),
            "no term has width {width}"
        );
        let value = value & mask(width);
        if *value.high() == 0 && *value.low() >> INLINE_BITS == 0 {
            return Term((width - 1) << INLINE_BITS | value.as_u32());
        }
        self.stored_constant(width, value)
    }

    /// The constant with no bit set.
    pub fn zero(&mut self, width: u32) -> Term {
        self.constant(width, 0)
    }

    /// The constant with every bit set.
    pub fn ones(&mut self, width: u32) -> Term {
        self.wide_constant(width, U256::MAX)
    }

    /// The number of bits in a term.
    #[inline]
    pub fn width(&self, term: Term) -> u32 {
        match term.index() {
            Some(index) => self.entries[index].width.into(),
            None => (term.0 >> INLINE_BITS) + 1,
        }
    }

    /// The value of a constant, if it is below 2^128.
    #[inline]
    pub fn as_const(&self, term: Term) -> Option<u128> {
        let (high, low) = self.as_wide_const(term)?.into_words();
        (high == 0).then_some(low)
    }

    /// The value of a constant.
    #[inline]
    pub fn as_wide_const(&self, term: Term) -> Option<U256> {
        let Some(index) = term.index() else {
            return Some(U256::from(term.0 & ((1 << INLINE_BITS) - 1)));
        };
        let entry = &self.entries[index];
        let [a, b, c, d] = entry.data.map(u128::from);
        matches!(entry.node, Node::Const).then(|| U256::from_words(d << 64 | c, b << 64 | a))
    }

    /// The label of a variable, or `None` for any other term.
    pub fn var_name(&self, term: Term) -> Option<&str> {
        match self.node(term) {
            Node::Var(name) => Some(&self.names[name as usize]),
            _ => None,
        }
    }

    /// The condition and the two arms, if the term is an if-then-else.
    pub fn as_ite(&self, term: Term) -> Option<(Term, Term, Term)> {
        match self.node(term) {
            Node::Ite(condition, then, otherwise) => Some((condition, then, otherwise)),
            _ => None,
        }
    }

    /// An uninterpreted function: all that is known is that equal arguments give equal results.
    /// The name and the widths together identify the function.
    pub fn apply(&mut self, name: &str, arguments: &[Term], width: u32) -> Term {
        self.apply_function(name, None, arguments, width)
    }

    /// The function of a [`Node::Apply`].
    pub fn function(&self, id: u32) -> &Function {
        &self.functions[id]
    }

    /// The table of a [`Node::Lookup`].
    pub fn table(&self, id: u32) -> &[u128] {
        &self.tables[id]
    }

    /// How many terms are stored.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether no term is stored.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// An estimate of the memory that the arena holds. It takes constant time.
    pub fn memory_bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
            + self.ids.capacity() * size_of::<(Node, Term)>()
            + self.constants.capacity() * size_of::<((u32, U256), Term)>()
            + self.wide_facts.capacity() * size_of::<Facts>()
            + self.sums.bytes
            + self.side_bytes
    }

    pub(crate) fn apply_function(
        &mut self,
        name: &str,
        float: Option<FloatOp>,
        arguments: &[Term],
        width: u32,
    ) -> Term {
        let parameters = arguments.iter().map(|&term| self.width(term)).collect();
        let function = self.functions.intern(Function {
            name: name.into(),
            float,
            parameters,
            width,
        });
        let known = self.arguments.items.len();
        let list = self.arguments.intern(arguments.into());
        if list as usize == known {
            self.side_bytes += size_of_val(arguments) + 64;
        }
        self.intern(Node::Apply(function, list), width)
    }

    #[inline]
    pub fn node(&self, term: Term) -> Node {
        term.index()
            .map_or(Node::Const, |index| self.entries[index].node)
    }

    #[inline]
    pub fn is_const(&self, term: Term) -> bool {
        matches!(self.node(term), Node::Const)
    }

    /// The number of leaves, if the term is a small tree of choices between constants.
    pub(crate) fn leaves(&self, term: Term) -> Option<u32> {
        let leaves = term.index().map_or(1, |index| self.entries[index].leaves);
        (leaves > 0).then_some(leaves.into())
    }

    /// What is known of every value of a term.
    pub fn facts(&self, term: Term) -> Facts {
        let entry = match (self.as_wide_const(term), term.index()) {
            (None, Some(index)) => &self.entries[index],
            (value, _) => return Facts::exactly(value.unwrap_or_default(), self.width(term)),
        };
        if entry.width > 64 {
            return self.wide_facts[entry.data[0] as usize];
        }
        let [zeros, ones, min, max] = entry.data.map(U256::from);
        Facts {
            zeros,
            ones,
            min,
            max,
            signed_width: entry.signed_width.into(),
        }
    }

    /// Checks that two operands are equally wide, and gives that width.
    #[inline]
    #[track_caller]
    pub(crate) fn common_width(&self, a: Term, b: Term) -> u32 {
        let width = self.width(a);
        assert_eq!(width, self.width(b), "the operands differ in width");
        width
    }

    /// The result of an operator, if both operands are constants.
    #[inline]
    #[track_caller]
    pub(crate) fn folded(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let width = self.common_width(a, b);
        let value = fold(op, width, self.as_wide_const(a)?, self.as_wide_const(b)?);
        Some(self.wide_constant(op.result_width(width), value))
    }

    /// A binary node, with no rule applied but the ordering of operands.
    pub(crate) fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        let (node, width) = self.binary_node(op, a, b);
        self.intern(node, width)
    }

    pub(crate) fn binary_node(&self, op: Op, a: Term, b: Term) -> (Node, u32) {
        let commutes = matches!(op, Op::And | Op::Xor | Op::Add | Op::Mul | Op::Eq);
        let (a, b) = if commutes { self.ordered(a, b) } else { (a, b) };
        (Node::Binary(op, a, b), op.result_width(self.width(a)))
    }

    /// The older term first, but a constant last.
    pub(crate) fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        if (self.is_const(a), a) <= (self.is_const(b), b) {
            (a, b)
        } else {
            (b, a)
        }
    }

    /// The term for a node: a constant if the facts leave it one value.
    pub(crate) fn intern(&mut self, node: Node, width: u32) -> Term {
        assert!(
            (1..=MAX_WIDTH).contains(&width),
            "no term has width {width}"
        );
        self.count(Unit::TermLookup, 1);
        if let Some(&term) = self.ids.get(&node) {
            return term;
        }
        let facts = self.infer(node, width);
        if facts.min == facts.max {
            return self.wide_constant(width, facts.min);
        }
        let data = if width > 64 {
            self.wide_facts.push(facts);
            [self.wide_facts.len() as u64 - 1, 0, 0, 0]
        } else {
            [facts.zeros, facts.ones, facts.min, facts.max].map(U256::as_u64)
        };
        let leaves = match node {
            Node::Ite(_, a, b) => self.leaves(a).zip(self.leaves(b)).map_or(0, |(a, b)| a + b),
            _ => 0,
        };
        let term = self.push(Entry {
            node,
            width: width as u16,
            signed_width: facts.signed_width as u16,
            leaves: if leaves <= MAX_LEAVES {
                leaves as u8
            } else {
                0
            },
            data,
        });
        self.ids.insert(node, term);
        term
    }

    fn stored_constant(&mut self, width: u32, value: U256) -> Term {
        if let Some(&term) = self.constants.get(&(width, value)) {
            return term;
        }
        let (high, low) = value.into_words();
        let data = [low, low >> 64, high, high >> 64].map(|word| word as u64);
        let term = self.push(Entry {
            node: Node::Const,
            width: width as u16,
            signed_width: 0,
            leaves: 1,
            data,
        });
        self.constants.insert((width, value), term);
        term
    }

    fn push(&mut self, entry: Entry) -> Term {
        assert!(self.entries.len() < STORED as usize, "the arena is full");
        self.count(Unit::NewTerm, 1);
        self.entries.push(entry);
        Term(STORED | (self.entries.len() as u32 - 1))
    }
}

/// The size up to which operators are pushed into a tree of choices between constants.
pub(crate) const MAX_LEAVES: u32 = 16;

/// The few operators that all others are built from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Node {
    Const,
    Var(u32),
    Not(Term),
    Binary(Op, Term, Term),
    Ite(Term, Term, Term),
    /// The source, the lowest bit taken, and the width.
    Extract(Term, u32, u32),
    /// The high part and the low part.
    Concat(Term, Term),
    /// The source and the new width.
    Sext(Term, u32),
    /// A function and a list of arguments.
    Apply(u32, u32),
    /// A table, the index, and the width.
    Lookup(u32, Term, u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, serde::Serialize, serde::Deserialize)]
pub enum Op {
    And,
    Xor,
    Add,
    Sub,
    Mul,
    Udiv,
    Urem,
    Shl,
    Lshr,
    Ashr,
    Eq,
    Ult,
    Slt,
}

impl Op {
    #[inline]
    fn result_width(self, operand_width: u32) -> u32 {
        if matches!(self, Op::Eq | Op::Ult | Op::Slt) {
            1
        } else {
            operand_width
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: Box<str>,
    /// The float operation that it stands for, if any.
    pub float: Option<FloatOp>,
    pub parameters: Box<[u32]>,
    pub width: u32,
}

#[derive(Clone)]
struct Entry {
    node: Node,
    width: u16,
    signed_width: u16,
    leaves: u8,
    /// A constant's value; or the facts of a term of up to 64 bits; or an index of wide facts.
    data: [u64; 4],
}

/// Numbers distinct items.
#[derive(Clone)]
pub(crate) struct Interner<T> {
    pub items: Vec<T>,
    ids: FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            ids: FxHashMap::default(),
        }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn find(&self, item: &T) -> Option<u32> {
        self.ids.get(item).copied()
    }

    pub fn intern(&mut self, item: T) -> u32 {
        *self.ids.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

impl<T> Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        &self.items[id as usize]
    }
}
