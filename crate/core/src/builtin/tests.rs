use super::*;

fn evaluate(name: &str, operands: &[i128]) -> Result<(i128, bool), Failure> {
    let operation = Builtin::decode(name).and_then(Builtin::scalar).expect(name);
    assert_eq!(operation.operands().len(), operands.len(), "{name}");
    let operands: SmallVec<[u128; 3]> = operands.iter().map(|&value| value as u128).collect();
    let result = operation.evaluate(&operands)?;
    Ok((operation.to.signed(result.bits), result.overflow))
}

fn bits(name: &str, operand: u128) -> u128 {
    Builtin::decode(name).unwrap().scalar().unwrap().evaluate(&[operand]).unwrap().bits
}

#[test]
fn integers_wrap_and_report_overflow_at_their_own_width() {
    for (name, operands, expected) in [
        ("sadd_with_overflow_Int8", &[127, 1, 0][..], (-128, true)),
        ("uadd_with_overflow_Int8", &[127, 1, 0], (-128, false)),
        ("usub_with_overflow_Word", &[0, 1, 0], (-1, true)),
        ("smul_with_overflow_Int128", &[i128::MIN, -1, 0], (i128::MIN, true)),
        ("umul_with_overflow_Int64", &[1 << 32, 1 << 32, 0], (0, true)),
        ("s_to_u_checked_trunc_IntLiteral_Int8", &[255], (-1, false)),
        ("s_to_u_checked_trunc_IntLiteral_Int128", &[-1], (-1, true)),
        ("s_to_s_checked_trunc_Int64_Int8", &[128], (-128, true)),
        ("srem_Int32", &[-7, 2], (-1, false)),
        ("ashr_Int16", &[-8, 200], (-1, false)),
        ("lshr_Int16", &[-8, 1], (0x7ffc, false)),
        ("cmp_ult_Int32", &[1, -1], (-1, false)),
        ("cmp_slt_Int32", &[1, -1], (0, false)),
        ("int_ctlz_Int16", &[0, 0], (16, false)),
        ("int_bswap_Int16", &[0x0102], (0x0201, false)),
        ("sext_Int1_Int32", &[1], (-1, false)),
        ("bitWidth_IntLiteral", &[-128], (8, false)),
        ("bitWidth_IntLiteral", &[128], (9, false)),
    ] {
        assert_eq!(evaluate(name, operands), Ok(expected), "{name}{operands:?}");
    }
}

#[test]
fn division_traps_where_the_processor_does() {
    assert!(matches!(evaluate("udiv_Int8", &[1, 0]), Err(Failure::Trap(_))));
    assert!(matches!(evaluate("srem_Int8", &[-128, -1]), Err(Failure::Trap(_))));
}

#[test]
fn conversions_agree_with_rust() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let integer = random.u128(..) >> random.u32(..128);
        assert_eq!(bits("uitofp_Int128_FPIEEE32", integer), (integer as f32).to_bits().into());
        assert_eq!(
            bits("sitofp_Int64_FPIEEE64", integer),
            (integer as i64 as f64).to_bits().into()
        );

        let near_a_float = f64::from(f32::from_bits(random.u32(..))).to_bits();
        let double = f64::from_bits(near_a_float ^ (random.u64(..4) << random.u32(26..63)));
        let wide = double.to_bits().into();
        assert_eq!(bits("fptosi_FPIEEE64_Int32", wide), (double as i32 as u32).into());
        assert_eq!(bits("fptoui_FPIEEE64_Int128", wide), double as u128);
        if !double.is_nan() {
            let extended = bits("fpext_FPIEEE64_FPIEEE80", wide);
            assert_eq!(bits("fptrunc_FPIEEE80_FPIEEE64", extended), wide);
            assert_eq!(
                bits("fptrunc_FPIEEE80_FPIEEE32", extended),
                (double as f32).to_bits().into()
            );
        }
    }
}

#[test]
fn an_x87_literal_narrows() {
    assert_eq!(bits("fptrunc_FPIEEE80_FPIEEE64", 0x3FFBCCCCCCCCCCCCCCCD), 0.1f64.to_bits().into());
}

#[test]
fn names_decode_or_are_unknown() {
    let Some(Builtin::Vector { lanes: 4, operation }) = Builtin::decode("fcmp_une_Vec4xFPIEEE32")
    else {
        panic!()
    };
    assert_eq!(operation.op, Op::FloatCompare { relation: Relation::Ne, unordered: true });
    assert_eq!(
        Builtin::decode("insertelement_Vec4xInt8_Int8_Int32"),
        Some(Builtin::Intrinsic(Intrinsic::InsertElement))
    );
    assert_eq!(Operation::of_c_function("_stdlib_squareRootf").unwrap().from, Scalar::Float(32));
    for name in ["", "add", "add_Int0", "add_Int256", "fadd_Int32", "atomicload_acquire_Word"] {
        assert_eq!(Builtin::decode(name), None, "{name}");
    }
}
