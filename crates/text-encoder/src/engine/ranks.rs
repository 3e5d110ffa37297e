//! A tiktoken vocabulary: NFC, Qwen's split pattern, then merging by rank.

use std::{fmt, ops::Range};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use unicode_normalization::{
    IsNormalized, UnicodeNormalization, char::canonical_combining_class, is_nfc_quick,
};

use super::{
    Engine, Joining, Stretch, Tokens, alphabet,
    bpe::{Dictionary, Joints, Merge, Merger, Pair, Rules, Words},
    nfc::Nfc,
    split::{Scanner, Splitter},
};
use crate::{added::AddedToken, error::Result};

const SPLITTER: Splitter = Splitter::Scanner(Scanner::Qwen2);

#[derive(Debug)]
pub(crate) struct Ranks(Words<Ranked>);

struct Ranked {
    /// A token's id is its rank.
    tokens: Dictionary,
    /// The token of each byte.
    atoms: [u32; 256],
}

impl Ranks {
    /// Reads lines of a base64 token and its rank.
    pub fn parse(file: &str) -> Result<Self, String> {
        let mut ranked = Vec::new();
        for (line, number) in file
            .lines()
            .zip(1..)
            .filter(|(line, _)| !line.trim().is_empty())
        {
            let entry = line.trim().split_once(' ').and_then(|(token, rank)| {
                Some((
                    rank.parse::<u32>().ok()?,
                    BASE64_STANDARD.decode(token).ok()?,
                ))
            });
            ranked.push(
                entry.ok_or_else(|| format!("line {number} is not a base64 token and its rank"))?,
            );
        }
        ranked.sort_unstable();
        if let Some((_, due)) = ranked.iter().zip(0..).find(|((rank, _), due)| rank != due) {
            return Err(format!("the ranks skip or repeat a number at {due}"));
        }
        if ranked.len() > Dictionary::ID_LIMIT as usize {
            return Err(format!("there are over {} tokens", Dictionary::ID_LIMIT));
        }
        let entries = ranked.iter().map(|(rank, token)| (&token[..], *rank));
        let tokens = Dictionary::new(entries).ok_or("a token has two ranks")?;
        let mut atoms = [0; 256];
        for (byte, atom) in (0..=u8::MAX).zip(&mut atoms) {
            *atom = (tokens.id(&[byte])).ok_or_else(|| format!("byte {byte} has no token"))?;
        }
        let (count, mut joints) = (tokens.len(), Joints::new());
        tokens.iter().for_each(|token| joints.add(token));
        let rules = Ranked { tokens, atoms };
        Ok(Self(
            Words::new(rules, count, joints).primed(ranked.iter().map(|(_, token)| token)),
        ))
    }

    fn dictionary(&self) -> &Dictionary {
        &self.0.rules.tokens
    }
}

impl Rules for Ranked {
    fn whole(&self, word: &str) -> Option<u32> {
        self.tokens.id(word.as_bytes())
    }

    /// Two tokens merge if together they are one.
    fn merge(&self, text: &str, merger: &mut Merger, out: &mut Vec<u32>) {
        let bytes = text.as_bytes();
        let atoms = bytes.iter().map(|&byte| self.atoms[usize::from(byte)]);
        let rule = |pair: Pair| {
            self.tokens
                .id(&bytes[pair.atoms])
                .map_or(Merge::NONE, |id| Merge { rank: id, id })
        };
        out.extend(merger.run(atoms, rule).map(|(id, _)| id));
    }
}

/// The NFC form of `text`, and for each of its bytes the range of `text` that it came from.
fn nfc_with_sources(text: &str) -> (String, Vec<Range<usize>>) {
    // Normalisation never reaches back across such a character.
    let is_stable =
        |c| canonical_combining_class(c) == 0 && is_nfc_quick([c].into_iter()) == IsNormalized::Yes;
    let ends = text
        .char_indices()
        .filter(|&(_, c)| is_stable(c))
        .map(|(at, _)| at)
        .chain([text.len()]);
    let (mut normal, mut sources, mut start) = (String::new(), Vec::new(), 0);
    for end in ends {
        normal.extend(text[start..end].nfc());
        sources.resize(normal.len(), start..end);
        start = end;
    }
    (normal, sources)
}

impl Engine for Ranks {
    fn ids(&self, stretch: &Stretch, out: &mut Vec<u32>) -> Result<()> {
        let text = Nfc::Current.apply(stretch.text());
        let mut queue = self.0.queue(&text, out);
        SPLITTER.words(&text, |word| queue.push(word))?;
        queue.flush();
        Ok(())
    }

    fn tokens(&self, stretch: &Stretch, out: &mut Tokens) -> Result<()> {
        let (text, sources) = nfc_with_sources(stretch.text());
        let (origin, mut at, mut ids) = (stretch.range.start, 0, Vec::new());
        let mut queue = self.0.queue(&text, &mut ids);
        SPLITTER.words(&text, |word| {
            queue.push(word);
            for id in queue.flush().drain(..) {
                let bytes = self.dictionary().token(id).unwrap_or_default();
                let source = origin + sources[at].start..origin + sources[at + bytes.len() - 1].end;
                out.push(id, alphabet::spell(bytes).collect(), source);
                at += bytes.len();
            }
            out.end_word();
        })
    }

    fn decode(&self, tokens: &[(u32, Option<&AddedToken>)]) -> Result<Vec<u8>> {
        let bytes = tokens.iter().filter_map(|&(id, added)| match added {
            Some(token) => Some(token.content.as_bytes()),
            None => self.dictionary().token(id),
        });
        Ok(bytes.flatten().copied().collect())
    }

    fn joining(&self) -> Joining {
        Joining::Bytes
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.dictionary().id(&alphabet::bytes_of(token.into()))
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.dictionary()
            .token(id)
            .map(|bytes| alphabet::spell(bytes).collect())
    }

    fn vocab_size(&self) -> usize {
        self.dictionary().len()
    }
}

impl fmt::Debug for Ranked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranked")
            .field("tokens", &self.tokens.len())
            .finish_non_exhaustive()
    }
}
