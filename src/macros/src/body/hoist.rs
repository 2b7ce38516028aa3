//! Moves bounds checks from the kernel to the launch.
//!
//! When every index is sure to evaluate `x[i + 1]`, the range alone decides whether that is in
//! bounds. The launch checks it once, and the kernel not at all.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{BinOp, Expr, ExprLit, Lit};

use super::{Translator, scope::Role, unparenthesise};

pub(super) struct Hoisted {
    pub capture: usize,
    /// `None` where the subscript is the launch's whole index.
    terms: Option<Vec<Term>>,
    line: u32,
}

/// One component of a subscript: an axis of the index, if any, plus a constant.
struct Term {
    axis: Option<usize>,
    offset: i64,
}

impl Hoisted {
    pub fn tokens(&self, first_operand: usize) -> TokenStream {
        let (operand, line) = (first_operand + self.capture, self.line);
        let term = |Term { axis, offset }: &Term| {
            let axis = axis.map_or_else(|| quote!(None), |axis| quote!(Some(#axis)));
            quote!(::sokko::__private::Term { axis: #axis, offset: #offset })
        };
        let terms = self.terms.as_ref().map_or_else(
            || quote!(None),
            |terms| {
                let terms = terms.iter().map(term);
                quote!(Some(&[#(#terms),*]))
            },
        );
        quote!(::sokko::__private::Hoisted { operand: #operand, terms: #terms, line: #line })
    }
}

impl Translator<'_> {
    /// Hands the check of `capture[subscript]` to the launch, if that is possible.
    pub(super) fn hoist(&mut self, capture: usize, subscript: &Expr, line: u32) -> Option<()> {
        let terms = match unparenthesise(subscript) {
            whole if self.role(whole) == Some(Role::WholeIndex) => None,
            Expr::Array(array) => {
                Some(array.elems.iter().map(|part| self.term(part)).collect::<Option<Vec<_>>>()?)
            }
            single => Some(vec![self.term(single)?]),
        };
        let mut axes = terms.iter().flatten().zip(0..);
        let is_own = axes.all(|(term, axis)| term.axis == Some(axis) && term.offset == 0);
        let (is_always_reached, captures) = (self.is_always_reached(), self.captures.as_mut()?);
        captures.list[capture].own_reads += usize::from(is_own);
        is_always_reached.then(|| captures.hoisted.push(Hoisted { capture, terms, line }))
    }

    fn term(&self, component: &Expr) -> Option<Term> {
        let (axis, offset) = match unparenthesise(component) {
            Expr::Binary(sum) => match (sum.op, literal(&sum.left), literal(&sum.right)) {
                (BinOp::Add(_), None, Some(offset)) => (&*sum.left, offset),
                (BinOp::Add(_), Some(offset), None) => (&*sum.right, offset),
                (BinOp::Sub(_), None, Some(offset)) => (&*sum.left, -offset),
                _ => return None,
            },
            other => match literal(other) {
                Some(offset) => return Some(Term { axis: None, offset }),
                None => (other, 0),
            },
        };
        match self.role(axis)? {
            // An index that is used as a number belongs to a range of one axis.
            Role::WholeIndex => Some(Term { axis: Some(0), offset }),
            Role::IndexAxis(axis) => Some(Term { axis: Some(axis), offset }),
            Role::Plain | Role::NestedIndex | Role::Item => None,
        }
    }

    pub(super) fn variable(&self, expression: &Expr) -> Option<usize> {
        match unparenthesise(expression) {
            Expr::Path(path) if path.qself.is_none() => self.scopes.find(path.path.get_ident()?),
            _ => None,
        }
    }

    fn role(&self, expression: &Expr) -> Option<Role> {
        Some(self.scopes.variables[self.variable(expression)?].role)
    }
}

fn literal(expression: &Expr) -> Option<i64> {
    match unparenthesise(expression) {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
        _ => None,
    }
}
