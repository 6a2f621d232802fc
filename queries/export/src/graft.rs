//! Readies one of a side's files for an exported project. It needs only std, because a regression
//! test's build script does the same to the file after each edit.

use std::ops::Range;

/// The text with code added at the ends of modules, each named by its path within the file.
///
/// Attributes that would keep two sides out of one program, or reject the added code, are disarmed.
pub fn graft(text: &str, insertions: &[(&str, &str)]) -> String {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let tokens = tokens(text);
    let word = |index: usize| tokens.get(index).map_or("", |bytes| &text[bytes.clone()]);
    let code_for = |module: &str| {
        let found = insertions.iter().filter(|(path, _)| *path == module);
        found.map(|(_, code)| *code).collect::<String>()
    };
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    // For each open bracket, the module that it opens; and the depth of an open attribute.
    let (mut open, mut attribute) = (Vec::<Option<&str>>::new(), None);
    for (index, bytes) in tokens.iter().enumerate() {
        let before = |count: usize| index.checked_sub(count).map_or("", word);
        match word(index) {
            "{" if before(2) == "mod" => open.push(Some(before(1).trim_start_matches("r#"))),
            "[" if before(1) == "#" || [before(2), before(1)] == ["#", "!"] => {
                attribute = attribute.or(Some(open.len()));
                open.push(None);
            }
            "{" | "[" | "(" => open.push(None),
            "}" | "]" | ")" => {
                if let Some(Some(_)) = open.last() {
                    let path: Vec<&str> = open.iter().flatten().copied().collect();
                    edits.push((bytes.start..bytes.start, code_for(&path.join("::"))));
                }
                open.pop();
                attribute = attribute.filter(|&depth| depth < open.len());
            }
            _ if attribute.is_none() => {}
            "deny" | "forbid" if word(index + 1) == "(" => {
                edits.push((bytes.clone(), "allow".into()))
            }
            name @ ("no_mangle" | "export_name" | "crate_name" | "panic_handler"
            | "global_allocator") => {
                let last = index + if name.ends_with("_name") { 2 } else { 0 };
                let around = usize::from([before(2), before(1)] == ["unsafe", "("]) * 2;
                if let Some(end) = tokens.get(last + around / 2) {
                    let whole = tokens[index - around].start..end.end;
                    edits.push((whole, "allow(unused)".into()));
                }
            }
            _ => {}
        }
    }
    let (mut grafted, mut next) = (String::new(), 0);
    for (bytes, code) in edits {
        if bytes.start >= next {
            grafted += &text[next..bytes.start];
            grafted += &code;
            next = bytes.end;
        }
    }
    grafted + &text[next..] + "\n" + &code_for("") + "\n"
}

/// The words, literals and marks of Rust source, without its comments.
pub fn tokens(text: &str) -> Vec<Range<usize>> {
    let is_word = |character: char| {
        character.is_ascii_alphanumeric()
            || character == '_'
            || !(character.is_ascii() || character.is_whitespace())
    };
    let word_length = |text: &str| text.find(|it| !is_word(it)).unwrap_or(text.len());
    let (mut found, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (word, after) = rest.split_at(word_length(rest));
        let hashes = match word {
            "r" | "br" | "cr" => Some(after.len() - after.trim_start_matches('#').len()),
            _ => None,
        };
        let is_comment = rest.starts_with("//") || rest.starts_with("/*");
        let length = match (first, hashes) {
            _ if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            _ if is_comment => block_comment(rest),
            (_, Some(hashes)) if after[hashes..].starts_with('"') => {
                let (opening, closing) =
                    (word.len() + hashes + 1, format!("\"{}", &after[..hashes]));
                let inside = rest[opening..].find(&closing);
                inside.map_or(rest.len(), |inside| opening + inside + closing.len())
            }
            (_, Some(1)) => word.len() + 1 + word_length(&after[1..]),
            ('"', _) => quoted(rest),
            ('\'', _) if rest.starts_with("'\\") || rest.chars().nth(2) == Some('\'') => {
                quoted(rest)
            }
            _ => word.len().max(first.len_utf8()),
        };
        if !is_comment && !first.is_whitespace() {
            found.push(start..start + length);
        }
        start += length;
    }
    found
}

/// The length of the string or character that the text starts with.
fn quoted(text: &str) -> usize {
    let (bytes, mut index) = (text.as_bytes(), 1);
    while index < bytes.len() && bytes[index] != bytes[0] {
        index += 1 + usize::from(bytes[index] == b'\\');
    }
    text.len().min(index + 1)
}

fn block_comment(text: &str) -> usize {
    let (mut depth, mut index) = (1, 2);
    while depth > 0 && index < text.len() {
        let change = match &text.as_bytes()[index..] {
            [b'/', b'*', ..] => 1,
            [b'*', b'/', ..] => -1,
            _ => 0,
        };
        depth += change;
        index += if change == 0 { 1 } else { 2 };
    }
    index
}
