//! `macro_rules!` wraps each expression that it substitutes in an invisible group. rustc drops those
//! from a macro's output, which would turn `$sum * 2` into `a + b * 2`, so they are made real.

use proc_macro2::Span;
use syn::{
    Expr, ExprParen, token,
    visit_mut::{self, VisitMut},
};

pub struct MakeGroupsVisible;

impl VisitMut for MakeGroupsVisible {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        let Expr::Group(group) = expression else { return };
        let span = Span::call_site().located_at(group.group_token.span);
        *expression = match std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER) {
            bare @ (Expr::Path(_) | Expr::Lit(_) | Expr::Closure(_) | Expr::Block(_)) => bare,
            inner => Expr::Paren(ExprParen {
                attrs: Vec::new(),
                paren_token: token::Paren(span),
                expr: Box::new(inner),
            }),
        };
    }
}
