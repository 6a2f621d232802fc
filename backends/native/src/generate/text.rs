//! Text: words, numbers, constants from the code, and characters of every width.

use super::Generator;
use crate::node::Integer;

impl Generator<'_> {
    pub(super) fn text(&mut self) -> String {
        let length = self.length().min(self.room as usize);
        self.room -= length as u64;
        let is_long = length > 300;
        let index = self.below(self.related_texts.len());
        let text = match self.below(100) {
            0..12 if !is_long && index < self.related_texts.len() => {
                self.variation(&self.related_texts[index].clone())
            }
            12..24 if !is_long && !self.texts.is_empty() => {
                let constant = self.constant_text();
                self.variation(&constant)
            }
            24..42 if !is_long => self.numeral(),
            _ => self.pieces(length),
        };
        if !is_long && self.related_texts.len() < 8 {
            self.related_texts.push(text.clone());
        }
        self.relate(text.len() as u128);
        text
    }

    /// The text, or part of it, or nearly it.
    pub(super) fn variation(&mut self, text: &str) -> String {
        let mut characters: Vec<char> = text.chars().collect();
        let at = self.below(characters.len() + 1);
        match self.below(12) {
            0 => characters.truncate(at),
            1 => drop(characters.drain(..at)),
            2 => characters.insert(at, self.character()),
            3 if at < characters.len() => characters[at] = self.character(),
            4 if at < characters.len() => drop(characters.remove(at)),
            5 => drop(characters.splice(at..at, self.piece().chars())),
            6 => return text.to_uppercase(),
            _ => {}
        }
        characters.into_iter().collect()
    }

    /// Exactly this many characters.
    pub(super) fn pieces(&mut self, length: usize) -> String {
        // A few pieces that repeat give the runs and duplicates that fresh ones would not.
        let count = if self.chance(50) {
            1 + self.below(4)
        } else {
            length.clamp(1, 24)
        };
        let pieces: Vec<String> = (0..count).map(|_| self.piece()).collect();
        let chosen = std::iter::repeat_with(|| pieces[self.below(count)].chars());
        chosen.flatten().take(length).collect()
    }

    /// Never empty.
    fn piece(&mut self) -> String {
        const SEPARATORS: &[&str] = &[
            " ", " ", "\n", "\r\n", "\t", ",", ".", "-", "_", "/", ":", "=", "\"", "\\", "(", ")",
        ];
        let piece = match self.below(100) {
            0..15 => self.constant_text(),
            15..25 => self.numeral(),
            25..40 => SEPARATORS[self.below(SEPARATORS.len())].into(),
            40..60 => char::from(b'a' + self.magnitude(5) as u8 % 26).into(),
            60..68 => char::from(b'0' + self.below(10) as u8).into(),
            _ => String::new(),
        };
        if piece.is_empty() {
            self.character().into()
        } else {
            piece
        }
    }

    fn constant_text(&mut self) -> String {
        let constant = self.pick(self.texts).map_or(&[][..], Vec::as_slice);
        String::from_utf8_lossy(constant).into_owned()
    }

    /// What a parser of numbers might or might not accept.
    pub fn numeral(&mut self) -> String {
        const PREFIXES: &[&str] = &["+", "-", "-", "0", "000", " ", "0x", "+-"];
        const SUFFIXES: &[&str] = &[".", ".0", ".5", "e3", " ", "\n", "0", "_", "x"];
        let bits = [8, 16, 16, 32, 64, 128][self.below(6)];
        let (signed, nonzero) = (false, false);
        let integer = Integer {
            bits,
            signed,
            nonzero,
        };
        let drawn = self.integer(integer);
        let number = match self.chance(20) {
            true => {
                let most = integer.mask() >> self.below(2);
                self.nudge(most.saturating_add(1))
            }
            false => integer.number(&drawn).unwrap_or(0) as u128,
        };
        let prefix = self
            .pick(PREFIXES)
            .filter(|_| self.chance(30))
            .unwrap_or(&"");
        let suffix = self
            .pick(SUFFIXES)
            .filter(|_| self.chance(15))
            .unwrap_or(&"");
        match self.below(20) {
            0 => format!("{prefix}{suffix}"),
            1 | 2 => format!("{prefix}{number:x}{suffix}"),
            _ => format!("{prefix}{number}{suffix}"),
        }
    }
}
