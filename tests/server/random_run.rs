//! Seeded random runs over two nodes, against the model and against every watcher's last push.

use crate::simulation::{Audience, Boost, Run, seeded_rng};
use crate::support::{Site, on_every_database};

on_every_database!(boosts_by_places_match_the_model, boosts_by_seconds_match_the_model);

async fn boosts_by_places_match_the_model(site: Site) {
    matches_the_model(site, Boost::Places(3)).await;
}

async fn boosts_by_seconds_match_the_model(site: Site) {
    matches_the_model(site, Boost::AnHour).await;
}

async fn matches_the_model(site: Site, boost: Boost) {
    let nodes = site.two_nodes().await;
    let mut run = Run::create(&nodes, "spring", boost, &mut seeded_rng()).await;
    let early = Audience::gather(&run, &nodes).await;
    for _ in 0..10 {
        run.steps(40).await;
        // Pushes first: a read makes the mirror catch up, which would hide a push that never came.
        early.agrees_with(&run).await;
        run.check_reads().await;
    }

    let late = Audience::gather(&run, &nodes).await;
    run.sell_out().await;
    run.steps(40).await;
    early.agrees_with(&run).await;
    late.agrees_with(&run).await;
    run.check_reads().await;
}
