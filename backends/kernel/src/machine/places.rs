//! Lists the constant offsets that an access may go to, and bounds its size.

use super::access::Access;
use super::{Bound, Machine, Step};
use crate::memory::Object;
use crate::word::{Base, Target, Word};
use veq_terms::Term;

/// The most places that one access may choose between.
const MAX_PLACES: usize = 1 << 12;
/// How far into an object the machine keeps bytes.
pub const MAX_OFFSET: u128 = 1 << 22;

/// Where an access goes under some condition.
#[derive(Clone, Copy)]
pub struct Place {
    pub when: Term,
    pub base: Base,
    pub offset: usize,
}

impl Machine<'_> {
    /// The greatest value of a count of bytes where `when` holds. Inputs that make it very large
    /// are set aside.
    pub(super) fn greatest_count(&mut self, count: Term, when: Term) -> Step<usize> {
        let (least, greatest) = self.range(count);
        if least == greatest && greatest > MAX_OFFSET {
            return Err(self.unsupported("an object this large"));
        }
        let mut beyond = Term::FALSE;
        let last = if self.limits.must_finish {
            MAX_PLACES as u128
        } else {
            self.limits.bytes().into()
        };
        for limit in [32, 256, last].map(|limit| limit.min(last)) {
            if greatest <= least.max(limit).min(MAX_OFFSET) {
                return Ok(greatest as usize);
            }
            let bound = self.number(limit as u64);
            let exceeds = self.less(bound, count);
            beyond = self.terms.and(when, exceeds);
            if !self.is_possible(beyond)? {
                return Ok(limit as usize);
            }
        }
        self.cut_if(beyond, Bound::Bytes).map(|()| last as usize)
    }

    pub(super) fn places(
        &mut self,
        pointer: Word,
        count: Term,
        align: u64,
        access: Access,
    ) -> Step<Vec<Place>> {
        if let (Some((count, _)), false) = (
            self.small(count),
            matches!(pointer.base.target(), Target::Global(_)),
        ) && let Some((_, offset)) = self.locate(pointer, count, align)
            && offset < MAX_OFFSET as usize
        {
            return Ok(vec![Place {
                when: Term::TRUE,
                base: pointer.base,
                offset,
            }]);
        }
        let objects = self.check_access(pointer, count, align, access)?;
        self.places_in(objects, count, align)
    }

    pub(super) fn places_in(
        &mut self,
        objects: Vec<(Term, Word)>,
        count: Term,
        align: u64,
    ) -> Step<Vec<Place>> {
        let mut places = Vec::new();
        for (chosen, Word { base, bits, .. }) in objects {
            let Some(Object {
                size, array: None, ..
            }) = self.object(base)
            else {
                self.unsupported_if(chosen, "a pointer made from an integer")?;
                continue;
            };
            let size = *size;
            let last = self
                .range(size)
                .1
                .saturating_sub(self.range(count).0.max(1));
            let offsets = match self.indexed_offsets(bits, 4) {
                Some(offsets) => offsets,
                None => self.all_offsets(chosen, bits, size, last, align.min(base.align()))?,
            };
            for (when, offset) in offsets
                .into_iter()
                .filter(|&(_, offset)| u128::from(offset) <= last)
            {
                let when = self.terms.and(chosen, when);
                if u128::from(offset) >= MAX_OFFSET {
                    self.unsupported_if(when, "an object this large")?;
                } else if when != Term::FALSE {
                    places.push(Place {
                        when,
                        base,
                        offset: offset as usize,
                    });
                }
            }
        }
        Ok(places)
    }

    /// The values of an offset that is made from indices with few values, and their conditions.
    /// Those speak of the indices, so they do not depend on how a side lays its types out.
    fn indexed_offsets(&mut self, offset: Term, depth: u32) -> Option<Vec<(Term, u64)>> {
        let offset = self.paths.simplify(&mut self.terms, offset);
        let summed = self
            .pointers
            .sums
            .get(&offset)
            .copied()
            .zip(depth.checked_sub(1));
        let summed = summed.and_then(|((start, index, scale), depth)| {
            Some((self.indexed_offsets(start, depth)?, index, scale))
        });
        let (starts, index, scale) = summed
            .filter(|(starts, index, _)| {
                self.paths
                    .values(&self.terms, *index, MAX_PLACES / starts.len().max(1))
                    .is_some()
            })
            .unwrap_or((vec![(Term::TRUE, 0)], offset, 1));
        let limit = if index == offset { 64 } else { MAX_PLACES };
        let mut offsets = Vec::new();
        for value in self.paths.values(&self.terms, index, limit)? {
            let constant = self.number(value as u64);
            let equal = self.equal(index, constant);
            let each = starts.iter().map(|&(when, start)| {
                (
                    self.terms.and(when, equal),
                    start.wrapping_add((value as u64).wrapping_mul(scale)),
                )
            });
            offsets.extend(each.filter(|&(when, _)| when != Term::FALSE));
        }
        Some(offsets)
    }

    fn all_offsets(
        &mut self,
        when: Term,
        offset: Term,
        size: Term,
        last: u128,
        align: u64,
    ) -> Step<Vec<(Term, u64)>> {
        let stride = u128::from(align).max(
            1 << (!self.terms.known_bits(offset).zeros)
                .trailing_zeros()
                .min(16),
        );
        let (least, mut greatest) = (
            self.range(offset).0.min(MAX_OFFSET),
            self.range(offset).1.min(last),
        );
        if self.terms.as_const(size).is_none() && greatest > 256 {
            greatest = greatest.min(self.greatest_count(offset, when)? as u128);
        }
        if greatest.saturating_sub(least) / stride >= MAX_PLACES as u128 {
            self.unsupported_if(
                when,
                "an index that depends on the input, into an object this large",
            )?;
            return Ok(Vec::new());
        }
        let values = (least.next_multiple_of(stride)..=greatest).step_by(stride as usize);
        let case = |value| {
            let constant = self.number(value as u64);
            (self.equal(offset, constant), value as u64)
        };
        Ok(values.map(case).collect())
    }
}
