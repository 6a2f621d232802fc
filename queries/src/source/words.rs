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
