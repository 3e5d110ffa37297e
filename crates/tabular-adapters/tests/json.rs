//! Records as JSON: the forms that are taken, and the refusals.

mod common;

use common::{Cause, assert_refused, bits, small_schema, utf16};
use tabular_adapters::{Encoded, Error, Format};

const RECORD: &str = r#"{"crop": "corn", "cutoff": 28, "weather": {"rain": [1, 2], "heat": [3, NaN]}, "soil": {"clay": 5.5}}"#;

fn read(json: impl AsRef<[u8]>) -> Result<Encoded, Error> {
    small_schema().read(json.as_ref(), Format::Json)
}

fn edit(from: &str, to: &str) -> String {
    assert!(RECORD.contains(from));
    RECORD.replacen(from, to, 1)
}

fn as_string(json: &str) -> String {
    serde_json::to_string(json).unwrap()
}

#[test]
fn other_spellings_give_the_same_tensors() {
    let expected = bits(&read(RECORD).unwrap().batch);
    let texts = [
        as_string(RECORD),
        as_string(&as_string(RECORD)),
        format!("\u{feff}\r\n[ {RECORD} ]\r\n\r\n"),
        edit("\"corn\"", "\" MAIZE \""),
        edit(r#""crop": "corn", "cutoff": 28, "#, ""),
        edit("28", "28.0"),
        edit("28", "\" 28.0\""),
        edit("5.5", "\"55e-1\""),
        edit("NaN", "null"),
        edit("NaN", "\"-nan\""),
        edit(
            "{",
            r#"{"id": 123456789012345678901234567890, "id": [{"soil": Infinity}], "#,
        ),
        edit("\"rain\"", r#""snow": "none", "r\u0061in""#),
    ];
    for json in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(&format!("\u{feff}{RECORD}"))])
    {
        let encoded = read(&json).unwrap();
        assert_eq!(bits(&encoded.batch), expected, "{}", json.escape_ascii());
        assert_eq!(encoded.notices, []);
    }
}

#[test]
fn a_refusal_names_the_record_the_field_and_both_values() {
    for (from, to, cause, words) in [
        (
            "corn",
            "soy",
            Cause::Value,
            r#"crop: expected one of corn, maize, wheat, got "soy""#,
        ),
        (
            "corn",
            "cron",
            Cause::Value,
            r#"crop: expected one of corn, maize, wheat, got "cron"; did you mean "corn"?"#,
        ),
        (
            "\"corn\"",
            "0",
            Cause::Value,
            "crop: expected one of corn, maize, wheat, got 0",
        ),
        (
            "28",
            "28.5",
            Cause::Value,
            "cutoff: expected one of 20, 28, got 28.5",
        ),
        (
            "28",
            "NaN",
            Cause::Value,
            "cutoff: expected one of 20, 28, got NaN",
        ),
        (
            "soil",
            "Soil",
            Cause::Missing,
            r#"soil is missing; is "Soil" a misspelling of it?"#,
        ),
        (
            "heat",
            "haet",
            Cause::Missing,
            r#"weather.heat is missing; is "haet" a misspelling of it?"#,
        ),
        (
            "[1, 2]",
            "[1]",
            Cause::Length,
            "weather.rain: expected 2 values, got 1",
        ),
        (
            "[1, 2]",
            "[1, 2, 3]",
            Cause::Length,
            "weather.rain: expected 2 values, got 3",
        ),
        (
            "[1, 2]",
            "[[1], [2]]",
            Cause::Value,
            "weather.rain[0]: expected a number, got a list",
        ),
        (
            "[1, 2]",
            "[1, true]",
            Cause::Value,
            "weather.rain[1]: expected a number, got true",
        ),
        (
            "[1, 2]",
            "1",
            Cause::Value,
            "weather.rain: expected a list of 2 numbers, got 1",
        ),
        (
            r#"{"clay": 5.5}"#,
            "[5.5]",
            Cause::Value,
            r#"soil: expected an object with keys such as "clay", got a list"#,
        ),
        (
            "5.5",
            "null",
            Cause::Value,
            "soil.clay: expected a number, got null",
        ),
        (
            "5.5",
            "\"1,234\"",
            Cause::Value,
            r#"soil.clay: expected a number, got "1,234""#,
        ),
        (
            "5.5",
            "-Infinity",
            Cause::Value,
            "soil.clay: expected a finite number within the range of f32, got -inf",
        ),
        (
            "5.5",
            "1e39",
            Cause::Value,
            "soil.clay: expected a finite number within the range of f32, got 1e39",
        ),
        (
            "5.5",
            "5.5, \"clay\": 6",
            Cause::Duplicate,
            "soil.clay is given twice",
        ),
        (
            "28",
            "28, \"cutoff\": 20",
            Cause::Duplicate,
            "cutoff is given twice",
        ),
    ] {
        let json = format!("[{RECORD},\n\n{}]", edit(from, to));
        assert_refused(read(json), cause, &format!("record 2 (line 3): {words}"));
    }
}

#[test]
fn input_that_is_not_records_is_refused() {
    for (json, cause, words) in [
        (String::new(), Cause::NoRecords, "no records"),
        ("[ ]".into(), Cause::NoRecords, "no records"),
        (
            "corn, 52".into(),
            Cause::Syntax,
            r#"line 1, column 1: not valid JSON: expected value at "corn, 52""#,
        ),
        (
            as_string("corn, 52"),
            Cause::NotARecord,
            r#"got "corn, 52", which is not valid JSON"#,
        ),
        (
            as_string(&format!("{RECORD} {RECORD}")),
            Cause::NotARecord,
            "trailing characters",
        ),
        (
            as_string(&as_string(&as_string(RECORD))),
            Cause::NotARecord,
            "more than 2 strings",
        ),
        (
            format!("[[{RECORD}]]"),
            Cause::NotARecord,
            "expected a JSON object or a string that holds one, got a list",
        ),
        (
            format!("[{RECORD}"),
            Cause::Syntax,
            "the list of records is not closed",
        ),
        (
            format!("[{RECORD} {RECORD}]"),
            Cause::Syntax,
            "expected `,` or `]`",
        ),
        (
            format!("[{RECORD},\n ]"),
            Cause::Syntax,
            "line 2, column 2: not valid JSON: trailing comma",
        ),
        (
            format!("{RECORD}\n{}", &RECORD[..50]),
            Cause::Syntax,
            "EOF while parsing",
        ),
        (edit("5.5", "5,5"), Cause::Syntax, "key must be a string"),
        (edit("5.5", "05"), Cause::Syntax, "not valid JSON"),
        (
            format!("{{\"deep\": {}", "[".repeat(100_000)),
            Cause::Syntax,
            "recursion limit",
        ),
    ] {
        assert_refused(read(json), cause, words);
    }
    assert_refused(read(utf16(RECORD)), Cause::Syntax, "not UTF-8");
}

#[test]
fn a_default_that_may_be_a_mistake_is_reported_once() {
    let json = [edit("cutoff", "cutof"), edit("\"corn\"", "null")].join("\n") + "\n";
    let notices = read(json.repeat(2)).unwrap().notices;
    assert_eq!(
        Vec::from_iter(notices.iter().map(ToString::to_string)),
        [
            r#"record 1 (line 1): "cutof" is passed over and cutoff takes its default; did you mean "cutoff"?"#,
            "2 empty crop values read as the default, first in record 2 (line 2)",
        ]
    );
}
