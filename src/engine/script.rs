use std::sync::OnceLock;

/// A Lua script, assembled from its helpers and its body. Its argument and reply are MessagePack.
pub struct Script {
    pub(super) source: &'static str,
    sha: OnceLock<String>,
}

impl Script {
    pub const fn new(source: &'static str) -> Self {
        Self { source, sha: OnceLock::new() }
    }

    pub(super) fn sha(&self) -> &str {
        self.sha.get_or_init(|| fred::util::sha1_hash(self.source))
    }
}

/// Joins files under `lua/`, in order.
macro_rules! script {
    ($($file:expr),+) => {
        $crate::engine::Script::new(concat!($(
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/lua/", $file, ".lua"))
        ),+))
    };
}
pub(crate) use script;

/// Packs a script's argument, with field names.
pub(super) fn pack(argument: &impl serde::Serialize) -> anyhow::Result<fred::types::Value> {
    Ok(fred::types::Value::Bytes(rmp_serde::to_vec_named(argument)?.into()))
}
