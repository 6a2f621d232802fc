//! Each integer instruction, on constants and on terms, against Rust's own arithmetic.

use crate::support::*;
use veq_bmc::Outcome;
use veq_core::{Side, Verdict};

/// An instruction's result, or `None` where it is undefined behaviour.
type Reference = fn(u8, u8) -> Option<u8>;

fn signed(op: fn(i8, i8) -> Option<i8>, a: u8, b: u8) -> Option<u8> {
    op(a as i8, b as i8).map(|result| result as u8)
}

const BINARY: &[(&str, Reference)] = &[
    ("add", |a, b| Some(a.wrapping_add(b))),
    ("add nuw", u8::checked_add),
    ("add nsw", |a, b| signed(i8::checked_add, a, b)),
    ("sub", |a, b| Some(a.wrapping_sub(b))),
    ("sub nuw", u8::checked_sub),
    ("sub nsw", |a, b| signed(i8::checked_sub, a, b)),
    ("mul", |a, b| Some(a.wrapping_mul(b))),
    ("mul nuw", u8::checked_mul),
    ("mul nsw", |a, b| signed(i8::checked_mul, a, b)),
    ("udiv", u8::checked_div),
    ("udiv exact", |a, b| {
        a.checked_div(b).filter(|_| a.is_multiple_of(b))
    }),
    ("urem", u8::checked_rem),
    ("sdiv", |a, b| signed(i8::checked_div, a, b)),
    ("srem", |a, b| signed(i8::checked_rem, a, b)),
    ("shl", |a, b| a.checked_shl(b.into())),
    ("shl nuw", |a, b| {
        a.checked_shl(b.into()).filter(|result| result >> b == a)
    }),
    ("lshr", |a, b| a.checked_shr(b.into())),
    ("lshr exact", |a, b| {
        a.checked_shr(b.into()).filter(|result| result << b == a)
    }),
    ("ashr", |a, b| {
        (a as i8).checked_shr(b.into()).map(|result| result as u8)
    }),
    ("or disjoint", |a, b| (a & b == 0).then_some(a | b)),
];

const COMPARISONS: &[(&str, Reference)] = &[
    ("eq", |a, b| Some((a == b).into())),
    ("ne", |a, b| Some((a != b).into())),
    ("ult", |a, b| Some((a < b).into())),
    ("ule", |a, b| Some((a <= b).into())),
    ("ugt", |a, b| Some((a > b).into())),
    ("uge", |a, b| Some((a >= b).into())),
    ("slt", |a, b| Some(((a as i8) < b as i8).into())),
    ("sle", |a, b| Some((a as i8 <= b as i8).into())),
    ("sgt", |a, b| Some((a as i8 > b as i8).into())),
    ("sge", |a, b| Some((a as i8 >= b as i8).into())),
];

const EDGES: [u8; 11] = [0, 1, 2, 3, 7, 8, 16, 127, 128, 129, 255];

fn bodies() -> impl Iterator<Item = (String, Reference)> {
    let binary = BINARY
        .iter()
        .map(|&(op, reference)| (format!("%r = {op} i8 %a, %b; ret i8 %r"), reference));
    let compare = |&(op, reference): &(&str, Reference)| {
        (
            format!("%c = icmp {op} i8 %a, %b; %r = zext i1 %c to i8; ret i8 %r"),
            reference,
        )
    };
    binary.chain(COMPARISONS.iter().map(compare))
}

#[test]
fn constants_follow_rust() {
    for (body, reference) in bodies() {
        let pair = pair(&body, &body);
        let (harness, program) = (pair.harness(), pair.program(Side::Old));
        for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
            let outcome = veq_bmc::run(&harness, &program, &case(a, b), &budget());
            assert_eq!(returned(&outcome), reference(a, b), "{body} on {a}, {b}");
            assert_eq!(
                matches!(outcome, Outcome::Undefined { .. }),
                reference(a, b).is_none()
            );
        }
    }
}

