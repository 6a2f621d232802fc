//! Lays a function out as [`Code`]: its registers, blocks and edges.

use super::{Abi, Code, Edge, Local, Loop, Op, Pc, Register, Slot};
use crate::word::{Base, Word};
use rustc_hash::FxHashMap;
use veq_ir::{
    self as ir, BlockId, CastOp, Constant, ConstantKind, Facts, Operand, Origin, Program, SymbolId,
    Type, TypeKind,
};
use veq_terms::{MAX_WIDTH, Terms};

/// The most scalars in one value.
const MAX_LANES: u64 = 1024;

/// What the prover does not model, as a noun phrase.
pub(super) type Lowered<T> = Result<T, String>;

/// Lowers a function's body. An instruction that cannot be lowered stops only the paths to it.
pub fn lower(program: &Program, symbol: SymbolId, terms: &mut Terms) -> Lowered<Code> {
    let function = program
        .function(symbol)
        .map_err(|error| error.to_string())?;
    let flow = function.control_flow();
    let code = Code {
        symbol,
        optimised: program.origin(symbol) == Origin::Sysroot,
        abi: Abi::of(&function.signature),
        ops: Vec::new(),
        places: Vec::new(),
        constants: Vec::new(),
        registers: 0,
        parameters: Vec::new(),
        results: 0..0,
        result_widths: Vec::new(),
        locals: Vec::new(),
        loops: vec![Loop::default(); flow.loops.len()],
        live: FxHashMap::default(),
        depth: 0.into(),
    };
    let mut lowering = Lowering {
        program,
        function,
        terms,
        code,
        values: vec![None; function.values.len()],
        constants: vec![None; function.constants.len()],
        doomed: doomed_blocks(function),
        escapes: escaping_values(function),
        block: BlockId(0),
        place: None,
    };
    lowering.header()?;
    lowering.body()?;
    Ok(lowering.code)
}

pub(super) struct Lowering<'a> {
    pub program: &'a Program,
    pub function: &'a ir::Function,
    pub terms: &'a mut Terms,
    pub code: Code,
    /// Where each value's scalars are. Values that only rearrange others share their slots.
    pub values: Vec<Option<Vec<Slot>>>,
    /// By value: whether it is used as more than the address of a load or a store.
    pub escapes: Vec<bool>,
    constants: Vec<Option<Vec<Slot>>>,
    doomed: Vec<bool>,
    pub block: BlockId,
    place: Option<ir::DebugRef>,
}

/// One scalar of a value.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    pub offset: u64,
    pub width: u32,
}

/// The scalars of a type, in order.
pub(super) fn lanes(ty: &Type) -> Lowered<Vec<Lane>> {
    let members: Vec<(u64, &Type)> = match &ty.kind {
        TypeKind::Void => Vec::new(),
        TypeKind::Struct(fields) => fields
            .iter()
            .map(|field| (field.offset, &field.ty))
            .collect(),
        TypeKind::Array { element, len } if ty.size.max(*len) <= MAX_LANES => (0..*len)
            .map(|at| (at * element.size, &**element))
            .collect(),
        TypeKind::Vector { element, len } if u64::from(*len) <= MAX_LANES => (0..u64::from(*len))
            .map(|at| (at * element.size, &**element))
            .collect(),
        TypeKind::Pointer if ty.size != 8 => {
            return Err("a target whose pointers are not 64 bits wide".into());
        }
        _ => match ty.bits() {
            Some(width @ 1..=MAX_WIDTH) => return Ok(vec![Lane { offset: 0, width }]),
            _ => return Err("a value of an unknown or very wide type".into()),
        },
    };
    let mut all = Vec::new();
    for (start, member) in members {
        all.extend(lanes(member)?.into_iter().map(|lane| Lane {
            offset: start + lane.offset,
            ..lane
        }));
    }
    Ok(all)
}

