//! The macros of sokko. Use them through that crate, whose book specifies them.

mod body;
mod closure;
mod derive;
mod function;
mod groups;
mod launch;
mod shadowing;

use proc_macro::TokenStream;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Runs a kernel once for every index of a range.
#[proc_macro]
pub fn parallel_for(input: TokenStream) -> TokenStream {
    finish(launch::expand(launch::Pattern::For, input.into()))
}

/// Combines the values that a kernel returns for every index of a range.
#[proc_macro]
pub fn parallel_reduce(input: TokenStream) -> TokenStream {
    finish(launch::expand(launch::Pattern::Reduce, input.into()))
}

/// Hands every index of a range the combination of the values before it.
#[proc_macro]
pub fn parallel_scan(input: TokenStream) -> TokenStream {
    finish(launch::expand(launch::Pattern::Scan, input.into()))
}

/// Runs a kernel once, on one thread, with all of each view to write.
#[proc_macro]
pub fn single(input: TokenStream) -> TokenStream {
    finish(launch::expand(launch::Pattern::Single, input.into()))
}

/// Makes a closure into a value that kernels can call.
#[proc_macro]
pub fn function(input: TokenStream) -> TokenStream {
    finish(closure::expand(input.into()))
}

/// Makes a function, an `impl` block or a trait callable from kernels.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    syn::parse_macro_input!(options as syn::parse::Nothing);
    finish(function::expand(item.into()))
}

/// Lets kernels use and capture a struct.
#[proc_macro_derive(Value)]
pub fn derive_value(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(|item| derive::value(&item)))
}

/// Lets views hold a struct, and kernels use and capture it.
#[proc_macro_derive(Element)]
pub fn derive_element(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(|item| derive::element(&item)))
}

/// Orders a struct by its fields, the first most significant, leaving out any `#[radix_key(skip)]`.
#[proc_macro_derive(RadixKey, attributes(radix_key))]
pub fn derive_radix_key(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(|item| derive::radix_key(&item)))
}

#[doc(hidden)]
#[proc_macro_attribute]
pub fn intrinsics(_options: TokenStream, item: TokenStream) -> TokenStream {
    finish(syn::parse(item).map(function::intrinsics))
}

#[doc(hidden)]
#[proc_macro_attribute]
pub fn twins(_options: TokenStream, item: TokenStream) -> TokenStream {
    finish(syn::parse(item).and_then(|mut block| {
        syn::visit_mut::VisitMut::visit_item_impl_mut(&mut groups::MakeGroupsVisible, &mut block);
        function::twins(block)
    }))
}
