use silscope_core::interpret::{Answer, ScalarType, ScalarType::*, Signature, Trap};
use silscope_driver::run::{Agreement, Comparison, Lanes, Picture, Range};

fn signature(parameters: &[ScalarType], results: &[ScalarType]) -> Signature {
    Signature { parameters: parameters.into(), results: results.into() }
}

fn calls(parameters: &[ScalarType], text: &str) -> String {
    let signature = signature(parameters, &[]);
    match Range::parse(&signature, text) {
        Ok(range) => {
            let call = |lane| signature.format_call(&range.call(lane));
            (0..range.count()).map(call).collect::<Vec<_>>().join("; ")
        }
        Err(error) => error.message,
    }
}

#[test]
fn ranges_are_written_as_in_swift() {
    assert_eq!(calls(&[Bool, Signed(8)], "true, -1...1"), "true, -1; true, 0; true, 1");
    assert_eq!(calls(&[Signed(8)], "-128...127 by 85"), "-128; -43; 42; 127");
    assert_eq!(calls(&[Unsigned(8)], "250 ..< 255 by 2"), "250; 252; 254");
    assert_eq!(calls(&[Float(32)], "0…0.3 by 0.1"), "0.0; 0.1; 0.2; 0.3");
    assert_eq!(calls(&[Float(32)], "0..<1 by 0.5"), "0.0; 0.5");
}

#[test]
fn a_bad_range_names_its_fault() {
    for (text, fault) in [
        ("1, 2", "exactly one argument must be a range, as in `1...1000, 7`"),
        ("1...2, 1...2", "exactly one"),
        ("1...2", "expected 2 arguments"),
        ("2...1, 0", "must rise"),
        ("1...2 by 0, 0", "must rise"),
        ("1..<1, 0", "empty"),
        ("0, 0...256", "from 0 to 255"),
        ("0...0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffff, 0", "more than 1048576 values"),
    ] {
        let message = calls(&[Unsigned(128), Unsigned(8)], text);
        assert!(message.contains(fault), "{text}: {message}");
    }
    assert!(calls(&[Float(32)], "0...inf").contains("must rise"));
}

#[test]
fn a_plot_keeps_the_extremes_and_the_traps_of_each_column() {
    let signature = signature(&[Signed(8)], &[Signed(8)]);
    let mut answers: Vec<Answer> =
        [3, 0xff, 5, 5, 0, 0].map(|bits| signature.answer([bits])).into();
    answers[4..].fill(Answer::Trap(Trap::unreachable()));
    let plot = Range::parse(&signature, "1...6").unwrap().plot(&signature, &answers, 3);
    assert_eq!(plot.series, [[Some((-1.0, 3.0)), Some((5.0, 5.0)), None]]);
    assert_eq!((plot.failures, plot.failed_columns), (2, vec![2]));
}

#[test]
fn a_picture_scales_floats_and_counts_integers() {
    let signature =
        signature(&[Float(32), Unsigned(32), Signed(32)], &[Float(32), Unsigned(8), Signed(32)]);
    let picture = Picture::new(&signature, 2, 1.5).unwrap();
    assert_eq!(signature.format_call(&picture.call(2)), "0.25, 1, 1500");
    let mut answers = vec![signature.answer([0.5f32.to_bits().into(), 7, 300]); 4];
    answers[3] = Answer::OutOfFuel;
    let (pixels, failures) = picture.pixels(&answers);
    assert_eq!((&pixels[..4], failures), (&[128, 7, 255, 255][..], 1));
}

#[test]
fn floats_are_compared_in_ulps() {
    let compare = |one: f32, other: f32| {
        let answer = |float: f32| Answer::Returned(vec![(Float(32), float.to_bits().into())]);
        Comparison::of(&answer(one), &answer(other))
            .map(|found| (found.agreement, found.ulps))
            .unwrap()
    };
    assert_eq!(compare(f32::NAN, -f32::NAN), (Agreement::Same, None));
    assert_eq!(compare(1.0, 1.0f32.next_up().next_up()), (Agreement::Close, Some(2)));
    assert_eq!(compare(0f32.next_down(), 0f32.next_up()), (Agreement::Close, Some(2)));
    assert_eq!(compare(1.0, 2.0), (Agreement::Different, Some(1 << 23)));
    assert_eq!(compare(1.0, f32::NAN), (Agreement::Different, None));
}
