//! `veq prove`: finds what one side claims of itself.
//!
//! The side stands as both old and new, so each function pairs with itself and the rest of the
//! pipeline is that of a comparison. Only the new side is compiled and run, with the entry points
//! of [`entries`] in place of those that write an outcome.

pub mod intrinsics;

use crate::matching::matching;
use crate::specification::{Contracts, specification};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use veq_build::source::{Source, source};
use veq_core::Side;
use veq_db::{Comparison, Db, Fallible};
use veq_items::syntax::functions::Function;
use veq_items::syntax::items::{Items, Signature};
use veq_items::syntax::{guards, marks};
use veq_items::words::{any_glob_matches, one_line};

/// Where a claim comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClaimKind {
    /// A Kani harness.
    Harness,
    /// A function with Verus clauses.
    Contract,
    /// Any function, in a side that states no claim of the other kinds.
    Safety,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Harness(Proof),
    Contract,
    /// `refusals` says which of its panics are no violation.
    Safety {
        refusals: Option<Refusals>,
    },
}

/// The attributes of a Kani harness.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proof {
    pub should_panic: bool,
    pub unwind: u64,
    /// The identity of the function whose contract it is for.
    pub target: Option<u64>,
    /// Set if that function is generic, and the harness is for some arguments alone.
    pub instance: Option<Instance>,
    /// Why it cannot be checked.
    pub obstacle: Option<String>,
}

/// One instance of a generic function. They all share its identity.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// As the harness writes it.
    pub path: String,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusals {
    All,
    /// Those that [`guards`] marks.
    Marked,
}

/// By the name of the pair.
pub type Claims = BTreeMap<String, Claim>;

/// There are none in a comparison.
#[salsa::tracked]
pub fn claims(db: &dyn Db, comparison: Comparison) -> Fallible<Claims> {
    if !comparison.subjects(db).proves {
        return Ok(Claims::new());
    }
    let source = source(db, comparison, Side::New).as_ref()?;
    let translation = &specification(db, comparison).as_ref()?.translation;
    let contracts = Contracts::new(translation);
    let stated = |function: &Function| {
        if marks::is_harness(&function.signature.marks) {
            return Some(Claim::Harness(Proof::of(function, &source.items)));
        }
        let contract = contracts.of(function)?;
        (contract.requires.len() + contract.ensures.len() > 0).then_some(Claim::Contract)
    };
    let states_any = source.items.harnesses > 0
        || !test_harnesses(db, comparison, source).is_empty()
        || source.functions.iter().any(|it| stated(it).is_some());
    let marked = guards::marked(source.files.values());
    let pairs = matching(db, comparison).as_ref()?.pairs.iter();
    let claims = pairs.filter_map(|pair| {
        let function = &pair.functions[Side::New as usize];
        let Signature {
            identity, marks, ..
        } = &function.signature;
        let refusals = match marks.contains_key(marks::REFUSES) {
            true => Some(Refusals::All),
            false => marked.contains(identity).then_some(Refusals::Marked),
        };
        let claim = match states_any {
            true => stated(function)?,
            false => Claim::Safety { refusals },
        };
        Some((pair.name.clone(), claim))
    });
    Ok(claims.collect())
}

/// Why some claims of a side are in no task, if some are not.
pub fn unreached(db: &dyn Db, comparison: Comparison, source: &Source) -> Fallible<Vec<String>> {
    let signatures = signatures(&source.items).map(|(_, signature)| signature);
    let found = signatures.filter(|it| marks::is_harness(&it.marks)).count();
    let hidden = source.items.harnesses.saturating_sub(found);
    let hidden = (hidden > 0).then(|| {
        format!("{hidden} of the harnesses are inside a function or a constant, where they cannot be called")
    });
    let unread = specification(db, comparison)
        .as_ref()?
        .translation
        .unread
        .iter();
    let unread = unread.map(|part| format!("line {} was not read: {}", part.line, part.reason));
    let all = hidden.into_iter().chain(unread);
    Ok(all.filter(|_| comparison.subjects(db).proves).collect())
}

/// The harnesses that are left to a build with `cfg(test)`.
pub fn test_harnesses(db: &dyn Db, comparison: Comparison, source: &Source) -> Vec<String> {
    let skip = &comparison.rules(db).skip;
    let mut names = source.test_harnesses.clone();
    names.retain(|name| !any_glob_matches(skip, name) && !comparison.profile(db).tests);
    names
}

impl Claim {
    pub fn kind(&self) -> ClaimKind {
        match self {
            Claim::Harness(_) => ClaimKind::Harness,
            Claim::Contract => ClaimKind::Contract,
            Claim::Safety { .. } => ClaimKind::Safety,
        }
    }
}

