//! The derives of `Value`, `Element` and `RadixKey`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{
    Data, DeriveInput, Error, Fields, Generics, Result, WherePredicate, parse_quote,
    parse_quote_spanned, spanned::Spanned,
};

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
    let (plain_parameters, _, plain_clause) = item.generics.split_for_impl();

    Ok(quote! {
        // `deref` is host code that a kernel would call unseen, and whose answer could change.
        const _: () = {
            #[allow(dead_code)]
            trait AKernelsTypeCannotHaveDeref {}
            impl<T: ::core::ops::Deref> AKernelsTypeCannotHaveDeref for T {}
            impl #plain_parameters AKernelsTypeCannotHaveDeref for #name #arguments #plain_clause {}
        };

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

pub fn radix_key(item: &DeriveInput) -> Result<TokenStream> {
    syn::custom_keyword!(skip);

    let (fields, name) = (fields_of(item)?, &item.ident);
    let (mut types, mut members) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        match field.attrs.iter().find(|attribute| attribute.path().is_ident("radix_key")) {
            Some(attribute) => _ = attribute.parse_args::<skip>()?,
            None => {
                types.push(&field.ty);
                members.push(member);
            }
        }
    }
    let key = quote!(::sokko::__private::RadixKey);
    let mut generics = item.generics.clone();
    let bounds =
        types.iter().map(|ty| -> WherePredicate { parse_quote_spanned!(ty.span()=> #ty: #key) });
    generics
        .make_where_clause()
        .predicates
        .extend(bounds.chain([parse_quote!(Self: ::sokko::Value)]));
    let (parameters, arguments, clause) = generics.split_for_impl();

    let parts = members.iter().enumerate().map(|(position, member)| {
        let later = &types[position + 1..];
        quote!(::sokko::__private::field_bits(self.#member, const { 0 #(+ <#later as #key>::WIDTH)* }, start))
    });
    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters ::sokko::__private::DerivedKey for #name #arguments #clause {}

        #[::sokko::kernel]
        #[automatically_derived]
        impl #parameters #key for #name #arguments #clause {
            const WIDTH: u32 = 0 #(+ <#types as #key>::WIDTH)*;

            fn bits_from(self, start: u32) -> u32 {
                0 #(| #parts)*
            }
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
