//! Loads a partition's open packets from the ledger into Redis.

use anyhow::Result;
use serde::Serialize;

use super::{
    Packets, REBUILD, entity,
    record::{self, Record, State},
};
use crate::{engine::Loader, ledger::params, risk};

#[derive(Serialize)]
struct Chunk {
    awaits_chat: bool,
    state: State,
    shares: Vec<i64>,
    grabs: Vec<(String, i64)>,
    marks: Vec<(String, String)>,
}

impl Packets {
    pub(super) async fn rebuild_partition(&self, loader: &mut Loader) -> Result<()> {
        let (ledger, partition) = (self.engine.ledger, i64::from(loader.partition));
        let open = Record::all(&mut ledger.read().await?, "status = 'open' AND part = ?", params![partition])
            .await?;
        for packet in open {
            let entity = entity(self.engine, &packet.id);
            if loader.is_parked(&entity) {
                continue;
            }
            let mut session = ledger.read().await?;
            let grabs = session
                .all("SELECT user_id, amount_fen FROM grabs WHERE packet = ?", params![&packet.id])
                .await?;
            let shares =
                record::shares(&mut session, &packet.id).await?.into_iter().skip(grabs.len()).collect();
            drop(session);
            let marks = risk::admitted_marks(ledger, &entity.name).rest().await?;
            loader
                .load(
                    &REBUILD,
                    &entity,
                    &Chunk { awaits_chat: packet.awaits_chat(), state: packet.state, shares, grabs, marks },
                )
                .await?;
        }
        Ok(())
    }
}
