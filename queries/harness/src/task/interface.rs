//! Compares the shapes of a pair's inputs and outcomes on the two sides.

use super::Joiner;
use super::api::Used;
use crate::claims::Claim;
use crate::matching::{Action, Pair, Passing};
use std::collections::HashSet;
use veq_build::piece::Role;
use veq_build::rustc::CRATE_NAME;
use veq_core::{
    Call, Description, Harness, Obstacle, Receiver, Shape, ShapeId, Shapes, Side, Style,
};
use veq_items::syntax::items;

/// How the reason starts when rustc has rejected an entry point.
pub const UNCALLABLE: &str = "veq cannot call it";

/// A pair's shapes, with each `[ShapeId; 2]` holding one for each side.
pub struct Interface {
    shapes: Shapes,
    call: Described,
    receiver: Option<Described>,
}

pub enum Mismatch {
    /// The functions are no pair after all.
    Signature(String),
    /// They are a pair, but cannot be compared.
    Unknown(String),
}

/// One entry point's description.
pub struct Described {
    pub input: [ShapeId; 2],
    pub output: [ShapeId; 2],
    /// For a receiver: whether `&self` cannot change it on either side.
    frozen: bool,
}

impl Interface {
    pub fn of(joiner: &Joiner, pair: &Pair) -> Result<Interface, String> {
        let mut shapes = Shapes::default();
        let call = Described::add(joiner, &Role::Call(pair.name.clone()), &mut shapes)?;
        let receiver = pair
            .receiver()
            .map(|name| Described::add(joiner, &Role::Receiver(name.into()), &mut shapes));
        Ok(Interface {
            call,
            receiver: receiver.transpose()?,
            shapes,
        })
    }

    pub fn has_opaque_types(&self) -> bool {
        self.shapes
            .ids()
            .any(|id| matches!(self.shapes[id], Shape::Opaque { .. }))
    }

    pub fn harness<'a>(
        self,
        joiner: &Joiner<'a>,
        pair: &Pair,
        used: &mut Used<'a>,
    ) -> Result<Harness, Mismatch> {
        let Interface {
            mut shapes,
            call,
            receiver,
        } = self;
        if !joiner.claims.is_empty() {
            call.leave_out_result(&mut shapes)?;
        }
        joiner.kits.open(joiner, &call, &mut shapes, used);
        if let Some(receiver) = &receiver {
            receiver.open_receiver(joiner, takes_mut(pair), &mut shapes, used);
        }
        let call = call.call(joiner, pair, receiver.as_ref(), &shapes)?;
        let receiver = match pair.receiver().zip(receiver) {
            Some((name, described)) => Some(described.receiver(
                joiner,
                name,
                call.mutates && joiner.claims.is_empty(),
                &shapes,
            )?),
            None => None,
        };
        Ok(Harness {
            name: pair.name.clone(),
            shapes,
            receiver,
            calls: vec![call],
            sequences: false,
            prints: false,
            hash_seeds: false,
            claim: None,
        })
    }
}

impl Described {
    pub fn add(joiner: &Joiner, role: &Role, shapes: &mut Shapes) -> Result<Described, String> {
        let [old, new] = Side::BOTH.map(|side| {
            let code = joiner.code[side as usize];
            let entry = code.entries.get(role).ok_or_else(|| {
                format!(
                    "{UNCALLABLE} in {side}: {}",
                    code.rejection(role).unwrap_or("it has no entry point")
                )
            })?;
            let (description, result) = entry
                .description
                .as_ref()
                .map_err(|why| format!("{side} {why}"))?;
            let Description { input, output, .. } = shapes
                .add_description(description)
                .ok_or("its types are nested too deeply, past the limit of 200 levels")?;
            Ok::<_, String>((input, output, *result != 0))
        });
        let (old, new) = (old?, new?);
        Ok(Described {
            input: [old.0, new.0],
            output: [old.1, new.1],
            frozen: old.2 && new.2,
        })
    }

