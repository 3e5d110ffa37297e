//! The filters on strings.

use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
    python::{
        arguments::{Arguments, given, is_set},
        arithmetic::Operator,
        case::{Case, recase},
        characters::{is_alphanumeric, is_space},
        repr,
        strings::{self, call_on_str},
        text::{Builder, Text},
        value::{Kind, Value},
    },
};

pub fn trim<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [chars] = arguments.optional(["chars"])?;
    call_on_str(
        value,
        "strip",
        Arguments::new(budget, chars.into_iter().collect()),
    )
}

pub fn center<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [width] = arguments.optional(["width"])?;
    call_on_str(
        value,
        "center",
        Arguments::new(budget, vec![width.unwrap_or(Value::Int(80))]),
    )
}

pub fn replace<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let ([old, new], [count]) = arguments.bind(["old", "new"], ["count"])?;
    let [text, old, new] = [value, old, new].map(|value| repr::str(budget, &value));
    strings::replace(budget, &text?, &old?, &new?, strings::limit(given(count))?).map(Value::Str)
}

pub fn format<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let values = if arguments.positional.is_empty() && !arguments.named.is_empty() {
        Value::distinct(arguments.named_entries())?
    } else {
        Value::seq(Kind::Tuple, arguments.only_positional()?)?
    };
    Operator::Modulo.apply(budget, value.like(repr::str(budget, &value)?), &values)
}

/// Unlike the method, it starts a word only after whitespace, a hyphen or an opening bracket.
pub fn title<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Value<'a>> {
    let pick = |before: Option<char>, _| match before {
        Some(c) if !is_space(c) && !"-({[<".contains(c) => Case::Lower,
        _ => Case::Upper,
    };
    let text = repr::str(budget, value)?;
    if text.contains('Σ') {
        return unsupported("the filter `title` on a capital sigma");
    }
    recase(budget, &text, pick).map(Value::Str)
}

pub fn wordcount<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Value<'a>> {
    let text = repr::str(budget, value)?;
    budget.scan(&text)?;
    let words = text.split(|c| c != '_' && !is_alphanumeric(c));
    Ok(Value::size(words.filter(|word| !word.is_empty()).count()))
}

pub fn indent<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [width, first, blank] = arguments.optional(["width", "first", "blank"])?;
    let indent = match width.unwrap_or(Value::Int(4)) {
        text @ Value::Str(_) => text,
        width => Operator::Multiply.apply(budget, Value::str(" "), &Value::Int(width.int()?))?,
    };
    let text = value
        .text()?
        .clone()
        .followed_by(budget, &Text::Own("\n"))?;
    let mut out = Builder::new(budget);
    budget.scan(&text)?;
    for (index, line) in strings::lines(&text, false).enumerate() {
        out.push_str(if index > 0 { "\n" } else { "" })?;
        if if index == 0 {
            is_set(&first)
        } else {
            is_set(&blank) || !line.is_empty()
        } {
            out.push(indent.text()?)?;
        }
        out.push_slice(&text, line)?;
    }
    Ok(value.like(out.finish()?))
}

pub fn truncate<'a>(value: Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let [length, cuts_words, end, leeway] =
        arguments.optional(["length", "killwords", "end", "leeway"])?;
    let (length, end) = (
        length.map_or(Ok(255), |length| length.int())?,
        end.unwrap_or(Value::str("...")),
    );
    let leeway = given(leeway).map_or(Ok(5), |leeway| leeway.int())?;
    let room = length.saturating_sub(end.len(budget)? as i128);
    if room < 0 || leeway < 0 {
        return broken("`truncate` has no room for its end");
    }
    if value.len(budget)? as i128 <= length.saturating_add(leeway) {
        return Ok(value);
    }
    let text = value.text()?;
    let cut = text.byte_of(room as usize);
    let cut = text[..cut]
        .rfind(' ')
        .filter(|_| !is_set(&cuts_words))
        .unwrap_or(cut);
    Operator::Add.apply(budget, value.like(text.slice(budget, 0..cut)?), &end)
}
