//! SARIF 2.1.0, as GitHub code scanning reads it.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Run, groups, page, trace};
use crate::report::{Failure, Finding, Report};
use crate::rules::{RULES, Rule};
use crate::settings::{Level, Origin, Priority};
use crate::source::{Source, Span};
use crate::{paths, report::fingerprint};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const GITHUB_KEEPS: usize = 5_000;
const GITHUB_ACCEPTS: usize = 25_000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult<'a> {
    rule_id: &'a str,
    rule_index: Option<usize>,
    level: Level,
    message: Message,
    locations: [Location<'a>; 1],
    partial_fingerprints: Fingerprints,
    properties: Properties,
    #[serde(skip_serializing_if = "Option::is_none")]
    code_flows: Option<[CodeFlow<'a>; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fixes: Option<[Fix<'a>; 1]>,
}

#[derive(Serialize)]
struct Properties {
    priority: Priority,
    origin: Origin,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<String>,
}

/// GitHub's upload action fills in `primaryLocationLineHash` itself, and warns about any other value there.
#[derive(Serialize)]
struct Fingerprints {
    #[serde(rename = "cudacheckStatement/v1")]
    statement: String,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location<'a> {
    physical_location: PhysicalLocation<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation<'a> {
    artifact_location: Artifact<'a>,
    region: Region,
}

#[derive(Serialize)]
struct Artifact<'a> {
    uri: Cow<'a, str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: usize,
    start_column: usize,
    end_line: usize,
    end_column: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CodeFlow<'a> {
    thread_flows: [ThreadFlow<'a>; 1],
}

#[derive(Serialize)]
struct ThreadFlow<'a> {
    locations: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct Step<'a> {
    location: Location<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Fix<'a> {
    description: Message,
    artifact_changes: Vec<ArtifactChange<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactChange<'a> {
    artifact_location: Artifact<'a>,
    replacements: Vec<Replacement<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Replacement<'a> {
    deleted_region: Region,
    inserted_content: Content<'a>,
}

#[derive(Serialize)]
struct Content<'a> {
    text: &'a str,
}

