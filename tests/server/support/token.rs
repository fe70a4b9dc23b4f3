//! Tokens signed as a merchant's backend would sign them.

use jsonwebtoken::{EncodingKey, Header, get_current_timestamp};
use serde_json::{Value, json};

use super::reply::merged;

pub const SECRET: &str = "a secret for tests, 32 bytes or more";

/// A shopper whose name is their id.
pub fn shopper(user: &str) -> String {
    sign(json!({"sub": user, "name": user}))
}

pub fn admin() -> String {
    sign(json!({"sub": "root", "role": "admin"}))
}

pub fn staff(stores: &[&str]) -> String {
    sign(json!({"sub": "clerk", "role": "staff", "stores": stores}))
}

pub fn board(stores: &[&str]) -> String {
    sign(json!({"sub": "screen", "role": "board", "stores": stores}))
}

pub fn expiring(user: &str, in_s: i64) -> String {
    sign(json!({"sub": user, "exp": get_current_timestamp().saturating_add_signed(in_s)}))
}

pub fn sign(claims: Value) -> String {
    sign_with(SECRET, claims)
}

/// The token lasts an hour unless `claims` says otherwise.
pub fn sign_with(secret: &str, claims: Value) -> String {
    let claims = merged(json!({"exp": get_current_timestamp() + 3600}), claims);
    jsonwebtoken::encode(&Header::default(), &claims, &EncodingKey::from_secret(secret.as_bytes()).unwrap())
        .unwrap()
}
