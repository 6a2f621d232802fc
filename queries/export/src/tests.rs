//! Tests of the parts that need no compiler.

use crate::code::{Names, doc, pretty};
use crate::folder::Files;
use crate::folder::Owned;
use crate::graft::{graft, tokens};
use std::fs;
use veq_core::Key;

const SOURCE: &str = r##"#![forbid(unsafe_code)]
/* mod a { /* } */ */ const TEXT: [&str; 2] = ["mod a { \" }", r#"}"#];
mod r#a { fn f<'x>(_: &'x str) -> [char; 2] { ['}', '\''] } pub mod é { } } // }
#[unsafe(no_mangle)] #[export_name = "g"] fn deny(no_mangle: u8) { deny(no_mangle) }"##;

#[test]
fn code_goes_to_the_ends_of_modules_and_only_attributes_change() {
    let expected = SOURCE
        .replace("forbid", "allow")
        .replace("é { } }", "é { B!();} A!();}")
        .replace("unsafe(no_mangle)", "allow(unused)")
        .replace("export_name = \"g\"", "allow(unused)");
    let insertions = [("", "ROOT!();"), ("a", "A!();"), ("a::é", "B!();")];
    let grafted = graft(&format!("\u{feff}{SOURCE}"), &insertions);
    assert_eq!(grafted, expected + "\nROOT!();\n");
    assert!(syn::parse_file(&grafted).is_ok());
}

#[test]
fn any_part_of_a_file_can_be_grafted() {
    let places: Vec<usize> = SOURCE.char_indices().map(|(index, _)| index).collect();
    for (count, &start) in places.iter().enumerate() {
        for &end in places[count..].iter().step_by(3) {
            let text = [&SOURCE[..start], &SOURCE[end..]].concat();
            assert!(tokens(&text).is_sorted_by(|a, b| a.end <= b.start));
            assert!(graft(&text, &[("", "X")]).ends_with("\nX\n"));
        }
    }
}

#[test]
fn any_text_gives_a_new_identifier() {
    let mut names = Names::without(&["old"]);
    let texts = [
        "old",
        "r#type",
        "größe",
        "<[u8] as T>::f",
        "(a, b)",
        "_",
        "",
        "9",
        "self",
        "old",
    ];
    let given = texts.map(|text| names.fresh(text));
    assert_eq!(given[..4], ["old2", "the_type", "größe", "u8_as_T____f"]);
    for (index, name) in given.iter().enumerate() {
        assert!(
            syn::parse_str::<syn::Ident>(name).is_ok() && !given[..index].contains(name),
            "{name}"
        );
    }
}

#[test]
fn text_in_a_comment_stays_there() {
    let text = doc("a */ b\r\nfn injected() {}");
    let file = syn::parse_file(&pretty(quote::quote!(#[doc = #text] fn only() {})));
    assert_eq!(file.unwrap().items.len(), 1);
}

fn files(all: &[(&str, &str)]) -> Files {
    all.iter()
        .map(|(file, text)| (file.into(), text.as_bytes().into()))
        .collect()
}

#[test]
fn only_what_veq_wrote_is_replaced_or_removed() {
    let (top, stamp) = (tempfile::tempdir().unwrap(), Key::of("test", &1));
    let write = |all: &[_]| Owned::open(top.path()).write(&files(all), &[], stamp);
    let read = |file: &str| fs::read_to_string(top.path().join(file)).ok();
    fs::write(top.path().join("notes"), "mine").unwrap();
    assert!(write(&[("a", "1"), ("notes", "mine")]).is_err());
    assert_eq!(read("a"), None);

    write(&[("a", "1"), ("src/b", "1"), ("src/c", "1")]).unwrap();
    assert!(Owned::open(top.path()).is_current(stamp));
    write(&[("a", "2"), ("src/b", "2")]).unwrap();
    assert_eq!((read("src/b"), read("src/c")), (Some("2".into()), None));

    fs::write(top.path().join("a"), "edited").unwrap();
    assert!(write(&[("a", "3"), ("src/b", "3")]).is_err());
    Owned::open(top.path()).remove().unwrap();
    assert_eq!(
        (read("a"), read("notes")),
        (Some("edited".into()), Some("mine".into()))
    );
    assert_eq!(fs::read_dir(top.path()).unwrap().count(), 2);
}
