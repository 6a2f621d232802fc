//! LibAFL's mutations of byte strings, for text and for lists of integers.

use libafl::corpus::{Corpus, InMemoryCorpus, Testcase};
use libafl::inputs::BytesInput;
use libafl::mutators::{
    HavocScheduledMutator, Mutator, SingleChoiceScheduledMutator, Tokens, havoc_mutations,
    tokens_mutations,
};
use libafl::state::{HasCorpus, HasMaxSize, HasRand, StdState};
use libafl::{Error, HasMetadata};
use libafl_bolts::rands::{Rand, StdRand};
use libafl_bolts::serdeany::RegistryBuilder;
use std::sync::Once;
use veq_core::{Case, Value};

/// The longest string that is kept to splice into others.
const LONGEST_DONOR: usize = 1024;
/// The most bytes that one mutation may add to a short string.
const GROWTH: usize = 256;

type Strings = InMemoryCorpus<BytesInput>;
type State = StdState<Strings, BytesInput, StdRand, Strings>;

pub struct Havoc {
    state: State,
    mutators: [Box<dyn Mutator<BytesInput, State>>; 4],
}

impl Havoc {
    /// `tokens` are the constants in the code.
    pub fn new(tokens: &[Vec<u8>]) -> Result<Havoc, Error> {
        static REGISTER: Once = Once::new();
        // SAFETY: nothing else writes to LibAFL's registry, or reads it before this returns.
        REGISTER.call_once(|| unsafe { RegistryBuilder::register::<Tokens>() });
        let (random, none) = (StdRand::with_seed(0), Strings::new);
        let mut state = State::new(random, none(), none(), &mut (), &mut ())?;
        let mut known = Tokens::new();
        known.add_tokens(tokens.iter().filter(|token| !token.is_empty()));
        state.add_metadata(known);
        let single = || SingleChoiceScheduledMutator::new(havoc_mutations());
        let stacked = HavocScheduledMutator::with_max_stack_pow(havoc_mutations(), 2);
        let constants = SingleChoiceScheduledMutator::new(tokens_mutations());
        let mut havoc = Havoc {
            state,
            mutators: [
                Box::new(single()),
                Box::new(single()),
                Box::new(stacked),
                Box::new(constants),
            ],
        };
        // Crossing over needs something to cross with.
        havoc.add_donor(&[]);
        Ok(havoc)
    }

    /// Keeps the strings of a case, to splice into others.
    pub fn learn(&mut self, case: &Case) {
        let arguments = case.steps.iter().flat_map(|step| &step.arguments);
        let mut pending: Vec<&Value> = case.receiver.iter().chain(arguments).collect();
        for _ in 0..64 {
            match pending.pop() {
                Some(Value::Bytes(bytes)) if (2..=LONGEST_DONOR).contains(&bytes.len()) => {
                    self.add_donor(bytes)
                }
                Some(Value::Parts(parts)) => pending.extend(parts.iter().take(16)),
                Some(Value::Variant(_, record)) => pending.push(record),
                _ => {}
            }
        }
    }

    pub fn mutate(&mut self, bytes: Vec<u8>, seed: u64) -> Vec<u8> {
        self.state.rand_mut().set_seed(seed);
        self.state.set_max_size(2 * bytes.len() + GROWTH);
        let mutator = self.state.rand_mut().below_or_zero(self.mutators.len());
        let mut input = BytesInput::new(bytes);
        // A mutation that fails leaves a string all the same.
        let _ = self.mutators[mutator].mutate(&mut self.state, &mut input);
        input.into_inner()
    }

    fn add_donor(&mut self, bytes: &[u8]) {
        let donor = Testcase::new(BytesInput::new(bytes.into()));
        let _ = self.state.corpus_mut().add(donor);
    }
}

/// LibAFL's clock, when it is built without `std`. No mutation reads it.
#[unsafe(no_mangle)]
extern "C" fn external_current_millis() -> u64 {
    0
}
