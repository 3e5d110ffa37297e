//! A compiled template.

use crate::template::python::{arithmetic::Operator, compare::Comparison};

#[derive(Debug)]
pub struct Program {
    pub body: Block,
    /// The size of the outermost frame.
    pub slots: usize,
    /// The names that are read from outside, in the order of [`Place::Outside`].
    pub outside: Vec<String>,
    pub has_generation_blocks: bool,
}

/// Where a variable is kept. The template, each macro and each recursive loop has a frame.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Outside(usize),
    Frame { outwards: usize, slot: usize },
}

/// Statements with a scope of their own.
#[derive(Debug, Default)]
pub struct Block {
    /// The slots that the block assigns to, each with the variable whose value it starts with.
    pub locals: Vec<(usize, Option<Place>)>,
    pub statements: Vec<Statement>,
}

#[derive(Debug)]
pub struct Statement {
    pub line: u32,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    Text(String),
    Print(Vec<Expr>),
    /// Each condition with its statements, and those after `else`.
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    For(Box<For>),
    Break,
    Continue,
    Set(Target, Expr),
    /// A `set` block, or without a target a `filter` block.
    Capture(Option<Target>, Vec<Link>, Block),
    With(Vec<(Target, Expr)>, Block),
    /// A `block` tag, which sees the variables as if the caller had passed them.
    Section(Block),
    Macro(Target, Box<Macro>),
    /// A `call` block: what is called, with which arguments, and the `caller`.
    Call(Expr, Vec<Argument>, Box<Macro>),
    Generation(Block),
    /// A tag that needs another template, of which there is none.
    Load,
}

#[derive(Debug)]
pub struct For {
    pub target: Target,
    pub items: Expr,
    /// The condition has its own copy of the target, since `loop.last` runs it ahead of the body.
    pub condition: Option<(Target, Expr)>,
    /// The size of its frame, if it is recursive.
    pub recursive: Option<usize>,
    /// The slot of `loop`.
    pub state: usize,
    pub body: Block,
    pub otherwise: Block,
}

/// A macro. Its frame starts with the parameters, followed by the [`Macro::SPECIAL`] names.
#[derive(Debug)]
pub struct Macro {
    pub name: String,
    pub parameters: Vec<(String, Option<Expr>)>,
    /// Which of the special names the body reads.
    pub reads: [bool; 3],
    pub slots: usize,
    pub body: Block,
}

impl Macro {
    pub const SPECIAL: [&str; 3] = ["caller", "kwargs", "varargs"];
}

#[derive(Clone, Debug)]
pub enum Target {
    /// A name, and its slot in the current frame.
    Name(String, usize),
    /// An attribute of a namespace.
    Attribute(Variable, String),
    Tuple(Vec<Target>),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub place: Place,
}

/// Runs of operators are lists, so the tree is only as deep as the brackets in the source.
#[derive(Debug)]
pub enum Expr {
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(String),
    Variable(Variable),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<[Expr; 2]>),
    Not(Box<Expr>),
    Signed {
        negative: bool,
        operand: Box<Expr>,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Concat(Vec<Expr>),
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    /// A value, its condition, and the value after `else`.
    Choice(Box<(Expr, Expr, Option<Expr>)>),
    Chain(Box<Expr>, Vec<Link>),
}

/// What is done to the value on the left.
#[derive(Debug)]
pub enum Link {
    Attribute(String),
    Item(Expr),
    Slice(Box<[Expr; 3]>),
    Call(Vec<Argument>),
    Apply(Routine, String, Vec<Argument>),
    /// The `not` of `is not`.
    Not,
}

#[derive(Clone, Copy, Debug)]
pub enum Routine {
    Filter,
    Test,
}

#[derive(Debug)]
pub struct Argument(pub Passing, pub Expr);

#[derive(Debug, PartialEq)]
pub enum Passing {
    Position,
    Name(String),
    /// `*items`
    Positions,
    /// `**dict`
    Names,
}
