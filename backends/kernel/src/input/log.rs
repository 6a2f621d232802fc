//! What a Kani harness draws and covers as it runs.

use std::collections::VecDeque;
use veq_core::{Case, Place, Shape, Step, Value, render};
use veq_kani::hooks::Note;
use veq_terms::{Evaluator, Term, Terms};

#[derive(Default)]
pub struct Log {
    /// Whether the input is drawn as the run goes.
    pub is_drawn: bool,
    /// Each word, with the inputs that draw it. Any one run draws its words in this order.
    pub draws: Vec<(Term, Term)>,
    pub covers: Vec<Cover>,
    /// Whether the cleanup after a panic is under way.
    pub is_unwinding: bool,
    /// The rest is for concrete runs. These are the words that are yet to be drawn.
    pub words: VecDeque<u64>,
    /// Each whole value as it is written, with the calls under way when it was drawn.
    pub shown: Vec<(Vec<Place>, String)>,
    /// The calls under way at the first panic or false assumption.
    pub stopped_at: Option<Vec<Place>>,
    /// For each value that is being shown, whether its next part needs a comma.
    open: Vec<bool>,
}

#[derive(Clone)]
pub struct Cover {
    pub place: String,
    pub text: String,
    /// The inputs that get here with the condition true.
    pub when: Term,
}

impl Log {
    /// For a run that draws the words of this case.
    pub fn concrete(case: &Case) -> Log {
        let words = match &case.steps[0].arguments[..] {
            [Value::Bytes(bytes)] => bytes.as_chunks().0,
            _ => &[],
        };
        Log {
            words: words.iter().copied().map(u64::from_le_bytes).collect(),
            ..Log::symbolic()
        }
    }

    pub fn symbolic() -> Log {
        Log {
            is_drawn: true,
            ..Log::default()
        }
    }

    /// The case of the words that a model draws.
    pub fn case(&self, terms: &Terms, model: &mut Evaluator) -> Case {
        let mut bytes = Vec::new();
        for &(when, word) in &self.draws {
            if model.holds(terms, when) {
                bytes.extend((model.eval(terms, word) as u64).to_le_bytes());
            }
        }
        let arguments = vec![Value::Bytes(bytes)];
        Case {
            receiver: None,
            steps: vec![Step { call: 0, arguments }],
        }
    }

    /// Whether the next note starts a value of its own.
    pub fn is_between_values(&self) -> bool {
        self.open.is_empty()
    }

    /// Adds to the last of the values that are shown.
    pub fn note(&mut self, note: Note, text: &str) {
        let Some((_, shown)) = self.shown.last_mut() else {
            return;
        };
        if !matches!(note, Note::Text | Note::Close)
            && let Some(needs_comma) = self.open.last_mut()
            && std::mem::replace(needs_comma, note != Note::Label)
        {
            shown.push_str(", ");
        }
        shown.push_str(text);
        match note {
            Note::Open => self.open.push(false),
            Note::Close => drop(self.open.pop()),
            _ => {}
        }
    }

    pub fn note_number(&mut self, note: Note, bits: u128) {
        let shape = match note {
            Note::Bool => Shape::Bool,
            Note::Char => Shape::Char,
            Note::Float32 => Shape::Float { bits: 32 },
            Note::Float64 => Shape::Float { bits: 64 },
            _ => Shape::Integer {
                bits: 128,
                signed: note == Note::Signed,
                nonzero: false,
            },
        };
        self.note(note, &render::scalar(&shape, bits));
    }
}
