//! The servers in the comparison, and how each is started.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use nix::sys::statfs::{TMPFS_MAGIC, statfs};
use tempfile::TempDir;

use super::process::Process;
use crate::client::Target;
use crate::usage::Processes;
use crate::workload::Workload;

const PEER_SOURCE: &str = include_str!("../../peers/bun-queue.js");
const LOG_FILE: &str = "server.log";
const LOG_TAIL_LINES: usize = 20;
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Server {
    Rallycast,
    /// The Bun peer at its 100 ms tick
    Peer,
    /// The Bun peer at a 1 ms tick
    PeerFast,
    /// The bare sweep
    Bare,
}

#[derive(Args)]
pub struct Programs {
    /// A release build of the server
    #[arg(long, env = "LOADTEST_RALLYCAST", default_value = "target/release/rallycast")]
    rallycast: PathBuf,
    /// Bun, which runs the peer
    #[arg(long, env = "LOADTEST_BUN", default_value = "bun")]
    bun: PathBuf,
    /// Where each run gets a data folder; it must be on a real disk
    #[arg(long, env = "LOADTEST_SCRATCH_DIR", default_value = "target/loadtest")]
    scratch_dir: PathBuf,
}

/// Fields drop in order: the server stops, then its Redis, and then their folder goes.
pub struct Running {
    pub target: Target,
    _processes: Vec<Process>,
    folder: TempDir,
}

impl Running {
    pub fn print_log_tail(&self) {
        print_log_tail(self.folder.path());
    }
}

impl Server {
    pub fn title(self) -> &'static str {
        match self {
            Self::Rallycast => "Rallycast",
            Self::Peer => "Peer, 100 ms tick",
            Self::PeerFast => "Peer, 1 ms tick",
            Self::Bare => "Bare sweep",
        }
    }

    /// The bare sweep cannot boost, and a long queue is to it the same as a short one.
    pub fn takes_part_in(self, workload: Workload) -> bool {
        self != Self::Bare || matches!(workload, Workload::Ranks | Workload::Quiet | Workload::Storm)
    }

    pub fn start(self, programs: &Programs) -> Result<Running> {
        fs::create_dir_all(&programs.scratch_dir)?;
        let folder = tempfile::tempdir_in(&programs.scratch_dir)?;
        let (address, secret) = (free_address()?, random_secret()?);
        let processes = self
            .spawn(programs, folder.path(), address, &secret)
            .inspect_err(|_| print_log_tail(folder.path()))
            .with_context(|| format!("{} did not start", self.title()))?;
        let pids = Processes(processes.iter().map(Process::pid).collect());
        let target = Target::new(&format!("ws://{address}/v1/ws"), &secret, pids)?;
        Ok(Running { target, _processes: processes, folder })
    }

    /// The server comes first in the result.
    fn spawn(
        self,
        programs: &Programs,
        folder: &Path,
        address: SocketAddr,
        secret: &str,
    ) -> Result<Vec<Process>> {
        let log = File::create(folder.join(LOG_FILE))?;
        let mut redis = None;
        let mut command = match self {
            Self::Rallycast => rallycast_command(&programs.rallycast, folder, address, secret)?,
            Self::Peer | Self::PeerFast => {
                let (_, redis_address) = redis.insert(start_redis(folder, &log)?);
                let script = folder.join("bun-queue.js");
                fs::write(&script, PEER_SOURCE)?;
                let mut command = Command::new(&programs.bun);
                command.arg(script).env("PORT", address.port().to_string()).env("SECRET", secret);
                command.env("REDIS_URL", format!("redis://{redis_address}"));
                command.env("TICK_MS", if self == Self::Peer { "100" } else { "1" });
                command
            }
            Self::Bare => {
                let mut command = Command::new(std::env::current_exe()?);
                command.args(["bare", "--listen", &address.to_string()]);
                command
            }
        };
        let server = Process::start(&mut command, &log, || answers_ready(address).unwrap_or(false))?;
        Ok([server].into_iter().chain(redis.map(|(process, _)| process)).collect())
    }
}

fn rallycast_command(program: &Path, folder: &Path, address: SocketAddr, secret: &str) -> Result<Command> {
    ensure!(
        statfs(folder)?.filesystem_type() != TMPFS_MAGIC,
        "--scratch-dir is in memory, where a commit would cost nothing"
    );
    let mut command = Command::new(program);
    // Default settings: an inherited variable could point the load at somebody's real database.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"RALLYCAST_"))
    {
        command.env_remove(name);
    }
    command.args(["serve", "--listen", &address.to_string(), "--exempt-net", "127.0.0.0/8"]);
    command.arg("--data-dir").arg(folder.join("data")).env("RALLYCAST_SECRET", secret);
    Ok(command)
}

fn start_redis(folder: &Path, log: &File) -> Result<(Process, SocketAddr)> {
    let address = free_address()?;
    let mut command = Command::new("redis-server");
    command.args(["--bind", "127.0.0.1", "--port", &address.port().to_string(), "--save", ""]);
    let process = Process::start(command.current_dir(folder), log, || TcpStream::connect(address).is_ok())?;
    Ok((process, address))
}

fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?)
}

fn random_secret() -> Result<String> {
    let mut bytes = [0; 32];
    File::open("/dev/urandom")?.read_exact(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn answers_ready(address: SocketAddr) -> Result<bool> {
    const READY: &[u8] = b"HTTP/1.1 200";
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PROBE_TIMEOUT))?;
    stream.write_all(format!("GET /readyz HTTP/1.1\r\nHost: {address}\r\n\r\n").as_bytes())?;
    let mut status = [0; READY.len()];
    stream.read_exact(&mut status)?;
    Ok(status == READY)
}

/// For a failed run, whose folder is about to go.
fn print_log_tail(folder: &Path) {
    let log = fs::read_to_string(folder.join(LOG_FILE)).unwrap_or_default();
    for line in log.lines().skip(log.lines().count().saturating_sub(LOG_TAIL_LINES)) {
        eprintln!("  log: {line}");
    }
}
