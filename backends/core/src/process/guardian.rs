//! A small process that kills the children's groups if veq dies without doing so, as on SIGKILL.
//! The parent-death signal reaches only the children themselves, and not a build script.

use rustix::process::Pid;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Each line lists the live groups. The input ends when veq does, however that happens.
const SCRIPT: &str =
    r#"while read -r line; do groups=$line; done; [ -z "$groups" ] || kill -s KILL -- $groups"#;

#[derive(Debug)]
pub struct Guardian(Child);

impl Guardian {
    /// It has a group of its own, so that a signal to veq's group spares it.
    pub fn start() -> io::Result<Guardian> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SCRIPT, "veq-guardian"]);
        command.env_clear().current_dir("/").process_group(0);
        command.stdin(Stdio::piped());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().map(Guardian)
    }

    /// Replaces the list of groups.
    pub fn guard(&mut self, groups: &[Pid]) {
        let words = groups.iter().map(|it| format!("-{} ", it.as_raw_nonzero()));
        let line = String::from_iter(words) + "\n";
        if let Some(input) = &mut self.0.stdin {
            let _ = input.write_all(line.as_bytes());
        }
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
