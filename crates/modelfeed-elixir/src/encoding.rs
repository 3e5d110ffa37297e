//! `Modelfeed.Encoding`.

use std::ops::Range;

use modelfeed::encoding::{self as core, ByteOffset, Padding, Token};
use rustler::{Encoder, Env, NewBinary, NifResult, NifUnitEnum, Resource, Term};

use crate::{
    argument::{FromTerm, argument},
    error::refuse,
    handle::Handle,
    keywords::Keywords,
};

type Span = (usize, usize);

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

fn this(term: Term<'_>) -> NifResult<&core::Encoding> {
    Ok(&argument::<&Encoding>("encoding", term)?.0)
}

fn span(range: Range<ByteOffset>) -> Span {
    (range.start.0, range.end.0)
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

#[rustler::nif]
fn encoding_length(encoding: Term) -> NifResult<usize> {
    Ok(this(encoding)?.len())
}

#[rustler::nif]
fn encoding_n_sequences(encoding: Term) -> NifResult<usize> {
    Ok(this(encoding)?.sequence_count())
}

/// The columns that have a number for each token.
#[derive(Clone, Copy, NifUnitEnum)]
enum Numbers {
    Ids,
    TypeIds,
    AttentionMask,
    SpecialTokensMask,
}

impl Numbers {
    fn of(self, encoding: &core::Encoding) -> &[u32] {
        match self {
            Self::Ids => encoding.ids(),
            Self::TypeIds => encoding.type_ids(),
            Self::AttentionMask => encoding.attention_mask(),
            Self::SpecialTokensMask => encoding.special_tokens_mask(),
        }
    }
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_numbers(encoding: Term<'_>, column: Numbers) -> NifResult<&[u32]> {
    Ok(column.of(this(encoding)?))
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_u32<'a>(env: Env<'a>, encoding: Term, column: Numbers) -> NifResult<Term<'a>> {
    let numbers = column.of(this(encoding)?);
    let mut binary = NewBinary::new(env, size_of_val(numbers));
    for (bytes, number) in binary.as_chunks_mut().0.iter_mut().zip(numbers) {
        *bytes = number.to_ne_bytes();
    }
    Ok(binary.into())
}

/// The other lists.
#[derive(NifUnitEnum)]
enum List {
    Tokens,
    WordIds,
    SequenceIds,
    Offsets,
    Overflowing,
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_list<'a>(env: Env<'a>, encoding: Term, list: List) -> NifResult<Term<'a>> {
    let encoding = this(encoding)?;
    let window = |window: &core::Encoding| Encoding(window.clone()).into_term(env);
    Ok(match list {
        List::Tokens => Vec::from_iter(encoding.tokens()).encode(env),
        List::WordIds => encoding.word_ids().encode(env),
        List::SequenceIds => Vec::from_iter(encoding.sequence_ids()).encode(env),
        List::Offsets => Vec::from_iter(encoding.offsets().iter().cloned().map(span)).encode(env),
        List::Overflowing => Vec::from_iter(encoding.overflowing().iter().map(window)).encode(env),
    })
}

#[derive(NifUnitEnum)]
enum OfToken {
    Sequence,
    Chars,
    Word,
}

#[rustler::nif]
fn encoding_token_to<'a>(
    env: Env<'a>,
    encoding: Term,
    wanted: OfToken,
    token: Term,
) -> NifResult<Term<'a>> {
    let (encoding, token) = (this(encoding)?, argument("token", token)?);
    let chars = |(sequence, offsets)| (sequence, span(offsets));
    Ok(match wanted {
        OfToken::Sequence => encoding.token_to_sequence(token).encode(env),
        OfToken::Chars => encoding.token_to_chars(token).map(chars).encode(env),
        OfToken::Word => encoding.token_to_word(token).encode(env),
    })
}

#[derive(NifUnitEnum)]
enum Search {
    WordToTokens,
    WordToChars,
    CharToToken,
    CharToWord,
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_search<'a>(
    env: Env<'a>,
    encoding: Term,
    search: Search,
    key: Term,
    sequence: Term,
) -> NifResult<Term<'a>> {
    let (encoding, sequence) = (this(encoding)?, argument("sequence", sequence)?);
    let word = || argument("word", key);
    let position = || argument("position", key).map(ByteOffset);
    Ok(match search {
        Search::WordToTokens => {
            let tokens = encoding.word_to_tokens(word()?, sequence);
            tokens.map(|it| (it.start, it.end)).encode(env)
        }
        Search::WordToChars => encoding
            .word_to_chars(word()?, sequence)
            .map(span)
            .encode(env),
        Search::CharToToken => encoding.char_to_token(position()?, sequence).encode(env),
        Search::CharToWord => encoding.char_to_word(position()?, sequence).encode(env),
    })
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
