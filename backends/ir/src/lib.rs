//! Reads the textual LLVM IR that rustc emits.
//!
//! A [`Module`] indexes one file and parses its parts on demand. A [`Program`] links modules by
//! symbol, and hands out [`Function`]s and [`Global`]s in a form that is quick to interpret.
//! [`closure()`] finds the code key and the effects of some entry points.
//!
//! ```
//! use std::sync::Arc;
//! use veq_ir::{Module, Op, Origin, Program};
//!
//! let text = "define i8 @double(i8 %x) {\n  %y = add nuw i8 %x, %x\n  ret i8 %y\n}\n";
//! let module = Arc::new(Module::from_text("double.ll", text.into())?);
//! let program = Program::new([(module, Origin::User)]);
//! let function = program.function(program.lookup("double").unwrap())?;
//! assert!(matches!(function.blocks[0].instructions[0].op, Op::Binary { flags, .. } if flags.nuw));
//! # Ok::<(), veq_ir::Error>(())
//! ```

#![warn(missing_docs)]

mod closure;
mod constant;
mod control_flow;
mod function;
mod index;
mod instruction;
mod layout;
mod lexer;
mod metadata;
mod module;
mod parse;
mod program;
mod types;

pub use closure::{Called, Closure, Dictionary, Effects, closure, is_of_sysroot, labelled_key};
pub use constant::{Constant, ConstantKind, Global, Initializer, Relocation};
pub use control_flow::{ControlFlow, Loop, LoopId};
pub use function::{
    Attributes, Block, BlockId, ConstantId, Facts, Function, Operand, Phi, Signature, ValueId,
};
pub use instruction::{
    Access, Argument, AtomicOp, BinaryOp, Call, Callee, CastOp, Flags, FloatOp, FloatPredicate,
    Instruction, IntPredicate, Op, ScaledIndex,
};
pub use metadata::{DebugRef, SourcePosition};
pub use module::{Linkage, Module, Symbol, SymbolKind, SymbolRef};
pub use program::{Origin, Program, Replacements, SymbolId};
pub use types::{Field, FloatKind, Type, TypeKind};

/// The rustc arguments that turn an empty source file into the [`Origin::Sysroot`] module.
///
/// Fat LTO runs only when `link` is emitted, but nobody needs the library, so the linker is `true`.
pub const SYSROOT_ARGUMENTS: &[&str] = &[
    "--crate-type=cdylib",
    "--emit=llvm-ir,link",
    "-Clto=fat",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-Clinker=true",
];

/// Why IR could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The file could not be opened.
    #[error("cannot read {file}: {cause}")]
    Read {
        /// The file's path.
        file: String,
        /// What the system said.
        cause: String,
    },
    /// The text is damaged, is past a limit, or uses a construct that this reader lacks.
    #[error("{file}:{line}: {cause}")]
    Syntax {
        /// The module's name.
        file: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong.
        cause: String,
    },
    /// No module defines the symbol, or it is not of the kind asked for.
    #[error("the compiled code has no definition of `{0}`")]
    Undefined(String),
}

/// How deeply types and constants may nest.
const MAX_NESTING: usize = 256;

/// Declares a dense index.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in a table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
use index_type;
