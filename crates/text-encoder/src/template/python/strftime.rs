//! `datetime.now().strftime`, as in the C locale of glibc.

use jiff::{Zoned, fmt::strtime};

use super::text::{Builder, Text};
use crate::template::{
    budget::Budget,
    fault::{Result, unsupported},
};

pub fn now<'a>(budget: &'a Budget, pattern: &Text<'a>) -> Result<Text<'a>> {
    let (now, mut out, mut done) = (Zoned::now(), Builder::new(budget), 0);
    while let Some(at) = pattern[done..].find('%').map(|at| done + at) {
        budget.steps(4)?;
        out.push_slice(pattern, done..at)?;
        let rest = &pattern[at..];
        let len = if rest[1..].starts_with(['-', '_', '0']) {
            3
        } else {
            2
        };
        let directive = rest.get(..len).unwrap_or("%");
        let spelled_out = match directive {
            "%c" => "%a %b %e %H:%M:%S %Y",
            "%x" => "%m/%d/%y",
            "%X" => "%H:%M:%S",
            "%r" => "%I:%M:%S %p",
            "%f" => "%6f",
            // The time has no zone.
            "%z" | "%Z" => "",
            _ if directive.ends_with(|c| "CdeGgHIjklMmSUuVWwYy".contains(c)) => directive,
            _ if directive.len() == 2 && directive.ends_with(|c| "AaBbDFhnPpRsTt%".contains(c)) => {
                directive
            }
            _ => return unsupported(format!("the directive `{directive}` of strftime")),
        };
        out.push_str(&strtime::format(spelled_out, &now).or_else(unsupported)?)?;
        done = at + len;
    }
    out.push_slice(pattern, done..pattern.len())?;
    out.finish()
}
