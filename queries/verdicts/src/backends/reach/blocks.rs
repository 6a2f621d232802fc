//! Matches a side's visits to the blocks of its instrumented IR, and so to lines.

use super::{HOOKS, Share};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use veq_build::shadow::ROOT;
use veq_core::Harness;
use veq_ir::{Block, Call, Callee, Function, Op, Program, SymbolId, SymbolKind};
use veq_native::Visit;

/// For each file and line that has code, whether any of that ran.
pub type Lines = BTreeMap<PathBuf, BTreeMap<usize, bool>>;

/// Each counted block starts with a call to this. The guards lie in the order of those calls.
const GUARD: &str = "__sanitizer_cov_trace_pc_guard";

pub struct Blocks<'a> {
    program: &'a Program,
    /// Those that the harness's calls can reach, with a visit for each block that has a guard.
    functions: Vec<(SymbolId, &'a Function, Vec<Option<Visit>>)>,
    of_dependencies: &'a [Visit],
}

impl<'a> Blocks<'a> {
    /// `visits` has the blocks of `program`, and then those of its dependencies.
    pub fn new(program: &'a Program, harness: &Harness, visits: &'a [Visit]) -> Option<Self> {
        let entries: Vec<&str> = harness.calls.iter().map(|call| &call.entry[..]).collect();
        let closure = veq_ir::closure(program, &entries).ok()?;
        let reachable: HashSet<&SymbolId> = closure.symbols().iter().collect();
        let (mut visits, mut functions) = (visits.iter(), Vec::new());
        for id in (0..program.symbol_count() as u32).map(SymbolId) {
            let symbol = program.symbol(id);
            if symbol.kind != SymbolKind::Function || !symbol.defined {
                continue;
            }
            let function = program.function(id).ok()?;
            let own = function
                .blocks
                .iter()
                .map(|block| match has_guard(program, id, block) {
                    true => visits.next().copied().map(Some),
                    false => Some(None),
                });
            let own = own.collect::<Option<_>>()?;
            functions.extend(reachable.contains(&id).then_some((id, function, own)));
        }
        Some(Blocks {
            program,
            functions,
            of_dependencies: visits.as_slice(),
        })
    }

    /// How many were entered, if those of dependencies are counted too.
    pub fn with_dependencies(&self) -> Option<Share> {
        let own = self.functions.iter().flat_map(|(.., visits)| visits);
        let all = own.flatten().chain(self.of_dependencies);
        (!self.of_dependencies.is_empty()).then(|| all.map(|&it| it > Visit::Never).collect())
    }

    /// By the demangled name of the function that they are in.
    pub fn lines(&self) -> BTreeMap<&'a str, Lines> {
        let mut lines: BTreeMap<&str, Lines> = BTreeMap::new();
        let mut called = HashSet::new();
        let name = |id: SymbolId| &**self.program.symbol(id).demangled();
        for (id, function, visits) in &self.functions {
            for index in without_unwinding(function) {
                if let Some(visit) = visits[index] {
                    called.extend(self.walk(
                        *id,
                        &function.blocks[index],
                        visit,
                        lines.entry(name(*id)).or_default(),
                    ));
                }
            }
        }
        // LLVM gives no guard to a function whose first block cannot end, such as a lone `todo!()`.
        for (id, function, visits) in &self.functions {
            if let (Some(first), Some(None)) = (function.blocks.first(), visits.first()) {
                let visit = [Visit::Never, Visit::Entered][usize::from(called.contains(id))];
                self.walk(*id, first, visit, lines.entry(name(*id)).or_default());
            }
        }
        lines
    }

    /// Notes the lines of a block, and returns the functions that it is known to have called.
    fn walk(&self, id: SymbolId, block: &Block, visit: Visit, lines: &mut Lines) -> Vec<SymbolId> {
        let (program, mut has_run, mut called) = (self.program, visit > Visit::Never, Vec::new());
        for instruction in &block.instructions {
            let places = instruction.debug.into_iter();
            for place in places.flat_map(|it| program.positions(id, it)) {
                let is_root = place.file == Path::new(ROOT);
                let file = if is_root { PathBuf::new() } else { place.file };
                let line = lines.entry(file).or_default().entry(place.line as usize);
                *line.or_default() |= has_run;
            }
            if let Op::Call(call) | Op::Invoke { call, .. } = &instruction.op {
                let callee = callee(program, id, call);
                called.extend(callee.filter(|_| has_run));
                let name = callee.map_or("", |it| &program.symbol(it).name);
                let cannot_panic = name.starts_with(HOOKS) || name.starts_with("llvm.");
                has_run &= cannot_panic || visit == Visit::Finished;
            }
        }
        called
    }
}

/// The blocks that can run without a panic. The rest drop values, on lines that seem to have no code.
fn without_unwinding(function: &Function) -> HashSet<usize> {
    let (mut found, mut pending) = (HashSet::new(), vec![0]);
    while let Some(index) = pending.pop() {
        let Some(block) = function.blocks.get(index).filter(|_| found.insert(index)) else {
            continue;
        };
        match block.instructions.last().map(|last| &last.op) {
            Some(Op::Invoke { normal, .. }) => pending.push(normal.index()),
            _ => pending.extend(block.successors.iter().map(|next| next.index())),
        }
    }
    found
}

fn has_guard(program: &Program, function: SymbolId, block: &Block) -> bool {
    block.instructions.iter().any(|instruction| {
        matches!(&instruction.op, Op::Call(call)
            if callee(program, function, call).is_some_and(|it| &*program.symbol(it).name == GUARD))
    })
}

fn callee(program: &Program, caller: SymbolId, call: &Call) -> Option<SymbolId> {
    match call.callee {
        Callee::Direct(callee) => Some(program.resolve(caller, callee)),
        _ => None,
    }
}
