//! Arguments, overrides, scalars, split graphs and threads.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::CStr;

use dnn_engine_cpu::CpuEngine;
use dnn_host::abi::{DeviceKind, Opaque};
use dnn_host::{
    Argument, DataType, Engine, EngineError, Execution, Graph, GraphBuilder, Host, Override, Plan,
    PlanOptions, PointwiseMode, Session, Settings, Uid, packed_strides,
};
use rayon::prelude::*;

use crate::support::*;

fn overridable() -> Graph {
    negation_with(&[2, 4], GraphBuilder::enable_overrides)
}

fn shapes(uids: &[Uid], dims: &[usize], strides: &[usize]) -> Vec<Override> {
    uids.iter().map(|&uid| Override { uid, dims: dims.into(), strides: strides.into() }).collect()
}

fn plan_for(session: &Session, graph: &Graph) -> Plan {
    session.plan(graph, &PlanOptions::default()).unwrap()
}

fn run(plan: &Plan, overrides: &[Override]) -> dnn_host::Result<[f32; 8]> {
    let (x, mut y) = (std::array::from_fn::<_, 8, _>(|at| at as f32 + 1.0), [0.0f32; 8]);
    let output = plan.graph().nodes().last().unwrap().output;
    plan.execute_with_overrides(
        &mut [Argument::input(X, &x), Argument::output(output, &mut y)],
        overrides,
    )?;
    Ok(y)
}

#[test]
fn overrides_and_workspace_reach_exactly_one_engine_unchanged() {
    let fakes = Fakes::new(&["OverrideImplementing", "SecondOverride"]);
    let session = fakes.session();
    assert_eq!(offered(&session, &overridable()), [-12, -15]);
    let plan = plan_for(&session, &overridable());
    let mut workspace = session.queue().alloc::<u8>(plan.workspace()).unwrap();
    let address = workspace.as_slice().as_ptr();
    let mut y = [0.0f32; 7];
    let mut arguments = [
        Argument::input(X, &[0.0f32; 7]),
        Argument::output(Y, &mut y),
        Argument::workspace(&mut workspace),
    ];
    plan.execute_with_overrides(&mut arguments, &shapes(&[Y, X], &[2, 2], &[5, 1])).unwrap();
    run(&plan, &[]).unwrap();
    let expected = format!("-12 override in {address:?} 2:[2, 2][5, 1] 1:[2, 2][5, 1]");
    assert_eq!(fakes.calls(""), ["-12 plan {}", &expected, "-12 execute 1 2"]);
}

#[test]
fn engines_that_cannot_override_serve_only_plain_graphs() {
    for (name, reason) in [
        ("OverrideOmitting", "needs plugin API 1.1.0, but it has 1.0.0"),
        ("VersionLiar", "lacks the entry point"),
    ] {
        let fakes = Fakes::new(&[name]);
        assert_fails(fakes.session().plan(&overridable(), &PlanOptions::default()), reason);
        assert_eq!(fakes.calls(""), [""; 0]);
        negate(&plan(&fakes.session()).unwrap()).unwrap();
    }
}

#[test]
fn bad_overrides_reach_no_engine() {
    let fakes = Fakes::new(&["OverrideImplementing"]);
    let session = fakes.session();
    let plan = plan_for(&session, &overridable());
    for (overrides, complaint) in [
        (shapes(&[Uid(9)], &[2, 4], &[4, 1]), "no tensor has uid 9"),
        (shapes(&[X, X], &[2, 4], &[4, 1]), "overridden twice"),
        (shapes(&[X, Y], &[8], &[1]), "must keep rank 2"),
        (shapes(&[X, Y], &[0, 4], &[4, 1]), "must be positive"),
        (shapes(&[X, Y], &[2, 5], &[5, 1]), "exceed the declared [2, 4]"),
        (shapes(&[X, Y], &[2, 4], &[1, 2]), "reorder the declared [4, 1]"),
        (shapes(&[X, Y], &[2, 4], &[5, 1]), "it spans 36 bytes, but its buffer holds 32"),
        (shapes(&[X, Y], &[2, 4], &[usize::MAX, 1]), "span over 2^48"),
        (shapes(&[X, Y], &[2, 4], &[2, 1]), "overlap"),
        (shapes(&[Y], &[1, 4], &[4, 1]), "it gives dims [2, 4], but tensor `y` (uid 2) has [1, 4]"),
    ] {
        assert_fails(run(&plan, &overrides), complaint);
    }
    let fixed = plan_for(&session, &negation_with(&[2, 4], |_| {}));
    assert_fails(
        run(&fixed, &shapes(&[X, Y], &[1, 4], &[4, 1])),
        "does not enable shape overrides",
    );
    assert_eq!(fakes.calls("").len(), fakes.calls("plan").len());
}

