//! Parses expressions, from the loosest binding to the tightest.

use std::collections::HashSet;

use super::{
    cursor::Cursor,
    lexer::{Token, is_name},
    tree::{Argument, Expr, Link, Passing, Routine},
};
use crate::template::{
    fault::{Result, broken, unsupported},
    python::{arithmetic::Operator, compare::Comparison},
};

type Parse = fn(&mut Cursor) -> Result<Expr>;

/// One `item`, or several with commas, which make a tuple without brackets.
pub fn tuple(cursor: &mut Cursor, item: Parse) -> Result<Expr> {
    let first = item(cursor)?;
    if cursor.word() != "," {
        return Ok(first);
    }
    let mut items = vec![first];
    while cursor.take(",") && !matches!(cursor.word(), "}}" | "%}" | ")") {
        items.push(item(cursor)?);
    }
    Ok(Expr::Tuple(items))
}

pub fn expression(cursor: &mut Cursor) -> Result<Expr> {
    cursor.nested(|cursor| or(cursor).and_then(|value| choice(cursor, value)))
}

fn choice(cursor: &mut Cursor, value: Expr) -> Result<Expr> {
    if !cursor.take("if") {
        return Ok(value);
    }
    let condition = or(cursor)?;
    let otherwise = cursor
        .take("else")
        .then(|| expression(cursor))
        .transpose()?;
    let value = Expr::Choice(Box::new((value, condition, otherwise)));
    cursor.nested(|cursor| choice(cursor, value))
}

/// An expression without a trailing `if`.
pub fn or(cursor: &mut Cursor) -> Result<Expr> {
    run(cursor, "or", Expr::Or, |cursor| {
        run(cursor, "and", Expr::And, not)
    })
}

fn run(
    cursor: &mut Cursor,
    operator: &str,
    node: fn(Vec<Expr>) -> Expr,
    operand: Parse,
) -> Result<Expr> {
    let first = operand(cursor)?;
    if cursor.word() != operator {
        return Ok(first);
    }
    let mut operands = vec![first];
    while cursor.take(operator) {
        operands.push(operand(cursor)?);
    }
    Ok(node(operands))
}

fn not(cursor: &mut Cursor) -> Result<Expr> {
    if cursor.take("not") {
        return Ok(Expr::Not(cursor.nested(not)?.into()));
    }
    let (first, mut rest) = (sum(cursor)?, Vec::new());
    loop {
        let comparison = match (cursor.word(), cursor.word_after(1)) {
            ("==", _) => Comparison::Equal,
            ("!=", _) => Comparison::NotEqual,
            ("<", _) => Comparison::Less,
            ("<=", _) => Comparison::AtMost,
            (">", _) => Comparison::Greater,
            (">=", _) => Comparison::AtLeast,
            ("in", _) => Comparison::In,
            ("not", "in") => Comparison::NotIn,
            _ if rest.is_empty() => return Ok(first),
            _ => return Ok(Expr::Compare(first.into(), rest)),
        };
        cursor.take("not");
        cursor.advance();
        rest.push((comparison, sum(cursor)?));
    }
}

fn sum(cursor: &mut Cursor) -> Result<Expr> {
    let concat = |cursor: &mut Cursor| run(cursor, "~", Expr::Concat, product);
    arithmetic(cursor, &[Operator::Add, Operator::Subtract], concat)
}

fn product(cursor: &mut Cursor) -> Result<Expr> {
    use Operator::*;
    arithmetic(cursor, &[Multiply, Divide, FloorDivide, Modulo], power)
}

fn power(cursor: &mut Cursor) -> Result<Expr> {
    let power = arithmetic(cursor, &[Operator::Power], filtered)?;
    // Jinja2 reads `-2 ** 2` as `(-2) ** 2`, but `-2 ** n` as `-(2 ** n)`.
    if let Expr::Arithmetic(base, exponents) = &power
        && let Expr::Signed {
            negative: true,
            operand,
        } = &**base
        && matches!(**operand, Expr::Int(_) | Expr::Float(_))
        && matches!(exponents.first(), Some((Operator::Power, exponent)) if !matches!(exponent, Expr::Int(_)))
    {
        return unsupported("a negative literal to a computed power");
    }
    Ok(power)
}

fn arithmetic(cursor: &mut Cursor, operators: &[Operator], operand: Parse) -> Result<Expr> {
    let (first, mut rest) = (operand(cursor)?, Vec::new());
    while let Some(&operator) = operators
        .iter()
        .find(|operator| cursor.take(operator.symbol()))
    {
        rest.push((operator, operand(cursor)?));
    }
    Ok(if rest.is_empty() {
        first
    } else {
        Expr::Arithmetic(first.into(), rest)
    })
}

fn chain(first: Expr, links: Vec<Link>) -> Expr {
    if links.is_empty() {
        first
    } else {
        Expr::Chain(first.into(), links)
    }
}

fn filtered(cursor: &mut Cursor) -> Result<Expr> {
    let (first, mut links) = (signed(cursor)?, Vec::new());
    loop {
        if cursor.take("|") {
            links.push(filter(cursor)?);
        } else if cursor.take("is") {
            let negated = cursor.take("not");
            links.push(test(cursor)?);
            links.extend(negated.then_some(Link::Not));
        } else if cursor.take("(") {
            links.push(Link::Call(arguments(cursor)?));
        } else {
            return Ok(chain(first, links));
        }
    }
}

