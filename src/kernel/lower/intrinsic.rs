//! Calls of built-in methods, and the conditions under which they fail.

use super::{Flow, Lowering, Operand, Storage, literal};
use crate::kernel::{
    Ty,
    tree::{Expr, Fact},
    ty::Class,
};

/// A failure of some methods of one C++ namespace. `$0`, `$1` and `$2` are their operands.
struct Guard {
    namespace: &'static str,
    methods: &'static [&'static str],
    condition: &'static str,
    message: &'static str,
    /// Whether the method wraps instead when overflow checks are off.
    is_overflow_check: bool,
}

const fn always(
    namespace: &'static str,
    methods: &'static [&'static str],
    condition: &'static str,
    message: &'static str,
) -> Guard {
    Guard { namespace, methods, condition, message, is_overflow_check: false }
}

const fn overflow(
    methods: &'static [&'static str],
    condition: &'static str,
    message: &'static str,
) -> Guard {
    Guard { namespace: "integer", methods, condition, message, is_overflow_check: true }
}

const ADD_OVERFLOW: &str = "attempt to add with overflow";
const MUL_OVERFLOW: &str = "attempt to multiply with overflow";
const NEG_OVERFLOW: &str = "attempt to negate with overflow";

const GUARDS: &[Guard] = &[
    always(
        "integer",
        &["div", "div_euclid", "div_ceil", "wrapping_div", "overflowing_div"],
        "$1 == 0",
        "attempt to divide by zero",
    ),
    always(
        "integer",
        &["rem", "rem_euclid", "next_multiple_of", "wrapping_rem", "overflowing_rem"],
        "$1 == 0",
        "attempt to calculate the remainder with a divisor of zero",
    ),
    always(
        "integer",
        &["div", "div_euclid"],
        "integer::division_overflows($0, $1)",
        "attempt to divide with overflow",
    ),
    always(
        "integer",
        &["rem", "rem_euclid"],
        "integer::division_overflows($0, $1)",
        "attempt to calculate the remainder with overflow",
    ),
    always(
        "integer",
        &["ilog2", "ilog10"],
        "!integer::is_positive($0)",
        "argument of integer logarithm must be positive",
    ),
    always(
        "integer",
        &["isqrt"],
        "integer::is_negative($0)",
        "argument of integer square root cannot be negative",
    ),
    always("integer", &["clamp"], "integer::less($2, $1)", "min > max"),
    always("real", &["clamp"], "!($1 <= $2)", "min > max, or either was NaN"),
    always("option", &["unwrap"], "!$0.some", "called `Option::unwrap()` on a `None` value"),
    always("team", &["update_chunks"], "$1 == 0", "a chunk has at least one element"),
    overflow(&["add"], "integer::overflowing_add($0, $1).second", ADD_OVERFLOW),
    overflow(
        &["sub"],
        "integer::overflowing_sub($0, $1).second",
        "attempt to subtract with overflow",
    ),
    overflow(&["mul"], "integer::overflowing_mul($0, $1).second", MUL_OVERFLOW),
    overflow(
        &["pow"],
        "integer::overflowing_pow($0, $1).second",
        "attempt to exponentiate with overflow",
    ),
    overflow(&["neg"], "integer::overflowing_neg($0).second", NEG_OVERFLOW),
    overflow(&["abs"], "!integer::checked_abs($0).some", NEG_OVERFLOW),
    overflow(
        &["shl"],
        "integer::overflowing_shl($0, $1).second",
        "attempt to shift left with overflow",
    ),
    overflow(
        &["shr"],
        "integer::overflowing_shr($0, $1).second",
        "attempt to shift right with overflow",
    ),
    overflow(
        &["next_multiple_of"],
        "integer::less(integer::next_multiple_of($0, $1), $0)",
        ADD_OVERFLOW,
    ),
    overflow(&["next_power_of_two"], "integer::next_power_of_two($0) == 0", ADD_OVERFLOW),
];

