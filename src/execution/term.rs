//! Symbolic values. Equal terms are one value, on every path and however the source spells them.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::field::Field;
use crate::ir::{Constant, FunctionId, HostHeap, Name, NodeId, Operator, Owner, PlaceId, Size};
use crate::limits;
use crate::vfs::FileId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Val(pub u32);

/// Counts the events that have run, so it also tells which of two came first.
pub type Tick = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Constant(Constant),
    Size(Size),

    /// The address of a local.
    Variable(PlaceId),
    /// The elements of a local array or container.
    Storage(PlaceId),
    /// The address of what the caller passes.
    Argument(u32),
    This,
    /// The address of a local of the function that this lambda is written in.
    Captured(Name),
    /// The address of a global or a static, with its file and, for a static, its offset.
    Global(Name, FileId, u32),
    /// The address of a variable whose declaration was not found.
    Undeclared(Name),
    /// The address of a field in the object at an address.
    Field(Val, Name),
    /// A pointer, or a number, plus a number.
    Offset(Val, Val),

    /// What an address held when the function was called.
    Initial(Val),
    /// What it holds since code that was not read could write to it.
    Later(Val, Tick),
    /// A field of a struct that was copied as a whole.
    Part(Val, Name),
    /// A struct with one field replaced.
    With(Val, Name, Val),
    /// One of two values, where paths were merged.
    Either(Val, Val, u32),
    Operation(Operator, Val, Val),
    /// The pinning of what a pointer points to, which is a resource of its own.
    Registration(Val),
    Closure(FunctionId),
    /// The device that is current when the function is called.
    EntryDevice,
    /// Anything else that an event makes. Paths that run the event together get the same value.
    Fresh(Tick, u32),
}

impl Term {
    /// The address or value that this one is reached from.
    pub fn parent(self) -> Option<Val> {
        match self {
            Term::Field(parent, _)
            | Term::Offset(parent, _)
            | Term::Initial(parent)
            | Term::Later(parent, _)
            | Term::Part(parent, _)
            | Term::Registration(parent) => Some(parent),
            _ => None,
        }
    }

    pub fn children(self) -> SmallVec<[Val; 2]> {
        match self {
            Term::Offset(one, other)
            | Term::With(one, _, other)
            | Term::Either(one, other, _)
            | Term::Operation(_, one, other) => smallvec![one, other],
            _ => self.parent().into_iter().collect(),
        }
    }

    /// The pointers that this value may be, or hold as a struct.
    pub fn carried(self) -> SmallVec<[Val; 2]> {
        match self {
            Term::With(..) | Term::Either(..) | Term::Operation(Operator::Mask, ..) => self.children(),
            Term::Operation(Operator::Subtract, pointer, _) | Term::Part(pointer, _) => smallvec![pointer],
            _ => SmallVec::new(),
        }
    }

    pub fn is_input(self) -> bool {
        matches!(self, Term::Argument(_) | Term::This | Term::Captured(_) | Term::Global(..) | Term::EntryDevice)
    }
}

/// What a fresh value is known to be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    Unknown,
    /// A local that was declared with no value.
    Unset,
    Heap(HostHeap, NodeId),
    /// A device pointer that its receiver does not own, such as a symbol's address.
    DeviceAddress(NodeId),
    /// The result of a call, which is this number unless the call fails.
    Outcome(i64),
    /// Code that was not read has computed it from this value, which may be an outcome.
    Verdict(Val),
    /// The length of a container whose elements are larger than a byte.
    Count,
    /// A floating-point literal other than zero.
    Real,
}

#[derive(Clone, Copy)]
pub struct About {
    pub term: Term,
    /// The object that it points into: itself, without fields and offsets.
    pub base: Val,
    /// The end of its chain of parents.
    pub root: Val,
    pub depth: u8,
    /// The caller can work it out.
    pub is_exact: bool,
    /// Two tests of what the source calls by one name may see different values.
    pub is_vague: bool,
    /// It depends on whether some call has failed.
    pub has_outcome: bool,
    /// Equal for `a[i].p` and `a[j].p`.
    pub shape: u64,
    pub has_variable_index: bool,
    /// As an address, it lies in a field of its base.
    pub is_in_field: bool,
    /// As an address, some field of it has been named.
    pub has_fields: bool,
    /// Some path has written to it, or to an address that is reached from it.
    pub leads_to_cell: bool,
    pub origin: Origin,
    /// The field that it is the address of, and the one that it was read from or stored in.
    pub addresses: Option<Field>,
    pub held_by: Option<Field>,
    /// The same as the source spells them.
    pub address_of: Option<PlaceId>,
    pub read_from: Option<PlaceId>,
    /// The getter that returned it.
    pub lent_at: Option<NodeId>,
}

