//! The parser's place in its tokens, and the bounds on its work. The grammar is in the modules
//! beside this one.

use crate::{budget::Budget, lexer::Token, value::Sign};

/// Deeper than any real answer, and shallow enough for a stack of 512 KiB.
const MOST_DEPTH: usize = 32;

pub(super) struct Parser<'a> {
    pub(super) tokens: &'a [Token<'a>],
    pub(super) at: usize,
    pub(super) budget: Budget,
    pub(super) plus_minus: PlusMinus,
    /// Between the bars of an absolute value, a bar closes and does not open.
    pub(super) in_bars: bool,
    depth: usize,
}

/// An item with `\pm` in it is read twice, once with each sign.
#[derive(Clone, Copy)]
pub(super) struct PlusMinus {
    pub(super) reads_as: Sign,
    /// How many the current item has had.
    pub(super) seen: usize,
}

impl PlusMinus {
    pub(super) const FIRST_PASS: Self = Self {
        reads_as: Sign::Plus,
        seen: 0,
    };
}

impl<'a> Parser<'a> {
    pub(super) fn new(tokens: &'a [Token<'a>]) -> Self {
        Self {
            tokens,
            at: 0,
            budget: Budget::new(),
            plus_minus: PlusMinus::FIRST_PASS,
            in_bars: false,
            depth: 0,
        }
    }

    pub(super) fn peek(&self) -> Option<&'a Token<'a>> {
        self.tokens.get(self.at)
    }

    pub(super) fn rest(&self) -> &'a [Token<'a>] {
        &self.tokens[self.at..]
    }

    /// Moves past `token`, if that comes next.
    pub(super) fn eat(&mut self, token: &Token<'_>) -> bool {
        let is_next = self.peek() == Some(token);
        if is_next {
            self.at += 1;
        }
        is_next
    }

    pub(super) fn mark(&mut self, mark: u8) -> bool {
        self.eat(&Token::Mark(mark))
    }

    pub(super) fn command(&mut self, name: &str) -> bool {
        self.eat(&Token::Command(name))
    }

    /// Every recursive rule goes through this, which bounds both depth and backtracking.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget.spend(1)?;
        if self.depth >= MOST_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Moves past a sign, if one comes next.
    pub(super) fn sign(&mut self) -> Option<Sign> {
        let sign = match self.peek()? {
            Token::Mark(b'+') => Sign::Plus,
            Token::Mark(b'-') => Sign::Minus,
            Token::Command("pm") => {
                self.plus_minus.seen += 1;
                self.plus_minus.reads_as
            }
            Token::Command("mp") => self.plus_minus.reads_as.opposite(),
            _ => return None,
        };
        self.at += 1;
        Some(sign)
    }
}
