//! Harnesses for functions of two bytes, written in LLVM IR.

use std::sync::Arc;
use std::time::Duration;
use veq_bmc::{Outcome, Settings};
use veq_core::work::Budget;
use veq_core::*;
use veq_ir::{Module, Origin, Program};

const PRELUDE: &str = r#"
declare i64 @veq_part(i64, i64)
declare void @veq_read(i64, ptr, i64)
declare void @veq_write(i64, ptr, i64)
declare void @veq_stage(i32)
declare void @_ZN4core9panicking5panic17h0123456789abcdefE() noreturn
declare void @llvm.assume(i1)
declare i8 @elsewhere()
@weak = extern_weak global i8

define void @panic() {
  call void @_ZN4core9panicking5panic17h0123456789abcdefE()
  unreachable
}

define i8 @argument(i64 %in, i64 %index) {
  %slot = alloca i8
  %at = call i64 @veq_part(i64 %in, i64 %index)
  call void @veq_read(i64 %at, ptr %slot, i64 1)
  %value = load i8, ptr %slot
  ret i8 %value
}
"#;

/// An entry point whose `body` sees `%a` and `%b`, and returns an `i8`.
fn entry(name: &str, stage: u32, body: &str, ending: &str) -> String {
    format!(
        "define i8 @{name}.body(i8 %a, i8 %b) {{
start:
{body}
}}

define i64 @{name}(i32 %request, ptr %receiver, i64 %in, i64 %out) {{
  %slot = alloca i8
  %a = call i8 @argument(i64 %in, i64 0)
  %b = call i8 @argument(i64 %in, i64 1)
  call void @veq_stage(i32 {stage})
  %result = call i8 @{name}.body(i8 %a, i8 %b)
  {ending}
}}
"
    )
}

/// Two function bodies, and the clauses of their precondition.
#[derive(Clone)]
pub struct Pair {
    pub bodies: [String; 2],
    /// Each clause's body, and whether it is costly.
    pub clauses: Vec<(&'static str, bool)>,
    /// The stage in which the bodies run.
    pub stage: u32,
}

pub fn pair(old: &str, new: &str) -> Pair {
    Pair {
        bodies: [old.into(), new.into()],
        clauses: Vec::new(),
        stage: 1,
    }
}

pub fn case(a: u8, b: u8) -> Case {
    let arguments = [a, b].map(|byte| Value::Scalar(byte.into())).into();
    Case {
        receiver: None,
        steps: vec![Step { call: 0, arguments }],
    }
}

pub fn budget() -> Budget {
    Budget::new(Duration::from_secs(120).into(), Cancel::default())
}

impl Pair {
    pub fn given(mut self, clause: &'static str, costly: bool) -> Pair {
        self.clauses.push((clause, costly));
        self
    }

    pub fn harness(&self) -> Harness {
        let mut shapes = Shapes::default();
        let byte = shapes.add(Shape::Integer {
            bits: 8,
            signed: false,
            nonzero: false,
        });
        let fields = vec![
            Field {
                name: String::new(),
                private: false,
                shape: byte
            };
            2
        ];
        let input = shapes.add(Shape::Record {
            name: String::new(),
            style: Style::Tuple,
            fields,
        });
        let clause = |(index, &(_, costly))| Clause {
            text: format!("clause {index}"),
            entry: Ok(format!("clause{index}")),
            uses_receiver: false,
            uses: vec![0, 1],
            costly,
            promised_by: Vec::new(),
        };
        let clauses = self.clauses.iter().enumerate().map(clause).collect();
        let call = Call {
            name: "f".into(),
            entry: "f".into(),
            parameters: vec!["a".into(), "b".into()],
            input,
            output: byte,
            mutates: false,
            clauses,
        };
        Harness {
            name: "f".into(),
            shapes,
            receiver: None,
            calls: vec![call],
            sequences: false,
            prints: false,
            hash_seeds: false,
            claim: None,
        }
    }

    pub fn program(&self, side: Side) -> Program {
        program(&self.bodies[side as usize], self.stage, &self.clauses)
    }

    pub fn check(&self) -> Evidence {
        self.check_with(&Settings::default(), &budget())
    }

    pub fn check_with(&self, settings: &Settings, budget: &Budget) -> Evidence {
        self.check_against(&mut self.clone(), settings, budget)
    }

    pub fn check_against(
        &self,
        replay: &mut dyn Replay,
        settings: &Settings,
        budget: &Budget,
    ) -> Evidence {
        let [old, new] = Side::BOTH.map(|side| self.program(side));
        veq_bmc::check(
            &self.harness(),
            [&old, &new],
            settings,
            &Default::default(),
            replay,
            budget,
        )
        .evidence
    }
}

/// The concrete machine stands in for compiled code.
impl Replay for Pair {
    fn replay(&mut self, case: &Case, budget: &Budget) -> Replayed {
        let harness = self.harness();
        let run =
            |body: &str, stage| veq_bmc::run(&harness, &program(body, stage, &[]), case, budget);
        if let Some(clause) = self
            .clauses
            .iter()
            .position(|(body, _)| returned(&run(body, 1)) == Some(0))
        {
            return Replayed::Excluded { step: 0, clause };
        }
        match self.bodies.each_ref().map(|body| run(body, self.stage)) {
            [old, new] if old == new => Replayed::Same,
            [old, Outcome::Repeats] => Replayed::Unfinished {
                side: Side::New,
                other: format!("{old:?}"),
            },
            outcomes => Replayed::Different(Counterexample {
                case: case.clone(),
                input: harness.show_input(case),
                outcomes: outcomes.map(|outcome| format!("{outcome:?}")),
                detail: None,
            }),
        }
    }
}

pub fn returned(outcome: &Outcome) -> Option<u8> {
    let Outcome::Returned(steps) = outcome else {
        return None;
    };
    let Value::Scalar(value) = steps[0].output else {
        return None;
    };
    Some(value as u8)
}

fn program(body: &str, stage: u32, clauses: &[(&str, bool)]) -> Program {
    let write = "store i8 %result, ptr %slot\n  call void @veq_write(i64 %out, ptr %slot, i64 1)\n  ret i64 0";
    let mut text = PRELUDE.to_string() + &entry("f", stage, body, write);
    for (index, (clause, _)) in clauses.iter().enumerate() {
        text += &entry(
            &format!("clause{index}"),
            1,
            clause,
            "%holds = zext i8 %result to i64\n  ret i64 %holds",
        );
    }
    let module = Module::from_text("test.ll", text.replace("; ", "\n  ")).unwrap();
    Program::new([(Arc::new(module), Origin::User)])
}
