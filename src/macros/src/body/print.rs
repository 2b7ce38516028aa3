//! `println!` and its kin. The kernel only gathers the arguments, and a closure on the host formats them.

use proc_macro2::Span;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Expr, ExprLit, Ident, Lit, Macro, Result, Token, parse_quote, punctuated::Punctuated,
    spanned::Spanned, visit_mut::VisitMut,
};

use super::{Translated, Translator, line, near, unsupported};
use crate::{groups::MakeGroupsVisible, launch::nest};

pub(super) fn is_print(invocation: &Macro) -> bool {
    let name = &invocation.path.segments.last().expect("a path has a segment").ident;
    ["print", "println", "eprint", "eprintln"].iter().any(|known| name == known)
}

/// The names in `{name}` and in `{:name$}`.
fn names_in(format: &str) -> Vec<String> {
    let is_name =
        |word: &&str| word.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let is_apart = |letter: char| !(letter.is_alphanumeric() || letter == '_');
    let mut names = Vec::new();
    for field in
        format.replace("{{", "").split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
    {
        let (argument, style) = field.split_once(':').unwrap_or((field, ""));
        let counts = style.rsplit('$').skip(1).filter_map(|before| before.rsplit(is_apart).next());
        let counts = counts.map(|count| count.trim_start_matches('0'));
        names
            .extend([argument.trim()].into_iter().chain(counts).filter(is_name).map(str::to_owned));
    }
    names
}

impl Translator<'_> {
    /// Also gives the form that the host runs.
    pub(super) fn print(&mut self, invocation: &Macro) -> Result<(Translated, Expr)> {
        let mut given =
            invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
        given.iter_mut().for_each(|argument| MakeGroupsVisible.visit_expr_mut(argument));
        let mut given = given.into_iter();
        let format = match given.next() {
            Some(Expr::Lit(ExprLit { lit: Lit::Str(format), .. })) => format,
            Some(other) => return unsupported(other.span(), "a format that is no plain string"),
            None => parse_quote!(""),
        };
        let mut arguments = Vec::from_iter(given.map(|argument| match argument {
            Expr::Assign(named) => (Some(*named.left), *named.right),
            value => (None, value),
        }));
        for name in names_in(&format.value()) {
            let is_given = |(known, _): &(_, _)| matches!(known, Some(Expr::Path(known)) if known.path.is_ident(&name));
            if !arguments.iter().any(is_given) {
                let name = Ident::new(&name, format.span());
                arguments.push((Some(parse_quote!(#name)), parse_quote!(#name)));
            }
        }

        let aliases = Vec::from_iter(
            (0..arguments.len())
                .map(|number| format_ident!("printed{number}", span = Span::mixed_site())),
        );
        let passed = arguments.iter().zip(&aliases).map(|((name, _), alias)| {
            let name = name.iter();
            quote!(#(#name =)* #alias)
        });
        let (path, pattern) = (&invocation.path, nest(aliases.iter().map(|alias| quote!(#alias))));
        let printer = quote!(|#pattern| #path!(#format #(, #passed)*));

        let (span, mut values) =
            (path.span(), syn::parse2(nest(arguments.iter().map(|(_, value)| quote!(#value))))?);
        let Translated { tree, witness } = self.expression(&mut values)?;
        let (slot, line) = (self.unasked_slot(span, "Slot"), line(span));
        let fact = self.fact(quote_spanned!(near(span)=> #slot.printer(#printer)));
        let translated = Translated {
            tree: quote!(Expr::Call { name: "print", fact: #fact, arguments: &[#tree], line: #line }),
            witness: quote_spanned!(near(span)=> { #slot.see(#witness); }),
        };
        Ok((translated, parse_quote!(::sokko::__private::print(#values, #printer))))
    }
}
