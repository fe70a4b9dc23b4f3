//! `demo`: the real server, guests who need no account, and simulated shoppers who reach it as any client would.

mod addresses;
mod crowd;
mod guests;
mod shop;
mod story;

use anyhow::Result;
use futures_util::future::OptionFuture;

use super::{client::Client, on_this_machine, serve};
use crate::{
    edge::{Identity, Role},
    forever,
    payment::Choice,
    settings::{Settings, secrets},
};
use guests::Guests;

pub const DATA_DIR: &str = "./rallycast-demo";

pub async fn run(mut settings: Settings) -> Result<()> {
    let data_dir = settings.data_dir.clone();
    let guests = forever(Guests::new(secrets::find_or_make(&data_dir)?));
    settings.cashier.cashier = Some(Choice::Sandbox);
    let pages = &mut settings.pages;
    pages.is_demo = true;
    pages.sign_in_url = Some("demo".into());
    pages.brand_name.get_or_insert_with(|| shop::BRAND.into());
    let public_url = pages.public_url.take().or_else(|| addresses::on_local_network(settings.listen));
    pages.public_url.clone_from(&public_url);

    let (server, stop) = serve::start(settings, |table| guests.register(table)).await?;
    let address = on_this_machine(server.address()?);
    let url = format!("ws://{address}/v1/ws");
    let token = guests.sign(&lasting("demo", Role::Admin)?)?;
    let simulation = async {
        shop::open(&mut Client::connect(&url, &token).await?).await?;
        addresses::print(address, public_url, &guests.board_token()?, &data_dir)?;
        tokio::try_join!(crowd::run(&url, &token, guests), story::tell(&url, &token)).map(|_| ())
    };

    let mut outcome = Ok(());
    #[expect(clippy::async_yields_async, reason = "the server awaits it while draining")]
    let until_stopped = async {
        tokio::select! {
            hurry = stop => OptionFuture::from(Some(hurry)),
            failed = simulation => {
                outcome = failed;
                None.into()
            }
        }
    };
    server.serve(until_stopped).await;
    outcome
}

fn lasting(user: &str, role: Role) -> Result<Identity> {
    Ok(Identity::new(user.parse().map_err(anyhow::Error::msg)?, role, u32::MAX.into()))
}
