//! The float helpers against the machine, both on constants and as terms under a model.

use veq_terms::{FloatOp, Model, Term, Terms};

fn noise(seed: u64) -> u64 {
    (0..3).fold(seed, |value, _| {
        (value ^ (value >> 29))
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
    })
}

/// Integers at and beside every power of two and every kind of tie.
fn integers() -> Vec<u128> {
    let ties = [
        1,
        0x100_0001,
        0x100_0003,
        0x1ff_ffff,
        0x20_0000_0000_0001,
        0x3f_ffff_ffff_ffff,
    ];
    let edges = (0..128)
        .flat_map(|shift| ties.map(|tie: u128| tie << shift))
        .flat_map(|edge| [edge.wrapping_sub(1), edge, edge + 1, edge.wrapping_neg()]);
    edges
        .chain(
            (0..300).map(|seed| {
                (u128::from(noise(seed)) << 64 | u128::from(noise(!seed))) >> (seed % 128)
            }),
        )
        .collect()
}

/// Floats with each exponent that matters to a conversion, and fractions that round every way.
fn floats(width: u32) -> Vec<u128> {
    let (fraction, bias) = if width == 32 {
        (23, 127i64)
    } else {
        (52, 1023)
    };
    let exponents = (-153..-122)
        .chain(-2..66)
        .chain(125..131)
        .map(|power| power + bias)
        .chain([0, 1, 2 * bias, 2 * bias + 1]);
    let mut all = Vec::new();
    for exponent in exponents
        .filter(|exponent| (0..=2 * bias + 1).contains(exponent))
        .map(|exponent| exponent as u64)
    {
        let tie = 1 << (noise(exponent) % fraction);
        for bits in [
            0,
            1,
            u64::MAX,
            1 << 28,
            3 << 28,
            (1 << 28) + 1,
            1 << (fraction - 1),
            tie,
            3 * tie,
            noise(exponent),
        ] {
            let magnitude = u128::from(exponent << fraction | bits & ((1 << fraction) - 1));
            all.extend([magnitude, magnitude | 1 << (width - 1)]);
        }
    }
    all
}

#[track_caller]
fn check(
    width: u32,
    inputs: &[[u128; 2]],
    build: impl Fn(&mut Terms, Term, Term) -> Term,
    expected: impl Fn(u128, u128) -> u128,
) {
    let mut terms = Terms::new();
    let (a, b) = (terms.var("a", width), terms.var("b", width));
    let symbolic = build(&mut terms, a, b);
    for &[x, y] in inputs {
        let mut model = Model::new();
        model.set(a, x);
        model.set(b, y);
        let expected = expected(x, y) & (u128::MAX >> (128 - terms.width(symbolic)));
        assert_eq!(
            model.eval(&terms, symbolic),
            expected,
            "on {x:#x} and {y:#x}"
        );
        let (a, b) = (terms.constant(width, x), terms.constant(width, y));
        let folded = build(&mut terms, a, b);
        assert_eq!(
            terms.as_const(folded),
            Some(expected),
            "folding {x:#x} and {y:#x}"
        );
    }
}

/// One NaN for all, where Rust leaves the choice open.
fn any_nan(terms: &mut Terms, float: Term) -> Term {
    let (is_nan, ones) = (terms.float_is_nan(float), terms.ones(terms.width(float)));
    terms.ite(is_nan, ones, float)
}

