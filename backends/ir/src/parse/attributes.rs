//! Reads flags, attributes and metadata attachments, and skips those it does not know.

use super::{Cursor, Parsed};
use crate::lexer::{Kind, Lexer, number};
use crate::{Attributes, DebugRef, Facts, Flags};

impl Cursor<'_, '_> {
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::default();
        while self.peek().kind == Kind::Word {
            match self.peek().text {
                b"nuw" => flags.nuw = true,
                b"nsw" => flags.nsw = true,
                b"exact" => flags.exact = true,
                b"disjoint" => flags.disjoint = true,
                b"nneg" => flags.nneg = true,
                b"samesign" => flags.samesign = true,
                b"inbounds" => (flags.inbounds, flags.nusw) = (true, true),
                b"nusw" => flags.nusw = true,
                b"fast" => (flags.fast, flags.fast_math) = (true, true),
                b"nnan" | b"ninf" | b"nsz" | b"arcp" | b"contract" | b"afn" | b"reassoc" => {
                    flags.fast_math = true
                }
                _ => break,
            }
            self.advance();
        }
        flags
    }

    /// The calling convention among the words ahead, which [`Cursor::facts`] then skips.
    pub(super) fn convention(&self) -> Option<Box<str>> {
        let words = self
            .rest
            .iter()
            .take_while(|token| token.kind == Kind::Word);
        let word = words
            .map(|token| token.text)
            .find(|word| word.starts_with(b"cc") || word.ends_with(b"cc"))?;
        (word != b"ccc").then(|| String::from_utf8_lossy(word).into())
    }

    /// Reads the attributes of a parameter or result, up to what `stop` accepts.
    pub(super) fn facts(&mut self, stop: fn(&Self) -> bool) -> Parsed<Facts> {
        let mut facts = Facts::default();
        loop {
            if self.peek().kind == Kind::String {
                self.advance();
                if self.eat("=") {
                    self.advance();
                }
                continue;
            }
            if self.peek().kind != Kind::Word || stop(self) {
                return Ok(facts);
            }
            match self.advance().text {
                b"noundef" => facts.noundef = true,
                b"nonnull" => facts.nonnull = true,
                b"noalias" => facts.noalias = true,
                b"readonly" => facts.readonly = true,
                b"zeroext" => facts.zeroext = true,
                b"signext" => facts.signext = true,
                b"align" => facts.align = Some(self.alignment()?),
                b"dereferenceable" => facts.dereferenceable = self.parenthesized(Self::number)?,
                b"dereferenceable_or_null" => {
                    facts.dereferenceable_or_null = self.parenthesized(Self::number)?;
                }
                b"byval" => facts.byval = Some(self.parenthesized(Self::ty)?.size),
                b"sret" => facts.sret = Some(self.parenthesized(Self::ty)?.size),
                b"range" => {
                    facts.ranges = self.parenthesized(|this| {
                        let ty = this.ty()?;
                        let start = this.integer(ty.clone())?;
                        this.expect(",")?;
                        Ok([(start, this.integer(ty)?)].into())
                    })?;
                }
                _ if self.peek().is("(") => self.skip(),
                _ => {}
            }
        }
    }

    pub(super) fn alignment(&mut self) -> Parsed<u64> {
        self.take(Kind::Word, "an alignment", |text| {
            number(text).filter(|n: &u64| n.is_power_of_two())
        })
    }

    /// Reads what follows a parameter or argument list, up to any bundles or attachments.
    pub(super) fn attributes(&mut self) -> Parsed<Attributes> {
        let mut attributes = Attributes::default();
        let mut note = |word: &[u8]| match word {
            b"noreturn" => attributes.noreturn = true,
            b"nounwind" => attributes.nounwind = true,
            b"cold" => attributes.cold = true,
            _ => {}
        };
        while !self.rest.is_empty() && ![",", "[", "to"].iter().any(|end| self.peek().is(end)) {
            let token = self.peek();
            match token.kind {
                Kind::Word => note(token.text),
                Kind::Group => {
                    let groups = &self.module.index.attribute_groups;
                    let group = number(token.text).and_then(|id| groups.get(&id));
                    let group = group.ok_or_else(|| self.fault("missing attribute group"))?;
                    let words = Lexer(self.module.slice(group)).filter(|t| t.kind == Kind::Word);
                    words.for_each(|word| note(word.text));
                }
                _ => {}
            }
            self.skip();
        }
        Ok(attributes)
    }

    /// Takes a comma, unless an attachment follows it.
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        self.rest
            .get(1)
            .is_some_and(|next| next.kind != Kind::Metadata)
            && self.eat(",")
    }

    /// Reads the attachments that end an instruction, which add to the facts of its result.
    pub(super) fn attachments(&mut self, facts: &mut Facts) -> Parsed<Option<DebugRef>> {
        let mut debug = None;
        while !self.rest.is_empty() {
            self.expect(",")?;
            let name = self.take(Kind::Metadata, "an attachment", Some)?;
            let node = self.take(Kind::Metadata, "a metadata node", Some)?;
            if node.is_empty() {
                self.skip();
            }
            let first = || {
                Ok(self
                    .integers(node)?
                    .first()
                    .map_or(0, |&value| value as u64))
            };
            match name {
                b"dbg" => debug = number(node).map(DebugRef),
                b"noundef" => facts.noundef = true,
                b"nonnull" => facts.nonnull = true,
                b"align" => facts.align = Some(first()?).filter(|align| align.is_power_of_two()),
                b"dereferenceable" => facts.dereferenceable = first()?,
                b"dereferenceable_or_null" => facts.dereferenceable_or_null = first()?,
                b"range" => {
                    facts.ranges = self
                        .integers(node)?
                        .chunks_exact(2)
                        .map(|r| (r[0], r[1]))
                        .collect();
                }
                _ => {}
            }
        }
        Ok(debug)
    }

    fn integers(&self, node: &[u8]) -> Parsed<Vec<u128>> {
        let tokens: Vec<_> = Lexer(self.module.metadata(node)?).skip(1).collect();
        let mut cursor = Cursor::new(self.module, &tokens);
        cursor.expect("{")?;
        cursor.list("}", |this| this.ty().and_then(|ty| this.integer(ty)))
    }
}
