//! The Markdown summary: what needs a look in full, and then a folded table of the rest.

use super::findings::{Finding, Weight, findings};
use super::{Report, summary, text};
use crate::options::Requirement;

/// GitHub drops a step's summary that is longer than 1 MiB.
const SIZE_LIMIT: usize = 900 << 10;

pub fn document(report: &Report, required: Requirement) -> String {
    let mut findings = findings(report, required);
    findings.retain(|finding| finding.weight != Weight::Unchanged);
    findings.sort_by_key(|finding| finding.weight);
    let (notable, rest) =
        findings.split_at(findings.partition_point(|finding| finding.weight <= Weight::Waived));
    let mut page = Page {
        text: format!(
            "## veq: {}\n\n{}; {}\n",
            report.status(required).word(),
            summary::counts(report),
            summary::circumstances(report)
        ),
        left_out: 0,
    };
    for entry in report
        .lapsed()
        .filter(|entry| !entry.outcome.verdict.is_refuted())
    {
        page.add(format!(
            "\nThe acceptance of {} has lapsed.\n",
            code(&entry.name.to_string())
        ));
    }
    notable
        .iter()
        .for_each(|finding| page.add(section(finding)));
    if !rest.is_empty() {
        let count = rest.len();
        page.text += &format!("\n<details><summary>{count} that need no attention</summary>\n\n");
        page.text += "| Name | Verdict | Evidence |\n|---|---|---|\n";
        rest.iter().for_each(|finding| page.add(row(finding)));
        page.text += "\n</details>\n";
    }
    if page.left_out > 0 {
        page.text += &format!("\n{} more are left out for length.\n", page.left_out);
    }
    page.text
}

struct Page {
    text: String,
    left_out: usize,
}

impl Page {
    fn add(&mut self, part: String) {
        if self.text.len() + part.len() > SIZE_LIMIT {
            self.left_out += 1;
        } else {
            self.text += &part;
        }
    }
}

fn section(finding: &Finding) -> String {
    let places = finding
        .places
        .iter()
        .rev()
        .map(|(side, place)| format!("{side} {}", code(&place.to_string())));
    let basis = (!finding.basis.is_empty()).then(|| escaped(&finding.basis));
    let about = places.chain(basis).collect::<Vec<_>>().join(" · ");
    let details = finding.details.join("\n");
    let longest_run = details
        .split(|character| character != '`')
        .map(str::len)
        .max();
    let fence = "`".repeat(longest_run.unwrap_or(0).max(2) + 1);
    let waived = if finding.weight == Weight::Waived {
        " (does not fail the run)"
    } else {
        ""
    };
    let (name, word) = (code(&finding.name), finding.word);
    format!("\n### {name}: {word}{waived}\n\n{about}\n\n{fence}text\n{details}\n{fence}\n")
}

fn row(finding: &Finding) -> String {
    let evidence = match finding.weight {
        Weight::Unchecked => finding.details.join(" "),
        _ => finding.basis.clone(),
    };
    format!(
        "| {} | {} | {} |\n",
        code(&finding.name),
        finding.word,
        escaped(&evidence)
    )
}

fn code(text: &str) -> String {
    let text = text::plain(text);
    match text.contains(['`', '|', '\\']) {
        true => format!("<code>{}</code>", escaped(&text)),
        false => format!("`{text}`"),
    }
}

/// Character references are text in a heading, a table and a paragraph alike.
fn escaped(text: &str) -> String {
    let escape = |character: char| match "\\`*_~[]<>&|#!$@:".contains(character) {
        true => format!("&#{};", character as u32),
        false => character.to_string(),
    };
    text.chars().map(escape).collect()
}
