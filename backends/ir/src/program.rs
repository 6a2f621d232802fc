//! Modules linked by symbol.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::closure::{Analysis, is_compiler_support, is_maths};
use crate::{
    DebugRef, Error, Function, Global, Linkage, Module, Signature, SourcePosition, Symbol,
    SymbolKind, SymbolRef, index_type, parse,
};

index_type! {
    /// A symbol of a [`Program`], below [`Program::symbol_count`].
    ///
    /// [`Program::lookup`] and [`Program::resolve`] give every use of a symbol the same id.
    SymbolId
}

/// Where a module comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A side, or a library that it uses.
    User,
    /// The bodies of std: see [`SYSROOT_ARGUMENTS`](crate::SYSROOT_ARGUMENTS). LTO has made them
    /// internal, so here internal symbols link like external ones.
    Sysroot,
}

/// A name of each kind that a user module takes from the system's libraries. LLVM calls such
/// functions where the IR shows no call.
#[derive(Debug)]
pub struct Replacements {
    /// Such as `exp`.
    pub maths: Option<Arc<str>>,
    /// Such as `memcpy` or `__udivti3`.
    pub support: Option<Arc<str>>,
}

/// Modules linked by symbol. Making one is cheap, and programs can share modules.
///
/// A user's definition wins over the sysroot's, a strong one over a weak one, and otherwise
/// the first.
pub struct Program {
    modules: Vec<(Arc<Module>, Origin)>,
    /// The id of each module's first symbol.
    starts: Vec<u32>,
    resolved: Vec<OnceLock<SymbolId>>,
    /// How many of the first modules are the codegen units of one crate.
    units: usize,
    harness: Box<dyn Fn(&str) -> bool + Send + Sync>,
    replacements: OnceLock<Replacements>,
    pub(crate) analysis: OnceLock<Analysis>,
}

impl Program {
    /// Links modules, the side's own first.
    pub fn new(modules: impl IntoIterator<Item = (Arc<Module>, Origin)>) -> Program {
        let modules: Vec<_> = modules.into_iter().collect();
        let mut starts = Vec::new();
        let mut count = 0;
        for (module, _) in &modules {
            starts.push(count as u32);
            count += module.symbols().len();
        }
        let resolved = vec![OnceLock::new(); count];
        Program {
            modules,
            starts,
            resolved,
            units: 1,
            harness: Box::new(|_| false),
            replacements: OnceLock::new(),
            analysis: OnceLock::new(),
        }
    }

    /// Tells [`closure`](crate::closure()) which demangled names are the harness's own: those of
    /// its runtime, and its exported entry points.
    ///
    /// Their statics and the runtime's panic hook are not effects, a call to one that is only declared is
    /// harmless, and no library or assembly is taken to call them. Their code stays in the key.
    pub fn with_harness(
        self,
        is_harness: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Program {
        Program {
            harness: Box::new(is_harness),
            analysis: OnceLock::new(),
            ..self
        }
    }

    /// Says that the first `units` modules come from one run of rustc. Each has its own copy of the
    /// inline functions that it calls, and all those of one name then resolve to the first.
    pub fn with_units(self, units: usize) -> Program {
        Program { units, ..self }
    }

    /// The modules, in order.
    pub fn modules(&self) -> &[(Arc<Module>, Origin)] {
        &self.modules
    }

    /// The size of a table indexed by [`SymbolId`].
    pub fn symbol_count(&self) -> usize {
        self.resolved.len()
    }

    /// Finds a symbol by the name that the linker sees. Failing an exported definition, this
    /// is the first symbol of that name, which may be internal or only declared.
    pub fn lookup(&self, name: &str) -> Option<SymbolId> {
        let found = self.definition(name).or_else(|| self.named(name).next())?;
        Some(self.canonical(found))
    }

    /// What a reference in the body or initialiser of `from` means, with aliases followed.
    pub fn resolve(&self, from: SymbolId, reference: SymbolRef) -> SymbolId {
        self.canonical(self.sibling(from, reference))
    }

    /// A symbol's name and kind, and whether it is defined.
    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        let (module, reference) = self.locate(id);
        &module.symbols()[reference.index()]
    }

    /// The module that holds a symbol, and its number there.
    pub fn locate(&self, id: SymbolId) -> (&Module, SymbolRef) {
        let position = self.position(id);
        (
            &self.modules[position].0,
            SymbolRef(id.0 - self.starts[position]),
        )
    }

    /// Where the module that holds a symbol comes from.
    pub fn origin(&self, id: SymbolId) -> Origin {
        self.modules[self.position(id)].1
    }

    /// The header of a defined or declared function.
    pub fn signature(&self, id: SymbolId) -> Result<&Signature, Error> {
        let (module, reference) = self.locate(id);
        module.signature(reference)
    }

