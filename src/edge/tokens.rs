use std::str::FromStr;

use anyhow::ensure;
use dashmap::{DashMap, DashSet};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde_json::Value;

use super::{Identity, Role};
use crate::{
    clock,
    protocol::{Code, Error, Result, UserId, frame},
};

/// Has no `Debug` or `Display`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct Secret(String);

impl FromStr for Secret {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        ensure!(text.len() >= 32, "a secret must be at least 32 bytes long, not {}", text.len());
        Ok(Self(text.into()))
    }
}

impl Secret {
    pub fn sign(&self, identity: &Identity) -> anyhow::Result<String> {
        Ok(jsonwebtoken::encode(&Header::default(), identity, &EncodingKey::from_secret(self.0.as_bytes())?)?)
    }
}

pub struct Tokens {
    key: DecodingKey,
    shopper_key: Option<DecodingKey>,
    validation: Validation,
    pub(super) revoked_boards: DashSet<UserId>,
    pub(super) account_versions: DashMap<UserId, i64>,
}

fn unauthenticated(cause: impl std::fmt::Display) -> Error {
    Error { code: Code::Unauthenticated, ..Error::bad_request(format!("the token {cause}")) }
}

impl Tokens {
    pub fn new(secret: &Secret, shopper_secret: Option<&Secret>) -> anyhow::Result<Self> {
        let key = |secret: &Secret| DecodingKey::from_secret(secret.0.as_bytes());
        let mut validation = Validation::new(Algorithm::HS256);
        // `exp` is checked below, to the millisecond. The leeway is for an issuer whose clock is ahead.
        (validation.validate_exp, validation.validate_aud, validation.validate_nbf) = (false, false, true);
        validation.required_spec_claims.clear();
        Ok(Self {
            key: key(secret)?,
            shopper_key: shopper_secret.map(key).transpose()?,
            validation,
            revoked_boards: DashSet::new(),
            account_versions: DashMap::new(),
        })
    }

    pub(super) fn is_revoked(&self, identity: &Identity) -> bool {
        match identity.role {
            Role::Shopper => false,
            Role::Board => self.revoked_boards.contains(&identity.user),
            Role::Staff | Role::Admin => self
                .account_versions
                .get(&identity.user)
                .is_some_and(|version| identity.account_version < *version),
        }
    }

    pub(super) fn verify(&self, token: &str) -> Result<Identity> {
        let decode = |key| jsonwebtoken::decode::<Value>(token, key, &self.validation);
        let (decoded, may_be_staff) = match (decode(&self.key), &self.shopper_key) {
            (Err(error), Some(key)) if *error.kind() == ErrorKind::InvalidSignature => (decode(key), false),
            (decoded, _) => (decoded, true),
        };
        let decoded = decoded.map_err(|error| match error.kind() {
            ErrorKind::InvalidSignature => unauthenticated("has a wrong signature"),
            ErrorKind::ImmatureSignature => unauthenticated("is not valid yet"),
            _ => unauthenticated("is not a JWT whose algorithm (`alg`) is HS256"),
        })?;
        let identity: Identity = frame::typed(&decoded.claims)
            .map_err(|cause| unauthenticated(format!("has a bad claim: {cause}")))?;
        if identity.expires_at_ms() <= clock::now_ms() {
            return Err(unauthenticated("has expired"));
        }
        if identity.role != Role::Shopper && !may_be_staff {
            return Err(unauthenticated("was signed with the shopper secret, which allows only that role"));
        }
        if self.is_revoked(&identity) {
            return Err(unauthenticated("has been revoked"));
        }
        Ok(identity)
    }
}
