//! The same scripts on Redis Cluster.

use futures_util::future::join_all;

use crate::simulation::{Audience, Boost, Run, seeded_rng};
use crate::support::redis::Cluster;
use crate::support::{Site, on_sqlite};

on_sqlite!(queues_run_on_three_primaries_and_outlive_a_wipe_of_one);

async fn queues_run_on_three_primaries_and_outlive_a_wipe_of_one(site: Site) {
    let cluster = Cluster::start().await;
    let nodes = [site.node_on(&cluster.url(), &[]).await, site.node_on(&cluster.url(), &[]).await];
    let rng = &mut seeded_rng();

    // The server chooses each campaign's partition, so add campaigns until every primary holds one.
    let mut runs = Vec::new();
    for primary in &cluster.primaries {
        while primary.keys("*:queue:*").await.is_empty() {
            assert!(runs.len() < 100, "no campaign ever lands on {}", primary.address);
            let mut run = Run::create(&nodes, &format!("c{}", runs.len()), Boost::Places(2), rng).await;
            run.steps(20).await;
            runs.push(run.patient());
        }
    }
    let audience = Audience::gather(&runs[0], &nodes).await;

    cluster.primaries[0].flush().await;
    join_all(runs.iter_mut().map(|run| run.steps(20))).await;
    runs[0].sell_out().await;
    audience.agrees_with(&runs[0]).await;
    join_all(runs.iter().map(Run::check_reads)).await;
}
