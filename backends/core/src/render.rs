//! Shows values to users, as close to Rust as stays readable.

use crate::shape::{Field, Shape, ShapeId, Shapes, Style};
use crate::value::Value;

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
        Style::Constructor => format!("{name}::verieasy_new({})", shown.join(", ")),
        Style::Range => {
            let note = if named("exhausted") == "true" {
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
