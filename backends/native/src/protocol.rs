//! The messages between veq and a worker, and how any message crosses a socket.

use crate::{Fuzzed, Fuzzing, Settings};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use veq_core::{Case, Evidence, Harness, Replayed};

pub const ENCODING: bincode::config::Configuration = bincode::config::standard();

/// What an entry point wrote and returned when asked to describe itself.
pub type Description = (Vec<u8>, usize);

#[derive(Serialize, Deserialize)]
pub enum Job {
    Describe {
        library: PathBuf,
        entries: Vec<String>,
        time: Duration,
    },
    Pbt(Subject, Settings),
    /// With the instrumented libraries.
    Fuzz(Subject, Settings, Fuzzing, [PathBuf; 2]),
    Survey(Subject, Settings, Fuzzing, [PathBuf; 2]),
    Replay(Subject, Case),
}

/// What a job runs on.
#[derive(Serialize, Deserialize)]
pub struct Subject {
    pub harness: Arc<Harness>,
    pub libraries: [PathBuf; 2],
    pub optimised: bool,
    pub time: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Described(Vec<Description>),
    Tested(Box<Evidence>),
    Fuzzed(Box<Fuzzed>),
    Replayed(Replayed),
    Failed(String),
    /// Asks for the optimised libraries. veq replies with an [`Optimised`], and the job goes on.
    Optimise,
    /// Gives the solver these cases and this much time. veq replies with more cases.
    Stalled(Vec<Case>, Duration),
}

/// `None` if they could not be built.
pub type Optimised = Option<[PathBuf; 2]>;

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
    let mut frame = Vec::with_capacity(length.min(1 << 20) as usize);
    socket.take(length).read_to_end(&mut frame)?;
    let decoded = bincode::serde::decode_from_slice(&frame, ENCODING);
    Ok(decoded.map_err(io::Error::other)?.0)
}
