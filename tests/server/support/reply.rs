//! Assertions on what the server sends.

use serde_json::Value;

#[derive(Clone, Debug)]
#[must_use = "a reply may be a refusal"]
pub struct Reply {
    pub frame: Value,
    /// An earlier attempt ended with its outcome unknown.
    pub repeated: bool,
}

impl Reply {
    pub fn new(frame: Value) -> Self {
        Self { frame, repeated: false }
    }

    /// The error's code, if the request was refused.
    pub fn code(&self) -> Option<&str> {
        self.frame["error"]["code"].as_str()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        let Some(result) = self.frame.get("ok") else { panic!("expected ok, got {}", self.frame) };
        result.clone()
    }

    /// Asserts success with at least the `expected` fields.
    #[track_caller]
    pub fn has(&self, expected: Value) {
        assert_has(&self.ok(), &expected);
    }

    #[track_caller]
    pub fn number(&self) -> u64 {
        self.ok()["number"].as_u64().expect("a ticket number")
    }

    #[track_caller]
    pub fn invite(&self) -> String {
        self.ok()["invite"].as_str().expect("an invite").to_owned()
    }

    #[track_caller]
    pub fn refused(&self, code: &str) {
        self.refused_naming(code, "");
    }

    #[track_caller]
    pub fn refused_naming(&self, code: &str, cause: &str) {
        assert_eq!(self.code(), Some(code), "{}", self.frame);
        let message = self.frame["error"]["message"].as_str().unwrap_or_default();
        assert!(!message.is_empty() && message.contains(cause), "{cause:?} is not named in {}", self.frame);
    }
}

/// Equality, except that objects may have more fields than expected, as the protocol allows.
pub fn has(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(name, value)| actual.get(name).is_some_and(|found| has(found, value)))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| has(a, e))
        }
        _ => actual == expected,
    }
}

#[track_caller]
pub fn assert_has(actual: &Value, expected: &Value) {
    assert!(has(actual, expected), "\nexpected {expected}\n     got {actual}");
}

/// `base` with the fields of `changes` put over it, at every depth.
pub fn merged(base: Value, changes: Value) -> Value {
    match (base, changes) {
        (Value::Object(mut base), Value::Object(changes)) => {
            for (name, change) in changes {
                let old = base.remove(&name).unwrap_or_default();
                base.insert(name, merged(old, change));
            }
            Value::Object(base)
        }
        (_, changes) => changes,
    }
}
