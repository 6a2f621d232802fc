/// Copies the user's files as they are now, so that the test follows their edits.
fn main() {
    DIRECTIONS.iter().for_each(|line| println!("{line}"));
    for (original, copy, insertions) in FILES {
        println!("cargo::rerun-if-changed={original}");
        let bytes = std::fs::read(original)
            .unwrap_or_else(|error| panic!("cannot read `{original}`: {error}"));
        let bytes = match insertions {
            Some(insertions) => graft::graft(&String::from_utf8_lossy(&bytes), insertions).into(),
            None => bytes,
        };
        if std::fs::read(copy).ok().as_ref() != Some(&bytes) {
            std::fs::write(copy, bytes).unwrap_or_else(|error| panic!("`{copy}`: {error}"));
        }
    }
}
