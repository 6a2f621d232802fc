//! Generates the items that the clauses reach.
//!
//! Every type has one `Copy` Rust type that stands for it, and a user's type has a mirror with just
//! the fields that are read. All code but the conversion to a mirror goes in the crate root, and
//! calls nothing of the host's.

mod clauses;
mod contracts;
mod datatypes;
mod functions;
mod traits;

pub(crate) use functions::{Signature, has_loop};

use crate::contract::Translation;
use crate::graph::Graph;
use crate::host::Host;
use crate::lower::tuple;
use crate::program::Program;
use crate::types::{Environment, Generic, Kind, Ty};
use crate::{Outcome, RT, Wanted};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub(crate) fn translation(program: &Program, host: &Host, wanted: Wanted) -> Translation {
    let mut emitter = Emitter {
        program,
        host,
        graph: Graph::default(),
        signatures: BTreeMap::new(),
        reached: Reached::default(),
        clauses: BTreeMap::new(),
    };
    let contracts = emitter.contracts(wanted);
    // Each kind of item can reach more of the others.
    let mut done = Reached::default();
    while done != emitter.reached {
        let before = std::mem::replace(&mut done, emitter.reached.clone());
        done.functions
            .difference(&before.functions)
            .for_each(|&id| emitter.emit_function(id));
        if emitter.reached.functions == done.functions {
            done.traits.iter().for_each(|&id| emitter.emit_trait(id));
            done.datatypes
                .iter()
                .for_each(|&id| emitter.emit_datatype(id));
        }
    }
    let mut translation = Translation {
        contracts,
        items: Vec::new(),
        unread: program.unread.clone(),
        graph: emitter.graph,
    };
    translation.settle();
    translation
}

pub(crate) struct Emitter<'p> {
    pub program: &'p Program,
    host: &'p Host,
    graph: Graph,
    signatures: BTreeMap<usize, Rc<Signature>>,
    reached: Reached,
    /// The name of each clause's function, by the rest of its code.
    clauses: BTreeMap<String, String>,
}

#[derive(Clone, Default, PartialEq)]
struct Reached {
    functions: BTreeSet<usize>,
    traits: BTreeSet<usize>,
    /// The traits' functions that are called on a generic type.
    dispatched: BTreeSet<usize>,
    datatypes: BTreeSet<usize>,
    /// Each a datatype, a variant and a position.
    fields: BTreeSet<(usize, usize, usize)>,
    /// The datatypes that a type parameter may stand for.
    type_arguments: BTreeSet<usize>,
    /// Whether values of a type parameter are compared.
    generic_equality: bool,
}

impl Emitter<'_> {
    /// The Rust type that stands for a type.
    pub fn render(&mut self, ty: &Ty) -> Outcome<String> {
        let mut arguments = self.render_all(&ty.arguments)?;
        Ok(match &ty.kind {
            Kind::Bool
            | Kind::Char
            | Kind::Machine(_)
            | Kind::Float(_)
            | Kind::Constant(_)
            | Kind::Unknown => self.program.describe(ty),
            Kind::Int | Kind::Nat | Kind::Literal => format!("{RT}::Int"),
            Kind::Tuple => tuple(arguments),
            Kind::Parameter(name) => generic_name(name),
            Kind::Opaque(reason) => return Err(reason.clone()),
            Kind::Function => {
                let output = arguments.pop().unwrap_or_default();
                format!("{RT}::Function<{}, {output}>", tuple(arguments))
            }
            Kind::Associated(id, name) => {
                let base = arguments.remove(0);
                format!(
                    "<{base} as {}{}>::{}",
                    self.trait_name(*id),
                    angled(&arguments),
                    generic_name(name)
                )
            }
            Kind::Datatype(id) => match &self.program.datatypes[*id].native {
                Some(template) => arguments
                    .iter()
                    .enumerate()
                    .fold(template.replace("RT", RT), |code, (at, argument)| {
                        code.replace(&format!("${at}"), argument)
                    }),
                None => format!("{}{}", self.mirror(*id), angled(&arguments)),
            },
        })
    }

    fn render_all<'t>(&mut self, types: impl IntoIterator<Item = &'t Ty>) -> Outcome<Vec<String>> {
        types.into_iter().map(|ty| self.render(ty)).collect()
    }

    /// `<T: Value, const N: usize>`
    fn declare_generics<'g>(
        &mut self,
        generics: impl IntoIterator<Item = &'g Generic>,
    ) -> Outcome<String> {
        let declared = generics.into_iter().map(|generic| match &generic.constant {
            Some(ty) => Ok(format!(
                "const {}: {}",
                generic_name(&generic.name),
                self.render(ty)?
            )),
            None => Ok(format!("{}: {RT}::Value", generic_name(&generic.name))),
        });
        Ok(angled(&declared.collect::<Outcome<Vec<_>>>()?))
    }

    /// The bounds that give access to specification functions.
    fn where_clause(&mut self, environment: &Environment) -> Outcome<String> {
        let mut predicates = Vec::new();
        for (ty, bound) in &environment.bounds {
            if self.has_specification(bound.id) {
                let mut arguments = self.render_all(&bound.arguments)?;
                for (name, fixed) in &bound.associated {
                    arguments.push(format!("{} = {}", generic_name(name), self.render(fixed)?));
                }
                predicates.push(format!(
                    "{}: {}{}",
                    self.render(ty)?,
                    self.trait_name(bound.id),
                    angled(&arguments)
                ));
            }
        }
        Ok(if predicates.is_empty() {
            String::new()
        } else {
            format!(" where {}", predicates.join(", "))
        })
    }
}

fn generic_name(name: &str) -> String {
    format!("__veq{}", if name == "Self" { "This" } else { name })
}

fn angled(arguments: &[String]) -> String {
    if arguments.is_empty() {
        String::new()
    } else {
        format!("<{}>", arguments.join(", "))
    }
}

fn turbofish(arguments: &[String]) -> String {
    if arguments.is_empty() {
        String::new()
    } else {
        format!("::{}", angled(arguments))
    }
}
