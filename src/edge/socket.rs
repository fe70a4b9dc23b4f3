//! One WebSocket: reads its frames, keeps its clocks, and closes it.

use std::{
    future::poll_fn,
    io,
    net::IpAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use futures_util::{SinkExt, StreamExt};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::{TcpStream, tcp::OwnedReadHalf},
    time::{Instant, Sleep, sleep, timeout},
};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        self, Message,
        error::ProtocolError,
        protocol::{CloseFrame, Role, WebSocketConfig},
    },
};

use super::{Edge, census::Admission, http::AddressAdmission, session::Session};
use crate::{
    clock,
    protocol::Close,
    push::{Outbox, Status},
};

/// Held by every socket all the time, and zeroed before every read.
const READ_BUFFER_BYTES: usize = 512;
/// Small, so that a stalled socket is noticed before the kernel has queued minutes of old ranks.
const SEND_BUFFER_BYTES: usize = 32 << 10;
const SILENT_HEARTBEATS: u32 = 3;
/// How long a closing socket has to take its last frames.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(3);
/// Frames handled before other sockets get a turn.
const FRAMES_PER_TURN: usize = 128;

/// What the WebSocket library sees: it reads from the socket, but writes to the outbox.
struct Wire {
    reader: OwnedReadHalf,
    outbox: Arc<Outbox>,
}

impl AsyncRead for Wire {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.reader).poll_read(context, buffer)
    }
}

