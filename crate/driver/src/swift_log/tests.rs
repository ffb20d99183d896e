use expect_test::expect;

use super::{SwiftLog, is_log};
use crate::{
    diff::{Diff, RowKind},
    history::History,
};

const LOG: &str = "\
*** SIL module before Mandatory Passes ***
sil_stage raw

// sum(_:)
// Isolation: unspecified
sil @sum : $@convention(thin) (Builtin.Int8) -> Builtin.Int8 {
bb0(%0 : $Builtin.Int8):
  %1 = integer_literal $Builtin.Int8, 1 // user: %4
  %2 = integer_literal $Builtin.Int8, 1
  %3 = integer_literal $Builtin.Int8, 1
  %4 = builtin \"add_Int8\"(%0, %1) : $Builtin.Int8
  %5 = builtin \"mul_Int8\"(%4, %3) : $Builtin.Int8
  br bb1
bb1:
  return %5
} // end sil function 'sum'

sil private @unused : $@convention(thin) () -> () {
bb0:
  unreachable
}
  *** New SIL function in  #7, stage Early, pass: GenericSpecializer (generic-specializer), Function: fresh
sil shared @fresh : $@convention(thin) () -> ()

  *** SIL function after  #7, stage Early, pass 3: DCE (dce)
sil @sum : $@convention(thin) (Builtin.Int8) -> Builtin.Int8 {
bb0(%0 : $Builtin.Int8):
  %1 = integer_literal $Builtin.Int8, 1
  %2 = integer_literal $Builtin.Int8, 1
  %3 = builtin \"add_Int8\"(%0, %1) : $Builtin.Int8
  %4 = builtin \"mul_Int8\"(%3, %2) : $Builtin.Int8
  br bb1
bb1:
  return %4
}
  *** SIL module after #7, stage Late, pass 0: CSE (cse)
sil_stage canonical
sil @sum : $@convention(thin) (Builtin.Int8) -> Builtin.Int8 {
bb0(%0 : $Builtin.Int8):
  %1 = integer_literal $Builtin.Int8, 1
  %2 = builtin \"add_Int8\"(%0, %1) : $Builtin.Int8
  %3 = builtin \"mul_Int8\"(%2, %1) : $Builtin.Int8
  br bb1
bb1:
  return %3
}
  *** SIL function after  #9, stage Late, pass 1: SimplifyCFG (simplify-cfg)
sil @sum : $@convention(thin) (Builtin.Int8) -> Builtin.Int8 {
bb0(%0 : $Builtin.Int8):
  %1 = integer_lit";

fn changes(text: &str) -> String {
    let log = SwiftLog::new(text.into()).unwrap();
    let mut report = String::new();
    for (function, described) in log.functions().iter().enumerate() {
        for (step, what) in log.steps(function).iter().enumerate().skip(1) {
            report +=
                &format!("{} {} +{} -{}\n", described.name, what.pass, what.added, what.removed);
            let (before, after) = (log.listing(function, step - 1), log.listing(function, step));
            for row in
                Diff::new(&before, &after).rows().iter().filter(|it| it.kind != RowKind::Same)
            {
                let line = row.before.map_or("", |at| before.lines()[at].text.trim());
                report += &format!("  {:?} {line}\n", row.kind);
            }
        }
    }
    report
}

#[test]
fn renumbering_is_no_change() {
    expect![[r#"
        sum(_:) DCE +0 -1
          Removed %2 = integer_literal $Builtin.Int8, 1
        sum(_:) CSE +0 -1
          Removed %1 = integer_literal $Builtin.Int8, 1
          Changed %3 = builtin "add_Int8"(%0, %1) : $Builtin.Int8
        unused CSE +0 -1
          Removed sil private @unused : $@convention(thin) () -> () {
          Removed bb0:
          Removed unreachable
          Removed }
    "#]]
    .assert_eq(&changes(LOG));
}

#[test]
fn windows_line_ends_change_nothing() {
    assert_eq!(changes(&LOG.replace('\n', "\r\n")), changes(LOG));
}

#[test]
fn one_dump_is_plain_sil() {
    assert!(is_log(LOG));
    assert!(!is_log(&LOG[..LOG.find("  *** New").unwrap()]));
    assert!(SwiftLog::new("sil_stage raw".into()).is_err());
}
