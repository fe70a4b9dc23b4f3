//! An invite names a ticket in 32 characters, which fit a mini-program's QR code.

use aws_lc_rs::constant_time::verify_slices_are_equal;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};

use crate::{
    digest::Signer,
    protocol::{Code, Result},
};

pub struct Invites(pub Signer);

impl Invites {
    pub fn sign(&self, campaign: i64, ticket: u32) -> String {
        let subject = ((campaign as u64) << 32 | u64::from(ticket)).to_be_bytes();
        BASE64.encode([&subject[..], &self.0.tag(&subject)].concat())
    }

    /// The campaign's number and the ticket's.
    pub fn read(&self, invite: &str) -> Result<(i64, u32)> {
        let bytes = BASE64.decode(invite).unwrap_or_default();
        match bytes.split_first_chunk::<8>() {
            Some((subject, tag)) if verify_slices_are_equal(tag, &self.0.tag(subject)).is_ok() => {
                let subject = u64::from_be_bytes(*subject);
                Ok(((subject >> 32) as i64, subject as u32))
            }
            _ => Err(Code::BadInvite.because("the invite is not one of ours, or was cut short")),
        }
    }
}
