//! Lists the check macros and helpers that a file uses or defines, as the analysis understood them.

use super::macro_bodies;
use crate::flow::{Callee, Definitions, Duty, Meaning, Summary};
use crate::report::WrapperReport;
use crate::source::Span;
use crate::summary::{Made, Scope, built_in, describe};
use crate::syntax::{Code, Kind, Parsed, UnitKind};

pub fn wrappers(scope: &Scope, parsed: &Parsed) -> Vec<WrapperReport> {
    let text = scope.file.text();
    let mut reports = Vec::new();
    for code in parsed.configurations(text) {
        let wraps_call = |&index: &usize| {
            code.kind(index) == Kind::Name
                && code.kind(index + 1) == Kind::OpenParen
                && code.api_call(index + 2).is_some()
        };
        let mut uses: Vec<usize> = code.all().indices().filter(wraps_call).collect();
        uses.sort_by_key(|&index| code.text(index));
        uses.dedup_by_key(|index| code.text(*index));
        reports.extend(uses.into_iter().filter_map(|name| of_use(scope, code, name)));
    }
    for (name, body) in macro_bodies(text, parsed) {
        let definition =
            scope.file.outline().all().find(|definition| definition.kind == UnitKind::Macro && definition.name == name);
        let made = definition.map(|definition| {
            scope.library.macro_summary(scope.file, definition, body.parameters.map(|count| count as u32), 0)
        });
        if let Some(Made::Summary(summary)) = made {
            let report = of_summary(scope, scope.file.source.slice(name), &summary);
            let checks =
                summary.parameters.first().is_some_and(|first| first.duty != Duty::Leaves && first.family.is_some());
            reports.extend((checks || report.behaviour.starts_with("checks the last error")).then_some(report));
        }
    }
    reports
}

fn of_use(scope: &Scope, code: Code, name: usize) -> Option<WrapperReport> {
    let callee = Callee::at(scope.file.id, code, name, Some(code.inside(name + 1)), Span::default());
    let family = code.api_call(name + 2)?.family.status;
    let summary = match scope.meaning(&callee, true) {
        _ if crate::api::get().word(code.text(name)).is_some() => return None,
        Meaning::Wrapper(summary) => Some(summary),
        _ => scope.helper(&callee, 0, Some(family)),
    };
    let name = code.text(name);
    Some(summary.map(|summary| of_summary(scope, name, &summary)).unwrap_or_else(|| WrapperReport {
        name: name.to_owned(),
        defined_at: None,
        origin: "unknown",
        family: None,
        behaviour: "has no definition in reach, so it counts as handling the status".into(),
    }))
}

fn of_summary(scope: &Scope, name: &str, summary: &Summary) -> WrapperReport {
    let home = &scope.library.file(summary.file).source;
    let is_described = home.path.as_os_str().is_empty();
    let origin = match is_described {
        true if built_in(name).is_some() && !scope.library.settings.wrappers.contains_key(name) => "built-in",
        true => "settings",
        false => "definition",
    };
    let (family, behaviour) = describe(summary, scope);
    let defined_at = (!is_described).then(|| (home.path.clone(), home.line_of(summary.name.start)));
    WrapperReport {
        name: name.to_owned(),
        defined_at,
        origin,
        family: family.map(|family| family.get().name),
        behaviour,
    }
}
