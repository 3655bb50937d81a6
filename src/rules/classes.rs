//! What the methods of a file's classes do together. Each table is made once, on first need.

use std::cell::OnceCell;

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Body, Context};
use crate::flow::{Acquisition, VarKind};
use crate::limits;
use crate::source::Span;
use crate::syntax::{self, Code, Kind, name_key};

/// In tokens, from a class's name to the last of its bases.
const LONGEST_HEAD: usize = 24;

/// A class's name and a variable's key.
type Member<'a> = (&'a str, u64);

#[derive(Default)]
pub struct Classes<'a> {
    sources: OnceCell<FxHashMap<Member<'a>, Vec<(&'a Body<'a>, Acquisition)>>>,
    /// By class and name, the offsets of the writes.
    writes: OnceCell<FxHashMap<(&'a str, &'a str), FxHashSet<u32>>>,
    inheriting_throws: OnceCell<FxHashSet<u64>>,
}

impl<'a> Context<'a> {
    /// What the methods of `body`'s class acquire for the member with this key, in the file's order.
    pub fn member_sources(&self, body: &Body, key: u64) -> &[(&'a Body<'a>, Acquisition)] {
        let by_member = self.classes.sources.get_or_init(|| {
            let mut by_member: FxHashMap<Member, Vec<(&Body, Acquisition)>> = FxHashMap::default();
            for method in self.bodies.iter().filter(|body| body.unit.is_member) {
                for acquired in method.flow.acquisitions() {
                    let copies = method.flow.copies_of(acquired.var).take(3).map(|copy| &method.graph[copy]);
                    for member in copies.filter(|copy| copy.kind == VarKind::Outside) {
                        by_member
                            .entry((self.text(method.unit.scope), member.key))
                            .or_default()
                            .push((method, acquired));
                    }
                }
            }
            for sources in by_member.values_mut() {
                sources.sort_by_key(|(method, acquired)| method.graph[acquired.node].span);
                sources.dedup_by_key(|(method, acquired)| method.graph[acquired.node].span);
            }
            by_member
        });
        by_member.get(&(self.text(body.unit.scope), key)).map_or(&[], Vec::as_slice)
    }

    /// How often `body`'s class assigns `name` or takes its address, also in functions that were not lowered.
    pub fn writes_in_class(&self, body: &Body, name: &'a str) -> usize {
        let writes = self.classes.writes.get_or_init(|| {
            let mut writes: FxHashMap<_, FxHashSet<u32>> = FxHashMap::default();
            for (code, unit) in self.parsed.units(&self.source.text) {
                for index in unit.run().indices().filter(|&index| is_write(code, index)) {
                    let member = (self.text(unit.scope), code.text(index));
                    writes.entry(member).or_default().insert(code.tokens[index].span.start);
                }
            }
            writes
        });
        writes.get(&(self.text(body.unit.scope), name)).map_or(0, FxHashSet::len)
    }

    /// Whether the destructor of one of the class's bases is declared `noexcept(false)`, and so the class's own.
    pub fn inherits_throwing_destructor(&self, class: &str) -> bool {
        let classes = self.classes.inheriting_throws.get_or_init(|| {
            let files = self.scope.files().filter(|file| file.id == self.file || file.skim.mentions_cuda);
            let texts: Vec<_> =
                files.map(|file| file.text()).filter(|text| text.len() <= limits::LEXED_BYTES).collect();
            let bases: FxHashSet<&str> = texts.iter().flat_map(|text| declared_to_throw(text)).collect();
            texts.iter().filter(|_| !bases.is_empty()).flat_map(|text| derived_from(text, &bases)).collect()
        });
        classes.contains(&name_key(class.as_bytes()))
    }
}

fn is_write(code: Code, index: usize) -> bool {
    let after = if code.kind(index + 1) == Kind::OpenBracket { code.after(index + 1) } else { index + 1 };
    let is_null = || matches!(code.text(after + 1), "nullptr" | "NULL" | "0" | ")" | "}");
    let is_assigned = matches!(code.kind(after), Kind::Assign | Kind::OpenParen | Kind::OpenBrace) && !is_null();
    let is_addressed = code.kind_before(index) == Kind::Ampersand
        || (code.kind_before(index) == Kind::Arrow && code.kind(index.wrapping_sub(3)) == Kind::Ampersand);
    is_assigned || is_addressed
}

/// Each name that `() noexcept(false)` follows.
fn declared_to_throw(text: &str) -> impl Iterator<Item = &str> {
    memmem::find_iter(text.as_bytes(), "noexcept").filter_map(|at| {
        let operand = text[at + "noexcept".len()..].trim_start().strip_prefix('(')?.trim_start();
        let head = text[..at].trim_end().strip_suffix(')')?.trim_end().strip_suffix('(')?.trim_end();
        let length = head.bytes().rev().take_while(|&byte| syntax::is_name_byte(byte)).count();
        (operand.starts_with("false") || operand.starts_with('0')).then(|| &head[head.len() - length..])
    })
}

/// The keys of the classes that have one of `bases`.
fn derived_from(text: &str, bases: &FxHashSet<&str>) -> Vec<u64> {
    let tokens = syntax::lex_directive(text, Span::new(0, text.len()));
    let code = Code { source: text, tokens: &tokens };
    let names_base = |&colon: &usize| {
        let head = code.all().from(colon).indices().take(LONGEST_HEAD);
        head.take_while(|&at| !matches!(code.kind(at), Kind::OpenBrace | Kind::Semicolon))
            .any(|at| bases.contains(code.text(at)))
    };
    let class =
        |colon: usize| code.text(colon.wrapping_sub(1 + usize::from(code.text(colon.wrapping_sub(1)) == "final")));
    code.select(code.all(), |kind| kind == Kind::Colon)
        .filter(names_base)
        .map(|colon| name_key(class(colon).as_bytes()))
        .collect()
}
