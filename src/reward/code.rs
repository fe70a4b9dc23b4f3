//! Codes that are hard to guess and easy to type: 60 random bits in Crockford's base 32.

use rand::seq::IndexedRandom;

use crate::protocol::narrow;

const ALPHABET: &[u8] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const LENGTH: usize = 12;

pub fn random() -> String {
    ALPHABET
        .choose_iter(&mut rand::rng())
        .into_iter()
        .flatten()
        .take(LENGTH)
        .map(|&byte| char::from(byte))
        .collect()
}

/// `XXXX-XXXX-XXXX`
pub fn shown(code: &str) -> String {
    Vec::from_iter(code.as_bytes().chunks(4).map(String::from_utf8_lossy)).join("-")
}

/// What was meant, by someone typing with a Chinese input method or reading an O for a 0.
pub fn from_typed(typed: &str) -> String {
    let meant = |character: char| match character.to_ascii_uppercase() {
        'O' => '0',
        'I' | 'L' => '1',
        other => other,
    };
    typed.chars().map(narrow).filter(|character| character.is_alphanumeric()).map(meant).collect()
}
