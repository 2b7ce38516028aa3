//! Finds what a kernel captures: as for a closure, the longest path of fields from a free name.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Error, Expr, Ident, Result, UnOp, ext::IdentExt, parse_quote, spanned::Spanned};

use super::{
    Translated, Translator, hoist::Hoisted, is_capitalised, member_name, near, unparenthesise,
};

pub(super) struct Capture {
    place: Expr,
    /// The variable that the place starts from.
    root: Ident,
    /// What the rewritten body calls it.
    pub alias: Ident,
    /// What the generated source calls it.
    pub name: Ident,
    uses: usize,
    /// The uses that are reads at the launch's own index.
    pub own_reads: usize,
}

/// Shared by the closures of one launch.
#[derive(Default)]
pub struct Captures {
    pub(super) list: Vec<Capture>,
    pub(super) hoisted: Vec<Hoisted>,
}

impl Captures {
    pub fn arguments(&self) -> impl DoubleEndedIterator<Item = TokenStream> {
        self.list.iter().map(|Capture { place, .. }| {
            quote_spanned!(near(place.span())=> ::sokko::__private::capture(&#place))
        })
    }

    /// Each once.
    pub fn variables(&self) -> Vec<&Ident> {
        let mut variables: Vec<_> = self.list.iter().map(|capture| &capture.root).collect();
        variables.sort();
        variables.dedup();
        variables
    }

    pub fn hoisted(&self, first_operand: usize) -> impl Iterator<Item = TokenStream> {
        self.hoisted.iter().map(move |hoisted| hoisted.tokens(first_operand))
    }

    /// The captures that are used for nothing but reads at the launch's own index.
    pub fn elementwise(&self, first_operand: usize) -> impl Iterator<Item = usize> {
        let numbered = self.list.iter().zip(first_operand..);
        numbered
            .filter(|(capture, _)| capture.uses == capture.own_reads)
            .map(|(_, operand)| operand)
    }

    fn intern(&mut self, place: &Expr, root: &Ident) -> usize {
        let spelling = |place: &Expr| place.to_token_stream().to_string();
        if let Some(known) =
            self.list.iter().position(|capture| spelling(&capture.place) == spelling(place))
        {
            return known;
        }
        let name = match unparenthesise(place) {
            Expr::Field(field) => format_ident!("{}_{}", root.unraw(), member_name(&field.member)),
            _ => root.clone(),
        };
        let alias = format_ident!("capture{}", self.list.len(), span = Span::mixed_site());
        self.list.push(Capture {
            place: place.clone(),
            root: root.clone(),
            alias,
            name,
            uses: 0,
            own_reads: 0,
        });
        self.list.len() - 1
    }
}

impl Translator<'_> {
    /// The free variable at the root of a path of fields and dereferences.
    fn free_root<'e>(&self, place: &'e Expr) -> Option<&'e Ident> {
        match unparenthesise(place) {
            Expr::Field(field) => self.free_root(&field.base),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.free_root(&unary.expr),
            Expr::Path(path) if path.qself.is_none() && self.captures.is_some() => {
                let name = path.path.get_ident()?;
                (!is_capitalised(name) && self.scopes.find(name).is_none()).then_some(name)
            }
            _ => None,
        }
    }

    /// If `place` is captured, replaces it with its alias and returns its number too.
    pub(super) fn capture(&mut self, place: &mut Expr) -> Option<(usize, Translated)> {
        let root = self.free_root(place)?.clone();
        if root != "self" {
            self.scopes.mention(&root);
        }
        let captures = self.captures.as_mut()?;
        let number = captures.intern(place, &root);
        captures.list[number].uses += 1;
        let mut alias = captures.list[number].alias.clone();
        alias.set_span(alias.span().located_at(place.span()));
        *place = parse_quote!(#alias);
        Some((
            number,
            Translated { tree: quote!(Expr::Captured(#number)), witness: quote!(#alias) },
        ))
    }

    pub(super) fn refuse_write_to_capture(&self, place: &Expr) -> Result<()> {
        match (self.free_root(place), unparenthesise(place)) {
            (Some(name), _) => {
                let message = format!(
                    "a kernel cannot write to `{name}`, which every index shares; pass a view \
                     through an access mode such as `each(&mut view)`, or use `parallel_reduce!`"
                );
                Err(Error::new(name.span(), message))
            }
            (None, Expr::Index(index)) => self.refuse_write_to_capture(&index.expr),
            (None, Expr::Field(field)) => self.refuse_write_to_capture(&field.base),
            _ => Ok(()),
        }
    }
}
