//! Which plugins load, and which of their engines are offered a graph.

use std::collections::BTreeSet;

use dnn_host::abi::{DeviceKind, Version};
use dnn_host::{Argument, DataType, Error, GraphBuilder, PlanOptions, PointwiseMode, Tensor, Uid};

use crate::support::*;

#[test]
fn hipdnns_25_fakes_have_their_24_ids() {
    let ids = Vec::from_iter(dnn_fakes::HIPDNN.iter().flat_map(|fake| fake.engines).copied());
    assert_eq!(ids.len(), 25);
    assert_eq!(BTreeSet::from_iter(ids), BTreeSet::from_iter(-25..=-2));
}

#[test]
fn good_executes_with_automatic_and_manual_uids() {
    let fakes = Fakes::new(&["Good"]);
    let session = fakes.session();
    negate(&plan(&session).unwrap()).unwrap();

    let mut builder = GraphBuilder::new("manual", DataType::F32);
    let x = builder.declare(Tensor::new(Uid(-40), "x", DataType::F32, &[1]));
    let y = builder.pointwise(PointwiseMode::Abs, &[x]).unwrap();
    builder.output("y", y);
    let manual = session.plan(&builder.build().unwrap(), &PlanOptions::default()).unwrap();
    manual
        .execute(&mut [Argument::output(y, &mut [0.0f32]), Argument::input(x, &[1.0f32])])
        .unwrap();
    assert_eq!(fakes.calls("execute"), ["-2 execute 1 2", "-2 execute -40 2"]);
}

#[test]
fn no_applicable_engines_load_but_cannot_plan() {
    for names in [&["NoApplicableEnginesA"][..], &["NoApplicableEnginesA", "NoApplicableEnginesB"]]
    {
        let fakes = Fakes::new(names);
        assert_eq!(fakes.host().plugins().count(), names.len());
        assert_eq!(offered(&fakes.session(), &negation()), [0; 0]);
        let Err(Error::NoEngine { part, refusals, .. }) = plan(&fakes.session()) else { panic!() };
        assert_eq!((part.as_str(), refusals.len()), ("node `negate` (neg)", names.len()));
    }
}

#[test]
fn execute_fails_without_falling_back_to_good() {
    let fakes = Fakes::new(&["ExecuteFails", "Good"]);
    assert_fails(
        negate(&plan(&fakes.session()).unwrap()),
        "(INTERNAL_ERROR): execution always fails",
    );
    assert_eq!(fakes.calls("execute"), ["-6 execute 1 2"]);
}

#[test]
fn the_later_of_two_plugins_with_one_id_is_refused() {
    let fakes = Fakes::new(&["DuplicateIdB", "DuplicateIdA"]);
    let host = load(&[fakes.path(), &fakes.files[1]]);
    let [first, second] = host.reports() else { panic!("a file was loaded twice") };
    assert_eq!(first.outcome.as_ref().unwrap().name, "DuplicateIdA");
    assert_fails(second.outcome.clone(), "duplicate engine ID -7: DuplicateIdA already has it");
    assert_eq!(offered(&host.session(&cpu()), &negation()), [-7]);
}

#[test]
fn version_zero_loads_but_is_never_chosen() {
    let fakes = Fakes::new(&["VersionZero", "LaterMinor", "GoodDefault", "Good"]);
    let versions = Vec::from_iter(fakes.host().plugins().map(|plugin| plugin.api_version));
    assert_eq!(versions, [Version(0, 0, 0), Version(1, 9, 3), Version::BASE, Version::BASE]);
    assert_eq!(offered(&fakes.session(), &negation()), [-100, -3, -2]);
}

