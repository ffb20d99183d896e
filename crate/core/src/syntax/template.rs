//! The notation in which the instruction table gives each opcode's syntax.
//!
//! Lowercase words and punctuation stand for themselves. `[a b]` is any of those flags, `{…}` is
//! optional, and `{…}*` repeats. Each other character is a [`Slot`].

/// A part of an instruction that varies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// `%`: an operand, which the typed dialect follows with its type.
    Operand,
    /// `!`: an operand that another `: $T` follows. `sil-opt` needs its type in any dialect.
    OperandBeforeType,
    /// `^`: an operand that never has its type.
    BareOperand,
    /// `*`: all further operands.
    Operands,
    /// `&`: all further operands, without types.
    BareOperands,
    /// `Z`: the operands of `yield`, in parentheses unless there is just one.
    Yielded,
    /// `E`: the operands of `object`, the last of which may be `[tail_elems]`.
    ObjectElements,
    /// `Y`: all further operands, in braces.
    BracedOperands,
    /// `F`: the type of the first operand.
    CalleeType,
    /// `U`: the type of the last operand.
    LastOperandType,
    /// `R`: the result's type.
    ResultType,
    /// `A`: the type that the result is the address of.
    PointeeType,
    /// `L`: the result's type, where it is a tuple that the operands' types do not determine.
    LabelledTupleType,
    /// `$`: a SIL type.
    SilType,
    /// `T`: a Swift type.
    SwiftType,
    /// `<`: type arguments in angle brackets, if any.
    TypeArguments,
    /// `P`: generic parameters in angle brackets.
    Generics,
    /// `N`
    Integer,
    /// `X`: a float's bits, in hexadecimal.
    Bits,
    /// `S`
    String,
    /// `W`: a keyword.
    Word,
    /// `#`: a reference to a Swift declaration.
    Member,
    /// `@`
    Function,
    /// `G`
    Global,
    /// `B`: a successor.
    Block,
    /// `J`: a successor and its arguments.
    Jump,
    /// `V`: a description of a source variable, if any.
    Variable,
    /// `I` and `D`: bracketed attributes with arguments, on isolation and on differentiation.
    Attributes,
    /// `K`: the pattern of a key path.
    KeyPathPattern,
    /// `O`: the whole of an unknown instruction.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Literal(&'static str),
    /// The names of the flags that may stand here, in order, with spaces between.
    Flags(&'static str),
    Slot(Slot),
    Optional(Template),
    Repeated(Template),
}

/// What is left of an opcode's syntax. It iterates over the pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Template(pub &'static str);

impl Template {
    pub fn slots(self) -> impl Iterator<Item = Slot> {
        self.filter_map(|piece| if let Piece::Slot(slot) = piece { Some(slot) } else { None })
    }

    fn take_text(&mut self, length: usize) -> &'static str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    /// The length of the list of flags that starts at `at`, brackets included.
    fn flags_at(self, at: usize) -> Option<usize> {
        let inside = self.0[at..].strip_prefix('[')?.as_bytes();
        let end = inside.iter().position(|byte| !matches!(byte, b'a'..=b'z' | b'_' | b' '))?;
        (inside[end] == b']').then_some(end + 2)
    }

    fn is_literal_at(self, at: usize) -> bool {
        let bytes = self.0.as_bytes();
        let follows = |test: fn(&u8) -> bool| at > 0 && test(&bytes[at - 1]);
        match bytes[at] {
            b'{' => false,
            b'[' => self.flags_at(at).is_none(),
            b'*' => follows(|&before| before == b' '),
            b'A'..=b'Z' => follows(u8::is_ascii_lowercase),
            other => slot(other).is_none(),
        }
    }
}

impl Iterator for Template {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        let first = *self.0.as_bytes().first()?;
        if let Some(slot) = slot(first) {
            self.take_text(1);
            return Some(Piece::Slot(slot));
        }
        if first == b'{' {
            let group = self.take_text(self.0.find('}')? + 1);
            let inside = Self(&group[1..group.len() - 1]);
            let repeats = self.0.starts_with('*');
            self.take_text(repeats.into());
            return Some(if repeats { Piece::Repeated(inside) } else { Piece::Optional(inside) });
        }
        if let Some(length) = self.flags_at(0) {
            return Some(Piece::Flags(&self.take_text(length)[1..length - 1]));
        }
        let length = (1..self.0.len()).find(|&at| !self.is_literal_at(at));
        Some(Piece::Literal(self.take_text(length.unwrap_or(self.0.len()))))
    }
}

fn slot(character: u8) -> Option<Slot> {
    Some(match character {
        b'%' => Slot::Operand,
        b'!' => Slot::OperandBeforeType,
        b'^' => Slot::BareOperand,
        b'*' => Slot::Operands,
        b'&' => Slot::BareOperands,
        b'Z' => Slot::Yielded,
        b'E' => Slot::ObjectElements,
        b'Y' => Slot::BracedOperands,
        b'F' => Slot::CalleeType,
        b'U' => Slot::LastOperandType,
        b'R' => Slot::ResultType,
        b'A' => Slot::PointeeType,
        b'L' => Slot::LabelledTupleType,
        b'$' => Slot::SilType,
        b'T' => Slot::SwiftType,
        b'<' => Slot::TypeArguments,
        b'P' => Slot::Generics,
        b'N' => Slot::Integer,
        b'X' => Slot::Bits,
        b'S' => Slot::String,
        b'W' => Slot::Word,
        b'#' => Slot::Member,
        b'@' => Slot::Function,
        b'G' => Slot::Global,
        b'B' => Slot::Block,
        b'J' => Slot::Jump,
        b'V' => Slot::Variable,
        b'I' | b'D' => Slot::Attributes,
        b'K' => Slot::KeyPathPattern,
        b'O' => Slot::Opaque,
        _ => return None,
    })
}

/// In the text that an unknown instruction keeps, the places of its operands and successors.
pub(super) const OPERAND_MARK: char = '\u{1}';
pub(super) const BLOCK_MARK: char = '\u{2}';
