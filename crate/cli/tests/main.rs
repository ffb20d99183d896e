//! The command, as a user runs it.

use std::{
    fs,
    io::Write,
    process::{Command, Output, Stdio},
};

use expect_test::{Expect, expect};

const SLOT: &str = include_str!("../../../tests/programs/slot.sil");

fn command(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_silscope"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/programs"));
    command
        .args(line.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn run(line: &str, input: impl AsRef<[u8]>) -> Output {
    let mut child = command(line).spawn().unwrap();
    // A command that is used wrongly ends without reading.
    _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child.wait_with_output().unwrap()
}

fn result(line: &str, input: impl AsRef<[u8]>) -> String {
    let output = run(line, input);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn check(line: &str, input: &str, expected: Expect) {
    let Output { status, stdout, stderr } = run(line, input);
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    expected.assert_eq(&format!("{stdout}-- exit {}\n{stderr}", status.code().unwrap()));
}

#[test]
fn a_trap_is_an_answer() {
    check(
        "run slot.sil --entry kernel --calls - -O --check-each",
        "4\n-1\n",
        expect![[r#"
        8
        trap
        -- exit 0
        call 2 (-1) traps: negative
    "#]],
    );
    check(
        "run slot.sil --calls - --stats",
        "4\n",
        expect![[r#"
        8
        -- exit 0
        steps: 16
    "#]],
    );
}

#[test]
fn an_error_shows_its_place() {
    check(
        "verify -",
        &SLOT.replace("(%n, %n)", "(%n, %nothing)"),
        expect![[r#"
        -- exit 1
        error: nothing in this function defines `%nothing`
         --> <stdin>:8:34
          |
        8 |   %sum = builtin "add_Int32"(%n, %nothing) : $Builtin.Int32
          |                                  ^^^^^^^^
    "#]],
    );
    check(
        "run slot.sil --calls -",
        "1\nnine\n",
        expect![[r#"
        -- exit 1
        error: expected a whole number from -2147483648 to 4294967295 for this `Builtin.Int32`
         --> <stdin>:2:1
          |
        2 | nine
          | ^^^^
    "#]],
    );
    check(
        "print missing.sil",
        "",
        expect![[r#"
        -- exit 1
        error: cannot read missing.sil: No such file or directory (os error 2)
    "#]],
    );
}

#[test]
fn wrong_usage_exits_with_2() {
    for line in [
        "opt slot.sil",
        "diff slot.sil",
        "opt slot.sil --passes inlin",
        "opt slot.sil -O --passes dce",
        "run slot.sil",
        "emit slot.sil --to metal",
    ] {
        assert_eq!(run(line, "").status.code(), Some(2), "{line}");
    }
}

#[test]
fn a_byte_order_mark_chooses_the_encoding() {
    let marked = format!("\u{feff}{}", SLOT.replace('\n', "\r\n"));
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(result("print -", marked), result("print -", SLOT));
    assert_eq!(result("print -", utf16), result("print -", SLOT));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let mut child = command("print -").spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(SLOT.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn diff_is_side_by_side() {
    check(
        "diff slot.sil --passes dce --width 90",
        "",
        expect![[r#"
        dce on kernel
          sil @kernel : $@convention(thin) (Builtin │   sil @kernel : $@convention(thin) (Builtin
              .Int32) -> Builtin.Int32 {            │       .Int32) -> Builtin.Int32 {
          bb0(%x : $Builtin.Int32):                 │   bb0(%x : $Builtin.Int32):
            %slot = alloc_stack $Builtin.Int32      │     %slot = alloc_stack $Builtin.Int32
            store %x to %slot                       │     store %x to %slot
          // %dead has no effect, and nothing that is needed uses it.
        -   %dead = builtin "xor_Int32"(%x, %x) : $ │
              Builtin.Int32                         │
            %value = load %slot                     │     %value = load %slot
            %twice = function_ref @twice : $@conven │     %twice = function_ref @twice : $@conven
              tion(thin) (Builtin.Int32) -> Builtin │       tion(thin) (Builtin.Int32) -> Builtin
              .Int32                                │       .Int32
            %doubled = apply %twice(%value) : $@con │     %doubled = apply %twice(%value) : $@con
              vention(thin) (Builtin.Int32) -> Buil │       vention(thin) (Builtin.Int32) -> Buil
              tin.Int32                             │       tin.Int32
          ⋯ 5 unchanged lines

        -- exit 0
    "#]],
    );
}

#[test]
fn a_function_that_is_not_public_can_be_the_entry() {
    assert_eq!(result("run slot.sil --entry twice -O --calls -", "21"), "42\n");
}

#[test]
fn raw_sil_runs_without_any_pass() {
    for flags in ["", " --passes mem2reg --check-each"] {
        let line = format!("run ../../web/examples/collatz.sil --calls -{flags}");
        assert_eq!(result(&line, "27"), "111\n");
    }
}

#[test]
fn shader_ir_can_be_read_back() {
    let shader = result("opt collatz.sil --passes structurize", "");
    let answers = result("run - --passes merge-return --check-each --range 26...27", shader);
    assert_eq!(answers, "10, 40\n111, 9232\n");
}

#[test]
fn a_range_is_plotted() {
    check(
        "run slot.sil --range -2...15 --plot",
        "",
        expect![[r#"
        30 │                 █
           │                █
           │               █
           │              █
           │             █
           │            █
           │           █
           │          █
           │         █
           │        █
           │       █
           │      █
           │     █
           │    █
           │   █
         0 │  █
           └××────────────────
            -2              15
        18 calls, 2 without a result (×)
        -- exit 0
    "#]],
    );
}

#[test]
fn a_link_holds_the_pipeline_and_the_calls() {
    let link = result(
        "link slot.sil --entry twice --calls - --passes dce --base https://example.org/#old",
        "5\n",
    );
    assert!(link.starts_with("https://example.org/#1."));
    let scene = silscope_driver::link::decode(&link).unwrap();
    assert_eq!(
        (&*scene.source, &*scene.calls, scene.entry.as_deref()),
        (SLOT, "5\n", Some("twice"))
    );
    assert_eq!(scene.passes, ["dce"]);
}

const GRADIENT: &str = "
sil @kernel : $@convention(thin) (UInt8, UInt8) -> (UInt8, UInt8, UInt8) {
bb0(%x : $UInt8, %y : $UInt8):
  %colour = tuple (%x, %y, %x)
  return %colour
}";

fn picture(name: &str, flags: &str) -> Vec<u8> {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut child =
        command(&format!("run - --size 2{flags} --picture")).arg(&path).spawn().unwrap();
    child.stdin.take().unwrap().write_all(GRADIENT.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    let file = std::io::Cursor::new(fs::read(path).unwrap());
    let mut pixels = vec![0; 16];
    png::Decoder::new(file).read_info().unwrap().next_frame(&mut pixels).unwrap();
    pixels
}

#[test]
fn a_picture_is_a_png() {
    assert_eq!(
        picture("interpreted.png", ""),
        [0, 0, 0, 255, 1, 0, 1, 255, 0, 1, 0, 255, 1, 1, 1, 255]
    );
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_gives_the_interpreters_answers() {
    let calls = "27\n9223372036854775807\n";
    let [on_gpu, interpreted] = [" --gpu --check-each", ""]
        .map(|flags| run(&format!("run collatz.sil --calls -{flags}"), calls));
    assert_eq!(on_gpu.stdout, b"111, 9232\ntrap\n");
    assert!(on_gpu.stderr.ends_with(&interpreted.stderr), "the trap has the same message");
    let sampled = String::from_utf8(run("run slot.sil --gpu --range 1...3", "").stderr).unwrap();
    assert!(sampled.contains("the same for 3 of 3 sampled lanes"), "{sampled}");
    assert_eq!(picture("gpu.png", " --gpu"), picture("reference.png", ""));
    assert!(result("emit slot.sil --to wgsl", "").contains("@compute"));
}

#[test]
fn a_pass_log_is_counted_and_shown() {
    assert_eq!(result("log passes.log", ""), "collatz(_:)\tAllocBoxToStack\t4\t10\n");
    assert!(result("diff passes.log --function collatz", "").contains("alloc_stack"));
    assert_eq!(run("log slot.sil", "").status.code(), Some(1));
}
