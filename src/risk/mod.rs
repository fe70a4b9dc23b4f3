//! Risk control: who is blocked or allowed, the marks that scripts cap, and alerts.

pub mod alerts;
mod lists;
mod marks;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use dashmap::DashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use marks::{Fact, Marks, admitted_marks, store_marks};

use crate::{
    digest::Signer,
    edge::Caller,
    ledger::{Ledger, word},
    protocol::{Code, Result, narrow},
};
use lists::List;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RiskKind")]
enum Kind {
    User,
    Device,
    Phone,
    Address,
}

pub struct Risk {
    ledger: &'static Ledger,
    hasher: Signer,
    /// By hash; every node holds them all.
    entries: DashMap<String, List>,
}

/// One phone however it is typed: its digits, without China's country code.
fn phone_digits(typed: &str) -> String {
    let digits: String = typed.chars().map(narrow).filter(char::is_ascii_digit).collect();
    let digits = digits.trim_start_matches('0');
    digits
        .strip_prefix("86")
        .filter(|national| national.len() >= 10)
        .unwrap_or(digits)
        .trim_start_matches('0')
        .into()
}

impl Risk {
    /// Empty if the value is missing, which is never taken for a shared one.
    fn hash(&self, kind: Kind, value: &str) -> String {
        let value = match kind {
            Kind::Phone => &phone_digits(value),
            // What a client's script makes of a value that it does not have.
            Kind::Device if ["null", "undefined", "unknown"].contains(&value) => "",
            Kind::Device => value.trim(),
            Kind::User | Kind::Address => value,
        };
        if value.is_empty() {
            String::new()
        } else {
            BASE64.encode(&self.hasher.tag([word(&kind), ":", value].concat().as_bytes())[..9])
        }
    }

    pub fn phone_mark(&self, phone: &str) -> String {
        self.hash(Kind::Phone, phone)
    }

    /// Refuses a shopper who is blocked. Returns the marks that count against caps, if there are any.
    pub fn screen(&self, caller: &Caller) -> Result<Option<Marks>> {
        let address = caller.address.map(|address| address.to_string());
        let values = [
            (Kind::Device, caller.device.as_deref()),
            (Kind::Phone, caller.phone.as_deref()),
            (Kind::Address, address.as_deref()),
        ];
        let mut marks = values.map(|(kind, value)| self.hash(kind, value.unwrap_or("")));
        if let Some(mark) = &caller.phone_mark {
            marks[1] = mark.to_string();
        }
        if self.entries.is_empty() && marks.iter().all(String::is_empty) {
            return Ok(None);
        }
        let mut holder = self.hash(Kind::User, &caller.user);
        let list_of = |hash: &str| self.entries.get(hash).map(|list| *list);
        if marks.iter().chain([&holder]).any(|hash| list_of(hash) == Some(List::Block)) {
            return Err(
                Code::RiskBlocked.because("the merchant has blocked this account, device, phone or address")
            );
        }
        if list_of(&holder).is_some() {
            return Ok(None);
        }
        marks.iter_mut().filter(|hash| list_of(hash).is_some()).for_each(String::clear);
        holder.truncate(marks::HOLDER_CHARS);
        let [device, phone, address] = marks;
        Ok(Some([holder, device, phone, address].into()))
    }
}
