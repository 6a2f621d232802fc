//! Each limit of the translator is named where it is passed.

use precond_translator::{Host, Wanted, translate};

/// The refusal of the file, or else of its first unread part, or else of its first clause.
fn refusal(source: &str) -> String {
    let translation = match translate(source, &Host::default(), Wanted::Requires) {
        Ok(translation) => translation,
        Err(error) => return error.message,
    };
    match translation.unread.first() {
        Some(unread) => unread.reason.clone(),
        None => translation.contracts[0].requires[0]
            .check
            .clone()
            .unwrap_err(),
    }
}

fn assert_names(source: &str, limit: &str) {
    let refusal = refusal(source);
    assert!(
        refusal.contains("the limit of") && refusal.contains(limit),
        "{limit}: {refusal}"
    );
}

#[test]
fn each_limit_on_items_is_named() {
    let modules = |depth: usize| "mod a {".repeat(depth) + &"}".repeat(depth);
    assert!(translate(&modules(64), &Host::default(), Wanted::Requires).is_ok());
    assert_names(&modules(65), "64 nested");
    assert_names("macro_rules! m { () => { m!(); } } m!();", "64 nested");

    let calls = |body: &str, count: usize| {
        format!(
            "macro_rules! m {{ () => {{ {body} }} }} {}",
            "m!();".repeat(count)
        )
    };
    let tokens = |count: usize| format!("other! {{ {} }}", "1, ".repeat(count / 2));
    assert!(translate(&calls("", 4096), &Host::default(), Wanted::Requires).is_ok());
    assert_names(&calls("", 4097), "4096 macro calls");
    assert_names(&calls(&tokens(110_000), 1), "100000 tokens");
    assert_names(&calls(&tokens(90_000), 4000), "1000000 tokens");
}

#[test]
fn each_limit_on_a_clause_is_named() {
    let source = |items: &str, ty: &str, clause: &str| {
        format!("verus! {{ {items} fn f(a: {ty}) requires {clause} {{}} }}")
    };
    let aliases = |count: usize, value: &str| {
        let alias = |at: usize| {
            format!(
                "type T{at} = {};",
                value.replace('#', &format!("T{}", at + 1))
            )
        };
        (0..count).map(alias).collect::<String>() + &format!("type T{count} = u8;")
    };
    assert_names(&source(&aliases(70, "#"), "T0", "a < 9"), "64 levels");
    assert_names(
        &source(&aliases(20, "(#, #)"), "T0", "a == a"),
        "2000 parts",
    );
    assert_names(&source("", "bool", &("!".repeat(210) + "a")), "200 levels");
    let doubling = "macro_rules! m { ($e:expr) => { m!($e + $e) } }";
    assert_names(&source(doubling, "u8", "m!(a)"), "1 MiB");
}

#[test]
fn each_limit_on_finding_a_name_is_named() {
    let each =
        |count: usize, item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<String>();
    // Were the search to give up quietly, `max` would be the library's.
    let modules = each(2001, &|at| format!("mod m{at} {{}} use m{at}::*;"));
    assert_names(
        &format!("verus! {{ {modules} fn f(a: bool) requires max(1, 2) > 0 {{}} }}"),
        "2000 imports",
    );

    let nested = each(20, &|at| format!("pub mod m{at} {{")) + &"}".repeat(20);
    let globs = each(20, &|at| format!("use m{}::*;", 19 - at));
    assert_names(
        &format!("verus! {{ {nested} {globs} fn f(a: bool) requires max(1, 2) > 0 {{}} }}"),
        "16 globs",
    );

    let traits = each(65, &|at| {
        format!("trait T{at} {{ spec fn ok{at}(&self) -> bool; }}")
    });
    let bounds = each(65, &|at| format!("T{at} + "));
    assert_names(
        &format!("verus! {{ {traits} fn f<X: {bounds}>(a: X) requires a.ok64() {{}} }}"),
        "64 trait bounds",
    );
}
