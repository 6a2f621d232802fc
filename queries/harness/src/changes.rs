//! Which pairs a change reaches, and so which get a harness.

use crate::api::{Api, apis};
use crate::lockstep;
use crate::matching::{Pair, matching};
use crate::specification::{Contracts, specification};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use veq_build::inventory::{Missing, inventory};
use veq_core::{Key, Side, Verdict};
use veq_db::settings::Extent;
use veq_db::{Comparison, Db, Fallible};
use veq_items::changes::{Changes, Effect, Owner, Proofs, Subject, VertexId};
use veq_items::syntax::functions::{Function, Header};
use veq_items::words::words;
use veq_kernel::Proof;
use veq_lockstep::Obstacle;

/// With fewer pairs, a harness of them all costs little more than one of some. And it stays the same
/// from edit to edit, so the old side is compiled only once.
pub(crate) const FEWEST_NARROWED_PAIRS: usize = 64;

/// Stands among a pair's causes for those that are not named.
const OTHER_CAUSES: &str = "other changes";

#[derive(Debug, Default, PartialEq)]
pub struct Impact {
    /// By the pair's name. One that is not here may have changed in any way.
    pub pairs: HashMap<String, Change>,
    /// By the pair's name, the changed ones that `lockstep` has proved.
    pub proved: HashMap<String, Settled>,
    /// The same for those with a precondition, which only a harness can find to be vacuous.
    pub reserves: HashMap<String, Verdict>,
    /// Why it has not proved some of the others.
    pub obstacles: HashMap<String, Obstacle>,
    /// The pairs whose two functions may be in impls for different types.
    pub retargeted: BTreeSet<String>,
    pub selection: Selection,
    /// Whether an inventory is missing for a reason that may pass.
    pub is_provisional: bool,
}

#[derive(Debug, PartialEq)]
pub struct Settled {
    pub verdict: Verdict,
    /// Changes with the text of the pair, and of the changes that it reaches.
    pub key: Key,
    /// Whether it rests on a proof that the store did not have.
    pub is_new: bool,
}

/// How the changes bear on one pair.
#[derive(Debug, PartialEq)]
pub enum Change {
    /// It is the same code for every generic argument. The key names it.
    None(Key),
    Reached {
        /// Whether its own text changed.
        edited: bool,
        /// The other edited items that it reaches.
        because_of: Vec<String>,
    },
}

/// What the harness has entry points for.
#[derive(Debug, Default, PartialEq)]
pub enum Selection {
    #[default]
    Everything,
    Some {
        pairs: BTreeSet<String>,
        /// The types whose makers and observers those may need.
        apis: BTreeSet<String>,
    },
    /// No harness is built.
    Nothing,
}

impl Impact {
    /// The names of the edited pairs, and of the other edited items that pairs reach.
    pub fn edited(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for (name, change) in &self.pairs {
            if let Change::Reached { edited, because_of } = change {
                names.extend(because_of.iter().map(String::as_str));
                if *edited {
                    names.insert(name);
                }
            }
        }
        names.remove(OTHER_CAUSES);
        names
    }
}

impl Selection {
    pub fn has_pair(&self, name: &str) -> bool {
        match self {
            Selection::Everything => true,
            Selection::Some { pairs, .. } => pairs.contains(name),
            Selection::Nothing => false,
        }
    }

    pub fn has_api(&self, name: &str) -> bool {
        match self {
            Selection::Everything => true,
            Selection::Some { apis, .. } => apis.contains(name),
            Selection::Nothing => false,
        }
    }
}

