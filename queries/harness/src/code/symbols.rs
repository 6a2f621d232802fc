//! The demangled names of compiled items.

use veq_build::rustc::CRATE_NAME;

/// What the functions that stand for the unsupported parts of Kani are called.
pub const LACKS: &str = "kani::lacks::";

/// A compiled item's path, as users know it.
pub fn shown(path: &str) -> String {
    path.replace(&format!("{CRATE_NAME}::"), "")
}

/// The function's own name in a demangled path, which may end in generic arguments.
pub fn last_segment(path: &str) -> &str {
    let mut depth = 0;
    let mut segments = path.rsplit("::").filter(|segment| {
        let outside = depth == 0;
        depth += segment.matches('>').count() as isize
            - segment.matches("->").count() as isize
            - segment.matches('<').count() as isize;
        outside && !segment.contains(['<', '>'])
    });
    segments.next().unwrap_or(path)
}
