//! A packet is recorded unpaid, and opens on the cashier's word.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    KIND, OPEN, Packets, entity,
    record::{self, Person, Record, Spec, State, Status},
    split::Split,
};
use crate::{
    books::in_turn,
    clock::{self, DAY_MS},
    digest::{derived_id, fingerprint},
    edge::{Access, Caller, Table},
    ledger::{Session, params},
    payment::{self, NewPayment, Payable, Payment, Purchase, Purpose},
    protocol::{Chat, Code, Error, Key, Result, Text, Within},
};

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Red packets")]
pub struct PacketSettings {
    /// The most shares in a packet
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(i64).range(1..=50_000))]
    pub packet_max_shares: i64,
    /// The smallest share
    #[arg(long, value_name = "FEN", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub packet_min_share_fen: u32,
    /// The largest share
    #[arg(long, value_name = "FEN", default_value_t = 20_000)]
    pub packet_max_share_fen: u32,
    /// What one leader may send in 24 hours
    #[arg(long, value_name = "FEN", default_value_t = 5_000_000)]
    packet_daily_fen: u32,
    /// Seconds after which an unpaid packet is closed
    #[arg(long, value_name = "S", default_value_t = 900, value_parser = clap::value_parser!(i64).range(1..=604_800))]
    payment_timeout_s: i64,
    /// Accounts that may grab one packet from one device; 0 for any number
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(i64).range(0..=1000))]
    grabs_per_device: i64,
    /// Accounts that may grab one packet from one phone; 0 for any number
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(i64).range(0..=1000))]
    grabs_per_phone: i64,
    /// Accounts that may grab one packet from one address; 0 for any number
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(i64).range(0..=1000))]
    grabs_per_address: i64,
}

