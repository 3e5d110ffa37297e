//! Checking a schema, and what it does whatever the format.

mod common;

use std::io::{self, Read};

use common::{Cause, assert_refused, small_schema};
use tabular_adapters::{Field, Format, Schema, Value};

#[test]
fn a_contradictory_schema_is_refused() {
    let size = || Field::integer("size", [1, 2]);
    let site = || Field::scalars("site", ["area", "Size"]);
    for (fields, words) in [
        (
            vec![Field::integer("id", [1 << 53])],
            "9007199254740992 is too large",
        ),
        (
            vec![size().with_default(3)],
            "size: its default is not an allowed",
        ),
        (
            vec![site().with_default(3)],
            "site: its default is not an allowed",
        ),
        (
            vec![size().with_normalization([0.0], [1.0])],
            "only a series or scalars",
        ),
        (
            vec![site().with_normalization([0.0], [1.0])],
            "has 2 variables, but 1 values",
        ),
        (
            vec![size(), site()],
            "site: the name \"Size\" is used twice",
        ),
        (
            vec![size(), Field::integer("age", [1]).with_tensor_name("size")],
            "\"size\" is used twice",
        ),
        (
            vec![Field::category("use", [("home", 0), ("Home", 1)])],
            "\"home\" is used twice",
        ),
    ] {
        assert_refused(Schema::new(fields), Cause::Schema, words);
    }
}

#[test]
fn a_typed_record_is_refused_by_its_number() {
    let schema = Schema::new([Field::integer("size", [1, 2])]).unwrap();
    let records = [r#"{"size": 2}"#.into(), Value::object([("size", true)])];
    assert_refused(
        schema.encode(records),
        Cause::Value,
        "record 2: size: expected one of 1, 2, got true",
    );
}

#[test]
fn the_output_may_reach_its_limit_but_not_pass_it() {
    let schema = Schema::new([Field::integer("size", [1])])
        .unwrap()
        .with_max_output_bytes(24);
    let records = vec![Value::object([("size", 1)]); 4];
    assert_eq!(
        schema.encode(&records[..3]).unwrap().batch["size"].shape(),
        [3]
    );
    assert_refused(
        schema.encode(records),
        Cause::OutputLimit,
        "record 4 takes the output past its limit of 24 bytes",
    );
}

#[test]
fn a_failed_allocation_is_an_error() {
    let schema = Schema::new([Field::series("days", ["rain"], usize::MAX / 5)]).unwrap();
    let result = schema
        .with_max_output_bytes(usize::MAX)
        .encode([Value::Null]);
    assert_refused(result, Cause::OutOfMemory, "out of memory at record 1");
}

#[test]
fn a_failed_read_is_not_taken_for_the_end() {
    struct Unplugged;
    impl Read for Unplugged {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let json = r#"{"weather": {"rain": [1, 2], "heat": [3, 4]}, "soil": {"clay": 5}}"#;
    let table = "rain_1,rain_2,heat_1,heat_2,clay\n1,2,3,4,5";
    for (text, format) in [(json, Format::Json), (table, Format::Table)] {
        let text = text.to_owned() + &"\n".repeat(2 << 20);
        let result = small_schema().read(text.as_bytes().chain(Unplugged), format);
        assert_refused(result, Cause::Read, "cannot read the input: unplugged");
    }
}