/// The operands are pinned by a product, which only the solver sees through.
#[test]
fn terms_follow_rust() {
    for (body, reference) in bodies() {
        for (a, b) in [
            (7u8, 2u8),
            (129, 3),
            (128, 255),
            (200, 0),
            (127, 127),
            (16, 4),
        ] {
            let pinned = format!(
                "%x = zext i8 %a to i16; %y = zext i8 %b to i16; %high = shl i16 %x, 8; %both = or i16 %high, %y; \
                 %mixed = mul i16 %both, %both; %sum = shl i16 %mixed, 1; %code = add i16 %sum, %both; \
                 %is = icmp eq i16 %code, {}; br i1 %is, label %yes, label %no\nno:; ret i8 0\nyes:; ",
                code(u16::from_be_bytes([a, b])) as i16
            );
            let expected = format!("{pinned}ret i8 {}", reference(a, b).unwrap_or(0) as i8);
            let verdict = pair(&expected, &(pinned + &body)).check().verdict;
            match reference(a, b) {
                Some(_) => assert_eq!(verdict, Verdict::Proved, "{body} on {a}, {b}"),
                None => assert!(
                    matches!(&verdict, Verdict::Undefined { case: found, .. } if *found == case(a, b)),
                    "{body}: {verdict:?}"
                ),
            }
        }
    }
}

/// A permutation of the 16-bit words.
fn code(word: u16) -> u16 {
    (word.wrapping_mul(word) << 1).wrapping_add(word)
}

#[test]
fn undefined_bits_are_followed_one_by_one() {
    let packed = "%w = zext i8 %a to i16; %pad = and i16 undef, -256; %both = or i16 %pad, %w; ";
    let low = pair(
        "ret i8 %a",
        &format!("{packed}%r = trunc i16 %both to i8; ret i8 %r"),
    );
    assert_eq!(low.check().verdict, Verdict::Proved);
    let high = pair(
        "ret i8 0",
        &format!("{packed}%s = lshr i16 %both, 1; %r = trunc i16 %s to i8; ret i8 %r"),
    );
    assert_eq!(high.check().verdict.name(), "undefined");
}

#[test]
fn a_frozen_value_may_be_anything() {
    let frozen = "%r = freeze i8 poison; ret i8 %r";
    assert_eq!(pair("ret i8 0", frozen).check().verdict.name(), "unknown");
    assert_eq!(pair(frozen, frozen).check().verdict.name(), "unknown");
    let same = "%x = freeze i8 poison; %r = sub i8 %x, %x; ret i8 %r";
    assert_eq!(pair("ret i8 0", same).check().verdict, Verdict::Proved);
}

#[test]
fn an_offset_must_stay_in_its_object() {
    let offset = |mask| {
        format!(
            "%o = alloca [7 x i8]; %m = and i8 %a, {mask}; %p = getelementptr inbounds i8, ptr %o, i8 %m; ret i8 0"
        )
    };
    assert_eq!(
        pair("ret i8 0", &offset(7)).check().verdict,
        Verdict::Proved
    );
    assert_eq!(
        pair("ret i8 0", &offset(8)).check().verdict.name(),
        "undefined"
    );
}

#[test]
fn only_the_alignment_of_an_address_is_known() {
    let low_bits = |mask| {
        format!(
            "%o = alloca i32, align 4; %x = ptrtoint ptr %o to i8; %r = and i8 %x, {mask}; ret i8 %r"
        )
    };
    assert_eq!(
        pair("ret i8 0", &low_bits(3)).check().verdict,
        Verdict::Proved
    );
    assert_ne!(
        pair("ret i8 0", &low_bits(4)).check().verdict,
        Verdict::Proved
    );
    assert_ne!(
        pair("ret i8 4", &low_bits(4)).check().verdict,
        Verdict::Proved
    );
}
