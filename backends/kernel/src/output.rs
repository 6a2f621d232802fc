//! What the sides write, node by node.

use crate::input;
use rustc_hash::FxHashMap;
use veq_core::{Facets, Shape, ShapeId, Shapes, Value};
use veq_terms::{Term, Terms};

/// The nodes of the outputs, which the sides share, and what the current side has written.
pub struct Outputs<'a> {
    shapes: &'a Shapes,
    /// Those that the harness keeps.
    pub facets: Facets,
    nodes: Vec<Node>,
    roots: FxHashMap<(usize, ShapeId), usize>,
    /// For a list of any length, a variable for the index at which the sides are compared.
    probes: FxHashMap<usize, Term>,
    pub written: Written,
}

/// A node's contents mean something only for the inputs whose value has that node.
#[derive(Default)]
pub struct Written {
    sizes: FxHashMap<usize, Term>,
    numbers: FxHashMap<usize, Vec<Term>>,
    /// For a list of any length: conditions, each with the number at the node's probe.
    probed: FxHashMap<usize, Vec<(Term, Term)>>,
}

impl Written {
    /// Every term in it.
    pub fn terms(&self) -> impl Iterator<Item = Term> {
        let probed = self.probed.values().flatten().map(|&(_, number)| number);
        (self
            .sizes
            .values()
            .chain(self.numbers.values().flatten())
            .copied())
        .chain(probed)
    }

    /// The number at a node's probe, if any was written.
    fn at_probe(&self, terms: &mut Terms, node: usize, probe: Term) -> Option<Term> {
        let mut cases = Vec::new();
        for (index, &number) in (0..).zip(self.numbers.get(&node).into_iter().flatten()) {
            let index = terms.constant(64, index);
            cases.push((terms.eq(probe, index), number));
        }
        cases.extend(self.probed.get(&node).into_iter().flatten());
        let first = cases.first()?.1;
        Some(cases.into_iter().fold(first, |others, (when, number)| {
            terms.ite(when, number, others)
        }))
    }
}

struct Node {
    shape: ShapeId,
    /// By index, the parts that some side has asked for.
    parts: Vec<Option<usize>>,
}

