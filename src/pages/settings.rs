use std::path::PathBuf;

use clap::ValueEnum;
use reqwest::Url;
use serde::Serialize;

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    Auto,
    Zh,
    En,
}

#[derive(clap::Args)]
pub struct PageSettings {
    /// The merchant's name, at the top of every page
    #[arg(long, value_name = "TEXT")]
    pub brand_name: Option<String>,
    /// The merchant's logo: a PNG, JPEG, WebP or SVG file
    #[arg(long, value_name = "FILE")]
    pub brand_logo: Option<PathBuf>,
    /// The merchant's colour
    #[arg(long, value_name = "#RRGGBB", default_value = "#d9342b", value_parser = parse_color)]
    pub brand_color: String,
    /// The pages' language, until a visitor picks another; auto follows the browser
    #[arg(long, value_name = "LANGUAGE", default_value = "auto")]
    pub language: Language,
    /// Where a visitor with no token is sent to get one
    #[arg(long, value_name = "URL", value_parser = parse_sign_in_url)]
    pub sign_in_url: Option<String>,
    /// Where shoppers reach this server, for links and QR codes; without it, the page's own address
    #[arg(long, value_name = "URL", value_parser = parse_public_url)]
    pub public_url: Option<String>,
    #[arg(skip)]
    pub is_demo: bool,
}

fn parse_color(text: &str) -> Result<String, &'static str> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let is_color = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_color.then(|| format!("#{digits}")).ok_or("a colour is six hexadecimal digits, such as #d9342b")
}

fn web_address(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.filter(|url| url.fragment().is_none()).ok_or("it must be an http:// or https:// address with no #")
}

/// A path is on the pages' own host.
fn parse_sign_in_url(text: &str) -> Result<String, &'static str> {
    let origin = if text.starts_with('/') { "http://host" } else { "" };
    web_address(&format!("{origin}{text}")).map(|_| text.into())
}

fn parse_public_url(text: &str) -> Result<String, &'static str> {
    let url = web_address(text)?;
    url.query().map_or(Ok(format!("{}/", url.as_str().trim_end_matches('/'))), |_| Err("it takes no query"))
}
