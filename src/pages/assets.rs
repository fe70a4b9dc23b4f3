//! The scripts, the style sheets and the logo.

use std::{collections::HashMap, fs, path::Path};

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use bytes::Bytes;
use hyper::{
    HeaderMap, StatusCode,
    header::{self, HeaderValue},
};

use crate::edge::Response;

/// Name, bytes, and gzipped bytes; written by `build.rs`.
const FILES: &[(&str, &[u8], &[u8])] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// An SVG that is opened by itself could otherwise run a script on the pages' origin.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";

struct Asset {
    media_type: &'static str,
    tag: String,
    plain: Bytes,
    gzipped: Option<Bytes>,
}

impl Asset {
    fn new(file: &Path, plain: Bytes, gzipped: Option<Bytes>) -> Option<Self> {
        let media_type = match &*file.extension()?.to_str()?.to_lowercase() {
            "js" => "text/javascript; charset=utf-8",
            "css" => "text/css; charset=utf-8",
            "png" => "image/png",
            "jpg" | "jpeg" => "image/jpeg",
            "webp" => "image/webp",
            "svg" => "image/svg+xml",
            _ => return None,
        };
        let hash = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, &plain);
        Some(Self { media_type, tag: format!("W/\"{}\"", BASE64.encode(hash)), plain, gzipped })
    }
}

pub struct Assets(HashMap<&'static str, Asset>);

impl Assets {
    pub fn new(is_served: impl Fn(&str) -> bool, logo: Option<&Path>) -> Result<Self> {
        let mut assets = HashMap::new();
        for &(name, plain, gzipped) in FILES {
            if name.split('.').next().is_some_and(&is_served) {
                let asset = Asset::new(name.as_ref(), plain.into(), Some(gzipped.into()));
                assets.insert(name, asset.with_context(|| format!("{name} has no media type"))?);
            }
        }
        if let Some(file) = logo {
            let bytes = fs::read(file).with_context(|| format!("cannot read the logo {}", file.display()))?;
            let logo = Asset::new(file, bytes.into(), None).filter(|it| it.media_type.starts_with("image/"));
            assets.insert("logo", logo.context("the logo must be a .png, .jpg, .webp or .svg file")?);
        }
        Ok(Self(assets))
    }

    pub fn has_bundle(&self, name: &str) -> bool {
        self.0.contains_key(&*format!("{name}.js"))
    }

    /// A browser revalidates on each load, so that it never mixes two versions of the server.
    pub fn answer(&self, name: &str, request: &HeaderMap) -> Option<Response> {
        let asset = self.0.get(name)?;
        let list = |name| request.get(name).and_then(|list: &HeaderValue| list.to_str().ok()).unwrap_or("");
        let response = hyper::Response::builder()
            .header(header::ETAG, &asset.tag)
            .header(header::CACHE_CONTROL, "no-cache")
            .header(header::VARY, "accept-encoding")
            .header(header::CONTENT_SECURITY_POLICY, POLICY)
            .header(header::CONTENT_TYPE, asset.media_type);
        let response = if list(header::IF_NONE_MATCH).contains(&asset.tag) {
            response.status(StatusCode::NOT_MODIFIED).body(Bytes::new().into())
        } else if let Some(gzipped) = &asset.gzipped
            && list(header::ACCEPT_ENCODING).split(',').any(|coding| coding.trim() == "gzip")
        {
            response.header(header::CONTENT_ENCODING, "gzip").body(gzipped.clone().into())
        } else {
            response.body(asset.plain.clone().into())
        };
        Some(response.expect("the headers are valid"))
    }
}
