//! Parses tags and the blocks between them.

use std::mem;

use super::{
    cursor::Cursor,
    expression::{expression, filter, or, tuple},
    lexer::Token,
    tree::{Action, Block, Expr, For, Link, Macro, Statement, Target},
};
use crate::template::fault::{Result, broken, unsupported};

pub fn template(cursor: &mut Cursor) -> Result<Vec<Statement>> {
    statements(cursor, &[])
}

/// Statements up to a tag named in `ends`, whose name is left as the next word.
fn statements(cursor: &mut Cursor, ends: &[&str]) -> Result<Vec<Statement>> {
    let mut statements = Vec::new();
    loop {
        let (line, token) = (cursor.line(), cursor.peek().clone());
        cursor.advance();
        let (action, closer) = match (token, ends.last()) {
            (Token::Text(text), _) => (Action::Text(text.into()), None),
            (Token::Word("{{"), _) => (Action::Print(vec![tuple(cursor, expression)?]), Some("}}")),
            (Token::Word(_), _) if ends.contains(&cursor.word()) => return Ok(statements),
            (Token::Word(_), _) => (cursor.nested(tag)?, Some("%}")),
            (_, Some(end)) => return cursor.unexpected(&format!("`{end}`")),
            (_, None) => return Ok(statements),
        };
        closer.map(|closer| cursor.expect(closer)).transpose()?;
        statements.push(Statement { line, action });
    }
}

/// The rest of a tag and what follows it, up to a tag named in `ends`.
fn body(cursor: &mut Cursor, ends: &[&str]) -> Result<Vec<Statement>> {
    cursor.take(":");
    cursor.expect("%}")?;
    statements(cursor, ends)
}

fn scoped(statements: Vec<Statement>) -> Block {
    Block {
        statements,
        ..Block::default()
    }
}

fn block(cursor: &mut Cursor, end: &str) -> Result<Block> {
    let statements = body(cursor, &[end])?;
    cursor.advance();
    Ok(scoped(statements))
}

/// Parses with `break` allowed or not.
fn in_loop<T>(
    cursor: &mut Cursor,
    inside: bool,
    parse: impl FnOnce(&mut Cursor) -> Result<T>,
) -> Result<T> {
    let outside = mem::replace(&mut cursor.in_loop, inside);
    let parsed = parse(cursor);
    cursor.in_loop = outside;
    parsed
}

fn tag(cursor: &mut Cursor) -> Result<Action> {
    match cursor.name()? {
        "if" => branches(cursor),
        "for" => for_loop(cursor),
        "set" => set(cursor),
        "with" => with(cursor),
        "macro" => definition(cursor),
        "call" => call(cursor),
        "filter" => {
            let first = filter(cursor)?;
            Ok(Action::Capture(
                None,
                filters(cursor, vec![first])?,
                block(cursor, "endfilter")?,
            ))
        }
        "generation" => generation(cursor),
        "print" => until_tag_end(cursor, expression).map(Action::Print),
        "break" if cursor.in_loop => Ok(Action::Break),
        "continue" if cursor.in_loop => Ok(Action::Continue),
        "include" | "import" | "from" | "extends" => {
            while cursor.word() != "%}" && *cursor.peek() != Token::End {
                cursor.advance();
            }
            Ok(Action::Load)
        }
        // With nothing to extend and no variable to hide, these two only open a scope.
        "block" if cursor.is_outermost() => {
            let name = cursor.name()?;
            let body = block(cursor, "endblock")?;
            cursor.take(name);
            Ok(Action::Section(body))
        }
        "autoescape" if cursor.take("false") || cursor.take("False") => {
            Ok(Action::With(Vec::new(), block(cursor, "endautoescape")?))
        }
        name @ ("block" | "autoescape") => unsupported(format!("this use of the tag `{name}`")),
        name => broken(format!("unexpected tag `{name}`")),
    }
}

fn until_tag_end<T>(cursor: &mut Cursor, item: fn(&mut Cursor) -> Result<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    while cursor.word() != "%}" {
        if !items.is_empty() {
            cursor.expect(",")?;
        }
        items.push(item(cursor)?);
    }
    Ok(items)
}

fn branches(cursor: &mut Cursor) -> Result<Action> {
    let mut branches = Vec::new();
    while branches.is_empty() || cursor.take("elif") {
        branches.push((
            tuple(cursor, or)?,
            body(cursor, &["elif", "else", "endif"])?,
        ));
    }
    let otherwise = if cursor.take("else") {
        body(cursor, &["endif"])?
    } else {
        Vec::new()
    };
    cursor.advance();
    Ok(Action::If(branches, otherwise))
}

