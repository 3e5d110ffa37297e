//! The getters and lookups of `Modelfeed.Encoding`.

use std::ops::Range;

use modelfeed::encoding::ByteOffset;
use rustler::{Encoder, Env, NewBinary, NifResult, NifUnitEnum, Term};

use crate::{
    argument::argument,
    encoding::{Encoding, this},
    handle::Handle,
};

/// The tokens that any getter can go through well within a millisecond.
const SHORT: usize = 4096;

rustler::atoms!(long);

#[derive(NifUnitEnum)]
enum Getter {
    Length,
    NSequences,
    Ids,
    TypeIds,
    AttentionMask,
    SpecialTokensMask,
    BinaryIds,
    BinaryTypeIds,
    BinaryAttentionMask,
    BinarySpecialTokensMask,
    Tokens,
    WordIds,
    SequenceIds,
    Offsets,
    Overflowing,
    TokenToSequence,
    TokenToChars,
    TokenToWord,
    WordToTokens,
    WordToChars,
    CharToToken,
    CharToWord,
}

/// Spares a short encoding the wait for a dirty scheduler. For any other it gives `:long`.
#[rustler::nif]
fn encoding_get_short<'a>(
    encoding: Term<'a>,
    getter: Getter,
    key: Term,
    sequence: Term,
) -> NifResult<Term<'a>> {
    let windows = this(encoding)?.windows().take(SHORT);
    match windows.map(|it| it.len().max(1)).sum::<usize>() < SHORT {
        true => get(encoding, getter, key, sequence),
        false => Ok(long().encode(encoding.get_env())),
    }
}

#[rustler::nif(schedule = "DirtyCpu")]
fn encoding_get<'a>(
    encoding: Term<'a>,
    getter: Getter,
    key: Term,
    sequence: Term,
) -> NifResult<Term<'a>> {
    get(encoding, getter, key, sequence)
}

/// Only a lookup reads `key` and `sequence`.
fn get<'a>(encoding: Term<'a>, getter: Getter, key: Term, sequence: Term) -> NifResult<Term<'a>> {
    let (env, it) = (encoding.get_env(), this(encoding)?);
    let token = || argument("token", key);
    let word = || argument("word", key);
    let position = || argument("position", key).map(ByteOffset);
    let sequence = || argument("sequence", sequence);
    Ok(match getter {
        Getter::Length => it.len().encode(env),
        Getter::NSequences => it.sequence_count().encode(env),
        Getter::Ids => it.ids().encode(env),
        Getter::TypeIds => it.type_ids().encode(env),
        Getter::AttentionMask => it.attention_mask().encode(env),
        Getter::SpecialTokensMask => it.special_tokens_mask().encode(env),
        Getter::BinaryIds => binary(env, it.ids()),
        Getter::BinaryTypeIds => binary(env, it.type_ids()),
        Getter::BinaryAttentionMask => binary(env, it.attention_mask()),
        Getter::BinarySpecialTokensMask => binary(env, it.special_tokens_mask()),
        Getter::Tokens => list(env, it.tokens()),
        Getter::WordIds => it.word_ids().encode(env),
        Getter::SequenceIds => list(env, it.sequence_ids()),
        Getter::Offsets => list(env, it.offsets().iter().cloned().map(span)),
        Getter::Overflowing => {
            let windows = it.overflowing().iter().cloned();
            list(env, windows.map(|it| Encoding(it).into_term(env)))
        }
        Getter::TokenToSequence => it.token_to_sequence(token()?).encode(env),
        Getter::TokenToChars => {
            let found = it.token_to_chars(token()?);
            found.map(|(sequence, it)| (sequence, span(it))).encode(env)
        }
        Getter::TokenToWord => it.token_to_word(token()?).encode(env),
        Getter::WordToTokens => {
            let tokens = it.word_to_tokens(word()?, sequence()?);
            tokens.map(|it| (it.start, it.end)).encode(env)
        }
        Getter::WordToChars => it.word_to_chars(word()?, sequence()?).map(span).encode(env),
        Getter::CharToToken => it.char_to_token(position()?, sequence()?).encode(env),
        Getter::CharToWord => it.char_to_word(position()?, sequence()?).encode(env),
    })
}

fn span(range: Range<ByteOffset>) -> (usize, usize) {
    (range.start.0, range.end.0)
}

fn list(env: Env<'_>, items: impl Iterator<Item: Encoder>) -> Term<'_> {
    Vec::from_iter(items).encode(env)
}

fn binary<'a>(env: Env<'a>, numbers: &[u32]) -> Term<'a> {
    let mut binary = NewBinary::new(env, size_of_val(numbers));
    for (bytes, number) in binary.as_chunks_mut().0.iter_mut().zip(numbers) {
        *bytes = number.to_ne_bytes();
    }
    binary.into()
}