macro_rules! suite {
    ($name:ident, $float:ty, $other:ty, $width:literal) => {
        #[test]
        fn $name() {
            let float = |bits: u128| <$float>::from_bits(bits as _);
            let bits = |value: $float| u128::from(value.to_bits());
            let plain = |value: $float| if value.is_nan() { u128::MAX } else { bits(value) };
            let all = floats($width);
            let singles: Vec<_> = all.iter().map(|&x| [x, 0]).collect();
            let special = [0.0, 1.0, 4.0, <$float>::MIN_POSITIVE, <$float>::MAX, <$float>::INFINITY, <$float>::NAN];
            let special: Vec<u128> = special.into_iter().flat_map(|x| [bits(x), bits(-x)]).collect();
            let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();
            pairs.extend(all.iter().flat_map(|&x| [[x, x ^ 1], [x, all[noise(x as u64) as usize % all.len()]]]));

            check($width, &singles, |t, a, _| t.float_is_nan(a), |x, _| float(x).is_nan().into());
            check($width, &singles, |t, a, _| t.float_is_finite(a), |x, _| float(x).is_finite().into());
            check($width, &singles, |t, a, _| t.float_neg(a), |x, _| bits(-float(x)));
            check($width, &singles, |t, a, _| t.float_abs(a), |x, _| bits(float(x).abs()));
            check($width, &pairs, Terms::float_copysign, |x, y| bits(float(x).copysign(float(y))));
            check($width, &pairs, Terms::float_eq, |x, y| (float(x) == float(y)).into());
            check($width, &pairs, Terms::float_lt, |x, y| (float(x) < float(y)).into());
            check($width, &pairs, Terms::float_le, |x, y| (float(x) <= float(y)).into());
            let extreme = |x, y, value: $float| if float(x) == float(y) { x } else if value.is_nan() { y } else { bits(value) };
            let quiet = |x| if float(x).is_nan() { <$float>::NAN } else { float(x) };
            check($width, &pairs, Terms::float_minnum, |x, y| extreme(x, y, quiet(x).min(quiet(y))));
            check($width, &pairs, Terms::float_maxnum, |x, y| extreme(x, y, quiet(x).max(quiet(y))));

            let resize = |t: &mut Terms, a, _| {
                let resized = t.float_resize(a, 96 - $width);
                any_nan(t, resized)
            };
            check($width, &singles, resize, |x, _| if float(x).is_nan() { u128::MAX } else { (float(x) as $other).to_bits().into() });

            let arithmetic: [(FloatOp, fn($float, $float) -> $float); 5] = [(FloatOp::Add, |a, b| a + b), (FloatOp::Sub, |a, b| a - b), (FloatOp::Mul, |a, b| a * b), (FloatOp::Div, |a, b| a / b), (FloatOp::Rem, |a, b| a % b)];
            for (op, compute) in arithmetic {
                let build = |t: &mut Terms, a, b| {
                    let result = t.float_arithmetic(op, &[a, b]);
                    any_nan(t, result)
                };
                check($width, &pairs, build, |x, y| plain(compute(float(x), float(y))));
            }
            for &divisor in all.iter().filter(|&&divisor| divisor.trailing_zeros() >= 22).step_by(7).chain(&special) {
                let divide = |t: &mut Terms, a, _| {
                    let divisor = t.constant($width, divisor);
                    let quotient = t.float_arithmetic(FloatOp::Div, &[a, divisor]);
                    any_nan(t, quotient)
                };
                check($width, &pairs[..400], divide, |x, _| plain(float(x) / float(divisor)));
            }

            let whole: Vec<_> = integers().into_iter().map(|x| [x, 0]).collect();
            suite!(@casts $float, $width, singles, whole, u8 i8 u32 i32 u64 i64 u128 i128);
        }
    };
    (@casts $float:ty, $width:literal, $floats:ident, $integers:ident, $($integer:ty)*) => {$(
        let (signed, width) = (<$integer>::MIN != 0, <$integer>::BITS);
        check($width, &$floats, |t, a, _| t.float_to_int(a, signed, width), |x, _| <$float>::from_bits(x as _) as $integer as u128);
        check(width, &$integers, |t, a, _| t.int_to_float(a, signed, $width), |x, _| (x as $integer as $float).to_bits().into());
    )*};
}

suite!(single_precision, f32, f64, 32);
suite!(double_precision, f64, f32, 64);

#[test]
fn equal_arithmetic_is_one_term() {
    let mut terms = Terms::new();
    let (a, b) = (terms.var("a", 32), terms.var("b", 32));
    let [four, quarter] = [4f32, 0.25].map(|value| terms.constant(32, value.to_bits().into()));
    let mut of = |op, a, b| terms.float_arithmetic(op, &[a, b]);
    assert_eq!(of(FloatOp::Add, a, b), of(FloatOp::Add, b, a));
    assert_eq!(of(FloatOp::Div, a, four), of(FloatOp::Mul, quarter, a));
    assert_ne!(of(FloatOp::Sub, a, b), of(FloatOp::Sub, b, a));
}
