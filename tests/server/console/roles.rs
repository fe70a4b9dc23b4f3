//! Every role against every operation and topic that `api.describe` lists. A new one fails until it is listed here.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::groups::shop as groups;
use crate::money::shop::{Packet, Shop, packet, text};
use crate::support::{Node, Queue, Reply, Series, Site, http, merged, on_sqlite, token};

on_sqlite!(every_role_meets_every_operation_and_topic);

const FOR_ADMINS: &str = "api.describe audit batch.get batch.issue batch.list batch.preview campaign.create campaign.edit \
    events.list group.cancel group.refund job.list job.retry leader.add leader.list leader.remove log.list \
    order.refund order.report packet.list parked.list parked.retry payment.list reward.void risk.list risk.set \
    risk.unset series.create series.edit series.end series.list staff.create staff.edit staff.list staff.reset \
    statement.get store.put transfer.list user.erase user.export webhook.log bill.check bill.list restore.get \
    restore.release wechat.find withdrawal.give_up withdrawal.settle audit.get";
/// These name nothing that belongs to someone else, or what they name is meant to be passed round.
const FOR_SHOPPERS: &str = "campaign.track group.confirm group.join group.open invite.get packet.create \
    points.spend queue.boost queue.join wallet.withdraw wechat.consent wechat.renew wechat.scene \
    wechat.set_chat wechat.set_phone wechat.set_profile";
const FOR_STAFF: &str = "staff.renew staff.sign_out";
const FOR_ANYONE: &str = "get ping server.get wechat.qr";
const WITHOUT_A_TOKEN: &str = "staff.set_password staff.sign_in wechat.sign_in";

