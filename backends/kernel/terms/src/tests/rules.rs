//! The rewrite rules and the facts, on random expressions.

use super::pool::Pool;
use super::reference::OPERATORS;
use super::{FIRED, seeds};

use crate::U256;

const SOURCES: [&str; 8] = [
    include_str!("../rules/algebra.rs"),
    include_str!("../rules/arithmetic.rs"),
    include_str!("../rules/bitwise.rs"),
    include_str!("../rules/boolean.rs"),
    include_str!("../rules/choice.rs"),
    include_str!("../rules/compare.rs"),
    include_str!("../rules/linear.rs"),
    include_str!("../rules/slices.rs"),
];

/// Shapes that chance seldom builds, in postfix. `a` to `c` are any expressions of one width, `k`
/// and `alternate` are constants, `p` and `q` are booleans, and `z` and `s` double the width.
const SHAPES: &[&str] = &[
    "a z b k or z udiv",
    "a z k and k and",
    "a s alternate and k and",
    "p a s b s ite halve s",
    "a k udiv k udiv a k udiv eq",
    "a k urem k urem a k urem eq",
    "a b urem b ult",
    "a k xor k xor",
    "a b xor a c xor eq",
    "a b add c add a k add c add b add eq",
    "a b add c b add eq",
    "a b sub k eq",
    "a k ashr z a k ashr s eq",
    "a halve s halve s",
    "a k ashr b k ashr add halve s",
    "a b add c mul a c mul b c mul add eq",
    "a b mul c mul a b c mul mul k add eq",
    "a b udiv b mul a b urem add a eq",
    "a k udiv k mul c add a eq",
    "a z b z mul k lshr a z b z mul k udiv eq",
    "a s b s mul halve b a k add mul eq",
    "a z b z c z add mul k lshr halve a z b z mul k lshr a z c z mul k lshr add halve eq",
    "p q and p q not and or",
    "p a b ite p c a ite eq",
];

fn build_shape(pool: &mut Pool, shape: &str) {
    let a = pool.pick(None);
    let width = pool.items[a].width;
    let [b, c, p, q] = [width, width, 1, 1].map(|width| pool.pick(Some(width)));
    let mut stack: Vec<usize> = Vec::new();
    for word in shape.split(' ') {
        let top = stack.last().map_or(width, |&top| pool.items[top].width);
        let mut pop = || stack.pop().unwrap();
        let item = match word {
            "a" | "b" | "c" | "p" | "q" => [a, b, c, p, q]["abcpq".find(word).unwrap()],
            "k" => pool.edgy_constant(top),
            "alternate" => pool.constant(top, U256::MAX / 3),
            "z" => pool.zext(pop(), 2 * top),
            "s" => pool.sext(pop(), 2 * top),
            "halve" => pool.extract(pop(), 0, top.div_ceil(2)),
            "ite" => {
                let (otherwise, then) = (pop(), pop());
                pool.ite(pop(), then, otherwise)
            }
            _ => {
                let right = pop();
                let left = if word == "not" { right } else { pop() };
                pool.apply(
                    OPERATORS
                        .iter()
                        .find(|operator| operator.name == word)
                        .unwrap(),
                    left,
                    right,
                )
            }
        };
        stack.push(item);
    }
}

fn explore(widths: &[u32], seed: u64, steps: usize) {
    let mut pool = Pool::new(widths, seed);
    (0..steps).for_each(|_| pool.grow());
    pool.check_substitution();
}

#[test]
fn every_rule_fires_and_holds_on_all_small_inputs() {
    let shapes: [&[u32]; 7] = [
        &[2, 2, 1],
        &[3, 3],
        &[1, 1, 1, 1, 1],
        &[4, 2],
        &[3, 1, 1],
        &[2, 2, 2],
        &[5, 1],
    ];
    for seed in seeds(3000) {
        explore(shapes[seed as usize % shapes.len()], seed, 50);
    }
    for (seed, shape) in seeds(250).flat_map(|seed| SHAPES.iter().map(move |shape| (seed, shape))) {
        let mut pool = Pool::new(shapes[seed as usize % shapes.len()], seed);
        (0..seed % 4).for_each(|_| pool.grow());
        build_shape(&mut pool, shape);
    }
    let text = SOURCES.concat();
    let calls = ["rule!(", " by(", "(by("]
        .into_iter()
        .flat_map(|opening| text.split(opening).skip(1));
    let names: Vec<&str> = calls.filter_map(|call| call.split('"').nth(1)).collect();
    let fired = FIRED.take();
    let rare: Vec<_> = names
        .iter()
        .map(|name| (name, fired.get(name).copied().unwrap_or(0)))
        .filter(|&(_, count)| count < 10)
        .collect();
    assert!(rare.is_empty(), "rules that hardly fired: {rare:?}");
    assert_eq!(names.len(), fired.len(), "each rule has a name of its own");
}

/// Random tests of equality are seldom true, so each pair that algebra could confuse is asked.
#[test]
fn algebra_equates_only_what_is_equal() {
    let arithmetic = ["add", "sub", "mul", "mul", "mul", "udiv", "urem", "not"].map(|name| {
        OPERATORS
            .iter()
            .find(|operator| operator.name == name)
            .unwrap()
    });
    let mut proved = 0;
    for seed in seeds(400) {
        let mut pool = Pool::new(if seed % 2 == 0 { &[2, 2, 2] } else { &[4, 2] }, seed);
        for _ in 0..24 {
            let a = pool.pick(None);
            let width = pool.items[a].width;
            let (b, low) = (pool.pick(Some(width)), pool.below(2) * (width / 2));
            match pool.below(12) as usize {
                8 | 9 if width > 2 => pool.extract(a, low, width / 2),
                10 if width < 8 && low == 0 => pool.sext(a, 2 * width),
                8.. if width < 8 => pool.zext(a, 2 * width),
                choice => pool.apply(arithmetic[choice % 8], a, b),
            };
        }
        for (index, a) in pool.items.iter().enumerate() {
            for b in pool.items[..index]
                .iter()
                .filter(|b| b.width == a.width && b.term != a.term)
            {
                if pool.terms.are_one_polynomial(a.term, b.term, false) {
                    assert_eq!(a.column, b.column, "item {index} of {:?}", pool.log);
                    proved += 1;
                }
            }
        }
    }
    assert!(proved > 50, "only {proved} were proved");
}

#[test]
fn rules_hold_at_real_widths() {
    let shapes: [&[u32]; 5] = [
        &[8, 32, 1],
        &[64, 64, 8],
        &[32, 16, 16, 1],
        &[128, 64],
        &[64, 1, 1],
    ];
    for seed in seeds(250) {
        explore(shapes[seed as usize % shapes.len()], seed, 50);
    }
}
