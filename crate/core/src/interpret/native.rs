//! The size and alignment that Swift gives a type on a 64-bit machine. swiftc folds them into
//! pointer arithmetic, so ours must be the same.

use alloc::{vec, vec::Vec};

#[derive(Clone)]
pub struct Native {
    pub size: u32,
    pub align: u32,
    /// How many bit patterns are no value, and so can stand for an enclosing enum's empty cases.
    unused_values: u64,
    /// For each byte, the bits that no value uses, where an enum can keep its tag.
    spare_bits: Vec<u8>,
    /// It holds an existential or a weak reference, and so cannot leave memory.
    is_address_only: bool,
}

impl Default for Native {
    fn default() -> Self {
        Self { size: 0, align: 1, unused_values: 0, spare_bits: Vec::new(), is_address_only: false }
    }
}

impl Native {
    pub fn integer(width: u32) -> Self {
        let size = width.div_ceil(8).next_power_of_two();
        let spare = |byte: u32| u8::MAX.unbounded_shl(width.saturating_sub(8 * byte));
        let unused_values = if size <= 4 { (1 << (8 * size)) - (1 << width) } else { 0 };
        Self {
            size,
            align: size,
            unused_values,
            spare_bits: (0..size).map(spare).collect(),
            ..Self::default()
        }
    }

    pub fn raw_pointer() -> Self {
        Self { unused_values: 1, ..Self::integer(64) }
    }

    pub fn weak() -> Self {
        Self { is_address_only: true, ..Self::integer(64) }
    }

    /// A reference, or a container of `size` bytes that begins with one.
    pub fn pointer(size: u32) -> Self {
        let mut spare_bits = vec![0; size as usize];
        if size == 8 {
            (spare_bits[0], spare_bits[7]) = (0x07, 0xFF);
        }
        Self { size, align: 8, unused_values: 4096, spare_bits, is_address_only: size > 16 }
    }

    pub fn stride(&self) -> u32 {
        self.size.next_multiple_of(self.align).max(1)
    }

    /// Adds a field, and gives its offset.
    pub fn append(&mut self, field: &Self) -> u32 {
        let offset =
            if field.size == 0 { self.size } else { self.size.next_multiple_of(field.align) };
        self.spare_bits.resize(offset as usize, u8::MAX);
        self.spare_bits.extend(&field.spare_bits);
        self.size = offset + field.size;
        self.is_address_only |= field.is_address_only;
        self.align = self.align.max(field.align);
        self.unused_values = self.unused_values.max(field.unused_values);
        offset
    }

    /// Swift puts a tag in spare bits only if the enum is loadable and not generic.
    pub fn enumeration(payloads: &[&Self], empty_cases: usize, is_generic: bool) -> Self {
        let is_kept = |payload: &&&Self| is_generic || payload.size > 0;
        let kept = Vec::from_iter(payloads.iter().filter(is_kept).copied());
        let empty_cases = (empty_cases + payloads.len() - kept.len()) as u64;
        if let [only] = kept[..]
            && empty_cases <= only.unused_values
        {
            let spare_bits = if empty_cases == 0 {
                only.spare_bits.clone()
            } else {
                vec![0; only.size as usize]
            };
            return Self { unused_values: only.unused_values - empty_cases, spare_bits, ..*only };
        }
        let size = kept.iter().map(|it| it.size).max().unwrap_or(0);
        let align = kept.iter().map(|it| it.align).max().unwrap_or(1);
        let is_address_only = kept.iter().any(|it| it.is_address_only);
        let shares_bits = kept.len() > 1 && !is_generic && !is_address_only;
        let common = |byte: usize| {
            let start = if shares_bits { u8::MAX } else { 0 };
            kept.iter().fold(start, |bits, it| bits & it.spare_bits.get(byte).unwrap_or(&u8::MAX))
        };
        let mut native = Self {
            size,
            align,
            unused_values: 0,
            spare_bits: (0..size as usize).map(common).collect(),
            is_address_only,
        };
        let spare: u32 = native.spare_bits.iter().map(|bits| bits.count_ones()).sum();
        let tags = kept.len() as u64 + empty_cases.div_ceil(1 << (8 * size - spare).min(32));
        let room = native.reserve_tag(tags.next_power_of_two().ilog2(), spare);
        if kept.len() != 1 {
            native.unused_values = (1u64 << room.min(31)).saturating_sub(tags);
        }

        if kept.is_empty() {
            native.align = native.size.max(1);
        }
        native
    }

    /// Takes spare bits from the top, adds bytes if those are too few, and gives the bits that
    /// the tag could have used.
    fn reserve_tag(&mut self, needed: u32, spare: u32) -> u32 {
        let mut left = needed;
        for bits in self.spare_bits.iter_mut().rev() {
            while left > 0 && *bits != 0 {
                *bits ^= 1 << bits.ilog2();
                left -= 1;
            }
        }
        if left == 0 {
            return spare;
        }
        let extra = Self::integer(left);
        self.size += extra.size;
        self.spare_bits.extend(extra.spare_bits);
        spare + 8 * extra.size
    }
}
