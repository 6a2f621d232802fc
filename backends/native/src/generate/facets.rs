//! Values with facets. A pointer aliases only an equal value, so those are made on purpose.

use super::Generator;
use veq_core::{Facet, Shape, ShapeId, Shapes, Value};
use veq_runtime::WITH_ITS_EQUALS;

const ALIASING: [Facet; 3] = [Facet::Alias, Facet::CellAlias, Facet::Owners];
/// How many of the latest values a pointer may alias.
const MOST_LENT: usize = 4;

pub fn can_alias(shapes: &Shapes) -> bool {
    let kept = shapes.facets();
    ALIASING.iter().any(|&facet| kept.contains(facet))
}

impl Generator<'_> {
    pub(super) fn with_facet(&mut self, id: ShapeId, facet: Facet) -> Value {
        let shapes = self.domain.shapes;
        let [inner, state] = [0, 1].map(|index| shapes.part(id, index));
        let can_alias = ALIASING.contains(&facet);
        let earlier = match can_alias && self.chance(40) {
            true => self.like_an_earlier(inner),
            false => None,
        };
        let value = earlier.unwrap_or_else(|| self.draw(inner));
        if can_alias && !matches!(value, Value::Bytes(_)) {
            self.lend(&value);
        }
        let state = match self.below(3) {
            0 => self.domain.simplest(state),
            1 if facet == Facet::Owners => {
                Value::Variant(WITH_ITS_EQUALS, Box::new(Value::Parts(Vec::new())))
            }
            _ => self.draw(state),
        };
        Value::Parts(vec![value, state])
    }

    pub(super) fn lend(&mut self, value: &Value) {
        let Some(lent) = &mut self.lent else {
            return;
        };
        if lent.len() == MOST_LENT {
            lent.remove(0);
        }
        lent.push(value.clone());
    }

    /// A value that equals an earlier one, is a part of it or holds it.
    fn like_an_earlier(&mut self, id: ShapeId) -> Option<Value> {
        let shapes = self.domain.shapes;
        let index = self.below(self.lent.as_ref()?.len());
        let mut value = self.lent.as_ref()?.get(index)?.clone();
        if let Value::Bytes(bytes) = &value
            && !(value.fits(shapes, id) && self.chance(30))
        {
            value = self.overlapping(id, bytes)?;
        }
        let size = match &value {
            Value::Bytes(bytes) => bytes.len() as u64,
            _ => self.domain.size(id)?,
        };
        // Copies of what holds copies could grow without end.
        if !value.fits(shapes, id) || size > self.room || self.is_too_deep_to_copy(id) {
            return None;
        }
        self.room -= size;
        Some(value)
    }

    fn is_too_deep_to_copy(&mut self, id: ShapeId) -> bool {
        let inside = self.domain.shapes.reachable(id);
        if !inside.into_iter().any(|it| self.domain.is_recursive(it)) {
            return false;
        }
        self.recursions /= 2;
        self.recursions == 0
    }

    fn overlapping(&mut self, id: ShapeId, earlier: &[u8]) -> Option<Value> {
        let shapes = self.domain.shapes;
        let (unit, count) = match shapes[id] {
            Shape::Text => (1, None),
            Shape::List { element, .. } => (shapes.packed_size(element)?, None),
            Shape::Array { element, length } => (shapes.packed_size(element)?, Some(length)),
            _ => (shapes.packed_size(id)?, Some(1)),
        };
        let available = earlier.len() / unit;
        if count.is_some_and(|count| count > available) || count.is_none() && self.chance(30) {
            let Value::Bytes(mut whole) = self.draw_bare(id) else {
                return None;
            };
            let start = unit * self.gap((whole.len() / unit).saturating_sub(available));
            let end = whole.len().min(start + earlier.len());
            whole.splice(start..end, earlier.iter().copied());
            return Some(Value::Bytes(whole));
        }
        let count = count.unwrap_or_else(|| self.gap(available));
        let start = unit * self.gap(available - count);
        let part = &earlier[start..start + unit * count];
        Some(match shapes.scalar_size(id) {
            Some(_) => Value::from_le_bytes(part),
            None => Value::Bytes(part.to_vec()),
        })
    }
}
