//! Default arguments, which may stand in any declaration of a function and are evaluated at the call.

use super::file::File;
use super::project::Found;
use super::scope::Scope;
use crate::ir::{Callee, Constant};
use crate::lang::cpp::syntax::{Code, Definition, Kind, Run, UnitKind, with_code};
use crate::lang::cpp::{Meaning, lower};
use crate::source::Span;

/// What `read` makes of the default of each parameter.
fn defaults<T>(file: &File, declaration: &Definition, read: impl Fn(Code, Run) -> Option<T>) -> Vec<Option<T>> {
    with_code(file.text(), Span { start: declaration.name.end, ..declaration.span }, |code| {
        let list = code.find(code.all(), Kind::OpenParen).map_or(Run::default(), |open| code.inside(open));
        lower::parameters(code, list).iter().map(|parameter| read(code, parameter.default?)).collect()
    })
}

/// For a call that leaves out the status of `void check(cudaError_t status = cudaGetLastError())`.
pub fn call_by_default(callee: &Callee, declarations: &Found) -> Option<Meaning> {
    declarations.iter().find_map(|&(file, declaration)| {
        let given = callee.arguments?;
        let (position, _) = declaration.status_parameter.filter(|&(position, _)| position >= given)?;
        let called = |code: Code, value: Run| code.api_call(value.end.checked_sub(3)?);
        let function = defaults(file, declaration, called).get(position as usize).copied()??;
        Some(Meaning::CallsByDefault(position, function))
    })
}

impl Scope<'_> {
    /// The constant that each of the `count` parameters of a function takes when its argument is left out.
    pub(super) fn constant_defaults(&self, file: &File, body: &Definition, count: usize) -> Vec<Option<Constant>> {
        let is_its_prototype = |(home, other): &(&File, &Definition)| {
            other.kind == UnitKind::Prototype
                && (other.arguments.1, other.status_parameter) == (body.arguments.1, body.status_parameter)
                && (!(other.is_member || body.is_member)
                    || home.source.slice(other.scope) == file.source.slice(body.scope))
        };
        let prototypes = self.visible(file.source.slice(body.name)).into_iter().filter(is_its_prototype);
        let mut found = vec![None; count];
        for (home, declaration) in prototypes.chain([(file, body)]) {
            let written = defaults(home, declaration, lower::literal);
            found.iter_mut().zip(written).for_each(|(known, default)| *known = known.or(default));
        }
        found
    }
}
