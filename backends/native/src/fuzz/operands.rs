//! Makes the input meet a comparison: where one operand is part of it, puts the other in its place.

use crate::generate::Generator;
use crate::node::{Integer, Node};
use veq_core::{Case, Shape, Shapes, Value};

/// The most bytes of one string that are searched for an operand.
const SEARCHED: usize = 4096;

/// How many comparisons are looked through for one that bears on the input.
const TRIES: usize = 4;

/// Two operands, and their size in bytes.
pub type Compared = ([u64; 2], u8);

pub fn substitute(
    generator: &mut Generator,
    case: &mut Case,
    nodes: &[Node],
    comparisons: &[Compared],
) -> Option<()> {
    let first = generator.below(nodes.len());
    let nudge = [0, 0, 0, 0, 1, -1][generator.below(6)];
    let mut operands = [0; 2];
    for _ in 0..[1, TRIES][generator.below(3).min(1)] {
        let size;
        (operands, size) = *generator.pick(comparisons)?;
        operands.rotate_left(generator.below(2));
        for [seen, wanted] in [operands, [operands[1], operands[0]]] {
            let swap = Swap {
                seen,
                wanted: wanted.wrapping_add_signed(nudge),
                size: usize::from(size).clamp(1, 8),
            };
            let mut nodes = nodes[first..].iter().chain(&nodes[..first]);
            if swap.seen != swap.wanted
                && nodes.any(|node| swap.apply(generator, case, node).is_some())
            {
                return Some(());
            }
        }
    }
    // An operand is often a number of the input plus something else.
    let (shapes, node) = (generator.domain.shapes, &nodes[first]);
    if let (Some(integer), Some(Value::Scalar(bits))) =
        (Integer::of(&shapes[node.shape]), node.read(shapes, case))
    {
        let gap = i128::from(operands[1]) - i128::from(operands[0]) + i128::from(nudge);
        node.write(shapes, case, integer.value(bits.wrapping_add_signed(gap)));
    } else if let Some(Value::Bytes(bytes)) = node.get(case) {
        // Or it is some of the input's bytes under a mask.
        let (mut bytes, mask) = (bytes.clone(), (operands[0] ^ operands[1]).to_le_bytes());
        let start = generator.below(bytes.len().min(SEARCHED));
        let masked = bytes.iter_mut().skip(start).zip(mask);
        masked.for_each(|(byte, mask)| *byte ^= mask);
        write_bytes(shapes, case, node, bytes);
    }
    Some(())
}

/// Adds an operand to a text or a packed list.
pub fn insert(
    generator: &mut Generator,
    case: &mut Case,
    node: &Node,
    comparisons: &[Compared],
) -> Option<()> {
    let shapes = generator.domain.shapes;
    let Value::Bytes(mut bytes) = node.read(shapes, case)? else {
        return None;
    };
    let unit = unit(shapes, node);
    // Wider operands are mostly lengths.
    let picks = (0..TRIES).filter_map(|_| generator.pick(comparisons));
    let (operands, _) = picks.min_by_key(|(_, size)| usize::from(*size) > unit.max(4))?;
    let operand = operands[generator.below(2)];
    let size = significant_bytes(operand).next_multiple_of(unit);
    let at = unit * generator.gap(bytes.len() / unit);
    bytes.splice(
        at..at,
        u128::from(operand).to_le_bytes().into_iter().take(size),
    );
    write_bytes(shapes, case, node, bytes);
    Some(())
}

fn significant_bytes(number: u64) -> usize {
    (8 - number.leading_zeros() as usize / 8).max(1)
}

/// Writes any bytes to a text or a packed list, as nearly as its shape allows.
pub fn write_bytes(shapes: &Shapes, case: &mut Case, node: &Node, mut bytes: Vec<u8>) {
    let unit = unit(shapes, node);
    match shapes[node.shape] {
        Shape::Text if str::from_utf8(&bytes).is_err() => {
            let mut text = Vec::with_capacity(bytes.len());
            for chunk in bytes.utf8_chunks() {
                text.extend(chunk.valid().bytes());
                text.extend(chunk.invalid().iter().map(|byte| byte & 0x7f));
            }
            bytes = text;
        }
        Shape::Array { length, .. } => bytes.resize(length * unit, 0),
        _ => bytes.truncate(bytes.len() / unit * unit),
    }
    node.write(shapes, case, Value::Bytes(bytes));
}

/// The bytes in each element of a text or a packed list.
pub fn unit(shapes: &Shapes, node: &Node) -> usize {
    match shapes[node.shape] {
        Shape::Array { element, .. } | Shape::List { element, .. } => {
            shapes.packed_size(element).unwrap_or(1)
        }
        _ => 1,
    }
}

struct Swap {
    seen: u64,
    wanted: u64,
    size: usize,
}

impl Swap {
    /// `None` if the node does not hold the operand.
    fn apply(&self, generator: &mut Generator, case: &mut Case, node: &Node) -> Option<()> {
        let shapes = generator.domain.shapes;
        let shape = &shapes[node.shape];
        let is_length = matches!(shape, Shape::List { .. } | Shape::Text)
            && node.number(shapes, case) == Some(self.seen.into())
            && i128::from(self.wanted) <= generator.longest(node);
        if is_length && generator.chance(50) {
            generator.set_number(case, node, self.wanted.into());
            return Some(());
        }
        if let Some(Value::Bytes(bytes)) = node.get(case) {
            let bytes = self.in_bytes(generator, bytes, *shape == Shape::Text)?;
            write_bytes(shapes, case, node, bytes);
            return Some(());
        }
        // The code may have widened the number, or cut it.
        let spare = 128 - 8 * self.size.min(shapes.scalar_size(node.shape)?);
        let mask = u128::MAX >> spare;
        let Value::Scalar(bits) = node.read(shapes, case)? else {
            return None;
        };
        let value = Value::Scalar(bits & !mask | u128::from(self.wanted) & mask);
        let holds = (bits ^ u128::from(self.seen)) & mask == 0;
        (holds && value.fits(shapes, node.shape)).then(|| drop(node.write(shapes, case, value)))
    }

    /// Looks for the operand in either byte order, or as a numeral.
    fn in_bytes(&self, generator: &mut Generator, bytes: &[u8], is_text: bool) -> Option<Vec<u8>> {
        let both = [self.seen, self.wanted];
        let needed = significant_bytes(self.seen | self.wanted);
        let size = [self.size, needed.min(self.size)][generator.below(4).min(1)];
        let forms = if is_text { 6 } else { 3 };
        // Most operands are in the bytes in one form at most, so each form is tried.
        let first = generator.below(forms);
        (first..first + forms).find_map(|form| {
            let [from, to] = both.map(|number| match form % forms {
                0 | 1 => number.to_le_bytes()[..size].to_vec(),
                2 => number.to_be_bytes()[8 - size..].to_vec(),
                3 => number.to_string().into_bytes(),
                4 => format!("{number:x}").into_bytes(),
                _ => format!("{number:X}").into_bytes(),
            });
            let places = bytes.windows(from.len()).take(SEARCHED).enumerate();
            let places = places.filter_map(|(at, window)| (window == from).then_some(at));
            let at = *generator.pick(&Vec::from_iter(places))?;
            Some([&bytes[..at], &to, &bytes[at + from.len()..]].concat())
        })
    }
}
