//! Calls macros, methods and the global functions.

use std::rc::Rc;

use super::state::Renderer;
use crate::template::{
    fault::{Cause, Fault, Result, broken, unsupported},
    python::{
        access,
        arguments::{Arguments, given},
        compare, methods, repr, strftime,
        value::{Class, Kind, Value},
    },
    syntax::tree::Macro,
};

/// The global function of this name.
pub fn function<'a>(name: &str) -> Option<Value<'a>> {
    let all = [
        "range",
        "dict",
        "namespace",
        "cycler",
        "joiner",
        "lipsum",
        "raise_exception",
        "strftime_now",
    ];
    all.into_iter()
        .find(|&function| function == name)
        .map(Value::Function)
}

impl<'a> Renderer<'a> {
    pub fn call(&mut self, callee: &Value<'a>, arguments: Arguments<'a>) -> Result<Value<'a>> {
        match *callee {
            Value::Method(ref method) => match **method {
                (Value::Object(Class::Loop, index), name) => {
                    self.loop_method(index, name, arguments)
                }
                (Value::Object(_, index), name) => self.turn(index, name, arguments),
                (ref this, name) => methods::call(this, name, arguments),
            },
            Value::Function(name) => self.call_function(name, arguments),
            Value::Object(Class::Macro, index) => self.call_macro(index, arguments),
            Value::Object(Class::Loop, index) => self.call_loop(index, arguments),
            Value::Object(Class::Joiner, index) => self.turn(index, "join", arguments),
            _ => callee.refuse("callable"),
        }
    }

    fn call_macro(&mut self, index: usize, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let (definition, outer) = self.macros[index];
        let values = bind(definition, arguments)?;
        let written = self.in_new_frame(outer, definition.slots, |renderer| {
            renderer.set_parameters(definition, values)?;
            renderer.block(&definition.body).map(drop)
        });
        written?.finish().map(Value::Str)
    }

    /// A default may read any parameter that was passed, and the defaults before it.
    fn set_parameters(
        &mut self,
        definition: &'a Macro,
        values: Vec<Option<Value<'a>>>,
    ) -> Result<()> {
        for (slot, value) in values.iter().enumerate() {
            self.set(slot, value.clone().unwrap_or(Value::MISSING));
        }
        for (slot, (_, default)) in definition.parameters.iter().enumerate() {
            if let (None, Some(default)) = (&values[slot], default) {
                let value = self.evaluate(default)?;
                self.set(slot, value);
            }
        }
        Ok(())
    }

    fn call_function(&mut self, name: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
        let budget = self.budget;
        match name {
            "range" => access::range(&arguments.only_positional()?),
            "dict" => compare::dict(budget, pairs(arguments)?),
            "namespace" => {
                budget.steps(2)?;
                let namespace = Value::Namespace(Rc::default());
                self.namespaces.push(namespace.clone());
                for (name, value) in pairs(arguments)? {
                    self.set_field(&namespace, name.text()?.clone(), value)?;
                }
                Ok(namespace)
            }
            "cycler" => self.cycle(Class::Cycler, arguments.only_positional()?),
            "joiner" => {
                let [between] = arguments.optional(["sep"])?;
                self.cycle(Class::Joiner, vec![between.unwrap_or(Value::str(", "))])
            }
            "raise_exception" => {
                let message = repr::str(budget, &arguments.one("message")?)?;
                Err(Fault::new(Cause::Raised(message.to_string())))
            }
            "strftime_now" => {
                strftime::now(budget, arguments.one("format")?.text()?).map(Value::Str)
            }
            _ => unsupported(format!("`{name}`")),
        }
    }

    fn cycle(&mut self, class: Class, items: Vec<Value<'a>>) -> Result<Value<'a>> {
        if items.is_empty() {
            return broken("there is nothing to cycle through");
        }
        self.cycles.push((items, 0));
        Ok(Value::Object(class, self.cycles.len() - 1))
    }

    /// Moves a cycler or a joiner on.
    fn turn(&mut self, index: usize, how: &str, arguments: Arguments<'a>) -> Result<Value<'a>> {
        arguments.none()?;
        let (items, turns) = &mut self.cycles[index];
        let (value, next) = match (how, *turns) {
            ("reset", _) => (Value::None, 0),
            ("join", 0) => (Value::str(""), 1),
            (_, turns) => (items[turns % items.len()].clone(), turns + 1),
        };
        *turns = next;
        Ok(value)
    }
}

/// The first slots of a macro's frame: its parameters, where passed, and the special names.
fn bind<'a>(definition: &Macro, mut arguments: Arguments<'a>) -> Result<Vec<Option<Value<'a>>>> {
    let Macro {
        parameters,
        reads: [caller, kwargs, varargs],
        ..
    } = definition;
    arguments
        .budget
        .bytes(4 * parameters.len() * arguments.named.len())?;
    let mut positional = std::mem::take(&mut arguments.positional).into_iter();
    let mut values: Vec<_> = (parameters.iter())
        .map(|(name, _)| positional.next().or_else(|| arguments.take(name)))
        .collect();
    values.push(given(caller.then(|| arguments.take("caller")).flatten()));
    if !kwargs && !arguments.named.is_empty() || !varargs && positional.len() > 0 {
        return broken(format!(
            "the macro `{}` does not take these arguments",
            definition.name
        ));
    }
    values.push(
        kwargs
            .then(|| Value::distinct(arguments.named_entries()))
            .transpose()?,
    );
    values.push(
        varargs
            .then(|| Value::seq(Kind::Tuple, positional.collect()))
            .transpose()?,
    );
    Ok(values)
}

/// The entries that `dict` makes of its arguments.
fn pairs<'a>(mut arguments: Arguments<'a>) -> Result<Vec<(Value<'a>, Value<'a>)>> {
    let (budget, named) = (arguments.budget, arguments.named_entries());
    arguments.named.clear();
    let pair = |item: Value<'a>| {
        item.unpack(budget, 2)
            .map(|pair| (pair[0].clone(), pair[1].clone()))
    };
    let mut pairs = match arguments.optional([""])? {
        [None] => Vec::new(),
        [Some(Value::Dict(dict))] => budget
            .steps(dict.entries.len())
            .map(|()| dict.entries.clone())?,
        [Some(undefined @ Value::Undefined(_))] => return undefined.refuse("a dict"),
        [Some(items)] => items
            .iter(budget)?
            .map(|item| pair(item?))
            .collect::<Result<_>>()?,
    };
    pairs.extend(named);
    Ok(pairs)
}
