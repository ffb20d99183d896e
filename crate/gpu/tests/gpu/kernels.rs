//! Whole SIL kernels: those that run, and those that are refused.

use silscope_core::interpret::Signature;

use crate::{check_sil, compile, directives, files, lower, parse_sil, run};

/// Each `// call: 1, 2 -> 3` gives a call and its answer. SIL's interpreter must agree, unless an
/// `// uninterpreted:` line says why it cannot.
#[test]
fn kernels_give_their_answers() {
    for (name, text) in files("kernels") {
        let lines = directives(&text, "call");
        let (calls, answers): (Vec<&str>, Vec<&str>) =
            lines.iter().map(|line| line.split_once(" -> ").unwrap()).unzip();
        let (sil, entry) = parse_sil(&text);
        let calls = Signature::of(&sil, entry).unwrap().parse_calls(&calls.join("\n")).unwrap();
        let found = if directives(&text, "uninterpreted").is_empty() {
            check_sil(&name, &text, &calls)
        } else {
            run(&compile(&name, lower(sil, entry).unwrap(), &[], &[]), &calls)
        };
        let found = Vec::from_iter(found.iter().map(ToString::to_string));
        assert!(!found.is_empty() && found == answers, "{name}: {found:?}");
    }
}

/// `// error:` stands above the line that is refused, and `// note:` gives the calls that lead there.
#[test]
fn refusals_name_the_instruction_and_the_calls() {
    for (name, text) in files("refusals") {
        let (sil, entry) = parse_sil(&text);
        let error = lower(sil, entry).err().unwrap_or_else(|| panic!("{name} is not refused"));
        let mut above = text[..error.span.start as usize].lines().rev();
        assert_eq!(directives(above.nth(1).unwrap(), "error"), [error.message], "{name}");
        assert_eq!(directives(&text, "note"), error.notes, "{name}");
    }
}

#[test]
fn lines_of_wgsl_lead_back_to_sil() {
    let text =
        std::fs::read_to_string(crate::root().join("tests/shader/structurize/plain-loop.sil"))
            .unwrap();
    let (sil, entry) = parse_sil(&text);
    let module = lower(sil.clone(), entry).unwrap();
    let wgsl = silscope_gpu::wgsl(&compile("plain-loop", module.clone(), &[], &[])).unwrap();
    let lines = wgsl.lines.iter().filter(|line| line.function == module.kernel).map(|line| {
        let site = line
            .inst
            .map(|inst| silscope_core::ids::Site { function: module.kernel.unwrap(), inst });
        let origin = site
            .and_then(|site| module.origin(site))
            .map(|site| sil[site.function].inst(site.inst).opcode());
        format!("{:<12}|{}\n", origin.map_or(String::new(), |opcode| opcode.to_string()), line.text)
    });
    expect_test::expect_file![crate::root().join("tests/gpu/plain-loop.wgsl.out")]
        .assert_eq(&String::from_iter(lines));
}
