//! Entry points for the targets in `fuzz/`. They work in memory, and nothing here catches a panic.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use encoding_rs::{GBK, SHIFT_JIS, UTF_8, UTF_16LE, WINDOWS_1252};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::analysis::Program;
use crate::fix;
use crate::host::{Learned, Linter};
use crate::index::{Index, skim};
use crate::lang::cpp::syntax::{self, Outline, Parsed, Skim};
use crate::lang::python::Module;
use crate::limits;
use crate::report::Report;
use crate::settings::Settings;
use crate::source::{Source, Span};
use crate::vfs::{FileId, Tree, is_python};

const ROOT: &str = "/fuzzing";
const MAIN: &str = "/fuzzing/main.cu";
const HEADER: &str = "/fuzzing/header.h";
/// The file and the module `header`, in Python and in Cython.
const PYTHON_FILES: [[&str; 2]; 2] =
    [["/fuzzing/main.py", "/fuzzing/header.py"], ["/fuzzing/main.pyx", "/fuzzing/header.pxd"]];
/// What follows this in an input is the header, which every `#include` resolves to.
const HEADER_MARK: &[u8] = b"\n// header\n";

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(1).stack_size(limits::STACK_BYTES).build().unwrap());

/// An edit keeps every other byte, and tokens and comments are in order and do not split a character.
pub fn lex(bytes: &[u8]) {
    let decode = |encoding| Source::decode(MAIN.into(), bytes.to_vec(), encoding);
    for source in [UTF_8, WINDOWS_1252, GBK, SHIFT_JIS, UTF_16LE].into_iter().flat_map(decode) {
        let semicolons = source.text.match_indices(';').map(|(at, same)| (Span::new(at, at + 1), same));
        assert_eq!(source.spliced(&semicolons.collect::<Vec<_>>()).unwrap().bytes(), bytes);
    }
    let Ok(source) = decode(UTF_8) else { return };
    let lexed = syntax::lex(&source.text, Span::new(0, source.text.len()));
    assert_in_order(&source, lexed.tokens.iter().map(|token| token.span));
    assert_in_order(&source, lexed.comments.iter().copied());
    for &(directive, _) in &lexed.directives {
        let mut tokens = syntax::lex_directive(&source.text, directive);
        syntax::link_brackets(&mut tokens);
        assert_in_order(&source, tokens.iter().map(|token| token.span));
    }
    Skim::of(&source.text);
    if let Ok(heads) = Parsed::heads(&source.text) {
        assert!(Outline::of(&source.text, &heads).all().all(|found| source.text.get(found.span.range()).is_some()));
    }
}

/// Any input is analysed or refused, and all that a finding points at lies in the file.
pub fn check(bytes: &[u8]) {
    let Some((source, header)) = split(bytes) else { return };
    let Some(linted) = POOL.install(|| lint(source, header)) else { return };
    assert_all_in_place(&linted.report);
}

fn assert_all_in_place(report: &Report) {
    for (file, finding) in report.files.iter().flat_map(|file| file.findings.iter().map(move |it| (file, it))) {
        let edits = finding.fix.iter().flat_map(|fix| &fix.edits).map(|edit| edit.span);
        for span in finding.labels.iter().map(|label| label.span).chain(edits).chain([finding.span]) {
            assert_in_order(&file.source, [span].into_iter());
        }
    }
}

/// Text that parsed cleanly still does with every fix applied.
pub fn fix(bytes: &[u8]) {
    let Some((source, header)) = split(bytes) else { return };
    POOL.install(|| {
        let Some(before) = lint(source, header.clone()) else { return };
        let plan = fix::plan(&before.report, true, UTF_8, &|_, _| Ok(()));
        let Some(change) = plan.changes.into_iter().find(|change| change.after.path == Path::new(MAIN)) else { return };
        let text = change.after.text.clone();
        let is_clean = lint(change.after, header).is_some_and(|after| after.is_clean);
        assert!(is_clean || !before.is_clean, "the fixes broke the parse of:\n{text}");
    });
}

/// The same two claims for the input as Python and as Cython, where the header is the module `header`.
pub fn python(bytes: &[u8]) {
    PYTHON_FILES.into_iter().for_each(|paths| python_at(bytes, paths));
}

fn python_at(bytes: &[u8], [main, module]: [&str; 2]) {
    let Some((mut source, header)) = split(bytes) else { return };
    source.path = main.into();
    let header = header.map(|header| Source::new(module.into(), header.text));
    let errors = |source: &Source| Module::parse(FileId(0), source.clone().into()).ok().map(|it| it.errors.len());
    POOL.install(|| {
        let was_clean = errors(&source) == Some(0);
        let Some(linted) = lint(source, header) else { return };
        assert_all_in_place(&linted.report);
        for change in fix::plan(&linted.report, true, UTF_8, &|_, _| Ok(())).changes {
            let is_clean = errors(&change.after) == Some(0);
            assert!(is_clean || !was_clean, "the fixes broke the parse of:\n{}", change.after.text);
        }
    });
}

fn assert_in_order(source: &Source, spans: impl Iterator<Item = Span>) {
    let mut end = 0;
    for span in spans {
        assert!(end <= span.start && source.text.get(span.range()).is_some(), "{span:?} is out of place");
        source.position(span.end);
        end = span.end;
    }
}

fn split(bytes: &[u8]) -> Option<(Source, Option<Source>)> {
    let (main, header) = bytes.split_at(memchr::memmem::find(bytes, HEADER_MARK).unwrap_or(bytes.len()));
    Some((
        Source::decode(MAIN.into(), main.to_vec(), UTF_8).ok()?,
        Source::decode(HEADER.into(), header.to_vec(), UTF_8).ok(),
    ))
}

struct OneHeader {
    header: Option<Source>,
    paths: [PathBuf; 1],
}

impl Tree for OneHeader {
    fn read(&self, path: &Path) -> Option<Source> {
        self.header.clone().filter(|header| !is_python(path) || header.path == path)
    }

    fn find_include(&self, _: &Path, _: &str, _: bool) -> Option<PathBuf> {
        Some(HEADER.into())
    }

    fn namesakes(&self, _: &str) -> Vec<&Path> {
        vec![Path::new(HEADER)]
    }

    fn sources(&self) -> &[PathBuf] {
        &self.paths
    }
}

struct Linted {
    report: Report,
    /// Every site was analysed, and every bracket has its partner.
    is_clean: bool,
}

fn lint(source: Source, header: Option<Source>) -> Option<Linted> {
    let tree = Arc::new(OneHeader { header, paths: [HEADER.into()] });
    let program = Program::new(Index::new(Settings::new(ROOT.into()), tree));
    let skim = skim(&source);
    let file = program.index.keep(source, skim);
    let linter = Linter { program: &program, learned: &Learned::default() };
    let mut linted = linter.lint(file, |_| true).ok()?;
    let mut moves = std::mem::take(&mut linted.moves);
    moves.retain(|moved| moved.to.file == file.id);
    moves.sort_by_key(|moved| moved.to.draft.span);
    if !file.is_python() {
        linter.receive(&mut linted, moves).ok()?;
    }

    let report = linter.report(linted);
    let is_all_read = report.failures.is_empty() && report.files.iter().all(|file| file.skipped.is_empty());
    Some(Linted {
        is_clean: is_all_read && (file.is_python() || Parsed::whole(file.text()).ok()?.strays() == 0),
        report,
    })
}
