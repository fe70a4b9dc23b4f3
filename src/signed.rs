//! Messages to and from a merchant's own servers, signed as Standard Webhooks describes.

use std::{str::FromStr, time::Duration};

use anyhow::{Context, Result, ensure};
use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use hyper::{HeaderMap, header::CONTENT_TYPE};
use reqwest::{Client, Response, Url, redirect::Policy};

use crate::clock;

const MAX_SKEW_S: u64 = 300;
const REPLY_TIMEOUT: Duration = Duration::from_secs(8);

/// Has no `Debug` or `Display`, so that it cannot end up in a log.
pub struct SigningKey(hmac::Key);

impl FromStr for SigningKey {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let key =
            text.strip_prefix("whsec_").and_then(|key| BASE64.decode(key).ok()).filter(|key| key.len() >= 24);
        let key = key.context("must be `whsec_` and then 24 or more random bytes in base64")?;
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, &key)))
    }
}

pub fn header<'a>(headers: &'a HeaderMap, name: &str) -> Result<&'a str> {
    headers.get(name).and_then(|value| value.to_str().ok()).with_context(|| format!("no `{name}` header"))
}

fn signed_text(id: &str, timestamp: &str, body: &[u8]) -> Vec<u8> {
    [id.as_bytes(), b".", timestamp.as_bytes(), b".", body].concat()
}

impl SigningKey {
    /// Returns the message's id.
    pub fn verify<'a>(&self, headers: &'a HeaderMap, body: &[u8]) -> Result<&'a str> {
        let (id, timestamp) = (header(headers, "webhook-id")?, header(headers, "webhook-timestamp")?);
        let is_fresh =
            timestamp.parse().is_ok_and(|at_s: i64| at_s.abs_diff(clock::now_ms() / 1000) <= MAX_SKEW_S);
        ensure!(is_fresh, "`webhook-timestamp` is more than five minutes off");
        let text = signed_text(id, timestamp, body);
        let mut signatures = header(headers, "webhook-signature")?
            .split(' ')
            .filter_map(|one| BASE64.decode(one.strip_prefix("v1,")?).ok());
        ensure!(
            signatures.any(|signature| hmac::verify(&self.0, &text, &signature).is_ok()),
            "the signature is wrong"
        );
        Ok(id)
    }
}

pub struct Sender {
    client: Client,
    pub key: SigningKey,
}

impl Sender {
    pub fn new(key: SigningKey) -> Result<Self> {
        Ok(Self { client: http_client()?, key })
    }

    pub async fn post(&self, url: Url, id: &str, json: Vec<u8>) -> Result<Response> {
        let timestamp = (clock::now_ms() / 1000).to_string();
        let signature = BASE64.encode(hmac::sign(&self.key.0, &signed_text(id, &timestamp, &json)));
        let request = self.client.post(url).header(CONTENT_TYPE, "application/json").header("webhook-id", id);
        let request = request
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", format!("v1,{signature}"));
        // A URL may hold a credential.
        Ok(request.body(json).send().await.map_err(reqwest::Error::without_url)?)
    }
}

/// Goes only where the operator's settings say: no redirect, and no proxy from the environment.
pub fn http_client() -> Result<Client> {
    let builder = Client::builder().redirect(Policy::none()).no_proxy().timeout(REPLY_TIMEOUT);
    Ok(builder.user_agent(concat!("rallycast/", env!("CARGO_PKG_VERSION"))).build()?)
}

pub fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text)?;
    ensure!(matches!(url.scheme(), "http" | "https"), "must start with https:// or http://");
    Ok(url)
}

/// `path` starts with a slash, and may have a query.
pub fn url_under(base: &Url, path: &str) -> Result<Url> {
    Ok(Url::parse(&format!("{}{path}", base.as_str().trim_end_matches('/')))?)
}
