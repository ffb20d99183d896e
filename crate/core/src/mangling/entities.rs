//! Functions, accessors, closures and thunks.

use alloc::{format, string::String};

use super::{Node, Reader, Text};

impl Reader<'_> {
    pub(super) fn entity(&mut self, code: u8) -> Option<String> {
        match code {
            b'F' => {
                self.pop(Node::Generics);
                let ty = self.function_type()?;
                let labels = self.pop_labels(ty)?;
                let name = self.pop_identifier()?;
                self.qualify(&format!("{name}{labels}"))
            }
            b'v' => {
                self.pop_type_and_labels()?;
                let name = self.pop_identifier()?;
                self.accessor_of(&name)
            }
            b'i' => {
                self.pop_type_and_labels()?;
                self.accessor_of("subscript")
            }
            b'Z' => Some(format!("static {}", self.pop_entity()?)),
            b'f' => self.special_function(),
            b'T' => self.thunk(),
            _ => self.once_initializer(),
        }
    }

    fn pop_entity(&mut self) -> Option<Text> {
        match self.stack.pop()? {
            Node::Entity(name) => Some(name),
            _ => None,
        }
    }

    fn pop_type_and_labels(&mut self) -> Option<String> {
        self.pop(Node::Private);
        let ty = self.pop_type()?;
        self.pop_labels(ty)
    }

    /// `(_:scale:)`, or nothing if the type is not a function's.
    fn pop_labels(&mut self, ty: Node) -> Option<String> {
        let is_unlabelled = self.pop(Node::EmptyList);
        let Node::Function { parameters } = ty else { return Some(String::new()) };
        let mut labels = String::from(")");
        for _ in 0..parameters {
            let is_missing = is_unlabelled || self.pop(Node::Underscore);
            let label = if is_missing { "_".into() } else { self.pop_identifier()? };
            labels = format!("{label}:{labels}");
        }
        Some(format!("({labels}"))
    }

    fn accessor_of(&mut self, storage: &str) -> Option<String> {
        let accessor = match self.next()? {
            b'p' => "",
            b'g' | b'G' => ".getter",
            b's' => ".setter",
            b'w' => ".willset",
            b'W' => ".didset",
            b'r' | b'y' => ".read",
            b'M' | b'x' => ".modify",
            b'i' => ".init",
            b'a' if self.eat(b'u') => ".unsafeMutableAddressor",
            b'l' if self.eat(b'u') => ".unsafeAddressor",
            _ => return None,
        };
        self.qualify(&format!("{storage}{accessor}"))
    }

    fn special_function(&mut self) -> Option<String> {
        let name = match self.next()? {
            b'd' => "deinit".into(),
            b'D' => "__deallocating_deinit".into(),
            b'E' => "__ivar_destroyer".into(),
            b'c' | b'C' => format!("init{}", self.pop_type_and_labels()?),
            code @ (b'U' | b'u') => {
                self.pop_type()?;
                let kind = if code == b'u' { "implicit " } else { "" };
                format!("{kind}closure #{}", self.index()? + 1)
            }
            b'A' => {
                return Some(format!(
                    "default argument {} of {}",
                    self.index()?,
                    self.pop_entity()?
                ));
            }
            b'i' => {
                return Some(format!(
                    "variable initialization expression of {}",
                    self.pop_entity()?
                ));
            }
            _ => return None,
        };
        self.qualify(&name)
    }

    fn thunk(&mut self) -> Option<String> {
        match self.next()? {
            b'W' => {
                let requirement = self.pop_entity()?;
                self.pop(Node::Generics);
                let _module = self.stack.pop()?;
                self.pop_protocol()?;
                let Node::Type(conformer) = self.pop_type()? else { return None };
                Some(format!("protocol witness for {requirement} in conformance {conformer}"))
            }
            b'V' => {
                let (base, derived) = (self.pop_entity()?, self.pop_entity()?);
                Some(format!("vtable thunk for {base} dispatching to {derived}"))
            }
            b'A' => Some(format!("partial apply for {}", self.pop_entity()?)),
            b'm' => Some(format!("merged {}", self.pop_entity()?)),
            b'v' => {
                let index = self.index()?;
                self.eat(b'r');
                Some(format!("outlined variable #{index} of {}", self.pop_entity()?))
            }
            _ => None,
        }
    }

    fn once_initializer(&mut self) -> Option<String> {
        let kind = match self.next()? {
            b'Z' => "function",
            b'z' => "token",
            _ => return None,
        };
        self.pop(Node::Underscore);
        let name = self.pop_identifier()?;
        Some(format!("one-time initialization {kind} for {}", self.qualify(&name)?))
    }
}
