//! The JUnit report: a test case for each finding.

use super::findings::{Finding, Weight, findings};
use super::{Report, summary, text};
use crate::options::Requirement;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use std::io;

type Xml = Writer<Vec<u8>>;

pub fn document(report: &Report, required: Requirement) -> String {
    let mut findings = findings(report, required);
    // A run that fails must not look like one that passes.
    if report.is_empty() {
        findings.push(Finding {
            name: "veq".into(),
            word: "unknown",
            weight: Weight::Inconclusive,
            basis: String::new(),
            details: vec![summary::NOTHING.into()],
            places: Vec::new(),
            seconds: 0.0,
        });
    }
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    suites(&mut xml, report, &findings).expect("it writes to memory");
    String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
}

fn suites(xml: &mut Xml, report: &Report, findings: &[Finding]) -> io::Result<()> {
    let count = |wanted| {
        findings
            .iter()
            .filter(|finding| element(finding) == wanted)
            .count()
            .to_string()
    };
    let totals = [
        ("name", "veq".into()),
        ("tests", findings.len().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", format!("{:.3}", report.seconds)),
    ];
    let totals = totals
        .each_ref()
        .map(|(name, value)| (*name, value.as_str()));
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .with_attributes(totals)
        .write_inner_content(|xml| {
            let suite = xml.create_element("testsuite").with_attributes(totals);
            suite
                .write_inner_content(|xml| {
                    findings.iter().try_for_each(|finding| case(xml, finding))
                })
                .map(drop)
        })?;
    Ok(())
}

fn case(xml: &mut Xml, finding: &Finding) -> io::Result<()> {
    let mut attributes = vec![
        ("name", finding.name.clone()),
        ("time", format!("{:.3}", finding.seconds)),
    ];
    if let Some((_, place)) = finding.places.first() {
        let file = text::plain(&place.name());
        attributes.extend([
            ("classname", file.clone()),
            ("file", file),
            ("line", place.line.to_string()),
        ]);
    }
    let attributes = attributes
        .iter()
        .map(|(name, value)| (*name, value.as_str()));
    xml.create_element("testcase")
        .with_attributes(attributes)
        .write_inner_content(|xml| {
            let mut inner = xml.create_element(element(finding));
            if finding.weight < Weight::Passed {
                inner = inner.with_attribute(("message", finding.headline().as_str()));
            }
            if finding.weight <= Weight::Inconclusive {
                inner = inner.with_attribute(("type", finding.word));
            }
            inner
                .write_text_content(BytesText::new(&finding.message()))
                .map(drop)
        })?;
    Ok(())
}

fn element(finding: &Finding) -> &'static str {
    match finding.weight {
        Weight::Refuted => "failure",
        Weight::Inconclusive => "error",
        Weight::Waived | Weight::Unchecked => "skipped",
        Weight::Passed | Weight::Unchanged => "system-out",
    }
}