/// `y = x · gain`, with uids 1, 3 and 2.
fn scaling(gain: impl FnOnce(&mut GraphBuilder) -> Uid) -> Graph {
    let mut builder = GraphBuilder::new("scaling", DataType::F32);
    let operands = [builder.input("x", &[1]), gain(&mut builder)];
    let y = builder.pointwise(PointwiseMode::Mul, &operands).unwrap();
    builder.output("y", y);
    builder.build().unwrap()
}

#[test]
fn only_pass_by_value_is_offered_a_runtime_scalar() {
    let session = Fakes::new(&["Good", "PassByValue"]).session();
    assert_eq!(offered(&session, &scaling(|builder| builder.scalar("gain"))), [-24]);
    assert_eq!(offered(&session, &scaling(|builder| builder.constant(2.0))), [-2, -24]);
}

#[test]
fn the_recorder_gets_each_scalar_exactly_and_an_omission_names_its_uid() {
    let fakes = Fakes::new(&["PassByValueRecorder"]);
    let graph = scaling(|builder| {
        let gain = builder.scalar("gain");
        builder.set_data_type(gain, DataType::F64);
        gain
    });
    let plan = plan_for(&fakes.session(), &graph);
    let run = |value: Option<f64>| {
        let mut y = [0.0f32];
        let mut arguments = vec![Argument::input(X, &[1.0f32]), Argument::output(Uid(3), &mut y)];
        arguments.extend(value.map(|value| Argument::scalar(Uid(2), value)));
        plan.execute(&mut arguments)
    };
    run(Some(0.1)).unwrap();
    run(Some(-7.25)).unwrap();
    assert_fails(run(None), "tensor `gain` (uid 2): it was not given");
    assert_eq!(fakes.calls("execute"), ["-25 execute 1 2=0.1 3", "-25 execute 1 2=-7.25 3"]);
}

#[test]
fn arguments_that_do_not_fit_are_refused_by_name() {
    let session = Fakes::new(&["Good"]).session();
    let (plan, foreign) = (plan(&session).unwrap(), cpu().alloc::<f32>(4).unwrap());
    let bytes = session.queue().alloc::<u8>(20).unwrap();
    let (x, mut small) = ([0.0f32; 4], [0u8; 8]);
    for (arguments, complaint) in [
        (vec![], "tensor `x` (uid 1): it was not given"),
        (vec![Argument::input(X, &x[..3])], "it spans 16 bytes, but its buffer holds 12"),
        (vec![Argument::input(X, &[0u16; 8])], "it is float, but its buffer has items of 2 bytes"),
        (vec![Argument::input(X, bytes.slice(1..).unwrap())], "not a multiple of 4"),
        (vec![Argument::input(X, &foreign)], "queue"),
        (vec![Argument::input(X, &x), Argument::input(X, &x)], "it is given twice"),
        (vec![Argument::input(Y, &x)], "it is an output, but was given as an input"),
        (vec![Argument::input(Uid(7), &x)], "uid 7: it is not an argument"),
        (vec![Argument::scalar(X, 1.0)], "it is a buffer, but was given a scalar"),
        (vec![Argument::workspace(&mut small)], "it holds 8 bytes, but the plan needs 1024"),
    ] {
        let mut y = [0.0f32; 4];
        assert_fails(
            plan.execute(&mut Vec::from_iter(
                arguments.into_iter().chain([Argument::output(Y, &mut y)]),
            )),
            complaint,
        );
    }
}

/// The CPU engine, but for at most `MOST` nodes. It panics on `Abs`, and unless it `WORKS` does nothing.
struct Limited<const MOST: usize, const WORKS: bool>(CpuEngine);

impl<const MOST: usize, const WORKS: bool> Engine for Limited<MOST, WORKS> {
    const NAME: &'static CStr = c"LIMITED";
    const VERSION: &'static CStr = c"1";
    const DEVICE: DeviceKind = DeviceKind::Cpu;
    type Plan = <CpuEngine as Engine>::Plan;

    fn new(stream: Opaque) -> Result<Self, EngineError> {
        CpuEngine::new(stream).map(Self)
    }

    fn check(&mut self, graph: &Graph) -> Result<(), EngineError> {
        let takes =
            graph.nodes().len() <= MOST && graph.nodes().iter().all(|node| node.op.name() != "tan");
        takes.then_some(()).ok_or(EngineError::Unsupported("no tangents".into()))
    }

    fn plan(&mut self, graph: &Graph, settings: &Settings) -> Result<Self::Plan, EngineError> {
        assert!(graph.nodes()[0].op.name() != "abs", "a bug");
        self.0.plan(graph, settings)
    }

    fn workspace(plan: &Self::Plan) -> usize {
        CpuEngine::workspace(plan)
    }

