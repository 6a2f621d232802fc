//! Everything that is printed: reports to standard output, progress and warnings to standard error.

pub mod escape;
pub mod snippet;

use crate::location::Location;
use crate::options::{Format, LogLevel};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::collections::HashSet;
use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, OnceLock};
use veq_db::{Failure, TaskName};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const QUIET: Style = Style::new().dimmed();

/// What is left of 80 columns after a label.
const FIELD_WIDTH: usize = 67;

/// Why standard output first failed.
static OUTPUT_ERROR: OnceLock<io::Error> = OnceLock::new();

pub struct Terminal {
    level: LogLevel,
    format: Format,
    /// Drawn only if standard error is a terminal.
    progress: ProgressBar,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    warned: HashSet<String>,
    running: Vec<String>,
}

/// Keeps a task's name on the progress bar.
pub struct Running<'a>(&'a Terminal, String);

impl Terminal {
    pub fn new(level: LogLevel, format: Format) -> Terminal {
        let progress = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::stderr());
        Terminal {
            level,
            format,
            progress,
            state: Mutex::default(),
        }
    }

    /// Writes to standard output.
    pub fn print(&self, text: &str) {
        self.progress.suspend(|| print(text));
    }

    pub fn status(&self, verb: &str, what: &str) {
        if self.level >= LogLevel::Normal {
            self.log(&line(GOOD, verb, &escape::plain(what)));
        }
    }

    /// Sets what follows apart from what came before.
    pub fn gap(&self) {
        if self.level >= LogLevel::Normal {
            self.log("\n");
        }
    }

    /// Each warning is printed once.
    pub fn warn(&self, message: &str) {
        if self.state().warned.insert(message.into()) {
            self.log(&format!(
                "{DOUBTFUL}warning{DOUBTFUL:#}: {}\n",
                escape::plain_lines(message, "\n  | ")
            ));
        }
    }

    pub fn detail(&self, kind: &str, what: Arguments) {
        if self.level == LogLevel::Verbose {
            self.log(&line(QUIET, kind, &escape::plain(&what.to_string())));
        }
    }

    /// Fills the wait until the number of verdicts is known.
    pub fn compiling(&self) {
        self.show_progress("{prefix:>12.cyan.bold} …", "Compiling");
    }

    pub fn expect(&self, verdicts: usize) {
        let template = "{prefix:>12.cyan.bold} [{bar:20}] {pos}/{len} {wide_msg}";
        self.show_progress(template, "Checking");
        self.progress.inc_length(verdicts as u64);
    }

    pub fn running(&self, name: &TaskName) -> Running<'_> {
        let name = escape::plain(&name.to_string());
        self.update_running(|running| running.push(name.clone()));
        Running(self, name)
    }

    /// Counts a verdict, and shows its text unless the report has another format.
    pub fn verdict(&self, text: &str) {
        self.progress.inc(1);
        if self.format == Format::Text && !text.is_empty() {
            self.print(text);
        }
    }

    pub fn finish(&self) {
        self.progress.finish_and_clear();
    }

    fn show_progress(&self, template: &str, verb: &'static str) {
        let style = ProgressStyle::with_template(template);
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        self.progress.set_style(style.progress_chars("=> "));
        if self.progress.is_finished() {
            self.progress.reset();
            self.progress.set_length(0);
        }
        self.progress.set_prefix(verb);
    }

    fn log(&self, text: &str) {
        self.progress.suspend(|| {
            let _ = anstream::stderr().write_all(text.as_bytes());
        });
    }

    fn update_running(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut state = self.state();
        change(&mut state.running);
        self.progress.set_message(state.running.join(", "));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        crate::sync::lock(&self.state)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0
            .update_running(|running| running.retain(|name| *name != self.1));
    }
}

/// Every result is written here, so that [`output_failure`] knows of any that is lost.
pub fn print(text: &str) {
    if !is_output_lost() {
        note_written(anstream::stdout().write_all(text.as_bytes()));
    }
}

/// For a library that writes to standard output by itself.
pub fn note_written(result: io::Result<()>) {
    if let Err(error) = result.and_then(|()| io::stdout().flush()) {
        let _ = OUTPUT_ERROR.set(error);
    }
}

/// Whether standard output takes no more.
pub fn is_output_lost() -> bool {
    OUTPUT_ERROR.get().is_some()
}

/// A reader that has gone away, as `head` does, is no failure.
pub fn output_failure() -> Option<Failure> {
    let error = OUTPUT_ERROR.get()?;
    if error.kind() == io::ErrorKind::BrokenPipe {
        return None;
    }
    let message = format!("cannot write to standard output: {error}");
    Some(Failure::Message(message))
}

/// A line in cargo's manner, with its first word right-aligned.
pub fn line(style: Style, verb: &str, rest: &str) -> String {
    format!("{style}{verb:>12}{style:#} {rest}\n")
}

/// Lines of users' text after one label, wrapped at spaces. With no lines, there is no label.
pub fn field(style: Style, mut label: &str, lines: &[impl AsRef<str>]) -> String {
    let mut shown = String::new();
    for whole in lines {
        let whole = escape::plain(whole.as_ref());
        let indent = whole.len() - whole.trim_start_matches(' ').len();
        let mut row = String::new();
        for word in whole.split_inclusive(' ') {
            let width = row.chars().count() + word.trim_end().chars().count();
            if width > FIELD_WIDTH && row.len() > indent {
                shown += &line(style, std::mem::take(&mut label), row.trim_end());
                row = " ".repeat(indent);
            }
            row += word;
        }
        shown += &line(style, std::mem::take(&mut label), &row);
    }
    shown
}

pub fn print_failure(failure: &Failure) {
    let shown = match failure {
        Failure::At {
            message,
            file,
            line,
            column,
        } => snippet::error_at(message, &Location::new(file.clone(), *line, *column)),
        Failure::Rustc { file, report } => format!(
            "{}\n\n{BAD}error{BAD:#}: `{}` does not compile\n",
            escape::plain_lines(report, "\n"),
            escape::plain(&file.to_string_lossy())
        ),
        Failure::Message(message) => {
            format!(
                "{BAD}error{BAD:#}: {}\n",
                escape::plain_lines(message, "\n")
            )
        }
    };
    let _ = anstream::stderr().write_all(shown.as_bytes());
}
