//! Moves bounds checks out of a member's closure.
//!
//! If each component of a subscript is fixed, or the index plus something fixed, then it is in bounds
//! everywhere if it is at the first and the last index. The group checks those two before its loop.

use quote::{quote, quote_spanned};
use syn::{
    BinOp, Expr, ExprIndex, ExprMethodCall, Ident, Pat, parse_quote,
    spanned::Spanned,
    visit_mut::{self, VisitMut},
};

use super::{Translator, near, scope::Role, unparenthesise};

/// The methods whose first argument gives the indices that their last one gets.
const LOOPS: [&str; 3] = ["for_each", "update", "reduce"];

/// The closure of such a method, while it is being translated.
pub(super) struct Corners {
    /// The variables from here on are the closure's own.
    pub first_variable: usize,
    /// The reads that every index makes.
    pub reads: Vec<ExprIndex>,
    pub branch_depth: usize,
    /// The nesting of the call, which tells its closure from one within another argument.
    pub loop_depth: usize,
    /// The arguments before it are evaluated even if there is no index.
    pub is_in_closure: bool,
    pub may_have_returned: bool,
}

pub(super) fn is_loop(call: &ExprMethodCall) -> bool {
    LOOPS.iter().any(|name| call.method == name)
        && call.args.len() > 1
        && matches!(call.args.last(), Some(Expr::Closure(closure)) if !closure.inputs.is_empty())
}

/// The call that checks `reads`, on the variables `group` and `over`.
pub(super) fn check(group: &Ident, over: &Ident, index: &Pat, reads: &[ExprIndex]) -> Expr {
    let reads = reads.iter().map(|read| quote!(let _ = &#read;));
    parse_quote!(#group.check_corners(&#over, |#index| { #(#reads)* }))
}

/// Makes a check compile only if its operators are Rust's own. A struct's `+` may wrap around.
pub(super) struct RequireNumbers;

impl VisitMut for RequireNumbers {
    fn visit_expr_binary_mut(&mut self, binary: &mut syn::ExprBinary) {
        visit_mut::visit_expr_binary_mut(self, binary);
        for operand in [&mut *binary.left, &mut *binary.right] {
            let (span, bare) = (near(operand.span()), unparenthesise(operand));
            *operand =
                Expr::Verbatim(quote_spanned!(span=> ::sokko::__private::in_subscript(#bare)));
        }
    }
}

impl Translator<'_> {
    /// Hands the check of `read` to the group, if that is possible.
    pub(super) fn hoist_to_corners(&mut self, read: &ExprIndex) -> bool {
        let Some(corners) = &self.corners else { return false };
        let is_fixed = |part: &Expr| self.is_fixed(part, corners.first_variable);
        let is_index = |part: &Expr| {
            self.variable(part).is_some_and(|variable| {
                variable >= corners.first_variable
                    && self.scopes.variables[variable].role == Role::NestedIndex
            })
        };
        let is_monotonic = |part: &Expr| match unparenthesise(part) {
            Expr::Binary(sum) if matches!(sum.op, BinOp::Add(_)) && !is_fixed(part) => {
                (is_index(&sum.left) && is_fixed(&sum.right))
                    || (is_fixed(&sum.left) && is_index(&sum.right))
            }
            other => is_index(other) || is_fixed(other),
        };

        let is_hoisted = self.branch_depth == corners.branch_depth
            && corners.is_in_closure
            && !corners.may_have_returned
            && is_fixed(&read.expr)
            && match unparenthesise(&read.index) {
                Expr::Array(components) => components.elems.iter().all(is_monotonic),
                single => is_monotonic(single),
            };
        if let Some(corners) = self.corners.as_mut().filter(|_| is_hoisted) {
            corners.reads.push(read.clone());
        }
        is_hoisted
    }

    /// Arithmetic on what is outside the closure, which the closure cannot change.
    fn is_fixed(&self, expression: &Expr, first_variable: usize) -> bool {
        match unparenthesise(expression) {
            Expr::Lit(_) => true,
            Expr::Path(_) => {
                self.variable(expression).is_none_or(|variable| variable < first_variable)
            }
            Expr::Field(field) => {
                !matches!(unparenthesise(&field.base), Expr::Binary(_))
                    && self.is_fixed(&field.base, first_variable)
            }
            Expr::Binary(binary)
                if matches!(binary.op, BinOp::Add(_) | BinOp::Sub(_) | BinOp::Mul(_)) =>
            {
                self.is_fixed(&binary.left, first_variable)
                    && self.is_fixed(&binary.right, first_variable)
            }
            _ => false,
        }
    }
}
