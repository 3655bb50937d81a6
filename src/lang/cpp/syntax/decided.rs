//! Works out the `#if`s that the file itself decides: by a constant, or by a `#define` above.

use super::directive::Directive;
use super::lexer::lex_directive;
use super::token::{Code, Kind, Run, link_brackets};
use crate::limits;

/// What every build of host code knows of a name.
#[derive(Clone, Copy)]
pub enum Known {
    Undefined,
    /// With its value, if that is a number.
    Defined(Option<i64>),
}

/// The truth of an `#if`, `#ifdef` or their kin. `None` where it depends on the build.
pub fn truth(text: &str, directive: &Directive, known: &dyn Fn(&str) -> Option<Known>) -> Option<bool> {
    let mut tokens = lex_directive(text, directive.rest());
    link_brackets(&mut tokens);
    let (code, word) = (Code { source: text, tokens: &tokens }, directive.word(text));
    let condition = Condition { code, known };
    match word.ends_with("def") {
        true => Some(condition.is_defined(0)? != word.ends_with("ndef")),
        false => Some(condition.value(code.all(), 0)? != 0),
    }
}

struct Condition<'a> {
    code: Code<'a>,
    known: &'a dyn Fn(&str) -> Option<Known>,
}

impl Condition<'_> {
    fn is_defined(&self, name: usize) -> Option<bool> {
        (self.known)(self.code.text(name)).map(|known| matches!(known, Known::Defined(_)))
    }

    fn value(&self, run: Run, depth: usize) -> Option<i64> {
        let (code, run) = (self.code, self.code.without_parens(run));
        let value = |part: Run| self.value(part, depth + 1);
        if depth > limits::CONDITION_DEPTH || code.find(run, Kind::Question).is_some() {
            return None;
        }
        for (operator, decisive) in [(Kind::Or, true), (Kind::And, false)] {
            let Some(at) = code.find(run, operator) else { continue };
            let sides = [run.until(at), run.from(at + 1)].map(|side| value(side).map(|number| number != 0));
            let truth = if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) };
            return truth.map(i64::from);
        }
        let is_comparison = |&at: &usize| matches!(code.text(at), "==" | "!=" | "<" | "<=" | ">" | ">=");
        let mut comparisons = code.outermost(run).filter(is_comparison);
        if let Some(at) = comparisons.next() {
            comparisons.next().is_none().then_some(())?;
            let (low, high, is_inside) = range(code.text(at), value(run.from(at + 1))?)?;
            return Some(i64::from((low..=high).contains(&value(run.until(at))?) == is_inside));
        }
        let rest = run.from(run.start + 1);
        match code.text(run.start) {
            "!" if !run.is_empty() => Some(i64::from(value(rest)? == 0)),
            "defined" if code.without_parens(rest).len() == 1 => {
                self.is_defined(code.without_parens(rest).start).map(i64::from)
            }
            _ if run.len() != 1 => None,
            word => number(word).or_else(|| match (self.known)(word)? {
                Known::Undefined => Some(0),
                Known::Defined(value) => value,
            }),
        }
    }
}

pub fn number(word: &str) -> Option<i64> {
    match word {
        "true" | "false" => Some(i64::from(word == "true")),
        _ => word.parse().ok().filter(|_| word == "0" || !word.starts_with('0')),
    }
}

/// The lowest and highest `x` of a range, and whether `x operator bound` holds inside it or outside.
pub fn range(operator: &str, bound: i64) -> Option<(i64, i64, bool)> {
    Some(match operator {
        "==" | "!=" => (bound, bound, operator == "=="),
        "<=" | ">" => (i64::MIN, bound, operator == "<="),
        ">=" | "<" => (bound, i64::MAX, operator == ">="),
        _ => return None,
    })
}
