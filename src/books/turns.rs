//! Requests that need the books' lock take turns in a shared transaction. With one each, a crowd
//! would wait for as many syncs of the disk, and meanwhile hold every connection of the pool.

use std::{
    any::Any,
    sync::LazyLock,
    time::{Duration, Instant},
    vec::IntoIter,
};

use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};

use crate::{
    batch::Batcher,
    events,
    ledger::{Ledger, Params, Session},
    protocol::{Error, Result},
};

/// PostgreSQL slows down past 64 savepoints in a transaction.
const MAX_TURNS: usize = 60;
/// Then the journals' commits, which need the same lock, get their chance.
const MAX_HOLD: Duration = Duration::from_millis(10);

type Outcome = Result<Box<dyn Any + Send>>;
type Turn = Box<dyn FnOnce(&mut Session) -> BoxFuture<'_, Outcome> + Send + Sync>;

/// A process serves one ledger.
static WAITING: LazyLock<Batcher<(), Turn, Outcome>> = LazyLock::new(Batcher::default);

/// Runs `work` under the books' lock, and returns once it has committed. If it fails, only its own
/// writes are undone. A refusal waits for the commit too, since it may rest on an earlier turn.
pub async fn in_turn<T: Send + 'static>(
    ledger: &'static Ledger,
    work: impl FnOnce(&mut Session) -> BoxFuture<'_, Result<T>> + Send + Sync + 'static,
) -> Result<T> {
    let turn: Turn = Box::new(|transaction| work(transaction).map_ok(|result| Box::new(result) as _).boxed());
    let result = WAITING.submit((), turn, move |(), turns| take_all(ledger, turns)).await??;
    Ok(*result.downcast().expect("each turn gets its own result"))
}

/// For a lone statement that many requests may make at once.
pub async fn execute_in_turn(ledger: &'static Ledger, sql: &'static str, params: Params) -> Result<u64> {
    in_turn(ledger, move |transaction| transaction.execute(sql, params).err_into().boxed()).await
}

async fn take_all(ledger: &Ledger, turns: Vec<Turn>) -> Result<Vec<Outcome>> {
    let (count, mut turns, mut outcomes) = (turns.len(), turns.into_iter(), Vec::new());
    while outcomes.len() < count {
        match ledger.transact(|transaction| commit_some(transaction, turns)).await {
            Ok((committed, rest)) => {
                outcomes.extend(committed);
                turns = rest;
            }
            Err(fault) => {
                let error = Error::from(fault);
                outcomes.resize_with(count, || Err(error.clone()));
                break;
            }
        }
    }
    Ok(outcomes)
}

/// Also returns the turns that are left.
async fn commit_some(
    mut transaction: Session,
    mut turns: IntoIter<Turn>,
) -> anyhow::Result<(Vec<Outcome>, IntoIter<Turn>)> {
    events::lock(&mut transaction).await?;
    let (locked_at, mut outcomes) = (Instant::now(), Vec::new());
    for turn in turns.by_ref() {
        transaction.execute_plain("SAVEPOINT turn").await?;
        let outcome = turn(&mut transaction).await;
        if outcome.is_err() {
            // This fails if the database has given up the whole transaction.
            transaction.execute_plain("ROLLBACK TO SAVEPOINT turn").await?;
        }
        outcomes.push(outcome);
        if outcomes.len() == MAX_TURNS || locked_at.elapsed() > MAX_HOLD {
            break;
        }
    }
    transaction.commit().await.map(|()| (outcomes, turns))
}
