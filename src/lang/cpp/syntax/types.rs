//! The little of a type that the analysis needs: its class, and whether a call through it yields a status.

use smallvec::SmallVec;

use super::declaration::Declarator;
use super::lexer::lex;
use super::token::{Code, Kind, Run, link_brackets};
use crate::api::{self, FamilyId};
use crate::ir::Name;
use crate::limits;
use crate::source::Span;

/// Templates that hold or point to objects of their first argument.
#[rustfmt::skip]
const HOLDERS: [&str; 11] = [
    "unique_ptr", "shared_ptr", "scoped_ptr", "intrusive_ptr", "make_unique", "make_shared", "optional",
    "vector", "array", "deque", "list",
];
const MAPS: [&str; 2] = ["map", "unordered_map"];

#[derive(Clone, Copy, Debug, Default)]
pub struct Type {
    /// Without namespaces. None where it is unknown.
    pub class: Name,
    /// The class of its first template argument, which `->` on a project's own smart pointer gives.
    pub argument: Name,
    /// How many pointers, arrays and standard containers lie around the class.
    pub layers: u8,
    /// It is built in, or is named like `size_t`, so it has no constructor.
    pub is_scalar: bool,
    /// The size of the number inside its layers. Zero for any other type.
    pub bytes: u8,
    /// Its outermost layer owns one object, as `unique_ptr` does.
    pub is_smart_pointer: bool,
    /// It is a pointer in an `optional` or the like, so `*` gives that pointer.
    pub is_optional_pointer: bool,
    /// Some layer is a plain pointer, so its end destroys no object of the class.
    pub has_plain_pointer: bool,
    pub callable: Option<Callable>,
}

#[derive(Clone, Copy, Debug)]
pub enum Callable {
    /// It has the type of this function, as `decltype(&cudaFree)` has.
    Api(&'static api::Function),
    Returns(FamilyId),
}

impl Type {
    pub fn of_class(class: Name) -> Self {
        Self { class, ..Self::default() }
    }

    /// Any class of the standard library. No project defines it, so none of its methods is the project's.
    pub fn standard() -> Self {
        Self::of_class(Name::of("std"))
    }

    pub fn is_known(self) -> bool {
        !self.class.is_none() || self.is_scalar || self.callable.is_some()
    }

    pub fn within(self, layers: u8) -> Self {
        Self {
            layers: self.layers.saturating_add(layers),
            is_smart_pointer: self.is_smart_pointer && layers == 0,
            is_optional_pointer: self.is_optional_pointer && layers == 0,
            ..self
        }
    }

    /// The type of `*x` or `x[i]`.
    pub fn element(self) -> Self {
        match self.layers.checked_sub(1) {
            Some(layers) => Self { layers, is_optional_pointer: false, ..self },
            None => Self { callable: self.callable, ..Self::of_class(self.argument) },
        }
    }
}

/// A variable, field or type alias.
#[derive(Clone, Copy, Debug)]
pub struct Declared {
    /// The index of its name.
    pub name: usize,
    pub is_alias: bool,
    specifiers: Run,
    declarator: Option<Declarator>,
}

impl Code<'_> {
    /// What a declaration outside any function declares. Functions are left out.
    pub fn declared(self, run: Run) -> SmallVec<[Declared; 2]> {
        let is_alias = self.kind_in(run, run.start) == Kind::Using;
        if is_alias && self.kind_in(run, run.start + 2) == Kind::Assign {
            let alias =
                Declared { name: run.start + 1, is_alias, specifiers: run.from(run.start + 3), declarator: None };
            return SmallVec::from_slice(&[alias]);
        }
        let Some(declaration) = self.declaration(run.from(run.start + usize::from(is_alias))) else {
            return SmallVec::new();
        };
        let variables = declaration.declarators.iter().filter(|it| self.kind(it.name + 1) != Kind::OpenParen);
        let specifiers = declaration.specifiers;
        variables.map(|&it| Declared { name: it.name, is_alias, specifiers, declarator: Some(it) }).collect()
    }

