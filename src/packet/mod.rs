//! Red packets (红包).

mod creating;
pub mod from_backup;
mod grabbing;
mod leaders;
mod lists;
mod mirror;
mod rebuild;
mod record;
mod split;
pub mod user_data;
mod writes;

use async_trait::async_trait;

pub use creating::PacketSettings;
pub use record::shares;

use crate::{
    batch::Batcher,
    digest::Signer,
    edge::{Caller, Table},
    engine::{Activity, Engine, Entity, Entry, Loader, PartitionId, Script, script},
    feed::Feed,
    ledger::Session,
    payment::Payments,
    protocol::{Result, Text},
    risk::{Marks, Risk},
    wallet::Wallets,
};
use record::{Record, Status};

macro_rules! packet_script {
    ($file:expr) => {
        script!("lib/partition", "lib/transition", "lib/entity", "lib/risk", "packet/frame", $file)
    };
}

static OPEN: Script = packet_script!("packet/open");
static GRAB: Script = packet_script!("packet/grab");
static EXPIRE: Script = packet_script!("packet/expire");
static REBUILD: Script = packet_script!("packet/rebuild");
static INSPECT: Script = packet_script!("packet/inspect");

const KIND: &str = "packet";

type PacketId = Text<1, 32>;

pub struct Packets {
    engine: &'static Engine,
    feed: &'static Feed,
    payments: &'static Payments,
    wallets: &'static Wallets,
    ids: &'static Signer,
    risk: &'static Risk,
    settings: PacketSettings,
    grabs: Batcher<PacketId, (Caller, Option<Marks>), Result<grabbing::Grabbed>>,
}

impl Packets {
    pub fn new(
        engine: &'static Engine,
        feed: &'static Feed,
        payments: &'static Payments,
        wallets: &'static Wallets,
        ids: &'static Signer,
        risk: &'static Risk,
        settings: PacketSettings,
    ) -> Self {
        Self { engine, feed, payments, wallets, ids, risk, settings, grabs: Batcher::default() }
    }

    pub fn register(&'static self, table: &mut Table) {
        self.register_creating(table);
        self.register_grabbing(table);
        self.register_lists(table);
        self.register_leaders(table);
    }
}

/// An id is random, so its first digits choose its partition.
fn entity(engine: &Engine, id: &str) -> Entity {
    let spread = id.get(..4).and_then(|digits| PartitionId::from_str_radix(digits, 16).ok()).unwrap_or(0);
    let keys = ["header", "shares", "grabs", "marks"].map(|key| format!("{KIND}:{id}:{key}")).into();
    Entity { partition: spread % engine.partition_count(), name: format!("{KIND}:{id}").into(), keys }
}

fn id_in(entity: &str) -> &str {
    &entity[KIND.len() + 1..]
}

/// The shares that Redis has left of a packet, and the amounts that it has given out.
/// None if Redis does not hold the packet's partition, or has just ended the packet.
pub async fn inspect(engine: &Engine, id: &str) -> anyhow::Result<Option<(Vec<i64>, Vec<i64>)>> {
    let entity = entity(engine, id);
    engine.reread_cursor(entity.partition).await?;
    engine.note(&INSPECT, &entity, &()).await
}

#[async_trait]
impl Activity for Packets {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn apply(&self, transaction: &mut Session, entries: &[&Entry]) -> anyhow::Result<()> {
        self.store(transaction, entries).await
    }

    async fn rebuild(&self, loader: &mut Loader) -> anyhow::Result<()> {
        self.rebuild_partition(loader).await
    }

    async fn meet_deadline(&self, name: &str) -> Result<()> {
        self.engine.call::<bool>(&EXPIRE, &entity(self.engine, id_in(name)), &()).await.map(drop)
    }

    async fn is_live(&self, name: &str) -> anyhow::Result<bool> {
        let record = Record::read(&mut self.engine.ledger.read().await?, id_in(name)).await?;
        Ok(record.is_some_and(|record| record.state.status == Status::Open))
    }
}
