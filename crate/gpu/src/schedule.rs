//! Shares out fuel, so that endless loops end soon however many lanes there are.
//!
//! A run may waste a fixed amount of fuel on lanes that never finish, and a batch gets no more than
//! could be wasted. Lanes that finish waste none. Lanes that run out are tried again with more fuel, in
//! smaller batches, for as long as there is any to waste.

use std::mem;

use silscope_shader::limits::MAX_FUEL;

/// About a second of a software adapter's time.
const WASTE: u64 = 1 << 32;
/// What a lane gets even when nothing is left to waste.
const MIN_FUEL: u64 = 1 << 10;
/// A large run first tries a few lanes, to learn what its calls need.
const SAMPLE_LANES: usize = 64;
const SAMPLE_FUEL: u32 = 1 << 22;
const MIN_SAMPLED_RUN: usize = 1024;

/// Decides which lanes run next, and on how much fuel.
pub struct Schedule {
    /// This round's lanes that have yet to run, last first.
    waiting: Vec<usize>,
    /// This round's lanes that ran out, and the most fuel that any of them had.
    retry: Vec<usize>,
    retry_fuel: u64,
    /// What the previous round found too little. Zero in the first round.
    too_little: u64,
    /// What the sample suggests is enough.
    expected: u64,
    batch_lanes: usize,
    waste_left: u64,
}

impl Schedule {
    pub fn new(count: usize, batch_lanes: usize) -> Self {
        let (waiting, retry) = ((0..count).rev().collect(), Vec::new());
        Self {
            waiting,
            retry,
            retry_fuel: 0,
            too_little: 0,
            expected: 0,
            batch_lanes,
            waste_left: WASTE,
        }
    }

    /// Lanes spread by the golden ratio, which follows no row or column of a picture, and their fuel.
    pub fn sample(&self) -> Option<(Vec<usize>, u32)> {
        let count = self.waiting.len();
        let lane = |index: u32| {
            ((u64::from(index.wrapping_mul(0x9e37_79b9)) * count as u64) >> 32) as usize
        };
        (count >= MIN_SAMPLED_RUN)
            .then(|| ((0..).take(SAMPLE_LANES).map(lane).collect(), SAMPLE_FUEL))
    }

    /// Takes the statuses of the sample. It tells nothing if a lane ran out.
    pub fn learn(&mut self, statuses: impl Iterator<Item = i32>) {
        let least_left = statuses.filter_map(|status| u32::try_from(status).ok()).min();
        let used = least_left.filter(|&left| left > 0).map(|left| SAMPLE_FUEL.saturating_sub(left));
        self.expected = 2 * u64::from(used.unwrap_or(0));
    }

    pub fn next_batch(&mut self) -> Option<(Vec<usize>, u32)> {
        if self.waiting.is_empty() {
            self.waiting.extend(self.retry.drain(..).rev());
            self.too_little = mem::take(&mut self.retry_fuel);
        }
        let stake = self.waste_left / 4;
        let share = stake.checked_div(self.waiting.len() as u64)?;
        let (fuel, is_limited) = match self.too_little {
            0 if self.expected > share && self.waste_left > WASTE / 2 => (self.expected, true),
            // Every lane runs at least once, and leaves most of the stake to later rounds.
            0 => (share.min(stake / self.retry.len().max(1) as u64).max(MIN_FUEL), false),
            // One step short of the most would use up the stake that the last step needs.
            tried if 16 * tried >= MAX_FUEL.into() => (stake, true),
            tried => ((8 * tried).max(share).min(stake), true),
        };
        let fuel = Some(fuel.min(MAX_FUEL.into())).filter(|&fuel| fuel > self.too_little)?;
        let affordable = if is_limited { (stake / fuel) as usize } else { usize::MAX };
        let rest = self.waiting.len().saturating_sub(affordable.min(self.batch_lanes));
        Some((self.waiting.drain(rest..).rev().collect(), fuel as u32))
    }

    pub fn ran_out(&mut self, lane: usize, fuel: u32) {
        self.waste_left = self.waste_left.saturating_sub(fuel.into());
        self.retry_fuel = self.retry_fuel.max(fuel.into());
        self.retry.push(lane);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENDLESS: u32 = u32::MAX;

    /// How many lanes finish, the fuel that the others burn, and the number of batches.
    fn simulate(count: usize, need: impl Fn(usize) -> u32) -> (usize, u64, usize) {
        let mut schedule = Schedule::new(count, 1 << 16);
        if let Some((sample, fuel)) = schedule.sample() {
            schedule.learn(sample.into_iter().map(|lane| fuel.saturating_sub(need(lane)) as i32));
        }
        let (mut finished, mut wasted, mut batches) = (0, 0, 0);
        while let Some((batch, fuel)) = schedule.next_batch() {
            batches += 1;
            for lane in batch {
                if need(lane) < fuel {
                    finished += 1;
                } else {
                    wasted += u64::from(fuel);
                    schedule.ran_out(lane, fuel);
                }
            }
        }
        (finished, wasted, batches)
    }

    #[test]
    fn endless_lanes_waste_little_however_many_there_are() {
        for count in [1, 40, 2000, 1_000_000] {
            let (finished, wasted, batches) = simulate(count, |_| ENDLESS);
            assert!(finished == 0 && wasted <= WASTE + count as u64 * MIN_FUEL && batches < 100);
        }
    }

    #[test]
    fn uniformly_heavy_lanes_all_finish() {
        assert_eq!(simulate(1_000_000, |_| 300_000).0, 1_000_000);
        assert_eq!(simulate(40, |_| MAX_FUEL - 1).0, 40);
    }

    #[test]
    fn a_few_heavy_lanes_get_more_than_the_sample_needed() {
        let need = |lane| if lane % 100_000 == 7 { 100_000_000 } else { 5000 };
        assert_eq!(simulate(1_000_000, need).0, 1_000_000);
    }

    #[test]
    fn an_endless_lane_in_a_table_leaves_fuel_for_a_heavy_one() {
        assert_eq!(
            simulate(40, |lane| [ENDLESS, 200_000_000].get(lane).copied().unwrap_or(9)).0,
            39
        );
    }
}
