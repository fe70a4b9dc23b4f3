//! Lets pages on other origins call the HTTP API. Nothing rests on cookies, so credentials are never allowed,
//! and a WebSocket's origin is not looked at.

use hyper::{
    HeaderMap,
    header::{self, HeaderValue},
};
use reqwest::Url;

const ANY: &str = "*";

#[derive(clap::Args)]
pub struct Cors {
    /// Origins whose pages may call the HTTP API, such as https://shop.example; * for any
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',', value_parser = parse_origin)]
    cors_origin: Vec<String>,
}

/// Returns the form in which a browser sends it.
fn parse_origin(text: &str) -> Result<String, &'static str> {
    if text == ANY {
        return Ok(text.into());
    }
    let url = Url::parse(text).ok().filter(|url| !text.contains('*') && url.origin().is_tuple());
    url.filter(|url| url.path() == "/" && url.query().is_none())
        .map(|url| url.origin().ascii_serialization())
        .ok_or("an origin is a scheme, a host and perhaps a port, such as https://shop.example")
}

impl Cors {
    /// What to add to the response to a request from `origin`. It answers a preflight too.
    pub(super) fn add_headers(&self, origin: HeaderValue, headers: &mut HeaderMap) {
        if self.cors_origin.iter().any(|allowed| allowed == ANY || origin == allowed) {
            headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            for (name, value) in [
                (header::ACCESS_CONTROL_ALLOW_METHODS, "POST"),
                (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, content-type"),
                (header::ACCESS_CONTROL_MAX_AGE, "7200"),
            ] {
                headers.insert(name, HeaderValue::from_static(value));
            }
            headers.append(header::VARY, HeaderValue::from_static("origin"));
        }
    }
}
