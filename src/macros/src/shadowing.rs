//! Refuses a `#[kernel]` trait impl whose method is hidden by an unmarked inherent one. The host
//! would call the inherent method, and a GPU the trait's.
//!
//! No call can be asked what it resolved to, so each impl looks the names up on its own type.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Error, GenericParam, Generics, Ident, ItemImpl, ItemTrait, Path, PathArguments, Result,
    Signature, TraitItem, Visibility, spanned::Spanned,
};

use crate::body::{PRIMITIVES, twin_name};

/// The bounds that only primitives meet.
const SEALED: [&str; 3] = ["Number", "Float", "Primitive"];

/// A macro of the trait's name, which tells an impl the provided methods that it does not list.
pub fn provided_methods(definition: &ItemTrait) -> TokenStream {
    let provided = definition.items.iter().filter_map(|item| match item {
        TraitItem::Fn(method) if method.default.is_some() => Some(entry(&method.sig)),
        _ => None,
    });
    let (name, visibility) = (&definition.ident, &definition.vis);

    // Exported macros share their crate's root.
    let mut hasher = DefaultHasher::new();
    let place = name.span().unwrap();
    (place.file(), place.line(), definition.to_token_stream().to_string()).hash(&mut hasher);
    let unique = format_ident!("__kernel_trait_{:x}", hasher.finish());
    let export = matches!(visibility, Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)]
        #[allow(unused_macros, non_local_definitions)]
        #export
        macro_rules! #unique {
            ($check:ident) => { #($check!(#provided);)* };
        }
        #[doc(hidden)]
        #[allow(unused_imports)]
        #visibility use #unique as #name;
    }
}

/// A method's name, its twin's, and its own type and const parameters.
fn entry(signature: &Signature) -> TokenStream {
    let (name, own) = (&signature.ident, parameters(&signature.generics));
    let twin = twin_name(name);
    quote!(#name #twin #(#own)*)
}

fn parameters(generics: &Generics) -> Vec<&Ident> {
    let named = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(parameter) => Some(&parameter.ident),
        GenericParam::Const(parameter) => Some(&parameter.ident),
        GenericParam::Lifetime(_) => None,
    });
    named.collect()
}

pub struct Probe {
    trait_path: Path,
    target: Target,
    listed: Vec<Ident>,
}

enum Target {
    Concrete(Vec<TokenStream>),
    /// The type with `_` for each parameter, which finds the inherent impls for any argument.
    Generic(TokenStream),
}

impl Probe {
    /// `None` for an inherent impl.
    pub fn of(block: &ItemImpl) -> Result<Option<Self>> {
        let Some((trait_path, ..)) = &block.trait_ else { return Ok(None) };
        let spelled = block.self_ty.to_token_stream();
        let blank = blanked(spelled.clone(), &parameters(&block.generics));

        let target = if blank.to_string() == spelled.to_string() {
            Target::Concrete(vec![spelled])
        } else if blank.to_string() != "_" {
            Target::Generic(blank)
        } else if block.generics.type_params().any(|parameter| {
            let is_sealed = |word: TokenTree| SEALED.contains(&word.to_string().as_str());
            parameter.ident == spelled.to_string()
                && parameter.bounds.to_token_stream().into_iter().any(is_sealed)
        }) {
            Target::Concrete(vec![quote!(f64), quote!(i32), quote!(u32)])
        } else {
            let message =
                "a `#[kernel]` impl for every `T` needs `T: Number`, `Float` or `Primitive`";
            return Err(Error::new(spelled.span(), message));
        };
        Ok(Some(Self { trait_path: trait_path.clone(), target, listed: Vec::new() }))
    }

