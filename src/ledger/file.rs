//! An SQLite ledger as a file. Whoever uses it shares a lock, which whoever replaces it takes alone.

use std::{
    fs::{self, File, TryLockError},
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sqlx::sqlite::SqliteConnectOptions;

use super::Dialect;

#[derive(Clone)]
pub struct LedgerFile(pub PathBuf);

impl LedgerFile {
    pub fn at(url: &str) -> Result<Self> {
        ensure!(
            Dialect::of(url)? == Dialect::Sqlite,
            "this works on an SQLite ledger; PostgreSQL and MySQL have their own tools"
        );
        let path = path::absolute(url.parse::<SqliteConnectOptions>()?.get_filename())?;
        Ok(Self(fs::canonicalize(&path).unwrap_or(path)))
    }

    pub fn url(&self) -> Result<String> {
        let parts = self.0.to_str().context("the ledger's path is not UTF-8")?.split('/');
        let parts = Vec::from_iter(parts.map(|part| utf8_percent_encode(part, NON_ALPHANUMERIC).to_string()));
        Ok(format!("sqlite://{}", parts.join("/")))
    }

    pub fn folder(&self) -> &Path {
        self.0.parent().unwrap_or(&self.0)
    }

    pub fn with_suffix(&self, suffix: &str) -> Self {
        let mut path = self.0.clone();
        path.as_mut_os_string().push(suffix);
        Self(path)
    }

    /// Holds the latest commits, unless the ledger was closed in good order.
    pub fn log(&self) -> PathBuf {
        self.with_suffix("-wal").0
    }

    /// Fails while any other process has the ledger open, and keeps them out until it is dropped.
    pub fn lock_alone(&self) -> Result<File> {
        self.lock(File::try_lock, "is in use; stop every server on it first")
    }

    pub(super) fn lock_shared(&self) -> Result<File> {
        self.lock(File::try_lock_shared, "is being restored or copied")
    }

    /// The lock is a file of its own, since it must outlast the ledger's replacement.
    fn lock(&self, take: fn(&File) -> Result<(), TryLockError>, refusal: &str) -> Result<File> {
        let path = self.with_suffix(".lock").0;
        let cannot = || format!("cannot lock {}", path.display());
        let lock = File::open(&path).or_else(|_| File::create(&path)).with_context(cannot)?;
        match take(&lock) {
            Err(TryLockError::WouldBlock) => bail!("the ledger {} {refusal}", self.0.display()),
            outcome => outcome.map(|()| lock).with_context(cannot),
        }
    }
}
