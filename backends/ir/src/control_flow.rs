//! Block orders, the loop nesting forest and live values.

use std::ops::Range;

use crate::{BlockId, Function, Operand, ValueId, index_type};

index_type! {
    /// An entry of [`ControlFlow::loops`].
    LoopId
}

/// The control flow of one function. Blocks that the entry cannot reach are in no order or list.
#[derive(Debug)]
pub struct ControlFlow {
    /// The blocks in reverse post-order.
    pub reverse_post_order: Vec<BlockId>,
    /// The blocks with each loop's contiguous and its header first. An edge goes forward in this
    /// order unless it goes to the header of a loop that it starts in.
    pub order: Vec<BlockId>,
    /// By block: its place in `order`, or `u32::MAX` if it is unreachable.
    pub position: Vec<u32>,
    /// By block: the blocks that lead to it.
    pub predecessors: Vec<Vec<BlockId>>,
    /// The loops, each after its parent.
    pub loops: Vec<Loop>,
    /// By block: the innermost loop that holds it.
    pub loop_of: Vec<Option<LoopId>>,
    /// By block: the values, in ascending order, that are needed once its phis have been assigned,
    /// apart from those phis. A phi's input is needed at the end of its predecessor.
    pub live_in: Vec<Vec<ValueId>>,
}

/// A cycle of blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// The first block.
    pub header: BlockId,
    /// The loop directly around it.
    pub parent: Option<LoopId>,
    /// Its part of [`ControlFlow::order`], inner loops included.
    pub blocks: Range<u32>,
    /// Whether it can also be entered elsewhere than at its header.
    pub irreducible: bool,
}

impl ControlFlow {
    /// Whether a loop, or one inside it, holds a block.
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.loops[id.index()]
            .blocks
            .contains(&self.position[block.index()])
    }

    /// Whether every loop is entered at its header only.
    pub fn is_reducible(&self) -> bool {
        self.loops.iter().all(|cycle| !cycle.irreducible)
    }

    pub(crate) fn new(function: &Function) -> ControlFlow {
        let count = function.blocks.len();
        let mut flow = ControlFlow {
            reverse_post_order: reverse_post_order(function),
            order: Vec::new(),
            position: vec![u32::MAX; count],
            predecessors: vec![Vec::new(); count],
            loops: Vec::new(),
            loop_of: vec![None; count],
            live_in: vec![Vec::new(); count],
        };
        for &block in &flow.reverse_post_order {
            for successor in &function.blocks[block.index()].successors {
                flow.predecessors[successor.index()].push(block);
            }
        }
        flow.find_loops();
        flow.order_blocks();
        flow.find_live_values(function);
        flow
    }

    /// Kosaraju's second pass at every depth at once: a block heads a loop of the later blocks,
    /// in the same enclosing loop, that lead back to it. Leaves each loop's size in `blocks.end`.
    fn find_loops(&mut self) {
        let mut done = vec![false; self.position.len()];
        for &header in &self.reverse_post_order {
            let parent = self.loop_of[header.index()];
            let id = Some(LoopId(self.loops.len() as u32));
            let mut members = Vec::new();
            let mut pending = self.predecessors[header.index()].clone();
            while let Some(block) = pending.pop() {
                if !done[block.index()] && self.loop_of[block.index()] == parent {
                    self.loop_of[block.index()] = id;
                    members.push(block);
                    pending.extend(&self.predecessors[block.index()]);
                }
            }
            done[header.index()] = true;
            if !members.is_empty() {
                let irreducible = (members.iter().filter(|&&block| block != header))
                    .flat_map(|block| &self.predecessors[block.index()])
                    .any(|from| self.loop_of[from.index()] != id);
                let blocks = 0..members.len() as u32;
                self.loops.push(Loop {
                    header,
                    parent,
                    blocks,
                    irreducible,
                });
            }
        }
    }

    /// Gives each block the next free place of its loop, and each header room for its whole loop.
    fn order_blocks(&mut self) {
        let slot = |id: Option<LoopId>| id.map_or(0, |id| id.index() + 1);
        let mut next = vec![0; self.loops.len() + 1];
        self.order = self.reverse_post_order.clone();
        for &block in &self.reverse_post_order {
            let id = self.loop_of[block.index()];
            if let Some(cycle) = id.map(|id| &mut self.loops[id.index()])
                && cycle.header == block
            {
                let start = next[slot(cycle.parent)];
                cycle.blocks = start..start + cycle.blocks.end;
                next[slot(cycle.parent)] = cycle.blocks.end;
                next[slot(id)] = start;
            }
            self.position[block.index()] = next[slot(id)];
            self.order[next[slot(id)] as usize] = block;
            next[slot(id)] += 1;
        }
    }

    /// Walks back from each use of a value to its definition.
    fn find_live_values(&mut self, function: &Function) {
        let mut defined_in = vec![None; function.values.len()];
        let mut used_in = vec![Vec::new(); function.values.len()];
        let mut record = |operand, block: BlockId| {
            if let Operand::Value(value) = operand
                && self.position[block.index()] != u32::MAX
            {
                used_in[value.index()].push(block);
            }
        };
        for &id in &self.order {
            let block = &function.blocks[id.index()];
            for phi in &block.phis {
                defined_in[phi.result.index()] = Some(id);
                phi.incoming
                    .iter()
                    .for_each(|&(from, operand)| record(operand, from));
            }
            for instruction in &block.instructions {
                instruction
                    .op
                    .for_each_operand(|operand| record(operand, id));
                if let Some(result) = instruction.result {
                    defined_in[result.index()] = Some(id);
                }
            }
        }
        for (value, mut pending) in (0..).map(ValueId).zip(used_in) {
            while let Some(block) = pending.pop() {
                let live = &mut self.live_in[block.index()];
                if defined_in[value.index()] != Some(block) && live.last() != Some(&value) {
                    live.push(value);
                    pending.extend(&self.predecessors[block.index()]);
                }
            }
        }
    }
}

fn reverse_post_order(function: &Function) -> Vec<BlockId> {
    let mut seen = vec![false; function.blocks.len()];
    let mut order = Vec::new();
    // Visiting the last successor first puts the first one first in the result.
    let visit = |block: BlockId| {
        (
            block,
            function.blocks[block.index()].successors.iter().rev(),
        )
    };
    let mut stack = vec![visit(BlockId(0))];
    seen[0] = true;
    while let Some((block, successors)) = stack.last_mut() {
        if let Some(&next) = successors.find(|next| !seen[next.index()]) {
            seen[next.index()] = true;
            stack.push(visit(next));
        } else {
            order.push(*block);
            stack.pop();
        }
    }
    order.reverse();
    order
}
