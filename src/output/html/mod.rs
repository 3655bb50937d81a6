//! One self-contained page. The findings travel as JSON, and the script builds only what is on screen, always as text.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::text::inert;
use super::totals::Totals;
use super::{Listing, Located, Run, excerpt, groups, page, trace};
use crate::paths;
use crate::rules::RULES;
use crate::settings::{Level, Origin, Priority};
use crate::source::{Source, Span};

const PAGE: &str = include_str!("page.html");
const CONTEXT_LINES: usize = 2;
const MOST_STEPS: usize = 16;

/// An index into [`Data::texts`]. Most strings occur many times.
type Text = usize;

#[derive(Serialize)]
struct Data {
    project: String,
    version: &'static str,
    /// What was linted, from the top of the repository.
    paths: Vec<String>,
    rules: Vec<Rule>,
    totals: String,
    problems: Vec<String>,
    texts: Vec<String>,
    /// What to mend first comes first.
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Rule {
    name: &'static str,
    has_run: bool,
    summary: String,
    harm: String,
}

#[derive(Serialize)]
struct Group {
    rule: &'static str,
    /// What is behind all of its findings, unless they only share a function.
    cause: Option<Text>,
    /// The macro or helper that is at fault.
    definition: Option<Snippet>,
    discount: i32,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    priority: Priority,
    points: i32,
    origin: Origin,
    reason: Text,
    function: Text,
    help: Text,
    source: Snippet,
    trace: Vec<Snippet>,
    /// Its title and flags, or why there is none.
    fix: Text,
    fixed: Option<Vec<Text>>,
}

/// A path, a line number, a message, the lines above, the line in three parts around its mark, and the lines below.
#[derive(Serialize)]
struct Snippet(Text, usize, Text, Vec<Text>, [Text; 3], Vec<Text>);

struct Builder<'a> {
    run: &'a Run<'a>,
    texts: FxHashMap<String, Text>,
}

pub fn write(out: &mut dyn Write, run: &Run) -> io::Result<()> {
    let listing = Listing::new(run.report, run.working_directory);
    let mut builder = Builder { run, texts: FxHashMap::default() };
    let groups = groups::ranked(&listing.findings()).iter().map(|group| builder.group(group)).collect();
    let mut texts = vec![String::new(); builder.texts.len()];
    builder.texts.into_iter().for_each(|(text, index)| texts[index] = text);
    let project = inert(&run.repository.file_name().unwrap_or_default().to_string_lossy()).into_owned();
    let rules = RULES.iter().map(|rule| Rule {
        name: rule.name,
        has_run: !run.disabled_rules.contains(rule.name),
        summary: page::summary(rule),
        harm: page::harm(rule),
    });
    let data = Data {
        project,
        version: env!("CARGO_PKG_VERSION"),
        paths: run
            .named_paths
            .iter()
            .map(|path| {
                inert(&paths::portable(run.repository, &paths::absolute(run.working_directory, path))).into_owned()
            })
            .collect(),
        rules: rules.collect(),
        totals: Totals::of(run).to_string(),
        problems: problems(run),
        texts,
        groups,
    };
    // Only a `<` can end the element that holds the data.
    let data = serde_json::to_string(&data)?.replace('<', "\\u003c");
    let page = PAGE.replace("@STYLE@", include_str!("page.css")).replace("@SCRIPT@", include_str!("page.js"));
    let (head, tail) = page.split_once("@DATA@").expect("the page has a place for its data");
    write!(out, "{head}{data}{tail}")
}

/// What was not analysed, one line each.
fn problems(run: &Run) -> Vec<String> {
    let report = run.report;
    let failures = report.failures.iter().chain(&report.skipped_files);
    let mut lines: Vec<String> = failures.map(|it| format!("{}: {}", run.shown(&it.path), it.message)).collect();
    for file in &report.files {
        let (path, source) = (run.shown(&file.source.path), &file.source);
        lines.extend(file.skipped.iter().map(|it| format!("{path}:{}: {}", source.line_of(it.span.start), it.reason)));
    }
    lines.iter().map(|line| inert(line).into_owned()).collect()
}

impl Builder<'_> {
    fn text(&mut self, text: &str) -> Text {
        let next = self.texts.len();
        *self.texts.entry(inert(text).into_owned()).or_insert(next)
    }

    fn group(&mut self, group: &groups::Group) -> Group {
        Group {
            rule: group.first().finding.rule,
            cause: group.shared_cause().map(|cause| self.text(&cause)),
            definition: group.shared_root().map(|root| self.snippet(&root.source, root.name, "", CONTEXT_LINES)),
            discount: group.discount,
            findings: group.findings.iter().map(|&located| self.finding(located)).collect(),
        }
    }

    fn finding(&mut self, Located { source, finding, .. }: Located) -> Finding {
        let steps = trace::steps(source, finding).take(MOST_STEPS);
        let trace = steps.map(|step| self.snippet(step.source, step.span, step.message, 0)).collect();
        let (fix, fixed) = match &finding.fix {
            Ok(fix) => {
                let lines = excerpt::preview(source, fix).iter().map(|line| self.text(line)).collect();
                (format!("{} ({})", fix.title, super::flags_for(fix)), Some(lines))
            }
            Err(reason) => (reason.to_string(), None),
        };
        Finding {
            level: finding.level,
            priority: finding.rank.priority,
            points: finding.rank.points,
            origin: finding.rank.origin,
            reason: self.text(&finding.rank.reason),
            function: self.text(&finding.full_function()),
            help: self.text(&finding.help),
            source: self.snippet(source, finding.span, &finding.message, CONTEXT_LINES),
            trace,
            fix: self.text(&fix),
            fixed,
        }
    }

    fn snippet(&mut self, source: &Source, span: Span, message: &str, context: usize) -> Snippet {
        let (line, last) = (source.line_of(span.start), source.line_of(source.text.len() as u32));
        let [above, below] =
            [line.saturating_sub(context).max(1)..line, line + 1..(line + context).min(last) + 1].map(|lines| {
                lines.map(|number| self.text(&excerpt::split_line(source, source.line_span(number)).concat())).collect()
            });
        let marked = excerpt::split_line(source, span).map(|part| self.text(&part));
        Snippet(self.text(&self.run.shown(&source.path)), line, self.text(message), above, marked, below)
    }
}
