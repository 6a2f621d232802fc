//! A query as an SMT-LIB 2 script. Every name in it is made here, so no label can break it.

use ethnum::U256;
use std::collections::BTreeSet;
use veq_terms::value::length;
use veq_terms::{Node, Op, Term, Terms};

/// A script that asks whether the boolean `assumptions` can all hold, and for which values.
pub fn to_smtlib(terms: &Terms, assumptions: &[Term]) -> String {
    let (mut body, mut functions, mut leaves) = (Vec::new(), BTreeSet::new(), Vec::new());
    for term in terms.subterms(assumptions, |_| false) {
        let name = symbol(terms, term);
        let label = terms.var_name(term).map_or(String::new(), |label| {
            format!(" ; {}", label.escape_default())
        });
        body.push(format!(
            "(declare-fun {name} () {}){label}",
            sort(terms.width(term))
        ));
        body.extend(
            definition(terms, term).map(|definition| format!("(assert (= {name} {definition}))")),
        );
        if let Node::Apply(function, _) = terms.node(term) {
            functions.insert(function);
        }
        if is_leaf(terms, term) {
            leaves.push(name);
        }
    }
    let logic = if functions.is_empty() {
        "QF_BV"
    } else {
        "QF_UFBV"
    };
    let mut lines = vec![
        "(set-option :produce-models true)".into(),
        format!("(set-logic {logic})"),
    ];
    for id in functions {
        let function = terms.function(id);
        let parameters: Vec<String> = function
            .parameters
            .iter()
            .map(|&width| sort(width))
            .collect();
        let label = function.name.escape_default();
        lines.push(format!(
            "(declare-fun f{id} ({}) {}) ; {label}",
            parameters.join(" "),
            sort(function.width)
        ));
    }
    lines.extend(body);
    lines.extend(
        assumptions
            .iter()
            .map(|&term| format!("(assert (= {} #b1))", symbol(terms, term))),
    );
    lines.push("(check-sat)".into());
    lines.extend((!leaves.is_empty()).then(|| format!("(get-value ({}))", leaves.join(" "))));
    lines.join("\n") + "\n(exit)\n"
}

/// Whether a model chooses the term's value.
pub(crate) fn is_leaf(terms: &Terms, term: Term) -> bool {
    matches!(terms.node(term), Node::Var(_) | Node::Apply(..))
}

pub(crate) fn symbol(terms: &Terms, term: Term) -> String {
    match terms.as_wide_const(term) {
        Some(value) => literal(value, terms.width(term)),
        None => format!("t{}", term.index().unwrap_or_default()),
    }
}

fn definition(terms: &Terms, term: Term) -> Option<String> {
    let mut operands = String::new();
    terms.for_operands(term, |operand| {
        operands += &format!(" {}", symbol(terms, operand))
    });
    Some(match terms.node(term) {
        Node::Const | Node::Var(_) => return None,
        Node::Not(_) => format!("(bvnot{operands})"),
        Node::Binary(op @ (Op::Eq | Op::Ult | Op::Slt), ..) => {
            format!("(ite ({}{operands}) #b1 #b0)", operator(op))
        }
        Node::Binary(op, ..) => format!("({}{operands})", operator(op)),
        Node::Ite(c, a, b) => format!(
            "(ite (= {} #b1) {} {})",
            symbol(terms, c),
            symbol(terms, a),
            symbol(terms, b)
        ),
        Node::Extract(_, low, width) => {
            format!("((_ extract {} {low}){operands})", low + width - 1)
        }
        Node::Concat(..) => format!("(concat{operands})"),
        Node::Sext(a, width) => {
            format!("((_ sign_extend {}){operands})", width - terms.width(a))
        }
        Node::Apply(function, _) if operands.is_empty() => format!("f{function}"),
        Node::Apply(function, _) => format!("(f{function}{operands})"),
        Node::Lookup(table, index, width) => selection(terms, terms.table(table), index, width),
    })
}

/// A table as a balanced tree of choices on the bits of the index.
fn selection(terms: &Terms, table: &[u128], index: Term, width: u32) -> String {
    let (name, zero) = (symbol(terms, index), literal(U256::ZERO, width));
    let used = length(U256::from(table.len() as u64)).min(terms.width(index));
    let mut level: Vec<String> = table
        .iter()
        .map(|&entry| literal(entry.into(), width))
        .collect();
    for bit in 0..used {
        let choose = |pair: &[String]| {
            format!(
                "(ite (= ((_ extract {bit} {bit}) {name}) #b1) {} {})",
                pair.get(1).unwrap_or(&zero),
                pair[0]
            )
        };
        level = level.chunks(2).map(choose).collect();
    }
    let tree = level.first().unwrap_or(&zero);
    let greatest = literal(veq_terms::value::mask(used), terms.width(index));
    format!("(ite (bvule {name} {greatest}) {tree} {zero})")
}

fn sort(width: u32) -> String {
    format!("(_ BitVec {width})")
}

fn literal(value: U256, width: u32) -> String {
    format!("(_ bv{value} {width})")
}

fn operator(op: Op) -> &'static str {
    match op {
        Op::And => "bvand",
        Op::Xor => "bvxor",
        Op::Add => "bvadd",
        Op::Sub => "bvsub",
        Op::Mul => "bvmul",
        Op::Udiv => "bvudiv",
        Op::Urem => "bvurem",
        Op::Shl => "bvshl",
        Op::Lshr => "bvlshr",
        Op::Ashr => "bvashr",
        Op::Eq => "=",
        Op::Ult => "bvult",
        Op::Slt => "bvslt",
    }
}
