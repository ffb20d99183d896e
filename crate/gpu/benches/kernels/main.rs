//! Times five Swift kernels, with trap and fuel checks on, against the same kernels written directly
//! in WGSL, on one adapter.

use std::{error::Error, time::Instant};

use silscope_core::{history::Log, interpret::find_entry, ir::Module};
use silscope_gpu::{Gpu, Pipeline};
use silscope_shader::{PASSES, limits::MAX_FUEL, spirv, structurize};

const LANES: u32 = 512 * 512;
const RUNS: usize = 9;

/// Each kernel, its second argument, and whether it gives a float.
const KERNELS: [(&str, u32, bool); 5] = [
    ("hash32", 128, false),
    ("hash64", 64, false),
    ("mandelbrot", 256, false),
    ("rayMarch", 128, true),
    ("noise", 32, true),
];

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let mut filters = std::env::args().skip(1).filter(|argument| !argument.starts_with('-'));
    if filters.next().is_none_or(|filter| "gpu kernels".contains(&filter)) {
        pollster::block_on(compare())?;
    }
    Ok(())
}

async fn compare() -> Outcome<()> {
    let sil = silscope_core::parse(include_str!("kernels.sil")).module;
    let gpu = Gpu::open().await?;
    println!("{LANES} lanes on {}, best of {RUNS} runs\n", gpu.name());
    println!("| Kernel | From Swift | Direct WGSL | Ratio |\n| --- | ---: | ---: | ---: |");
    let mut product = 1.0;
    for (name, limit, is_float) in KERNELS {
        let direct = include_str!("direct.wgsl").replace("KERNEL", name);
        let pipelines = [gpu.compile(&compile(&sil, name)?).await?, gpu.compile(&direct).await?];
        let [ours, theirs] = race(&pipelines, limit, is_float).await?;
        println!("| {name} | {ours:.1} ms | {theirs:.1} ms | {:.2} |", ours / theirs);
        product *= ours / theirs;
    }
    println!("| geometric mean | | | {:.2} |", product.powf(1.0 / KERNELS.len() as f64));
    Ok(())
}

fn compile(sil: &Module, name: &str) -> Outcome<String> {
    let log = &mut Log::default();
    let mut module = structurize(sil, find_entry(sil, name)?, log)?;
    PASSES.iter().for_each(|pass| (pass.run)(&mut module, log));
    Ok(silscope_gpu::wgsl(&spirv::write(&module)?)?.to_string())
}

/// The milliseconds that each takes. They run in turn, so that a busy machine slows both alike.
async fn race(pipelines: &[Pipeline; 2], limit: u32, is_float: bool) -> Outcome<[f64; 2]> {
    let calls = (0..LANES).flat_map(|lane| [lane, limit]);
    let input = Vec::from_iter([LANES, MAX_FUEL].into_iter().chain(calls));
    let (mut best, mut outputs) = ([f64::INFINITY; 2], [Vec::new(), Vec::new()]);
    for side in (0..2 * RUNS).map(|run| run % 2) {
        let start = Instant::now();
        outputs[side] = pipelines[side].dispatch(&input, 2 * LANES as usize, LANES).await?;
        best[side] = best[side].min(start.elapsed().as_secs_f64() * 1000.0);
    }
    let agrees = |(ours, theirs): &(&[u32], &[u32])| {
        let is_close = (f32::from_bits(ours[1]) - f32::from_bits(theirs[1])).abs() < 0.01;
        ours[0] as i32 > 0 && if is_float { is_close } else { ours[1] == theirs[1] }
    };
    // Rounding may differ, and at an edge that decides whether a ray hits.
    let agreeing = outputs[0].chunks(2).zip(outputs[1].chunks(2)).filter(agrees).count();
    if agreeing < LANES as usize * 99 / 100 {
        return Err(format!("the two versions agree on only {agreeing} lanes").into());
    }
    Ok(best)
}
