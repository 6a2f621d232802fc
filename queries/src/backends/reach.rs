//! How much of a side the fuzzer reached, and which lines it did not.

use crate::compile::shadow::ROOT;
use crate::key::Key;
use crate::record::{Address, Kind};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use veq_core::Harness;
use veq_ir::{Block, Callee, Op, Program, SymbolId, SymbolKind};

/// The label of the fact that says how much was reached.
pub const REACHED: &str = "reached";

/// Each counted block starts with a call to this. The guards lie in the order of those calls.
const GUARD: &str = "__sanitizer_cov_trace_pc_guard";

pub struct Reach {
    lines: Share,
    blocks: Share,
    has_dependencies: bool,
    pub unreached: Vec<Unreached>,
}

/// The lines of one file that no input reached. A line can move without changing any key, so its
/// number holds only for the contents that it was counted in.
#[derive(Debug, Serialize, Deserialize)]
pub struct Unreached {
    /// As [`Reads`](crate::reads::Reads) names it.
    pub file: PathBuf,
    contents: Key,
    lines: Vec<(usize, String)>,
}

#[derive(Clone, Copy, Default)]
struct Share {
    reached: usize,
    all: usize,
}

impl Reach {
    /// `entered` has the blocks of the instrumented `program`, and then those of its dependencies.
    pub fn new(
        program: &Program,
        harness: &Harness,
        entered: &[bool],
        sources: &BTreeMap<PathBuf, Arc<[u8]>>,
    ) -> Option<Reach> {
        let entries: Vec<&str> = harness.calls.iter().map(|call| &call.entry[..]).collect();
        let closure = veq_ir::closure(program, &entries).ok()?;
        let reachable: HashSet<&SymbolId> = closure.symbols().iter().collect();
        let (mut entered, mut blocks) = (entered.iter().copied(), Share::default());
        let mut files: BTreeMap<PathBuf, BTreeMap<usize, bool>> = BTreeMap::new();
        for id in (0..program.symbol_count() as u32).map(SymbolId) {
            let symbol = program.symbol(id);
            if symbol.kind != SymbolKind::Function || !symbol.defined {
                continue;
            }
            let all = program.function(id).ok()?.blocks.iter();
            for block in all.filter(|block| is_counted(program, id, block)) {
                let is_reached = entered.next()?;
                if !reachable.contains(&id) {
                    continue;
                }
                blocks.add(is_reached);
                let places: HashSet<_> =
                    block.instructions.iter().flat_map(|it| it.debug).collect();
                for place in places.into_iter().flat_map(|it| program.positions(id, it)) {
                    let is_root = place.file == Path::new(ROOT);
                    let file = if is_root { PathBuf::new() } else { place.file };
                    let line = files.entry(file).or_default().entry(place.line as usize);
                    *line.or_default() |= is_reached;
                }
            }
        }
        let has_dependencies = entered.len() > 0;
        entered.for_each(|is_reached| blocks.add(is_reached));

        let (mut lines, mut unreached) = (Share::default(), Vec::new());
        for (file, numbers) in files {
            let Some(contents) = sources.get(&file) else {
                continue;
            };
            let mut missed = Vec::new();
            for (number, text) in numbered(&String::from_utf8_lossy(contents)) {
                // A lone brace stands for the drops on the way out of a panic.
                let is_code = text.contains(char::is_alphanumeric);
                if let Some(&is_reached) = numbers.get(&number).filter(|_| is_code) {
                    lines.add(is_reached);
                    missed.extend((!is_reached).then(|| (number, text.to_string())));
                }
            }
            unreached.extend((!missed.is_empty()).then(|| Unreached {
                file,
                contents: Key::of_bytes(contents),
                lines: missed,
            }));
        }
        Some(Reach {
            lines,
            blocks,
            has_dependencies,
            unreached,
        })
    }

    /// The first is the one to show with the verdict.
    pub fn facts([old, new]: [&Reach; 2]) -> [(String, String); 2] {
        let of = |old: Share, new: Share, unit| format!("{old} {unit} of old and {new} of new");
        let lines = of(old.lines, new.lines, "lines");
        let blocks = of(old.blocks, new.blocks, "blocks");
        // Dependencies have no line tables.
        let [first, second] = match old.has_dependencies || new.has_dependencies {
            true => [blocks, lines],
            false => [lines, blocks],
        };
        [(REACHED.into(), first), ("also reached".into(), second)]
    }
}

impl Unreached {
    /// Where the last fuzzing run of a task left a list of these for each side.
    pub fn address(task: Key) -> Address {
        Kind::History.at(Key::of("unreached", &task))
    }

    /// Each line's text, and its number in the file as it is now if that can be told.
    pub fn lines_in(&self, contents: &[u8]) -> Vec<(Option<usize>, &str)> {
        let is_unchanged = Key::of_bytes(contents) == self.contents;
        let contents = String::from_utf8_lossy(contents);
        let mut places: BTreeMap<&str, Option<usize>> = BTreeMap::new();
        for (number, text) in numbered(&contents) {
            let place = places.entry(text).and_modify(|place| *place = None);
            place.or_insert(Some(number));
        }
        let lines = self.lines.iter().map(|(number, text)| {
            let moved = || *places.get(&text[..])?;
            (is_unchanged.then_some(*number).or_else(moved), &text[..])
        });
        lines.collect()
    }
}

fn numbered(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim))
}

fn is_counted(program: &Program, function: SymbolId, block: &Block) -> bool {
    block.instructions.iter().any(|instruction| {
        matches!(&instruction.op, Op::Call(call) if matches!(call.callee, Callee::Direct(callee)
            if &*program.symbol(program.resolve(function, callee)).name == GUARD))
    })
}

impl Share {
    fn add(&mut self, is_reached: bool) {
        self.reached += usize::from(is_reached);
        self.all += 1;
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.reached, self.all)
    }
}
