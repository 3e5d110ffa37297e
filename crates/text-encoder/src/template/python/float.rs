//! Floats, written and read as Python does.

use super::characters::{is_decimal, is_space};
use crate::template::fault::{Result, unsupported};

/// What writing a float to a set precision takes, which may need arithmetic on long integers.
pub const STEPS: usize = 32;

/// The shortest digits that read back, with an exponent below 1e-4 and from 1e16.
pub fn repr(number: f64) -> String {
    let shortest = format!("{number:?}").to_ascii_lowercase();
    let (digits, power) = shortest.split_once('e').unwrap_or((&shortest, ""));
    let decimals = digits
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.len());
    // Of two that are equally near, Python takes the even one, as Rust does only at a set precision.
    let even = match power {
        "" => format!("{number:.decimals$}"),
        _ => format!("{number:.decimals$e}"),
    };
    with_long_exponent(if even.parse() == Ok(number) {
        even
    } else {
        shortest
    })
}

fn split_exponent(text: &str) -> Option<(&str, i32)> {
    let (digits, power) = text.split_once('e')?;
    Some((digits, power.parse().ok()?))
}

fn with_long_exponent(text: String) -> String {
    match split_exponent(&text) {
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None => text,
    }
}

/// A number without its sign in the style `e`, `f` or `g`. The style `r` is that of a format
/// specification with a precision and no type.
pub fn styled(number: f64, style: char, precision: usize) -> Result<String> {
    if precision > 1000 {
        return unsupported("a precision above 1000");
    }
    let number = number.abs();
    Ok(match style {
        _ if !number.is_finite() => repr(number),
        'f' => format!("{number:.precision$}"),
        'e' => with_long_exponent(format!("{number:.precision$e}")),
        _ => {
            let decimals = precision.max(1) - 1;
            let scientific = format!("{number:.decimals$e}");
            let (digits, power) = split_exponent(&scientific).unwrap_or_default();
            let trimmed = |digits: &str| match digits.contains('.') {
                true => digits
                    .trim_end_matches('0')
                    .trim_end_matches('.')
                    .to_owned(),
                false => digits.to_owned(),
            };
            if power < -4 || power + i32::from(style == 'r') > decimals as i32 {
                format!("{}e{power:+03}", trimmed(digits))
            } else {
                let fixed = trimmed(&format!("{number:.0$}", (decimals as i32 - power) as usize));
                if style == 'r' && !fixed.contains('.') {
                    fixed + ".0"
                } else {
                    fixed
                }
            }
        }
    })
}

/// `text` without the whitespace around it and the underscores between its digits, if they are
/// where a number may have them.
pub fn numeral(text: &str, is_digit: impl Fn(char) -> bool + Copy) -> Result<Option<String>> {
    if text.chars().any(|c| !c.is_ascii() && is_decimal(c)) {
        return unsupported("reading a number in digits beyond ASCII");
    }
    let text = text.trim_matches(|c: char| is_space(c) && (c.is_whitespace() || !text.is_ascii()));
    let is_between_digits =
        |(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit);
    Ok(text
        .match_indices('_')
        .all(is_between_digits)
        .then(|| text.replace('_', "")))
}

pub fn parse(text: &str) -> Result<Option<f64>> {
    Ok(numeral(text, |c| c.is_ascii_digit())?.and_then(|text| text.parse().ok()))
}

/// The whole part of a number.
pub fn truncate(number: f64) -> Result<i128> {
    if number.abs() < i128::MAX as f64 {
        Ok(number as i128)
    } else {
        unsupported(format!("{} as an integer", repr(number)))
    }
}
