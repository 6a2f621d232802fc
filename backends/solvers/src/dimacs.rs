//! A query as DIMACS CNF.

use crate::circuit::{Blaster, Cone, Lit};
use crate::{Limit, Reason};
use rustc_hash::FxHashMap;
use veq_terms::{Node, Term, Terms};

/// Clauses that are satisfiable exactly when the boolean `assumptions` can all hold.
pub fn to_dimacs(terms: &Terms, assumptions: &[Term], limit: &Limit) -> Result<String, Reason> {
    let mut blaster = Blaster::default();
    let mut applications = FxHashMap::<u32, Vec<Term>>::default();
    for term in terms.subterms(assumptions, |_| false) {
        let Node::Apply(function, _) = terms.node(term) else {
            continue;
        };
        let earlier = applications.entry(function).or_default();
        blaster.link(earlier.iter().map(|&older| (older, term)));
        earlier.push(term);
        limit.check_with_memory(earlier.len().pow(2) * size_of::<Term>() / 2)?;
    }
    let roots = blaster.blast(terms, assumptions, limit)?;
    let cone = Cone::new(&mut blaster.graph, &roots, limit)?;
    let (mut text, mut count) = (String::new(), 0);
    let mut emit = |clause: &[Lit]| {
        for lit in clause {
            text += &format!(
                "{}{} ",
                if lit.is_negated() { "-" } else { "" },
                lit.node() + 1
            );
        }
        text += "0\n";
        count += 1;
    };
    for (position, gate) in cone.gates.iter().enumerate() {
        gate.clauses(Lit::of(position), &mut emit);
        limit.check()?;
    }
    cone.roots.iter().for_each(|&root| emit(&[root]));
    Ok(format!("p cnf {} {count}\n{text}", cone.gates.len()))
}
