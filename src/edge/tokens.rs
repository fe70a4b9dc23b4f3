use std::str::FromStr;

use anyhow::ensure;
use dashmap::{DashMap, DashSet};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde::de::DeserializeOwned;

use super::{Identity, Role};
use crate::{
    clock,
    digest::fingerprint,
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
    /// Tells secrets apart without giving one away.
    pub fn fingerprint(&self) -> String {
        fingerprint(&("secret", &self.0))
    }

    pub fn sign(&self, identity: &Identity) -> anyhow::Result<String> {
        Ok(jsonwebtoken::encode(&Header::default(), identity, &EncodingKey::from_secret(self.0.as_bytes())?)?)
    }
}

pub struct Tokens {
    /// Each with whether it may sign for roles other than shopper.
    keys: Vec<(DecodingKey, bool)>,
    validation: Validation,
    pub(super) revoked_boards: DashSet<UserId>,
    pub(super) account_versions: DashMap<UserId, i64>,
}

fn unauthenticated(cause: impl std::fmt::Display) -> Error {
    Error { code: Code::Unauthenticated, ..Error::bad_request(format!("the token {cause}")) }
}

impl Tokens {
    pub fn new(secrets: &[Secret], shopper_secrets: &[Secret]) -> anyhow::Result<Self> {
        let mut keys = Vec::new();
        for (secrets, may_be_staff) in [(secrets, true), (shopper_secrets, false)] {
            for secret in secrets {
                keys.push((DecodingKey::from_secret(secret.0.as_bytes())?, may_be_staff));
            }
        }
        let mut validation = Validation::new(Algorithm::HS256);
        // `exp` is checked below, to the millisecond. The leeway is for an issuer whose clock is ahead.
        (validation.validate_exp, validation.validate_aud, validation.validate_nbf) = (false, false, true);
        validation.required_spec_claims.clear();
        Ok(Self { keys, validation, revoked_boards: DashSet::new(), account_versions: DashMap::new() })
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

    /// The claims, and whether their key may sign for any role.
    fn decode<Claims: DeserializeOwned>(&self, token: &str) -> Result<(Claims, bool)> {
        for (key, may_be_staff) in &self.keys {
            match jsonwebtoken::decode(token, key, &self.validation).map_err(|error| error.into_kind()) {
                Ok(decoded) => return Ok((decoded.claims, *may_be_staff)),
                Err(ErrorKind::InvalidSignature) => {}
                Err(ErrorKind::ImmatureSignature) => return Err(unauthenticated("is not valid yet")),
                Err(_) => return Err(unauthenticated("is not a JWT whose algorithm (`alg`) is HS256")),
            }
        }
        Err(unauthenticated("has a wrong signature"))
    }

    pub(super) fn verify(&self, token: &str) -> Result<Identity> {
        // Only a refusal takes the slower way, which names a claim that is at fault.
        let (identity, may_be_staff) = self.decode::<Identity>(token).or_else(|_| {
            let (claims, may_be_staff) = self.decode(token)?;
            let identity =
                frame::typed(&claims).map_err(|cause| unauthenticated(format!("has a bad claim: {cause}")));
            identity.map(|identity| (identity, may_be_staff))
        })?;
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
