//! Types and generic signatures. Most are read only to be stepped over, and to keep the numbering
//! of substitutions right.

use super::{Node, Reader};

impl Reader<'_> {
    pub(super) fn ty(&mut self, code: u8) -> Option<Node> {
        match code {
            b'V' | b'C' | b'O' | b'P' | b'a' => {
                let name = self.pop_identifier()?;
                let name = self.qualify(&name)?;
                Some(self.remember(Node::Type(name.into())))
            }
            b'S' => self.standard_type(),
            b'B' => self.builtin_type(),
            b'G' => {
                self.pop_type_arguments()?;
                let nominal = self.pop_type()?;
                Some(self.remember(nominal))
            }
            b'E' => {
                self.pop(Node::Generics);
                let _module = self.stack.pop()?;
                self.pop_type()
            }
            b't' => self.pop_list(Self::pop_tuple_element).map(|elements| Node::Tuple { elements }),
            b'p' => self.pop_list(Self::pop_protocol).map(|_| Node::unnamed_type()),
            b'c' => self.function_type(),
            b'x' => Some(Node::unnamed_type()),
            b'q' => self.generic_parameter().map(|()| Node::unnamed_type()),
            b'h' | b'm' | b'n' | b'z' => self.wrapped_type(),
            b'u' => self.pop(Node::Generics).then(|| self.pop_type())?,
            b'K' => Some(Node::Effect),
            b'Y' => match self.next()? {
                b'a' | b'b' | b'A' | b'C' | b'T' => Some(Node::Effect),
                b'c' | b'K' => self.pop_type().map(|_| Node::Effect),
                _ => self.wrapped_type(),
            },
            b'X' => self.special_type(),
            b'Q' => self.dependent_type(),
            b'R' => self.requirement().map(|()| Node::Requirement),
            b'l' | b'r' => {
                while code == b'r' && !self.eat(b'l') {
                    (self.eat(b'z') || self.index().is_some()).then_some(())?;
                }
                while self.pop(Node::Requirement) {}
                Some(Node::Generics)
            }
            _ => None,
        }
    }

    pub(super) fn function_type(&mut self) -> Option<Node> {
        while self.pop(Node::Effect) {}
        let mut pop_side = || self.stack.pop_if(|it| it.is_type() || *it == Node::EmptyList);
        let (parameters, _result) = (pop_side()?, pop_side()?);
        let parameters = match parameters {
            Node::EmptyList => 0,
            Node::Tuple { elements } => elements,
            _ => 1,
        };
        Some(Node::Function { parameters })
    }

    pub(super) fn pop_protocol(&mut self) -> Option<()> {
        if self.pop_type().is_none() {
            let name = self.pop_identifier()?;
            self.qualify(&name)?;
        }
        Some(())
    }

    fn wrapped_type(&mut self) -> Option<Node> {
        self.pop_type().map(|_| Node::unnamed_type())
    }

    fn pop_tuple_element(&mut self) -> Option<()> {
        self.pop(Node::Variadic);
        self.pop_identifier();
        self.pop_type().map(drop)
    }

    /// One run of types for each level of nesting.
    fn pop_type_arguments(&mut self) -> Option<()> {
        while self.pop_type().is_some() || self.pop(Node::Underscore) {}
        self.pop(Node::EmptyList).then_some(())
    }

    fn standard_type(&mut self) -> Option<Node> {
        let count = self.number();
        let node = match self.next()? {
            b'o' | b'C' => Node::Module,
            b'g' => {
                self.pop_type()?;
                self.remember(Node::Type("Optional".into()))
            }
            b'c' => self.next().map(|_| Node::unnamed_type())?,
            code => {
                let is_its = |entry: &&str| entry.as_bytes()[0] == code;
                Node::Type(STANDARD_TYPES.split(' ').find(is_its)?[2..].into())
            }
        };
        self.repeat(node, count)
    }

    fn builtin_type(&mut self) -> Option<Node> {
        match self.next()? {
            b'f' | b'i' => self.index().map(drop)?,
            b'v' => self.index().and(self.pop_type()).map(drop)?,
            _ => {}
        }
        Some(Node::unnamed_type())
    }

    fn special_type(&mut self) -> Option<Node> {
        match self.next()? {
            b'E' | b'f' | b'B' | b'C' | b'A' | b'K' | b'U' => self.function_type(),
            b'o' | b'u' | b'w' | b'b' | b'D' | b'p' => self.wrapped_type(),
            b'M' | b'm' => self.next().and(self.wrapped_type()),
            b'c' => self.pop_type().and(self.ty(b'p')),
            b'l' => self.ty(b'p'),
            _ => None,
        }
    }

    fn generic_parameter(&mut self) -> Option<()> {
        if self.eat(b'd') {
            self.index()?;
        }
        (self.eat(b'z') || self.index().is_some()).then_some(())
    }

    fn pop_associated_name(&mut self) -> Option<()> {
        let _protocol = self.pop_type();
        self.pop_identifier().map(drop)
    }

    /// A lowercase code names one associated type, and an uppercase code a path of them.
    fn associated_type(&mut self, code: u8) -> Option<Node> {
        if code.is_ascii_lowercase() {
            self.pop_associated_name()?;
        } else {
            self.pop_list(Self::pop_associated_name)?;
        }
        Some(self.remember(Node::unnamed_type()))
    }

    fn dependent_type(&mut self) -> Option<Node> {
        match self.next()? {
            code @ (b'z' | b'Z') => self.associated_type(code),
            code @ (b'y' | b'Y') => self.generic_parameter().and(self.associated_type(code)),
            code @ (b'x' | b'X') => self.associated_type(code).and(self.wrapped_type()),
            b'r' => Some(Node::unnamed_type()),
            b'R' => self.index().map(|_| Node::unnamed_type()),
            b'p' => self.pop_type().and(self.wrapped_type()),
            _ => None,
        }
    }

    fn requirement(&mut self) -> Option<()> {
        let code = self.peek().filter(|code| b"bBcCsStTlLmMpPQiIjJhvV".contains(code));
        code.and_then(|_| self.next());
        if let Some(b'i' | b'I' | b'j' | b'J') = code {
            self.index()?;
        }
        match code {
            Some(b'B' | b'S' | b'L' | b'Q' | b'I') => self.pop_type().map(drop)?,
            Some(code @ (b'c' | b'C' | b't' | b'T' | b'm' | b'M' | b'p' | b'P' | b'j' | b'J')) => {
                self.generic_parameter().and(self.associated_type(code)).map(drop)?
            }
            _ => self.generic_parameter()?,
        }
        match code {
            None | Some(b'p' | b'P' | b'Q') => self.pop_protocol(),
            Some(b'l' | b'L' | b'm' | b'M') => {
                self.next().filter(|it| b"URNCDTB".contains(it)).map(drop)
            }
            Some(b'i' | b'I' | b'j' | b'J' | b'v') => Some(()),
            _ => self.pop_type().map(drop),
        }
    }
}

/// The letter after `S`, and the type that it stands for.
const STANDARD_TYPES: &str = "a:Array b:Bool d:Double f:Float h:Set i:Int n:Range p:UnsafeMutablePointer \
    q:Optional r:UnsafeMutableBufferPointer s:Substring u:UInt v:UnsafeMutableRawPointer \
    w:UnsafeMutableRawBufferPointer A:AutoreleasingUnsafeMutablePointer D:Dictionary I:DefaultIndices \
    J:Character N:ClosedRange O:ObjectIdentifier P:UnsafePointer R:UnsafeBufferPointer S:String \
    V:UnsafeRawPointer W:UnsafeRawBufferPointer e:Decodable j:Numeric k:RandomAccessCollection \
    l:Collection m:RangeReplaceableCollection t:IteratorProtocol x:Strideable y:StringProtocol \
    z:BinaryInteger B:BinaryFloatingPoint E:Encodable F:FloatingPoint G:RandomNumberGenerator \
    H:Hashable K:BidirectionalCollection L:Comparable M:MutableCollection Q:Equatable T:Sequence \
    U:UnsignedInteger X:RangeExpression Y:RawRepresentable Z:SignedInteger";
