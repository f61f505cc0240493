//! Autotuning, and what is kept of it.

use std::sync::Arc;

use dnn_host::{
    DataType, Error, Graph, GraphBuilder, Knob, PlanOptions, PointwiseMode, PrimingFailure, Result,
    Session, Strategy, Trial, TuneMode, TuneOptions,
};

use crate::support::*;

fn options(engines: &[i64], mode: TuneMode) -> TuneOptions {
    let mut options = TuneOptions::default();
    (options.plan.engines, options.mode, options.strategy) =
        (engines.into(), mode, Strategy::Fixed(2));
    options
}

fn tune(fakes: &Fakes, options: &TuneOptions) -> Result<Vec<Trial>> {
    Ok(fakes.session().tune(&negation(), options)?.remove(0).trials)
}

fn trial(trials: &[Trial], id: i64) -> &Trial {
    trials.iter().find(|trial| trial.engine.id == id).unwrap()
}

/// Sweeps the variants of engine -18, and ranks `variant` first.
fn favouring(variant: i64) -> TuneOptions {
    let mut options = options(&[-20, -18], TuneMode::Standard);
    options.sweep = vec!["test.variant".into()];
    let is_other = move |trial: &Trial| trial.knobs.get("test.variant") != Some(&variant.into());
    options.ranker = Some(Arc::new(move |a, b| is_other(a).cmp(&is_other(b))));
    options
}

fn replayed(session: &Session, graph: &Graph) -> Option<String> {
    let plan = session.plan(graph, &PlanOptions::default()).unwrap();
    let part = &plan.parts()[0];
    part.tuned.then(|| format!("{} {}", part.engine.id, part.knobs["test.variant"]))
}

#[test]
fn only_exhaustive_mode_primes_and_only_an_engine_with_the_knob() {
    for (mode, primings) in [(TuneMode::Standard, 0), (TuneMode::Exhaustive, 1)] {
        let (fakes, mut options) = (Fakes::new(&["Autotune"]), options(&[-18, -19, -20], mode));
        options.plan.knobs.insert(Knob::BENCHMARKING.into(), 1.into());
        let trials = tune(&fakes, &options).unwrap();
        for (id, can_prime) in [(-18, true), (-19, false), (-20, false)] {
            let trial = trial(&trials, id);
            assert_eq!(
                (trial.supports_exhaustive, trial.ran_exhaustive),
                (can_prime, can_prime && primings == 1)
            );
            assert_eq!(trial.outcome.as_ref().unwrap().runs, 2);
        }
        assert_eq!(fakes.calls("priming"), vec!["-18 execute 1 2 priming"; primings]);
        assert_eq!(fakes.calls("execute").len(), 3 * 3 + primings);
    }
}

#[test]
fn trials_rank_by_least_time_with_failures_last() {
    let trials =
        tune(&Fakes::new(&["Autotune"]), &options(&[-21, -18, -19, -20], TuneMode::Standard))
            .unwrap();
    assert_eq!(
        Vec::from_iter(trials.iter().map(|trial| trial.rank)),
        [Some(0), Some(1), Some(2), None]
    );
    assert!(trials[..3].is_sorted_by_key(|trial| trial.outcome.as_ref().unwrap().min));
    assert_fails(trial(&trials, -21).outcome.clone(), "execution always fails");
}

#[test]
fn an_engine_that_always_fails_aborts_priming_and_cannot_win_alone() {
    let fakes = Fakes::new(&["Autotune"]);
    assert!(matches!(
        tune(&fakes, &options(&[-18, -21], TuneMode::Exhaustive)),
        Err(Error::Priming { .. })
    ));
    assert_fails(tune(&fakes, &options(&[-21], TuneMode::Standard)), "execution always fails");
}

#[test]
fn a_failure_only_in_priming_follows_the_policy() {
    let (fakes, mut options) = (Fakes::new(&["Autotune"]), options(&[-22], TuneMode::Exhaustive));
    assert_fails(tune(&fakes, &options), "priming Autotune:-22 failed");
    options.priming_failure = PrimingFailure::BenchmarkUnprimed;
    let trial = tune(&fakes, &options).unwrap().remove(0);
    assert!(trial.outcome.is_ok() && !trial.ran_exhaustive);
    assert!(trial.unprimed_reason.unwrap().contains("priming fails"));
}

