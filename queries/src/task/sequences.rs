//! The task over call sequences that each stateful type gets, as a getter may hide state.

use super::interface::{Described, Mismatch};
use super::{Draft, Joiner, Task, TaskName, Tasks, safety};
use crate::harness::Role;
use crate::matching::Pair;
use crate::source::items::Receiver;
use std::collections::BTreeMap;
use std::sync::Arc;
use veq_core::{Harness, Shapes, Side};

type Method<'a> = (&'a Pair, &'a Task);

pub fn tasks(joiner: &Joiner, pairs: &[Pair], tasks: &Tasks) -> Vec<(TaskName, Arc<Task>)> {
    // A private method may rely on, or break, what the public ones keep true.
    let mut by_type: BTreeMap<&str, Vec<Method>> = BTreeMap::new();
    for pair in pairs.iter().filter(|pair| pair.functions[0].public) {
        let task = tasks.by_name.get(&TaskName {
            sequences: false,
            name: pair.name.clone(),
        });
        if let Some((name, task)) = pair.receiver().zip(task) {
            by_type.entry(name).or_default().push((pair, task));
        }
    }
    by_type.retain(|_, methods| methods.iter().any(mutates));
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

fn mutates((pair, task): &Method) -> bool {
    pair.functions
        .iter()
        .any(|function| function.signature.receiver == Some(Receiver::Mutable))
        || task
            .harness
            .as_ref()
            .is_ok_and(|harness| harness.calls[0].mutates)
}

fn draft(joiner: &Joiner, name: &str, methods: &[Method]) -> Draft {
    let (covered, left_out): (Vec<Method>, Vec<Method>) = methods
        .iter()
        .partition(|(_, task)| task.harness.is_ok() && !task.partial);
    let identical = methods.iter().all(|(_, task)| task.identical);
    let keyed = if identical { methods } else { &covered };
    let entries = Side::BOTH.map(|side| {
        keyed
            .iter()
            .flat_map(|(_, task)| task.entries[side as usize].clone())
            .collect()
    });
    let harness = match left_out.iter().find(|method| mutates(method)) {
        Some((pair, task)) if !covered.iter().any(mutates) => Err(format!(
            "`{}` cannot be run: {}",
            pair.name,
            task.harness.as_ref().err().map_or("", String::as_str)
        )),
        _ if identical && !left_out.is_empty() => Err("not all of its methods can be run".into()),
        _ => harness(joiner, name, &covered)
            .and_then(|harness| safety::admit(joiner, harness, &entries)),
    };
    let names: Vec<&str> = left_out
        .iter()
        .map(|(pair, _)| pair.name.as_str())
        .collect();
    let is_whole = identical || names.is_empty();
    Draft {
        identical,
        harness,
        partial: !is_whole,
        is_unsafe: covered.iter().any(|(_, task)| task.is_unsafe),
        facts: Vec::from_iter((!is_whole).then(|| ("leaves out".into(), names.join(", ")))),
        entries,
    }
}

fn harness(joiner: &Joiner, name: &str, methods: &[Method]) -> Result<Harness, String> {
    let reason = |mismatch| match mismatch {
        Mismatch::Signature(reason) | Mismatch::Unknown(reason) => reason,
    };
    let mut shapes = Shapes::default();
    let receiver = Described::add(joiner, &Role::Receiver(name.into()), &mut shapes)?;
    let mut calls = Vec::new();
    for (pair, _) in methods {
        let described = Described::add(joiner, &Role::Call(pair.name.clone()), &mut shapes)?;
        let mut call = described
            .call(joiner, pair, Some(&receiver), &shapes)
            .map_err(reason)?;
        let written = joiner
            .contract(pair)
            .into_iter()
            .flat_map(|contract| &contract.requires);
        for (clause, written) in call.clauses.iter_mut().zip(written) {
            let promises = |index: &usize| {
                joiner
                    .contract(methods[*index].0)
                    .is_some_and(|contract| written.kept_by(contract))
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
    })
}
