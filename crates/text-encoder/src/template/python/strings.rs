//! The methods of strings.

use std::{iter, ops::Range};

use super::{
    access::Span,
    arguments::{Arguments, given},
    case,
    characters::{self, ends_line, is_cased, is_space},
    format::format,
    markup::escape,
    repr,
    text::{Builder, Text},
    value::{Kind, Value},
};
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

pub fn call<'a>(this: &Value<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let (budget, text) = (arguments.budget, this.text()?);
    let is_markup = matches!(this, Value::Markup(_));
    if !name.ends_with("with") {
        budget.bytes(text.len())?;
    }
    let part = |bytes| Ok(this.like(text.slice(budget, bytes)?));
    let parts =
        |kind, parts: Vec<_>| Value::seq(kind, parts.into_iter().map(part).collect::<Result<_>>()?);
    match name {
        "strip" | "lstrip" | "rstrip" => {
            Ok(this.like(text.trimmed(budget, strip(text, name, arguments)?)?))
        }
        "split" | "rsplit" => parts(Kind::List, split(text, name == "rsplit", arguments)?),
        "splitlines" => {
            let [keep_ends] = arguments.optional(["keepends"])?;
            let keep_ends = keep_ends.map_or(Ok(0), |flag| flag.int())? != 0;
            parts(Kind::List, paid(budget, lines(text, keep_ends))?)
        }
        "partition" | "rpartition" => parts(
            Kind::Tuple,
            partition(text, name == "rpartition", arguments)?,
        ),
        "removeprefix" => {
            let rest = text
                .strip_prefix(&**arguments.one("")?.text()?)
                .unwrap_or(text);
            part(text.len() - rest.len()..text.len())
        }
        "removesuffix" => part(
            0..text
                .strip_suffix(&**arguments.one("")?.text()?)
                .unwrap_or(text)
                .len(),
        ),
        "startswith" | "endswith" | "find" | "rfind" | "index" | "rindex" | "count" => {
            search(text, name, arguments)
        }
        "replace" => {
            let ([old, new], [count]) = arguments.bind(["", ""], [""])?;
            let new = if is_markup {
                escape(budget, &new)?
            } else {
                new.text()?.clone()
            };
            Ok(this.like(replace(budget, text, old.text()?, &new, limit(count)?)?))
        }
        "join" => {
            let written = |item: Value<'a>| {
                if is_markup {
                    escape(budget, &item)
                } else {
                    item.text().cloned()
                }
            };
            Ok(this.like(join(
                budget,
                text,
                arguments.one("")?.iter(budget)?.map(|item| written(item?)),
            )?))
        }
        "center" | "ljust" | "rjust" | "zfill" => Ok(this.like(justify(this, name, arguments)?)),
        "format" if !is_markup => format(text, arguments).map(Value::Str),
        _ => match (case::method(name), class(budget, text, name)?) {
            (Some(pick), _) => Ok(this.like(
                arguments
                    .none()
                    .and_then(|()| case::recase(budget, text, pick))?,
            )),
            (_, Some(holds)) => arguments.none().map(|()| Value::Bool(holds)),
            _ => unsupported(format!("the method `{name}` of this string")),
        },
    }
}

/// A method of the value as a string, which markup already is.
pub fn call_on_str<'a>(
    value: Value<'a>,
    name: &str,
    arguments: Arguments<'a>,
) -> Result<Value<'a>> {
    call(
        &value.like(repr::str(arguments.budget, &value)?),
        name,
        arguments,
    )
}

/// A count, of which a negative one sets no limit.
pub fn limit(count: Option<Value>) -> Result<usize> {
    Ok(usize::try_from(count.map_or(Ok(-1), |count| count.int())?).unwrap_or(usize::MAX))
}

fn paid<T>(budget: &Budget, pieces: impl Iterator<Item = T>) -> Result<Vec<T>> {
    pieces
        .map(|piece| budget.bytes(size_of::<Value>()).map(|()| piece))
        .collect()
}

fn strip(text: &str, name: &str, arguments: Arguments) -> Result<Range<usize>> {
    let budget = arguments.budget;
    let [chars] = arguments.optional([""])?.map(given);
    let chars = chars.as_ref().map(Value::text).transpose()?;
    // Each character that goes is looked for among `chars`.
    budget.bytes(
        text.len()
            .saturating_mul(chars.map_or(0, |chars| chars.len()))
            / 16,
    )?;
    let goes = |c| chars.map_or_else(|| is_space(c), |chars| chars.contains(c));
    let front = if name == "lstrip" {
        text
    } else {
        text.trim_end_matches(goes)
    };
    let kept = if name == "rstrip" {
        front
    } else {
        front.trim_start_matches(goes)
    };
    Ok(front.len() - kept.len()..front.len())
}

