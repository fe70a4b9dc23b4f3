//! Frames, field types, error codes and close codes. Nothing here does I/O.

mod close;
mod error;
mod fields;
pub mod frame;

pub use close::Close;
pub use error::{Code, Error, Result};
pub use fields::{Id, Key, Nickname, Nothing, StoreId, Text, UserId, Within};
