//! The leaders that admins have named. A token can also say that its holder is one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Packets;
use crate::{
    clock,
    edge::{Access, Caller, Table},
    ledger::params,
    protocol::{Nickname, Nothing, Page, Paging, Result, UserId},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Add {
    user: UserId,
    name: Option<Nickname>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remove {
    user: UserId,
}

#[derive(Serialize, JsonSchema)]
struct Leader {
    user: String,
    name: String,
    created_at_ms: i64,
}

#[derive(Serialize, JsonSchema)]
struct Leadership {
    leader: bool,
}

impl Packets {
    pub(super) fn register_leaders(&'static self, table: &mut Table) {
        let ledger = self.engine.ledger;
        table.operation("leader.add", Access::Admin, move |_, Add { user, name }| async move {
            let sql = "INSERT INTO leaders (user_id, name, created_at_ms) VALUES (?, ?, ?)";
            ledger
                .write()
                .await?
                .insert_if_absent(sql, params![&*user, name.as_deref().unwrap_or(""), clock::now_ms()])
                .await?;
            Ok(Nothing {})
        });
        table.operation("leader.remove", Access::Admin, move |_, Remove { user }| async move {
            ledger.write().await?.execute("DELETE FROM leaders WHERE user_id = ?", params![&*user]).await?;
            Ok(Nothing {})
        });
        table.operation("leader.list", Access::Admin, move |_, Paging::<UserId> { after, limit }| async move {
            let sql = "SELECT user_id, name, created_at_ms FROM leaders WHERE user_id > ? ORDER BY user_id LIMIT ?";
            let rows = ledger.read().await?.all(sql, params![after.as_deref().unwrap_or(""), limit.to_fetch() as i64]).await?;
            let leader = |(user, name, created_at_ms): (String, _, _)| (user.clone(), Leader { user, name, created_at_ms });
            Ok(Page::of(rows.into_iter().map(leader).collect(), limit))
        });
        table.operation("leader.get", Access::Shopper, move |caller, Nothing {}| async move {
            Ok(Leadership { leader: self.is_leader(&caller).await? })
        });
    }

    pub(super) async fn is_leader(&self, caller: &Caller) -> Result<bool> {
        let sql = "SELECT created_at_ms FROM leaders WHERE user_id = ?";
        Ok(caller.leader
            || self
                .engine
                .ledger
                .read()
                .await?
                .optional::<(i64,)>(sql, params![&*caller.user])
                .await?
                .is_some())
    }
}