pub fn filter(cursor: &mut Cursor) -> Result<Link> {
    let name = cursor.name()?.into();
    let arguments = if cursor.take("(") {
        arguments(cursor)?
    } else {
        Vec::new()
    };
    Ok(Link::Apply(Routine::Filter, name, arguments))
}

fn test(cursor: &mut Cursor) -> Result<Link> {
    let name = cursor.name()?.into();
    let has_argument = match cursor.peek() {
        Token::Word("else" | "or" | "and") => false,
        Token::Word("is") => return broken("tests cannot be chained with `is`"),
        Token::Word(word) => is_name(word) || matches!(*word, "[" | "{"),
        _ => true,
    };
    let arguments = if cursor.take("(") {
        arguments(cursor)?
    } else if has_argument {
        vec![Argument(Passing::Position, postfixed(cursor)?)]
    } else {
        Vec::new()
    };
    Ok(Link::Apply(Routine::Test, name, arguments))
}

/// The arguments after an opening bracket, those by position first.
fn arguments(cursor: &mut Cursor) -> Result<Vec<Argument>> {
    let mut arguments = cursor.list(")", |cursor| {
        let passing = if cursor.take("*") {
            Passing::Positions
        } else if cursor.take("**") {
            Passing::Names
        } else if cursor.word_after(1) == "=" {
            let name = cursor.name()?;
            cursor.advance();
            Passing::Name(name.into())
        } else {
            Passing::Position
        };
        Ok(Argument(passing, expression(cursor)?))
    })?;
    let (mut named, mut starred, mut ended) = (false, false, false);
    let mut names = HashSet::new();
    for Argument(passing, _) in &arguments {
        match passing {
            Passing::Name(name) if !names.insert(name) => {
                return broken(format!("the argument `{name}` comes twice"));
            }
            Passing::Position if !(named || starred || ended) => {}
            Passing::Name(_) if !ended => named = true,
            Passing::Positions if !(starred || ended) => starred = true,
            Passing::Names if !ended => ended = true,
            _ => return broken("the arguments are out of order"),
        }
    }
    arguments.sort_by_key(|argument| matches!(argument.0, Passing::Name(_) | Passing::Names));
    Ok(arguments)
}

fn signed(cursor: &mut Cursor) -> Result<Expr> {
    let negative = cursor.take("-");
    if negative || cursor.take("+") {
        return Ok(Expr::Signed {
            negative,
            operand: cursor.nested(signed)?.into(),
        });
    }
    postfixed(cursor)
}

fn postfixed(cursor: &mut Cursor) -> Result<Expr> {
    let (first, mut links) = (primary(cursor)?, Vec::new());
    loop {
        links.push(if cursor.take(".") {
            attribute(cursor)?
        } else if cursor.take("[") {
            subscript(cursor)?
        } else if cursor.take("(") {
            Link::Call(arguments(cursor)?)
        } else {
            return Ok(chain(first, links));
        });
    }
}

fn attribute(cursor: &mut Cursor) -> Result<Link> {
    if let Token::Int(index) = *cursor.peek() {
        cursor.advance();
        return Ok(Link::Item(Expr::Int(index)));
    }
    Ok(Link::Attribute(cursor.name()?.into()))
}

fn subscript(cursor: &mut Cursor) -> Result<Link> {
    let bound = |cursor: &mut Cursor| match cursor.word() {
        ":" | "]" => Ok(Expr::None),
        _ => expression(cursor),
    };
    let start = if cursor.word() == ":" {
        Expr::None
    } else {
        tuple(cursor, expression)?
    };
    let link = if cursor.take(":") {
        let stop = bound(cursor)?;
        let step = if cursor.take(":") {
            bound(cursor)?
        } else {
            Expr::None
        };
        Link::Slice(Box::new([start, stop, step]))
    } else {
        Link::Item(start)
    };
    cursor.expect("]")?;
    Ok(link)
}

fn primary(cursor: &mut Cursor) -> Result<Expr> {
    let constant = match cursor.peek() {
        Token::Word("true" | "True") => Expr::Bool(true),
        Token::Word("false" | "False") => Expr::Bool(false),
        Token::Word("none" | "None") => Expr::None,
        Token::Word("(" | "[" | "{") => return bracketed(cursor),
        Token::Word(word) if is_name(word) => return cursor.variable().map(Expr::Variable),
        Token::Int(number) => Expr::Int(*number),
        Token::Float(number) => Expr::Float(*number),
        Token::Str(_) => {
            let mut joined = String::new();
            while let Token::Str(text) = cursor.peek() {
                joined += text;
                cursor.advance();
            }
            return Ok(Expr::Str(joined));
        }
        _ => return cursor.unexpected("an expression"),
    };
    cursor.advance();
    Ok(constant)
}

fn bracketed(cursor: &mut Cursor) -> Result<Expr> {
    let opener = cursor.word();
    cursor.advance();
    let pair = |cursor: &mut Cursor| {
        let key = expression(cursor)?;
        cursor.expect(":")?;
        Ok([key, expression(cursor)?])
    };
    match opener {
        "[" => cursor.list("]", expression).map(Expr::List),
        "{" => cursor.list("}", pair).map(Expr::Dict),
        _ if cursor.take(")") => Ok(Expr::Tuple(Vec::new())),
        _ => tuple(cursor, expression).and_then(|inside| cursor.expect(")").map(|()| inside)),
    }
}
