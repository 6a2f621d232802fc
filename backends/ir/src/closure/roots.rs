//! What belongs to every closure of a program, although no entry point refers to it.

use blake3::{Hash, Hasher};
use memchr::memchr;
use rustc_hash::FxHashSet;

use super::node::hash_text;
use super::{Graph, Reach, allowed, names};
use crate::lexer::{Kind, Lexer};
use crate::{Linkage, Origin, SymbolId, SymbolKind};

/// Changes whenever equal text could get another key.
const VERSION: &str = "veq code key 1";

pub(super) struct Implicit {
    pub always: Roots,
    /// The same, and every export that is not mangled.
    pub with_exports: Roots,
    pub has_assembly: bool,
    pub reach: Reach,
}

pub(super) struct Roots {
    /// Covers the target, the module-level assembly, and the names of the symbols found by name.
    pub hash: Hash,
    pub symbols: Vec<SymbolId>,
}

impl Implicit {
    pub fn new(graph: Graph) -> Implicit {
        let program = graph.program;
        let mut hasher = Hasher::new();
        hash_text(&mut hasher, VERSION);
        let (mut assembly, mut targets) = (String::new(), Vec::new());
        for (module, _) in program
            .modules()
            .iter()
            .filter(|(_, origin)| *origin == Origin::User)
        {
            targets.push((
                module.triple(),
                module.index.data_layout.as_deref().unwrap_or_default(),
            ));
            assembly.push_str(module.assembly());
            for line in &module.index.unknown {
                hash_text(&mut hasher, String::from_utf8_lossy(module.slice(line)));
            }
        }
        targets.dedup();
        hash_text(&mut hasher, format!("{targets:?}"));
        hash_text(&mut hasher, &assembly);
        let is_separator = |c: char| !(c.is_alphanumeric() || "_.$".contains(c));
        let in_assembly: FxHashSet<&str> = assembly.split(is_separator).collect();

        let (mut loaded, mut named, mut exports) = (Vec::new(), Vec::new(), Vec::new());
        for id in program.user_symbols() {
            let symbol = program.symbol(id);
            if !symbol.defined {
                continue;
            }
            let exported = program.is_visible(id) && symbol.name == *symbol.demangled();
            // The allocator and the panic handler are in the made-up crate `__rustc`.
            let is_shim =
                symbol.name.contains("__rustc") && symbol.demangled().starts_with("__rustc::");
            let replaces_std =
                program.is_visible(id) && names::sysroot_crates(&symbol.name).is_some();
            if is_shim || replaces_std || in_assembly.contains(&*symbol.name) {
                named.push(id);
            } else if exported && !program.is_harness(id) {
                if allowed::is_called_implicitly(&symbol.name) {
                    &mut named
                } else {
                    &mut exports
                }
                .push(id);
            }
            if symbol.linkage == Linkage::Appending
                || symbol.kind == SymbolKind::Resolver
                || is_in_special_section(graph, id)
            {
                loaded.push(id);
            }
        }
        // What runs at load time stays in the order of the text, which is the order it runs in.
        let roots = |mut named: Vec<SymbolId>| {
            named.sort_by_key(|&id| &program.symbol(id).name);
            let mut hasher = hasher.clone();
            hasher
                .update(&named.len().to_le_bytes())
                .update(&loaded.len().to_le_bytes());
            named
                .iter()
                .for_each(|&id| hash_text(&mut hasher, &program.symbol(id).name));
            named.extend(&loaded);
            Roots {
                hash: hasher.finalize(),
                symbols: named,
            }
        };
        exports.extend(&named);
        let has_assembly = !assembly.is_empty();
        Implicit {
            always: roots(named),
            with_exports: roots(exports),
            has_assembly,
            reach: Reach {
                panic_locations: has_assembly,
                exports: has_assembly,
            },
        }
    }
}

/// Whether the loader or a linker-made list, such as `.init_array`, can lead to the symbol.
fn is_in_special_section(graph: Graph, id: SymbolId) -> bool {
    const ORDINARY: [&[u8]; 5] = [b".text", b".rodata", b".data", b".bss", b".debug"];
    let text = graph
        .program
        .locate(id)
        .0
        .slice(&graph.program.symbol(id).text);
    let line = &text[..memchr(b'\n', text).unwrap_or(text.len())];
    let section = Lexer(line).skip_while(|token| !token.is("section")).nth(1);
    section.is_some_and(|name| {
        name.kind == Kind::String && !ORDINARY.iter().any(|prefix| name.text.starts_with(prefix))
    })
}
