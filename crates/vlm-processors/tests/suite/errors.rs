//! A program can tell whose fault an error is, which request it is about, and what caused it.

use std::{error::Error as _, io, iter};

use serde_json::{Value, json};
use vlm_processors::{Error, ErrorKind, ImageSource, Media, MediaSource, Part, Request};

use crate::{assert_refused, processor, request};

fn render(template: &str, messages: Value) -> Result<String, Error> {
    let processor = processor("qwen2-vl", |_| ()).with_template(template)?;
    processor.render(&request(json!({"messages": messages})))
}

#[test]
fn a_template_that_raises_blames_the_caller_and_a_broken_one_the_model() {
    for (template, kind) in [
        ("{{ raise_exception('No') }}", ErrorKind::Request),
        ("{{ missing.key }}", ErrorKind::Model),
        ("{% if %}", ErrorKind::Model),
    ] {
        let error = render(template, json!([{"role": "user", "content": "a"}])).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
    }
}

#[test]
fn a_failure_on_one_part_of_a_chat_names_that_part() {
    let template = "{% for m in messages %}{{ m.content[0].type }}{{ m.name.upper() if m.name }}\
        {% for p in m.content %}{{ 'S' + p.text if m.role == 'system' else p.text or '<|image_pad|>' }}\
        {% endfor %}{% endfor %}";
    let user = json!({"role": "user", "content": "a"});
    for (message, place, cause) in [
        (
            json!({"role": "user", "content": []}),
            "messages[1]",
            "its content is empty",
        ),
        (
            json!({"role": "system", "content": [{"type": "image"}]}),
            "messages[1].content[0]",
            "image in a system turn",
        ),
        (
            json!({"role": "user", "content": "a", "name": 7}),
            "messages[1]",
            "upper",
        ),
    ] {
        let error = render(template, json!([user, message, user])).unwrap_err();
        assert!(
            matches!(&error, Error::Unrenderable { at, .. } if at == place),
            "{error}"
        );
        assert!(error.source().is_some());
        assert_refused(Err::<(), _>(error), ErrorKind::Request, &[cause]);
    }
}

#[test]
fn a_lone_surrogate_is_named_with_its_place() {
    let chat = |text| format!(r#"{{"messages": [{{"role": "user", "content": "{text}"}}]}}"#);
    let batch = format!(
        "[{}, {}]",
        chat(r"\ud83d\ude00 \\ud83d"),
        chat(r"Cut \ud83d")
    );
    let error = Request::from_json(batch).unwrap_err();
    assert_eq!(error.index(), Some(1));
    assert_refused(
        Err::<(), _>(error),
        ErrorKind::Request,
        &["messages[0].content", r"surrogate \ud83d"],
    );
}

#[derive(Debug)]
struct Failing(io::ErrorKind);

impl MediaSource for Failing {
    fn resolve(&self, _: &str, _: u64) -> io::Result<Media> {
        Err(self.0.into())
    }
}

#[test]
fn a_source_decides_the_kind_and_stays_the_cause() {
    let named = Part::image(ImageSource::Named("cat.jpg".into()));
    let batch = [Request::user([Part::text("a")]), Request::user([named])];
    for (failure, kind) in [
        (io::ErrorKind::NotFound, ErrorKind::Media),
        (io::ErrorKind::TimedOut, ErrorKind::Network),
        (
            io::ErrorKind::FileTooLarge,
            ErrorKind::Limit("max_image_bytes"),
        ),
    ] {
        let processor = processor("qwen2-vl", |_| ()).with_media(Failing(failure));
        let error = processor.plan(&batch).unwrap_err();
        assert_eq!((error.kind(), error.index()), (kind, Some(1)));
        let last = iter::successors(error.source(), |&cause| cause.source()).last();
        let cause = last.and_then(|it| it.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(failure));
    }
}

#[test]
fn a_planned_row_can_cross_catch_unwind() {
    let plan = processor("gemma-3", |_| ()).plan(&[Request::user([Part::text("a")])]);
    let row = plan.unwrap().rows()[0].clone();
    assert_eq!(std::panic::catch_unwind(|| row.len()).unwrap(), row.len());
}
