//! WeChat Pay, API v3, for a direct merchant.

mod callbacks;
mod client;
mod keys;
mod settings;
mod states;
mod trade_bill;

use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_trait::async_trait;
use hyper::HeaderMap;
use jiff::{Timestamp, tz::TimeZone};
use reqwest::Url;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

pub use settings::WeChatPaySettings;
pub use trade_bill::{Line, Trade};

use super::{Callback, Cashier, Charge, Collected, PayoutLimits, Sent, Transfer};
use crate::{
    clock::{self, DAY_MS},
    pace::{Pace, Turns},
    payment::TransferKind,
    protocol::{self, Code, Id},
};
use client::{Client, refusal_code, stamp_and_nonce, unless};
use states::{Refund, TransferBill, WeChatPayment};

const PAYMENTS: &str = "/v3/pay/transactions";
const REFUNDS: &str = "/v3/refund/domestic/refunds";
const TRANSFERS: &str = "/v3/fund-app/mch-transfer/transfer-bills";
/// Tells our payments from the merchant's others in the trade bill.
const ATTACH: &str = "rallycast";
const MAX_DESCRIPTION_BYTES: usize = 127;
/// WeChat wants a payment to last a minute from the request, even from a late repeat. We close it on time.
const PAYMENT_GRACE_MS: i64 = 120_000;
/// WeChat allows 6 a second.
const FAILING_REFUNDS_A_SECOND: u32 = 5;
/// A query finds a transfer for 30 days.
const TRANSFER_MEMORY_MS: i64 = 29 * DAY_MS;

/// WeChat Pay's days and times.
pub fn beijing() -> TimeZone {
    TimeZone::fixed(jiff::tz::offset(8))
}

pub struct WeChatPay {
    client: Client,
    notify_url: String,
    transfer_scene: Id,
    daily_fen: i64,
    transfers: Pace,
    refunds: Pace,
    doubtful_refunds: Pace,
    /// The last refund was accepted, so the next is not expected to fail.
    refunds_go_through: AtomicBool,
    refunded_users: Turns,
}

/// The app, and the user's open id in it.
fn account(payer: Option<&str>) -> protocol::Result<(&str, &str)> {
    let parts = payer
        .and_then(|payer| payer.split_once(':'))
        .filter(|(app, user)| !app.is_empty() && !user.is_empty());
    parts.ok_or(Code::NotEligible.because("WeChat Pay needs a WeChat sign-in, or a `payer` of APPID:OPENID"))
}

/// WeChat takes no emoji, and a backtick would start a new column in the trade bill.
fn describe(goods: &str) -> String {
    let mut text = String::from_iter(goods.chars().filter(|&it| it.len_utf16() == 1 && it != '`'));
    text.truncate(text.floor_char_boundary(MAX_DESCRIPTION_BYTES));
    if text.trim().is_empty() { "商品".into() } else { text }
}

fn check_amount(transfer: &Transfer, said_fen: Option<i64>) -> Result<()> {
    let (said_fen, amount_fen) = (said_fen.context("WeChat Pay names no amount")?, transfer.amount_fen);
    ensure!(
        said_fen == amount_fen,
        "WeChat Pay has {} as {said_fen} fen, not {amount_fen}",
        transfer.number()
    );
    Ok(())
}

