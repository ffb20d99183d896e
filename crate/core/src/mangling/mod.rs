//! Readable names for Swift's mangled symbols.
//!
//! A mangled name is a program for a stack machine, written in postfix. We run it, but of each
//! type we keep only what shows in a short name: `Gauge.value.modify`, `kernel(_:scale:)`.

mod entities;
mod identifiers;
#[cfg(test)]
mod tests;
mod types;

use alloc::{format, rc::Rc, string::String, vec::Vec};

/// Longer symbols are left as they are. The standard library's longest has under 2,000 bytes.
const LONGEST_SYMBOL: usize = 4096;

/// The name that Swift's source would use, without module and types. Gives `None` for a symbol
/// that is not mangled, or that uses a rare part of the grammar.
pub fn swift_name(symbol: &str) -> Option<String> {
    let rest = ["$s", "$S", "$e"].iter().find_map(|prefix| symbol.strip_prefix(prefix))?;
    if !rest.is_ascii() || rest.len() > LONGEST_SYMBOL {
        return None;
    }
    let mut reader = Reader { rest, ..Reader::default() };
    while !reader.rest.is_empty() {
        let before = reader.rest;
        match reader.operator() {
            Some(node) => reader.stack.push(node),
            None => return reader.wrapper_name(before),
        }
    }
    match &reader.stack[..] {
        [Node::Entity(name)] => Some(String::from(&**name)),
        _ => None,
    }
}

type Text = Rc<str>;

#[derive(Clone, PartialEq)]
enum Node {
    Identifier(Text),
    /// A function, a variable or a closure.
    Entity(Text),
    /// A type that can hold declarations has a name, and others an empty one.
    Type(Text),
    Tuple {
        elements: usize,
    },
    Function {
        parameters: usize,
    },
    Module,
    Generics,
    Requirement,
    /// `throws`, `async` and other marks on a function type.
    Effect,
    /// What tells a file's private initializer or subscript from another file's.
    Private,
    Variadic,
    EmptyList,
    /// Follows the first element of a list, and stands for a missing label.
    Underscore,
}

impl Node {
    fn unnamed_type() -> Self {
        Self::Type("".into())
    }

    fn is_type(&self) -> bool {
        matches!(self, Self::Type(_) | Self::Tuple { .. } | Self::Function { .. })
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    stack: Vec<Node>,
    /// What `A` refers back to.
    substitutions: Vec<Node>,
    /// The parts of earlier identifiers that later ones may reuse.
    words: Vec<&'a str>,
}

impl Reader<'_> {
    fn operator(&mut self) -> Option<Node> {
        if self.peek()?.is_ascii_digit() {
            let name = self.identifier()?;
            return Some(self.remember(Node::Identifier(name.into())));
        }
        match self.next()? {
            b'_' => Some(Node::Underscore),
            b'y' => Some(Node::EmptyList),
            b'd' => Some(Node::Variadic),
            b's' => Some(Node::Module),
            b'A' => self.substitution(),
            b'L' => self.local_name(),
            b'o' => self.operator_name(),
            code @ (b'F' | b'f' | b'v' | b'i' | b'Z' | b'T' | b'W') => self
                .entity(code)
                .filter(|name| name.len() < LONGEST_SYMBOL)
                .map(|it| Node::Entity(it.into())),
            code => self.ty(code),
        }
    }

    /// Specializations and reabstraction thunks spell out lowered types, which we do not read.
    fn wrapper_name(&self, unread: &str) -> Option<String> {
        let is_specialized = ["Tg", "TG", "TB", "Tf", "Ts", "Ti", "Tp", "Tt"];
        match self.stack.first() {
            Some(Node::Entity(name)) if is_specialized.iter().any(|it| unread.contains(it)) => {
                Some(format!("specialized {name}"))
            }
            _ if ["TR", "Tr", "TRTA"].iter().any(|it| unread.ends_with(it)) => {
                Some("reabstraction thunk".into())
            }
            _ => None,
        }
    }

    fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    fn next(&mut self) -> Option<u8> {
        let byte = self.peek()?;
        self.rest = &self.rest[1..];
        Some(byte)
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.next().is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let (digits, rest) =
            self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        self.rest = rest;
        digits.parse::<u16>().ok().map(usize::from)
    }

    /// `_` is 0, and `0_` is 1.
    fn index(&mut self) -> Option<usize> {
        let index = self.number().map_or(0, |number| number + 1);
        self.eat(b'_').then_some(index)
    }

    fn remember(&mut self, node: Node) -> Node {
        self.substitutions.push(node.clone());
        node
    }

    /// Pushes all but the last of `count` copies.
    fn repeat(&mut self, node: Node, count: Option<usize>) -> Option<Node> {
        let total = self.stack.len() + count.unwrap_or(1).checked_sub(1)?;
        (total < LONGEST_SYMBOL).then(|| self.stack.resize(total, node.clone()))?;
        Some(node)
    }

    /// Lowercase letters continue a run of references, and an uppercase one ends it.
    fn substitution(&mut self) -> Option<Node> {
        loop {
            let count = self.number();
            let code = self.next()?;
            if code == b'_' {
                return self.substitutions.get(count.map_or(26, |it| it + 27)).cloned();
            }
            let index = code.to_ascii_lowercase().checked_sub(b'a')?;
            let node = self.repeat(self.substitutions.get(usize::from(index))?.clone(), count)?;
            if code.is_ascii_uppercase() {
                return Some(node);
            }
            self.stack.push(node);
        }
    }

    fn pop(&mut self, wanted: Node) -> bool {
        self.stack.pop_if(|node| *node == wanted).is_some()
    }

    fn pop_type(&mut self) -> Option<Node> {
        self.stack.pop_if(|node| node.is_type())
    }

    fn pop_identifier(&mut self) -> Option<Text> {
        match self.stack.pop_if(|node| matches!(node, Node::Identifier(_)))? {
            Node::Identifier(name) => Some(name),
            _ => None,
        }
    }

    /// Pops a list's elements, from the last, and counts them.
    fn pop_list(&mut self, pop_element: fn(&mut Self) -> Option<()>) -> Option<usize> {
        let mut count = 0;
        let mut is_done = self.pop(Node::EmptyList);
        while !is_done {
            is_done = self.pop(Node::Underscore);
            pop_element(self)?;
            count += 1;
        }
        Some(count)
    }

    /// Pops what a declaration stands in, and gives the name that it has there.
    fn qualify(&mut self, name: &str) -> Option<String> {
        let qualified = match self.stack.pop()? {
            Node::Module | Node::Identifier(_) => name.into(),
            Node::Type(owner) => format!("{owner}.{name}"),
            Node::Entity(owner) => format!("{name} in {owner}"),
            _ => return None,
        };
        (qualified.len() < LONGEST_SYMBOL).then_some(qualified)
    }
}
