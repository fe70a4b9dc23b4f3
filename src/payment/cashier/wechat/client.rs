//! Signed requests to WeChat Pay, and the keys that its replies are checked with.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use hyper::{HeaderMap, Method, header};
use parking_lot::RwLock;
use reqwest::{RequestBuilder, Response, Url};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::Mutex;

use super::{
    WeChatPaySettings,
    keys::{ApiKey, Encrypted, MerchantKey, PlatformKey, Seal},
};
use crate::{
    clock, environment,
    protocol::{Id, frame::to_json},
    signed::{http_client, url_under},
};

/// Anyone can send a callback with a new serial, and must not make us download for each.
const DOWNLOAD_INTERVAL: Duration = Duration::from_secs(5);
const PUBLIC_KEY_PREFIX: &str = "PUB_KEY_ID_";

/// An error reply. It is not verified, so it may only ever lead to asking again under the same number.
#[derive(Debug, Deserialize, thiserror::Error)]
#[error("WeChat Pay answered {code} ({message})")]
struct Refusal {
    code: String,
    #[serde(default)]
    message: String,
}

pub fn refusal_code(fault: &anyhow::Error) -> Option<&str> {
    fault.downcast_ref().map(|refusal: &Refusal| &*refusal.code)
}

/// None if WeChat Pay answered with the code `absent`.
pub fn unless<T>(absent: &str, outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(fault) if refusal_code(&fault) == Some(absent) => Ok(None),
        outcome => outcome.map(Some),
    }
}

pub fn stamp_and_nonce() -> (String, String) {
    ((clock::now_ms() / 1000).to_string(), format!("{:032x}", rand::random::<u128>()))
}

pub struct Client {
    pub merchant: Id,
    pub merchant_key: MerchantKey,
    pub api_key: ApiKey,
    merchant_serial: Id,
    base: Url,
    http: reqwest::Client,
    pub public_key: Option<(Id, PlatformKey)>,
    certificates: RwLock<HashMap<String, Arc<PlatformKey>>>,
    downloaded_at: Mutex<Option<Instant>>,
}

impl Client {
    pub fn new(settings: &WeChatPaySettings) -> Result<Self> {
        let needs = |flag| format!("--cashier wechat needs --wechat-{flag}");
        let public_key = match (&settings.wechat_pay_key_id, &settings.wechat_pay_key) {
            (Some(id), Some(path)) if id.starts_with(PUBLIC_KEY_PREFIX) => {
                Some((id.clone(), PlatformKey::read(path)?))
            }
            (None, None) => None,
            _ => bail!(
                "give both --wechat-pay-key and --wechat-pay-key-id, which starts with {PUBLIC_KEY_PREFIX}, or neither"
            ),
        };
        Ok(Self {
            merchant: settings.wechat_merchant_id.clone().context(needs("merchant-id"))?,
            merchant_key: MerchantKey::read(
                settings.wechat_merchant_key.as_ref().context(needs("merchant-key"))?,
            )?,
            merchant_serial: settings.wechat_merchant_serial.clone().context(needs("merchant-serial"))?,
            api_key: environment::required("RALLYCAST_WECHAT_PAY_API_KEY")?,
            base: settings.wechat_pay_url.clone(),
            http: http_client()?,
            public_key,
            certificates: RwLock::default(),
            downloaded_at: Mutex::default(),
        })
    }

    /// `path` may have a query.
    pub fn request(&self, method: Method, path: &str, body: Option<&Value>) -> Result<RequestBuilder> {
        let (body, (timestamp, nonce)) = (body.map(to_json).unwrap_or_default(), stamp_and_nonce());
        let signed =
            [method.as_str().as_bytes(), path.as_bytes(), timestamp.as_bytes(), nonce.as_bytes(), &body];
        let authorization = format!(
            r#"WECHATPAY2-SHA256-RSA2048 mchid="{}",nonce_str="{nonce}",timestamp="{timestamp}",serial_no="{}",signature="{}""#,
            self.merchant,
            self.merchant_serial,
            self.merchant_key.sign(&signed)?
        );
        let mut request = self.http.request(method, url_under(&self.base, path)?);
        if let Some((id, _)) = &self.public_key {
            request = request.header("wechatpay-serial", &**id);
        }
        let request = request
            .header(header::ACCEPT, "application/json")
            .header(header::CONTENT_TYPE, "application/json");
        Ok(request.header(header::AUTHORIZATION, authorization).body(body))
    }

