//! The printed form of a graph, for `cudacheck dump`.

use super::call::{BuildFlags, Call, CallContext, Callee, Lookup, Target};
use super::graph::{Event, Graph, Node};
use super::ids::{NOWHERE, NodeId, PlaceId};
use super::path::{Computation, Home, Operator, Projection};
use super::place::PlaceKind;
use super::value::{Constant, Value};
use crate::source::Source;

/// One line for each named place that an event mentions, then one for each node.
pub fn print(graph: &Graph, source: &Source) -> Vec<String> {
    let printer = Printer { graph, source };
    let followed = graph.place_ids().filter(|&id| graph[id].is_tracked && graph[id].kind != PlaceKind::Temporary);
    let places = followed.map(|id| printer.declaration(id));
    places.chain(graph.iter().map(|(id, node)| printer.node(id, node))).collect()
}

struct Printer<'a> {
    graph: &'a Graph,
    source: &'a Source,
}

impl Printer<'_> {
    fn declaration(&self, id: PlaceId) -> String {
        let kind = format!("{:?}", self.graph[id].kind).to_lowercase();
        format!("{}: {kind}{}", self.place(id), if self.graph[id].is_aliased { ", aliased" } else { "" })
    }

    fn node(&self, id: NodeId, node: &Node) -> String {
        let edges = match node.next {
            [NOWHERE, NOWHERE] => String::new(),
            [next, NOWHERE] if next == id + 1 => String::new(),
            [next, NOWHERE] => format!(" -> {next}"),
            [first, second] => format!(" -> {first} else {second}"),
        };
        let line = self.source.line_of(node.span.start);
        let mark = if node.is_spliced { '*' } else { ' ' };
        format!("{id:>3}  line {line:<4}{mark} {}{edges}", self.event(&node.event))
    }

    fn event(&self, event: &Event) -> String {
        match *event {
            Event::Call(ref call) => self.call(call),
            Event::Launch(ref launch) => format!("launch({}){}", self.values(&launch.arguments), flags(launch.needs)),
            Event::Declare { to, value } => format!("declare {} = {}", self.place(to), self.value(value)),
            Event::Forget(place) => format!("forget {}", self.place(place)),
            Event::Touch { value, how } => format!("{} {}", format!("{how:?}").to_lowercase(), self.value(value)),
            Event::Closure(lambda) => format!("make the lambda on line {}", self.source.line_of(lambda.at)),
            Event::Store { to, value } => format!("{} = {}", self.place(to), self.value(value)),
            Event::Derive { to, from } => format!("{} depends on {}", self.place(to), self.place(from)),
            Event::Use { place, usage: super::Usage::Decode(_) } => format!("decode {}", self.place(place)),
            Event::Use { place, usage } => format!("{} {}", format!("{usage:?}").to_lowercase(), self.place(place)),
            Event::Discard { place, .. } => format!("discard {}", self.place(place)),
            Event::Test(ref test) => {
                let comparison = format!("{} == {}", self.place(test.place), constant(test.constant));
                match test.verdict {
                    Some((to, true)) => format!("{} = {comparison}", self.place(to)),
                    Some((to, false)) => format!("{} = !({comparison})", self.place(to)),
                    None => format!("if {comparison}"),
                }
            }
            Event::HostAllocate(place, heap) => format!("{} = allocate with {heap:?}", self.place(place)),
            Event::HostRelease(value, heap) => format!("release {} from {heap:?}", self.value(value)),
            Event::Fork(place) => format!("{} = fork", self.place(place)),
            Event::Argument { place, .. } => format!("evaluate {}", self.place(place)),
            Event::Delegate { place, .. } => format!("give {} to a wrapper", self.place(place)),
            Event::Return(value) => format!("return {}", self.value(value)),
            Event::End(Value::Unknown) => "end".to_owned(),
            Event::End(value) => format!("yield {}", self.value(value)),
            Event::Jump(_) => "jump out".to_owned(),
            ref plain => format!("{plain:?}").to_lowercase(),
        }
    }

    fn call(&self, call: &Call) -> String {
        let results: String =
            call.results.iter().chain(&call.yields).map(|&result| format!("{} = ", self.place(result))).collect();
        let name = match call.target {
            Target::Api(function) => function.name.to_owned(),
            Target::Project(target) => callee(target),
        };
        let others: String = call.may_run.iter().map(|&other| format!(", may run {}", callee(other))).collect();
        let when = if call.context == CallContext::ScopeExit { ", as its scope ends" } else { "" };
        let object = call.object.map_or(String::new(), |object| format!(" on {}", self.place(object)));
        format!("{results}{name}({}){object}{others}{when}{}", self.values(&call.arguments), flags(call.needs))
    }

    fn values(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        match value {
            Value::Unknown => "?".to_owned(),
            Value::Constant(value) => constant(value),
            Value::Place(place) => self.place(place),
            Value::Computed(id) => self.computation(self.graph[id]),
            Value::AddressOf(place) => format!("&{}", self.place(place)),
        }
    }

    fn computation(&self, computation: Computation) -> String {
        match computation {
            Computation::Copy(place) => self.place(place),
            Computation::Address(place) => format!("&{}", self.place(place)),
            Computation::Closure(lambda) => format!("the lambda on line {}", self.source.line_of(lambda.at)),
            Computation::Size(_) => "sizeof".into(),
            Computation::Count | Computation::Real => "?".into(),
            Computation::Binary(operator, left, right) => {
                let sign = match operator {
                    Operator::Add => "+".into(),
                    Operator::Subtract => "-".into(),
                    Operator::Less => "<".into(),
                    Operator::Equal => "=".into(),
                    Operator::Mask => "&".into(),
                    Operator::Multiply => "*".into(),
                    Operator::Divide => "/".into(),
                    Operator::Remainder => "%".into(),
                    Operator::ShiftLeft => "<<".into(),
                    Operator::Min => "min".into(),
                    Operator::Max => "max".into(),
                    Operator::Dimensions => "by".into(),
                    Operator::Other(first) => char::from(first).to_string(),
                };
                format!("({} {sign} {})", self.value(left), self.value(right))
            }
        }
    }

    fn place(&self, id: PlaceId) -> String {
        match self.graph[id].home {
            Home::Part(base, Projection::Field(name)) => format!("{}.{name}", self.place(base)),
            Home::Part(base, Projection::Index(index)) => format!("{}[{}]", self.place(base), self.value(index)),
            _ => format!("{}%{}", self.graph[id].name, id.0),
        }
    }
}

fn callee(Callee { name, lookup, .. }: Callee) -> String {
    match lookup {
        Lookup::InScope(_) => name.to_string(),
        Lookup::Member(class) if class.is_none() => format!("?::{name}"),
        Lookup::Qualified(owner) | Lookup::Member(owner) => format!("{owner}::{name}"),
        Lookup::Lambda(_) => format!("[lambda]{name}"),
        Lookup::Pointer => format!("*{name}"),
    }
}

fn constant(constant: Constant) -> String {
    match constant {
        Constant::Number(number) => number.to_string(),
        Constant::Code(family, number) => family.code_name(number).unwrap_or("?").to_owned(),
        Constant::Symbol(key) => format!("symbol {:04x}", key as u16),
    }
}

fn flags(needs: BuildFlags) -> &'static str {
    if needs == BuildFlags::NONE { "" } else { ", only with a build flag" }
}
