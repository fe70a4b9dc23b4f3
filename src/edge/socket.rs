//! One WebSocket: reads its frames, keeps its clocks, and closes it.

use std::{
    future::poll_fn,
    net::IpAddr,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use futures_util::FutureExt;
use tokio::{
    net::TcpStream,
    task::coop::unconstrained,
    time::{Instant, Sleep, sleep_until, timeout},
};
use tokio_tungstenite::tungstenite::{
    self, Message,
    error::ProtocolError,
    protocol::{CloseFrame, frame::Frame},
};

use super::{
    Edge,
    census::Admission,
    conversation::{Conversation, Handled},
    http::AddressAdmission,
    messages::Messages,
};
use crate::{
    beat, clock,
    protocol::Close,
    push::{Outbox, Status},
};

/// Small, so that a stalled socket is noticed before the kernel has queued minutes of old ranks.
const SEND_BUFFER_BYTES: usize = 32 << 10;
const SILENT_HEARTBEATS: u32 = 3;
/// How long a closing socket has to take its last frames.
const FAREWELL_TIMEOUT: Duration = Duration::from_secs(3);
/// Frames handled before other sockets get a turn.
const FRAMES_PER_TURN: usize = 128;

/// Pings that leave together share their wake-ups and system calls.
const PING_BEAT: Duration = Duration::from_millis(250);

/// What a socket was let in with, and holds until it closes.
pub struct Entrance {
    pub client: IpAddr,
    pub admissions: (AddressAdmission, Admission<()>),
}

enum Ending {
    ByUs(Close),
    /// With the peer's close frame, which is sent back after the last reply.
    ByPeer(Option<CloseFrame>),
    Gone,
}

pub struct Socket {
    edge: &'static Edge,
    messages: Messages,
    conversation: Conversation,
    alarm: Pin<Box<Sleep>>,
    opened_at: Instant,
    heard_at: Instant,
    ping_at: Instant,
    _admissions: (AddressAdmission, Admission<()>),
}

impl Socket {
    pub fn new(
        edge: &'static Edge,
        stream: TcpStream,
        already_read: Vec<u8>,
        entrance: Entrance,
    ) -> Box<Self> {
        socket2::SockRef::from(&stream).set_send_buffer_size(SEND_BUFFER_BYTES).ok();
        let (reader, writer) = stream.into_split();
        let outbox = Arc::new(Outbox::new(writer));
        let enrolment = edge.census.enrol(outbox.clone());
        if edge.stopping.is_cancelled() {
            outbox.request_close(Close::ShuttingDown);
        }
        let now = Instant::now();
        Box::new(Self {
            edge,
            messages: Messages::new(reader, already_read, edge.limits.max_frame_bytes),
            conversation: Conversation::new(edge, outbox, entrance.client, enrolment),
            alarm: Box::pin(sleep_until(now)),
            opened_at: now,
            heard_at: now,
            ping_at: beat::round_down(now + edge.limits.heartbeat(), PING_BEAT),
            _admissions: entrance.admissions,
        })
    }

    pub async fn serve(mut self: Box<Self>) {
        poll_fn(|context| {
            self.set_alarm(context);
            Poll::Ready(())
        })
        .await;
        let ending = poll_fn(|context| self.poll_serve(context)).await;
        // Boxed, so that an open socket does not carry the memory for closing.
        Box::pin(self.end(ending)).await;
    }

    fn poll_serve(&mut self, context: &mut Context) -> Poll<Ending> {
        if self.alarm.is_elapsed()
            && let Some(close) = self.check_clocks(context)
        {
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
            let _ = self.conversation.poll_requests(context);
            // All the replies of this turn leave in one write.
            match self.conversation.outbox.poll_flush_soon(context) {
                Status::Broken => return Poll::Ready(Ending::Gone),
                Status::CaughtUp => self.conversation.refresh_subscriptions(),
                Status::Flushed | Status::Full => {}
            }
            if let Some(close) = self.conversation.outbox.close_requested() {
                return Poll::Ready(Ending::ByUs(close));
            }
            if !may_have_frames || !self.can_read() {
                return Poll::Pending;
            }
        }
    }

    /// A client that does not take its replies is not read from.
    fn can_read(&self) -> bool {
        self.conversation.has_room() && !self.conversation.outbox.is_full()
    }

    fn poll_frame(&mut self, context: &mut Context) -> Poll<Option<Ending>> {
        let message = ready!(self.messages.poll_next(context, &self.conversation.outbox));
        self.heard_at = Instant::now();
        match message {
            Ok(Message::Text(text)) => {
                if self.conversation.handle(text.as_bytes()) == Handled::Authenticated {
                    self.set_alarm(context);
                }
            }
            Ok(Message::Binary(_)) => self.conversation.refuse_binary(),
            Ok(Message::Close(frame)) => return Poll::Ready(Some(Ending::ByPeer(frame))),
            Ok(_) => {}
            Err(error) => return Poll::Ready(Some(ending_for(&error))),
        }
        Poll::Ready(None)
    }

    /// When the right to stay connected runs out, and why.
    fn deadline(&self) -> (Instant, Close) {
        let Some(identity) = self.conversation.identity() else {
            return (self.opened_at + self.edge.limits.auth_timeout(), Close::AuthTimeout);
        };
        let left_ms = identity.expires_at_ms().saturating_sub(clock::now_ms()).clamp(0, u32::MAX.into());
        (Instant::now() + Duration::from_millis(left_ms as u64), Close::TokenExpired)
    }

    fn set_alarm(&mut self, context: &mut Context) {
        let next = self.deadline().0.min(self.ping_at);
        self.alarm.as_mut().reset(next);
        // Nothing polls it again before it rings, so this poll must not be put off.
        if unconstrained(&mut self.alarm).poll_unpin(context).is_ready() {
            context.waker().wake_by_ref();
        }
    }

    fn check_clocks(&mut self, context: &mut Context) -> Option<Close> {
        let ((deadline, close), heartbeat) = (self.deadline(), self.edge.limits.heartbeat());
        if deadline <= Instant::now() {
            return Some(close);
        }
        if self.ping_at <= Instant::now() {
            if self.heard_at.elapsed() + PING_BEAT >= heartbeat * SILENT_HEARTBEATS {
                return Some(Close::Silent);
            }
            self.ping_at = beat::round_down(Instant::now() + heartbeat, PING_BEAT);
            self.conversation.outbox.queue_frame(Frame::ping(Bytes::new()));
        }
        self.set_alarm(context);
        None
    }

    async fn end(&mut self, ending: Ending) {
        // What a client sent before it left still counts.
        poll_fn(|context| self.conversation.poll_requests(context)).await;
        self.conversation.unsubscribe_all();
        match ending {
            Ending::Gone => return,
            Ending::ByPeer(frame) => self.conversation.outbox.queue_frame(Frame::close(frame)),
            Ending::ByUs(close) => {
                tracing::debug!(reason = close.reason(), "closing a socket");
                self.conversation.outbox.queue_reply(close.notice().as_bytes());
                let frame = CloseFrame { code: close.code().into(), reason: close.reason().into() };
                self.conversation.outbox.queue_frame(Frame::close(Some(frame)));
            }
        }
        timeout(FAREWELL_TIMEOUT, self.linger()).await.ok();
    }

    /// Closing with unread input resets the connection, which can destroy our last frames.
    async fn linger(&mut self) {
        let outbox = &self.conversation.outbox;
        poll_fn(|context| outbox.poll_empty(context)).await;
        outbox.shut_down();
        tokio::io::copy(&mut self.messages.reader, &mut tokio::io::sink()).await.ok();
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
