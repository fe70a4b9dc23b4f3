//! Lists of users as merchants save them, read by `batch.preview`.

use std::io::{Cursor, Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use rust_xlsxwriter::{Format, Workbook, Worksheet};
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::support::queue::users;
use crate::support::{Node, Reply, Site, http, merged, on_sqlite, token};

on_sqlite!(
    every_layout_gives_the_same_users,
    every_encoding_gives_the_same_users,
    a_doubtful_column_is_asked_for,
    mangled_ids_are_named_with_their_rows,
    a_workbook_is_read_as_it_is_shown,
    what_is_too_large_or_no_list_is_refused,
);

async fn preview(node: &Node, fields: Value) -> Reply {
    http::post(node.address, &token::admin(), "batch.preview", fields).await.reply()
}

fn file(bytes: impl AsRef<[u8]>) -> Value {
    json!({"file": BASE64_STANDARD.encode(bytes)})
}

/// The list is on the second sheet, behind a hidden one.
fn workbook(fill: impl FnOnce(&mut Worksheet)) -> Value {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_hidden(true).write(0, 0, "hidden").unwrap();
    fill(workbook.add_worksheet().set_active(true));
    file(workbook.save_to_buffer().unwrap())
}

async fn every_layout_gives_the_same_users(site: Site) {
    let node = site.node().await;
    for text in [
        "007\namy",
        "007, amy",
        "007，amy、",
        "\u{FEFF} 007\u{3000}\r\n\r\n\u{202D}amy\u{202C}\r\n",
        "007\ramy\r",
        "sep=;\r\n007\r\namy",
        "007;;\namy;;\n;;",
        "十月获奖名单\n007\namy",
        "Winners, October\n\nUser ID\n007\namy",
        "获奖名单,,\n,,\n序号,姓名,用户ID\n1,张三,007\n,,\n2,\"李四,\n王五\",amy",
        "id;note;user_id\n1;a,b,c;007\n2;d,e,f;amy",
        "姓名\t手机号\tOpenID\n张三\t138\t007\n李四\t139\tamy",
        "name,*会员ID（必填）\nBond,\"=\"\"007\"\"\"\nAmy,\tamy",
        "user_id\n'007\nuser_id\namy",
    ] {
        let expected = json!({"count": 2, "sample": ["007", "amy"], "duplicates": 0, "problems": []});
        println!("{text:?}");
        preview(&node, json!({"text": text})).await.has(expected);
    }
    let repeats = preview(&node, json!({"text": "uid\nbob\namy\nbob\nBob\n12e45"})).await;
    repeats.has(json!({"column": "uid", "duplicates": 1, "sample": ["bob", "amy", "Bob", "12e45"]}));
}

async fn every_encoding_gives_the_same_users(site: Site) {
    let node = site.node().await;
    let text = "姓名,用户编号\r\n张三,u1\r\n李四,会员乙\r\n";
    let marked = format!("\u{FEFF}{text}");
    for bytes in [
        text.as_bytes().to_vec(),
        marked.as_bytes().to_vec(),
        encoding_rs::GBK.encode(text).0.into_owned(),
        marked.replace(',', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        preview(&node, file(bytes)).await.has(json!({"column": "用户编号", "sample": ["u1", "会员乙"]}));
    }
}

async fn a_doubtful_column_is_asked_for(site: Site) {
    let node = site.node().await;
    for (text, column) in [
        ("openid,unionid\no1,u1\no2,u2", "UnionID"),
        ("openid,unionid\no1,u1\no2,u2", "B"),
        ("名单\n姓名,工号\n张三,u1\n李四,u2", "工号"),
        ("名单\n姓名,工号\n张三,u1\n李四,u2", "B"),
        ("Amy,u1\nBob,u2", "B"),
        ("u1,mobile\nu2,web", "A"),
    ] {
        preview(&node, json!({"text": text})).await.refused_naming("bad_request", "`column`");
        preview(&node, json!({"text": text, "column": column})).await.has(json!({"sample": ["u1", "u2"]}));
        for missing in ["Z", "nickname"] {
            let fields = json!({"text": text, "column": missing});
            preview(&node, fields).await.refused_naming("bad_request", missing);
        }
    }
    let late_pair = preview(&node, json!({"text": users("u", 30).join("\n") + "\namy,bob"})).await;
    late_pair.has(json!({"problems": [{"row": 31}]}));
}

async fn mangled_ids_are_named_with_their_rows(site: Site) {
    let node = site.node().await;
    let long = "x".repeat(129);
    let bad = [
        "1.38E+10", "1,38E+10", "1e+11", "1001.0", "13,800", "#N/A", "合计", "Total", "```", "amy bob", &long,
    ];
    for line_end in ["\n", "\r\n", "\r"] {
        let rows: String = bad.iter().map(|id| format!("{id};x\n")).collect();
        let text =
            format!("\n名单\n手机号;备注\n\n138;\"two\nlines\"\n\n{rows};no id").replace('\n', line_end);
        let problems =
            bad.iter().chain(&["no id"]).zip(7..).map(|(text, row)| json!({"row": row, "text": text}));
        preview(&node, file(text)).await.has(json!({"count": 1, "problems": problems.collect::<Value>()}));
    }
}

async fn a_workbook_is_read_as_it_is_shown(site: Site) {
    let node = site.node().await;
    let list = workbook(|sheet| {
        sheet.merge_range(0, 0, 0, 3, "获奖名单", &Format::new()).unwrap();
        sheet.write_row(2, 1, ["姓名", "会员号"]).unwrap();
        sheet
            .write_column(3, 2, [13_800_138_000.0, 999_999_999_999_999.0, 110_101_199_003_071_234.0])
            .unwrap();
        sheet.write(7, 2, "110101199003071234").unwrap();
        sheet.write_with_format(8, 2, 45_000, &Format::new().set_num_format("yyyy-mm-dd")).unwrap();
        sheet.write(1_048_575, 2, "last").unwrap().write(1_048_575, 16_383, "far corner").unwrap();
    });
    let sample = ["13800138000", "999999999999999", "110101199003071234", "last"];
    let expected = json!({"column": "会员号", "sample": sample, "problems": [{"row": 6}, {"row": 9}]});
    preview(&node, list.clone()).await.has(expected.clone());
    preview(&node, merged(list, json!({"column": "C"}))).await.has(expected);
}

async fn what_is_too_large_or_no_list_is_refused(site: Site) {
    let node = site.node().await;
    let most = users("user-", 200_000).join("\n");
    preview(&node, json!({"text": most})).await.has(json!({"count": 200_000}));
    preview(&node, json!({"text": most + "\namy"})).await.refused_naming("bad_request", "200000");

    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("xl/sharedStrings.xml", SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![b' '; 129 << 20]).unwrap();
    let huge = zip.finish().unwrap().into_inner();
    for (fields, cause) in [
        (file(&huge), "unpacks"),
        (file(&huge[..1000]), "xlsx"),
        (file(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), "save it as"),
        (file(b"\x89PNG\r\n\x1A\n\0\0\0\r"), "CSV"),
        (file(" \n,,\n"), "no users"),
        (file("user_id\n"), "no users"),
        (workbook(|_| {}), "no users"),
    ] {
        preview(&node, fields).await.refused_naming("bad_request", cause);
    }
}
