//! Respells Cython's statements. One that has no code of its own leaves a `0`, so that no block becomes empty.

use super::declarator::{Declarator, declarator, modifiers, value_start};
use super::tokens::{Kind, Line, Token, find, inside, outermost, split, text_at};
use super::{CName, Respelling, Signature, externs};
use crate::api;

/// What the lines of a block are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Code,
    /// Declarations that need no `cdef`, as under `cdef:`.
    Declarations,
}

/// In a block of declarations, these still start ordinary statements.
const STATEMENT_WORDS: [&str; 6] = ["IF", "ELIF", "ELSE", "DEF", "def", "pass"];

fn is_declaration(tokens: &[Token], block: Block) -> bool {
    match tokens.first() {
        Some(first) if matches!(first.text, "cdef" | "cpdef" | "ctypedef") => true,
        Some(first) if block == Block::Declarations => {
            (first.kind == Kind::Name || first.text == "(") && !STATEMENT_WORDS.contains(&first.text)
        }
        _ => false,
    }
}

impl Respelling<'_> {
    pub(super) fn module(&mut self, mut lines: &[Line]) {
        let mut open: Vec<(usize, Block)> = Vec::new();
        let mut decorators: Vec<&Line> = Vec::new();
        while let [line, rest @ ..] = lines {
            while open.pop_if(|&mut (indent, _)| indent >= line.indent).is_some() {}
            let block = open.last().map_or(Block::Code, |&(_, block)| block);
            let has_block = rest.first().is_some_and(|next| next.indent > line.indent);
            // To erase a half-typed line could hide a call, or join its block to the function above.
            if line.has_stray_bracket || (has_block && find(&line.tokens, ":").is_none()) {
                lines = rest;
            } else if let Some(length) = is_declaration(&line.tokens, block).then(|| self.codeless(lines)).flatten() {
                lines = &lines[length..];
            } else {
                for run in split(&line.tokens, ";") {
                    open.extend(self.statement(&line.tokens[run], block).map(|inner| (line.indent, inner)));
                }
                lines = rest;
            }
            match self.python[line.tokens[0].start] {
                b'@' => decorators.push(line),
                // They were those of a prototype.
                b'0' => decorators.drain(..).for_each(|it| self.replace(it.tokens[0].start, it.end(), "0")),
                _ => decorators.clear(),
            }
        }
    }

    /// Erases a type or an `extern` with its block, and gives the number of its lines. `None` for any other statement.
    fn codeless(&mut self, lines: &[Line]) -> Option<usize> {
        let header = &lines[0].tokens;
        let (modifiers, rest) = header.split_at(modifiers(header));
        let is_extern = modifiers.iter().any(|word| word.text == "extern");
        let is_type = header[0].text == "ctypedef" || matches!(rest[0].text, "struct" | "union" | "enum" | "fused");
        if !is_extern && !is_type {
            return None;
        }
        let lines = &lines[..1 + lines[1..].iter().take_while(|line| line.indent > lines[0].indent).count()];
        if lines.iter().all(|line| !line.has_stray_bracket) {
            let mut names = externs::status_types(lines);
            if is_extern {
                names.extend(externs::functions(lines));
            }
            if is_extern || rest[0].text == "enum" {
                names.extend(externs::codes_and_types(lines));
            }
            self.declare(header[0], names);
            self.replace(header[0].start, lines[lines.len() - 1].end(), "0");
        }
        Some(lines.len())
    }

    fn declare(&mut self, statement: Token, names: Vec<CName>) {
        if !names.is_empty() {
            self.declarations.c_names.insert(statement.start as u32, names);
        }
    }

    /// Gives the kind of the block that it opens, unless that is like the one around it.
    fn statement(&mut self, tokens: &[Token], block: Block) -> Option<Block> {
        if is_declaration(tokens, block) {
            return self.declaration(tokens);
        }
        let first = *tokens.first()?;
        let second = tokens.get(1).map(|second| second.kind);
        match first.text {
            "def" | "async" if let Some(opening) = find(tokens, "def").map(|word| word + 2) => {
                if text_at(tokens, opening) == "(" {
                    self.parameters(inside(tokens, opening));
                    self.expression(&tokens[opening + tokens[opening].width..]);
                }
                return Some(Block::Code);
            }
            "include" if second == Some(Kind::String) => {
                self.declarations.includes.push(tokens[1].content().into());
                self.replace(first.start, tokens[1].end(), "0");
                return None;
            }
            "DEF" if second == Some(Kind::Name) => self.replace(first.start, tokens[1].start, "0;"),
            "IF" | "ELIF" | "ELSE" if find(tokens, ":").is_some() => {
                self.replace_token(first, &first.text.to_ascii_lowercase())
            }
            "property" if second == Some(Kind::Name) && text_at(tokens, 2) == ":" => self.replace_token(first, "if"),
            "cimport" | "from" if let Some(word) = find(tokens, "cimport") => {
                self.replace_token(tokens[word], "import")
            }
            // `for i from 0 <= i < n by 2:`
            "for" if text_at(tokens, 2) == "from" => {
                self.replace_token(tokens[2], "in");
                find(tokens, "by").into_iter().for_each(|word| self.replace_token(tokens[word], ","));
            }
            _ => {}
        }
        self.expression(tokens);
        None
    }

    fn declaration(&mut self, tokens: &[Token]) -> Option<Block> {
        let (after_modifiers, colon) = (modifiers(tokens), find(tokens, ":"));
        match (text_at(tokens, after_modifiers), colon) {
            (":" | "nogil", Some(colon)) if tokens[0].text.len() >= "if 1".len() => {
                self.replace(tokens[0].start, tokens[colon].start, "if 1");
                self.variables(&tokens[colon + 1..]);
                Some(Block::Declarations)
            }
            (keyword @ ("class" | "cppclass"), Some(colon)) if after_modifiers + 1 < colon => {
                self.replace(tokens[0].start, tokens[after_modifiers + 1].start, "class");
                // Only the name and the bases stay.
                for (position, token) in outermost(&tokens[..colon]).skip(after_modifiers + 2) {
                    if token.text != "(" {
                        self.blank(token.start, tokens[position + token.width - 1].end());
                    }
                }
                Some(if keyword == "class" { Block::Code } else { Block::Declarations })
            }
            _ => match (declarator(tokens), colon) {
                (Some(declared @ Declarator { parameters: Some(opening), .. }), Some(colon)) => {
                    self.function(tokens, &declared, opening, colon);
                    Some(Block::Code)
                }
                _ if value_start(tokens).is_some_and(|start| tokens[start].text == ":") => Some(Block::Code),
                _ => {
                    self.variables(tokens);
                    None
                }
            },
        }
    }

    fn function(&mut self, tokens: &[Token], declared: &Declarator, opening: usize, colon: usize) {
        let (name, closing) = (declared.name, opening + tokens[opening].width - 1);
        if name.start - tokens[0].start < "def ".len() {
            return;
        }
        let has_clause = |word: &str| find(&tokens[closing + 1..colon], word).is_some();
        let signature = Signature {
            returns: declared.plain_type.rsplit('.').next().and_then(|name| api::get().status_type(name)),
            is_noexcept: has_clause("noexcept"),
            declares_exception: has_clause("except"),
            is_nogil: has_clause("nogil"),
        };
        self.declarations.signatures.insert(name.start as u32, signature);
        self.replace(tokens[0].start, name.start, "def");
        self.blank(name.end(), tokens[opening].start);
        self.parameters(inside(tokens, opening));
        self.blank(tokens[closing].end(), tokens[colon].start);
        self.expression(&tokens[colon..]);
    }

    fn parameters(&mut self, list: &[Token]) {
        for parameter in split(list, ",").into_iter().map(|run| &list[run]) {
            let (written, value) = parameter.split_at(value_start(parameter).unwrap_or(parameter.len()));
            if let Some(Declarator { name, plain_type, .. }) = declarator(written).filter(|_| written[0].text != "*") {
                self.blank(written[0].start, name.start);
                self.blank(name.end(), written[written.len() - 1].end());
                self.declarations.addresses.extend(find(written, "&").map(|_| name.start as u32));
                if written.len() > 1 {
                    self.declarations.parameter_types.insert(name.start as u32, plain_type.into());
                }
            }
            self.expression(value);
        }
    }

    /// `cdef int a, *b = NULL, c = 1` becomes `0; b = NULL; c = 1`. A function's prototype leaves nothing either.
    fn variables(&mut self, tokens: &[Token]) {
        let (Some(&first), Some(&last)) = (tokens.first(), tokens.last()) else { return };
        let (mut kept_end, mut pointers) = (first.start, Vec::new());
        for variable in split(tokens, ",").into_iter().map(|run| &tokens[run]) {
            let Some(declared) = declarator(variable) else { continue };
            if declared.parameters.is_some() {
                continue;
            }
            pointers.extend(externs::pointer(&declared));
            let Some(equals) = find(variable, "=").filter(|&at| declared.name.start < variable[at].start) else {
                continue;
            };
            let separator = if kept_end == first.start { "0;" } else { ";" };
            if declared.name.start - kept_end >= separator.len() {
                self.replace(kept_end, declared.name.start, separator);
            }
            self.blank(declared.name.end(), variable[equals].start);
            self.expression(&variable[equals..]);
            kept_end = variable[variable.len() - 1].end();
        }
        self.replace(kept_end, last.end(), if kept_end == first.start { "0" } else { "" });
        self.declare(first, pointers);
    }
}
