//! A seeded random run over two nodes, against the model and against every watcher's last push.
//!
//! One real deadline runs at a time. The step during which it passes may come before or after it.

use rand::{RngExt, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::model::{MAX_PER_USER, MIN_SIZE, Model, SIZE, STOCK, SeatStatus, Step};
use super::shop::{self, Shop, group_of};
use crate::simulation::seeded_rng;
use crate::support::clock::{now_ms, pass};
use crate::support::reply::has;
use crate::support::wait::poll;
use crate::support::{Node, Reply, Site, Watch, assert_has, on_sqlite};

const USERS: usize = 9;
const ROUNDS: usize = 8;
const PRICE_FEN: i64 = 1000;

on_sqlite!(opens_joins_payments_leaves_and_deadlines_match_the_model);

async fn opens_joins_payments_leaves_and_deadlines_match_the_model(site: Site) {
    let rules = json!({"size": SIZE, "min_size": MIN_SIZE, "stock": STOCK, "max_per_user": MAX_PER_USER});
    let (nodes, shops) = shop::start_two(&site, rules).await;
    let board = nodes[1].watch("zed", "board:fruit").await;
    let mut run = Run::new(nodes, shops);
    for round in 0..ROUNDS {
        run.start_deadline(round % 2 == 0).await;
        run.steps(10).await;
        if round == ROUNDS / 2 {
            site.redis.flush().await;
        }
        run.steps(5).await;
        run.meet_deadline().await;
        run.steps(35).await;
        board.shows(run.model.board()).await;
        run.check_screens_and_money().await;
    }
    run.shops[0].op("campaign.end").await.ok();
    for group in 0..run.screens.len() {
        run.model.apply(Step::Expire { group }).unwrap();
    }
    board.shows(run.model.board()).await;
    run.check_screens_and_money().await;
}

struct Run {
    nodes: [Node; 2],
    shops: [Shop; 2],
    rng: StdRng,
    model: Model,
    /// The id of each of the model's groups, and a watcher of it.
    screens: Vec<(String, Watch)>,
    /// The first reply for each of the model's seats.
    seats: Vec<Value>,
    deadline: Option<Deadline>,
}

#[derive(Clone, Copy)]
struct Deadline {
    at_ms: i64,
    group: usize,
    step: Step,
}

fn name(user: usize) -> String {
    format!("u{user}")
}

impl Run {
    fn new(nodes: [Node; 2], shops: [Shop; 2]) -> Self {
        let shops = shops.map(|shop| Shop(shop.0.patient()));
        let (screens, seats) = Default::default();
        Self { nodes, shops, rng: seeded_rng(), model: Model::default(), screens, seats, deadline: None }
    }

    /// Opens a group that expires in a second, or whose first seat lapses then.
    async fn start_deadline(&mut self, is_expiry: bool) {
        let (rule, usual_s) = if is_expiry { ("expires_in_s", 3600) } else { ("hold_s", 300) };
        let step = Step::Open { user: self.rng.random_range(0..USERS), units: 1 };
        self.shops[0].edit(json!({rule: 1})).await.ok();
        let reply = self.send(step).await;
        self.shops[1].edit(json!({rule: usual_s})).await.ok();
        let expected = self.model.apply(step);
        assert_eq!(self.outcome(step, &reply), expected);
        let Ok(Some(seat)) = expected else { return };
        self.remember(&reply).await;
        let group = self.screens.len() - 1;
        let (at_ms, step) = match is_expiry {
            true => (&self.screens[group].1.first_state()["expires_at_ms"], Step::Expire { group }),
            false => (&self.seats[seat]["held_until_ms"], Step::Lapse { seat }),
        };
        self.deadline = Some(Deadline { at_ms: at_ms.as_i64().unwrap(), group, step });
    }

    async fn meet_deadline(&mut self) {
        let Some(deadline) = self.deadline.take() else { return };
        pass(deadline.at_ms - now_ms()).await;
        let mut model = self.model.clone();
        model.apply(deadline.step).unwrap();
        self.settle_on(&[model], deadline.group).await;
    }

    async fn steps(&mut self, count: usize) {
        for _ in 0..count {
            let step = self.choose();
            let reply = self.send(step).await;
            let outcome = self.outcome(step, &reply);
            let board = self.shop().board().await;
            if let Some(deadline) = self.deadline.take_if(|deadline| deadline.at_ms <= now_ms()) {
                let (mut before, mut after) = (self.model.clone(), self.model.clone());
                after.apply(deadline.step).unwrap();
                let fits = [before.apply(step) == outcome, after.apply(step) == outcome];
                before.apply(deadline.step).unwrap();
                let models =
                    [before, after].into_iter().zip(fits).filter_map(|(model, fits)| fits.then_some(model));
                self.settle_on(&models.collect::<Vec<_>>(), deadline.group).await;
            } else {
                assert_eq!(outcome, self.model.apply(step), "{step:?}");
                assert_has(&board, &self.model.board());
            }
            self.remember(&reply).await;
        }
    }

    /// Waits until the server agrees with one of `models`, and goes on with that one.
    async fn settle_on(&mut self, models: &[Model], group: usize) {
        assert!(!models.is_empty(), "the reply fits neither side of the deadline");
        let shop = &self.shops[0];
        let agreed = poll(async || {
            let (state, board) = (shop.state(&self.screens[group].0).await, shop.board().await);
            models.iter().find(|model| has(&state, &model.state(group)) && has(&board, &model.board()))
        });
        self.model =
            agreed.await.unwrap_or_else(|| panic!("never reached {}", models[0].state(group))).clone();
    }

    fn choose(&mut self) -> Step {
        let (user, units) = (self.rng.random_range(0..USERS), self.rng.random_range(1..=2));
        let groups = 0..self.model.groups.len();
        let open: Vec<_> = groups.clone().filter(|&group| self.model.groups[group] == "open").collect();
        let group = match (self.deadline, open.choose(&mut self.rng)) {
            (Some(deadline), _) if self.rng.random_bool(0.6) => deadline.group,
            // Favouring the oldest lets groups fill up.
            (_, Some(_)) if self.rng.random_bool(0.5) => open[0],
            (_, Some(&group)) if self.rng.random_bool(0.4) => group,
            _ => self.rng.random_range(groups),
        };
        let seats: Vec<_> =
            (0..self.seats.len()).filter(|&seat| self.model.seats[seat].group == group).collect();
        let held = seats.iter().find(|&&seat| self.model.seats[seat].status == SeatStatus::Held);
        let seat = *held.filter(|_| self.rng.random_bool(0.5)).or(seats.choose(&mut self.rng)).unwrap();
        match self.rng.random_range(0..20) {
            0 => Step::Open { user, units },
            1..8 => Step::Join { user, units, group },
            8..17 => Step::Pay { seat },
            _ => Step::Leave { user: self.model.seats[seat].user, group },
        }
    }

    fn shop(&mut self) -> &Shop {
        &self.shops[self.rng.random_range(0..2)]
    }

    async fn send(&mut self, step: Step) -> Reply {
        let shop = &self.shops[self.rng.random_range(0..2)];
        let reply = match step {
            Step::Open { user, units } => shop.open_with(&name(user), json!({"units": units})).await,
            Step::Join { user, units, group } => {
                shop.join_with(&name(user), &self.screens[group].0, json!({"units": units})).await
            }
            Step::Pay { seat } => {
                shop.call("sandbox.pay", json!({"payment": self.seats[seat]["payment"]["id"]})).await
            }
            Step::Leave { user, group } => shop.leave(&name(user), &self.screens[group].0).await,
            Step::Lapse { .. } | Step::Expire { .. } => unreachable!("only time takes these steps"),
        };
        println!("{step:?}: {}", reply.frame);
        reply
    }

    /// The reply in the model's terms. A held seat is known by its payment.
    fn outcome<'a>(&self, step: Step, reply: &'a Reply) -> Result<Option<usize>, &'a str> {
        let is_same = |seat: &Value| seat["payment"]["id"] == reply.ok()["payment"]["id"];
        match (reply.code(), step) {
            (Some(code), _) => Err(code),
            (None, Step::Join { user, group, .. }) if reply.ok()["status"] == "paid" => Ok(self
                .model
                .seats
                .iter()
                .rposition(|seat| (seat.user, seat.group) == (user, group) && seat.has_paid)),
            (None, Step::Open { .. } | Step::Join { .. }) => {
                Ok(Some(self.seats.iter().position(is_same).unwrap_or(self.seats.len())))
            }
            (None, _) => Ok(None),
        }
    }

    async fn remember(&mut self, reply: &Reply) {
        if self.seats.len() < self.model.seats.len() {
            self.seats.push(reply.ok());
        }
        if self.screens.len() < self.model.groups.len() {
            let (group, index) = (group_of(&reply.ok()), self.screens.len());
            let screen = self.nodes[index % 2].watch(&format!("w{index}"), &format!("group:{group}")).await;
            self.screens.push((group, screen));
        }
    }

    async fn check_screens_and_money(&self) {
        let (model, shop) = (&self.model, &self.shops[1]);
        for (group, (_, screen)) in self.screens.iter().enumerate() {
            screen.shows(model.state(group)).await;
        }
        let mut refunded_fen = 0;
        for (seat, reply) in model.seats.iter().zip(&self.seats) {
            let due_fen =
                if seat.has_paid && seat.status == SeatStatus::Gone { seat.units * PRICE_FEN } else { 0 };
            shop.payment_reaches(reply, json!({"refunding_fen": 0, "refunded_fen": due_fen})).await;
            refunded_fen += due_fen;
        }
        let paid_fen = |status| model.paid_in(status).map(|seat| seat.units * PRICE_FEN).sum();
        shop.balances(paid_fen("open"), paid_fen("formed"), refunded_fen).await;
        for user in 0..USERS {
            let pickups = model.paid_in("formed").filter(|seat| seat.user == user);
            shop.has_rewards(&name(user), pickups.map(|_| json!({"kind": "pickup"})).collect()).await;
        }
    }
}
