//! Puts the server together.

use std::net::SocketAddr;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use crate::{
    audit,
    batch_issue::Batches,
    campaign::Campaigns,
    digest::Signer,
    edge::{self, Access, Edge, Table},
    engine::{Engine, Parked, PrivateRedis},
    events::Events,
    feed::Feed,
    forever,
    group::Groups,
    jobs::Jobs,
    ledger::Ledger,
    metrics::{self, METRICS},
    monitor::Monitors,
    order::Orders,
    packet::Packets,
    payment::Payments,
    protocol::{Nothing, Text},
    queue::Queues,
    report::{Reports, Users},
    reward::Rewards,
    risk::Risk,
    series::AllSeries,
    settings::{Settings, made_folder, secrets},
    staff::{Staff, StaffLog},
    store::{self, Boards, Running},
    tally::{self, Visits},
    wallet::Wallets,
    webhook::Webhooks,
    wechat::{self, WeChat},
};

pub struct Server {
    listener: TcpListener,
    edge: &'static Edge,
    engine: &'static Engine,
    private_redis: Option<PrivateRedis>,
}

impl Server {
    /// `register` adds a command's own operations.
    pub async fn start(settings: Settings, register: impl FnOnce(&mut Table)) -> Result<Self> {
        let pages = settings.load_pages()?;
        crate::push::allow_io_uring(settings.io_uring);
        let secret = secrets::find_or_make(&settings.data_dir)?;
        let tokens = secrets::tokens(&secret)?;
        let (redis, private_redis) = match settings.redis.address()? {
            Some(address) => (address, None),
            None => {
                let redis = PrivateRedis::start(made_folder(&settings.data_dir)?).await?;
                (redis.address(), Some(redis))
            }
        };
        let listener = edge::bind(settings.listen)?;
        let ledger = forever(Ledger::open(&settings.database_url()?).await?);
        secrets::agree(ledger, &secret).await?;
        let engine = forever(Engine::open(ledger, redis, settings.partitions).await?);
        engine.seek_admission().await?;
        let (feed, events) = (forever(Feed::start(engine)), Events::start(engine).await?);

        let (jobs, ids) =
            (forever(Jobs::new(engine, settings.patience)), forever(Signer::open(ledger, "id_key").await?));
        let risk = Risk::start(ledger, events).await?;
        let payments =
            forever(Payments::new(ledger, &settings.cashier, settings.pages.public_url.as_deref()).await?);
        let wallets =
            forever(Wallets::new(ledger, payments, ids, settings.wallets, &settings.cashier).await?);
        let packets = forever(Packets::new(engine, feed, payments, wallets, ids, risk, settings.packets));
        let campaigns = forever(Campaigns::new(engine));
        let queues = forever(Queues::new(engine, feed, campaigns, risk).await?);
        let groups = forever(Groups::new(engine, feed, campaigns, payments, ids, risk));
        let (rewards, batches) = (forever(Rewards { ledger, campaigns }), forever(Batches { ledger }));
        let orders = forever(Orders { ledger, qualifying: queues });
        let services = wechat::Services {
            ledger,
            events,
            campaigns,
            risk,
            ids,
            secret: secret.clone(),
            check_invite: Box::new(|invite| queues.check_invite(invite)),
        };
        let (public_url, zone) = (settings.pages.public_url, settings.time_zone.clone());
        let wechat = forever(WeChat::new(settings.wechat.clone(), public_url, zone, services)?);
        let webhooks = forever(Webhooks::new(ledger, settings.webhooks).await?);
        let series = forever(AllSeries { engine, campaigns });
        let staff = forever(Staff::new(ledger, secret.clone()));
        let reports = forever(Reports {
            ledger,
            campaigns,
            zone: settings.time_zone,
            cashier: payments.cashier_name(),
            has_mini_program: settings.wechat.wechat_app_id.is_some(),
        });
        let boards = forever(Boards::new(ledger, secret));
        let table = Table::new(|table| {
            register(table);
            pages.register(table);
            register_parking(engine, table);
            events.register(table);
            jobs.register(table);
            payments.register(table);
            wallets.register(table);
            packets.register(table);
            audit::register(engine, table);
            campaigns.register(table);
            queues.register(table);
            groups.register(table);
            rewards.register(table);
            batches.register(table);
            orders.register(table);
            webhooks.register(table);
            wechat.register(table);
            series.register(table);
            boards.register(table);
            risk.register(table);
            staff.register(table);
            reports.register(table);
            forever(Users { ledger, queues, groups, packets }).register(table, events);
            forever(StaffLog::new(ledger, private_redis.is_some())).register(table);
            forever(Visits::new(ledger, campaigns)).register(table);
            Monitors::start(engine, feed, campaigns).register(table);
            store::register_names(ledger, table);
            Running::start(ledger, events).register(table);
        });
        let edge =
            forever(Edge::new(table, tokens, settings.limits, settings.cors, || engine.can_take_writes()));

        boards.file_by_store().await?;
        boards.guard(edge, events).await?;
        staff.guard(edge, events).await?;
        campaigns.set_hosts(vec![queues, groups]);
        webhooks.start(engine, events, jobs).await?;
        wechat.start(jobs).await?;
        engine.start(vec![queues, groups, packets]);
        payments.start(jobs, vec![groups, packets]);
        queues.start(jobs);
        groups.start(jobs);
        engine.spawn(audit::audit_daily(engine));
        batches.start(jobs);

        engine.spawn(ledger.watch_forever());
        engine.spawn(crate::allocator::return_freed_memory_forever());
        engine.spawn(payments.check_bills_forever());
        if let Some(address) = settings.metrics_listen {
            engine.spawn(metrics::serve_forever(edge::bind(address)?, || {
                refresh_gauges(engine, jobs, payments)
            }));
        }
        engine.spawn(rewards.mark_expired_forever());
        engine.spawn(series.open_forever());
        engine.spawn(tally::trim_recent_forever(ledger));
        Ok(Self { listener, edge, engine, private_redis })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    pub async fn serve(self, stop: impl Future<Output: Future>) {
        self.edge.serve(self.listener, stop).await;
        self.engine.stop().await;
        self.engine.ledger.close().await;
        if let Some(redis) = self.private_redis {
            redis.stop().await;
        }
    }
}

async fn refresh_gauges(engine: &Engine, jobs: &Jobs, payments: &Payments) -> Result<()> {
    METRICS.ready.set(engine.can_take_writes().into());
    METRICS.parked_entities.set(engine.parked().await?.len() as i64);
    METRICS.money_held.set(payments.is_money_held().await?.into());
    METRICS.mismatched_bills.set(payments.count_bills_in_doubt().await?);
    METRICS
        .audit_faults
        .set(audit::latest(engine.ledger).await?.map_or(0, |report| report.faults.len() as i64));
    jobs.count_parked().await
}

#[derive(Serialize, JsonSchema)]
struct ParkedList {
    items: Vec<Parked>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Retry {
    entity: Text<1, 128>,
}

fn register_parking(engine: &'static Engine, table: &mut Table) {
    table.operation("parked.list", Access::Admin, move |_, Nothing {}| async move {
        Ok(ParkedList { items: engine.parked().await? })
    });
    table.operation("parked.retry", Access::Admin, move |_, Retry { entity }| async move {
        engine.unpark(&entity).await.map(|()| Nothing {})
    });
}
