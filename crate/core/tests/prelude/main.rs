//! Each folder of `tests/prelude` holds a Swift kernel, its SIL from `swiftc -emit-silgen`, and the
//! answers of the native binary as lines `arguments -> answer`.

use std::{fs, io, path::Path};

use flate2::read::GzDecoder;
use silscope_core::{
    history::Log,
    interpret::{Interpreter, find_entry},
    ir::Module,
    parse, passes,
    syntax::print,
    verify,
};

const LOWERING: &[&str] = &[
    "move-only-checker",
    "allocbox-to-stack",
    "definite-init",
    "access-marker-elim",
    "ownership-model-eliminator",
];

fn valid(text: &str) -> Module {
    let module = parse(text).into_result().unwrap();
    assert_eq!(verify(&module), []);
    module
}

fn run_passes(module: &mut Module, names: &[&str]) {
    names.iter().for_each(|name| (passes::find(name).unwrap().run)(module, &mut Log::default()));
    assert_eq!(verify(module), []);
}

fn answer(interpreter: &mut Interpreter<'_>, arguments: &str) -> Result<String, String> {
    let calls = interpreter.signature().parse_calls(arguments).unwrap();
    interpreter.run(&calls[0]).map(|answer| answer.to_string()).map_err(|error| error.message)
}

fn check_answers(module: &Module, answers: &str) {
    let mut interpreter = Interpreter::new(module, find_entry(module, "kernel").unwrap()).unwrap();
    for (arguments, expected) in answers.lines().map(|line| line.split_once(" -> ").unwrap()) {
        assert_eq!(answer(&mut interpreter, arguments), Ok(expected.into()), "for {arguments}");
    }
}

/// The linked module must mean the same when it is read back, and after it is lowered.
fn check_family(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/prelude").join(name);
    let packed = fs::File::open(folder.join("silgen.sil.gz")).unwrap();
    let answers = fs::read_to_string(folder.join("answers.txt")).unwrap();
    let mut module = valid(&io::read_to_string(GzDecoder::new(packed)).unwrap());
    run_passes(&mut module, &["link-prelude", "move-only-checker"]);
    let linked = print(&module, module.dialect);
    check_answers(&valid(&linked), &answers);

    run_passes(&mut module, &["link-prelude"]);
    assert!(print(&module, module.dialect) == linked, "linking again changes the module");
    run_passes(&mut module, LOWERING);
    check_answers(&module, &answers);
}

macro_rules! families {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check_family(&stringify!($name).replace('_', "-"));
        }
    )*};
}

families!(integers floats basics sequences simd random generics own_collection noncopyable);

fn linked_answer(text: &str, arguments: &str) -> Result<String, String> {
    let mut module = valid(text);
    run_passes(&mut module, &["link-prelude"]);
    answer(
        &mut Interpreter::new(&module, find_entry(&module, "kernel").unwrap()).unwrap(),
        arguments,
    )
}

#[test]
fn a_missing_function_is_refused_by_name_once_a_run_reaches_it() {
    let text = "
        sil @$sSi9hashValueSivg : $@convention(method) (Int) -> Int
        sil @kernel : $@convention(thin) (Builtin.Int1, Int) -> Int {
        entry(%hashes : $Builtin.Int1, %x : $Int):
          cond_br %hashes, hash, done(%x)
        hash:
          %getter = function_ref @$sSi9hashValueSivg : $@convention(method) (Int) -> Int
          %hash = apply %getter(%x) : $@convention(method) (Int) -> Int
          br done(%hash)
        done(%result : $Int):
          return %result
        }";
    assert_eq!(linked_answer(text, "0, 5"), Ok("5".into()));
    assert!(linked_answer(text, "1, 5").unwrap_err().contains("`Int.hashValue.getter`"));
}

#[test]
fn a_conversion_whose_label_the_text_omits_answers_only_where_all_agree() {
    let ty = "$@convention(witness_method: BinaryInteger) <A where A : BinaryInteger><B where B : BinaryInteger> (@in B, @thick A.Type) -> @out A";
    let text = format!(
        "sil [ossa] @kernel : $@convention(thin) (Int) -> Int8 {{
        entry(%x : $Int):
          %type = metatype $@thick Int8.Type
          %init = witness_method $Int8, #BinaryInteger.init!allocator : {ty}
          %result = apply %init<Int8, Int>(%x, %type) : {ty}
          return %result
        }}"
    );
    assert_eq!(linked_answer(&text, "-128"), Ok("-128".into()));
    assert!(linked_answer(&text, "128").unwrap_err().contains("traps, clamps or truncates"));
}
