//! What several families are made of.

pub(super) mod any_size;
pub(super) mod cropping;
pub(super) mod grids;
pub(super) mod patching;
pub(super) mod python_set;
