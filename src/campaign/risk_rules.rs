//! The `risk` part of a spec.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::protocol::Within;

type Cap = Within<0, 1000>;

/// The most accounts on one device, phone or address; 0 for no cap.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Caps {
    device: Option<Cap>,
    phone: Option<Cap>,
    address: Option<Cap>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RiskRules {
    /// 1 a device and 1 a phone, unless given.
    joins: Option<Caps>,
    /// 2 a device and 1 a phone, unless given.
    boosts: Option<Caps>,
    /// This many boosts on a ticket within `burst_s` flag it: 8 unless given, and 0 for never.
    burst_boosts: Option<Cap>,
    /// 10 unless given.
    burst_s: Option<Within<1, 86_400>>,
    /// This many accounts on a device raise an alert: 4 unless given, and 0 for never.
    crowded_device: Option<Cap>,
    /// Whether boosting in a ring flags the tickets; it does unless told otherwise.
    rings: Option<bool>,
}

impl Caps {
    /// An address has no cap by default: a shop's Wi-Fi and a mobile carrier each put many people on one.
    fn or(caps: Option<Self>, device: i64) -> [i64; 3] {
        let caps = caps.unwrap_or_default();
        [(caps.device, device), (caps.phone, 1), (caps.address, 0)]
            .map(|(cap, default)| cap.map_or(default, |cap| cap.0))
    }
}

impl RiskRules {
    pub fn join_caps(self) -> [i64; 3] {
        Caps::or(self.joins, 1)
    }

    /// A family may share a device.
    pub fn boost_caps(self) -> [i64; 3] {
        Caps::or(self.boosts, 2)
    }

    /// The boosts, and the time that they come within.
    pub fn burst(self) -> Option<(i64, i64)> {
        let boosts = self.burst_boosts.map_or(8, |boosts| boosts.0);
        (boosts > 0).then(|| (boosts, self.burst_s.map_or(10, |seconds| seconds.0) * 1000))
    }

    pub fn crowded_device(self) -> Option<i64> {
        Some(self.crowded_device.map_or(4, |accounts| accounts.0)).filter(|accounts| *accounts > 0)
    }

    pub fn flags_rings(self) -> bool {
        self.rings.unwrap_or(true)
    }
}
