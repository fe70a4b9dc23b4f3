//! Connections to an SQLite ledger. They bypass sqlx, which hands every statement and every row
//! from one thread to another; on a busy core that costs more than the query.

use std::{
    fs::File,
    sync::{Arc, Once},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use futures_util::{Stream, stream};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, config::DbConfig, ffi};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::spawn_blocking,
    time::timeout,
};

use super::{ACQUIRE_TIMEOUT, LedgerFile, Params, Row, row::Source};

/// The last one reads, which opens the log. It then stays for as long as the connection does.
const SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; \
                        PRAGMA wal_autocheckpoint = 4000; PRAGMA schema_version";
/// A statement of many rows otherwise copies each page that it touches to a temporary file.
/// Readers keep the small cache that they start with, since every commit empties it.
const WRITER_SETTINGS: &str = "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -64000";
const PREPARED_STATEMENTS: usize = 100;
const BUSY_DELAY: Duration = Duration::from_millis(10);
/// How many rows of a long result change threads at once.
const ROWS_AT_ONCE: usize = 512;

pub struct Pool {
    file: LedgerFile,
    /// Kept open, so that a node that has run out of files can still sync it.
    log: File,
    size: u32,
    /// The latest is used first, since its statements are prepared.
    idle: Mutex<Vec<Connection>>,
    places: Arc<Semaphore>,
}

impl Pool {
    /// The pool of one connection is the writer's.
    pub async fn open(file: LedgerFile, size: u32) -> Result<Arc<Self>> {
        // Counting its memory has SQLite take a lock for every allocation.
        static UNCOUNTED: Once = Once::new();
        // SAFETY: the option takes one int, and every connection is opened after this has returned.
        UNCOUNTED.call_once(|| _ = unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0) });
        let places = Arc::new(Semaphore::new(size as usize));
        let opening = spawn_blocking(move || {
            let idle = Mutex::new(vec![Self::connect(&file, size)?]);
            Ok(Arc::new(Self { log: File::open(file.log())?, file, size, idle, places }))
        });
        opening.await?
    }

    fn connect(file: &LedgerFile, pool_size: u32) -> Result<Connection> {
        let connection = Connection::open(&file.0)?;
        // Otherwise many statements are planned again for every set of values.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.set_prepared_statement_cache_capacity(PREPARED_STATEMENTS);
        // When two nodes start on a new file, SQLite refuses one of them the change to WAL without waiting.
        let deadline = Instant::now() + ACQUIRE_TIMEOUT;
        while let Err(fault) = connection.execute_batch(SETTINGS) {
            ensure!(
                fault.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && Instant::now() < deadline,
                fault
            );
            thread::sleep(BUSY_DELAY);
        }
        if pool_size == 1 {
            connection.execute_batch(WRITER_SETTINGS)?;
        }
        Ok(connection)
    }

    pub async fn acquire(self: &Arc<Self>) -> Result<Lease> {
        let waiting = timeout(ACQUIRE_TIMEOUT, self.places.clone().acquire_owned());
        let _place = waiting.await.context("timed out waiting for the database")??;
        let (idle, pool) = (self.idle.lock().pop(), self.clone());
        let connection = match idle {
            Some(connection) => connection,
            None => spawn_blocking(move || Self::connect(&pool.file, pool.size)).await??,
        };
        let taken = Taken { connection: Some(connection), pool: self.clone(), skips_sync: false, _place };
        Ok(Lease { taken: Arc::new(Mutex::new(taken)), runs_in_place: false })
    }

    pub async fn sync_log(self: Arc<Self>) -> Result<()> {
        Ok(spawn_blocking(move || self.log.sync_data()).await??)
    }

    /// The last connection to close moves the log into the ledger's file.
    pub async fn close(self: &Arc<Self>) {
        let _all = self.places.acquire_many(self.size).await;
        self.places.close();
        let idle = std::mem::take(&mut *self.idle.lock());
        spawn_blocking(|| drop(idle)).await.ok();
    }
}

struct Taken {
    /// None only while it is given back.
    connection: Option<Connection>,
    pool: Arc<Pool>,
    skips_sync: bool,
    _place: OwnedSemaphorePermit,
}

impl Drop for Taken {
    fn drop(&mut self) {
        let is_clean = |it: &Connection| {
            (it.is_autocommit() || it.execute_batch("ROLLBACK").is_ok())
                && (!self.skips_sync || it.execute_batch("PRAGMA synchronous = FULL").is_ok())
        };
        let clean = self.connection.take().filter(is_clean);
        self.pool.idle.lock().extend(clean);
    }
}

pub struct Lease {
    /// Shared with the running statement, which goes on if its caller gives up.
    taken: Arc<Mutex<Taken>>,
    /// Statements block the calling thread, where each would otherwise go to another.
    pub runs_in_place: bool,
}

impl Lease {
    pub fn skip_sync(self) -> Result<Self> {
        self.taken.lock().skips_sync = true;
        self.bind(|connection| connection.execute_batch("PRAGMA synchronous = NORMAL"))()?;
        Ok(self)
    }

    fn bind<T, Work>(&self, work: Work) -> impl FnOnce() -> T + use<T, Work>
    where
        Work: FnOnce(&Connection) -> T,
    {
        let taken = self.taken.clone();
        move || work(taken.lock().connection.as_ref().expect("it is not given back yet"))
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if self.runs_in_place { self.bind(work)() } else { spawn_blocking(self.bind(work)).await? }
    }

    pub async fn execute(&self, sql: String, params: Params) -> Result<u64> {
        self.run(move |connection| Ok(connection.prepare_cached(&sql)?.execute(params.for_sqlite())? as u64))
            .await
    }

    pub async fn all<T: Row>(&self, sql: String, params: Params) -> Result<Vec<T>> {
        self.run(move |connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            statement.query_and_then(params.for_sqlite(), |row| Source::Sqlite(row).read())?.collect()
        })
        .await
    }

    pub fn chunks<T: Row>(&self, sql: String, params: Params) -> impl Stream<Item = Result<Vec<T>>> + use<T> {
        let (sender, chunks) = mpsc::channel(1);
        let reading = spawn_blocking(self.bind(move |connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let mut rows = statement.query_and_then(params.for_sqlite(), |row| Source::Sqlite(row).read())?;
            loop {
                let chunk = rows.by_ref().take(ROWS_AT_ONCE).collect::<Result<Vec<T>>>()?;
                let is_last = chunk.len() < ROWS_AT_ONCE;
                if sender.blocking_send(chunk).is_err() || is_last {
                    return anyhow::Ok(());
                }
            }
        }));
        stream::try_unfold((chunks, reading), async |(mut chunks, reading)| match chunks.recv().await {
            Some(chunk) => Ok(Some((chunk, (chunks, reading)))),
            None => reading.await?.map(|()| None),
        })
    }
}
