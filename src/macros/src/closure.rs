//! `function!`, which makes a value of a closure.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, ExprClosure, Pat, Result, parse_quote, visit_mut::VisitMut};

use crate::{
    body::{Captures, Translator},
    groups::MakeGroupsVisible,
    launch::nest,
};

pub fn expand(input: TokenStream) -> Result<TokenStream> {
    let mut closure: ExprClosure = syn::parse2(input)?;
    MakeGroupsVisible.visit_expr_closure_mut(&mut closure);
    let Some(later_inputs) = closure.inputs.len().checked_sub(1) else {
        return Err(Error::new(closure.inputs_begin.span, "a function needs a parameter"));
    };

    // The first translation finds the free variables. In the second they are a parameter.
    let mut free = Captures::default();
    Translator::kernel(&mut free).translate(closure.clone(), later_inputs, false)?;
    let variables = free.variables();
    if let Some(receiver) = variables.iter().find(|variable| **variable == "self") {
        let message = "a function cannot capture `self`; copy the field to a variable first";
        return Err(Error::new(receiver.span(), message));
    }
    let captured = nest(variables.iter().map(ToTokens::to_token_stream));

    let (patterns, types): (Vec<_>, Vec<_>) = (closure.inputs.iter())
        .map(|input| match input {
            Pat::Type(typed) => (&*typed.pat, typed.ty.to_token_stream()),
            other => (other, quote!(_)),
        })
        .unzip();
    let input = if later_inputs == 0 {
        quote!(#(#patterns)*: #(#types)*)
    } else {
        quote!((#(#patterns),*): (#(#types),*))
    };
    let both: ExprClosure = parse_quote!(|#captured, #input| ());
    closure.inputs = both.inputs;

    let mut none = Captures::default();
    let bodies = Translator::kernel(&mut none).translate(closure, 1, false)?.closures(&none);
    Ok(quote!(::sokko::__private::closure(#captured, #bodies)))
}