#[salsa::tracked]
pub fn impact(db: &dyn Db, comparison: Comparison) -> Fallible<Impact> {
    let [old, new] = Side::BOTH.map(|side| inventory(db, comparison, side).as_ref());
    let sides = [old?, new?];
    let [Ok(old), Ok(new)] = sides else {
        return Ok(Impact {
            is_provisional: sides.contains(&&Err(Missing::Passing)),
            ..Impact::default()
        });
    };
    let changes = Changes::new([old, new]);
    let pairs = &matching(db, comparison).as_ref()?.pairs;
    let mut effects: Vec<_> = pairs.iter().map(|pair| effect(&changes, pair)).collect();
    let mut retargeted = BTreeSet::new();
    for (pair, effect) in pairs.iter().zip(&mut effects) {
        if effect
            .take_if(|it| is_retargeted(&changes, pair, it))
            .is_some()
        {
            retargeted.insert(pair.name.clone());
        }
    }
    let known = pairs.iter().zip(&effects);
    let known: Vec<_> = known
        .filter(|(pair, _)| pair.step.is_none())
        .filter_map(|(pair, effect)| Some((pair, effect.as_ref()?)))
        .collect();

    // An edited function goes by the names of its pairs.
    let mut names: HashMap<VertexId, Vec<&str>> = HashMap::new();
    for (pair, effect) in &known {
        for own in &effect.own {
            names.entry(*own).or_default().push(&pair.name);
        }
    }
    let described = known
        .iter()
        .map(|(pair, effect)| (pair.name.clone(), describe(&changes, pair, effect, &names)));
    let mut impact = Impact {
        pairs: described.collect(),
        retargeted,
        ..Impact::default()
    };
    let mut needs = Vec::from_iter(effects.iter().map(|effect| match effect {
        Some(effect) if !effect.is_changed => Need::None,
        _ => Need::Verdict,
    }));
    if needs.contains(&Need::Verdict)
        && let Some(attempts) = lockstep::prove(db, comparison, &changes, [old, new])
    {
        let contracts = Contracts::new(&specification(db, comparison).as_ref()?.translation);
        impact.is_provisional = !attempts.is_repeatable;
        for ((pair, effect), need) in pairs.iter().zip(&effects).zip(&mut needs) {
            if let Some(effect) = effect.as_ref().filter(|effect| effect.is_changed) {
                *need = impact.settle(&changes, &attempts.proofs, pair, effect);
                let contract = contracts.of(&pair.functions[Side::New as usize]);
                if contract.is_some_and(|it| !it.requires.is_empty())
                    && let Some(settled) = impact.proved.remove(&pair.name)
                {
                    impact.reserves.insert(pair.name.clone(), settled.verdict);
                    *need = Need::Verdict;
                }
            }
        }
    }
    if comparison.rules(db).extent == Extent::Changes {
        let apis = apis(db, comparison).as_ref()?;
        impact.selection = select(&changes, pairs, &effects, &needs, apis);
    }
    Ok(impact)
}

/// Why a pair would need a harness.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    None,
    /// It is proved, and may serve a caller's harness as a lemma.
    Lemma,
    /// It is proved, and answers for a private callee that is not.
    Callee,
    Verdict,
}

impl Impact {
    fn settle(
        &mut self,
        changes: &Changes,
        proofs: &Proofs<lockstep::Proved>,
        pair: &Pair,
        effect: &Effect,
    ) -> Need {
        let texts = Vec::from_iter(effect.own.iter().chain(&effect.causes).copied());
        let key = Key::of("lockstep", &changes.key(&texts));
        // With no simulation, all that has changed is that impls were added.
        let proof = Proof::by_simulations(proofs.all().map(|proof| &proof.simulation));
        let proof = proof.or_else(|| Proof::by_equal_keys([key; 2]));
        let Some(proof) = proof.filter(|_| proofs.cover(effect)) else {
            let obstacle = proofs.obstacle(effect);
            (self.obstacles).extend(obstacle.map(|it| (pair.name.clone(), it.clone())));
            return Need::Verdict;
        };
        let settled = Settled {
            verdict: proof.verdict(),
            key,
            is_new: proofs.behind(effect).any(|proof| proof.is_new),
        };
        self.proved.insert(pair.name.clone(), settled);
        match proofs.cover_causes(effect) {
            true => Need::Lemma,
            false => Need::Callee,
        }
    }
}

/// `None` unless both sides' functions are found.
pub(crate) fn effect(changes: &Changes, pair: &Pair) -> Option<Effect> {
    let [old, new] = &pair.functions;
    // It is paired by where a public path leads, which no inventory follows.
    if old.is_redirected || new.is_redirected {
        return None;
    }
    let mut effect = changes.effect([&subject(old), &subject(new)])?;
    // One generic function can be two functions, under two aliases.
    if (&old.callee, &old.instantiation) != (&new.callee, &new.instantiation) {
        effect.is_changed = true;
        effect.is_by_causes_alone = false;
        effect.is_edited = true;
    }
    Some(effect)
}

fn is_retargeted(changes: &Changes, pair: &Pair, effect: &Effect) -> bool {
    let [old, new] = &pair.functions;
    let (Some(before), Some(after)) = (&old.header, &new.header) else {
        return false;
    };
    let reads_as_before =
        |it: &Header| (&it.owner.code, &it.trait_text) == (&before.owner.code, &before.trait_text);
    let mut namesakes = (new.namesakes.iter()).filter(|it| it.trait_name == after.trait_name);
    !reads_as_before(after) && namesakes.any(|it| reads_as_before(it))
        || effect.is_changed && !changes.keeps_its_impl(effect, &old.signature.name)
}

/// The same where both inventories are of one side, before and after an edit.
pub(crate) fn effect_on_side(changes: &Changes, pair: &Pair, side: Side) -> Option<Effect> {
    let function = &pair.functions[side as usize];
    if function.is_redirected {
        return None;
    }
    changes.effect([&subject(function); 2])
}

