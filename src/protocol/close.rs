use serde_json::json;

use super::Code;

/// Why the server closes a socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Close {
    ShuttingDown,
    ProtocolError,
    FrameTooLarge,
    AuthTimeout,
    TokenExpired,
    Silent,
    SlowReader,
    Revoked,
}

impl Close {
    fn parts(self) -> (u16, &'static str, Code, &'static str) {
        use Code::{BadRequest, Unauthenticated, Unavailable};
        match self {
            Self::ShuttingDown => (1001, "shutting_down", Unavailable, "the server is stopping"),
            Self::ProtocolError => (1002, "protocol_error", BadRequest, "not valid WebSocket, or not UTF-8"),
            Self::FrameTooLarge => (1009, "frame_too_large", BadRequest, "the frame is too large"),
            Self::AuthTimeout => (4100, "auth_timeout", Unauthenticated, "no `auth` arrived in time"),
            Self::TokenExpired => (4101, "token_expired", Unauthenticated, "the token has expired"),
            Self::Silent => (4102, "silent", Unavailable, "nothing arrived for three heartbeats"),
            Self::SlowReader => (4103, "slow_reader", Unavailable, "too many events are waiting to be read"),
            Self::Revoked => (4104, "revoked", Unauthenticated, "the token has been revoked"),
        }
    }

    pub fn code(self) -> u16 {
        self.parts().0
    }

    pub fn reason(self) -> &'static str {
        self.parts().1
    }

    /// Sent as a message before the close frame, whose code a mini-program may never see.
    pub fn notice(self) -> String {
        let (code, reason, error_code, message) = self.parts();
        let reconnect = !matches!(self, Self::ProtocolError | Self::FrameTooLarge | Self::Revoked);
        let close = json!({"code": code, "reason": reason, "reconnect": reconnect});
        json!({"error": error_code.because(message), "close": close}).to_string()
    }
}
