//! One server with its data, and the connections that its steps are timed on.

use std::collections::hash_map::{Entry, HashMap};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::{Timestamp, ToSpan, tz::TimeZone};

use super::script::{Step, Variables, look_up, sections};
use crate::client::{Crowd, HttpCrowd, Outcome, Target};
use crate::progress::Progress;
use crate::usage::Meter;

const FILL: &str = include_str!("fill.txt");
/// The one that `fill.txt` uses most.
const STAFF_STORE: &str = "north";
/// As any client may, the filling repeats a request that was answered `unavailable`. A timed one gets one try.
const FILL_TRIES: usize = 2;
const REST_WINDOW: Duration = Duration::from_millis(200);
const REST_CPU_PERCENT: f64 = 5.0;
const FILL_REST_TIMEOUT: Duration = Duration::from_secs(60);
/// A sample leaves little work. What is still busy after this is the database's own upkeep, which may never stop.
const SAMPLE_REST_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Transport {
    WebSocket,
    Http,
}

pub struct Shop<'a> {
    target: &'a Target,
    globals: Variables,
    /// What the steps have set for each `$n`.
    rows: Vec<Variables>,
    sockets: HashMap<String, Crowd>,
    connections: HashMap<String, HttpCrowd>,
}

impl<'a> Shop<'a> {
    pub fn fill(target: &'a Target, rows: usize) -> Result<Self> {
        let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
        let mut globals = variables([
            ("admin", target.admin_token()),
            ("staff", target.staff_token(STAFF_STORE)),
            ("all", rows.to_string()),
            ("tenth", (rows / 10).to_string()),
            ("from", (today - 29.days()).to_string()),
            ("to", (today + 1.day()).to_string()),
        ]);
        let row = |n: usize| variables([("n", n.to_string()), ("far", (n * 10 + 9).to_string())]);
        let mut rows = Vec::from_iter((0..rows).map(row));
        for (heading, lines) in sections(FILL) {
            let count = if heading == "once" { 1 } else { look_up(heading, &[&globals])?.parse()? };
            // Most of the rarer steps commit one at a time, and hundreds at once would time out.
            let mut backend =
                if heading == "all" { Crowd::backend(target) } else { Crowd::admins(target, 1) }?;
            let progress = Progress::new("filling", count * lines.len());
            for line in lines {
                let step = Step::parse(line)?;
                let requests = rows[..count]
                    .iter()
                    .map(|row| step.request(&[row, &globals]))
                    .collect::<Result<Vec<_>>>()?;
                let (mut unanswered, mut tries) = (Vec::from_iter(0..count), 0);
                while !unanswered.is_empty() {
                    let asked = std::mem::take(&mut unanswered);
                    tries += 1;
                    let keep = |index: usize, outcome: Outcome| {
                        let n = asked[index];
                        if tries < FILL_TRIES && outcome.as_ref().is_err_and(|no| no.is("unavailable")) {
                            eprintln!("  repeating {}", step.name);
                            unanswered.push(n);
                            return Ok(());
                        }
                        let set = step.check(&outcome?, &[&rows[n], &globals])?;
                        if heading == "once" { &mut globals } else { &mut rows[n] }.extend(set);
                        Ok(())
                    };
                    backend
                        .ask_for_outcomes(
                            asked.len(),
                            &progress,
                            |index| requests[asked[index]].clone(),
                            keep,
                        )
                        .context(line)?;
                }
            }
        }
        ensure!(
            await_rest(target, FILL_REST_TIMEOUT)?,
            "the server was still busy after {FILL_REST_TIMEOUT:?}"
        );
        Ok(Self { target, globals, rows, sockets: HashMap::new(), connections: HashMap::new() })
    }

    /// Drops the connections too: a caller's token may change, and the server closes an idle one.
    pub fn end_sample(&mut self) -> Result<()> {
        self.sockets.clear();
        self.connections.clear();
        await_rest(self.target, SAMPLE_REST_TIMEOUT).map(drop)
    }

    /// Takes the step for the `sample`th of `samples` rows, spread over the first tenth. Returns µs.
    pub fn time(&mut self, step: &Step, transport: Transport, sample: usize, samples: usize) -> Result<u64> {
        let n = sample * (self.rows.len() / 10) / samples;
        let scopes = [&self.rows[n], &self.globals];
        let (request, token) = (step.request(&scopes)?, [look_up(step.caller, &scopes)?.clone()]);
        let (caller, hidden) = (step.caller.to_owned(), Progress::hidden());
        let (began, result) = match transport {
            Transport::WebSocket => {
                let socket =
                    or_connect(self.sockets.entry(caller), || Crowd::connect(self.target, &token, &hidden))?;
                (Instant::now(), socket.call(&request)?)
            }
            Transport::Http => {
                let connection = or_connect(self.connections.entry(caller), || {
                    HttpCrowd::connect(self.target, &token, &hidden)
                })?;
                (Instant::now(), connection.call(&request)?)
            }
        };
        let took_us = began.elapsed().as_micros() as u64;
        let set = step.check(&result, &scopes)?;
        self.rows[n].extend(set);
        Ok(took_us)
    }
}

/// Waits out the work that earlier steps have left, such as batches and payouts.
/// False if the time is up first.
fn await_rest(target: &Target, timeout: Duration) -> Result<bool> {
    let began = Instant::now();
    while began.elapsed() < timeout {
        let meter = Meter::start(&target.processes)?;
        sleep(REST_WINDOW);
        if meter.stop()?.server_cpu_percent() < Some(REST_CPU_PERCENT) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn or_connect<'a, T>(entry: Entry<'a, String, T>, connect: impl FnOnce() -> Result<T>) -> Result<&'a mut T> {
    Ok(match entry {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(connect()?),
    })
}

fn variables<const N: usize>(pairs: [(&str, String); N]) -> Variables {
    pairs.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}