pub struct Terms {
    all: Vec<About>,
    known: FxHashMap<Term, Val>,
    unique: u32,
}

impl Terms {
    pub fn with_capacity(count: usize) -> Self {
        Self {
            all: Vec::with_capacity(count),
            known: FxHashMap::with_capacity_and_hasher(count, FxBuildHasher),
            unique: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Val, Term)> {
        (0..).map(Val).zip(self.all.iter().map(|about| about.term))
    }

    pub fn find(&self, term: Term) -> Option<Val> {
        self.known.get(&term).copied()
    }

    pub fn of(&mut self, term: Term) -> Val {
        if let Some(known) = self.find(term) {
            return known;
        }
        let (value, children) = (Val(self.all.len() as u32), term.children());
        let depth = children.iter().map(|&child| self[child].depth + 1).max().unwrap_or(0);
        if depth > limits::TERM_DEPTH {
            return self.unknown();
        }
        let parent = term.parent().map(|parent| self[parent]);
        let is_made_here = matches!(term, Term::Later(..) | Term::Either(..) | Term::Fresh(..) | Term::Undeclared(_));
        let is_leaf_exact = term.is_input() || matches!(term, Term::Constant(_) | Term::Size(_));
        let inside = parent.filter(|_| matches!(term, Term::Field(..) | Term::Offset(..)));
        let (addresses, held_by) = match (term, parent) {
            (Term::Offset(..), Some(pointer)) => (pointer.addresses, None),
            (Term::Initial(_) | Term::Later(..), Some(cell)) => (cell.addresses.map(Field::elements), cell.addresses),
            _ => (None, None),
        };
        self.all.push(About {
            term,
            base: inside.map_or(value, |it| it.base),
            root: parent.map_or(value, |it| it.root),
            depth,
            is_exact: !is_made_here && children.iter().all(|&it| self[it].is_exact) && (is_leaf_exact || depth > 0),
            is_vague: is_made_here || children.iter().any(|&it| self[it].is_vague),
            has_outcome: children.iter().any(|&it| self[it].has_outcome),
            shape: match (term, parent) {
                (Term::Offset(..), Some(it)) => it.shape,
                (Term::Field(_, name) | Term::Part(_, name), Some(it)) => FxBuildHasher.hash_one((it.shape, name)),
                (_, Some(it)) => FxBuildHasher.hash_one(it.shape),
                (_, None) => FxBuildHasher.hash_one(term),
            },
            has_variable_index: parent.is_some_and(|it| it.has_variable_index)
                || matches!(term, Term::Offset(_, index) if self.number(index).is_none()),
            is_in_field: matches!(term, Term::Field(..)) || inside.is_some_and(|it| it.is_in_field),
            has_fields: false,
            leads_to_cell: false,
            origin: Origin::Unknown,
            addresses,
            held_by,
            address_of: None,
            read_from: None,
            lent_at: None,
        });
        self.known.insert(term, value);
        value
    }

    /// A value like no other.
    pub fn unknown(&mut self) -> Val {
        self.unique += 1;
        self.of(Term::Fresh(Tick::MAX, self.unique))
    }

    pub fn either(&mut self, one: Val, other: Val) -> Val {
        self.unique += 1;
        self.of(Term::Either(one, other, self.unique))
    }

    pub fn constant(&mut self, constant: Constant) -> Val {
        self.of(Term::Constant(constant.number().map_or(constant, Constant::Number)))
    }

    pub fn of_number(&mut self, number: i64) -> Val {
        self.constant(Constant::Number(number))
    }

    pub fn number(&self, value: Val) -> Option<i64> {
        if let Term::Constant(constant) = self[value].term { constant.number() } else { None }
    }

    pub fn is_constant(&self, value: Val) -> bool {
        matches!(self[value].term, Term::Constant(_))
    }

    /// Whether it is reached from something that the caller has.
    pub fn is_from_input(&self, value: Val) -> bool {
        self[self[value].root].term.is_input()
    }

    /// The local that an address lies in.
    pub fn local(&self, address: Val) -> Option<PlaceId> {
        match self[self[address].base].term {
            Term::Variable(place) | Term::Storage(place) => Some(place),
            _ => None,
        }
    }

    pub fn field(&mut self, object: Val, name: Name, owner: Owner) -> Val {
        self[object].has_fields = true;
        let address = self.of(Term::Field(object, name));
        self.label(address, name, owner);
        address
    }

    pub fn label(&mut self, address: Val, name: Name, owner: Owner) {
        if self[address].addresses.is_none_or(|known| known.owner == Owner::Unknown) {
            self[address].addresses = Some(Field { owner, name, subscripts: 0 });
        }
    }

    /// The field `name` of a struct that is a value.
    pub fn part(&mut self, whole: Val, name: Name, owner: Owner) -> Val {
        match self[whole].term {
            Term::With(_, replaced, value) if replaced == name => value,
            Term::With(rest, ..) => self.part(rest, name, owner),
            Term::Operation(Operator::Dimensions, x, _) if name.text() == "x" => x,
            Term::Operation(Operator::Dimensions, _, rest) if let Term::Operation(_, y, z) = self[rest].term => {
                if name.text() == "y" { y } else { z }
            }
            Term::Initial(object) => {
                let address = self.field(object, name, owner);
                self.of(Term::Initial(address))
            }
            Term::Later(object, tick) => {
                let address = self.field(object, name, owner);
                self.of(Term::Later(address, tick))
            }
            _ => {
                let (part, field) = (self.of(Term::Part(whole, name)), Field { owner, name, subscripts: 0 });
                if self[whole].origin == Origin::Unset {
                    self[part].origin = Origin::Unset;
                }
                (self[part].held_by, self[part].addresses) = (Some(field), Some(field.elements()));
                part
            }
        }
    }

    pub fn offset(&mut self, start: Val, by: Val) -> Val {
        match (self[start].term, self.number(start), self.number(by)) {
            (_, _, Some(0)) => start,
            (_, Some(one), Some(other)) => self.of_number(one.wrapping_add(other)),
            (_, Some(_), None) => self.offset(by, start),
            (Term::Offset(inner, first), ..) => {
                let is_shallow = self[first].depth.max(self[by].depth) < limits::TERM_DEPTH / 2;
                let sum = if is_shallow { self.offset(first, by) } else { self.unknown() };
                self.offset(inner, sum)
            }
            _ => self.of(Term::Offset(start, by)),
        }
    }

    pub fn operation(&mut self, operator: Operator, left: Val, right: Val) -> Val {
        match (operator, self.number(left), self.number(right)) {
            (Operator::Add, ..) => self.offset(left, right),
            (Operator::Subtract, _, Some(number)) => {
                let negated = self.of_number(number.wrapping_neg());
                self.offset(left, negated)
            }
            (Operator::Less, Some(one), Some(other)) => self.of_number(i64::from(one < other)),
            (Operator::Equal, Some(one), Some(other)) => self.of_number(i64::from(one == other)),
            (_, Some(one), Some(other)) if let Some(result) = operator.on_counts(one, other) => self.of_number(result),
            // One `dim3` is made of another.
            (Operator::Dimensions, ..)
                if matches!(self[left].term, Term::With(..) | Term::Operation(Operator::Dimensions, ..)) =>
            {
                left
            }
            _ => self.of(Term::Operation(operator, left, right)),
        }
    }

    /// `value`, and each address or value that it is reached from.
    pub fn chain(&self, value: Val) -> impl Iterator<Item = Val> {
        std::iter::successors(Some(value), |&inner| self[inner].term.parent())
    }

    /// The input that `value` is reached from. For a parameter that is its value, unless it is a reference.
    pub fn outermost(&self, value: Val) -> Val {
        let root = self[value].root;
        let is_parameter = matches!(self[root].term, Term::Argument(_));
        self.chain(value).find(|&link| is_parameter && self[link].term == Term::Initial(root)).unwrap_or(root)
    }

    /// Whether code that has `pointer` can get to `address`.
    pub fn is_reached_from(&self, address: Val, pointer: Val) -> bool {
        self[address].root == self[pointer].root && self.chain(address).any(|link| link == pointer)
    }

    /// Whether `address` is `object`, or lies inside it.
    pub fn is_within(&self, address: Val, object: Val) -> bool {
        self[address].base == self[object].base && self.chain(address).any(|link| link == object)
    }
}

impl Index<Val> for Terms {
    type Output = About;

    fn index(&self, value: Val) -> &About {
        &self.all[value.0 as usize]
    }
}

impl IndexMut<Val> for Terms {
    fn index_mut(&mut self, value: Val) -> &mut About {
        &mut self.all[value.0 as usize]
    }
}
