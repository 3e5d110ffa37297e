//! `markupsafe.escape`.

use super::{repr, text::Text, value::Value};
use crate::template::{budget::Budget, fault::Result};

/// The value as HTML, which markup already is.
pub fn escape<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Text<'a>> {
    if let Value::Markup(text) = value {
        return Ok(text.clone());
    }
    repr::str(budget, value)?.rewritten(budget, |c, out| match c {
        '&' => out.push_str("&amp;"),
        '<' => out.push_str("&lt;"),
        '>' => out.push_str("&gt;"),
        '\'' => out.push_str("&#39;"),
        '"' => out.push_str("&#34;"),
        _ => out.push(c),
    })
}