fn split(text: &str, from_end: bool, arguments: Arguments) -> Result<Vec<Range<usize>>> {
    let budget = arguments.budget;
    let [separator, most] = arguments.optional(["sep", "maxsplit"])?;
    let (separator, mut most) = (given(separator), limit(most)?);
    let pieces = most.saturating_add(1);
    let place = |piece: &str| {
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        start..start + piece.len()
    };
    let mut rest = text;
    let words = iter::from_fn(|| {
        rest = if from_end {
            rest.trim_end_matches(is_space)
        } else {
            rest.trim_start_matches(is_space)
        };
        let cut = match from_end {
            _ if rest.is_empty() => return None,
            _ if most == 0 => None,
            true => rest.rsplit_once(is_space).map(|(rest, word)| (word, rest)),
            false => rest.split_once(is_space),
        };
        let word;
        (word, rest) = cut.unwrap_or((rest, ""));
        most = most.saturating_sub(1);
        Some(word)
    });
    let mut places = match separator
        .as_ref()
        .map(Value::text)
        .transpose()?
        .map(|text| &**text)
    {
        Some("") => broken("the separator is empty"),
        Some(separator) if separator.len() > text.len() => Ok(vec![place(text)]),
        Some(separator) if from_end => paid(budget, text.rsplitn(pieces, separator).map(place)),
        Some(separator) => paid(budget, text.splitn(pieces, separator).map(place)),
        None => budget
            .scan(text)
            .and_then(|()| paid(budget, words.map(place))),
    }?;
    if from_end {
        places.reverse();
    }
    Ok(places)
}

/// The bytes of each line.
pub fn lines(text: &str, keep_ends: bool) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    iter::from_fn(move || {
        let (start, rest) = (next, text.get(next..).filter(|rest| !rest.is_empty())?);
        let (len, ending) = match rest.match_indices(ends_line).next() {
            Some((len, _)) if rest[len..].starts_with("\r\n") => (len, "\r\n"),
            found => found.unwrap_or((rest.len(), "")),
        };
        next += len + ending.len();
        Some(start..if keep_ends { next } else { start + len })
    })
}

fn partition(text: &str, from_end: bool, arguments: Arguments) -> Result<Vec<Range<usize>>> {
    let (budget, separator) = (arguments.budget, arguments.one("")?);
    let separator = &**separator.text()?;
    budget.bytes(separator.len())?;
    let (start, end) = match if from_end {
        text.rfind(separator)
    } else {
        text.find(separator)
    } {
        _ if separator.is_empty() => return broken("the separator is empty"),
        Some(at) => (at, at + separator.len()),
        None if from_end => (0, 0),
        None => (text.len(), text.len()),
    };
    Ok(vec![0..start, start..end, end..text.len()])
}

/// The methods that look for a string between two optional indices.
fn search<'a>(text: &Text<'a>, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
    let budget = arguments.budget;
    let ([wanted], [start, stop]) = arguments.bind([""], ["", ""])?;
    // From beyond its end, not even the empty string is found.
    let (skipped, window) = if start.is_none() {
        (0, Some(&**text))
    } else {
        let (len, first) = (text.count(budget)?, start.as_ref().and_then(Value::as_int));
        let span = Span::new(
            len,
            &[start, stop, None].map(|bound| bound.unwrap_or(Value::None)),
        )?;
        let is_open = span.start <= span.stop && first.is_none_or(|first| first <= len as i128);
        let [start, stop] = [span.start, span.stop].map(|index| text.byte_of(index as usize));
        (span.start, is_open.then(|| &text[start..stop]))
    };
    if name.ends_with("with") {
        let options = match &wanted {
            Value::Seq(seq) if seq.base() == Kind::Tuple => wanted.to_vec(budget)?,
            _ => vec![wanted],
        };
        for option in &options {
            let option = &**option.text()?;
            budget.bytes(option.len())?;
            if window.is_some_and(|text| {
                if name == "endswith" {
                    text.ends_with(option)
                } else {
                    text.starts_with(option)
                }
            }) {
                return Ok(Value::Bool(true));
            }
        }
        return Ok(Value::Bool(false));
    }
    let wanted = &**wanted.text()?;
    budget.bytes(wanted.len())?;
    if name == "count" {
        budget.scan(text)?;
        return Ok(Value::size(
            window.map_or(0, |text| text.matches(wanted).count()),
        ));
    }
    let found = window.and_then(|text| {
        let at = if name.starts_with('r') {
            text.rfind(wanted)
        } else {
            text.find(wanted)
        }?;
        Some(skipped + text[..at].chars().count() as i128)
    });
    match found {
        None if name.ends_with("index") => broken("the substring is not found"),
        _ => Ok(Value::Int(found.unwrap_or(-1))),
    }
}

