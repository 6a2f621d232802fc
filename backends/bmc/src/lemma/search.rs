//! Proves a pair with as little as it can: calls and states opaque at first, and few clauses.

use veq_core::Harness;
use veq_kernel::precondition;
use veq_kernel::rules::lemma::{Choices, Failure, Found, Pair, Used};
use veq_kernel::trace::ClauseId;

pub fn prove(pair: &Pair) -> Result<Found, Failure> {
    let mut failure = Failure::from("its precondition cannot be followed");
    let mut tiers = Vec::from(tiers(pair.harness()));
    tiers.dedup();
    for choices in tiers
        .into_iter()
        .filter_map(|clauses| pair.choices(clauses))
    {
        if pair.calls_own_methods() {
            let mut closed = choices.clone();
            closed.is_closed = true;
            closed.summarises = true;
            if let Ok(found) = refine(pair, closed) {
                return Ok(found);
            }
        }
        match refine(pair, choices) {
            Err(refuted @ Failure::Refuted(_)) => failure = refuted,
            settled => return settled,
        }
    }
    Err(failure)
}

/// Tries again for as long as a failure suggests another choice.
fn refine(pair: &Pair, mut choices: Choices) -> Result<Found, Failure> {
    loop {
        match pair.attempt(&choices) {
            Err(Failure::Refuted(used)) if let Some(name) = suspect(pair, &choices, &used) => {
                choices.inlined.insert(name);
            }
            Err(Failure::Uncovered) => choices.runs_uncovered = true,
            Err(Failure::Unbounded) if !choices.summarises => choices.summarises = true,
            settled => return settled,
        }
    }
}

/// Ever larger sets of clauses. Those on the receiver alone come last: the constructor often
/// implies them, and a caller can seldom show them.
fn tiers(harness: &Harness) -> [Vec<ClauseId>; 3] {
    let all = precondition::translated(harness, true);
    let rank = |&(call, index): &ClauseId| {
        let clause = &harness.calls[call].clauses[index];
        match clause.uses_receiver {
            true if clause.uses.is_empty() => 2,
            uses_receiver => usize::from(uses_receiver || clause.costly),
        }
    };
    [0, 1, 2].map(|tier| {
        all.iter()
            .copied()
            .filter(|clause| rank(clause) <= tier)
            .collect()
    })
}

/// The callee to inline after a counterexample that came to some lemmas. One that changes a part
/// cannot be, as the part's token would be lost.
fn suspect(pair: &Pair, choices: &Choices, used: &[Used]) -> Option<String> {
    if choices.is_closed {
        return None;
    }
    let open = used.iter().filter(|lemma| {
        !lemma.mutates
            && lemma.name != pair.harness().name
            && !choices.inlined.contains(&lemma.name)
    });
    let chosen = open.max_by_key(|lemma| lemma.takes_arguments)?;
    Some(chosen.name.clone())
}
