//! `#[kernel]`: gives each function a hidden twin whose return type carries its description.
//!
//! A witness calls the twin where the real body calls the function, so rustc resolves paths,
//! generics and traits for the GPU exactly as it does for the host.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Block, Error, FnArg, Ident, ImplItem, Item, ItemFn, ItemImpl, ItemTrait, Meta, Pat,
    ReceiverKind, Result, ReturnType, Signature, TraitItem, Type, parse_quote, spanned::Spanned,
    visit_mut::VisitMut,
};

use crate::{
    body::{Parameter, Translator, self_alias, twin_name},
    groups::MakeGroupsVisible,
    shadowing::{Probe, provided_methods},
};

/// The traits of `sokko::ops`.
const OPERATORS: [&str; 23] = [
    "Add",
    "Sub",
    "Mul",
    "Div",
    "Rem",
    "BitAnd",
    "BitOr",
    "BitXor",
    "Shl",
    "Shr",
    "Neg",
    "Not",
    "AddAssign",
    "SubAssign",
    "MulAssign",
    "DivAssign",
    "RemAssign",
    "BitAndAssign",
    "BitOrAssign",
    "BitXorAssign",
    "ShlAssign",
    "ShrAssign",
    "PartialEq",
];

pub fn expand(item: TokenStream) -> Result<TokenStream> {
    let mut item = syn::parse2(item)?;
    MakeGroupsVisible.visit_item_mut(&mut item);
    match item {
        Item::Fn(function) => free_function(function),
        Item::Impl(block) => match operator_of(&block) {
            Some(operator) => operator_impl(block, operator),
            None => method_impl(block),
        },
        Item::Trait(definition) => trait_definition(definition),
        other => {
            Err(Error::new(other.span(), "`#[kernel]` goes on a function, an impl or a trait"))
        }
    }
}

/// Turns a trait that lists built-in methods into their twins. A constant of its name lists them.
/// `#[defined_by(Type)]` on a method replaces `Intrinsic`.
pub fn intrinsics(mut definition: ItemTrait) -> TokenStream {
    let mut names = Vec::new();
    for item in &mut definition.items {
        if let TraitItem::Fn(method) = item
            && method.default.is_none()
        {
            names.push(method.sig.ident.to_string());
            let definition =
                match method.attrs.pop_if(|attribute| attribute.path().is_ident("defined_by")) {
                    Some(Attribute { meta: Meta::List(list), .. }) => list.tokens,
                    _ => quote!(::sokko::__private::Intrinsic),
                };
            method.sig = twin_signature(&method.sig, definition);
            method.default = Some(parse_quote!({ ::sokko::__private::conjure() }));
        }
    }
    let name = &definition.ident;
    quote! {
        #definition
        #[doc(hidden)]
        #[allow(non_upper_case_globals)]
        pub const #name: &[&str] = &[#(#names),*];
    }
}