    /// The entries of each `template <...>` in the head of a declaration.
    pub fn template_parameters(self, head: Run) -> Vec<Run> {
        let keywords = self.outermost(head).filter(|&index| self.kind(index) == Kind::Template);
        let lists = keywords.filter_map(|keyword| Some(Run::new(keyword + 2, self.angle_end(head, keyword + 1)? - 1)));
        lists.flat_map(|list| self.split_declared(list)).collect()
    }

    /// The `T` of `class T` or `typename T = int`.
    pub fn type_parameter(self, parameter: Run) -> Option<usize> {
        let name = parameter.start + 1;
        let is_type = matches!(self.text(parameter.start), "class" | "typename")
            && matches!(self.kind_in(parameter, name + 1), Kind::End | Kind::Assign);
        (is_type && self.kind_in(parameter, name) == Kind::Name).then_some(name)
    }

    /// The value that the declaration gives it.
    pub fn value_of(self, declared: &Declared) -> Option<Run> {
        let value = declared.declarator?.value?;
        Some(if self.kind_in(value, value.start) == Kind::OpenBrace { self.inside(value.start) } else { value })
    }

    /// Whether that is anything but null or zero.
    pub fn has_value(self, declared: &Declared) -> bool {
        let is_null = |at: usize| matches!(self.text(at), "0" | "false" | "nullptr" | "NULL");
        self.value_of(declared).is_some_and(|value| !value.indices().all(is_null))
    }

    pub fn type_of(self, declared: &Declared) -> Type {
        match &declared.declarator {
            Some(declarator) => self.declared_type(declared.specifiers, declarator),
            None => self.spelled_type(declared.specifiers),
        }
    }

    pub fn declared_type(self, specifiers: Run, declarator: &Declarator) -> Type {
        let spelled = self.spelled_type(specifiers).within(declarator.layers);
        let callable = match declarator.is_function_pointer {
            true => self.status_family(specifiers).map(Callable::Returns),
            false => spelled.callable,
        };
        let is_deduced = !spelled.is_known();
        let value = declarator.value.filter(|_| is_deduced).and_then(|value| self.api_function_named(value));
        let has_star = declarator.run.until(declarator.name).indices().any(|index| self.kind(index) == Kind::Star);
        let has_plain_pointer = spelled.has_plain_pointer || has_star || declarator.is_reference;
        Type { callable: value.map(Callable::Api).or(callable), has_plain_pointer, ..spelled }
    }

    /// The type that `run` spells, with any qualifiers and macros around it.
    pub fn spelled_type(self, run: Run) -> Type {
        self.nested_type(run, 0)
    }

    fn nested_type(self, run: Run, depth: usize) -> Type {
        let (mut found, mut index) = (Type::default(), run.start);
        while index < run.end && depth < limits::TYPE_DEPTH {
            let mut end = self.after(index);
            match self.kind(index) {
                Kind::Template => end = self.angle_end(run, index + 1).unwrap_or(end),
                Kind::Attribute => end = self.attribute_end(index).unwrap_or(end),
                Kind::Type if self.text(index) == "auto" => found = Type::default(),
                Kind::Type => {
                    // In `unsigned char` and `long int`, the other word decides.
                    let is_weak = matches!(self.text(index), "int" | "signed" | "unsigned") && found.bytes > 0;
                    let bytes = if is_weak { found.bytes } else { bytes_of(self.text(index)) };
                    found = Type { is_scalar: true, bytes, ..Type::default() }
                }
                Kind::Star => found = Type { has_plain_pointer: true, ..found.within(1) },
                Kind::Unevaluated if self.kind(index + 1) == Kind::OpenParen => {
                    let function = self.api_function_named(self.inside(index + 1));
                    (found, end) =
                        (Type { callable: function.map(Callable::Api), ..Type::default() }, self.after(index + 1));
                }
                // As in `cudaError_t (*)(void*)`.
                Kind::OpenParen if let Some(family) = self.status_family(run.until(index)) => {
                    return Type { callable: Some(Callable::Returns(family)), ..Type::default() };
                }
                Kind::Name | Kind::Scope => {
                    end = self.type_name_end(run, index).max(end);
                    found = self.named_type(Run::new(index, end), depth);
                }
                _ => {}
            }
            index = end;
        }
        found
    }