pub fn replace<'a>(
    budget: &'a Budget,
    text: &Text<'a>,
    old: &str,
    new: &Text<'a>,
    most: usize,
) -> Result<Text<'a>> {
    budget.bytes(old.len())?;
    let (mut out, mut done) = (Builder::new(budget), 0);
    for (at, _) in text.match_indices(old).take(most) {
        budget.bytes(8 + old.len())?;
        out.push_slice(text, done..at)?;
        out.push(new)?;
        done = at + old.len();
    }
    out.push_slice(text, done..text.len())?;
    out.finish()
}

pub fn join<'a>(
    budget: &'a Budget,
    between: &Text,
    pieces: impl Iterator<Item = Result<Text<'a>>>,
) -> Result<Text<'a>> {
    let mut out = Builder::new(budget);
    for (index, piece) in pieces.enumerate() {
        if index > 0 {
            out.push(between)?;
        }
        out.push(&piece?)?;
    }
    out.finish()
}

fn justify<'a>(this: &Value<'a>, name: &str, arguments: Arguments<'a>) -> Result<Text<'a>> {
    let (budget, text) = (arguments.budget, this.text()?);
    let (width, fill) = match (name, arguments.bind([""], [""])?) {
        ("zfill", ([width], [None])) => (width, Text::Own("0")),
        ("zfill", _) => return broken("too many arguments"),
        (_, ([width], [None])) => (width, Text::Own(" ")),
        (_, ([width], [Some(fill)])) if matches!(this, Value::Markup(_)) => {
            (width, escape(budget, &fill)?)
        }
        (_, ([width], [Some(fill)])) => (width, fill.text()?.clone()),
    };
    if fill.count(budget)? != 1 {
        return broken("the fill is not one character");
    }
    let width = width.count()?;
    let gap = width.saturating_sub(text.chars().count());
    let before = match name {
        "ljust" => 0,
        "center" => gap / 2 + (gap & width & 1),
        _ => gap,
    };
    let mut out = Builder::new(budget);
    let sign = usize::from(name == "zfill" && text.starts_with(['+', '-']));
    if sign > 0 {
        out.push_slice(text, 0..sign)?;
    }
    out.push_repeated(&fill, before)?;
    out.push_slice(text, sign..text.len())?;
    out.push_repeated(&fill, gap - before)?;
    out.finish()
}

/// The answer of the method `name`, if it is one such as `isdigit`.
fn class(budget: &Budget, text: &str, name: &str) -> Result<Option<bool>> {
    budget.scan(text)?;
    let all = |is: fn(char) -> bool| !text.is_empty() && text.chars().all(is);
    let only =
        |is: fn(char) -> bool| text.chars().any(is) && text.chars().all(|c| is(c) || !is_cased(c));
    // No table at hand tells which of the other numerals Python counts.
    let decimal = |may_be| match all(characters::is_decimal) {
        false if all(may_be) => {
            unsupported(format!("`{name}` of a numeral that is not a decimal digit"))
        }
        holds => Ok(holds),
    };
    Ok(Some(match name {
        "isalnum" => all(characters::is_alphanumeric),
        "isalpha" => all(characters::is_letter),
        "isascii" => text.is_ascii(),
        "isdecimal" => all(characters::is_decimal),
        "isdigit" => decimal(characters::may_be_digit)?,
        "isnumeric" => all(char::is_numeric) || decimal(characters::may_be_numeric)?,
        "isprintable" => text.chars().all(characters::is_printable),
        "isspace" => all(is_space),
        "islower" => only(char::is_lowercase),
        "isupper" => only(char::is_uppercase),
        _ => return Ok(None),
    }))
}
