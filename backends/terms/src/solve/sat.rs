//! CaDiCaL, given the clauses of a graph's gates as they are needed.

use super::{Limit, Reason, Statistics};
use crate::circuit::{Cone, Graph, Lit};
use cadical_sys::{CaDiCal, Status, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};

/// Rough costs in CaDiCaL, with watches and the tables of its simplifiers.
const VARIABLE_BYTES: usize = 256;
const CLAUSE_BYTES: usize = 96;
const LEARNED_BYTES: usize = 256;

/// What a bounded attempt on a query came to.
pub(super) enum Outcome {
    /// The graph's inputs that are 1.
    Sat(FxHashSet<usize>),
    Unsat,
    Open,
}

impl Outcome {
    /// The model in which the chosen inputs of a cone are 1.
    pub fn sat(cone: &Cone, mut is_one: impl FnMut(usize) -> bool) -> Outcome {
        Outcome::Sat(
            cone.inputs
                .iter()
                .filter(|&&input| is_one(input))
                .map(|&input| cone.nodes[input])
                .collect(),
        )
    }
}

/// One query's limit, and what is left of its conflicts.
pub(super) struct Budget<'a> {
    pub limit: Limit<'a>,
    pub conflicts: u64,
    pub statistics: &'a mut Statistics,
}

/// Until something is asserted it holds only definitions of gates, and serves any query.
pub(super) struct Sat {
    solver: CaDiCal,
    variables: FxHashMap<usize, i32>,
    clauses: usize,
}

impl Sat {
    pub fn new() -> Self {
        let mut solver = CaDiCal::new();
        // Lucky phases cost several passes over all clauses in each call, and simulation came first.
        solver.set("lucky", 0);
        // Profiling reads the process's clock, a system call, several times in each call.
        solver.set("profile", 0);
        solver.set("terminateint", 2);
        Self {
            solver,
            variables: FxHashMap::default(),
            clauses: 0,
        }
    }

    /// Whether the solver is mostly about other gates, through all of which it would propagate.
    pub fn dwarfs(&self, cone: &Cone) -> bool {
        self.gates() > 2 * cone.gates.len() + 500
    }

    /// Makes literals true for good.
    pub fn assert(&mut self, graph: &Graph, facts: &[Lit], limit: &Limit) -> Result<(), Reason> {
        self.encode(graph, facts, &limit.less_memory(graph.memory_bytes()))?;
        facts
            .iter()
            .for_each(|&fact| self.solver.clause1(literal(&self.variables, fact)));
        Ok(())
    }

    pub fn gates(&self) -> usize {
        self.variables.len()
    }

    pub fn memory_bytes(&self) -> usize {
        self.gates() * VARIABLE_BYTES
            + self.clauses * CLAUSE_BYTES
            + self.solver.redundant() as usize * LEARNED_BYTES
    }

    /// Looks for values of the cone's inputs that make the assumptions true.
    pub fn solve(
        &mut self,
        graph: &Graph,
        cone: &Cone,
        assumptions: &[Lit],
        conflicts: u64,
        budget: &mut Budget,
    ) -> Result<Outcome, Reason> {
        let limit = budget.limit.less_memory(graph.memory_bytes());
        self.encode(graph, assumptions, &limit)?;
        limit.check_with_memory(self.memory_bytes())?;
        if budget.conflicts == 0 {
            return Err(Reason::Conflicts);
        }
        for &lit in assumptions {
            self.solver.assume(literal(&self.variables, lit));
        }
        self.solver.limit(
            "conflicts",
            conflicts.min(budget.conflicts).min(i32::MAX as u64) as i32,
        );
        let before = self.solver.get_statistic_value("conflicts");
        // SAFETY: the solver drops the terminator below, while the borrowed callback still lives.
        // Nothing between can unwind: the solver is ready, and a panic under C++ aborts.
        let watch = Watch(unsafe { std::mem::transmute::<Limit<'_>, Limit<'static>>(limit) });
        self.solver.connect_terminator(watch);
        let status = self.solver.solve();
        self.solver.disconnect_terminator();

        let spent = (self.solver.get_statistic_value("conflicts") - before) as u64;
        budget.conflicts = budget.conflicts.saturating_sub(spent);
        budget.statistics.conflicts += spent;
        budget.statistics.solver_calls += 1;
        match status {
            Status::SATISFIABLE => Ok(Outcome::sat(cone, |input| {
                self.variables
                    .get(&cone.nodes[input])
                    .is_some_and(|&variable| self.solver.val(variable) > 0)
            })),
            Status::UNSATISFIABLE => Ok(Outcome::Unsat),
            Status::UNKNOWN => limit.check().map(|()| Outcome::Open),
        }
    }

    fn encode(&mut self, graph: &Graph, roots: &[Lit], limit: &Limit) -> Result<(), Reason> {
        let mut pending: Vec<usize> = roots.iter().map(|root| root.node()).collect();
        while let Some(node) = pending.pop() {
            let gate = graph.gates[node];
            if self.variables.contains_key(&node) {
                continue;
            }
            if let Some(operand) = gate
                .operands()
                .iter()
                .find(|lit| !self.variables.contains_key(&lit.node()))
            {
                pending.extend([node, operand.node()]);
                continue;
            }
            self.variables.insert(node, self.gates() as i32 + 1);
            gate.clauses(Lit::of(node), |clause| {
                clause
                    .iter()
                    .for_each(|&lit| self.solver.add(literal(&self.variables, lit)));
                self.solver.add(0);
                self.clauses += 1;
            });
            if self.gates().is_multiple_of(1 << 10) {
                limit.check_with_memory(self.memory_bytes())?;
            }
        }
        Ok(())
    }
}

fn literal(variables: &FxHashMap<usize, i32>, lit: Lit) -> i32 {
    let variable = variables[&lit.node()];
    if lit.is_negated() {
        -variable
    } else {
        variable
    }
}

struct Watch(Limit<'static>);

impl Terminator for Watch {
    fn terminated(&mut self) -> bool {
        self.0.check().is_err()
    }
}