    /// Notes a method of the impl. Gives a statement for its twin, which has its parameters in scope.
    pub fn list(&mut self, signature: &Signature) -> Option<TokenStream> {
        let (name, own) = (&signature.ident, parameters(&signature.generics));
        self.listed.push(name.clone());
        let Target::Generic(blank) = &self.target else { return None };
        Some(self.generic(blank, name.to_token_stream(), quote!(#(#own),*)))
    }

    /// The remaining checks: statements for within the impl, and an item for beside it.
    pub fn finish(self) -> (TokenStream, TokenStream) {
        let (mut each_provided, listed) = (self.trait_path.clone(), &self.listed);
        each_provided
            .segments
            .iter_mut()
            .for_each(|segment| segment.arguments = PathArguments::None);
        let of_provided = |rules: TokenStream| {
            quote! {
                #[allow(unused_macros)]
                macro_rules! check { #((#listed $($rest:ident)*) => {};)* #rules }
                #each_provided!(check);
            }
        };

        match &self.target {
            Target::Generic(blank) => {
                let check = self.generic(blank, quote!($name), quote!());
                let rules = quote! {
                    ($name:ident $twin:ident) => { #check };
                    ($name:ident $($rest:ident)*) => {
                        ::core::compile_error!(::core::concat!(
                            "an impl for a generic type must list the generic method `", ::core::stringify!($name), "`"
                        ));
                    };
                };
                (of_provided(rules), quote!())
            }
            Target::Concrete(types) => {
                let check = |name: TokenStream, twin: TokenStream| -> TokenStream {
                    types.iter().map(|ty| concrete(ty, &name, &twin)).collect()
                };
                let of_listed = listed
                    .iter()
                    .map(|name| check(quote!(#name), twin_name(name).to_token_stream()));
                let provided = check(quote!($name), quote!($twin));
                let provided = of_provided(
                    quote!(($name:ident $twin:ident $($rest:ident)*) => { #provided };),
                );
                (quote!(), quote!(const _: () = { #(#of_listed)* #provided };))
            }
        }
    }

    fn generic(&self, blank: &TokenStream, name: TokenStream, own: TokenStream) -> TokenStream {
        let trait_path = &self.trait_path;
        quote_spanned! {name.span()=>
            ::sokko::__private::an_inherent_method_hides_the_traits(&<#blank>::#name::<#own>, &<Self as #trait_path>::#name::<#own>);
        }
    }
}

fn blanked(ty: TokenStream, parameters: &[&Ident]) -> TokenStream {
    let blank = |token| match token {
        TokenTree::Ident(name) if parameters.contains(&&name) => quote!(_),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), blanked(group.stream(), parameters)).into_token_stream()
        }
        other => other.into(),
    };
    ty.into_iter().map(blank).collect()
}

/// No trait but the decoy is in scope in the module. Its constants have a size, and an inherent
/// function, which is found before them, has none.
fn concrete(ty: &TokenStream, name: &TokenStream, twin: &TokenStream) -> TokenStream {
    let spelled = ty.to_string();
    let (is_known_to_kernels, remedy) = if PRIMITIVES.contains(&spelled.as_str()) {
        (
            quote!(::sokko::__private::is_built_in(#spelled, ::core::stringify!(#name))),
            "give it another name",
        )
    } else {
        (quote!(::core::mem::size_of_val(&<Probed>::#twin) == 0), "mark its impl `#[kernel]` too")
    };
    let assertion = quote_spanned! {name.span()=>
        ::core::assert!(
            ::core::mem::size_of_val(&<Probed>::#name) != 0 || #is_known_to_kernels,
            ::core::concat!("an inherent `", ::core::stringify!(#name), "` hides the trait's from the host; ", #remedy)
        )
    };
    quote! {
        #[allow(dead_code, non_upper_case_globals, non_local_definitions, unstable_name_collisions, clippy::all, clippy::pedantic)]
        const _: () = {
            #[no_implicit_prelude]
            mod probe {
                pub(in super) trait Names { type Type; }
                pub(in super) struct Key;
                type Probed = <Key as Names>::Type;
                trait Decoy { const #name: u8 = 0; const #twin: u8 = 0; }
                impl<T> Decoy for T {}
                const _: () = #assertion;
            }
            impl probe::Names for probe::Key { type Type = #ty; }
        };
    }
}
