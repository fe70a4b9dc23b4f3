//! A Redis of the server's own. It keeps nothing on disk, and never outlives the server.

use std::{
    fs::{self, File, TryLockError},
    os::unix::net::SocketAddr,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;
use tokio::{
    io::AsyncWriteExt,
    net::UnixStream,
    process::{Child, ChildStdin, Command},
    sync::oneshot,
    task::JoinHandle,
    time::{Instant, sleep},
};

use super::RedisAddress;

/// Becomes Redis, and leaves a subshell that kills it once our end of the pipe closes,
/// which also happens on `kill -9`. A line on the pipe sends the subshell home.
const LIFELINE: &str = r#"exec 3<&0; (read -r _ <&3 || kill -9 $$) & exec "$@" 3<&-"#;
const OPTIONS: &[&str] = &["--port", "0", "--unixsocketperm", "600", "--save", "", "--loglevel", "warning"];
/// Its housekeeping would otherwise wake it ten times a second. Deadlines have timers of their own.
const RARE_HOUSEKEEPING: &[&str] = &["--hz", "2"];
const EXPIRY_EVENTS: &[&str] = &["--notify-keyspace-events", "Kx"];
const LOCK_FILE: &str = "redis.lock";
const START_TIMEOUT: Duration = Duration::from_secs(10);
const RESTART_DELAY: Duration = Duration::from_secs(1);

pub struct PrivateRedis {
    socket: PathBuf,
    id: String,
    stop: oneshot::Sender<()>,
    supervisor: JoinHandle<()>,
}

struct Launcher {
    program: PathBuf,
    data_dir: PathBuf,
    socket: PathBuf,
    _lock: File,
    _socket_dir: Option<TempDir>,
}

struct Process {
    child: Child,
    lifeline: ChildStdin,
}

impl PrivateRedis {
    pub async fn start(data_dir: &Path) -> Result<Self> {
        let launcher = Launcher::new(data_dir)?;
        let process = launcher.launch().await?;
        let (socket, (stop, stopped)) = (launcher.socket.clone(), oneshot::channel());
        let id = id_of(data_dir)?;
        Ok(Self { socket, id, stop, supervisor: tokio::spawn(launcher.supervise(process, stopped)) })
    }

    /// The private Redis of a server that is running on this data folder.
    pub fn running_in(data_dir: &Path) -> Option<RedisAddress> {
        let link = data_dir.join("redis.sock");
        let socket = fs::read_link(&link).unwrap_or(link);
        std::os::unix::net::UnixStream::connect(&socket).ok()?;
        Some(RedisAddress::private(&socket, id_of(data_dir).ok()?))
    }

    pub fn address(&self) -> RedisAddress {
        RedisAddress::private(&self.socket, self.id.clone())
    }

    pub async fn stop(self) {
        drop(self.stop);
        self.supervisor.await.ok();
    }
}

/// A random name that the lock file keeps, by which a ledger knows this Redis again.
fn id_of(data_dir: &Path) -> Result<String> {
    let file = data_dir.join(LOCK_FILE);
    if fs::metadata(&file)?.len() == 0 {
        fs::write(&file, format!("{:x}", rand::random::<u64>()))?;
    }
    Ok(fs::read_to_string(file)?)
}

impl Launcher {
    fn new(data_dir: &Path) -> Result<Self> {
        let data_dir = fs::canonicalize(data_dir)?;
        let lock = File::options().create(true).append(true).open(data_dir.join(LOCK_FILE))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(
                "another server is already running on the data folder {}. Stop it, choose another --data-dir, \
                 or give both the same --redis-url",
                data_dir.display()
            ),
            outcome => outcome.context("cannot lock the data folder")?,
        }
        let program = which::which("redis-server").or_else(|_| which::which("valkey-server")).ok().context(
            "neither redis-server nor valkey-server is on the PATH. Install Redis 7 or later, or pass --redis-url",
        )?;
        // A Unix socket's path holds only about 100 bytes.
        let fits = SocketAddr::from_pathname(data_dir.join("redis.sock")).is_ok();
        let socket_dir = if fits { None } else { Some(TempDir::with_prefix("rallycast-")?) };
        let socket = socket_dir.as_ref().map_or(&*data_dir, TempDir::path).join("redis.sock");
        if !fits {
            fs::remove_file(data_dir.join("redis.sock")).ok();
            std::os::unix::fs::symlink(&socket, data_dir.join("redis.sock"))?;
        }
        Ok(Self { program, data_dir, socket, _lock: lock, _socket_dir: socket_dir })
    }

    async fn launch(&self) -> Result<Process> {
        // A Redis that a killed server left may still be answering on it for a moment.
        fs::remove_file(&self.socket).ok();
        let log_path = self.data_dir.join("redis.log");
        let log = File::create(&log_path)?;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", LIFELINE, "sh"])
            .arg(&self.program)
            .args(OPTIONS)
            .args(EXPIRY_EVENTS)
            .args(RARE_HOUSEKEEPING);
        command.arg("--unixsocket").arg(&self.socket).args(["--pidfile", "redis.pid"]);
        // It must never load a dump that happens to lie in the folder.
        command.args(["--dbfilename", &format!("never-saved-{:x}.rdb", rand::random::<u64>())]);
        // In a group of its own, it is spared the Ctrl-C that starts our graceful stop.
        command.current_dir(&self.data_dir).process_group(0);
        let mut child = command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log).spawn()?;
        let lifeline = child.stdin.take().context("the lifeline is missing")?;
        let mut process = Process { child, lifeline };

        let deadline = Instant::now() + START_TIMEOUT;
        while UnixStream::connect(&self.socket).await.is_err() {
            if process.child.try_wait()?.is_some() || Instant::now() > deadline {
                process.end().await;
                bail!("the private Redis did not start: {}", fs::read_to_string(log_path)?.trim());
            }
            sleep(Duration::from_millis(5)).await;
        }
        Ok(process)
    }

    async fn supervise(self, mut process: Process, mut stopped: oneshot::Receiver<()>) {
        loop {
            tokio::select! {
                _ = &mut stopped => return process.end().await,
                _ = process.child.wait() => process.end().await,
            }
            tracing::warn!("the private Redis stopped; starting it again");
            process = loop {
                match self.launch().await {
                    Ok(process) => break process,
                    Err(fault) => {
                        tracing::error!(cause = format!("{fault:#}"), "cannot restart the private Redis")
                    }
                }
                if tokio::time::timeout(RESTART_DELAY, &mut stopped).await.is_ok() {
                    return;
                }
            };
        }
    }
}

impl Process {
    async fn end(mut self) {
        self.child.kill().await.ok();
        // Otherwise the subshell would signal a process id that may have been reused.
        self.lifeline.write_all(b"\n").await.ok();
    }
}
