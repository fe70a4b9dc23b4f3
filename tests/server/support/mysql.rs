//! One private MariaDB or MySQL for the whole test process: `TEST_MYSQLD`, or else the first `mysqld` found.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::sync::OnceCell;

use super::database::{connect, execute};
use super::process::{Process, free_address, program, run};

/// The tests never crash this server, so it need not sync. Its default character set is the least
/// helpful one: it folds case, ignores trailing spaces and holds no emoji.
const SETTINGS: [&str; 8] = [
    "--bind-address=127.0.0.1",
    "--socket=mysql.sock",
    "--max-connections=1000",
    "--skip-log-bin",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=0",
    "--innodb-file-per-table=0",
    "--character-set-server=latin1",
];

struct Server {
    address: SocketAddr,
    _process: Process,
}

/// The URL of a new, empty database on the shared server.
pub async fn create_database() -> String {
    static SERVER: OnceCell<Server> = OnceCell::const_new();
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let server = format!("mysql://root@{}", SERVER.get_or_init(start).await.address);
    let name = format!("test_{}", NEXT.fetch_add(1, Ordering::Relaxed));
    execute(&mut connect(&server).await, &format!("CREATE DATABASE {name}")).await;
    format!("{server}/{name}")
}

async fn start() -> Server {
    let mysqld = mysqld();
    // MySQL does not find its own files in a folder whose name starts with a dot.
    let folder = tempfile::TempDir::with_prefix("mysql").unwrap().keep();
    let user = run(Command::new("id").arg("-un")).await.success();
    let command = |program: &PathBuf| {
        let mut command = Command::new(program);
        command.args([
            "--no-defaults",
            &format!("--datadir={}", folder.display()),
            &format!("--user={user}"),
        ]);
        command
    };
    if run(Command::new(&mysqld).arg("--version")).await.success().contains("MariaDB") {
        let mut install = command(&program("mariadb-install-db", &[]));
        run(install.args(["--auth-root-authentication-method=normal", "--skip-test-db"])).await.success();
    } else {
        run(command(&mysqld).arg("--initialize-insecure")).await.success();
    }

    let address = free_address();
    let mut server = command(&mysqld);
    server.args(SETTINGS).args([format!("--port={}", address.port()), "--loose-mysqlx=OFF".to_owned()]);
    // A static is never dropped, so the guard tidies up.
    let ending = format!("rm -rf '{}'; kill -s KILL 0", folder.display());
    let mut process = Process::spawn_with_ending(&mut server, &ending);
    process.prints("ready for connections").await;
    Server { address, _process: process }
}

fn mysqld() -> PathBuf {
    let chosen = std::env::var_os("TEST_MYSQLD").map(PathBuf::from).or_else(|| which::which("mysqld").ok());
    // Debian keeps it off an ordinary user's `PATH`.
    chosen.unwrap_or_else(|| program("mariadbd", &["/usr/sbin".into()]))
}
