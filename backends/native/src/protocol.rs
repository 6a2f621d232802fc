//! The messages between veq and a worker, and how any message crosses a socket.

use crate::{Fuzzed, Fuzzing, Settings};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use veq_core::work::Work;
use veq_core::{Case, Evidence, Harness, Replayed};

pub const ENCODING: bincode::config::Configuration = bincode::config::standard();

/// What an entry point wrote and returned when asked to describe itself.
pub type Description = (Vec<u8>, usize);

#[derive(Serialize, Deserialize)]
pub enum Job {
    Describe {
        library: PathBuf,
        entries: Vec<String>,
    },
    Pbt(Subject, Settings),
    /// With the instrumented libraries.
    Fuzz(Subject, Settings, Fuzzing, [PathBuf; 2]),
    Survey(Subject, Settings, Fuzzing, [PathBuf; 2]),
    Replay(Subject, Case),
}

impl Job {
    pub fn subject(&self) -> Option<&Subject> {
        match self {
            Job::Describe { .. } => None,
            Job::Pbt(subject, _)
            | Job::Fuzz(subject, ..)
            | Job::Survey(subject, ..)
            | Job::Replay(subject, _) => Some(subject),
        }
    }

    /// The libraries that it loads at its start.
    pub fn libraries(&self) -> Vec<&PathBuf> {
        let mut libraries = Vec::new();
        libraries.extend(self.subject().into_iter().flat_map(|it| &it.libraries));
        match self {
            Job::Describe { library, .. } => libraries.push(library),
            Job::Fuzz(.., instrumented) | Job::Survey(.., instrumented) => {
                libraries.extend(instrumented)
            }
            Job::Pbt(..) | Job::Replay(..) => {}
        }
        libraries
    }
}

/// What a job runs on.
#[derive(Serialize, Deserialize)]
pub struct Subject {
    pub harness: Arc<Harness>,
    /// The quick ones. Every job starts on them, whatever else has been built.
    pub libraries: [PathBuf; 2],
    pub budget: Work,
}

/// What a worker sends.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// With the work that the job did.
    Done(Answer, Work),
    Fault(Fault),
    /// Asks for the optimised libraries. veq replies with an [`Optimised`], and the job goes on.
    Optimise,
    /// Gives the solver these cases and this budget. veq replies with a [`Solved`].
    Stalled(Vec<Case>, Work),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Described(Vec<Description>),
    /// An entry point that was asked to describe itself overflowed its stack.
    Overflowed,
    Tested(Box<Evidence>),
    Fuzzed(Box<Fuzzed>),
    Replayed(Replayed),
}

/// Why a job has no result. It says nothing of the pair.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Fault {
    /// A process was killed, or the system or a library failed. Another try may go well.
    Disturbed(String),
    /// Another try would go the same way.
    Failed(String),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault::Disturbed(format!("cannot start a test process: {error}"))
    }
}

/// The solver's cases, and the work that they took.
pub type Solved = (Vec<Case>, Work);

/// Or why they could not be built.
pub type Optimised = Result<[PathBuf; 2], String>;

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut frame = vec![0; 8];
    let length = bincode::serde::encode_into_std_write(message, &mut frame, ENCODING)
        .map_err(io::Error::other)?;
    frame[..8].copy_from_slice(&(length as u64).to_le_bytes());
    socket.write_all(&frame)
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    // One allocation, however the bytes arrive, as sandboxes inherit the heap.
    let mut frame = Vec::new();
    frame.try_reserve_exact(length as usize)?;
    socket.take(length).read_to_end(&mut frame)?;
    let decoded = bincode::serde::decode_from_slice(&frame, ENCODING);
    Ok(decoded.map_err(io::Error::other)?.0)
}
