//! `pprint.pformat`.

use super::{
    characters::is_space,
    compare::sorted,
    repr::repr,
    strings,
    text::{Builder, Text},
    value::{Kind, Value},
};
use crate::template::{budget::Budget, fault::Result};

const WIDTH: usize = 80;

pub fn pformat<'a>(budget: &'a Budget, value: &Value<'a>) -> Result<Text<'a>> {
    let mut printer = Printer {
        budget,
        out: Builder::new(budget),
    };
    printer.value(&with_sorted_keys(budget, value)?, 0, 0)?;
    printer.out.finish()
}

fn with_sorted_keys<'a>(budget: &Budget, value: &Value<'a>) -> Result<Value<'a>> {
    let _level = budget.enter()?;
    match value {
        Value::Seq(seq) if matches!(seq.kind, Kind::List | Kind::Tuple) => Value::seq(
            seq.kind,
            seq.iter()
                .map(|item| with_sorted_keys(budget, &item))
                .collect::<Result<_>>()?,
        ),
        Value::Dict(dict) => {
            let mut entries = sorted(budget, dict.entries.clone(), false)?;
            for (_, item) in &mut entries {
                *item = with_sorted_keys(budget, item)?;
            }
            Value::distinct(entries)
        }
        _ => Ok(value.clone()),
    }
}

struct Printer<'a> {
    budget: &'a Budget,
    out: Builder<'a>,
}

impl<'a> Printer<'a> {
    /// Writes `value` from the column `indent`, leaving room for `after` more characters.
    fn value(&mut self, value: &Value<'a>, indent: usize, after: usize) -> Result<()> {
        let (_level, flat) = (self.budget.enter()?, repr(self.budget, value)?);
        match value {
            _ if indent + flat.count(self.budget)? + after <= WIDTH => self.out.push(&flat),
            Value::Str(text) if !text.is_empty() => self.string(text, indent, after),
            Value::Seq(seq) if matches!(seq.kind, Kind::List | Kind::Tuple) => {
                let brackets = match (seq.kind, seq.len()) {
                    (Kind::List, _) => ["[", "]"],
                    (_, 1) => ["(", ",)"],
                    _ => ["(", ")"],
                };
                self.items(
                    brackets,
                    seq.iter().map(|item| (None, item)).collect(),
                    indent,
                    after,
                )
            }
            Value::Dict(dict) => {
                let entries = dict
                    .entries
                    .iter()
                    .map(|(key, item)| (Some(key), item.clone()));
                self.items(["{", "}"], entries.collect(), indent, after)
            }
            _ => self.out.push(&flat),
        }
    }

    fn new_line(&mut self, indent: usize) -> Result<()> {
        self.out.push_str("\n")?;
        self.out.push_repeated(&Text::Own(" "), indent)
    }

    fn items(
        &mut self,
        [open, close]: [&str; 2],
        items: Vec<(Option<&Value<'a>>, Value<'a>)>,
        indent: usize,
        after: usize,
    ) -> Result<()> {
        self.out.push_str(open)?;
        for (index, (key, item)) in items.iter().enumerate() {
            if index > 0 {
                self.out.push_str(",")?;
                self.new_line(indent + 1)?;
            }
            let mut column = indent + 1;
            if let Some(key) = key {
                let key = repr(self.budget, key)?;
                self.out.push(&key)?;
                self.out.push_str(": ")?;
                column += key.count(self.budget)? + 2;
            }
            self.value(
                item,
                column,
                if index + 1 == items.len() {
                    after + close.len()
                } else {
                    1
                },
            )?;
        }
        self.out.push_str(close)
    }

    /// Writes a string as several literals, cut at line ends and else after whitespace.
    fn string(&mut self, text: &Text<'a>, indent: usize, after: usize) -> Result<()> {
        let budget = self.budget;
        let bracket = usize::from(indent == 0);
        let (indent, after) = (indent + bracket, after + bracket);
        let literal = |start, end| repr(budget, &Value::Str(text.slice(budget, start..end)?));
        let fits = |start, end| -> Result<bool> {
            let after = if end == text.len() { after } else { 0 };
            Ok(indent + literal(start, end)?.count(budget)? + after <= WIDTH)
        };
        let mut literals = Vec::new();
        for line in strings::lines(text, true) {
            let (mut start, mut end) = (line.start, line.start);
            if fits(start, line.end)? {
                end = line.end;
            }
            while end < line.end {
                let rest = text[end..line.end].trim_start_matches(|c| !is_space(c));
                let next = line.end - rest.trim_start_matches(is_space).len();
                if start < end && !fits(start, next)? {
                    literals.push(literal(start, end)?);
                    start = end;
                }
                end = next;
            }
            literals.push(literal(start, end)?);
        }
        let [open, close] = if bracket == 1 && literals.len() > 1 {
            ["(", ")"]
        } else {
            ["", ""]
        };
        self.out.push_str(open)?;
        for (index, literal) in literals.iter().enumerate() {
            if index > 0 {
                self.new_line(indent)?;
            }
            self.out.push(literal)?;
        }
        self.out.push_str(close)
    }
}
