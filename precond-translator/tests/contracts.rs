//! What a translation says about its clauses.

use precond_translator::{Host, Owner, Translation, Wanted, translate, translate_with_modules};

const STACK: &str = "verus! {
trait Sized2 {
    spec fn wf(&self) -> bool;
    fn grow(&mut self, by: u8, unused: u8) -> (grown: Option<u8>)
        requires
            old(self).wf(),
            0 < by   <= 9,
        ensures
            match grown { Some(n) => n == by && final(self).wf(), None => self.wf() };
    fn spoil(&mut self) ensures old(self).wf(), true ==> self.wf();
}
struct Stack { items: Vec<u8>, never_read: u8 }
impl Sized2 for Stack {
    spec fn wf(&self) -> bool { forall|i: int| 0 <= i < self.items.len() ==> self.items[i] > 0 }
    fn grow(&mut self, amount: u8, unused: u8) -> Option<u8> { None }
    fn spoil(&mut self) {}
}
spec fn unreached() -> bool { true }
}";

fn translated(source: &str, wanted: Wanted) -> Translation {
    translate(source, &host(source), wanted).unwrap()
}

fn host(source: &str) -> Host {
    let mut host = Host::default();
    host.add_file(&[], source).unwrap();
    host
}

#[test]
fn an_impl_inherits_its_traits_clauses() {
    let translation = translated(STACK, Wanted::RequiresAndEnsures);
    let [declared, _, grow, spoil] = &translation.contracts[..] else {
        panic!("{translation:?}")
    };
    assert_eq!(
        declared.owner,
        Owner::Trait {
            name: "Sized2".into()
        }
    );
    assert_eq!(
        grow.owner,
        Owner::Impl {
            type_name: "Stack".into(),
            type_text: "Stack".into(),
            trait_name: Some("Sized2".into()),
            trait_text: Some("Sized2".into())
        }
    );
    assert_eq!(grow.parameters, ["self", "amount", "unused"]);
    for contract in [declared, grow] {
        let facts: Vec<_> = contract
            .requires
            .iter()
            .map(|clause| {
                (
                    clause.text.as_str(),
                    clause.line,
                    &clause.uses[..],
                    clause.costly,
                    clause.kept_by(grow),
                    clause.kept_by(spoil),
                )
            })
            .collect();
        assert_eq!(
            facts,
            [
                ("old(self).wf()", 6, &[0][..], true, true, false),
                ("0 < by   <= 9", 7, &[1][..], false, false, false)
            ]
        );
        let promise = &contract.ensures[0];
        assert_eq!(
            (
                &promise.uses[..],
                &promise.uses_final[..],
                promise.uses_result
            ),
            (&[1][..], &[0][..], true)
        );
    }
}

#[test]
fn only_what_the_clauses_reach_is_emitted() {
    let translation = translated(STACK, Wanted::Requires);
    assert!(
        translation
            .contracts
            .iter()
            .all(|contract| contract.ensures.is_empty())
    );
    assert!(translation.contracts[2].requires[0].kept_by(&translation.contracts[2]));
    for item in &translation.items {
        assert!(
            ["unreached", "never_read", "\n"]
                .iter()
                .all(|word| !item.code.contains(word)),
            "{item:?}"
        );
    }
    assert_eq!(
        translated(
            "verus! { spec fn f() -> int { 1 } fn g() {} }",
            Wanted::Requires
        )
        .items,
        []
    );
}

#[test]
fn an_untranslatable_impl_spares_the_others() {
    let source = format!(
        "{STACK} verus! {{ struct Odd; impl Sized2 for Odd {{ spec fn wf(&self) -> bool {{ mystery() }} }} }}"
    );
    let translation = translated(&source, Wanted::Requires);
    let grows = translation
        .contracts
        .iter()
        .filter(|contract| contract.function == "grow");
    let reasons: Vec<_> = grows
        .map(|contract| {
            contract.requires[0]
                .check
                .as_ref()
                .err()
                .map(String::as_str)
        })
        .collect();
    let reason = Some("in `Odd::wf`: `mystery` is not known");
    assert_eq!(reasons, [reason, None, reason]);
}

