//! Guesses invariants for the kernel's rule of induction, which keeps those that it can prove.

mod coupling;
mod ranges;
mod scalars;
mod survey;

use survey::Survey;
use veq_kernel::rules::induction::{Guesser, Guesses, LoopGuesses, Loops, Summarised};

/// Fills templates from the loops' own comparisons, reads and writes.
pub struct Templates;

impl Guesser for Templates {
    fn guess(&self, runs: &mut Summarised, loops: &Loops, tests_elements: bool) -> Guesses {
        let surveys = Survey::of_each(runs, loops);
        let of_loop = |survey: &Survey| {
            let mut claims = scalars::guess(runs, loops, survey);
            claims.extend(ranges::contents(runs.terms, loops, survey));
            if tests_elements {
                claims.extend(ranges::tests(runs, loops, survey));
            }
            LoopGuesses {
                claims,
                patterns: survey.patterns(loops, runs.terms),
                bounds: ranges::bounds(runs.terms, loops, survey),
            }
        };
        Guesses {
            loops: surveys.iter().map(of_loop).collect(),
            couplings: coupling::guess(runs.terms, loops, &surveys, [None; 2]),
        }
    }
}
