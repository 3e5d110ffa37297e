//! Source text to a tree whose names are resolved, by Jinja2's grammar and its rules of scope.

mod cursor;
mod expression;
mod lexer;
mod literal;
mod scopes;
mod statement;
pub(super) mod tree;

use self::tree::{Program, Routine};
use super::fault::Result;

/// Compiles `source`. `exists` tells whether there is a filter or a test of some name.
pub(super) fn compile(source: &str, exists: fn(Routine, &str) -> bool) -> Result<Program> {
    // Jinja2 reads every line end as a line feed, and drops the last one.
    let lines = source.replace("\r\n", "\n").replace('\r', "\n");
    let tokens = lexer::tokens(lines.strip_suffix('\n').unwrap_or(&lines))?;
    let mut cursor = cursor::Cursor::new(tokens);
    let body = statement::template(&mut cursor).map_err(|fault| fault.at(cursor.line()))?;
    scopes::resolve(body, exists)
}
