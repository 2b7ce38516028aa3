//! `#[derive(Value)]` and `#[derive(Element)]`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Data, DeriveInput, Error, Fields, Generics, Result, parse_quote, spanned::Spanned};

use crate::body::member_name;

pub fn value(item: &DeriveInput) -> Result<TokenStream> {
    let fields = fields_of(item)?;
    let name = &item.ident;
    let generics = bounded(&item.generics, quote!(::sokko::Value));
    let (parameters, arguments, clause) = generics.split_for_impl();

    let described = fields.iter().zip(fields.members()).map(|(field, member)| {
        let (ty, label) = (&field.ty, member_name(&member));
        quote_spanned! {ty.span()=>
            ::sokko::__private::Field::new::<#ty>(#label, ::core::mem::offset_of!(Self, #member))
        }
    });
    let members = fields.members();

    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters ::sokko::__private::KernelType for #name #arguments #clause {
            fn ty() -> ::sokko::__private::Ty {
                ::sokko::__private::Ty::record::<Self>(stringify!(#name), ::std::vec![#(#described),*])
            }
        }

        #[automatically_derived]
        unsafe impl #parameters ::sokko::Value for #name #arguments #clause {
            fn leaves(this: ::core::option::Option<&Self>, out: &mut ::sokko::__private::LeafSink<'_>) {
                #(::sokko::Value::leaves(this.map(|this| &this.#members), out);)*
            }
        }
    })
}

pub fn element(item: &DeriveInput) -> Result<TokenStream> {
    let value = value(item)?;
    let fields = fields_of(item)?;
    let name = &item.ident;
    let generics = bounded(&item.generics, quote!(::sokko::Element));
    let (parameters, arguments, clause) = generics.split_for_impl();

    // Naming each field's zero is also the proof that every field is an element.
    let zeros = fields.iter().zip(fields.members()).map(|(field, member)| {
        let ty = &field.ty;
        let zero = quote_spanned!(ty.span()=> <#ty as ::sokko::Element>::ZERO);
        quote!(#member: #zero)
    });

    Ok(quote! {
        #value

        #[automatically_derived]
        unsafe impl #parameters ::sokko::Element for #name #arguments #clause {
            const ZERO: Self = Self { #(#zeros),* };
        }
    })
}

fn fields_of(item: &DeriveInput) -> Result<&Fields> {
    match &item.data {
        Data::Struct(data) => Ok(&data.fields),
        _ => Err(Error::new(item.ident.span(), "kernels can use structs, but not enums or unions")),
    }
}

fn bounded(generics: &Generics, bound: TokenStream) -> Generics {
    let mut generics = generics.clone();
    for parameter in generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#bound));
    }
    generics
}
