//! Calls on a team or a warp, their closures, and the side effects of code that a whole group runs.

use std::mem;

use super::{Flow, Lowering, Operand, Storage, reached};
use crate::kernel::{
    GroupKind, KernelType, Ty,
    tree::{Callee, Closure, Expr, Fact, Folding},
};

pub const SHARED_BORROW: &str =
    "a reference to a `Writer`'s element outside a member's closure; copy or assign it";

/// What the members' part of a call may do.
#[derive(Default)]
pub(super) struct Members {
    pub can_fail: bool,
    pub has_effects: bool,
    pub has_loops: bool,
}

impl Lowering<'_> {
    /// `code` has a side effect, which must happen once however many threads are here.
    pub(super) fn once(&self, code: String) -> String {
        match self.scope {
            Some(group) => format!("team::single<{group:?}>([&] {{ return {code}; }})"),
            None => code,
        }
    }

    pub(super) fn collective(
        &mut self,
        group: GroupKind,
        name: &str,
        fact: &Fact,
        arguments: &[Expr],
        line: u32,
    ) -> Flow {
        if name == "warps" {
            return Ok(Operand::temporary("Unit{}", fact.ty.clone()));
        }

        let (mut codes, mut members) = (Vec::new(), Members::default());
        for (position, argument) in arguments.iter().enumerate() {
            codes.push(match (argument, fact.callee) {
                (Expr::Closure(closure), _) => {
                    self.by_members(&mut members, |this| this.closure(group, closure, true))?
                }
                (_, Callee::Folding(folding)) if position == 1 => {
                    self.by_members(&mut members, |this| this.folding(argument, folding()))?
                }
                _ if position == 0 => self.shared_out(argument)?,
                _ => self.value(argument)?.code,
            });
        }
        self.guard("team", name, &codes.iter().map(String::as_str).collect::<Vec<_>>(), line);

        let result =
            self.compute(&fact.ty, format!("team::{name}<{group:?}>({})", codes.join(", ")));
        // All threads check the corners alike, so they need not compare notes.
        if name == "check_corners" {
            self.leave_if("context.failed");
        } else {
            self.leave_together(group, members.can_fail);
        }
        self.weight += super::control::LOOP_WEIGHT;
        Ok(result)
    }

    /// Lowers code that members run on their own, and notes what it does.
    pub(super) fn by_members(
        &mut self,
        members: &mut Members,
        lower: impl FnOnce(&mut Self) -> Flow<String>,
    ) -> Flow<String> {
        let outer = (
            mem::take(&mut self.can_fail),
            mem::take(&mut self.has_effects),
            mem::take(&mut self.has_loops),
        );
        let code = lower(self);
        members.can_fail |= self.can_fail;
        members.has_effects |= self.has_effects;
        members.has_loops |= self.has_loops;
        self.can_fail |= outer.0;
        self.has_effects |= outer.1;
        self.has_loops |= outer.2;
        code
    }

    pub(super) fn leave_together(&mut self, group: GroupKind, can_fail: bool) {
        if can_fail {
            self.leave_if(&format!("team::any_failed<{group:?}>(context)"));
        }
    }

    /// A view as it is, or a range as a `Box`.
    fn shared_out(&mut self, argument: &Expr) -> Flow<String> {
        let range = self.peeled_value(argument)?;
        let axes = match &range.ty {
            Ty::View(..) => return Ok(range.code),
            Ty::Array(_, rank) => (0..*rank).map(|axis| self.part(&range, axis)).collect(),
            _ => vec![range],
        };
        let (starts, extents): (Vec<_>, Vec<_>) = axes
            .iter()
            .map(|axis| match axis.ty.scalar() {
                Some(_) => ("0".to_owned(), axis.code.clone()),
                None => {
                    let [start, end] = [0, 1].map(|position| self.part(axis, position).code);
                    (start.clone(), format!("team::length({start}, {end})"))
                }
            })
            .unzip();
        Ok(format!(
            "team::Box<{}>{{{{{{{}}}}}, {{{{{}}}}}}}",
            axes.len(),
            starts.join(", "),
            extents.join(", ")
        ))
    }

    /// The identity of a reducer, and its other two methods as lambdas.
    pub(super) fn folding(&mut self, reducer: &Expr, folding: Folding) -> Flow<String> {
        let reducer = self.value(reducer)?;
        let reducer = self.address(&reducer);
        let reducer = self.compute(&reducer.ty, &reducer.code).code;

        let mut parts = Vec::new();
        for (method, inputs) in
            folding.methods.into_iter().zip([&[][..], &["value"], &["left", "right"]])
        {
            let method = self.module.callee(method.function(), None)?;
            self.can_fail |= method.can_fail;
            let passed: String = inputs.iter().map(|input| format!(", {input}")).collect();
            let call = format!("{}(context, {reducer}{passed})", method.name);
            let declared: Vec<_> = inputs.iter().map(|input| format!("auto {input}")).collect();
            let lambda = format!("[&]({}) SOKKO_INLINED {{ return {call}; }}", declared.join(", "));
            parts.push(match inputs {
                [] => call,
                [_, _] if method.output.scalar().is_some() && !method.can_fail => {
                    format!("known<Operation::{:?}>({lambda})", folding.operation)
                }
                _ => lambda,
            });
        }
        Ok(parts.join(", "))
    }

    /// Declares a closure as a lambda, with its own variables, and gives its name. A loop's inputs
    /// are [adapted](crate::kernel::Module::adapted).
    pub(super) fn closure(
        &mut self,
        group: GroupKind,
        closure: &Closure,
        is_of_loop: bool,
    ) -> Flow<String> {
        let (facts, name) = (&self.function.facts, self.fresh("closure"));
        let inputs: Vec<_> = closure.parameters.iter().map(|_| self.fresh("input")).collect();
        let outer =
            (mem::take(&mut self.declarations), mem::take(&mut self.statements), self.scope);
        self.scope = (group == GroupKind::Warps).then_some(GroupKind::Lanes);

        self.depth += 1;
        let bound =
            closure.parameters.iter().zip(&inputs).try_for_each(|((pattern, fact), input)| {
                let ty = &facts[*fact].ty;
                let code = if is_of_loop { self.module.adapted(ty, input) } else { input.clone() };
                let input = self.compute(ty, code);
                self.bind(pattern, Operand { storage: Storage::Fixed, ..input })
            });
        reached(bound.and_then(|()| self.leave(Some(&closure.body))))?;
        self.depth -= 1;

        let body = mem::replace(&mut self.declarations, outer.0)
            + &mem::replace(&mut self.statements, outer.1);
        self.scope = outer.2;
        let (inputs, output): (Vec<_>, _) = (
            inputs.iter().map(|input| format!("auto {input}")).collect(),
            self.module.ty(&facts[closure.output].ty),
        );
        self.line(format!("auto {name} = [&]({}) SOKKO_INLINED -> {output} {{", inputs.join(", ")));
        self.statements.push_str(&body);
        self.line("  return {};");
        self.line("};");
        Ok(name)
    }

    /// Every thread would change the element through a pointer to it. So each passes a copy, and
    /// one of those is stored afterwards. Gives the copy.
    pub(super) fn stand_in_for(&mut self, place: &Operand) -> Option<Operand> {
        (self.scope.is_some() && place.storage == Storage::Shared)
            .then(|| Operand { storage: Storage::Changing, ..self.compute(&place.ty, &place.code) })
    }

    pub(super) fn store_once(&mut self, place: &Operand, value: &str) {
        // The value may read what is stored to, so each thread has it ready before the barrier.
        let value = self.compute(&place.ty, value).code;
        let store = self.once(format!("({} = {value}, Unit{{}})", place.code));
        self.compute(&<()>::ty(), store);
    }
}
