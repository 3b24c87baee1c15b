//! Statements.

use super::Parser;
use super::tokens::Sort;
use crate::map::extract::kinds::{Kind, Role};

impl Parser<'_> {
    /// Reads up to one of `ends`, a closing brace, or the end of the file.
    pub(super) fn statements(&mut self, ends: &[&[u8]]) -> Option<()> {
        while self.token.sort != Sort::End && !self.is(b"}") && !ends.iter().any(|end| self.is(end))
        {
            if !self.eat(b";") {
                self.statement()?;
            }
        }
        Some(())
    }

    pub(super) fn block(&mut self) -> Option<()> {
        self.node(Kind::Block, |this| {
            this.expect(b"{")?;
            this.statements(&[])?;
            this.expect(b"}")
        })
    }

    fn statement(&mut self) -> Option<()> {
        let (token, next) = (self.token, self.next_token());
        match token.spelling() {
            b"{" => self.block(),
            b";" => self.node(Kind::Other, |this| this.expect(b";")),
            b"if" => self.after_keyword(Kind::If, Self::branches),
            b"while" => self.after_keyword(Kind::Loop, |this| {
                this.condition()?;
                this.loop_body(b"endwhile")
            }),
            b"do" => self.after_keyword(Kind::Loop, |this| {
                this.with_role(Role::Body, Self::statement)?;
                this.expect(b"while")?;
                this.condition()?;
                this.expect(b";")
            }),
            b"for" => self.after_keyword(Kind::Loop, Self::counting),
            b"foreach" => self.after_keyword(Kind::Foreach, Self::iteration),
            b"switch" => self.after_keyword(Kind::Switch, Self::cases),
            b"try" => self.after_keyword(Kind::Try, Self::attempt),
            b"return" => self.simple(Kind::Return, Self::expression),
            b"break" | b"continue" => self.simple(Kind::Break, Self::expression),
            b"echo" | b"goto" => self.simple(Kind::Other, Self::expression),
            b"global" => self.simple(Kind::Globals, Self::expression),
            b"exit" if next.spelling() == b";" => self.simple(Kind::Exit, Self::expression),
            b"unset" => self.simple(Kind::Other, |this| {
                this.expect(b"(")?;
                this.list(b")", Self::expression)
            }),
            b"static" if next.sort == Sort::Variable => self
                .simple(Kind::Other, |this| this.initialized(Kind::StaticVariable, Self::variable)),
            b"declare" => self.after_keyword(Kind::Block, |this| {
                this.expect(b"(")?;
                this.list(b")", |this| this.initialized(Kind::Other, Self::name))?;
                this.statement()
            }),
            b"namespace" => self.after_keyword(Kind::Namespace, |this| {
                if this.token.sort == Sort::Word {
                    this.with_role(Role::Name, Self::name)?;
                }
                if this.eat(b";") { Some(()) } else { this.with_role(Role::Body, Self::block) }
            }),
            b"use" => self.after_keyword(Kind::Import, Self::import),
            _ if self.starts_declaration() => self.declaration(),
            _ if token.sort == Sort::Word && next.spelling() == b":" => {
                self.after_keyword(Kind::Other, |this| this.expect(b":"))
            }
            _ => self.node(Kind::ExpressionStatement, |this| {
                this.expression()?;
                this.expect(b";")
            }),
        }
    }

    pub(super) fn after_keyword(
        &mut self,
        kind: Kind,
        read: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.node(kind, |this| {
            this.advance();
            read(this)
        })
    }

    /// A keyword, any number of items, and a semicolon.
    fn simple(&mut self, kind: Kind, item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.after_keyword(kind, |this| {
            if !this.is(b";") {
                this.separated(item)?;
            }
            this.expect(b";")
        })
    }

    /// A name, with or without `= value`.
    pub(super) fn initialized(
        &mut self,
        kind: Kind,
        name: fn(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.node(kind, |this| {
            name(this)?;
            if this.eat(b"=") { this.expression() } else { Some(()) }
        })
    }

    pub(super) fn condition(&mut self) -> Option<()> {
        self.with_role(Role::Condition, Self::parenthesized)
    }

    /// One statement, or a colon and those up to one of `ends`. Tells whether it was the latter.
    fn body(&mut self, ends: &[&[u8]]) -> Option<bool> {
        let has_colon = self.is(b":");
        let with_colon =
            |this: &mut Self| this.after_keyword(Kind::Block, |this| this.statements(ends));
        self.with_role(
            Role::Body,
            |this| if has_colon { with_colon(this) } else { this.statement() },
        )?;
        Some(has_colon)
    }

    fn loop_body(&mut self, end: &[u8]) -> Option<()> {
        (!self.body(&[end])? || (self.eat(end) && self.eat(b";"))).then_some(())
    }

    fn branches(&mut self) -> Option<()> {
        const ENDS: &[&[u8]] = &[b"elseif", b"else", b"endif"];
        self.condition()?;
        let has_colon = self.body(ENDS)?;
        // Without a colon of its own, this `if` leaves an `else:` to the one around it.
        while self.is(b"elseif")
            || (self.is(b"else") && has_colon == (self.next_token().spelling() == b":"))
        {
            let is_last = self.is(b"else");
            self.with_role(Role::Alternative, |this| {
                this.after_keyword(Kind::Other, |this| {
                    if !is_last {
                        this.condition()?;
                    }
                    (this.body(ENDS)? == has_colon).then_some(())
                })
            })?;
            if is_last {
                break;
            }
        }
        (!has_colon || (self.eat(b"endif") && self.eat(b";"))).then_some(())
    }

    fn counting(&mut self) -> Option<()> {
        self.expect(b"(")?;
        for (role, end) in [(Role::Initialize, b";"), (Role::Condition, b";"), (Role::Other, b")")]
        {
            if !self.is(end) {
                let start = self.mark();
                self.expression()?;
                if self.eat(b",") {
                    self.separated(Self::expression)?;
                    self.close(start, Kind::Other);
                }
                self.with_role(role, |_| Some(()))?;
            }
            self.expect(end)?;
        }
        self.loop_body(b"endfor")
    }

    fn iteration(&mut self) -> Option<()> {
        self.expect(b"(")?;
        self.expression()?;
        self.expect(b"as")?;
        let start = self.mark();
        self.item()?;
        if self.eat(b"=>") {
            self.item()?;
            self.close(start, Kind::Pair);
        }
        self.expect(b")")?;
        self.loop_body(b"endforeach")
    }

    fn cases(&mut self) -> Option<()> {
        let case = |this: &mut Self| {
            if !this.eat(b"default") {
                this.expect(b"case")?;
                this.with_role(Role::Value, Self::expression)?;
            }
            (this.eat(b":") || this.eat(b";")).then_some(())?;
            this.statements(&[b"case", b"default", b"endswitch"])
        };
        let cases = |this: &mut Self| {
            let end: &[u8] =
                if this.eat(b":") { b"endswitch" } else { this.expect(b"{").map(|()| b"}")? };
            this.eat(b";");
            while !this.eat(end) {
                this.node(Kind::Case, case)?;
            }
            Some(())
        };
        self.condition()?;
        self.with_role(Role::Body, |this| this.node(Kind::Other, cases))
    }

    fn attempt(&mut self) -> Option<()> {
        let body = |this: &mut Self| this.with_role(Role::Body, Self::block);
        body(self)?;
        while self.is(b"catch") {
            self.after_keyword(Kind::Catch, |this| {
                this.expect(b"(")?;
                this.with_role(Role::Type, Self::written_type)?;
                if !this.is(b")") {
                    this.with_role(Role::Name, Self::variable)?;
                }
                this.expect(b")")?;
                body(this)
            })?;
        }
        if self.is(b"finally") { self.after_keyword(Kind::Finally, body) } else { Some(()) }
    }

    fn import(&mut self) -> Option<()> {
        let kind = |this: &mut Self| {
            if this.is(b"function") || this.is(b"const") { this.sign(Role::Type) } else { Some(()) }
        };
        let clause = |this: &mut Self| {
            this.node(Kind::ImportClause, |this| {
                kind(this)?;
                this.name()?;
                if this.eat(b"as") { this.with_role(Role::Alias, Self::name) } else { Some(()) }
            })
        };
        kind(self)?;
        if self.next_token().spelling() == b"\\" {
            self.name()?;
            self.advance();
            self.is(b"{").then_some(())?;
            self.with_role(Role::Body, |this| {
                this.after_keyword(Kind::Other, |this| this.list(b"}", clause))
            })?;
        } else {
            self.separated(clause)?;
        }
        self.expect(b";")
    }
}
