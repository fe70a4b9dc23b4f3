//! What the commands print, and to whom.

use std::io::pipe;

use super::on_ledger;
use crate::support::node::rallycast;
use crate::support::{Site, on_sqlite};

on_sqlite!(a_reader_that_has_left_changes_no_exit_code, an_admins_link_names_an_address_that_a_browser_opens);

async fn a_reader_that_has_left_changes_no_exit_code(site: Site) {
    let exit_code = |args: &[&str]| {
        let (reader, writer) = pipe().unwrap();
        drop(reader);
        let mut command = rallycast(args);
        command.env("RALLYCAST_DATA_DIR", site.data_dir()).env("RALLYCAST_DATABASE_URL", &site.database.url);
        command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().code()
    };
    assert_eq!(exit_code(&["audit"]), Some(1), "there is no ledger yet");
    let commands = [
        &["admin", "boss"][..],
        &["audit"],
        &["check"],
        &["reset-secret"],
        &["token", "amy"],
        &["completions", "zsh"],
    ];
    for args in commands {
        assert_eq!(exit_code(args), Some(0), "{args:?}");
    }
    assert_eq!(exit_code(&["check", "--cashier", "http"]), Some(1));
}

async fn an_admins_link_names_an_address_that_a_browser_opens(site: Site) {
    let link = on_ledger(&site, &["admin", "boss", "--listen", "0.0.0.0:8080"]).await.success();
    assert!(link.starts_with("http://127.0.0.1:8080/console#setup="), "{link}");
}
