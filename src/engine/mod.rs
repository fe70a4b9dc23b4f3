//! Redis decides and the ledger remembers. The engine runs scripts, commits what they wrote
//! before anyone hears of it, and rebuilds Redis when it has lost anything.
//! It knows nothing of queues or money, and is the only user of the Redis client.

mod activity;
mod admission;
mod call;
mod commit;
mod cursor;
mod deadlines;
pub mod from_backup;
mod hints;
mod journal;
mod keys;
mod link;
mod parking;
mod private_redis;
mod probe;
mod rebuild;
mod roll_call;
mod script;
mod upkeep;

use std::{
    sync::{OnceLock, atomic::AtomicBool, atomic::Ordering},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tokio::{
    sync::{broadcast, watch},
    time::Instant,
};
use tokio_util::sync::CancellationToken;

pub use activity::{Activity, Entity};
pub use cursor::Cursor;
pub use hints::Notice;
pub use journal::Entry;
pub use link::{RedisAddress, RedisSettings};
pub use parking::Parked;
pub use private_redis::PrivateRedis;
pub use probe::probe;
pub use rebuild::Loader;
pub use script::Script;
pub(crate) use script::script;

use crate::{batch::Batcher, ledger::Ledger};
use keys::Keys;
use link::Link;

pub type PartitionId = u16;

/// The setting that holds their number.
const PARTITIONS: &str = "partitions";
const DEFAULT_PARTITIONS: u16 = 16;
/// How long a start waits for a primary under Sentinel or Cluster.
const FAILOVER_PATIENCE: Duration = Duration::from_secs(20);
/// A follower that falls further behind than this catches up from the journal.
const NOTICE_BACKLOG: usize = 64;

struct Partition {
    /// The newest committed cursor that this node has heard of.
    known: watch::Sender<Cursor>,
    notices: broadcast::Sender<Notice>,
    /// The last check found Redis in step with the ledger.
    is_sound: AtomicBool,
    /// When the next deadline pass is to run.
    wake_at: watch::Sender<Option<Instant>>,
}

pub struct Engine {
    pub ledger: &'static Ledger,
    /// Tells this run of the server from the other nodes.
    node_id: String,
    stopping: CancellationToken,
    link: Link,
    keys: Keys,
    partitions: Vec<Partition>,
    activities: OnceLock<Vec<&'static dyn Activity>>,
    commits: Batcher<PartitionId, commit::Ask, commit::Verdict>,
    /// The newest event that any node has announced.
    events_announced: watch::Sender<i64>,
    roll_calls: broadcast::Sender<i64>,
    at_door: broadcast::Sender<admission::AtDoor>,
    admitted: OnceLock<()>,
}

/// None for a ledger on which no node has started. Fails if `asked` differs.
pub async fn recorded_partitions(ledger: &Ledger, asked: Option<u16>) -> Result<Option<u16>> {
    let Some(count) = ledger.setting_if_any(PARTITIONS).await? else { return Ok(None) };
    let count = count.parse()?;
    ensure!(
        asked.is_none_or(|asked| asked == count),
        "the ledger has {count} partitions, and --partitions cannot change that"
    );
    Ok(Some(count))
}

impl Engine {
    pub async fn open(ledger: &'static Ledger, redis: RedisAddress, partitions: Option<u16>) -> Result<Self> {
        ledger.setting(PARTITIONS, &partitions.unwrap_or(DEFAULT_PARTITIONS).to_string()).await?;
        let count = recorded_partitions(ledger, partitions).await?.context("the ledger lost a setting")?;
        let ledger_id = ledger.setting("ledger_id", &format!("{:08x}", rand::random::<u32>())).await?;
        let keys = Keys::new(&redis, &ledger_id);
        let mut interests = keys.interests(count);
        interests.channels.push(keys.door().into());
        let link = Link::connect(redis, interests, FAILOVER_PATIENCE).await?;
        let partitions = cursor::create_missing(ledger, count).await?.into_iter().map(|cursor| Partition {
            known: watch::Sender::new(cursor),
            notices: broadcast::Sender::new(NOTICE_BACKLOG),
            is_sound: AtomicBool::new(false),
            wake_at: watch::Sender::new(None),
        });
        Ok(Self {
            ledger,
            node_id: format!("node-{:x}", rand::random::<u64>()),
            stopping: CancellationToken::new(),
            link,
            keys,
            partitions: partitions.collect(),
            activities: OnceLock::new(),
            commits: Batcher::default(),
            events_announced: watch::Sender::new(0),
            roll_calls: broadcast::Sender::new(NOTICE_BACKLOG),
            at_door: broadcast::Sender::new(NOTICE_BACKLOG),
            admitted: OnceLock::new(),
        })
    }

    pub fn start(&'static self, activities: Vec<&'static dyn Activity>) {
        self.activities.get_or_init(|| activities);
        self.spawn(self.poll_forever());
        self.spawn(self.trim_forever());
        (0..self.partition_count()).for_each(|partition| self.spawn(self.meet_deadlines(partition)));
    }

    /// Runs `work` until the engine stops.
    pub fn spawn(&'static self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stopping.run_until_cancelled(work));
    }

    pub fn partition_count(&self) -> u16 {
        self.partitions.len() as u16
    }

    pub fn can_take_writes(&self) -> bool {
        self.link.is_up() && (0..self.partition_count()).all(|partition| self.is_sound(partition))
    }

    fn is_sound(&self, partition: PartitionId) -> bool {
        self.partition(partition).is_sound.load(Ordering::Relaxed)
    }

    fn partition(&self, id: PartitionId) -> &Partition {
        &self.partitions[usize::from(id)]
    }

    fn known_cursor(&self, partition: PartitionId) -> Cursor {
        *self.partition(partition).known.borrow()
    }

    fn activities(&self) -> impl Iterator<Item = &'static dyn Activity> + use<'_> {
        self.activities.get().into_iter().flatten().copied()
    }

    fn activity_of(&self, entity: &str) -> Result<&'static dyn Activity> {
        let kind = activity::kind_of(entity);
        self.activities()
            .find(|activity| activity.kind() == kind)
            .with_context(|| format!("nothing runs {entity}"))
    }
}
