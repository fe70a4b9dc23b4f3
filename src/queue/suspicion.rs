//! Looks through new boosts for bursts and rings. It runs in their commit, so a ticket is flagged
//! before its win can be rewarded.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use indexmap::IndexSet;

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

/// Users by small numbers, with who has boosted each.
#[derive(Default)]
struct Graph {
    users: IndexSet<String>,
    /// None until read.
    helpers: Vec<Option<Vec<usize>>>,
}

impl Graph {
    fn index_of(&mut self, user: String) -> usize {
        let (index, _) = self.users.insert_full(user);
        self.helpers.resize(self.users.len(), None);
        index
    }

    async fn read_helpers(
        &mut self,
        session: &mut Session,
        campaign: i64,
        mut owners: Vec<usize>,
    ) -> Result<()> {
        owners.sort_unstable();
        owners.dedup();
        owners.retain(|&owner| self.helpers[owner].is_none());
        owners.iter().for_each(|&owner| self.helpers[owner] = Some(Vec::new()));
        let sql =
            "SELECT owner_id, helper_id FROM boosts WHERE campaign = ? AND owner_id IN (?..) LIMIT 4096";
        let reading = session.all_among(sql, campaign, owners.iter().map(|&owner| &self.users[owner]));
        for (owner, helper) in reading.await? {
            let (owner, helper) = (self.index_of(owner), self.index_of(helper));
            self.helpers[owner].get_or_insert_default().push(helper);
        }
        Ok(())
    }
}

/// `boosts` has each new boost's owner and helper. Two friends who boost each other are no ring.
pub async fn rings(
    session: &mut Session,
    campaign: i64,
    boosts: Vec<(&str, &str)>,
) -> Result<Vec<Finding<'static>>> {
    let (mut graph, mut members) = (Graph::default(), BTreeSet::new());
    // Each user on a path was boosted by the next.
    let start =
        |(owner, helper): (&str, &str)| [graph.index_of(owner.into()), graph.index_of(helper.into()), 0, 0];
    let mut paths: Vec<[usize; MAX_RING]> = boosts.into_iter().map(start).collect();
    for length in 2..=MAX_RING {
        graph.read_helpers(session, campaign, paths.iter().map(|path| path[length - 1]).collect()).await?;
        let mut longer = Vec::new();
        for mut path in paths {
            for &helper in graph.helpers[path[length - 1]].iter().flatten() {
                if helper == path[0] && length > 2 {
                    members.extend(path[..length].iter().copied());
                } else if length < MAX_RING && longer.len() < MAX_PATHS && !path[..length].contains(&helper) {
                    path[length] = helper;
                    longer.push(path);
                }
            }
        }
        paths = longer;
    }
    let sql = "SELECT number, status FROM tickets WHERE campaign = ? AND user_id IN (?..)";
    let tickets: Vec<(i64, String)> =
        session.all_among(sql, campaign, members.iter().map(|&member| &graph.users[member])).await?;
    Ok(tickets
        .into_iter()
        .filter(|(_, status)| status == "waiting")
        .map(|(ticket, _)| (Rule::Ring, ticket as u32, ""))
        .collect())
}
