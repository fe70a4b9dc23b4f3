//! Whoever really moves the money. After an error from any call, its outcome is unknown.

mod http;
mod sandbox;
mod wechat;

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use async_trait::async_trait;
use hyper::HeaderMap;
use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use http::HttpCashier;
pub use wechat::{Line, Trade, WeChatPay, beijing};

use super::Transfer;
use crate::{
    environment,
    protocol::{self, Text},
    signed,
};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Choice {
    /// Moves no real money
    Sandbox,
    /// The merchant's own, at --cashier-url
    Http,
    /// WeChat Pay
    Wechat,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Payments")]
pub struct CashierSettings {
    /// Without one, paid operations answer `not_configured`
    #[arg(long, value_name = "KIND")]
    pub cashier: Option<Choice>,
    /// Where the http cashier listens; RALLYCAST_CASHIER_SECRET signs both ways
    #[arg(long, value_name = "URL", value_parser = signed::parse_url)]
    cashier_url: Option<Url>,
    #[command(flatten)]
    wechat_pay: wechat::WeChatPaySettings,
}

impl CashierSettings {
    pub fn connect(&self, public_url: Option<&str>) -> Result<Option<&'static dyn Cashier>> {
        Ok(match self.cashier {
            None => None,
            Some(Choice::Sandbox) => Some(&sandbox::Sandbox),
            Some(Choice::Http) => Some(crate::forever(self.http()?)),
            Some(Choice::Wechat) => Some(crate::forever(WeChatPay::new(&self.wechat_pay, public_url)?)),
        })
    }

    pub fn http(&self) -> Result<HttpCashier> {
        let url = self.cashier_url.clone().filter(|_| self.cashier == Some(Choice::Http));
        let url = url.context("this needs `--cashier http` and --cashier-url")?;
        HttpCashier::new(url, environment::required("RALLYCAST_CASHIER_SECRET")?)
    }
}

/// What the cashier is asked to collect.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub struct Charge<'a> {
    pub payment: &'a str,
    pub user: &'a str,
    #[serde(skip)]
    pub payer: Option<&'a str>,
    #[serde(skip)]
    pub created_at_ms: i64,
    pub amount_fen: i64,
    pub expires_at_ms: i64,
    pub description: &'a str,
    pub store: Option<&'a str>,
    pub meta: Option<&'a Value>,
}

#[derive(Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Collected {
    Pending,
    Paid {
        amount_fen: i64,
        transaction: Option<Text<0, 128>>,
    },
    Closed,
    /// It was paid, and some of it has gone back since.
    #[serde(skip)]
    Refunded {
        amount_fen: i64,
        transaction: Option<Text<0, 128>>,
    },
    Unknown,
}

#[derive(Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Sent {
    Pending,
    Succeeded {
        transaction: Option<Text<0, 128>>,
    },
    Failed {
        cause: Option<String>,
    },
    /// It has not ended, and will not until a person has seen to it.
    #[serde(skip)]
    Stuck(String),
    /// The cashier has never heard of the number.
    Unknown,
    /// It is too old for the cashier to say whether it has heard of it.
    #[serde(skip)]
    Forgotten,
}

/// What a verified callback says.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Callback {
    Payment {
        payment: Text<1, 32>,
        #[serde(flatten)]
        state: Collected,
    },
    #[serde(alias = "refund", alias = "payout")]
    Transfer {
        number: Text<1, 32>,
        /// The amount, if the cashier names it.
        #[serde(skip)]
        said_fen: Option<i64>,
        #[serde(flatten)]
        state: Sent,
    },
}

pub struct PayoutLimits {
    pub each_fen: RangeInclusive<u32>,
    /// For all users together, in 24 hours.
    pub daily_fen: i64,
}

/// For asking a cashier something harmless.
const NO_SUCH_PAYMENT: &str = "000000000000000000000000";

#[async_trait]
pub trait Cashier: Sync {
    fn name(&self) -> &'static str;

    fn is_sandbox(&self) -> bool {
        false
    }

    fn as_wechat(&self) -> Option<&WeChatPay> {
        None
    }

    fn transfers_at_once(&self) -> usize {
        super::CALLS_AT_ONCE
    }

    fn payout_limits(&self) -> Option<PayoutLimits> {
        None
    }

    /// Refuses a shopper whom the cashier could not charge or pay.
    fn check_payer(&self, _payer: Option<&str>) -> protocol::Result<()> {
        Ok(())
    }

    /// Returns what the client hands to the cashier. Safe to repeat.
    async fn create(&self, charge: &Charge) -> Result<Value>;

    async fn query(&self, payment: &str) -> Result<Collected>;

    /// Answers `Paid` if it is too late.
    async fn close(&self, payment: &str) -> Result<Collected>;

    /// Success means only that it was accepted. Safe to repeat under the same number.
    async fn refund(&self, refund: &Transfer, total_fen: i64) -> Result<()>;

    /// Likewise. Returns what the client needs if the user must confirm.
    async fn pay_out(&self, payout: &Transfer) -> Result<Option<Value>>;

    async fn query_transfer(&self, transfer: &Transfer) -> Result<Sent>;

    async fn read_callback(&self, headers: &HeaderMap, body: &[u8]) -> protocol::Result<Callback>;

    fn refusal_of_callback(&self, error: &protocol::Error) -> Value {
        json!({"error": error})
    }

    /// For `rallycast check`: tries the settings without moving money. An error says how to mend them.
    async fn probe(&self) -> Result<String>;
}
