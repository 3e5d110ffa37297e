//! Templates: their syntax, their JSON and their checks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{SpecialToken, TemplateError};

/// Special tokens and sequences in any order, for one text and for a pair.
///
/// A template is a list of pieces with spaces between them:
///
/// | Piece | Meaning |
/// |---|---|
/// | `$A` (or `$`), `$B` | The first and the second sequence |
/// | `[CLS]` | The special token with this spelling |
/// | `$B:1`, `[SEP]:1` | The same with a type id, which is otherwise 0 |
/// | `$1` | `$A:1` |
///
/// In JSON one special token may stand for several ids. Faults of the pair template in JSON are
/// reported only when a pair is processed, because a tokenizer meant for single texts works
/// without one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Template {
    single: Vec<Piece>,
    pair: Vec<Piece>,
    special_tokens: BTreeMap<String, Expansion>,
}

#[derive(Deserialize)]
struct Unchecked {
    single: Vec<Piece>,
    pair: Vec<Piece>,
    special_tokens: BTreeMap<String, Expansion>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Piece {
    Sequence { id: Input, type_id: u32 },
    SpecialToken { id: String, type_id: u32 },
}

/// The first or the second sequence. The discriminant is its sequence id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Input {
    A,
    B,
}

/// The tokens that a special piece stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Expansion {
    id: String,
    ids: Vec<u32>,
    tokens: Vec<String>,
}

impl Template {
    /// Parses the templates for one text and for a pair. Without the latter, a pair is `$A $B:1`.
    ///
    /// # Errors
    /// If a piece is malformed or undeclared, or a template does not use exactly its sequences.
    pub fn new(
        single: &str,
        pair: Option<&str>,
        special_tokens: impl IntoIterator<Item = impl Into<SpecialToken>>,
    ) -> Result<Self, TemplateError> {
        let special_tokens = special_tokens.into_iter().map(|token| {
            let SpecialToken { text, id } = token.into();
            let expansion = Expansion {
                id: text.clone(),
                ids: vec![id],
                tokens: vec![text.clone()],
            };
            (text, expansion)
        });
        let template = Self::try_from(Unchecked {
            single: parse("single", single)?,
            pair: parse("pair", pair.unwrap_or("$A $B:1"))?,
            special_tokens: special_tokens.collect(),
        })?;
        template.checked_pieces(true)?;
        Ok(template)
    }

    /// The pieces for one text or a pair, if they can all be filled in and drop no text.
    pub(crate) fn checked_pieces(&self, is_pair: bool) -> Result<&[Piece], TemplateError> {
        let template = if is_pair { "pair" } else { "single" };
        let pieces = self.pieces(is_pair);
        let mut placed = [false, !is_pair];
        for (piece, position) in pieces.iter().zip(1..) {
            match piece {
                Piece::Sequence { id: Input::B, .. } if !is_pair => {
                    return Err(TemplateError::SecondInSingle { position });
                }
                Piece::Sequence { id, .. } => placed[*id as usize] = true,
                Piece::SpecialToken { id, .. } if self.special_tokens.contains_key(id) => {}
                Piece::SpecialToken { id, .. } => {
                    let token = id.clone();
                    return Err(TemplateError::UndeclaredToken {
                        template,
                        position,
                        token,
                    });
                }
            }
        }
        let sequence = match placed {
            [true, true] => return Ok(pieces),
            [false, _] => 'A',
            [_, false] => 'B',
        };
        Err(TemplateError::MissingSequence { template, sequence })
    }

    pub(crate) fn added_tokens(&self, is_pair: bool) -> usize {
        let counts = self.pieces(is_pair).iter().map(|piece| match piece {
            Piece::Sequence { .. } => 0,
            Piece::SpecialToken { id, .. } => self.expand(id).count(),
        });
        counts.sum()
    }

    /// The spellings and ids that a special piece stands for.
    pub(crate) fn expand(&self, name: &str) -> impl Iterator<Item = (&String, u32)> {
        let expansion = self.special_tokens.get(name).into_iter();
        expansion.flat_map(|expansion| expansion.tokens.iter().zip(expansion.ids.iter().copied()))
    }

    fn pieces(&self, is_pair: bool) -> &[Piece] {
        if is_pair { &self.pair } else { &self.single }
    }
}

impl TryFrom<Unchecked> for Template {
    type Error = TemplateError;

    fn try_from(unchecked: Unchecked) -> Result<Self, TemplateError> {
        for (name, expansion) in &unchecked.special_tokens {
            let (ids, tokens) = (expansion.ids.len(), expansion.tokens.len());
            if ids != tokens {
                let name = name.clone();
                return Err(TemplateError::UnequalSpecialToken { name, ids, tokens });
            }
        }
        let template = Self {
            single: unchecked.single,
            pair: unchecked.pair,
            special_tokens: unchecked.special_tokens,
        };
        template.checked_pieces(false)?;
        Ok(template)
    }
}

fn parse(template: &'static str, text: &str) -> Result<Vec<Piece>, TemplateError> {
    // Only spaces separate pieces: a newline can be a special token.
    let pieces = text.split(' ').filter(|piece| !piece.is_empty());
    let parsed = pieces.zip(1..).map(|(piece, position)| {
        parse_piece(piece).ok_or_else(|| TemplateError::BadPiece {
            template,
            position,
            piece: piece.to_owned(),
        })
    });
    parsed.collect()
}

fn parse_piece(piece: &str) -> Option<Piece> {
    let (name, type_id) = match piece.split_once(':') {
        Some((name, type_id)) => (name, Some(type_id.parse().ok()?)),
        None => (piece, None),
    };
    let (id, implied_type_id) = match name.strip_prefix('$') {
        Some("" | "A" | "a") => (Input::A, 0),
        Some("B" | "b") => (Input::B, 0),
        Some(number) => (Input::A, number.parse().ok()?),
        None => {
            let (id, type_id) = (name.to_owned(), type_id.unwrap_or(0));
            return Some(Piece::SpecialToken { id, type_id });
        }
    };
    let type_id = type_id.unwrap_or(implied_type_id);
    Some(Piece::Sequence { id, type_id })
}
