//! Resolves the names of variables and loop labels.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, Lifetime, ext::IdentExt};

/// What a variable stands for, where that lets a launch do better.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    WholeIndex,
    IndexAxis(usize),
    /// The index of a member's closure, or one of its axes.
    NestedIndex,
    Item,
}

pub struct Variable {
    pub name: Ident,
    mutable: bool,
    pub role: Role,
    pub uses: usize,
    /// How many of the uses are in subscripts that the launch checks.
    pub hoisted_uses: usize,
    /// How many of the uses are `*name = ..`, and whether every index reaches one of those.
    pub stores: usize,
    pub always_stored: bool,
}

struct Target {
    label: Option<String>,
    is_loop: bool,
    number: usize,
}

#[derive(Default)]
pub struct Scopes {
    pub variables: Vec<Variable>,
    visible: Vec<usize>,
    mentions: BTreeMap<String, Vec<Ident>>,
    targets: Vec<Target>,
    target_count: usize,
}

impl Scopes {
    pub fn mark(&self) -> usize {
        self.visible.len()
    }

    pub fn leave(&mut self, mark: usize) {
        self.visible.truncate(mark);
    }

    /// Makes a variable that no name refers to.
    pub fn unnamed(&mut self, name: &Ident, mutable: bool) -> usize {
        self.variables.push(Variable {
            name: name.clone(),
            mutable,
            role: Role::Plain,
            uses: 0,
            hoisted_uses: 0,
            stores: 0,
            always_stored: false,
        });
        self.variables.len() - 1
    }

    pub fn declare(&mut self, name: &Ident, mutable: bool) -> usize {
        let variable = self.unnamed(name, mutable);
        self.visible.push(variable);
        variable
    }

    pub fn find(&self, name: &Ident) -> Option<usize> {
        self.find_since(0, name)
    }

    pub fn find_since(&self, mark: usize, name: &Ident) -> Option<usize> {
        self.visible[mark..]
            .iter()
            .rev()
            .copied()
            .find(|&variable| self.variables[variable].name.unraw() == name.unraw())
    }

    pub fn mention(&mut self, name: &Ident) {
        self.mentions.entry(name.unraw().to_string()).or_default().push(name.clone());
    }

    /// Names are resolved here by spelling, but `macro_rules!` can make two variables of one
    /// spelling. This code compiles only if that has not happened.
    pub fn hygiene_check(&self) -> TokenStream {
        let checks = self.mentions.values().filter(|mentions| mentions.len() > 1).map(|mentions| {
            let (first, rest) = (&mentions[0], &mentions[1..]);
            quote!({
                let #first @ _ = ::sokko::__private::OneVariablePerName;
                let _: &[::sokko::__private::OneVariablePerName] = &[#(#rest),*];
            })
        });
        quote!(#(#checks)*)
    }

    pub fn locals(&self) -> Vec<TokenStream> {
        let local = |Variable { name, mutable, .. }: &Variable| {
            let name = name.unraw().to_string();
            quote!(Local { name: #name, mutable: #mutable })
        };
        self.variables.iter().map(local).collect()
    }

    /// A place to jump to that no `break` can name.
    pub fn unlabelled_target(&mut self) -> usize {
        self.target_count += 1;
        self.target_count - 1
    }

    pub fn enter_target(&mut self, label: Option<&Lifetime>, is_loop: bool) -> usize {
        let number = self.unlabelled_target();
        self.targets.push(Target { label: label.map(Lifetime::to_string), is_loop, number });
        number
    }

    pub fn leave_target(&mut self) {
        self.targets.pop();
    }

    pub fn find_target(&self, label: Option<&Lifetime>) -> Option<usize> {
        let label = label.map(Lifetime::to_string);
        let wanted =
            |target: &&Target| if label.is_some() { target.label == label } else { target.is_loop };
        self.targets.iter().rev().find(wanted).map(|target| target.number)
    }
}
