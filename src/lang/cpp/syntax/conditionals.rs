//! The `#if` structure of a file.

use rustc_hash::FxHashMap;

use super::decided::{self, Known};
use super::directive::{Condition, Directive};
use super::lexer::{is_name_byte, lex_directive};
use super::token::{Run, Token};
use crate::limits::{self, Limit};
use crate::source::Span;

pub type ArmId = usize;
pub const WHOLE_FILE: ArmId = 0;
const NVRTC: &str = "__CUDACC_RTC__";

#[derive(Debug, Default)]
pub struct Arm {
    pub parent: ArmId,
    /// The arm before this one in the same `#if`.
    pub previous: Option<ArmId>,
    pub(super) next: Option<ArmId>,
    /// `None` for `#else`.
    pub condition: Option<Condition>,
    pub span: Span,
    /// Where the line that opens it ends.
    pub opening_end: u32,
    /// Ruled out by a constant or a `#define` above, or only for NVRTC, which compiles no host code.
    pub is_dead: bool,
    /// Its condition, or that of an arm before it, always holds.
    is_last_choice: bool,
    depth: usize,
}

pub struct Conditionals {
    pub arms: Vec<Arm>,
    /// The stretches of tokens between directives.
    pub(super) stretches: Vec<(Run, ArmId)>,
    /// The offset at which each of them starts.
    pub code_starts: Vec<u32>,
    /// Every directive that is not a conditional or dead.
    pub directives: Vec<(Directive, ArmId)>,
}

/// The latest `#define` of each name, and its arm. Without one, only NVRTC has the name.
type Definitions<'a> = FxHashMap<&'a str, (Option<Directive>, ArmId)>;

impl Conditionals {
    /// `dead_arms` has those that text outside `tokens` rules out.
    pub fn read(text: &str, tokens: &[Token], lines: &[(Span, usize)], dead_arms: &[Span]) -> Result<Self, Limit> {
        let file = Arm { span: Span::new(0, text.len()), ..Arm::default() };
        let directives = Vec::with_capacity(lines.len());
        let mut this = Self { arms: vec![file], stretches: Vec::new(), code_starts: Vec::new(), directives };
        let mut definitions = Definitions::default();
        let (mut current, mut start) = (WHOLE_FILE, 0);
        for &(line, index) in lines {
            this.add_stretch(tokens, Run::new(start, index), current);
            start = index;
            let directive = Directive::read(text, line);
            let truth = |parent: ArmId| match dead_arms.binary_search_by_key(&line.start, |arm| arm.start) {
                Ok(_) => Some(false),
                Err(_) => this.truth(text, &directive, parent, &definitions),
            };
            current = match directive.word(text) {
                "if" | "ifdef" | "ifndef" => this.open(current, None, &directive, truth(current), text)?,
                "else" | "elif" | "elifdef" | "elifndef" if current != WHOLE_FILE => {
                    let parent = this.arms[current].parent;
                    let truth = truth(parent);
                    this.arms[current].span.end = line.start;
                    this.open(parent, Some(current), &directive, truth, text)?
                }
                "endif" if current != WHOLE_FILE => {
                    this.arms[current].span.end = line.end;
                    this.arms[current].parent
                }
                _ => {
                    this.note_definition(text, directive, current, &mut definitions);
                    if !this.arms[current].is_dead {
                        this.directives.push((directive, current));
                    }
                    current
                }
            };
        }
        this.add_stretch(tokens, Run::new(start, tokens.len()), current);
        Ok(this)
    }

