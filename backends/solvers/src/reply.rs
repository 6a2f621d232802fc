//! Reads what an outside solver printed in reply to our script.

use crate::embedded::assemble;
use crate::smtlib::{is_leaf, symbol};
use ethnum::U256;
use rustc_hash::FxHashMap;
use veq_terms::{Model, Term, Terms};

/// The model in a reply, checked by evaluation; or `None` for `unsat`.
pub(crate) fn read_model(
    terms: &Terms,
    assumptions: &[Term],
    output: &str,
) -> Result<Option<Model>, String> {
    let Some(values) = parse(output)? else {
        return Ok(None);
    };
    let subterms = terms.subterms(assumptions, |_| false);
    let value = |term| values.get(&symbol(terms, term)).copied();
    if let Some(&missing) = subterms
        .iter()
        .find(|&&term| is_leaf(terms, term) && value(term).is_none())
    {
        return Err(format!(
            "the solver gave no value for {}",
            symbol(terms, missing)
        ));
    }
    match assemble(terms, assumptions, &subterms, |term| {
        value(term).unwrap_or_default()
    }) {
        Ok(model) => Ok(Some(model)),
        _ => Err("the solver's model does not satisfy the query".into()),
    }
}

/// The answer must come first: after an error, a solver may have skipped part of the script.
fn parse(output: &str) -> Result<Option<FxHashMap<String, U256>>, String> {
    let lines = (1..).zip(output.trim_start_matches('\u{feff}').lines().map(str::trim));
    let mut lines =
        lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(';') && *line != "success");
    match lines.next() {
        Some((_, "sat")) => {}
        Some((_, "unsat")) => return Ok(None),
        Some((_, "unknown" | "timeout")) => return Err("the solver gave up".into()),
        Some((number, line)) => {
            return Err(format!(
                "line {number} of the solver's output is not an answer: {line:.200}"
            ));
        }
        None => return Err("the solver printed no answer".into()),
    }
    // The values are pairs of a name and a literal, so the brackets say nothing.
    let mut words = lines.flat_map(|(number, line)| {
        let words = line.split(|c: char| c.is_whitespace() || "()|".contains(c));
        words
            .filter(|word| !word.is_empty())
            .map(move |word| (number, word))
    });
    let mut values = FxHashMap::default();
    while let Some((number, name)) = words.next() {
        let value = literal(&mut words.by_ref().map(|(_, word)| word));
        let value = value.ok_or_else(|| {
            format!("line {number} of the solver's output has no bit-vector after {name:.40}")
        })?;
        values.insert(name.to_owned(), value);
    }
    Ok(Some(values))
}

/// Reads `#b101`, `#x5` or `_ bv5 3`.
fn literal<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<U256> {
    let (digits, radix) = match words.next()? {
        "_" => (
            words.next()?.strip_prefix("bv")?,
            words.next().and(Some(10))?,
        ),
        word => word
            .strip_prefix("#b")
            .zip(Some(2))
            .or(word.strip_prefix("#x").zip(Some(16)))?,
    };
    U256::from_str_radix(digits, radix).ok()
}
