//! Requests: every documented form reads alike, and nothing in one is dropped silently.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use vlm_processors::{Batch, Error, ErrorKind, Limits, Part, Request, Specials, geometry::Size};

use crate::{assert_refused, edited, fixture, picture, processor, request, values};

fn encode(model: &str, request: &Value) -> Result<Batch, Error> {
    processor(model, |_| ()).encode(&Request::from_json(request.to_string())?)
}

fn user(content: Value) -> Value {
    json!({"messages": [{"role": "user", "content": content}]})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image() -> Value {
    json!({"type": "image", "path": "wide.png"})
}

#[test]
fn every_way_to_give_an_image_is_the_same() {
    let base64 = BASE64_STANDARD.encode(fs::read(fixture("pictures/wide.png")).unwrap());
    let data = format!("data:image/png;base64,{base64}");
    let expected = encode("qwen2-vl", &user(json!([image()]))).unwrap();
    for part in [
        json!({"type": "image", "image": "wide.png", "text": null}),
        json!({"type": "image", "url": format!("file://{}", fixture("pictures/wide.png").canonicalize().unwrap().display())}),
        json!({"type": "image", "base64": format!("{}\r\n{}", &base64[..76], &base64[76..])}),
        json!({"type": "image", "url": data}),
        json!({"type": "image_url", "image_url": data}),
        json!({"type": "input_image", "image_url": data}),
        json!({"type": "image", "value": "wide.png"}),
        json!({"type": "image", "path": "wide.png", "bytes": 1234}),
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": base64}}),
        json!({"type": "image", "source": {"type": "url", "url": "wide.png"}}),
        json!({"type": "image_url", "image_url": {"url": data, "detail": "auto"}}),
    ] {
        assert_eq!(encode("qwen2-vl", &user(json!([part]))).unwrap(), expected);
    }
}

#[test]
fn string_content_is_one_part_and_other_keys_are_passed_over() {
    let saved = "\u{feff}{\r\n\"model\": \"x\", \"tools\": null,\r\n\r\n\"messages\": [{\"role\": \"user\", \"content\": \"Hi\"}]}\r\n";
    let found = processor("llava-next", |_| ())
        .encode(&Request::from_json(saved).unwrap())
        .unwrap();
    assert_eq!(
        found,
        encode("llava-next", &user(json!([text("Hi")]))).unwrap()
    );
}

#[test]
fn only_the_tokens_allowed_count() {
    let processor = processor("qwen2-vl", |options| {
        options.allow_special = Specials::only(["<|video_pad|>"])
    });
    let typed = "<|video_pad|><|endoftext|>";
    let chat = json!({"messages": [{"role": typed, "content": typed}], "tools": [{typed: typed}]});
    let ids = values(&processor.encode(&[request(chat)]).unwrap(), "input_ids");
    let count = |token| {
        ids.iter()
            .filter(|&&id| Some(id as u32) == processor.tokenizer().token_to_id(token))
            .count()
    };
    assert_eq!([count("<|video_pad|>"), count("<|endoftext|>")], [4, 0]);

    let open = crate::processor("qwen2-vl", |options| options.allow_special = Specials::All);
    assert_refused(
        open.encode(&[request(user("<|image_pad|>".into()))]),
        ErrorKind::Request,
        &["1 image placeholders but 0 images"],
    );
}

#[test]
fn malformed_requests_are_refused_with_the_place() {
    let cases = [
        (json!([]), &["no requests"][..]),
        (json!("Hi"), &["the request must be an object"]),
        (json!({"prompt": "Hi"}), &["messages is missing"]),
        (json!({"messages": []}), &["messages is empty"]),
        (
            json!({"messages": [{"content": "Hi"}]}),
            &["messages[0].role"],
        ),
        (
            json!({"messages": [{"role": "user"}], "chat_template_kwargs": {"tools": []}}),
            &["chat_template_kwargs.tools"],
        ),
        (
            json!({"messages": [{"role": "user"}], "continue_final_message": true}),
            &["needs text"],
        ),
        (
            json!([user("Hi".into()), user(7.into())]),
            &["request [1]", "messages[0].content must be", "7"],
        ),
        (
            user(json!([text("a"), {"type": "hologram"}])),
            &["content[1].type", "hologram"],
        ),
        (
            user(json!([{"type": "video", "path": "a.mp4", "url": "b.mp4"}])),
            &["content[0].url is a second video beside path"],
        ),
        (
            user(json!([{"type": "input_audio"}])),
            &["\"input_audio\" is not supported"],
        ),
        (
            user(json!([{"type": "text", "text": null}])),
            &["content[0].text"],
        ),
        (
            user(json!([{"type": "text", "text": "a", "image": "wide.png"}])),
            &["content[0].image would be lost"],
        ),
        (
            user(json!([{"type": "image", "path": "a", "url": "b"}])),
            &["second image"],
        ),
        (user(json!([{"type": "image"}])), &["image [0]", "no image"]),
        (
            user(json!([{"type": "image", "base64": "%%"}])),
            &["base64"],
        ),
        (
            user(json!([{"type": "image", "path": "wide.png", "max_pixels": 0}])),
            &["max_pixels of image [0]"],
        ),
    ];
    for (request, words) in cases {
        assert_refused(encode("qwen2-vl", &request), ErrorKind::Request, words);
    }
    for (part, words) in [
        (
            json!({"type": "image", "base64": "SGVsbG8="}),
            &["image [0]", "Hello"][..],
        ),
        (
            json!({"type": "image", "path": "nowhere.png"}),
            &["nowhere.png"],
        ),
    ] {
        assert_refused(
            encode("qwen2-vl", &user(json!([part]))),
            ErrorKind::Media,
            words,
        );
    }
    assert_refused(
        Request::from_json("{\n\"messages\": [,]}"),
        ErrorKind::Request,
        &["line 2 column 14"],
    );
    let thin = Request::user([Part::image(Size::new(2010, 10))]);
    assert_refused(
        processor("qwen2-vl", |_| ()).plan(&[thin]),
        ErrorKind::Media,
        &["aspect ratio of 2010x10"],
    );
}

#[test]
fn what_the_template_leaves_out_is_refused_with_its_index() {
    let after_hello = |role: &str, content: Value| json!({"messages": [{"role": "user", "content": [image(), text("a")]}, {"role": role, "content": content}]});
    let cases = [
        (
            "granite-4",
            after_hello("narrator", "a".into()),
            "message at messages[1] (role \"narrator\")",
        ),
        (
            "granite-4",
            after_hello("narrator", "".into()),
            "message at messages[1]",
        ),
        (
            "granite-4",
            after_hello("narrator", json!([image()])),
            "image at messages[1].content[0]",
        ),
        (
            "llava-next",
            after_hello("assistant", json!([text("a"), text("a")])),
            "text at messages[1].content[1]",
        ),
        (
            "llava-next",
            after_hello("assistant", json!([text("a"), image()])),
            "image at messages[1].content[1]",
        ),
        (
            "llava-next",
            after_hello("narrator", "a".into()),
            "No role called narrator",
        ),
    ];
    for (model, request, words) in cases {
        assert_refused(encode(model, &request), ErrorKind::Request, &[words]);
    }
}

#[test]
fn markers_locate_the_words_around_an_empty_turn() {
    let template = "{% for m in messages %}{{ m.role }}: {% for p in m.content %}\
        {% if m.role == 'user' %}{{ p.text }} {% else %}\
        {% generation %}{{ p.text }}{% endgeneration %} {% endif %}{% endfor %}{% endfor %}";
    let learning = processor("qwen2-vl", |options| options.labels = true);
    let learning = learning.with_template(template).unwrap();
    let turns = [
        ("user", "Hi"),
        ("assistant", ""),
        ("user", "Again"),
        ("assistant", "ok"),
    ];
    let messages = turns.map(|(role, content)| json!({"role": role, "content": content}));
    let batch = learning.encode(&[request(json!({"messages": messages}))]);
    let labels = crate::values(&batch.unwrap(), "labels");
    let learnt: Vec<u32> = labels.into_iter().flat_map(u32::try_from).collect();
    assert_eq!(learning.tokenizer().decode(&learnt).unwrap().trim(), "ok");
}

#[test]
fn labels_need_an_assistant_that_can_be_found() {
    let learning = processor("qwen2-vl", |options| options.labels = true);
    assert_refused(
        learning.encode(&[request(user("Hi".into()))]),
        ErrorKind::Request,
        &["nothing to learn", "assistant"],
    );

    let twice = "{% for m in messages %}{{ m.content[0].text }}<|im_end|>{{ m.content[0].text }}{% endfor %}";
    let echoing = edited(
        "qwen2-vl",
        json!({"chat_template.json": {"chat_template": twice}}),
    )
    .unwrap();
    let chat = request(
        json!({"messages": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]}),
    );
    assert_refused(
        echoing
            .with_options(learning.options().clone())
            .unwrap()
            .encode(&[chat]),
        ErrorKind::Request,
        &["messages[1]", "generation"],
    );
}

