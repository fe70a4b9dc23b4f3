//! A series whose opening hours lie around the present, whatever the time of day.

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde_json::{Value, json};

use super::client::Client;
use super::queue::campaign;
use super::reply::merged;

pub struct Series {
    /// The fields of `series.create`.
    pub fields: Value,
    pub opens: ZonedDateTime,
}

impl Series {
    /// The series `daily` in the stores `north` and `south`, open since an hour ago, with `changes` over it.
    pub fn running(changes: Value) -> Self {
        Self::opening_in(-3600, 7200, changes)
    }

    pub fn opening_in(in_s: i64, for_s: i64, changes: Value) -> Self {
        let zone = changes["time_zone"].as_str().unwrap_or("Asia/Shanghai");
        let opens = Timestamp::from_second(Timestamp::now().as_second() + in_s).unwrap().in_tz(zone).unwrap();
        let closes = &opens + SignedDuration::from_secs(for_s);
        let fields = json!({
            "series": "daily",
            "title": "每日免单",
            "stores": ["north", "south"],
            "queue": campaign("", json!({}))["queue"],
            "opens_at": opens.strftime("%T").to_string(),
            "closes_at": closes.strftime("%T").to_string(),
        });
        Self { fields: merged(fields, changes), opens }
    }

    pub async fn create(self, admin: &Client) -> Self {
        admin.call("series.create", self.fields.clone()).await.ok();
        self
    }

    pub fn campaign(&self, store: &str) -> String {
        self.campaign_on(&self.opens, store)
    }

    pub fn campaign_on(&self, day: &ZonedDateTime, store: &str) -> String {
        format!("{}-{}-{store}", self.fields["series"].as_str().unwrap(), day.strftime("%Y%m%d"))
    }
}