    /// A claim has no outcome, but it says nothing of code that runs through its result.
    fn leave_out_result(&self, shapes: &mut Shapes) -> Result<(), Mismatch> {
        for output in self.output {
            let result = shapes.part(output, 0);
            if let Some(type_name) = unsupported_in_public(shapes, result) {
                return Err(Mismatch::Unknown(format!(
                    "veq cannot use the result: `{}` may hold code or a borrow; prove a wrapper function that uses it",
                    crate::code::symbols::shown(type_name)
                )));
            }
            shapes[result] = Shape::Record {
                name: String::new(),
                style: Style::Tuple,
                fields: Vec::new(),
            };
        }
        Ok(())
    }

    pub fn call(
        &self,
        joiner: &Joiner,
        pair: &Pair,
        receiver: Option<&Described>,
        shapes: &Shapes,
    ) -> Result<Call, Mismatch> {
        let signature = &pair.functions[Side::Old as usize].signature;
        let mut parameters = match joiner.claims.get(&pair.name) {
            Some(Claim::Harness(_)) => vec!["draws".to_string()],
            _ => signature.parameters[usize::from(pair.borrows_receiver())..].to_vec(),
        };
        let name = match pair.action() {
            None => signature.name.clone(),
            Some(Action::Restart { .. } | Action::Pass(..) | Action::Unsupported) => {
                pair.name.clone()
            }
            Some(Action::WriteThrough) => {
                parameters.push("value".into());
                format!("write through {}", signature.name)
            }
            Some(Action::Assign(field)) => {
                parameters = vec!["value".into()];
                format!("assign {field}")
            }
        };
        // See `Extras`.
        if pair.drains() {
            parameters.push("uses of the result".into());
        }
        parameters.resize(
            shapes.fields(self.input[0]).len(),
            "the result is kept".into(),
        );
        let check = Check { joiner, shapes };
        for (index, name) in parameters.iter().enumerate() {
            check.part(self.input, index, &format!("`{name}`"), true)?;
        }
        check.part(self.output, 0, "the result", false)?;
        for (index, name) in parameters.iter().enumerate() {
            check.part(self.output, index + 1, &format!("`{name}`"), false)?;
        }
        Ok(Call {
            name,
            entry: Role::Call(pair.name.clone()).symbol(),
            parameters,
            input: self.input[0],
            output: self.output[0],
            mutates: receiver.is_some_and(|receiver| takes_mut(pair) || !receiver.frozen),
            clauses: joiner.clauses(pair),
        })
    }

    /// Opens a receiver's state only if it is looked at, so that no other code enters the key.
    pub fn open_receiver<'a>(
        &self,
        joiner: &Joiner<'a>,
        mutated: bool,
        shapes: &mut Shapes,
        used: &mut Used<'a>,
    ) {
        let output = if mutated || !self.frozen {
            self.output
        } else {
            [shapes.add(Shape::Bool); 2]
        };
        joiner
            .kits
            .open(joiner, &Described { output, ..*self }, shapes, used);
    }

    pub fn receiver(
        &self,
        joiner: &Joiner,
        name: &str,
        needs_state: bool,
        shapes: &Shapes,
    ) -> Result<Receiver, Mismatch> {
        let check = Check { joiner, shapes };
        let unknown = |mismatch| match mismatch {
            Mismatch::Signature(reason) | Mismatch::Unknown(reason) => Mismatch::Unknown(reason),
        };
        let input = check.part(self.input, 0, "`self`", true).map_err(unknown)?;
        let state = match check.part(self.output, 0, "`self`", false) {
            Err(mismatch) if needs_state => return Err(unknown(mismatch)),
            state => state.ok(),
        };
        Ok(Receiver {
            entry: Role::Receiver(name.into()).symbol(),
            input,
            state,
            // The debug profile shows a change of representation. What release adds are the states
            // that a builder reaches by wrapping, where it would have panicked.
            blames_private_fields: joiner.is_release,
        })
    }
}

