//! What a merchant says about a series, and the campaigns that follow from it.

use jiff::{
    Timestamp,
    civil::{Date, Time},
    tz::TimeZone,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    campaign::{self, Offer, QueueRules, RiskRules},
    digest::fingerprint,
    protocol::{Error, Id, Prose, Result, StoreId, Text, Within},
};

/// Leaves room in a campaign's id for the day and the store.
const MAX_ID_CHARS: usize = 32;

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub series: Id,
    title: Text<1, 128>,
    rules_text: Option<Prose<8000>>,
    pub stores: Vec<StoreId>,
    goods: Option<Vec<Text<1, 64>>>,
    reward: Option<Offer>,
    consolation: Option<Offer>,
    helper_points: Option<Within<1, 1_000_000>>,
    risk: Option<RiskRules>,
    queue: QueueRules,
    /// Local time, such as `09:30`.
    #[schemars(with = "String")]
    opens_at: Time,
    /// At or before `opens_at`, it means the next day.
    #[schemars(with = "String")]
    closes_at: Time,
    #[serde(default = "default_time_zone")]
    time_zone: Text<1, 64>,
    #[schemars(with = "Option<String>")]
    first_day: Option<Date>,
    #[schemars(with = "Option<String>")]
    last_day: Option<Date>,
    pub max_wins_per_user: Option<Within<1, 1_000_000>>,
}

/// One day's opening hours.
#[derive(Clone, Copy)]
pub struct Hours {
    day: Date,
    pub opens_at_ms: i64,
    pub closes_at_ms: i64,
}

fn default_time_zone() -> Text<1, 64> {
    "Asia/Shanghai".parse().expect("short enough")
}

impl Spec {
    pub fn to_text(&self) -> anyhow::Result<String> {
        Ok(serde_json::to_string(self)?)
    }

    pub fn check(&self) -> Result<()> {
        if self.series.len() > MAX_ID_CHARS {
            return Err(Error::bad_request("series: must be at most 32 characters long"));
        }
        if self.first_day.zip(self.last_day).is_some_and(|(first, last)| last < first) {
            return Err(Error::bad_request("last_day: must not be before first_day"));
        }
        self.zone()?;
        self.any_campaign().check()
    }

    /// For a new series, or an edit of `earlier`.
    pub fn check_expiries(&self, earlier: Option<&Self>) -> Result<()> {
        self.any_campaign().check_expiries(earlier.map(Self::any_campaign).as_ref())
    }

    fn any_campaign(&self) -> campaign::Spec {
        let any_day = Hours { day: Date::ZERO, opens_at_ms: 0, closes_at_ms: 1 };
        self.campaign(self.series.clone(), self.stores.clone(), any_day)
    }

    fn zone(&self) -> Result<TimeZone> {
        let unknown = |_| {
            Error::bad_request(format!("time_zone: `{}` is not a name like Asia/Shanghai", self.time_zone))
        };
        TimeZone::get(&self.time_zone).map_err(unknown)
    }

    /// The opening hours that have not closed by `now_ms`, in order.
    pub fn hours_after(&self, now_ms: i64) -> anyhow::Result<impl Iterator<Item = Hours> + use<'_>> {
        let zone = self.zone()?;
        let yesterday = zone.to_datetime(Timestamp::from_millisecond(now_ms)?).date().yesterday()?;
        let first = self.first_day.unwrap_or(yesterday).max(yesterday);
        let days = std::iter::successors(Some(first), |day| day.tomorrow().ok());
        let hours_on = move |day: Date| {
            let at_ms =
                |day: Date, time| Some(zone.to_timestamp(day.to_datetime(time)).ok()?.as_millisecond());
            let closing_day = if self.closes_at <= self.opens_at { day.tomorrow().ok()? } else { day };
            Some(Hours {
                day,
                opens_at_ms: at_ms(day, self.opens_at)?,
                closes_at_ms: at_ms(closing_day, self.closes_at)?,
            })
        };
        // A change of the clocks can swallow a day's hours whole.
        let is_ahead = move |hours: &Hours| hours.closes_at_ms > now_ms.max(hours.opens_at_ms);
        Ok(days
            .take_while(|day| self.last_day.is_none_or(|last| *day <= last))
            .map_while(hours_on)
            .filter(is_ahead))
    }

    pub fn campaign_at(&self, store: &StoreId, hours: Hours) -> campaign::Spec {
        let id =
            |store: &str| Id::try_from(format!("{}-{}-{store}", self.series, hours.day.strftime("%Y%m%d")));
        let id = id(store).or_else(|_| id(&fingerprint(store))).expect("a fingerprint fits");
        self.campaign(id, vec![store.clone()], hours)
    }

    fn campaign(&self, id: Id, stores: Vec<StoreId>, hours: Hours) -> campaign::Spec {
        campaign::Spec {
            campaign: id,
            title: self.title.clone(),
            rules_text: self.rules_text.clone(),
            stores: Some(stores),
            goods: self.goods.clone(),
            starts_at_ms: Some(Within(hours.opens_at_ms)),
            ends_at_ms: Some(Within(hours.closes_at_ms)),
            reward: self.reward.clone(),
            consolation: self.consolation.clone(),
            helper_points: self.helper_points,
            risk: self.risk,
            queue: Some(self.queue),
            group: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn next_hours(mut fields: Value, now: &str) -> Vec<String> {
        let base = json!({"series": "s", "title": "t", "stores": ["a"], "queue": {"quota": 1, "release": {"mode": "manual"}}});
        json_patch::merge(&mut fields, &base);
        let spec: Spec = serde_json::from_value(fields).unwrap();
        let show = |ms| Timestamp::from_millisecond(ms).unwrap().strftime("%dT%H:%M").to_string();
        let hours = spec.hours_after(now.parse::<Timestamp>().unwrap().as_millisecond()).unwrap().take(2);
        hours
            .map(|hours| format!("{} {} {}", hours.day, show(hours.opens_at_ms), show(hours.closes_at_ms)))
            .collect()
    }

    #[test]
    fn hours_past_midnight_belong_to_the_day_that_they_began() {
        let hours = next_hours(json!({"opens_at": "20:00", "closes_at": "02:00"}), "2027-03-01T17:00Z");
        assert_eq!(hours, ["2027-03-01 01T12:00 01T18:00", "2027-03-02 02T12:00 02T18:00"]);
    }

    #[test]
    fn hours_follow_the_local_clock_and_stop_after_the_last_day() {
        let berlin = json!({"opens_at": "09:00", "closes_at": "10:00", "time_zone": "Europe/Berlin", "last_day": "2027-03-28"});
        let hours = next_hours(berlin.clone(), "2027-03-27T00:00Z");
        assert_eq!(hours, ["2027-03-27 27T08:00 27T09:00", "2027-03-28 28T07:00 28T08:00"]);
        assert!(next_hours(berlin, "2027-03-28T08:00Z").is_empty());
    }
}
