//! Lists the check macros and helpers that a file uses or defines, as the analysis understood them.

use super::check;
use crate::analysis::{Program, Reaction, Summaries, describe};
use crate::api::{self, FamilyId};
use crate::index::{Expansion, File, Scope, built_in};
use crate::ir::{Callee, Wrapper};
use crate::lang::cpp::{self, Meaning, Resolver};
use crate::report::{Failure, WrapperReport};

pub fn wrappers(program: &Program, file: &File) -> Result<Vec<WrapperReport>, Failure> {
    if file.is_python() {
        return Ok(Vec::new());
    }
    let parsed = check::parse(file)?;
    let (scope, summaries) = (Scope::new(&program.index, file), Summaries::new(program));
    let uses = cpp::wrapped_calls(file.text(), &parsed, file.id).into_iter();
    let uses = uses.filter(|(callee, ..)| api::get().word(callee.name.text()).is_none());
    let mut reports: Vec<_> =
        uses.map(|(callee, at, family)| of_use(&summaries, &scope, &callee, at, family)).collect();
    for (name, body) in cpp::macro_bodies(file.text(), &parsed) {
        let definition = file.outline().holding(name.start).filter(|definition| definition.name == name);
        let arguments = body.parameters.map(|count| count as u32);
        if let Some(Expansion::Wrapper(wrapper)) =
            definition.map(|it| program.index.macro_expansion(file, it, arguments, None, 0))
        {
            let report = of_wrapper(&summaries, file.source.slice(name), &wrapper);
            let checks = wrapper.parameters.first().is_some_and(|first| first.is_branched_on && first.family.is_some());
            reports.extend((checks || report.behaviour.starts_with("checks the last error")).then_some(report));
        }
    }
    reports.sort();
    reports.dedup();
    Ok(reports)
}

fn of_use(summaries: &Summaries, scope: &Scope, callee: &Callee, at: u32, family: FamilyId) -> WrapperReport {
    let wrapper = match scope.meaning(callee, at, true) {
        Meaning::Wrapper(wrapper) => Some(wrapper),
        _ => scope.helper(callee, 0, Some(family)),
    };
    wrapper.map(|wrapper| of_wrapper(summaries, callee.name.text(), &wrapper)).unwrap_or_else(|| WrapperReport {
        name: callee.name.to_string(),
        defined_at: None,
        origin: "unknown",
        family: None,
        behaviour: "is assumed to check the status, since its definition was not found".into(),
        fix_key: None,
        files: 1,
    })
}

fn of_wrapper(summaries: &Summaries, name: &str, wrapper: &Wrapper) -> WrapperReport {
    let index = &summaries.program.index;
    let home = &index.file(wrapper.defined_at.file).source;
    let is_described = home.path.as_os_str().is_empty();
    let origin = match is_described {
        true if built_in(name).is_some() && !index.settings.wrappers.contains_key(name) => "built-in",
        true => "settings",
        false => "definition",
    };
    let (family, behaviour) = describe(wrapper, summaries);
    let defined_at = (!is_described).then(|| (home.path.clone(), home.line_of(wrapper.defined_at.span.start)));
    let is_plain = |it: &Reaction| !it.pastes && !it.may_jump && !it.may_return;
    let (reaction, fix_key) = match wrapper.parameters.len() {
        0 => (summaries.last_error_reaction(&wrapper.graph, wrapper.is_macro), "launch-check"),
        count => (summaries.reaction(wrapper).filter(|_| count == 1), "check-macro"),
    };
    let fix_key = reaction.filter(is_plain).and_then(|it| match it.only_warns {
        true if fix_key == "check-macro" => Some("warn-macro"),
        _ => it.stops.then_some(fix_key),
    });
    let family = family.or(reaction.and_then(|it| it.family).filter(|_| fix_key.is_some()));
    WrapperReport {
        fix_key,
        files: 1,
        name: name.to_owned(),
        defined_at,
        origin,
        family: family.map(|family| family.get().name),
        behaviour,
    }
}
