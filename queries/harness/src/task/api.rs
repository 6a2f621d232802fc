//! Gives a shape to each type with private fields that its public functions can build or observe.
//!
//! Such values are only some of the type's, so a harness that uses them can test but not prove.

use super::interface::Described;
use super::{Joiner, safety};
use crate::api::Api;
use crate::matching::Pair;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use veq_build::piece::Role;
use veq_core::{Field, Obstacle, Shape, ShapeId, Shapes, Style};

/// What can be done with each type, by its name on either side as rustc spells it.
#[derive(Default)]
pub struct Kits<'a> {
    by_type: HashMap<String, usize>,
    kits: Vec<Kit<'a>>,
}

struct Kit<'a> {
    name: &'a str,
    api: &'a Api,
    /// The indices of the makers that can be run.
    makers: BTreeSet<usize>,
    is_observable: bool,
}

/// The public functions that a harness came to use.
pub type Used<'a> = BTreeMap<Role, &'a Pair>;

impl<'a> Kits<'a> {
    pub fn new(joiner: &Joiner, apis: &'a BTreeMap<String, Api>) -> Self {
        let (mut kits, mut shapes) = (Kits::default(), Shapes::default());
        let mut waiting = Vec::new();
        for (name, api) in apis {
            for (index, pair) in api.makers.iter().enumerate() {
                let Some(described) =
                    usable(joiner, &Role::Maker(name.clone(), index), pair, &mut shapes)
                else {
                    continue;
                };
                if shapes.alike(described.input[0], described.input[1]) {
                    let kit = kits.kit(name, api, type_names(&shapes, described.output));
                    waiting.push((kit, index, described.input[0]));
                }
            }
            // The harness calls every observer, so each must be sound, and be for one type.
            let observer = |(index, pair)| {
                let described = usable(
                    joiner,
                    &Role::Observer(name.clone(), index),
                    pair,
                    &mut shapes,
                )?;
                let [old, new] = described.output;
                (shapes.alike(old, new) && shapes.obstacles(old).next().is_none())
                    .then(|| type_names(&shapes, described.input))
            };
            let observed: Option<BTreeSet<_>> =
                api.observers.iter().enumerate().map(observer).collect();
            if let Some(names) = observed
                .filter(|all| all.len() == 1)
                .and_then(|mut all| all.pop_first())
            {
                let kit = kits.kit(name, api, names);
                kits.kits[kit].is_observable = true;
            }
        }
        // A maker can be run once there is a way to build each of its arguments.
        while let Some(ready) = waiting.iter().position(|&(.., input)| {
            shapes
                .obstacles(input)
                .all(|(name, _)| kits.can_build(name))
        }) {
            let (kit, index, _) = waiting.swap_remove(ready);
            kits.kits[kit].makers.insert(index);
        }
        kits
    }

    /// Replaces the private types in an entry point's shapes, where it can.
    pub fn open(
        &self,
        joiner: &Joiner,
        described: &Described,
        shapes: &mut Shapes,
        used: &mut Used<'a>,
    ) {
        let mut pending: Vec<(ShapeId, bool)> =
            [(described.input, true), (described.output, false)]
                .into_iter()
                .flat_map(|(roots, built)| roots.map(|root| (root, built)))
                .collect();
        // Both sides get the very same shape, which may come to contain itself.
        let mut opened: HashMap<(usize, bool), Shape> = HashMap::new();
        while let Some((root, built)) = pending.pop() {
            for id in shapes.reachable(root) {
                let Shape::Opaque {
                    type_name,
                    obstacle: Obstacle::PrivateFields,
                } = &shapes[id]
                else {
                    continue;
                };
                let Some(&index) = self.by_type.get(type_name) else {
                    continue;
                };
                let kit = &self.kits[index];
                if if built {
                    kit.makers.is_empty()
                } else {
                    !kit.is_observable
                } {
                    continue;
                }
                let shape = opened.entry((index, built)).or_insert_with(|| {
                    let shape = if built {
                        kit.choice(joiner, shapes, used)
                    } else {
                        kit.record(joiner, shapes, used)
                    };
                    pending.extend(shape.parts().into_iter().map(|part| (part, built)));
                    shape
                });
                shapes[id] = shape.clone();
            }
        }
    }

    fn kit(&mut self, name: &'a str, api: &'a Api, [old, new]: [String; 2]) -> usize {
        let index = *self.by_type.entry(old).or_insert(self.kits.len());
        if index == self.kits.len() {
            self.kits.push(Kit {
                name,
                api,
                makers: BTreeSet::new(),
                is_observable: false,
            });
        }
        self.by_type.entry(new).or_insert(index);
        index
    }

    fn can_build(&self, type_name: &str) -> bool {
        self.by_type
            .get(type_name)
            .is_some_and(|&index| !self.kits[index].makers.is_empty())
    }
}

impl<'a> Kit<'a> {
    /// One variant for each maker. Those that cannot be run have no values.
    fn choice(&self, joiner: &Joiner, shapes: &mut Shapes, used: &mut Used<'a>) -> Shape {
        let nothing = shapes.add(Shape::Choice {
            variants: Vec::new(),
        });
        let variant = |(index, pair): (usize, &'a Pair)| {
            let role = Role::Maker(self.name.into(), index);
            let described = self
                .makers
                .contains(&index)
                .then(|| Described::add(joiner, &role, shapes).ok())
                .flatten();
            used.extend(described.as_ref().map(|_| (role, pair)));
            let fields = described.map_or(vec![field(String::new(), nothing)], |found| {
                shapes.fields(found.input[0]).to_vec()
            });
            let name = if fields.is_empty() {
                format!("{}()", pair.name)
            } else {
                pair.name.clone()
            };
            shapes.add(Shape::Record {
                name,
                style: Style::Tuple,
                fields,
            })
        };
        Shape::Choice {
            variants: self.api.makers.iter().enumerate().map(variant).collect(),
        }
    }

    fn record(&self, joiner: &Joiner, shapes: &mut Shapes, used: &mut Used<'a>) -> Shape {
        let observation = |(index, pair): (usize, &'a Pair)| {
            let role = Role::Observer(self.name.into(), index);
            let described = Described::add(joiner, &role, shapes).ok()?;
            used.insert(role, pair);
            Some(field(
                format!("{}()", pair.functions[0].signature.name),
                shapes.part(described.output[0], 0),
            ))
        };
        let fields = self
            .api
            .observers
            .iter()
            .enumerate()
            .filter_map(observation)
            .collect();
        Shape::Record {
            name: self.name.into(),
            style: Style::Struct,
            fields,
        }
    }
}

/// The entry point's shapes, if it may be run on any input.
fn usable(joiner: &Joiner, role: &Role, pair: &Pair, shapes: &mut Shapes) -> Option<Described> {
    let is_safe = |side| {
        joiner.code[side as usize]
            .entries
            .get(role)
            .is_some_and(|entry| safety::check(joiner, &pair.name, side, entry).is_ok())
    };
    let is_total = joiner
        .contract(pair)
        .is_none_or(|contract| contract.requires.is_empty());
    (is_total && veq_core::Side::BOTH.into_iter().all(is_safe))
        .then(|| Described::add(joiner, role, shapes).ok())?
}

/// The type that the one field of each side's record names.
fn type_names(shapes: &Shapes, records: [ShapeId; 2]) -> [String; 2] {
    records.map(|record| shapes.obstacles(record).map(|(name, _)| name).collect())
}

fn field(name: String, shape: ShapeId) -> Field {
    Field {
        name,
        private: false,
        shape,
    }
}
