//! Finds a body's loops, and which locals are live.

use crate::{
    Block, Body, Borrow, Local, Operand, Place, Projection, Rvalue, Statement, Terminator,
};

/// A set of locals.
type Bits = Vec<u64>;

impl Body {
    /// Which locals may still be read from a statement on. Past the last one is the terminator.
    pub fn live_before(&self, block: usize, statement: usize) -> impl Fn(Local) -> bool {
        let live = self.blocks[block].live_before(statement);
        move |local| has(&live, local) || self.is_borrowed[local]
    }

    /// The same while the call that ends a block is under way.
    pub fn live_during_call(&self, block: usize) -> impl Fn(Local) -> bool {
        let mut live = self.blocks[block].live_out.clone();
        if let Terminator::Call(call) = &self.blocks[block].terminator {
            call.places().for_each(|place| write(place, &mut live));
        }
        move |local| has(&live, local) || self.is_borrowed[local]
    }

    pub(crate) fn analyse(&mut self) {
        self.is_borrowed = vec![false; self.locals.len()];
        for statement in self.blocks.iter().flat_map(|block| &block.statements) {
            if let Statement::Assign(
                _,
                Rvalue::Borrow(Borrow::Mutable | Borrow::Raw, place) | Rvalue::BoxContents(place),
            ) = statement
            {
                let mut projections = place.projections.iter();
                self.is_borrowed[place.local] |=
                    !projections.any(|(it, _)| matches!(it, Projection::Deref));
            }
        }
        let order = self.mark_loops();
        self.find_live(&order);
    }

    /// Starts each target of a back edge with a `LoopHead`. Returns the blocks in postorder.
    fn mark_loops(&mut self) -> Vec<usize> {
        let mut is_seen = vec![false; self.blocks.len()];
        let mut is_open = is_seen.clone();
        let mut order = Vec::new();
        let mut stack = vec![(0, self.blocks[0].terminator.successors())];
        is_seen[0] = true;
        is_open[0] = true;
        while let Some((block, successors)) = stack.last_mut() {
            let Some(next) = successors.pop() else {
                is_open[*block] = false;
                order.push(*block);
                stack.pop();
                continue;
            };
            let statements = &mut self.blocks[next].statements;
            if is_open[next] && !matches!(statements.first(), Some(Statement::LoopHead)) {
                statements.insert(0, Statement::LoopHead);
            }
            if !std::mem::replace(&mut is_seen[next], true) {
                is_open[next] = true;
                stack.push((next, self.blocks[next].terminator.successors()));
            }
        }
        order
    }

    fn find_live(&mut self, order: &[usize]) {
        let empty = vec![0; self.locals.len().div_ceil(64)];
        let mut live_in = vec![empty.clone(); self.blocks.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &index in order {
                let block = &mut self.blocks[index];
                block.live_out = empty.clone();
                for successor in block.terminator.successors() {
                    let words = block.live_out.iter_mut().zip(&live_in[successor]);
                    words.for_each(|(word, other)| *word |= other);
                }
                let live = block.live_before(0);
                has_changed |= live != live_in[index];
                live_in[index] = live;
            }
        }
    }
}

impl Block {
    fn live_before(&self, statement: usize) -> Bits {
        let mut live = self.live_out.clone();
        match &self.terminator {
            Terminator::Switch { value, .. }
            | Terminator::Assert {
                condition: value, ..
            } => operand(value, &mut live),
            Terminator::Return => add(&mut live, 0),
            Terminator::Drop { place, .. } => read(place, &mut live),
            Terminator::Call(call) => {
                call.places().for_each(|place| write(place, &mut live));
                for value in call.arguments.iter().chain([&call.callee]) {
                    operand(value, &mut live);
                }
            }
            _ => {}
        }
        for statement in self.statements[statement..].iter().rev() {
            match statement {
                Statement::Assign(place, value) => {
                    write(place, &mut live);
                    rvalue(value, &mut live);
                }
                Statement::StorageDead(local) => remove(&mut live, *local),
                Statement::LoopHead | Statement::Unsupported(_) => {}
            }
        }
        live
    }
}

fn rvalue(value: &Rvalue, live: &mut Bits) {
    match value {
        Rvalue::Use(value)
        | Rvalue::Cast(_, value)
        | Rvalue::Unary(_, value)
        | Rvalue::Repeat(value, _) => operand(value, live),
        Rvalue::Borrow(_, place) | Rvalue::BoxContents(place) | Rvalue::Discriminant(place) => {
            read(place, live)
        }
        Rvalue::Binary(_, left, right) => {
            operand(left, live);
            operand(right, live);
        }
        Rvalue::Aggregate(_, values) => values.iter().for_each(|value| operand(value, live)),
        Rvalue::ThreadLocal(_) => {}
    }
}

fn operand(value: &Operand, live: &mut Bits) {
    if let Operand::Place(place) = value {
        read(place, live);
    }
}

fn read(place: &Place, live: &mut Bits) {
    add(live, place.local);
    for (projection, _) in &place.projections {
        if let Projection::Index(index) = projection {
            add(live, *index);
        }
    }
}

fn write(place: &Place, live: &mut Bits) {
    if place.projections.is_empty() {
        remove(live, place.local);
    } else {
        read(place, live);
    }
}

fn has(live: &Bits, local: Local) -> bool {
    live[local / 64] >> (local % 64) & 1 == 1
}

fn add(live: &mut Bits, local: Local) {
    live[local / 64] |= 1 << (local % 64);
}

fn remove(live: &mut Bits, local: Local) {
    live[local / 64] &= !(1 << (local % 64));
}
