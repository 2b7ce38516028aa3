//! Patterns.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Lit, Pat, PatIdent, RangeLimits, Result, spanned::Spanned};

use super::{
    Translated, Translator, is_capitalised, member_name, near, unparenthesise, unsupported, unzip,
};

/// What the parts of one pattern share.
#[derive(Clone, Copy)]
struct Context {
    /// Where its bindings start in the scope, so that alternatives bind the same variables.
    mark: usize,
    /// If not, a capitalised name is a binding too.
    refutable: bool,
}

impl Translator<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pat) -> Result<Translated> {
        self.subpattern(pattern, Context { mark: self.scopes.mark(), refutable: true })
    }

    pub(super) fn irrefutable_pattern(&mut self, pattern: &Pat) -> Result<Translated> {
        self.subpattern(pattern, Context { mark: self.scopes.mark(), refutable: false })
    }

    fn subpatterns<'p>(
        &mut self,
        patterns: impl IntoIterator<Item = &'p Pat>,
        context: Context,
    ) -> Result<(Vec<TokenStream>, Vec<TokenStream>)> {
        let translated = patterns.into_iter().map(|pattern| self.subpattern(pattern, context));
        Ok(unzip(translated.collect::<Result<_>>()?))
    }

    fn subpattern(&mut self, pattern: &Pat, context: Context) -> Result<Translated> {
        let unchanged = |tree| Ok(Translated { tree, witness: pattern.to_token_stream() });
        let (tree, witness) = match pattern {
            Pat::Wild(_) => return unchanged(quote!(Pattern::Any)),
            Pat::Rest(_) => return unchanged(quote!(Pattern::Rest)),
            Pat::Ident(name) if name.ident == "None" => return unchanged(quote!(Pattern::None)),
            Pat::Path(path)
                if path.path.segments.last().is_some_and(|last| last.ident == "None") =>
            {
                return unchanged(quote!(Pattern::None));
            }
            Pat::Ident(name) if !(context.refutable && is_constant(name)) => {
                return self.named(name, context);
            }
            Pat::Ident(_) | Pat::Path(_) | Pat::Lit(_) => {
                let value = self.bound(&syn::parse2(pattern.to_token_stream())?)?;
                return unchanged(quote!(Pattern::Equal(#value)));
            }
            Pat::Range(range) => {
                let mut end = |bound: &Option<Box<Expr>>| match bound {
                    Some(bound) => self.bound(bound).map(|bound| quote!(Some(#bound))),
                    None => Ok(quote!(None)),
                };
                let (start, end) = (end(&range.start)?, end(&range.end)?);
                let inclusive = matches!(range.limits, RangeLimits::Closed(_));
                return unchanged(
                    quote!(Pattern::Range { start: #start, end: #end, inclusive: #inclusive }),
                );
            }
            Pat::Paren(inner) => {
                let Translated { tree, witness } = self.subpattern(&inner.pat, context)?;
                (tree, quote!((#witness)))
            }
            Pat::Reference(reference) => {
                let (mutability, Translated { tree, witness }) =
                    (reference.mutability, self.subpattern(&reference.pat, context)?);
                (quote!(Pattern::Deref(&#tree)), quote!(&#mutability (#witness)))
            }
            Pat::Or(alternatives) => {
                let (trees, witnesses) = self.subpatterns(&alternatives.cases, context)?;
                (quote!(Pattern::Either(&[#(#trees),*])), quote!((#(#witnesses)|*)))
            }
            Pat::Tuple(tuple) => {
                let (trees, witnesses) = self.subpatterns(&tuple.elems, context)?;
                (quote!(Pattern::Parts(&[#(#trees),*])), quote!((#(#witnesses,)*)))
            }
            Pat::Slice(array) => {
                let (trees, witnesses) = self.subpatterns(&array.elems, context)?;
                (quote!(Pattern::Parts(&[#(#trees),*])), quote!([#(#witnesses),*]))
            }
            Pat::TupleStruct(record) => {
                let (path, (trees, witnesses)) =
                    (&record.path, self.subpatterns(&record.elems, context)?);
                let tree = match &trees[..] {
                    [only] if path.segments.last().is_some_and(|last| last.ident == "Some") => {
                        quote!(Pattern::Some(&#only))
                    }
                    _ => quote!(Pattern::Parts(&[#(#trees),*])),
                };
                (tree, quote!(#path(#(#witnesses),*)))
            }
            Pat::Struct(record) => {
                let (trees, witnesses) =
                    self.subpatterns(record.fields.iter().map(|field| &*field.pat), context)?;
                let members = record.fields.iter().map(|field| &field.member);
                let (names, path, rest) =
                    (members.clone().map(member_name), &record.path, &record.rest);
                (
                    quote!(Pattern::Fields(&[#((#names, #trees)),*])),
                    quote!(#path { #(#members: #witnesses,)* #rest }),
                )
            }
            other => return unsupported(other.span(), "this kind of pattern"),
        };
        Ok(Translated { tree, witness })
    }

    fn named(&mut self, binding: &PatIdent, context: Context) -> Result<Translated> {
        let PatIdent { by_ref, mutability, ident, subpat, .. } = binding;
        let Translated { tree, witness } = match subpat {
            Some((_, inner)) if matches!(**inner, Pat::Rest(_)) => {
                return unsupported(ident.span(), "a binding of `..`");
            }
            Some((_, inner)) => self.subpattern(inner, context)?,
            None => Translated { tree: quote!(Pattern::Any), witness: quote!(_) },
        };
        let known = self.scopes.find_since(context.mark, ident);
        let variable = known.unwrap_or_else(|| self.scopes.declare(ident, mutability.is_some()));
        self.scopes.mention(ident);

        // With `@`, a constant of this name is an error instead of a comparison.
        let is_ref = by_ref.is_some();
        Ok(Translated {
            tree: quote!(Pattern::Bind { variable: #variable, by_ref: #is_ref, inner: &#tree }),
            witness: quote!(#by_ref #mutability #ident @ #witness),
        })
    }

    /// A literal has no type of its own in a pattern, so it travels as text.
    fn bound(&mut self, value: &Expr) -> Result<TokenStream> {
        let (sign, magnitude) = match unparenthesise(value) {
            Expr::Unary(negation) => ("-", unparenthesise(&negation.expr)),
            other => ("", other),
        };
        let digits = match magnitude {
            Expr::Lit(literal) => match &literal.lit {
                Lit::Int(number) => number.base10_digits().to_owned(),
                Lit::Float(number) => number.base10_digits().to_owned(),
                Lit::Byte(byte) => byte.value().to_string(),
                Lit::Bool(truth) => u8::from(truth.value).to_string(),
                other => return unsupported(other.span(), "strings or characters"),
            },
            constant => {
                let fact = self.fact(quote_spanned!(near(constant.span())=> ::sokko::__private::compared_with(const { #constant })));
                return Ok(quote!(Bound::Constant(#fact)));
            }
        };
        let text = format!("{sign}{digits}");
        Ok(quote!(Bound::Literal(#text)))
    }
}

fn is_constant(name: &PatIdent) -> bool {
    name.by_ref.is_none()
        && name.mutability.is_none()
        && name.subpat.is_none()
        && is_capitalised(&name.ident)
}

pub(super) fn has_binding_alternatives(pattern: &Pat) -> bool {
    binds(pattern, false)
}

fn binds(pattern: &Pat, in_alternative: bool) -> bool {
    match pattern {
        Pat::Ident(name) => {
            (in_alternative && !is_constant(name))
                || name.subpat.as_ref().is_some_and(|(_, inner)| binds(inner, in_alternative))
        }
        Pat::Or(alternatives) => alternatives.cases.iter().any(|part| binds(part, true)),
        Pat::Paren(inner) => binds(&inner.pat, in_alternative),
        Pat::Reference(inner) => binds(&inner.pat, in_alternative),
        Pat::Tuple(tuple) => tuple.elems.iter().any(|part| binds(part, in_alternative)),
        Pat::Slice(array) => array.elems.iter().any(|part| binds(part, in_alternative)),
        Pat::TupleStruct(record) => record.elems.iter().any(|part| binds(part, in_alternative)),
        Pat::Struct(record) => record.fields.iter().any(|field| binds(&field.pat, in_alternative)),
        _ => false,
    }
}
