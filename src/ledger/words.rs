//! Enums are stored under the same words that they have on the wire.

use anyhow::Result;
use serde::{
    Serialize,
    de::{DeserializeOwned, value},
};

pub fn word(variant: &impl Serialize) -> &'static str {
    serde_variant::to_variant_name(variant).expect("only enums are stored as words")
}

/// Also reads the checked text types.
pub fn from_word<T: DeserializeOwned>(text: &str) -> Result<T> {
    Ok(T::deserialize(value::StrDeserializer::<value::Error>::new(text))?)
}
