//! Follows one case of a claim, to say where it goes wrong and what it drew on the way.

use crate::Settings;
use crate::input::Input;
use crate::machine::{End, Machine, Mode};
use crate::trace::{Plan, Trace};
use veq_core::work::Budget;
use veq_core::{Case, Harness, Place, Side};
use veq_ir::Program;
use veq_terms::Term;

/// Each list of places has the calls under way, the innermost first.
#[derive(Debug, Default)]
pub struct Inspection {
    /// The undefined behaviour that the case reaches.
    pub undefined: Option<String>,
    /// Where that happens, or else the first panic or false assumption.
    pub stack: Vec<Place>,
    /// Where each value was drawn, and how it is written.
    pub drawn: Vec<(Vec<Place>, String)>,
    /// The words that were left when the machine could not go on.
    pub unread: Vec<u64>,
}

/// The program must have line tables.
pub fn inspect(harness: &Harness, program: &Program, case: &Case, budget: &Budget) -> Inspection {
    if !harness.admits(case) {
        return Inspection::default();
    }
    let settings = Settings::default();
    let mut machine = Machine::new([program; 2], &harness.shapes, &settings, budget);
    machine.mode = Mode::Concrete;
    machine.input = Input::concrete(harness, case, &mut machine.terms);
    let plan = Plan::whole(Side::New);
    let events = Trace::of(&mut machine, harness, &plan).map(|trace| trace.events);
    let log = std::mem::take(&mut machine.input.log);
    let mut inspection = Inspection {
        stack: log.stopped_at.unwrap_or_default(),
        drawn: log.shown,
        ..Inspection::default()
    };
    let ending = |event: &crate::machine::Event| (event.when, event.end.clone());
    match events.map(|events| events.first().map(ending)) {
        Ok(Some((Term::TRUE, End::Undefined(what, stack)))) => {
            (inspection.undefined, inspection.stack) = (Some(what.to_string()), stack);
        }
        Ok(None | Some((Term::TRUE, End::Panic(_) | End::Abort))) => {}
        _ => (inspection.stack, inspection.unread) = (Vec::new(), log.words.into()),
    }
    inspection
}