impl Lowering<'_> {
    pub(super) fn guard(&mut self, namespace: &str, method: &str, operands: &[&str], line: u32) {
        let checks_overflow = self.checks_overflow;
        // A check that cannot fail would still cost a team a barrier.
        let divides = method.contains("div") || method.contains("rem");
        if namespace == "integer"
            && divides
            && literal(operands[1]).is_some_and(|divisor| divisor > 0)
        {
            return;
        }
        let applies = |guard: &&Guard| {
            guard.namespace == namespace
                && guard.methods.contains(&method)
                && (checks_overflow || !guard.is_overflow_check)
        };
        for guard in GUARDS.iter().filter(applies) {
            let substitute = |condition: String, (position, code): (usize, &&str)| {
                condition.replace(&format!("${position}"), code)
            };
            let condition =
                operands.iter().enumerate().fold(guard.condition.to_owned(), substitute);
            self.fail_if(&condition, line, guard.message);
        }
    }

    pub(super) fn method(
        &mut self,
        name: &str,
        fact: &Fact,
        arguments: &[Expr],
        line: u32,
    ) -> Flow {
        let (output, mut receiver) = (&fact.ty, self.peeled_place(&arguments[0])?);
        if matches!(receiver.ty, Ty::Tile(..))
            || matches!((&receiver.ty, output), (Ty::Group(_), Ty::Tile(..)))
        {
            return self.tile_method(name, fact, receiver, &arguments[1..]);
        }
        if let Ty::Group(group) = receiver.ty {
            return self.collective(group, name, fact, &arguments[1..], line);
        }
        if receiver.ty.scalar().is_some() || name.starts_with("unwrap") {
            receiver = self.settle(receiver);
        } else if !receiver.has_address() {
            // C++ takes these receivers by reference.
            receiver = Operand {
                storage: Storage::Changing,
                ..self.compute(&receiver.ty, &receiver.code)
            };
        }
        let arguments =
            arguments[1..].iter().map(|argument| self.value(argument)).collect::<Flow<Vec<_>>>()?;

        let namespace = match (&receiver.ty, name, &arguments[..]) {
            (_, "into", _) => return Ok(self.cast(&receiver, output)),
            (_, "reinterpreted", _) => {
                let cast = format!("bit_cast<{}>({})", self.module.ty(output), receiver.code);
                return Ok(self.compute(output, cast));
            }
            (Ty::Array(..), "swap", [first, second]) => {
                let (first, second) = (
                    self.element(&receiver, first, Some(line))?,
                    self.element(&receiver, second, Some(line))?,
                );
                let exchange = format!("array::exchange({}, {})", first.code, second.code);
                let exchange =
                    if first.storage == Storage::Shared { self.once(exchange) } else { exchange };
                return Ok(self.compute(output, exchange));
            }
            (Ty::View(_, rank, _), "extent", [axis]) => {
                let extents = self.compute(
                    &Ty::Array(Box::new(output.clone()), *rank),
                    format!("{}.extents", receiver.code),
                );
                return self.element(&extents, axis, Some(line));
            }
            (Ty::View(..), _, [subscript, rest @ ..]) => {
                let is_checked = !name.ends_with("_unchecked");
                let cell = self.element(&receiver, subscript, is_checked.then_some(line))?;
                return Ok(self.invoke("cell", name, output, &cell, rest, line));
            }
            (Ty::Scalar(scalar), ..) => match scalar.class {
                Class::Bool => "boolean",
                Class::Float => "real",
                _ if name == "from_bits" => "real",
                Class::Signed | Class::Unsigned => "integer",
            },
            (Ty::Array(..), ..) => "array",
            (Ty::Option(_), ..) => "option",
            (Ty::View(..), ..) => "view",
            (Ty::Atomic(_), ..) => "atomic",
            (Ty::Record(_) | Ty::Reference(_) | Ty::Group(_) | Ty::Tile(..), ..) => {
                return self.unsupported("a `Deref` impl");
            }
        };
        Ok(self.invoke(namespace, name, output, &receiver, &arguments, line))
    }

    fn invoke(
        &mut self,
        namespace: &str,
        name: &str,
        output: &Ty,
        receiver: &Operand,
        arguments: &[Operand],
        line: u32,
    ) -> Operand {
        let operands: Vec<_> =
            [receiver].into_iter().chain(arguments).map(|operand| operand.code.as_str()).collect();
        self.guard(namespace, name, &operands, line);
        let call = format!("{namespace}::{name}({})", operands.join(", "));
        let shares_memory = matches!(namespace, "cell" | "atomic");
        self.has_effects |= shares_memory;
        let call = if shares_memory && name != "read_unchecked" { self.once(call) } else { call };

        // The prelude cannot know how rustc lays a tuple out, so it returns a `Pair`.
        if name.starts_with("overflowing_") || name == "sin_cos" {
            let pair = self.fresh("pair");
            self.line(format!("auto {pair} = {call};"));
            return self.build(output, &[format!("{pair}.first"), format!("{pair}.second")]);
        }
        self.compute(output, call)
    }
}