pub fn size_warning(report: &Report) -> Option<String> {
    let count = super::findings(report).count();
    (count > GITHUB_KEEPS).then(|| {
        format!(
            "the SARIF has {count} results; GitHub shows {GITHUB_KEEPS} and refuses a run with more than \
             {GITHUB_ACCEPTS}. Narrow it with --baseline or --min-priority"
        )
    })
}

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let rules: Vec<_> = RULES.iter().map(rule).collect();
    let tool = json!({"driver": {"name": "cudacheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let Report { failures, files_checked, .. } = run.report;
    let mut notifications: Vec<_> = failures.iter().map(|failure| notification(run, "error", failure)).collect();
    notifications.extend(run.report.gaps().map(|gap| notification(run, "warning", &gap)));
    // GitHub takes `false` for a failed analysis, which one bad file among good ones is not.
    let is_successful = failures.is_empty() || *files_checked > 0;
    let invocation = json!({"executionSuccessful": is_successful, "toolExecutionNotifications": notifications});
    write!(out, r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"tool":{tool},"invocations":[{invocation}],"#)?;
    write!(out, r#""columnKind":"utf16CodeUnits","results":["#)?;
    let mut separator = "\n";
    for file in &run.report.files {
        let uri = uri(run.repository, &file.source.path);
        let place = Place { run, source: &file.source, uri: &uri };
        for (finding, id) in file.findings.iter().zip(fingerprint::unique_ids(&uri, &file.source, &file.findings)) {
            out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
            out.write_all(&serde_json::to_vec(&place.result(finding, id))?)?;
        }
    }
    writeln!(out, "\n]}}]}}")
}

fn rule(rule: &Rule) -> Value {
    let (summary, body) = (page::summary(rule), page::body(rule));
    let severity = if rule.level == Level::Note { "recommendation" } else { rule.level.name() };
    json!({
        "id": rule.name,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": summary},
        "help": {"text": body, "markdown": body},
        "defaultConfiguration": {"level": rule.level},
        "properties": {"tags": ["correctness", "cuda"], "precision": "high", "problem.severity": severity},
    })
}

fn notification(run: &Run, level: &str, failure: &Failure) -> Value {
    let mut location = json!({"artifactLocation": {"uri": uri(run.repository, &failure.path)}});
    if let Some(line) = failure.line {
        location["region"] = json!({"startLine": line});
    }
    let text = format!("{}: {}", paths::portable(run.repository, &failure.path), failure.message);
    json!({"level": level, "message": message(&text), "locations": [{"physicalLocation": location}]})
}

/// The file that results are about.
struct Place<'a> {
    run: &'a Run<'a>,
    source: &'a Source,
    uri: &'a str,
}

impl<'a> Place<'a> {
    fn result(&self, finding: &'a Finding, id: String) -> SarifResult<'a> {
        SarifResult {
            rule_id: finding.rule,
            rule_index: RULES.iter().position(|rule| rule.name == finding.rule),
            level: finding.level,
            message: message(&format!("{}. Help: {}.", finding.message, finding.help)),
            locations: [self.location(self.source, finding.span, None)],
            partial_fingerprints: Fingerprints { statement: id },
            properties: Properties {
                priority: finding.rank.priority,
                origin: finding.rank.origin,
                cause: groups::cause(finding, self.run.repository),
            },
            code_flows: self.code_flow(finding).map(|flow| [flow]),
            fixes: finding.fix.as_ref().ok().map(|fix| [self.fix(fix)]),
        }
    }

    /// `None` where the flow would only repeat the result's own location.
    fn code_flow(&self, finding: &Finding) -> Option<CodeFlow<'a>> {
        let steps = || trace::steps(self.source, finding);
        let has_path = steps().count() > 1 || steps().any(|step| !step.is_in(self.source));
        let locations =
            steps().map(|step| Step { location: self.location(step.source, step.span, Some(step.message)) });
        has_path.then(|| CodeFlow { thread_flows: [ThreadFlow { locations: locations.collect() }] })
    }

    fn fix(&self, fix: &'a crate::report::Fix) -> Fix<'a> {
        let mut description = fix.title.to_string();
        if !fix.safe {
            description += " (this can change behaviour)";
        }
        if let Some(generated) = &fix.needs {
            let header = paths::portable(self.run.repository, &generated.header);
            description += &format!("; `cudacheck lint --fix` defines `{}` in {header}", generated.name);
        }
        let change = |source: &Source, edits: Vec<&'a crate::report::Edit>| {
            let replacement = |edit: &'a crate::report::Edit| Replacement {
                deleted_region: region(source, edit.span),
                inserted_content: Content { text: &edit.text },
            };
            ArtifactChange {
                artifact_location: self.artifact(source),
                replacements: edits.into_iter().map(replacement).collect(),
            }
        };
        let own = (!fix.edits.is_empty()).then(|| change(self.source, super::all_edits(fix)));
        let others = fix.other_edits.chunk_by(|left, right| left.0.path == right.0.path);
        let others = others.map(|edits| change(&edits[0].0, edits.iter().map(|(_, edit)| edit).collect()));
        Fix { description: message(&description), artifact_changes: own.into_iter().chain(others).collect() }
    }

    fn location(&self, source: &Source, span: Span, text: Option<&str>) -> Location<'a> {
        let physical_location =
            PhysicalLocation { artifact_location: self.artifact(source), region: region(source, span) };
        Location { physical_location, message: text.map(message) }
    }

    fn artifact(&self, source: &Source) -> Artifact<'a> {
        let is_own = source.path.as_os_str() == self.source.path.as_os_str();
        Artifact { uri: if is_own { self.uri.into() } else { uri(self.run.repository, &source.path).into() } }
    }
}

fn region(source: &Source, span: Span) -> Region {
    let (start, end) = (source.position(span.start), source.position(span.end));
    Region {
        start_line: start.line,
        start_column: start.utf16_column,
        end_line: end.line,
        end_column: end.utf16_column,
    }
}

/// In a SARIF message `{0}` is a placeholder and `[a](b)` a link.
fn message(text: &str) -> Message {
    let text = text.replace('{', "{{").replace('}', "}}");
    Message { text: if text.contains("](") { text.replace('[', "\\[").replace(']', "\\]") } else { text } }
}

/// GitHub cannot show a link, so this names its target where the repository holds that.
fn uri(repository: &Path, path: &Path) -> String {
    let target = || Some(paths::real(path).ok()?.strip_prefix(paths::real(repository).ok()?).ok()?.to_owned());
    let target = target().filter(|target| target.file_name().is_some());
    paths::file_uri(&target.unwrap_or_else(|| paths::relative(repository, path)))
}
