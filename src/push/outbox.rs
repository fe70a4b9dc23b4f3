//! Every byte that goes to a socket passes through its outbox, so frames never interleave,
//! and any task can write without waking the connection's own.

use std::{
    io::ErrorKind,
    os::fd::{AsRawFd, RawFd},
    sync::Arc,
    task::{Context, Poll, Waker},
};

use parking_lot::Mutex;
use tokio::net::tcp::OwnedWriteHalf;
use tokio_tungstenite::tungstenite::protocol::frame::{
    Frame, FrameHeader,
    coding::{Data, OpCode},
};

use crate::protocol::Close;

/// Events cannot be skipped as states can, so a socket that lets this much pile up is closed.
const MAX_UNSENT_BYTES: usize = 256 << 10;
/// More than this is written at once, so that a client who does not read is noticed.
const MAX_COURIER_BYTES: usize = 2 << 10;

pub struct Outbox {
    stream: OwnedWriteHalf,
    /// That of the stream, which is one more cache miss away.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only io_uring needs it"))]
    pub(super) socket: RawFd,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    unsent: Vec<u8>,
    /// The kernel took less than it was offered. The connection's task now does the writing.
    is_full: bool,
    /// A postbag is writing to the socket, so all else waits in `unsent`.
    is_lent: bool,
    awaits_courier: bool,
    /// The connection's task waits for the loan to end.
    is_wanted_back: bool,
    skipped_a_state: bool,
    is_broken: bool,
    close: Option<Close>,
    connection_task: Option<Waker>,
}

pub enum Status {
    Flushed,
    /// Flushed, and the subscriptions should send their current states.
    CaughtUp,
    Full,
    Broken,
}

#[derive(PartialEq)]
pub enum Offer {
    /// The socket is full, and gets a mark instead of a backlog.
    Skipped,
    /// The state goes behind what was waiting.
    Queued,
    /// The caller writes the state to the socket, and then calls `give_back`.
    Lent,
}

pub fn push_text(frames: &mut Vec<u8>, json: &[u8]) {
    let header = FrameHeader { opcode: OpCode::Data(Data::Text), ..FrameHeader::default() };
    frames.reserve(header.len(json.len() as u64) + json.len());
    header.format(json.len() as u64, frames).expect("writing to memory cannot fail");
    frames.extend_from_slice(json);
}

impl State {
    fn note_task(&mut self, context: &Context) {
        if !self.connection_task.as_ref().is_some_and(|known| known.will_wake(context.waker())) {
            self.connection_task = Some(context.waker().clone());
        }
    }

    fn wake(&self) {
        self.connection_task.iter().for_each(Waker::wake_by_ref);
    }
}

impl Outbox {
    pub fn new(stream: OwnedWriteHalf) -> Self {
        Self { socket: stream.as_ref().as_raw_fd(), stream, state: Mutex::default() }
    }

    /// For the connection's task, which flushes afterwards and reads no requests while it is full.
    pub fn queue_reply(&self, json: &[u8]) {
        push_text(&mut self.state.lock().unsent, json);
    }

    /// For the WebSocket library's own frames, already encoded.
    pub fn queue_encoded(&self, bytes: &[u8]) {
        self.state.lock().unsent.extend_from_slice(bytes);
    }

    pub fn queue_frame(&self, frame: Frame) {
        frame.format(&mut self.state.lock().unsent).expect("writing to memory cannot fail");
    }

    /// The event leaves with the next flush or state.
    pub fn queue_event(&self, json: &[u8]) {
        let mut state = self.state.lock();
        if state.is_full && state.unsent.len() > MAX_UNSENT_BYTES {
            state.close.get_or_insert(Close::SlowReader);
            state.wake();
        } else if state.close.is_none() {
            push_text(&mut state.unsent, json);
        }
    }

    pub fn flush(&self) {
        self.write_and_report(&mut self.state.lock());
    }

