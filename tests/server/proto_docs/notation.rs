//! Reads the pages' examples, and compares frames with them.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde_json::Value;

const ANY: &str = "…";

pub type Variables = HashMap<String, Value>;

pub struct Page {
    name: String,
    pub text: String,
}

/// One frame of an example, or one half of an HTTP exchange.
pub struct Step {
    pub place: String,
    pub actor: String,
    pub is_sent: bool,
    /// `POST /v1/<op>` or a status; empty on a socket.
    pub http: String,
    pub json: Value,
}

pub fn pages() -> Vec<Page> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("proto-docs")).unwrap().flatten();
    let read = |file: fs::DirEntry| Page {
        name: file.file_name().into_string().unwrap(),
        text: fs::read_to_string(file.path()).unwrap(),
    };
    files.filter(|file| file.path().extension().is_some_and(|ending| ending == "md")).map(read).collect()
}

impl Page {
    pub fn steps(&self) -> Vec<Step> {
        let (mut lines, mut in_example) = (Vec::<(usize, String)>::new(), false);
        for (line, number) in self.text.lines().zip(1..) {
            if line.starts_with("```") {
                in_example = line == "```exchange";
            } else if in_example && line.starts_with(' ') {
                lines.last_mut().expect("a line to continue").1 += line.trim_start();
            } else if in_example {
                lines.push((number, line.to_owned()));
            }
        }
        let parse = |(number, line): (usize, String)| {
            let place = format!("proto-docs/{}:{number}", self.name);
            Step::parse(&place, &line).unwrap_or_else(|| panic!("{place}: cannot read {line}"))
        };
        lines.into_iter().map(parse).collect()
    }
}

impl Step {
    fn parse(place: &str, line: &str) -> Option<Self> {
        let (head, json) = line.split_at(line.find('{')?);
        let (actor, http) = head.split_once(['→', '←'])?;
        Some(Self {
            place: place.to_owned(),
            actor: actor.trim().to_owned(),
            is_sent: head.contains('→'),
            http: http.trim().to_owned(),
            json: serde_json::from_str(&quote_placeholders(json)).ok()?,
        })
    }
}

/// Makes JSON of an example: placeholders become strings, and a trailing `…` becomes a field.
fn quote_placeholders(example: &str) -> String {
    let quote = |piece: &str| match piece.starts_with(['$', '…']) && !piece.contains('"') {
        true => format!("\"{}\"{}", piece.trim_end_matches([',', '}', ']']), &piece[piece.len() - 1..]),
        false => piece.to_owned(),
    };
    let example = example.replace(",…}", ",\"…\":0}");
    example.split_inclusive([':', ',', '[', ']', '}']).map(quote).collect()
}

/// Compares a frame with an example, and adds the values of the placeholders that are new.
pub fn matches(actual: &Value, example: &Value, variables: &mut Variables) -> bool {
    match (actual, example) {
        (_, Value::String(text)) if text == ANY => true,
        (_, Value::String(name)) if name.starts_with('$') => {
            variables.entry(name.clone()).or_insert_with(|| actual.clone()) == actual
        }
        (_, Value::String(_)) => *actual == filled(example, variables),
        (Value::Object(actual), Value::Object(example)) => {
            (example.contains_key(ANY) || actual.len() == example.len())
                && example.iter().filter(|(name, _)| *name != ANY).all(|(name, example)| {
                    actual.get(name).is_some_and(|actual| matches(actual, example, variables))
                })
        }
        (Value::Array(actual), Value::Array(example)) => {
            actual.len() == example.len() && actual.iter().zip(example).all(|(a, e)| matches(a, e, variables))
        }
        _ => actual == example,
    }
}

pub fn filled(example: &Value, variables: &Variables) -> Value {
    match example {
        Value::String(name) if name.starts_with('$') => {
            variables.get(name).unwrap_or_else(|| panic!("{name} is sent before it is received")).clone()
        }
        Value::String(topic) if topic.contains(":$") => {
            let (kind, name) = topic.split_once(':').unwrap();
            format!("{kind}:{}", filled(&name.into(), variables).as_str().unwrap()).into()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (name, filled(value, variables))).collect()
        }
        Value::Array(items) => items.iter().map(|item| filled(item, variables)).collect(),
        _ => example.clone(),
    }
}
