//! What a translation consists of.

use crate::RT;
use crate::graph::Graph;
use crate::syntax::on_deep_stack;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A translated specification.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Translation {
    /// One for each executable function, even if it has no clause.
    pub contracts: Vec<Contract>,
    /// What the translated clauses need, and nothing else.
    pub items: Vec<Item>,
    /// Places that may hold clauses which are in no contract.
    pub unread: Vec<Unread>,
    pub(crate) graph: Graph,
}

/// Rust to append to the host.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Item {
    /// The module at whose end it goes.
    pub module: Vec<String>,
    /// The code, on one line.
    pub code: String,
    /// What it stands for, for messages.
    pub what: String,
    pub(crate) node: String,
}

/// A part of the specification that could not be looked into.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unread {
    /// The module that holds it.
    pub module: Vec<String>,
    /// Its line, from 1.
    pub line: usize,
    /// What it is, and why it was not read.
    pub reason: String,
}

/// Where a function is declared.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    /// In a module.
    Free,
    /// In an impl. The contract includes the clauses of the trait's declaration, and the trait's
    /// default methods have such a contract too.
    Impl {
        /// The last segment of the type's path, as written.
        type_name: String,
        /// The whole type, as written.
        type_text: String,
        /// The last segment of the trait's path.
        trait_name: Option<String>,
        /// The whole trait, as written.
        trait_text: Option<String>,
    },
    /// In a trait. Its checks work for each type that implements the trait in the specification.
    Trait {
        /// The trait's name.
        name: String,
    },
}

/// The clauses of one executable function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Contract {
    /// The module that holds the function, impl or trait.
    pub module: Vec<String>,
    /// What the function belongs to.
    pub owner: Owner,
    /// The function's name, without `r#`.
    pub function: String,
    /// The parameters' names or patterns, `self` included.
    pub parameters: Vec<String>,
    /// The preconditions in order. A later one may be unspecified unless the earlier ones hold.
    pub requires: Vec<Clause>,
    /// The postconditions in order.
    pub ensures: Vec<Clause>,
    /// The conjuncts that the postconditions promise of the final state, translated or not.
    pub(crate) promises: BTreeSet<String>,
}

/// One `requires` or `ensures` expression.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Clause {
    /// The clause as written.
    pub text: String,
    /// Its line, from 1.
    pub line: usize,
    /// The parameters whose values on entry it reads. A receiver is 0.
    pub uses: Vec<usize>,
    /// The `&mut` parameters whose values on return it reads.
    pub uses_final: Vec<usize>,
    /// Whether it reads the result.
    pub uses_result: bool,
    /// Whether it reaches a quantifier or recursion.
    pub costly: bool,
    /// Whether it is written elsewhere: on the trait, or as a parameter's type invariant.
    pub inherited: bool,
    /// Whether it mentions a ghost or tracked parameter.
    pub ghost: bool,
    /// How to check it, or why it cannot be checked.
    pub check: Result<Check, String>,
    /// Its conjuncts, if it is a precondition on the receiver alone.
    pub(crate) demands: Option<BTreeSet<String>>,
}

/// A translated clause.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    pub(crate) node: String,
    pub(crate) function: String,
    pub(crate) takes_self_type: bool,
    /// Positions among the entry values, then the final values, then the result.
    pub(crate) inputs: Vec<usize>,
    pub(crate) code: String,
}

impl Translation {
    /// The translation without the items that rustc rejected, each given by its index and rustc's
    /// message. The clauses that needed them become untranslated. Items are numbered anew.
    #[must_use]
    pub fn without<S: AsRef<str>>(&self, rejected: &[(usize, S)]) -> Translation {
        let mut rest = self.clone();
        let mut seen = BTreeSet::new();
        for (index, message) in rejected {
            if let Some(item) = self.items.get(*index).filter(|_| seen.insert(*index)) {
                rest.graph.reject(item, message.as_ref());
            }
        }
        rest.settle();
        rest
    }

