//! Watchers follow their ranks while the front is released at a steady pace: ranks, long-queue and quiet.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use hdrhistogram::Histogram;

use crate::check::{PushScanner, Releases, Screens, Tally};
use crate::client::{Campaign, Crowd, Reply, Target, Ticket};
use crate::clock::now_us;
use crate::figures::{Figures, GENERATOR_CPU, Metric};
use crate::progress::Progress;
use crate::usage::{Meter, Usage};
use crate::wire::{Incoming, Poller};

pub const CPU_A_PUSH: Metric = Metric::new("CPU a push", "µs");
pub const STALENESS_P99: Metric = Metric::new("staleness p99", "ms");

/// A reader naps between batches, which costs less than being woken for every few frames. Arrivals carry
/// the kernel's stamp, so the nap adds no staleness.
const NAP: Duration = Duration::from_millis(1);
/// A screen that is still behind this long after the last release is wrong.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long to read on once the screens are right, to catch a late and wrong push.
const LINGER: Duration = Duration::from_millis(250);

pub struct Plan {
    pub watchers: usize,
    pub tickets: usize,
    pub releases_per_s: usize,
    pub duration_s: usize,
}

/// What the releasing thread and the readers tell each other.
#[derive(Default)]
struct Signals {
    unsettled_readers: AtomicUsize,
    stop: AtomicBool,
}

pub fn run(target: &Target, plan: &Plan) -> Result<Figures> {
    let Plan { watchers, tickets, releases_per_s, duration_s } = *plan;
    let releases = Releases::new(releases_per_s * duration_s);
    ensure!(watchers <= tickets, "{watchers} watchers need at least as many tickets, not {tickets}");
    ensure!(releases.planned() < tickets, "{} releases would empty a queue of {tickets}", releases.planned());

    let campaign = Campaign::create(target)?;
    let queue = campaign.fill(tickets)?;
    let watched: Vec<Ticket> = (1..=watchers).map(|nth| queue[nth * tickets / watchers - 1]).collect();
    let readers = seat_watchers(&campaign, &watched, &releases)?;
    let mut admin = campaign.admins(1)?;

    let signals = Signals { unsettled_readers: readers.len().into(), ..Signals::default() };
    let (usage, groups) = thread::scope(|scope| {
        let signals = &signals;
        let spawn = |(mut crowd, screens)| {
            scope.spawn(move || {
                read(&mut crowd, screens, signals).inspect_err(|_| signals.stop.store(true, Relaxed))
            })
        };
        let threads: Vec<_> = readers.into_iter().map(spawn).collect();
        let usage = Meter::start(&target.processes).and_then(|meter| {
            release(&campaign, &mut admin, &releases, releases_per_s, signals)?;
            meter.stop()
        });
        sleep(LINGER);
        signals.stop.store(true, Relaxed);
        (usage, Vec::from_iter(threads.into_iter().map(|thread| thread.join().expect("a reader panicked"))))
    });

    // Errors on the way come first: after any of them, the screens are bound to be wrong at the end too.
    let (usage, groups) = (usage?, groups.into_iter().collect::<Result<Vec<_>>>()?);
    let mut tally = Tally::new();
    for screens in groups {
        tally.merge(screens.finish()?);
    }
    Ok(figures(&usage, &tally))
}

/// The front gets sockets and a reader of its own, so that it never waits behind the rest.
fn seat_watchers<'a>(
    campaign: &Campaign,
    mut watched: &[Ticket],
    releases: &'a Releases,
) -> Result<Vec<(Crowd, Screens<'a>)>> {
    let _first_watcher = campaign.warm_up()?;
    let progress = Progress::new("subscribing", watched.len());
    let first_ranks: Vec<_> = watched.iter().map(|ticket| ticket.rank).collect();
    let groups = Screens::front_and_rest(&first_ranks, releases).into_iter();
    let seat = |screens: Screens<'a>| {
        let tickets = watched.split_off(..screens.count()).expect("each screen has a ticket");
        let crowd = campaign.watch(tickets, &campaign.owner_tokens(tickets), &progress)?;
        crowd.stamp_arrivals()?;
        Ok((crowd, screens))
    };
    groups.filter(|screens| screens.count() > 0).map(seat).collect()
}

