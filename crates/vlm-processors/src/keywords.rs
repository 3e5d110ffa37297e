//! [`Options`] by the names that the bindings give them.

use std::{collections::BTreeMap, path::PathBuf, str::FromStr};

use strum::VariantNames;
use text_encoder::Specials;

use crate::{Error, Options};

/// An option's name and value, as a binding's caller gives them. Each reading of the value is
/// `None`, or an error in the language's own words, if the value is of another type.
pub trait Keyword {
    /// How the language refuses.
    type Error;

    /// The option's name.
    fn name(&self) -> &str;

    /// Whether the value is the language's `null`, which stands for the option's default.
    fn is_null(&self) -> bool;

    /// The value as a string.
    fn text(&self) -> Option<String>;

    /// The value as one of a few fixed words.
    fn word(&self) -> Option<String> {
        self.text()
    }

    /// The value as a path.
    fn path(&self) -> Option<PathBuf>;

    /// The value as a whole number.
    fn whole(&self) -> Option<u64>;

    /// The value as any number.
    fn number(&self) -> Option<f64>;

    /// The value as a flag.
    fn flag(&self) -> Result<bool, Self::Error>;

    /// The value as some of a tokenizer's special tokens.
    fn specials(&self) -> Result<Specials, Self::Error>;

    /// The value as whole numbers by name.
    fn counts(&self) -> Result<BTreeMap<String, u64>, Self::Error>;

    /// The refusal of a value that is not what was `expected`.
    fn must_be(&self, expected: &str) -> Self::Error;

    /// The refusal of a name that no option has.
    fn unknown(&self) -> Self::Error;

    /// A refusal of ours, as the language gives it.
    fn refusal(error: Error) -> Self::Error;
}

/// Changes the options that `keywords` name.
pub fn set_options<K: Keyword>(options: &mut Options, keywords: &[K]) -> Result<(), K::Error> {
    // The one rules the other out, so either replaces both.
    if (keywords.iter()).any(|it| matches!(it.name(), "fps" | "num_frames")) {
        options.sampling = Default::default();
    }
    for keyword in keywords {
        let given = Given(Some(keyword).filter(|it| !it.is_null()));
        match keyword.name() {
            "dtype" => options.dtype = given.choice()?,
            "resampler" => options.resampler = given.choice()?,
            "alpha" => options.alpha = given.choice()?.unwrap_or_default(),
            "min_pixels" => options.pixels.min = given.whole()?,
            "max_pixels" => options.pixels.max = given.whole()?,
            "fps" => options.sampling.fps = given.read("a number", K::number)?,
            "num_frames" => options.sampling.num_frames = given.count()?,
            "ffmpeg" => options.ffmpeg = given.read("a path", K::path)?,
            "ffprobe" => options.ffprobe = given.read("a path", K::path)?,
            "padding_side" => options.padding_side = given.parsed("left or right")?,
            "pad_to_multiple_of" => options.pad_to_multiple_of = given.count()?,
            "pad_token" => options.pad_token = given.read("a token", K::text)?,
            "allow_special" => options.allow_special = given.or_default(K::specials)?,
            "max_tokens" => options.max_tokens = given.count()?,
            "overflow" => options.overflow = given.choice()?.unwrap_or_default(),
            "labels" => options.labels = given.or_default(K::flag)?,
            "label_turns" => options.label_turns = given.choice()?.unwrap_or_default(),
            "positions" => options.positions = given.or_default(K::flag)?,
            "threads" => options.threads = given.count()?,
            "limits" => {
                for (name, limit) in given.or_default(K::counts)? {
                    options.limits.set(&name, limit).map_err(K::refusal)?;
                }
            }
            _ => return Err(keyword.unknown()),
        }
    }
    Ok(())
}

/// A keyword, unless its value is `null`.
struct Given<'a, K>(Option<&'a K>);

impl<K: Keyword> Given<'_, K> {
    const WHOLE: &'static str = "a positive whole number";

    fn read<T>(
        self,
        expected: &str,
        read: impl FnOnce(&K) -> Option<T>,
    ) -> Result<Option<T>, K::Error> {
        let value = |keyword| read(keyword).ok_or_else(|| keyword.must_be(expected));
        self.0.map(value).transpose()
    }

    fn or_default<T: Default>(self, read: fn(&K) -> Result<T, K::Error>) -> Result<T, K::Error> {
        self.0.map_or_else(|| Ok(T::default()), read)
    }

    fn whole(self) -> Result<Option<u64>, K::Error> {
        self.read(Self::WHOLE, K::whole)
    }

    fn count<T: TryFrom<usize>>(self) -> Result<Option<T>, K::Error> {
        self.read(Self::WHOLE, |it| {
            usize::try_from(it.whole()?).ok()?.try_into().ok()
        })
    }

    fn parsed<T: FromStr>(self, expected: &str) -> Result<Option<T>, K::Error> {
        self.read(expected, |it| it.word()?.parse().ok())
    }

    fn choice<T: FromStr + VariantNames>(self) -> Result<Option<T>, K::Error> {
        self.parsed(&format!("one of {}", T::VARIANTS.join(", ")))
    }
}
