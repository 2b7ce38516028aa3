//! Lowers one function to C++.
//!
//! Every operation gets a statement and a typed temporary of its own, which fixes Rust's order of
//! evaluation and rules out integer promotion. Variables are declared at the top of the function,
//! so a pattern can be one expression that tests and assigns, and `break` can be a `goto`.

mod control;
mod expression;
mod group;
mod intrinsic;
mod operator;
mod pattern;
mod place;
mod tile;

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::{
    Check, Emitted, GroupKind, KernelType, Module, Ty,
    check::Failure,
    panic::checks_overflow,
    spelling::identifier,
    tree::{Function, Pattern},
};
use crate::error::{Error, ErrorKind, Result};

pub struct Lowered {
    pub signature: String,
    pub body: String,
    /// Still without a name.
    pub emitted: Emitted,
}

/// C++ code for a value or a place, free of side effects.
#[derive(Clone)]
struct Operand {
    code: String,
    ty: Ty,
    storage: Storage,
}

#[derive(Clone, Copy, PartialEq)]
enum Storage {
    /// Has no address that outlives its statement.
    Temporary,
    /// Lies in the constant of this fact, whose code it starts with.
    Constant(usize),
    /// Keeps its value while it is in scope.
    Fixed,
    /// Must be copied if its present value is needed later.
    Changing,
    /// Changing too, and in memory that all threads of a group see.
    Shared,
}

impl Operand {
    fn temporary(code: impl Into<String>, ty: Ty) -> Self {
        Self { code: code.into(), ty, storage: Storage::Temporary }
    }

    fn unit() -> Self {
        Self::temporary("Unit{}", <()>::ty())
    }
}

/// Why an expression has no value.
enum Stop {
    /// Control leaves through `return`, `break` or a failure.
    Diverged,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type Flow<T = Operand> = Result<T, Stop>;

/// The value of an expression that may have diverged.
fn reached<T>(flow: Flow<T>) -> Result<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(Stop::Failed(error)) => Err(error),
    }
}

struct Lowering<'a> {
    module: &'a mut Module,
    function: &'a Function,
    /// The group whose threads all run this code, with equal values.
    scope: Option<GroupKind>,
    checks_overflow: bool,
    declarations: String,
    statements: String,
    depth: usize,
    locals: Vec<Option<Operand>>,
    captures: Vec<Operand>,
    joins: FxHashMap<usize, control::Join>,
    names: usize,
    can_fail: bool,
    has_effects: bool,
    has_loops: bool,
    weight: usize,
}

pub fn function(
    module: &mut Module,
    function: &Function,
    scope: Option<GroupKind>,
) -> Result<Lowered> {
    let mut lowering = Lowering {
        module,
        function,
        scope,
        checks_overflow: checks_overflow(function),
        declarations: String::new(),
        statements: String::new(),
        depth: 1,
        locals: vec![None; function.syntax.locals.len()],
        captures: Vec::new(),
        joins: FxHashMap::default(),
        names: 0,
        can_fail: false,
        has_effects: false,
        has_loops: false,
        weight: 0,
    };

    let (mut signature, mut parameters) = ("Context& context".to_owned(), Vec::new());
    for (pattern, fact) in function.syntax.parameters {
        let ty = &function.facts[*fact].ty;
        if let Some(declaration) = reached(lowering.parameter(pattern, ty))? {
            write!(signature, ", {declaration}").unwrap();
        }
        parameters.push(ty.clone());
    }
    if reached(lowering.leave(Some(&function.syntax.body)))?.is_none()
        && !lowering.ends_with_return()
    {
        lowering.line("return {};");
    }

    let Lowering { declarations, statements, can_fail, has_effects, has_loops, weight, .. } =
        lowering;
    let emitted = Emitted {
        name: String::new(),
        parameters,
        output: function.output.clone(),
        can_fail,
        has_effects,
        has_loops,
        weight,
    };
    Ok(Lowered { signature, body: declarations + &statements, emitted })
}

