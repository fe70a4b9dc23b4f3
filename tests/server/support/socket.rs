//! A bare WebSocket. It reads only when told to, so it can play a peer that has stalled.

use std::net::SocketAddr;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::{TcpSocket, TcpStream};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async_with_config};

use super::reply::Reply;
use super::wait::within;

pub type Socket = WebSocketStream<TcpStream>;

pub async fn open(address: SocketAddr, forwarded_for: Option<&str>) -> Result<Socket, Error> {
    handshake(TcpStream::connect(address).await?, forwarded_for).await
}

/// The HTTP status of a handshake: 101 if the socket opened.
pub fn status(handshake: &Result<Socket, Error>) -> u16 {
    match handshake {
        Ok(_) => 101,
        Err(Error::Http(response)) => response.status().as_u16(),
        Err(error) => panic!("the handshake got no answer: {error}"),
    }
}

/// An authenticated socket with so small a window that the server soon feels it when it stops reading.
pub async fn narrow(address: SocketAddr, token: &str) -> Socket {
    let tcp = TcpSocket::new_v4().unwrap();
    tcp.set_recv_buffer_size(4096).unwrap();
    let mut socket = handshake(tcp.connect(address).await.unwrap(), None).await.unwrap();
    exchange(&mut socket, json!({"id": 0, "op": "auth", "token": token})).await.ok();
    socket
}

/// Sends a frame and takes the next text frame as its reply.
pub async fn exchange(socket: &mut Socket, frame: Value) -> Reply {
    socket.send(Message::text(frame.to_string())).await.unwrap();
    loop {
        if let Message::Text(text) = within("a reply", socket.next()).await.unwrap().unwrap() {
            return Reply::new(serde_json::from_str(&text).unwrap());
        }
    }
}

async fn handshake(stream: TcpStream, forwarded_for: Option<&str>) -> Result<Socket, Error> {
    stream.set_nodelay(true)?;
    let mut request = format!("ws://{}/v1/ws", stream.peer_addr()?).into_client_request()?;
    if let Some(addresses) = forwarded_for {
        request.headers_mut().insert("X-Forwarded-For", addresses.parse().unwrap());
    }
    // Every read zero-fills this buffer, and the default is 128 KiB.
    let config = WebSocketConfig::default().read_buffer_size(4096);
    let (socket, _) = within("a handshake", client_async_with_config(request, stream, Some(config))).await?;
    Ok(socket)
}
