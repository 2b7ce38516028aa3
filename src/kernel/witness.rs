//! What witnesses are made of.
//!
//! A witness is a copy of a body that never runs, so the methods that it calls here only have to
//! tie types together. The methods that return a [`Fact`] do run, and report those types. Their
//! bounds are what turns code outside the kernel language into a compile error.

use std::{
    any::type_name,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use super::{
    Element, KernelType, Primitive, Returned, Ty, Value, ops,
    tree::{Callee, Fact, Function, Printer},
};

/// Stands for a value in code that never runs.
pub fn conjure<T>() -> T {
    unreachable!("a witness never runs")
}

// Descriptions run once and ask many questions, so their size matters and their speed does not.
#[inline(never)]
fn fact<T: KernelType>(callee: Callee) -> Fact {
    Fact { ty: T::ty(), leaves: Vec::new(), callee }
}

#[inline(never)]
fn constant<T: Value>(value: T) -> Fact {
    let mut fact = fact::<T>(Callee::Intrinsic);
    T::leaves(Some(&value), &mut |bits, _| fact.leaves.push(bits));
    fact
}

/// One by one, since a list would need code to drop each prefix of itself.
#[inline(never)]
pub fn note(facts: &mut Vec<Fact>, fact: Fact) {
    facts.push(fact);
}

/// The host's form of a kernel's `println!`. Apart, so that the loop around it stays small.
#[cold]
#[inline(never)]
pub fn print<T>(values: T, print: impl Fn(T)) {
    print(values);
}

pub fn compared_with<T: Primitive>(value: T) -> Fact {
    constant(value)
}

#[diagnostic::on_unimplemented(
    message = "a subscript in a group's loop cannot use an operator of `{Self}`",
    note = "work the index out in a `let` first"
)]
pub trait SubscriptOperand {}

#[diagnostic::do_not_recommend]
impl<T: Primitive> SubscriptOperand for T {}
#[diagnostic::do_not_recommend]
impl SubscriptOperand for &usize {}

#[inline(always)]
pub fn in_subscript<T: SubscriptOperand>(operand: T) -> T {
    operand
}

macro_rules! slots {
    ($($name:ident<$($parameter:ident),*>)*) => {$(
        pub struct $name<$($parameter),*>(PhantomData<fn($($parameter),*) -> ($($parameter,)*)>);

        impl<$($parameter),*> $name<$($parameter),*> {
            #[allow(clippy::new_without_default)]
            pub fn new() -> Self {
                Self(PhantomData)
            }
        }
    )*};
}

slots!(Slot<T> Signature<Inputs, Output> CallSlot<T, Definition> UnarySlot<T, Output> BinarySlot<Left, Right, Output>);

impl<T> Slot<T> {
    pub fn see(&self, value: T) -> T {
        value
    }

    pub fn get(&self) -> T {
        conjure()
    }

    pub fn leave(&self, _returned: T) -> ! {
        match conjure::<std::convert::Infallible>() {}
    }

    pub fn ty(&self) -> Fact
    where
        T: KernelType,
    {
        fact::<T>(Callee::Intrinsic)
    }

    pub fn primitive(&self) -> Fact
    where
        T: Primitive,
    {
        self.ty()
    }

    pub fn returned(&self) -> Ty
    where
        T: Returned,
    {
        T::ty()
    }

    pub fn printer<F: Fn(T) + Copy>(&self, _print: F) -> Fact
    where
        T: Element,
    {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: `F` is a closure with no captures, and the caller vouches for the arguments.
        let print = |values: *const u8| unsafe {
            std::mem::zeroed::<F>()(values.cast::<T>().read_unaligned())
        };
        fact::<T>(Callee::Printer(Printer {
            print,
            words: size_of::<T>().div_ceil(size_of::<u64>()),
        }))
    }

    pub fn constant(&self, value: T) -> Fact
    where
        T: Value,
    {
        constant(value)
    }
}

/// Describes a launch's closure, given the types that the launch hands it.
pub type Describe<Inputs, Output> = fn(Signature<Inputs, Output>) -> Function;

/// Stands for a closure.
pub struct Lambda<Inputs, Output>(Signature<Inputs, Output>);

impl<Inputs, Output> Signature<Inputs, Output> {
    pub fn lambda(&self) -> Lambda<Inputs, Output> {
        conjure()
    }

    pub fn inputs(&self) -> Inputs {
        conjure()
    }

    pub fn output(&self) -> Slot<Output> {
        Slot::new()
    }
}

/// What a twin returns: the type of its function's result, and a type that defines the function.
pub struct Call<T, Definition>(PhantomData<(T, Definition)>);

pub trait Define {
    fn callee() -> Callee;

    /// The path of the type that has the twin. That of a free function is the function's own.
    fn owner() -> &'static str {
        ""
    }
}

pub struct Intrinsic;

impl Define for Intrinsic {
    fn callee() -> Callee {
        Callee::Intrinsic
    }
}

pub struct Described<Owner, F>(Owner, F);

