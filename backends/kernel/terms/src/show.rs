//! Writes terms for people, much as Rust would. Changes of width are left out.

use crate::arena::{Node, Op, Term, Terms};
use crate::value::signed;

/// Below this depth a term is written as `..`.
const MAX_DEPTH: u32 = 9;

/// How tightly a piece of text binds, the loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Or,
    And,
    Comparison,
    Bits,
    Sum,
    Product,
    Atom,
}

struct Writer<'a> {
    terms: &'a Terms,
    name: &'a dyn Fn(Term) -> Option<String>,
}

impl Terms {
    /// A term as text. `name` may give the text of a variable or an application.
    pub fn show(&self, term: Term, name: &dyn Fn(Term) -> Option<String>) -> String {
        Writer { terms: self, name }.write(term, MAX_DEPTH).0
    }
}

impl Writer<'_> {
    fn write(&self, term: Term, depth: u32) -> (String, Level) {
        let (terms, width) = (self.terms, self.terms.width(term));
        let Some(depth) = depth.checked_sub(1) else {
            return ("..".into(), Level::Atom);
        };
        let operand = |term, level| self.within(self.write(term, depth), level);
        let infix = |a, sign: &str, b, level| {
            let right = if sign == "-" || level == Level::Product {
                Level::Atom
            } else {
                level
            };
            (
                format!("{} {sign} {}", operand(a, level), operand(b, right)),
                level,
            )
        };
        let is_zero = |term| terms.as_const(term) == Some(0);
        let power = |exponent: u32| 1u128.checked_shl(exponent).unwrap_or(0);
        let text = match terms.node(term) {
            Node::Const if width == 1 => (term == Term::TRUE).to_string(),
            Node::Const => {
                let value = terms.as_wide_const(term).unwrap_or_default();
                match signed(value, width) {
                    negative if width > 8 && negative < 0 && negative > -4096 => {
                        negative.to_string()
                    }
                    _ => value.to_string(),
                }
            }
            Node::Var(_) | Node::Apply(..) => (self.name)(term).unwrap_or_else(|| {
                let arguments = terms
                    .arguments(term)
                    .iter()
                    .map(|&term| operand(term, Level::Or));
                let label = terms.label(term).unwrap_or_default();
                match Vec::from_iter(arguments).join(", ") {
                    arguments if arguments.is_empty() => label.into(),
                    arguments => format!("{label}({arguments})"),
                }
            }),
            Node::Not(inner) => return self.negation(inner, depth),
            Node::Binary(op, a, b) => {
                let (sign, level) = match op {
                    Op::And if width == 1 => ("&&", Level::And),
                    Op::Xor if width == 1 => ("!=", Level::Comparison),
                    Op::And => ("&", Level::Bits),
                    Op::Xor => ("^", Level::Bits),
                    Op::Shl => ("<<", Level::Bits),
                    Op::Lshr | Op::Ashr => (">>", Level::Bits),
                    Op::Add => ("+", Level::Sum),
                    Op::Sub => ("-", Level::Sum),
                    Op::Mul => ("*", Level::Product),
                    Op::Udiv => ("/", Level::Product),
                    Op::Urem => ("%", Level::Product),
                    Op::Eq => ("==", Level::Comparison),
                    Op::Ult | Op::Slt => ("<", Level::Comparison),
                };
                let (text, level) = infix(a, sign, b, level);
                return (text.replace("+ -", "- "), level);
            }
            Node::Ite(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|term| operand(term, Level::Or));
                format!("if {condition} {{ {a} }} else {{ {b} }}")
            }
            Node::Extract(source, 0, bits) if bits < 8 => {
                return (
                    format!("{} % {}", operand(source, Level::Product), power(bits)),
                    Level::Product,
                );
            }
            Node::Extract(source, 0, _) | Node::Sext(source, _) => {
                return self.write(source, depth + 1);
            }
            Node::Extract(source, low, _) => {
                return (
                    format!("{} / {}", operand(source, Level::Product), power(low)),
                    Level::Product,
                );
            }
            Node::Concat(high, low) if is_zero(high) => return self.write(low, depth + 1),
            Node::Concat(high, low) => {
                let scaled = format!(
                    "{} * {}",
                    operand(high, Level::Product),
                    power(terms.width(low))
                );
                return match is_zero(low) {
                    true => (scaled, Level::Product),
                    false => (
                        format!("{scaled} + {}", operand(low, Level::Product)),
                        Level::Sum,
                    ),
                };
            }
            Node::Lookup(_, index, _) => format!("table[{}]", operand(index, Level::Or)),
        };
        (text, Level::Atom)
    }

    fn negation(&self, term: Term, depth: u32) -> (String, Level) {
        let operand = |term| self.within(self.write(term, depth), Level::Bits);
        let compare = |a, sign: &str, b| {
            (
                format!("{} {sign} {}", operand(a), operand(b)),
                Level::Comparison,
            )
        };
        match self.terms.node(term) {
            Node::Not(inner) => self.write(inner, depth),
            Node::Binary(Op::Eq, a, b) => compare(a, "!=", b),
            Node::Binary(Op::Ult | Op::Slt, a, b) => compare(b, "<=", a),
            Node::Binary(Op::Xor, a, b) if self.terms.width(term) == 1 => compare(a, "==", b),
            Node::Binary(Op::And, a, b) if self.terms.width(term) == 1 && depth > 0 => {
                let [a, b] = [a, b].map(|term| self.negation(term, depth - 1).0);
                (format!("{a} || {b}"), Level::Or)
            }
            _ => (
                format!("!{}", self.within(self.write(term, depth), Level::Atom)),
                Level::Atom,
            ),
        }
    }

    fn within(&self, (text, own): (String, Level), level: Level) -> String {
        if own < level || (own == level && level == Level::Bits) {
            format!("({text})")
        } else {
            text
        }
    }
}
