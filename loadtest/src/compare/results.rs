//! Every round's figures, and their medians.

use super::server::Server;
use crate::figures::{Figures, Metric, markdown_table};
use crate::workload::Workload;

#[derive(Default)]
pub struct Results {
    rows: Vec<Row>,
}

struct Row {
    key: (Workload, Metric),
    values: Vec<(Server, f64)>,
}

impl Results {
    pub fn add(&mut self, workload: Workload, server: Server, figures: &Figures) {
        for (metric, value) in figures.iter() {
            match self.rows.iter_mut().find(|row| row.key == (workload, metric)) {
                Some(row) => row.values.push((server, value)),
                None => self.rows.push(Row { key: (workload, metric), values: vec![(server, value)] }),
            }
        }
    }

    pub fn median(&self, workload: Workload, metric: Metric, server: Server) -> Option<f64> {
        let row = self.rows.iter().find(|row| row.key == (workload, metric))?;
        let mut values: Vec<_> =
            row.values.iter().filter(|(of, _)| *of == server).map(|pair| pair.1).collect();
        values.sort_by(f64::total_cmp);
        let upper = *values.get(values.len() / 2)?;
        Some(upper.midpoint(values[(values.len() - 1) / 2]))
    }

    pub fn table(&self, servers: &[Server]) -> String {
        let header: Vec<_> =
            ["Work", "Figure"].into_iter().chain(servers.iter().map(|s| s.title())).collect();
        let cells = |&Row { key: (workload, metric), .. }: &Row| {
            let medians = servers.iter().map(|&server| self.median(workload, metric, server));
            let medians = medians.map(|median| median.map(|value| metric.format(value)).unwrap_or_default());
            [workload.name(), metric.name.to_owned()].into_iter().chain(medians).collect()
        };
        markdown_table(&header, self.rows.iter().map(cells))
    }
}
