//! Every step of every lesson opens, and what its comments claim is so; see `docs/lessons.md`.

use std::{fs, path::Path};

use silscope_driver::{
    lesson::{Bookmark, Lesson},
    link,
    runner::Runner,
    scene::Scene,
    view::{Row, Spelling},
    viewer::Viewer,
};

fn answers(scene: &Scene, passes: &[String]) -> String {
    let mut runner = Runner::default();
    runner.load(&scene.source, passes, scene.entry.as_deref()).unwrap();
    let rows = runner.interpret(&scene.calls).unwrap().rows;
    rows.into_iter().map(|row| row.interpreter.unwrap_or(row.note)).collect::<Vec<_>>().join("; ")
}

/// The claims that do not hold, each with what is so instead.
fn check(scene: &Scene, claims: &[&str]) -> Vec<String> {
    let mut viewer = Viewer::default();
    let overview = viewer.load(scene.source.clone(), &scene.passes, scene.entry.as_deref());
    let errors: String = overview.problems.iter().map(|it| it.message.as_str()).collect();
    let rows = viewer.view(&scene.focus, Spelling::Swift).map(|view| view.comparison.rows);
    let objection = |claim: &str| match claim.split_once(' ').unwrap() {
        ("error", text) => (!errors.contains(text)).then(|| errors.clone()),
        ("answers", wanted) => {
            [answers(scene, &[]), answers(scene, &scene.passes)].into_iter().find(|it| it != wanted)
        }
        (pane, rest) => {
            let (count, text) = rest.strip_prefix("has ").unwrap().split_once(' ').unwrap();
            let cell =
                |row: &Row| if pane == "before" { row.before.clone() } else { row.after.clone() };
            let lines: Vec<_> =
                rows.iter().flatten().filter_map(cell).map(|it| it.pieces.concat()).collect();
            let found = lines.iter().filter(|line| line.contains(text)).count();
            let holds = if count == "some" { found > 0 } else { count.parse() == Ok(found) };
            (!holds || lines.is_empty()).then(|| format!("{found} in\n{}", lines.join("\n")))
        }
    };
    let is_unexpected =
        !errors.is_empty() && !claims.iter().any(|claim| claim.starts_with("error"));
    let failed = claims.iter().filter_map(|claim| Some(format!("{claim}: {}", objection(claim)?)));
    failed.chain(is_unexpected.then(|| errors.clone())).collect()
}

#[test]
fn the_claims_of_every_lesson_hold() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../lessons")).unwrap();
    let (mut lessons, mut faults) = (0, Vec::new());
    for path in files.map(|entry| entry.unwrap().path()) {
        let markdown = fs::read_to_string(&path).unwrap();
        assert!(
            markdown.contains("\n> ") && markdown.contains("<!--"),
            "{path:?} asks or claims nothing"
        );
        for (step, text) in markdown.split("\n## ").skip(1).enumerate() {
            let claims =
                text.lines().filter_map(|it| it.strip_prefix("<!-- ")?.strip_suffix(" -->"));
            let found =
                match (Bookmark { markdown: markdown.clone(), step, revealed: true }).scene() {
                    Ok(scene) => check(&scene, &claims.collect::<Vec<_>>()),
                    Err(error) => vec![error.to_string()],
                };
            faults
                .extend(found.iter().map(|fault| format!("{path:?}, step {}: {fault}", step + 1)));
        }
        lessons += 1;
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert!(lessons >= 10);
}

fn documented_lesson() -> String {
    let manual = include_str!("../../../docs/lessons.md");
    manual.split("````").nth(1).unwrap().strip_prefix("markdown\n").unwrap().into()
}

#[test]
fn a_question_keeps_its_answer_back_until_it_is_revealed() {
    let at = |revealed| Bookmark { markdown: documented_lesson(), step: 1, revealed };
    assert!(at(false).slide().unwrap().answer.is_empty());
    assert_eq!(at(false).scene().unwrap().focus.step.as_deref(), Some("input"));
    assert!(at(true).slide().unwrap().answer[0].starts_with("The multiplication."));
    let scene = at(true).scene().unwrap();
    assert_eq!(scene.focus.step.as_deref(), Some("dce"));
    assert!(scene.focus.selection.is_some());

    let link = link::encode(&scene, "").unwrap();
    assert!(link.len() < link::SHORT_LINK);
    assert_eq!(link::decode(&link).unwrap(), scene);
}

#[test]
fn a_lesson_saved_on_windows_reads_the_same() {
    let scene = |markdown| Bookmark { markdown, step: 1, revealed: true }.scene().unwrap();
    let (clean, saved) =
        (scene(documented_lesson()), scene(documented_lesson().replace('\n', "\r\n")));
    assert_eq!((clean.passes, clean.focus), (saved.passes, saved.focus));
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    for (right, wrong, message) in [
        ("# Dead code", "Dead code", "line 1 of the lesson: a lesson starts with its title"),
        ("step: dce", "stop: dce", "line 27 of the lesson: `stop: dce` is no setting"),
        (
            "step: dce",
            "step: cse",
            "line 21 of the lesson: there is no step `cse`; the steps are input, dce",
        ),
        ("passes: dce", "passes: dec", "line 21 of the lesson: there is no pass"),
        ("select: mul_Int32", "select: add", "line 21 of the lesson: no line has `add`"),
    ] {
        let markdown = documented_lesson().replace(right, wrong);
        let error = Bookmark { markdown, step: 1, revealed: true }.scene().unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert!(Lesson::read("# Only a title").is_err());
}