impl WeChatPay {
    pub fn new(settings: &WeChatPaySettings, public_url: Option<&str>) -> Result<Self> {
        let public_url =
            public_url.context("--cashier wechat needs --public-url, where WeChat Pay calls back")?;
        let is_loopback =
            matches!(Url::parse(public_url)?.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        ensure!(
            public_url.starts_with("https:") || is_loopback,
            "WeChat Pay calls back only an https:// --public-url"
        );
        Ok(Self {
            client: Client::new(settings)?,
            notify_url: format!("{public_url}v1/cashier/callback"),
            transfer_scene: settings.wechat_transfer_scene.clone(),
            daily_fen: settings.wechat_daily_fen.into(),
            transfers: Pace::per_second(settings.wechat_calls_per_s),
            refunds: Pace::per_second(settings.wechat_calls_per_s),
            doubtful_refunds: Pace::per_second(FAILING_REFUNDS_A_SECOND),
            refunds_go_through: AtomicBool::new(false),
            refunded_users: Turns::default(),
        })
    }

    fn payment_path(&self, payment: &str) -> String {
        format!("{PAYMENTS}/out-trade-no/{payment}?mchid={}", self.client.merchant)
    }

    /// Returns whether there was a signature to try it on.
    async fn try_public_key(&self) -> Result<bool> {
        let verified = self.client.verify_any_reply(&self.payment_path(super::NO_SUCH_PAYMENT)).await;
        verified.map_err(|fault| {
            anyhow!("cannot verify its reply: {fault:#}; --wechat-pay-key must be the pub_key.pem of --wechat-pay-key-id")
        })
    }

    async fn find_payment(&self, payment: &str) -> Result<Option<WeChatPayment>> {
        let path = self.payment_path(payment);
        let found: Option<WeChatPayment> = unless("ORDER_NOT_EXIST", self.client.get(&path).await)?;
        ensure!(
            found.as_ref().is_none_or(|found| *found.out_trade_no == *payment),
            "the reply is for another payment"
        );
        Ok(found)
    }

    async fn find_refund(&self, number: &str) -> Result<Option<Refund>> {
        let refund: Option<Refund> =
            unless("RESOURCE_NOT_EXISTS", self.client.get(&format!("{REFUNDS}/{number}")).await)?;
        ensure!(
            refund.as_ref().is_none_or(|refund| *refund.out_refund_no == *number),
            "the reply is for another refund"
        );
        Ok(refund)
    }

    async fn query_payout(&self, payout: &Transfer) -> Result<Sent> {
        let (number, age_ms) = (payout.number(), clock::now_ms() - payout.created_at_ms);
        let found = unless("NOT_FOUND", self.client.get(&format!("{TRANSFERS}/out-bill-no/{number}")).await)?;
        let Some::<TransferBill>(bill) = found else {
            return Ok(if age_ms > TRANSFER_MEMORY_MS { Sent::Forgotten } else { Sent::Unknown });
        };
        ensure!(*bill.out_bill_no == number, "the reply is for another transfer");
        check_amount(payout, bill.transfer_amount)?;
        if bill.awaits_its_user() && age_ms > DAY_MS {
            self.cancel(&number).await?;
        }
        Ok(bill.state())
    }

    /// Only a later query or callback says that it was cancelled.
    async fn cancel(&self, number: &str) -> Result<()> {
        let path = format!("{TRANSFERS}/out-bill-no/{number}/cancel");
        self.client.post::<IgnoredAny>(&path, &json!({})).await.map(drop)
    }
}

#[async_trait]
impl Cashier for WeChatPay {
    fn name(&self) -> &'static str {
        "wechat"
    }

    fn as_wechat(&self) -> Option<&WeChatPay> {
        Some(self)
    }

    /// Few enough that the last in line for the slowest pace is not timed out.
    fn transfers_at_once(&self) -> usize {
        48
    }

    /// From ¥2,000 WeChat wants the user's real name, which we do not have.
    fn payout_limits(&self) -> Option<PayoutLimits> {
        Some(PayoutLimits { each_fen: 10..=199_999, daily_fen: self.daily_fen })
    }

    fn check_payer(&self, payer: Option<&str>) -> protocol::Result<()> {
        account(payer).map(drop)
    }

    /// A repeat must be the same to the letter, so nothing in the request comes from the clock.
    async fn create(&self, charge: &Charge) -> Result<Value> {
        #[derive(Deserialize)]
        struct Prepared {
            prepay_id: String,
        }
        let (app, open_id) = account(charge.payer)?;
        let expiry =
            Timestamp::from_millisecond(charge.expires_at_ms.max(charge.created_at_ms) + PAYMENT_GRACE_MS)?;
        let request = json!({
            "appid": app, "mchid": self.client.merchant, "description": describe(charge.description),
            "out_trade_no": charge.payment, "attach": ATTACH, "notify_url": self.notify_url,
            "time_expire": beijing().to_datetime(expiry).strftime("%Y-%m-%dT%H:%M:%S+08:00").to_string(),
            "amount": {"total": charge.amount_fen, "currency": "CNY"}, "payer": {"openid": open_id},
        });
        let Prepared { prepay_id } = self.client.post(&format!("{PAYMENTS}/jsapi"), &request).await?;
        let (package, (timestamp, nonce)) = (format!("prepay_id={prepay_id}"), stamp_and_nonce());
        let signature =
            self.client.merchant_key.sign(&[app, &timestamp, &nonce, &package].map(str::as_bytes))?;
        Ok(json!({
            "cashier": "wechat", "appId": app, "timeStamp": timestamp, "nonceStr": nonce, "package": package,
            "signType": "RSA", "paySign": signature,
        }))
    }

    async fn query(&self, payment: &str) -> Result<Collected> {
        self.find_payment(payment).await?.map_or(Ok(Collected::Unknown), WeChatPayment::state)
    }

