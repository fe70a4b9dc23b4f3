//! Exports, read back as a spreadsheet would read them.

use std::io::Cursor;

use calamine::{Data, Reader, Xlsx};
use serde_json::{Value, json};

use crate::support::{Node, merged, token, within};

/// In English, unless `fields` say otherwise.
async fn bytes(node: &Node, format: &str, fields: Value) -> Vec<u8> {
    let body = merged(json!({"format": format, "language": "en"}), fields).to_string();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let request = client.post(format!("http://{}/v1/export", node.address)).bearer_auth(token::admin());
    let response = within("an export", request.body(body).send()).await.unwrap();
    assert_eq!(response.status(), 200, "{:?}", response.text().await);
    assert!(response.headers()["content-disposition"].to_str().unwrap().contains(&format!(".{format}")));
    within("an export's end", response.bytes()).await.unwrap().into()
}

pub async fn csv(node: &Node, fields: Value) -> Vec<Vec<String>> {
    let bytes = bytes(node, "csv", fields).await;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).expect("a byte-order mark");
    csv::ReaderBuilder::new().has_headers(false).from_reader(text).deserialize().map(Result::unwrap).collect()
}

/// Asserts that no cell is a formula.
pub async fn xlsx(node: &Node, fields: Value) -> Vec<Vec<Data>> {
    let mut workbook = Xlsx::new(Cursor::new(bytes(node, "xlsx", fields).await)).unwrap();
    let sheet = workbook.sheet_names().remove(0);
    assert_eq!(workbook.worksheet_formula(&sheet).unwrap().used_cells().count(), 0);
    workbook.worksheet_range(&sheet).unwrap().rows().map(Vec::from).collect()
}

/// The named columns of each row below the header, trimmed and joined by `|`.
pub fn columns(rows: &[Vec<String>], names: &[&str]) -> Vec<String> {
    let position = |name| {
        rows[0].iter().position(|heading| heading == name).unwrap_or_else(|| panic!("no {name} in {rows:?}"))
    };
    rows[1..]
        .iter()
        .map(|row| Vec::from_iter(names.iter().map(|name| row[position(name)].trim())).join("|"))
        .collect()
}