    pub(super) fn offer_state(&self, json: &[u8]) -> Offer {
        let mut state = self.state.lock();
        if state.is_full {
            state.skipped_a_state = true;
            return Offer::Skipped;
        }
        if state.unsent.is_empty() && !state.is_lent {
            state.is_lent = true;
            return Offer::Lent;
        }
        push_text(&mut state.unsent, json);
        self.write_and_report(&mut state);
        Offer::Queued
    }

    /// Moves what is waiting to `frames`. If so, the caller writes it, and then calls `give_back`.
    pub(super) fn lend_with_unsent(&self, frames: &mut Vec<u8>) -> bool {
        let mut state = self.state.lock();
        state.awaits_courier = false;
        if state.is_full || state.is_lent || state.unsent.is_empty() {
            return false;
        }
        frames.extend(std::mem::take(&mut state.unsent));
        state.is_lent = true;
        true
    }

    /// Ends a loan, with what the socket did not take.
    pub(super) fn give_back(&self, unwritten: &[u8]) {
        let mut state = self.state.lock();
        state.is_lent = false;
        if !unwritten.is_empty() {
            state.unsent = [unwritten, &state.unsent].concat();
        }
        if state.is_wanted_back {
            state.wake();
        }
        self.write_and_report(&mut state);
    }

    pub fn is_full(&self) -> bool {
        self.state.lock().is_full
    }

    pub fn request_close(&self, close: Close) {
        let mut state = self.state.lock();
        state.close.get_or_insert(close);
        state.wake();
    }

    pub fn close_requested(&self) -> Option<Close> {
        self.state.lock().close
    }

    /// For the connection's task, which is woken whenever the outbox needs it. A few bytes go by courier.
    pub fn poll_flush_soon(self: &Arc<Self>, context: &mut Context) -> Status {
        let mut state = self.state.lock();
        state.note_task(context);
        if state.is_full || !(1..=MAX_COURIER_BYTES).contains(&state.unsent.len()) {
            return self.poll_write(&mut state, context);
        }
        if !std::mem::replace(&mut state.awaits_courier, true) {
            super::courier::send_soon(self.clone());
        }
        Status::Flushed
    }

    /// Ready once the kernel has every byte, or will take no more.
    pub fn poll_empty(&self, context: &mut Context) -> Poll<()> {
        let mut state = self.state.lock();
        state.note_task(context);
        state.is_wanted_back = true;
        match self.poll_write(&mut state, context) {
            Status::Full => Poll::Pending,
            _ if state.is_lent => Poll::Pending,
            _ => Poll::Ready(()),
        }
    }

    fn poll_write(&self, state: &mut State, context: &mut Context) -> Status {
        while !state.unsent.is_empty() && !state.is_broken && !state.is_lent {
            match self.stream.as_ref().poll_write_ready(context) {
                Poll::Ready(Ok(())) => self.write(state),
                Poll::Ready(Err(_)) => state.is_broken = true,
                Poll::Pending => {
                    state.is_full = true;
                    return Status::Full;
                }
            }
        }
        match std::mem::take(&mut state.skipped_a_state) {
            _ if state.is_broken => Status::Broken,
            true => Status::CaughtUp,
            false => Status::Flushed,
        }
    }

    /// Tells the peer that nothing more is coming.
    pub fn shut_down(&self) {
        socket2::SockRef::from(self.stream.as_ref()).shutdown(std::net::Shutdown::Write).ok();
    }

    fn write_and_report(&self, state: &mut State) {
        if !state.is_full && !state.is_lent && !state.unsent.is_empty() {
            self.write(state);
            if state.is_full {
                state.wake();
            }
        }
    }

    fn write(&self, state: &mut State) {
        match self.stream.try_write(&state.unsent) {
            // Freed, not cleared: an idle socket holds no buffer.
            Ok(written) if written == state.unsent.len() => state.unsent = Vec::new(),
            Ok(written) => drop(state.unsent.drain(..written)),
            Err(error) => state.is_broken = error.kind() != ErrorKind::WouldBlock,
        }
        state.is_full = !state.unsent.is_empty();
    }
}
