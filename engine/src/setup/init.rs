//! `veq init`.

use crate::options::DEFAULT_FILE;
use crate::report::Status;
use std::io::{ErrorKind, Write};
use std::path::Path;
use veq_db::{Failure, Fallible};

/// A line that starts with `#` and no space is a setting, switched off.
const TEMPLATE: &str = include_str!("workflow.toml");

#[derive(Debug, clap::Args)]
pub struct Options {}

pub fn init(_: &Options) -> Fallible<Status> {
    let path = Path::new(DEFAULT_FILE);
    let written =
        std::fs::File::create_new(path).and_then(|mut file| file.write_all(TEMPLATE.as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => Failure::io("write", path, "it exists, and is left as it is"),
        _ => Failure::io("write", path, error),
    })?;
    let _ = writeln!(std::io::stderr(), "Wrote {DEFAULT_FILE}");
    Ok(Status::Passed)
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn the_template_has_every_key() {
        let mut tables = super::TEMPLATE.split("\n#[");
        let top = tables.next().unwrap();
        let named = tables.map(|table| (format!("[{}", table.lines().next().unwrap()), table));
        for (header, text) in named.chain([(String::new(), top)]) {
            // The complaint about an unknown key lists the known ones.
            let complaint = toml::from_str::<Config>(&format!("{header}\nunknown = []")).err();
            let complaint = complaint.as_ref().map_or("", |error| error.message());
            let keys: Vec<&str> = complaint.split('`').skip(3).step_by(2).collect();
            assert!(!keys.is_empty() || ["[rename]", "[instantiate]"].contains(&&*header));
            for key in keys {
                let is_table = header.is_empty() && super::TEMPLATE.contains(&format!("[{key}]"));
                assert!(
                    is_table || text.contains(&format!("\n#{key} = ")),
                    "{header} {key}"
                );
            }
        }
    }
}
