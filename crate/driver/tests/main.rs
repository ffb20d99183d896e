mod diffs;
mod links;
mod runs;
mod views;

const SLOT: &str = include_str!("../../../tests/programs/slot.sil");
const COLLATZ: &str = include_str!("../../../tests/programs/collatz.sil");
