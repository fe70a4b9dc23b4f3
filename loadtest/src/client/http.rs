//! An admin's operation over HTTP, for a request or an answer too large for a WebSocket message.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Target;

const REPLY_TIMEOUT: Duration = Duration::from_secs(120);

pub fn post(target: &Target, op: &str, fields: &Value) -> Result<Value> {
    Ok(serde_json::from_slice::<Value>(&download(target, op, fields)?)?["ok"].take())
}

/// Asks in HTTP/1.0, so that the body does not come in chunks.
pub fn download(target: &Target, op: &str, fields: &Value) -> Result<Vec<u8>> {
    let (address, token, body) = (target.address, target.admin_token(), fields.to_string());
    let request = format!(
        "POST /v1/{op} HTTP/1.0\r\nHost: {address}\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let (mut stream, mut response) = (TcpStream::connect(address)?, Vec::new());
    stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
    stream.write_all(request.as_bytes())?;
    stream.read_to_end(&mut response)?;
    let head_end = memchr::memmem::find(&response, b"\r\n\r\n").context("the answer is not HTTP")?;
    let body = response.split_off(head_end + 4);
    ensure!(response.starts_with(b"HTTP/1.0 200"), "{op} was refused: {}", String::from_utf8_lossy(&body));
    Ok(body)
}
