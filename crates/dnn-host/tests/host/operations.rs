//! Operations and types that only a plugin has, views, and data that an engine must not trust.

use dnn_host::{
    Argument, DataType, Graph, GraphBuilder, Host, Override, PlanOptions, PointwiseMode, Session,
    Tensor, Uid, schema,
};

use crate::support::*;

fn builtin() -> Session {
    let mut host = Host::new();
    host.set_tuning_dir(None);
    host.session(&cpu())
}

#[test]
fn a_plugin_receives_an_fp8_matmul_and_a_custom_operation_intact() {
    let mut builder = GraphBuilder::new("quantised", DataType::F8E4M3);
    let (a, b) = (builder.input("a", &[4, 8]), builder.input("b", &[8, 2]));
    let product = builder.matmul(a, b).unwrap();
    let outputs = [(DataType::F4E2M1, 8), (DataType::F8E8M0, 1)]
        .map(|(kind, len)| builder.result(kind, &[len]));
    let (id, data) = ("example.pack".into(), vec![0, 255, 7]);
    builder
        .add(schema::CustomOp { id, inputs: vec![product, a], outputs: outputs.into(), data })
        .unwrap();
    outputs.into_iter().for_each(|uid| builder.output("", uid));
    let graph = builder.build().unwrap();
    assert_fails(builtin().plan(&graph, &PlanOptions::default()), "is fp8_e4m3, not float");

    let fakes = Fakes::new(&["Good"]);
    let plan = fakes.session().plan(&graph, &PlanOptions::default()).unwrap();
    let (mut packed, mut scale) = ([0u8; 4], [0u8]);
    plan.execute(&mut [
        Argument::input(a, &[0u8; 32]),
        Argument::input(b, &[0u8; 16]),
        Argument::output(outputs[0], &mut packed),
        Argument::output(outputs[1], &mut scale),
    ])
    .unwrap();
    let received = std::fs::read(fakes.files[0].with_extension("graph")).unwrap();
    assert_eq!(Graph::from_wire(&received).unwrap(), graph);
}

#[test]
fn another_alignment_needs_a_later_api_and_is_checked() {
    let mut builder = GraphBuilder::new("aligned", DataType::F32);
    let mut x = Tensor::new(X, "x", DataType::F32, &[4]);
    x.alignment = 64;
    let x = builder.declare(x);
    let y = builder.pointwise(PointwiseMode::Neg, &[x]).unwrap();
    builder.output("y", y);
    let (graph, options) = (builder.build().unwrap(), PlanOptions::default());
    assert_fails(
        Fakes::new(&["PassByValue"]).session().plan(&graph, &options),
        "needs plugin API 1.3.0",
    );

    let session = builtin();
    let (plan, items) =
        (session.plan(&graph, &options).unwrap(), session.queue().upload(&[1.0f32; 20]).unwrap());
    let mut out = [0.0f32; 4];
    let mut from = |start: usize| {
        plan.execute(&mut [
            Argument::input(x, items.slice(start..).unwrap()),
            Argument::output(y, &mut out),
        ])
    };
    from(16).unwrap();
    assert_fails(from(4), "its address is not a multiple of 64");
    assert_eq!(out, [-1.0; 4]);
}