    /// The reply is a success, but has not been verified.
    pub async fn send(request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        match serde_json::from_slice::<Refusal>(&response.bytes().await?) {
            Ok(refusal) => Err(refusal.into()),
            Err(_) => bail!("WeChat Pay answered {status}"),
        }
    }

    async fn exchange(&self, method: Method, path: &str, body: Option<&Value>) -> Result<(HeaderMap, Bytes)> {
        let response = Self::send(self.request(method, path, body)?).await?;
        Ok((response.headers().clone(), response.bytes().await?))
    }

    async fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: Option<&Value>) -> Result<T> {
        let (headers, body) = self.exchange(method, path, body).await?;
        // Flattened, so that a refused download of certificates is not taken for the reply's own code.
        self.verify(&headers, &body)
            .await
            .map_err(|cause| anyhow::anyhow!("cannot verify WeChat Pay's reply: {cause:#}"))?;
        Ok(serde_json::from_slice(if body.is_empty() { b"{}" } else { &body })?)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, None).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &Value) -> Result<T> {
        self.call(Method::POST, path, Some(body)).await
    }

    /// Verifies even an error reply, if it is signed. Returns whether it was.
    pub async fn verify_any_reply(&self, path: &str) -> Result<bool> {
        let response =
            self.request(Method::GET, path, None)?.send().await.map_err(reqwest::Error::without_url)?;
        let headers = response.headers().clone();
        if !headers.contains_key("wechatpay-signature") {
            return Ok(false);
        }
        self.verify(&headers, &response.bytes().await?).await.map(|()| true)
    }

    pub async fn verify(&self, headers: &HeaderMap, body: &[u8]) -> Result<()> {
        let seal = Seal::on(headers)?;
        match &self.public_key {
            Some((id, key)) if **id == *seal.serial => key.verify(&seal, body),
            _ if seal.serial.starts_with(PUBLIC_KEY_PREFIX) => {
                bail!("it is signed with a public key that --wechat-pay-key-id does not name")
            }
            _ => self.certificate(seal.serial).await?.verify(&seal, body),
        }
    }

    async fn certificate(&self, serial: &str) -> Result<Arc<PlatformKey>> {
        let known = || self.certificates.read().get(serial).cloned();
        if known().is_none() {
            let mut downloaded_at = self.downloaded_at.lock().await;
            if known().is_none() && downloaded_at.is_none_or(|at| at.elapsed() >= DOWNLOAD_INTERVAL) {
                *downloaded_at = Some(Instant::now());
                self.download_certificates().await.context("cannot download WeChat Pay's certificates")?;
            }
        }
        known().context("it is signed with no certificate of WeChat Pay's")
    }

    /// Only WeChat Pay knows the key that they are encrypted with, so they may vouch for their own reply.
    pub async fn download_certificates(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct List {
            data: Vec<Listed>,
        }
        #[derive(Deserialize)]
        struct Listed {
            serial_no: String,
            encrypt_certificate: Encrypted,
        }
        let (headers, body) = self.exchange(Method::GET, "/v3/certificates", None).await?;
        let mut keys = HashMap::new();
        for Listed { serial_no, encrypt_certificate } in serde_json::from_slice::<List>(&body)?.data {
            keys.insert(
                serial_no,
                Arc::new(PlatformKey::of_certificate(&self.api_key.decrypt(&encrypt_certificate)?)?),
            );
        }
        let seal = Seal::on(&headers)?;
        let public_key = self.public_key.iter().find(|(id, _)| **id == *seal.serial).map(|(_, key)| key);
        let signer = public_key.or(keys.get(seal.serial).map(|key| &**key));
        signer.context("the list is signed with an unknown key")?.verify(&seal, &body)?;
        *self.certificates.write() = keys;
        Ok(())
    }
}
