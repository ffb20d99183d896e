use silscope_driver::{
    link::{self, LinkError, SHORT_LINK},
    scene::Scene,
};

use crate::{COLLATZ, SLOT};

const BASE: &str = "https://example.org/silscope/";

fn scene(source: &str) -> Scene {
    Scene { source: source.into(), calls: "1\n2\n".into(), ..Scene::default() }
}

#[test]
fn a_link_and_a_file_of_format_1_still_open() {
    let saved = link::restore(include_str!("samples/scene-1.silscope")).unwrap();
    assert_eq!(saved.focus.step.as_deref(), Some("dce"));
    assert_eq!(link::decode(include_str!("samples/link-1.txt")), Ok(saved));
}

#[test]
fn a_short_link_keeps_the_source_exactly() {
    let scene = scene(&format!("\u{feff}{}// users: %1 🙂\0", SLOT.replace('\n', "\r\n")));
    assert_eq!(link::decode(&link::encode(&scene, BASE).unwrap()), Ok(scene));
}

#[test]
fn a_long_link_drops_only_generated_comments() {
    let kept = "  %9 = string_literal utf8 \"a // id: %1\"\n// My note.\n";
    let source = format!(
        "{}{kept}",
        (0..8).map(|n| COLLATZ.replace("users: %", &format!("users: %{n}"))).collect::<String>()
    );
    let link = link::encode(&scene(&source), BASE).unwrap();
    let trimmed = link::decode(&link).unwrap().source;
    assert!(link.len() < SHORT_LINK, "{} characters", link.len());
    assert!(
        trimmed.ends_with(kept) && trimmed.contains("// kernel(_:)") && !trimmed.contains("users:")
    );
}

#[test]
fn no_cut_or_typo_opens_as_something_else() {
    let whole = scene(SLOT);
    let link = link::encode(&whole, BASE).unwrap();
    for at in BASE.len() + 2..link.len() {
        assert_eq!(link::decode(&link[..at]), Err(LinkError::Damaged), "cut at {at}");
        let mistyped = format!("{}A{}", &link[..at], &link[at + 1..]);
        assert!(link::decode(&mistyped).map_or(true, |read| read == whole), "typo at {at}");
    }
}

#[test]
fn other_things_are_refused_by_name() {
    assert_eq!(link::decode("#section"), Err(LinkError::NotAScene));
    assert_eq!(link::decode("#7.AAAA"), Err(LinkError::Newer { format: 7 }));
    assert_eq!(link::restore(r#"{"silscope":7,"scene":[]}"#), Err(LinkError::Newer { format: 7 }));
    assert_eq!(link::restore("{}"), Err(LinkError::NotAScene));
    assert_eq!(link::encode(&scene(&" ".repeat(17 << 20)), BASE), Err(LinkError::TooLarge));
}
