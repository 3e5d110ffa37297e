//! `Modelfeed.PostProcessor`.

use modelfeed::{
    ErrorKind,
    text::postproc::{self, Bert, ByteLevel, Roberta, SpecialToken, Template},
};
use rustler::{Binary, Env, NifResult, Resource, Term};

use crate::{
    argument::{OneOrPair, argument},
    encoding::Encoding,
    error::{argument_error, refuse},
    handle::Handle,
    keywords::Keywords,
    on_large_stack,
};

pub(crate) struct PostProcessor(pub postproc::PostProcessor);

#[rustler::resource_impl]
impl Resource for PostProcessor {}

impl Handle for PostProcessor {
    const MODULE: &str = "Modelfeed.PostProcessor";
}

fn this(term: Term<'_>) -> NifResult<&postproc::PostProcessor> {
    Ok(&argument::<&PostProcessor>("post_processor", term)?.0)
}

fn token(name: &str, term: Term) -> NifResult<SpecialToken> {
    argument::<(&str, u32)>(name, term).map(Into::into)
}

fn json(processor: &postproc::PostProcessor) -> String {
    serde_json::to_string(processor).expect("the settings are plain data")
}

#[rustler::nif]
fn post_processor_bert<'a>(env: Env<'a>, sep: Term, cls: Term) -> NifResult<Term<'a>> {
    let (sep, cls) = (token("sep", sep)?, token("cls", cls)?);
    Ok(PostProcessor(Bert { sep, cls }.into()).into_term(env))
}

#[rustler::nif]
fn post_processor_roberta<'a>(
    env: Env<'a>,
    sep: Term,
    cls: Term,
    opts: Term,
) -> NifResult<Term<'a>> {
    let mut roberta = Roberta {
        sep: token("sep", sep)?,
        cls: token("cls", cls)?,
        ..Roberta::default()
    };
    let mut opts = Keywords::new(opts)?;
    opts.set("trim_offsets", &mut roberta.trim_offsets)?;
    opts.set("add_prefix_space", &mut roberta.add_prefix_space)?;
    opts.finish()?;
    Ok(PostProcessor(roberta.into()).into_term(env))
}

#[rustler::nif]
fn post_processor_byte_level<'a>(env: Env<'a>, opts: Term) -> NifResult<Term<'a>> {
    let (mut byte_level, mut opts) = (ByteLevel::default(), Keywords::new(opts)?);
    opts.set("trim_offsets", &mut byte_level.trim_offsets)?;
    opts.finish()?;
    Ok(PostProcessor(byte_level.into()).into_term(env))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn post_processor_template<'a>(env: Env<'a>, opts: Term) -> NifResult<Term<'a>> {
    let mut opts = Keywords::new(opts)?;
    let (single, pair) = (opts.take("single")?.unwrap_or("$A"), opts.take("pair")?);
    let tokens: Vec<(&str, u32)> = opts.take("special_tokens")?.unwrap_or_default();
    opts.finish()?;
    let template = Template::new(single, pair, tokens).map_err(argument_error)?;
    Ok(PostProcessor(template.into()).into_term(env))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn post_processor_sequence<'a>(env: Env<'a>, steps: Term) -> NifResult<Term<'a>> {
    let steps: Vec<&PostProcessor> = argument("post_processors", steps)?;
    on_large_stack(|| {
        let sequence = postproc::PostProcessor::sequence(steps.iter().map(|it| it.0.clone()));
        // What JSON can hold is shallow enough for any stack.
        let sequence = serde_json::from_str(&json(&sequence))
            .map_err(|_| argument_error("the sequences are nested too deep for tokenizer.json"))?;
        Ok(PostProcessor(sequence).into_term(env))
    })
}

#[rustler::nif(schedule = "DirtyCpu")]
fn post_processor_from_json<'a>(env: Env<'a>, json: Term) -> NifResult<Term<'a>> {
    let json: Binary = argument("json", json)?;
    let processor = on_large_stack(|| serde_json::from_slice(&json)).map_err(|error| {
        refuse(
            ErrorKind::Model,
            format_args!("not a post-processor's JSON: {error}"),
        )
    })?;
    Ok(PostProcessor(processor).into_ok(env))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn post_processor_to_json(processor: Term) -> NifResult<String> {
    this(processor).map(json)
}

#[rustler::nif]
fn post_processor_type(processor: Term) -> NifResult<String> {
    Ok(this(processor)?.kind().to_string())
}

#[rustler::nif]
fn post_processor_added_tokens(processor: Term, is_pair: Term) -> NifResult<usize> {
    Ok(this(processor)?.added_tokens(argument("pair?", is_pair)?))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn post_processor_process<'a>(
    env: Env<'a>,
    processor: Term,
    input: Term,
    opts: Term,
) -> NifResult<Term<'a>> {
    let OneOrPair::<&Encoding>(first, second) = argument("input", input)?;
    let mut opts = Keywords::new(opts)?;
    let add_special_tokens = opts.take("add_special_tokens")?.unwrap_or(true);
    opts.finish()?;
    let (first, second) = (first.0.clone(), second.map(|it| it.0.clone()));
    let processed = (this(processor)?.process(first, second, add_special_tokens))
        .map_err(|error| refuse(error.kind(), error))?;
    Ok(Encoding(processed).into_ok(env))
}
