//! Turns a launch's closure into two: one that the host runs, and one that describes it.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprClosure, Ident, Pat, PatIdent, Result, ReturnType};

use super::{
    Captures, Translated, Translator, output_slot_name, refuse_conditions, scope::Role, unsupported,
};
use crate::launch::nest;

/// How a kernel uses the item of one access mode.
#[derive(Clone, Copy, PartialEq)]
enum ItemUse {
    Unused,
    Overwritten,
    Other,
}

pub struct Kernel {
    translator: Translator<'static>,
    /// The user's pattern for each of the closure's inputs: index, items, prefix.
    patterns: Vec<Pat>,
    parameters: Vec<Translated>,
    item_uses: Vec<ItemUse>,
    /// Whether it uses its index for anything but subscripts that the launch checks.
    pub sees_index: bool,
    takes_prefix: bool,
    output: ReturnType,
    native: Expr,
    body: Translated,
}

fn input(position: usize) -> Ident {
    format_ident!("input{position}", span = Span::mixed_site())
}

impl Translator<'_> {
    pub fn translate(
        mut self,
        closure: ExprClosure,
        modes: usize,
        takes_prefix: bool,
    ) -> Result<Kernel> {
        if let Some(token) = closure.asyncness {
            return unsupported(token.span, "`async`");
        }
        refuse_conditions(closure.body.to_token_stream())?;
        let mut patterns: Vec<_> = closure.inputs.into_iter().collect();
        patterns.resize(1 + modes + usize::from(takes_prefix), syn::parse_quote!(_));

        let (mut parameters, mut index_variables) = (Vec::new(), 0);
        for (position, pattern) in patterns.iter().enumerate() {
            parameters.push(self.closure_parameter(pattern, &input(position))?);
            if position == 0 {
                index_variables = self.scopes.variables.len();
            }
        }

        // The parameters become `let`s, in which rustc would let one hide another.
        let mut names = self.scopes.variables.iter().map(|variable| &variable.name).enumerate();
        if let Some((_, name)) =
            names.find(|&(variable, name)| self.scopes.find(name) != Some(variable))
        {
            return unsupported(name.span(), &format!("two parameters called `{name}`"));
        }

        self.assign_role(&patterns[0], Role::WholeIndex);
        if let Pat::Slice(axes) = untyped(&patterns[0])
            && axes
                .elems
                .iter()
                .all(|axis| matches!(axis, Pat::Wild(_)) || plain_name(axis).is_some())
        {
            for (axis, pattern) in axes.elems.iter().enumerate() {
                self.assign_role(pattern, Role::IndexAxis(axis));
            }
        }
        let items: Vec<_> =
            patterns[1..=modes].iter().map(|item| self.assign_role(item, Role::Item)).collect();

        let mut native = *closure.body;
        let body = self.expression(&mut native)?;
        let item_uses = (items.iter().zip(&patterns[1..]))
            .map(|(item, pattern)| match item.map(|item| &self.scopes.variables[item]) {
                Some(item) if item.always_stored && item.stores == item.uses => {
                    ItemUse::Overwritten
                }
                _ if matches!(pattern, Pat::Wild(_)) => ItemUse::Unused,
                _ => ItemUse::Other,
            })
            .collect();

        let index = &self.scopes.variables[..index_variables];
        let sees_index = index.iter().any(|variable| variable.uses > variable.hoisted_uses);

        let Self { scopes, slots, facts, epilogue, .. } = self;
        let translator =
            Translator { scopes, slots, facts, epilogue, ..Translator::function(None) };
        Ok(Kernel {
            translator,
            patterns,
            parameters,
            item_uses,
            sees_index,
            takes_prefix,
            output: closure.output,
            native,
            body,
        })
    }

    pub(super) fn assign_role(&mut self, pattern: &Pat, role: Role) -> Option<usize> {
        let variable = self.scopes.find(plain_name(pattern)?)?;
        self.scopes.variables[variable].role = role;
        Some(variable)
    }
}

impl Kernel {
    /// Whether every index stores to this mode's item and nothing reads it.
    pub fn overwrite(kernels: &[Self], mode: usize) -> bool {
        let (last, earlier) = kernels.split_last().expect("a launch has a closure");
        last.item_uses[mode] == ItemUse::Overwritten
            && earlier.iter().all(|kernel| kernel.item_uses[mode] == ItemUse::Unused)
    }

    pub fn closures(self, captures: &Captures) -> TokenStream {
        let Self {
            mut translator,
            patterns,
            mut parameters,
            item_uses,
            takes_prefix,
            output,
            native,
            body,
            ..
        } = self;
        let inputs: Vec<_> = (0..patterns.len()).map(input).collect();
        let aliases = captures.list.iter().map(|capture| &capture.alias);
        let items =
            nest(inputs[1..=item_uses.len()].iter().chain(aliases).map(ToTokens::to_token_stream));
        let index = &inputs[0];
        let prefix = inputs.last().filter(|_| takes_prefix).into_iter();
        let signature = quote!(#index, #items #(, #prefix)*);

        // Captures are the last parameters, so the tree finds them by counting from the first.
        for capture in &captures.list {
            let (slot, fact) = translator.slot(capture.name.span(), "Slot", "ty");
            let (variable, alias) =
                (translator.scopes.unnamed(&capture.name, false), &capture.alias);
            let tree = quote!((Pattern::Captured(#variable), #fact));
            parameters.push(Translated { tree, witness: quote!(#slot.see(#alias);) });
        }
        let given = Ident::new("given", Span::mixed_site());
        let annotation = match &output {
            ReturnType::Type(_, ty) => {
                let slot = output_slot_name();
                quote!(let _: #ty = #slot.get();)
            }
            ReturnType::Default => quote!(),
        };
        let first = &mut parameters[0].witness;
        *first = quote!(let (#signature) = #given.inputs(); #annotation #first);
        let description = translator.description("body", quote!(#given.output()), parameters, body);

        // A block's statements join the closure's own, or rustc would warn of needless braces.
        let native = match native {
            Expr::Block(block) if block.label.is_none() => {
                let statements = block.block.stmts;
                quote!(#(#statements)*)
            }
            other => other.into_token_stream(),
        };
        quote! {
            #[inline(always)]
            #[allow(clippy::needless_range_loop, reason = "a kernel has no iterators")]
            |#signature| #output { #(let #patterns = #inputs;)* #native },
            |#given| #description
        }
    }
}

pub(super) fn untyped(pattern: &Pat) -> &Pat {
    match pattern {
        Pat::Type(typed) => &typed.pat,
        other => other,
    }
}

/// The name of a pattern that binds its whole value, immutably.
fn plain_name(pattern: &Pat) -> Option<&Ident> {
    match untyped(pattern) {
        Pat::Ident(PatIdent { by_ref: None, mutability: None, subpat: None, ident, .. }) => {
            Some(ident)
        }
        _ => None,
    }
}
