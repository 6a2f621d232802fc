//! Facets in shapes: finding them, comparing the two sides', and dropping those that are not kept.
//! See `veq_runtime::facet`.

use crate::shape::{Shape, ShapeId, Shapes, Style};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
pub use veq_runtime::{Facet, Facets};

/// The runtime has no dependencies, so it cannot derive these.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Facet")]
pub(crate) enum StoredFacet {
    Room,
    FixedRoom,
    Wrap,
    Owners,
    Alias,
    CellAlias,
    Borrowed,
    Watched,
    Changes,
    Pointer,
    Places,
    Counts,
    DropOrder,
}

/// Which facets two shapes have at one and the same part, and which only one of them has at a part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlap {
    pub common: Facets,
    pub lone: Facets,
}

impl Overlap {
    /// Whether either shape has the facet.
    pub fn has(&self, facet: Facet) -> bool {
        self.common.contains(facet) || self.lone.contains(facet)
    }

    /// Adds the facet to `kept` if both shapes have it, and at the same parts. Says whether they do.
    pub fn keep(&self, facet: Facet, kept: &mut Facets) -> bool {
        let is_alike = self.common.contains(facet) && !self.lone.contains(facet);
        if is_alike {
            kept.insert(facet);
        }
        is_alike
    }
}

impl Shapes {
    /// The facet that a shape is the record of.
    pub fn facet(&self, id: ShapeId) -> Option<Facet> {
        match self[id] {
            Shape::Record {
                style: Style::Facet(facet),
                ..
            } => Some(facet),
            _ => None,
        }
    }

    /// The shape of the value, without the facets around it.
    pub fn bare(&self, id: ShapeId) -> ShapeId {
        self.peel(id).0
    }

    /// Every facet in the table. In a harness, these are the ones that it keeps.
    pub fn facets(&self) -> Facets {
        let mut all = Facets::default();
        for facet in self.ids().filter_map(|id| self.facet(id)) {
            all.insert(facet);
        }
        all
    }

    /// Replaces the record of every other facet by its value.
    pub fn keep_facets(&mut self, kept: Facets) {
        let skip = |mut id: ShapeId| {
            while self.facet(id).is_some_and(|facet| !kept.contains(facet)) {
                id = self.part(id, 0);
            }
            id
        };
        let narrowed = self.ids().map(|id| {
            let mut shape = self[skip(id)].clone();
            match &mut shape {
                Shape::Array { element, .. } | Shape::List { element, .. } => {
                    *element = skip(*element);
                }
                Shape::Record { fields, .. } => {
                    fields.iter_mut().for_each(|it| it.shape = skip(it.shape));
                }
                _ => {}
            }
            shape
        });
        let narrowed: Vec<Shape> = narrowed.collect();
        for (id, shape) in self.ids().zip(narrowed) {
            self[id] = shape;
        }
    }

    /// Adds how the facets of two shapes lie, as far as they have the same parts.
    pub fn overlap(&self, left: ShapeId, right: ShapeId, overlap: &mut Overlap) {
        let mut pending = vec![(left, right)];
        let mut seen = HashSet::new();
        while let Some((left, right)) = pending.pop() {
            let (left, lefts) = self.peel(left);
            let (right, rights) = self.peel(right);
            for facet in Facet::ALL {
                let count = |facets: &[Facet]| facets.iter().filter(|&&it| it == facet).count();
                if count(&lefts) != count(&rights) {
                    overlap.lone.insert(facet);
                }
                if count(&lefts).min(count(&rights)) > 0 {
                    overlap.common.insert(facet);
                }
            }
            // Those that both have must also nest in one order.
            let shared = |own: &[Facet], other: &[Facet]| {
                Vec::from_iter(own.iter().copied().filter(|it| other.contains(it)))
            };
            if shared(&lefts, &rights) != shared(&rights, &lefts) {
                lefts.iter().for_each(|&facet| overlap.lone.insert(facet));
            }
            let parts = self[left].parts().into_iter().zip(self[right].parts());
            pending.extend(parts.filter(|&pair| seen.insert(pair)));
        }
    }

    fn peel(&self, mut id: ShapeId) -> (ShapeId, Vec<Facet>) {
        let mut facets = Vec::new();
        while let Some(facet) = self.facet(id) {
            facets.push(facet);
            id = self.part(id, 0);
        }
        (id, facets)
    }
}
