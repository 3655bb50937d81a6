//! Tokens, and runs of them.

use crate::ir::tokens_key;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Kind {
    Name, Number, String,
    /// `true`, `false`, `nullptr` or `NULL`.
    Constant,
    /// A macro's parameter in its body; `link` is its position.
    Parameter,
    /// A parameter with a prefix pasted on, as in `pfn_##call`.
    PastedParameter,
    // Each closing bracket comes right after its opening one.
    OpenParen, CloseParen, OpenBracket, CloseBracket, OpenBrace, CloseBrace,
    Semicolon, Comma, Colon, Scope, Question, Dot, Arrow, Ellipsis, Hash, Paste,
    Assign, CompoundAssign, Step, Equal, NotEqual, Not, And, Or,
    Ampersand, Star, Tilde, Sign, Bitwise, Arithmetic,
    /// Always one character, so that `>>` can close two templates.
    Less, Greater,
    If, Else, For, While, Do, Switch, Case, Default, Break, Continue, Return, Goto, Try, Catch,
    Throw, New, Delete, Cast, Operator, Template, Namespace, Using, Class, Type, Qualifier,
    /// Takes an operand without running it, like `sizeof`.
    Unevaluated,
    /// Takes a parenthesised group that means nothing here, like `__attribute__`.
    Attribute,
    /// A stray character, or a bracket without a partner.
    Stray,
    /// Past the last token.
    End,
}

impl Kind {
    pub fn opens(self) -> bool {
        matches!(self, Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace)
    }

    pub fn is_bracket(self) -> bool {
        use Kind::*;
        matches!(self, OpenParen | CloseParen | OpenBracket | CloseBracket | OpenBrace | CloseBrace)
    }

    pub fn is_name(self) -> bool {
        matches!(self, Kind::Name | Kind::Parameter | Kind::PastedParameter)
    }

    pub fn starts_statement(self) -> bool {
        use Kind::*;
        matches!(
            self,
            If | Else | For | While | Do | Switch | Case | Default | Break | Continue | Return | Goto | Try | Catch
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub span: Span,
    pub kind: Kind,
    /// For a bracket, the index of its partner.
    pub link: u32,
}

/// A range of token indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Run {
    pub start: usize,
    pub end: usize,
}

impl Run {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end: end.max(start) }
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn indices(self) -> std::ops::Range<usize> {
        self.start..self.end
    }

    pub fn from(self, start: usize) -> Self {
        Self::new(start.min(self.end), self.end)
    }

    pub fn until(self, end: usize) -> Self {
        Self::new(self.start, end.min(self.end))
    }
}

/// Tokens with linked brackets, and the text that they point into.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub source: &'a str,
    pub tokens: &'a [Token],
}

impl<'a> Code<'a> {
    pub fn all(self) -> Run {
        Run::new(0, self.tokens.len())
    }

    pub fn kind(self, index: usize) -> Kind {
        self.tokens.get(index).map_or(Kind::End, |token| token.kind)
    }

    pub fn kind_before(self, index: usize) -> Kind {
        self.kind(index.wrapping_sub(1))
    }

    /// The kind at `index`, or `End` outside `run`.
    pub fn kind_in(self, run: Run, index: usize) -> Kind {
        if run.indices().contains(&index) { self.kind(index) } else { Kind::End }
    }

