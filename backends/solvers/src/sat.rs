//! CaDiCaL, given the clauses of a graph's gates as they are needed.

use crate::circuit::{Cone, Graph, Lit};
use crate::{Limit, Reason, Statistics};
use cadical_sys::{CaDiCal, Status, Terminator};
use rustc_hash::{FxHashMap, FxHashSet};
use veq_core::work::prover::{SAT_CACHE, Unit};
use veq_core::work::{Budget, Work};

/// Rough costs in CaDiCaL, with watches and the tables of its simplifiers.
const VARIABLE_BYTES: usize = 256;
const CLAUSE_BYTES: usize = 96;
const LEARNED_BYTES: usize = 256;

/// These make up for rounding in the limit on ticks.
const SPARE_TICKS: u64 = 16;

/// What a bounded attempt on a query came to.
pub(crate) enum Outcome {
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
pub(crate) struct Allowance<'a> {
    pub limit: Limit<'a>,
    pub conflicts: u64,
    pub statistics: &'a mut Statistics,
}

/// Until something is asserted it holds only definitions of gates, and serves any query.
pub(crate) struct Sat {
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
        allowance: &mut Allowance,
    ) -> Result<Outcome, Reason> {
        let limit = allowance.limit.less_memory(graph.memory_bytes());
        self.encode(graph, assumptions, &limit)?;
        limit.check_with_memory(self.memory_bytes())?;
        if allowance.conflicts == 0 {
            return Err(Reason::Conflicts);
        }
        for &lit in assumptions {
            self.solver.assume(literal(&self.variables, lit));
        }
        self.solver.limit(
            "conflicts",
            conflicts.min(allowance.conflicts).min(i32::MAX as u64) as i32,
        );
        // CaDiCaL's counters cannot be read while it runs, so it gets a limit of its own on ticks.
        let affordable = limit.remaining().ratio(least_tick_cost(self.gates()));
        let tick_limit = i32::try_from(affordable.saturating_add(SPARE_TICKS)).unwrap_or(-1);
        self.solver.limit("ticks", tick_limit);
        let conflicts_before = self.statistic("conflicts");
        let ticks_before = self.statistic("ticks");
        if let Some(budget) = limit.budget {
            self.solver.connect_terminator(Watch(budget.clone()));
        }
        let status = self.solver.solve();
        self.solver.disconnect_terminator();

        let spent = self.statistic("conflicts") - conflicts_before;
        limit.count(Unit::SatVariable, self.gates());
        let ticks = self.statistic("ticks") - ticks_before;
        limit.count(Unit::SatTick, ticks);
        limit.count(Unit::SatMiss, SAT_CACHE.misses(ticks, self.gates()));
        limit.count(Unit::SatConflict, spent);
        allowance.conflicts = allowance.conflicts.saturating_sub(spent as u64);
        allowance.statistics.conflicts += spent as u64;
        allowance.statistics.solver_calls += 1;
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

    fn statistic(&self, name: &str) -> usize {
        self.solver.get_statistic_value(name) as usize
    }

    fn encode(&mut self, graph: &Graph, roots: &[Lit], limit: &Limit) -> Result<(), Reason> {
        if self.variables.is_empty() {
            limit.count(Unit::SatSolver, 1);
        }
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
                limit.count(Unit::SatClause, 1);
            });
            if self.gates().is_multiple_of(1 << 10) {
                limit.check_with_memory(self.memory_bytes())?;
            }
        }
        Ok(())
    }
}

/// It is rounded down, so that CaDiCaL reaches its limit on ticks only once the budget is spent.
fn least_tick_cost(variables: usize) -> Work {
    const TICKS: usize = 1024;
    let misses = SAT_CACHE.misses(TICKS, variables) as u64;
    Unit::SatTick.cost() + Unit::SatMiss.cost() * misses / TICKS as u64
}

fn literal(variables: &FxHashMap<usize, i32>, lit: Lit) -> i32 {
    let variable = variables[&lit.node()];
    if lit.is_negated() {
        -variable
    } else {
        variable
    }
}

struct Watch(Budget);

impl Terminator for Watch {
    fn terminated(&mut self) -> bool {
        self.0.count(Unit::SatPoll, 1);
        self.0.cancel.is_cancelled() || self.0.remaining() == Work::ZERO
    }
}
