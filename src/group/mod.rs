//! Group buys (拼团). A campaign's stock and its open groups are one entity, called a buy.

mod changing;
mod facts;
pub mod from_backup;
mod lists;
mod mass_refunds;
mod mirror;
mod outcomes;
mod rebuild;
mod rows;
mod seating;
mod shown;
pub mod user_data;
mod writes;

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    batch::Batcher,
    campaign::{self, Campaign, Campaigns, Host, Kind},
    digest::Signer,
    edge::{Access, Caller, Table, TopicRequest},
    engine::{Activity, Engine, Entry, Loader, Script, script},
    feed::{Feed, Freshness},
    ledger::Session,
    payment::Payments,
    protocol::{Code, Error, Result, Text, frame::to_json},
    push::{Audience, Shared, Topic},
    risk::Risk,
};
use mirror::{Board, GroupsMirror};
use rows::Group;
use shown::State;

macro_rules! group_script {
    ($file:expr) => {
        script!(
            "lib/partition",
            "lib/transition",
            "lib/entity",
            "lib/risk",
            "campaign/lifecycle",
            "group/frame",
            $file
        )
    };
}

static CONTROL: Script = group_script!("group/control");
static SEAT: Script = group_script!("group/seat");
static CHANGE: Script = group_script!("group/change");
static DEADLINE: Script = group_script!("group/deadline");
static REBUILD: Script = group_script!("group/rebuild");

const KIND: &str = "group";
/// A group's id starts with its campaign's number, in this many hexadecimal digits.
const CAMPAIGN_DIGITS: usize = 8;

type GroupId = Text<1, 32>;

pub struct Groups {
    engine: &'static Engine,
    feed: &'static Feed,
    campaigns: &'static Campaigns,
    payments: &'static Payments,
    ids: &'static Signer,
    risk: &'static Risk,
    seatings: Batcher<i64, seating::Seeker, Result<seating::Answer>>,
    changes: Batcher<i64, changing::Change, bool>,
}

fn not_found() -> Error {
    Code::NotFound.because("there is no such group")
}

impl Groups {
    pub fn new(
        engine: &'static Engine,
        feed: &'static Feed,
        campaigns: &'static Campaigns,
        payments: &'static Payments,
        ids: &'static Signer,
        risk: &'static Risk,
    ) -> Self {
        Self {
            engine,
            feed,
            campaigns,
            payments,
            ids,
            risk,
            seatings: Batcher::default(),
            changes: Batcher::default(),
        }
    }

    pub fn register(&'static self, table: &mut Table) {
        self.register_seating(table);
        self.register_changing(table);
        self.register_lists(table);
        table.topic("group", Access::Anyone, move |caller, request| self.watch(caller, request));
        table.describe_topic::<State, ()>("group");
        table.describe_topic::<Board, ()>("board");
    }

    async fn campaign_of(&self, group: &str) -> Result<Arc<Campaign>> {
        let number = group.get(..CAMPAIGN_DIGITS).and_then(|digits| i64::from_str_radix(digits, 16).ok());
        let campaign = self.campaigns.numbered_if_any(number.ok_or_else(not_found)?).await?;
        campaign.filter(|campaign| campaign.kind == Kind::Group).ok_or_else(not_found)
    }

    async fn mirror(&self, campaign: &Arc<Campaign>, freshness: Freshness) -> Result<Arc<GroupsMirror>> {
        let mirrored = campaign.clone();
        self.feed.open(&campaign.entity, freshness, move || GroupsMirror::new(mirrored)).await
    }

    async fn read(&self, id: &str) -> Result<Group> {
        Group::among(&mut self.engine.ledger.snapshot().await?, &[id]).await?.pop().ok_or_else(not_found)
    }

    /// The mirror has the open groups. One that has ended never changes, so the ledger answers for it.
    async fn watch(&'static self, caller: Caller, request: TopicRequest) -> Result<Box<dyn Topic>> {
        let id: GroupId = request.subject()?;
        let campaign = self.campaign_of(&id).await?;
        self.campaigns.reach(&caller, &campaign.id).await?;
        loop {
            let mirror = self.mirror(&campaign, Freshness::Current).await?;
            if let Some(audience) = mirror.audience(&id) {
                return Ok(audience.seen_by_anyone());
            }
            let group = self.read(&id).await?;
            if group.status != rows::Status::Open {
                let audience = Audience::new(&format!("group:{id}"), Shared::default());
                audience.set(group.seq, to_json(&group.state(&campaign.id, mirror.counts())));
                return Ok(audience.seen_by_anyone());
            }
        }
    }
}

#[async_trait]
impl Host for Groups {
    fn runs(&self) -> Kind {
        Kind::Group
    }

    fn keys(&self, number: i64, _: Option<&str>) -> Vec<String> {
        ["header", "groups", "due", "users", "opened", "marks"]
            .map(|key| format!("{KIND}:{number}:{key}"))
            .into()
    }

    fn control_script(&self) -> &'static Script {
        &CONTROL
    }

    async fn board(&'static self, campaign: Arc<Campaign>) -> Result<Box<dyn Topic>> {
        Ok(self.mirror(&campaign, Freshness::Current).await?.board.seen_by_anyone())
    }
}

#[async_trait]
impl Activity for Groups {
    fn kind(&self) -> &'static str {
        KIND
    }

    async fn apply(&self, transaction: &mut Session, entries: &[&Entry]) -> anyhow::Result<()> {
        writes::apply(transaction, entries).await
    }

    async fn rebuild(&self, loader: &mut Loader) -> anyhow::Result<()> {
        self.rebuild_partition(loader).await
    }

    async fn meet_deadline(&self, entity: &str) -> Result<()> {
        self.campaigns.meet_deadline(&DEADLINE, entity).await
    }

    async fn is_live(&self, entity: &str) -> anyhow::Result<bool> {
        self.campaigns.is_live(campaign::number_in(entity)?).await
    }
}
