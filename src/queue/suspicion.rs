//! Looks through new boosts for bursts and rings. It runs in their commit, so a ticket is flagged
//! before its win can be rewarded.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use crate::{
    ledger::{Session, params},
    risk::alerts::{Finding, Rule},
};

const MAX_RING: usize = 4;
/// Bounds the work that one commit's boosts can cause.
const MAX_PATHS: usize = 4096;

/// `boosted` has each ticket that was just boosted, with its owner and its boosts so far.
pub async fn bursts(
    session: &mut Session,
    campaign: i64,
    boosted: BTreeMap<u32, (&str, u16)>,
    (boosts, within_ms): (i64, i64),
    at_ms: i64,
) -> Result<Vec<Finding<'static>>> {
    let mut findings = Vec::new();
    for (ticket, (owner, _)) in boosted.into_iter().filter(|(_, (_, so_far))| i64::from(*so_far) >= boosts) {
        let sql = "SELECT at_ms FROM boosts WHERE campaign = ? AND owner_id = ? AND ticket = ? AND at_ms >= ? LIMIT 1 OFFSET ?";
        let params = params![campaign, owner, i64::from(ticket), at_ms - within_ms, boosts - 1];
        findings.extend(session.optional::<(i64,)>(sql, params).await?.map(|_| (Rule::Burst, ticket, "")));
    }
    Ok(findings)
}

/// `boosts` has each new boost's owner and helper. Two friends who boost each other are no ring.
pub async fn rings(
    session: &mut Session,
    campaign: i64,
    boosts: Vec<(&str, &str)>,
) -> Result<Vec<Finding<'static>>> {
    let mut helpers_of = HashMap::<String, Vec<String>>::new();
    // Each user on a path was boosted by the next.
    let mut paths =
        Vec::from_iter(boosts.into_iter().map(|(owner, helper)| vec![owner.to_owned(), helper.to_owned()]));
    let mut members = BTreeSet::new();
    for length in 2..=MAX_RING {
        let unread = BTreeSet::from_iter(
            paths.iter().map(|path| &*path[length - 1]).filter(|user| !helpers_of.contains_key(*user)),
        );
        let sql =
            "SELECT owner_id, helper_id FROM boosts WHERE campaign = ? AND owner_id IN (?..) LIMIT 4096";
        for (owner, helper) in
            session.all_among::<(String, String)>(sql, campaign, unread.into_iter()).await?
        {
            helpers_of.entry(owner).or_default().push(helper);
        }
        let mut longer = Vec::new();
        for path in paths {
            for helper in helpers_of.get(&path[length - 1]).into_iter().flatten() {
                if *helper == path[0] && length > 2 {
                    members.extend(path.clone());
                } else if length < MAX_RING && longer.len() < MAX_PATHS && !path.contains(helper) {
                    longer.push([&path[..], std::slice::from_ref(helper)].concat());
                }
            }
        }
        paths = longer;
    }
    let sql = "SELECT number, status FROM tickets WHERE campaign = ? AND user_id IN (?..)";
    let tickets: Vec<(i64, String)> =
        session.all_among(sql, campaign, members.iter().map(String::as_str)).await?;
    Ok(tickets
        .into_iter()
        .filter(|(_, status)| status == "waiting")
        .map(|(ticket, _)| (Rule::Ring, ticket as u32, ""))
        .collect())
}
