//! Parses every symbol of the given IR files, and prints what could not be read.
//! With `VERBOSE` set, also prints the key and effects of each export.

use std::sync::Arc;
use std::time::Instant;

use veq_ir::{Error, Linkage, Module, Op, Origin, Program, SymbolId, SymbolKind, closure};

fn main() -> Result<(), Error> {
    for path in std::env::args().skip(1) {
        let start = Instant::now();
        let program = Program::new([(Arc::new(Module::open(&path)?), Origin::User)]);
        let opened = start.elapsed();
        let (mut functions, mut exports) = (0, Vec::new());
        for id in (0..program.symbol_count() as u32).map(SymbolId) {
            let symbol = program.symbol(id);
            match symbol.kind {
                SymbolKind::Function if symbol.defined => {
                    functions += 1;
                    exports.extend((symbol.linkage == Linkage::External).then_some(&*symbol.name));
                    let function = program.function(id)?;
                    function.control_flow();
                    for instruction in function.blocks.iter().flat_map(|block| &block.instructions)
                    {
                        if let Op::Unsupported(text) = &instruction.op {
                            println!("{path}: unsupported: {text}");
                        }
                    }
                }
                SymbolKind::Function => drop(program.signature(id)?),
                SymbolKind::Global => drop(program.global(id)?),
                SymbolKind::Alias | SymbolKind::Resolver => {}
            }
        }
        let parsed = start.elapsed();
        for export in &exports {
            let closure = closure(&program, &[export])?;
            if std::env::var_os("VERBOSE").is_some() {
                println!(
                    "{export} {:.8} {:?}",
                    closure.key.to_hex().as_str(),
                    closure.effects
                );
            }
        }
        println!(
            "{path}: opened in {opened:.1?}, {functions} functions in {:.1?}, {} closures in {:.1?}",
            parsed - opened,
            exports.len(),
            start.elapsed() - parsed
        );
    }
    Ok(())
}
