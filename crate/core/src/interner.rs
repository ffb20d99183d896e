//! An append-only set that hands out dense indices.

use core::{
    cell::RefCell,
    hash::{BuildHasher, Hash},
};

use hashbrown::{DefaultHashBuilder, HashTable};

/// Items never move, so interning needs only a shared reference and earlier borrows stay valid.
pub(crate) struct Interner<T> {
    items: boxcar::Vec<T>,
    /// Each item's index, with enough of its hash to grow the table without reading the item.
    table: RefCell<HashTable<(u32, u32)>>,
    hasher: DefaultHashBuilder,
}

impl<T> Interner<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            items: boxcar::Vec::new(),
            table: RefCell::new(HashTable::with_capacity(capacity)),
            hasher: DefaultHashBuilder::default(),
        }
    }

    pub fn get(&self, index: u32) -> &T {
        &self.items[index as usize]
    }

    pub fn hash(&self, key: &(impl Hash + ?Sized)) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    pub fn find(&self, hash: u32, matches: impl Fn(&T) -> bool) -> Option<u32> {
        let is_wanted = |&(index, other): &(u32, u32)| other == hash && matches(self.get(index));
        self.table.borrow().find(widen(hash), is_wanted).map(|&(index, _)| index)
    }

    /// Adds an item that `find` did not find.
    pub fn insert(&self, hash: u32, item: T) -> u32 {
        let index = self.items.push(item) as u32;
        self.table.borrow_mut().insert_unique(widen(hash), (index, hash), |&(_, hash)| widen(hash));
        index
    }
}

/// The table reads both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
