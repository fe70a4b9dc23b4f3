use schemars::JsonSchema;
use serde::Serialize;

/// What others may see of a name: its first character.
#[derive(Clone, Copy, JsonSchema)]
#[schemars(with = "String")]
pub struct Masked(Option<char>);

impl Masked {
    pub fn of(name: &str) -> Self {
        Self(name.trim_start().chars().next())
    }
}

impl Serialize for Masked {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Some(initial) => serializer.collect_str(&format_args!("{initial}*")),
            None => serializer.serialize_str("*"),
        }
    }
}
