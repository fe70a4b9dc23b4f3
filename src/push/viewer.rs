use std::sync::LazyLock;

use siphasher::sip128::SipHasher13;

/// Stands for a user in memory: a keyed 128-bit hash, of fixed size however long the id is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Viewer(u64, u64);

impl Viewer {
    pub fn of(user: &str) -> Self {
        static HASHER: LazyLock<SipHasher13> = LazyLock::new(|| SipHasher13::new_with_key(&rand::random()));
        let (low, high) = HASHER.hash(user.as_bytes()).as_u64();
        Self(low, high)
    }

    /// For a topic that is the same for everyone.
    pub fn anonymous() -> Self {
        Self(rand::random(), rand::random())
    }

    /// Evenly spread, for hash tables and shards.
    pub fn spread(self) -> u64 {
        self.0
    }
}
