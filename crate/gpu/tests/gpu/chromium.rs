//! Shapes that naga translates wrongly or that Chromium rejects, run in Chromium. The native runner
//! is no substitute, since it accepts much that a browser does not.

use std::process::Command;

use serde_json::{Value, json};
use silscope_core::interpret::{Answer, Call};
use silscope_shader::{interpret, layout, parse, spirv::Spirv};

use crate::{
    assert_answers, compile, directives, files, graphs, lower, parse_sil, pipe, root, sil_answers,
};

struct Case {
    name: String,
    spirv: Spirv,
    calls: Vec<Call>,
    expected: Vec<Answer>,
}

fn sil_case(name: &str, text: &str, calls: Option<Vec<Call>>) -> Case {
    let (sil, entry) = parse_sil(text);
    let module = lower(sil.clone(), entry).unwrap();
    let calls = calls.unwrap_or_else(|| {
        module.signature().parse_calls(&directives(text, "call").join("\n")).unwrap()
    });
    let expected = sil_answers(&sil, entry, &calls);
    Case { name: name.into(), spirv: compile(name, module, &calls, &expected), calls, expected }
}

fn shader_case(name: &str, text: &str, calls: &str) -> Case {
    let module = parse(text).unwrap_or_else(|error| panic!("{name}: {error}"));
    let calls = module.signature().parse_calls(calls).unwrap();
    let expected = Vec::from_iter(calls.iter().map(|call| interpret(&module, call).unwrap()));
    Case { name: name.into(), spirv: compile(name, module, &calls, &expected), calls, expected }
}

fn cases() -> Vec<Case> {
    let from_file = |(name, text): (String, String)| match name.ends_with(".sil") {
        true => sil_case(&name, &text, None),
        false => shader_case(&name, &text, &directives(&text, "call").join("\n")),
    };
    let mut cases = Vec::from_iter(files("shapes").into_iter().map(from_file));
    for (name, successors) in graphs::deep_graphs() {
        cases.push(sil_case(
            name,
            &graphs::with_bare_return(&graphs::kernel(&successors, false)),
            Some(graphs::calls()),
        ));
    }
    let chain = String::from_iter(
        (0..2000)
            .map(|n| format!("%v{} = {} i32 %v{n}, %v0\n", n + 1, ["mul", "xor", "add"][n % 3])),
    );
    cases.push(shader_case(
        "long chain",
        &format!("func @kernel(%v0: i32) -> i32 {{\n{chain}return %v2000 }}"),
        "3\n77",
    ));
    let depth = silscope_shader::limits::MAX_NESTING;
    let opening = String::from_iter(
        (0..depth).map(|n| format!("if (ne i32 %a, {n}) {{\nstore $depth, {n}\n")),
    );
    let text = format!(
        "func @kernel(%a: i32) -> i32 {{ var $depth: i32 = 0\n{opening}{}return (load $depth) }}",
        "}\n".repeat(depth)
    );
    cases.push(shader_case("deepest nesting", &text, "3\n77"));
    cases
}

#[test]
fn awkward_shapes_give_the_right_answers_in_chromium() {
    // A debug build of naga needs the stack of a main thread for the deepest nesting.
    std::thread::Builder::new().stack_size(8 << 20).spawn(check_cases).unwrap().join().unwrap();
}

fn check_cases() {
    let cases = cases();
    let job = |case: &Case| {
        let mut input = vec![case.calls.len() as u32, 1 << 24];
        for call in &case.calls {
            layout::encode(&case.spirv.layout.signature.parameters, &call.arguments, &mut input);
        }
        let wgsl = silscope_gpu::wgsl(&case.spirv)
            .unwrap_or_else(|error| panic!("{}: {error}", case.name));
        json!({ "name": case.name, "wgsl": wgsl.to_string(), "input": input, "outputWords": case.calls.len() * case.spirv.layout.output_words() })
    };
    let jobs = Value::from_iter(cases.iter().map(job)).to_string();
    let printed =
        pipe(Command::new("node").arg(root().join("tests/gpu/chromium.js")), jobs.as_bytes());
    let outputs: Vec<Vec<u32>> = serde_json::from_slice(&printed).unwrap();
    assert_eq!(outputs.len(), cases.len());
    for (case, output) in cases.iter().zip(outputs) {
        assert!(!case.calls.is_empty(), "{} has no calls", case.name);
        let layout = &case.spirv.layout;
        let found =
            Vec::from_iter(output.chunks(layout.output_words()).map(|lane| layout.answer(lane)));
        assert_answers(&case.name, &case.calls, &found, &case.expected);
    }
}