impl Lowering<'_> {
    fn parameter(&mut self, pattern: &Pattern, ty: &Ty) -> Flow<String> {
        let spelled = self.module.ty(ty);
        Ok(match pattern {
            Pattern::Captured(variable) => {
                let capture = self.name_local(*variable, ty);
                self.captures.push(capture.clone());
                format!("{spelled}& {}", capture.code)
            }
            Pattern::Bind { variable, by_ref: false, inner: Pattern::Any } => {
                format!("{spelled} {}", self.name_local(*variable, ty).code)
            }
            _ => {
                let name = self.fresh("input");
                self.bind(
                    pattern,
                    Operand { code: name.clone(), ty: ty.clone(), storage: Storage::Fixed },
                )?;
                format!("{spelled} {name}")
            }
        })
    }

    fn name_local(&mut self, variable: usize, ty: &Ty) -> Operand {
        let local = &self.function.syntax.locals[variable];
        let storage = if local.mutable { Storage::Changing } else { Storage::Fixed };
        let operand = Operand { code: identifier(local.name, variable), ty: ty.clone(), storage };
        self.locals[variable].insert(operand).clone()
    }

    fn declare_local(&mut self, variable: usize, ty: &Ty) -> Operand {
        self.locals[variable].clone().unwrap_or_else(|| {
            let local = self.name_local(variable, ty);
            self.declare(&local.code, ty);
            local
        })
    }

    fn declare(&mut self, name: &str, ty: &Ty) {
        writeln!(self.declarations, "  {} {name};", self.module.ty(ty)).unwrap();
    }

    /// Has no underscore, so it differs from every user's name.
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, statement: impl AsRef<str>) {
        self.weight += 1;
        writeln!(self.statements, "{:indent$}{}", "", statement.as_ref(), indent = 2 * self.depth)
            .unwrap();
    }

    fn ends_with_return(&self) -> bool {
        self.statements.lines().next_back().is_some_and(|line| line.starts_with("  return "))
    }

    /// Writes `head { .. }`, and gives `None` if control does not reach its end.
    fn braced<T>(
        &mut self,
        head: &str,
        inside: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Result<Option<T>> {
        self.line(format!("{head} {{").trim_start());
        self.depth += 1;
        let flow = inside(self);
        self.depth -= 1;
        self.line("}");
        reached(flow)
    }

    /// Evaluates `code` now.
    fn compute(&mut self, ty: &Ty, code: impl AsRef<str>) -> Operand {
        let (name, spelled) = (self.fresh("t"), self.module.ty(ty));
        self.line(format!("{spelled} {name} = {};", code.as_ref()));
        Operand::temporary(name, ty.clone())
    }

    fn check(&mut self, line: u32, failure: Failure) -> usize {
        self.can_fail = true;
        self.module.check(Check { file: self.function.syntax.file, line, failure })
    }

    fn fail_if(&mut self, condition: &str, line: u32, message: &'static str) {
        let check = self.check(line, Failure::Message(message));
        let failure = self.leaving(&format!("context.fail({check})"));
        self.line(format!("if ({condition}) {failure}"));
    }

    /// The statement that leaves after a failure. `reported` is `{}` or the call that reports it.
    fn leaving(&self, reported: &str) -> String {
        match self.scope {
            Some(GroupKind::Threads) => format!("return team::leave({reported});"),
            _ => format!("return {reported};"),
        }
    }

    fn leave_if(&mut self, has_failed: &str) {
        self.line(format!("if ({has_failed}) {}", self.leaving("{}")));
    }

    /// For the little that the macros cannot refuse, since it depends on types.
    fn unsupported<T>(&self, what: &str) -> Flow<T> {
        let syntax = self.function.syntax;
        let message = format!("`{}` in {}: a kernel cannot use {what}", syntax.name, syntax.file);
        Err(Error::unplaced(ErrorKind::Compile, message).into())
    }
}

/// The number that `code` is, if it is an integer constant and not negative.
fn literal(code: &str) -> Option<usize> {
    let (ty, number) = code.strip_suffix(')')?.split_once('(')?;
    let width = ty.strip_prefix(['u', 'i'])?;
    (width == "size" || width.parse::<u8>().is_ok()).then(|| number.parse().ok())?
}
