//! Tells what kind of code lies around an offset: which function or lambda, and which parallel region.

use super::super::syntax::{Code, Kind, Parsed, Run, Unit, UnitKind};
use crate::ir::{Name, name_key};
use crate::limits;
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parallel {
    #[default]
    No,
    /// An OpenMP region, which no jump or exception may leave.
    Region,
    /// One with `default(none)`, where even `stderr` must be listed.
    ListsVariables,
}

impl Parallel {
    /// For a place in another file, by the text of its function up to there.
    pub fn at_most_after(text: &str) -> Self {
        let Some((_, rest)) = text.split_once("omp ") else { return Self::No };
        let words: String = rest.split_whitespace().collect();
        if words.contains("default(none)") { Self::ListsVariables } else { Self::Region }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Surroundings<'a> {
    /// The innermost function, lambda or `#define`.
    pub callable: Span,
    /// Equal where the same `return` is valid.
    pub result: u64,
    /// The class or namespace.
    pub scope: &'a str,
    pub is_macro: bool,
    /// It is declared `extern "C"`, so its callers may be unable to catch.
    pub is_for_c: bool,
    pub is_constexpr: bool,
    pub parallel: Parallel,
    function: Option<(Code<'a>, Run)>,
}

impl Surroundings<'_> {
    /// Whether the function declares `name` before `at`, in a block that is still open there.
    pub fn has_variable(&self, name: &str, at: u32) -> bool {
        let Some((code, mut block)) = self.function else { return false };
        let first = block.indices().find(|&index| code.text(index) == name && code.tokens[index].span.start < at);
        let Some(first) = first.filter(|&first| !matches!(code.kind_before(first), Kind::Dot | Kind::Arrow)) else {
            return false;
        };
        let holds_first =
            |&open: &usize| code.kind(open) == Kind::OpenBrace && open < first && first < code.after(open);
        while let Some(open) = code.outermost(block).find(holds_first) {
            block = code.inside(open);
        }
        at < code.span(block).end && self.callable.start <= code.tokens[first].span.start
    }

    /// Whether the function may give `name` a meaning of its own: it names it other than in a call, or has a `using`.
    pub fn may_redefine(&self, name: &str) -> bool {
        let is_other_use = |(code, at): (Code, usize)| {
            code.kind(at) == Kind::Using
                || (code.text(at) == name && !matches!(code.kind(at + 1), Kind::OpenParen | Kind::Scope))
        };
        self.function.is_some_and(|(code, run)| run.indices().any(|at| is_other_use((code, at))))
    }

    /// The names in the function or lambda, each with its offset and whether it is called.
    fn names(&self) -> impl Iterator<Item = (&str, u32, bool)> {
        let names = self.function.into_iter().flat_map(|(code, run)| {
            let name = move |at| (code.text(at), code.tokens[at].span.start, code.kind(at + 1) == Kind::OpenParen);
            run.indices().map(name)
        });
        names.filter(|&(_, at, _)| self.callable.contains(Span::at(at)))
    }

    pub fn is_coroutine(&self) -> bool {
        self.names().any(|(name, ..)| matches!(name, "co_await" | "co_return" | "co_yield"))
    }

    /// Whether a lock is held at `at` that only a call further down gives back.
    pub fn holds_lock(&self, at: u32) -> bool {
        const UNLOCKS: [&str; 6] = ["unlock", "unset_lock", "leavecritical", "releasemutex", "releasesrw", "sem_post"];
        let unlocks = |name: &str| {
            let name = name.to_ascii_lowercase();
            let locks = name.replace("block", "").replace("clock", "").contains("lock");
            UNLOCKS.iter().any(|word| name.contains(word)).then_some(true).or(locks.then_some(false))
        };
        let mut calls = self.names().filter(|&(_, start, is_called)| is_called && start > at);
        calls.find_map(|(name, ..)| unlocks(name)) == Some(true) && !self.names().any(|it| it.0 == "unique_lock")
    }

    /// Whether the label `name` comes after `at`.
    pub fn has_label_after(&self, name: &str, at: u32) -> bool {
        let Some((code, run)) = self.function else { return false };
        let is_label = |index: usize| code.text(index) == name && code.kind(index + 1) == Kind::Colon;
        run.indices().any(|index| is_label(index) && (at..self.callable.end).contains(&code.tokens[index].span.start))
    }
}

/// The functions, lambdas and parallel regions of one file, each sorted by where they start.
pub struct Survey<'a> {
    text: &'a str,
    parsed: &'a Parsed,
    functions: Vec<(Span, Code<'a>, &'a Unit)>,
    lambdas: Vec<Span>,
    regions: Vec<(Span, Parallel)>,
    /// Each with where it is open, or in use.
    namespaces: Vec<(&'a str, Span)>,
}

impl<'a> Survey<'a> {
    pub fn of(text: &'a str, parsed: &'a Parsed) -> Self {
        let units = parsed.units(text).filter(|(.., unit)| unit.kind == UnitKind::Function);
        let mut functions: Vec<_> = units.map(|(_, code, unit)| (code.span(unit.run()), code, unit)).collect();
        functions.sort_by_key(|&(span, ..)| span);
        let lambdas_in = |code: Code<'a>| {
            let braces = code.select(code.all(), |kind| kind == Kind::OpenBrace);
            braces
                .filter(move |&open| opens_lambda(code, open))
                .map(move |open| code.span(Run::new(open, code.after(open))))
        };
        let mut lambdas: Vec<Span> = parsed.configurations(text).flat_map(lambdas_in).collect();
        lambdas.sort_unstable();
        lambdas.dedup();
        Self {
            text,
            parsed,
            functions,
            lambdas,
            regions: parallel_regions(text, parsed),
            namespaces: parsed.configurations(text).flat_map(namespaces).collect(),
        }
    }

