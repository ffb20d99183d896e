use super::swift_name;

const NAMES: &[(&str, &str)] = &[
    ("$s4demo5GaugeV5values5Int32VvM", "Gauge.value.modify"),
    ("$s4demo4CubeVys5Int32Vs6UInt64Vcir", "Cube.subscript.read"),
    ("$s4demo8multiplyys5Int16VAD_ADtAA9MathErrorOYKF", "multiply(_:_:)"),
    ("$s4demo4TreeC3key6censusACs5UInt8V_AA6CensusCtcfc", "Tree.init(key:census:)"),
    (
        "$s4demo6kernel4kind7balance6monthsSi_SiSbts5UInt8V_SiAGtFSiyKXEfu_",
        "implicit closure #1 in kernel(kind:balance:months:)",
    ),
    ("$ss4SIMDPsSF6ScalarRpzrlE1doiyxx_ADtFZ", "static SIMD./ infix(_:_:)"),
    (
        "$sSa034_makeUniqueAndReserveCapacityIfNotB0yyF",
        "Array._makeUniqueAndReserveCapacityIfNotUnique()",
    ),
    (
        "$ss5Int16Vs17FixedWidthIntegerssACP3maxxvgZTW",
        "protocol witness for static FixedWidthInteger.max.getter in conformance Int16",
    ),
    (
        "$ss22_ContiguousArrayBufferV20_consumeAndCreateNewAByxGyF4demo7BracketO_Tg5",
        "specialized _ContiguousArrayBuffer._consumeAndCreateNew()",
    ),
    ("$s4demo0012vergenza_JFayyF", "vergüenza()"),
];

#[test]
fn symbols_get_their_swift_names() {
    for (symbol, name) in NAMES {
        assert_eq!(swift_name(symbol).as_deref(), Some(*name));
    }
    assert_eq!(swift_name("main"), None);
}

#[test]
fn damaged_symbols_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut symbol = alloc::string::String::from(random.choice(NAMES).unwrap().0);
        symbol.insert(random.usize(2..symbol.len()), random.alphanumeric());
        symbol.remove(random.usize(2..symbol.len()));
        assert!(swift_name(&symbol).is_none_or(|name| !name.is_empty()));
    }
}
