//! Expressions, by the precedence of their operators.

use super::tokens::Sort;
use super::{MAX_DEPTH, Mark, Parser};
use crate::map::extract::kinds::{Kind, Role};

/// How tightly operators bind. The others are in [`precedence`].
const ASSIGNMENT: u8 = 4;
const CONDITIONAL: u8 = 5;
const NOT: u8 = 19;
const PREFIX: u8 = 21;

fn precedence(operator: &[u8]) -> Option<u8> {
    Some(match operator {
        b"or" => 1,
        b"xor" => 2,
        b"and" => 3,
        b"?" => CONDITIONAL,
        b"??" => 6,
        b"||" => 7,
        b"&&" => 8,
        b"|" => 9,
        b"^" => 10,
        b"&" => 11,
        b"==" | b"!=" | b"<>" | b"===" | b"!==" | b"<=>" => 12,
        b"<" | b"<=" | b">" | b">=" => 13,
        b"|>" => 14,
        b"." => 15,
        b"<<" | b">>" => 16,
        b"+" | b"-" => 17,
        b"*" | b"/" | b"%" => 18,
        b"instanceof" => 20,
        b"**" => 22,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<()> {
        self.operation(0)
    }

    /// An expression whose operators bind at least this tightly.
    fn operation(&mut self, least: u8) -> Option<()> {
        let start = self.mark();
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())?;
        self.operand()?;
        while let Some(own) = precedence(self.token.spelling()).filter(|&own| own >= least) {
            if self.eat(b"?") {
                if !self.is(b":") {
                    self.with_role(Role::Body, Self::expression)?;
                }
                self.expect(b":")?;
                self.operation(CONDITIONAL + 1)?;
                self.close(start, Kind::Conditional);
            } else {
                let groups_right = self.is(b"??") || self.is(b"**");
                self.sign(Role::Operator)?;
                self.operation(own + u8::from(!groups_right))?;
                self.close(start, Kind::Binary);
            }
        }
        self.depth -= 1;
        Some(())
    }

    fn operand(&mut self) -> Option<()> {
        let (kind, least) = match self.token.spelling() {
            b"!" => (Kind::Unary, NOT),
            b"-" | b"+" | b"~" => (Kind::Unary, PREFIX),
            b"@" => (Kind::Transparent, PREFIX),
            b"++" | b"--" => (Kind::Other, PREFIX),
            b"clone" => (Kind::Transparent, PREFIX + 2),
            b"print" => (Kind::Other, ASSIGNMENT),
            b"throw" => (Kind::Exit, 0),
            b"include" | b"include_once" | b"require" | b"require_once" => (Kind::Include, 0),
            b"yield" => return self.after_keyword(Kind::Yield, Self::yielded),
            b"(" if self.is_cast() => {
                return self.after_keyword(Kind::Cast, |this| {
                    this.leaf(Kind::Other);
                    this.advance();
                    this.operation(PREFIX)
                });
            }
            _ => return self.assignment(),
        };
        self.after_keyword(kind, |this| this.operation(least))
    }

    fn is_cast(&self) -> bool {
        let word = self.next_token();
        let is_type = matches!(
            word.spelling(),
            b"int"
                | b"integer"
                | b"float"
                | b"double"
                | b"real"
                | b"bool"
                | b"boolean"
                | b"string"
                | b"binary"
                | b"array"
                | b"object"
                | b"unset"
        );
        is_type && self.token_at(word.end).spelling() == b")"
    }

    fn yielded(&mut self) -> Option<()> {
        match self.token.spelling() {
            b";" | b")" | b"," | b"]" => Some(()),
            b"from" => {
                self.advance();
                self.operation(ASSIGNMENT)
            }
            _ => self.element(),
        }
    }

    /// A value with all that follows it: members, offsets, arguments, and an assignment to it.
    fn assignment(&mut self) -> Option<()> {
        let start = self.mark();
        self.primary()?;
        self.suffixes(start, true)?;
        let is_place = matches!(
            self.nodes.last()?.kind,
            Kind::Variable
                | Kind::Property
                | Kind::StaticProperty
                | Kind::Offset
                | Kind::Array
                | Kind::Other
        );
        let kind = match self.token.spelling() {
            _ if !is_place => return Some(()),
            b"=" => {
                self.advance();
                self.eat(b"&");
                Kind::Assignment
            }
            b"+=" | b"-=" | b"*=" | b"/=" | b".=" | b"%=" | b"**=" | b"&=" | b"|=" | b"^="
            | b"<<=" | b">>=" | b"??=" => {
                self.sign(Role::Operator).map(|()| Kind::AugmentedAssignment)?
            }
            b"++" | b"--" => {
                self.advance();
                self.close(start, Kind::Other);
                return Some(());
            }
            _ => return Some(()),
        };
        self.operation(ASSIGNMENT)?;
        self.close(start, kind);
        Some(())
    }

    /// After `new`, parentheses belong to that, so `may_call` is false.
    fn suffixes(&mut self, start: Mark, may_call: bool) -> Option<()> {
        loop {
            let kind = match self.token.spelling() {
                b"(" if may_call => self.arguments().map(|()| Kind::FunctionCall)?,
                b"[" => {
                    self.advance();
                    if !self.is(b"]") {
                        self.expression()?;
                    }
                    self.expect(b"]").map(|()| Kind::Offset)?
                }
                b"->" | b"?->" | b"::" => {
                    let is_static = self.is(b"::");
                    self.advance();
                    let is_variable = self.token.sort == Sort::Variable || self.is(b"$");
                    self.member_name()?;
                    let is_call = may_call && self.is(b"(");
                    if is_call {
                        self.arguments()?;
                    }
                    match (is_static, is_call) {
                        (false, false) => Kind::Property,
                        (false, true) => Kind::MethodCall,
                        (true, true) => Kind::StaticCall,
                        (true, false) if is_variable => Kind::StaticProperty,
                        (true, false) => Kind::ClassConstant,
                    }
                }
                _ => return Some(()),
            };
            self.close(start, kind);
        }
    }

    /// A name, a variable, `$$variable`, or an expression in braces.
    fn member_name(&mut self) -> Option<()> {
        if self.eat(b"{") {
            self.expression()?;
            return self.expect(b"}");
        }
        match self.token.sort {
            Sort::Sign if self.is(b"$") => self.after_keyword(Kind::Other, Self::member_name),
            Sort::Word => self.name(),
            _ => self.variable(),
        }
    }

    fn primary(&mut self) -> Option<()> {
        let token = self.token;
        match token.spelling() {
            b"(" => self.parenthesized(),
            b"[" => self.after_keyword(Kind::Array, |this| this.elements(b"]")),
            b"array" | b"list" => self.after_keyword(Kind::Array, |this| {
                this.expect(b"(")?;
                this.elements(b")")
            }),
            b"'" | b"\"" | b"`" | b"<<<" => self.string(),
            b"true" | b"false" | b"null" => self.leaf_if(Sort::Word, Kind::Literal),
            b"new" => self.after_keyword(Kind::New, Self::instance),
            b"match" => self.after_keyword(Kind::Match, Self::arms),
            b"function" | b"fn" | b"#[" => self.closure(),
            b"static" if matches!(self.next_token().spelling(), b"function" | b"fn") => {
                self.closure()
            }
            // A keyword that starts no expression is a sign of broken code.
            b"{" | b"if" | b"else" | b"elseif" | b"endif" | b"foreach" | b"endforeach"
            | b"endwhile" | b"endfor" | b"endswitch" | b"while" | b"for" | b"switch" | b"case"
            | b"default" | b"catch" | b"return" | b"echo" | b"class" | b"public" | b"protected"
            | b"private" | b"as" | b"use" => None,
            _ if token.sort == Sort::Number => self.leaf_if(Sort::Number, Kind::Literal),
            _ => self.member_name(),
        }
    }

    pub(super) fn parenthesized(&mut self) -> Option<()> {
        self.node(Kind::Transparent, |this| {
            this.expect(b"(")?;
            this.expression()?;
            this.expect(b")")
        })
    }

    /// Where an array is assigned to, it may have gaps.
    fn elements(&mut self, end: &[u8]) -> Option<()> {
        let mut has_gap = false;
        self.list(end, |this| {
            has_gap |= this.is(b",");
            if this.is(b",") { Some(()) } else { this.element() }
        })?;
        (!has_gap || matches!(self.token.spelling(), b"=" | b")" | b"]" | b",")).then_some(())
    }

    fn element(&mut self) -> Option<()> {
        self.node(Kind::Element, |this| {
            this.item()?;
            if this.eat(b"=>") { this.item() } else { Some(()) }
        })
    }

    /// An expression, which `&` or `...` may precede.
    pub(super) fn item(&mut self) -> Option<()> {
        match self.token.spelling() {
            b"&" => self.after_keyword(Kind::ByReference, Self::expression),
            b"..." => self.after_keyword(Kind::Spread, Self::expression),
            _ => self.expression(),
        }
    }

    pub(super) fn arguments(&mut self) -> Option<()> {
        let argument = |this: &mut Self| {
            if this.token.sort == Sort::Word && this.next_token().spelling() == b":" {
                this.name()?;
                this.advance();
            }
            this.item()
        };
        self.after_keyword(Kind::Arguments, |this| {
            if this.is(b"...") && this.next_token().spelling() == b")" {
                this.leaf(Kind::Placeholder);
            }
            this.list(b")", |this| this.node(Kind::Argument, argument))
        })
    }

    fn instance(&mut self) -> Option<()> {
        let is_anonymous = matches!(self.token.spelling(), b"class" | b"readonly" | b"#[");
        let start = if is_anonymous { self.head()? } else { self.mark() };
        if is_anonymous {
            self.expect(b"class")?;
        } else {
            if self.is(b"(") { self.parenthesized() } else { self.member_name() }?;
            self.suffixes(start, false)?;
        }
        if self.is(b"(") {
            self.arguments()?;
        }
        if is_anonymous {
            self.class_rest()?;
            self.close(start, Kind::AnonymousClass);
        }
        Some(())
    }

    fn arms(&mut self) -> Option<()> {
        let arm = |this: &mut Self| {
            if this.eat(b"default") {
                this.expect(b"=>")?;
            } else {
                this.with_role(Role::Condition, |this| {
                    this.node(Kind::Other, |this| this.list(b"=>", Self::expression))
                })?;
            }
            this.with_role(Role::Result, Self::expression)
        };
        self.condition()?;
        self.is(b"{").then_some(())?;
        self.with_role(Role::Body, |this| {
            this.after_keyword(Kind::Other, |this| {
                this.list(b"}", |this| this.node(Kind::Other, arm))
            })
        })
    }

    fn closure(&mut self) -> Option<()> {
        let start = self.head()?;
        let kind = if self.eat(b"fn") {
            Kind::ArrowFunction
        } else {
            self.expect(b"function").map(|()| Kind::Closure)?
        };
        self.eat(b"&");
        self.parameters()?;
        if self.is(b"use") {
            self.after_keyword(Kind::ClosureUses, |this| {
                this.expect(b"(")?;
                this.list(b")", Self::item)
            })?;
        }
        self.result_type()?;
        if kind == Kind::ArrowFunction {
            self.expect(b"=>")?;
        }
        self.with_role(
            Role::Body,
            if kind == Kind::Closure { Self::block } else { Self::expression },
        )?;
        self.close(start, kind);
        Some(())
    }
}
