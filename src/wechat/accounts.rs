//! Which user a WeChat account is.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{App, WeChat};
use crate::{
    edge::{Access, Caller, Table},
    ledger::params,
    protocol::{self, Code, Text},
};

/// What WeChat says of someone who has just signed in.
#[derive(Deserialize)]
pub struct Arrival {
    pub openid: Text<1, 127>,
    unionid: Option<Text<0, 128>>,
    session_key: Option<Text<0, 64>>,
}

pub struct WeChatAccount {
    pub open_id: String,
    pub session_key: String,
}

impl Arrival {
    /// The `payer` claim.
    pub fn payer(&self, app: &App) -> Option<Text<0, 192>> {
        format!("{}:{}", app.id, self.openid).parse().ok()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Find {
    open_id: Text<1, 128>,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    user: String,
}

impl WeChat {
    pub(super) fn register_accounts(&'static self, table: &mut Table) {
        table.operation("wechat.find", Access::Admin, move |_, Find { open_id }| async move {
            let apps =
                Vec::from_iter(self.mini_program.iter().chain(&self.official_account).map(|app| &*app.id));
            let sql = "SELECT user_id FROM wechat_accounts WHERE open_id = ? AND app IN (?..)";
            let found =
                self.services.ledger.read().await?.all_among(sql, &*open_id, apps.into_iter()).await?.pop();
            found
                .map(|(user,)| Found { user })
                .ok_or(Code::NotFound.because("nobody has signed in with this open id"))
        });
    }

    /// Returns the account's user, which never changes. A new account joins the user of its union id.
    pub(super) async fn admit(&self, app: &App, arrival: &Arrival) -> Result<String> {
        let (open_id, union_id) = (&*arrival.openid, arrival.unionid.as_deref().unwrap_or(""));
        let session_key = arrival.session_key.as_deref().unwrap_or("");
        let mut session = self.services.ledger.write().await?;
        let find = "SELECT user_id, union_id FROM wechat_accounts WHERE app = ? AND open_id = ?";
        if let Some::<(String, String)>((user, known_union_id)) =
            session.optional(find, params![&*app.id, open_id]).await?
        {
            let sql =
                "UPDATE wechat_accounts SET union_id = ?, session_key = ? WHERE app = ? AND open_id = ?";
            let union_id = if union_id.is_empty() { &known_union_id } else { union_id };
            session.execute(sql, params![union_id, session_key, &*app.id, open_id]).await?;
            return Ok(user);
        }
        // The id follows from its cause, so that two first sign-ins at once agree on it.
        let new_user = |cause: &[&str]| format!("wx_{}", self.services.ids.id(&("wechat", cause)));
        let user = if union_id.is_empty() {
            new_user(&[&app.id, open_id])
        } else {
            let sql = "SELECT user_id FROM wechat_accounts WHERE union_id = ? LIMIT 1";
            session
                .optional(sql, params![union_id])
                .await?
                .map_or_else(|| new_user(&[union_id]), |(user,)| user)
        };
        session.insert_if_absent("INSERT INTO profiles (user_id) VALUES (?)", params![&user]).await?;
        let sql = "INSERT INTO wechat_accounts (app, open_id, user_id, union_id, session_key) VALUES (?, ?, ?, ?, ?)";
        session.insert_if_absent(sql, params![&*app.id, open_id, user, union_id, session_key]).await?;
        Ok(session.one::<(String, String)>(find, params![&*app.id, open_id]).await?.0)
    }

    /// The account that the caller's token was made for.
    pub(super) async fn account_of(&self, caller: &Caller) -> protocol::Result<WeChatAccount> {
        if self.official_account.is_none() {
            self.mini_program()?;
        }
        let (app, open_id) =
            caller.payer.as_deref().and_then(|payer| payer.split_once(':')).unwrap_or_default();
        let sql = "SELECT session_key FROM wechat_accounts WHERE app = ? AND open_id = ? AND user_id = ?";
        let found =
            self.services.ledger.read().await?.optional(sql, params![app, open_id, &*caller.user]).await?;
        let account = found.map(|(session_key,)| WeChatAccount { open_id: open_id.into(), session_key });
        let refusal = Code::Forbidden.because("this needs the shopper's own token from WeChat sign-in");
        account.filter(|_| !caller.is_vouched_for).ok_or(refusal)
    }
}
