use anyhow::{Context, Result, bail, ensure};
use hyper::HeaderMap;
use serde::Deserialize;

use super::{
    WeChatPay,
    keys::Encrypted,
    states::{Refund, TransferBill, WeChatPayment},
};
use crate::{
    payment::cashier::Callback,
    protocol::{self, Code, Error},
};

#[derive(Deserialize)]
struct Notice {
    event_type: String,
    resource: Encrypted,
}

#[derive(Deserialize)]
struct Owner {
    #[serde(alias = "mch_id")]
    mchid: String,
}

impl WeChatPay {
    /// WeChat's probes, which are signed wrongly on purpose, fail here like any forgery.
    pub(super) async fn open_callback(&self, headers: &HeaderMap, body: &[u8]) -> protocol::Result<Callback> {
        self.client
            .verify(headers, body)
            .await
            .map_err(|cause| Code::Unauthenticated.because(cause.to_string()))?;
        self.read_notice(body).map_err(|fault| {
            tracing::error!(cause = format!("{fault:#}"), "refused a callback that WeChat Pay had signed");
            Error::bad_request(fault)
        })
    }

    fn read_notice(&self, body: &[u8]) -> Result<Callback> {
        let Notice { event_type, resource } = serde_json::from_slice(body)?;
        let json = self.client.api_key.decrypt(&resource)?;
        ensure!(
            serde_json::from_slice::<Owner>(&json)?.mchid == *self.client.merchant,
            "it is for another merchant"
        );
        Ok(match event_type.split('.').next() {
            Some("TRANSACTION") => {
                let found: WeChatPayment = serde_json::from_slice(&json)?;
                Callback::Payment { payment: found.out_trade_no.clone(), state: found.state()? }
            }
            Some("REFUND") => {
                let refund: Refund = serde_json::from_slice(&json)?;
                Callback::Transfer {
                    number: refund.out_refund_no.clone(),
                    said_fen: Some(refund.amount.refund),
                    state: refund.state(),
                }
            }
            Some("MCHTRANSFER") => {
                let bill: TransferBill = serde_json::from_slice(&json)?;
                let said_fen = Some(bill.transfer_amount.context("it has no amount")?);
                Callback::Transfer { number: bill.out_bill_no.clone(), said_fen, state: bill.state() }
            }
            _ => bail!("the event {event_type} is none of ours"),
        })
    }
}
