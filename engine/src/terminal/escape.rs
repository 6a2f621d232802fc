//! Makes users' text safe to print.

/// Users' text on one line, with line ends and all that would steer a terminal escaped. Every format
/// but JSON shows users' text through this, so none of it can pass for a verdict's line.
pub fn plain(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match is_plain(character) {
            true => shown.push(character),
            false => shown.extend(character.escape_default()),
        }
    }
    shown
}

/// The same for an error or a warning, which may quote several lines of a tool's output.
pub fn plain_lines(text: &str, separator: &str) -> String {
    Vec::from_iter(text.split('\n').map(plain)).join(separator)
}

/// False for controls but the tab, for marks that reorder text, and for what XML forbids.
pub fn is_plain(character: char) -> bool {
    match character {
        '\t' => true,
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => false,
        _ => !character.is_control(),
    }
}
