//! Frames, field types, error codes and close codes. Nothing here does I/O.

mod close;
mod error;
mod fields;
pub mod frame;
mod masked;
mod page;

pub use close::Close;
pub use error::{Code, Error, Outage, Result};
pub use fields::{
    Avatar, Chat, Fen, Id, InstantMs, Key, LAST_INSTANT_MS, Nickname, Nothing, Prose, StoreId, Text, UserId,
    Within, in_yuan, narrow,
};
pub use masked::Masked;
pub use page::{Cursor, Limit, Page, Paging};
