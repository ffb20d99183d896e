//! The accuracy that docs/kernels.md states, against libm.

use silscope_core::interpret::Answer;
use silscope_shader::{interpret, ir::Op, parse};

use crate::{builtin_kernel, call, check_sil, compile, run};

const SPECIAL: [f32; 15] = {
    let (infinity, nan) = (f32::INFINITY, f32::NAN);
    [
        0.0,
        -0.0,
        1.0,
        -1.0,
        0.5,
        -0.5,
        2.0,
        -2.5,
        3.0,
        -3.0,
        8_388_609.0,
        1e30,
        infinity,
        -infinity,
        nan,
    ]
};

/// The greatest error of each operation, in units in the last place.
const BOUNDS: &[(&[Op], u32)] = {
    use Op::*;
    &[
        (
            &[
                FAdd, FSub, FMul, FNeg, FAbs, Floor, Ceil, FTrunc, Rint, Round, CopySign, FMod,
                Remainder, Fma,
            ],
            0,
        ),
        (&[FDiv, Sqrt, Sin, Cos, Exp, Exp2, Log, Log2, Log10, Cbrt, Hypot], 3),
        (&[Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh], 5),
        (&[Pow], 64),
    ]
};

fn distance(a: f32, b: f32) -> u32 {
    match (a.is_nan(), b.is_nan()) {
        (true, true) => 0,
        // A GPU may flush subnormal numbers to zero.
        _ if (a.is_subnormal() || b.is_subnormal()) && (a - b).abs() <= f32::MIN_POSITIVE => 0,
        (false, false) => a.to_bits().abs_diff(b.to_bits()),
        _ => u32::MAX,
    }
}

fn floats(answer: &Answer) -> Vec<f32> {
    let Answer::Returned(results) = answer else { panic!("{answer}") };
    results.iter().map(|&(_, bits)| f32::from_bits(bits as u32)).collect()
}

#[test]
fn functions_are_within_their_bounds() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut operands = Vec::from_iter(SPECIAL.iter().flat_map(|&a| SPECIAL.map(|b| [a, b, -a])));
    for scale in [0.01, 1.0, 4.0, 100.0, 1e4, 1e12, 1e30] {
        let mut number = |scale: f32| (2.0 * random.f32() - 1.0) * scale;
        operands.extend((0..400).map(|_| [number(scale), number(scale.min(30.0)), number(scale)]));
    }
    let calls =
        Vec::from_iter(operands.iter().map(|floats| call(floats.map(|x| x.to_bits().into()))));
    let mut failures = Vec::new();
    for &(ops, bound) in BOUNDS {
        let values = ops
            .iter()
            .map(|op| format!("({} {})", op.name(), ["%a", "%b", "%c"][..op.arity()].join(", ")));
        let (types, values) =
            (vec!["f32"; ops.len()].join(", "), Vec::from_iter(values).join(", "));
        let module = parse(&format!(
            "func @kernel(%a: f32, %b: f32, %c: f32) -> {types} {{ return {values} }}"
        ))
        .unwrap();
        let expected =
            Vec::from_iter(calls.iter().map(|call| floats(&interpret(&module, call).unwrap())));
        let found =
            Vec::from_iter(run(&compile("floats", module, &[], &[]), &calls).iter().map(floats));
        for (index, op) in ops.iter().enumerate() {
            let error = |lane: &usize| distance(found[*lane][index], expected[*lane][index]);
            let worst = (0..calls.len()).max_by_key(error).unwrap();
            if error(&worst) > bound {
                let (found, expected) = (found[worst][index], expected[worst][index]);
                failures
                    .push(format!("{op:?}{:?} is {found:?}, not {expected:?}", operands[worst]));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn comparisons_know_about_nan() {
    let relations = [
        "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une",
        "uno",
    ];
    let builtins = relations
        .map(|relation| (format!("fcmp_{relation}_FPIEEE32"), "%a, %b", "Builtin.Int1".into()));
    let calls =
        SPECIAL.iter().flat_map(|&a| SPECIAL.map(|b| call([a, b, a].map(|x| x.to_bits().into()))));
    check_sil(
        "comparisons",
        &builtin_kernel("Builtin.FPIEEE32", &builtins),
        &Vec::from_iter(calls),
    );
}
