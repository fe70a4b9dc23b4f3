//! Tells the visitor where to go.

use std::{net::SocketAddr, path::Path};

use anyhow::Result;
use qrcode::{EcLevel, QrCode, render::unicode::Dense1x2};

use super::shop::{IN_TERMINAL, STORE};
use crate::cli::output::say;

/// Where a phone on the same Wi-Fi can reach a server that listens on `listen`.
pub fn on_local_network(listen: SocketAddr) -> Option<String> {
    if listen.ip().is_loopback() || listen.port() == 0 {
        return None;
    }
    let ip = if listen.ip().is_unspecified() {
        let mut ips = if_addrs::get_if_addrs().ok()?.into_iter().map(|interface| interface.ip());
        ips.find(|ip| ip.is_ipv4() && !ip.is_loopback())?
    } else {
        listen.ip()
    };
    Some(format!("http://{}/", SocketAddr::new(ip, listen.port())))
}

pub fn print(
    local: SocketAddr,
    public_url: Option<String>,
    board_token: &str,
    data_dir: &Path,
) -> Result<()> {
    let shop = format!("{}?store={STORE}", public_url.clone().unwrap_or(format!("http://{local}/")));
    let code = QrCode::with_error_correction_level(&shop, EcLevel::L).map_err(anyhow::Error::msg)?;
    // Most terminals are dark, so the blocks are the code's light modules.
    let code = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    say!("\n{code}\n")?;
    say!("A board and two phones:  http://{local}/")?;
    say!("The shopper's pages:     {shop}")?;
    say!("The board alone:         http://{local}/board#token={board_token}")?;
    if public_url.is_none() {
        say!("To let a phone on this Wi-Fi scan the code, add: --listen 0.0.0.0:8080")?;
    }

    let (program, campaign) = (std::env::args().next().unwrap_or_default(), IN_TERMINAL.campaign);
    let flags = format!("--user you --url ws://{local}/v1/ws --data-dir '{}'", data_dir.display());
    say!("\nTo queue up from another terminal:")?;
    say!(r#"  {program} call queue.join '{{"campaign":"{campaign}"}}' {flags}"#)?;
    say!("  {program} watch ticket:{campaign} {flags}\nCtrl-C stops the demo.\n")?;
    Ok(())
}
