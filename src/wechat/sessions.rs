//! Tokens for shoppers who sign in with WeChat, and what they add to them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    WeChat,
    accounts::Arrival,
    api::{self, code_refusal},
    chat,
};
use crate::{
    clock::{self, DAY_MS},
    edge::{Access, Caller, Identity, Role, Table},
    ledger::{from_word, params},
    protocol::{Code, Error, Nickname, Nothing, Result, Text},
};

const TOKEN_LIFETIME_MS: i64 = 7 * DAY_MS;

type OneTimeCode = Text<1, 256>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignIn {
    /// From `wx.login`.
    code: OneTimeCode,
    /// An id that the mini-program keeps for the handset.
    device: Option<Text<0, 256>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetPhone {
    /// From the `getPhoneNumber` button.
    code: OneTimeCode,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetChat {
    /// From `wx.getGroupEnterInfo`.
    encrypted_data: String,
    iv: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetProfile {
    name: Option<Nickname>,
    /// A PNG, JPEG or WebP image in base64.
    avatar: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct WeChatSession {
    pub token: String,
    user: String,
    expires_at_ms: i64,
    name: String,
    avatar: String,
    has_phone: bool,
    /// The subscribe message of each type of event that has one.
    templates: BTreeMap<&'static str, String>,
}

/// The claims that belong to one sign-in, and that renewals carry on.
#[derive(Default)]
pub struct Visit {
    pub payer: Option<Text<0, 192>>,
    pub device: Option<Text<0, 256>>,
    pub chat: Option<Text<0, 256>>,
}

impl Visit {
    fn of(caller: &Caller) -> Self {
        Self { payer: caller.payer.clone(), device: caller.device.clone(), chat: caller.chat.clone() }
    }
}

impl WeChat {
    pub(super) fn register_sessions(&'static self, table: &mut Table) {
        table.open_operation("wechat.sign_in", move |_, sign_in| self.sign_in(sign_in));
        table.operation("wechat.renew", Access::Shopper, move |caller: Caller, Nothing {}| async move {
            self.account_of(&caller).await?;
            self.session(&caller.user, Visit::of(&caller)).await
        });
        table.operation("wechat.set_phone", Access::Shopper, move |caller, set| self.set_phone(caller, set));
        table.operation("wechat.set_chat", Access::Shopper, move |caller, set| self.set_chat(caller, set));
        table.operation("wechat.set_profile", Access::Shopper, move |caller, set| {
            self.set_profile(caller, set)
        });
    }

    pub(super) async fn session(
        &self,
        user: &str,
        Visit { payer, device, chat }: Visit,
    ) -> Result<WeChatSession> {
        let sql = "SELECT name, avatar, phone_mark FROM profiles WHERE user_id = ?";
        let (name, avatar, phone_mark): (String, String, String) =
            self.services.ledger.read().await?.one(sql, params![user]).await?;
        let expires_at_s = (clock::now_ms() + TOKEN_LIFETIME_MS) / 1000;
        let identity = Identity {
            name: name.parse().ok().filter(|_| !name.is_empty()),
            avatar: avatar.parse().ok().filter(|_| !avatar.is_empty()),
            phone_mark: phone_mark.parse().ok(),
            payer,
            device,
            chat,
            ..Identity::new(from_word(user)?, Role::Shopper, expires_at_s.into())
        };
        Ok(WeChatSession {
            token: self.services.secret.sign(&identity)?,
            user: user.into(),
            expires_at_ms: identity.expires_at_ms(),
            name,
            avatar,
            has_phone: identity.phone_mark.is_some(),
            templates: self
                .settings
                .wechat_template
                .iter()
                .map(|one| (one.event, one.id.to_string()))
                .collect(),
        })
    }

    async fn sign_in(&self, SignIn { code, device }: SignIn) -> Result<WeChatSession> {
        let app = self.mini_program()?;
        let arrival: Arrival = app
            .redeem("/sns/jscode2session", "js_code", &code)
            .await
            .map_err(|fault| code_refusal(fault, Code::Unauthenticated))?;
        let visit = Visit { payer: arrival.payer(app), device, chat: None };
        self.session(&self.admit(app, &arrival).await?, visit).await
    }

    async fn set_phone(&self, caller: Caller, SetPhone { code }: SetPhone) -> Result<WeChatSession> {
        #[derive(Deserialize)]
        struct Reply {
            phone_info: Phone,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Phone {
            phone_number: String,
            watermark: chat::Watermark,
        }
        let (app, account) = (self.mini_program()?, self.account_of(&caller).await?);
        let request = json!({"code": code, "openid": account.open_id});
        let reply = app.post("/wxa/business/getuserphonenumber", &request).await;
        // The token is good, and `unauthenticated` would make a client throw it away.
        let reply = reply.map_err(|fault| code_refusal(fault, Code::BadRequest))?;
        let Reply { phone_info } = api::read(&reply)?;
        if phone_info.watermark.appid != *app.id {
            return Err(Error::bad_request("code: it is another app's"));
        }
        self.store_in_profile(
            &caller.user,
            "phone_mark",
            &self.services.risk.phone_mark(&phone_info.phone_number),
        )
        .await?;
        self.session(&caller.user, Visit::of(&caller)).await
    }

    async fn set_chat(
        &self,
        caller: Caller,
        SetChat { encrypted_data, iv }: SetChat,
    ) -> Result<WeChatSession> {
        let (app, account) = (self.mini_program()?, self.account_of(&caller).await?);
        // One text for every failure: one that told them apart would let a client decrypt and forge.
        let refusal =
            || Error::bad_request("encrypted_data: it cannot be read; sign in again, and ask WeChat anew");
        let chat = chat::decrypt(&app.id, &account.session_key, &iv, &encrypted_data).ok_or_else(refusal)?;
        self.session(&caller.user, Visit { chat: Some(chat), ..Visit::of(&caller) }).await
    }

    async fn set_profile(
        &self,
        caller: Caller,
        SetProfile { name, avatar }: SetProfile,
    ) -> Result<WeChatSession> {
        self.account_of(&caller).await?;
        if let Some(image) = avatar {
            let url = self.store_avatar(&caller.user, &image).await?;
            self.store_in_profile(&caller.user, "avatar", &url).await?;
        }
        if let Some(name) = name {
            self.store_in_profile(&caller.user, "name", name.trim()).await?;
        }
        self.session(&caller.user, Visit::of(&caller)).await
    }

    async fn store_in_profile(&self, user: &str, column: &str, value: &str) -> anyhow::Result<u64> {
        let sql = format!("UPDATE profiles SET {column} = ? WHERE user_id = ?");
        self.services.ledger.write().await?.execute(&sql, params![value, user]).await
    }
}
