//! Short, stable stand-ins for values of any size.

use aws_lc_rs::{digest, hmac};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde::Serialize;

use crate::{ledger::Ledger, protocol::frame::to_json};

pub const TAG_BYTES: usize = 16;

/// 22 characters that fit an id.
pub fn fingerprint(value: &impl Serialize) -> String {
    BASE64.encode(&digest::digest(&digest::SHA256, &to_json(value)).as_ref()[..TAG_BYTES])
}

/// Signs with a key that lives in the ledger, so that the token secret can be rotated.
pub struct Signer(hmac::Key);

impl Signer {
    pub async fn open(ledger: &Ledger, key_name: &str) -> anyhow::Result<Self> {
        let key = ledger.setting(key_name, &random_key()).await?;
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes())))
    }

    pub fn tag(&self, message: &[u8]) -> [u8; TAG_BYTES] {
        *hmac::sign(&self.0, message).as_ref().first_chunk().expect("SHA-256 is longer than a tag")
    }
}

pub fn random_key() -> String {
    BASE64.encode(rand::random::<[u8; 32]>())
}
