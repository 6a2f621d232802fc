//! How large the values of each shape are, how many there are, and which is the simplest.

use veq_core::{Case, Harness, Shape, ShapeId, Shapes, Step, Value};

/// The most bytes that the smallest value of an input may take. A scalar takes 32 unless it is in
/// an array of plain integers.
pub const SIZE_LIMIT: u64 = 16 << 20;

pub struct Domain<'a> {
    pub shapes: &'a Shapes,
    /// The size of each shape's smallest value, if it has any value.
    sizes: Vec<Option<u64>>,
    /// How many values each shape has; `u64::MAX` stands for that many or more.
    counts: Vec<u64>,
    recursive: Vec<bool>,
}

impl<'a> Domain<'a> {
    pub fn new(shapes: &'a Shapes) -> Domain<'a> {
        let is_recursive = |id| {
            let inside = |&part: &ShapeId| shapes[part].parts().contains(&id);
            matches!(shapes[id], Shape::Choice { .. } | Shape::List { .. })
                && shapes.reachable(id).iter().any(inside)
        };
        let mut domain = Domain {
            shapes,
            sizes: vec![None; shapes.ids().len()],
            counts: vec![u64::MAX; shapes.ids().len()],
            recursive: shapes.ids().map(is_recursive).collect(),
        };
        // Both figures only fall. Parts mostly follow their whole, so few passes are needed.
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in (0..domain.sizes.len()).rev() {
                let (size, count) = domain.measure(ShapeId(index as u32));
                changed |= (size, count) != (domain.sizes[index], domain.counts[index]);
                (domain.sizes[index], domain.counts[index]) = (size, count);
            }
        }
        domain
    }

    /// The bytes that the smallest value takes, or `None` if there is no value.
    pub fn size(&self, id: ShapeId) -> Option<u64> {
        self.sizes[id.0 as usize]
    }

    pub fn count(&self, id: ShapeId) -> u64 {
        self.counts[id.0 as usize]
    }

    /// Whether a choice or a list can contain itself.
    pub fn is_recursive(&self, id: ShapeId) -> bool {
        self.recursive[id.0 as usize]
    }

    /// The index of the variant with the smallest value.
    pub fn smallest_variant(&self, variants: &[ShapeId]) -> usize {
        let size = |&index: &usize| self.size(variants[index]).unwrap_or(u64::MAX);
        (0..variants.len()).min_by_key(size).unwrap_or(0)
    }

    /// The simplest value of a shape that has one.
    pub fn simplest(&self, id: ShapeId) -> Value {
        match &self.shapes[id] {
            Shape::Integer { nonzero, .. } => Value::Scalar(u128::from(*nonzero)),
            Shape::Text => Value::Bytes(Vec::new()),
            Shape::List { .. } | Shape::Array { length: 0, .. } => self.collect(id, Vec::new()),
            &Shape::Array { element, length } => match self.shapes.packed_size(element) {
                Some(size) => Value::Bytes(vec![0; size * length]),
                None => Value::Parts(vec![self.simplest(element); length]),
            },
            Shape::Record { fields, .. } => Value::Parts(
                fields
                    .iter()
                    .map(|field| self.simplest(field.shape))
                    .collect(),
            ),
            Shape::Choice { variants } => {
                let index = self.smallest_variant(variants);
                Value::Variant(index, Box::new(self.simplest(variants[index])))
            }
            _ => Value::Scalar(0),
        }
    }

    /// An array or a list with these elements.
    pub fn collect(&self, id: ShapeId, elements: Vec<Value>) -> Value {
        let Some(size) = self.shapes.packed_size(self.shapes.part(id, 0)) else {
            return Value::Parts(elements);
        };
        let mut bytes = Vec::with_capacity(size * elements.len());
        for element in elements {
            if let Value::Scalar(bits) = element {
                bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
            }
        }
        Value::Bytes(bytes)
    }

