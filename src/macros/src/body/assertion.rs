//! The standard macros that a kernel may use, spelled out in the kernel language.
//!
//! Host and GPU both run the spelled-out form, so they fail with the same words.

use quote::{quote, quote_spanned};
use syn::{
    Error, Expr, ExprLit, Lit, LitStr, Macro, Pat, Result, Token, parse::ParseStream, parse_quote,
    parse_quote_spanned, punctuated::Punctuated, spanned::Spanned, visit_mut::VisitMut,
};

use super::{Translated, Translator, line, near, unsupported};
use crate::groups::MakeGroupsVisible;

/// Stands for a failure with a finished message.
const FAIL: &str = "fail";
/// Stands for `cfg!(debug_assertions)`.
const DEBUG: &str = "debug_assertions";

pub(super) fn expand(invocation: &Macro) -> Result<Expr> {
    let span = invocation.path.span();
    let name = invocation.path.segments.last().expect("a path has a segment").ident.to_string();
    let arguments = || invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
    let fail = |message: String| -> Expr {
        parse_quote_spanned!(span=> ::sokko::__private::fail!(#message))
    };

    let (prefix, bare) = match name.as_str() {
        FAIL | DEBUG if invocation.path.segments.len() == 3 => {
            return Ok(parse_quote!(#invocation));
        }
        "matches" => return invocation.parse_body_with(expand_matches),
        "panic" => ("", "explicit panic"),
        "unreachable" => (
            "internal error: entered unreachable code: ",
            "internal error: entered unreachable code",
        ),
        "todo" => ("not yet implemented: ", "not yet implemented"),
        "unimplemented" => ("not implemented: ", "not implemented"),
        _ => {
            let comparison = match name.trim_start_matches("debug_") {
                "assert" => None,
                "assert_eq" => Some(quote!(==)),
                "assert_ne" => Some(quote!(!=)),
                _ => return unsupported(span, &format!("`{name}!`")),
            };
            let mut arguments = arguments()?.into_iter();
            let mut operand =
                || arguments.next().ok_or_else(|| Error::new(span, "an operand is missing"));
            let (condition, text) = match (operand()?, comparison) {
                (condition, None) => {
                    (quote!(#condition), format!("assertion failed: {}", invocation.tokens))
                }
                (left, Some(comparison)) => {
                    let right = operand()?;
                    let text = format!("assertion `left {comparison} right` failed");
                    (quote_spanned!(near(span)=> (#left) #comparison (#right)), text)
                }
            };
            let failure = fail(message(arguments)?.unwrap_or(text));
            let check =
                quote_spanned!(near(span)=> match #condition { true => {} false => #failure });
            return Ok(if name.starts_with("debug_") {
                parse_quote!(if ::sokko::__private::debug_assertions!() { #check })
            } else {
                parse_quote!(#check)
            });
        }
    };
    Ok(fail(
        message(arguments()?.into_iter())?
            .map_or(bare.to_owned(), |text| format!("{prefix}{text}")),
    ))
}

fn expand_matches(input: ParseStream) -> Result<Expr> {
    let value: Expr = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse::<Expr>())
        .transpose()?
        .into_iter();
    input.parse::<Option<Token![,]>>()?;
    Ok(parse_quote!((match (#value) { #pattern #(if #guard)* => true, _ => false })))
}

fn message(mut arguments: impl Iterator<Item = Expr>) -> Result<Option<String>> {
    let Some(mut first) = arguments.next() else { return Ok(None) };
    MakeGroupsVisible.visit_expr_mut(&mut first);
    if let (Expr::Lit(ExprLit { lit: Lit::Str(text), .. }), None) = (&first, arguments.next()) {
        let text = text.value();
        if !text.replace("{{", "").contains('{') {
            return Ok(Some(text.replace("{{", "{").replace("}}", "}")));
        }
    }
    unsupported(first.span(), "a formatted message; give one plain string")
}

impl Translator<'_> {
    /// Translates what [`expand`] returned.
    pub(super) fn expanded_macro(&mut self, expansion: &mut Expr) -> Result<Translated> {
        MakeGroupsVisible.visit_expr_mut(expansion);
        let Expr::Macro(invocation) = expansion else { return self.expression(expansion) };
        if invocation.mac.tokens.is_empty() {
            return Ok(Translated { tree: quote!(Expr::DebugAssertions), witness: quote!(true) });
        }
        let (message, line) = (invocation.mac.parse_body::<LitStr>()?, line(invocation.span()));
        Ok(Translated {
            tree: quote!(Expr::Fail { message: #message, line: #line }),
            witness: quote!(loop {}),
        })
    }
}
