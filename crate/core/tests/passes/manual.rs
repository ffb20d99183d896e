//! The examples in the manual are what the passes really do.

use super::{fs, function_text, passes, root, run, valid};

/// A section that is named for a pass shows a module, and then its last function after the pass.
#[test]
fn the_manual_shows_true_output() {
    let read = |page| fs::read_to_string(root().join("docs").join(page)).unwrap();
    let manual = ["passes.md", "optimizer.md"].map(read).concat();
    let mut examples = 0;
    for section in manual.split("\n## `").skip(1) {
        let pass = section.split('`').next().unwrap();
        let blocks: Vec<_> =
            section.split("```sil\n").skip(1).map(|it| it.split("```").next().unwrap()).collect();
        if let ([before, after, ..], Some(_)) = (&blocks[..], passes::find(pass)) {
            let mut module = valid(before);
            let last =
                module.definitions().map(|it| it.0).max_by_key(|&id| module[id].span.range().start);
            run(pass, &mut module);
            let text = function_text(&module, last.unwrap());
            assert!(text == *after, "{pass} gives\n{text}");
            examples += 1;
        }
    }
    assert!(examples >= 21);
}
