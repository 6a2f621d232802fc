//! What the user chooses about harness projects and outside tools.

use serde::Serialize;
use std::path::PathBuf;
use std::time::Duration;
use veq_core::Component;

/// What a project is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Kind {
    Proptest,
    Afl,
    Kani,
    /// Functions of integers, to be compiled for alive-tv. It is never given to users.
    Alive2,
    /// One counterexample.
    Test,
}

/// The keys that each component's table has. Where things are kept changes no verdict, so those
/// keys are in no key of the store.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Table {
    /// Whether the user listed the component, even if another stands in for it.
    pub is_listed: bool,
    /// The tool, if it is needed and was found.
    pub tool: Option<Tool>,
    /// The opposite of `gen_harness`.
    pub is_users: bool,
    #[serde(skip)]
    pub harness_path: PathBuf,
    #[serde(skip)]
    pub keep_harness: bool,
    /// `None` unless `keep_output` is set.
    #[serde(skip)]
    pub output_path: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tool {
    #[serde(skip)]
    pub path: PathBuf,
    /// Changes when the tool is replaced.
    pub stamp: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Outside {
    /// One for each of [`Kind::COMPONENTS`].
    pub tables: [Table; 4],
    pub afl: Afl,
    pub kani: Kani,
    /// What `--timeout` or the top `timeout_secs` allows a tool for one function, if either is set.
    pub time_limit: Option<Duration>,
    /// Where `pre_fuzz_cmd` runs.
    #[serde(skip)]
    pub folder: PathBuf,
    /// Whether there are several comparisons, so that each has a folder in `harness_path`.
    #[serde(skip)]
    pub are_several: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Afl {
    /// Whether `engine = "afl"`.
    pub is_engine: bool,
    pub executions: u64,
    pub initial_inputs: usize,
    pub input_len: usize,
    pub catch_panic: bool,
    pub harness_log: bool,
    pub pre_fuzz_cmd: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Kani {
    pub timeout: Duration,
    pub loop_unwind: Option<u32>,
}

impl Kind {
    /// The kinds that belong to a component.
    pub const COMPONENTS: [Kind; 4] = [Kind::Proptest, Kind::Afl, Kind::Kani, Kind::Alive2];

    pub fn component(self) -> Component {
        match self {
            Kind::Proptest | Kind::Test => Component::Pbt,
            Kind::Afl => Component::DiffFuzz,
            Kind::Kani => Component::Kani,
            Kind::Alive2 => Component::Alive2,
        }
    }
}

impl Outside {
    /// # Panics
    /// If the kind is not among [`Kind::COMPONENTS`].
    pub fn table(&self, kind: Kind) -> &Table {
        &self.tables[kind as usize]
    }

    /// Leaves only the generated harnesses, of which nothing is kept.
    pub fn forget_kept(&mut self) {
        self.afl.pre_fuzz_cmd = None;
        for table in &mut self.tables {
            table.is_users = false;
            table.keep_harness = false;
            table.output_path = None;
        }
    }

    /// How long Kani may solve for one harness.
    pub fn kani_time(&self) -> Duration {
        self.kani
            .timeout
            .min(self.time_limit.unwrap_or(Duration::MAX))
    }

    /// Whether the user may have changed the harness that runs.
    pub fn is_custom(&self, kind: Kind) -> bool {
        let table = self.table(kind);
        table.is_listed && (table.is_users || kind == Kind::Afl && self.afl.pre_fuzz_cmd.is_some())
    }
}

impl Kani {
    /// The longest list, string or sequence of calls that a harness draws.
    pub fn length(&self) -> u32 {
        self.loop_unwind
            .map_or(4, |unwind| unwind.saturating_sub(1).clamp(1, 8))
    }
}

impl Tool {
    /// The program with this name on the search path, or at this path.
    pub fn find(program: impl AsRef<std::ffi::OsStr>) -> Option<Tool> {
        let path = std::path::absolute(which::which(program).ok()?).ok()?;
        let file = path.metadata().ok()?;
        let stamp = format!("{} {:?}", file.len(), file.modified().ok());
        Some(Tool { path, stamp })
    }
}