/// Sends each release when it is due, answered or not, so that a slow server gets no easier load. Returns
/// once all are answered and the screens have settled.
fn release(
    campaign: &Campaign,
    admin: &mut Crowd,
    releases: &Releases,
    per_s: usize,
    signals: &Signals,
) -> Result<()> {
    let progress = Progress::new("releasing", releases.planned());
    let began = Instant::now();
    let mut answered = 0;
    for release in 1..=releases.planned() {
        let due_after = Duration::from_secs_f64((release - 1) as f64 / per_s as f64);
        sleep(due_after.saturating_sub(began.elapsed()));
        if signals.stop.load(Relaxed) {
            return Ok(());
        }
        let request = campaign.release_request(release);
        releases.mark_sent(release, now_us());
        admin.send(request, release)?;
        answered += count_replies(admin)?;
        progress.advance(1);
    }
    let deadline = Instant::now() + SETTLE_TIMEOUT;
    while answered < releases.planned() || signals.unsettled_readers.load(Relaxed) > 0 {
        if signals.stop.load(Relaxed) {
            break;
        }
        if Instant::now() > deadline {
            ensure!(answered == releases.planned(), "only {answered} releases were answered");
            break;
        }
        sleep(NAP);
        answered += count_replies(admin)?;
    }
    Ok(())
}

fn count_replies(admin: &mut Crowd) -> Result<usize> {
    let mut replies = 0;
    admin.poll(0, |_, incoming, _| {
        if let Incoming::Text { json, .. } = incoming {
            replies += usize::from(Reply::parse(json)?.is_some());
        }
        Ok(())
    })?;
    Ok(replies)
}

fn read<'a>(crowd: &mut Crowd, mut screens: Screens<'a>, signals: &Signals) -> Result<Screens<'a>> {
    let scanner = PushScanner::new();
    let mut settled = false;
    while !signals.stop.load(Relaxed) {
        let sockets_read = crowd.poll(0, |index, incoming, _| {
            let Incoming::Text { json, arrived_at_us } = incoming else { return Ok(()) };
            match scanner.scan(json)? {
                Some(shown) => screens.show(index, shown, arrived_at_us.unwrap_or_else(now_us)),
                // Rare, so parse it in full: it may be an error.
                None => Reply::parse(json).map(drop),
            }
        })?;
        if !settled && screens.are_settled() {
            settled = true;
            signals.unsettled_readers.fetch_sub(1, Relaxed);
        }
        if sockets_read < Poller::BATCH {
            sleep(NAP);
        }
    }
    Ok(screens)
}

fn figures(usage: &Usage, tally: &Tally) -> Figures {
    let ms = |samples_us: &Histogram<u64>, quantile| samples_us.value_at_quantile(quantile) as f64 / 1000.0;
    let (all, front) = (&tally.staleness_us, &tally.front_staleness_us);
    Figures::default()
        .with(CPU_A_PUSH, usage.server_cpu_us_each(tally.pushes))
        .with(Metric::new("pushes", "/s"), usage.per_s(tally.pushes))
        .with(Metric::new("staleness p50", "ms"), ms(all, 0.5))
        .with(STALENESS_P99, ms(all, 0.99))
        .with(Metric::new("staleness worst", "ms"), ms(all, 1.0))
        .with(Metric::new("front 100 p50", "ms"), ms(front, 0.5))
        .with(Metric::new("front 100 p99", "ms"), ms(front, 0.99))
        .with(Metric::new("front 100 worst", "ms"), ms(front, 1.0))
        .with(Metric::new("server CPU", "%"), usage.server_cpu_percent())
        .with(GENERATOR_CPU, usage.generator_cpu_percent())
}