    /// Whether the names of `namespace` can be written without it at `at`.
    pub fn is_in_namespace(&self, namespace: &str, at: u32) -> bool {
        self.namespaces.iter().any(|&(name, span)| name == namespace && span.contains(Span::at(at)))
    }

    /// Whether each namespace that is open at `there` is open at `at` too.
    pub fn shares_namespaces(&self, there: u32, at: u32) -> bool {
        let mut open = self.namespaces.iter().filter(|(_, span)| span.contains(Span::at(there)));
        open.all(|(name, _)| self.is_in_namespace(name, at))
    }

    /// The `#define` that holds `offset`.
    pub fn macro_at(&self, offset: u32) -> Option<Span> {
        let directives = &self.parsed.conditionals.directives;
        let (line, _) = directives[..directives.partition_point(|(line, _)| line.span.start <= offset)].last()?;
        (offset <= line.span.end).then_some(line.span)
    }

    pub fn around(&self, at: u32) -> Surroundings<'a> {
        let alone =
            |callable: Span| Surroundings { callable, result: callable.start.into(), ..Surroundings::default() };
        if let Some(definition) = self.macro_at(at) {
            return Surroundings { is_macro: true, ..alone(definition) };
        }
        let earlier = &self.functions[..self.functions.partition_point(|(span, ..)| span.start <= at)];
        let Some(&(span, code, unit)) = earlier.last().filter(|(span, ..)| at < span.end) else {
            return alone(Span::at(at));
        };
        let lambdas = self.lambdas[..self.lambdas.partition_point(|lambda| lambda.start <= at)].iter().rev();
        let lambda = lambdas.take_while(|lambda| lambda.start > span.start).find(|lambda| at < lambda.end);
        let regions = self.regions[..self.regions.partition_point(|(region, _)| region.start <= at)].iter().rev();
        let regions = regions.take_while(|(region, _)| region.start > span.start).filter(|(region, _)| at < region.end);
        let callable = lambda.copied().unwrap_or(span);
        Surroundings {
            callable,
            result: result_key(code, unit).filter(|_| lambda.is_none()).unwrap_or(callable.start.into()),
            scope: &self.text[unit.scope.range()],
            is_macro: false,
            is_constexpr: code.has_word(unit.before_name, &["constexpr", "consteval"]),
            is_for_c: code.has_word(unit.before_name, &["\"C\""]),
            parallel: regions.map(|&(_, parallel)| parallel).max().unwrap_or_default(),
            function: Some((code, unit.run())),
        }
    }
}

