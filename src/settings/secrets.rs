//! Secrets are never flags, which other users of the machine could read.

use std::{
    env, fs,
    io::{ErrorKind, Write},
    path::Path,
    str::FromStr,
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::made_folder;
use crate::{digest::random_key, edge::Secret};

const VARIABLE: &str = "RALLYCAST_SECRET";
const FILE: &str = "secret";

fn from_variable<T: FromStr<Err = anyhow::Error>>(name: &str) -> Result<Option<T>> {
    match env::var(name) {
        Err(env::VarError::NotPresent) => Ok(None),
        text => {
            Ok(Some(text.ok().context("not UTF-8").and_then(|text| text.parse()).context(name.to_owned())?))
        }
    }
}

pub fn required<T: FromStr<Err = anyhow::Error>>(name: &str) -> Result<T> {
    from_variable(name)?.with_context(|| format!("{name} is not set"))
}

pub fn for_shoppers() -> Result<Option<Secret>> {
    from_variable("RALLYCAST_SHOPPER_SECRET")
}

pub fn find(data_dir: &Path) -> Result<Secret> {
    if let Some(secret) = from_variable(VARIABLE)? {
        return Ok(secret);
    }
    let path = data_dir.join(FILE);
    let read = || fs::read_to_string(&path)?.trim().parse();
    read().with_context(|| {
        format!("no secret in {}; set {VARIABLE}, or give the server's --data-dir", path.display())
    })
}

pub fn find_or_make(data_dir: &Path) -> Result<Secret> {
    if env::var_os(VARIABLE).is_none() && !data_dir.join(FILE).exists() {
        // Whole or not at all, with mode 0600; of two nodes, the first decides.
        let mut draft = NamedTempFile::new_in(made_folder(data_dir)?)?;
        writeln!(draft, "{}", random_key())?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(data_dir.join(FILE)) {
            Err(refused) if refused.error.kind() != ErrorKind::AlreadyExists => return Err(refused.into()),
            _ => {}
        }
    }
    find(data_dir)
}
