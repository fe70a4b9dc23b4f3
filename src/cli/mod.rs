//! The commands.

mod admin;
mod audit;
mod check;
mod client;
mod copy_ledger;
mod demo;
mod examples;
mod output;
mod restore;
mod serve;
mod terminal;

use std::{
    net::{Ipv4Addr, SocketAddr},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use clap::{Command, CommandFactory, FromArgMatches, Parser};

use crate::{
    ledger::Ledger,
    settings::{Settings, secrets, with_file, with_variables},
};
use output::note;

/// These take the settings of `serve`, so that one file serves all, but use few of them.
const LEDGER_COMMANDS: [&str; 4] = ["backup", "restore", "copy-ledger", "reset-secret"];
const LEDGER_FLAGS: [&str; 5] = ["config", "data_dir", "database_url", "in_place", "target_url"];

/// A real-time push server for social-commerce campaigns
#[derive(Parser)]
#[command(version)]
enum Cli {
    /// Run the server
    ///
    /// RALLYCAST_SECRET signs tokens; without it, a secret is made in the data folder.
    Serve(Settings),
    /// Run the server with a sample shop, guest sign-in and simulated shoppers
    Demo(Settings),
    /// Try the settings and each service without moving money; takes the settings of `serve`
    Check(Settings),
    /// Check that the books balance; takes the settings of `serve`
    Audit(Settings),
    /// Make an admin account, or reset one, and print the link that sets its password
    Admin(admin::Admin),
    /// Copy the SQLite ledger to a file, while the server runs
    Backup(restore::Backup),
    /// Go back to a backup, and hold outgoing money until it has been checked
    Restore(restore::Restore),
    /// Copy the SQLite ledger into PostgreSQL or MySQL, and verify the copy
    CopyLedger(copy_ledger::CopyLedger),
    /// Make this node's secret the ledger's, when the old one is lost or leaked
    ResetSecret(Settings),
    /// Print a signed token
    Token(terminal::Mint),
    /// Run one operation and print its result
    Call(terminal::Call),
    /// Print a topic's state and every push, one JSON frame a line
    Watch(terminal::Watch),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

fn with_ledger_flags(command: Command) -> Command {
    with_variables(command).mut_args(|flag| {
        let is_used = flag.is_positional() || LEDGER_FLAGS.contains(&flag.get_id().as_str());
        flag.hide(!is_used)
    })
}

fn parse() -> Result<Cli> {
    let mut command = Cli::command()
        .mut_subcommands(examples::with_examples)
        .mut_subcommand("serve", with_variables)
        .mut_subcommand("check", with_variables)
        .mut_subcommand("audit", with_variables)
        .mut_subcommand("admin", with_variables);
    command = command
        .mut_subcommand("demo", |demo| demo.mut_arg("data_dir", |flag| flag.default_value(demo::DATA_DIR)));
    for name in LEDGER_COMMANDS {
        command = command.mut_subcommand(name, with_ledger_flags);
    }
    let first_look = command.clone().get_matches();
    if let Some((name, flags)) = first_look.subcommand()
        && let Ok(Some(path)) = flags.try_get_one::<PathBuf>("config")
        && let Some(subcommand) = command.find_subcommand_mut(name)
    {
        *subcommand = with_file(subcommand.clone(), path)?;
    }
    Ok(Cli::from_arg_matches(&command.get_matches())?)
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // Written straight to a pipe that closes early, it would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_BIN_NAME"), &mut script);
    output::write(&script).map(drop)
}

/// Where a program on this machine reaches a server that listens on `listen`.
fn on_this_machine(listen: SocketAddr) -> SocketAddr {
    if listen.ip().is_unspecified() { (Ipv4Addr::LOCALHOST, listen.port()).into() } else { listen }
}

async fn reset_secret(settings: Settings) -> Result<()> {
    let ledger = Ledger::open(&settings.existing_database_url()?).await?;
    secrets::record(&ledger, &secrets::find(&settings.data_dir)?).await?;
    note!("The ledger has this secret now. Restart every node with it.");
    Ok(())
}

pub async fn run() -> ExitCode {
    match run_command().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            note!("error: {fault:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run_command() -> Result<()> {
    match parse()? {
        Cli::Serve(settings) => serve::run(settings).await,
        Cli::Demo(settings) => demo::run(settings).await,
        Cli::Admin(admin) => admin.run().await,
        Cli::Check(settings) => check::run(settings).await,
        Cli::Audit(settings) => audit::run(settings).await,
        Cli::Backup(backup) => backup.run().await,
        Cli::Restore(restore) => restore.run().await,
        Cli::CopyLedger(copy) => copy.run().await,
        Cli::ResetSecret(settings) => reset_secret(settings).await,
        Cli::Completions { shell } => print_completions(shell),
        Cli::Token(mint) => mint.run(),
        Cli::Call(call) => call.run().await,
        Cli::Watch(watch) => watch.run().await,
    }
}
