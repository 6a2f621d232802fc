//! Brings the rows of format 1 up to today's. They have the same layouts, but may hold the values of
//! variables that a build read, which are dropped.

use super::row::Row;
use crate::history::{Record, Snapshot};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use veq_core::{Case, Evidence, Key, Verdict};
use veq_db::reads::Reads;
use veq_db::record::{Address, FORMAT, Kind, decode_start};
use veq_db::secrets::{Secrets, is_distinctive};
use veq_verdicts::outcome::Outcome;

const FIRST: u8 = 1;
/// bincode writes a length below this as one byte, and marks a length of two bytes with it.
const LONG_LENGTH: u8 = 251;
/// How far into a longer text a value is looked for, and how long it may be.
const SEARCHED_TEXT: usize = 1024;
const LONGEST_PART: usize = 256;

/// Format 1's record of a package: what cargo read, then the crate root, the `cfg` options, rustc's
/// arguments, and the variables with their values.
type Package = (
    Reads,
    Option<(PathBuf, String)>,
    Vec<String>,
    Vec<String>,
    BTreeMap<String, String>,
);

/// The rows in today's format. An earlier release's builds are of no use to this one, so they go.
pub fn upgrade(rows: Vec<Row>) -> Vec<Row> {
    if !rows.iter().any(Row::is_outdated) {
        return rows;
    }
    let bodies = Vec::from_iter(rows.iter().filter_map(first_format));
    let secrets = secrets_in(&bodies);
    let upgraded = |row: &Row| {
        if !row.is_outdated() {
            return Some(row.clone());
        }
        let (address, body) = first_format(row)?;
        Some(Row {
            record: concealed(address, body, &secrets)?,
            ..row.clone()
        })
    };
    rows.iter().filter_map(upgraded).collect()
}

fn first_format(row: &Row) -> Option<(Address, &[u8])> {
    let address = row.address()?;
    Some((address, address.body_in(FIRST, &row.record)?))
}

fn concealed(address: Address, body: &[u8], secrets: &Secrets) -> Option<Vec<u8>> {
    let without_secrets = |mut cases: Vec<Case>| {
        cases.retain(|case| !secrets.are_in(case));
        address.encode(&cases)
    };
    Some(match address.kind {
        Kind::Build => return None,
        Kind::Evidence => {
            let mut evidence: Evidence = whole(body)?;
            secrets.conceal_evidence(&mut evidence);
            address.encode(&evidence)
        }
        Kind::Outcome => {
            let mut outcome: Outcome = whole(body)?;
            outcome.conceal(secrets);
            address.encode(&outcome)
        }
        Kind::Counterexamples => without_secrets(whole(body)?),
        // History has several types. Only a verdict and a fuzzer's corpus can hold a value.
        Kind::History => match (whole::<Record>(body), whole::<Vec<Case>>(body)) {
            (Some(mut record), _) => {
                Arc::make_mut(&mut record.outcome).conceal(secrets);
                address.encode(&record)
            }
            (_, Some(cases)) if cases.iter().any(|it| secrets.are_in(it)) => without_secrets(cases),
            _ => address.frame(FORMAT, body),
        },
    })
}

/// cargo's variables were stored with their values. The environment's were stored as hashes, and are
/// found as the texts that have those.
fn secrets_in(bodies: &[(Address, &[u8])]) -> Secrets {
    let secrets = Secrets::default();
    let mut names: HashMap<Key, String> = HashMap::new();
    let mut note = |reads: &Reads| {
        let variables = reads.variables.iter();
        names.extend(variables.filter_map(|(name, hash)| Some(((*hash)?, name.clone()))));
    };
    for (address, body) in bodies {
        match address.kind {
            Kind::Build => {
                // A package's record and an expansion's both start with what was read.
                if let Some((reads, _)) = decode_start(body) {
                    note(&reads);
                }
                if let Some(((.., mut variables), _)) = decode_start::<Package>(body) {
                    variables.retain(|name, value| name != "OUT_DIR" && is_distinctive(value));
                    secrets.add(variables);
                }
            }
            Kind::History => {
                if let Some(snapshot) = whole::<Snapshot>(body) {
                    snapshot.plan.reads.iter().for_each(&mut note);
                }
            }
            _ => {}
        }
    }
    if names.is_empty() {
        return secrets;
    }
    let named = |text: &str| {
        Some((
            names.get(&Key::of_bytes(text.as_bytes()))?.clone(),
            text.into(),
        ))
    };
    secrets.add(
        names
            .values()
            .filter_map(|name| named(&std::env::var(name).ok()?)),
    );
    for (_, body) in bodies {
        // A report has a value between quotes.
        let texts = texts_in(body).flat_map(|text| text.split('"').chain([text]));
        secrets.add(texts.filter_map(named));
    }
    // The code may also have joined a value with other text.
    let shown: HashSet<String> = bodies
        .iter()
        .flat_map(|(address, body)| shown_texts(address.kind, body))
        .collect();
    for text in &shown {
        for start in 0..text.len().min(SEARCHED_TEXT) {
            let parts = (start..=start + LONGEST_PART).filter_map(|end| text.get(start..end));
            secrets.add(parts.filter_map(named));
        }
    }
    secrets
}

/// What a record's verdict shows of inputs and outcomes, and the text in any list of bytes there.
fn shown_texts(kind: Kind, body: &[u8]) -> Vec<String> {
    let verdict = match kind {
        Kind::Evidence => whole::<Evidence>(body).map(|evidence| evidence.verdict),
        Kind::Outcome => whole::<Outcome>(body).map(|outcome| outcome.verdict),
        Kind::History => whole::<Record>(body).map(|record| record.outcome.verdict.clone()),
        Kind::Build | Kind::Counterexamples => None,
    };
    let (input, mut texts) = match verdict {
        Some(Verdict::Different(found)) => (found.input, Vec::from(found.outcomes)),
        Some(Verdict::Undefined { input, .. }) => (input, Vec::new()),
        _ => return Vec::new(),
    };
    texts.extend(input.into_iter().map(|(_, value)| value));
    let as_bytes = |text: &String| {
        let bytes = text
            .split([' ', ',', '[', ']'])
            .filter_map(|word| word.parse().ok());
        String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
    };
    texts.extend(Vec::from_iter(texts.iter().map(as_bytes)));
    texts
}

/// Whatever in a body reads as a length and then that much text.
fn texts_in(body: &[u8]) -> impl Iterator<Item = &str> {
    (0..body.len()).filter_map(|start| {
        let (length, rest) = match &body[start..] {
            [LONG_LENGTH, low, high, rest @ ..] => (u16::from_le_bytes([*low, *high]).into(), rest),
            [length, rest @ ..] => (usize::from(*length), rest),
            [] => return None,
        };
        let text = str::from_utf8(rest.get(..length)?).ok()?;
        Some(text).filter(|text| !text.contains('\0'))
    })
}

fn whole<T: DeserializeOwned>(body: &[u8]) -> Option<T> {
    match decode_start(body)? {
        (value, []) => Some(value),
        _ => None,
    }
}
