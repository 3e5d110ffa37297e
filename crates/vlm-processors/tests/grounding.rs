//! Qwen-VL's markup reads back as it was written, and what is malformed is refused.

use proptest::{prelude::*, test_runner::RngSeed};
use vlm_processors::{
    geometry::{Point, Rect, Size},
    grounding::{Phrase, Region, parse},
};

const PICTURE: Size = Size::new(2000, 500);

#[test]
fn places_belong_to_the_phrase_just_before_them() {
    let answer = "<ref>猫</ref><box>(0,0),(1000,1000)</box> <box>(1, 2), (3,4)</box> and <quad>(1,2),(3,2),(3,4),(1,4)</quad>";
    let boxes = [
        Rect::new(0.0, 0.0, 2000.0, 500.0),
        Rect::new(2.0, 1.0, 6.0, 2.0),
    ];
    let corners = [(2.0, 1.0), (6.0, 1.0), (6.0, 2.0), (2.0, 2.0)].map(|(x, y)| Point::new(x, y));
    let expected = [
        Phrase {
            label: Some("猫".into()),
            regions: boxes.map(Region::Box).into(),
        },
        Phrase {
            label: None,
            regions: vec![Region::Quad(corners)],
        },
    ];
    assert_eq!(parse(answer, PICTURE).unwrap(), expected);
}

#[test]
fn malformed_markup_is_refused() {
    for (text, words) in [
        ("ab<box>(1,2),(3,", "<box> at byte 2 has no matching tag"),
        ("<ref>a<box>", "<ref> at byte 0"),
        ("a</ref>", "</ref> at byte 1"),
        ("<box>(1,2)</box>", "not 2 points"),
        ("<box>(1,2),(3,1001)</box>", "1001"),
        ("<quad>(1,2),(3,4)</quad>", "not 4 points"),
    ] {
        let message = parse(text, PICTURE).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let outside = Phrase {
        label: None,
        regions: vec![Region::Box(Rect::new(0.0, 0.0, 10.0, 600.0))],
    };
    assert!(
        outside
            .to_markup(PICTURE)
            .unwrap_err()
            .to_string()
            .contains("(10, 600) is outside")
    );
    let tagged = Phrase {
        label: Some("a</ref>".into()),
        regions: Vec::new(),
    };
    assert!(
        tagged
            .to_markup(PICTURE)
            .unwrap_err()
            .to_string()
            .contains("holds a grounding tag")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn markup_survives_the_trip_through_pixels(width in 1..9000u32, height in 1..9000u32, [a, b, c, d] in prop::array::uniform4(0..=1000)) {
        let size = Size::new(width, height);
        let markup = format!("<ref>it</ref><box>({a},{b}),({c},{d})</box><quad>({a},{b}),({c},{b}),({c},{d}),({a},{d})</quad>");
        prop_assert_eq!(parse(&markup, size).unwrap()[0].to_markup(size).unwrap(), markup);
    }
}
