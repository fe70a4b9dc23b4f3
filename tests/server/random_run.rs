//! Seeded random runs over two nodes, against the model and against every watcher's last push.

use futures_util::future::join_all;

use crate::simulation::{Audience, Boost, Mode, Run, seeded_rng};
use crate::support::{Site, on_every_database, on_sqlite};

on_every_database!(every_rule_with_places_matches_the_model, every_rule_with_seconds_matches_the_model);
on_sqlite!(boosts_by_places_match_the_model, boosts_by_seconds_match_the_model);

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

async fn every_rule_with_places_matches_the_model(site: Site) {
    every_rule_matches_the_model(site, Boost::Places(3)).await;
}

async fn every_rule_with_seconds_matches_the_model(site: Site) {
    every_rule_matches_the_model(site, Boost::AnHour).await;
}

async fn every_rule_matches_the_model(site: Site, boost: Boost) {
    let nodes = site.two_nodes().await;
    let runs = Run::create_series(&nodes, boost, &mut seeded_rng()).await;
    let mut runs: Vec<_> = runs.into_iter().map(Run::patient).collect();
    let audiences = join_all(runs.iter().map(|run| Audience::gather(run, &nodes))).await;
    let check = async |runs: &[Run]| {
        for (run, audience) in runs.iter().zip(&audiences) {
            audience.agrees_with(run).await;
            run.check_reads().await;
        }
    };

    let modes = [Mode::Manual, Mode::Auto, Mode::AtClose, Mode::Paced];
    for (round, mode) in modes.repeat(2).into_iter().enumerate() {
        for run in &mut runs {
            run.switch_to(mode).await;
            run.steps(20).await;
        }
        match round {
            2 => runs[0].clear().await,
            3 | 6 => site.redis.flush().await,
            4 => drop(join_all(runs.iter_mut().map(Run::evict_sleepers)).await),
            _ => {}
        }
        for _ in 0..5 {
            for run in &mut runs {
                run.staff_step().await;
                run.steps(4).await;
            }
        }
        check(&runs).await;
    }

    for run in &mut runs {
        run.close().await;
        run.steps(20).await;
    }
    check(&runs).await;
}
