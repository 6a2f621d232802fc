//! Reads rustc's command lines.

/// Pairs each flag with its value, however the two are joined.
pub(super) fn flags(words: impl IntoIterator<Item = String>) -> Vec<(String, String)> {
    const SHORT: [&str; 8] = ["-C", "-L", "-l", "-A", "-W", "-D", "-F", "-Z"];
    const BARE: [&str; 3] = ["--test", "--verbose", "--version"];
    let mut words = words.into_iter();
    let mut pairs = Vec::new();
    while let Some(word) = words.next() {
        let is_long = word.starts_with("--") && !BARE.contains(&word.as_str());
        let joined = match SHORT.iter().find(|short| word.starts_with(**short)) {
            Some(short) => Some((*short, &word[2..])),
            None if is_long => word.split_once('=').or(Some((&word, ""))),
            None => None,
        };
        pairs.push(match joined {
            Some((flag, "")) => (flag.into(), words.next().unwrap_or_default()),
            Some((flag, value)) => (flag.into(), value.into()),
            None => (word.clone(), String::new()),
        });
    }
    pairs
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_flag_gets_its_value_however_it_is_written() {
        let line = "--cfg a=\"b\" --edition=2021 src/lib.rs -C x=1 -Cy=2 -O -l z";
        let pairs = super::flags(line.split(' ').map(String::from));
        let shown: Vec<_> = pairs.iter().map(|(a, b)| format!("{a}|{b}")).collect();
        assert_eq!(
            shown.join(" "),
            "--cfg|a=\"b\" --edition|2021 src/lib.rs| -C|x=1 -C|y=2 -O| -l|z"
        );
    }
}