    fn note_definition<'a>(&self, text: &'a str, directive: Directive, arm: ArmId, definitions: &mut Definitions<'a>) {
        let name = || &text[directive.name(text).range()];
        match (directive.word(text), self.arms[arm].is_dead) {
            ("define", false) => _ = definitions.insert(name(), (Some(directive), arm)),
            ("define", true) if self.requirements(arm).any(|requirement| requirement == (NVRTC, true)) => {
                definitions.entry(name()).or_insert((None, WHOLE_FILE));
            }
            ("undef", false) => _ = definitions.remove(name()),
            ("pragma", false) if name() == "pop_macro" => definitions.clear(),
            _ => {}
        }
    }

    /// The value that the condition of an arm inside `parent` has in every build of host code.
    fn truth(&self, text: &str, directive: &Directive, parent: ArmId, definitions: &Definitions) -> Option<bool> {
        let known = |name: &str| match definitions.get(name) {
            None => (name == NVRTC).then_some(Known::Undefined),
            Some((None, _)) => Some(Known::Undefined),
            Some(&(Some(definition), arm)) => {
                let value = || match lex_directive(text, Span { start: definition.name(text).end, ..definition.span })[..]
                {
                    [only] => decided::number(&text[only.span.range()]),
                    _ => None,
                };
                (arm == WHOLE_FILE || self.enclosing(parent).any(|outer| outer == arm)).then(|| Known::Defined(value()))
            }
        };
        let mut words = text[directive.rest().range()].split(|it: char| it.is_ascii() && !is_name_byte(it as u8));
        let may_be_decided = words.any(|word| matches!(word, "0" | "1" | "false" | "true") || known(word).is_some());
        (may_be_decided && directive.word(text) != "else").then(|| decided::truth(text, directive, &known))?
    }

    fn add_stretch(&mut self, tokens: &[Token], run: Run, arm: ArmId) {
        if !run.is_empty() && !self.arms[arm].is_dead {
            self.stretches.push((run, arm));
            self.code_starts.push(tokens[run.start].span.start);
        }
    }

    fn open(
        &mut self,
        parent: ArmId,
        previous: Option<ArmId>,
        directive: &Directive,
        truth: Option<bool>,
        text: &str,
    ) -> Result<ArmId, Limit> {
        let depth = self.arms[parent].depth + 1;
        if depth > limits::IF_NESTING {
            return Err(Limit::IfNesting);
        }
        let condition = directive.condition(text);
        let is_too_late = previous.is_some_and(|previous| self.arms[previous].is_last_choice);
        let is_dead = self.arms[parent].is_dead || truth == Some(false) || is_too_late;
        let id = self.arms.len();
        if let Some(previous) = previous {
            self.arms[previous].next = Some(id);
        }
        let span = Span::new(directive.span.start as usize, text.len());
        self.arms.push(Arm {
            parent,
            previous,
            next: None,
            condition,
            span,
            opening_end: directive.span.end,
            is_dead,
            is_last_choice: is_too_late || truth == Some(true),
            depth,
        });
        Ok(id)
    }

    /// The innermost arm that holds `offset`.
    pub fn arm_at(&self, offset: u32) -> ArmId {
        let last_opened = self.arms.partition_point(|arm| arm.span.start <= offset).saturating_sub(1);
        self.enclosing(last_opened).find(|&arm| offset < self.arms[arm].span.end).unwrap_or(WHOLE_FILE)
    }

    /// Where the `#endif` of the `#if` that `arm` belongs to ends.
    pub fn group_end(&self, arm: ArmId) -> u32 {
        let last = std::iter::successors(Some(arm), |&arm| self.arms[arm].next).last().unwrap_or(arm);
        self.arms[last].span.end
    }

    /// `arm` and the arms around it, without the file itself.
    pub fn enclosing(&self, arm: ArmId) -> impl Iterator<Item = ArmId> {
        std::iter::successors(Some(arm), |&arm| Some(self.arms[arm].parent)).take_while(|&arm| arm != WHOLE_FILE)
    }

    /// Each condition that decides whether `arm` is compiled, and the truth value that it needs.
    pub fn requirements(&self, arm: ArmId) -> impl Iterator<Item = (&str, bool)> {
        self.enclosing(arm).flat_map(|arm| self.own_requirements(arm))
    }

    pub fn own_requirements(&self, arm: ArmId) -> impl Iterator<Item = (&str, bool)> {
        std::iter::successors(Some(arm), |&arm| self.arms[arm].previous).take(limits::CONFIGURATIONS).filter_map(
            move |tried| {
                let condition = self.arms[tried].condition.as_ref()?;
                Some((condition.text.as_str(), condition.holds == (tried == arm)))
            },
        )
    }
}
