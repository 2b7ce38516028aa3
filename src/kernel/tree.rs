//! The syntax of a body, as the macros write it down. A `usize` named `fact` indexes
//! [`Function::facts`].

use super::Ty;

/// One instance of a body, with its generic parameters filled in.
pub struct Function {
    pub syntax: &'static Syntax,
    pub output: Ty,
    pub facts: Vec<Fact>,
    /// `byte + 1`, compiled in the body's crate: it panics there if overflow checks are on.
    pub increment: fn(u8) -> u8,
    pub debug_assertions: bool,
}

/// What rustc knows of one expression.
pub struct Fact {
    pub ty: Ty,
    /// The bits of a constant.
    pub leaves: Vec<u128>,
    pub callee: Callee,
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// Built into the prelude, under the name of the method or operator.
    Intrinsic,
    /// The same, and it takes a reducer.
    Folding(fn() -> Folding),
    Function(fn() -> Function),
    Printer(Printer),
    /// The host calls another function of that name.
    Hidden,
}

/// One `println!`, for the host to run on the arguments that a GPU has stored.
#[derive(Clone, Copy, PartialEq)]
#[allow(
    unpredictable_function_pointer_comparisons,
    reason = "two at one address are the same code"
)]
pub struct Printer {
    pub print: unsafe fn(*const u8),
    /// The size of the arguments, in words of 8 bytes.
    pub words: usize,
}

pub struct Folding {
    /// `identity`, `single` and `combine`.
    pub methods: [Callee; 3],
    pub operation: Operation,
}

/// What a reducer does to numbers, where a GPU has an instruction for that.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Other,
    Sum,
    Min,
    Max,
}

impl Callee {
    /// For a callee that is known to be written in Rust, as a reducer's methods are.
    pub fn function(self) -> fn() -> Function {
        let Self::Function(describe) = self else { unreachable!("this callee is not built in") };
        describe
    }
}

pub struct Syntax {
    pub name: &'static str,
    pub file: &'static str,
    pub locals: &'static [Local],
    /// Each with the fact that holds its type.
    pub parameters: &'static [(Pattern, usize)],
    pub body: Expr,
}

pub struct Local {
    pub name: &'static str,
    pub mutable: bool,
}

type Node = &'static Expr;
type FactNumber = usize;
/// Numbers the loops, matches and labelled blocks of a body.
type Target = usize;

pub enum Expr {
    Constant(FactNumber),
    DebugAssertions,
    Local(usize),
    Captured(usize),
    Field(Node, &'static str),
    Index {
        base: Node,
        subscript: Node,
        checked: bool,
        line: u32,
    },
    Deref(Node),
    Borrow {
        place: Node,
        mutable: bool,
    },
    /// Only as an argument of a group's method.
    Closure(&'static Closure),
    Coerce(FactNumber, Node),
    Cast(FactNumber, Node),
    Operator {
        operator: Operator,
        fact: usize,
        operands: &'static [Expr],
        line: u32,
    },
    /// `place += value` and its kin.
    Update {
        operator: Operator,
        fact: usize,
        /// Has the type `bool` if the right side is evaluated first.
        first: FactNumber,
        operands: &'static [Expr; 2],
        line: u32,
    },
    And(Node, Node),
    Or(Node, Node),
    Assign(&'static Assignee, Node),
    /// A method's receiver is its first argument.
    Call {
        name: &'static str,
        fact: usize,
        arguments: &'static [Expr],
        line: u32,
    },
    Record(FactNumber, &'static [(&'static str, Expr)], Option<Node>),
    Array(FactNumber, &'static [Expr]),
    Repeat(FactNumber, Node),
    Some(FactNumber, Node),
    Try(Node),
    Block(&'static [Expr], Option<Node>),
    Labelled(Target, Node),
    /// Variables that get their values later.
    Declare(&'static [(usize, FactNumber)]),
    Let(&'static Pattern, Node, Option<Node>),
    Matches(&'static Pattern, Node),
    If(Node, Node, Option<Node>),
    Match(Target, Node, &'static [Arm]),
    Loop(Target, Node),
    For {
        target: Target,
        item: &'static Pattern,
        sequence: &'static Sequence,
        body: Node,
    },
    Break(Target, Option<Node>),
    Continue(Target),
    Return(Option<Node>),
    Fail {
        message: &'static str,
        line: u32,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Neg,
    Not,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

pub enum Assignee {
    Ignore,
    Place(Expr),
    Parts(&'static [Assignee]),
}

pub struct Closure {
    pub parameters: &'static [(Pattern, FactNumber)],
    pub output: FactNumber,
    pub body: Expr,
}

pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Node>,
    pub body: Expr,
}

pub enum Sequence {
    Range { bounds: &'static [Expr; 2], inclusive: bool },
    Array(Node),
    Reversed(&'static Sequence),
    StepBy { inner: &'static Sequence, step: Node, line: u32 },
}

pub enum Pattern {
    Any,
    /// The `..` among the parts of a tuple or array.
    Rest,
    Bind {
        variable: usize,
        by_ref: bool,
        inner: &'static Pattern,
    },
    Captured(usize),
    Equal(Bound),
    Range {
        start: Option<Bound>,
        end: Option<Bound>,
        inclusive: bool,
    },
    Deref(&'static Pattern),
    Either(&'static [Pattern]),
    Parts(&'static [Pattern]),
    Fields(&'static [(&'static str, Pattern)]),
    Some(&'static Pattern),
    None,
}

pub enum Bound {
    /// In decimal; it has the type of what it is compared with.
    Literal(&'static str),
    Constant(FactNumber),
}
