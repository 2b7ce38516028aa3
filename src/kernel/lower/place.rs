//! Places, and the references and copies that are taken from them.

use super::{Flow, Lowering, Operand, Storage, literal};
use crate::kernel::{
    Ty,
    check::Failure,
    spelling::identifier,
    tree::{Assignee, Expr, Fact},
};

impl Lowering<'_> {
    /// Evaluates an expression without copying what it names.
    pub(super) fn place(&mut self, expression: &Expr) -> Flow {
        match expression {
            Expr::Local(variable) => {
                Ok(self.locals[*variable].clone().expect("rustc saw it bound before use"))
            }
            Expr::Captured(number) => Ok(self.captures[*number].clone()),
            Expr::Deref(pointer) => {
                let pointer = self.place(pointer)?;
                self.dereference(pointer)
            }
            Expr::Field(base, name) => {
                let base = self.peeled_place(base)?;
                self.field(&base, name)
            }
            Expr::Index { base, subscript, checked, line } => {
                let (base, subscript) = (self.peeled_place(base)?, self.value(subscript)?);
                if matches!(&base.ty, Ty::Record(record) if record.name == "OffsetReader") {
                    return self.offset_element(&base, &subscript, *line);
                }
                self.element(&base, &subscript, checked.then_some(*line))
            }
            other => self.evaluate(other),
        }
    }

    pub(super) fn value(&mut self, expression: &Expr) -> Flow {
        let place = self.place(expression)?;
        Ok(self.settle(place))
    }

    /// The place behind all the references that an expression gives.
    pub(super) fn peeled_place(&mut self, expression: &Expr) -> Flow {
        let mut place = self.place(expression)?;
        while place.ty.indirections() > 0 {
            place = self.dereference(place)?;
        }
        Ok(place)
    }

    pub(super) fn settle(&mut self, place: Operand) -> Operand {
        if matches!(place.storage, Storage::Changing | Storage::Shared) {
            self.compute(&place.ty, &place.code)
        } else {
            place
        }
    }

    fn dereference(&mut self, pointer: Operand) -> Flow {
        let pointer = self.settle(pointer);
        pointer.target().map_or_else(|| self.unsupported("a `Deref` impl"), Ok)
    }

    /// A temporary moves to a variable of the function first, as Rust may extend its life.
    pub(super) fn address(&mut self, place: &Operand) -> Operand {
        let (whole, ty) = match place.storage {
            Storage::Temporary => (place.code.clone(), &place.ty),
            // References to different parts of a `static` may be alive at once.
            Storage::Constant(fact) => {
                let Fact { ty, leaves, .. } = &self.function.facts[fact];
                (self.module.constant(ty, leaves), ty)
            }
            Storage::Fixed | Storage::Changing | Storage::Shared => {
                return place.pointer(format!("&{}", place.code));
            }
        };
        let home = self.fresh("borrowed");
        self.declare(&home, ty);
        place.pointer(format!("&({home} = {whole}){}", &place.code[whole.len()..]))
    }

    /// Adds or removes references, as method calls and coercions do, and takes the value.
    pub(super) fn coerce(&mut self, mut place: Operand, to: &Ty) -> Flow {
        while place.ty.indirections() > to.indirections() {
            place = self.dereference(place)?;
        }
        while place.ty.indirections() < to.indirections() {
            let pointer = self.address(&place);
            place = self.compute(&pointer.ty, &pointer.code);
        }
        if place.ty != *to {
            return self.unsupported("a `Deref` impl");
        }
        Ok(self.settle(place))
    }

    pub(super) fn field(&mut self, base: &Operand, name: &str) -> Flow {
        match &base.ty {
            Ty::Record(record)
                if let Some(position) =
                    record.fields.iter().position(|field| field.name == name) =>
            {
                Ok(self.part(base, position))
            }
            _ => self.unsupported("a `Deref` impl"),
        }
    }

    /// A field of a record or an item of an array, by position.
    pub(super) fn part(&mut self, whole: &Operand, position: usize) -> Operand {
        let (code, ty) = match &whole.ty {
            Ty::Array(item, _) => (format!("{}.at[{position}]", whole.code), &**item),
            Ty::Record(record) => {
                let field = &record.fields[position];
                (format!("{}.{}", whole.code, identifier(field.name, position)), &field.ty)
            }
            _ => unreachable!("rustc saw a record or an array here"),
        };
        if ty.is_empty() {
            return Operand::temporary(self.module.aggregate(ty, &[]), ty.clone());
        }
        Operand { code, ty: ty.clone(), storage: whole.storage }
    }

    /// Indexes an array or a view, with a bounds check if there is a line to blame.
    pub(super) fn element(
        &mut self,
        base: &Operand,
        subscript: &Operand,
        line: Option<u32>,
    ) -> Flow {
        let (failure, ty, storage) = match &base.ty {
            Ty::Array(item, _) if subscript.ty.scalar().is_some() => {
                (Failure::ArrayIndex, item, base.storage)
            }
            Ty::View(element, _, true) => (Failure::ViewIndex, element, Storage::Shared),
            Ty::View(element, _, false) => (Failure::ViewIndex, element, Storage::Changing),
            _ => return self.unsupported("an `Index` impl"),
        };
        let is_inside = matches!((&base.ty, literal(&subscript.code)), (Ty::Array(_, length), Some(index)) if index < *length);
        let (base, subscript) = (&base.code, &subscript.code);
        if let Some(line) = line.filter(|_| !is_inside) {
            let check = self.check(line, failure);
            self.leave_if(&format!("!context.in_bounds({check}, {base}, {subscript})"));
        }
        Ok(Operand { code: format!("{base}[{subscript}]"), ty: (**ty).clone(), storage })
    }

    fn offset_element(&mut self, base: &Operand, subscript: &Operand, line: u32) -> Flow {
        let (view, starts) = (self.part(base, 0), self.part(base, 1));
        let index = match subscript.ty.scalar() {
            Some(_) => self.module.aggregate(&starts.ty, std::slice::from_ref(&subscript.code)),
            None => subscript.code.clone(),
        };
        let (check, both) =
            (self.check(line, Failure::SignedIndex), format!("{index}, {}", starts.code));
        self.leave_if(&format!("!access::in_range(context, {check}, {}, {both})", view.code));
        let position = self.fresh("position");
        self.line(format!("auto {position} = access::position({both});"));
        self.element(&view, &Operand::temporary(position, starts.ty), None)
    }

    pub(super) fn assign(&mut self, target: &Assignee, value: Operand) -> Flow<()> {
        match target {
            Assignee::Ignore => {}
            Assignee::Place(place) => {
                let place = self.place(place)?;
                let value = self.coerce(value, &place.ty)?;
                self.store(&place, &value.code);
            }
            Assignee::Parts(targets) => {
                for (position, target) in targets.iter().enumerate() {
                    let part = self.part(&value, position);
                    self.assign(target, part)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn store(&mut self, place: &Operand, value: &str) {
        if place.storage == Storage::Shared && self.scope.is_some() && !place.ty.is_empty() {
            return self.store_once(place, value);
        }
        // Nothing can read a temporary back, and a constant has nowhere to be written.
        if place.has_address() && !place.ty.is_empty() {
            self.line(format!("{} = {value};", place.code));
        }
    }
}

impl Operand {
    pub(super) fn has_address(&self) -> bool {
        matches!(self.storage, Storage::Fixed | Storage::Changing | Storage::Shared)
    }

    fn pointer(&self, code: String) -> Self {
        Self::temporary(code, Ty::Reference(Box::new(self.ty.clone())))
    }

    /// What a reference points at.
    pub(super) fn target(&self) -> Option<Self> {
        let Ty::Reference(target) = &self.ty else { return None };
        Some(Self {
            code: format!("(*{})", self.code),
            ty: (**target).clone(),
            storage: Storage::Changing,
        })
    }

    /// What an `Option` holds.
    pub(super) fn payload(&self) -> Self {
        let Ty::Option(payload) = &self.ty else { unreachable!("rustc saw an `Option` here") };
        Self {
            code: format!("{}.value", self.code),
            ty: (**payload).clone(),
            storage: self.storage,
        }
    }

    pub(super) fn part_count(&self) -> usize {
        match &self.ty {
            Ty::Array(_, length) => *length,
            Ty::Record(record) => record.fields.len(),
            _ => 0,
        }
    }
}
