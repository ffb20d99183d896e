//! Identifiers: plain, with reused words, in Punycode, local, and operators.

use alloc::{format, string::String, vec::Vec};

use super::{LONGEST_SYMBOL, Node, Reader};

impl<'a> Reader<'a> {
    pub(super) fn identifier(&mut self) -> Option<String> {
        if !self.eat(b'0') {
            return self.spelled_part().map(String::from);
        }
        if self.eat(b'0') {
            let length = self.number()?;
            self.eat(b'_');
            return punycode(self.take(length)?);
        }
        let mut name = String::new();
        let mut has_more_words = true;
        while has_more_words && name.len() < LONGEST_SYMBOL {
            while has_more_words && self.peek()?.is_ascii_alphabetic() {
                let code = self.next()?;
                has_more_words = code.is_ascii_lowercase();
                name += self.words.get(usize::from(code.to_ascii_lowercase() - b'a'))?;
            }
            if self.eat(b'0') {
                break;
            }
            name += self.spelled_part()?;
        }
        Some(name)
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    /// A length and that many characters. Its words of two letters or more can be reused.
    fn spelled_part(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        let part = self.take(length)?;
        let mut start = None;
        let mut previous = b'_';
        for (position, byte) in part.bytes().chain([b'_']).enumerate() {
            let ends_word =
                byte == b'_' || byte.is_ascii_uppercase() && !previous.is_ascii_uppercase();
            if let Some(start) = start.take_if(|_| ends_word)
                && position - start >= 2
            {
                self.words.push(&part[start..position]);
            }
            if byte != b'_' && !byte.is_ascii_digit() {
                start.get_or_insert(position);
            }
            previous = byte;
        }
        Some(part)
    }

    pub(super) fn local_name(&mut self) -> Option<Node> {
        if self.eat(b'L') {
            self.pop_identifier()?;
            return self.pop_identifier().map(Node::Identifier);
        }
        if self.eat(b'l') {
            return self.pop_identifier().map(|_| Node::Private);
        }
        let number = self.index()? + 1;
        Some(Node::Identifier(format!("{} #{number}", self.pop_identifier()?).into()))
    }

    pub(super) fn operator_name(&mut self) -> Option<Node> {
        let fixity = match self.next()? {
            b'i' => "infix",
            b'p' => "prefix",
            b'P' => "postfix",
            _ => return None,
        };
        let symbol = |letter: char| match "acdeglmnopqrstxz".find(letter) {
            Some(position) => char::from(b"&@/=><*!|+?%-~^."[position]),
            None => letter,
        };
        let symbols: String = self.pop_identifier()?.chars().map(symbol).collect();
        Some(Node::Identifier(format!("{symbols} {fixity}").into()))
    }
}

/// RFC 3492, but with `_` as the delimiter and `A` to `J` in place of digits.
fn punycode(text: &str) -> Option<String> {
    let (plain, encoded) = text.rsplit_once('_').unwrap_or(("", text));
    let mut name: Vec<char> = plain.chars().collect();
    let mut digits = encoded.bytes().peekable();
    let (mut code, mut position, mut bias, mut damping) = (128u32, 0u32, 72, 700);
    while digits.peek().is_some() {
        let (mut delta, mut weight) = (0u32, 1u32);
        for step in (36u32..).step_by(36) {
            let digit = u32::from(match digits.next()? {
                letter @ b'a'..=b'z' => letter - b'a',
                letter @ b'A'..=b'J' => letter - b'A' + 26,
                _ => return None,
            });
            delta = delta.checked_add(digit.checked_mul(weight)?)?;
            let threshold = step.saturating_sub(bias).clamp(1, 26);
            if digit < threshold {
                break;
            }
            weight = weight.checked_mul(36 - threshold)?;
        }
        let length = name.len() as u32 + 1;
        position = position.checked_add(delta)?;
        code = code.checked_add(position / length)?;
        position %= length;
        // ASCII that no symbol may hold travels as a surrogate.
        let unescaped = if (0xD800..0xD880).contains(&code) { code - 0xD800 } else { code };
        name.insert(position as usize, char::from_u32(unescaped)?);
        position += 1;

        delta /= core::mem::replace(&mut damping, 2);
        delta += delta / length;
        bias = 0;
        while delta > 455 {
            delta /= 35;
            bias += 36;
        }
        bias += 36 * delta / (delta + 38);
    }
    Some(name.into_iter().collect())
}
