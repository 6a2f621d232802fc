//! A query as DIMACS CNF.

use super::embedded::congruence;
use super::{Limit, Reason};
use crate::arena::{Node, Term, Terms};
use crate::circuit::{Blaster, Cone, Lit};
use rustc_hash::FxHashMap;

impl Terms {
    /// Clauses that are satisfiable exactly when the boolean `assumptions` can all hold.
    pub fn to_dimacs(&self, assumptions: &[Term], limit: &Limit) -> Result<String, Reason> {
        let (mut blaster, mut roots) = (Blaster::default(), Vec::new());
        for &assumption in assumptions {
            roots.extend(blaster.blast(self, assumption, limit)?);
        }
        let mut applications = FxHashMap::<u32, Vec<Term>>::default();
        for term in self.reachable(assumptions, |_| false) {
            let Node::Apply(function, _) = self.node(term) else {
                continue;
            };
            let earlier = applications.entry(function).or_default();
            roots.extend(
                earlier
                    .iter()
                    .map(|&other| congruence(&mut blaster, self, other, term)),
            );
            earlier.push(term);
            limit.check_with_memory(blaster.memory_bytes())?;
        }
        let cone = Cone::new(&blaster.graph, &roots, limit)?;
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
}
