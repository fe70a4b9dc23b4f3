//! The server's settings. Each flag is also a variable and a key in a TOML file.

mod layers;
pub mod secrets;

use std::{
    fs::{self, DirBuilder},
    net::SocketAddr,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::{ValueEnum, value_parser};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{Layer, filter::Targets, layer::SubscriberExt};

pub use layers::{with_file, with_variables};

use crate::{
    edge::{Cors, Limits},
    engine::RedisSettings,
    jobs::Patience,
    ledger::LedgerFile,
    packet::PacketSettings,
    pages::{Features, MoneyBounds, PageSettings, Pages},
    payment::CashierSettings,
    wallet::WalletSettings,
    webhook::WebhookSettings,
    wechat::WeChatSettings,
};

pub const DEFAULT_DATA_DIR: &str = "./rallycast-data";
const LEDGER_FILE: &str = "ledger.sqlite";

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Settings {
    /// A TOML file of settings, such as `redis_url = "redis://…"`
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The address to serve WebSocket and HTTP on
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,
    /// The address to serve Prometheus metrics on, at /metrics; keep it private
    #[arg(long, value_name = "ADDRESS")]
    pub metrics_listen: Option<SocketAddr>,
    /// Holds the secret, the SQLite ledger and the private Redis's socket
    #[arg(long, value_name = "FOLDER", default_value = DEFAULT_DATA_DIR)]
    pub data_dir: PathBuf,
    #[command(flatten)]
    pub redis: RedisSettings,
    /// sqlite://…, postgres://… or mysql://…; without it, SQLite in the data folder
    #[arg(long, value_name = "URL")]
    database_url: Option<String>,
    /// How many partitions a new ledger gets: 16 unless given
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub partitions: Option<u16>,
    /// The shop's time zone, for the days of reports
    #[arg(long, value_name = "ZONE", default_value = "Asia/Shanghai", value_parser = crate::report::parse_zone)]
    pub time_zone: jiff::tz::TimeZone,
    /// Whether pushes are sent in batches through io_uring, where the kernel allows it
    #[arg(long, value_name = "BOOL", default_value_t = true, action = clap::ArgAction::Set)]
    pub io_uring: bool,
    /// How logs are written to standard error
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// error, warn, info, debug or trace
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub cors: Cors,
    #[command(flatten)]
    pub pages: PageSettings,
    #[command(flatten)]
    pub cashier: CashierSettings,
    #[command(flatten)]
    pub packets: PacketSettings,
    #[command(flatten)]
    pub wallets: WalletSettings,
    #[command(flatten)]
    pub patience: Patience,
    #[command(flatten)]
    pub webhooks: WebhookSettings,
    #[command(flatten)]
    pub wechat: WeChatSettings,
}

impl Settings {
    pub fn database_url(&self) -> Result<String> {
        if let Some(url) = &self.database_url {
            return Ok(url.clone());
        }
        LedgerFile(fs::canonicalize(made_folder(&self.data_dir)?)?.join(LEDGER_FILE)).url()
    }

    /// For a command that would otherwise find a new, empty ledger in order.
    pub fn existing_database_url(&self) -> Result<String> {
        let file = match &self.database_url {
            Some(url) => LedgerFile::at(url).ok().map(|file| file.0),
            None => Some(self.data_dir.join(LEDGER_FILE)),
        };
        if let Some(file) = file {
            ensure!(file.exists(), "there is no ledger at {}", file.display());
        }
        self.database_url()
    }

    pub fn load_pages(&self) -> Result<Pages> {
        let Self { cashier, packets, wallets, wechat, .. } = self;
        let money = MoneyBounds {
            packet_max_shares: packets.packet_max_shares,
            packet_min_share_fen: packets.packet_min_share_fen,
            packet_max_share_fen: packets.packet_max_share_fen,
            withdraw_min_fen: wallets.withdraw_min_fen,
            withdraw_max_fen: wallets.withdraw_max_fen,
        };
        let features = Features {
            money: cashier.cashier.map(|_| money),
            has_mini_program: wechat.wechat_app_id.is_some(),
            has_official_account: wechat.wechat_official_app_id.is_some(),
        };
        Pages::new(&self.pages, features)
    }

    /// Only our own lines are logged: a library's may quote a frame, and so a token.
    pub fn start_logging(&self) -> Result<()> {
        let lines =
            tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_ansi(false).with_target(false);
        let lines = match self.log_format {
            LogFormat::Text => lines.boxed(),
            LogFormat::Json => lines.json().boxed(),
        };
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), self.log_level);
        Ok(tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines).with(ours))?)
    }
}

/// Makes a folder, for this user alone, unless it is there.
pub fn made_folder(path: &Path) -> Result<&Path> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(path);
    made.map(|()| path).with_context(|| format!("cannot make the folder {}", path.display()))
}
