//! Secrets come from variables and are never flags, which other users of the machine could read.

use std::{env, str::FromStr};

use anyhow::{Context, Result};

pub fn optional<T: FromStr<Err = anyhow::Error>>(name: &str) -> Result<Option<T>> {
    match env::var(name) {
        Err(env::VarError::NotPresent) => Ok(None),
        text => {
            Ok(Some(text.ok().context("not UTF-8").and_then(|text| text.parse()).context(name.to_owned())?))
        }
    }
}

pub fn required<T: FromStr<Err = anyhow::Error>>(name: &str) -> Result<T> {
    optional(name)?.with_context(|| format!("{name} is not set"))
}