impl<Owner, F: Fn() -> Function + Copy> Define for Described<Owner, F> {
    fn owner() -> &'static str {
        type_name::<Owner>()
    }

    fn callee() -> Callee {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: `F` is a closure with no captures, so it has one value and that has no bytes.
        Callee::Function(|| unsafe { std::mem::zeroed::<F>() }())
    }
}

impl<T, Owner, F: Fn() -> Function + Copy> Call<T, Described<Owner, F>> {
    pub fn defined(_owner: Slot<Owner>, _describe: F) -> Self {
        Self(PhantomData)
    }
}

/// The function whose twin `call` calls.
pub fn callee_of<T, Definition: Define>(_call: impl FnOnce() -> Call<T, Definition>) -> Callee {
    Definition::callee()
}

impl<T, Definition> CallSlot<T, Definition> {
    pub fn result(&self, _call: Call<T, Definition>) -> T {
        conjure()
    }

    pub fn callee(&self) -> Fact
    where
        T: KernelType,
        Definition: Define,
    {
        fact::<T>(Definition::callee())
    }

    pub fn result_like(&self, _call: Call<T, Definition>, on_host: T) -> T {
        on_host
    }

    /// A plain function can hide one that a glob imports, and leave its twin in sight.
    #[inline(never)]
    pub fn callee_if<Found>(&self, _on_host: &Slot<Found>) -> Fact
    where
        T: KernelType,
        Definition: Define,
    {
        let arguments = type_name::<Found>().strip_prefix(Definition::owner());
        let is_same = arguments.is_some_and(|rest| rest.is_empty() || rest.starts_with('<'));
        if is_same { self.callee() } else { fact::<T>(Callee::Hidden) }
    }
}

/// Named for the error that it causes when it gets two different functions.
pub const fn an_inherent_method_hides_the_traits<Method>(_found: &Method, _of_trait: &Method) {}

/// Wraps the receiver of a method call. Built-in methods are found on the wrapper and all others
/// behind it, so built-ins win, as inherent methods do on the host.
pub struct Receiver<T>(pub T);

impl<T> Deref for Receiver<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Receiver<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

macro_rules! questions {
    ($operand:ident; $($question:ident: $bound:path;)*) => {$(
        pub fn $question(&self) -> Fact
        where
            $operand: $bound,
            Output: KernelType,
        {
            fact::<Output>(<$operand as $bound>::callee())
        }
    )*};
}

impl<T, Output> UnarySlot<T, Output> {
    pub fn operand(&self, operand: T) -> T {
        operand
    }

    pub fn result(&self, result: Output) -> Output {
        result
    }

    questions!(T; neg: ops::Neg; not: ops::Not;);
}

impl<Left, Right, Output> BinarySlot<Left, Right, Output> {
    pub fn left(&self, left: Left) -> Left {
        left
    }

    pub fn place<'a>(&self, _left: Left) -> &'a mut Left {
        conjure()
    }

    pub fn right(&self, right: Right) -> Right {
        right
    }

    pub fn result(&self, result: Output) -> Output {
        result
    }

    questions! {
        Left;
        add: ops::Add<Right>; add_assign: ops::AddAssign<Right>;
        sub: ops::Sub<Right>; sub_assign: ops::SubAssign<Right>;
        mul: ops::Mul<Right>; mul_assign: ops::MulAssign<Right>;
        div: ops::Div<Right>; div_assign: ops::DivAssign<Right>;
        rem: ops::Rem<Right>; rem_assign: ops::RemAssign<Right>;
        shl: ops::Shl<Right>; shl_assign: ops::ShlAssign<Right>;
        shr: ops::Shr<Right>; shr_assign: ops::ShrAssign<Right>;
        bitand: ops::BitAnd<Right>; bitand_assign: ops::BitAndAssign<Right>;
        bitor: ops::BitOr<Right>; bitor_assign: ops::BitOrAssign<Right>;
        bitxor: ops::BitXor<Right>; bitxor_assign: ops::BitXorAssign<Right>;
        equality: ops::PartialEq<Right>;
    }

    pub fn order(&self) -> Fact
    where
        Left: ops::sealed::Operand,
    {
        fact::<bool>(Callee::Intrinsic)
    }
}

#[diagnostic::on_unimplemented(
    message = "a kernel can index arrays and views, but not `{Self}`",
    note = "the item of `accumulate` has `add(index, value)`, and that of `scatter` has `set(index, value)`"
)]
pub trait Indexable {}

impl<T, const N: usize> Indexable for [T; N] {}
impl<T: Indexable> Indexable for &T {}
impl<T: Indexable> Indexable for &mut T {}

pub fn indexable<T: Indexable>(base: T) -> T {
    base
}

pub fn looped_over<T, const N: usize>(items: [T; N]) -> [T; N] {
    items
}

pub fn convert<From: Primitive, To>(_value: From) -> To {
    conjure()
}

/// Named for the error that it causes when `macro_rules!` gives two variables one name.
#[derive(Clone, Copy)]
pub struct OneVariablePerName;
