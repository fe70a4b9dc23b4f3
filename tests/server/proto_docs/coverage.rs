//! The pages leave out no operation, topic, field or flag.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::notation::{Page, Step, pages};
use crate::support::Site;
use crate::support::node::rallycast;
use crate::support::process::run;

async fn describe_api() -> Value {
    let site = Site::on_sqlite().await;
    let node = site.node().await;
    node.admin().await.call("api.describe", json!({})).await.ok()
}

/// The fields and the enumerated values of a JSON Schema, at every depth.
fn collect_names<'a>(schema: &'a Value, names: &mut BTreeSet<&'a str>) {
    let children: Vec<_> = match schema {
        Value::Object(keywords) => keywords.values().collect(),
        Value::Array(items) => items.iter().collect(),
        _ => return,
    };
    names.extend(schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()));
    names.extend(schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str));
    names.extend(schema["const"].as_str());
    children.into_iter().for_each(|child| collect_names(child, names));
}

#[tokio::test]
async fn every_operation_and_topic_has_an_example() {
    let steps: Vec<_> = pages().iter().flat_map(Page::steps).collect();
    let answered = steps.windows(2).filter(|pair| pair[0].is_sent && !pair[1].is_sent).map(|pair| &pair[0]);
    let (mut ops, mut topics) = (BTreeSet::new(), BTreeSet::new());
    for Step { http, json: request, .. } in answered {
        ops.extend(request["op"].as_str().or(http.strip_prefix("POST /v1/")));
        topics.extend(request["topic"].as_str().and_then(|topic| topic.split(':').next()));
    }

    let api = describe_api().await;
    for operation in api["operations"].as_array().unwrap() {
        assert!(ops.contains(operation["op"].as_str().unwrap()), "{} has no example", operation["op"]);
    }
    for topic in api["topics"].as_array().unwrap() {
        assert!(
            topics.contains(topic["topic"].as_str().unwrap()),
            "the topic {} has no example",
            topic["topic"]
        );
    }
}

#[tokio::test]
async fn every_field_and_enumerated_value_is_named() {
    let text: String = pages().into_iter().map(|page| page.text).collect();
    let code = text.split('`').skip(1).step_by(2);
    let named: BTreeSet<_> =
        code.flat_map(|span| span.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();

    let (api, mut names) = (describe_api().await, BTreeSet::new());
    collect_names(&api, &mut names);
    assert!(names.contains("quota") && names.contains("at_close"), "{names:?}");
    assert_eq!(Vec::from_iter(names.difference(&named)), [] as [&&str; 0], "no page names these");
}

#[tokio::test]
async fn the_configuration_page_has_every_flag_with_its_default() {
    let rows =
        include_str!("../../../docs/configuration.md").lines().filter_map(|line| line.strip_prefix("| `--"));
    let documented: HashMap<_, _> = rows.map(|row| row.split_once("` | ").unwrap()).collect();

    let mut flags = BTreeSet::new();
    for command in ["serve", "token", "call", "watch"] {
        let help = run(&mut rallycast(&[command, "--help"])).await.success();
        for entry in help.split("\n      --").skip(1) {
            let words: Vec<_> = entry.split_whitespace().collect();
            let row = documented.get(words[0]).unwrap_or_else(|| panic!("--{} is not on the page", words[0]));
            let default = words.iter().skip_while(|word| **word != "[default:").nth(1);
            let shown = row.strip_prefix('`').and_then(|rest| rest.split('`').next());
            assert_eq!(
                shown,
                default.map(|word| word.trim_end_matches(']')),
                "the default of --{}",
                words[0]
            );
            flags.insert(words[0].to_owned());
        }
    }
    assert_eq!(flags, documented.into_keys().map(String::from).collect());
}
