//! Translates a body into the two things that a GPU needs.
//!
//! The *tree* is the body's syntax as static data. The *witness* is a copy of the body that stands
//! after a `return`, with its values passed through slots. rustc infers its types but neither
//! borrow-checks nor compiles it, so each slot, asked before that `return`, tells a *fact*: a type,
//! a constant or a callee. The tree refers to facts by number.

mod assertion;
mod call;
mod capture;
mod closure;
mod control;
mod corners;
mod expression;
mod hoist;
mod lambda;
mod pattern;
mod print;
mod scope;

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{Block, Error, Expr, Ident, Member, Pat, Result, Type, ext::IdentExt, spanned::Spanned};

pub use call::PRIMITIVES;
pub use capture::Captures;
pub use closure::Kernel;
use scope::Scopes;

/// A piece of a body in both forms.
struct Translated {
    tree: TokenStream,
    witness: TokenStream,
}

fn unzip(pieces: Vec<Translated>) -> (Vec<TokenStream>, Vec<TokenStream>) {
    pieces.into_iter().map(|piece| (piece.tree, piece.witness)).unzip()
}

/// The tree of a part that may be absent, and its witness.
fn optional(piece: Option<Translated>) -> (TokenStream, Option<TokenStream>) {
    match piece {
        Some(Translated { tree, witness }) => (quote!(Some(&#tree)), Some(witness)),
        None => (quote!(None), None),
    }
}

pub struct Parameter {
    pub pattern: Pat,
    pub ty: Type,
}

pub struct Translator<'a> {
    /// `None` in a function, where a free name can only be a constant.
    captures: Option<&'a mut Captures>,
    /// The free function being translated, which must not call itself.
    own_name: Option<Ident>,
    scopes: Scopes,
    /// The slot of what `return` gives here.
    output: Ident,
    slots: Vec<TokenStream>,
    facts: Vec<TokenStream>,
    /// Follows the witness, for questions that need its types to be settled.
    epilogue: Vec<TokenStream>,
    /// How many expressions enclose the current one.
    depth: usize,
    /// How many branches or loops enclose the current expression.
    branch_depth: usize,
    may_have_returned: bool,
    is_in_hoisted_subscript: bool,
    corners: Option<corners::Corners>,
}

impl<'a> Translator<'a> {
    pub fn function(own_name: Option<Ident>) -> Self {
        Self {
            captures: None,
            own_name,
            scopes: Scopes::default(),
            output: output_slot_name(),
            slots: Vec::new(),
            facts: Vec::new(),
            epilogue: Vec::new(),
            depth: 0,
            branch_depth: 0,
            may_have_returned: false,
            is_in_hoisted_subscript: false,
            corners: None,
        }
    }

    pub fn kernel(captures: &'a mut Captures) -> Self {
        Self { captures: Some(captures), ..Self::function(None) }
    }

    pub fn describe_function(
        mut self,
        name: &Ident,
        parameters: Vec<Parameter>,
        output: &Type,
        body: &mut Block,
    ) -> Result<TokenStream> {
        refuse_conditions(body.to_token_stream())?;
        let mut bound = Vec::new();
        for Parameter { pattern, ty } in parameters {
            bound.push(self.parameter(&pattern, quote!(::sokko::__private::conjure::<#ty>()))?);
        }
        let body = self.block(body, None)?;
        let output =
            quote_spanned!(near(output.span())=> ::sokko::__private::Slot::<#output>::new());
        Ok(self.description(&name.unraw().to_string(), output, bound, body))
    }

    fn parameter(&mut self, pattern: &Pat, source: TokenStream) -> Result<Translated> {
        let (slot, fact) = self.slot(pattern.span(), "Slot", "ty");
        let Translated { tree, witness } = self.irrefutable_pattern(pattern)?;
        Ok(Translated {
            tree: quote!((#tree, #fact)),
            witness: quote!(let #witness = #slot.see(#source);),
        })
    }

    /// The block that evaluates to this body's `Function`.
    fn description(
        self,
        name: &str,
        output_slot: TokenStream,
        parameters: Vec<Translated>,
        body: Translated,
    ) -> TokenStream {
        let Self { slots, facts, epilogue, scopes, .. } = self;
        let (parameter_trees, parameter_witnesses) = unzip(parameters);
        let Translated { tree, witness } = body;
        let (output, locals, hygiene) =
            (output_slot_name(), scopes.locals(), scopes.hygiene_check());
        let output_ty = quote_spanned!(output_slot.span()=> #output.returned());

        quote! {{
            #[allow(unused, unreachable_code, non_snake_case, irrefutable_let_patterns, clippy::all, clippy::pedantic)]
            {
                use ::sokko::__private::methods::*;
                let #output = #output_slot;
                #(#slots)*
                return ::sokko::__private::Function {
                    syntax: {
                        use ::sokko::__private::tree::*;
                        use ::core::option::Option::{None, Some};
                        &Syntax {
                            name: #name,
                            file: file!(),
                            locals: &[#(#locals),*],
                            parameters: &[#(#parameter_trees),*],
                            body: #tree,
                        }
                    },
                    output: #output_ty,
                    facts: {
                        let mut __facts = ::std::vec::Vec::new();
                        #(::sokko::__private::note(&mut __facts, #facts);)*
                        __facts
                    },
                    increment: |byte| byte + 1,
                    debug_assertions: cfg!(debug_assertions),
                };
                #hygiene
                #(#parameter_witnesses)*
                #output.see(#witness);
                #(#epilogue)*
                ::sokko::__private::conjure()
            }
        }}
    }

    /// Declares a slot of the given kind, and the fact that its method `question` tells.
    fn slot(&mut self, span: Span, kind: &str, question: &str) -> (Ident, usize) {
        let slot = self.unasked_slot(span, kind);
        let question = Ident::new(question, near(span));
        let fact = self.fact(quote_spanned!(near(span)=> #slot.#question()));
        (slot, fact)
    }

    fn unasked_slot(&mut self, span: Span, kind: &str) -> Ident {
        let slot =
            format_ident!("slot{}", self.slots.len(), span = Span::mixed_site().located_at(span));
        let kind = Ident::new(kind, near(span));
        self.slots.push(quote_spanned!(near(span)=> let #slot = ::sokko::__private::#kind::new();));
        slot
    }

    fn fact(&mut self, fact: TokenStream) -> usize {
        self.facts.push(fact);
        self.facts.len() - 1
    }

    /// Translates code that not every index is sure to reach.
    fn branch<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.branch_depth += 1;
        let result = translate(self);
        self.branch_depth -= 1;
        result
    }

    fn note_return(&mut self) {
        self.may_have_returned = true;
        self.corners.iter_mut().for_each(|corners| corners.may_have_returned = true);
    }

    fn is_always_reached(&self) -> bool {
        self.branch_depth == 0 && !self.may_have_returned
    }

    /// Translates code whose bindings end with it.
    fn scoped<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mark = self.scopes.mark();
        let result = translate(self);
        self.scopes.leave(mark);
        result
    }
}

fn output_slot_name() -> Ident {
    Ident::new("output", Span::mixed_site())
}

/// What a witness calls `self`, which cannot be bound by `let`.
pub fn self_alias() -> Ident {
    Ident::new("__self", Span::mixed_site())
}

pub fn twin_name(name: &Ident) -> Ident {
    format_ident!("__kernel_{}", name.unraw(), span = name.span())
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name.unraw().to_string(),
        Member::Unnamed(position) => position.index.to_string(),
    }
}

fn unparenthesise(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => unparenthesise(&inner.expr),
        other => other,
    }
}

/// Points errors at the user's code, while lints still see generated code.
fn near(span: Span) -> Span {
    Span::call_site().located_at(span)
}

fn line(span: Span) -> u32 {
    span.unwrap().line() as u32
}

fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

fn unsupported<T>(span: Span, what: &str) -> Result<T> {
    Err(Error::new(span, format!("a kernel cannot use {what}")))
}

/// A macro sees code before `#[cfg]` removes it, so a GPU would run what the host leaves out.
fn refuse_conditions(body: TokenStream) -> Result<()> {
    let mut follows_hash = false;
    for token in body {
        if let TokenTree::Group(group) = &token {
            let first = group.stream().into_iter().next();
            if follows_hash && first.is_some_and(|first| first.to_string().starts_with("cfg")) {
                return unsupported(group.span(), "`#[cfg]` in its body; test a constant");
            }
            refuse_conditions(group.stream())?;
        }
        follows_hash = matches!(token, TokenTree::Punct(mark) if mark.as_char() == '#');
    }
    Ok(())
}