    /// Passes each failure on to the clauses that it reaches, and lists what the others need.
    pub(crate) fn settle(&mut self) {
        let failures = self.graph.failures();
        let costly = self.graph.costly();
        let mut roots = Vec::new();
        for contract in &mut self.contracts {
            for clause in contract.requires.iter_mut().chain(&mut contract.ensures) {
                let Ok(check) = &clause.check else { continue };
                clause.costly = costly.contains_key(check.node.as_str());
                match failures.get(check.node.as_str()) {
                    Some(reason) => clause.check = Err(reason.to_string()),
                    None => roots.push(check.node.clone()),
                }
            }
        }
        self.items = self.graph.items(&roots, &failures);
    }
}

impl Contract {
    /// Takes in another declaration of its function. We cannot tell whose `cfg` holds, so their
    /// clauses count only if they are the same.
    pub(crate) fn absorb(&mut self, other: Contract) {
        self.promises = &self.promises & &other.promises;
        let both = [
            (&mut self.requires, other.requires),
            (&mut self.ensures, other.ensures),
        ];
        for (own, others) in both {
            let same_texts = own
                .iter()
                .map(|it| &it.text)
                .eq(others.iter().map(|it| &it.text));
            if !same_texts || self.parameters != other.parameters {
                own.extend(others);
                for clause in own {
                    clause.check = Err(format!("`{}` has several definitions", self.function));
                }
            }
        }
    }
}

impl Clause {
    /// Whether this is a precondition on the receiver alone that `contract` promises again of its
    /// receiver's final state. The comparison is of syntax, and the promise is not checked.
    pub fn kept_by(&self, contract: &Contract) -> bool {
        self.demands
            .as_ref()
            .is_some_and(|demands| demands.is_subset(&contract.promises))
    }
}

impl Check {
    /// A `bool` expression for a precondition, valid in any module of the host.
    ///
    /// `self_type` is the concrete type that an impl's or trait's function is called on. There is
    /// one argument for each parameter: `&a`, where `a` has the parameter's type. Those that the
    /// clause does not use are left out. The expression panics if it cannot decide.
    pub fn call(&self, self_type: Option<&str>, arguments: &[&str]) -> String {
        let mut values = Vec::new();
        if self.takes_self_type {
            let self_type = self_type.unwrap_or("Self");
            values.push(format!(
                "::core::marker::PhantomData::<<{self_type} as {RT}::Lift>::Spec>"
            ));
        }
        values.extend(self.inputs.iter().map(|&input| match arguments.get(input) {
            Some(argument) => format!("{RT}::Lift::lift({argument})"),
            None => format!("::core::compile_error!(\"the clause needs argument {input}\")"),
        }));
        format!(
            "({{ {RT}::begin(); crate::{}({}) }})",
            self.function,
            values.join(", ")
        )
    }

    /// Like [`Check::call`], for a postcondition. `entry` has each parameter as it was before the
    /// call and `exit` as it is after, and `result` is a reference to the result. A `&mut T` may
    /// be given as a `&T`.
    pub fn call_after(
        &self,
        self_type: Option<&str>,
        entry: &[&str],
        exit: &[&str],
        result: &str,
    ) -> String {
        self.call(self_type, &[entry, exit, &[result]].concat())
    }

    /// The translated clause, laid out and with its names shortened, for people to read.
    pub fn readable(&self) -> String {
        let code = self
            .code
            .replace(&format!("{RT}::"), "")
            .replace("#[inline] ", "");
        let code = code
            .replace("crate::__veq_", "")
            .replace("__veq_", "")
            .replace("__veq", "");
        let laid_out = on_deep_stack(|| {
            Ok(syn::parse_file(&code)
                .ok()
                .map(|file| prettyplease::unparse(&file)))
        });
        laid_out.ok().flatten().unwrap_or(code)
    }
}
