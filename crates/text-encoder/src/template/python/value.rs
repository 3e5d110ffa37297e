//! The values that a template works with.

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    iter,
    rc::Rc,
};

use super::text::Text;
use crate::template::{
    budget::Budget,
    fault::{Result, broken, unsupported},
};

/// How deep values may nest. Dropping one recurses, so each knows its depth.
const MAX_DEPTH: usize = 256;

#[derive(Clone)]
pub enum Value<'a> {
    /// With the name that was looked for, if it is known.
    Undefined(&'a str),
    None,
    Bool(bool),
    Int(i128),
    Float(f64),
    Str(Text<'a>),
    /// What `safe` and `escape` give: a string that escapes what is added to it.
    Markup(Text<'a>),
    Seq(Rc<Seq<'a>>),
    Dict(Rc<Dict<'a>>),
    Generator(Rc<Generator<'a>>),
    /// The one mutable value. It may hold itself, so whoever makes one empties it in the end.
    Namespace(Rc<RefCell<Vec<(Text<'a>, Value<'a>)>>>),
    Method(Rc<(Value<'a>, &'static str)>),
    Function(&'static str),
    /// Something that the renderer keeps, by its index there.
    Object(Class, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Macro,
    Loop,
    Cycler,
    Joiner,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    List,
    Tuple,
    /// The named tuple of `groupby`.
    Group,
    Range {
        start: i64,
        stop: i64,
        step: i64,
    },
    /// What a dict's `keys`, `values` or `items` gives, with the name of its type.
    View(&'static str),
}

pub struct Seq<'a> {
    pub kind: Kind,
    /// Empty for a range.
    items: Vec<Value<'a>>,
    depth: usize,
}

impl<'a> Seq<'a> {
    pub fn len(&self) -> usize {
        let Kind::Range { start, stop, step } = self.kind else {
            return self.items.len();
        };
        let span = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
        usize::try_from(
            span.max(0)
                .unsigned_abs()
                .div_ceil(step.unsigned_abs().into()),
        )
        .unwrap_or(usize::MAX)
    }

    /// The item at `index`, which is below the length.
    pub fn at(&self, index: usize) -> Value<'a> {
        match self.kind {
            Kind::Range { start, step, .. } => {
                Value::Int(i128::from(start) + index as i128 * i128::from(step))
            }
            _ => self.items[index].clone(),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Value<'a>> {
        (0..self.len()).map(|index| self.at(index))
    }

    /// Its kind, for which a named tuple is a tuple.
    pub fn base(&self) -> Kind {
        if self.kind == Kind::Group {
            Kind::Tuple
        } else {
            self.kind
        }
    }

    pub fn is_list_or_tuple(&self) -> bool {
        matches!(self.base(), Kind::List | Kind::Tuple)
    }
}

pub struct Dict<'a> {
    pub entries: Vec<(Value<'a>, Value<'a>)>,
    /// The places of the keys that are strings, once a long dict has been searched.
    places: OnceCell<HashMap<String, usize>>,
    depth: usize,
}

impl<'a> Dict<'a> {
    pub fn get(&self, name: &str) -> Option<&Value<'a>> {
        let mut names = (self.entries.iter().enumerate())
            .filter_map(|(place, (key, _))| Some((&**key.as_text()?, place)));
        let place = if self.entries.len() <= 32 {
            names.find(|&(key, _)| key == name)?.1
        } else {
            let index = || names.map(|(key, place)| (key.into(), place)).collect();
            *self.places.get_or_init(index).get(name)?
        };
        Some(&self.entries[place].1)
    }
}

pub type Items<'a> = Box<dyn Iterator<Item = Result<Value<'a>>> + 'a>;

/// Items that are computed when they are asked for, and only once.
pub struct Generator<'a> {
    items: RefCell<Items<'a>>,
    /// Above that of all it holds and yields.
    depth: usize,
}

impl<'a> Generator<'a> {
    fn next(&self, budget: &Budget) -> Result<Option<Value<'a>>> {
        let _level = budget.enter()?;
        let Ok(mut items) = self.items.try_borrow_mut() else {
            return broken("a generator reads from itself");
        };
        match items.next().transpose()? {
            Some(item) if item.depth() >= self.depth => {
                unsupported("a generator of so deep a value")
            }
            item => Ok(item),
        }
    }
}

fn depth_above<'v, 'a: 'v>(values: impl IntoIterator<Item = &'v Value<'a>>) -> Result<usize> {
    match values.into_iter().map(Value::depth).max().unwrap_or(0) {
        MAX_DEPTH.. => broken(format!("a value nests more than {MAX_DEPTH} deep")),
        deepest => Ok(deepest + 1),
    }
}

impl<'a> Value<'a> {
    pub const MISSING: Self = Self::Undefined("");

    pub fn str(text: &'a str) -> Self {
        Self::Str(Text::Own(text))
    }

    pub fn size(size: usize) -> Self {
        Self::Int(size as i128)
    }

    pub fn seq(kind: Kind, items: Vec<Self>) -> Result<Self> {
        Ok(Self::Seq(Rc::new(Seq {
            kind,
            depth: depth_above(&items)?,
            items,
        })))
    }

    pub fn list(items: Vec<Self>) -> Result<Self> {
        Self::seq(Kind::List, items)
    }

    pub fn pair((key, value): (Self, Self)) -> Result<Self> {
        Self::seq(Kind::Tuple, vec![key, value])
    }

    /// A dict of entries whose keys are hashable and all differ.
    pub fn distinct(entries: Vec<(Self, Self)>) -> Result<Self> {
        let depth = depth_above(entries.iter().flat_map(|(key, value)| [key, value]))?;
        Ok(Self::Dict(Rc::new(Dict {
            entries,
            places: OnceCell::new(),
            depth,
        })))
    }

    /// A generator that calls `start` when its first item is wanted. `inputs` is the greatest depth
    /// among the values that `start` holds.
    pub fn generator(
        budget: &Budget,
        inputs: usize,
        start: impl FnOnce() -> Result<Items<'a>> + 'a,
    ) -> Result<Self> {
        budget.steps(6)?;
        if inputs >= MAX_DEPTH {
            return broken(format!("a value nests more than {MAX_DEPTH} deep"));
        }
        let items = iter::once_with(start)
            .flat_map(|started| started.unwrap_or_else(|fault| Box::new(iter::once(Err(fault)))));
        // A filter may wrap each item in up to two more levels.
        Ok(Self::Generator(Rc::new(Generator {
            items: RefCell::new(Box::new(items)),
            depth: inputs + 3,
        })))
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::Seq(seq) => seq.depth,
            Self::Dict(dict) => dict.depth,
            Self::Generator(generator) => generator.depth,
            Self::Method(method) => method.0.depth() + 1,
            // Room for a generator to yield what the namespace holds.
            Self::Namespace(_) => 16,
            _ => 0,
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Undefined(_) => "an undefined value",
            Self::None => "none",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Str(_) | Self::Markup(_) => "a string",
            Self::Seq(seq) => match seq.kind {
                Kind::List => "a list",
                Kind::Tuple | Kind::Group => "a tuple",
                Kind::Range { .. } => "a range",
                Kind::View(_) => "a view of a dict",
            },
            Self::Dict(_) => "a dict",
            Self::Generator(_) => "a generator",
            Self::Namespace(_) => "a namespace",
            Self::Method(_) => "a method",
            Self::Function(_) => "a function",
            Self::Object(Class::Macro, _) => "a macro",
            Self::Object(Class::Loop, _) => "a loop",
            Self::Object(Class::Cycler, _) => "a cycler",
            Self::Object(Class::Joiner, _) => "a joiner",
        }
    }

    /// Fails because the value is not of a type that `is_wanted`, such as "can be called".
    pub fn refuse<T>(&self, is_wanted: &str) -> Result<T> {
        match self {
            Self::Undefined(name) if !name.is_empty() => broken(format!("`{name}` is undefined")),
            _ => broken(format!("{} is not {is_wanted}", self.type_name())),
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::Undefined(_) | Self::None => false,
            Self::Bool(flag) => *flag,
            Self::Int(number) => *number != 0,
            Self::Float(number) => *number != 0.0,
            Self::Str(text) | Self::Markup(text) => !text.is_empty(),
            Self::Seq(seq) => seq.len() > 0,
            Self::Dict(dict) => !dict.entries.is_empty(),
            _ => true,
        }
    }

    pub fn as_text(&self) -> Option<&Text<'a>> {
        match self {
            Self::Str(text) | Self::Markup(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i128> {
        match self {
            Self::Bool(flag) => Some((*flag).into()),
            Self::Int(number) => Some(*number),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(*number),
            _ => self.as_int().map(|number| number as f64),
        }
    }

    pub fn text(&self) -> Result<&Text<'a>> {
        self.as_text().map_or_else(|| self.refuse("a string"), Ok)
    }

    pub fn int(&self) -> Result<i128> {
        self.as_int().map_or_else(|| self.refuse("an integer"), Ok)
    }

    /// The integer as a width or a count, of which a negative one is zero.
    pub fn count(&self) -> Result<usize> {
        Ok(usize::try_from(self.int()?.max(0)).unwrap_or(usize::MAX))
    }

    /// `text` as a string of the same type as this one.
    pub fn like(&self, text: Text<'a>) -> Self {
        if matches!(self, Self::Markup(_)) {
            Self::Markup(text)
        } else {
            Self::Str(text)
        }
    }

    pub fn len(&self, budget: &Budget) -> Result<usize> {
        match self {
            Self::Undefined(_) => Ok(0),
            Self::Str(text) | Self::Markup(text) => text.count(budget),
            Self::Seq(seq) => Ok(seq.len()),
            Self::Dict(dict) => Ok(dict.entries.len()),
            Self::Object(Class::Loop, _) => unsupported("the length of `loop` as a value"),
            _ => self.refuse("a value with a length"),
        }
    }

    /// The items, each of which takes a step.
    pub fn iter(&self, budget: &'a Budget) -> Result<Items<'a>> {
        let paid = move |item| budget.steps(1).map(|()| item);
        Ok(match self.clone() {
            Self::Undefined(_) => Box::new(iter::empty()),
            Self::Str(text) | Self::Markup(text) => {
                let mut end = 0;
                Box::new(iter::from_fn(move || {
                    let start = end;
                    end += text[start..].chars().next()?.len_utf8();
                    Some(text.slice(budget, start..end).map(Self::Str).and_then(paid))
                }))
            }
            Self::Seq(seq) => Box::new((0..seq.len()).map(move |index| paid(seq.at(index)))),
            Self::Dict(dict) => Box::new(
                (0..dict.entries.len()).map(move |index| paid(dict.entries[index].0.clone())),
            ),
            Self::Generator(generator) => {
                Box::new(iter::from_fn(move || generator.next(budget).transpose()))
            }
            Self::Object(Class::Loop, _) => return unsupported("iterating over `loop`"),
            _ => return self.refuse("iterable"),
        })
    }

    pub fn to_vec(&self, budget: &'a Budget) -> Result<Vec<Self>> {
        self.iter(budget)?.collect()
    }

    /// The items, of which there must be `count`.
    pub fn unpack(&self, budget: &'a Budget, count: usize) -> Result<Vec<Self>> {
        let items: Vec<_> = self.iter(budget)?.take(count + 1).collect::<Result<_>>()?;
        if items.len() != count {
            return broken(format!(
                "cannot unpack {} into {count} values",
                self.type_name()
            ));
        }
        Ok(items)
    }
}
