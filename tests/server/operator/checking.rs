//! `check` finds what would refuse a start. Redis and WeChat have their own tests of it.

use super::on_ledger;
use crate::support::node::rallycast;
use crate::support::process::{Finished, run};
use crate::support::token::SECRET;
use crate::support::{Site, on_every_database, on_sqlite};

const OTHER: &str = "another secret, also of 32 bytes or more";

on_every_database!(check_compares_the_secret_and_the_partitions_with_the_ledgers);
on_sqlite!(check_names_a_setting_that_would_refuse_a_start);

/// With only the given secrets in its environment.
async fn check(site: &Site, flags: &[&str], secrets: &[(&str, &str)]) -> Finished {
    let mut check = rallycast(&["check", "--database-url", &site.database.url, "--data-dir"]);
    check.arg(site.data_dir()).args(flags).env_remove("RALLYCAST_SECRET");
    run(check.envs(secrets.iter().map(|(name, value)| (format!("RALLYCAST_{name}"), value)))).await
}

#[track_caller]
fn assert_fails_only(checked: Finished, subject: &str, advice: &str) {
    let failed = Vec::from_iter(checked.stdout.lines().filter_map(|line| line.strip_prefix("FAIL  ")));
    let is_named = matches!(failed[..], [line] if line.starts_with(subject) && line.contains(advice));
    assert!(is_named && checked.code == Some(1), "{checked:?}");
}

async fn check_compares_the_secret_and_the_partitions_with_the_ledgers(site: Site) {
    let own = [("SECRET", SECRET)];
    assert!(check(&site, &[], &[]).await.success().contains("secret: there is none yet"));
    let _node = site.node_with(&["--partitions", "3"]).await;

    let changing = check(&site, &[], &[("SECRET", OTHER), ("PREVIOUS_SECRET", SECRET)]).await.success();
    assert!(changing.contains("secret: `serve` changes"), "{changing}");
    let sound = check(&site, &["--partitions", "3"], &own).await.success();
    assert!(sound.contains("secret: it is the ledger's") && sound.contains("the ledger has 3"), "{sound}");

    assert_fails_only(check(&site, &[], &[("SECRET", OTHER)]).await, "secret", "not the one");
    assert_fails_only(check(&site, &[], &[]).await, "secret", "RALLYCAST_SECRET");
    assert_fails_only(check(&site, &["--partitions", "4"], &own).await, "partitions", "has 3");
}

async fn check_names_a_setting_that_would_refuse_a_start(site: Site) {
    on_ledger(&site, &["admin", "boss"]).await.success();
    site.database.execute("INSERT INTO settings (name, value) VALUES ('money', 'real')").await;
    let logo = site.data_dir().join("missing.png");
    for (flags, subject, advice) in [
        (["--cashier", "sandbox"], "cashier", "has held real money"),
        (["--webhook", "http://127.0.0.1/events"], "webhooks", "RALLYCAST_WEBHOOK_SECRET"),
        (["--brand-logo", logo.to_str().unwrap()], "pages", "cannot read the logo"),
    ] {
        assert_fails_only(check(&site, &flags, &[]).await, subject, advice);
    }
    assert_fails_only(check(&site, &[], &[("SHOPPER_SECRET", "short")]).await, "secret", "SHOPPER_SECRET");

    let merchants = ["--wallet", "cashier"];
    assert_fails_only(check(&site, &merchants, &[]).await, "wallet", "--wallet cashier: ");
    site.database.execute("INSERT INTO accounts (id, balance) VALUES ('user:amy', 1)").await;
    assert_fails_only(check(&site, &merchants, &[]).await, "wallet", "would strand");
    site.database.execute("INSERT INTO settings (name, value) VALUES ('merchant_wallets', '')").await;
    assert_fails_only(check(&site, &[], &[]).await, "wallet", "kept by the merchant");
}
