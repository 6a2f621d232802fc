//! Compiles `side.rs`, and builds harnesses for its entry points.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use veq_core::work::{Budget, Work};
use veq_core::{Call, Cancel, Clause, Evidence, Harness, Receiver, ShapeId, Shapes};
use veq_native::{Launcher, Libraries, Settings, Target};

pub const CASES: u64 = 500;

/// The calls have no receiver unless their harness is then given to [`on_bitmap`].
pub fn harness(calls: &[(&str, &[&str], Vec<Clause>)]) -> Harness {
    let mut shapes = Shapes::default();
    let calls = calls.iter().map(|(name, parameters, clauses)| {
        let (input, output) = describe(name, &mut shapes);
        Call {
            name: name.to_string(),
            entry: name.to_string(),
            parameters: parameters.iter().map(|name| name.to_string()).collect(),
            input,
            output,
            mutates: *name == "dealloc",
            clauses: clauses.clone(),
        }
    });
    let calls: Vec<Call> = calls.collect();
    Harness {
        name: calls[0].name.clone(),
        receiver: None,
        sequences: calls.len() > 1,
        prints: calls[0].name == "prints",
        hash_seeds: ["orders", "maps"].contains(&&calls[0].name[..]),
        claim: None,
        calls,
        shapes,
    }
}

pub fn on_bitmap(mut harness: Harness) -> Harness {
    let (input, state) = describe("bitmap", &mut harness.shapes);
    harness.receiver = Some(Receiver {
        entry: "bitmap".into(),
        input: harness.shapes.part(input, 0),
        state: Some(harness.shapes.part(state, 0)),
        blames_private_fields: false,
    });
    harness
}

pub fn clause(entry: &str, uses: &[usize]) -> Clause {
    Clause {
        text: entry.into(),
        entry: Ok(entry.into()),
        uses_receiver: ["is_taken", "is_formed"].contains(&entry),
        uses: uses.to_vec(),
        costly: ["is_sorted", "is_formed"].contains(&entry),
        promised_by: Vec::new(),
    }
}

pub fn target(harness: Harness) -> Target {
    Target {
        launcher: launcher(),
        libraries: Arc::new(Sides),
        harness: Arc::new(harness),
    }
}

pub fn settings() -> Settings {
    Settings {
        cases: CASES,
        seed: std::env::var("VEQ_TEST_SEED").map_or(1, |seed| seed.parse().unwrap()),
        case_limit: Work::from_millis(5),
        numbers: Vec::new(),
        texts: Vec::new(),
        first: Vec::new(),
        burst: false,
    }
}

pub fn pbt(harness: Harness) -> Evidence {
    veq_native::pbt(&target(harness), &settings(), &budget())
}

pub fn budget() -> Budget {
    Budget::new(Work::from_millis(120_000), Cancel::default())
}

/// This test program, running the one test that serves.
fn launcher() -> Launcher {
    Launcher {
        program: std::env::current_exe().unwrap(),
        arguments: ["--ignored", "--exact", "worker"].map(String::from).into(),
    }
}

fn describe(entry: &str, shapes: &mut Shapes) -> (ShapeId, ShapeId) {
    let described =
        veq_native::describe(&launcher(), &SIDES[0], &[entry.into()], &Cancel::default());
    let description = shapes.add_description(&described.unwrap()[0].0).unwrap();
    (description.input, description.output)
}

struct Sides;

impl Libraries for Sides {
    fn quick(&self, _: &Cancel) -> Result<[PathBuf; 2], String> {
        Ok(SIDES.clone())
    }

    fn optimised(&self, cancel: &Cancel) -> Result<[PathBuf; 2], String> {
        self.quick(cancel)
    }

    fn note_fault(&self, reason: &str) {
        panic!("{reason}");
    }
}

static SIDES: LazyLock<[PathBuf; 2]> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("native");
    std::fs::create_dir_all(&folder).unwrap();
    for (name, text) in veq_runtime::SOURCES
        .iter()
        .chain(&[("side.rs", include_str!("side.rs"))])
    {
        std::fs::write(folder.join(name), text).unwrap();
    }
    let rustc = |arguments: &str| {
        let mut rustc = Command::new("rustc");
        rustc
            .current_dir(&folder)
            .args(["--edition=2024", "--cap-lints=allow"]);
        assert!(rustc.args(arguments.split(' ')).status().unwrap().success());
    };
    rustc("lib.rs --crate-type=rlib --crate-name=veq_runtime --cfg=veq_side");
    rustc("meter.rs --crate-type=lib --emit=obj --cfg=veq_meter -O -Cpanic=abort");
    let wrapped = veq_runtime::meter::WRAPPED.join(",--wrap=");
    let counting = format!(
        "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
         -Cllvm-args=-sanitizer-coverage-trace-pc -Clink-arg=meter.o -Clink-arg=-Wl,--wrap={wrapped}"
    );
    ["old", "new"].map(|side| {
        let options = "--crate-type=cdylib --extern=veq_runtime=libveq_runtime.rlib";
        rustc(&format!(
            "side.rs {options} {counting} -Clink-arg=-Wl,-Bsymbolic --cfg={side} -o {side}.so"
        ));
        folder.join(format!("{side}.so"))
    })
});
