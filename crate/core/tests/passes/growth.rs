//! Inlining that would double the code at each level.

use super::{Module, run, valid};

const LEVELS: usize = 12;
const ACCESSOR: &str = "$@yield_once @convention(thin) (@inout Builtin.Int32, Builtin.Int32) -> @yields @inout Builtin.Int32";

fn accessor(name: &str, body: &str) -> String {
    format!(
        "sil [ossa] @{name} : {ACCESSOR} {{\nentry(%base : $*Builtin.Int32, %key : $Builtin.Int32):\n{body}}}\n"
    )
}

/// Yields `place` itself or a temporary, with `end` and `abort` behind each yield.
fn two_yields(place: &str, end: &str, abort: &str) -> String {
    format!(
        r#"  %one = integer_literal $Builtin.Int32, 1
  %old = load [trivial] {place}
  %is_low = builtin "cmp_slt_Int32"(%old, %key) : $Builtin.Int1
  cond_br %is_low, direct, staged
direct:
  yield {place}, resume direct_done, unwind direct_failed
direct_done:
  %1 = {end}
  br done
direct_failed:
  {abort}
  br failed
staged:
  %less = builtin "sub_Int32"(%old, %one) : $Builtin.Int32
  %slot = alloc_stack $Builtin.Int32
  store %less to [trivial] %slot
  yield %slot, resume staged_done, unwind staged_failed
staged_done:
  %new = load [trivial] %slot
  dealloc_stack %slot
  %mixed = builtin "mul_Int32"(%new, %less) : $Builtin.Int32
  store %mixed to [trivial] {place}
  %2 = {end}
  br done
staged_failed:
  dealloc_stack %slot
  {abort}
  br failed
done:
  %unit = tuple ()
  return %unit
failed:
  unwind
"#
    )
}

/// Each access is to what the one before has yielded.
fn kernel(callee: &str, depth: usize) -> String {
    let begin = |n| {
        format!("  (%place{}, %token{n}) = begin_apply %f(%place{n}, %b) : {ACCESSOR}\n", n + 1)
    };
    let end = |n| format!("  %end{n} = end_apply %token{n} as $()\n");
    format!(
        "sil [ossa] @kernel : $@convention(thin) (Builtin.Int32, Builtin.Int32) -> Builtin.Int32 {{
entry(%a : $Builtin.Int32, %b : $Builtin.Int32):
  %f = function_ref @{callee} : {ACCESSOR}
  %place0 = alloc_stack $Builtin.Int32
  store %a to [trivial] %place0
{}  store %b to [trivial] %place{depth}
{}  %result = load [trivial] %place0
  dealloc_stack %place0
  return %result
}}",
        (0..depth).map(begin).collect::<String>(),
        (0..depth).rev().map(end).collect::<String>()
    )
}

fn inlined_kernel_size(text: &str) -> usize {
    let mut module: Module = valid(text);
    assert_eq!(run("inline", &mut module).refusals, []);
    module[module.find_function(module.context.symbol("kernel")).unwrap()].all_insts().count()
}

fn innermost() -> String {
    accessor("level0", &two_yields("%base", "tuple ()", ""))
}

#[test]
fn nested_accesses_grow_linearly() {
    let size = inlined_kernel_size(&(innermost() + &kernel("level0", LEVELS)));
    assert!(size < 60 * LEVELS, "{size}");
}

#[test]
fn accessors_that_wrap_each_other_grow_linearly() {
    let wrapper = |level: usize| {
        let access = format!(
            "  %f = function_ref @level{} : {ACCESSOR}\n  (%inner, %token) = begin_apply %f(%base, %key) : {ACCESSOR}\n",
            level - 1
        );
        accessor(
            &format!("level{level}"),
            &(access + &two_yields("%inner", "end_apply %token as $()", "abort_apply %token")),
        )
    };
    let accessors = innermost() + &(1..=LEVELS).map(wrapper).collect::<String>();
    let size = inlined_kernel_size(&(accessors + &kernel(&format!("level{LEVELS}"), 1)));
    assert!(size < 60 * LEVELS, "{size}");
}
