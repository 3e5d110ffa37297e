//! `Modelfeed.Tokenizer`.

use std::path::PathBuf;

use modelfeed::{
    ErrorKind,
    text::{self, DecodeOptions, EncodeOptions, Truncation, TruncationStrategy},
};
use rustler::{Atom, Binary, Env, NifResult, Resource, Term, types::atom};

use crate::{
    argument::{FromTerm, OneOrPair, argument, atom_name},
    encoding::Encoding,
    error::{argument_error, of_text, refuse},
    handle::Handle,
    keywords::Keywords,
    on_large_stack,
    post_processor::PostProcessor,
    value,
};

pub(crate) struct Tokenizer(pub text::Tokenizer);

#[rustler::resource_impl]
impl Resource for Tokenizer {}

impl Handle for Tokenizer {
    const MODULE: &str = "Modelfeed.Tokenizer";
}

fn this(term: Term<'_>) -> NifResult<&text::Tokenizer> {
    Ok(&argument::<&Tokenizer>("tokenizer", term)?.0)
}

#[rustler::nif(schedule = "DirtyCpu")]
fn tokenizer_from_folder<'a>(env: Env<'a>, folder: Term) -> NifResult<Term<'a>> {
    let folder: PathBuf = argument("folder", folder)?;
    let tokenizer = on_large_stack(|| text::Tokenizer::from_path(folder)).map_err(of_text)?;
    Ok(Tokenizer(tokenizer).into_ok(env))
}

#[rustler::nif]
fn tokenizer_post_processor<'a>(env: Env<'a>, tokenizer: Term) -> NifResult<Option<Term<'a>>> {
    let processor = this(tokenizer)?.post_processor().cloned();
    Ok(processor.map(|it| PostProcessor(it).into_term(env)))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn tokenizer_with_post_processor<'a>(
    env: Env<'a>,
    tokenizer: Term,
    processor: Term,
) -> NifResult<Term<'a>> {
    let processor: Option<&PostProcessor> = argument("post_processor", processor)?;
    let tokenizer = this(tokenizer)?.with_post_processor(processor.map(|it| it.0.clone()));
    Ok(Tokenizer(tokenizer.map_err(argument_error)?).into_term(env))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn tokenizer_encode<'a>(
    env: Env<'a>,
    tokenizer: Term,
    input: Term,
    opts: Term,
) -> NifResult<Term<'a>> {
    let (tokenizer, options) = (this(tokenizer)?, encode_options(opts)?);
    let OneOrPair(first, second) = argument("input", input)?;
    let first = text("the text", first)?;
    let second = second.map(|it| text("the second text", it)).transpose()?;
    let encoding = on_large_stack(|| tokenizer.encode_with(first, second, &options));
    Ok(Encoding(encoding.map_err(of_text)?).into_ok(env))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn tokenizer_decode(tokenizer: Term, ids: Term, opts: Term) -> NifResult<(Atom, String)> {
    let (mut options, mut opts) = (DecodeOptions::default(), Keywords::new(opts)?);
    options.skip_special_tokens = opts.take("skip_special_tokens")?.unwrap_or(true);
    opts.finish()?;
    let text = this(tokenizer)?.decode_with(&argument::<Vec<_>>("ids", ids)?, &options);
    Ok((atom::ok(), text.map_err(of_text)?))
}

#[rustler::nif]
fn tokenizer_token_to_id(tokenizer: Term, token: Term) -> NifResult<Option<u32>> {
    Ok(this(tokenizer)?.token_to_id(argument("token", token)?))
}

#[rustler::nif]
fn tokenizer_id_to_token(tokenizer: Term, id: Term) -> NifResult<Option<String>> {
    Ok(this(tokenizer)?.id_to_token(argument("id", id)?))
}

#[rustler::nif]
fn tokenizer_vocab_size(tokenizer: Term) -> NifResult<usize> {
    Ok(this(tokenizer)?.vocab_size())
}

fn text<'a>(name: &str, binary: Binary<'a>) -> NifResult<&'a str> {
    value::text(binary)
        .map_err(|fault| refuse(ErrorKind::Request, format_args!("{name} {}", fault.problem)))
}

fn encode_options(opts: Term) -> NifResult<EncodeOptions> {
    let (mut options, mut opts) = (EncodeOptions::default(), Keywords::new(opts)?);
    opts.set("add_special_tokens", &mut options.add_special_tokens)?;
    opts.set("allowed_special", &mut options.allowed_special)?;
    opts.set("overflowing", &mut options.overflowing)?;
    let mut truncation = Truncation::new(0);
    opts.set("stride", &mut truncation.stride)?;
    opts.set("strategy", &mut truncation.strategy)?;
    opts.set("direction", &mut truncation.side)?;
    options.truncation = opts.take("max_length")?.map(|max_length| Truncation {
        max_length,
        ..truncation
    });
    opts.finish()?;
    Ok(options)
}

impl FromTerm<'_> for TruncationStrategy {
    fn expected() -> String {
        ":longest_first, :only_first or :only_second".into()
    }

    fn from_term(term: Term) -> Option<Self> {
        match atom_name(term)?.as_str() {
            "longest_first" => Some(Self::LongestFirst),
            "only_first" => Some(Self::OnlyFirst),
            "only_second" => Some(Self::OnlySecond),
            _ => None,
        }
    }
}
