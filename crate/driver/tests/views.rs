use silscope_driver::{
    diff::RowKind,
    view::{Focus, Selection, Spelling, View},
    viewer::Viewer,
};

use crate::{COLLATZ, SLOT};

fn load(source: &str, passes: &str) -> Viewer {
    let passes: Vec<String> = passes.split_terminator(',').map(Into::into).collect();
    let mut viewer = Viewer::default();
    let overview = viewer.load(source.into(), &passes, None);
    assert!(overview.accepted, "{overview:?}");
    viewer
}

fn at(step: &str) -> Focus {
    Focus { function: Some("kernel".into()), step: Some(step.into()), ..Focus::default() }
}

fn view(viewer: &Viewer, focus: &Focus) -> View {
    viewer.view(focus, Spelling::Mangled).unwrap()
}

#[test]
fn a_focus_names_its_step_by_pass() {
    let viewer = load(SLOT, "simplify-cfg,mem2reg,simplify-cfg");
    assert_eq!(view(&viewer, &at("simplify-cfg.2")).step, 3);
    assert_eq!(view(&viewer, &Focus::default()).step, 2, "the first that changes something");
    assert_eq!(view(&viewer, &at("a-pass-of-a-later-release")).step, 2);
}

#[test]
fn a_function_that_is_not_in_the_kernel_gives_way_to_the_entry() {
    let viewer = load(SLOT, "inline");
    let focus = Focus { function: Some("twice".into()), ..at("structurize") };
    assert_eq!(view(&viewer, &focus).function, view(&viewer, &at("input")).function);
}

#[test]
fn an_error_leaves_the_last_good_history() {
    let mut viewer = load(SLOT, "dce");
    let overview = viewer.load(SLOT.replace("%value = load", "%value = lod %"), &[], None);
    assert!(!overview.accepted);
    assert_eq!(overview.problems[0].location.as_ref().unwrap().line, 25);
    assert_eq!(view(&viewer, &Focus::default()).keys[1], "dce");
}

#[test]
fn every_change_has_a_reason_and_the_counts_match_the_rows() {
    let viewer = load(SLOT, "inline,mem2reg,dce");
    for step in ["inline", "mem2reg", "dce"] {
        let View { comparison, steps, step, .. } = view(&viewer, &at(step));
        let count = |kind| comparison.rows.iter().filter(|row| row.kind == kind).count();
        assert_eq!(
            (count(RowKind::Added), count(RowKind::Removed)),
            (steps[step].added, steps[step].removed)
        );
        assert!(
            comparison.rows.iter().all(|row| row.kind == RowKind::Same || !row.rewrites.is_empty())
        );
    }
}

#[test]
fn rewrites_lead_from_before_to_after() {
    let viewer = load(include_str!("../../../tests/programs/collatz-onone.sil"), "mem2reg");
    let side = |view: &View, after: bool| -> Vec<String> {
        let cells = view
            .comparison
            .rows
            .iter()
            .flat_map(|row| if after { &row.after } else { &row.before });
        cells.map(|cell| cell.pieces.concat()).collect()
    };
    let whole = view(&viewer, &Focus::default());
    let mut reached = side(&whole, false);
    assert!(whole.rewrites > 1);
    for rewrite in 0..whole.rewrites {
        let part = view(&viewer, &Focus { rewrite: Some(rewrite), ..Focus::default() });
        assert_eq!(side(&part, false), reached);
        assert_ne!(side(&part, true), reached);
        reached = side(&part, true);
    }
    assert_eq!(reached, side(&whole, true));
}

#[test]
fn a_live_range_goes_round_a_loop() {
    let viewer = load(COLLATZ, "");
    let input = Focus { function: None, ..at("input") };
    let rows = view(&viewer, &input).comparison.rows;
    let cells: Vec<_> = rows.into_iter().flat_map(|row| row.after).collect();
    let line = |start: &str| {
        cells.iter().find(|cell| cell.pieces[0].trim().starts_with(start)).unwrap().id
    };
    let selection = Some(Selection { step: "input".into(), line: line("%10 =") });
    let inspection = viewer.inspect(&Focus { selection, ..input }).unwrap();
    assert_eq!(inspection.uses.len(), 2);
    let is_live = |start| inspection.after.live.contains(&line(start));
    assert!(is_live("br bb2(%48") && !is_live("%8 =") && !is_live("bb12") && !is_live("return"));
}
