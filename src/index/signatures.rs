//! What the parameters of a function or kernel tell of a call: a stream that it leaves out, a buffer that it writes.

use super::file::File;
use super::project::Found;
use super::scope::Scope;
use crate::api::libraries::{self, Class};
use crate::api::{Hint, Hints};
use crate::ir::{Callee, Constant, FunctionId, Name};
use crate::lang::cpp::Resolver;
use crate::lang::cpp::lower::{ParameterSyntax, literal, parameters};
use crate::lang::cpp::syntax::{Code, Definition, Kind, Run, UnitKind, is_upper_case, with_code};
use crate::source::Span;
use crate::vfs::Location;

/// `read` gets the parameters, and all that follows them.
fn with_parameters<T>(file: &File, function: &Definition, read: impl FnOnce(Code, &[ParameterSyntax], Run) -> T) -> T {
    with_code(file.text(), Span { start: function.name.end, ..function.span }, |code| {
        let list = code.find(code.all(), Kind::OpenParen).map_or(Run::default(), |open| code.inside(open));
        read(code, &parameters(code, list), code.all().from(list.end))
    })
}

impl Scope<'_> {
    /// The parameter that takes the default stream, because the call leaves it out, and its position.
    pub fn omitted_stream(&self, callee: &Callee) -> Option<(Location, usize)> {
        let (given, mut declarations) = (callee.arguments?, self.declarations(callee));
        if declarations.iter().any(|(_, it)| it.arguments.1 <= given) {
            return None;
        }
        // A body that repeats a prototype repeats none of its defaults.
        declarations.retain(|(_, it)| it.arguments.0 < it.arguments.1);
        let mut omitted = declarations.iter().map(|&(file, declaration)| {
            let head = Definition { span: head_of(file, declaration), ..declaration.clone() };
            if !file.source.slice(head.span).contains("tream") {
                return None;
            }
            with_parameters(file, &head, |code, parameters, _| {
                let is_stream = |parameter: &ParameterSyntax| {
                    let declared = self.without_aliases(Name::NONE, parameter.declared);
                    declared.layers == 0 && libraries::get().class(declared.class.text()) == Some(Class::Stream)
                };
                let position = parameters.iter().position(is_stream).filter(|&it| it >= given as usize)?;
                let default = parameters[position].default?;
                let says_default = |at: usize| Hints::of(code.text(at)).has(Hint::Default);
                let is_default = literal(code, default) == Some(Constant::ZERO) || default.indices().any(says_default);
                let span = code.span(Run::new(parameters[position].name.unwrap_or(default.start), default.end));
                is_default.then_some((Location { file: file.id, span }, position))
            })
        });
        omitted.next().flatten().filter(|_| omitted.all(|other| other.is_some()))
    }

    /// Whether the call's argument at this position becomes a parameter of `class`, by value.
    pub fn takes_copy(&self, callee: &Callee, position: usize, class: Name) -> bool {
        all_take_copy(&self.declarations(callee), position, class)
    }

    pub fn kernel_takes_copy(&self, kernel: Name, position: usize, class: Name) -> bool {
        all_take_copy(&self.visible(kernel.text()), position, class)
    }

    /// The function that holds `offset`, if nothing in its head can make it device code.
    pub fn host_function_around(&self, offset: u32) -> Option<FunctionId> {
        let holder = self.file.outline().holding(offset).filter(|it| it.kind == UnitKind::Function && !it.is_kernel)?;
        let head = self.file.source.slice(Span { end: holder.name.start, ..holder.span });
        let may_mark_device =
            |word: &str| (word.len() > 4 && is_upper_case(word)) || word.starts_with("__") || word == "constexpr";
        let is_plain = !head
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .any(|word| word != "__host__" && may_mark_device(word));
        (is_plain && holder.name.end < offset).then_some(FunctionId { file: self.file.id, at: holder.name.start })
    }

    /// Whether the kernel compares something with this parameter, as in `if (index < count)`.
    pub fn kernel_stays_below(&self, kernel: Name, position: usize) -> bool {
        self.visible(kernel.text()).iter().filter(|(_, it)| it.is_kernel).any(|&(file, kernel)| {
            with_parameters(file, kernel, |code, parameters, rest| {
                let name = parameters.get(position).and_then(|it| it.name).map(|name| code.text(name));
                let is_bound = |at: usize| {
                    matches!(code.text(at - 1), "<" | ">=") || (code.text(at - 1), code.text(at - 2)) == ("=", ">")
                };
                rest.indices().any(|at| Some(code.text(at)) == name && is_bound(at))
            })
        })
    }

    /// Whether the kernel writes through this parameter. Without its body, any pointer to non-`const` counts.
    pub fn kernel_writes(&self, kernel: Name, position: usize) -> bool {
        let mut kernels = self.visible(kernel.text());
        kernels.retain(|(_, it)| it.is_kernel);
        let writes = |&(file, kernel): &(&File, &Definition)| {
            with_parameters(file, kernel, |code, parameters, rest| {
                let Some(parameter) = parameters.get(position).filter(|it| it.is_pointer && !it.is_const) else {
                    return false;
                };
                let is_it = |&at: &usize| parameter.name.is_some_and(|name| code.text(name) == code.text(at));
                code.find(rest, Kind::OpenBrace).is_none()
                    || rest.indices().filter(is_it).any(|at| is_written(code, at))
            })
        };
        !kernels.is_empty() && kernels.iter().all(writes)
    }
}

fn all_take_copy(functions: &Found, position: usize, class: Name) -> bool {
    let is_copy =
        |it: &ParameterSyntax| it.declared.class == class && it.declared.layers == 0 && !it.declared.has_plain_pointer;
    let takes_copy = |&(file, function): &(&File, &Definition)| {
        let head = Definition { span: head_of(file, function), ..function.clone() };
        with_parameters(file, &head, |_, parameters, _| parameters.get(position).is_some_and(is_copy))
    };
    !functions.is_empty() && functions.iter().all(takes_copy)
}

/// Spares a long body the lexer. A brace in a default argument only cuts the list short.
fn head_of(file: &File, function: &Definition) -> Span {
    let length = file.source.slice(Span { start: function.name.end, ..function.span }).find(") {");
    length.map_or(function.span, |length| Span { end: function.name.end + length as u32 + 1, ..function.span })
}

/// For `p[i] = x`, `p[i].a += x`, `*p = x` and `atomicAdd(&p[i], x)`.
fn is_written(code: Code, name: usize) -> bool {
    let mut end = name + 1;
    while matches!(code.kind(end), Kind::OpenBracket | Kind::Dot | Kind::Arrow) {
        end = if code.kind(end) == Kind::OpenBracket { code.after(end) } else { end + 2 };
    }
    let open = name - 1 - usize::from(code.kind_before(name) == Kind::Ampersand);
    let is_element = end > name + 1 || code.kind_before(name) == Kind::Star;
    (is_element && matches!(code.kind(end), Kind::Assign | Kind::CompoundAssign | Kind::Step))
        || (code.kind(open) == Kind::OpenParen && code.text(open.wrapping_sub(1)).starts_with("atomic"))
}
