//! Tables as spreadsheets save them: the same tensors as a clean one, or a refusal.

mod common;

use common::{Cause, assert_refused, bits, small_schema, utf16};
use tabular_adapters::{Encoded, Error, Format};

const CLEAN: &str = "\
crop,cutoff,rain_1,rain_2,heat_1,heat_2,clay
wheat,20,1.125,2,-3.5,NaN,1234.5
corn,28,5,6,7,8,9
";

fn read(table: impl AsRef<[u8]>) -> Result<Encoded, Error> {
    small_schema().read(table.as_ref(), Format::Table)
}

fn edit(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from));
    CLEAN.replace(from, to)
}

fn with_decimal_commas(table: &str) -> String {
    table.replace(',', ";").replace('.', ",")
}

fn notices(table: &str) -> Vec<String> {
    read(table)
        .unwrap()
        .notices
        .iter()
        .map(ToString::to_string)
        .collect()
}

#[test]
fn other_ways_to_save_give_the_same_tensors() {
    let european = with_decimal_commas(CLEAN);
    let texts = [
        format!("\u{feff}{}", edit("\n", "\r\n")),
        edit("\n", "\r"),
        edit(",", "\t"),
        edit(",", " , "),
        edit("\n", ",\n"),
        edit("\n", "\n\n,,,,,,\n  \n"),
        edit("\n", ",rain_2024\n"),
        edit("\n", ",\"a note,\nin two lines\"\n"),
        CLEAN.trim_end().to_uppercase(),
        edit("_", " 0"),
        edit("cutoff", "Cut-off"),
        edit("_1", "_0").replace("_2", "_1"),
        edit(",20,", ",20.0,"),
        edit("-3.5", "−35E-1"),
        edit("1234.5", "\"1,234.50\""),
        format!("sep=;\nTrial 7, north field;;\nclay;sampled in May\n\n{european}"),
        european.replace("1234", "1.234"),
        european.replace("1234", "1\u{a0}234"),
        european,
        CLEAN
            .lines()
            .map(|line| Vec::from_iter(line.rsplit(',')).join(",") + "\n")
            .collect(),
    ];
    let windows_1252 = CLEAN
        .lines()
        .flat_map(|line| [line.as_bytes(), b",M\xfcller\n"].concat());
    let encodings = [utf16(&format!("\u{feff}{CLEAN}")), windows_1252.collect()];

    let expected = bits(&read(CLEAN).unwrap().batch);
    for table in texts.map(String::into_bytes).into_iter().chain(encodings) {
        let shown = table.escape_ascii();
        let encoded = read(&table).unwrap_or_else(|error| panic!("{shown}: {error}"));
        assert_eq!(bits(&encoded.batch), expected, "{shown}");
        assert_eq!(encoded.notices, [], "{shown}");
    }
}

#[test]
fn a_bad_header_is_refused() {
    for (from, to, cause, words) in [
        (
            "clay",
            "caly",
            Cause::Missing,
            r#"header (line 1): column clay is missing; is "caly" a misspelling"#,
        ),
        (
            "heat_2",
            "notes",
            Cause::Missing,
            "column heat_2 is missing",
        ),
        (
            "clay",
            "clay,Rain 01",
            Cause::Duplicate,
            "column Rain 01 is given twice",
        ),
        (
            "clay",
            "clay,rain_0",
            Cause::Numbering,
            "rain_0 and rain_2 cannot both be columns",
        ),
        (
            "clay",
            "clay,rain_3",
            Cause::Numbering,
            "rain_1 and rain_3 cannot both be columns",
        ),
        (
            "rain_1,rain_2",
            "rain_0,rain_1",
            Cause::Numbering,
            "rain_0 and heat_2 cannot both be columns",
        ),
        (
            ",",
            "|",
            Cause::NoHeader,
            "found no header: expected a row of column names such as rain_1",
        ),
    ] {
        assert_refused(read(edit(from, to)), cause, words);
    }
    assert_refused(read(utf16(CLEAN)), Cause::NoHeader, "(not UTF-8 text)");
    assert_refused(
        read(edit("clay", "caly") + CLEAN),
        Cause::Missing,
        "column clay is missing",
    );
    assert_refused(read(""), Cause::NoRecords, "no records");
    assert_refused(
        read(CLEAN.lines().next().unwrap()),
        Cause::NoRecords,
        "no records",
    );
}

#[test]
fn a_bad_row_is_refused_with_its_line() {
    for (row, cause, words) in [
        (
            "corn,28,5,6,7,8",
            Cause::RowWidth,
            "expected 7 cells like the header, got 6",
        ),
        (
            "corn,28,5,6,7,8,9,5",
            Cause::RowWidth,
            "expected 7 cells like the header, got 8",
        ),
        (
            "corn,28,5,6,7,8,",
            Cause::Value,
            "clay: expected a number, or NaN if it is unknown, got an empty cell",
        ),
        (
            "corn,28,#N/A,6,7,8,9",
            Cause::Value,
            "rain_1: expected a number, or an empty cell for a gap, got \"#N/A\"",
        ),
        (
            "corn,28,TRUE,6,7,8,9",
            Cause::Value,
            "rain_1: expected a number",
        ),
        (
            "corn,28,01.05.2024,6,7,8,9",
            Cause::Value,
            "rain_1: expected a number",
        ),
        (
            "corn,28,5 6,6,7,8,9",
            Cause::Value,
            "rain_1: expected a number",
        ),
        (
            "corn,28,inf,6,7,8,9",
            Cause::Value,
            "rain_1: expected a finite number",
        ),
        (
            "corn,28,1e39,6,7,8,9",
            Cause::Value,
            "rain_1: expected a finite number",
        ),
        (
            "corn,28.5,5,6,7,8,9",
            Cause::Value,
            "cutoff: expected one of 20, 28, got 28.5",
        ),
        (
            "soy,28,5,6,7,8,9",
            Cause::Value,
            "crop: expected one of corn, maize, wheat, got \"soy\"",
        ),
        (
            "corn,28,5,6,7,8,\"1,234\"",
            Cause::MixedDecimalMarks,
            r#"clay: "1,234" is ambiguous beside "1.125" on line 2"#,
        ),
        (
            "Source: our trial",
            Cause::RowWidth,
            "expected 7 cells like the header, got 1, starting with \"Source",
        ),
    ] {
        for (line_end, last) in [("\n", ""), ("\n", "\n"), ("\r\n", "\r\n"), ("\r", "\r")] {
            let table = format!("{CLEAN}\n{row}").replace('\n', line_end) + last;
            assert_refused(read(table), cause, &format!("record 3 (line 5): {words}"));
        }
    }
}

