//! Serves the pages that `web/pages` builds, under the merchant's brand.

mod assets;
mod document;
mod settings;

use anyhow::Result;
use hyper::{
    header::{self, HeaderValue},
    http::request::Parts,
};
use serde::Serialize;

pub use settings::PageSettings;

use crate::edge::{Response, Table};
use assets::Assets;
use document::Document;

/// The bundle that the demo's own pages run. No other command serves it.
const DEMO: &str = "demo";
const SHOP: &str = "shop";

/// What the pages must know of the rest of the server.
pub struct Features {
    /// None without a cashier.
    pub money: Option<MoneyBounds>,
    pub has_mini_program: bool,
    pub has_official_account: bool,
}

#[derive(Serialize)]
pub struct MoneyBounds {
    pub packet_max_shares: i64,
    pub packet_min_share_fen: u32,
    pub packet_max_share_fen: u32,
    pub withdraw_min_fen: u32,
    pub withdraw_max_fen: u32,
}

pub struct Pages {
    assets: Assets,
    document: Document,
    is_demo: bool,
}

impl Pages {
    pub fn new(settings: &PageSettings, features: Features) -> Result<Self> {
        let is_demo = settings.is_demo;
        let is_served = |bundle: &str| is_demo || bundle != DEMO;
        Ok(Self {
            assets: Assets::new(is_served, settings.brand_logo.as_deref())?,
            document: Document::new(settings, features),
            is_demo,
        })
    }

    pub fn register(self, table: &mut Table) {
        table.pages(move |request| self.answer(request));
    }

    /// The bundle `name` is the page `/name`, except that the shopper's is `/`.
    fn answer(&self, request: &Parts) -> Option<Response> {
        let path = request.uri.path().strip_prefix('/')?;
        let mut response = if let Some(name) = path.strip_prefix("assets/") {
            self.assets.answer(name, &request.headers)?
        } else {
            let bundle = match path {
                "" if self.is_demo && request.uri.query().is_none() => DEMO,
                "" => SHOP,
                name if name != SHOP && self.assets.has_bundle(name) => name,
                _ => return None,
            };
            self.document.answer(bundle, &request.headers)
        };
        response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        Some(response)
    }
}