    fn named_type(self, path: Run, depth: usize) -> Type {
        let Some(last) = self.last_name(path) else { return Type::default() };
        let name = self.text(last);
        let arguments = self.angle_end(path, last + 1).map(|end| self.split_declared(Run::new(last + 2, end - 1)));
        let argument = |position: usize| {
            let run = arguments.as_ref().and_then(|arguments| arguments.get(position));
            run.map_or(Type::default(), |&run| self.nested_type(run, depth + 1))
        };
        match name {
            "span" if arguments.is_some() => Type { has_plain_pointer: true, ..argument(0).within(1) },
            "optional" | "expected" | "StatusOr" if argument(0).has_plain_pointer => {
                Type { is_optional_pointer: true, ..argument(0).within(1) }
            }
            _ if arguments.is_some() && HOLDERS.contains(&name) => {
                Type { is_smart_pointer: name.ends_with("_ptr"), ..argument(0).within(1) }
            }
            _ if arguments.is_some() && MAPS.contains(&name) => argument(1).within(1),
            "function" if arguments.is_some() => Type { callable: argument(0).callable, ..Type::standard() },
            _ if self.has_word(path.until(last).until(path.start + 2), &["std"]) => {
                Type { is_scalar: name.ends_with("_t"), bytes: bytes_of(name), ..Type::standard() }
            }
            _ if let Some(function) = api::get().function_of_pointer_type(name) => {
                Type { callable: Some(Callable::Api(function)), ..Type::default() }
            }
            _ => {
                let bits = name.strip_prefix('u').unwrap_or(name).strip_prefix("int");
                let is_scalar =
                    name.ends_with("_t") || bits.is_some_and(|bits| matches!(bits, "8" | "16" | "32" | "64"));
                Type { argument: argument(0).class, is_scalar, bytes: bytes_of(name), ..Type::of_class(Name::of(name)) }
            }
        }
    }

    /// The last name of `a::b<c>::d<e>`, which is `d`.
    pub fn last_name(self, path: Run) -> Option<usize> {
        let (mut index, mut name) = (path.start, None);
        while index < path.end {
            name = if self.kind(index).is_name() { Some(index) } else { name };
            index = self.angle_end(path, index).unwrap_or(self.after(index));
        }
        name
    }

    /// The function that `cudaFree` or `&::cudaFree` names.
    pub fn api_function_named(self, run: Run) -> Option<&'static api::Function> {
        let last = run.indices().find(|&index| !matches!(self.kind(index), Kind::Ampersand | Kind::Scope))?;
        (last + 1 == run.end).then(|| api::get().function(self.text(last))).flatten()
    }
}

/// The size of a number on 64-bit Linux. Zero for any other name.
fn bytes_of(name: &str) -> u8 {
    match name {
        "char" | "bool" | "int8_t" | "uint8_t" => 1,
        "short" | "half" | "__half" | "__nv_bfloat16" | "int16_t" | "uint16_t" => 2,
        "int" | "signed" | "unsigned" | "float" | "int32_t" | "uint32_t" => 4,
        "long" | "double" | "size_t" | "int64_t" | "uint64_t" | "float2" | "int2" | "cuComplex" | "cufftComplex" => 8,
        "float4" | "int4" | "double2" | "cuDoubleComplex" | "cufftDoubleComplex" => 16,
        _ => 0,
    }
}

/// Reads `span` of `text` with all its `#if` arms together, which suits declarations.
pub fn with_code<T>(text: &str, span: Span, read: impl FnOnce(Code) -> T) -> T {
    let mut tokens = lex(text, span).tokens;
    link_brackets(&mut tokens);
    read(Code { source: text, tokens: &tokens })
}
