//! Tokens to text, one at a time, as a model generates them.

use std::{char::REPLACEMENT_CHARACTER, iter};

use crate::{
    Tokenizer,
    engine::{Joining, Piece},
    error::Result,
};

/// A character has at most four bytes, so no more tokens than these can be waiting for its end.
const MOST_WAITING: usize = 3;

/// Gives the text that each id adds, at a cost that does not grow with the text.
///
/// The pieces, with that of [`Self::finish`], add up to what [`Tokenizer::decode`] gives. There are
/// two exceptions. An id that is not in the vocabulary is passed over. And where a run of
/// byte-fallback tokens such as `<0xE5>` turns out not to be UTF-8, `decode` replaces the whole
/// run, while the stream has already given the characters at its start.
///
/// ```
/// let tokenizer = text_encoder::Tokenizer::from_path("tests/fixtures/qwen")?;
/// let mut stream = tokenizer.decode_stream(&[], false)?;
/// let mut text = String::new();
/// for &id in tokenizer.encode("A 🔴 circle")?.ids() {
///     text += stream.step(id)?;
/// }
/// text += stream.finish()?;
/// assert_eq!(text, "A 🔴 circle");
/// # Ok::<(), text_encoder::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DecodeStream {
    tokenizer: Tokenizer,
    skip_special_tokens: bool,
    state: State,
    /// The latest piece.
    text: String,
}

#[derive(Clone, Debug)]
enum State {
    /// The start of a character.
    Bytes(Vec<u8>),
    Fallback(Fallback),
    InContext(Window),
}

impl Tokenizer {
    /// A decoder for the ids that follow `prompt`, which may be empty.
    ///
    /// The prompt's own text is not given. It matters since SentencePiece's vocabularies drop the
    /// space that starts a text, and since it may end inside a character.
    pub fn decode_stream(&self, prompt: &[u32], skip_special_tokens: bool) -> Result<DecodeStream> {
        let mut stream = DecodeStream {
            tokenizer: self.clone(),
            skip_special_tokens,
            state: match self.parts.engine.joining() {
                Joining::Bytes => State::Bytes(Vec::new()),
                Joining::Fallback { strip } => State::Fallback(Fallback {
                    strip,
                    ..Fallback::default()
                }),
                Joining::InContext { .. } => State::InContext(Window::default()),
            },
            text: String::new(),
        };
        for &id in prompt {
            stream.step(id)?;
        }
        Ok(stream)
    }
}

impl DecodeStream {
    /// The text that `id` adds. Part of a character is held back, so it may be empty.
    pub fn step(&mut self, id: u32) -> Result<&str> {
        let (tokenizer, text) = (&self.tokenizer, &mut self.text);
        text.clear();
        if !tokenizer.has_id(id) || self.skip_special_tokens && tokenizer.is_special(id) {
            return Ok(text);
        }
        match &mut self.state {
            State::Bytes(held) => {
                held.extend(tokenizer.joined(&[id])?);
                let whole = held.len() - unfinished(held);
                text.push_str(&String::from_utf8_lossy(&held[..whole]));
                held.drain(..whole);
            }
            State::Fallback(state) => state.step(tokenizer.piece(id)?, text),
            State::InContext(window) => {
                window.ids.push(id);
                window.advance(tokenizer, MOST_WAITING, text)?;
            }
        }
        Ok(text)
    }

    /// What is still held back when the ids end inside a character, as U+FFFD. Mostly it is empty.
    pub fn finish(&mut self) -> Result<&str> {
        let text = &mut self.text;
        text.clear();
        match &mut self.state {
            State::Bytes(held) => {
                text.push_str(&String::from_utf8_lossy(held));
                held.clear();
            }
            State::Fallback(state) => state.step(Piece::Text(String::new()), text),
            State::InContext(window) => window.advance(&self.tokenizer, 0, text)?,
        }
        Ok(text)
    }
}

/// The number of bytes at the end that start a character and do not finish it.
fn unfinished(bytes: &[u8]) -> usize {
    let last = bytes.utf8_chunks().last();
    let rest = last.map_or(&[][..], |chunk| chunk.invalid());
    match str::from_utf8(rest) {
        Err(fault) if fault.error_len().is_none() => rest.len(),
        _ => 0,
    }
}

/// As in tokenizers, a run of byte tokens that is not UTF-8 becomes one U+FFFD for each.
#[derive(Clone, Debug, Default)]
struct Fallback {
    /// The start of a character.
    held: Vec<u8>,
    /// Whether the current run has had an invalid byte.
    is_broken: bool,
    /// What may still be stripped off the start of the text, and how often.
    strip: Option<(char, usize)>,
}

impl Fallback {
    fn step(&mut self, piece: Piece, text: &mut String) {
        match piece {
            Piece::Text(own) => {
                self.give_up(text);
                self.is_broken = false;
                text.push_str(&own);
            }
            Piece::Byte(byte) => {
                self.held.push(byte);
                match str::from_utf8(&self.held) {
                    Ok(character) if !self.is_broken => {
                        text.push_str(character);
                        self.held.clear();
                    }
                    Err(fault) if !self.is_broken && fault.error_len().is_none() => {}
                    _ => self.give_up(text),
                }
            }
        }
        while let Some((unwanted, times)) = self.strip.filter(|_| !text.is_empty()) {
            let strips = times > 0 && text.starts_with(unwanted);
            self.strip = strips.then(|| (text.remove(0), times - 1));
        }
    }

    fn give_up(&mut self, text: &mut String) {
        text.extend(iter::repeat_n(REPLACEMENT_CHARACTER, self.held.len()));
        self.held.clear();
        self.is_broken = true;
    }
}

/// For any other decoder: the latest tokens are decoded after those before them, and without.
#[derive(Clone, Debug, Default)]
struct Window {
    ids: Vec<u32>,
    /// How many of them gave the last piece. The others are waiting.
    given: usize,
}

impl Window {
    fn advance(&mut self, tokenizer: &Tokenizer, may_wait: usize, text: &mut String) -> Result<()> {
        let waiting = self.ids.len() - self.given;
        if waiting == 0 {
            return Ok(());
        }
        let all = tokenizer.decode(&self.ids)?;
        if waiting <= may_wait && all.ends_with(REPLACEMENT_CHARACTER) {
            return Ok(());
        }
        let before = match &self.ids[..self.given] {
            [] => String::new(),
            given => tokenizer.decode(given)?,
        };
        let pairs = iter::zip(before.chars(), all.chars());
        text.extend(all.chars().skip(pairs.take_while(|(a, b)| a == b).count()));
        self.ids.drain(..self.given);
        self.given = waiting;
        Ok(())
    }
}
