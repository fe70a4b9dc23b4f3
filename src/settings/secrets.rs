//! The secrets that sign tokens: where they are found, and how nodes agree on them.

use std::{
    env, fs,
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::made_folder;
use crate::{
    digest::random_key,
    edge::{Secret, Tokens},
    environment,
    ledger::Ledger,
};

const VARIABLE: &str = "RALLYCAST_SECRET";
const PREVIOUS_VARIABLE: &str = "RALLYCAST_PREVIOUS_SECRET";
const SHOPPER_VARIABLES: [&str; 2] = ["RALLYCAST_SHOPPER_SECRET", "RALLYCAST_PREVIOUS_SHOPPER_SECRET"];
const FILE: &str = "secret";
const SETTING: &str = "secret_fingerprint";

/// Accepts what `secret` signed, and what any of the optional secrets did.
pub fn tokens(secret: &Secret) -> Result<Tokens> {
    let secrets =
        Vec::from_iter([secret.clone()].into_iter().chain(environment::optional(PREVIOUS_VARIABLE)?));
    let for_shoppers =
        SHOPPER_VARIABLES.into_iter().filter_map(|name| environment::optional(name).transpose());
    Tokens::new(&secrets, &for_shoppers.collect::<Result<Vec<_>>>()?)
}

/// Refuses a node whose secret is not the others'. One that has theirs as its previous secret changes it for all.
pub async fn agree(ledger: &Ledger, secret: &Secret) -> Result<()> {
    let recorded = ledger.setting(SETTING, &secret.fingerprint()).await?;
    if recorded == secret.fingerprint() {
        return Ok(());
    }
    check_previous(&recorded)?;
    record(ledger, secret).await
}

fn check_previous(recorded: &str) -> Result<()> {
    ensure!(
        environment::optional::<Secret>(PREVIOUS_VARIABLE)?
            .is_some_and(|previous| previous.fingerprint() == recorded),
        "this node's secret is not the one that the ledger's other nodes use, so they would refuse each \
         other's tokens. Set {VARIABLE} to theirs. To change it, give the old one as {PREVIOUS_VARIABLE}; \
         if that is lost, run `rallycast reset-secret`"
    );
    Ok(())
}

/// For `rallycast check`: what a start would make of the secrets.
pub async fn probe(data_dir: &Path, ledger: Option<&Ledger>) -> Result<String> {
    let is_given = is_given(data_dir);
    let secret = if is_given { find(data_dir)? } else { random_key().parse()? };
    tokens(&secret)?;
    let recorded = match ledger {
        Some(ledger) => ledger.setting_if_any(SETTING).await?,
        None => None,
    };
    let finding = match recorded {
        None if is_given => "it is well formed",
        None => "there is none yet; `serve` makes one",
        Some(recorded) if recorded == secret.fingerprint() => "it is the ledger's",
        Some(recorded) => check_previous(&recorded).map(|()| "`serve` changes the ledger's to this one")?,
    };
    Ok(finding.into())
}

pub async fn record(ledger: &Ledger, secret: &Secret) -> Result<()> {
    ledger.replace_setting(SETTING, &secret.fingerprint()).await
}

pub fn find(data_dir: &Path) -> Result<Secret> {
    if let Some(secret) = environment::optional(VARIABLE)? {
        return Ok(secret);
    }
    let path = data_dir.join(FILE);
    let read = || fs::read_to_string(&path)?.trim().parse();
    read().with_context(|| {
        format!("no secret in {}; set {VARIABLE}, or give the server's --data-dir", path.display())
    })
}

fn is_given(data_dir: &Path) -> bool {
    env::var_os(VARIABLE).is_some() || data_dir.join(FILE).exists()
}

pub fn find_or_make(data_dir: &Path) -> Result<Secret> {
    if !is_given(data_dir) {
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
