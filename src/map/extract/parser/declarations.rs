//! Classes, functions, and their parts.

use super::tokens::Sort;
use super::{Mark, Parser};
use crate::map::extract::kinds::{Kind, Role};

impl Parser<'_> {
    /// At the start of a statement, attributes are taken to be those of a declaration.
    pub(super) fn starts_declaration(&self) -> bool {
        let next = || self.next_token();
        match self.token.spelling() {
            b"#[" | b"class" | b"interface" | b"trait" | b"abstract" | b"final" | b"const" => true,
            b"function" if next().spelling() == b"&" => {
                self.token_at(next().end).sort == Sort::Word
            }
            b"function" | b"enum" | b"readonly" => next().sort == Sort::Word,
            _ => false,
        }
    }

    pub(super) fn declaration(&mut self) -> Option<()> {
        let start = self.head()?;
        let kind = match self.token.spelling() {
            b"function" => Kind::Function,
            b"const" => Kind::Constants,
            b"class" => Kind::Class,
            b"interface" => Kind::Interface,
            b"trait" => Kind::Trait,
            b"enum" => Kind::Enum,
            _ => return None,
        };
        self.advance();
        match kind {
            Kind::Function => self.function(false)?,
            Kind::Constants => self.constants()?,
            _ => {
                self.with_role(Role::Name, Self::name)?;
                if kind == Kind::Enum && self.eat(b":") {
                    self.written_type()?;
                }
                self.class_rest()?;
            }
        }
        self.close(start, kind);
        Some(())
    }

    /// Reads attributes and modifiers, and gives the place where they start.
    pub(super) fn head(&mut self) -> Option<Mark> {
        let start = self.mark();
        self.attributes()?;
        loop {
            match self.token.spelling() {
                b"static" => self.leaf(Kind::Static),
                b"abstract" => self.leaf(Kind::Abstract),
                b"final" => self.leaf(Kind::Final),
                b"readonly" | b"var" => self.leaf(Kind::Other),
                b"public" | b"protected" | b"private" => {
                    self.token.end += if self.rest(self.token.end).starts_with(b"(set)") {
                        "(set)".len()
                    } else {
                        0
                    };
                    self.leaf(Kind::Visibility);
                }
                _ => return Some(start),
            }
        }
    }

    fn attributes(&mut self) -> Option<()> {
        let attribute = |this: &mut Self| {
            this.name()?;
            if this.is(b"(") { this.arguments() } else { Some(()) }
        };
        let groups = |this: &mut Self| {
            while this.eat(b"#[") {
                this.list(b"]", |this| this.node(Kind::Attribute, attribute))?;
            }
            Some(())
        };
        if self.is(b"#[") {
            self.with_role(Role::Attributes, |this| this.node(Kind::Other, groups))
        } else {
            Some(())
        }
    }

    /// What follows a class's name: its parents and its members.
    pub(super) fn class_rest(&mut self) -> Option<()> {
        for (keyword, kind) in
            [(&b"extends"[..], Kind::BaseClause), (b"implements", Kind::InterfaceClause)]
        {
            if self.is(keyword) {
                self.after_keyword(kind, |this| this.separated(Self::name))?;
            }
        }
        self.with_role(Role::Body, |this| this.braced(Kind::Other, Self::member))
    }

    fn braced(&mut self, kind: Kind, item: fn(&mut Self) -> Option<()>) -> Option<()> {
        self.node(kind, |this| {
            this.expect(b"{")?;
            while !this.eat(b"}") {
                item(this)?;
            }
            Some(())
        })
    }

    fn member(&mut self) -> Option<()> {
        let start = self.head()?;
        let kind = if self.eat(b"function") {
            self.function(true).map(|()| Kind::Method)
        } else if self.eat(b"const") {
            self.constants().map(|()| Kind::Constants)
        } else if self.eat(b"case") {
            self.with_role(Role::Name, Self::name)?;
            if self.eat(b"=") {
                self.expression()?;
            }
            self.expect(b";").map(|()| Kind::EnumCase)
        } else if self.eat(b"use") {
            self.separated(Self::name)?;
            (self.eat(b";") || self.braced(Kind::TraitRules, Self::trait_rule).is_some())
                .then_some(Kind::UseTraits)
        } else {
            (self.nodes.len() > start.node).then_some(())?;
            if self.token.sort != Sort::Variable {
                self.with_role(Role::Type, Self::written_type)?;
            }
            self.separated(|this| this.initialized(Kind::PropertyElement, Self::variable))?;
            (self.eat(b";") || self.braced(Kind::Hooks, Self::hook).is_some())
                .then_some(Kind::Properties)
        };
        self.close(start, kind?);
        Some(())
    }

    fn constants(&mut self) -> Option<()> {
        if self.next_token().spelling() != b"=" {
            self.with_role(Role::Type, Self::written_type)?;
        }
        self.separated(|this| this.initialized(Kind::ConstantElement, Self::name))?;
        self.expect(b";")
    }

    fn trait_rule(&mut self) -> Option<()> {
        let start = self.mark();
        self.name()?;
        if self.eat(b"::") {
            self.name()?;
            self.close(start, Kind::ClassConstant);
        }
        let kind = if self.eat(b"insteadof") {
            Kind::InsteadOf
        } else {
            self.expect(b"as").map(|()| Kind::TraitAlias)?
        };
        self.head()?;
        if !self.is(b";") {
            self.separated(Self::name)?;
        }
        self.close(start, kind);
        self.expect(b";")
    }

    fn hook(&mut self) -> Option<()> {
        let start = self.head()?;
        self.eat(b"&");
        self.name()?;
        if self.is(b"(") {
            self.parameters()?;
        }
        if self.is(b"{") {
            self.with_role(Role::Body, Self::block)?;
        } else {
            if self.eat(b"=>") {
                self.with_role(Role::Body, Self::expression)?;
            }
            self.expect(b";")?;
        }
        self.close(start, Kind::Other);
        Some(())
    }

    /// What follows `function` in a declaration.
    fn function(&mut self, may_lack_body: bool) -> Option<()> {
        self.eat(b"&");
        self.with_role(Role::Name, Self::name)?;
        self.parameters()?;
        self.result_type()?;
        if may_lack_body && self.eat(b";") {
            Some(())
        } else {
            self.with_role(Role::Body, Self::block)
        }
    }

    pub(super) fn result_type(&mut self) -> Option<()> {
        if self.eat(b":") { self.with_role(Role::Result, Self::written_type) } else { Some(()) }
    }

    pub(super) fn parameters(&mut self) -> Option<()> {
        self.is(b"(").then_some(())?;
        self.with_role(Role::Parameters, |this| {
            this.after_keyword(Kind::Other, |this| this.list(b")", Self::parameter))
        })
    }

    fn parameter(&mut self) -> Option<()> {
        let start = self.head()?;
        let last = self.nodes.last().filter(|_| self.nodes.len() > start.node);
        let is_promoted = last.is_some_and(|last| last.role != Role::Attributes);
        if self.token.sort != Sort::Variable && !self.is(b"&") && !self.is(b"...") {
            self.with_role(Role::Type, Self::written_type)?;
        }
        if self.is(b"&") {
            self.sign(Role::Reference)?;
        }
        let plain = if self.eat(b"...") { Kind::VariadicParameter } else { Kind::Parameter };
        self.with_role(Role::Name, Self::variable)?;
        if self.eat(b"=") {
            self.with_role(Role::Default, Self::expression)?;
        }
        if is_promoted && self.is(b"{") {
            self.braced(Kind::Hooks, Self::hook)?;
        }
        self.close(start, if is_promoted { Kind::PromotedParameter } else { plain });
        Some(())
    }

    /// A type has no nodes inside: its text is read later.
    pub(super) fn written_type(&mut self) -> Option<()> {
        self.node(Kind::Type, |this| {
            this.eat(b"?");
            let mut is_in_group = false;
            loop {
                is_in_group |= this.eat(b"(");
                (this.token.sort == Sort::Word).then(|| this.advance())?;
                is_in_group = is_in_group && !this.eat(b")");
                let goes_on =
                    this.is(b"|") || (this.is(b"&") && this.next_token().sort == Sort::Word);
                if !goes_on {
                    return (!is_in_group).then_some(());
                }
                this.advance();
            }
        })
    }
}