#[test]
fn bodies_and_line_endings_change_nothing() {
    assert_eq!(
        host(STACK),
        host(&STACK.replace("{ None }", "{\n Some(1) }"))
    );
    let windows = format!("\u{feff}{}", STACK.replace('\n', "\r\n"));
    assert_eq!(
        translated(STACK, Wanted::RequiresAndEnsures),
        translated(&windows, Wanted::RequiresAndEnsures)
    );
}

#[test]
fn modules_come_from_the_callback_and_what_is_not_read_is_listed() {
    let files = |module: &[String], is_moved: bool| {
        (module == ["found"] && !is_moved)
            .then(|| "verus! { fn f(a: u8) requires a < crate::TOP {} }".to_string())
    };
    let source = "const TOP: u8 = 3; mod found;\nmod lost;\nother! { fn g() requires false {} }\nverus! { fn h() {\nfn inner(a: u8) requires a > 0 {} } }";
    let translation =
        translate_with_modules(source, &files, &Host::default(), Wanted::Requires).unwrap();
    assert_eq!(translation.contracts[0].module, ["found"]);
    assert!(translation.contracts[0].requires[0].check.is_ok());
    assert_eq!(
        translation
            .unread
            .iter()
            .map(|unread| unread.line)
            .collect::<Vec<_>>(),
        [2, 3, 5]
    );
}

#[test]
fn a_syntax_error_has_its_place() {
    let error = translate(
        "verus! {\n  fn f() requires 1 + , {}\n}",
        &Host::default(),
        Wanted::Requires,
    )
    .unwrap_err();
    assert_eq!((error.line, error.column), (2, 23));
}

#[test]
fn verus_keywords_are_ordinary_names_in_plain_rust() {
    let source = "struct Door { open: bool, ghost: u8 }
        fn forall(tracked: bool, is: bool) -> bool { let ghost = exists(tracked); assert(!is); choose(ghost) }
        verus! { fn f(door: Door) requires door.open {} }";
    assert!(
        translated(source, Wanted::Requires).contracts[1].requires[0]
            .check
            .is_ok()
    );
}

#[test]
fn definitions_that_depend_on_cfg_are_not_guessed() {
    let both = "#[cfg(unix)] spec fn top() -> int { 1 } #[cfg(windows)] spec fn top() -> int { 2 }";
    let source = format!(
        "verus! {{ {both} struct S; impl S {{ {both} }} fn f(a: u8) requires a < top(), a < S::top() {{}} }}"
    );
    let translation = translated(&source, Wanted::Requires);
    assert_eq!(
        translation.contracts[0]
            .requires
            .iter()
            .filter(|clause| clause.check.is_err())
            .count(),
        2
    );
}

#[test]
fn a_contract_that_depends_on_cfg_is_not_guessed() {
    let translates = |second: &str| {
        let source = format!(
            "verus! {{ #[cfg(windows)] fn f(a: u8) requires a < 9 {{}} #[cfg(unix)] fn f(a: u8) {second} {{}} }}"
        );
        let translation = translated(&source, Wanted::Requires);
        let [only] = &translation.contracts[..] else {
            panic!("{translation:?}")
        };
        Vec::from_iter(only.requires.iter().map(|clause| clause.check.is_ok()))
    };
    assert_eq!(translates("requires a < 9"), [true]);
    assert_eq!(translates("requires a < 99"), [false, false]);
    assert_eq!(translates(""), [false]);
}

#[test]
fn a_long_match_is_not_deep_nesting() {
    host(&format!(
        "fn f(a: u8) -> u8 {{ match a {{ {} }} }}",
        "A | B => a << 1,".repeat(5000)
    ));
}