fn for_loop(cursor: &mut Cursor) -> Result<Action> {
    let target = target(cursor, false)?;
    cursor.expect("in")?;
    let items = tuple(cursor, or)?;
    let condition = cursor.take("if").then(|| expression(cursor)).transpose()?;
    let recursive = cursor.take("recursive");
    let statements = in_loop(cursor, true, |cursor| body(cursor, &["else", "endfor"]))?;
    let otherwise = if cursor.take("else") {
        in_loop(cursor, cursor.in_loop && !recursive, |cursor| {
            body(cursor, &["endfor"])
        })?
    } else {
        Vec::new()
    };
    cursor.advance();
    Ok(Action::For(Box::new(For {
        condition: condition.map(|condition| (target.clone(), condition)),
        target,
        items,
        recursive: recursive.then_some(0),
        state: 0,
        body: scoped(statements),
        otherwise: scoped(otherwise),
    })))
}

fn target(cursor: &mut Cursor, may_be_attribute: bool) -> Result<Target> {
    let one = |cursor: &mut Cursor| {
        if cursor.take("(") {
            let inside = cursor.nested(|cursor| target(cursor, false))?;
            cursor.expect(")").map(|()| inside)
        } else if may_be_attribute && cursor.word_after(1) == "." {
            let namespace = cursor.variable()?;
            cursor.advance();
            Ok(Target::Attribute(namespace, cursor.name()?.into()))
        } else {
            Ok(Target::Name(cursor.new_name()?, 0))
        }
    };
    let first = one(cursor)?;
    if cursor.word() != "," {
        return Ok(first);
    }
    let mut targets = vec![first];
    while cursor.take(",") && cursor.word() != ")" {
        targets.push(one(cursor)?);
    }
    Ok(Target::Tuple(targets))
}

fn set(cursor: &mut Cursor) -> Result<Action> {
    let target = target(cursor, true)?;
    if cursor.take("=") {
        return Ok(Action::Set(target, tuple(cursor, expression)?));
    }
    Ok(Action::Capture(
        Some(target),
        filters(cursor, Vec::new())?,
        block(cursor, "endset")?,
    ))
}

fn filters(cursor: &mut Cursor, mut links: Vec<Link>) -> Result<Vec<Link>> {
    while cursor.take("|") {
        links.push(filter(cursor)?);
    }
    Ok(links)
}

fn with(cursor: &mut Cursor) -> Result<Action> {
    let assignments = until_tag_end(cursor, |cursor| {
        let target = target(cursor, false)?;
        cursor.expect("=")?;
        Ok((target, expression(cursor)?))
    })?;
    Ok(Action::With(assignments, block(cursor, "endwith")?))
}

fn definition(cursor: &mut Cursor) -> Result<Action> {
    let name = cursor.new_name()?;
    cursor.expect("(")?;
    let parameters = parameters(cursor)?;
    Ok(Action::Macro(
        Target::Name(name.clone(), 0),
        macro_body(cursor, name, parameters, "endmacro")?,
    ))
}

fn call(cursor: &mut Cursor) -> Result<Action> {
    let parameters = if cursor.take("(") {
        parameters(cursor)?
    } else {
        Vec::new()
    };
    if let Expr::Chain(first, mut links) = expression(cursor)?
        && let Some(Link::Call(arguments)) = links.pop()
    {
        let caller = macro_body(cursor, "caller".into(), parameters, "endcall")?;
        return Ok(Action::Call(Expr::Chain(first, links), arguments, caller));
    }
    broken("a call block needs a call")
}

/// transformers makes it a call block, in which the special names are those of its own macro.
fn generation(cursor: &mut Cursor) -> Result<Action> {
    match *macro_body(cursor, String::new(), Vec::new(), "endgeneration")? {
        Macro {
            reads: [false, false, false],
            body,
            ..
        } => Ok(Action::Generation(body)),
        _ => unsupported("`caller`, `kwargs` or `varargs` in a generation block"),
    }
}

type Parameters = Vec<(String, Option<Expr>)>;

fn parameters(cursor: &mut Cursor) -> Result<Parameters> {
    let mut parameters = Parameters::new();
    while !cursor.take(")") {
        if !parameters.is_empty() {
            cursor.expect(",")?;
        }
        let name = cursor.new_name()?;
        let default = cursor.take("=").then(|| expression(cursor)).transpose()?;
        if default.is_none() && matches!(parameters.last(), Some((_, Some(_)))) {
            return broken(format!("the parameter `{name}` needs a default"));
        }
        parameters.push((name, default));
    }
    Ok(parameters)
}

fn macro_body(
    cursor: &mut Cursor,
    name: String,
    parameters: Parameters,
    end: &str,
) -> Result<Box<Macro>> {
    let start = cursor.special.len();
    let body = in_loop(cursor, false, |cursor| block(cursor, end))?;
    let reads = Macro::SPECIAL.map(|special| {
        let first_use = cursor.special[start..]
            .iter()
            .find(|(name, _)| *name == special);
        matches!(first_use, Some((_, true))) && parameters.iter().all(|(name, _)| name != special)
    });
    Ok(Box::new(Macro {
        name,
        parameters,
        reads,
        slots: 0,
        body,
    }))
}