    async fn close(&self, payment: &str) -> Result<Collected> {
        let path = format!("{PAYMENTS}/out-trade-no/{payment}/close");
        match self.client.post::<IgnoredAny>(&path, &json!({"mchid": self.client.merchant})).await {
            Ok(_) => Ok(Collected::Closed),
            Err(fault) => match self.query(payment).await? {
                Collected::Pending => Err(fault),
                state => Ok(state),
            },
        }
    }

    async fn refund(&self, refund: &Transfer, total_fen: i64) -> Result<()> {
        let _turn = self.refunded_users.take(&refund.user).await;
        self.refunds.wait().await;
        if !self.refunds_go_through.load(Ordering::Relaxed) {
            self.doubtful_refunds.wait().await;
        }
        let request = json!({
            "out_trade_no": refund.reference, "out_refund_no": refund.number(), "notify_url": self.notify_url,
            "amount": {"refund": refund.amount_fen, "total": total_fen, "currency": "CNY"},
        });
        let outcome = self.client.post::<IgnoredAny>(REFUNDS, &request).await;
        self.refunds_go_through.store(outcome.is_ok(), Ordering::Relaxed);
        outcome.map(drop)
    }

    async fn pay_out(&self, payout: &Transfer) -> Result<Option<Value>> {
        let (app, open_id) = account(Some(&payout.payer))?;
        let request = json!({
            "appid": app, "openid": open_id, "out_bill_no": payout.number(), "transfer_amount": payout.amount_fen,
            "transfer_scene_id": self.transfer_scene, "transfer_remark": "红包提现", "notify_url": self.notify_url,
            "transfer_scene_report_infos": [
                {"info_type": "活动名称", "info_content": "红包活动"},
                {"info_type": "奖励说明", "info_content": "红包余额提现"},
            ],
        });
        self.transfers.wait().await;
        let bill: TransferBill = self.client.post(TRANSFERS, &request).await?;
        match (&bill.package_info, &*bill.state) {
            (Some(package), _) if bill.awaits_its_user() => Ok(Some(
                json!({"cashier": "wechat", "mchId": self.client.merchant, "appId": app, "package": package}),
            )),
            // Nobody could confirm it, so the money goes back to the wallet now and not in a day.
            (None, _) if bill.awaits_its_user() => self.cancel(&payout.number()).await.map(|()| None),
            (_, state @ ("ACCEPTED" | "PROCESSING")) => {
                bail!("the transfer is {state}; if that lasts, check the merchant's balance")
            }
            _ => Ok(None),
        }
    }

    async fn query_transfer(&self, transfer: &Transfer) -> Result<Sent> {
        if transfer.kind != TransferKind::Refund {
            return self.query_payout(transfer).await;
        }
        let Some(refund) = self.find_refund(&transfer.number()).await? else { return Ok(Sent::Unknown) };
        check_amount(transfer, Some(refund.amount.refund)).map(|()| refund.state())
    }

    async fn read_callback(&self, headers: &HeaderMap, body: &[u8]) -> protocol::Result<Callback> {
        self.open_callback(headers, body).await
    }

    fn refusal_of_callback(&self, error: &protocol::Error) -> Value {
        json!({"code": "FAIL", "message": error.message})
    }

    async fn probe(&self) -> Result<String> {
        if let Err(fault) = self.find_payment(super::NO_SUCH_PAYMENT).await {
            let advice = match refusal_code(&fault) {
                Some("SIGN_ERROR") => {
                    "--wechat-merchant-id, --wechat-merchant-serial and --wechat-merchant-key must be of one certificate, and the clock right"
                }
                Some(_) => {
                    "check --wechat-merchant-id and --wechat-pay-key-id, and that the merchant has JSAPI payment"
                }
                None => "let this server reach --wechat-pay-url",
            };
            bail!("{fault:#}; {advice}");
        }
        let has_public_key = self.client.public_key.is_some();
        let is_signed = has_public_key && self.try_public_key().await?;
        let has_certificates =
            unless("RESOURCE_NOT_EXISTS", self.client.download_certificates().await)?.is_some();
        let finding = match (has_certificates, has_public_key, is_signed) {
            (true, ..) => "the APIv3 key opens its certificates",
            (_, _, true) => "its own signature holds; only a payment tries the APIv3 key",
            (_, true, _) => "only a payment tries its public key and the APIv3 key",
            _ => bail!(
                "this merchant has no platform certificate; give --wechat-pay-key and --wechat-pay-key-id"
            ),
        };
        Ok(format!("WeChat Pay takes the merchant's signature, and {finding}"))
    }
}
