//! Blocks, branches and loops.

use quote::{quote, quote_spanned};
use syn::{
    Arm, Block, Error, Expr, ExprForLoop, ExprIf, ExprMacro, Label, Lifetime, Local, Pat,
    RangeLimits, Result, Stmt, spanned::Spanned,
};

use super::{Translated, Translator, line, near, optional, pattern, unsupported, unzip};

impl Translator<'_> {
    pub(super) fn control_flow(&mut self, expression: &mut Expr) -> Result<Translated> {
        let span = expression.span();
        match expression {
            Expr::Block(block) => self.block(&mut block.block, block.label.as_ref()),
            Expr::Unsafe(block) => {
                let Translated { tree, witness } = self.block(&mut block.block, None)?;
                Ok(Translated { tree, witness: quote!(unsafe #witness) })
            }
            Expr::If(branch) => self.if_else(branch),
            Expr::Let(test) => {
                let Translated { tree: value, witness: value_witness } =
                    self.expression(&mut test.expr)?;
                let (keyword, Translated { tree, witness }) =
                    (test.let_token, self.pattern(&test.pat)?);
                Ok(Translated {
                    tree: quote!(Expr::Matches(&#tree, &#value)),
                    witness: quote!(#keyword #witness = (#value_witness)),
                })
            }
            Expr::Match(choice) => {
                let Translated { tree, witness } = self.expression(&mut choice.expr)?;
                let arms = choice
                    .arms
                    .iter_mut()
                    .map(|arm| self.branch(|this| this.scoped(|this| this.arm(arm))));
                let (trees, witnesses) = unzip(arms.collect::<Result<_>>()?);
                let target = self.scopes.unlabelled_target();
                Ok(Translated {
                    tree: quote!(Expr::Match(#target, &#tree, &[#(#trees),*])),
                    witness: quote!(match (#witness) { #(#witnesses)* }),
                })
            }
            Expr::Loop(repeat) => self.looped(repeat.label.as_ref(), |this, target| {
                let Translated { tree, witness } = this.block(&mut repeat.body, None)?;
                Ok(Translated {
                    tree: quote!(Expr::Loop(#target, &#tree)),
                    witness: quote!(loop #witness),
                })
            }),
            Expr::While(repeat) => self.looped(repeat.label.as_ref(), |this, target| {
                let Translated { tree: test, witness: test_witness } =
                    this.expression(&mut repeat.cond)?;
                let Translated { tree, witness } = this.block(&mut repeat.body, None)?;
                let step = quote!(Expr::If(&#test, &#tree, Some(&Expr::Break(#target, None))));
                Ok(Translated {
                    tree: quote!(Expr::Loop(#target, &#step)),
                    witness: quote!(while #test_witness #witness),
                })
            }),
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Break(jump) => {
                let (label, target) =
                    (&jump.label, self.target(jump.break_token.span, jump.label.as_ref())?);
                let (value, witness) =
                    optional(jump.expr.as_mut().map(|value| self.expression(value)).transpose()?);
                let witness = witness.into_iter();
                Ok(Translated {
                    tree: quote!(Expr::Break(#target, #value)),
                    witness: quote!(break #label #((#witness))*),
                })
            }
            Expr::Continue(jump) => {
                let target = self.target(span, jump.label.as_ref())?;
                Ok(Translated { tree: quote!(Expr::Continue(#target)), witness: quote!(#jump) })
            }
            Expr::Return(exit) => {
                let (value, witness) =
                    optional(exit.expr.as_mut().map(|value| self.expression(value)).transpose()?);
                let (output, witness) = (self.output.clone(), witness.unwrap_or(quote!(())));
                self.note_return();
                Ok(Translated {
                    tree: quote!(Expr::Return(#value)),
                    witness: quote_spanned!(near(span)=> #output.leave(#witness)),
                })
            }
            Expr::Try(attempt) => {
                let Translated { tree, witness } = self.expression(&mut attempt.expr)?;
                self.note_return();
                let witness = quote_spanned!(near(span)=> ::core::option::Option::unwrap(#witness));
                Ok(Translated { tree: quote!(Expr::Try(&#tree)), witness })
            }
            _ => unsupported(span, "this kind of expression"),
        }
    }

    pub(super) fn block(&mut self, block: &mut Block, label: Option<&Label>) -> Result<Translated> {
        if let Some(label) = label {
            let target = self.scopes.enter_target(Some(&label.name), false);
            let Translated { tree, witness } = self.branch(|this| this.block(block, None))?;
            self.scopes.leave_target();
            return Ok(Translated {
                tree: quote!(Expr::Labelled(#target, &#tree)),
                witness: quote!(#label #witness),
            });
        }

        let mut pieces = self.scoped(|this| {
            block
                .stmts
                .iter_mut()
                .map(|statement| this.statement(statement))
                .collect::<Result<Vec<_>>>()
        })?;
        let has_tail = matches!(block.stmts.last(), Some(Stmt::Expr(_, None)));
        let (tail, tail_witness) = optional(pieces.pop_if(|_| has_tail));
        let (trees, witnesses) = unzip(pieces);
        // Parentheses keep a leading block from ending the statement early.
        let tail_witness = tail_witness.into_iter();
        let terminated =
            block.stmts.iter().zip(witnesses).map(|(statement, witness)| match statement {
                Stmt::Local(_) => witness,
                _ => quote!(let _ = #witness;),
            });
        Ok(Translated {
            tree: quote!(Expr::Block(&[#(#trees),*], #tail)),
            witness: quote!({ #(#terminated)* #((#tail_witness))* }),
        })
    }

    fn statement(&mut self, statement: &mut Stmt) -> Result<Translated> {
        match statement {
            Stmt::Local(binding) => self.binding(binding),
            Stmt::Item(item) => unsupported(item.span(), "an item in its body; move it outside"),
            Stmt::Expr(expression, _) => self.expression(expression),
            Stmt::Macro(invocation) => {
                let expression = Expr::Macro(ExprMacro {
                    attrs: invocation.attrs.clone(),
                    mac: invocation.mac.clone(),
                });
                *statement = Stmt::Expr(expression, invocation.semi_token);
                self.statement(statement)
            }
        }
    }

    fn binding(&mut self, binding: &mut Local) -> Result<Translated> {
        let (pattern, annotation) = match &binding.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            other => (other, None),
        };
        let annotation = annotation.map(|ty| quote!(: #ty));

        let Some(init) = &mut binding.init else {
            let first = self.scopes.variables.len();
            let pattern = self.irrefutable_pattern(pattern)?.witness;
            let (mut trees, mut witness) = (Vec::new(), quote!(let #pattern #annotation;));
            for variable in first..self.scopes.variables.len() {
                let name = self.scopes.variables[variable].name.clone();
                let (slot, fact) = self.slot(name.span(), "Slot", "ty");
                trees.push(quote!((#variable, #fact)));
                witness.extend(quote!(#slot.see(#name);));
            }
            return Ok(Translated { tree: quote!(Expr::Declare(&[#(#trees),*])), witness });
        };

        let mut value = self.expression(&mut init.expr)?;
        if annotation.is_some() {
            let Translated { tree, witness } = value;
            let annotated = quote!({ let __value #annotation = #witness; __value });
            value =
                self.typed(pattern.span(), annotated, |fact| quote!(Expr::Coerce(#fact, &#tree)));
        }
        let otherwise =
            init.diverge.as_mut().map(|(_, block)| self.branch(|this| this.expression(block)));
        let (otherwise, otherwise_witness) = optional(otherwise.transpose()?);
        let Translated { tree, witness } = if otherwise_witness.is_some() {
            self.pattern(pattern)?
        } else {
            self.irrefutable_pattern(pattern)?
        };

        let (Translated { tree: value, witness: value_witness }, otherwise_witness) =
            (value, otherwise_witness.into_iter());
        Ok(Translated {
            tree: quote!(Expr::Let(&#tree, &#value, #otherwise)),
            witness: quote!(let #witness = (#value_witness) #(else #otherwise_witness)*;),
        })
    }

    fn if_else(&mut self, branch: &mut ExprIf) -> Result<Translated> {
        let (test, then) = self.scoped(|this| {
            Ok((
                this.expression(&mut branch.cond)?,
                this.branch(|this| this.block(&mut branch.then_branch, None))?,
            ))
        })?;
        let otherwise = branch
            .else_branch
            .as_mut()
            .map(|(_, block)| self.branch(|this| this.expression(block)));
        let (otherwise, otherwise_witness) = optional(otherwise.transpose()?);

        let (
            Translated { tree: test, witness: test_witness },
            Translated { tree: then, witness: then_witness },
        ) = (test, then);
        let otherwise_witness = otherwise_witness.into_iter();
        Ok(Translated {
            tree: quote!(Expr::If(&#test, &#then, #otherwise)),
            witness: quote!(if #test_witness #then_witness #(else { #otherwise_witness })*),
        })
    }

    fn arm(&mut self, arm: &mut Arm) -> Result<Translated> {
        let (head, guard) = match &mut arm.pat {
            Pat::Guard(guarded) => (&*guarded.pat, Some(&mut guarded.guard)),
            other => (&*other, None),
        };
        // Rust would run the guard once for each alternative that matches.
        if guard.is_some() && pattern::has_binding_alternatives(head) {
            return unsupported(
                head.span(),
                "a guard on alternatives that bind names; split the arm",
            );
        }
        let Translated { tree: head, witness: head_witness } = self.pattern(head)?;
        let (guard, guard_witness) =
            optional(guard.map(|guard| self.expression(guard)).transpose()?);
        let Translated { tree, witness } = self.expression(&mut arm.body)?;
        arm.comma.get_or_insert_default();

        let guard_witness = guard_witness.into_iter();
        Ok(Translated {
            tree: quote!(Arm { pattern: #head, guard: #guard, body: #tree }),
            witness: quote!(#head_witness #(if #guard_witness)* => (#witness),),
        })
    }

    fn looped(
        &mut self,
        label: Option<&Label>,
        body: impl FnOnce(&mut Self, usize) -> Result<Translated>,
    ) -> Result<Translated> {
        let target = self.scopes.enter_target(label.map(|label| &label.name), true);
        let Translated { tree, witness } =
            self.branch(|this| this.scoped(|this| body(this, target)))?;
        self.scopes.leave_target();
        Ok(Translated { tree, witness: quote!(#label #witness) })
    }

    fn for_loop(&mut self, repeat: &mut ExprForLoop) -> Result<Translated> {
        let Translated { tree: sequence, witness: sequence_witness } =
            self.sequence(&mut repeat.expr)?;
        self.looped(repeat.label.as_ref(), |this, target| {
            let Translated { tree: item, witness: item_witness } = this.irrefutable_pattern(&repeat.pat)?;
            let Translated { tree, witness } = this.block(&mut repeat.body, None)?;
            Ok(Translated {
                tree: quote!(Expr::For { target: #target, item: &#item, sequence: &#sequence, body: &#tree }),
                witness: quote!(for #item_witness in (#sequence_witness) #witness),
            })
        })
    }

    fn sequence(&mut self, source: &mut Expr) -> Result<Translated> {
        let span = source.span();
        match source {
            Expr::Paren(inner) => self.sequence(&mut inner.expr),
            Expr::Range(range) => {
                let (Some(start), Some(end)) = (&mut range.start, &mut range.end) else {
                    return unsupported(span, "a range without both ends");
                };
                let (bounds, witnesses) =
                    unzip(self.expressions([&mut **start, &mut **end].into_iter())?);
                let (limits, inclusive) =
                    (range.limits, matches!(range.limits, RangeLimits::Closed(_)));
                let (start, end) = (&witnesses[0], &witnesses[1]);
                Ok(Translated {
                    tree: quote!(Sequence::Range { bounds: &[#(#bounds),*], inclusive: #inclusive }),
                    witness: quote!((#start) #limits (#end)),
                })
            }
            Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
                let Translated { tree, witness } = self.sequence(&mut call.receiver)?;
                let (steps, step_witnesses): (Vec<_>, _) =
                    unzip(self.expressions(call.args.iter_mut())?);
                let (method, line) = (&call.method, line(call.method.span()));
                let tree = match steps.first() {
                    Some(step) => {
                        quote!(Sequence::StepBy { inner: &#tree, step: &#step, line: #line })
                    }
                    None => quote!(Sequence::Reversed(&#tree)),
                };
                Ok(Translated { tree, witness: quote!((#witness).#method(#(#step_witnesses),*)) })
            }
            array => {
                let Translated { tree, witness } = self.expression(array)?;
                let witness =
                    quote_spanned!(near(span)=> ::sokko::__private::looped_over(#witness));
                Ok(Translated { tree: quote!(Sequence::Array(&#tree)), witness })
            }
        }
    }

    fn target(&self, span: proc_macro2::Span, label: Option<&Lifetime>) -> Result<usize> {
        self.scopes.find_target(label).ok_or_else(|| {
            Error::new(span, "no such loop inside the kernel; `return` ends this index")
        })
    }
}
