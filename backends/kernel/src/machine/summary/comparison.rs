//! `memcmp` on any number of bytes, as the summary of a loop that looks for the first difference.

use super::{Kind, Variable};
use crate::machine::{End, Machine, Step};
use crate::word::Word;
use veq_terms::Term;

impl Machine<'_> {
    /// Whether the bytes are equal, and whether those at `a` come first. `None` if their number
    /// needs no loop.
    pub(in crate::machine) fn compare_arrays(
        &mut self,
        a: Word,
        b: Word,
        count: Term,
    ) -> Step<Option<(Term, Term)>> {
        let is_open =
            self.small(count).is_none() && (self.leads_to_array(a) || self.leads_to_array(b));
        if !self.summaries.is_enabled() || !is_open {
            return Ok(None);
        }
        let (arrays, unit) = (
            [self.view(a, count)?, self.view(b, count)?],
            self.alignment(count).min(16),
        );
        let (first, events) = (self.terms.var("mark", 1), self.events.len());
        let id = self.summaries.loops.len();
        self.probe();
        self.open_summary("memcmp".into(), first)?;
        let (step, initial) = (self.number(unit), self.number(0));
        let offset = self.terms.mul(self.summaries.loops[id].count, step);
        let is_inside = self.less(offset, count);
        let mut numbers = Vec::new();
        for array in arrays {
            let word = self.read_array(&array, offset, unit as usize, unit)?;
            let undefined = self.any_undefined(word);
            let broken = self.terms.and(is_inside, undefined);
            self.undefined_if(broken, "an uninitialised value is used")?;
            numbers.push(self.numeric(word).bits);
        }
        let same = self.equal(numbers[0], numbers[1]);
        let goes_on = self.terms.and(is_inside, same);
        let cursor = Variable {
            kind: Kind::Cursor,
            current: offset,
            initial,
            next: self.terms.add(offset, step),
            undefined: None,
        };
        let (here, stopped) = (
            self.paths.decisions(self.paths.current()),
            self.stopped_since(events),
        );
        let running = self.terms.ite(stopped, Term::FALSE, goes_on);
        self.complete_summary(id, here, running, vec![cursor]);
        self.end_if(goes_on, |_| End::Repeats)?;
        let [a, b] = [numbers[0], numbers[1]].map(|number| self.terms.bswap(number));
        Ok(Some((self.terms.not(is_inside), self.terms.ult(a, b))))
    }
}
