//! Has each day's trade bill compared with the ledger, and shows staff what came of it.

mod matching;

use std::time::Duration;

use jiff::{Timestamp, ToSpan, civil::Date};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Payments,
    cashier::{WeChatPay, beijing},
};
use crate::{
    clock,
    edge::{Access, Table},
    events::{self, Event},
    ledger::{params, word},
    protocol::{Code, Page, Paging, Result, Text},
};
use matching::Findings;

const LOOK_INTERVAL: Duration = Duration::from_secs(600);
/// A day's bill is ready at ten on the next.
const READY_AFTER_MS: i64 = 34 * 3_600_000;
const CATCH_UP_DAYS: i64 = 30;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "BillStatus")]
enum Status {
    Matched,
    Mismatched,
    Failed,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Bill {
    day: String,
    status: Status,
    /// Why it could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
    #[serde(flatten)]
    findings: Findings,
    checked_at_ms: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Check {
    /// In Beijing.
    #[schemars(with = "String")]
    day: Date,
}

fn day_at(at_ms: i64) -> anyhow::Result<Date> {
    Ok(beijing().to_datetime(Timestamp::from_millisecond(at_ms)?).date())
}

impl Payments {
    pub(super) fn register_bills(&'static self, table: &mut Table) {
        table.operation("bill.check", Access::Admin, move |_, Check { day }| async move {
            let missing = Code::NotConfigured.because("only `--cashier wechat` has trade bills");
            let wechat = self.wechat().ok_or(missing)?;
            if day >= day_at(clock::now_ms())? {
                return Err(Code::BadRequest.because("day: it has not ended in Beijing"));
            }
            Ok(self.check_bill(wechat, day).await?)
        });
        table.make_heavy("bill.check");
        table.operation("bill.list", Access::Admin, move |_, paging| self.list_bills(paging));
    }

    fn wechat(&self) -> Option<&'static WeChatPay> {
        self.cashier?.as_wechat()
    }

    pub async fn check_bills_forever(&self) {
        while let Some(wechat) = self.wechat() {
            if let Err(fault) = self.check_due_bills(wechat).await {
                tracing::warn!(cause = format!("{fault:#}"), "cannot check the trade bills");
            }
            tokio::time::sleep(LOOK_INTERVAL).await;
        }
    }

    async fn check_due_bills(&self, wechat: &WeChatPay) -> anyhow::Result<()> {
        let sql = "SELECT created_at_ms FROM payments ORDER BY created_at_ms LIMIT 1";
        let Some((first_ms,)) = self.ledger.read().await?.optional(sql, params![]).await? else {
            return Ok(());
        };
        let last = day_at(clock::now_ms() - READY_AFTER_MS)?;
        let first = day_at(first_ms)?.max(last.checked_sub((CATCH_UP_DAYS - 1).days())?);
        for day in first.series(1.day()).take_while(|day| *day <= last) {
            // An admin may have checked it before it was whole.
            let is_settled = |bill: Bill| {
                bill.status != Status::Failed
                    && day_at(bill.checked_at_ms - READY_AFTER_MS).is_ok_and(|ready| ready >= day)
            };
            if !self.stored_bills("day = ?", &day.to_string(), 1).await?.pop().is_some_and(is_settled) {
                self.check_bill(wechat, day).await?;
            }
        }
        Ok(())
    }

    async fn check_bill(&self, wechat: &WeChatPay, day: Date) -> anyhow::Result<Bill> {
        let (status, cause, findings) = match matching::compare(self.ledger, wechat, day).await {
            Ok(findings) if findings.mismatch_count == 0 => (Status::Matched, None, findings),
            Ok(findings) => (Status::Mismatched, None, findings),
            Err(fault) => (Status::Failed, Some(format!("{fault:#}")), Findings::default()),
        };
        let bill = Bill { day: day.to_string(), status, cause, findings, checked_at_ms: clock::now_ms() };
        if status != Status::Matched {
            let mismatches = bill.findings.mismatch_count;
            tracing::error!(
                day = bill.day,
                mismatches,
                cause = bill.cause,
                "a trade bill is not in order; see bill.list"
            );
        }
        self.store_bill(&bill).await.map(|()| bill)
    }

    async fn store_bill(&self, bill: &Bill) -> anyhow::Result<()> {
        let mut transaction = events::begin(self.ledger).await?;
        let earlier: Option<(String,)> =
            transaction.optional("SELECT status FROM bills WHERE day = ?", params![&bill.day]).await?;
        let was_mismatched = earlier.is_some_and(|(status,)| status == word(&Status::Mismatched));
        // A download that fails must not hide what an earlier one found.
        if was_mismatched && bill.status == Status::Failed {
            return Ok(());
        }
        transaction.execute("DELETE FROM bills WHERE day = ?", params![&bill.day]).await?;
        let row = params![&bill.day, word(&bill.status), serde_json::to_string(bill)?];
        transaction.execute("INSERT INTO bills (day, status, result) VALUES (?, ?, ?)", row).await?;
        if bill.status == Status::Mismatched && !was_mismatched {
            let event = json!({
                "type": "bill_mismatch", "day": bill.day, "mismatches": bill.findings.mismatch_count, "at_ms": bill.checked_at_ms,
            });
            events::record(&mut transaction, &[Event::general(&event)?]).await?;
        }
        transaction.commit().await
    }

    pub async fn count_bills_in_doubt(&self) -> anyhow::Result<i64> {
        let sql = "SELECT COUNT(*) FROM bills WHERE status <> 'matched' AND day >= ?";
        let since = day_at(clock::now_ms() - CATCH_UP_DAYS * clock::DAY_MS)?.to_string();
        Ok(self.ledger.read().await?.one::<(i64,)>(sql, params![since]).await?.0)
    }

    async fn stored_bills(&self, filter: &str, day: &str, limit: usize) -> anyhow::Result<Vec<Bill>> {
        let sql = format!("SELECT result FROM bills WHERE {filter} ORDER BY day DESC LIMIT {limit}");
        let rows: Vec<(String,)> = self.ledger.read().await?.all(&sql, params![day]).await?;
        rows.iter().map(|(result,)| Ok(serde_json::from_str(result)?)).collect()
    }

    async fn list_bills(&self, Paging { after, limit }: Paging<Text<1, 16>>) -> Result<Page<Bill, String>> {
        let bills =
            self.stored_bills("day < ?", after.as_deref().unwrap_or("9999"), limit.to_fetch()).await?;
        Ok(Page::of(bills.into_iter().map(|bill| (bill.day.clone(), bill)).collect(), limit))
    }
}
