//! Fuel, batches and failures of the device.

use pollster::block_on;
use silscope_core::interpret::Answer;
use silscope_gpu::{Error, Gpu};
use silscope_shader::{parse, spirv::Spirv};

use crate::{GPU, call, compile, run};

/// Counts down from its argument, for ever if that is odd.
fn countdown() -> Spirv {
    let text = "func @kernel(%n: i32) -> i32 {
      %steps: i32 = loop (%left: i32 = %n, %count: i32 = 0) {
        if (eq i32 %left, 0) { exit_loop %count }
        continue (sub i32 %left, 2), (add i32 %count, 1)
      }
      return %steps
    }";
    compile("countdown", parse(text).unwrap(), &[], &[])
}

#[test]
fn an_endless_lane_leaves_the_others_their_answers() {
    let answers = run(&countdown(), &[4, 1, 2_000_000].map(|n| call([n])));
    assert_eq!(
        Vec::from_iter(answers.iter().map(Answer::to_string)),
        ["2", "out of fuel", "1000000"]
    );
}

#[test]
fn a_million_lanes_end_though_half_are_endless() {
    let program = block_on(GPU.load(&countdown())).unwrap();
    let lanes =
        block_on(program.run_lanes(1_000_000, |lane, arguments| arguments[0] = lane as u128 % 100))
            .unwrap();
    for lane in 0..1_000_000 {
        assert_eq!(lanes.bits(lane, 0), (lane % 2 == 0).then_some(lane as u128 % 100 / 2));
    }
    assert_eq!(lanes.answer(999_999), Answer::OutOfFuel);
}

#[test]
fn many_long_lanes_all_finish() {
    let program = block_on(GPU.load(&countdown())).unwrap();
    let steps = |lane| if lane % 1000 == 999 { 100_000 } else { 1000 };
    let lanes =
        block_on(program.run_lanes(300_000, |lane, arguments| arguments[0] = 2 * steps(lane)))
            .unwrap();
    assert!((0..300_000).all(|lane| lanes.bits(lane, 0) == Some(steps(lane))));
}

#[test]
fn no_calls_give_no_answers() {
    assert_eq!(run(&countdown(), &[]), []);
}

#[test]
fn a_lost_device_is_reported_and_a_new_one_works() {
    let gpu = block_on(Gpu::open()).unwrap();
    let program = block_on(gpu.load(&countdown())).unwrap();
    gpu.close();
    assert!(matches!(block_on(program.run(&[call([2])])), Err(Error::DeviceLost(_))));
    assert!(gpu.is_lost());
    let program = block_on(block_on(Gpu::open()).unwrap().load(&countdown())).unwrap();
    assert_eq!(block_on(program.run(&[call([2])])).unwrap()[0].to_string(), "1");
}

#[test]
fn a_buffer_beyond_the_limits_is_an_error_and_the_next_run_works() {
    let wgsl = silscope_gpu::wgsl(&countdown()).unwrap().to_string();
    let pipeline = block_on(GPU.compile(&wgsl)).unwrap();
    assert!(matches!(
        block_on(pipeline.dispatch(&[1, 100, 2], 1 << 30, 1)),
        Err(Error::Rejected(_))
    ));
    assert_eq!(block_on(pipeline.dispatch(&[1, 100, 2], 2, 1)).unwrap()[1], 1);
}

#[test]
fn calls_that_multiply_are_refused_before_a_driver_inlines_them() {
    let doubling = (1..30).map(|n| {
        format!("func @f{n}(%x: i32) -> i32 {{ return (call @f{0}((call @f{0}(%x)))) }}\n", n - 1)
    });
    let text = format!(
        "func @f0(%x: i32) -> i32 {{ return (add i32 %x, 1) }}\n{}",
        String::from_iter(doubling)
    );
    let mut module = parse(&text).unwrap();
    module.set_kernel("f29").unwrap();
    assert_eq!(
        block_on(GPU.load(&compile("doubling", module, &[], &[]))).err(),
        Some(Error::TooLarge)
    );
}
