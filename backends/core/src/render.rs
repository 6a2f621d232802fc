//! Shows values to users, as close to Rust as stays readable.

use crate::facets::Facet;
use crate::shape::{Field, Shape, ShapeId, Shapes, Style};
use crate::value::Value;
use veq_runtime::walk::{OFFSET_BITS, RECEIVER, RESULT};

/// Equal neighbours are written once from this many on.
const SHORTEST_RUN: usize = 8;

/// The whole value. A long run of equal elements is written `element; count`.
pub fn value(shapes: &Shapes, id: ShapeId, shown: &Value) -> String {
    match (shown, &shapes[id]) {
        (&Value::Scalar(bits), shape) => scalar(shape, bits),
        (Value::Bytes(bytes), Shape::Text) => format!("{:?}", String::from_utf8_lossy(bytes)),
        (Value::Variant(index, record), _) => value(shapes, shapes.part(id, *index), record),
        (
            Value::Parts(parts),
            Shape::Record {
                name,
                style,
                fields,
            },
        ) => record(shapes, name, *style, fields, parts),
        _ => {
            let elements = shown.elements(shapes, id);
            let runs = elements.chunk_by(|a, b| a == b).map(|run| {
                let element = value(shapes, shapes.part(id, 0), &run[0]);
                match run.len() {
                    count @ SHORTEST_RUN.. => format!("{element}; {count}"),
                    count => vec![element; count].join(", "),
                }
            });
            format!("[{}]", runs.collect::<Vec<_>>().join(", "))
        }
    }
}

/// Where two values of one shape differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Such as `.cells[3]`; empty for the values themselves.
    pub path: String,
    /// The two parts at that path.
    pub values: [String; 2],
    /// Whether the path goes through a private field.
    pub private: bool,
}

/// The first difference that callers can see, or else the first in a private field.
pub fn difference(shapes: &Shapes, id: ShapeId, old: &Value, new: &Value) -> Option<Difference> {
    if old == new {
        return None;
    }
    if let (Value::Variant(index, old), Value::Variant(other, new)) = (old, new)
        && index == other
    {
        return difference(shapes, shapes.part(id, *index), old, new);
    }
    let (olds, news) = (old.elements(shapes, id), new.elements(shapes, id));
    if let Some(facet) = shapes.facet(id) {
        let inner = |index| difference(shapes, shapes.part(id, index), &olds[index], &news[index]);
        let of_state = inner(1).map(|found| Difference {
            path: String::new(),
            values: [old, new].map(|side| value(shapes, id, side)),
            private: facet == Facet::Places && found.private,
        });
        return inner(0)
            .into_iter()
            .chain(of_state)
            .min_by_key(|it| it.private);
    }
    if olds.is_empty() || olds.len() != news.len() {
        let values = [old, new].map(|side| value(shapes, id, side));
        return Some(Difference {
            path: String::new(),
            values,
            private: false,
        });
    }
    let mut hidden = None;
    for (index, (old, new)) in olds.iter().zip(&news).enumerate() {
        let Some(mut found) = difference(shapes, shapes.part(id, index), old, new) else {
            continue;
        };
        let field = shapes.fields(id).get(index);
        found.private |= field.is_some_and(|field| field.private);
        found.path.insert_str(
            0,
            &match field {
                Some(field) if field.name.is_empty() => format!(".{index}"),
                Some(field) => format!(".{}", field.name),
                None => format!("[{index}]"),
            },
        );
        if !found.private {
            return Some(found);
        }
        hidden.get_or_insert(found);
    }
    hidden
}

/// An integer, bool, char or float, from its bits.
pub fn scalar(shape: &Shape, value: u128) -> String {
    match *shape {
        Shape::Integer {
            bits, signed: true, ..
        } => ((value << (128 - bits)) as i128 >> (128 - bits)).to_string(),
        Shape::Bool => (value != 0).to_string(),
        Shape::Char => format!(
            "{:?}",
            char::from_u32(value as u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        ),
        Shape::Float { bits: 32 } => format!("{:?}", f32::from_bits(value as u32)),
        Shape::Float { .. } => format!("{:?}", f64::from_bits(value as u64)),
        _ => value.to_string(),
    }
}

fn record(shapes: &Shapes, name: &str, style: Style, fields: &[Field], parts: &[Value]) -> String {
    let shown: Vec<String> = fields
        .iter()
        .zip(parts)
        .map(|(field, part)| value(shapes, field.shape, part))
        .collect();
    let named = |wanted: &str| {
        let index = fields.iter().position(|field| field.name == wanted);
        index.map_or("", |index| shown[index].as_str())
    };
    match style {
        Style::Facet(facet) => match state(shapes, facet, fields[1].shape, &parts[1]) {
            Some(state) => format!("{} ({state})", shown[0]),
            None => shown[0].clone(),
        },
        Style::Constructor => format!("{name}::verieasy_new({})", shown.join(", ")),
        Style::Range => {
            let note = if named("exhausted") == "true" && named("start") == named("end") {
                " (exhausted)"
            } else {
                ""
            };
            format!("{}{name}{}{note}", named("start"), named("end"))
        }
        _ if fields.is_empty() && !name.is_empty() => name.to_string(),
        Style::Tuple if name.is_empty() && shown.len() == 1 => format!("({},)", shown[0]),
        Style::Tuple => format!("{name}({})", shown.join(", ")),
        Style::Struct => {
            let fields = fields
                .iter()
                .zip(&shown)
                .map(|(field, shown)| format!("{}: {shown}", field.name));
            format!("{name} {{ {} }}", fields.collect::<Vec<_>>().join(", "))
        }
    }
}

/// The state of a facet in words, unless it is the plainest.
fn state(shapes: &Shapes, facet: Facet, id: ShapeId, state: &Value) -> Option<String> {
    if is_blank(state) {
        return None;
    }
    let shown = value(shapes, id, state);
    Some(match (facet, state) {
        (Facet::Room, _) => format!("with room for {shown} more"),
        (Facet::Changes, _) => format!("and behind its pointers the input has the bytes {shown}"),
        (Facet::Counts, _) => format!("counted as {shown}"),
        (Facet::DropOrder, Value::Scalar(digits)) => {
            let owners = Vec::from_iter(format!("{digits:x}").chars().map(String::from));
            format!("from arguments {}", owners.join(", "))
        }
        (Facet::Places, Value::Parts(lists)) => {
            let numbers = lists
                .iter()
                .flat_map(|list| list.elements(shapes, shapes.part(id, 0)));
            let positions: Vec<String> = numbers.map(|number| position(&number)).collect();
            let pointers = positions.chunks(2).map(|pair| pair.join(" points to "));
            pointers.collect::<Vec<_>>().join(", ")
        }
        _ => shown,
    })
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Scalar(bits) => *bits == 0,
        Value::Bytes(bytes) => bytes.is_empty(),
        Value::Parts(parts) => parts.iter().all(is_blank),
        Value::Variant(index, _) => *index == 0,
    }
}

/// Such as `argument 1 + 4`. See `veq_runtime::walk`.
fn position(number: &Value) -> String {
    let &Value::Scalar(number) = number else {
        return String::new();
    };
    let root = match number as u64 >> OFFSET_BITS >> 1 {
        RESULT => "result".into(),
        RECEIVER => "self".into(),
        parameter => format!("argument {parameter}"),
    };
    match number % (1 << OFFSET_BITS) {
        0 => root,
        offset => format!("{root} + {offset}"),
    }
}