#[test]
fn priming_that_outgrows_the_budget_is_skipped_even_under_abort() {
    let (fakes, mut options) = (Fakes::new(&["Autotune"]), options(&[-23], TuneMode::Exhaustive));
    options.plan.workspace_budget = Some(4096);
    let trial = tune(&fakes, &options).unwrap().remove(0);
    assert_eq!((trial.rank, trial.workspace, trial.ran_exhaustive), (Some(0), 1024, false));
    assert!(trial.unprimed_reason.unwrap().contains("8192 bytes of workspace"));
    assert_eq!(fakes.calls("priming"), [""; 0]);
}

#[test]
fn a_ranker_sees_only_successes_and_may_panic() {
    let (fakes, mut options) =
        (Fakes::new(&["Autotune"]), options(&[-18, -19, -20, -21], TuneMode::Standard));
    options.ranker = Some(Arc::new(|a, b| a.engine.id.cmp(&b.engine.id)));
    let ids = Vec::from_iter(tune(&fakes, &options).unwrap().iter().map(|trial| trial.engine.id));
    assert_eq!(ids, [-20, -19, -18, -21]);
    options.ranker = Some(Arc::new(|_, _| panic!("a bug in the ranker")));
    assert!(
        tune(&fakes, &options).unwrap()[..3].is_sorted_by_key(|trial| trial
            .outcome
            .as_ref()
            .unwrap()
            .min)
    );
}

#[test]
fn a_sweep_too_large_is_refused_before_it_starts() {
    let (fakes, mut options) = (Fakes::new(&["LaterMinor"]), TuneOptions::default());
    options.sweep = vec!["test.wide".into()];
    assert_fails(tune(&fakes, &options), "over 10000 combinations");
    assert_eq!(fakes.calls(""), [""; 0]);
}

