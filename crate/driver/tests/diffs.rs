use expect_test::{Expect, expect};
use silscope_driver::{
    diff::{Diff, Pair, RowKind, align_lowered},
    listing::{Language, Line, LineId, Listing, Role},
};

/// Each line is its identity, a space and its text.
fn listing(language: Language, text: &str) -> Listing {
    let line = |line: &str| {
        let (number, text) = line.trim().split_once(' ').unwrap();
        let role = if text.ends_with(':') { Role::Label } else { Role::Instruction };
        Line { id: LineId::new(role, number.parse().unwrap()), text: text.into() }
    };
    Listing::new(language, text.trim().lines().map(line).collect())
}

/// Lists the rows that differ, with changed operands in braces.
fn check(before: &str, after: &str, expected: Expect) {
    let (before, after) = (listing(Language::Sil, before), listing(Language::Sil, after));
    let diff = Diff::new(&before, &after);
    let mark = |pieces: Vec<String>| -> String {
        let piece = |(at, piece)| if at % 2 == 1 { format!("{{{piece}}}") } else { piece };
        pieces.into_iter().enumerate().map(piece).collect()
    };
    let row = |Pair { kind, before: old, after: new }| {
        let line =
            old.map_or_else(|| &after.lines()[new.unwrap()], |old: usize| &before.lines()[old]);
        match diff.pieces(line.id) {
            Some((old, new)) => format!("{kind:?} {} => {}\n", mark(old), mark(new)),
            None => format!("{kind:?} {}\n", line.text),
        }
    };
    let rows = diff.rows().into_iter().filter(|row| row.kind != RowKind::Same);
    expected.assert_eq(&rows.map(row).collect::<String>());
}

#[test]
fn renumbering_is_no_change() {
    check(
        "0 bb0(%0 : $A):\n 1 %1 = dead\n 2 %2 = f %0\n 3 br bb2(%2)\n 4 bb2(%4 : $A):\n 5 return %4",
        "0 bb0(%0 : $A):\n 2 %1 = f %0\n 3 br bb1(%1)\n 4 bb1(%3 : $A):\n 5 return %3",
        expect![[r#"
            Removed %1 = dead
        "#]],
    );
}

#[test]
fn the_same_spelling_can_be_a_change() {
    check(
        "1 %1 = old\n 3 store %1 to %0",
        "2 %1 = new\n 3 store %1 to %0",
        expect![[r#"
            Removed %1 = old
            Added %1 = new
            Changed store {%1} to %0 => store {%1} to %0
        "#]],
    );
}

#[test]
fn a_dropped_block_argument_marks_only_itself() {
    check(
        "1 br bb1(%a, %b)\n 2 bb1(%x : $A, %y : $B):\n 3 return %y",
        "1 br bb1(%b)\n 2 bb1(%y : $B):\n 3 return %y",
        expect![[r#"
            Changed br bb1({%a, }%b) => br bb1(%b)
            Changed bb1({%x : $A, }%y : $B): => bb1(%y : $B):
        "#]],
    );
}

#[test]
fn the_fewest_lines_count_as_moved() {
    check(
        "1 a\n 2 b\n 3 c\n 4 d",
        "2 b\n 3 c\n 4 d\n 1 a",
        expect![[r#"
            Moved a
            Moved a
        "#]],
    );
}

#[test]
fn a_name_in_a_string_is_text() {
    check(
        "1 %1 = dead\n 2 cond_fail %0, \"100%1 \\\" %1\"",
        "2 cond_fail %0, \"100%1 \\\" %1\"",
        expect![[r#"
            Removed %1 = dead
        "#]],
    );
}

#[test]
fn a_translation_stands_beside_its_origin() {
    let before = listing(Language::Shader, "1 a\n 2 dropped\n 3 b");
    let after = listing(Language::Spirv, "90 preamble\n 10 a1\n 11 a2\n 30 b1");
    let origin = |line: LineId| Some(LineId::new(Role::Instruction, line.number() / 10));
    let rows: Vec<_> =
        align_lowered(&before, &after, origin).iter().map(|row| (row.before, row.after)).collect();
    assert_eq!(
        rows,
        [(None, Some(0)), (Some(0), Some(1)), (None, Some(2)), (Some(1), None), (Some(2), Some(3))]
    );
}
