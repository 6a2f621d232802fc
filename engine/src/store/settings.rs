//! The `[cache]` table of the configuration.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

const DEFAULT_CAP: u64 = 1 << 30;
const DEFAULT_SHARED_CAP: u64 = 8 << 30;

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "max_size_mb", deserialize_with = "size")]
    pub max_size: Option<u64>,
    #[serde(rename = "max_shared_size_mb", deserialize_with = "size")]
    pub max_shared_size: Option<u64>,
    /// `s3://bucket/prefix`, or an `http` or `https` URL.
    pub remote: Option<String>,
    pub endpoint: Option<String>,
    pub region: Option<String>,
    /// Whether nothing is uploaded.
    pub read_only: bool,
    /// How long the remote may take to answer.
    #[serde(rename = "timeout_secs", deserialize_with = "time")]
    pub timeout: Option<std::time::Duration>,
}

impl Settings {
    /// The most bytes that the store may take.
    pub fn cap(&self) -> u64 {
        self.max_size.unwrap_or(DEFAULT_CAP)
    }

    /// The most bytes that the user's cache folder may take.
    pub fn shared_cap(&self) -> u64 {
        self.max_shared_size.unwrap_or(DEFAULT_SHARED_CAP)
    }

    /// veq's own variables win over the file, and the file over those of AWS.
    pub fn with_environment(&self) -> Settings {
        let choose = |own: &str, written: &Option<String>, shared: &[&str]| {
            let shared = || shared.iter().find_map(|name| variable(name));
            variable(own).or(written.clone()).or_else(shared)
        };
        let is_on = |value: String| !matches!(value.to_lowercase().as_str(), "0" | "false");
        Settings {
            remote: choose("VEQ_CACHE_REMOTE", &self.remote, &[]).filter(|remote| remote != "off"),
            endpoint: choose(
                "VEQ_CACHE_ENDPOINT",
                &self.endpoint,
                &["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"],
            ),
            region: choose(
                "VEQ_CACHE_REGION",
                &self.region,
                &["AWS_REGION", "AWS_DEFAULT_REGION"],
            ),
            read_only: variable("VEQ_CACHE_READ_ONLY").map_or(self.read_only, is_on),
            ..self.clone()
        }
    }
}

/// Leaves out the URLs, which may hold credentials.
impl std::fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Settings")
            .field("max_size", &self.max_size)
            .finish_non_exhaustive()
    }
}

/// An empty variable is unset, as CI systems give a withheld secret that way.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The bytes in so many MiB.
pub fn mebibytes(number: f64) -> Result<u64, String> {
    match number >= 0.0 {
        true => Ok((number * f64::from(1 << 20)) as u64),
        false => Err("expected a number of MiB".into()),
    }
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    mebibytes(f64::deserialize(deserializer)?)
        .map(Some)
        .map_err(Error::custom)
}

fn time<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<std::time::Duration>, D::Error> {
    Ok(Some(
        crate::options::values::Seconds::deserialize(deserializer)?.0,
    ))
}