impl Lowering<'_> {
    pub fn emit(&mut self, op: Op) {
        self.code.ops.push(op);
        self.code.places.push(self.place);
    }

    /// Emits an operation that writes a new register.
    pub fn define(&mut self, op: impl FnOnce(Register) -> Op) -> Slot {
        let to = self.registers(1).start;
        self.emit(op(to));
        Slot(to)
    }

    pub fn registers(&mut self, count: usize) -> std::ops::Range<Register> {
        self.code.registers += count;
        (self.code.registers - count) as Register..self.code.registers as Register
    }

    pub fn number(&mut self, width: u32, value: u128) -> Slot {
        let word = Word::plain(self.terms.constant(width, value));
        self.word(word)
    }

    pub fn undefined(&mut self, width: u32) -> Slot {
        let word = Word::undefined(self.terms.zero(width));
        self.word(word)
    }

    pub fn slots(&mut self, operand: Operand) -> Lowered<Vec<Slot>> {
        match operand {
            Operand::Value(value) => self.values[value.index()]
                .clone()
                .ok_or_else(|| "the result of an unknown instruction".into()),
            Operand::Constant(id) => {
                if self.constants[id.index()].is_none() {
                    self.constants[id.index()] =
                        Some(self.constant(&self.function.constants[id.index()])?);
                }
                Ok(self.constants[id.index()].clone().unwrap_or_default())
            }
        }
    }

    pub fn scalar(&mut self, operand: Operand) -> Lowered<Slot> {
        match self.slots(operand)?[..] {
            [slot] => Ok(slot),
            _ => Err("a vector in place of a scalar".into()),
        }
    }

    /// The value of an operand that is a constant integer.
    pub fn literal(&self, operand: Operand) -> Option<u128> {
        let Operand::Constant(id) = operand else {
            return None;
        };
        let ConstantKind::Bits(bits) = self.function.constants[id.index()].kind else {
            return None;
        };
        Some(bits)
    }

    /// Checks what is promised of a value, but for its being defined.
    pub fn promise(&mut self, slots: &[Slot], facts: &Facts) {
        // Without `noundef` a broken promise only makes poison, and rustc makes no such promise.
        let (&[value], true) = (slots, facts.noundef) else {
            return;
        };
        let size = facts.dereferenceable.max(facts.dereferenceable_or_null);
        if size > 0 {
            self.emit(Op::Reference {
                pointer: value,
                size,
                align: facts.align.unwrap_or(1),
                or_null: facts.dereferenceable == 0,
            });
        } else {
            self.aligned(value, facts, None);
        }
        if facts.nonnull && facts.dereferenceable == 0 {
            self.emit(Op::Within {
                value,
                ranges: [(1, 0)].into(),
            });
        }
        if !facts.ranges.is_empty() {
            self.emit(Op::Within {
                value,
                ranges: facts.ranges.clone(),
            });
        }
    }

    /// Checks the alignment that is promised of a pointer. See [`Op::Aligned`].
    pub fn aligned(&mut self, pointer: Slot, facts: &Facts, count: Option<Slot>) {
        if let Some(align @ 2..) = facts.align {
            self.emit(Op::Aligned {
                pointer,
                align,
                count,
            });
        }
    }

    /// An edge from the current block. Until the end, its target is a label.
    pub fn edge(&mut self, to: BlockId) -> Lowered<Edge> {
        let (function, flow) = (self.function, self.function.control_flow());
        let mut moves = Vec::new();
        for phi in &function.blocks[to.index()].phis {
            let source = phi
                .incoming
                .iter()
                .find(|(from, _)| *from == self.block)
                .ok_or("a phi with a missing input")?;
            let targets = self.slots(Operand::Value(phi.result))?;
            moves.extend(targets.iter().map(|slot| slot.0).zip(self.slots(source.1)?));
        }
        let closed = flow.loop_of[to.index()]
            .filter(|&id| flow.loops[id.index()].header == to && flow.contains(id, self.block));
        let target = closed.map_or(to.index(), |id| function.blocks.len() + id.index());
        let doomed = self.doomed[to.index()] && !self.doomed[self.block.index()];
        Ok(Edge {
            target,
            moves: moves.into(),
            doomed,
        })
    }

    pub fn leave(&mut self, results: Vec<Slot>) {
        let target = self.function.blocks.len() + self.code.loops.len();
        let moves = self.code.results.clone().zip(results).collect();
        self.emit(Op::Jump(Edge {
            target,
            moves,
            doomed: false,
        }));
    }

    fn word(&mut self, word: Word) -> Slot {
        self.code.constants.push(word);
        Slot((self.code.constants.len() as u32 - 1) | Slot::CONSTANT)
    }

    fn constant(&mut self, constant: &Constant) -> Lowered<Vec<Slot>> {
        let widths = lanes(&constant.ty)?.into_iter().map(|lane| lane.width);
        Ok(match &constant.kind {
            &ConstantKind::Bits(bits) => widths.map(|width| self.number(width, bits)).collect(),
            ConstantKind::Zero => widths.map(|width| self.number(width, 0)).collect(),
            ConstantKind::Undef | ConstantKind::Poison => {
                widths.map(|width| self.undefined(width)).collect()
            }
            ConstantKind::Bytes(bytes) => bytes
                .iter()
                .map(|&byte| self.number(8, byte.into()))
                .collect(),
            ConstantKind::Aggregate(members) => {
                let members = members.iter().map(|member| self.constant(member));
                members.collect::<Lowered<Vec<_>>>()?.concat()
            }
            &ConstantKind::Address { symbol, offset } => {
                let base =
                    Base::of_symbol(self.program, self.program.resolve(self.code.symbol, symbol))
                        .ok_or("the address of a weak symbol")?;
                let word = Word::pointer(base, self.terms.constant(64, offset as u128));
                vec![self.word(word)]
            }
            ConstantKind::Cast(CastOp::PtrToInt | CastOp::IntToPtr, inner)
                if inner.ty.size == constant.ty.size =>
            {
                self.constant(inner)?
            }
            _ => return Err("a constant that only the linker can compute".into()),
        })
    }

    fn header(&mut self) -> Lowered<()> {
        let signature = &self.function.signature;
        let mut defined = Vec::new();
        for (index, (ty, facts)) in signature.parameters.iter().enumerate() {
            let lanes = lanes(ty)?;
            let slots: Vec<Slot> = self.registers(lanes.len()).map(Slot).collect();
            self.code
                .parameters
                .extend(lanes.iter().map(|lane| lane.width));
            defined.extend(slots.iter().filter(|_| facts.noundef));
            self.values[index] = Some(slots);
        }
        self.code.result_widths = lanes(&signature.return_type)?
            .iter()
            .map(|lane| lane.width)
            .collect();
        self.code.results = self.registers(self.code.result_widths.len());
        if !defined.is_empty() {
            self.emit(Op::Defined(defined.into()));
        }
        for (index, (_, facts)) in signature.parameters.iter().enumerate() {
            let slots = self.values[index].clone().unwrap_or_default();
            self.promise(&slots, facts);
            if let (Some(size), &[source]) = (facts.byval, &slots[..]) {
                let (copy, size) = (
                    self.local(size, facts.align.unwrap_or(16)),
                    self.number(64, size.into()),
                );
                self.call_builtin(
                    super::Builtin::Copy { may_overlap: false },
                    vec![copy, source, size],
                );
                self.values[index] = Some(vec![copy]);
            }
        }
        for phi in self.function.blocks.iter().flat_map(|block| &block.phis) {
            let lanes = lanes(&self.function.values[phi.result.index()]).ok();
            self.values[phi.result.index()] =
                lanes.map(|lanes| self.registers(lanes.len()).map(Slot).collect());
        }
        Ok(())
    }

    pub fn local(&mut self, size: u64, align: u64) -> Slot {
        let register = self.registers(1).start;
        let size = self.terms.constant(64, size.into());
        self.code.locals.push(Local {
            register,
            size,
            align,
            scoped: false,
        });
        Slot(register)
    }

    /// See [`Loop::test`].
    fn test(&mut self, header: &ir::Block) -> Option<(Register, Slot)> {
        let [compare, branch] = &header.instructions[..] else {
            return None;
        };
        let ir::Op::Compare {
            predicate: ir::IntPredicate::Ult | ir::IntPredicate::Slt,
            left,
            right,
            ..
        } = compare.op
        else {
            return None;
        };
        let is_tested = matches!(branch.op, ir::Op::Branch { condition, .. } if Some(condition) == compare.result.map(Operand::Value));
        header
            .phis
            .iter()
            .find(|phi| is_tested && left == Operand::Value(phi.result))?;
        Some((
            self.scalar(left).ok()?.register()?,
            self.scalar(right).ok()?,
        ))
    }

    fn body(&mut self) -> Lowered<()> {
        let (function, flow) = (self.function, self.function.control_flow());
        // The labels are the blocks, then the latches, then the exit.
        let mut labels = vec![0; function.blocks.len() + flow.loops.len() + 1];
        for (position, &id) in (1..).zip(&flow.order) {
            let (block, pc) = (&function.blocks[id.index()], self.code.ops.len());
            (self.block, labels[id.index()]) = (id, pc);
            let live = flow.live_in[id.index()]
                .iter()
                .copied()
                .chain(block.phis.iter().map(|phi| phi.result));
            let mut live: Vec<Register> = live
                .flat_map(|value| &self.values[value.index()])
                .flatten()
                .filter_map(|slot| slot.register())
                .collect();
            live.sort_unstable();
            live.dedup();
            self.code.live.insert(pc, live.into());
            let mut inside = flow.loop_of[id.index()];
            if let Some(cycle) = inside.filter(|cycle| flow.loops[cycle.index()].header == id) {
                self.code.loops[cycle.index()] = Loop {
                    head: pc,
                    latch: 0,
                    reducible: flow.is_reducible(),
                    test: self.test(block),
                };
                self.emit(Op::Head(cycle.index()));
            }
            for instruction in &block.instructions {
                self.place = instruction.debug;
                if let Err(what) = self.instruction(instruction) {
                    self.emit(Op::Unsupported(what.into()));
                    break;
                }
            }
            while let Some(cycle) = inside
                .map(|id| id.index())
                .filter(|&cycle| flow.loops[cycle].blocks.end == position)
            {
                let (latch, live) = (
                    self.code.ops.len(),
                    self.code.live[&self.code.loops[cycle].head].clone(),
                );
                (
                    self.code.loops[cycle].latch,
                    labels[function.blocks.len() + cycle],
                ) = (latch, latch);
                self.code
                    .live
                    .extend([(latch, live.clone()), (latch + 1, live)]);
                self.emit(Op::Latch(cycle));
                self.emit(Op::Again(cycle));
                inside = flow.loops[cycle].parent;
            }
        }
        let exit = self.code.ops.len();
        labels[function.blocks.len() + flow.loops.len()] = exit;
        self.code
            .live
            .insert(exit, self.code.results.clone().collect());
        self.emit(Op::Exit);
        self.code
            .ops
            .iter_mut()
            .for_each(|op| resolve_labels(op, &labels));
        Ok(())
    }
}

