//! A small WebSocket client, for the terminal commands and the demo.

use anyhow::{Context, Result, bail};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async, tungstenite::Message};

pub struct Client(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Client {
    pub async fn connect(url: &str, token: &str) -> Result<Self> {
        let (socket, _) = connect_async(url).await.with_context(|| format!("cannot reach {url}"))?;
        let mut client = Self(socket);
        client.call("auth", json!({"token": token})).await?;
        Ok(client)
    }

    /// For a socket with no subscription yet: the next frame is taken for the reply.
    pub async fn call(&mut self, op: &str, mut fields: Value) -> Result<Value> {
        let request = fields.as_object_mut().context("the fields must be a JSON object")?;
        request.extend([("id".into(), 1.into()), ("op".into(), op.into())]);
        self.0.send(Message::text(fields.to_string())).await?;
        Ok(self.next_frame().await?["ok"].take())
    }

    /// Fails on a frame that holds an error.
    pub async fn next_frame(&mut self) -> Result<Value> {
        loop {
            let Message::Text(text) = self.0.next().await.context("the server closed the socket")?? else {
                continue;
            };
            let frame: Value = serde_json::from_str(&text)?;
            let error = |field| frame["error"][field].as_str();
            if let Some(code) = error("code") {
                bail!("{code}: {}", error("message").unwrap_or_default());
            }
            return Ok(frame);
        }
    }
}
