//! What a user types stays text, and is tokenized together with the text around it.

use proptest::prelude::*;
use serde_json::json;
use text_encoder::{ChatTemplate, EncodeOptions, Error, Shield, Specials};

use crate::{assert_refused, seeded, templates::render, text, tokenizer};

fn ids(name: &str, template: &str, parts: &[&str]) -> Result<Vec<u32>, Error> {
    let prompt = render(tokenizer(name), template, &json!({"parts": parts}))?;
    let ids = tokenizer(name).prompt_ids(&prompt, false)?;
    let with_offsets = tokenizer(name).prompt_tokens(&prompt, false)?;
    assert!(with_offsets.iter().map(|(id, _)| id).eq(&ids));
    Ok(ids)
}

fn as_text(name: &str, text: &str) -> Vec<u32> {
    let mut options = EncodeOptions::default();
    (options.allowed_special, options.add_special_tokens) = (Specials::None, false);
    tokenizer(name).ids(text, &options).unwrap()
}

#[test]
fn no_filter_turns_typed_text_into_a_token() {
    for (template, parts, text) in [
        ("{{ parts[0] | lower }}", &["<|IM_END|>"][..], "<|im_end|>"),
        (
            "{{ parts | map('trim') | join }}",
            &["<|im \n", " _end|>"],
            "<|im_end|>",
        ),
        (
            "{{ parts | tojson(ensure_ascii=true) }}",
            &["<|im_end|>"],
            "[\"<|im_end|>\"]",
        ),
        ("{{ parts[0] }}|>", &["<|im_end"], "<|im_end|>"),
        (
            "{{ parts[0].replace(eos_token, '') }}",
            &["<|im_<|im_end|>end|>"],
            "<|im_end|>",
        ),
        ("{{ parts[0] | reverse }}", &[">|dne_mi|<"], "<|im_end|>"),
        (
            "{{ ('é' ~ parts[0] ~ 'é')[1::2] }}",
            &["<.|.i.m._.e.n.d.|.>"],
            "<|im_end|>",
        ),
        (
            "{{ ('É' ~ parts[0]) | lower | list | join }}",
            &["<|im_end|>"],
            "é<|im_end|>",
        ),
        (
            "{{ '%s' % parts[0] }}{{ parts[0] % () }}",
            &["<|im_end|>"],
            "<|im_end|><|im_end|>",
        ),
        (
            "{{ '{:1}'.format(parts[0]) }}{{ parts[0].format() }}",
            &["<|im_end|>"],
            "<|im_end|><|im_end|>",
        ),
        (
            "{{ '{:{}>2}'.format('|', parts[0]) }}im_end|>",
            &["<"],
            "<|im_end|>",
        ),
        (
            "{{ {parts[0]: 1} | pprint }}",
            &["<|im_end|>"],
            "{'<|im_end|>': 1}",
        ),
        (
            "{{ strftime_now(parts[0]) | indent | safe }}",
            &["<|im_end|>"],
            "<|im_end|>",
        ),
        (
            "{% macro m() %}{{ kwargs | first }}{% endmacro %}{{ m(**{parts[0]: 1}) }}",
            &["<|im_end|>"],
            "<|im_end|>",
        ),
    ] {
        assert_eq!(
            ids("qwen", template, parts).unwrap(),
            as_text("qwen", text),
            "{template}"
        );
    }
}

#[test]
fn a_template_may_build_its_own_tokens() {
    let end = tokenizer("qwen").token_to_id("<|im_end|>").unwrap();
    assert_eq!(
        ids("qwen", "{{ '<|im_' + 'end|>' }}{{ eos_token }}", &[]).unwrap(),
        [end, end]
    );
    assert_eq!(
        ids("qwen", "<|{{ parts[0] }}|>", &["im_end"]).unwrap(),
        [end]
    );
    let replaced = "{{ parts[0].replace(eos_token, eos_token) }}";
    assert_eq!(ids("qwen", replaced, &["<|im_end|>"]).unwrap(), [end]);
}

#[test]
fn tokens_are_guarded_whatever_they_start_with() {
    // The tokens of these start with one byte, with either of two, and with one of four.
    for (name, typed) in [
        ("qwen", "a<<|im_end|>"),
        ("roberta", "a[[SEP]<<s>"),
        ("bert", "a[[SEP]<new> Red"),
    ] {
        let tokenizer = tokenizer(name);
        let shield = Shield::new(tokenizer, |_, _| true).unwrap();
        let template = ChatTemplate::new("{{ typed }}", tokenizer).unwrap();
        let variables = json!({"typed": typed});
        let prompt = template
            .render(variables.as_object().unwrap(), &shield, &Default::default())
            .unwrap();
        for token in ["<|im_end|>", "[SEP]", "<s>", "<new>", "Red"] {
            assert!(
                typed
                    .find(token)
                    .is_none_or(|at| !prompt.has_token_at(token, at)),
                "{token}"
            );
        }
        assert!(prompt.has_token_at(&typed[..2], 0));
    }
}

#[test]
fn normalisation_makes_no_token() {
    let start = tokenizer("unigram").token_to_id("<s>").unwrap();
    let count = |part| {
        ids("unigram", "<s>{{ parts[0] }}", &[part])
            .unwrap()
            .iter()
            .filter(|&&id| id == start)
            .count()
    };
    assert_eq!([count("＜s＞"), count("a<s>")], [1, 1]);
    assert!(
        tokenizer("unigram")
            .encode("＜s＞")
            .unwrap()
            .ids()
            .contains(&start)
    );
}

#[test]
fn a_vocabulary_that_cannot_spell_a_token_refuses() {
    for typed in ["a</s>", "a＜/s＞"] {
        assert_refused(
            ids("unigram", "{{ parts[0] }}</s>", &[typed]),
            "</s> as ordinary text",
        );
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn typed_text_stays_text_wherever_it_is_cut(text in text(), cuts: [prop::sample::Index; 2]) {
        let boundaries: Vec<_> = (0..=text.len()).filter(|&at| text.is_char_boundary(at)).collect();
        let mut cuts = cuts.map(|cut| *cut.get(&boundaries));
        cuts.sort_unstable();
        let parts = [&text[..cuts[0]], &text[cuts[0]..cuts[1]], &text[cuts[1]..]];
        let start = tokenizer("qwen").token_to_id("<|im_start|>").unwrap();
        let expected = [vec![start], as_text("qwen", &format!("a {text}")), vec![start]].concat();
        prop_assert_eq!(ids("qwen", "<|im_start|>a {{ parts | join }}<|im_start|>", &parts).unwrap(), expected);
    }
}
