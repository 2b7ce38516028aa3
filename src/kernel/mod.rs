//! The kernel language: its types, its syntax tree, and its translation to C++.
//!
//! 1. A macro leaves each body as a static [`tree`] and a [`witness`] for its types.
//! 2. At the first launch the two come together in a [`tree::Function`].
//! 3. A [`Module`] lowers that function, and all that it calls, to C++.

mod check;
mod closure;
mod float;
mod lower;
pub mod methods;
mod module;
pub mod ops;
pub mod panic;
mod spelling;
pub mod tree;
mod ty;
mod value;
pub mod witness;

pub use check::{Check, Failure, is_library};
pub use closure::{Function, closure};
pub use float::Float;
pub use module::{Emitted, Module, Needs};
pub use spelling::identifier;
pub use ty::{Field, GroupKind, TileShape, Ty};
pub(crate) use value::for_each_tuple;
pub use value::{Element, KernelType, LeafSink, Number, Primitive, Returned, Value};
