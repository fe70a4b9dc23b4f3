//! One end of a WebSocket: splits what it reads into messages, and answers pings.

use std::io::{IoSliceMut, Write};
use std::net::TcpStream;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use memchr::memmem;
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::sys::time::TimeSpec;

use super::frame::{self, Outbox, Side};

const READ_BYTES: usize = 64 * 1024;
const HEAD_END: &[u8] = b"\r\n\r\n";

pub enum Incoming<'a> {
    /// The HTTP request or response that opens the connection.
    Head(&'a str),
    /// `arrived_at_us` is the kernel's stamp, if the socket asked for one. A read has a single stamp, that
    /// of its newest bytes, so a reader that falls behind can overstate a delay but never understate it.
    Text { json: &'a [u8], arrived_at_us: Option<u64> },
}

/// Working memory, shared by all the sockets of a thread so that it stays in the cache.
pub struct Buffers {
    read: Vec<u8>,
    control: Vec<u8>,
    outbox: Outbox,
}

impl Buffers {
    pub fn new(side: Side) -> Self {
        Self { read: vec![0; READ_BYTES], control: nix::cmsg_space!(TimeSpec), outbox: Outbox::new(side) }
    }
}

/// Writes block. Neither end has more than a few frames in flight, so they never wait for long.
pub struct Socket {
    stream: TcpStream,
    past_head: bool,
    /// The start of a message whose end has not arrived.
    partial: Vec<u8>,
}

impl Socket {
    pub fn new(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        Ok(Self { stream, past_head: false, partial: Vec::new() })
    }

    /// Sends whatever `fill` puts in the outbox, in one write.
    pub fn send(&mut self, buffers: &mut Buffers, fill: impl FnOnce(&mut Outbox)) -> Result<()> {
        buffers.outbox.bytes.clear();
        fill(&mut buffers.outbox);
        Ok(self.stream.write_all(&buffers.outbox.bytes)?)
    }

    /// Reads once, hands each whole message to `handle`, and sends its answers in one write.
    pub fn receive(
        &mut self,
        buffers: &mut Buffers,
        mut handle: impl FnMut(Incoming, &mut Outbox) -> Result<()>,
    ) -> Result<()> {
        let (read_bytes, arrived_at_us) = self.read(buffers)?;
        let Buffers { read, outbox, .. } = buffers;
        outbox.bytes.clear();

        let mut joined = std::mem::take(&mut self.partial);
        let mut rest = &mut read[..read_bytes];
        if !joined.is_empty() {
            joined.extend_from_slice(rest);
            rest = &mut joined;
        }
        if !self.past_head
            && let Some(head_bytes) = memmem::find(rest, HEAD_END)
        {
            self.past_head = true;
            handle(Incoming::Head(str::from_utf8(&rest[..head_bytes])?), outbox)?;
            rest = &mut rest[head_bytes + HEAD_END.len()..];
        }
        while self.past_head
            && let Some(frame::Frame { opcode, payload, wire_bytes }) = frame::parse(rest)?
        {
            match opcode {
                frame::TEXT => handle(Incoming::Text { json: payload, arrived_at_us }, outbox)?,
                frame::PING => outbox.frame(frame::PONG, payload),
                frame::PONG => {}
                frame::CLOSE => bail!("the socket was closed: {}", close_reason(payload)),
                _ => bail!("unexpected frame with opcode {opcode}"),
            }
            rest = &mut rest[wire_bytes..];
        }
        self.partial = rest.to_vec();
        Ok(self.stream.write_all(&outbox.bytes)?)
    }

    fn read(&self, buffers: &mut Buffers) -> Result<(usize, Option<u64>)> {
        let mut slices = [IoSliceMut::new(&mut buffers.read)];
        let control = Some(&mut buffers.control[..]);
        let message = recvmsg::<()>(self.stream.as_raw_fd(), &mut slices, control, MsgFlags::empty())?;
        ensure!(message.bytes > 0, "the socket was closed without a reason");
        let arrived_at_us = message.cmsgs()?.find_map(|control| match control {
            ControlMessageOwned::ScmTimestampns(stamp) => Some(Duration::from(stamp).as_micros() as u64),
            _ => None,
        });
        Ok((message.bytes, arrived_at_us))
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

fn close_reason(payload: &[u8]) -> String {
    match payload.split_first_chunk() {
        Some((code, text)) => format!("{} {}", u16::from_be_bytes(*code), String::from_utf8_lossy(text)),
        None => "no code".into(),
    }
}
