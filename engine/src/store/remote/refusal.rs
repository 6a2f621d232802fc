//! Why a server refused a request, and whether to try again. A reply may echo a credential, so
//! only what is known to be something else is repeated.

use ureq::http::{Response, StatusCode};

const CREDENTIALS: &str = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or the URL's login";
const TOKEN: &str = "renew the credentials, and AWS_SESSION_TOKEN with them";
const REGION: &str = "set `region` under [cache], or VEQ_CACHE_REGION, to the bucket's region";
const PERMISSIONS: &str = "reading needs s3:GetObject and s3:ListBucket, and writing s3:PutObject";
const LATER: &str = "try again later";

const NO_BUCKET: &str = "NoSuchBucket";
/// These come with a status that is otherwise final.
const TRANSIENT: [&str; 2] = ["RequestTimeout", "OperationAborted"];

/// S3's error codes, each with its advice.
const CODES: [(&str, &str); 22] = [
    ("AccessDenied", PERMISSIONS),
    ("AllAccessDisabled", PERMISSIONS),
    ("AuthorizationHeaderMalformed", REGION),
    ("AuthorizationQueryParametersError", REGION),
    ("EntityTooLarge", "raise the server's limit on uploads"),
    ("ExpiredToken", TOKEN),
    ("IllegalLocationConstraintException", REGION),
    ("InternalError", LATER),
    ("InvalidAccessKeyId", CREDENTIALS),
    ("InvalidBucketName", "check the bucket's name"),
    ("InvalidRegion", REGION),
    ("InvalidToken", TOKEN),
    (NO_BUCKET, "check the bucket's name"),
    ("OperationAborted", LATER),
    ("PermanentRedirect", REGION),
    ("RequestTimeTooSkewed", "set this machine's clock"),
    ("RequestTimeout", LATER),
    ("ServiceUnavailable", LATER),
    ("SignatureDoesNotMatch", CREDENTIALS),
    ("SlowDown", LATER),
    ("TemporaryRedirect", REGION),
    ("TokenRefreshRequired", TOKEN),
];

const LONGEST_REGION: usize = 24;

/// A reply, with its whole body if it is a success and the start of it if not.
pub type Reply = Response<Vec<u8>>;

pub fn is_transient(reply: &Reply) -> bool {
    let statuses = [
        StatusCode::REQUEST_TIMEOUT,
        StatusCode::TOO_MANY_REQUESTS,
        StatusCode::INTERNAL_SERVER_ERROR,
        StatusCode::BAD_GATEWAY,
        StatusCode::SERVICE_UNAVAILABLE,
        StatusCode::GATEWAY_TIMEOUT,
    ];
    statuses.contains(&reply.status())
        || code(reply).is_some_and(|(code, _)| TRANSIENT.contains(&code))
}

/// Whether the object is missing, rather than its bucket.
pub fn is_missing(reply: &Reply) -> bool {
    reply.status() == StatusCode::NOT_FOUND && code(reply).is_none_or(|(code, _)| code != NO_BUCKET)
}

/// `request` is such as `a download`.
pub fn succeeded(reply: &Reply, request: &str) -> Result<(), String> {
    let status = reply.status();
    if status.is_success() {
        return Ok(());
    }
    let mut message = format!("it answers {request} with {status}");
    if let Some((code, advice)) = code(reply) {
        message += &format!(" ({code}); {advice}");
        if let Some(region) = region(reply).filter(|_| advice == REGION) {
            message += &format!(", `{region}`");
        }
    }
    Err(message)
}

fn code(reply: &Reply) -> Option<(&'static str, &'static str)> {
    if reply.status().is_success() {
        return None;
    }
    let sent = element(reply, "Code")?;
    CODES.into_iter().find(|(code, _)| *code == sent)
}

/// The bucket's region, if it has the form of `eu-west-1`.
fn region(reply: &Reply) -> Option<&str> {
    let header = reply.headers().get("x-amz-bucket-region");
    let header = header.and_then(|value| value.to_str().ok());
    let region = header.or_else(|| element(reply, "Region"))?;
    let (place, number) = region.rsplit_once('-')?;
    let is_region = region.len() <= LONGEST_REGION
        && place.contains('-')
        && place.chars().all(|it| it.is_ascii_lowercase() || it == '-')
        && number.parse::<u8>().is_ok();
    if is_region { Some(region) } else { None }
}

fn element<'a>(reply: &'a Reply, name: &str) -> Option<&'a str> {
    let text = reply.body().utf8_chunks().next()?.valid();
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once('<')?.0)
}
