//! Parses and prints, for serde_json 1.0.125.

pub fn reprint(text: &str) -> Result<String, String> {
    let value: serde_json::Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    Ok(format!("{value}\n{value:#}"))
}
