//! The layout of one field, which `%` and `str.format` share.

use super::{
    float,
    text::{Builder, Text},
};
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

#[derive(Default)]
pub struct Field<'a> {
    /// One character; a space by default.
    pub fill: Option<Text<'a>>,
    /// `<`, `>`, `^`, or `=` for between the sign and the digits.
    pub align: Option<char>,
    /// What stands before a number that is not negative.
    pub plus: &'static str,
    /// Whether to write `0x` and the like.
    pub alternate: bool,
    pub width: usize,
    pub grouping: Option<char>,
    pub precision: Option<usize>,
}

/// Takes the decimal number that `rest` starts with.
pub fn number(rest: &mut &str) -> Option<usize> {
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &rest[..rest.len() - after.len()];
    *rest = after;
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

/// Takes the first character of `rest`, if it is one of `wanted`.
pub fn one_of(rest: &mut &str, wanted: &str) -> Option<char> {
    let c = rest.chars().next().filter(|&c| wanted.contains(c))?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

impl<'a> Field<'a> {
    fn pad(&self, budget: &'a Budget, sign: &str, body: &Text, default: char) -> Result<Text<'a>> {
        let gap = self.width.saturating_sub(sign.len() + body.count(budget)?);
        let [before, within, after] = match self.align.unwrap_or(default) {
            '<' => [0, 0, gap],
            '^' => [gap / 2, 0, gap - gap / 2],
            '=' => [0, gap, 0],
            _ => [gap, 0, 0],
        };
        let (mut out, fill) = (
            Builder::new(budget),
            self.fill.as_ref().unwrap_or(&Text::Own(" ")),
        );
        out.push_repeated(fill, before)?;
        out.push_str(sign)?;
        out.push_repeated(fill, within)?;
        out.push(body)?;
        out.push_repeated(fill, after)?;
        out.finish()
    }

    pub fn string(&self, budget: &'a Budget, text: &Text<'a>) -> Result<Text<'a>> {
        budget.bytes(text.len())?;
        let end = self
            .precision
            .map_or(text.len(), |precision| text.byte_of(precision));
        self.pad(budget, "", &text.slice(budget, 0..end)?, '<')
    }

    /// An integer in the style `d`, `b`, `o`, `x` or `X`. The precision is the fewest digits.
    pub fn integer(&self, budget: &'a Budget, number: i128, style: char) -> Result<Text<'a>> {
        let size = number.unsigned_abs();
        let (prefix, digits) = match style {
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0o", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            _ => ("", size.to_string()),
        };
        if self.grouping.is_some() && style != 'd' {
            return unsupported("grouping digits that are not decimal");
        }
        let zeros = self.precision.unwrap_or(0).saturating_sub(digits.len());
        budget.bytes(zeros)?;
        let prefix = if self.alternate { prefix } else { "" };
        self.signed(budget, number < 0, prefix, "0".repeat(zeros) + &digits)
    }

    /// A float in the style `e`, `f`, `g`, their capitals or `%`, or in none.
    pub fn float(&self, budget: &'a Budget, number: f64, style: Option<char>) -> Result<Text<'a>> {
        let precision = self.precision.unwrap_or(6);
        budget.steps(float::STEPS + precision / 8)?;
        let digits = match style {
            _ if self.alternate => return unsupported("`#` with a float"),
            None if self.precision.is_none() => float::repr(number.abs()),
            None => float::styled(number, 'r', precision)?,
            Some('%') => float::styled(number * 100.0, 'f', precision)? + "%",
            Some(style @ ('e' | 'f' | 'g')) => float::styled(number, style, precision)?,
            Some(style @ ('E' | 'F' | 'G')) => {
                float::styled(number, style.to_ascii_lowercase(), precision)?.to_uppercase()
            }
            Some(style) => return broken(format!("a float has no format `{style}`")),
        };
        self.signed(
            budget,
            number.is_sign_negative() && !number.is_nan(),
            "",
            digits,
        )
    }

    fn signed(
        &self,
        budget: &'a Budget,
        negative: bool,
        prefix: &str,
        mut digits: String,
    ) -> Result<Text<'a>> {
        if let Some(separator) = self.grouping {
            if self.align == Some('=') && self.fill.as_deref() == Some("0") {
                return unsupported("grouping leading zeros");
            }
            let whole = digits.bytes().take_while(u8::is_ascii_digit).count();
            (1..whole)
                .rev()
                .skip(2)
                .step_by(3)
                .for_each(|at| digits.insert(at, separator));
        }
        let sign = if negative { "-" } else { self.plus };
        self.pad(budget, &format!("{sign}{prefix}"), &Text::Own(&digits), '>')
    }
}
