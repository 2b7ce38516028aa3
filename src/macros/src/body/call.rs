//! Calls. The witness calls the twin of whatever the body calls.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, Ident, PathSegment, Result, ext::IdentExt,
    spanned::Spanned,
};

use super::{Translated, Translator, is_capitalised, line, near, twin_name, unsupported, unzip};

pub const PRIMITIVES: [&str; 15] = [
    "bool", "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
    "f32", "f64",
];

impl Translator<'_> {
    pub(super) fn method_call(&mut self, call: &mut ExprMethodCall) -> Result<Translated> {
        let (mut pieces, mut bodies) =
            (vec![self.expression(&mut call.receiver)?], TokenStream::new());
        for argument in &mut call.args {
            pieces.push(self.method_argument(argument, &mut bodies)?);
        }
        let (trees, mut witnesses) = unzip(pieces);
        let receiver = witnesses.remove(0);
        let (span, twin, turbofish) =
            (call.method.span(), twin_name(&call.method), &call.turbofish);
        let witness = quote_spanned!(near(span)=> ::sokko::__private::Receiver(#receiver).#twin #turbofish(#(#witnesses),*));
        let Translated { tree, witness } = self.called(span, &call.method, trees, witness);
        let witness = if bodies.is_empty() {
            witness
        } else {
            quote!({ let __result = #witness; #bodies __result })
        };
        Ok(Translated { tree, witness })
    }

    pub(super) fn call(&mut self, call: &mut ExprCall) -> Result<Translated> {
        let span = call.func.span();
        let Expr::Path(callee) = &*call.func else {
            return unsupported(span, "a function value; call a `#[kernel]` function by its name");
        };
        let mut arguments = self.expressions(call.args.iter_mut())?;
        let name = callee.path.segments.last().expect("a path has a segment").ident.clone();
        let owner = match &callee.qself {
            Some(qself) if qself.position == 0 => {
                syn::parse2::<Ident>(qself.ty.to_token_stream()).ok()
            }
            _ => callee.path.segments.iter().nth_back(1).map(|segment| segment.ident.clone()),
        };
        let primitive = owner.as_ref().filter(|owner| PRIMITIVES.iter().any(|name| *owner == name));

        if primitive.is_some() && name == "from" && arguments.len() == 1 {
            return Ok(self.conversion(span, arguments.remove(0), quote!(#primitive)));
        }
        let (trees, witnesses) = unzip(arguments);
        if is_capitalised(&name) {
            // A function cannot be a pattern, so none can pass for a struct.
            let value = quote!((match #callee(#(#witnesses),*) {
                __made @ #callee(..) => __made,
                _ => ::sokko::__private::conjure(),
            }));
            return Ok(match &trees[..] {
                [only] if name == "Some" => {
                    self.typed(span, value, |fact| quote!(Expr::Some(#fact, &#only)))
                }
                _ => self.positional_record(span, trees, value),
            });
        }

        // As a method call, `f64::sqrt(x)` finds the built-in even inside a trait's own `sqrt`.
        if let (Some(primitive), [receiver, rest @ ..]) = (primitive, &witnesses[..])
            && !name.to_string().starts_with("from")
        {
            let twin = twin_name(&name);
            let witness = quote_spanned!(near(span)=> ::sokko::__private::Receiver::<#primitive>(#receiver).#twin(#(#rest),*));
            return Ok(self.called(span, &name, trees, witness));
        }
        if callee.path.get_ident().is_some()
            && callee.qself.is_none()
            && self.scopes.find(&name).is_some()
        {
            return unsupported(span, "a function value; call a `#[kernel]` function by its name");
        }
        if callee.path.get_ident().is_some()
            && callee.qself.is_none()
            && self.own_name.as_ref() == Some(&name)
        {
            return unsupported(span, "recursion");
        }
        let is_associated = callee.qself.is_some()
            || primitive.is_some()
            || owner
                .as_ref()
                .is_some_and(|owner| is_capitalised(owner) || owner == "f16" || owner == "bf16");
        let twin = twin_path(callee, is_associated);
        if is_associated {
            let witness = quote_spanned!(near(span)=> #twin(#(#witnesses),*));
            return Ok(self.called(span, &name, trees, witness));
        }

        // The host finds a value of this name and the twin is found through a type, so both are asked.
        let (found, slot) = (self.unasked_slot(span, "Slot"), self.unasked_slot(span, "CallSlot"));
        let fact = self.fact(quote_spanned!(near(span)=> #slot.callee_if(&#found)));
        let inputs = Vec::from_iter((0..witnesses.len()).map(|at| format_ident!("__given{at}")));
        let witness = quote_spanned! {near(span)=>
            (match (#(#witnesses,)*) {
                (#(#inputs,)*) => #slot.result_like(#twin(#(#inputs),*), #found.see(#callee)(#(#inputs),*)),
            })
        };
        Ok(Translated { tree: call_tree(span, &name, fact, trees), witness })
    }

    fn called(
        &mut self,
        span: Span,
        name: &Ident,
        arguments: Vec<TokenStream>,
        twin_call: TokenStream,
    ) -> Translated {
        let (slot, fact) = self.slot(span, "CallSlot", "callee");
        Translated {
            tree: call_tree(span, name, fact, arguments),
            witness: quote_spanned!(near(span)=> #slot.result(#twin_call)),
        }
    }
}

fn call_tree(span: Span, name: &Ident, fact: usize, arguments: Vec<TokenStream>) -> TokenStream {
    let (name, line) = (name.unraw().to_string(), line(span));
    quote!(Expr::Call { name: #name, fact: #fact, arguments: &[#(#arguments),*], line: #line })
}

/// `Type::new` has the twin `Type::__kernel_new`, and `module::f` has `module::f::__kernel_call`.
fn twin_path(callee: &ExprPath, is_associated: bool) -> ExprPath {
    let mut twin = callee.clone();
    let last = twin.path.segments.last_mut().expect("a path has a segment");
    if is_associated {
        last.ident = twin_name(&last.ident);
    } else {
        let ident = twin_name(&Ident::new("call", last.ident.span()));
        let arguments = std::mem::take(&mut last.arguments);
        twin.path.segments.push(PathSegment { ident, arguments });
    }
    twin
}
