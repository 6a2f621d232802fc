//! The keys about harness projects and outside tools, and who stands in for a tool that is absent.

use super::{Config, FuzzEngine};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;
use veq_core::Component;
use veq_db::settings::outside::{Afl, Kani, Kind, Outside, Table, Tool};

/// The names under which alive-tv is looked for when `alive2_path` is absent or empty.
const ALIVE2_NAMES: [&str; 2] = ["alive-tv", "alive2-tv"];

impl Config {
    /// Looks only for the tools that the listed components need.
    pub(super) fn outside(
        &self,
        listed: &BTreeSet<Component>,
        time_limit: Option<Duration>,
    ) -> Outside {
        let Config {
            pbt,
            diff_fuzz,
            kani,
            alive2,
            ..
        } = self;
        let path = |chosen: &Option<PathBuf>, default: &str| {
            let chosen = chosen.as_ref().filter(|path| !path.as_os_str().is_empty());
            self.folder
                .join(chosen.map_or(default.into(), PathBuf::clone))
        };
        macro_rules! table {
            ($keys:ident, $stem:literal) => {
                Table {
                    is_users: $keys.gen_harness == Some(false),
                    harness_path: path(&$keys.harness_path, concat!($stem, "_harness")),
                    keep_harness: $keys.keep_harness,
                    output_path: $keys
                        .keep_output
                        .then(|| path(&$keys.output_path, concat!($stem, ".tmp"))),
                    ..Table::default()
                }
            };
        }
        let alive2_table = Table {
            output_path: alive2
                .keep_output
                .then(|| path(&alive2.output_path, "alive2.tmp")),
            ..Table::default()
        };
        let pre_fuzz_cmd = diff_fuzz
            .pre_fuzz_cmd
            .clone()
            .filter(|it| !it.trim().is_empty());
        let is_custom = pre_fuzz_cmd.is_some() || diff_fuzz.gen_harness == Some(false);
        let mut outside = Outside {
            tables: [
                table!(pbt, "pbt"),
                table!(diff_fuzz, "df"),
                table!(kani, "kani"),
                alive2_table,
            ],
            afl: Afl {
                is_engine: diff_fuzz.engine == FuzzEngine::Afl,
                executions: diff_fuzz.executions.unwrap_or(100_000),
                initial_inputs: diff_fuzz.initial_inputs.unwrap_or(16),
                // A generated harness needs few bytes, even for a large array.
                input_len: diff_fuzz
                    .input_len
                    .unwrap_or(if is_custom { 65_536 } else { 256 }),
                catch_panic: diff_fuzz.catch_panic.unwrap_or(true),
                harness_log: diff_fuzz.harness_log.unwrap_or(true),
                pre_fuzz_cmd,
            },
            kani: Kani {
                timeout: kani
                    .timeout_secs
                    .map_or(Duration::from_secs(300), |seconds| seconds.0),
                loop_unwind: kani.loop_unwind,
            },
            time_limit,
            folder: self.folder.clone(),
            are_several: false,
        };
        for kind in Kind::COMPONENTS {
            outside.tables[kind as usize].is_listed = listed.contains(&kind.component());
            outside.tables[kind as usize].tool = needs_tool(&outside, kind)
                .then(|| self.tool(kind))
                .flatten();
        }
        outside
    }

    fn tool(&self, kind: Kind) -> Option<Tool> {
        let chosen = self.alive2.alive2_path.as_ref();
        match (kind, chosen.filter(|path| !path.as_os_str().is_empty())) {
            (Kind::Alive2, Some(path)) => Tool::find(self.program(path))
                .or_else(|| Tool::find(self.folder.join(".").join(path))),
            (Kind::Alive2, None) => ALIVE2_NAMES.into_iter().find_map(Tool::find),
            _ => Tool::find(program(kind)),
        }
    }
}

/// The listed components whose tools are absent, each with what to tell the user.
pub fn absent(outside: &Outside) -> impl Iterator<Item = (Kind, String)> {
    let is_absent = |&kind: &Kind| needs_tool(outside, kind) && outside.table(kind).tool.is_none();
    Kind::COMPONENTS.into_iter().filter(is_absent).map(|kind| {
        let stand_in = match kind {
            Kind::Kani | Kind::Alive2 => "`bmc` stands in",
            _ => "the built-in engine stands in",
        };
        let unused = match outside.is_custom(kind) {
            true => ", and your own harness is not run",
            false => "",
        };
        let (name, program) = (kind.component().name(), program(kind));
        (
            kind,
            format!("`{name}` needs {program}, which was not found, so {stand_in}{unused}"),
        )
    })
}

fn needs_tool(outside: &Outside, kind: Kind) -> bool {
    outside.table(kind).is_listed
        && match kind {
            Kind::Kani | Kind::Alive2 => true,
            _ => outside.is_custom(kind) || kind == Kind::Afl && outside.afl.is_engine,
        }
}

fn program(kind: Kind) -> &'static str {
    ["cargo", "cargo-afl", "cargo-kani", ALIVE2_NAMES[0]][kind as usize]
}
