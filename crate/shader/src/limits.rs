//! The limits of the back end, and of the browsers that it writes for.

/// Chromium takes 62 nested constructs.
pub const MAX_NESTING: usize = 60;
pub const MAX_TEXT_BYTES: usize = 64 << 20;
/// The words of a lane's array. WGSL promises 8 kB of private memory, and browsers give more.
pub const MAX_ARRAY_WORDS: u32 = 16_000;
/// WGSL's limit on a function's parameters.
pub const MAX_PARAMETERS: usize = 255;
/// Drivers inline every call, and take minutes over more instructions than this.
pub const MAX_INLINED_INSTRUCTIONS: u64 = 1_000_000;
/// The shader instructions that one lane may execute in loops: under a second's worth.
pub const MAX_FUEL: u32 = 1 << 28;
