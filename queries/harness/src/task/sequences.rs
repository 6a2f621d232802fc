//! The task over call sequences that each stateful type gets, as a getter may hide state.

use super::api::Used;
use super::interface::{Described, Mismatch, takes_mut};
use super::{Draft, Joiner, Task};
use crate::matching::{Action, Pair};
use veq_build::piece::Role;
use veq_db::TaskName;

use std::collections::BTreeMap;
use std::sync::Arc;
use veq_core::{Harness, Key, Shapes, Side};

type Method<'a> = (&'a Pair, &'a Task);

pub fn tasks(joiner: &Joiner, pairs: &[(&Pair, Arc<Task>)]) -> Vec<(TaskName, Arc<Task>)> {
    let mut by_type: BTreeMap<&str, Vec<Method>> = BTreeMap::new();
    for (pair, task) in pairs {
        if let Some(name) = pair.sequenced_type() {
            by_type.entry(name).or_default().push((pair, task));
        }
    }
    by_type.retain(|_, methods| {
        has_sequences(methods.iter().map(|it| it.0)) && methods.iter().any(mutates)
    });
    let task = |(name, methods): (&str, Vec<Method>)| {
        (
            TaskName {
                sequences: true,
                name: name.into(),
            },
            Arc::new(joiner.finish(draft(joiner, name, &methods))),
        )
    };
    by_type.into_iter().map(task).collect()
}

/// Whether one step can show what another has done. Those that only make a value show nothing.
pub fn has_sequences<'a>(mut steps: impl Iterator<Item = &'a Pair>) -> bool {
    steps.any(|pair| {
        !matches!(
            pair.action(),
            Some(Action::Restart { takes_value: false } | Action::Unsupported)
        )
    })
}

fn mutates((pair, task): &Method) -> bool {
    takes_mut(pair)
        || task
            .harness
            .as_ref()
            .is_ok_and(|harness| harness.calls[0].mutates)
}

fn draft<'a>(joiner: &Joiner<'a>, name: &str, methods: &[Method]) -> Draft<'a> {
    let (covered, left_out): (Vec<Method>, Vec<Method>) =
        methods.iter().partition(|(_, task)| task.harness.is_ok());
    let identical = methods.iter().all(|(_, task)| task.is_identical());
    let codes: Option<Vec<[Key; 2]>> = methods.iter().map(|(_, task)| task.whole_code).collect();
    let of_side = |codes: &[[Key; 2]], side: usize| {
        Key::of(
            "whole code",
            &Vec::from_iter(codes.iter().map(|both| both[side])),
        )
    };
    let keyed = if identical { methods } else { &covered };
    let mut used = Used::new();
    let harness = match left_out.iter().find(|method| mutates(method)) {
        Some((pair, task)) if !covered.iter().any(mutates) => Err(format!(
            "`{}` cannot be run: {}",
            pair.name,
            task.harness.as_ref().err().map_or("", String::as_str)
        )),
        _ => harness(joiner, name, &covered, &mut used),
    };
    let names = |methods: &mut dyn Iterator<Item = &Method>| {
        methods
            .map(|(pair, _)| pair.name.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let sampled = names(
        &mut covered
            .iter()
            .filter(|(_, task)| task.scope.is_partial() && used.is_empty()),
    );
    let limits = [
        ("without", names(&mut left_out.iter())),
        ("with only some uses of", sampled),
    ];
    Draft {
        whole_code: codes.map(|codes| [0, 1].map(|side| of_side(&codes, side))),
        harness,
        limits: limits
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(label, names)| (label.into(), names))
            .collect(),
        doubt: None,
        shares_receiver: false,
        is_unsafe: covered.iter().any(|(_, task)| task.is_unsafe),
        instantiation: instantiation(methods),
        claim: None,
        entries: Side::BOTH.map(|side| {
            keyed
                .iter()
                .flat_map(|(pair, _)| joiner.entries(side, pair))
                .collect()
        }),
        used,
    }
}

fn harness<'a>(
    joiner: &Joiner<'a>,
    name: &str,
    methods: &[Method],
    used: &mut Used<'a>,
) -> Result<Harness, String> {
    let reason = |mismatch| match mismatch {
        Mismatch::Signature(reason) | Mismatch::Unknown(reason) => reason,
    };
    let mut shapes = Shapes::default();
    let receiver = Described::add(joiner, &Role::Receiver(name.into()), &mut shapes)?;
    receiver.open_receiver(joiner, true, &mut shapes, used);
    let mut calls = Vec::new();
    for (pair, _) in methods {
        let described = Described::add(joiner, &Role::Call(pair.name.clone()), &mut shapes)?;
        joiner.kits.open(joiner, &described, &mut shapes, used);
        let mut call = described
            .call(joiner, pair, Some(&receiver), &shapes)
            .map_err(reason)?;
        let written = joiner
            .contract(pair)
            .into_iter()
            .flat_map(|contract| &contract.requires);
        for (clause, written) in call.clauses.iter_mut().zip(written) {
            let promises = |index: &usize| {
                let method = methods[*index].0;
                let contract = joiner.contract(method).filter(|_| method.step.is_none());
                contract.is_some_and(|contract| written.kept_by(contract))
            };
            clause.promised_by = (0..methods.len()).filter(promises).collect();
        }
        calls.push(call);
    }
    let receiver = Some(
        receiver
            .receiver(joiner, name, false, &shapes)
            .map_err(reason)?,
    );
    Ok(Harness {
        name: name.into(),
        shapes,
        receiver,
        calls,
        sequences: true,
        prints: false,
        hash_seeds: false,
        claim: None,
    })
}

/// The generic arguments of all the methods, each once.
fn instantiation(methods: &[Method]) -> Vec<String> {
    let mut all = Vec::new();
    for (pair, _) in methods {
        for argument in pair.instantiation() {
            if !all.contains(argument) {
                all.push(argument.clone());
            }
        }
    }
    all
}
