//! Values, places and operators.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    BinOp, Expr, ExprAssign, ExprBinary, ExprCast, ExprIndex, ExprPath, ExprStruct, ExprUnary, Lit,
    Result, Stmt, UnOp, parse_quote, spanned::Spanned,
};

use super::{
    Translated, Translator, corners, line, member_name, near, optional, self_alias, unparenthesise,
    unsupported, unzip,
};

impl Translator<'_> {
    /// Translates `expression`, and rewrites it in place where the host needs another form.
    pub(super) fn expression(&mut self, expression: &mut Expr) -> Result<Translated> {
        /// rustc, the lowering and the GPU's compiler all recurse this deep.
        const MOST_DEPTH: usize = 128;

        if self.depth == MOST_DEPTH {
            let message = format!(
                "a kernel may nest {MOST_DEPTH} levels deep; move a part to a `let` or a function"
            );
            return Err(syn::Error::new(expression.span(), message));
        }
        self.depth += 1;
        let translated = self.outermost(expression);
        self.depth -= 1;
        translated
    }

    fn outermost(&mut self, expression: &mut Expr) -> Result<Translated> {
        if let Some((_, captured)) = self.capture(expression) {
            return Ok(captured);
        }
        let span = expression.span();
        if is_literal(expression) {
            return Ok(self.constant(span, expression.to_token_stream()));
        }

        match expression {
            Expr::Paren(inner) => self.expression(&mut inner.expr),
            Expr::Path(path) => Ok(self.path(path)),
            Expr::Const(block) => Ok(self.constant(span, block.to_token_stream())),
            Expr::Field(field) => {
                let (member, name) = (&field.member, member_name(&field.member));
                let Translated { tree, witness } = self.expression(&mut field.base)?;
                Ok(Translated {
                    tree: quote!(Expr::Field(&#tree, #name)),
                    witness: quote!((#witness).#member),
                })
            }
            Expr::Index(index) => {
                let (translated, unchecked) = self.index(index)?;
                if let Some(unchecked) = unchecked {
                    *expression = unchecked;
                }
                Ok(translated)
            }
            Expr::Reference(reference) => {
                let (mutability, mutable) = (reference.mutability, reference.mutability.is_some());
                if mutable {
                    self.refuse_write_to_capture(&reference.expr)?;
                }
                let Translated { tree, witness } = self.expression(&mut reference.expr)?;
                let witness = quote_spanned!(near(span)=> &#mutability (#witness));
                Ok(Translated {
                    tree: quote!(Expr::Borrow { place: &#tree, mutable: #mutable }),
                    witness,
                })
            }
            Expr::Unary(unary) => self.unary(unary),
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assignment) => self.assignment(assignment),
            Expr::Cast(cast) => self.cast(cast),
            Expr::Tuple(tuple) => {
                let (trees, witnesses) = unzip(self.expressions(tuple.elems.iter_mut())?);
                Ok(self.positional_record(span, trees, quote!((#(#witnesses,)*))))
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Array(array) => {
                let (trees, witnesses) = unzip(self.expressions(array.elems.iter_mut())?);
                Ok(self.typed(
                    span,
                    quote!([#(#witnesses),*]),
                    |fact| quote!(Expr::Array(#fact, &[#(#trees),*])),
                ))
            }
            Expr::Repeat(repeat) => {
                let Translated { tree, witness } = self.expression(&mut repeat.expr)?;
                let length = &repeat.len;
                Ok(self.typed(
                    span,
                    quote!([#witness; #length]),
                    |fact| quote!(Expr::Repeat(#fact, &#tree)),
                ))
            }
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) if corners::is_loop(call) => {
                let (translated, native) = self.group_loop(call)?;
                *expression = native;
                Ok(translated)
            }
            Expr::MethodCall(call) => self.method_call(call),
            Expr::Macro(invocation) if super::print::is_print(&invocation.mac) => {
                let (translated, native) = self.print(&invocation.mac)?;
                *expression = native;
                Ok(translated)
            }
            Expr::Macro(invocation) => {
                *expression = super::assertion::expand(&invocation.mac)?;
                self.expanded_macro(expression)
            }
            Expr::Lit(_) => unsupported(span, "strings or characters"),
            Expr::Closure(_) => unsupported(span, "a closure here; write a `#[kernel]` function"),
            Expr::Range(_) => unsupported(span, "a range outside a `for` loop or a team's call"),
            other => self.control_flow(other),
        }
    }

    pub(super) fn expressions<'e>(
        &mut self,
        all: impl Iterator<Item = &'e mut Expr>,
    ) -> Result<Vec<Translated>> {
        all.map(|expression| self.expression(expression)).collect()
    }

    /// A value whose type the tree needs to know.
    pub(super) fn typed(
        &mut self,
        span: Span,
        value: TokenStream,
        tree: impl FnOnce(usize) -> TokenStream,
    ) -> Translated {
        let (slot, fact) = self.slot(span, "Slot", "ty");
        Translated { tree: tree(fact), witness: quote_spanned!(near(span)=> #slot.see(#value)) }
    }

    pub(super) fn positional_record(
        &mut self,
        span: Span,
        fields: Vec<TokenStream>,
        value: TokenStream,
    ) -> Translated {
        let names = (0..fields.len()).map(|position| position.to_string());
        self.typed(span, value, |fact| quote!(Expr::Record(#fact, &[#((#names, #fields)),*], None)))
    }

    /// rustc evaluates the constant, so its bits are the host's.
    fn constant(&mut self, span: Span, value: TokenStream) -> Translated {
        let slot = self.unasked_slot(span, "Slot");
        let fact = self.fact(quote_spanned!(near(span)=> #slot.constant(#value)));
        Translated {
            tree: quote!(Expr::Constant(#fact)),
            witness: quote_spanned!(near(span)=> #slot.get()),
        }
    }

    fn path(&mut self, path: &ExprPath) -> Translated {
        let span = path.span();
        let Some(name) = path.path.get_ident().filter(|_| path.qself.is_none()) else {
            return self.constant(span, path.to_token_stream());
        };
        let name = if name == "self" { self_alias() } else { name.clone() };
        let Some(variable) = self.scopes.find(&name) else {
            // The block refuses a variable that is named like a constant.
            return self.constant(span, quote_spanned!(near(span)=> const { #path }));
        };
        self.scopes.mention(&name);
        self.scopes.variables[variable].uses += 1;
        self.scopes.variables[variable].hoisted_uses += usize::from(self.is_in_hoisted_subscript);
        Translated { tree: quote!(Expr::Local(#variable)), witness: quote!(#name) }
    }

    /// Also returns the form without a bounds check, if the launch does the checking.
    fn index(&mut self, index: &mut ExprIndex) -> Result<(Translated, Option<Expr>)> {
        let (span, line) = (index.span(), line(index.span()));
        let is_at_corners = self.hoist_to_corners(index);
        let (base, is_hoisted) = match self.capture(&mut index.expr) {
            Some((capture, base)) => (base, self.hoist(capture, &index.index, line).is_some()),
            None => (self.expression(&mut index.expr)?, false),
        };
        let Translated { tree: base, witness: base_witness } = base;
        self.is_in_hoisted_subscript = is_hoisted;
        let Translated { tree: subscript, witness: subscript_witness } =
            self.expression(&mut index.index)?;
        self.is_in_hoisted_subscript = false;
        let is_hoisted = is_hoisted || is_at_corners;

        let translated = Translated {
            tree: quote!(Expr::Index { base: &#base, subscript: &#subscript, checked: !#is_hoisted, line: #line }),
            witness: quote_spanned!(near(span)=> ::sokko::__private::indexable(#base_witness)[#subscript_witness]),
        };
        let ExprIndex { expr: base, index: subscript, .. } = index;
        let unchecked = is_hoisted.then(|| {
            let read =
                quote_spanned!(near(span)=> ::sokko::__private::Proven::proven(&#base, #subscript));
            parse_quote!((*unsafe { #read }))
        });
        Ok((translated, unchecked))
    }

    fn unary(&mut self, unary: &mut ExprUnary) -> Result<Translated> {
        let (span, op) = (unary.span(), unary.op);
        let Translated { tree, witness } = self.expression(&mut unary.expr)?;
        let (operator, question) = match op {
            UnOp::Deref(_) => {
                return Ok(Translated {
                    tree: quote!(Expr::Deref(&#tree)),
                    witness: quote!(#op(#witness)),
                });
            }
            UnOp::Neg(_) => (quote!(Neg), "neg"),
            _ => (quote!(Not), "not"),
        };
        let ((slot, fact), line) = (self.slot(span, "UnarySlot", question), line(span));
        Ok(Translated {
            tree: quote!(Expr::Operator { operator: Operator::#operator, fact: #fact, operands: &[#tree], line: #line }),
            witness: quote_spanned!(near(span)=> #slot.result(#op #slot.operand(#witness))),
        })
    }

    fn binary(&mut self, binary: &mut ExprBinary) -> Result<Translated> {
        let (span, op, line) = (binary.op.span(), binary.op, line(binary.span()));
        let Some((operator, question)) = operator_names(op) else {
            let Translated { tree: left, witness: left_witness } =
                self.expression(&mut binary.left)?;
            let Translated { tree: right, witness: right_witness } =
                self.branch(|this| this.expression(&mut binary.right))?;
            let node = if matches!(op, BinOp::And(_)) { quote!(And) } else { quote!(Or) };
            // A `let` must stand bare in its chain.
            let wrap = |operand: &Expr, witness| {
                if is_let_chain(operand) { witness } else { quote!((#witness)) }
            };
            let (left_witness, right_witness) =
                (wrap(&binary.left, left_witness), wrap(&binary.right, right_witness));
            return Ok(Translated {
                tree: quote!(Expr::#node(&#left, &#right)),
                witness: quote!(#left_witness #op #right_witness),
            });
        };

        let assigns = question.ends_with("_assign");
        if assigns {
            self.refuse_write_to_capture(&binary.left)?;
        }
        let Translated { tree: left, witness: left_witness } = self.expression(&mut binary.left)?;
        let Translated { tree: right, witness: right_witness } =
            self.expression(&mut binary.right)?;
        let (slot, fact) = self.slot(span, "BinarySlot", question);
        let (node, order, left_witness) = if assigns {
            let (order_slot, order) = self.slot(span, "Slot", "ty");
            self.epilogue
                .push(quote_spanned!(near(span)=> #order_slot.see(#slot.first_operand());));
            (
                quote!(Update),
                quote!(first: #order,),
                quote_spanned!(near(span)=> *#slot.place(#left_witness)),
            )
        } else {
            (quote!(Operator), quote!(), quote_spanned!(near(span)=> #slot.left(#left_witness)))
        };
        let operator = format_ident!("{operator}");
        Ok(Translated {
            tree: quote!(Expr::#node { operator: Operator::#operator, fact: #fact, #order operands: &[#left, #right], line: #line }),
            witness: quote_spanned!(near(span)=> #slot.result(#left_witness #op #slot.right(#right_witness))),
        })
    }

    fn assignment(&mut self, assignment: &mut ExprAssign) -> Result<Translated> {
        let Translated { tree: value, witness: value_witness } =
            self.expression(&mut assignment.right)?;
        if let Expr::Unary(unary) = unparenthesise(&assignment.left)
            && let Some(variable) = self.variable(&unary.expr)
        {
            let is_always_reached = self.is_always_reached();
            let variable = &mut self.scopes.variables[variable];
            variable.stores += 1;
            variable.always_stored |= is_always_reached;
        }
        let Translated { tree: target, witness: target_witness } =
            self.assignee(&mut assignment.left)?;
        let equals = assignment.eq_token;
        Ok(Translated {
            tree: quote!(Expr::Assign(&#target, &#value)),
            witness: quote!(#target_witness #equals #value_witness),
        })
    }

    fn assignee(&mut self, target: &mut Expr) -> Result<Translated> {
        let is_tuple = matches!(target, Expr::Tuple(_));
        match target {
            Expr::Infer(_) => Ok(Translated { tree: quote!(Assignee::Ignore), witness: quote!(_) }),
            Expr::Tuple(syn::ExprTuple { elems, .. })
            | Expr::Array(syn::ExprArray { elems, .. }) => {
                let (trees, witnesses) =
                    unzip(elems.iter_mut().map(|part| self.assignee(part)).collect::<Result<_>>()?);
                let witness =
                    if is_tuple { quote!((#(#witnesses,)*)) } else { quote!([#(#witnesses),*]) };
                Ok(Translated { tree: quote!(Assignee::Parts(&[#(#trees),*])), witness })
            }
            place => {
                self.refuse_write_to_capture(place)?;
                let Translated { tree, witness } = self.expression(place)?;
                Ok(Translated { tree: quote!(Assignee::Place(#tree)), witness })
            }
        }
    }

    fn cast(&mut self, cast: &mut ExprCast) -> Result<Translated> {
        // A literal takes its type from the cast, which a slot between them would prevent.
        if is_literal(&cast.expr) {
            return Ok(self.constant(cast.span(), cast.to_token_stream()));
        }
        let value = self.expression(&mut cast.expr)?;
        Ok(self.conversion(cast.ty.span(), value, cast.ty.to_token_stream()))
    }

    pub(super) fn conversion(
        &mut self,
        span: Span,
        value: Translated,
        to: TokenStream,
    ) -> Translated {
        let Translated { tree, witness } = value;
        let (slot, fact) = self.slot(span, "Slot", "primitive");
        Translated {
            tree: quote!(Expr::Cast(#fact, &#tree)),
            witness: quote_spanned!(near(span)=> #slot.see(::sokko::__private::convert::<_, #to>(#witness))),
        }
    }

    fn struct_literal(&mut self, literal: &mut ExprStruct) -> Result<Translated> {
        let (mut trees, mut witnesses) = (Vec::new(), Vec::new());
        for field in &mut literal.fields {
            let Translated { tree, witness } = self.expression(&mut field.expr)?;
            // A capture was renamed, so the shorthand `Point { x }` no longer holds.
            if !matches!(&field.expr, Expr::Path(path) if path.path.is_ident(&member_name(&field.member)))
            {
                field.colon_token.get_or_insert_default();
            }
            let (member, name) = (&field.member, member_name(&field.member));
            trees.push(quote!((#name, #tree)));
            witnesses.push(quote!(#member: #witness));
        }
        let (rest, rest_witness) =
            optional(literal.rest.as_mut().map(|rest| self.expression(rest)).transpose()?);
        let (path, rest_witness) = (&literal.path, rest_witness.into_iter());
        let value = quote!(#path { #(#witnesses,)* #(..#rest_witness)* });
        Ok(self.typed(
            path.span(),
            value,
            |fact| quote!(Expr::Record(#fact, &[#(#trees),*], #rest)),
        ))
    }
}

/// A number or `bool`, with nothing around it that would hide the type its context expects.
fn is_literal(expression: &Expr) -> bool {
    match unparenthesise(expression) {
        Expr::Lit(literal) => {
            matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_))
        }
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        Expr::Block(block) => {
            matches!(&block.block.stmts[..], [Stmt::Expr(only, None)] if is_literal(only))
        }
        _ => false,
    }
}

fn is_let_chain(expression: &Expr) -> bool {
    match expression {
        Expr::Let(_) => true,
        Expr::Binary(binary) => is_let_chain(&binary.left) || is_let_chain(&binary.right),
        _ => false,
    }
}

/// The tree's name for an operator and the question for its slot; `None` for `&&` and `||`.
fn operator_names(op: BinOp) -> Option<(&'static str, &'static str)> {
    Some(match op {
        BinOp::Add(_) => ("Add", "add"),
        BinOp::Sub(_) => ("Sub", "sub"),
        BinOp::Mul(_) => ("Mul", "mul"),
        BinOp::Div(_) => ("Div", "div"),
        BinOp::Rem(_) => ("Rem", "rem"),
        BinOp::BitAnd(_) => ("BitAnd", "bitand"),
        BinOp::BitOr(_) => ("BitOr", "bitor"),
        BinOp::BitXor(_) => ("BitXor", "bitxor"),
        BinOp::Shl(_) => ("Shl", "shl"),
        BinOp::Shr(_) => ("Shr", "shr"),
        BinOp::AddAssign(_) => ("Add", "add_assign"),
        BinOp::SubAssign(_) => ("Sub", "sub_assign"),
        BinOp::MulAssign(_) => ("Mul", "mul_assign"),
        BinOp::DivAssign(_) => ("Div", "div_assign"),
        BinOp::RemAssign(_) => ("Rem", "rem_assign"),
        BinOp::BitAndAssign(_) => ("BitAnd", "bitand_assign"),
        BinOp::BitOrAssign(_) => ("BitOr", "bitor_assign"),
        BinOp::BitXorAssign(_) => ("BitXor", "bitxor_assign"),
        BinOp::ShlAssign(_) => ("Shl", "shl_assign"),
        BinOp::ShrAssign(_) => ("Shr", "shr_assign"),
        BinOp::Eq(_) => ("Eq", "equality"),
        BinOp::Ne(_) => ("Ne", "equality"),
        BinOp::Lt(_) => ("Lt", "order"),
        BinOp::Le(_) => ("Le", "order"),
        BinOp::Gt(_) => ("Gt", "order"),
        BinOp::Ge(_) => ("Ge", "order"),
        _ => return None,
    })
}