impl AsyncWrite for Wire {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.outbox.queue_encoded(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

enum Ending {
    ByUs(Close),
    /// The peer sent a close frame, which the library answers.
    ByPeer,
    Gone,
}

pub struct Socket {
    edge: &'static Edge,
    frames: WebSocketStream<Wire>,
    session: Session,
    alarm: Pin<Box<Sleep>>,
    opened_at: Instant,
    heard_at: Instant,
    pinged_at: Instant,
    _admission: (AddressAdmission, Admission<()>),
}

impl Socket {
    pub async fn new(
        edge: &'static Edge,
        stream: TcpStream,
        already_read: Vec<u8>,
        client: IpAddr,
        admission: (AddressAdmission, Admission<()>),
    ) -> Box<Self> {
        socket2::SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER_BYTES).ok();
        let (reader, writer) = stream.into_split();
        let outbox = Arc::new(Outbox::new(writer));
        let enrolment = edge.census.enrol(outbox.clone());
        if edge.stopping.is_cancelled() {
            outbox.request_close(Close::ShuttingDown);
        }
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(0)
            .max_frame_size(Some(edge.limits.max_frame_bytes))
            .max_message_size(Some(edge.limits.max_frame_bytes));
        let wire = Wire { reader, outbox: outbox.clone() };
        let now = Instant::now();
        Box::new(Self {
            edge,
            frames: WebSocketStream::from_partially_read(wire, already_read, Role::Server, Some(config))
                .await,
            session: Session::new(edge, outbox, client, enrolment),
            alarm: Box::pin(sleep(edge.limits.auth_timeout().min(edge.limits.heartbeat()))),
            opened_at: now,
            heard_at: now,
            pinged_at: now,
            _admission: admission,
        })
    }

    pub async fn serve(mut self: Box<Self>) {
        let ending = poll_fn(|context| self.poll_serve(context)).await;
        // Boxed, so that an open socket does not carry the memory for closing.
        Box::pin(self.end(ending)).await;
    }

    fn poll_serve(&mut self, context: &mut Context) -> Poll<Ending> {
        if let Some(close) = self.check_clocks(context) {
            return Poll::Ready(Ending::ByUs(close));
        }
        let mut frames_left = FRAMES_PER_TURN;
        let mut may_have_frames = true;
        loop {
            while may_have_frames && self.can_read() {
                if frames_left == 0 {
                    context.waker().wake_by_ref();
                    may_have_frames = false;
                    break;
                }
                frames_left -= 1;
                match self.poll_frame(context) {
                    Poll::Ready(Some(ending)) => return Poll::Ready(ending),
                    Poll::Ready(None) => {}
                    Poll::Pending => may_have_frames = false,
                }
            }
            let _ = self.session.poll_requests(context);
            // All the replies of this turn leave in one write.
            match self.session.outbox.poll_flush(context) {
                Status::Broken => return Poll::Ready(Ending::Gone),
                Status::CaughtUp => self.session.refresh_subscriptions(),
                Status::Flushed | Status::Full => {}
            }
            if let Some(close) = self.session.outbox.close_requested() {
                return Poll::Ready(Ending::ByUs(close));
            }
            if !may_have_frames || !self.can_read() {
                return Poll::Pending;
            }
        }
    }

    /// A client that does not take its replies is not read from.
    fn can_read(&self) -> bool {
        self.session.has_room() && !self.session.outbox.is_full()
    }

    fn poll_frame(&mut self, context: &mut Context) -> Poll<Option<Ending>> {
        let frame = ready!(self.frames.poll_next_unpin(context));
        self.heard_at = Instant::now();
        match frame {
            Some(Ok(Message::Text(text))) => {
                if self.session.handle(text.as_bytes()) == super::session::Handled::Authenticated {
                    self.set_alarm(context);
                }
            }
            Some(Ok(Message::Binary(_))) => self.session.refuse_binary(),
            Some(Ok(Message::Close(_))) => return Poll::Ready(Some(Ending::ByPeer)),
            Some(Ok(_)) => {}
            Some(Err(error)) => return Poll::Ready(Some(ending_for(&error))),
            None => return Poll::Ready(Some(Ending::Gone)),
        }
        Poll::Ready(None)
    }

    /// When the right to stay connected runs out, and why.
    fn deadline(&self) -> (Instant, Close) {
        let Some(identity) = self.session.identity() else {
            return (self.opened_at + self.edge.limits.auth_timeout(), Close::AuthTimeout);
        };
        let left_ms = identity.expires_at_ms().saturating_sub(clock::now_ms()).clamp(0, u32::MAX.into());
        (Instant::now() + Duration::from_millis(left_ms as u64), Close::TokenExpired)
    }

    fn set_alarm(&mut self, context: &mut Context) {
        let next = self.deadline().0.min(self.pinged_at + self.edge.limits.heartbeat());
        self.alarm.as_mut().reset(next);
        if self.alarm.as_mut().poll(context).is_ready() {
            context.waker().wake_by_ref();
        }
    }

    fn check_clocks(&mut self, context: &mut Context) -> Option<Close> {
        if self.alarm.as_mut().poll(context).is_pending() {
            return None;
        }
        let ((deadline, close), heartbeat) = (self.deadline(), self.edge.limits.heartbeat());
        if deadline <= Instant::now() {
            return Some(close);
        }
        if self.pinged_at.elapsed() >= heartbeat {
            if self.heard_at.elapsed() >= heartbeat * SILENT_HEARTBEATS {
                return Some(Close::Silent);
            }
            self.pinged_at = Instant::now();
            self.frames.start_send_unpin(Message::Ping(Default::default())).ok();
        }
        self.set_alarm(context);
        None
    }

    async fn end(&mut self, ending: Ending) {
        // What a client sent before it left still counts.
        poll_fn(|context| self.session.poll_requests(context)).await;
        self.session.unsubscribe_all();
        match ending {
            Ending::Gone => return,
            Ending::ByPeer => drop(self.frames.flush().await),
            Ending::ByUs(close) => {
                tracing::debug!(reason = close.reason(), "closing a socket");
                self.session.outbox.queue_reply(close.notice().as_bytes());
                let frame = CloseFrame { code: close.code().into(), reason: close.reason().into() };
                self.frames.close(Some(frame)).await.ok();
            }
        }
        timeout(FAREWELL_TIMEOUT, self.linger()).await.ok();
    }

    /// Closing with unread input resets the connection, which can destroy our last frames.
    async fn linger(&mut self) {
        let outbox = &self.session.outbox;
        poll_fn(|context| match outbox.poll_flush(context) {
            Status::Full => Poll::Pending,
            _ => Poll::Ready(()),
        })
        .await;
        outbox.shut_down();
        tokio::io::copy(&mut self.frames.get_mut().reader, &mut tokio::io::sink()).await.ok();
    }
}

fn ending_for(error: &tungstenite::Error) -> Ending {
    use tungstenite::Error::{Capacity, Protocol, Utf8};
    match error {
        Capacity(_) => Ending::ByUs(Close::FrameTooLarge),
        Protocol(ProtocolError::ResetWithoutClosingHandshake) => Ending::Gone,
        Protocol(_) | Utf8(_) => Ending::ByUs(Close::ProtocolError),
        _ => Ending::Gone,
    }
}