/// Turns an impl of a trait that does not exist into that trait and its impl, with only the twins of the
/// methods. They stand for the inherent methods of another crate's type, which the host calls.
pub fn twins(mut block: ItemImpl) -> Result<TokenStream> {
    let mut signatures = Vec::new();
    for item in &mut block.items {
        let ImplItem::Fn(method) = item else { continue };
        let twin = twin(&mut method.attrs, &method.sig, Some(&mut method.block), false)?;
        let attributes = twin_attributes(&[]);
        signatures.push(twin.signature.clone());
        *item = ImplItem::Verbatim(quote!(#attributes #twin));
    }
    let name = &block.trait_.as_ref().expect("it names the trait").0;
    Ok(quote!(pub trait #name { #(#signatures;)* } #block))
}

fn free_function(mut function: ItemFn) -> Result<TokenStream> {
    let (name, visibility) = (function.sig.ident.clone(), function.vis.clone());
    let mut twin = twin(&mut function.attrs, &function.sig, Some(&mut function.block), true)?;
    twin.signature.ident = twin_name(&parse_quote!(call));

    // A type of the function's name, so that one `use` imports both.
    Ok(quote! {
        #function

        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility enum #name {}

        impl #name {
            #[allow(dead_code, clippy::all, clippy::pedantic)]
            #visibility #twin
        }
    })
}

fn method_impl(mut block: ItemImpl) -> Result<TokenStream> {
    let (mut probe, mut twins) = (Probe::of(&block)?, Vec::new());
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item {
            let mut twin = twin(&mut method.attrs, &method.sig, Some(&mut method.block), false)?;
            twin.check = probe.as_mut().and_then(|probe| probe.list(&method.sig));
            let (attributes, visibility) = (twin_attributes(&method.attrs), &method.vis);
            twins.push(ImplItem::Verbatim(quote!(#attributes #visibility #twin)));
        }
    }
    let (inside, beside) = probe.map(Probe::finish).unzip();
    twins.extend(inside.map(|inside| {
        ImplItem::Verbatim(quote!(const IMPL_NEEDS_THE_KERNEL_ATTRIBUTE: () = { #inside };))
    }));
    block.items.extend(twins);
    Ok(quote!(#block #beside))
}

fn trait_definition(mut definition: ItemTrait) -> Result<TokenStream> {
    let provided = provided_methods(&definition);
    // Without this, an unmarked impl could override a provided method for the host alone.
    let mut twins = vec![parse_quote!(
        #[doc(hidden)]
        const IMPL_NEEDS_THE_KERNEL_ATTRIBUTE: ();
    )];
    for item in &mut definition.items {
        if let TraitItem::Fn(method) = item {
            let twin = twin(&mut method.attrs, &method.sig, method.default.as_mut(), false)?;
            let attributes = twin_attributes(&method.attrs);
            twins.push(TraitItem::Verbatim(quote!(#attributes #twin)));
        }
    }
    definition.items.extend(twins);
    definition.supertraits.push(parse_quote!(::sokko::Value));
    Ok(quote!(#definition #provided))
}

fn operator_of(block: &ItemImpl) -> Option<syn::PathSegment> {
    let last = block.trait_.as_ref()?.0.segments.last()?;
    OPERATORS.iter().any(|name| last.ident == name).then(|| last.clone())
}

/// A standard trait takes no twins, so its description goes into the subtrait in `sokko::ops`.
fn operator_impl(mut block: ItemImpl, operator: syn::PathSegment) -> Result<TokenStream> {
    let mut methods = block.items.iter_mut().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    });
    let (Some(method), None) = (methods.next(), methods.next()) else {
        return Err(Error::new(
            operator.span(),
            "a `#[kernel]` operator defines exactly one method",
        ));
    };
    inline(&mut method.attrs);
    let describe = describe(&method.sig, &mut method.block, false)?;

    let (parameters, _, clause) = block.generics.split_for_impl();
    let self_ty = &block.self_ty;
    Ok(quote! {
        #block

        impl #parameters ::sokko::ops::#operator for #self_ty #clause {
            fn callee() -> ::sokko::__private::Callee {
                ::sokko::__private::Callee::Function(|| #describe)
            }
        }
    })
}

struct Twin {
    signature: Signature,
    describe: Option<TokenStream>,
    check: Option<TokenStream>,
}

impl ToTokens for Twin {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { signature, check, .. } = self;
        tokens.extend(match &self.describe {
            Some(describe) => {
                quote!(#signature { #check ::sokko::__private::Call::defined(::sokko::__private::Slot::<Self>::new(), || #describe) })
            }
            None => quote!(#signature;),
        });
    }
}

fn twin(
    attributes: &mut Vec<Attribute>,
    signature: &Signature,
    body: Option<&mut Block>,
    is_free: bool,
) -> Result<Twin> {
    let describe = body.map(|body| describe(signature, body, is_free)).transpose()?;
    if describe.is_some() {
        inline(attributes);
    }
    Ok(Twin {
        signature: twin_signature(signature, quote!(impl ::sokko::__private::Define)),
        describe,
        check: None,
    })
}

fn twin_attributes(original: &[Attribute]) -> TokenStream {
    let conditions = original.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)* #[doc(hidden)] #[allow(dead_code, clippy::all, clippy::pedantic)])
}

/// Only inlined code takes on the instruction set that the calling loop picked at run time.
fn inline(attributes: &mut Vec<Attribute>) {
    // A kernel has no iterators.
    attributes.push(parse_quote!(#[allow(clippy::needless_range_loop)]));
    if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
        attributes.push(parse_quote!(#[inline(always)]));
    }
}

fn twin_signature(signature: &Signature, definition: TokenStream) -> Signature {
    let mut twin = signature.clone();
    let output = output_type(signature);
    twin.ident = twin_name(&signature.ident);
    twin.constness = None;
    twin.output = parse_quote!(-> ::sokko::__private::Call<#output, #definition>);
    for input in &mut twin.inputs {
        match input {
            FnArg::Receiver(receiver) => receiver.mutability = None,
            FnArg::Typed(typed) => *typed.pat = parse_quote!(_),
        }
    }
    twin
}

fn output_type(signature: &Signature) -> Type {
    match &signature.output {
        ReturnType::Default => parse_quote!(()),
        ReturnType::Type(_, ty) => (**ty).clone(),
    }
}

fn describe(signature: &Signature, body: &mut Block, is_free: bool) -> Result<TokenStream> {
    if let Some(token) = signature.asyncness {
        return Err(Error::new(token.span, "a kernel function cannot be `async`"));
    }
    let output = output_type(signature);
    if let Type::Reference(_) | Type::ImplTrait(_) = output {
        return Err(Error::new(output.span(), "a kernel function returns a value of a named type"));
    }

    let parameters = signature.inputs.iter().map(parameter).collect::<Result<Vec<_>>>()?;
    let own_name: Option<Ident> = is_free.then(|| signature.ident.clone());
    Translator::function(own_name).describe_function(&signature.ident, parameters, &output, body)
}

fn parameter(input: &FnArg) -> Result<Parameter> {
    let (pattern, ty): (Pat, Type) = match input {
        FnArg::Typed(typed) => ((*typed.pat).clone(), (*typed.ty).clone()),
        FnArg::Receiver(receiver) => {
            let (mutability, alias) = (receiver.mutability, self_alias());
            let ty = match &receiver.kind {
                ReceiverKind::Reference(_, lifetime, mutable) => {
                    parse_quote!(&#lifetime #mutable Self)
                }
                ReceiverKind::Typed(_, ty) => (**ty).clone(),
                _ => parse_quote!(Self),
            };
            (parse_quote!(#mutability #alias), ty)
        }
    };
    if let Type::ImplTrait(_) = ty {
        return Err(Error::new(ty.span(), "a kernel function needs a type parameter here"));
    }
    Ok(Parameter { pattern, ty })
}
