//! Records the call that an entry point makes, and those to which it merely hands its work.

use super::{End, Machine};
use crate::memory::Object;
use crate::word::{Base, Word};
use veq_ir::SymbolId;
use veq_runtime::Stage;
use veq_terms::Term;

pub struct Watch {
    entry: String,
    pub receiver: Option<Word>,
    /// The outermost first. Each is made once, on every input, by the one before it.
    pub calls: Vec<Watched>,
}

pub struct Watched {
    pub symbol: SymbolId,
    pub arguments: Vec<Word>,
    pub before: Moment,
    /// The results, and the moment of the return.
    pub after: Option<(Vec<Word>, Moment)>,
}

pub struct Moment {
    /// How many places that may panic have been passed.
    pub panics: usize,
    pub receiver: Option<Object>,
    /// What the first argument leads to, which may be a buffer for the results.
    pub first: Option<Object>,
}

impl Watch {
    pub fn new(entry: &str) -> Watch {
        Watch {
            entry: entry.into(),
            receiver: None,
            calls: Vec::new(),
        }
    }
}

impl Machine<'_> {
    /// Before the callee has its frame.
    pub(super) fn watch_call(&mut self, symbol: SymbolId, arguments: &[Word]) {
        let Some(watch) = &self.watch else { return };
        let (depth, frame) = (watch.calls.len(), &self.frames[self.frames.len() - 1]);
        let is_next = self.frames.len() == depth + 1
            && watch.calls.last().is_none_or(|last| last.after.is_none());
        let is_handed_on = watch
            .receiver
            .map_or(depth == 0, |receiver| arguments.contains(&receiver));
        let is_once = !frame
            .code
            .loops
            .iter()
            .any(|cycle| (cycle.head..=cycle.latch).contains(&self.pc));
        if is_next
            && is_handed_on
            && is_once
            && self.stage == Stage::Calling
            && self.paths.decisions(self.paths.current()) == Term::TRUE
            && *self.image.program.symbol(self.frames[0].code.symbol).name == *watch.entry
        {
            let call = Watched {
                symbol,
                arguments: arguments.to_vec(),
                before: self.moment(arguments.first().copied()),
                after: None,
            };
            if let Some(watch) = &mut self.watch {
                watch.calls.push(call);
            }
        }
    }

    /// Once the callee's frame is gone.
    pub(super) fn watch_return(&mut self, symbol: SymbolId, results: &[Word]) {
        let depth = self.frames.len() - 1;
        let call = self.watch.as_ref().and_then(|watch| watch.calls.get(depth));
        if let Some(call) = call.filter(|call| call.after.is_none() && call.symbol == symbol) {
            let moment = self.moment(call.arguments.first().copied());
            if let Some(watch) = &mut self.watch {
                watch.calls[depth].after = Some((results.to_vec(), moment));
            }
        }
    }

    fn moment(&mut self, first: Option<Word>) -> Moment {
        let receiver = self.watch.as_ref().and_then(|watch| watch.receiver);
        let [receiver, first] = [receiver, first].map(|pointer| {
            self.object(pointer.map_or(Base::NONE, |pointer| pointer.base))
                .cloned()
        });
        Moment {
            panics: self
                .events
                .iter()
                .filter(|event| matches!(event.end, End::Panic(_)))
                .count(),
            receiver,
            first,
        }
    }
}
