//! What the user chooses about a comparison, grouped by what each choice invalidates.

pub mod outside;

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;
use veq_core::Component;
use veq_core::Trial;

/// What is compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subjects {
    /// The file that each side's paths start from: a loose file, a `Cargo.toml` or the driver.
    pub sides: [PathBuf; 2],
    pub preconditions: Option<PathBuf>,
    pub setups: [Setup; 2],
    /// Whether the two sides are one, which is checked against its own claims.
    pub proves: bool,
    /// For a comparison that veq adds to the user's, how it is built, as cargo's options.
    pub variant: Option<String>,
}

/// What else makes up a side.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Setup {
    /// What the user calls it.
    pub label: String,
    /// The package that the side is, or the library that the driver is compiled against.
    pub library: Option<Library>,
    /// A file of items to add to the side.
    pub adapter: Option<PathBuf>,
    /// For a copy of a revision, the folder whose files it must not read.
    pub working_tree: Option<PathBuf>,
    /// For a loose file that lies in a package.
    pub edition: Option<PackageEdition>,
}

/// The edition of the package that a loose file lies in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PackageEdition {
    pub edition: String,
    pub manifest: PathBuf,
}

/// Code that is built through cargo.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Library {
    /// A `Cargo.toml`. A driver's library may also be a loose file.
    pub path: PathBuf,
    pub features: Features,
    /// It comes from a registry, so it is built as its users get it: without its lock file.
    pub published: bool,
    /// The binary to compare. Without one it is the package's library, or else its main binary.
    pub binary: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Features {
    pub named: BTreeSet<String>,
    pub no_default: bool,
    pub all: bool,
}

impl Library {
    pub fn is_package(&self) -> bool {
        self.path.ends_with("Cargo.toml")
    }
}

impl std::fmt::Display for Subjects {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [old, new] = &self.setups;
        if self.proves {
            return formatter.write_str(&new.label);
        }
        write!(formatter, "{} against {}", new.label, old.label)?;
        match &self.variant {
            Some(variant) => write!(formatter, ", with {variant}"),
            None => Ok(()),
        }
    }
}

/// How the sides are compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Profile {
    /// Turns overflow checks and debug assertions off.
    pub release: bool,
    /// Sets `cfg(test)`, as `cargo kani --tests` does.
    pub tests: bool,
    /// For loose files. Without one, each gets its package's, or else the newest in which it compiles.
    pub edition: Option<String>,
}

/// Which functions pair up, and which may be run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Rules {
    /// Old names of functions, types or modules, and their new names.
    pub rename: BTreeMap<String, String>,
    /// Globs of functions to leave out.
    pub skip: Vec<String>,
    /// Globs of functions that may be run whatever they reach, or of outside calls that any
    /// function may make.
    pub allow: Vec<String>,
    /// For a generic function or type, the lists of arguments to check it with.
    pub instantiate: BTreeMap<String, Vec<String>>,
    pub extent: Extent,
    /// Chooses the generic arguments that are not listed.
    pub trial: Option<Trial>,
    /// There if changes are first proved from their MIR. Those that are need no harness.
    pub lockstep: Option<Lockstep>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Lockstep {
    pub confirmed_by: Option<Solver>,
}

/// Which pairs get a harness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Extent {
    /// Those that a change reaches.
    #[default]
    Changes,
    /// All, as for an export, or where `identical` is not among the components.
    Everything,
    /// All, so that the inventory can be held against their code keys.
    Audit,
}

impl Extent {
    pub fn finds_changes(self) -> bool {
        self != Extent::Everything
    }
}

/// Which components run, and how hard they try.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Checks {
    pub components: BTreeSet<Component>,
    /// The components that leave the preconditions out.
    pub without_preconditions: BTreeSet<Component>,
    /// A function's whole budget.
    pub timeout: Duration,
    pub seed: u64,
    pub pbt: Pbt,
    pub bmc: Bmc,
    pub outside: crate::settings::outside::Outside,
    pub diff_fuzz: DiffFuzz,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Pbt {
    pub cases: u64,
    pub case_timeout: Duration,
}

/// An SMT-LIB 2 solver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Solver {
    pub path: PathBuf,
    pub arguments: Vec<String>,
    /// Whether it checks every query that the built-in solver refutes, rather than replace that.
    pub confirms: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Bmc {
    pub memory_limit: usize,
    pub solver: Option<Solver>,
    /// A folder to write each query to.
    pub dump: Option<(PathBuf, QueryFormat)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DiffFuzz {
    /// How many cases to compare. Without it, the search ends when coverage stops growing.
    pub executions: Option<u64>,
    pub initial_inputs: u64,
    pub input_len: Option<usize>,
    pub solver_help: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum QueryFormat {
    SmtLib,
    Dimacs,
}