/// `None` where the type is deduced, or may depend on a template.
fn result_key(code: Code, unit: &Unit) -> Option<u64> {
    let mut head = unit.before_name;
    while code.kind_in(head, head.start) == Kind::Template {
        head = head.from(code.angle_end(head, head.start + 1)?);
    }
    let is_type = |&at: &usize| {
        !matches!(code.kind(at), Kind::Qualifier | Kind::Attribute | Kind::String | Kind::Scope)
            && (code.kind(at + 1) != Kind::Scope || at + 2 < head.end)
    };
    let words: Vec<&str> = code.outermost(head).filter(is_type).map(|at| code.text(at)).collect();
    (!words.contains(&"auto")).then(|| name_key(words.join(" ").as_bytes()))
}

fn opens_lambda(code: Code, brace: usize) -> bool {
    let is_introducer = |close: usize| {
        code.kind(close) == Kind::CloseBracket
            && !matches!(
                code.kind_before(code.partner(close)),
                Kind::Name | Kind::Operator | Kind::CloseBracket | Kind::Type
            )
            && code.kind_before(close) != Kind::CloseBracket
    };
    let ends_head = |at: &usize| code.kind(*at).is_bracket() || code.kind(*at) == Kind::Semicolon;
    let Some(mut close) = (0..brace).rev().take(limits::FIX_LAMBDA_TOKENS).find(ends_head) else { return false };
    if code.kind(close) == Kind::CloseParen {
        let before = (0..code.partner(close)).rev().take(limits::FIX_LAMBDA_TOKENS).find(ends_head);
        close = before.unwrap_or(close);
    }
    is_introducer(close)
}

/// The namespaces of a file, the outer before the inner, each with where it is open.
pub fn namespace_blocks(text: &str) -> Vec<(Name, Span)> {
    let Ok(parsed) = Parsed::heads(text) else { return Vec::new() };
    let all = parsed.configurations(text).flat_map(namespaces).filter(|(_, span)| text[span.range()].starts_with('{'));
    all.filter(|&(name, _)| name != "::").map(|(name, span)| (Name::of(name), span)).collect()
}

fn namespaces(code: Code<'_>) -> Vec<(&str, Span)> {
    let mut found = Vec::new();
    for keyword in code.select(code.all(), |kind| kind == Kind::Namespace) {
        let path =
            code.all().from(keyword + 1).indices().take_while(|&at| matches!(code.kind(at), Kind::Name | Kind::Scope));
        let path = Run::new(keyword + 1, keyword + 1 + path.count());
        let is_in_use = || {
            code.kind_before(keyword) == Kind::Using
                && code.source[..code.tokens[keyword - 1].span.start as usize].ends_with('\n')
        };
        let reach = match code.kind(path.end) {
            Kind::OpenBrace => Run::new(path.end, code.after(path.end)),
            _ if is_in_use() => code.all().from(path.end),
            _ => continue,
        };
        found.extend(path.indices().map(|at| (code.text(at), code.span(reach))));
    }
    found
}

fn parallel_regions(text: &str, parsed: &Parsed) -> Vec<(Span, Parallel)> {
    let region = |line: Span| {
        let words: String = text[line.range()].split_whitespace().collect();
        let kind = if words.contains("default(none)") { Parallel::ListsVariables } else { Parallel::Region };
        let statement = |code: Code| {
            let rest = code.all().from(code.tokens.partition_point(|token| token.span.start < line.end));
            let last = code.outermost(rest).find(|&at| matches!(code.kind(at), Kind::Semicolon | Kind::OpenBrace))?;
            Some(code.span(rest.until(code.after(last))))
        };
        words
            .starts_with("#pragmaomp")
            .then(|| parsed.configurations(text).filter_map(statement).min())?
            .zip(Some(kind))
    };
    let pragmas = parsed.conditionals.directives.iter().filter(|(line, _)| line.word(text) == "pragma");
    pragmas.filter_map(|(line, _)| region(line.span)).collect()
}
