//! Which pairs a pair may lean on. It leans only on those of lower rank, so none waits for itself.

use super::calls::Reach;
use super::library::Visit;
use veq_core::Harness;

/// A receiver of no more bits is often copied as a number, which would lose its token.
const PLAIN_BITS: u64 = 128;

impl<'a> Visit<'a> {
    pub(super) fn callees(&self, pair: usize) -> impl Iterator<Item = usize> {
        self.all().filter(move |&callee| self.calls(pair, callee))
    }

    /// Whether a pair calls one of lower rank, on either side.
    pub(super) fn calls(&self, caller: usize, callee: usize) -> bool {
        let name = &self.harness(callee).calls[0].name;
        self.library.pairs[caller].reached.contains(name)
            && self
                .reach(caller)
                .iter()
                .zip(self.reach(callee))
                .any(|(caller, callee)| caller.calls(callee))
            && self.rank(callee) < self.rank(caller)
    }

    /// Whether a callee's lemma could stand for a call. That of a method needs a token.
    pub(super) fn can_help(&self, caller: usize, callee: usize) -> bool {
        let [outer, inner] = [caller, callee].map(|pair| self.library.pairs[pair].weight);
        inner == 0 || inner == outer || inner > PLAIN_BITS
    }

    pub(super) fn is_recursive(&self, pair: usize) -> bool {
        self.reach(pair).iter().any(|reach| reach.calls(reach))
    }

    pub(super) fn rank(&self, pair: usize) -> (u64, bool, usize, usize) {
        let size = self.reach(pair).iter().map(|reach| reach.below.len()).sum();
        (
            self.library.pairs[pair].weight,
            !self.takes_nothing(pair),
            size,
            pair,
        )
    }

    pub(super) fn takes_nothing(&self, pair: usize) -> bool {
        let call = &self.harness(pair).calls[0];
        call.parameters.is_empty() && !call.mutates
    }

    /// The methods of a pair's receiver type.
    pub(super) fn siblings(&self, pair: usize) -> impl Iterator<Item = usize> {
        let receiver = |pair| {
            self.harness(pair)
                .receiver
                .as_ref()
                .map(|receiver| &receiver.entry)
        };
        self.all()
            .filter(move |&other| receiver(pair).is_some() && receiver(other) == receiver(pair))
    }

    pub(super) fn all(&self) -> std::ops::Range<usize> {
        0..self.library.pairs.len()
    }

    pub(super) fn harness(&self, pair: usize) -> &'a Harness {
        &self.library.pairs[pair].harness
    }

    pub(super) fn reach(&self, pair: usize) -> &'a [Reach; 2] {
        let entry = &self.harness(pair).calls[0].entry;
        self.library.pairs[pair].reach.get_or_init(|| {
            self.context
                .programs
                .map(|program| Reach::of(program, entry))
        })
    }
}
