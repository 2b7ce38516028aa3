//! Refuses a `#[kernel]` trait impl whose method is hidden by an unmarked inherent one. The host
//! would call the inherent method, and a GPU the trait's.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::{GenericParam, ImplItem, ItemImpl, TypeParamBound};

use crate::body::{PRIMITIVES, twin_name};

/// The bounds that `f64` meets, which then stands in for a type parameter.
const PLAIN_BOUNDS: [&str; 10] = [
    "Number",
    "Float",
    "Primitive",
    "Element",
    "Value",
    "Copy",
    "Clone",
    "Default",
    "PartialEq",
    "PartialOrd",
];

pub fn check(block: &ItemImpl) -> Option<TokenStream> {
    let self_ty = &block.self_ty;
    let is_plain = |bound: &TypeParamBound| {
        let spelled = bound.to_token_stream().to_string();
        spelled.rsplit(' ').next().is_some_and(|name| PLAIN_BOUNDS.contains(&name))
    };
    let stand_ins = block.generics.params.iter().map(|parameter| match parameter {
        GenericParam::Type(syn::TypeParam { ident, bounds, .. }) => {
            bounds.iter().all(is_plain).then(|| quote!(type #ident = f64;))
        }
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
            (ty.to_token_stream().to_string() == "usize").then(|| quote!(const #ident: usize = 1;))
        }
        GenericParam::Lifetime(_) => None,
    });
    let stand_ins = stand_ins.collect::<Option<Vec<_>>>()?;
    if block.generics.where_clause.is_some() {
        return None;
    }
    let spelled = self_ty.to_token_stream().to_string();

    // No trait but the decoy is in scope in the module. Its constants have a size, and an inherent
    // function, which is found before them, has none.
    let checks = block.items.iter().filter_map(|item| {
        let ImplItem::Fn(method) = item else { return None };
        let (name, twin) = (&method.sig.ident, twin_name(&method.sig.ident));
        let text = name.to_string();
        let (is_known_to_kernels, remedy) = if PRIMITIVES.contains(&spelled.as_str()) {
            (quote!(::sokko::__private::is_built_in(#spelled, #text)), "give it another name")
        } else {
            (quote!(::core::mem::size_of_val(&<Probed>::#twin) == 0), "mark its impl `#[kernel]` too")
        };
        let message = format!("an inherent `{name}` hides this one from the host; {remedy}");
        let assertion = quote_spanned! {name.span()=>
            ::core::assert!(::core::mem::size_of_val(&<Probed>::#name) != 0 || #is_known_to_kernels, #message)
        };
        Some(quote!(const _: () = {
            trait Decoy { const #name: u8 = 0; const #twin: u8 = 0; }
            impl<T> Decoy for T {}
            #assertion;
        };))
    });

    Some(quote! {
        #[allow(dead_code, non_upper_case_globals, non_local_definitions, unstable_name_collisions, clippy::all, clippy::pedantic)]
        const _: () = {
            #[no_implicit_prelude]
            mod probe {
                pub(in super) trait Names { type Type; }
                pub(in super) struct Key;
                type Probed = <Key as Names>::Type;
                #(#checks)*
            }
            #(#stand_ins)*
            impl probe::Names for probe::Key { type Type = #self_ty; }
        };
    })
}
