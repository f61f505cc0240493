//! Knobs, workspace budgets and the plan cache.

use dnn_host::abi::Status;
use dnn_host::{Error, KnobValue, PlanOptions};

use crate::support::*;

fn options(engine: i64, id: &str, value: impl Into<KnobValue>) -> PlanOptions {
    let mut options = PlanOptions::default();
    options.engines = vec![engine];
    options.knobs.insert(id.into(), value.into());
    options
}

#[test]
fn knobs_are_listed_checked_and_forwarded() {
    let fakes = Fakes::new(&["Knobs"]);
    let session = fakes.session();
    let verdicts = session.verdicts(&negation(), &PlanOptions::default());
    assert_eq!(Vec::from_iter(verdicts.into_iter().map(|each| each.knobs.unwrap().len())), [5, 3]);

    for (options, complaint) in [
        (options(-8, "test.int", 150), "`test.int` takes 0 to 100 in steps of 10, not 150"),
        (options(-8, "test.int", 15), "not 15"),
        (options(-8, "test.int", 0.5), "takes an integer"),
        (options(-8, "test.float", 1.5), "takes 0.0 to 1.0"),
        (options(-8, "test.float", f64::NAN), "not NaN"),
        (options(-8, "test.string", "slow"), "takes one of fast, accurate, balanced"),
        (options(-9, "test.block_size", 24), "takes one of 8, 16, 32, 64"),
    ] {
        assert_fails(session.plan(&negation(), &options), complaint);
    }
    for options in [
        options(-8, "test.int", 0),
        options(-8, "test.int", 100),
        options(-8, "test.float", 1.0),
        options(-8, "test.string", "balanced"),
        options(-8, "test.shared", 1),
        options(-9, "test.shared", 1),
    ] {
        assert!(session.plan(&negation(), &options).unwrap().warnings().is_empty());
        assert_eq!(
            fakes.calls("plan").pop().unwrap(),
            format!("{} plan {:?}", options.engines[0], options.knobs)
        );
    }
}

#[test]
fn an_unknown_knob_is_dropped_and_a_deprecated_one_applied_each_with_a_warning() {
    let fakes = Fakes::new(&["Knobs"]);
    let warnings =
        |id| fakes.session().plan(&negation(), &options(-8, id, 1)).unwrap().warnings().to_vec();
    assert_eq!(warnings("test.typo"), ["knob `test.typo` is ignored: no chosen engine has it"]);
    assert_eq!(warnings("test.deprecated"), ["knob `test.deprecated` of Knobs:-8 is deprecated"]);
    assert_eq!(fakes.calls("plan"), ["-8 plan {}", r#"-8 plan {"test.deprecated": Int(1)}"#]);
}

#[test]
fn a_raw_knob_of_the_wrong_type_is_the_plugins_error() {
    let session = Fakes::new(&["KnobConstraintValidation"]).session();
    let mut options = options(-10, "test.int", "fifty");
    assert!(matches!(session.plan(&negation(), &options), Err(Error::Knob { .. })));
    options.raw_knobs = true;
    let Err(Error::Plugin { status, message, .. }) = session.plan(&negation(), &options) else {
        panic!()
    };
    assert_eq!((status, message.as_str()), (Status::INVALID_VALUE, "a knob has the wrong type"));
}

#[test]
fn an_engine_over_budget_gives_way_to_the_next() {
    let fakes = Fakes::new(&["Good"]);
    let (mut host, mut options) = (fakes.host(), PlanOptions::default());
    options.workspace_budget = Some(1023);
    assert_fails(
        host.session(&cpu()).plan(&negation(), &options),
        "it needs 1024 bytes of workspace, and the budget leaves 1023",
    );
    host.link_builtin();
    let chosen = |options: &PlanOptions| {
        host.session(&cpu()).plan(&negation(), options).unwrap().parts()[0].engine.to_string()
    };
    assert_eq!(chosen(&options), "IRONSTONE_CPU");
    options.workspace_budget = Some(1024);
    assert_eq!(chosen(&options), "Good:-2");
}

#[test]
fn a_graph_is_planned_once_for_each_set_of_options() {
    let fakes = Fakes::new(&["Knobs"]);
    let session = fakes.session();
    for value in [10, 20, 10, 20] {
        session.plan(&negation(), &options(-8, "test.int", value)).unwrap();
    }
    assert_eq!(fakes.calls("plan").len(), 2);
}
