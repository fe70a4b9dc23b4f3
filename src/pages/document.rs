//! The HTML that starts a bundle, and the policy that it runs under.

use hyper::{HeaderMap, header};
use serde_json::{Value, json};

use super::{Features, PageSettings};
use crate::{clock, edge::Response};

/// Images may come from any HTTPS host, because avatars do. WeChat's browser reaches its bridge through frames.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' https: data:; \
    base-uri 'none'; form-action 'none'; frame-src 'self' weixin: weixinping: weixinpreinject:; \
    frame-ancestors 'self'; connect-src 'self'";

pub struct Document {
    /// Read by `web/pages/src/shared/config.ts`.
    config: Value,
}

impl Document {
    pub fn new(pages: &PageSettings, features: Features) -> Self {
        let public_url = pages.public_url.as_ref().filter(|_| features.has_official_account);
        let oauth_url = public_url.map(|url| format!("{url}v1/wechat/oauth"));
        let config = json!({
            "name": pages.brand_name,
            "has_logo": pages.brand_logo.is_some(),
            "color": pages.brand_color,
            "language": pages.language,
            "sign_in_url": pages.sign_in_url.clone().or(oauth_url),
            "wechat": features.has_mini_program,
            "public_url": pages.public_url,
            "money": features.money,
        });
        Self { config }
    }

    /// Its addresses are relative, so that a proxy may put the server under a path.
    pub fn answer(&self, bundle: &str, request: &HeaderMap) -> Response {
        let mut config = self.config.clone();
        config["now_ms"] = clock::now_ms().into();
        // Without a `<`, nothing in a setting can end the element.
        let config = config.to_string().replace('<', "\\u003c");
        let html = format!(
            r#"<!doctype html>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1,viewport-fit=cover">
<meta name="format-detection" content="telephone=no">
<title></title>
<link rel="stylesheet" href="assets/{bundle}.css">
<div id="app"><noscript>请启用 JavaScript。Please turn on JavaScript.</noscript></div>
<script id="config" type="application/json">{config}</script>
<script src="assets/{bundle}.js"></script>
"#
        );
        hyper::Response::builder()
            .header(header::CONTENT_TYPE, "text/html; charset=utf-8")
            .header(header::CACHE_CONTROL, "no-store")
            .header(header::CONTENT_SECURITY_POLICY, policy(request))
            // A page's address may hold a packet's id, which an avatar's host must not learn.
            .header(header::REFERRER_POLICY, "no-referrer")
            .body(html.into())
            .expect("the headers are valid")
    }
}

/// Older browsers do not count a WebSocket to the page's own host as `'self'`.
fn policy(request: &HeaderMap) -> String {
    let is_plain = |host: &&str| host.chars().all(|it| it.is_ascii_alphanumeric() || ".-:".contains(it));
    match request.get(header::HOST).and_then(|host| host.to_str().ok()).filter(is_plain) {
        Some(host) => format!("{POLICY} ws://{host} wss://{host}"),
        None => POLICY.into(),
    }
}
