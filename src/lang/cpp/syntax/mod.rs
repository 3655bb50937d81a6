//! The front end: from text to units, statements and expressions, with no build and no types.

mod angles;
mod assumptions;
mod builds;
mod class;
mod conditionals;
mod decided;
mod declaration;
mod directive;
mod expression;
mod grammar;
mod lexer;
mod macro_body;
mod outline;
mod passes;
mod repair;
mod sites;
mod skim;
mod statement;
mod token;
mod types;
mod units;
mod vocabulary;
mod window;

use std::hash::Hasher;

use rustc_hash::{FxHashSet, FxHasher};

pub use builds::needed_flags;
pub use class::ClassBody;
pub use conditionals::{ArmId, Conditionals, WHOLE_FILE};
pub use declaration::{Declaration, Declarator};
pub use directive::Directive;
pub use expression::{Expression, ExpressionKind, expression};
pub use lexer::{is_name_byte, lex, lex_directive};
pub use macro_body::MacroBody;
pub use outline::{Definition, Include, Outline, include_guard};
pub use skim::{Listing, Skim};
pub use statement::{Header, IfArm, Statement, StatementKind, holds_statements, statements};
pub use token::{Code, Kind, Run, Token, is_upper_case, link_brackets};
pub use types::{Callable, Type, with_code};
pub use units::{Unit, UnitKind, cut};

use passes::Detail;

use crate::limits::{self, Limit};
use crate::source::Span;

/// A file, or part of one, cut into units once for each pass over its `#if` arms.
pub struct Parsed {
    pub comments: Vec<Span>,
    pub conditionals: Conditionals,
    configurations: Vec<Vec<Token>>,
    /// A unit that several passes see alike is listed once.
    units: Vec<(usize, Unit)>,
}

impl Parsed {
    /// One definition, of a file with this outline.
    pub fn of(text: &str, range: Span, outline: &Outline) -> Result<Self, Limit> {
        Self::read(text, range, Detail::Bodies, &outline.dead_arms)
    }

    /// Enough of a whole file for its [`Outline`].
    pub fn heads(text: &str) -> Result<Self, Limit> {
        Self::read(text, Span::new(0, text.len()), Detail::Heads, &[])
    }

    fn read(text: &str, range: Span, detail: Detail, dead_arms: &[Span]) -> Result<Self, Limit> {
        if range.range().len() > limits::LEXED_BYTES {
            return Err(Limit::FileSize);
        }
        let lexer::Lexed { tokens, directives, comments } = lex(text, range);
        let conditionals = Conditionals::read(text, &tokens, &directives, dead_arms)?;
        let (mut configurations, mut units, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let has_requirements = memchr::memmem::find(&text.as_bytes()[range.range()], b"requires").is_some();
        conditionals.each_pass(tokens, detail, |mut chosen, has_next| {
            if has_requirements {
                blank_requirements(text, &mut chosen);
            }
            let code = Code { source: text, tokens: &chosen };
            let mut found = cut(code, code.all())?;
            if has_next || !configurations.is_empty() {
                found.retain(|unit| seen.insert(identity(code, unit)));
            }
            if units.len() + found.len() > limits::UNITS {
                return Err(Limit::Units);
            }
            let functions = found.iter().filter(|unit| has_next && unit.kind == UnitKind::Function);
            let functions = functions.copied().collect();
            units.extend(found.into_iter().map(|unit| (configurations.len(), unit)));
            configurations.push(chosen);
            Ok(functions)
        })?;
        Ok(Self { comments, conditionals, configurations, units })
    }

    pub fn whole(text: &str) -> Result<Self, Limit> {
        Self::read(text, Span::new(0, text.len()), Detail::Bodies, &[])
    }

    pub fn configurations<'a>(&'a self, source: &'a str) -> impl Iterator<Item = Code<'a>> {
        self.configurations.iter().map(move |tokens| Code { source, tokens })
    }

    /// Characters that mean nothing, a `#` that starts no line, and brackets without a partner, over all passes.
    pub fn strays(&self) -> usize {
        self.configurations.iter().flatten().filter(|token| matches!(token.kind, Kind::Stray | Kind::Hash)).count()
    }

    /// Each unit with its pass's number and tokens.
    pub fn units<'a>(&'a self, source: &'a str) -> impl Iterator<Item = (usize, Code<'a>, &'a Unit)> {
        self.units.iter().map(move |(pass, unit)| (*pass, Code { source, tokens: &self.configurations[*pass] }, unit))
    }

