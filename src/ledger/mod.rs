//! The SQL database: the only place where anything is remembered.

mod backup;
mod bulk;
mod copy;
mod dialect;
mod file;
mod lookups;
mod merging;
mod outage;
mod pages;
mod params;
mod row;
mod schema;
mod session;
mod settings;
mod sqlite;
mod words;

use std::{
    fs::File,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use anyhow::{Context, Result};
use dashmap::DashMap;
use futures_util::future::join;
use rusqlite::ffi;
use sqlx::{AnyPool, any::AnyPoolOptions, error::ErrorKind};
use tokio::{runtime::Handle, sync::Notify, task::spawn_blocking, time::timeout};

pub use backup::BACKUP_AT_MS;
use dialect::Dialect;
pub use file::LedgerFile;
pub use lookups::{ById, Lookups};
pub use pages::{NEWEST_FIRST, Pages};
pub(crate) use params::params;
pub use params::{Params, question_marks};
pub use row::{Columns, Row};
pub use session::Session;
use session::{Connection, ServerConnection};
pub use words::{from_word, word};

const MAX_CONNECTIONS: u32 = 8;
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);

type Signals = Arc<DashMap<String, Arc<Notify>>>;

#[derive(Clone)]
enum Pool {
    Sqlite(Arc<sqlite::Pool>),
    /// PostgreSQL or MySQL.
    Server(AnyPool),
}

impl Pool {
    async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Server(pool) => pool.close().await,
        }
    }
}

pub struct Ledger {
    dialect: Dialect,
    url: String,
    readers: Pool,
    /// The same pool as `readers`, except on SQLite, which has one writer at a time.
    writers: Pool,
    signals: Signals,
    is_away: AtomicBool,
    _file_lock: Option<File>,
}

impl Ledger {
    /// Connects, and brings the schema up to date.
    pub async fn open(url: &str) -> Result<Self> {
        let ledger = Self::connect(url).await?;
        ledger.migrate().await?;
        Ok(ledger)
    }

    /// Leaves the schema as it is.
    pub async fn connect(url: &str) -> Result<Self> {
        Self::connect_locking(url, LedgerFile::lock_shared).await
    }

    /// Like `connect`. On SQLite it fails while any other process has the ledger open.
    pub async fn connect_alone(url: &str) -> Result<Self> {
        Self::connect_locking(url, LedgerFile::lock_alone).await
    }