/// What an outsider gets when asking for the very thing that its owner is given.
#[derive(Clone, Copy)]
enum Outsider {
    Refused(&'static str),
    /// An empty list.
    SeesNothing,
    /// An answer about themselves, in which this differs.
    GetsTheirOwn(&'static str),
}
use Outsider::{GetsTheirOwn, Refused, SeesNothing};

const FORBIDDEN: Outsider = Refused("forbidden");

/// An operation or a topic, its fields, and the outsider's lot.
type Case = (&'static str, Value, Outsider);

/// The store `north` and the shopper `amy`, each with one of everything.
struct World {
    node: Node,
    group: Value,
    packet: Packet,
    withdrawal: Value,
    reward: Value,
    board: Value,
}

fn amy() -> String {
    token::sign(json!({"sub": "amy", "leader": true, "chat": "family"}))
}

async fn ask(node: &Node, token: &str, name: &str, fields: &Value) -> Reply {
    let op = if fields["topic"].is_null() { name } else { "get" };
    let response = http::post(node.address, token, op, fields.clone()).await;
    if op == "export" && response.status == 200 { Reply::new(json!({"ok": {}})) } else { response.reply() }
}

impl World {
    async fn make(site: &Site) -> Self {
        let (node, shop) =
            Shop::sandbox(site, &["--exempt-net", "127.0.0.0/8", "--user-requests-per-s", "1000"]).await;
        let admin = async |op, fields| shop.backend.call(op, fields).await.ok();
        let amy = async |op, fields| ask(&node, &amy(), op, &fields).await;
        admin("store.put", json!({"store": "north", "name": "North"})).await;
        admin("series.create", merged(Series::running(json!({})).fields, json!({"stores": ["north"]}))).await;
        let spec = json!({
            "stores": ["north"], "reward": {"kind": "free_order", "up_to_fen": 100}, "helper_points": 5,
            "risk": {"burst_boosts": 1}, "queue": {"boost": {"places": 1}},
        });
        let queue = Queue::create_with(&node, spec).await;
        let invite = queue.join_with("amy", json!({"id": "o1", "amount_fen": 100})).await.invite();
        queue.boost("eve", &invite).await.ok();
        queue.op_with("queue.review", json!({"number": 1, "decision": "approve"})).await.ok();
        queue.release(1, "first").await.ok();
        queue.boost("amy", &queue.line_up(&["cat", "dan"]).await[0]).await.ok();
        let reward = shop.backend.rewards("amy").await.remove(0);
        let redemption = json!({"code": reward["code"], "key": "k", "store": "north"});
        ask(&node, &token::staff(&["north"]), "reward.redeem", &redemption).await.ok();
        admin("order.refund", json!({"order": "o1"})).await;

        groups::Shop::create(&node, json!({"stores": ["north"]})).await;
        let group = amy("group.open", json!({"campaign": "fruit", "key": "k"})).await.ok()["group"].take();
        let packet = Packet::created(&amy("packet.create", packet(json!({"chat": "family"}))).await);
        shop.pay(&packet).await;
        amy("packet.grab", packet.named()).await.ok();
        let withdrawal =
            amy("wallet.withdraw", json!({"key": "k", "amount_fen": 10})).await.ok()["withdrawal"].take();
        let board =
            admin("board.pair", json!({"stores": ["north"], "name": "Till", "key": "k"})).await["board"]
                .take();
        Self { node, group, packet, withdrawal, reward, board }
    }

    /// For the staff of `north`, in an order in which each succeeds.
    fn for_staff(&self) -> Vec<Case> {
        let spring = |fields| merged(json!({"campaign": "spring"}), fields);
        let day = |fields| merged(json!({"from": "2024-03-01", "to": "2024-03-01"}), fields);
        let export = |what: &str, fields| merged(json!({"what": what, "format": "csv"}), fields);
        let code = &self.reward["code"];
        vec![
            ("monitor", json!({"topic": "monitor:spring"}), FORBIDDEN),
            ("alert.list", json!({}), SeesNothing),
            ("alert.list", spring(json!({})), FORBIDDEN),
            ("board.list", json!({}), SeesNothing),
            ("board.pair", json!({"stores": ["north"], "name": "Door", "key": "door"}), FORBIDDEN),
            ("board.revoke", json!({"board": self.board}), FORBIDDEN),
            ("campaign.list", json!({}), SeesNothing),
            ("store.list", json!({}), SeesNothing),
            ("series.get", json!({"series": "daily"}), FORBIDDEN),
            ("group.list", json!({"campaign": "fruit"}), FORBIDDEN),
            ("group.members", json!({"group": self.group}), FORBIDDEN),
            ("report.get", day(spring(json!({}))), FORBIDDEN),
            ("report.get", day(json!({"store": "north"})), FORBIDDEN),
            ("report.sales", day(spring(json!({}))), FORBIDDEN),
            ("report.sales", day(json!({"store": "north"})), FORBIDDEN),
            ("export", export("report", day(json!({"store": "north"}))), FORBIDDEN),
            ("export", export("tickets", spring(json!({}))), FORBIDDEN),
            ("export", export("rewards", spring(json!({}))), FORBIDDEN),
            ("reward.search", spring(json!({})), FORBIDDEN),
            ("reward.flagged", json!({}), SeesNothing),
            ("reward.find", json!({"code": code}), Refused("wrong_store")),
            ("reward.redeem", json!({"code": code, "key": "k", "store": "north"}), FORBIDDEN),
            ("reward.reverse", json!({"reward": self.reward["reward"], "key": "k"}), FORBIDDEN),
            ("queue.list", spring(json!({})), FORBIDDEN),
            ("queue.find", spring(json!({"number": 2})), FORBIDDEN),
            ("queue.ticket_boosts", spring(json!({"number": 2})), FORBIDDEN),
            ("queue.review", spring(json!({"number": 2, "decision": "approve"})), FORBIDDEN),
            ("queue.move", spring(json!({"number": 3, "to_rank": 1})), FORBIDDEN),
            ("queue.disqualify", spring(json!({"number": 3})), FORBIDDEN),
            ("queue.release", spring(json!({"count": 1, "key": "k"})), FORBIDDEN),
            ("queue.clear", spring(json!({"key": "clear"})), FORBIDDEN),
            ("campaign.pause", spring(json!({})), FORBIDDEN),
            ("campaign.resume", spring(json!({})), FORBIDDEN),
            ("campaign.end", spring(json!({})), FORBIDDEN),
        ]
    }

    /// For any shopper, and for the staff and boards of `north`.
    fn on_show(&self) -> Vec<Case> {
        vec![
            ("board", json!({"topic": "board:spring"}), FORBIDDEN),
            ("board", json!({"topic": "board:fruit"}), FORBIDDEN),
            ("store", json!({"topic": "store:north"}), FORBIDDEN),
            ("group", json!({"topic": format!("group:{}", text(&self.group))}), FORBIDDEN),
            ("campaign.get", json!({"campaign": "spring"}), FORBIDDEN),
            ("store.get", json!({"store": "north"}), FORBIDDEN),
            ("group.open_list", json!({"campaign": "fruit"}), FORBIDDEN),
        ]
    }

    /// For amy alone.
    fn for_amy(&self) -> Vec<Case> {
        let spring = || json!({"campaign": "spring"});
        let lists = "group.mine history.list packet.received packet.sent points.statement reward.list \
                     wallet.statement withdrawal.list";
        let mut cases = Vec::from_iter(lists.split_whitespace().map(|op| (op, json!({}), SeesNothing)));
        cases.extend([
            ("me", json!({"topic": "me", "after": 0}), GetsTheirOwn("events")),
            ("ticket", json!({"topic": "ticket:spring"}), GetsTheirOwn("state")),
            ("queue.status", spring(), GetsTheirOwn("number")),
            ("queue.leave", spring(), GetsTheirOwn("number")),
            ("queue.helpers", spring(), SeesNothing),
            ("leader.get", json!({}), GetsTheirOwn("leader")),
            ("points.get", json!({}), GetsTheirOwn("points")),
            ("wallet.get", json!({}), GetsTheirOwn("balance_fen")),
            ("withdrawal.get", json!({"withdrawal": self.withdrawal}), Refused("not_found")),
            ("packet.grab", self.packet.named(), Refused("wrong_chat")),
            ("group.leave", json!({"group": self.group}), GetsTheirOwn("held")),
        ]);
        cases
    }

    /// For amy and admins.
    fn for_amy_and_admins(&self) -> Vec<Case> {
        let payment = || json!({"payment": self.packet.payment});
        vec![
            ("packet", json!({"topic": self.packet.topic()}), Refused("wrong_chat")),
            ("packet.get", self.packet.named(), Refused("wrong_chat")),
            ("packet.grabs", self.packet.named(), Refused("wrong_chat")),
            ("payment.get", payment(), Refused("not_found")),
            ("sandbox.pay", payment(), Refused("not_found")),
        ]
    }

    /// The `barred` have the wrong role. Those who may not go first, so that a change they made would show.
    async fn check(
        &self,
        cases: Vec<Case>,
        barred: &[&String],
        outsiders: &[&String],
        owners: &[&String],
    ) -> Vec<&'static str> {
        for (name, fields, lot) in &cases {
            for token in barred {
                assert_eq!(
                    ask(&self.node, token, name, fields).await.code(),
                    Some("forbidden"),
                    "{name} {fields}"
                );
            }
            let mut replies = Vec::new();
            for token in outsiders.iter().chain(owners) {
                replies.push(ask(&self.node, token, name, fields).await);
            }
            let (theirs, owners) = replies.split_at(outsiders.len());
            for (theirs, own) in theirs.iter().flat_map(|theirs| owners.iter().map(move |own| (theirs, own)))
            {
                let is_kept_out = match *lot {
                    Refused(code) => theirs.code() == Some(code),
                    SeesNothing => theirs.ok()["items"] == json!([]) && own.ok()["items"] != json!([]),
                    GetsTheirOwn(field) => theirs.ok()[field] != own.ok()[field],
                };
                assert!(is_kept_out && own.code().is_none(), "{name} {fields}: {theirs:?} against {own:?}");
            }
        }
        cases.into_iter().map(|case| case.0).collect()
    }
}

async fn every_role_meets_every_operation_and_topic(site: Site) {
    let world = World::make(&site).await;
    let (node, nothing) = (&world.node, json!({}));
    let (amy, bob, admin) = (&amy(), &token::shopper("bob"), &token::admin());
    let [staff, far_staff] = &["north", "south"].map(|store| token::staff(&[store]));
    let [board, far_board] = &["north", "south"].map(|store| token::board(&[store]));

    let mut checked = BTreeSet::new();
    for (ops, allowed) in [
        (FOR_ADMINS, vec![admin]),
        (FOR_STAFF, vec![staff, admin]),
        (FOR_SHOPPERS, vec![amy]),
        (FOR_ANYONE, vec![amy, board, staff, admin]),
    ] {
        for op in ops.split_whitespace() {
            for token in [amy, board, staff, admin] {
                let reply = ask(node, token, op, &nothing).await;
                assert_eq!(reply.code() != Some("forbidden"), allowed.contains(&token), "{op}: {reply:?}");
            }
            checked.insert(op);
        }
    }
    checked.extend(
        world.check(world.on_show(), &[], &[far_staff, far_board], &[bob, staff, board, admin]).await,
    );
    checked.extend(world.check(world.for_amy_and_admins(), &[], &[bob, staff, board], &[amy, admin]).await);
    checked.extend(world.check(world.for_amy(), &[staff, board, admin], &[bob], &[amy]).await);

    let day = json!({"from": "2024-03-01", "to": "2024-03-01"});
    let statement = merged(day.clone(), json!({"what": "statement", "format": "csv"}));
    let unscoped = [
        ("report.get", day.clone()),
        ("report.sales", day),
        ("export", statement),
        ("reward.search", json!({})),
    ];
    world.check(unscoped.map(|(op, fields)| (op, fields, FORBIDDEN)).into(), &[], &[staff], &[admin]).await;
    let found = ask(node, staff, "reward.search", &json!({"campaign": "spring"})).await.ok().to_string();
    assert!(found.contains("amy") && !found.contains(&text(&world.reward["code"])), "{found}");
    checked.extend(world.check(world.for_staff(), &[amy, board], &[far_staff], &[staff]).await);

    let api = ask(node, admin, "api.describe", &nothing).await.ok();
    let names = |list: &str, field: &'static str| {
        api[list].as_array().unwrap().iter().map(move |item| item[field].as_str().unwrap())
    };
    for op in names("operations", "op") {
        let reply = http::request(node.address, &format!("POST /v1/{op}"), &[], b"{}").await.reply();
        let is_open = WITHOUT_A_TOKEN.split(' ').any(|open| open == op);
        assert_eq!(reply.code(), Some(if is_open { "bad_request" } else { "unauthenticated" }), "{op}");
    }
    checked.extend(WITHOUT_A_TOKEN.split(' '));
    let listed = BTreeSet::from_iter(
        names("operations", "op").chain(names("topics", "topic")).chain(["api.describe", "export"]),
    );
    assert_eq!(Vec::from_iter(listed.symmetric_difference(&checked)), [] as [&&str; 0]);
}
