//! Makes each day's campaigns. Every node does: making one twice is a repeat.

use std::time::Duration;

use tokio::time::sleep;

use super::{AllSeries, Series, Status};
use crate::{
    campaign::Membership,
    clock,
    ledger::{params, word},
    protocol::{Code, Result},
};

/// Campaigns are made this long before they open, and then open by their own deadline.
const LEAD_MS: i64 = 5 * 60 * 1000;
const POLL_INTERVAL: Duration = Duration::from_secs(1);

impl AllSeries {
    pub async fn open_forever(&self) {
        loop {
            let due = self.read("status = 'running' AND due_at_ms <= ?", params![clock::now_ms()]).await;
            for series in due.unwrap_or_default() {
                if let Err(error) = self.open_due_campaigns(&series).await {
                    tracing::warn!(series = &*series.spec.series, cause = %error, "cannot open today's campaigns yet");
                }
            }
            sleep(POLL_INTERVAL).await;
        }
    }

    pub(super) async fn open_due_campaigns(&self, series: &Series) -> Result<()> {
        if series.status == Status::Ended {
            return Ok(());
        }
        let (spec, now_ms) = (&series.spec, clock::now_ms());
        let max_wins = spec.max_wins_per_user.map(|wins| wins.0);
        let membership =
            Membership { series: spec.series.to_string(), partition: series.partition, max_wins };
        let (mut status, mut due_at_ms) = (Status::Ended, now_ms);
        for hours in spec.hours_after(now_ms)? {
            // The last day's series ends when its hours do.
            (status, due_at_ms) = (Status::Running, hours.closes_at_ms);
            if hours.opens_at_ms - LEAD_MS > now_ms {
                due_at_ms = hours.opens_at_ms - LEAD_MS;
                break;
            }
            // An edit of the date makes the series due again.
            if let Err(expired) = spec.check_expiries(None) {
                tracing::warn!(series = &*spec.series, cause = %expired, "the series opens nothing today");
                break;
            }
            for store in &spec.stores {
                match self.campaigns.create(spec.campaign_at(store, hours), Some(&membership)).await {
                    // Made before an edit of the series, which leaves it as it is.
                    Err(error) if error.code == Code::Conflict => {}
                    made => drop(made?),
                }
            }
        }
        let sql =
            "UPDATE series SET status = ?, due_at_ms = ? WHERE id = ? AND version = ? AND status = 'running'";
        let params = params![word(&status), due_at_ms, &*spec.series, series.version];
        Ok(self.engine.ledger.write().await?.execute(sql, params).await.map(drop)?)
    }
}
