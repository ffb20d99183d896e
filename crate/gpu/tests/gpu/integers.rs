//! Every integer operation, on edge values, at every width.

use silscope_core::interpret::Answer;
use silscope_shader::{
    interpret,
    ir::{Form, Op, Type},
    parse,
};

use crate::{assert_answers, builtin_kernel, call, check_sil, compile, run};

/// Those that run on the GPU too. Each number of words is here, full and partly filled.
const GPU_WIDTHS: [u8; 11] = [1, 2, 8, 16, 17, 32, 33, 64, 65, 96, 128];

fn edges(width: u8) -> Vec<u128> {
    let (all, top) = (Type::Int(width).mask(), Type::Int(width).sign_bit());
    let root = 1 << (width / 2);
    let near_words = [0xffff_ffff, 1 << 32, 0x1_0000_0001, 1 << 64];
    let others = [
        0,
        1,
        2,
        3,
        root - 1,
        root,
        top - 1,
        top,
        top + 1,
        all - 1,
        all,
        0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835,
    ];
    let mut values = Vec::from_iter(others.into_iter().chain(near_words).map(|value| value & all));
    values.sort_unstable();
    values.dedup();
    values
}

/// A shader kernel with every operation on `%a` and `b`, which is `%b` or a constant.
fn every_operation(width: u8, seconds: &[String]) -> String {
    let ty = Type::Int(width);
    let number = |bits: u128| {
        if width == 1 { (bits & 1 == 1).to_string() } else { (bits & ty.mask()).to_string() }
    };
    let mut results = Vec::new();
    for b in seconds {
        let count = format!("(urem {ty} {b}, {})", number(width.into()));
        for &op in Op::ALL.iter().filter(|op| {
            matches!(op.form(), Form::Integer | Form::IntegerTest) && op.accepts(ty, op.result(ty))
        }) {
            let operands = match op {
                _ if op.arity() == 1 => "%a".into(),
                Op::Shl | Op::LShr | Op::AShr => format!("%a, {count}"),
                // The result of dividing by zero is left open.
                Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                    format!("%a, (select {ty} (eq {ty} {b}, {}), {}, {b})", number(0), number(1))
                }
                _ => format!("%a, {b}"),
            };
            results.push((op.result(ty), format!("({} {ty} {operands})", op.name())));
        }
    }
    for to in GPU_WIDTHS.map(Type::Int) {
        let ops = [Op::ZExt, Op::SExt, Op::Trunc].into_iter().filter(|op| op.accepts(ty, to));
        results.extend(ops.map(|op| (to, format!("({} {ty} %a to {to})", op.name()))));
    }
    results.extend(["uitofp", "sitofp"].map(|op| (Type::Float, format!("({op} {ty} %a to f32)"))));
    if width > 2 {
        results.push((ty, format!("(fptoui f32 (uitofp {ty} (lshr {ty} %a, 1) to f32) to {ty})")));
        results.push((ty, format!("(fptosi f32 (fmul (sitofp {ty} %a to f32), 0.7) to {ty})")));
    }
    let (types, values): (Vec<_>, Vec<_>) =
        results.into_iter().map(|(ty, value)| (ty.to_string(), value)).unzip();
    format!(
        "func @kernel(%a: {ty}, %b: {ty}) -> {} {{\n return {}\n}}",
        types.join(", "),
        values.join(", ")
    )
}

fn check_width(width: u8, seconds: &[String], pairs: &[[u128; 2]]) {
    let (what, module) = (format!("i{width}"), parse(&every_operation(width, seconds)).unwrap());
    let calls = Vec::from_iter(pairs.iter().copied().map(call));
    let expected = Vec::from_iter(calls.iter().map(|call| interpret(&module, call).unwrap()));
    if GPU_WIDTHS.contains(&width) && seconds.len() == 1 {
        let spirv = compile(&what, module, &[], &[]);
        return assert_answers(&what, &calls, &run(&spirv, &calls), &expected);
    }
    let mut module = module;
    for pass in silscope_shader::PASSES {
        (pass.run)(&mut module, &mut Default::default());
    }
    silscope_shader::validate(&module).unwrap();
    let found: Vec<Answer> = calls.iter().map(|call| interpret(&module, call).unwrap()).collect();
    assert_answers(&what, &calls, &found, &expected);
}

#[test]
fn operations_are_exact_at_every_width() {
    let mut random = fastrand::Rng::with_seed(1);
    for width in 1..=128 {
        let edges = edges(width);
        let mut pairs =
            Vec::from_iter(edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])));
        if GPU_WIDTHS.contains(&width) {
            pairs.extend((0..200).map(|_| {
                [(); 2].map(|()| random.u128(..) >> random.u32(128 - u32::from(width)..128))
            }));
        } else {
            random.shuffle(&mut pairs);
            pairs.truncate(24);
        }
        check_width(width, &["%b".into()], &pairs);
    }
}

#[test]
fn operations_with_a_constant_are_exact() {
    for width in GPU_WIDTHS.into_iter().skip(1) {
        let edges = edges(width);
        let constants = Vec::from_iter(edges.iter().map(u128::to_string));
        check_width(width, &constants, &Vec::from_iter(edges.iter().map(|&a| [a, 0])));
    }
}

#[test]
fn builtins_mean_what_they_do_in_sil() {
    for width in [16, 64] {
        let (ty, flag) = (format!("Builtin.Int{width}"), "Builtin.Int1");
        let named = |name: &str| format!("{name}_Int{width}");
        let mut builtins = Vec::new();
        builtins.extend(
            ["shl", "lshr", "ashr", "sdiv", "urem"].map(|op| (named(op), "%a, %b", ty.clone())),
        );
        builtins
            .extend(["cmp_sgt", "cmp_uge", "cmp_ne"].map(|op| (named(op), "%a, %b", flag.into())));
        builtins.extend(
            ["int_bswap", "int_bitreverse", "int_ctpop"].map(|op| (named(op), "%a", ty.clone())),
        );
        builtins.extend(["int_ctlz", "int_cttz"].map(|op| (named(op), "%a, %no", ty.clone())));
        builtins.push((named("smul_with_overflow"), "%a, %b, %no", format!("({ty}, {flag})")));
        for signs in ["s_to_s", "s_to_u", "u_to_s", "u_to_u"] {
            let name = format!("{signs}_checked_trunc_Int{width}_Int8");
            builtins.push((name, "%a", format!("(Builtin.Int8, {flag})")));
        }
        let edges = [edges(width), vec![127, 128, 255, 256]].concat();
        let calls =
            Vec::from_iter(edges.iter().flat_map(|&a| edges.iter().map(move |&b| call([a, b, 0]))));
        let answers = check_sil(&ty, &builtin_kernel(&ty, &builtins), &calls);
        assert!(answers.iter().any(|answer| matches!(answer, Answer::Trap(_))));
    }
}
