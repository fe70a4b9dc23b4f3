//! Short, stable stand-ins for values of any size.

use aws_lc_rs::{digest, hmac};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use serde::Serialize;

use crate::{ledger::Ledger, protocol::frame::to_json};

pub const TAG_BYTES: usize = 16;
/// Ids are hexadecimal, which every cashier takes, and leave room for a suffix in 32 characters.
pub const ID_CHARS: usize = 24;

/// 22 characters that fit an id.
pub fn fingerprint(value: &impl Serialize) -> String {
    BASE64.encode(hash(value))
}

/// The id of a thing that follows from its cause, so that the same cause never makes two.
pub fn derived_id(cause: &impl Serialize) -> String {
    to_id(hash(cause))
}

fn hash(value: &impl Serialize) -> [u8; TAG_BYTES] {
    shorten(digest::digest(&digest::SHA256, &to_json(value)).as_ref())
}

fn shorten(sha_256: &[u8]) -> [u8; TAG_BYTES] {
    *sha_256.first_chunk().expect("SHA-256 is longer than a tag")
}

fn to_id(tag: [u8; TAG_BYTES]) -> String {
    format!("{:0ID_CHARS$x}", u128::from_be_bytes(tag) >> (128 - 4 * ID_CHARS))
}

/// Signs with a key that lives in the ledger, so that the token secret can be rotated.
pub struct Signer(hmac::Key);

impl Signer {
    pub async fn open(ledger: &Ledger, key_name: &str) -> anyhow::Result<Self> {
        let key = ledger.setting(key_name, &random_key()).await?;
        Ok(Self(hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes())))
    }

    pub fn tag(&self, message: &[u8]) -> [u8; TAG_BYTES] {
        shorten(hmac::sign(&self.0, message).as_ref())
    }

    /// Like `derived_id`, but nobody can guess it from its cause.
    pub fn id(&self, cause: &impl Serialize) -> String {
        to_id(self.tag(&to_json(cause)))
    }
}

pub fn random_key() -> String {
    BASE64.encode(rand::random::<[u8; 32]>())
}
