//! What a harness may rely on in the maths library, whose precision Rust leaves open.

use veq_terms::{Term, Terms};

/// How many floats a result may lie from this machine's. Good libraries differ by one or two.
const TOLERANCE: usize = 16;

/// What is taken to hold of the `result` of a function, which is named as in LLVM.
pub fn fact(terms: &mut Terms, name: &str, arguments: &[Term], result: Term) -> Term {
    let (x, width) = (arguments[0], terms.width(result));
    let values: Option<Vec<u128>> = arguments.iter().map(|&it| terms.as_const(it)).collect();
    if let Some(ends) = values.and_then(|values| neighbourhood(name, width, &values)) {
        let ends = ends.map(|bits| terms.constant(width, bits));
        return lies_between(terms, result, ends);
    }
    let [minus_one, zero, one, infinity] = [-1.0, 0.0, 1.0, f32::INFINITY].map(|value: f32| {
        let single = terms.constant(32, value.to_bits().into());
        terms.float_resize(single, width)
    });
    let is_number = terms.float_eq(x, x);
    let (applies, ends) = match (name, arguments) {
        ("sin" | "cos", _) => (terms.float_is_finite(x), [minus_one, one]),
        ("exp" | "exp2", _) => (is_number, [zero, infinity]),
        ("pow", &[_, power]) => {
            let both = [terms.float_lt(zero, x), terms.float_eq(power, power)];
            (terms.all(both), [zero, infinity])
        }
        ("powi", &[_, power]) => {
            let is_odd = terms.extract(power, 0, 1);
            (terms.ite(is_odd, Term::FALSE, is_number), [zero, infinity])
        }
        _ => return Term::TRUE,
    };
    let holds = lies_between(terms, result, ends);
    terms.implies(applies, holds)
}

fn lies_between(terms: &mut Terms, float: Term, [low, high]: [Term; 2]) -> Term {
    let both = [terms.float_le(low, float), terms.float_le(float, high)];
    terms.all(both)
}

/// The least and the greatest result that is allowed on constants, unless it is a NaN.
fn neighbourhood(name: &str, width: u32, values: &[u128]) -> Option<[u128; 2]> {
    macro_rules! compute {
        ($float:ty) => {{
            let x = <$float>::from_bits(values[0] as _);
            let result = match (name, values) {
                ("exp", _) => x.exp(),
                ("exp2", _) => x.exp2(),
                ("log", _) => x.ln(),
                ("log2", _) => x.log2(),
                ("log10", _) => x.log10(),
                ("sin", _) => x.sin(),
                ("cos", _) => x.cos(),
                ("pow", &[_, power]) => x.powf(<$float>::from_bits(power as _)),
                _ => return None,
            };
            // C fixes these results.
            let is_exact = x == 0.0 || x == 1.0 && (name == "pow" || name.starts_with("log"));
            let steps = if is_exact { 0 } else { TOLERANCE };
            let end = |step: fn($float) -> $float| (0..steps).fold(result, |it, _| step(it));
            let ends = [end(<$float>::next_down), end(<$float>::next_up)];
            (!result.is_nan()).then(|| ends.map(|end| end.to_bits().into()))
        }};
    }
    if width == 32 {
        compute!(f32)
    } else {
        compute!(f64)
    }
}
