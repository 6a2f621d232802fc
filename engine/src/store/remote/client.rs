//! Reads and writes named objects over S3 or plain HTTP. No error from here holds a credential.

use super::address::{self, Login, decoded};
use super::refusal::{self, Reply, succeeded};
use crate::store::settings::{Settings, variable};
use base64::Engine;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use std::io::{ErrorKind, Read};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use ureq::http::{Method, Request, StatusCode};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use url::Url;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
/// A whole download or upload may take this many times as long as one answer.
const TIMEOUTS_IN_A_TRANSFER: u32 = 6;
const SIGNATURE_LIFE: Duration = Duration::from_secs(900);
/// After a transient failure. Each pause is twice the one before, and up to half as long again.
const RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// How much of a refusal is read for its error code.
const REFUSAL_LIMIT: u64 = 16 << 10;

pub struct Client {
    /// The URL without its login and its query. It is not for showing.
    pub identity: String,
    service: Service,
    /// What the names of objects start with.
    prefix: String,
    timeout: Duration,
    /// Made on first use, as most runs never need it.
    agent: OnceLock<Result<ureq::Agent, String>>,
}

enum Service {
    Http {
        base: Url,
        authorization: Option<String>,
    },
    S3 {
        bucket: Box<Bucket>,
        credentials: Option<Credentials>,
    },
}

pub struct Object {
    pub bytes: Vec<u8>,
    pub etag: Option<String>,
}

/// A header that makes a write depend on what is there.
pub type Condition<'a> = Option<(&'static str, &'a str)>;

impl Client {
    pub fn new(remote: &str, settings: &Settings, folder: &str) -> Result<Client, String> {
        let (url, login) = address::parse(remote, "URL")?;
        let host = url.host_str().ok_or("its URL names no host or bucket")?;
        let path = url.path().trim_matches('/');
        let (service, prefix) = match url.scheme() {
            "http" | "https" => {
                let authorization = login.map(|(user, password)| {
                    let encoded =
                        base64::prelude::BASE64_STANDARD.encode(format!("{user}:{password}"));
                    format!("Basic {encoded}")
                });
                (
                    Service::Http {
                        base: url.clone(),
                        authorization,
                    },
                    path.into(),
                )
            }
            "s3" => (s3(host, login, settings)?, decoded(path)),
            _ => return Err("its URL must start with `s3://`, `https://` or `http://`".into()),
        };
        Ok(Client {
            identity: url[..url::Position::AfterPath].into(),
            service,
            prefix: format!("{prefix}/{folder}").trim_start_matches('/').into(),
            timeout: settings
                .timeout
                .unwrap_or(DEFAULT_TIMEOUT)
                .min(SIGNATURE_LIFE),
            agent: OnceLock::new(),
        })
    }

    /// When a transfer that starts now must be over.
    pub fn deadline(&self) -> Instant {
        Instant::now() + self.timeout * TIMEOUTS_IN_A_TRANSFER
    }

    pub fn get(&self, name: &str, limit: u64, deadline: Instant) -> Result<Option<Object>, String> {
        let reply = self.send(Method::GET, name, None, (), limit, deadline)?;
        if refusal::is_missing(&reply) {
            return Ok(None);
        }
        succeeded(&reply, "a download")?;
        let etag = reply
            .headers()
            .get("etag")
            .and_then(|etag| etag.to_str().ok())
            .map(String::from);
        let bytes = reply.into_body();
        Ok(Some(Object { bytes, etag }))
    }

    /// Whether it was written, which it is not if the condition fails.
    pub fn put(
        &self,
        name: &str,
        bytes: &[u8],
        condition: Condition,
        deadline: Instant,
    ) -> Result<bool, String> {
        let reply = self.send(Method::PUT, name, condition, bytes, 0, deadline)?;
        match reply.status() {
            StatusCode::PRECONDITION_FAILED | StatusCode::CONFLICT if condition.is_some() => {
                Ok(false)
            }
            StatusCode::NOT_IMPLEMENTED if condition.is_some() => {
                self.put(name, bytes, None, deadline)
            }
            _ => succeeded(&reply, "an upload").map(|()| true),
        }
    }

    /// A server need not allow this.
    pub fn try_to_delete(&self, name: &str, deadline: Instant) {
        let _ = self.send(Method::DELETE, name, None, (), 0, deadline);
    }

    /// Tries again after a transient failure. Every request here can safely be made twice.
    fn send(
        &self,
        method: Method,
        name: &str,
        condition: Condition,
        body: impl ureq::AsSendBody + Copy,
        limit: u64,
        deadline: Instant,
    ) -> Result<Reply, String> {
        let agent = self.agent.get_or_init(|| agent(self.timeout)).as_ref()?;
        let mut retries = 0;
        loop {
            let request = self.request(&method, name, condition, body)?;
            let left = deadline.saturating_duration_since(Instant::now());
            let request = agent.configure_request(request).timeout_global(Some(left));
            let result = agent.run(request.build());
            let result = result.and_then(|response| read(response, &method, limit));
            let is_transient = match &result {
                Ok(reply) => refusal::is_transient(reply),
                Err(error) => is_cut_off(error),
            };
            let pause =
                FIRST_PAUSE.mul_f64(f64::from(1 << retries) * (1.0 + fastrand::f64() / 2.0));
            if !is_transient || retries == RETRIES || Instant::now() + pause >= deadline {
                return result.map_err(describe);
            }
            std::thread::sleep(pause);
            retries += 1;
        }
    }

