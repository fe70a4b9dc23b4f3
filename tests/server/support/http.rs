//! HTTP/1.1 by hand, one request a connection, so that tests can also send what a library would refuse to.

use std::net::SocketAddr;

use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::reply::Reply;
use super::wait::within;

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub body: String,
}

impl Response {
    pub fn reply(&self) -> Reply {
        Reply::new(serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}")))
    }

    #[track_caller]
    pub fn with_status(&self, status: u16) -> Reply {
        assert_eq!(self.status, status, "{self:?}");
        self.reply()
    }
}

pub async fn get(address: SocketAddr, path: &str) -> Response {
    request(address, &format!("GET {path}"), &[], b"").await
}

pub async fn post(address: SocketAddr, token: &str, op: &str, fields: Value) -> Response {
    request(address, &format!("POST /v1/{op}"), &[bearer(token)], fields.to_string().as_bytes()).await
}

pub fn bearer(token: &str) -> String {
    format!("Authorization: Bearer {token}")
}

pub async fn request(
    address: SocketAddr,
    method_and_path: &str,
    headers: &[String],
    body: &[u8],
) -> Response {
    let headers: String = headers.iter().flat_map(|header| [header, "\r\n"]).collect();
    let head = format!(
        "{method_and_path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n{headers}\r\n",
        body.len()
    );
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(&[head.as_bytes(), body].concat()).await.unwrap();
    let mut bytes = Vec::new();
    // A server that refuses a body unread resets the connection after its answer.
    let _ = within("an HTTP response", stream.read_to_end(&mut bytes)).await;
    let text = String::from_utf8(bytes).unwrap();
    let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("not HTTP: {text:?}"));
    Response { status: head.split(' ').nth(1).unwrap().parse().unwrap(), body: body.to_owned() }
}
