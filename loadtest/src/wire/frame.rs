//! WebSocket frames to and from bytes. No I/O.

use anyhow::{Result, ensure};

pub const TEXT: u8 = 0x1;
pub const CLOSE: u8 = 0x8;
pub const PING: u8 = 0x9;
pub const PONG: u8 = 0xA;

const FINAL: u8 = 0x80;
const MASKED: u8 = 0x80;
/// Fixed, since no proxy sits in between; not zero, so that a server cannot skip the unmasking.
const MASK_KEY: [u8; 4] = [0x5A, 0xC3, 0x17, 0x9E];

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Client,
    Server,
}

pub struct Frame<'a> {
    pub opcode: u8,
    pub payload: &'a [u8],
    pub wire_bytes: usize,
}

/// Unmasks and returns the first frame in `bytes`, or `None` while it is incomplete.
pub fn parse(bytes: &mut [u8]) -> Result<Option<Frame<'_>>> {
    let [first, second, ..] = *bytes else { return Ok(None) };
    ensure!(first & FINAL != 0, "fragmented messages are not supported");
    let short_length = second & !MASKED;
    let length_end = match short_length {
        126 => 4,
        127 => 10,
        _ => 2,
    };
    let header_end = length_end + if second & MASKED != 0 { MASK_KEY.len() } else { 0 };
    let Some((header, rest)) = bytes.split_at_mut_checked(header_end) else { return Ok(None) };
    let length = match &header[2..length_end] {
        [] => usize::from(short_length),
        long => long.iter().fold(0, |length, &byte| length << 8 | usize::from(byte)),
    };
    let Some(payload) = rest.get_mut(..length) else { return Ok(None) };
    apply_mask(payload, &header[length_end..]);
    Ok(Some(Frame { opcode: first & 0x0F, payload, wire_bytes: header_end + length }))
}

fn apply_mask(payload: &mut [u8], key: &[u8]) {
    payload.iter_mut().zip(key.iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);
}

/// Bytes gathered for one `write`.
pub struct Outbox {
    side: Side,
    pub(super) bytes: Vec<u8>,
}

impl Outbox {
    pub(super) fn new(side: Side) -> Self {
        Self { side, bytes: Vec::new() }
    }

    pub fn http(&mut self, head: &str) {
        self.bytes.extend_from_slice(head.as_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.frame(TEXT, text.as_bytes());
    }

    pub(super) fn frame(&mut self, opcode: u8, payload: &[u8]) {
        let (masked, key) = if self.side == Side::Client { (MASKED, &MASK_KEY[..]) } else { (0, &[][..]) };
        let length = (payload.len() as u64).to_be_bytes();
        let (short_length, long_length) = match payload.len() {
            0..126 => (length[7], &length[8..]),
            126..65_536 => (126, &length[6..]),
            _ => (127, &length[..]),
        };
        self.bytes.extend_from_slice(&[FINAL | opcode, masked | short_length]);
        self.bytes.extend_from_slice(long_length);
        self.bytes.extend_from_slice(key);
        let payload_start = self.bytes.len();
        self.bytes.extend_from_slice(payload);
        apply_mask(&mut self.bytes[payload_start..], key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_of_any_length_parses_only_once_whole() {
        for side in [Side::Client, Side::Server] {
            for length in [0, 125, 126, 65_535, 65_536] {
                let text = "x".repeat(length);
                let mut outbox = Outbox::new(side);
                outbox.text(&text);
                let wire_bytes = outbox.bytes.len();
                assert!(parse(&mut outbox.bytes[..wire_bytes - 1]).unwrap().is_none());
                let frame = parse(&mut outbox.bytes).unwrap().unwrap();
                assert_eq!((frame.payload, frame.wire_bytes), (text.as_bytes(), wire_bytes));
            }
        }
    }
}