    /// A function's body, or [`Error::Undefined`] if it is only declared.
    pub fn function(&self, id: SymbolId) -> Result<&Function, Error> {
        let (module, reference) = self.locate(id);
        module.function(reference)
    }

    /// A defined or declared global.
    pub fn global(&self, id: SymbolId) -> Result<&Global, Error> {
        let (module, reference) = self.locate(id);
        module.global(reference)
    }

    /// The place of an instruction of `function`, then of each call it was inlined through.
    pub fn positions(&self, function: SymbolId, debug: DebugRef) -> Vec<SourcePosition> {
        self.locate(function).0.positions(debug)
    }

    /// What the user modules define in place of the system's libraries.
    pub fn replacements(&self) -> &Replacements {
        let find = |is_of_kind: fn(&str) -> bool| {
            let exports = self
                .user_symbols()
                .filter(|&id| self.symbol(id).defined && self.is_visible(id));
            exports
                .map(|id| &self.symbol(id).name)
                .find(|name| is_of_kind(name))
                .cloned()
        };
        self.replacements.get_or_init(|| Replacements {
            maths: find(is_maths),
            support: find(is_compiler_support),
        })
    }

    pub(crate) fn is_harness(&self, id: SymbolId) -> bool {
        (self.harness)(self.symbol(id).demangled())
    }

    /// A symbol of the same module as `from`, before linking.
    pub(crate) fn sibling(&self, from: SymbolId, reference: SymbolRef) -> SymbolId {
        SymbolId(self.starts[self.position(from)] + reference.0)
    }

    /// The symbols of the user modules, before linking.
    pub(crate) fn user_symbols(&self) -> impl Iterator<Item = SymbolId> {
        (self.modules.iter().zip(&self.starts))
            .filter(|((_, origin), _)| *origin == Origin::User)
            .flat_map(|((module, _), &start)| start..start + module.symbols().len() as u32)
            .map(SymbolId)
    }

    /// The symbol that the linker puts in place of `id`, which may be an alias.
    pub(crate) fn link(&self, id: SymbolId) -> SymbolId {
        if !self.is_visible(id) {
            return id;
        }
        let name = &self.symbol(id).name;
        let declaration = || self.named(name).find(|&other| self.is_visible(other));
        self.definition(name).or_else(declaration).unwrap_or(id)
    }

    /// Every module's symbol of this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = SymbolId> {
        (self.modules.iter().zip(&self.starts))
            .filter_map(move |((module, _), start)| Some(SymbolId(start + module.lookup(name)?.0)))
    }

    /// Whether other modules can refer to it.
    pub(crate) fn is_visible(&self, id: SymbolId) -> bool {
        match self.symbol(id).linkage {
            Linkage::External | Linkage::Weak => true,
            Linkage::Internal => self.origin(id) == Origin::Sysroot,
            Linkage::Private | Linkage::Appending => false,
        }
    }

    pub(crate) fn first_copy(&self, id: SymbolId) -> SymbolId {
        let is_copy = |&id: &SymbolId| {
            let symbol = self.symbol(id);
            self.position(id) < self.units
                && (symbol.kind, symbol.linkage) == (SymbolKind::Function, Linkage::Internal)
                && symbol.name != *symbol.demangled()
        };
        let first = Some(id)
            .filter(is_copy)
            .and_then(|id| self.named(&self.symbol(id).name).find(is_copy));
        first.unwrap_or(id)
    }

    fn definition(&self, name: &str) -> Option<SymbolId> {
        self.named(name)
            .filter(|&id| self.symbol(id).defined && self.is_visible(id))
            .min_by_key(|&id| {
                (
                    self.origin(id) == Origin::Sysroot,
                    self.symbol(id).linkage == Linkage::Weak,
                )
            })
    }

    fn canonical(&self, id: SymbolId) -> SymbolId {
        *self.resolved[id.index()].get_or_init(|| {
            let aliased = |&id: &SymbolId| {
                let symbol = Some(self.symbol(id)).filter(|s| s.kind == SymbolKind::Alias)?;
                let target = parse::alias_target(self.locate(id).0, symbol)?;
                Some(self.link(self.sibling(id, target)))
            };
            // A cycle, or an alias into the middle of a symbol, stays an alias.
            let chain = std::iter::successors(Some(self.first_copy(self.link(id))), aliased);
            chain.take(crate::MAX_NESTING).last().unwrap_or(id)
        })
    }

    fn position(&self, id: SymbolId) -> usize {
        self.starts.partition_point(|&start| start <= id.0) - 1
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Program")
            .field(&self.modules)
            .finish()
    }
}
