//! What a campaign's spec adds to a commit's facts: alerts, rewards, points, tallies and events.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use serde_json::json;

use super::{consolation, suspicion, writes::Writes};
use crate::{
    campaign::{self, Record},
    events::{self, Event, Personal},
    ledger::Session,
    reward::{Cause, Grant, Issuer, give_points},
    risk::{self, alerts},
    tally::{self, Figure, Tally, place},
};

impl Writes<'_> {
    pub async fn store_effects(
        &self,
        session: &mut Session,
        number: i64,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let campaign = Record::read(session, number).await?;
        if !self.winners.is_empty() {
            events::lock(session).await?;
        }
        events.extend(self.raise_alerts(session, &campaign).await?);
        for (number, user, rank, at_ms) in &self.neared {
            events.push(Event::general(&json!({
                "type": "nearly_your_turn", "user": user, "campaign": campaign.spec.campaign, "number": number,
                "rank": rank, "at_ms": at_ms,
            }))?);
        }
        self.reward_winners(session, &campaign, events).await?;
        if let Some(points) = campaign.spec.helper_points {
            let gifts = self
                .boosts
                .iter()
                .map(|(boost, at_ms)| (boost.helper, points.0, &*campaign.spec.campaign, *at_ms));
            let gifts = Vec::from_iter(gifts);
            give_points(session, &gifts).await?;
        }
        let has_ended =
            self.campaign.iter().any(|fact| matches!(fact, campaign::Fact::Status(campaign::Status::Ended)));
        if has_ended && campaign.spec.consolation.is_some() {
            consolation::schedule(session, number).await?;
        }
        self.tally(session, &campaign).await
    }

    async fn raise_alerts(&self, session: &mut Session, campaign: &Record) -> Result<Vec<Event>> {
        let (rules, at_ms, mut findings) = (campaign.spec.risk.unwrap_or_default(), self.last.1, Vec::new());
        risk::store_marks(session, self.entity, &self.risk).await?;
        if let Some(accounts) = rules.crowded_device() {
            findings.extend(alerts::crowded_devices(session, self.entity, &self.risk, accounts).await?);
        }
        if let Some(burst) = rules.burst() {
            let boosted =
                self.boosts.iter().map(|(boost, _)| (boost.number, (boost.owner, boost.boosts))).collect();
            findings.extend(suspicion::bursts(session, campaign.number, boosted, burst, at_ms).await?);
        }
        if rules.flags_rings() {
            let boosts = self.boosts.iter().map(|(boost, _)| (boost.owner, boost.helper)).collect();
            findings.extend(suspicion::rings(session, campaign.number, boosts).await?);
        }
        alerts::raise(session, campaign, findings, at_ms).await
    }

    /// A flagged ticket's reward waits for its review.
    async fn reward_winners(
        &self,
        session: &mut Session,
        record: &Record,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        let (campaign, mut issuer) = (record.number, Issuer::default());
        let flagged = alerts::flagged_among(
            session,
            campaign,
            &Vec::from_iter(self.winners.iter().map(|winner| winner.0)),
        )
        .await?;
        let offer = record.spec.reward.as_ref().filter(|_| !self.winners.is_empty());
        let grant = offer.map(|offer| Grant::of(record, offer)).transpose()?;
        for &(number, user, at_ms) in &self.winners {
            let under_review = flagged.contains(&number).then_some(true);
            events.push(
                Personal::Won { campaign: &record.spec.campaign, number, under_review, at_ms }.to(user)?,
            );
            if let (Some(grant), None) = (&grant, under_review) {
                events.push(issuer.add(
                    grant,
                    Cause::Win { campaign, ticket: number.into() },
                    user,
                    at_ms,
                )?);
            }
        }
        issuer.write(session).await?;
        let Some(series) = &record.series else { return Ok(()) };
        let rows = self.winners.iter().map(|&(_, user, _)| (&**series, user, campaign));
        session.insert_many("series_wins", &["series", "user_id", "campaign"], rows).await
    }

    async fn tally(&self, session: &mut Session, campaign: &Record) -> Result<()> {
        let (mut tally, here) = (Tally::default(), place(campaign, ""));
        let stores: HashMap<_, _> =
            self.orders.iter().map(|&(_, number, _, store)| (number, store)).collect();
        for (number, .., at_ms, _) in &self.tickets {
            tally.add(place(campaign, stores.get(number).unwrap_or(&"")), Figure::Joins, *at_ms, 1);
        }
        self.boosts.iter().for_each(|(_, at_ms)| tally.add(here, Figure::Boosts, *at_ms, 1));
        self.winners.iter().for_each(|(.., at_ms)| tally.add(here, Figure::Wins, *at_ms, 1));
        let helpers = BTreeSet::from_iter(self.boosts.iter().map(|(boost, _)| boost.helper));
        tally.add(here, Figure::Newcomers, self.last.1, tally::count_newcomers(session, helpers).await?);
        tally.write(session).await
    }
}