impl PacketSettings {
    pub(super) fn grab_caps(&self) -> [i64; 3] {
        [self.grabs_per_device, self.grabs_per_phone, self.grabs_per_address]
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Create {
    key: Key,
    total_fen: Within<1, 1_000_000_000>,
    count: Within<1, 1_000_000_000>,
    split: Split,
    greeting: Option<Text<0, 128>>,
    /// Only this chat may grab.
    chat: Option<Chat>,
    /// Only the first grabber's chat may grab.
    #[serde(default)]
    bind_chat: bool,
    #[serde(default = "Within::<5, 604_800>::of::<86_400>")]
    expires_in_s: Within<5, 604_800>,
}

#[derive(Serialize, JsonSchema)]
struct Created {
    packet: String,
    payment: Payable,
}

#[derive(Serialize)]
struct Opening {
    state: State,
    awaits_chat: bool,
    lifetime_s: i64,
    shares: Vec<i64>,
}

impl Packets {
    pub(super) fn register_creating(&'static self, table: &mut Table) {
        table.operation("packet.create", Access::Shopper, move |caller, create| self.create(caller, create));
    }

    async fn create(&'static self, caller: Caller, create: Create) -> Result<Created> {
        if !self.is_leader(&caller).await? {
            return Err(Code::Forbidden.because("only a leader may send red packets"));
        }
        self.payments.check_cashier().await?;
        self.payments.check_payer(&caller)?;
        let packet = self.ids.id(&(KIND, &caller.user, &create.key));
        let payment = derived_id(&("payment", self.ids.id(&packet)));

        let (sender, ids) = (caller.clone(), (packet.clone(), payment.clone()));
        in_turn(self.engine.ledger, |transaction| Box::pin(self.enter(transaction, sender, create, ids)))
            .await?;
        let purchase =
            Purchase { payer: caller.payer.as_deref(), description: "红包", ..Purchase::default() };
        Ok(Created { payment: self.payments.payable(&payment, purchase).await?, packet })
    }

    /// The books' lock keeps a leader's creations apart, on every node, for the daily cap.
    async fn enter(
        &self,
        transaction: &mut Session,
        caller: Caller,
        create: Create,
        (packet, payment): (String, String),
    ) -> Result<()> {
        match Record::read(transaction, &packet).await? {
            Some(first) if first.spec.fingerprint == fingerprint(&create) => Ok(()),
            Some(_) => Err(Code::Conflict.because("key: it was used for a different packet")),
            None => {
                self.check(transaction, &caller, &create).await?;
                Ok(self.record(transaction, &caller, &create, &packet, &payment).await?)
            }
        }
    }

    fn share_bounds(&self) -> std::ops::RangeInclusive<i64> {
        self.settings.packet_min_share_fen.into()..=self.settings.packet_max_share_fen.into()
    }

    async fn check(&self, transaction: &mut Session, caller: &Caller, create: &Create) -> Result<()> {
        let (total_fen, count, (min_fen, max_fen)) =
            (create.total_fen.0, create.count.0, self.share_bounds().into_inner());
        if count > self.settings.packet_max_shares {
            return Err(Error::bad_request(format!(
                "count: a packet has at most {} shares",
                self.settings.packet_max_shares
            )));
        }
        if !(count * min_fen..=count * max_fen).contains(&total_fen) {
            return Err(Error::bad_request(format!(
                "total_fen: each of the `count` shares must get {min_fen} to {max_fen} fen"
            )));
        }
        let sql = "SELECT CAST(COALESCE(SUM(total_fen), 0) AS BIGINT) FROM packets \
                   WHERE user_id = ? AND created_at_ms > ? AND status <> 'closed'";
        let (recent_fen,): (i64,) =
            transaction.one(sql, params![&*caller.user, clock::now_ms() - DAY_MS]).await?;
        let daily_fen = i64::from(self.settings.packet_daily_fen);
        if recent_fen + total_fen > daily_fen {
            return Err(Code::LimitReached.because(format!("a leader may send {daily_fen} fen in 24 hours")));
        }
        Ok(())
    }

    async fn record(
        &self,
        transaction: &mut Session,
        caller: &Caller,
        create: &Create,
        id: &str,
        payment: &str,
    ) -> anyhow::Result<()> {
        let (user, total_fen, count, now_ms) =
            (&*caller.user, create.total_fen.0, create.count.0, clock::now_ms());
        let spec = Spec {
            split: create.split,
            greeting: create.greeting.as_deref().unwrap_or("").into(),
            sender: Person { name: caller.name().into(), avatar: caller.avatar().into() },
            lifetime_s: create.expires_in_s.0,
            binds_chat: create.bind_chat,
            fingerprint: fingerprint(create),
        };
        let (partition, chat) =
            (i64::from(entity(self.engine, id).partition), create.chat.as_deref().unwrap_or(""));
        let sql = "INSERT INTO packets (id, part, user_id, payment, total_fen, share_count, spec, created_at_ms, chat) \
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let spec = serde_json::to_string(&spec)?;
        transaction
            .execute(sql, params![id, partition, user, payment, total_fen, count, spec, now_ms, chat])
            .await?;

        let shares = serde_json::to_string(&create.split.draw(
            total_fen,
            count,
            self.share_bounds(),
            &mut rand::rng(),
        ))?;
        transaction
            .execute("INSERT INTO packet_shares (packet, shares) VALUES (?, ?)", params![id, shares])
            .await?;
        let expires_at_ms = now_ms + self.settings.payment_timeout_s * 1000;
        let new = NewPayment {
            id: payment,
            user,
            amount_fen: total_fen,
            purpose: KIND,
            subject: id,
            created_at_ms: now_ms,
            expires_at_ms,
        };
        payment::open(transaction, &[new]).await
    }

    async fn leave_unpaid(&self, id: &str, is_paid: bool) -> Result<()> {
        let mut session = self.engine.ledger.read().await?;
        let unpaid =
            Record::read(&mut session, id).await?.filter(|record| record.state.status == Status::Unpaid);
        let Some(record) = unpaid else { return Ok(()) };
        let shares = if is_paid { record::shares(&mut session, id).await? } else { Vec::new() };
        drop(session);
        let opening = Opening {
            awaits_chat: record.awaits_chat(),
            lifetime_s: record.spec.lifetime_s,
            state: record.state,
            shares,
        };
        self.engine.call::<bool>(&OPEN, &entity(self.engine, id), &opening).await.map(drop)
    }
}

#[async_trait]
impl Purpose for Packets {
    fn purpose(&self) -> &'static str {
        KIND
    }

    async fn paid(&'static self, payment: &Payment) -> Result<()> {
        self.leave_unpaid(&payment.subject, true).await
    }

    async fn closed(&'static self, payment: &Payment) -> Result<()> {
        self.leave_unpaid(&payment.subject, false).await
    }
}
