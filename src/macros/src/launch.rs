//! `parallel_for!`, `parallel_reduce!` and `parallel_scan!`, which take
//! `["label",] space, range, modes.., [reducer [=> view],] closures..`, and `single!`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{
    Error, Expr, ExprClosure, ExprLit, Ident, Lit, Result, Token,
    parse::{Parse, ParseStream, Parser},
    parse_quote,
    punctuated::Punctuated,
    spanned::Spanned,
    visit_mut::VisitMut,
};

use crate::{
    body::{Captures, Kernel, Translator},
    groups::MakeGroupsVisible,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Single,
    For,
    Reduce,
    Scan,
}

impl Pattern {
    fn usage(self) -> &'static str {
        match self {
            Self::Single => "expected `single!(space, views.., |writers..| ..)`",
            Self::For => "expected `parallel_for!(space, range, modes.., |index, items..| ..)`",
            Self::Reduce => {
                "expected `parallel_reduce!(space, range, modes.., reducer, |index, items..| value)`"
            }
            Self::Scan => {
                "expected `parallel_scan!(space, range, modes.., reducer, |index| value, \
                 |index, items.., prefix| ..)`"
            }
        }
    }
}

struct Argument {
    value: Expr,
    target: Option<Expr>,
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut value = input.parse()?;
        let mut target = input.parse::<Option<Token![=>]>>()?.map(|_| input.parse()).transpose()?;
        [&mut value]
            .into_iter()
            .chain(&mut target)
            .for_each(|part| MakeGroupsVisible.visit_expr_mut(part));
        Ok(Self { value, target })
    }
}

struct Launch {
    label: Option<Lit>,
    space: Expr,
    range: Expr,
    modes: Vec<Expr>,
    reducer: Option<Argument>,
    closures: Vec<ExprClosure>,
}

