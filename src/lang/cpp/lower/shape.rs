//! Notes what declarations tell of a place: whose it is, and what kind of thing it holds.

use super::Lowering;
use crate::api::libraries::{self, Class};
use crate::api::{self, Hints};
use crate::ir::{Home, Name, Owner, PlaceId, PlaceKind, Projection, Sort};
use crate::lang::cpp::syntax::{Declarator, Kind, Run, Type, UnitKind};
use crate::source::Span;

impl Lowering<'_> {
    pub(super) fn shape_variable(&mut self, place: PlaceId, specifiers: Run, declarator: &Declarator, resolved: Type) {
        let (code, last) = (self.code, specifiers.end.saturating_sub(1));
        let is_integer_alias = |name: &str| name == "size_t" || name.trim_start_matches('u').starts_with("int");
        let is_arithmetic =
            code.text(last) != "auto" && (code.kind(last) == Kind::Type || is_integer_alias(code.text(last)));
        let has_allocator = |open: usize| {
            code.angle_end(specifiers, open)
                .is_some_and(|end| code.split_declared(Run::new(open + 1, end - 1)).len() > 1)
        };
        let is_container = || {
            let head = specifiers.until(code.find(specifiers, Kind::Less).unwrap_or(specifiers.end));
            !declarator.is_pointer()
                && code.has_word(head, &["vector", "array", "string"])
                && !self.resolver.is_class(self.name_at(head.end - 1))
                && (code.text(head.end - 1) != "vector" || !has_allocator(head.end))
        };
        let is_storage = self.graph[place].kind == PlaceKind::Local
            && !declarator.is_reference
            && (code.kind(declarator.name + 1) == Kind::OpenBracket || (!is_arithmetic && is_container()));
        let is_class = !is_arithmetic && self.resolver.is_class(resolved.class);
        let is_plain_struct = is_class && self.resolver.is_plain_struct(resolved.class);
        let is_owner = !is_arithmetic && !is_storage && !declarator.is_reference && self.is_owner(resolved);
        let shape = &mut self.graph[place].shape;
        shape.is_number = is_arithmetic && !declarator.is_pointer() && !code.text(last).ends_with("ptr_t");
        let may_name_array = !is_arithmetic && resolved.class.text().len() > 1 && !resolved.is_scalar && !is_class;
        shape.has_array_elements = may_name_array && resolved.layers == 1;
        (shape.is_storage, shape.is_owner, shape.is_plain_struct) = (is_storage, is_owner, is_plain_struct);
        shape.is_reference = declarator.is_reference;
        shape.is_per_thread = code.has_word(specifiers, &["thread_local", "__thread"]);
        let declared = self.resolved(code.declared_type(specifiers, declarator));
        let has_plain_pointer = declared.has_plain_pointer && !declarator.is_reference;
        self.sort(place, Type { has_plain_pointer, ..if declared.is_known() { declared } else { resolved } });
    }

    fn sort(&mut self, place: PlaceId, declared: Type) {
        let class = declared.class;
        let sort = match (declared.layers, libraries::get().class(class.text())) {
            (1, _) if declared.has_plain_pointer => Sort::Pointer,
            (1.., _) => Sort::Other,
            (_, Some(Class::Stream)) => Sort::Stream,
            (_, Some(Class::Tensor)) if !self.resolver.is_class(class) => Sort::Tensor,
            _ if is_named_like_handle(class) && !self.resolver.is_class(class) => Sort::Handle,
            _ => Sort::Other,
        };
        let shape = &mut self.graph[place].shape;
        (shape.sort, shape.class, shape.layers, shape.bytes) = (sort, class, declared.layers, declared.bytes);
    }

    /// Whether an object of a class that is out of sight may select a device for as long as it lives.
    pub(super) fn is_unseen_guard(&self, declared: Type) -> bool {
        let class = declared.class;
        declared.layers == 0
            && !declared.is_scalar
            && (libraries::get().class(class.text()) == Some(Class::Guard) || Hints::of(class.text()).is_device_guard())
            && !is_named_like_handle(class)
            && !self.resolver.is_class(class)
    }

    pub(super) fn is_owner(&self, declared: Type) -> bool {
        match declared.layers {
            0 if self.resolver.is_class(declared.class) => !self.resolver.is_plain_struct(declared.class),
            0 => declared.class == Type::standard().class && !declared.is_scalar,
            _ => declared.is_smart_pointer,
        }
    }

    /// For an object, or what a pointer to one leads to.
    pub(super) fn has_own_assignment(&self, place: PlaceId) -> bool {
        let (declared, layers) = match self.graph[place].home {
            Home::Part(pointer, Projection::Index(_)) => (self.graph[pointer].shape, 1),
            _ => (self.graph[place].shape, 0),
        };
        declared.layers == layers
            && !declared.is_number
            && self.resolver.is_class(declared.class)
            && self.resolver.has_own_assignment(declared.class)
    }

    /// Returns whether `class` or one of its bases has a field of the place's name.
    pub(super) fn shape_field(&mut self, place: PlaceId, class: Name) -> bool {
        let name = self.graph[place].name;
        let Some(owner) = self.resolver.field_owner(class, name) else { return false };
        self.graph[place].owner = Owner::Class(owner);
        let declared = self.resolver.field(class, name).unwrap_or_default();
        self.graph[place].shape.is_owner = self.is_owner(declared);
        self.graph[place].shape.is_number =
            declared.is_scalar && declared.layers == 0 && (declared.class.is_none() || declared.bytes > 0);
        self.sort(place, declared);
        true
    }

    /// Whether a name that looks like a constant, such as `Pool::block`, is that of a pointer or a handle.
    pub(super) fn names_handle(&self, path: Run) -> bool {
        let code = self.code;
        let Some(name) = code.last_name(path).filter(|_| code.text(path.start) != "std") else { return false };
        let scope = if code.is_qualified(name) { self.name_at(name - 2) } else { self.scope };
        let declared = self.resolver.variable(scope, self.name_at(name));
        declared.is_some_and(|declared| declared.layers > 0 || is_named_like_handle(declared.class))
    }

    /// The place of the name that ends `a::b`.
    pub(super) fn qualified_variable(&mut self, name: usize, span: Span) -> PlaceId {
        let place = self.outside(self.name_at(name), span);
        if self.code.is_qualified(name) && self.shape_field(place, self.name_at(name - 2)) {
            self.graph[place].home = Home::OwnField;
        }
        place
    }

    /// Tells fields, globals and captured locals apart. In a macro they are whatever its user has.
    pub(super) fn find_homes(&mut self) {
        if self.unit.kind == UnitKind::Macro {
            return;
        }
        for place in self.graph.place_ids() {
            let (found, name) = (self.graph[place], self.graph[place].name);
            self.graph[place].home = match found.home {
                Home::Part(base, Projection::Index(_)) if self.has_owning_elements(base) => {
                    self.graph[place].shape.is_owner = true;
                    found.home
                }
                Home::Function if found.kind == PlaceKind::Global => self.home_of(place, name),
                home => home,
            };
        }
    }

    fn has_owning_elements(&self, container: PlaceId) -> bool {
        let declared = match self.graph[container].owner {
            Owner::Class(class) => self.resolver.field(class, self.graph[container].name),
            _ => self.scopes.described.get(&container).map(|local| local.declared),
        };
        declared.is_some_and(|it| it.layers > 0 && !it.has_plain_pointer && self.is_owner(it.element()))
    }

    fn home_of(&mut self, place: PlaceId, name: Name) -> Home {
        if name.text() == "this" {
            return Home::This;
        }
        if let Some((_, local)) = self.scopes.captures.iter().find(|&&(key, _)| key == name.key()) {
            self.sort(place, self.resolved(local.declared));
            return Home::Captured;
        }
        if self.unit.is_member && self.shape_field(place, self.scope) {
            return Home::OwnField;
        }
        match self.resolver.global(name) {
            Some(global) => {
                let is_owner = self.is_owner(global.declared);
                let found = &mut self.graph[place];
                (found.owner, found.shape.is_managed, found.shape.is_owner) =
                    (Owner::Global, global.is_managed, is_owner);
                self.sort(place, self.resolved(global.declared));
                Home::Global(global.file)
            }
            None => Home::Undeclared,
        }
    }
}

fn is_named_like_handle(class: Name) -> bool {
    let class = class.text();
    let is_of_driver = class.strip_prefix("CU").is_some_and(|rest| rest.starts_with(char::is_lowercase));
    (is_of_driver || ["cu", "hip", "nccl"].iter().any(|prefix| class.starts_with(prefix)))
        && api::get().status_type(class).is_none()
}
