//! Python's values and what can be done to them, as far as Jinja2's sandbox lets a template.

pub mod access;
pub mod arguments;
pub mod arithmetic;
pub mod case;
pub mod characters;
pub mod compare;
pub mod float;
pub mod format;
pub mod json;
pub mod markup;
pub mod methods;
mod padding;
pub mod percent;
pub mod pprint;
pub mod repr;
pub mod strftime;
pub mod strings;
pub mod text;
pub mod value;
