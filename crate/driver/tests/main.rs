mod diffs;
// Some lessons show WGSL.
#[cfg(feature = "gpu")]
mod lessons;
mod links;
mod runs;
mod views;

const SLOT: &str = include_str!("../../../tests/programs/slot.sil");
const COLLATZ: &str = include_str!("../../../tests/programs/collatz.sil");