impl Proof {
    fn of(harness: &Function, items: &Items) -> Proof {
        let mark = |name: &str| harness.signature.marks.get(name);
        let unwind = mark("unwind").map(|bound| {
            let literal = syn::parse_str::<syn::LitInt>(bound);
            let bound = literal.and_then(|literal| literal.base10_parse());
            bound.map_err(|_| "its `#[kani::unwind]` needs one whole number".to_string())
        });
        let target = mark("proof_for_contract").map(|path| target(path, harness, items));
        let (unwind, target) = (unwind.transpose(), target.transpose());
        let stub = ["stub", "stub_verified", "use_stub_set"].into_iter();
        let stub = stub.filter(|name| mark(name).is_some()).map(unsupported);
        let parameters = (!harness.signature.parameters.is_empty())
            .then(|| "a harness cannot have parameters".to_string());
        let (identity, instance) = target.clone().ok().flatten().unzip();
        Proof {
            obstacle: (stub.chain(parameters))
                .chain(unwind.clone().err())
                .chain(target.err())
                .next(),
            should_panic: mark("should_panic").is_some(),
            unwind: unwind.ok().flatten().unwrap_or(0),
            target: identity,
            instance: instance.flatten(),
        }
    }
}

/// The identity of the one function with a contract that a path names.
fn target(
    path: &str,
    harness: &Function,
    items: &Items,
) -> Result<(u64, Option<Instance>), String> {
    let parsed = syn::parse_str::<syn::ExprPath>(path).ok();
    let wanted = parsed
        .map(|parsed| marks::segments(&parsed))
        .unwrap_or_default();
    let contracted: Vec<_> = signatures(items)
        .filter_map(|(path, it)| Some((path, it.marks.get("contract")?, it)))
        .collect();
    let mut named: Vec<_> = (contracted.iter())
        .filter(|(path, ..)| !wanted.is_empty() && path.ends_with(&wanted))
        .collect();
    let beside = [&harness.module[..], &wanted].concat();
    if named.iter().any(|(path, ..)| *path == beside) {
        named.retain(|(path, ..)| *path == beside);
    }
    // Several impls of one type may have the method, as in `Wrapper::<i32>::get`.
    let written = path.replace([' ', '\n'], "").replace("::<", "<");
    let is_owned = |signature: &Signature| {
        items.impls.iter().any(|block| {
            let method = format!(
                "{}::{}",
                block.self_type.shown.replace(' ', ""),
                signature.name
            );
            written.ends_with(&method) && block.methods.iter().any(|it| std::ptr::eq(it, signature))
        })
    };
    if named.iter().any(|(.., signature)| is_owned(signature)) {
        named.retain(|(.., signature)| is_owned(signature));
    }
    let [(_, identity, signature)] = named[..] else {
        return Err(format!(
            "`{path}` names {} functions with `requires` or `ensures`, and must name one",
            named.len()
        ));
    };
    if signature.marks.contains_key("modifies") {
        return Err(unsupported("modifies"));
    }
    let alike = contracted.iter().filter(|(_, other, _)| other == identity);
    let identity = identity.parse().ok().filter(|_| alike.count() == 1);
    let identity = identity
        .ok_or_else(|| format!("`{path}` cannot be told from another function of the same text"))?;
    let is_its = |methods: &[Signature]| methods.iter().any(|it| std::ptr::eq(it, *signature));
    let is_generic = !signature.generics.is_empty()
        || (items.impls.iter()).any(|it| !it.parameters.is_empty() && is_its(&it.methods))
        || items.traits.iter().any(|it| is_its(&it.defaults));
    let instance = (is_generic && path.contains('<')).then(|| Instance {
        path: one_line(path),
        name: signature.name.clone(),
    });
    Ok((identity, instance))
}

fn unsupported(attribute: &str) -> String {
    format!("veq does not support `#[kani::{attribute}]`")
}

/// Each function that is written out, with its path. A method's goes through its type or trait.
fn signatures(items: &Items) -> impl Iterator<Item = (Vec<String>, &Signature)> {
    let free = (items.functions.iter()).map(|(module, signature)| (module.clone(), signature));
    let defaults = items.traits.iter().flat_map(|declared| {
        (declared.defaults.iter()).map(|signature| (declared.path.clone(), signature))
    });
    let methods = items.impls.iter().flat_map(|block| {
        let owner = block.module.iter().chain(block.self_type.head.last());
        (block.methods.iter()).map(move |signature| (owner.clone().cloned().collect(), signature))
    });
    free.chain(defaults)
        .chain(methods)
        .map(|(mut path, signature)| {
            path.push(signature.name.clone());
            (path, signature)
        })
}
