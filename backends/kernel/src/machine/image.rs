//! One side's functions and constants, prepared when they are first needed.

use super::loops::Hint;
use crate::code::{Builtin, Code, lower};
use crate::memory::{Byte, Object};
use crate::word::{Base, Word};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use veq_core::work::prover::Unit;
use veq_ir::{Global, Program, SymbolId, SymbolKind};
use veq_terms::{Term, Terms};

/// The largest constant that is read, in bytes.
const LARGEST_CONSTANT: u64 = 1 << 22;

pub struct Image<'a> {
    pub program: &'a Program,
    /// By function and loop.
    pub counters: FxHashMap<(SymbolId, usize), Hint>,
    functions: FxHashMap<SymbolId, Function>,
    globals: FxHashMap<SymbolId, Static>,
}

#[derive(Clone)]
pub enum Function {
    Code(Rc<Code>),
    Builtin(Builtin),
    Unsupported(Rc<str>),
}

#[derive(Clone)]
pub struct Static {
    pub object: Object,
    /// Why its contents are not modelled.
    pub obstacle: Option<Rc<str>>,
    /// For a mutable static, what it holds when the program starts.
    pub first: Option<Object>,
}

impl<'a> Image<'a> {
    pub fn new(program: &'a Program) -> Image<'a> {
        Image {
            program,
            counters: FxHashMap::default(),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
        }
    }

    /// A run that was given up leaves calls under way.
    pub fn forget_calls(&self) {
        for function in self.functions.values() {
            if let Function::Code(code) = function {
                code.depth.set(0);
            }
        }
    }

    #[inline]
    pub fn function(&mut self, symbol: SymbolId, terms: &mut Terms) -> Function {
        let program = self.program;
        self.functions
            .entry(symbol)
            .or_insert_with(|| prepare_function(program, symbol, terms))
            .clone()
    }

    #[inline]
    pub fn global(&mut self, symbol: SymbolId, terms: &mut Terms) -> &Static {
        let program = self.program;
        self.globals
            .entry(symbol)
            .or_insert_with(|| prepare_global(program, symbol, terms))
    }
}

fn prepare_function(program: &Program, id: SymbolId, terms: &mut Terms) -> Function {
    let symbol = program.symbol(id);
    match Builtin::of(program, id) {
        Some(builtin) => Function::Builtin(builtin),
        None if !symbol.defined => {
            Function::Unsupported(format!("a call to `{}`", symbol.demangled()).into())
        }
        None => match lower(program, id, terms) {
            Ok(code) => {
                terms.count(Unit::LoweredOp, code.ops.len());
                Function::Code(Rc::new(code))
            }
            Err(what) => Function::Unsupported(format!("`{}` ({what})", symbol.demangled()).into()),
        },
    }
}

fn prepare_global(program: &Program, id: SymbolId, terms: &mut Terms) -> Static {
    let symbol = program.symbol(id);
    let global = (symbol.kind == SymbolKind::Global)
        .then(|| program.global(id).ok())
        .flatten();
    // Only the linker knows the size of what is merely declared.
    let size = global.map_or(0, |global| {
        if symbol.defined {
            global.ty.size
        } else {
            u32::MAX.into()
        }
    });
    let mut object = Object::new(
        terms.constant(64, size.into()),
        Word::undefined(terms.zero(8)),
    );
    let name = symbol.demangled();
    let mut first = None;
    let obstacle =
        match global.map(|global| (global.constant, contents(program, id, global, terms))) {
            Some((true, Some(bytes))) => {
                object.write(0, &bytes, bytes.len());
                None
            }
            // An earlier call may have left anything in it.
            Some((false, bytes)) => {
                first = bytes.map(|bytes| {
                    let mut first = object.clone();
                    first.write(0, &bytes, bytes.len());
                    first
                });
                Some(format!("the mutable static `{name}`").into())
            }
            _ => Some(format!("the contents of `{name}`").into()),
        };
    Static {
        object,
        obstacle,
        first,
    }
}

fn contents(
    program: &Program,
    id: SymbolId,
    global: &Global,
    terms: &mut Terms,
) -> Option<Vec<Byte>> {
    let initializer = global.initializer.as_ref()?;
    if global.ty.size > LARGEST_CONSTANT || !initializer.expressions.is_empty() {
        return None;
    }
    let byte = |&byte: &u8| Byte::single(Word::plain(terms.constant(8, byte.into())));
    let mut bytes: Vec<Byte> = initializer.bytes.iter().map(byte).collect();
    for at in initializer.undefined.iter().flat_map(|range| range.clone()) {
        bytes.get_mut(at as usize)?.word.undefined = Term::TRUE;
    }
    for relocation in &initializer.relocations {
        let base = Base::of_symbol(program, program.resolve(id, relocation.target))?;
        let pointer = Word::pointer(base, terms.constant(64, relocation.addend as u128));
        let place = bytes.get_mut(relocation.offset as usize..)?;
        place
            .iter_mut()
            .zip(Byte::of(pointer, 8))
            .for_each(|(to, from)| *to = from);
    }
    Some(bytes)
}