fn parse(pattern: Pattern, input: TokenStream) -> Result<Launch> {
    let usage = |span| Error::new(span, pattern.usage());
    let arguments = Punctuated::<Argument, Token![,]>::parse_terminated.parse2(input)?;
    let mut arguments: Vec<_> = arguments.into_iter().collect();
    let mut pop = || arguments.pop().ok_or_else(|| usage(Span::call_site()));

    let mut closures = Vec::new();
    for _ in 0..if pattern == Pattern::Scan { 2 } else { 1 } {
        match pop()?.value {
            Expr::Closure(closure) => closures.insert(0, closure),
            other => return Err(usage(other.span())),
        }
    }
    let reducer = matches!(pattern, Pattern::Reduce | Pattern::Scan).then(pop).transpose()?;

    if let Some(target) = arguments.iter().find_map(|argument| argument.target.as_ref()) {
        return Err(Error::new(target.span(), "`=> view` goes after the reducer"));
    }
    let mut rest = arguments.into_iter().map(|argument| argument.value).peekable();
    let label = match rest.peek() {
        Some(Expr::Lit(ExprLit { lit: label @ Lit::Str(_), .. })) => Some(label.clone()),
        _ => None,
    };
    let mut rest = rest.skip(label.iter().count());
    let space = rest.next().ok_or_else(|| usage(Span::call_site()))?;
    if pattern == Pattern::Single {
        let modes: Vec<_> =
            rest.map(|view| parse_quote!(::sokko::__private::whole(#view))).collect();
        if closures[0].inputs.len() != modes.len() {
            return Err(usage(closures[0].inputs_begin.span));
        }
        closures[0].inputs.insert(0, parse_quote!(_));
        return Ok(Launch { label, space, range: parse_quote!(0..1), modes, reducer, closures });
    }
    let range = rest.next().ok_or_else(|| usage(Span::call_site()))?;
    Ok(Launch { label, space, range, modes: rest.collect(), reducer, closures })
}

pub fn expand(pattern: Pattern, input: TokenStream) -> Result<TokenStream> {
    let Launch { label, space, range, modes, reducer, mut closures } = parse(pattern, input)?;
    let fast_math = take_fast_math(&mut closures)?;

    let mut captures = Captures::default();
    let mut kernels = Vec::new();
    for (position, closure) in closures.into_iter().enumerate() {
        let takes_prefix = position == 1;
        let may_omit_items = pattern == Pattern::Scan && position == 0;
        check_arity(&closure, modes.len(), takes_prefix, may_omit_items)?;
        kernels.push(Translator::kernel(&mut captures).translate(
            closure,
            modes.len(),
            takes_prefix,
        )?);
    }

    let overwritten = (0..modes.len()).filter(|&mode| Kernel::overwrite(&kernels, mode));
    let sees_index = kernels.iter().any(|kernel| kernel.sees_index);
    let (hoisted, elementwise) = (captures.hoisted(modes.len()), captures.elementwise(modes.len()));
    let label = label.map_or_else(|| quote!(None), |label| quote!(Some(#label)));
    let site = quote! {{
        use ::core::option::Option::{None, Some};
        static SITE: ::sokko::__private::Site = ::sokko::__private::Site {
            label: #label,
            file: file!(),
            line: line!(),
            hoisted: &[#(#hoisted),*],
            elementwise: &[#(#elementwise),*],
            overwritten: &[#(#overwritten),*],
            sees_index: #sees_index,
            fast_math: #fast_math,
            pace: ::sokko::__private::Pace::unknown(),
        };
        &SITE
    }};

    let arguments = nest(modes.iter().map(ToTokens::to_token_stream).chain(captures.arguments()));
    let bodies = kernels.into_iter().map(|kernel| kernel.closures(&captures));
    let (entry, reduction) = match (pattern, reducer) {
        (Pattern::Scan, Some(Argument { value, target: None })) => ("scan", vec![value]),
        (Pattern::Scan, Some(Argument { value, target: Some(to) })) => {
            ("scan_into", vec![value, to])
        }
        (_, Some(Argument { value, target: None })) => ("reduce", vec![value]),
        (_, Some(Argument { value, target: Some(to) })) => ("reduce_into", vec![value, to]),
        (_, None) => ("for_each", vec![]),
    };
    let entry = format_ident!("{entry}");

    // The user's expressions stay outside the `unsafe` block, which vouches for the site alone.
    let token = Ident::new("site", Span::mixed_site());
    Ok(quote! {
        ::sokko::__private::#entry(
            { let #token = #site; unsafe { ::sokko::__private::Trusted::new(#token) } },
            &(#space),
            #range,
            ::sokko::__private::anchored(&::sokko::__private::anchor(), #arguments),
            #(#reduction,)*
            #(#bodies,)*
        )
    })
}

/// Folds items into `(a, (b, ()))`, the shape in which a launch holds its arguments.
pub fn nest(items: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    items.rfold(quote!(()), |rest, item| quote!((#item, #rest)))
}

fn take_fast_math(closures: &mut [ExprClosure]) -> Result<bool> {
    let attributes: Vec<_> =
        closures.iter_mut().flat_map(|closure| closure.attrs.drain(..)).collect();
    match attributes.iter().find(|attribute| !attribute.path().is_ident("fast_math")) {
        Some(other) => {
            Err(Error::new(other.span(), "the only attribute of a kernel is `#[fast_math]`"))
        }
        None => Ok(!attributes.is_empty()),
    }
}

fn check_arity(
    closure: &ExprClosure,
    modes: usize,
    takes_prefix: bool,
    may_omit: bool,
) -> Result<()> {
    let expected = 1 + modes + usize::from(takes_prefix);
    if closure.inputs.len() == expected || (may_omit && closure.inputs.len() == 1) {
        return Ok(());
    }
    let prefix = if takes_prefix { ", then the prefix" } else { "" };
    // A label in a variable is taken for the space, so the range is taken for a mode.
    let label = if closure.inputs.len() + 1 == expected {
        "; a label must be a string literal"
    } else {
        ""
    };
    let message = format!(
        "this kernel takes {expected} parameter(s): the index, then one for each of the {modes} \
         access mode(s){prefix}{label}"
    );
    Err(Error::new(closure.inputs_begin.span, message))
}
