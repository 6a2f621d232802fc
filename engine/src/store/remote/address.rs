//! Reads the URLs of a remote cache. No part of one is ever shown, as a slip of the pen can put a
//! credential in any.

use url::{Position, Url};

const ADVICE: &str = "in a password or a path, write `@` as %40, and in a password `/` as %2F, \
                      `?` as %3F and `#` as %23";

/// A user and a password, or a key and its secret.
pub type Login = (String, String);

/// The URL without its login, and the login. `what` names it in an error.
pub fn parse(text: &str, what: &str) -> Result<(Url, Option<Login>), String> {
    let after_scheme = text.split_once("://").map_or(text, |(_, rest)| rest);
    let may_have_login = after_scheme
        .rsplit_once('@')
        .is_some_and(|(before, _)| before.contains(':'));
    let mut url = Url::parse(text).map_err(|error| match may_have_login {
        true => format!("its {what} is not valid: {error}; {ADVICE}"),
        false => format!("its {what} is not valid: {error}"),
    })?;
    // In `s3://ID:/SECRET@bucket`, the secret would be sent as a path to the bucket `ID`.
    if may_have_login && url.has_host() && url[Position::BeforePath..].contains('@') {
        return Err(format!("its {what} has an `@` after the host; {ADVICE}"));
    }
    let login = (
        decoded(url.username()),
        decoded(url.password().unwrap_or_default()),
    );
    if login == Login::default() {
        return Ok((url, None));
    }
    let _ = url.set_username("");
    let _ = url.set_password(None);
    Ok((url, Some(login)))
}

pub fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into()
}
