//! What WeChat Pay says of a payment, a refund or a transfer, in a reply or a callback.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Deserialize;

use crate::{
    payment::cashier::{Collected, Sent},
    protocol::Text,
};

/// WeChat Pay calls it an order.
#[derive(Deserialize)]
pub struct WeChatPayment {
    pub out_trade_no: Text<1, 32>,
    trade_state: String,
    transaction_id: Option<Text<0, 128>>,
    amount: Option<PaidAmount>,
    pub success_time: Option<Timestamp>,
}

#[derive(Deserialize)]
struct PaidAmount {
    total: Option<i64>,
    currency: Option<String>,
}

impl WeChatPayment {
    pub fn state(self) -> Result<Collected> {
        Ok(match &*self.trade_state {
            "SUCCESS" | "REFUND" => {
                let PaidAmount { total, currency } =
                    self.amount.context("a successful payment has no amount")?;
                ensure!(currency.is_none_or(|currency| currency == "CNY"), "the payment was not in yuan");
                let (amount_fen, transaction) =
                    (total.context("a successful payment has no total")?, self.transaction_id);
                if self.trade_state == "REFUND" {
                    Collected::Refunded { amount_fen, transaction }
                } else {
                    Collected::Paid { amount_fen, transaction }
                }
            }
            "CLOSED" | "REVOKED" => Collected::Closed,
            _ => Collected::Pending,
        })
    }
}

#[derive(Deserialize)]
pub struct Refund {
    pub out_refund_no: Text<1, 32>,
    #[serde(alias = "refund_status")]
    status: String,
    refund_id: Option<Text<0, 128>>,
    pub amount: RefundAmount,
    pub create_time: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct RefundAmount {
    pub refund: i64,
}

impl Refund {
    pub fn state(self) -> Sent {
        match &*self.status {
            "SUCCESS" => Sent::Succeeded { transaction: self.refund_id },
            "CLOSED" => Sent::Failed { cause: Some("CLOSED".into()) },
            "ABNORMAL" => Sent::Stuck(format!(
                "the refund {} is ABNORMAL: settle it on WeChat Pay's merchant platform (交易中心), then retry",
                self.out_refund_no
            )),
            _ => Sent::Pending,
        }
    }
}

#[derive(Deserialize)]
pub struct TransferBill {
    pub out_bill_no: Text<1, 32>,
    pub state: String,
    transfer_bill_no: Option<Text<0, 128>>,
    /// The reply to its creation has none.
    pub transfer_amount: Option<i64>,
    fail_reason: Option<String>,
    pub package_info: Option<String>,
}

impl TransferBill {
    pub fn awaits_its_user(&self) -> bool {
        self.state == "WAIT_USER_CONFIRM"
    }

    pub fn state(self) -> Sent {
        match &*self.state {
            "SUCCESS" => Sent::Succeeded { transaction: self.transfer_bill_no },
            "FAIL" | "CANCELLED" => Sent::Failed { cause: self.fail_reason.or(Some(self.state)) },
            _ => Sent::Pending,
        }
    }
}
