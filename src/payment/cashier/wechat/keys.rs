//! WeChat Pay's signatures and ciphers.

use std::{fs, path::Path, str::FromStr};

use anyhow::{Context, Result, anyhow, ensure};
use aws_lc_rs::{
    aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey},
    rand::SystemRandom,
    signature::{ParsedPublicKey, RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use hyper::HeaderMap;
use rustls_pki_types::{CertificateDer, PrivateKeyDer, SubjectPublicKeyInfoDer, pem::PemObject};
use serde::Deserialize;

use crate::{clock, signed::header};

const MAX_SKEW_S: u64 = 300;

/// What is signed: each part on a line.
fn lines(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().flat_map(|part| [*part, b"\n"]).collect::<Vec<_>>().concat()
}

fn read_pem<T: PemObject>(path: &Path, what: &str) -> Result<T> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    T::from_pem_slice(text.as_bytes()).ok().with_context(|| format!("{} is not {what}", path.display()))
}

pub struct MerchantKey(RsaKeyPair);

impl MerchantKey {
    pub fn read(path: &Path) -> Result<Self> {
        let key = match read_pem(path, "a private key; give apiclient_key.pem")? {
            PrivateKeyDer::Pkcs1(der) => RsaKeyPair::from_der(der.secret_pkcs1_der()),
            der => RsaKeyPair::from_pkcs8(der.secret_der()),
        };
        Ok(Self(key.map_err(|_| anyhow!("{} is not an RSA key", path.display()))?))
    }

    pub fn sign(&self, parts: &[&[u8]]) -> Result<String> {
        let mut signature = vec![0; self.0.public_modulus_len()];
        self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), &lines(parts), &mut signature)?;
        Ok(BASE64.encode(signature))
    }
}

/// WeChat Pay's public key, or that of one of its certificates.
pub struct PlatformKey(ParsedPublicKey);

impl PlatformKey {
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(&read_pem(path, "a public key; give pub_key.pem")?)
    }

    pub fn of_certificate(pem: &[u8]) -> Result<Self> {
        let der = CertificateDer::from_pem_slice(pem)?;
        let certificate =
            webpki::EndEntityCert::try_from(&der).map_err(|cause| anyhow!("a bad certificate: {cause}"))?;
        Self::new(&certificate.subject_public_key_info())
    }

    fn new(der: &SubjectPublicKeyInfoDer) -> Result<Self> {
        Ok(Self(
            ParsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, der)
                .context("WeChat Pay's key is not an RSA key")?,
        ))
    }

    pub fn verify(&self, seal: &Seal, body: &[u8]) -> Result<()> {
        let text = lines(&[seal.timestamp.as_bytes(), seal.nonce.as_bytes(), body]);
        let verified = BASE64
            .decode(seal.signature)
            .ok()
            .and_then(|signature| self.0.verify_sig(&text, &signature).ok());
        verified.context("the signature is wrong")
    }
}

/// The headers that sign a reply or a callback.
pub struct Seal<'a> {
    pub serial: &'a str,
    timestamp: &'a str,
    nonce: &'a str,
    signature: &'a str,
}

impl<'a> Seal<'a> {
    pub fn on(headers: &'a HeaderMap) -> Result<Self> {
        let timestamp = header(headers, "wechatpay-timestamp")?;
        let is_fresh =
            timestamp.parse().is_ok_and(|at_s: i64| at_s.abs_diff(clock::now_ms() / 1000) < MAX_SKEW_S);
        ensure!(is_fresh, "`wechatpay-timestamp` is five minutes or more off this server's clock");
        Ok(Self {
            serial: header(headers, "wechatpay-serial")?,
            timestamp,
            nonce: header(headers, "wechatpay-nonce")?,
            signature: header(headers, "wechatpay-signature")?,
        })
    }
}

#[derive(Deserialize)]
pub struct Encrypted {
    ciphertext: String,
    nonce: String,
    associated_data: Option<String>,
}

/// The APIv3 key.
pub struct ApiKey(LessSafeKey);

impl FromStr for ApiKey {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let key = UnboundKey::new(&AES_256_GCM, text.trim().as_bytes());
        Ok(Self(LessSafeKey::new(key.map_err(|_| anyhow!("the APIv3 key has 32 characters"))?)))
    }
}

impl ApiKey {
    pub fn decrypt(&self, Encrypted { ciphertext, nonce, associated_data }: &Encrypted) -> Result<Vec<u8>> {
        let open = || {
            let (nonce, mut bytes) =
                (Nonce::try_assume_unique_for_key(nonce.as_bytes()).ok()?, BASE64.decode(ciphertext).ok()?);
            Some(
                self.0
                    .open_in_place(nonce, Aad::from(associated_data.as_deref().unwrap_or("")), &mut bytes)
                    .ok()?
                    .to_vec(),
            )
        };
        open().context("cannot decrypt it: set RALLYCAST_WECHAT_PAY_API_KEY to the merchant's APIv3 key")
    }
}