    fn request<T>(
        &self,
        method: &Method,
        name: &str,
        condition: Condition,
        body: T,
    ) -> Result<Request<T>, String> {
        let path = format!("{}/{name}", self.prefix);
        let mut request = Request::builder().method(method);
        let url = match &self.service {
            Service::Http {
                base,
                authorization,
            } => {
                if let Some(authorization) = authorization {
                    request = request.header("authorization", authorization);
                }
                let mut url = base.clone();
                url.set_path(&path);
                url
            }
            Service::S3 {
                bucket,
                credentials,
            } => {
                let credentials = credentials.as_ref();
                match *method {
                    Method::PUT => sign(bucket.put_object(credentials, &path), condition),
                    Method::DELETE => sign(bucket.delete_object(credentials, &path), condition),
                    _ => sign(bucket.get_object(credentials, &path), condition),
                }
            }
        };
        if let Some((header, value)) = condition {
            request = request.header(header, value);
        }
        let request = request.uri(url.as_str()).body(body);
        request.map_err(|_| "its URL is not valid".into())
    }
}

/// A download may be `limit` bytes long. Any other body matters only for its error code.
fn read(
    response: ureq::http::Response<ureq::Body>,
    method: &Method,
    limit: u64,
) -> Result<Reply, ureq::Error> {
    let (head, mut body) = response.into_parts();
    let mut bytes = Vec::new();
    if method == Method::GET && head.status.is_success() {
        bytes = body.with_config().limit(limit + 1).read_to_vec()?;
    } else {
        let _ = body.as_reader().take(REFUSAL_LIMIT).read_to_end(&mut bytes);
    }
    Ok(Reply::from_parts(head, bytes))
}

/// A server that is down or slow is not waited for again.
fn is_cut_off(error: &ureq::Error) -> bool {
    let kinds = [
        ErrorKind::BrokenPipe,
        ErrorKind::ConnectionAborted,
        ErrorKind::ConnectionReset,
        ErrorKind::UnexpectedEof,
    ];
    matches!(error, ureq::Error::Io(error) if kinds.contains(&error.kind()))
}

/// China's regions have a domain of their own.
fn amazon_endpoint(region: &str) -> String {
    let country = if region.starts_with("cn-") { ".cn" } else { "" };
    format!("https://s3.{region}.amazonaws.com{country}")
}

/// Credentials come from the URL or the environment, and from nowhere else.
fn s3(bucket: &str, login: Option<Login>, settings: &Settings) -> Result<Service, String> {
    let region = settings.region.clone().unwrap_or("us-east-1".into());
    let endpoint = settings
        .endpoint
        .clone()
        .unwrap_or(amazon_endpoint(&region));
    let (endpoint, endpoint_login) = address::parse(&endpoint, "endpoint")?;
    let login = login.or(endpoint_login);
    let style = match settings.endpoint.is_some() || bucket.contains('.') {
        true => UrlStyle::Path,
        false => UrlStyle::VirtualHost,
    };
    let from_environment = || {
        let (key, secret) = (
            variable("AWS_ACCESS_KEY_ID")?,
            variable("AWS_SECRET_ACCESS_KEY")?,
        );
        Some(match variable("AWS_SESSION_TOKEN") {
            Some(token) => Credentials::new_with_token(key, secret, token),
            None => Credentials::new(key, secret),
        })
    };
    let bucket = Bucket::new(endpoint, style, bucket.to_string(), region);
    Ok(Service::S3 {
        bucket: Box::new(bucket.map_err(|_| "its bucket's name or its endpoint is not valid")?),
        credentials: login
            .map(|(key, secret)| Credentials::new(key, secret))
            .or_else(from_environment),
    })
}

fn sign<'a>(mut action: impl S3Action<'a>, condition: Condition<'a>) -> Url {
    if let Some((header, value)) = condition {
        action.headers_mut().insert(header, value);
    }
    action.sign(SIGNATURE_LIFE)
}

/// It follows no redirect, so that a request goes only where the user said.
fn agent(timeout: Duration) -> Result<ureq::Agent, String> {
    // rustls now prefers aws-lc for its post-quantum key exchange, but that takes minutes to build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(roots()?);
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("veq/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_resolve(Some(timeout))
        .timeout_connect(Some(timeout))
        .timeout_recv_response(Some(timeout));
    Ok(config.build().new_agent())
}

fn roots() -> Result<RootCerts, String> {
    let Some(file) = variable("SSL_CERT_FILE") else {
        return Ok(RootCerts::WebPki);
    };
    let pem = std::fs::read(&file).map_err(|error| format!("cannot read `{file}`: {error}"))?;
    let certificates = ureq::tls::parse_pem(&pem).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    Ok(RootCerts::new_with_certs(&certificates.collect::<Vec<_>>()))
}

/// Some of ureq's errors quote the URL, which may be signed.
fn describe(error: ureq::Error) -> String {
    match error {
        ureq::Error::Timeout(_) => "it does not answer in time".into(),
        ureq::Error::HostNotFound => "its host is not found".into(),
        ureq::Error::BodyExceedsLimit(_) => "it sends more than was asked for".into(),
        ureq::Error::Io(error) => error.to_string(),
        ureq::Error::Rustls(error) => error.to_string(),
        _ => "the request failed".into(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_region_has_the_domain_of_its_partition() {
        assert_eq!(
            ["ca-central-1", "cn-north-1"].map(super::amazon_endpoint),
            [
                "https://s3.ca-central-1.amazonaws.com",
                "https://s3.cn-north-1.amazonaws.com.cn"
            ]
        );
    }
}
