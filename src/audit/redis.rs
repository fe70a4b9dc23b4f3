//! Compares each open packet with its stored shares, and with Redis.

use anyhow::Result;

use super::MAX_FAULTS;
use crate::{
    engine::Engine,
    ledger::{Ledger, params},
    packet,
};

/// Returns how many packets Redis was asked about and could answer for.
pub async fn check_open_packets(
    ledger: &Ledger,
    engine: Option<&Engine>,
    faults: &mut Vec<String>,
) -> Result<usize> {
    let open: Vec<(String,)> =
        ledger.read().await?.all("SELECT id FROM packets WHERE status = 'open'", params![]).await?;
    let (mut compared, most_faults) = (0, faults.len() + MAX_FAULTS);
    for (id,) in open {
        match check(ledger, engine, &id).await? {
            Ok(was_compared) => compared += usize::from(was_compared),
            Err(fault) => faults.push(format!("packet {id}: {fault}")),
        }
        if faults.len() == most_faults {
            break;
        }
    }
    Ok(compared)
}

/// Redis is read second, so it may be ahead of the ledger but never behind.
async fn check(ledger: &Ledger, engine: Option<&Engine>, id: &str) -> Result<Result<bool, String>> {
    let mut session = ledger.read().await?;
    let sql = "SELECT total_fen, grabbed, grabbed_fen FROM packets WHERE id = ? AND status = 'open'";
    let Some::<(i64, i64, i64)>((total_fen, grabbed, grabbed_fen)) =
        session.optional(sql, params![id]).await?
    else {
        return Ok(Ok(false));
    };
    let shares = packet::shares(&mut session, id).await?;
    drop(session);
    let sum_of_first = |count: usize| shares.iter().take(count).sum::<i64>();
    if sum_of_first(usize::MAX) != total_fen || sum_of_first(grabbed as usize) != grabbed_fen {
        return Ok(Err("its stored shares do not match its total and its grabs".into()));
    }
    let Some(engine) = engine else { return Ok(Ok(false)) };
    let Some((left, given)) = packet::inspect(engine, id).await? else { return Ok(Ok(false)) };
    let (left_fen, given_fen) = (left.iter().sum::<i64>(), given.iter().sum::<i64>());
    if given.len() as i64 >= grabbed
        && shares.get(given.len()..) == Some(&left)
        && left_fen + given_fen == total_fen
    {
        return Ok(Ok(true));
    }
    Ok(Err(format!(
        "Redis has {given_fen} fen grabbed and {left_fen} left; the ledger has {grabbed_fen} grabbed of {total_fen}"
    )))
}
