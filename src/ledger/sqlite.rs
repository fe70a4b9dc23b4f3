//! Connections to an SQLite ledger. They bypass sqlx, which hands every statement and every row
//! from one thread to another; on a busy core that costs more than the query.

use std::{
    fs::File,
    sync::{
        Arc, Once,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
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
    has_unsynced_commit: AtomicBool,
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
            Ok(Arc::new(Self {
                log: File::open(file.log())?,
                has_unsynced_commit: false.into(),
                file,
                size,
                idle,
                places,
            }))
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
        if self.has_unsynced_commit.load(SeqCst) {
            spawn_blocking(move || self.log.sync_data()).await??;
        }
        Ok(())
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

fn pages_written(connection: &Connection) -> i32 {
    let (mut pages, mut highest) = (0, 0);
    // SAFETY: the handle is open and in this thread's hands, and both numbers outlive the call.
    unsafe {
        ffi::sqlite3_db_status(
            connection.handle(),
            ffi::SQLITE_DBSTATUS_CACHE_WRITE,
            &mut pages,
            &mut highest,
            0,
        )
    };
    pages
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
        self.pool().has_unsynced_commit.store(true, SeqCst);
        self.bind(|connection| connection.execute_batch("PRAGMA synchronous = NORMAL"))()?;
        Ok(self)
    }

    fn pool(&self) -> Arc<Pool> {
        self.taken.lock().pool.clone()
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

    pub async fn commit(self) -> Result<()> {
        let pool = self.pool();
        self.run(move |connection| {
            let earlier_pages = pages_written(connection);
            connection.prepare_cached("COMMIT")?.execute([])?;
            // A commit that changes nothing syncs nothing.
            if pages_written(connection) != earlier_pages {
                pool.has_unsynced_commit.store(false, SeqCst);
            }
            Ok(())
        })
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

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tempfile::TempDir;

    use crate::ledger::{Ledger, Pool, Session, params};

    const ADD: &str = "INSERT INTO counters (name, value) VALUES ('a', 1)";
    const COUNT: &str = "SELECT COUNT(*) FROM counters";

    async fn ledger() -> (Ledger, TempDir) {
        let folder = TempDir::new().unwrap();
        (Ledger::open(&format!("sqlite://{}/ledger.db", folder.path().display())).await.unwrap(), folder)
    }

    async fn number(session: anyhow::Result<Session>, sql: &str) -> i64 {
        session.unwrap().one::<(i64,)>(sql, params![]).await.unwrap().0
    }

    #[tokio::test]
    async fn only_the_write_that_asks_for_it_goes_unsynced() {
        const NORMAL: i64 = 1;
        const FULL: i64 = 2;
        let (ledger, _folder) = ledger().await;
        for _ in 0..2 {
            assert_eq!(
                number(ledger.write_unsynced().await, "SELECT * FROM pragma_synchronous").await,
                NORMAL
            );
            assert_eq!(number(ledger.begin().await, "SELECT * FROM pragma_synchronous").await, FULL);
        }
    }

    #[tokio::test]
    async fn an_unsynced_write_needs_a_sync_until_a_commit_has_written_something() {
        let (ledger, _folder) = ledger().await;
        let Pool::Sqlite(writer) = &ledger.writers else { unreachable!() };
        ledger.write_unsynced().await.unwrap().execute(ADD, params![]).await.unwrap();
        for (added, needs_sync) in [(0_i64, true), (1, false)] {
            let mut transaction = ledger.begin().await.unwrap();
            transaction.execute("UPDATE counters SET value = value + ?", params![added]).await.unwrap();
            transaction.commit().await.unwrap();
            assert_eq!(writer.has_unsynced_commit.load(super::SeqCst), needs_sync);
        }
    }

    #[tokio::test]
    async fn a_transaction_that_is_given_up_in_mid_statement_is_undone_before_the_next_begins() {
        let (ledger, _folder) = ledger().await;
        for _ in 0..20 {
            let mut transaction = ledger.begin().await.unwrap();
            transaction.execute(ADD, params![]).now_or_never();
            drop(transaction);
            assert_eq!(number(ledger.begin().await, COUNT).await, 0);
        }
    }

    #[tokio::test]
    async fn a_long_result_arrives_whole_or_with_its_error() {
        let (ledger, _folder) = ledger().await;
        let counting = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) \
                        SELECT IIF(i < 1500, i, 'text') FROM n";
        for rows in [1_i64, 511, 512, 513, 1024, 2000] {
            let (mut session, mut seen) = (ledger.read().await.unwrap(), Vec::new());
            let note = |(row,): (i64,)| {
                seen.push(row);
                Ok(())
            };
            let outcome = session.each(counting, params![rows], note).await;
            assert_eq!(outcome.is_ok(), rows < 1500);
            assert!(outcome.is_err() || seen.into_iter().eq(1..=rows));
        }
    }
}
