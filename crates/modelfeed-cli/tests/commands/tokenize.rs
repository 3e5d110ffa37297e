use serde_json::{Value, json};

use crate::{Desk, source};

fn bert() -> String {
    source("text-encoder/tests/fixtures/bert")
        .display()
        .to_string()
}

#[test]
fn people_get_a_table_aligned_on_wide_characters() {
    let table = Desk::new().run(&bert(), "tokenize --text 图,is").done();
    let columns: Vec<_> = table.lines().map(|line| &line[7..]).collect();
    let expected = [
        "token  chars  word  type",
        "[CLS]  -      -     0",
        "图     0..1   0     0",
        ",      1..2   1     0",
        "is     2..4   2     0",
        "[SEP]  -      -     0",
    ];
    assert_eq!(columns, expected);
}

#[test]
fn programs_get_windows_as_json() {
    let call =
        "tokenize --text is --pair a,图, --max-length 7 --truncation only-second --json --stride";
    let json: Value =
        serde_json::from_str(&Desk::new().run(&bert(), &format!("{call} 1")).done()).unwrap();
    assert_eq!(
        json["tokens"],
        json!(["[CLS]", "is", "[SEP]", "a", ",", "图", "[SEP]"])
    );
    assert_eq!(
        json["overflowing"][0]["offsets"],
        json!([[0, 0], [0, 2], [0, 0], [2, 3], [3, 4], [0, 0]])
    );
    Desk::new()
        .run(&bert(), &format!("{call} 3"))
        .refused(&["stride"]);
}
