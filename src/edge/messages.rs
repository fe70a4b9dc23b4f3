//! A WebSocket's messages, through tungstenite. Its state and buffer exist only while a message is
//! on its way, so an idle socket holds neither.

use std::{
    io::{self, ErrorKind, Read, Write},
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::{
    io::{AsyncRead, ReadBuf},
    net::tcp::OwnedReadHalf,
};
use tokio_tungstenite::tungstenite::{
    Error, Message, Result,
    protocol::{Role, WebSocketConfig, WebSocketContext, frame::FrameHeader},
};

use crate::push::Outbox;

/// Zeroed before every read.
const READ_BUFFER_BYTES: usize = 2048;

pub struct Messages {
    pub reader: OwnedReadHalf,
    max_bytes: usize,
    parser: Option<Box<Parser>>,
}

struct Parser {
    protocol: WebSocketContext,
    /// What was read, less the least that the finished messages can have taken. At 0, nothing is left over.
    /// A client that sends fragments never gets back to 0, and so keeps its parser.
    unexplained_bytes: usize,
}

impl Parser {
    fn new(already_read: Vec<u8>, max_bytes: usize) -> Box<Self> {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(0)
            .max_frame_size(Some(max_bytes))
            .max_message_size(Some(max_bytes));
        let unexplained_bytes = already_read.len();
        let protocol = WebSocketContext::from_partially_read(already_read, Role::Server, Some(config));
        Box::new(Self { protocol, unexplained_bytes })
    }
}

/// What tungstenite sees: it reads with `read`, and writes to the outbox.
struct Wire<'a, Reading> {
    read: Reading,
    outbox: &'a Outbox,
}

impl<Reading: FnMut(&mut [u8]) -> io::Result<usize>> Read for Wire<'_, Reading> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.read)(buffer)
    }
}

impl<Reading> Write for Wire<'_, Reading> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outbox.queue_encoded(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Messages {
    pub fn new(reader: OwnedReadHalf, already_read: Vec<u8>, max_bytes: usize) -> Self {
        let parser = (!already_read.is_empty()).then(|| Parser::new(already_read, max_bytes));
        Self { reader, max_bytes, parser }
    }

    /// A ping is answered by the time that this returns it. A close is for the caller to answer.
    pub fn poll_next(&mut self, context: &mut Context, outbox: &Outbox) -> Poll<Result<Message>> {
        if self.parser.is_none() {
            ready!(self.reader.as_ref().poll_read_ready(context))?;
        }
        let parser = self.parser.get_or_insert_with(|| Parser::new(Vec::new(), self.max_bytes));
        let read = |buffer: &mut [u8]| {
            let mut buffer = ReadBuf::new(buffer);
            match Pin::new(&mut self.reader).poll_read(context, &mut buffer) {
                Poll::Ready(outcome) => outcome?,
                Poll::Pending => return Err(ErrorKind::WouldBlock.into()),
            }
            parser.unexplained_bytes += buffer.filled().len();
            Ok(buffer.filled().len())
        };
        let next = match parser.protocol.read(&mut Wire { read, outbox }) {
            Err(Error::Io(cause)) if cause.kind() == ErrorKind::WouldBlock => Poll::Pending,
            next => Poll::Ready(Ok(next?)),
        };
        if let Poll::Ready(Ok(message)) = &next
            && !message.is_close()
        {
            let header = FrameHeader { mask: Some([0; 4]), ..FrameHeader::default() };
            let least_bytes = header.len(message.len() as u64) + message.len();
            parser.unexplained_bytes = parser.unexplained_bytes.saturating_sub(least_bytes);
            parser.protocol.flush(&mut Wire { read: |_: &mut [u8]| Ok(0), outbox }).ok();
        }
        self.parser.take_if(|parser| parser.unexplained_bytes == 0);
        next
    }
}
