//! Field types that check themselves while a request is parsed.

use std::{borrow::Cow, fmt, ops::Deref, sync::Arc};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

/// The empty object, for operations that take or return nothing.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

macro_rules! checked_string {
    ($(#[$doc:meta])* $name:ident $(<$(const $bound:ident),+>)?, $schema:tt, $check:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name $(<$(const $bound: usize),+>)? (Arc<str>);

        impl $(<$(const $bound: usize),+>)? TryFrom<String> for $name $(<$($bound),+>)? {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                let check: fn(&str) -> Result<(), String> = $check;
                check(&text).map(|()| Self(text.into()))
            }
        }

        impl $(<$(const $bound: usize),+>)? std::str::FromStr for $name $(<$($bound),+>)? {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                text.to_owned().try_into()
            }
        }

        impl $(<$(const $bound: usize),+>)? Deref for $name $(<$($bound),+>)? {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl $(<$(const $bound: usize),+>)? fmt::Display for $name $(<$($bound),+>)? {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }

        impl $(<$(const $bound: usize),+>)? JsonSchema for $name $(<$($bound),+>)? {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

fn check_length(length: usize, min: usize, max: usize, unit: &str) -> Result<(), String> {
    if (min..=max).contains(&length) {
        return Ok(());
    }
    Err(format!("must be {min} to {max} {unit} long, not {length}"))
}

fn check_printable(mut characters: impl Iterator<Item = char>) -> Result<(), String> {
    match characters.find(|character| character.is_control()) {
        Some(control) => Err(format!("contains the control character U+{:04X}", u32::from(control))),
        None => Ok(()),
    }
}

checked_string!(
    /// One line of text, of `MIN` to `MAX` characters.
    Text<const MIN, const MAX>,
    {"type": "string", "minLength": MIN, "maxLength": MAX},
    |text| check_length(text.chars().count(), MIN, MAX, "characters").and(check_printable(text.chars()))
);

checked_string!(
    /// Several lines of text, of at most `MAX` characters.
    Prose<const MAX>,
    {"type": "string", "maxLength": MAX},
    |text| {
        check_length(text.chars().count(), 0, MAX, "characters")?;
        check_printable(text.chars().filter(|character| !"\t\r\n".contains(*character)))
    }
);

checked_string!(
    /// Case-sensitive, and never trimmed.
    UserId,
    {"type": "string", "minLength": 1, "maxLength": 128},
    |text| check_length(text.len(), 1, 128, "bytes").and(check_printable(text.chars()))
);

checked_string!(
    /// The id that a merchant gives to a campaign.
    Id,
    {"type": "string", "pattern": "^[A-Za-z0-9_-]{1,64}$"},
    |text| {
        check_printable(text.chars())?;
        if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            return Err("may hold only the characters A-Z, a-z, 0-9, `_` and `-`".into());
        }
        check_length(text.len(), 1, 64, "characters")
    }
);

pub type StoreId = Text<1, 64>;
pub type Nickname = Text<0, 128>;
pub type Avatar = Text<0, 512>;
pub type Chat = Text<1, 256>;
/// Chosen by the client, to make a request safe to repeat.
pub type Key = Text<1, 128>;

/// The start of the year 9999, which stands for never.
pub const LAST_INSTANT_MS: i64 = 253_370_764_800_000;
pub type InstantMs = Within<0, LAST_INSTANT_MS>;
/// Up to ten million yuan.
pub type Fen = Within<0, 1_000_000_000>;

/// Such as `-1.50`.
pub fn in_yuan(fen: i64) -> String {
    format!("{}{}.{:02}", if fen < 0 { "-" } else { "" }, fen.abs() / 100, fen.abs() % 100)
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Within<const MIN: i64, const MAX: i64>(pub i64);

impl<'de, const MIN: i64, const MAX: i64> Deserialize<'de> for Within<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = serde_json::Number::deserialize(deserializer)?;
        match number.as_i64().filter(|whole| (MIN..=MAX).contains(whole)) {
            Some(whole) => Ok(Self(whole)),
            None => {
                Err(de::Error::custom(format!("must be a whole number from {MIN} to {MAX}, not {number}")))
            }
        }
    }
}

impl<const MIN: i64, const MAX: i64> JsonSchema for Within<MIN, MAX> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Within".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "integer", "minimum": MIN, "maximum": MAX})
    }
}

impl<const MIN: i64, const MAX: i64> Within<MIN, MAX> {
    /// For a field's default.
    pub fn of<const VALUE: i64>() -> Self {
        Self(VALUE)
    }
}

/// The ASCII character that a Chinese input method's full-width one stands for.
pub fn narrow(character: char) -> char {
    const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;
    match character {
        '！'..='～' => char::from_u32(character as u32 - FULL_WIDTH_OFFSET).unwrap_or(character),
        _ => character,
    }
}