#[test]
fn views_cost_no_step_and_follow_overrides() {
    let mut builder = GraphBuilder::new("views", DataType::F32);
    builder.enable_overrides();
    let x = builder.input("x", &[3, 4]);
    let lower = builder.slice(x, 0, 1..).unwrap();
    let pairs = builder.reshape(lower, &[0, -1, 2]).unwrap();
    let swapped = builder.transpose(pairs, &[2, 0, 1]).unwrap();
    let y = builder.pointwise(PointwiseMode::Neg, &[swapped]).unwrap();
    builder.set_strides(y, &[4, 2, 1]);
    builder.output("y", y);
    let plan = builtin().plan(&builder.build().unwrap(), &PlanOptions::default()).unwrap();
    assert_eq!(Vec::from_iter(plan.parts().iter().map(|part| part.nodes.clone())), [3..4; 1]);

    let run = |overrides: &[Override]| {
        let (items, mut out) = (std::array::from_fn::<_, 12, _>(|at| -(at as f32)), [0.0f32; 8]);
        let mut arguments = [Argument::input(x, &items), Argument::output(y, &mut out)];
        plan.execute_with_overrides(&mut arguments, overrides).map(|()| out)
    };
    let shape = |uid, dims: &[usize], strides: &[usize]| Override {
        uid,
        dims: dims.into(),
        strides: strides.into(),
    };
    assert_eq!(run(&[]).unwrap(), [4.0, 6.0, 8.0, 10.0, 5.0, 7.0, 9.0, 11.0]);
    let smaller = [shape(x, &[3, 2], &[3, 1]), shape(y, &[2, 2, 1], &[2, 1, 1])];
    assert_eq!(run(&smaller).unwrap()[..4], [3.0, 6.0, 4.0, 7.0]);
    assert_fails(run(&[shape(x, &[3, 3], &[3, 1])]), "cannot take the shape [0, -1, 2]");
}

#[test]
fn lengths_and_pages_out_of_range_are_errors() {
    let mut builder = GraphBuilder::new("paged", DataType::F32);
    let (q, k) = (builder.input("q", &[1, 1, 1, 1]), builder.input("cache", &[2, 1, 2, 1]));
    let [table, queries, keys] = [2, 1, 1].map(|len| builder.input("", &[1, len]));
    [table, queries, keys].into_iter().for_each(|uid| builder.set_data_type(uid, DataType::I32));
    let o = builder.result(DataType::F32, &[]);
    let [page_table_k, page_table_v, seq_len_q, seq_len_kv] =
        [table, table, queries, keys].map(Some);
    let op = schema::Sdpa {
        q,
        k,
        v: k,
        o,
        page_table_k,
        page_table_v,
        seq_len_q,
        seq_len_kv,
        ..Default::default()
    };
    builder.add(op).unwrap();
    builder.output("o", o);
    let plan = builtin().plan(&builder.build().unwrap(), &PlanOptions::default()).unwrap();
    let run = |pages: [i32; 2], counts: [i32; 2]| {
        let mut out = [0.0f32];
        plan.execute(&mut [
            Argument::input(q, &[0.0f32]),
            Argument::input(k, &[1.0f32, 2.0, 3.0, 5.0]),
            Argument::input(table, &pages),
            Argument::input(queries, &counts[..1]),
            Argument::input(keys, &counts[1..]),
            Argument::output(o, &mut out),
        ])
        .map(|()| out[0])
    };
    assert_eq!(run([1, 99], [1, 2]).unwrap(), 4.0);
    assert_fails(run([1, 99], [1, 3]), "a page is 99, not 0 to 1");
    assert_fails(run([1, 0], [1, 5]), "count of keys is 5, not 0 to 4");
    assert_fails(run([1, 0], [-1, 1]), "count of queries is -1, not 0 to 1");
}

#[test]
fn a_long_chain_with_a_constant_for_each_node_runs_as_one_part() {
    const PAIRS: usize = 5_000;
    let mut builder = GraphBuilder::new("chain", DataType::F32);
    let mut y = builder.input("x", &[4]);
    for factor in [2.0, 0.5].into_iter().cycle().take(2 * PAIRS + 1) {
        let factor = builder.constant(factor);
        y = builder.pointwise(PointwiseMode::Mul, &[y, factor]).unwrap();
    }
    builder.output("y", y);
    let plan = builtin().plan(&builder.build().unwrap(), &PlanOptions::default()).unwrap();
    let mut out = [0.0f32; 4];
    plan.execute(&mut [
        Argument::input(Uid(1), &[1.0f32, 2.0, 3.0, 4.0]),
        Argument::output(y, &mut out),
    ])
    .unwrap();
    assert_eq!((plan.parts().len(), out), (1, [2.0, 4.0, 6.0, 8.0]));
}
