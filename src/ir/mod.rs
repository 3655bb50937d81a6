//! The graph that every language lowers to. Rules and analyses see this, and never a token.

mod argument;
mod binding;
mod call;
mod function;
mod graph;
mod ids;
mod name;
mod path;
mod place;
mod print;
mod skips;
mod status_view;
mod uses;
mod value;
mod wrapper;

pub use argument::{ArgumentUse, BuiltName, Evaluation, Parameter, Piece, RiskyArgument};
pub use binding::{Binding, ConstantTest, Mistake};
pub use call::{BuildFlags, Call, CallContext, Callee, Launch, Lookup, Target};
pub use function::{FileFacts, Function, FunctionKind, NoThrow};
pub use graph::{Branch, Dropped, Event, Graph, HostHeap, Jump, Node, Test, Timing, Touch, Usage, Wrapper};
pub use ids::{ComputationId, ENTRY, FunctionId, NOWHERE, NodeId, PlaceId};
pub use name::{Name, name_key, tokens_key};
pub use path::{Computation, Home, Operator, Owner, Projection, Size, Sort};
pub use place::{Place, PlaceKind};
pub use print::print;
pub use skips::without_empty_nodes;
pub use status_view::status_view;
pub use uses::Uses;
pub use value::{Constant, Value};
