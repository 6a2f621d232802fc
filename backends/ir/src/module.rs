//! One file of IR.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use crate::index::Index;
use crate::layout::Layout;
use crate::lexer::decode;
use crate::parse::{self, Fault, Parsed};
use crate::{Error, Function, Global, Signature, index_type};

index_type! {
    /// A symbol as one module numbers it: an entry of [`Module::symbols`].
    SymbolRef
}

/// An indexed module. Bodies, globals and metadata are parsed when first asked for.
///
/// The text must be laid out as LLVM prints it: an item on each line, the brace that closes a
/// function at the start of a line, and metadata last, in ascending order.
pub struct Module {
    name: String,
    text: Box<dyn AsRef<[u8]> + Send + Sync>,
    pub(crate) index: Index,
    pub(crate) layout: Layout,
}

/// A function, global or alias that a module defines or declares.
#[derive(Debug)]
pub struct Symbol {
    /// The name that the linker sees.
    pub name: Arc<str>,
    /// What it is.
    pub kind: SymbolKind,
    /// Who can refer to it.
    pub linkage: Linkage,
    /// False for a mere declaration.
    pub defined: bool,
    pub(crate) text: Range<usize>,
    demangled: OnceLock<Arc<str>>,
    signature: Lazy<Signature>,
    function: Lazy<Function>,
    global: Lazy<Global>,
}

/// What a [`Symbol`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// A function or intrinsic.
    Function,
    /// A variable or constant.
    Global,
    /// Another name for a symbol.
    Alias,
    /// An `ifunc`: a function that the loader picks by running code.
    Resolver,
}

/// Who can refer to a [`Symbol`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Every module.
    External,
    /// Every module, but an external definition replaces it. With no definition, it is null.
    Weak,
    /// Its own module.
    Internal,
    /// Its own module, and the name is made up by the compiler.
    Private,
    /// The linker, which joins lists such as `llvm.used`.
    Appending,
}

/// Boxed, as most symbols are never parsed.
type Lazy<T> = OnceLock<Box<Result<T, Error>>>;

impl Module {
    /// Indexes text. Errors call the module `name`.
    pub fn from_text(name: impl Into<String>, text: String) -> Result<Module, Error> {
        Module::new(name.into(), Box::new(text))
    }

    /// Maps a file into memory and indexes it.
    ///
    /// While the module lives, the file may be deleted or replaced by a rename, but must not be
    /// written to. rustc overwrites its output in place: read such a file into a string instead.
    pub fn open(path: impl AsRef<Path>) -> Result<Module, Error> {
        let name = path.as_ref().display().to_string();
        // SAFETY: the caller leaves the file's contents alone, as documented above.
        match std::fs::File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) }) {
            Ok(map) => Module::new(name, Box::new(map)),
            Err(cause) => Err(Error::Read {
                file: name,
                cause: cause.to_string(),
            }),
        }
    }

    /// The name or path that it was made with.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The target triple.
    pub fn triple(&self) -> &str {
        &self.index.triple
    }

    /// The module-level assembly, which is empty if there is none.
    pub fn assembly(&self) -> &str {
        &self.index.assembly
    }

    /// The size of a pointer in bytes.
    pub fn pointer_size(&self) -> u64 {
        self.layout.pointer().size
    }

    /// Every symbol, by [`SymbolRef`].
    pub fn symbols(&self) -> &[Symbol] {
        &self.index.symbols
    }

    /// Finds a symbol by the name that the linker sees.
    pub fn lookup(&self, name: &str) -> Option<SymbolRef> {
        self.index.by_name.get(name).copied()
    }

    /// The header of a defined or declared function.
    pub fn signature(&self, reference: SymbolRef) -> Result<&Signature, Error> {
        let symbol = &self.symbols()[reference.index()];
        self.force(
            symbol,
            symbol.kind == SymbolKind::Function,
            &symbol.signature,
            parse::signature,
        )
    }

    /// A defined function.
    pub fn function(&self, reference: SymbolRef) -> Result<&Function, Error> {
        let symbol = &self.symbols()[reference.index()];
        let has_body = symbol.kind == SymbolKind::Function && symbol.defined;
        self.force(symbol, has_body, &symbol.function, parse::function)
    }

    /// A defined or declared global.
    pub fn global(&self, reference: SymbolRef) -> Result<&Global, Error> {
        let symbol = &self.symbols()[reference.index()];
        self.force(
            symbol,
            symbol.kind == SymbolKind::Global,
            &symbol.global,
            parse::global,
        )
    }

    pub(crate) fn slice(&self, range: &Range<usize>) -> &[u8] {
        &(*self.text).as_ref()[range.clone()]
    }

    /// The symbol that an `@name` token means.
    pub(crate) fn reference(&self, name: &[u8]) -> Parsed<SymbolRef> {
        let decoded = decode(name);
        self.lookup(&decoded)
            .ok_or_else(|| Fault::new(name, format!("`@{decoded}` is not declared")))
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        fault.locate(&self.name, (*self.text).as_ref())
    }

    fn new(name: String, text: Box<dyn AsRef<[u8]> + Send + Sync>) -> Result<Module, Error> {
        let bytes = (*text).as_ref();
        let index = Index::new(bytes).map_err(|fault| fault.locate(&name, bytes))?;
        let layout = index.data_layout.as_deref().unwrap_or(Layout::DEFAULT);
        let layout = Layout::parse(layout).ok_or_else(|| {
            Fault::new(bytes, format!("unsupported data layout `{layout}`")).locate(&name, bytes)
        })?;
        Ok(Module {
            name,
            text,
            index,
            layout,
        })
    }

    fn force<'a, T>(
        &self,
        symbol: &Symbol,
        exists: bool,
        cell: &'a Lazy<T>,
        parse: fn(&Module, &Symbol) -> Parsed<T>,
    ) -> Result<&'a T, Error> {
        if !exists {
            return Err(Error::Undefined(symbol.demangled().to_string()));
        }
        let parsed = cell.get_or_init(|| Box::new(parse(self, symbol).map_err(|f| self.error(f))));
        (**parsed).as_ref().map_err(Error::clone)
    }
}

impl Symbol {
    /// The Rust path without hashes, or the plain name if it is not mangled.
    ///
    /// The manglings differ: legacy gives `alloc::vec::Vec<T,A>::push` where v0 gives
    /// `<alloc::vec::Vec<u8>>::push`. Free functions without generics read the same in both.
    pub fn demangled(&self) -> &Arc<str> {
        self.demangled
            .get_or_init(|| match rustc_demangle::try_demangle(&self.name) {
                Ok(path) => format!("{path:#}").into(),
                Err(_) => self.name.clone(),
            })
    }

    pub(crate) fn new(
        name: Arc<str>,
        kind: SymbolKind,
        linkage: Linkage,
        defined: bool,
        text: Range<usize>,
    ) -> Symbol {
        let (demangled, signature, function, global) = Default::default();
        Symbol {
            name,
            kind,
            linkage,
            defined,
            text,
            demangled,
            signature,
            function,
            global,
        }
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Module").field(&self.name).finish()
    }
}
