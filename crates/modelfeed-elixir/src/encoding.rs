//! `Modelfeed.Encoding`: making, padding and truncating one.

use modelfeed::encoding::{self as core, ByteOffset, Padding, Token};
use rustler::{Env, NifResult, Resource, Term};

use crate::{
    argument::{FromTerm, argument},
    error::refuse,
    handle::Handle,
    keywords::Keywords,
};

pub(crate) struct Encoding(pub core::Encoding);

#[rustler::resource_impl]
impl Resource for Encoding {}

impl Handle for Encoding {
    const MODULE: &str = "Modelfeed.Encoding";

    fn bytes(&self) -> usize {
        const OF_TOKEN: usize = 64;
        self.0.windows().map(|it| it.len() * OF_TOKEN).sum()
    }
}

pub(crate) fn this(term: Term<'_>) -> NifResult<&core::Encoding> {
    Ok(&argument::<&Encoding>("encoding", term)?.0)
}

impl FromTerm<'_> for Token {
    fn expected() -> String {
        "an {id, token, {start, stop}, word_id} tuple".into()
    }

    fn from_term(term: Term) -> Option<Self> {
        let (id, text, (start, stop), word) = term.decode().ok()?;
        Some(Self {
            id,
            text,
            offsets: ByteOffset(start)..ByteOffset(stop),
            word,
        })
    }
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_new<'a>(env: Env<'a>, tokens: Term) -> NifResult<Term<'a>> {
    let tokens: Vec<Token> = argument("tokens", tokens)?;
    Ok(Encoding(tokens.into_iter().collect()).into_term(env))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_pad<'a>(env: Env<'a>, encoding: Term, length: Term, opts: Term) -> NifResult<Term<'a>> {
    let (mut padding, mut opts) = (Padding::default(), Keywords::new(opts)?);
    opts.set("direction", &mut padding.side)?;
    opts.set("pad_id", &mut padding.id)?;
    opts.set("pad_type_id", &mut padding.type_id)?;
    opts.set("pad_token", &mut padding.text)?;
    opts.finish()?;
    let mut padded = this(encoding)?.clone();
    (padded.pad(argument("length", length)?, &padding))
        .map_err(|error| refuse(error.kind(), error))?;
    Ok(Encoding(padded).into_term(env))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_truncate<'a>(
    env: Env<'a>,
    encoding: Term,
    max_length: Term,
    opts: Term,
) -> NifResult<Term<'a>> {
    let mut opts = Keywords::new(opts)?;
    let stride = opts.take("stride")?.unwrap_or_default();
    let side = opts.take("direction")?.unwrap_or_default();
    opts.finish()?;
    let mut cut = this(encoding)?.clone();
    (cut.truncate(argument("max_length", max_length)?, stride, side))
        .map_err(|error| refuse(error.kind(), error))?;
    Ok(Encoding(cut).into_term(env))
}
