//! The graph that every language lowers to. Rules and analyses see this, and never a token.

mod binding;
mod call;
mod function;
mod graph;
mod name;
mod place;
mod print;
mod shape;
mod uses;
mod wrapper;

pub use binding::{Binding, ConstantTest, Mistake};
pub use call::{BuildFlags, Call, CallContext, Callee, Launch, Lookup, Target};
pub use function::{Detail, FileFacts, Function, FunctionId, FunctionKind, NoThrow};
pub use graph::{Branch, Dropped, ENTRY, Event, Graph, HostHeap, Jump, NOWHERE, Node, NodeId, Test, Usage};
pub use name::{Name, name_key};
pub use place::{Constant, Place, PlaceId, PlaceKind, Value};
pub use print::print;
pub use shape::{Owner, Shape};
pub use uses::Uses;
pub use wrapper::{ArgumentUse, BuiltName, Evaluation, Parameter, Piece, RiskyArgument, Wrapper};
