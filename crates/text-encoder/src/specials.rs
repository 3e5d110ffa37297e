//! A choice among a tokenizer's special tokens.

use std::{collections::BTreeSet, convert::Infallible, str::FromStr};

use crate::{
    Tokenizer,
    error::{Error, Result},
};

/// Some of a tokenizer's special tokens. Parses from `all`, `none` or a list with commas.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Specials {
    /// Not one.
    #[default]
    None,
    /// Every one.
    All,
    /// These, by their text.
    Only(BTreeSet<String>),
}

impl Specials {
    /// These tokens, by their text.
    pub fn only(tokens: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Only(tokens.into_iter().map(Into::into).collect())
    }

    /// Whether the token with this text is among them.
    pub fn contains(&self, token: &str) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::Only(tokens) => tokens.contains(token),
        }
    }

    /// The tokens that are in either choice.
    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::All, _) | (_, Self::All) => Self::All,
            (Self::None, only) | (only, Self::None) => only,
            (Self::Only(these), Self::Only(those)) => Self::Only(&these | &those),
        }
    }

    /// Refuses a name that `tokenizer` does not have, which is most likely mistyped.
    pub fn check(&self, tokenizer: &Tokenizer) -> Result<()> {
        let Self::Only(tokens) = self else {
            return Ok(());
        };
        let unknown = tokens
            .iter()
            .find(|token| tokenizer.parts.added.id(token).is_none());
        unknown.map_or(Ok(()), |token| {
            Err(Error::NotSpecial {
                token: token.clone(),
            })
        })
    }
}

impl FromStr for Specials {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text {
            "all" => Self::All,
            "none" => Self::None,
            list => Self::only(
                list.split(',')
                    .map(str::trim)
                    .filter(|token| !token.is_empty()),
            ),
        })
    }
}
