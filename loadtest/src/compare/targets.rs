//! What Rallycast is meant to reach, and whether it did.

use super::results::Results;
use super::server::Server;
use crate::figures::{Bound, Metric, markdown_table};
use crate::workload::{Workload, ranks, rush, storm};

/// Rallycast's median is divided by the best median among `servers`.
struct Baseline {
    name: &'static str,
    servers: &'static [Server],
}

const PEER: Baseline = Baseline { name: "the peer's at its 100 ms tick", servers: &[Server::Peer] };
const BEST_PEER: Baseline = Baseline { name: "the peer's best", servers: &[Server::Peer, Server::PeerFast] };

/// Without a baseline, the bound is in the metric's own unit.
const TARGETS: &[(Workload, Metric, Bound, Option<Baseline>)] = &[
    (Workload::Ranks, ranks::CPU_A_PUSH, Bound::AtMost(0.75), Some(PEER)),
    (Workload::Ranks, ranks::STALENESS_P99, Bound::AtMost(0.65), Some(BEST_PEER)),
    (Workload::LongQueue, ranks::CPU_A_PUSH, Bound::AtMost(0.75), Some(PEER)),
    (Workload::Quiet, ranks::STALENESS_P99, Bound::AtMost(10.0), None),
    (Workload::Rush, rush::JOIN_RATE, Bound::AtLeast(0.7), Some(BEST_PEER)),
    (Workload::Storm, storm::MEMORY_A_SOCKET, Bound::AtMost(3.0), None),
];

/// The targets whose servers all ran; `None` if there is none.
pub fn table(results: &Results) -> Option<String> {
    let judged = |(workload, metric, bound, baseline): &_| row(results, *workload, *metric, *bound, baseline);
    let rows: Vec<_> = TARGETS.iter().filter_map(judged).collect();
    (!rows.is_empty()).then(|| markdown_table(&["Work", "Figure", "Target", "Measured", "Result"], rows))
}

fn row(
    results: &Results,
    workload: Workload,
    metric: Metric,
    bound: Bound,
    baseline: &Option<Baseline>,
) -> Option<Vec<String>> {
    let median = |&server: &Server| results.median(workload, metric, server);
    let own = median(&Server::Rallycast)?;
    let (value, target, measured) = match baseline {
        None => (own, format!("{bound} {}", metric.unit), metric.format(own)),
        Some(Baseline { name, servers }) => {
            let ratio = own / servers.iter().map(median).reduce(|a, b| Some(bound.better(a?, b?)))??;
            (ratio, format!("{bound} of {name}"), format!("{ratio:.3}"))
        }
    };
    Some(vec![workload.name(), metric.name.into(), target, measured, bound.verdict(value).into()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figures::Figures;

    #[test]
    fn a_target_is_judged_on_medians_against_the_better_peer() {
        let mut results = Results::default();
        let runs = [
            (Server::Rallycast, [70.0, 10.0, 500.0]),
            (Server::Peer, [200.0, 200.0, 200.0]),
            (Server::PeerFast, [90.0, 100.0, 110.0]),
        ];
        for (server, values) in runs {
            for value in values {
                results.add(Workload::Ranks, server, &Figures::default().with(ranks::STALENESS_P99, value));
                results.add(Workload::Rush, server, &Figures::default().with(rush::JOIN_RATE, value));
                results.add(Workload::Quiet, server, &Figures::default().with(ranks::STALENESS_P99, 2.0));
            }
        }
        let table = table(&results).unwrap();
        assert!(table.contains("at most 0.65 of the peer's best | 0.700 | missed"), "{table}");
        assert!(table.contains("at least 0.7 of the peer's best | 0.350 | missed"), "{table}");
        assert!(table.contains("at most 10 ms | 2.00 ms | met"), "{table}");
    }
}