#[test]
fn a_bad_plugin_is_skipped_with_a_reason_and_good_works() {
    let expected = [
        ("IncompatibleVersion", "its API version is 999.0.0, but this host's major version is 1"),
        ("MalformedVersion", r#""not.a.version" is not of the form"#),
        ("MissingSymbol", "it lacks the symbol hipdnnEnginePluginSetStream"),
        ("NullName", "its name is null"),
        ("NoEngines", "it counts 0 engines"),
        ("RepeatedEngine", "it lists an engine twice"),
        ("CountsTooMany", "it counts 3 engines, then 3, and lists 1"),
        ("HugeCount", "it counts 4294967295 engines"),
        ("Misnamed", "is not the hash of its name"),
    ];
    let fakes = Fakes::new(&Vec::from_iter(expected.iter().map(|(name, _)| *name).chain(["Good"])));
    for (report, (_, reason)) in fakes.host().reports().iter().zip(expected) {
        assert_fails(report.outcome.clone(), reason);
    }
    assert_eq!(fakes.host().plugins().count(), 1);
    negate(&plan(&fakes.session()).unwrap()).unwrap();
}

#[test]
fn a_file_that_is_no_library_is_skipped_with_a_reason() {
    let fakes = Fakes::new(&["Good"]);
    let library = std::fs::read(&fakes.files[0]).unwrap();
    for (name, bytes) in [
        ("cut.so", &library[..20_000]),
        ("empty.so", &[]),
        ("notes.txt", b"x"),
        ("text.so", &[b'x'; 99]),
    ] {
        std::fs::write(fakes.path().join(name), bytes).unwrap();
    }
    let host = load(&[fakes.path(), &fakes.path().join("absent")]);
    let reasons = [
        "cut short",
        "not a shared library",
        "does not end in .so",
        "not a shared library",
        "cannot be read",
    ];
    assert_eq!(host.reports().len(), 6);
    for (report, reason) in host.reports()[1..].iter().zip(reasons) {
        assert_fails(report.outcome.clone(), reason);
    }
    negate(&plan(&host.session(&cpu())).unwrap()).unwrap();
}

#[test]
fn an_engine_that_answers_nonsense_is_passed_over_with_a_reason() {
    let expected = [
        ("TooManyApplicable", "it counts 1000 of its 1"),
        ("ForeignApplicable", "it names an engine that is not its own"),
        ("DamagedDetails", "damaged FlatBuffer"),
        ("NullDetails", "the details are null"),
    ];
    let fakes = Fakes::new(&Vec::from_iter(expected.iter().map(|(name, _)| *name).chain(["Good"])));
    let session = fakes.session();
    for (verdict, (_, reason)) in
        session.verdicts(&negation(), &PlanOptions::default()).into_iter().zip(expected)
    {
        assert_fails(verdict.knobs, reason);
    }
    negate(&plan(&session).unwrap()).unwrap();
    assert_eq!(fakes.calls("execute"), ["-2 execute 1 2"]);
    assert_fails(
        negate(&plan(&Fakes::new(&["NullError"]).session()).unwrap()),
        "it gave no message",
    );
}

#[test]
fn a_plugin_that_names_no_device_is_for_hip_and_gets_no_host_memory() {
    let fakes = Fakes::new(&["NoDevice"]);
    assert_eq!(fakes.host().plugins().next().unwrap().device, DeviceKind::Hip);
    assert_fails(plan(&fakes.session()), "NoDevice:-101: it runs on hip, but the queue is on cpu");
}

#[test]
fn engines_go_by_preference_then_by_list_then_by_loading() {
    let session = Fakes::new(&["Good", "GoodDefault", "PassByValue"]).session();
    let preferring = |id| negation_with(&[4], |builder| builder.prefer_engine(id));
    assert_eq!(offered(&session, &preferring(-24)), [-24, -2, -3]);
    assert_eq!(offered(&session, &preferring(12345)), [-2, -3, -24]);
    let mut options = PlanOptions::default();
    options.engines = vec![-3, -2];
    assert_eq!(session.plan(&preferring(-24), &options).unwrap().parts()[0].engine.id, -3);
}

#[test]
fn the_cpu_engine_works_as_a_plugin() {
    let host = load(&[built("dnn_engine_cpu_plugin")]);
    let plan = plan(&host.session(&cpu())).unwrap();
    assert_eq!(plan.parts()[0].engine.name, "IRONSTONE_CPU");
    assert_eq!(negate(&plan).unwrap(), [-1.0, -2.0, -3.0, -4.0]);
}

#[test]
fn a_plugin_in_plain_c_works() {
    let folder = Fakes::new(&[]);
    let status = std::process::Command::new("cc")
        .args([
            "-std=c11",
            "-shared",
            "-fPIC",
            "-Wall",
            "-Wextra",
            "-Wno-unused-parameter",
            "-Werror",
            "-o",
        ])
        .arg(folder.path().join("negate.so"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/host/negate.c"))
        .status();
    assert!(status.unwrap().success());
    let session = load(&[folder.path()]).session(&cpu());
    assert_eq!(negate(&plan(&session).unwrap()).unwrap(), [-1.0, -2.0, -3.0, -4.0]);
    assert_eq!(offered(&session, &negation_with(&[2, 2], |_| {})), [0; 0]);
}