#[test]
fn a_total_is_not_taken_for_a_record() {
    let table = "site,rain_1,rain_2,heat_1,heat_2,clay\nnorth,1,2,3,4,5\nTotal:,1,2,3,4,5";
    assert_refused(
        read(table),
        Cause::SummaryRow,
        "(line 3): \"Total:\" marks a summary row",
    );
}

#[test]
fn a_total_under_any_label_is_noticed() {
    let table =
        |rows: &[&str]| format!("site,rain_1,rain_2,heat_1,heat_2,clay\n{}", rows.join("\n"));
    let records = [
        "a,1.25,0,20,NaN,300",
        "b,2.5,0,21,18,310",
        "c,0.13,0,25,19,335",
    ];
    for summary in [
        "Summe,3.88,0,66,37,945",
        "Moyenne,1.29,0,22,18.5,315",
        // Rain summed before it was rounded, a gap, and the others averaged.
        ",3.87,0,22,NaN,315",
    ] {
        assert_eq!(
            notices(&table(&[&records[..], &[summary]].concat())),
            [
                "record 4 (line 5) is read as a record, but holds the sums or means of the rows \
              above it; remove it if it is a summary"
            ]
        );
    }
    for ordinary in [
        [records[0]; 4],
        [records[0], records[1], records[2], "d,3.88,0,66,37,320"],
    ] {
        assert_eq!(notices(&table(&ordinary)), [""; 0]);
    }
}

#[test]
fn a_point_that_may_separate_thousands_is_noticed() {
    let table = "rain_1,rain_2,heat_1,heat_2,clay\n1,2,3,980,1.234";
    assert_eq!(
        notices(table),
        [
            "record 1 (line 2): clay: the point in \"1.234\" is read as a decimal mark; \
          if it separates thousands, save the table without such separators"
        ]
    );
    assert_eq!(notices(&table.replace("980", "9.8")), [""; 0]);
}

#[test]
fn an_open_quote_does_not_swallow_rows() {
    let table = edit("\n", ",note\n").replace("1234.5,", "1234.5,\"");
    assert_refused(
        read(table),
        Cause::OpenQuote,
        "record 1 (line 2): the cell that starts \"note\\ncorn",
    );
}

#[test]
fn a_mark_before_three_digits_needs_another_number_to_settle_it() {
    let read_clay = |separator: &str, clay: &str, later: &str| {
        let table =
            format!("rain_1|rain_2|heat_1|heat_2|clay\n1|2|3|4|\"{clay}\"\n1|2|3|4|\"{later}\"");
        let encoded = read(table.replace('|', separator))?;
        Ok(encoded.batch.array::<f32>("soil").unwrap()[[0, 0]])
    };
    for (separator, clay, later) in [
        (",", "1.234", "5"),
        (";", "1.234", "0.500"),
        (",", "1,234", "5,5"),
    ] {
        assert_eq!(read_clay(separator, clay, later).unwrap(), 1.234);
    }
    for (separator, clay) in [
        (";", "1.234"),
        ("\t", "1.234"),
        (";", "1,234"),
        (",", "1,234"),
    ] {
        assert_refused(
            read_clay(separator, clay, "5"),
            Cause::AmbiguousNumber,
            &format!("(line 2): clay: \"{clay}\" is ambiguous, as"),
        );
    }
    assert_refused(
        read_clay(";", "1.234", "5,5"),
        Cause::MixedDecimalMarks,
        "\"5,5\" is ambiguous beside \"1.234\"",
    );
    assert_refused(
        read_clay(";", "5,5", "1.234"),
        Cause::MixedDecimalMarks,
        "\"1.234\" is ambiguous beside \"5,5\"",
    );
}

#[test]
fn gaps_and_doubtful_defaults_are_reported() {
    assert_eq!(
        notices(&edit("28,5,6,7", ", ,6,")),
        [
            "2 empty weather cells read as NaN, first rain_1 in record 2 (line 3)",
            "1 empty cutoff value read as the default, first in record 2 (line 3)",
        ]
    );
    assert_eq!(
        notices(&edit("cutoff", "Cutoff week")),
        [
            r#"header (line 1): "Cutoff week" is passed over and cutoff takes its default; did you mean "cutoff"?"#
        ]
    );
    assert_eq!(
        notices(&format!(",cutoff,weather,,,,soil\n{}", edit("cutoff", ""))),
        ["header (line 2): cutoff is named above this row but not in it, so it takes its default"]
    );
}

#[test]
fn the_extension_gives_the_format() {
    assert_eq!(Format::from_path("a.b/FIELDS.TSV"), Some(Format::Table));
    assert_eq!(Format::from_path("fields.ndjson"), Some(Format::Json));
    assert_eq!(Format::from_path("fields.xlsx"), None);
}