/// A type with no codec that callers can reach in a value.
fn unsupported_in_public(shapes: &Shapes, root: ShapeId) -> Option<&str> {
    let mut pending = vec![root];
    let mut seen = HashSet::new();
    while let Some(id) = pending.pop() {
        let parts = match &shapes[id] {
            Shape::Opaque {
                type_name,
                obstacle: Obstacle::Unsupported,
            } => return Some(type_name),
            Shape::Record { fields, .. } => {
                let public = fields.iter().filter(|field| !field.private);
                public.map(|field| field.shape).collect()
            }
            shape => shape.parts(),
        };
        pending.extend(parts.into_iter().filter(|&part| seen.insert(part)));
    }
    None
}

pub fn takes_mut(pair: &Pair) -> bool {
    pair.action()
        .is_some_and(|it| !matches!(it, Action::Pass(_, Passing::Shared)))
        || pair
            .functions
            .iter()
            .any(|function| function.signature.receiver == Some(items::Receiver::Mutable))
}

struct Check<'a> {
    joiner: &'a Joiner<'a>,
    shapes: &'a Shapes,
}

impl Check<'_> {
    /// The shape of one field of two records, if it has no opaque part and the sides agree on it.
    fn part(
        &self,
        records: [ShapeId; 2],
        index: usize,
        what: &str,
        built: bool,
    ) -> Result<ShapeId, Mismatch> {
        let [old, new] = records.map(|record| self.shapes.part(record, index));
        let adapter = if built {
            "verieasy_new"
        } else {
            "verieasy_get"
        };
        if let Some((type_name, obstacle)) = self
            .shapes
            .obstacles(old)
            .chain(self.shapes.obstacles(new))
            .next()
        {
            return Err(Mismatch::Unknown(
                self.advice(what, type_name, obstacle, built),
            ));
        }
        if self.shapes.alike(old, new) {
            return Ok(old);
        }
        let theirs = self.own_types(Side::New, new);
        Err(
            match self
                .own_types(Side::Old, old)
                .into_iter()
                .find(|name| theirs.contains(name))
            {
                Some(name) => Mismatch::Unknown(format!(
                    "{what} holds `{name}`, which is not declared alike on the two sides; give it a `{adapter}` with the same signature on both"
                )),
                None => Mismatch::Signature(format!("{what} has another type in new")),
            },
        )
    }

    fn advice(&self, what: &str, type_name: &str, obstacle: Obstacle, built: bool) -> String {
        let name = type_name
            .replace(&format!("{CRATE_NAME}::"), "")
            .replace("veq_runtime::lazy::Drained", "Iterator")
            .replace("veq_runtime::stand_ins::", "");
        let (verb, adapter) = if built {
            ("build", "verieasy_new")
        } else {
            ("observe", "verieasy_get")
        };
        let rejected = self
            .joiner
            .code
            .iter()
            .find_map(|code| code.rejection(&Role::Codec(name.clone())));
        let why = match (obstacle, rejected) {
            (_, Some(message)) => format!("does not compile with its codec: {message}"),
            (Obstacle::PrivateFields, _) => {
                format!(
                    "has private fields, and no public function that can {verb} one; give it a `{adapter}` on both sides"
                )
            }
            (Obstacle::NestedBorrow, _) => {
                "can change behind a pointer inside it; pass that pointer as a parameter of its own"
                    .into()
            }
            (Obstacle::LostVariant, _) => {
                "has a variant that new lacks; compare a wrapper function that builds the others"
                    .into()
            }
            (Obstacle::Unsupported | Obstacle::Address, _) => {
                "is not supported; compare a wrapper function that takes and returns plain data"
                    .into()
            }
        };
        format!("veq cannot {verb} {what}: `{name}` {why}")
    }

    /// The names of the user's types inside a shape.
    fn own_types(&self, side: Side, root: ShapeId) -> Vec<&str> {
        let names =
            self.shapes
                .reachable(root)
                .into_iter()
                .filter_map(|id| match &self.shapes[id] {
                    Shape::Record { name, .. } => name.split("::").next(),
                    _ => None,
                });
        names
            .filter(|name| self.joiner.types[side as usize].declares(name))
            .collect()
    }
}