    /// How many cases a harness has; `u64::MAX` stands for that many or more.
    pub fn count_cases(&self, harness: &Harness) -> u64 {
        let receivers = harness
            .receiver
            .as_ref()
            .map_or(1, |it| self.count(it.input));
        match harness.sequences {
            true => u64::MAX,
            false => receivers.saturating_mul(self.count(harness.calls[0].input)),
        }
    }

    /// Every case has one index below [`Domain::count_cases`].
    pub fn nth_case(&self, harness: &Harness, mut index: u64) -> Case {
        let fields = self.shapes.fields(harness.calls[0].input).iter();
        let arguments = fields
            .map(|field| self.digit(field.shape, &mut index))
            .collect();
        Case {
            receiver: harness
                .receiver
                .as_ref()
                .map(|it| self.digit(it.input, &mut index)),
            steps: vec![Step { call: 0, arguments }],
        }
    }

    /// Takes the lowest digit of `rest`, in the base that is the shape's count.
    fn digit(&self, id: ShapeId, rest: &mut u64) -> Value {
        let mut index = *rest % self.count(id);
        *rest /= self.count(id);
        match &self.shapes[id] {
            Shape::Integer { nonzero, .. } => {
                Value::Scalar(u128::from(index) + u128::from(*nonzero))
            }
            Shape::Char if index >= 0xd800 => Value::Scalar(u128::from(index) + 0x800),
            &Shape::Array { element, length } => self.collect(
                id,
                (0..length)
                    .map(|_| self.digit(element, &mut index))
                    .collect(),
            ),
            Shape::List { .. } => self.simplest(id),
            Shape::Record { fields, .. } => Value::Parts(
                fields
                    .iter()
                    .map(|field| self.digit(field.shape, &mut index))
                    .collect(),
            ),
            Shape::Choice { variants } => {
                let mut variant = 0;
                while index >= self.count(variants[variant]) {
                    index -= self.count(variants[variant]);
                    variant += 1;
                }
                Value::Variant(variant, Box::new(self.digit(variants[variant], &mut index)))
            }
            _ => Value::Scalar(index.into()),
        }
    }

    fn measure(&self, id: ShapeId) -> (Option<u64>, u64) {
        const NODE: u64 = size_of::<Value>() as u64;
        let (inside, count) = match &self.shapes[id] {
            &Shape::Integer { bits, nonzero, .. } => (
                Some(0),
                1u64.checked_shl(bits)
                    .map_or(u64::MAX, |count| count - u64::from(nonzero)),
            ),
            Shape::Bool => (Some(0), 2),
            Shape::Char => (Some(0), 0x11_0000 - 0x800),
            Shape::Float { .. } | Shape::Text => (Some(0), u64::MAX),
            Shape::List { element, .. } => (
                Some(0),
                if self.count(*element) == 0 {
                    1
                } else {
                    u64::MAX
                },
            ),
            Shape::Array { length: 0, .. } => (Some(0), 1),
            &Shape::Array { element, length } => {
                let each = self.shapes.packed_size(element).map(|size| size as u64);
                let size = each
                    .or(self.size(element))
                    .map(|size| size.saturating_mul(length as u64));
                (
                    size,
                    self.count(element).saturating_pow(length.min(64) as u32),
                )
            }
            Shape::Record { fields, .. } => {
                let parts = || fields.iter().map(|field| field.shape);
                let size =
                    parts().try_fold(0u64, |sum, part| Some(sum.saturating_add(self.size(part)?)));
                (
                    size,
                    parts().fold(1u64, |product, part| {
                        product.saturating_mul(self.count(part))
                    }),
                )
            }
            Shape::Choice { variants } => {
                let size = variants
                    .iter()
                    .filter_map(|&variant| self.size(variant))
                    .min();
                (
                    size,
                    variants.iter().fold(0u64, |sum, &variant| {
                        sum.saturating_add(self.count(variant))
                    }),
                )
            }
            Shape::Opaque { .. } => (None, 0),
        };
        (inside.map(|size| size.saturating_add(NODE)), count)
    }
}