#[test]
fn each_limit_refuses_and_says_how_to_raise_it() {
    let chat = [request(user(
        json!([image(), {"type": "image", "path": "large.jpg"}, text("What is this?")]),
    ))];
    for (name, limit) in [
        ("max_image_pixels", 4000),
        ("max_image_side", 50),
        ("max_image_bytes", 100),
        ("max_scans", 0),
        ("max_images", 1),
        ("max_text_bytes", 12),
        ("max_output_bytes", 50_000),
    ] {
        let processor = processor("qwen2-vl", |options| {
            options.limits.set(name, limit).unwrap()
        });
        assert_refused(
            processor.encode(&chat),
            ErrorKind::Limit(name),
            &[&format!("limit of {limit}"), &format!("raise {name}")],
        );
    }
    assert_refused(
        Limits::default().set("max_cats", 9),
        ErrorKind::Option,
        &["max_cats", "max_images"],
    );
    let sliver = Request::user([Part::image(Size::new(1, 1_000_000))]);
    assert_refused(
        processor("llava-1.5", |_| ()).plan(&[sliver]),
        ErrorKind::Limit("max_image_pixels"),
        &["32x32000000", "raise max_image_pixels"],
    );
    let padded = processor("llava-1.5", |options| options.pad_to = Some(usize::MAX));
    assert_refused(
        padded.encode(&chat),
        ErrorKind::Limit("max_output_bytes"),
        &["raise max_output_bytes"],
    );
}