    pub fn text(self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &self.source[token.span.range()])
    }

    /// [`Self::text`] without the check that it is whole characters.
    #[inline]
    pub fn bytes(self, index: usize) -> &'a [u8] {
        self.tokens.get(index).map_or(&[], |token| &self.source.as_bytes()[token.span.range()])
    }

    pub fn span(self, run: Run) -> Span {
        match run.is_empty() {
            true => Span::at(self.tokens.get(run.start).or(self.tokens.last()).map_or(0, |token| token.span.start)),
            false => {
                let start = self.tokens[run.start].span.start;
                Span { start, end: self.tokens[run.end - 1].span.end.max(start) }
            }
        }
    }

    pub fn partner(self, index: usize) -> usize {
        self.tokens[index].link as usize
    }

    /// The index after the token at `index`, or after the whole group that it opens.
    pub fn after(self, index: usize) -> usize {
        let last = |token: &Token| std::hint::select_unpredictable(token.kind.opens(), token.link as usize, index);
        self.tokens.get(index).map_or(index, last) + 1
    }

    pub fn inside(self, open: usize) -> Run {
        Run::new(open + 1, self.partner(open))
    }

    /// The tokens of `run` that no bracket in it encloses; a group appears as its opener.
    pub fn outermost(self, run: Run) -> impl Iterator<Item = usize> + use<'a> {
        std::iter::successors(Some(run.start), move |&index| Some(self.after(index)))
            .take_while(move |&index| index < run.end)
    }

    /// The indices in `run` of the `wanted` kinds, at any depth.
    #[inline]
    pub fn select<F: Fn(Kind) -> bool>(self, run: Run, wanted: F) -> impl Iterator<Item = usize> + use<'a, F> {
        let chunks = self.tokens[run.indices()].chunks(64).zip((run.start..).step_by(64));
        chunks.flat_map(move |(chunk, first)| selected(chunk, &wanted).map(move |index| first + index))
    }

    /// The indices in `run` of the tokens that a `(` or `<` in it follows: where a call or launch can start.
    #[inline]
    pub fn call_starts(self, run: Run) -> impl Iterator<Item = usize> + use<'a> {
        self.select(run.from(run.start + 1), |kind| matches!(kind, Kind::OpenParen | Kind::Less)).map(|next| next - 1)
    }

    pub fn find(self, run: Run, kind: Kind) -> Option<usize> {
        self.outermost(run).find(|&index| self.kind(index) == kind)
    }

    /// How deeply the brackets in `run` nest.
    pub fn depth(self, run: Run) -> usize {
        let depths = self.tokens[run.indices()].iter().scan(0usize, |depth, token| {
            let closes = matches!(token.kind, Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace);
            *depth = (*depth + usize::from(token.kind.opens())).saturating_sub(usize::from(closes));
            Some(*depth)
        });
        depths.max().unwrap_or(0)
    }

    #[inline]
    pub fn has_word(self, run: Run, words: &[&str]) -> bool {
        run.indices().any(|index| words.iter().any(|word| word.as_bytes() == self.bytes(index)))
    }

    pub fn without_parens(self, mut run: Run) -> Run {
        while self.kind_in(run, run.start) == Kind::OpenParen && self.after(run.start) == run.end {
            run = self.inside(run.start);
        }
        run
    }

    pub fn starts_line(self, index: usize) -> bool {
        match (self.tokens.get(index.wrapping_sub(1)), self.tokens.get(index)) {
            (Some(before), Some(token)) => self
                .source
                .get(before.span.end as usize..token.span.start as usize)
                .is_some_and(|gap| gap.contains('\n')),
            _ => true,
        }
    }

    /// Equal for runs that are spelled alike, whatever their spacing.
    pub fn key(self, run: Run) -> u64 {
        tokens_key(run.indices().map(|index| self.bytes(index)))
    }
}

/// The `wanted` ones of at most 64 tokens. Gathering bits first spares a mispredicted branch at every few tokens.
#[inline]
fn selected<F: Fn(Kind) -> bool>(tokens: &[Token], wanted: &F) -> impl Iterator<Item = usize> + use<F> {
    let mut bits = tokens.iter().rev().fold(0u64, |bits, token| bits << 1 | u64::from(wanted(token.kind)));
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}

/// Spelled as macros and constants are by convention.
pub fn is_upper_case(name: &str) -> bool {
    name.len() > 1 && !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Pairs up the brackets. One without a partner becomes `Stray`; returns whether there was none.
pub fn link_brackets(tokens: &mut [Token]) -> bool {
    let mut open: Vec<usize> = Vec::with_capacity(16);
    let mut balanced = true;
    for first in (0..tokens.len()).step_by(64) {
        for index in selected(&tokens[first..tokens.len().min(first + 64)], &Kind::is_bracket).map(|at| first + at) {
            let kind = tokens[index].kind;
            if kind.opens() {
                open.push(index);
                continue;
            }
            let matches = |opener: &Token| opener.kind as u8 + 1 == kind as u8;
            // A brace outranks the other brackets, so that a half-typed call spoils one block at most.
            while let Some(unclosed) = open.pop_if(|&mut at| !matches(&tokens[at]) && kind == Kind::CloseBrace) {
                tokens[unclosed].kind = Kind::Stray;
                balanced = false;
            }
            match open.pop_if(|&mut opener| matches(&tokens[opener])) {
                Some(opener) => (tokens[opener].link, tokens[index].link) = (index as u32, opener as u32),
                None => (tokens[index].kind, balanced) = (Kind::Stray, false),
            }
        }
    }
    balanced &= open.is_empty();
    open.into_iter().for_each(|unclosed| tokens[unclosed].kind = Kind::Stray);
    balanced
}