    fn execute(
        &mut self,
        plan: &mut Self::Plan,
        execution: Execution<'_>,
    ) -> Result<(), EngineError> {
        if WORKS { self.0.execute(plan, execution) } else { Ok(()) }
    }
}

fn limited<const MOST: usize, const WORKS: bool>() -> Session {
    let mut host = load(&[""; 0]);
    host.link::<Limited<MOST, WORKS>>();
    host.session(&cpu())
}

/// `modes` in turn on `x`, plus the first of their results.
fn pipeline(modes: &[PointwiseMode]) -> Graph {
    let mut builder = GraphBuilder::new("pipeline", DataType::F32);
    builder.enable_overrides();
    let mut results = vec![builder.input("x", &[2, 4])];
    for &mode in modes {
        results.push(builder.pointwise(mode, &results[results.len() - 1..]).unwrap());
    }
    let y = builder.pointwise(PointwiseMode::Add, &[results[1], results[modes.len()]]).unwrap();
    builder.output("y", y);
    builder.build().unwrap()
}

#[test]
fn a_split_graph_reuses_intermediates_and_follows_overrides() {
    let graph = pipeline(&[PointwiseMode::Neg; 41]);
    let plan = plan_for(&limited::<2, true>(), &graph);
    assert_eq!(plan.parts().len(), 21);
    // The first result, and two that take turns.
    assert_eq!(
        plan.workspace(),
        3 * 256 + plan.parts().iter().map(|part| part.workspace).max().unwrap()
    );
    assert_eq!(run(&plan, &[]).unwrap(), [-2.0, -4.0, -6.0, -8.0, -10.0, -12.0, -14.0, -16.0]);
    assert_eq!(
        run(&plan, &shapes(&[X, Uid(43)], &[2, 2], &[3, 1])).unwrap(),
        [-2.0, -4.0, 0.0, -8.0, -10.0, 0.0, 0.0, 0.0]
    );

    let lengths = Vec::from_iter(
        plan_for(&limited::<37, true>(), &graph).parts().iter().map(|part| part.nodes.len()),
    );
    assert_eq!(lengths, [37, 5]);
    let mut options = PlanOptions::default();
    options.workspace_budget = Some(700);
    assert_fails(
        limited::<2, true>().plan(&graph, &options),
        "need 768 bytes of workspace, over the budget of 700",
    );
}

#[test]
fn an_engines_refusal_or_panic_becomes_an_error() {
    let plan = |mode| {
        limited::<1, true>().plan(&pipeline(&[PointwiseMode::Neg, mode]), &PlanOptions::default())
    };
    assert_fails(
        plan(PointwiseMode::Tan),
        "no engine can run node `#1` (tan)\n  LIMITED: no tangents",
    );
    assert_fails(plan(PointwiseMode::Abs), "the engine panicked: a bug");
}

#[test]
fn eight_threads_share_a_host_and_a_session() {
    let fakes = Fakes::new(&["Good"]);
    let (host, real) = (fakes.host(), Host::new().session(&cpu()));
    let shared = host.session(&cpu());
    std::thread::scope(|scope| {
        for thread in 1..=8 {
            let (host, shared, real) = (&host, &shared, &real);
            scope.spawn(move || {
                let (own, graph) = (host.session(&cpu()), negation_with(&[thread], |_| {}));
                for _ in 0..20 {
                    for session in [&own, shared] {
                        run(&plan_for(session, &graph), &[]).unwrap();
                    }
                    assert_eq!(
                        run(&plan_for(real, &graph), &[]).unwrap()[thread - 1],
                        -(thread as f32)
                    );
                }
            });
        }
    });
    assert_eq!(fakes.calls("execute").len(), 8 * 20 * 2);
}

#[test]
fn rayon_tasks_share_a_plan_without_deadlock() {
    let plan = plan(&Host::new().session(&cpu())).unwrap();
    (0..64)
        .into_par_iter()
        .for_each(|_| assert_eq!(negate(&plan).unwrap(), [-1.0, -2.0, -3.0, -4.0]));
}

struct Counting;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

// SAFETY: it passes every call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_warm_execution_allocates_nothing() {
    // A fake's own allocations go to its library's allocator, not to this one.
    let fakes = Fakes::new(&["OverrideImplementing"]);
    let smaller = shapes(&[X, Y], &[1, 3], &packed_strides(&[1, 3]));
    for (plan, overrides) in [
        (plan_for(&limited::<2, false>(), &pipeline(&[PointwiseMode::Neg; 5])), &[][..]),
        (plan_for(&fakes.session(), &overridable()), &smaller),
    ] {
        run(&plan, overrides).unwrap();
        let before = ALLOCATIONS.get();
        run(&plan, overrides).unwrap();
        assert_eq!(ALLOCATIONS.get(), before);
    }
}
