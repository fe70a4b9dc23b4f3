//! Queue for a free order (排队免单).

mod board;
mod boosting;
mod consolation;
mod effects;
mod facts;
pub mod from_backup;
mod history;
mod invite;
mod joining;
mod line;
mod mirror;
mod orders;
mod presence;
mod ranking;
mod rebuild;
mod review;
mod scripts;
mod staff;
mod standing;
mod suspicion;
pub mod user_data;
mod writes;

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    batch::Batcher,
    campaign::{self, Campaign, Campaigns, Host, Kind},
    digest::Signer,
    edge::{Access, Caller, Table, TopicRequest},
    engine::{Activity, Engine, Entry, Loader, Script},
    feed::{Feed, Freshness},
    ledger::Session,
    protocol::{Id, Result, UserId},
    push::{Topic, Viewer},
    risk::Risk,
};
pub use facts::dropped_through;
use invite::Invites;
use mirror::QueueMirror;

pub struct Queues {
    engine: &'static Engine,
    feed: &'static Feed,
    campaigns: &'static Campaigns,
    invites: Invites,
    risk: &'static Risk,
    /// Keyed by id, so that a join takes its place in line before anything is looked up.
    joins: Batcher<Id, joining::Joiner, Result<joining::Ticket>>,
    leaves: Batcher<i64, UserId, ()>,
    boosts: Batcher<i64, boosting::Helper, Result<boosting::Moved>>,
}

impl Queues {
    pub async fn new(
        engine: &'static Engine,
        feed: &'static Feed,
        campaigns: &'static Campaigns,
        risk: &'static Risk,
    ) -> anyhow::Result<Self> {
        let invites = Invites(Signer::open(engine.ledger, "invite_key").await?);
        let (joins, leaves, boosts) = (Batcher::gathering(), Batcher::default(), Batcher::gathering());
        Ok(Self { engine, feed, campaigns, invites, risk, joins, leaves, boosts })
    }

    pub fn register(&'static self, table: &mut Table) {
        self.register_joining(table);
        self.register_boosting(table);
        self.register_staff(table);
        self.register_review(table);
        table.operation("history.list", Access::Shopper, move |caller, paging| self.history(caller, paging));
        table.describe_topic::<standing::Standing, mirror::Boosted>("ticket");
        table.describe_topic::<board::Board, ()>("board");
        table.topic("ticket", Access::Shopper, move |caller: Caller, request: TopicRequest| async move {
            let mirror = self.mirror(self.campaigns.find_of(Kind::Queue, &request.subject()?).await?).await?;
            let viewer = Viewer::of(&caller.user);
            mirror.note_poll(viewer);
            Ok(mirror.tickets.seen_by(viewer))
        });
    }

    pub fn check_invite(&self, invite: &str) -> Result<()> {
        self.invites.read(invite).map(drop)
    }

    async fn mirror(&self, campaign: Arc<Campaign>) -> Result<Arc<QueueMirror>> {
        let (engine, mirrored) = (self.engine, campaign.clone());
        self.feed.open(&campaign.entity, Freshness::Current, move || QueueMirror::new(engine, mirrored)).await
    }
}

#[async_trait]
impl Host for Queues {
    fn runs(&self) -> Kind {
        Kind::Queue
    }

    fn keys(&self, number: i64, series: Option<&str>) -> Vec<String> {
        scripts::keys(number, series)
    }

    fn control_script(&self) -> &'static Script {
        &scripts::CONTROL
    }

    async fn board(&'static self, campaign: Arc<Campaign>) -> Result<Box<dyn Topic>> {
        Ok(self.mirror(campaign).await?.board.seen_by_anyone())
    }
}

#[async_trait]
impl Activity for Queues {
    fn kind(&self) -> &'static str {
        "queue"
    }

    async fn apply(&self, transaction: &mut Session, entries: &[&Entry]) -> anyhow::Result<()> {
        writes::apply(transaction, entries).await
    }

    async fn rebuild(&self, loader: &mut Loader) -> anyhow::Result<()> {
        self.rebuild_partition(loader).await
    }

    async fn meet_deadline(&self, entity: &str) -> Result<()> {
        self.campaigns.meet_deadline(&scripts::DEADLINE, entity).await
    }

    async fn is_live(&self, entity: &str) -> anyhow::Result<bool> {
        self.campaigns.is_live(campaign::number_in(entity)?).await
    }
}
