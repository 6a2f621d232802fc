//! `workflow.toml`, which takes every key of Veri-easy's.

mod outside;

use crate::acceptance::{self, Acceptance};
use crate::options::values::{EDITIONS, Seconds, component};
use crate::options::{CheckOptions, DEFAULT_FILE};
use crate::{sides, store, toml_file};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use veq_core::Component;
use veq_db::settings::outside::{Kind, Table};
use veq_db::settings::{Checks, Extent, Profile, QueryFormat, Rules, Subjects};
use veq_db::{Fallible, settings};
use veq_items::words::unraw;

const DEFAULT_COMPONENTS: [Component; 5] = [
    Component::Identical,
    Component::Lockstep,
    Component::Pbt,
    Component::Bmc,
    Component::DiffFuzz,
];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
/// Unless `solver_path` names another.
const CONFIRMING_SOLVER: &str = "z3";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    components: Option<Vec<ComponentName>>,
    edition: Option<Edition>,
    timeout_secs: Option<Seconds>,
    skip: Vec<String>,
    allow: Vec<String>,
    rename: BTreeMap<String, String>,
    instantiate: BTreeMap<String, Vec<String>>,
    pair: Vec<sides::Pair>,
    pub accept: Vec<Acceptance>,
    pub cache: store::Settings,
    pbt: Pbt,
    bmc: Bmc,
    diff_fuzz: DiffFuzz,
    kani: Kani,
    alive2: Alive2,
    /// Paths in the file start here.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pbt {
    pub harness_path: Option<PathBuf>,
    pub output_path: Option<PathBuf>,
    pub test_cases: Option<u64>,
    pub timeout_secs: Option<Seconds>,
    pub gen_harness: Option<bool>,
    pub keep_harness: bool,
    pub keep_output: bool,
    pub use_preconditions: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Bmc {
    use_preconditions: Option<bool>,
    memory_mb: Option<usize>,
    solver_path: Option<PathBuf>,
    solver_options: Vec<String>,
    confirm: bool,
    dump_path: Option<PathBuf>,
    dump_format: DumpFormat,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DumpFormat {
    #[default]
    SmtLib,
    Dimacs,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DiffFuzz {
    pub engine: FuzzEngine,
    pub harness_path: Option<PathBuf>,
    pub output_path: Option<PathBuf>,
    pub executions: Option<u64>,
    pub initial_inputs: Option<usize>,
    pub input_len: Option<usize>,
    pub solver_help: Option<bool>,
    pub gen_harness: Option<bool>,
    pub keep_harness: bool,
    pub keep_output: bool,
    pub use_preconditions: Option<bool>,
    pub catch_panic: Option<bool>,
    pub harness_log: Option<bool>,
    pub pre_fuzz_cmd: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FuzzEngine {
    #[default]
    #[serde(alias = "built-in")]
    BuiltIn,
    Afl,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kani {
    pub harness_path: Option<PathBuf>,
    pub output_path: Option<PathBuf>,
    pub timeout_secs: Option<Seconds>,
    pub gen_harness: Option<bool>,
    pub keep_harness: bool,
    pub keep_output: bool,
    pub use_preconditions: Option<bool>,
    pub loop_unwind: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alive2 {
    pub alive2_path: Option<PathBuf>,
    pub output_path: Option<PathBuf>,
    pub keep_output: bool,
}

/// Everything that the command line and the configuration ask for.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub subjects: Vec<Subjects>,
    /// The packages to compare only if they changed.
    pub others: Vec<Subjects>,
    pub base: Option<sides::Base>,
    pub gaps: Vec<sides::Gap>,
    pub profile: Profile,
    pub rules: Rules,
    pub checks: Checks,
    pub accepted: Vec<Acceptance>,
    pub warnings: Vec<String>,
}

impl Request {
    /// What follows `Checking`, such as `this crate against main (3f1c9a0)`.
    pub fn heading(&self, sides: &str) -> String {
        match &self.base {
            Some(base) => format!("{sides} ({})", base.description),
            None => sides.into(),
        }
    }
}

impl Config {
    /// Reads the named file, or else the default one if there is one.
    pub fn load(named: Option<&Path>) -> Fallible<Config> {
        let path = named.unwrap_or(Path::new(DEFAULT_FILE));
        if named.is_none() && !path.exists() {
            return Ok(Config::default());
        }
        Ok(Config {
            folder: path.parent().unwrap_or(Path::new("")).into(),
            ..toml_file::read_confidential(path)?
        })
    }

    pub fn request(&self, options: &CheckOptions) -> Fallible<Request> {
        let sides::Named {
            subjects,
            others,
            base,
            gaps,
            mut warnings,
        } = sides::named(options, &self.pair, &self.folder)?;
        let mut checks = self.checks(options, &mut warnings);
        checks.outside.are_several = subjects.len() > 1;
        Ok(Request {
            accepted: acceptance::for_run(&self.accept, &subjects, &self.folder),
            subjects,
            others,
            base,
            gaps,
            profile: Profile {
                release: options.release,
                tests: false,
                edition: options
                    .edition
                    .clone()
                    .or(self.edition.as_ref().map(|edition| edition.0.clone())),
            },
            rules: Rules {
                extent: extent(options, &checks),
                trial: None,
                lockstep: lockstep(options, &checks),
                rename: self
                    .rename
                    .iter()
                    .map(|(old, new)| (unraw(old), unraw(new)))
                    .collect(),
                skip: self.skip.clone(),
                allow: self.allow.clone(),
                instantiate: self
                    .instantiate
                    .iter()
                    .map(|(name, lists)| (unraw(name), lists.clone()))
                    .collect(),
            },
            checks,
            warnings,
        })
    }

    /// A bare name is left for `PATH` to find.
    fn program(&self, written: &Path) -> PathBuf {
        match written.components().count() {
            1 => written.into(),
            _ => self.folder.join(written),
        }
    }

    fn checks(&self, options: &CheckOptions, warnings: &mut Vec<String>) -> Checks {
        let configured = self
            .components
            .as_ref()
            .map(|names| names.iter().map(|name| name.0).collect());
        let listed: Vec<Component> = options
            .components
            .clone()
            .or(configured)
            .unwrap_or(DEFAULT_COMPONENTS.into());
        let mut components = BTreeSet::from_iter(listed);
        let time_limit = options
            .timeout
            .or(self.timeout_secs.map(|seconds| seconds.0));
        let outside = self.outside(&components, time_limit);
        let mut uses = BTreeMap::from([
            (Component::Pbt, self.pbt.use_preconditions),
            (Component::Bmc, self.bmc.use_preconditions),
            (Component::DiffFuzz, self.diff_fuzz.use_preconditions),
            (Component::Kani, self.kani.use_preconditions),
        ]);
        for (kind, warning) in outside::absent(&outside) {
            warnings.push(warning);
            if matches!(kind, Kind::Kani | Kind::Alive2) {
                components.remove(&kind.component());
                if components.insert(Component::Bmc) && kind == Kind::Kani {
                    uses.insert(
                        Component::Bmc,
                        self.bmc.use_preconditions.or(self.kani.use_preconditions),
                    );
                }
            }
        }
        let confirmer = Some(Path::new(CONFIRMING_SOLVER)).filter(|_| self.bmc.confirm);
        let solver = self.bmc.solver_path.as_deref().or(confirmer);
        let dump_format = match self.bmc.dump_format {
            DumpFormat::SmtLib => QueryFormat::SmtLib,
            DumpFormat::Dimacs => QueryFormat::Dimacs,
        };
        Checks {
            components,
            without_preconditions: uses
                .into_iter()
                .filter(|(_, uses)| *uses == Some(false))
                .map(|(component, _)| component)
                .collect(),
            timeout: time_limit.unwrap_or(DEFAULT_TIMEOUT),
            outside,
            seed: options.seed,
            pbt: settings::Pbt {
                cases: self.pbt.test_cases.unwrap_or(2000),
                case_timeout: self
                    .pbt
                    .timeout_secs
                    .map_or(Duration::from_secs(120), |seconds| seconds.0),
            },
            diff_fuzz: settings::DiffFuzz {
                executions: self.diff_fuzz.executions,
                initial_inputs: self.diff_fuzz.initial_inputs.unwrap_or(64) as u64,
                input_len: self.diff_fuzz.input_len,
                solver_help: self.diff_fuzz.solver_help.unwrap_or(true),
            },
            bmc: settings::Bmc {
                memory_limit: self.bmc.memory_mb.unwrap_or(900).saturating_mul(1 << 20),
                solver: solver.map(|path| settings::Solver {
                    path: self.program(path),
                    arguments: self.bmc.solver_options.clone(),
                    confirms: self.bmc.confirm,
                }),
                dump: self
                    .bmc
                    .dump_path
                    .as_ref()
                    .map(|path| (self.folder.join(path), dump_format)),
            },
        }
    }
}

#[derive(Debug)]
struct ComponentName(Component);

#[derive(Debug)]
struct Edition(String);

impl<'de> Deserialize<'de> for ComponentName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        component(&String::deserialize(deserializer)?)
            .map(ComponentName)
            .map_err(Error::custom)
    }
}

impl<'de> Deserialize<'de> for Edition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let edition = String::deserialize(deserializer)?;
        if EDITIONS.contains(&edition.as_str()) {
            Ok(Edition(edition))
        } else {
            Err(Error::unknown_variant(&edition, &EDITIONS))
        }
    }
}

fn lockstep(options: &CheckOptions, checks: &Checks) -> Option<settings::Lockstep> {
    let is_listed = checks.components.contains(&Component::Lockstep);
    (is_listed && extent(options, checks) == Extent::Changes).then(|| settings::Lockstep {
        confirmed_by: checks.bmc.solver.clone().filter(|solver| solver.confirms),
    })
}

/// Without `identical`, users have asked for the other components' word on equal code too. And a
/// harness that they keep or edit has every function.
fn extent(options: &CheckOptions, checks: &Checks) -> Extent {
    let is_kept = |table: &Table| table.is_listed && (table.keep_harness || table.is_users);
    let outside = &checks.outside;
    if options.audit_changes {
        Extent::Audit
    } else if !checks.components.contains(&Component::Identical)
        || outside.tables.iter().any(is_kept)
        || outside.is_custom(Kind::Afl)
    {
        Extent::Everything
    } else {
        Extent::Changes
    }
}
