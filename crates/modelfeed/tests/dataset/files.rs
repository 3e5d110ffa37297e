//! Files as people save them.

use serde_json::Value;

use crate::{Scene, inputs::gzip, json_lines, llava};

const GOOD: &str = r#"{"messages": [{"role": "user", "content": "é"}]}"#;

/// The line of each row, and its length or refusal.
fn read(input: impl AsRef<[u8]>) -> (Vec<u64>, Vec<String>) {
    let (_, rows) = Scene::new(input).check(false).unwrap();
    let split = |row: &String| {
        let (line, verdict) = row
            .split_once("(line ")
            .unwrap()
            .1
            .split_once("): ")
            .unwrap();
        (line.parse::<u64>().unwrap(), verdict.to_owned())
    };
    rows.iter().map(split).unzip()
}

#[test]
fn every_layout_gives_the_same_rows_on_their_own_lines() {
    // The last is longer than the reader's buffer.
    let texts = ["a \"], {\\", "Grüße\n}", &"\\\" ".repeat(15_000)];
    let rows = texts.map(|text| llava(None, text));
    let lines = json_lines(&rows);
    let (_, expected) = read(&lines);
    assert!(
        expected.iter().all(|length| length.parse::<u64>().is_ok()),
        "{expected:?}"
    );

    let array = Value::from(&rows[..]);
    let utf16 = "\u{feff}".encode_utf16().chain(lines.encode_utf16());
    let indented = String::from_iter(rows.iter().map(|row| format!("{row:#}\n")));
    let returns = format!("\u{feff}{}", lines.replace('\n', "\r"));
    let layouts: [(Vec<u8>, _); 17] = [
        (returns.clone().into(), [1, 2, 3]),
        (
            returns.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            [1, 2, 3],
        ),
        (gzip(&returns), [1, 2, 3]),
        (lines.replacen('\n', " \r\r", 1).into(), [1, 3, 4]),
        (lines.replace('\n', "\r\r\n").into(), [1, 2, 3]),
        (indented.replace('\n', "\r").into(), [1, 14, 27]),
        (format!("{array:#}").replace('\n', "\r").into(), [2, 15, 28]),
        // Within a row a CR is white space.
        (lines.replace(":[{", "\r:\r[\r{").into(), [1, 5, 9]),
        (lines.trim_end().into(), [1, 2, 3]),
        (
            format!("\u{feff}{}", lines.replace('\n', "\r\n")).into(),
            [1, 2, 3],
        ),
        (
            format!("\n{}", lines.replace('\n', "\n \r\n")).into(),
            [2, 4, 6],
        ),
        (lines.replace('\n', "\n\u{feff}").into(), [1, 2, 3]),
        (utf16.flat_map(u16::to_le_bytes).collect(), [1, 2, 3]),
        (indented.into(), [1, 14, 27]),
        (array.to_string().into(), [1, 1, 1]),
        (format!("{array:#}").into(), [2, 15, 28]),
        (
            format!("\u{feff}\n{array:#}\n\n")
                .replace('\n', "\r\n")
                .into(),
            [3, 16, 29],
        ),
    ];
    for (input, lines) in layouts {
        assert_eq!(read(input), (lines.into(), expected.clone()));
    }
}

#[test]
fn a_bad_line_refuses_only_its_own_row() {
    let bad: [(&[u8], _); 5] = [
        (r#"  {"é": tru}"#.as_bytes(), "column 12: expected ident"),
        (b"{\"a\": \"caf\xe9\"}", "column 11: the text is not UTF-8"),
        (
            b"{\"a\": \"cut sho\r",
            "column 14: EOF while parsing a string",
        ),
        (b"{", "column 1: EOF while parsing an object"),
        (b"{} {}", "column 4: trailing characters"),
    ];
    let length = &read(GOOD).1[0];
    for (line, problem) in bad {
        let (lines, verdicts) = read([GOOD.as_bytes(), line, GOOD.as_bytes()].join(&b'\n'));
        assert_eq!(lines, [1, 2, 3]);
        let refusal = format!("not valid JSON at line 2 {problem}");
        assert_eq!(verdicts, [length, &refusal, length].map(String::clone));
    }
}

#[test]
fn lone_crs_set_off_bad_rows_and_overlong_ones() {
    let long = format!("[{}", "1,".repeat(400));
    let rows = [GOOD, "# note", GOOD, r#"{"a": "cut"#, GOOD, &long, GOOD];
    let [with_lf, with_cr] = ["\n", "\r"].map(|end| {
        let mut scene = Scene::new(format!("{GOOD}{end}").repeat(20) + &rows.join(end) + end);
        scene.options.limits.max_text_bytes = 200;
        scene.options.limits.image.max_image_bytes = 300;
        scene.check(false).unwrap()
    });
    assert_eq!((with_cr.0.rows, with_cr.0.refused), (27, 3));
    assert_eq!(with_cr.1[..25], with_lf.1[..25]);
}

#[test]
fn cut_or_damaged_gzip_is_called_so() {
    let packed = gzip(GOOD);
    let mut garbled = packed.clone();
    garbled[packed.len() - 6] ^= 1;
    let cuts = [5, 20, packed.len() - 3].map(|length| (&packed[..length], "cut short"));
    for (bytes, fault) in cuts.into_iter().chain([(&garbled[..], "damaged")]) {
        let scene = Scene::new(bytes);
        let message = scene.message(scene.check(false));
        assert!(
            message.contains(&format!("gzip data is {fault}")),
            "{message}"
        );
    }
}

#[test]
fn a_well_formed_element_refuses_only_its_own_row() {
    let (_, verdicts) = read([b"[7, {\"a\": \"\xe9\"}, ", GOOD.as_bytes(), b"]"].concat());
    assert_eq!(verdicts[0], "the row must be an object, not 7");
    assert_eq!(
        verdicts[1],
        "not valid JSON at line 1 column 12: the text is not UTF-8"
    );
    assert_eq!(verdicts[2..], read(GOOD).1);
}

#[test]
fn a_file_that_cannot_be_divided_is_refused_whole() {
    for (input, expected) in [
        ("", "there are no rows"),
        ("\u{feff} [ ]\n", "there are no rows"),
        ("PK\u{3}\u{4}\0", "it is not text"),
        (
            "[{},\n {\"é\": \"a \"b\"},\n {}]",
            "line 2 column 12: expected `,` or `}`",
        ),
        ("[{}\n {}]", "line 2 column 2: trailing characters"),
        ("[{},,{}]", "line 1 column 5: EOF while parsing a value"),
        ("[{}, {}", "line 1 column 8: the file ends inside the array"),
        (
            "[{}]\n[{}]",
            "line 2 column 1: there is more after the array",
        ),
    ] {
        let scene = Scene::new(input);
        let message = scene.message(scene.check(false));
        assert!(
            message.starts_with("input: ") && message.contains(expected),
            "{message}"
        );
    }
    let scene = Scene::new("");
    std::fs::remove_file(scene.path("input")).unwrap();
    assert!(
        scene
            .message(scene.check(false))
            .starts_with("cannot read input: ")
    );
}

#[test]
fn an_overlong_line_is_refused_and_passed_over() {
    let mut scene = Scene::new(format!("{}\n{GOOD}", "x".repeat(200_000)));
    scene.options.limits.max_text_bytes = 100;
    scene.options.limits.image.max_image_bytes = 300;
    let (report, rows) = scene.check(false).unwrap();
    assert_eq!((report.rows, report.refused), (2, 1));
    assert!(
        rows[0].contains("200000 bytes are over the limit of 500"),
        "{rows:?}"
    );
}