fn resolve_labels(op: &mut Op, labels: &[Pc]) {
    let resolve = |edge: &mut Edge| edge.target = labels[edge.target];
    match op {
        Op::Jump(edge) => resolve(edge),
        Op::Branch { edges, .. } => edges.iter_mut().for_each(resolve),
        Op::Switch { arms, .. } => arms.iter_mut().for_each(|(_, edge)| resolve(edge)),
        Op::Call(call) => call.unwind.iter_mut().for_each(resolve),
        _ => {}
    }
}

/// By block: whether every path from it comes to `unreachable` without a loop, unwinding aside.
fn doomed_blocks(function: &ir::Function) -> Vec<bool> {
    let mut doomed = vec![false; function.blocks.len()];
    for id in function.control_flow().order.iter().rev() {
        let block = &function.blocks[id.index()];
        doomed[id.index()] = match block.instructions.last().map(|last| &last.op) {
            Some(ir::Op::Return(_) | ir::Op::Resume(_)) => false,
            Some(ir::Op::Invoke { normal, .. }) => doomed[normal.index()],
            _ => block.successors.iter().all(|next| doomed[next.index()]),
        };
    }
    doomed
}

fn escaping_values(function: &ir::Function) -> Vec<bool> {
    let mut escapes = vec![false; function.values.len()];
    let mut mark = |operand| {
        if let Operand::Value(value) = operand {
            escapes[value.index()] = true;
        }
    };
    for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
        match &instruction.op {
            ir::Op::Load { .. } => {}
            ir::Op::Store { value, .. } => mark(*value),
            op => op.for_each_operand(&mut mark),
        }
    }
    escapes
}

/// Whether a float is one that terms can model.
pub(super) fn check_float(ty: &Type) -> Lowered<()> {
    match ty.scalar().kind {
        TypeKind::Float(ir::FloatKind::Float | ir::FloatKind::Double) => Ok(()),
        TypeKind::Float(_) => Err("a float other than f32 and f64".into()),
        _ => Ok(()),
    }
}
