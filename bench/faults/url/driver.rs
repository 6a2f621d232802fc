//! Parses and prints, for url 2.5.0.

pub fn reprint(text: &str) -> Result<String, String> {
    let url = url::Url::parse(text).map_err(|error| error.to_string())?;
    Ok(url.to_string())
}
