//! Embeds the pages. A checkout bundles them with Node; a package carries them in `web/pages/dist`.

use std::{env, fmt::Write, fs, path::Path, process::Command};

use anyhow::{Context, Result, ensure};

const BUNDLER: &str = "web/pages/build.mjs";
const DIST: &str = "web/pages/dist";
const LOCK: &str = "web/package-lock.json";
const SOURCES: [&str; 5] = [BUNDLER, LOCK, "web/pages/src", "web/pages/tsconfig.json", "web/client/src"];

fn main() -> Result<()> {
    if Path::new(BUNDLER).exists() {
        SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
        bundle()?;
    } else {
        println!("cargo::rerun-if-changed={DIST}");
    }
    embed(Path::new(&env::var("OUT_DIR")?))
}

fn bundle() -> Result<()> {
    let changed_at = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if changed_at("web/node_modules/.package-lock.json") < changed_at(LOCK) {
        run(Command::new("npm").args(["ci", "--include=dev", "--no-audit", "--no-fund"]).current_dir("web"))?;
    }
    run(Command::new("node").arg(BUNDLER))
}

fn run(command: &mut Command) -> Result<()> {
    let status = command
        .status()
        .with_context(|| format!("cannot run {command:?}: a build from git needs Node.js and npm"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Writes `files.rs`: each file's name, its bytes, and its bytes gzipped.
fn embed(out_dir: &Path) -> Result<()> {
    let files = fs::read_dir(DIST).context("this package has no pages; make it with scripts/package")?;
    let mut rows = Vec::new();
    for file in files {
        let file = file?;
        let copy = out_dir.join(file.file_name());
        fs::copy(file.path(), &copy)?;
        if let Some(name) = file.file_name().to_string_lossy().strip_suffix(".gz") {
            let mut row = format!("({name:?}, ");
            write!(row, "include_bytes!({:?}), include_bytes!({copy:?}))", out_dir.join(name))?;
            rows.push(row);
        }
    }
    rows.sort();
    Ok(fs::write(out_dir.join("files.rs"), format!("&[{}]", rows.join(",\n")))?)
}
