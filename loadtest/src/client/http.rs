//! An admin's operation over HTTP, for a request too large for a WebSocket message.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Target;

const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

pub fn post(target: &Target, op: &str, fields: &Value) -> Result<Value> {
    let (address, token, body) = (target.address, target.admin_token(), fields.to_string());
    let request = format!(
        "POST /v1/{op} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut stream, mut response) = (TcpStream::connect(address)?, String::new());
    stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
    stream.write_all(request.as_bytes())?;
    stream.read_to_string(&mut response)?;
    let (head, body) = response.split_once("\r\n\r\n").context("the answer is not HTTP")?;
    ensure!(head.starts_with("HTTP/1.1 200"), "{op} was refused: {body}");
    Ok(serde_json::from_str::<Value>(body)?["ok"].take())
}