    async fn connect_locking(url: &str, lock: fn(&LedgerFile) -> Result<File>) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let dialect = Dialect::of(url)?;
        let file = (dialect == Dialect::Sqlite).then(|| LedgerFile::at(url)).transpose()?;
        let _file_lock = file.as_ref().map(lock).transpose()?;
        let opening = async {
            if let Some(file) = &file {
                let open = async |size| sqlite::Pool::open(file.clone(), size).await.map(Pool::Sqlite);
                return anyhow::Ok((open(MAX_CONNECTIONS).await?, open(1).await?));
            }
            let options = AnyPoolOptions::new()
                .max_connections(MAX_CONNECTIONS)
                .acquire_timeout(ACQUIRE_TIMEOUT)
                .test_before_acquire(false)
                .after_connect(move |connection, _| Box::pin(dialect.prepare(connection)));
            let pool = Pool::Server(options.connect(url).await?);
            Ok((pool.clone(), pool))
        };
        let (readers, writers) = opening.await.context("cannot open the database")?;
        let (signals, is_away) = Default::default();
        Ok(Self { dialect, url: url.into(), readers, writers, signals, is_away, _file_lock })
    }

    /// Each statement sees what has committed by then.
    pub async fn read(&self) -> Result<Session> {
        self.session(&self.readers, None).await
    }

    /// Like `read`, for a few rows that are found by their key and read often. SQLite has those in memory,
    /// and finds them in less time than it takes to hand the query to another thread.
    pub async fn glance(&self) -> Result<Session> {
        Ok(self.read().await?.run_in_place())
    }

    /// Each statement commits by itself.
    pub async fn write(&self) -> Result<Session> {
        self.session(&self.writers, None).await
    }

    /// Like `write`, but a power cut may undo it until any later commit or `sync`. SQLite's log is
    /// written in order, so nothing that follows it can outlast it.
    pub async fn write_unsynced(&self) -> Result<Session> {
        let Pool::Sqlite(writer) = &self.writers else { return self.write().await };
        Ok(Session::new(self.dialect, Connection::Sqlite(writer.acquire().await?.skip_sync()?), None))
    }

    pub async fn sync(&self) -> Result<()> {
        let Pool::Sqlite(writer) = &self.writers else { return Ok(()) };
        writer.clone().sync_log().await
    }

    /// Every statement sees the same moment.
    pub async fn snapshot(&self) -> Result<Session> {
        self.session(&self.readers, Some(self.dialect.begin_snapshot())).await
    }

    /// Starts a transaction that writes; dropping it rolls back.
    pub async fn begin(&self) -> Result<Session> {
        self.session(&self.writers, Some(self.dialect.begin_write())).await
    }

    /// Gives `work` a transaction, as `begin` would. On SQLite all of it runs on one thread of its own,
    /// so the one writer does not wait for its turn on a busy runtime between two statements.
    pub async fn transact<T, Working>(
        &self,
        work: impl FnOnce(Session) -> Working + Send + 'static,
    ) -> Result<T>
    where
        T: Send + 'static,
        Working: Future<Output = Result<T>> + Send,
    {
        let Pool::Sqlite(writer) = &self.writers else { return work(self.begin().await?).await };
        let connection = Connection::Sqlite(writer.acquire().await?);
        let mut session = Session::new(self.dialect, connection, Some(self.signals.clone())).run_in_place();
        let working = async move {
            session.execute(session.dialect.begin_write(), params![]).await?;
            work(session).await
        };
        spawn_blocking(move || Handle::current().block_on(working)).await?
    }

    async fn session(&self, pool: &Pool, begin: Option<&'static str>) -> Result<Session> {
        self.check_is_up()?;
        let connection = match (pool, begin) {
            (Pool::Sqlite(pool), _) => {
                let lease = pool.acquire().await?;
                if let Some(begin) = begin {
                    lease.execute(begin.into(), params![]).await?;
                }
                Connection::Sqlite(lease)
            }
            (Pool::Server(pool), None) => {
                Connection::Server(ServerConnection::Plain(Box::pin(pool.acquire()).await?))
            }
            (Pool::Server(pool), Some(begin)) => {
                // In a task of its own: a `BEGIN` that is cancelled can leave its connection inside a transaction.
                let pool = pool.clone();
                let open = tokio::spawn(async move { pool.begin_with(begin).await }).await??;
                Connection::Server(ServerConnection::Transaction(open))
            }
        };
        Ok(Session::new(self.dialect, connection, begin.map(|_| self.signals.clone())))
    }

    /// Notified after each transaction of this node that announced `name`. For one listener.
    pub fn signal(&self, name: &str) -> Arc<Notify> {
        self.signals.entry(name.into()).or_default().clone()
    }

    pub async fn close(&self) {
        timeout(ACQUIRE_TIMEOUT, join(self.readers.close(), self.writers.close())).await.ok();
    }
}

/// Facts that contradict the ledger although no constraint caught them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Contradiction(pub String);

/// Whether the data itself was refused, so that trying again cannot help.
/// A deadlock, a timeout or a lost connection is no rejection.
pub fn is_rejection(fault: &anyhow::Error) -> bool {
    const DATA_EXCEPTION_CLASS: &str = "22";
    const SQLITE_REFUSALS: [i32; 4] = [
        ffi::SQLITE_CONSTRAINT_PRIMARYKEY,
        ffi::SQLITE_CONSTRAINT_UNIQUE,
        ffi::SQLITE_CONSTRAINT_NOTNULL,
        ffi::SQLITE_CONSTRAINT_CHECK,
    ];
    if let Some(rusqlite::Error::SqliteFailure(failure, _)) = fault.downcast_ref() {
        return SQLITE_REFUSALS.contains(&failure.extended_code);
    }
    match fault.downcast_ref() {
        Some(sqlx::Error::Database(refusal)) => {
            let is_bad_data = |state: &str| state.len() == 5 && state.starts_with(DATA_EXCEPTION_CLASS);
            refusal.kind() != ErrorKind::Other || refusal.code().is_some_and(|state| is_bad_data(&state))
        }
        _ => fault.is::<Contradiction>(),
    }
}