    pub fn has_token_in(&self, span: Span) -> bool {
        let first_from =
            |tokens: &Vec<Token>| tokens.get(tokens.partition_point(|token| token.span.start < span.start)).copied();
        self.configurations.iter().filter_map(first_from).any(|token| token.span.start < span.end)
    }

    /// Whether a token of this pass starts at `at`.
    pub fn has_token(&self, pass: usize, at: u32) -> bool {
        self.configurations[pass].binary_search_by_key(&at, |token| token.span.start).is_ok()
    }

    /// The braces outside all others, sorted and disjoint. Those of `extern "C"` change no scope, and do not count.
    pub fn outer_braces(&self, text: &str) -> Vec<Span> {
        let mut found = Vec::new();
        for code in self.configurations(text) {
            let mut index = 0;
            while index < code.tokens.len() {
                let is_linkage = code.kind_before(index) == Kind::String;
                let end = if is_linkage { index + 1 } else { code.after(index) };
                found.extend(
                    (code.kind(index) == Kind::OpenBrace && !is_linkage).then(|| code.span(Run::new(index, end))),
                );
                index = end;
            }
        }
        found.sort_unstable();
        found.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            earlier.end = if overlaps { earlier.end.max(later.end) } else { earlier.end };
            overlaps
        });
        found
    }

    /// Where `export module name;` or `module name;` stands.
    pub fn module_declaration(&self, text: &str) -> Option<u32> {
        let find = |code: Code| {
            let is_it = |&at: &usize| {
                code.text(at) == "module"
                    && code.kind(at + 1) == Kind::Name
                    && (at == 0 || code.kind_before(at) == Kind::Semicolon || code.text(at - 1) == "export")
            };
            code.all().indices().take(4).find(is_it).map(|at| code.tokens[at].span.start)
        };
        self.configurations(text).find_map(find)
    }

    /// The line start of the first marker that a merge left outside comments and strings.
    pub fn merge_conflict(&self, text: &str) -> Option<u32> {
        let is_token = |&at: &u32| (0..self.configurations.len()).any(|pass| self.has_token(pass, at));
        let markers = memchr::memmem::find_iter(text.as_bytes(), "<<<<<<< ");
        markers.filter(|&at| at == 0 || text.as_bytes()[at - 1] == b'\n').map(|at| at as u32).find(is_token)
    }
}

/// Equal for two passes that see a unit alike.
pub fn identity(code: Code, unit: &Unit) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u8(unit.kind as u8);
    code.tokens[unit.run().indices()].iter().for_each(|token| hasher.write_u32(token.span.start));
    hasher.finish()
}

/// Turns each `requires(T p) { ... }` into a constant, since nothing in it ever runs.
fn blank_requirements(text: &str, tokens: &mut [Token]) {
    for index in 0..tokens.len() {
        let code = Code { source: text, tokens };
        if code.kind(index) != Kind::Name || code.bytes(index) != b"requires" {
            continue;
        }
        // After anything else it starts a clause, which the function's own body follows.
        let is_operand = matches!(
            code.kind_before(index),
            Kind::Assign | Kind::And | Kind::Or | Kind::Not | Kind::OpenParen | Kind::Return
        ) || code.text(index.wrapping_sub(1)) == "requires";
        let open = if code.kind(index + 1) == Kind::OpenParen { code.after(index + 1) } else { index + 1 };
        if is_operand && code.kind(open) == Kind::OpenBrace {
            let end = code.after(open);
            tokens[index..end].iter_mut().for_each(|token| token.kind = Kind::Qualifier);
            tokens[index].kind = Kind::Number;
        }
    }
}
