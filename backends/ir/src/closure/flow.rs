//! Follows pointers through phis, selects and last arguments, to find which `Location`
//! constants only a panic can see.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, names};
use crate::lexer::{Kind, Token};
use crate::{Error, Module, SymbolId, SymbolRef};

/// The functions that get a value as their last argument, or `None` if it has any other use.
pub(super) type Flow = Option<Vec<SymbolRef>>;

/// The `#[track_caller]` functions of the sysroot that can return, and that a side only declares.
const TRACKED: [&str; 4] = [
    "core::slice::copy_from_slice_impl",
    "<[u8]>::copy_within",
    "<std::sys::sync::once::futex::Once>::call",
    "<std::sys::sync::once::futex::Once>::wait",
];

/// The uses of one function's values and references.
pub(super) struct Flows<'a> {
    module: &'a Module,
    locals: Vec<Vec<Use>>,
    references: Vec<Use>,
}

#[derive(Clone, Copy)]
enum Use {
    LastArgument(SymbolRef),
    /// An input of the phi or select that defines this local.
    Copied(u32),
    Other,
}

impl<'a> Flows<'a> {
    /// `references` is the number of them before the first instruction.
    pub fn new(module: &'a Module, locals: usize, references: usize) -> Self {
        Flows {
            module,
            locals: vec![Vec::new(); locals],
            references: vec![Use::Other; references],
        }
    }

    pub fn add(&mut self, result: Option<u32>, tokens: &[Token], locals: &FxHashMap<&[u8], u32>) {
        let copies = tokens
            .first()
            .is_some_and(|opcode| opcode.is("phi") || opcode.is("select"));
        let in_expression = || tokens.iter().any(|token| token.is("("));
        let copied = result
            .filter(|_| copies && !in_expression())
            .map_or(Use::Other, Use::Copied);
        let last_argument = self.last_argument(tokens);
        for (position, token) in tokens.iter().enumerate() {
            let usage = match last_argument {
                Some((last, callee)) if last == position => Use::LastArgument(callee),
                _ => copied,
            };
            match token.kind {
                Kind::Global => self.references.push(usage),
                Kind::Local if let Some(&local) = locals.get(token.text) => {
                    let uses = &mut self.locals[local as usize];
                    if !matches!(uses.last(), Some(Use::Other)) {
                        uses.push(usage);
                    }
                }
                _ => {}
            }
        }
    }

    pub fn of_reference(&self, index: usize) -> Flow {
        self.follow(*self.references.get(index)?)
    }

    pub fn of_local(&self, local: u32) -> Flow {
        self.follow(Use::Copied(local))
    }

    fn follow(&self, first: Use) -> Flow {
        let (mut callees, mut pending, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut next = Some(first);
        while let Some(usage) = next {
            match usage {
                Use::LastArgument(callee) => callees.push(callee),
                Use::Copied(local) if seen.insert(local) => {
                    pending.extend(&self.locals[local as usize])
                }
                Use::Copied(_) => {}
                Use::Other => return None,
            }
            next = pending.pop();
        }
        Some(callees)
    }

    /// For a direct call, the position of its last argument's last token, and the callee.
    fn last_argument(&self, tokens: &[Token]) -> Option<(usize, SymbolRef)> {
        let is_call = |token: &Token| token.is("call") || token.is("invoke");
        tokens.iter().take(2).find(|token| is_call(token))?;
        let callee = tokens
            .windows(2)
            .position(|pair| pair[0].kind == Kind::Global && pair[1].is("("))?;
        let mut depth = 0;
        let length = tokens[callee + 1..].iter().position(|token| {
            depth += token.nesting();
            depth == 0
        })?;
        Some((
            callee + length,
            self.module.reference(tokens[callee].text).ok()?,
        ))
    }
}

impl<'p> Graph<'p> {
    /// Whether a value that `user` passes to `callees` reaches nothing but panics.
    pub(super) fn only_panics(self, user: SymbolId, callees: &[SymbolRef]) -> Result<bool, Error> {
        let program = self.program;
        let mut pending: Vec<_> = callees
            .iter()
            .map(|&callee| program.sibling(user, callee))
            .collect();
        let mut seen = FxHashSet::default();
        while let Some(callee) = pending.pop() {
            match self.user_definition(callee) {
                None if self.is_panic(callee) => {}
                None => return Ok(false),
                // Before edition 2021, `panic!` is this generic, which stores its location for std.
                Some(id)
                    if names::is_instance(
                        program.symbol(id).demangled(),
                        "std::panicking::begin_panic",
                    ) => {}
                Some(id) if seen.insert(id) => {
                    let Some(next) = &self.digest(id)?.last_parameter else {
                        return Ok(false);
                    };
                    pending.extend(next.iter().map(|&callee| program.sibling(id, callee)));
                }
                Some(_) => {}
            }
        }
        Ok(true)
    }

    /// The file's name, if a constant is laid out as a `Location`: that name with a NUL after it, the
    /// name's length, a line and a column.
    pub(super) fn location_file(self, id: SymbolId) -> Option<&'p [u8]> {
        let contents = |id: SymbolId| {
            let global = self
                .program
                .global(id)
                .ok()
                .filter(|global| global.constant)?;
            global
                .initializer
                .as_ref()
                .filter(|_| global.unnamed_address)
        };
        let word = self.program.locate(id).0.pointer_size() as usize;
        let location = contents(id).filter(|location| location.bytes.len() == 2 * word + 8)?;
        let [pointer] = location.relocations[..] else {
            return None;
        };
        let file = contents(self.program.sibling(id, pointer.target))?;
        let name = file.bytes.strip_suffix(b"\0")?;
        let length = name.len().to_le_bytes();
        let has_length = location.bytes.get(word..2 * word) == length.get(..word);
        (pointer.offset == 0 && has_length).then_some(name)
    }

    /// Whether it is a function of the sysroot that uses a location for nothing but a panic.
    fn is_panic(self, id: SymbolId) -> bool {
        let symbol = self.program.symbol(id);
        let never_returns = self
            .program
            .signature(id)
            .is_ok_and(|signature| signature.attributes.noreturn);
        let is_tracked = || {
            TRACKED
                .iter()
                .any(|path| names::is_instance(symbol.demangled(), path))
        };
        (never_returns || is_tracked())
            && names::sysroot_crates(&symbol.name).is_some()
            && self.takes_location(id)
    }

    fn takes_location(self, id: SymbolId) -> bool {
        let size = 2 * self.program.locate(id).0.pointer_size() + 8;
        let last = self
            .program
            .signature(id)
            .ok()
            .and_then(|signature| signature.parameters.last());
        // Without optimisation rustc states the alignment alone.
        last.is_some_and(|(_, facts)| {
            [0, size].contains(&facts.dereferenceable) && facts.align.is_some()
        })
    }
}
