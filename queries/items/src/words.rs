//! Code as text, word by word.

pub fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|character| !is_in_word(character))
        .filter(|word| !word.is_empty())
}

pub fn replace_words<'a>(code: &'a str, replacement: impl Fn(&str) -> Option<&'a str>) -> String {
    let replace = |piece: &'a str| {
        let word = piece.trim_end_matches(|character| !is_in_word(character));
        [replacement(word).unwrap_or(word), &piece[word.len()..]]
    };
    code.split_inclusive(|character| !is_in_word(character))
        .flat_map(replace)
        .collect()
}

/// Keeps a space only between two words, and after a separator.
pub fn compact(spaced: &str) -> String {
    spaced.split(' ').fold(String::new(), |text, token| {
        let spaced = text.ends_with([',', ';'])
            || text.ends_with(is_in_word) && token.starts_with(is_in_word);
        text + if spaced { " " } else { "" } + token
    })
}

/// A name from the user, as veq writes it.
pub fn unraw(name: &str) -> String {
    let mut pieces = name.split_inclusive(|it| !is_in_word(it)).peekable();
    let mut plain = String::new();
    while let Some(piece) = pieces.next() {
        // The second function called `r` is `r#2`.
        let is_numbered = pieces
            .peek()
            .is_some_and(|it| it.starts_with(char::is_numeric));
        if piece != "r#" || is_numbered {
            plain += piece;
        }
    }
    plain
}

/// Whether any of the globs matches. A name such as `<[u8] as T>::f` also matches itself.
pub fn any_glob_matches(globs: &[String], name: &str) -> bool {
    globs.iter().any(|glob| {
        let glob = &unraw(glob);
        glob == name
            || glob.contains(['*', '?', '[', '{'])
                && globset::Glob::new(glob).is_ok_and(|glob| glob.compile_matcher().is_match(name))
    })
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::unraw;

    #[test]
    fn only_the_mark_of_a_raw_name_is_dropped() {
        assert_eq!(unraw("<r#type as r#dyn>::r#for#2"), "<type as dyn>::for#2");
        for name in ["clear#2", "Colour::r#2"] {
            assert_eq!(unraw(name), name);
        }
    }
}