fn subject(function: &Function) -> Subject<'_> {
    let owner = function.owner.as_ref().map(|owner| Owner {
        code: &owner.code,
        definition: owner.definition.as_deref(),
        of_trait: function.trait_name.as_deref(),
    });
    let code = owner
        .iter()
        .map(|owner| owner.code)
        .chain([function.callee.as_str()]);
    let header = function.header.as_ref();
    let mut arguments: Vec<_> = function
        .instantiation
        .iter()
        .flat_map(|it| words(it))
        .collect();
    // The harness takes the items of an iterator that it returns.
    if function.lazy.has_iterator() {
        arguments.extend(
            function
                .makes
                .iter()
                .flat_map(|path| path.last())
                .map(String::as_str),
        );
    }
    Subject {
        module: header.map_or(&function.module, |header| &header.module),
        name: &function.signature.name,
        words: code.flat_map(words).collect(),
        arguments,
        owner,
    }
}

fn describe(
    changes: &Changes,
    pair: &Pair,
    effect: &Effect,
    names: &HashMap<VertexId, Vec<&str>>,
) -> Change {
    if !effect.is_changed {
        return Change::None(Key::of("unchanged", &changes.key(&effect.own)));
    }
    let mut causes = BTreeSet::new();
    // Among namesakes, any may be a callee of the others.
    for id in effect.causes.iter().filter(|id| effect.own != [**id]) {
        match names.get(id) {
            Some(names) => causes.extend(names),
            None => _ = causes.insert(changes.label(*id).unwrap_or(OTHER_CAUSES)),
        }
    }
    causes.remove(pair.name.as_str());
    if !effect.has_all_causes {
        causes.insert(OTHER_CAUSES);
    }
    Change::Reached {
        edited: effect.is_edited || effect.own.iter().any(|id| effect.causes.contains(id)),
        because_of: causes.into_iter().map(String::from).collect(),
    }
}

/// The changed pairs, and what their harnesses need. A callee serves as a lemma only if it changed.
fn select(
    changes: &Changes,
    pairs: &[Pair],
    effects: &[Option<Effect>],
    needs: &[Need],
    apis: &BTreeMap<String, Api>,
) -> Selection {
    let all = || pairs.iter().zip(effects).zip(needs);
    let open = Vec::from_iter(
        all()
            .filter(|(_, need)| **need == Need::Verdict)
            .map(|it| it.0),
    );
    if open.is_empty() {
        return Selection::Nothing;
    }
    if pairs.len() < FEWEST_NARROWED_PAIRS {
        return Selection::Everything;
    }
    let sequenced = BTreeSet::from_iter(open.iter().filter_map(|(pair, _)| pair.sequenced_type()));
    let mut called = changes.nothing_reached();
    for effect in open.iter().filter_map(|(_, effect)| effect.as_ref()) {
        changes.reach(&effect.roots, &mut called);
    }
    let is_needed = |((pair, effect), need): &((&Pair, &Option<Effect>), &Need)| {
        let mut own = effect.iter().flat_map(|effect| &effect.own);
        matches!(need, Need::Verdict | Need::Callee)
            || **need == Need::Lemma && own.any(|id| called.contains(*id))
            || (pair.sequenced_type()).is_some_and(|name| sequenced.contains(name))
    };
    let needed = Vec::from_iter(all().filter(is_needed).map(|it| it.0));
    Selection::Some {
        pairs: needed.iter().map(|(pair, _)| pair.name.clone()).collect(),
        apis: needed_apis(
            changes,
            needed.iter().map(|(_, effect)| (*effect).clone()).collect(),
            apis,
        ),
    }
}

/// The types that some pairs reach, those that the makers of these reach, and so on.
pub(crate) fn needed_apis(
    changes: &Changes,
    mut pending: Vec<Option<Effect>>,
    apis: &BTreeMap<String, Api>,
) -> BTreeSet<String> {
    let mut reached = changes.nothing_reached();
    let mut needed = BTreeSet::new();
    while !pending.is_empty() {
        for effect in pending.drain(..) {
            let Some(effect) = effect else {
                return apis.keys().cloned().collect();
            };
            changes.reach(&effect.roots, &mut reached);
        }
        for (name, api) in apis {
            let is_reached = changes
                .old_type(&api.paths[0])
                .is_none_or(|id| reached.contains(id));
            if is_reached && needed.insert(name.clone()) {
                let functions = api.makers.iter().chain(&api.observers);
                pending.extend(functions.map(|pair| effect(changes, pair)));
            }
        }
    }
    needed
}
