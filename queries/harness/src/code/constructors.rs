//! What native code would run as a side's library is loaded or unloaded, before any guard.
//!
//! The IR shows the constructors that are written in Rust. Only the linked library shows those of the
//! C libraries in it.

use object::elf::{self, FileHeader64};
use object::read::elf::{Dyn, ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// The lists of functions that the loader calls.
const LISTS: [&str; 5] = [
    ".preinit_array",
    ".init_array",
    ".fini_array",
    ".ctors",
    ".dtors",
];
/// Those of the C runtime and of the compiler's support library, which touch only their own statics.
const ALLOWED: [&str; 9] = [
    "_init",
    "_fini",
    "frame_dummy",
    "__do_global_dtors_aux",
    "__do_init",
    "__do_fini",
    "__cpu_indicator_init",
    "__init_cpu_features",
    "init_have_lse_atomics",
];
/// The relocations whose target the loader calls.
const RESOLVERS: [u32; 2] = [elf::R_X86_64_IRELATIVE, elf::R_AARCH64_IRELATIVE];

/// The functions that would run and are not known to be harmless, and the shared libraries that
/// would be loaded from anywhere but the system's own folders. `is_in_ir` says whether a symbol is
/// one that the IR answers for.
pub fn at_load(
    library: &Path,
    is_in_ir: impl Fn(&str) -> bool,
) -> Result<BTreeSet<String>, Box<dyn std::error::Error>> {
    let bytes = std::fs::read(library)?;
    let file = ElfFile64::<Endianness>::parse(&*bytes)?;
    let Loading {
        mut called,
        mut named,
    } = Loading::of_dynamic_section(&file)?;
    let mut relocated = HashMap::new();
    for (place, relocation) in file.dynamic_relocations().into_iter().flatten() {
        if matches!(relocation.flags(), RelocationFlags::Elf { r_type } if RESOLVERS.contains(&r_type))
        {
            called.push(relocation.addend() as u64);
        }
        // Another library's function has no address here, and so no name that is allowed.
        let is_own = relocation.target() == RelocationTarget::Absolute;
        relocated.insert(
            place,
            if is_own {
                relocation.addend() as u64
            } else {
                1
            },
        );
    }
    for list in LISTS.iter().filter_map(|name| file.section_by_name(name)) {
        let places = (list.address()..).step_by(size_of::<u64>());
        for (place, entry) in places.zip(list.data()?.as_chunks().0) {
            called.push(
                relocated
                    .get(&place)
                    .copied()
                    .unwrap_or(u64::from_ne_bytes(*entry)),
            );
        }
    }
    // These mark the ends of the older lists.
    called.retain(|address| ![0, u64::MAX].contains(address));
    for address in called {
        let symbols = file
            .symbols()
            .filter(|it| it.address() == address && it.kind() == object::SymbolKind::Text);
        let names: Vec<&str> = symbols.flat_map(|symbol| symbol.name()).collect();
        if names.is_empty() {
            named.insert("a native constructor".into());
        }
        let unknown = names
            .into_iter()
            .filter(|name| !ALLOWED.contains(name) && !is_in_ir(name));
        named.extend(unknown.map(String::from));
    }
    Ok(named)
}

#[derive(Default)]
struct Loading {
    /// The addresses of functions.
    called: Vec<u64>,
    named: BTreeSet<String>,
}

impl Loading {
    fn of_dynamic_section(file: &ElfFile64) -> object::Result<Loading> {
        let endian = file.elf_header().endian()?;
        let sections = file.elf_section_table();
        let mut loading = Loading::default();
        let Some((entries, strings)) = sections.dynamic(endian, file.data())? else {
            return Ok(loading);
        };
        let strings = sections.strings(endian, file.data(), strings)?;
        let tag = |entry: &<FileHeader64<Endianness> as FileHeader>::Dyn| entry.tag32(endian);
        let has_own_folders = entries
            .iter()
            .any(|it| matches!(tag(it), Some(elf::DT_RPATH | elf::DT_RUNPATH)));
        for entry in entries {
            match tag(entry) {
                Some(elf::DT_INIT | elf::DT_FINI) => loading.called.push(entry.d_val(endian)),
                Some(elf::DT_NEEDED) => {
                    let name = String::from_utf8_lossy(entry.string(endian, strings)?);
                    if name.contains('/') || has_own_folders && !is_c_runtime(&name) {
                        loading.named.insert(name.into());
                    }
                }
                _ => {}
            }
        }
        Ok(loading)
    }
}

fn is_c_runtime(library: &str) -> bool {
    let stem = library.split('.').next().unwrap_or(library);
    stem.starts_with("ld-linux")
        || [
            "libc",
            "libm",
            "libdl",
            "librt",
            "libutil",
            "libpthread",
            "libgcc_s",
        ]
        .contains(&stem)
}
