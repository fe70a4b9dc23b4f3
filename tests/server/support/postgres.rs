//! One private PostgreSQL for the whole test process.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::sync::OnceCell;

use super::process::{Process, free_address, program, run};

/// The tests crash Rallycast and Redis but never PostgreSQL, so it need not sync.
const SETTINGS: [&str; 5] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=1000",
    "fsync=off",
    "full_page_writes=off",
];

struct Server {
    address: SocketAddr,
    _process: Process,
}

/// An empty database on the shared server, removed when this is dropped.
pub struct Scratch {
    address: SocketAddr,
    name: String,
}

impl Scratch {
    pub async fn create() -> Self {
        static SERVER: OnceCell<Server> = OnceCell::const_new();
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let address = SERVER.get_or_init(start).await.address;
        let scratch = Self { address, name: format!("test_{}", NEXT.fetch_add(1, Ordering::Relaxed)) };
        run(&mut scratch.command("createdb")).await.success();
        scratch
    }

    pub fn url(&self) -> String {
        format!("postgres://rallycast@{}/{}", self.address, self.name)
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(program(name, &debian_folders()));
        command.args([
            "-h",
            "127.0.0.1",
            "-p",
            &self.address.port().to_string(),
            "-U",
            "rallycast",
            &self.name,
        ]);
        command
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Each takes 8 MB, and the temporary folder is often in memory.
        let _ = self.command("dropdb").arg("--force").output();
    }
}

async fn start() -> Server {
    let folder = tempfile::tempdir().unwrap().keep();
    let owner = unprivileged_owner(&folder).await;
    let command = |name| {
        let mut command = Command::new(program(name, &debian_folders()));
        command.current_dir(&folder).env("LC_ALL", "C").arg("-D").arg(&folder);
        if let Some((uid, gid)) = owner {
            command.uid(uid).gid(gid);
        }
        command
    };
    run(command("initdb").args(["--username=rallycast", "--auth=trust", "--encoding=UTF8", "--no-sync"]))
        .await
        .success();

    let address = free_address();
    let mut server = command("postgres");
    server.args(["-p", &address.port().to_string()]).args(SETTINGS.iter().flat_map(|each| ["-c", each]));
    // A static is never dropped, so the guard tidies up. QUIT, unlike KILL, frees the shared memory.
    let ending = format!("trap '' QUIT; kill -s QUIT 0; sleep 1; rm -rf '{}'", folder.display());
    let mut process = Process::spawn_with_ending(&mut server, &ending);
    process.prints("ready to accept connections").await;
    Server { address, _process: process }
}

/// PostgreSQL refuses to run as root, so root hands the folder to `nobody` and gets that user's ids.
async fn unprivileged_owner(folder: &Path) -> Option<(u32, u32)> {
    if fs::metadata(folder).unwrap().uid() != 0 {
        return None;
    }
    let id = async |flag| run(Command::new("id").args([flag, "nobody"])).await.success().parse().unwrap();
    let (uid, gid) = (id("-u").await, id("-g").await);
    chown(folder, Some(uid), Some(gid)).unwrap();
    Some((uid, gid))
}

/// Debian keeps the server's programs off the `PATH`, in a folder for each version.
fn debian_folders() -> Vec<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders
}