impl<'a> Outputs<'a> {
    pub fn new(shapes: &'a Shapes) -> Outputs<'a> {
        Outputs {
            shapes,
            facets: shapes.facets(),
            nodes: Vec::new(),
            roots: FxHashMap::default(),
            probes: FxHashMap::default(),
            written: Written::default(),
        }
    }

    /// The root of the `number`th value that a side writes.
    pub fn root(&mut self, number: usize, shape: ShapeId) -> usize {
        *self.roots.entry((number, shape)).or_insert_with(|| {
            self.nodes.push(Node {
                shape,
                parts: Vec::new(),
            });
            self.nodes.len() - 1
        })
    }

    pub fn contains(&self, node: usize) -> bool {
        node < self.nodes.len()
    }

    /// The bytes in each of a node's numbers.
    pub fn unit(&self, node: usize) -> usize {
        input::unit(self.shapes, self.nodes[node].shape)
    }

    pub fn part(&mut self, node: usize, index: usize) -> Option<usize> {
        let (next, Node { shape, parts }) = (self.nodes.len(), self.nodes.get_mut(node)?);
        let count = match &self.shapes[*shape] {
            &Shape::Array { length, .. } => length,
            Shape::List { .. } => parts.len() + 1,
            Shape::Choice { variants } => variants.len(),
            _ => self.shapes.fields(*shape).len(),
        };
        let shape = (index < count).then(|| self.shapes.part(*shape, index))?;
        parts.resize(parts.len().max(index + 1), None);
        let part = *parts[index].get_or_insert(next);
        self.nodes.extend((part == next).then_some(Node {
            shape,
            parts: Vec::new(),
        }));
        Some(part)
    }

    pub fn write_size(&mut self, terms: &mut Terms, node: usize, when: Term, size: Term) {
        let held = self.written.sizes.entry(node).or_insert(size);
        *held = terms.ite(when, size, *held);
    }

    pub fn write_numbers(
        &mut self,
        terms: &mut Terms,
        node: usize,
        when: Term,
        numbers: Vec<Term>,
    ) {
        let held = self.written.numbers.entry(node).or_default();
        held.iter_mut()
            .zip(&numbers)
            .for_each(|(held, &number)| *held = terms.ite(when, number, *held));
        held.extend(numbers.iter().skip(held.len()));
    }

    /// An index into a list, which may be any.
    pub fn probe(&mut self, terms: &mut Terms, node: usize) -> Term {
        let bits = 64 - self.unit(node).ilog2();
        let probe = *self
            .probes
            .entry(node)
            .or_insert_with(|| terms.var("index", bits));
        terms.zext(probe, 64)
    }

    pub fn write_probed(&mut self, node: usize, when: Term, number: Term) {
        self.written
            .probed
            .entry(node)
            .or_default()
            .push((when, number));
    }

    /// Conditions, of which some holds just when the two sides wrote different values.
    pub fn differences(
        &self,
        terms: &mut Terms,
        root: usize,
        [old, new]: [&Written; 2],
    ) -> Vec<Term> {
        let (mut pending, mut differences) = (vec![(root, Term::TRUE)], Vec::new());
        while let Some((node, exists)) = pending.pop() {
            let Node { shape, parts } = &self.nodes[node];
            let size = old.sizes.get(&node).copied();
            // What only one side wrote must not exist.
            let is_float = matches!(self.shapes[*shape], Shape::Float { .. });
            let mut differ =
                |terms: &mut Terms, exists: Term, a: Option<&Term>, b: Option<&Term>| {
                    let unequal = match a.zip(b) {
                        Some((&a, &b)) if is_float => floats_differ(terms, a, b),
                        Some((&a, &b)) => terms.ne(a, b),
                        None => Term::from(a != b),
                    };
                    differences.push(terms.and(exists, unequal));
                };
            differ(terms, exists, size.as_ref(), new.sizes.get(&node));
            // Where the sizes agree, either says which parts there are.
            let has = |terms: &mut Terms, index: usize| {
                let index = terms.constant(64, index as u128);
                let has = match (&self.shapes[*shape], size) {
                    (Shape::Choice { .. }, Some(size)) => terms.eq(index, size),
                    (_, Some(size)) => terms.ult(index, size),
                    (Shape::Choice { .. } | Shape::List { .. } | Shape::Text, None) => Term::FALSE,
                    (_, None) => Term::TRUE,
                };
                terms.and(exists, has)
            };
            let is_probed = [old, new]
                .iter()
                .any(|side| side.probed.contains_key(&node));
            if let Some(&probe) = self.probes.get(&node).filter(|_| is_probed) {
                let probe = terms.zext(probe, 64);
                let [a, b] = [old, new].map(|side| side.at_probe(terms, node, probe));
                let is_inside = size.map_or(Term::TRUE, |size| terms.ult(probe, size));
                let exists = terms.and(exists, is_inside);
                differ(terms, exists, a.as_ref(), b.as_ref());
                continue;
            }
            let [a, b] =
                [old, new].map(|side| side.numbers.get(&node).map_or(&[][..], Vec::as_slice));
            for index in (0..a.len().max(b.len())).filter(|&index| a.get(index) != b.get(index)) {
                let exists = has(terms, index);
                differ(terms, exists, a.get(index), b.get(index));
            }
            pending.extend(
                parts
                    .iter()
                    .enumerate()
                    .rev()
                    .filter_map(|(index, part)| Some(((*part)?, has(terms, index)))),
            );
        }
        differences.retain(|&difference| difference != Term::FALSE);
        differences
    }

    /// The value that was written, if it is all constants.
    pub fn value(&self, terms: &Terms, root: usize, written: &Written) -> Option<Value> {
        let (mut pending, mut stream) = (vec![root], Vec::new());
        while let Some(node) = pending.pop() {
            let size = written.sizes.get(&node).map(|&size| terms.as_const(size));
            if let Some(size) = size {
                stream.extend((size? as u64).to_le_bytes());
            }
            for &number in written.numbers.get(&node).into_iter().flatten() {
                stream.extend(&terms.as_const(number)?.to_le_bytes()[..self.unit(node)]);
            }
            pending.extend(self.nodes[node].parts.iter().rev().flatten());
        }
        Value::decode(self.shapes, self.nodes[root].shape, &stream)
    }
}

/// Rust leaves open which NaN arithmetic gives, so such a one is as good as any other.
fn floats_differ(terms: &mut Terms, a: Term, b: Term) -> Term {
    let [is_a_nan, is_b_nan] = [a, b].map(|float| terms.float_is_nan(float));
    let [is_a_open, is_b_open] = [a, b].map(|float| is_computed(terms, float));
    let is_open = terms.or(is_a_open, is_b_open);
    let are_alike = terms.all([is_a_nan, is_b_nan, is_open]);
    let unequal = terms.ne(a, b);
    terms.ite(are_alike, Term::FALSE, unequal)
}

/// The inputs for which a value comes out of arithmetic, rather than from the input or a constant.
fn is_computed(terms: &mut Terms, root: Term) -> Term {
    let mut computed: FxHashMap<Term, Term> = FxHashMap::default();
    for term in terms.subterms(&[root], |_| false) {
        let of = |term: &Term| computed.get(term).copied().unwrap_or(Term::FALSE);
        let when = match terms.as_ite(term) {
            _ if terms.width(term) == 1 => continue,
            _ if !terms.arguments(term).is_empty() => Term::TRUE,
            Some((condition, then, otherwise)) => terms.ite(condition, of(&then), of(&otherwise)),
            None => terms.any(terms.operands(term).iter().map(of)),
        };
        computed.insert(term, when);
    }
    computed.get(&root).copied().unwrap_or(Term::FALSE)
}