#[test]
fn a_winner_is_replayed_with_its_knobs_for_that_graph_and_type_alone() {
    let fakes = Fakes::new(&["Good", "Autotune"]);
    let session = fakes.session();
    assert_eq!(replayed(&session, &negation()), None);
    assert_eq!(session.tune(&negation(), &favouring(2)).unwrap()[0].trials.len(), 5);
    assert_eq!(replayed(&session, &negation()).unwrap(), "-18 2");

    let session = fakes.session();
    let mut renamed = GraphBuilder::new("other names and uids", DataType::F32);
    let x = renamed.declare(dnn_host::Tensor::new(dnn_host::Uid(70), "a", DataType::F32, &[4]));
    let y = renamed.pointwise(PointwiseMode::Neg, &[x]).unwrap();
    renamed.output("b", y);
    assert_eq!(replayed(&session, &renamed.build().unwrap()).unwrap(), "-18 2");
    assert_eq!(fakes.calls("plan").pop().unwrap(), r#"-18 plan {"test.variant": Int(2)}"#);
    assert_eq!(replayed(&session, &negation_with(&[5], |_| {})), None);
    assert_eq!(
        replayed(&session, &negation_with(&[4], |builder| builder.set_data_type(X, DataType::F16))),
        None
    );
    assert_eq!(replayed(&session, &negation_with(&[4], |builder| builder.prefer_engine(-2))), None);
}

#[test]
fn a_result_that_is_damaged_or_no_longer_applies_is_ignored() {
    let fakes = Fakes::new(&["Autotune"]);
    tune(&fakes, &favouring(3)).unwrap();
    let file = fakes.path().join("tuning").read_dir().unwrap().next().unwrap().unwrap().path();
    let saved = std::fs::read_to_string(&file).unwrap();
    for (from, to) in [
        ("}", ""),
        (r#""version": 1"#, r#""version": 2"#),
        (r#""device": ""#, r#""device": "another "#),
        (r#""1.0.0""#, r#""0.9.0""#),
        (r#""test.variant": 3"#, r#""test.variant": 4"#),
    ] {
        std::fs::write(&file, saved.replace(from, to)).unwrap();
        assert_eq!(replayed(&fakes.session(), &negation()), None, "{to}");
    }
}

#[test]
fn a_result_in_the_first_format_is_still_replayed() {
    const KEY: &str = "d9ae1dda463daeb2";
    let fakes = Fakes::new(&["Autotune"]);
    let queue = cpu();
    let device = queue.device();
    let device =
        format!("{} ({}, {} units)", device.name(), device.target(), device.compute_units());
    let record = serde_json::json!({
        "version": 1, "device": device, "operations": ["neg"],
        "engine_id": -18, "engine_name": "Autotune:-18", "plugin_version": "1.0.0",
        "knobs": { "test.variant": 3 }, "min_seconds": 1e-5,
    });
    let name = format!("tuning/{:016x}-{KEY}.json", dnn_host::abi::engine_id(device.as_bytes()));
    std::fs::create_dir(fakes.path().join("tuning")).unwrap();
    std::fs::write(fakes.path().join(name), record.to_string()).unwrap();
    assert_eq!(replayed(&fakes.session(), &negation()).unwrap(), "-18 3");
}

#[test]
fn concurrent_writers_lose_nothing() {
    let fakes = Fakes::new(&["Autotune"]);
    let graph = |thread: i64| negation_with(&[10 + thread as usize], |_| {});
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let session = fakes.session();
            scope.spawn(move || {
                for graph in [negation(), graph(thread)] {
                    session.tune(&graph, &favouring(thread % 4)).unwrap();
                }
            });
        }
    });
    let session = fakes.session();
    assert!(replayed(&session, &negation()).is_some());
    (0..8).for_each(|thread| {
        assert_eq!(replayed(&session, &graph(thread)), Some(format!("-18 {}", thread % 4)))
    });
}

#[test]
fn a_killed_tuner_leaves_earlier_results_whole() {
    let fakes = Fakes::new(&["Autotune"]);
    tune(&fakes, &favouring(1)).unwrap();
    std::fs::write(fakes.path().join("graph.json"), negation().to_json()).unwrap();
    for delay in 0..12 {
        let line = "tune graph.json --device cpu --plugin-dir Autotune.so --engine -18 --sweep test.variant --runs 1";
        let mut tuner = crate::command::command(fakes.path(), line)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(std::time::Duration::from_millis(2 * delay));
        tuner.kill().unwrap();
        tuner.wait().unwrap();
        assert!(replayed(&fakes.session(), &negation()).is_some());
    }
}

#[test]
fn results_saved_by_the_first_release_are_still_found() {
    let everything = include_str!("../../../dnn-plugin/tests/plugin/graph-v1.json");
    let mut builder = GraphBuilder::new("attention with the default scale", DataType::F32);
    let [q, k, v] = [1, 4, 4].map(|len| builder.input("", &[1, 1, len, 4]));
    let mask = builder.input("", &[1, 1, 1, 4]);
    builder.set_data_type(mask, DataType::Bool);
    let options = dnn_host::Attention::default();
    let op = dnn_host::Op::Attention { q, k, v, mask: Some(mask), scale: None, options };
    let y = builder.push(op).unwrap();
    builder.output("", y);

    // The keys are those that version 0.1.0 gave these graphs.
    for (graph, tile, key) in [
        (Graph::from_json(everything).unwrap(), Some(64), "9976886f05b5d132"),
        (builder.build().unwrap(), None, "14836912dda54110"),
    ] {
        let (folder, mut host, mut options) =
            (Fakes::new(&[]), dnn_host::Host::new(), TuneOptions::default());
        host.set_tuning_dir(Some(folder.path().into()));
        options.plan.knobs.extend(tile.map(|tile: i64| ("tune.tile".into(), tile.into())));
        options.strategy = Strategy::Fixed(1);
        host.session(&cpu()).tune(&graph, &options).unwrap();

        let saved = folder.path().read_dir().unwrap().next().unwrap().unwrap();
        let name = saved.file_name().into_string().unwrap();
        let device = name.split('-').next().unwrap();
        std::fs::rename(saved.path(), folder.path().join(format!("{device}-{key}.json"))).unwrap();
        assert!(
            host.session(&cpu()).plan(&graph, &options.plan).unwrap().parts()[0].tuned,
            "{key}"
        );
    }
}