#[test]
fn the_size_between_two_passes_counts_as_pixels() {
    // Stretched to a tile's width before its height shrinks, this would take minutes.
    let sliver = [Request::user([Part::image(Size::new(1, 200_000_000))])];
    let processor = processor("llava-next", |options| {
        options.limits.image.max_image_side = u64::MAX
    });
    assert_refused(
        processor.plan(&sliver),
        ErrorKind::Limit("max_image_pixels"),
        &["x200000000", "raise max_image_pixels"],
    );
}

#[test]
fn the_limit_on_a_side_holds_for_decoded_images_and_sizes() {
    let processor = processor("qwen2-vl", |options| {
        options.limits.image.max_image_side = 50
    });
    for (width, is_refused) in [(50, false), (51, true)] {
        let size = Size::new(width, 20);
        for part in [Part::image(size), picture(size)] {
            let kind = processor
                .plan(&[Request::user([part])])
                .err()
                .map(|it| it.kind());
            assert_eq!(
                kind,
                is_refused.then_some(ErrorKind::Limit("max_image_side"))
            );
        }
    }
}

#[test]
fn a_row_gives_what_its_request_gives() {
    let system = json!({"role": "system", "content": "Be kind."});
    let question = json!({"role": "user", "content": [image(), text("What?")]});
    let expected = encode("qwen2-vl", &json!({"messages": [system, question]})).unwrap();
    for row in [
        json!({"system": "Be kind.", "image": "wide.png", "messages": [{"role": "user", "content": "What?"}]}),
        json!({"system": [text("Be kind.")], "images": ["wide.png"], "messages": [question]}),
        json!({"images": ["wide.png"], "conversations": [system, {"from": "human", "value": "<image>\nWhat?"}]}),
    ] {
        assert_eq!(encode("qwen2-vl", &row).unwrap(), expected);
    }
}

#[test]
fn another_template_is_checked_afresh() {
    let (own, chat) = (processor("qwen2-vl", |_| ()), request(user("Hi".into())));
    assert!(own.render(&chat).is_ok());
    let other = own.with_template("{{ greeting }}").unwrap();
    assert_eq!(
        other.template().unwrap().variables(),
        ["greeting".into()].into()
    );
    assert_refused(
        other.render(&chat),
        ErrorKind::Request,
        &["leaves out the message"],
    );
}
