use std::fmt;
use std::str::FromStr;

/// A token or password, given as itself or as `file:PATH`. It prints as stars.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl FromStr for Secret {
    type Err = String;

    // clap quotes a refused value, so only a path or an empty value may ever be refused.
    fn from_str(given: &str) -> Result<Self, String> {
        let secret = match given.strip_prefix("file:") {
            Some(path) => std::fs::read_to_string(path).map_err(|error| format!("cannot read {path}: {error}"))?,
            None => given.to_owned(),
        };
        match secret.trim() {
            "" => Err("it is empty".into()),
            secret => Ok(Self(secret.to_owned())),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}
