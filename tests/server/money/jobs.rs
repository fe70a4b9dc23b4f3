//! Work for the cashier: done once across nodes, parked when it keeps failing, and retried by an admin.

use serde_json::json;

use super::shop::{Shop, text};
use crate::support::cashier::{Cashier, Fault};
use crate::support::clock::pass;
use crate::support::queue::{pipelined, users};
use crate::support::{Site, on_every_database};

on_every_database!(
    a_failed_refund_is_parked_and_retried_under_a_new_number,
    each_job_runs_on_one_node,
    a_job_that_keeps_failing_is_parked_and_retried_under_its_number
);

async fn each_job_runs_on_one_node(site: Site) {
    const GRABS: usize = 150;
    let (cashier, flags) = (Cashier::start().await, ["--wallet", "cashier"]);
    let ((_a, a), (_b, b)) =
        tokio::join!(Shop::real(&site, &cashier, &flags), Shop::real(&site, &cashier, &flags));
    // Long enough for the other node to look for work meanwhile.
    cashier.fail_always("payout.create", Fault::Delay(700));
    cashier.fail_always("payout.query", Fault::Delay(100));
    let packet = a.open(json!({"total_fen": GRABS, "count": GRABS})).await;
    let grabbers = users("user", GRABS).into_iter().zip([&a, &b].into_iter().cycle());
    pipelined(grabbers, async |(user, shop)| shop.grab(&user, &packet).await.ok()).await;
    for call in cashier.called("payout.create", GRABS).await {
        cashier.end(&text(&call["number"]), "succeeded");
    }
    a.settles_at(json!({"received_fen": GRABS, "paid_out_fen": GRABS})).await;
    assert_eq!(cashier.calls("payout.create").len(), GRABS);
}

async fn a_job_that_keeps_failing_is_parked_and_retried_under_its_number(site: Site) {
    let cashier = Cashier::start().await;
    let (mut node, shop) = Shop::real(&site, &cashier, &["--job-max-failures", "2"]).await;
    let shop = shop.patient();
    shop.fund("amy", 500).await;
    cashier.fail_always("payout.create", Fault::DropRequest);
    shop.withdraw("amy", "only", 500).await.ok();
    let job = shop.parked_job().await;
    assert!(job["failures"] == 2 && job["lane"].is_string() && !text(&job["cause"]).is_empty(), "{job}");
    shop.settles_at(json!({"received_fen": 500, "withdrawing_fen": 500})).await;

    node.kill().await;
    node.restart().await;
    cashier.mend("payout.create");
    assert_eq!(shop.parked_job().await, job);
    let tries = cashier.calls("payout.create").len();
    shop.retry(&job).await.ok();
    cashier.called("payout.create", tries + 1).await;
    shop.end(&cashier.accepts("payout").await, "succeeded").await;
    shop.settles_at(json!({"received_fen": 500, "paid_out_fen": 500})).await;
    assert_eq!(shop.parked_jobs().await, json!([]));
    shop.retry(&json!({"job": "missing"})).await.refused("not_found");
}

async fn a_failed_refund_is_parked_and_retried_under_a_new_number(site: Site) {
    let cashier = Cashier::start().await;
    let (_node, shop) = Shop::real(&site, &cashier, &["--payment-timeout-s", "1"]).await;
    let packet = shop.unpaid(json!({})).await;
    shop.shows(&packet, json!({"status": "expired"})).await;
    // The failure overtakes the reply, so the job is parked while it still runs.
    cashier.fail_next("refund.create", [Fault::Delay(300)]);
    shop.pay(&packet).await;
    let first = cashier.accepts("refund").await;
    shop.end(&first, "failed").await;
    let job = shop.parked_job().await;
    pass(1500).await;
    assert_eq!(cashier.calls("refund.create").len(), 1);
    assert!(text(&job["cause"]).contains("frozen"), "{job}");
    shop.settles_at(json!({"received_fen": 300, "refunding_fen": 300})).await;

    shop.retry(&job).await.ok();
    let second = cashier.accepts("refund").await;
    assert_ne!(second, first);
    // Neither a repeat of the old failure nor an impatient admin may cause a third number.
    shop.end(&first, "failed").await;
    let _either_way = shop.retry(&job).await;
    cashier.end(&second, "succeeded");
    shop.settles_at(json!({"received_fen": 300, "refunded_fen": 300})).await;
    assert_eq!((cashier.moved_fen("refund"), cashier.pending("refund")), (300, vec![]));
}
