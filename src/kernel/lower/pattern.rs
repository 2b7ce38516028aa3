//! Patterns. Each becomes tests and assignments that run from left to right.

use super::{Flow, Lowering, Operand, Storage, group::SHARED_BORROW};
use crate::kernel::{
    KernelType,
    spelling::{literal, parse},
    tree::{Bound, Pattern},
};

enum Step {
    Test(String),
    Assign(String),
}

fn conjunction(steps: Vec<Step>) -> String {
    let term = |step| match step {
        Step::Test(test) => test,
        Step::Assign(assignment) => format!("({assignment}, true)"),
    };
    let terms: Vec<_> = steps.into_iter().map(term).collect();
    if terms.is_empty() { "true".to_owned() } else { terms.join(" && ") }
}

impl Lowering<'_> {
    /// Binds a pattern that cannot fail.
    pub(super) fn bind(&mut self, pattern: &Pattern, place: Operand) -> Flow<()> {
        let mut steps = Vec::new();
        self.walk(pattern, place, false, &mut steps)?;
        for step in steps {
            match step {
                Step::Test(test) => self.line(format!("(void)({test});")),
                Step::Assign(assignment) => self.line(assignment + ";"),
            }
        }
        Ok(())
    }

    /// Binds a pattern, and gives whether it matched.
    pub(super) fn matches(&mut self, pattern: &Pattern, place: Operand) -> Flow {
        let mut steps = Vec::new();
        self.walk(pattern, place, false, &mut steps)?;
        Ok(self.compute(&bool::ty(), conjunction(steps)))
    }

    /// `by_ref` is Rust's default binding mode: set once a pattern has looked through a reference.
    fn walk(
        &mut self,
        pattern: &Pattern,
        mut place: Operand,
        mut by_ref: bool,
        steps: &mut Vec<Step>,
    ) -> Flow<()> {
        if !matches!(pattern, Pattern::Bind { .. } | Pattern::Deref(_) | Pattern::Either(_)) {
            while let Some(target) = place.target() {
                (place, by_ref) = (target, true);
            }
        }

        match pattern {
            Pattern::Any | Pattern::Rest | Pattern::Captured(_) => {}
            Pattern::Bind { variable, by_ref: is_ref, inner } => {
                self.walk(inner, place.clone(), by_ref, steps)?;
                if *is_ref && self.scope.is_some() && place.storage == Storage::Shared {
                    return self.unsupported(SHARED_BORROW);
                }
                let value = if by_ref || *is_ref { self.address(&place) } else { place };
                let local = self.declare_local(*variable, &value.ty);
                steps.push(Step::Assign(format!("{} = {}", local.code, value.code)));
            }
            Pattern::Deref(inner) => {
                self.walk(inner, place.target().expect("rustc saw a reference"), false, steps)?
            }
            Pattern::Equal(bound) => steps.push(self.compare(&place, "==", bound)?),
            Pattern::Range { start, end, inclusive } => {
                for (bound, relation) in [(start, ">="), (end, if *inclusive { "<=" } else { "<" })]
                {
                    steps.extend(
                        bound
                            .as_ref()
                            .map(|bound| self.compare(&place, relation, bound))
                            .transpose()?,
                    );
                }
            }
            Pattern::Either(alternatives) => {
                let mut tests = Vec::new();
                for alternative in *alternatives {
                    let mut steps = Vec::new();
                    self.walk(alternative, place.clone(), by_ref, &mut steps)?;
                    tests.push(format!("({})", conjunction(steps)));
                }
                steps.push(Step::Test(format!("({})", tests.join(" || "))));
            }
            Pattern::Parts(parts) => {
                let mut position = 0;
                for part in *parts {
                    if matches!(part, Pattern::Rest) {
                        position += place.part_count() + 1 - parts.len();
                    } else {
                        let value = self.part(&place, position);
                        self.walk(part, value, by_ref, steps)?;
                        position += 1;
                    }
                }
            }
            Pattern::Fields(fields) => {
                for (name, field) in *fields {
                    let value = self.field(&place, name)?;
                    self.walk(field, value, by_ref, steps)?;
                }
            }
            Pattern::Some(inner) => {
                steps.push(Step::Test(format!("{}.some", place.code)));
                self.walk(inner, place.payload(), by_ref, steps)?;
            }
            Pattern::None => steps.push(Step::Test(format!("!{}.some", place.code))),
        }
        Ok(())
    }

    fn compare(&mut self, place: &Operand, relation: &str, bound: &Bound) -> Flow<Step> {
        let value = place.ty.scalar().and_then(|scalar| {
            let bits = match bound {
                Bound::Literal(text) => parse(scalar, text)?,
                Bound::Constant(fact) => self.function.facts[*fact].leaves[0],
            };
            Some(literal(scalar, bits))
        });
        match value {
            Some(value) => Ok(Step::Test(format!("{} {relation} {value}", place.code))),
            None => self.unsupported("this constant in a pattern"),
        }
    }
}
