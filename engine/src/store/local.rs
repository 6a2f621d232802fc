//! The database as the threads of one process share it: taken when it is needed, and let go when
//! another process waits or nothing has used it for a moment.

use super::layout::Layout;
use super::lease::Lease;
use super::records::Fault;
use crate::sync::lock;
use crate::terminal::Terminal;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

/// How often a held database is flushed, and looked at to see whether it should be let go.
const TICK: Duration = Duration::from_millis(20);

static EVERY_ONE: Mutex<Vec<Weak<Local>>> = Mutex::new(Vec::new());

pub struct Local {
    pub layout: Layout,
    terminal: Arc<Terminal>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    lease: Option<Lease>,
    is_tended: bool,
    /// After a fault, the run goes on without the database.
    is_given_up: bool,
    has_complained: bool,
}

impl Local {
    pub fn new(layout: Layout, terminal: Arc<Terminal>) -> Arc<Local> {
        let local = Arc::new(Local {
            layout,
            terminal,
            state: Mutex::default(),
        });
        let mut every_one = lock(&EVERY_ONE);
        every_one.retain(|local| local.strong_count() > 0);
        every_one.push(Arc::downgrade(&local));
        local
    }

    /// Does something in one turn. If the database turns out to be damaged, it is set aside and
    /// the action is done again.
    pub fn attempt<T>(
        self: &Arc<Self>,
        action: impl FnMut(&mut Lease) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.in_turn(&mut lock(&self.state), action)
    }

    /// The same for a run, to which a store that cannot be used costs time and never a verdict.
    pub fn with<T>(
        self: &Arc<Self>,
        action: impl FnMut(&mut Lease) -> Result<T, Fault>,
    ) -> Option<T> {
        let mut state = lock(&self.state);
        if state.is_given_up {
            return None;
        }
        self.in_turn(&mut state, action)
            .map_err(|fault| self.give_up(&mut state, &fault))
            .ok()
    }

    pub fn flush(&self) {
        self.if_held(&mut lock(&self.state), Lease::flush);
    }

    /// Lets the next run try a database that this one gave up on.
    pub fn forgive(&self) {
        lock(&self.state).is_given_up = false;
    }

    fn in_turn<T>(
        self: &Arc<Self>,
        state: &mut State,
        mut action: impl FnMut(&mut Lease) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.release_if_over(state);
        let mut lease = match state.lease.take() {
            Some(lease) => lease,
            None => Lease::take(&self.layout)?,
        };
        let value = match action(&mut lease) {
            Err(Fault::Damaged(how)) => {
                self.set_aside(&mut lease, &how)?;
                action(&mut lease)?
            }
            result => result?,
        };
        state.lease = Some(lease);
        if !std::mem::replace(&mut state.is_tended, true) {
            let local = Arc::downgrade(self);
            std::thread::spawn(move || tend(&local));
        }
        Ok(value)
    }

    fn if_held(&self, state: &mut State, action: fn(&mut Lease) -> Result<(), Fault>) {
        let Some(lease) = &mut state.lease else {
            return;
        };
        let result = match action(lease) {
            Err(Fault::Damaged(how)) => self.set_aside(lease, &how),
            result => result,
        };
        if let Err(fault) = result {
            self.give_up(state, &fault);
        }
    }

    fn release_if_over(&self, state: &mut State) {
        if state.lease.as_ref().is_some_and(Lease::is_over) {
            self.if_held(state, Lease::close);
            state.lease = None;
        }
    }

    fn set_aside(&self, lease: &mut Lease, how: &str) -> Result<(), Fault> {
        lease.set_aside()?;
        self.terminal.warn(&format!(
            "the store is damaged ({how}), so it is set aside as `{}` and its work is redone",
            self.layout.damaged().display()
        ));
        Ok(())
    }

    fn give_up(&self, state: &mut State, fault: &Fault) {
        state.lease = None;
        state.is_given_up = true;
        if !std::mem::replace(&mut state.has_complained, true) {
            self.terminal.warn(&format!(
                "cannot use the store in `{}`, so new verdicts are not kept: {fault}",
                self.layout.folder.display()
            ));
        }
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.if_held(&mut lock(&self.state), Lease::close);
    }
}

/// Makes durable all that this process has put in any store. It is for Ctrl-C, so it does not wait
/// for long.
pub fn flush_all() {
    let (done, wait) = std::sync::mpsc::channel::<()>();
    std::thread::spawn(move || {
        lock(&EVERY_ONE)
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|local| local.flush());
        drop(done);
    });
    let _ = wait.recv_timeout(Duration::from_secs(2));
}

fn tend(local: &Weak<Local>) {
    loop {
        std::thread::sleep(TICK);
        let Some(local) = local.upgrade() else { return };
        let mut state = lock(&local.state);
        local.if_held(&mut state, Lease::flush);
        local.release_if_over(&mut state);
        if state.lease.is_none() {
            state.is_tended = false;
            return;
        }
    }
}
