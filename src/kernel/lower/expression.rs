//! Expressions that compute a value.

use super::{Flow, Lowering, Operand, Stop, Storage, group::SHARED_BORROW};
use crate::kernel::{
    Check, KernelType, Ty,
    check::Failure,
    tree::{Callee, Expr, Fact, Function, Printer},
};

impl Lowering<'_> {
    /// Evaluates anything that is not a place.
    pub(super) fn evaluate(&mut self, expression: &Expr) -> Flow {
        let facts = &self.function.facts;
        match expression {
            Expr::Constant(fact) => {
                let Fact { ty, leaves, .. } = &facts[*fact];
                Ok(Operand {
                    code: self.module.constant(ty, leaves),
                    ty: ty.clone(),
                    storage: Storage::Constant(*fact),
                })
            }
            Expr::DebugAssertions => {
                Ok(Operand::temporary(self.function.debug_assertions.to_string(), bool::ty()))
            }
            Expr::Borrow { place, mutable } => {
                let place = self.place(place)?;
                if *mutable && self.scope.is_some() && place.storage == Storage::Shared {
                    return self.unsupported(SHARED_BORROW);
                }
                let pointer = self.address(&place);
                Ok(self.compute(&pointer.ty, &pointer.code))
            }
            Expr::Coerce(fact, value) => self.value_as(value, &facts[*fact].ty),
            Expr::Cast(fact, value) => {
                let value = self.value(value)?;
                Ok(self.cast(&value, &facts[*fact].ty))
            }
            Expr::Operator { operator, fact, operands, line } => {
                self.operator(*operator, &facts[*fact], operands, *line)
            }
            Expr::Update { operator, fact, first, operands, line } => self.update(
                *operator,
                &facts[*fact],
                operands,
                facts[*first].ty.scalar().is_some(),
                *line,
            ),
            Expr::Assign(target, value) => {
                let value = self.value(value)?;
                self.assign(target, value).map(|()| Operand::unit())
            }
            Expr::Call { name, fact, arguments, line } => match facts[*fact].callee {
                Callee::Function(describe) => self.call(describe, arguments),
                Callee::Printer(printer) => self.print(printer, &arguments[0], *line),
                Callee::Hidden => self
                    .unsupported(&format!("this `{name}`, which hides the `#[kernel]` function")),
                Callee::Intrinsic | Callee::Folding(_) => {
                    self.method(name, &facts[*fact], arguments, *line)
                }
            },
            Expr::Record(fact, fields, rest) => self.record(&facts[*fact].ty, fields, *rest),
            Expr::Array(fact, items) => {
                let ty @ Ty::Array(item_ty, _) = &facts[*fact].ty else {
                    unreachable!("rustc saw an array")
                };
                let items = items
                    .iter()
                    .map(|item| Ok(self.value_as(item, item_ty)?.code))
                    .collect::<Flow<Vec<_>>>()?;
                Ok(self.build(ty, &items))
            }
            Expr::Repeat(fact, item) => {
                let (ty, item) = (&facts[*fact].ty, self.value(item)?);
                let filled = format!("{}::filled({})", self.module.ty(ty), item.code);
                Ok(self.compute(ty, filled))
            }
            Expr::Some(fact, payload) => {
                let ty @ Ty::Option(payload_ty) = &facts[*fact].ty else {
                    return self.unsupported("its own `Some`");
                };
                let payload = self.value_as(payload, payload_ty)?;
                Ok(self.build(ty, &["true".to_owned(), payload.code]))
            }
            Expr::Fail { message, line } => {
                let check = self.check(*line, Failure::Message(message));
                self.line(self.leaving(&format!("context.fail({check})")));
                Err(Stop::Diverged)
            }
            other => self.control_flow(other),
        }
    }

    pub(super) fn value_as(&mut self, expression: &Expr, ty: &Ty) -> Flow {
        let place = self.place(expression)?;
        self.coerce(place, ty)
    }

    pub(super) fn build(&mut self, ty: &Ty, parts: &[String]) -> Operand {
        let aggregate = self.module.aggregate(ty, parts);
        if ty.is_empty() {
            Operand::temporary(aggregate, ty.clone())
        } else {
            self.compute(ty, aggregate)
        }
    }

    pub(super) fn cast(&mut self, value: &Operand, to: &Ty) -> Operand {
        let cast = format!("cast<{}>({})", self.module.ty(to), value.code);
        self.compute(to, cast)
    }

    pub(super) fn call(&mut self, describe: fn() -> Function, arguments: &[Expr]) -> Flow {
        let callee = self.module.callee(describe, self.scope)?;
        let mut call = format!("{}(context", callee.name);
        let mut copies = Vec::new();
        for (argument, ty) in arguments.iter().zip(&callee.parameters) {
            let mut place = match argument {
                Expr::Borrow { place, .. } => self.place(place)?,
                other => self.place(other)?,
            };
            if ty.indirections() > place.ty.indirections()
                && let Some(copy) = self.stand_in_for(&place)
            {
                copies.push((std::mem::replace(&mut place, copy.clone()), copy));
            }
            call = format!("{call}, {}", self.coerce(place, ty)?.code);
        }

        let result = self.compute(&callee.output, call + ")");
        self.weight = self.weight.saturating_add(callee.weight);
        self.has_effects |= callee.has_effects;
        self.has_loops |= callee.has_loops;
        if callee.can_fail {
            self.can_fail = true;
            self.leave_if("context.failed");
        }
        copies.iter().for_each(|(place, copy)| self.store(place, &copy.code));
        Ok(result)
    }

    fn print(&mut self, printer: Printer, values: &Expr, line: u32) -> Flow {
        let (values, file) = (self.value(values)?, self.function.syntax.file);
        let check = self.module.check(Check { file, line, failure: Failure::Print(printer) });
        self.module.needs.headers.insert("print");
        self.has_effects = true;
        let call =
            self.once(format!("print<{}>(context, {check}, {})", printer.words, values.code));
        Ok(self.compute(&<()>::ty(), call))
    }

    fn record(&mut self, ty: &Ty, given: &[(&str, Expr)], rest: Option<&Expr>) -> Flow {
        const MISNAMED: &str = "a function whose name starts with a capital";

        let Ty::Record(record) = ty else { return self.unsupported(MISNAMED) };
        let mut parts = vec![None; record.fields.len()];
        for (name, value) in given {
            let Some(position) = record.fields.iter().position(|field| field.name == *name) else {
                return self.unsupported(MISNAMED);
            };
            parts[position] = Some(self.value_as(value, &record.fields[position].ty)?.code);
        }

        let rest = rest.map(|rest| self.place(rest)).transpose()?;
        let filled = parts.into_iter().enumerate().map(|(position, part)| {
            part.or_else(|| Some(self.part(rest.as_ref()?, position).code))
        });
        match filled.collect::<Option<Vec<_>>>() {
            Some(parts) => Ok(self.build(ty, &parts)),
            None => self.unsupported(MISNAMED),
        }
    }
}
