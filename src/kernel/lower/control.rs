//! Blocks, branches and loops.

use super::{Flow, Lowering, Operand, Stop, Storage, literal};
use crate::kernel::{
    KernelType, Ty,
    tree::{Arm, Expr, Pattern, Sequence},
};

/// How many statements a loop counts as, when a launch decides whether to unroll a kernel.
pub(super) const LOOP_WEIGHT: usize = 100;
/// The most statements that an innermost loop of known length is unrolled to.
const MOST_UNROLLED: usize = 1024;

/// Where several paths meet, each with a value.
#[derive(Default)]
pub(super) struct Join {
    /// `None` until a path arrives.
    result: Option<Operand>,
    /// The labels that some `goto` needs.
    exit: Option<String>,
    next_round: Option<String>,
}

impl Lowering<'_> {
    pub(super) fn control_flow(&mut self, expression: &Expr) -> Flow {
        match expression {
            Expr::Block(statements, tail) => {
                for statement in *statements {
                    self.place(statement)?;
                }
                // A block's value is a copy, also when it is borrowed afterwards.
                Ok(Operand { storage: Storage::Temporary, ..self.value_or_unit(*tail)? })
            }
            Expr::Declare(variables) => {
                for (variable, fact) in *variables {
                    self.declare_local(*variable, &self.function.facts[*fact].ty);
                }
                Ok(Operand::unit())
            }
            Expr::Let(pattern, value, None) => {
                let place = self.place(value)?;
                self.bind(pattern, place).map(|()| Operand::unit())
            }
            Expr::Let(pattern, value, Some(otherwise)) => {
                let place = self.place(value)?;
                let matched = self.matches(pattern, place)?;
                self.braced(&format!("if (!{})", matched.code), |this| this.place(otherwise))?;
                Ok(Operand::unit())
            }
            Expr::Matches(pattern, value) => {
                let place = self.place(value)?;
                self.matches(pattern, place)
            }
            Expr::And(left, right) => self.short_circuit("", left, right),
            Expr::Or(left, right) => self.short_circuit("!", left, right),
            Expr::Try(option) => {
                let option = self.value(option)?;
                self.line(format!("if (!{}.some) return {{}};", option.code));
                Ok(option.payload())
            }
            Expr::If(test, then, otherwise) => self.if_else(test, then, *otherwise),
            Expr::Match(target, value, arms) => self.choice(*target, value, arms),
            Expr::Labelled(target, body) => {
                self.braced("", |this| this.jump(*target, Some(body)))?;
                self.close(*target)
            }
            Expr::Loop(target, body) => {
                self.braced("while (true)", |this| this.round(*target, body))?;
                self.close(*target)
            }
            Expr::For { target, item, sequence, body } => {
                self.for_loop(*target, item, sequence, body)
            }
            Expr::Break(target, value) => self.jump(*target, *value),
            Expr::Continue(target) => {
                let label = self
                    .joins
                    .entry(*target)
                    .or_default()
                    .next_round
                    .insert(format!("next{target}"))
                    .clone();
                self.line(format!("goto {label};"));
                Err(Stop::Diverged)
            }
            Expr::Return(value) => self.leave(*value),
            _ => unreachable!("places and values are lowered elsewhere"),
        }
    }

    pub(super) fn leave(&mut self, value: Option<&Expr>) -> Flow {
        let value = self.value_or_unit(value)?;
        self.line(format!("return {};", value.code));
        Err(Stop::Diverged)
    }

    fn value_or_unit(&mut self, value: Option<&Expr>) -> Flow {
        value.map_or(Ok(Operand::unit()), |value| self.value(value))
    }

    /// Ends one of the paths that meet in `result`.
    fn arrive(&mut self, result: &mut Option<Operand>, value: Operand) -> Flow<()> {
        if value.ty.is_empty() {
            *result = Some(Operand::temporary(self.module.aggregate(&value.ty, &[]), value.ty));
            return Ok(());
        }
        let result = result.get_or_insert_with(|| {
            let name = self.fresh("result");
            self.declare(&name, &value.ty);
            Operand::temporary(name, value.ty.clone())
        });
        let value = self.coerce(value, &result.ty)?;
        self.line(format!("{} = {};", result.code, value.code));
        Ok(())
    }

    fn jump(&mut self, target: usize, value: Option<&Expr>) -> Flow {
        let value = self.value_or_unit(value)?;
        let mut join = self.joins.remove(&target).unwrap_or_default();
        self.arrive(&mut join.result, value)?;
        self.line(format!("goto {};", join.exit.insert(format!("done{target}"))));
        self.joins.insert(target, join);
        Err(Stop::Diverged)
    }

    /// Follows the closing brace of a target, so no `goto` enters the scope of a temporary.
    fn close(&mut self, target: usize) -> Flow {
        let join = self.joins.remove(&target).unwrap_or_default();
        if let Some(label) = join.exit {
            self.line(label + ":;");
        }
        join.result.ok_or(Stop::Diverged)
    }

    fn short_circuit(&mut self, negation: &str, left: &Expr, right: &Expr) -> Flow {
        let left = self.place(left)?;
        if left.code == if negation.is_empty() { "false" } else { "true" } {
            return Ok(left);
        }
        let result = self.compute(&bool::ty(), left.code);
        self.braced(&format!("if ({negation}{})", result.code), |this| {
            let right = this.place(right)?;
            this.arrive(&mut Some(result.clone()), right)
        })?;
        Ok(result)
    }

    fn if_else(&mut self, test: &Expr, then: &Expr, otherwise: Option<&Expr>) -> Flow {
        let test = self.place(test)?;
        let mut result = otherwise.is_none().then(Operand::unit);
        // What a constant rules out needs neither its checks nor its shared memory.
        let branches = match &test.code[..] {
            "true" => [(String::new(), Some(then)), (String::new(), None)],
            "false" => [(String::new(), None), (String::new(), otherwise)],
            test => [(format!("if ({test})"), Some(then)), ("else".to_owned(), otherwise)],
        };
        for (head, branch) in branches {
            let Some(branch) = branch else { continue };
            self.braced(&head, |this| {
                let value = this.place(branch)?;
                this.arrive(&mut result, value)
            })?;
        }
        result.ok_or(Stop::Diverged)
    }

    fn choice(&mut self, target: usize, value: &Expr, arms: &[Arm]) -> Flow {
        let place = self.place(value)?;
        self.braced("", |this| {
            for (position, arm) in arms.iter().enumerate() {
                // rustc has checked that the last arm takes whatever is left.
                if position + 1 == arms.len() && arm.guard.is_none() {
                    this.bind(&arm.pattern, place)?;
                    return this.jump(target, Some(&arm.body));
                }
                let matched = this.matches(&arm.pattern, place.clone())?;
                this.braced(&format!("if ({})", matched.code), |this| {
                    let Some(guard) = arm.guard else {
                        return this.jump(target, Some(&arm.body)).map(Some);
                    };
                    let guard = this.place(guard)?;
                    Ok(this.braced(&format!("if ({})", guard.code), |this| {
                        this.jump(target, Some(&arm.body))
                    })?)
                })?;
            }
            Err(Stop::Diverged)
        })?;
        self.close(target)
    }

    fn round(&mut self, target: usize, body: &Expr) -> Flow<()> {
        self.weight += LOOP_WEIGHT;
        self.has_loops = true;
        self.braced("", |this| this.place(body))?;
        if let Some(label) = self.joins.get_mut(&target).and_then(|join| join.next_round.take()) {
            self.line(label + ":;");
        }
        Ok(())
    }

    fn for_loop(
        &mut self,
        target: usize,
        item: &Pattern,
        sequence: &Sequence,
        body: &Expr,
    ) -> Flow {
        let counter = self.fresh("counter");
        let mut rounds = None;
        let (head, counter_ty, array) =
            if let Sequence::Range { bounds, inclusive: false } = sequence {
                let (start, end) = (self.value(&bounds[0])?, self.value(&bounds[1])?);
                let ty = self.module.ty(&start.ty);
                rounds = literal(&end.code)
                    .zip(literal(&start.code))
                    .and_then(|(end, start)| end.checked_sub(start));
                (
                    format!(
                        "for ({ty} {counter} = {}; {counter} < {}; ++{counter})",
                        start.code, end.code
                    ),
                    start.ty,
                    None,
                )
            } else {
                let steps = self.fresh("steps");
                let (counter_ty, array) = self.steps(&steps, sequence)?;
                (
                    format!(
                        "for ({} {counter}; {steps}.next({counter});)",
                        self.module.ty(&counter_ty)
                    ),
                    counter_ty,
                    array,
                )
            };

        let (position, weight) = (self.statements.len(), self.weight);
        self.braced(&head, |this| {
            let counter = Operand::temporary(counter, counter_ty);
            let value = match array {
                Some(array) => this.element(&array, &counter, None)?,
                None => counter,
            };
            this.bind(item, value)?;
            this.round(target, body)
        })?;
        // NVRTC weighs a loop with its checks, and so keeps checks that unrolling would remove.
        let round_weight = (self.weight - weight).saturating_sub(LOOP_WEIGHT);
        let is_short = |rounds: usize| rounds.saturating_mul(round_weight) <= MOST_UNROLLED;
        if round_weight < LOOP_WEIGHT && rounds.is_some_and(is_short) {
            self.statements.insert_str(position, "#pragma unroll\n");
        }
        self.joins.entry(target).or_default().result = Some(Operand::unit());
        self.close(target)
    }

    /// Declares the `Steps` called `name`. Gives what it counts in, and the array it indexes.
    fn steps(&mut self, name: &str, sequence: &Sequence) -> Flow<(Ty, Option<Operand>)> {
        Ok(match sequence {
            Sequence::Range { bounds, inclusive } => {
                let (start, end) = (self.value(&bounds[0])?, self.value(&bounds[1])?);
                let ty = self.module.ty(&start.ty);
                self.line(format!(
                    "Steps<{ty}> {name}({}, {}, {inclusive});",
                    start.code, end.code
                ));
                (start.ty, None)
            }
            Sequence::Array(array) => {
                let array = Operand { storage: Storage::Temporary, ..self.value(array)? };
                self.line(format!("Steps<usize> {name}(0, {}, false);", array.part_count()));
                (usize::ty(), Some(array))
            }
            Sequence::Reversed(inner) => {
                let counted = self.steps(name, inner)?;
                self.line(format!("{name}.reverse();"));
                counted
            }
            Sequence::StepBy { inner, step, line } => {
                let (counted, step) = (self.steps(name, inner)?, self.value(step)?);
                self.fail_if(&format!("{} == 0", step.code), *line, "assertion failed: step != 0");
                self.line(format!("{name}.step_by({});", step.code));
                counted
            }
        })
    }
}
