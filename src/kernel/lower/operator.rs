//! Operators: the user's own, and those of numbers.

use super::{Flow, Lowering, Operand};
use crate::kernel::{
    Ty,
    tree::{Callee, Expr, Fact, Operator},
    ty::Class,
};

impl Operator {
    /// Its C++ symbol, and the integer intrinsic that stands in where that would overflow.
    fn spelling(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Add => ("+", Some("add")),
            Self::Sub => ("-", Some("sub")),
            Self::Mul => ("*", Some("mul")),
            Self::Div => ("/", Some("div")),
            Self::Rem => ("%", Some("rem")),
            Self::Shl => ("<<", Some("shl")),
            Self::Shr => (">>", Some("shr")),
            Self::Neg => ("-", Some("neg")),
            Self::BitAnd => ("&", None),
            Self::BitOr => ("|", None),
            Self::BitXor => ("^", None),
            Self::Not => ("~", None),
            Self::Eq => ("==", None),
            Self::Ne => ("!=", None),
            Self::Lt => ("<", None),
            Self::Le => ("<=", None),
            Self::Gt => (">", None),
            Self::Ge => (">=", None),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn operator(
        &mut self,
        operator: Operator,
        fact: &Fact,
        operands: &[Expr],
        line: u32,
    ) -> Flow {
        if let Callee::Function(describe) = fact.callee {
            let result = self.call(describe, operands)?;
            return Ok(if operator == Operator::Ne {
                self.compute(&fact.ty, format!("!{}", result.code))
            } else {
                result
            });
        }
        let operands =
            operands.iter().map(|operand| self.peeled_value(operand)).collect::<Flow<Vec<_>>>()?;
        let code = self.built_in(operator, &operands, line);
        Ok(self.compute(&fact.ty, code))
    }

    pub(super) fn update(
        &mut self,
        operator: Operator,
        fact: &Fact,
        operands: &[Expr; 2],
        is_right_first: bool,
        line: u32,
    ) -> Flow {
        if let Callee::Function(describe) = fact.callee {
            return self.call(describe, operands);
        }
        let (value, place) = if is_right_first {
            (self.peeled_value(&operands[1])?, self.place(&operands[0])?)
        } else {
            let place = self.place(&operands[0])?;
            (self.peeled_value(&operands[1])?, place)
        };
        let current = self.settle(place.clone());
        let code = self.built_in(operator, &[current, value], line);
        self.store(&place, &code);
        Ok(Operand::unit())
    }

    pub(super) fn peeled_value(&mut self, expression: &Expr) -> Flow {
        let place = self.peeled_place(expression)?;
        Ok(self.settle(place))
    }

    fn built_in(&mut self, operator: Operator, operands: &[Operand], line: u32) -> String {
        let (symbol, intrinsic) = operator.spelling();
        let Some(scalar) = operands[0].ty.scalar() else {
            let negation = if operator == Operator::Ne { "!" } else { "" };
            return format!("{negation}{}", self.equal(&operands[0], &operands[1]));
        };

        let codes: Vec<_> = operands.iter().map(|operand| operand.code.as_str()).collect();
        match (scalar.class, operator, intrinsic, &codes[..]) {
            (Class::Signed | Class::Unsigned, _, Some(name), _) => {
                self.guard("integer", name, &codes, line);
                format!("integer::wrapping_{name}({})", codes.join(", "))
            }
            // Comparisons with a literal are safe from the fault that `less` avoids, and fold better.
            (
                Class::Unsigned,
                Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge,
                _,
                [left, right],
            ) if !codes.iter().any(|code| code.starts_with(&format!("{}(", scalar.name))) => {
                let (low, high) = if matches!(operator, Operator::Lt | Operator::Ge) {
                    (left, right)
                } else {
                    (right, left)
                };
                let negation =
                    if matches!(operator, Operator::Le | Operator::Ge) { "!" } else { "" };
                format!("{negation}integer::less({low}, {high})")
            }
            (Class::Float, Operator::Rem, ..) => format!("real::rem({})", codes.join(", ")),
            (Class::Bool, Operator::Not, _, [only]) => format!("!{only}"),
            (.., [only]) => format!("{symbol}{only}"),
            _ => codes.join(&format!(" {symbol} ")),
        }
    }

    fn equal(&mut self, left: &Operand, right: &Operand) -> String {
        match &left.ty {
            Ty::Scalar(_) => format!("({} == {})", left.code, right.code),
            Ty::Option(_) => {
                let payloads = self.equal(&left.payload(), &right.payload());
                format!(
                    "({0}.some == {1}.some && (!{0}.some || {payloads}))",
                    left.code, right.code
                )
            }
            _ => {
                let parts = (0..left.part_count()).map(|position| {
                    let (left, right) = (self.part(left, position), self.part(right, position));
                    format!(" && {}", self.equal(&left, &right))
                });
                format!("(true{})", parts.collect::<String>())
            }
        }
    }
}
