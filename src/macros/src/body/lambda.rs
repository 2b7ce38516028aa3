//! Closures and ranges as the arguments of a method, which only a group's methods take.
//!
//! rustc borrow-checks a closure even in dead code, so a witness holds none. It passes a `Lambda`,
//! which takes its types from the call, and has the closure's body after that call.

use std::mem;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Expr, ExprClosure, ExprMethodCall, ExprRange, Ident, Pat, RangeLimits, Result, ReturnType,
    parse_quote, spanned::Spanned, visit_mut::VisitMut,
};

use super::{
    Translated, Translator,
    closure::untyped,
    corners::{self, Corners},
    near,
    scope::Role,
    unsupported, unzip,
};

impl Translator<'_> {
    /// Translates a call for which [`corners::is_loop`] holds, and gives its form for the host.
    pub(super) fn group_loop(&mut self, call: &mut ExprMethodCall) -> Result<(Translated, Expr)> {
        let [group, over] = ["group", "over"].map(|name| {
            format_ident!("__{name}{}", self.scopes.variables.len(), span = Span::mixed_site())
        });
        let mut given = [
            mem::replace(&mut *call.receiver, parse_quote!(#group)),
            mem::replace(&mut call.args[0], parse_quote!(#over)),
        ];
        let values = [
            self.expression(&mut given[0])?,
            self.method_argument(&mut given[1], &mut TokenStream::new())?,
        ];
        let Some(Expr::Closure(closure)) = call.args.last() else {
            unreachable!("`is_loop` saw a closure")
        };
        let index = closure.inputs[0].clone();

        self.scoped(|this| {
            let patterns = [this.irrefutable_pattern(&parse_quote!(#group))?, this.irrefutable_pattern(&parse_quote!(#over))?];
            let first_variable = this.scopes.variables.len();
            let own = Corners { first_variable, reads: Vec::new(), branch_depth: this.branch_depth + 1, loop_depth: this.depth, is_in_closure: false, may_have_returned: false };
            let outer = this.corners.replace(own);
            let Translated { tree, witness } = this.method_call(call)?;
            let reads = mem::take(&mut this.corners).map_or(Vec::new(), |corners| corners.reads);

            let mut check = (!reads.is_empty()).then(|| corners::check(&group, &over, &index, &reads));
            let (check_tree, check_witness) = unzip(this.expressions(check.iter_mut())?);
            check.iter_mut().for_each(|check| corners::RequireNumbers.visit_expr_mut(check));
            this.corners = outer;

            let ((patterns, _), (values, value_witnesses), check) = (unzip(patterns.into()), unzip(values.into()), check.iter());
            let translated = Translated {
                tree: quote!(Expr::Block(&[#(Expr::Let(&#patterns, &#values, None),)* #(#check_tree)*], Some(&#tree))),
                witness: quote!({ let (#group, #over) = (#(#value_witnesses),*); #(let _ = #check_witness;)* (#witness) }),
            };
            let [receiver, range] = &given;
            Ok((translated, parse_quote!((match (#receiver, #range) { (#group, #over) => { #(#[allow(unused_variables)] #check;)* #call } }))))
        })
    }

    /// Adds the witness of a closure's body to `bodies`.
    pub(super) fn method_argument(
        &mut self,
        argument: &mut Expr,
        bodies: &mut TokenStream,
    ) -> Result<Translated> {
        let span = argument.span();
        match argument {
            Expr::Closure(closure) => self.branch(|this| {
                if let Some(own) = this.corners.as_mut().filter(|own| own.loop_depth == this.depth)
                {
                    own.is_in_closure = true;
                }
                this.scoped(|this| this.lambda(closure, bodies))
            }),
            Expr::Range(range) => self.range(range),
            Expr::Array(array) if matches!(array.elems.first(), Some(Expr::Range(_))) => {
                let axes = array.elems.iter_mut().map(|axis| self.method_argument(axis, bodies));
                let (trees, witnesses) = unzip(axes.collect::<Result<_>>()?);
                Ok(self.typed(
                    span,
                    quote!([#(#witnesses),*]),
                    |fact| quote!(Expr::Array(#fact, &[#(#trees),*])),
                ))
            }
            other => self.expression(other),
        }
    }

    fn range(&mut self, range: &mut ExprRange) -> Result<Translated> {
        let span = range.span();
        let (Some(start), Some(end), RangeLimits::HalfOpen(_)) =
            (&mut range.start, &mut range.end, range.limits)
        else {
            return unsupported(span, "a nested range other than `a..b`");
        };
        let (trees, witnesses) = unzip(self.expressions([&mut **start, &mut **end].into_iter())?);
        let ([start, end], [first, last]) =
            ([&trees[0], &trees[1]], [&witnesses[0], &witnesses[1]]);
        Ok(self.typed(
            span,
            quote!((#first)..(#last)),
            |fact| quote!(Expr::Record(#fact, &[("start", #start), ("end", #end)], None)),
        ))
    }

    fn lambda(
        &mut self,
        closure: &mut ExprClosure,
        bodies: &mut TokenStream,
    ) -> Result<Translated> {
        let span = closure.span();
        if closure.asyncness.is_some() || closure.capture.is_some() {
            return unsupported(span, "an `async` or `move` closure");
        }
        // A kernel cannot pass a function in its place, as that lint would have it.
        closure.attrs.extend([
            parse_quote!(#[inline(always)]),
            parse_quote!(#[allow(clippy::redundant_closure)]),
        ]);
        let signature = self.unasked_slot(span, "Signature");
        let (output, output_fact) = self.slot(span, "Slot", "ty");

        let inputs: Vec<Ident> =
            (0..closure.inputs.len()).map(|position| format_ident!("__input{position}")).collect();
        let parameters = closure
            .inputs
            .iter()
            .zip(&inputs)
            .map(|(pattern, input)| self.closure_parameter(pattern, input));
        let (trees, witnesses) = unzip(parameters.collect::<Result<_>>()?);

        let first = closure.inputs.first().map(untyped);
        let axes: Vec<_> = if let Some(Pat::Slice(axes)) = first {
            axes.elems.iter().collect()
        } else {
            first.into_iter().collect()
        };
        axes.into_iter().for_each(|axis| _ = self.assign_role(axis, Role::NestedIndex));

        let outer = (mem::replace(&mut self.output, output.clone()), self.may_have_returned);
        let Translated { tree, witness } = self.expression(&mut closure.body)?;
        (self.output, self.may_have_returned) = outer;

        let annotation =
            if let ReturnType::Type(_, ty) = &closure.output { quote!(: #ty) } else { quote!() };
        bodies.extend(quote!({
            let _ #annotation = #output.see(#signature.output().get());
            let (#(#inputs,)*) = #signature.inputs();
            #(#witnesses)*
            #output.see(#witness);
        }));
        Ok(Translated {
            tree: quote!(Expr::Closure(&Closure { parameters: &[#(#trees),*], output: #output_fact, body: #tree })),
            witness: quote_spanned!(near(span)=> #signature.lambda()),
        })
    }

    pub(super) fn closure_parameter(&mut self, pattern: &Pat, input: &Ident) -> Result<Translated> {
        match pattern {
            Pat::Type(syn::PatType { pat, ty, .. }) => {
                self.parameter(pat, quote!(::core::convert::identity::<#ty>(#input)))
            }
            plain => self.parameter(plain, quote!(#input)),
        }
    }
}
