//! The engine of Rust kernels, on the simulators.

use std::process::Command;

use dnn_host::{Argument, DataType, GraphBuilder, Host, PlanOptions, PointwiseMode, Uid, schema};
use offload::Device;

use crate::support::*;

/// Runs `dnn-host check` on the cases that `filters` name, none of which may be declined.
fn check(options: &str, filters: &[&str]) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dnn-host"));
    command.arg("check").args(options.split(' '));
    let output = command.args(filters.iter().flat_map(|text| ["--filter", text])).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && !text.contains("no engine"), "{text}");
}

#[test]
fn every_forward_operation_agrees_with_the_reference() {
    // The sums of 100,000 terms would take a simulator minutes.
    let prefixes = "pointwise/|broadcast/|chain/|matmul/|convolution/|norm/|reduction/|pooling/|\
                    attention/|overrides/|views/|gather/|softmax/|rope/|cache/|range/|empty/|\
                    extreme/layernorm|extreme/rmsnorm|extreme/reduction|extreme/max|\
                    extreme/attention, boolean|extreme/attention, causal|extreme/attention, masked";
    let filters = Vec::from_iter(prefixes.split('|').map(|prefix| format!("float/{prefix}")));
    check("--device sim64", &Vec::from_iter(filters.iter().map(String::as_str)));
}

#[test]
fn so_do_16_bit_types_with_matrix_instructions() {
    let products = ["half/matmul/", "half/convolution/bias", "half/convolution/2-D"];
    let attention = ["half/attention/", "bfloat16/extreme/attention, masked", "half/cache/"];
    check(
        "--device sim32",
        &[&products[..], &attention, &["half/views/", "bfloat16/norm/"]].concat(),
    );
}

#[test]
fn so_do_larger_tiles() {
    for size in ["medium", "large"] {
        let cases = ["/matmul/linear", "/convolution/groups"];
        check(&format!("--device sim32 --knob tune.tile={size}"), &cases);
    }
}

#[test]
fn a_layer_is_one_launch_and_a_bad_index_is_an_error() {
    let mut builder = GraphBuilder::new("layer", DataType::F32);
    let (table, ids) = (builder.input("table", &[2, 2]), builder.input("ids", &[1]));
    builder.set_data_type(ids, DataType::I32);
    let x = builder.gather(table, ids, 0).unwrap();
    let y = builder.linear(x, table).unwrap();
    let y = builder.pointwise(PointwiseMode::Add, &[y, x]).unwrap();
    let y = builder.pointwise(PointwiseMode::Relu, &[y]).unwrap();
    builder.output("y", y);

    let queue = Device::open("sim32").unwrap().queue().unwrap();
    let session = Host::new().session(&queue);
    let plan = session.plan(&builder.build().unwrap(), &PlanOptions::default()).unwrap();
    assert_eq!(plan.parts().len(), 2);
    let run = |id: i32| {
        let (items, id) = (queue.upload(&[1.0f32, -2.0, 3.0, 4.0])?, queue.upload(&[id])?);
        let mut out = queue.alloc::<f32>(2)?;
        plan.execute(&mut [
            Argument::input(table, &items),
            Argument::input(ids, &id),
            Argument::output(y, &mut out),
        ])?;
        Ok::<_, dnn_host::Error>(queue.download(&out)?)
    };
    assert_eq!(run(1).unwrap(), [0.0, 29.0]);
    for id in [2, -1] {
        assert_fails(run(id), "an index points past the end of its array");
    }
}

#[test]
fn rows_too_long_for_registers_agree_with_the_cpu() {
    const DIMS: [usize; 2] = [2, 9001];
    let mut builder = GraphBuilder::new("rows", DataType::F32);
    let (x, gain) = (builder.input("x", &DIMS), builder.input("gain", &DIMS[1..]));
    let y = builder.layernorm(x, gain, gain, 1e-5).unwrap();
    let y = builder.softmax(y).unwrap();
    builder.output("y", y);
    let (graph, mut random) = (builder.build().unwrap(), fastrand::Rng::with_seed(1));
    let items = Vec::from_iter((0..DIMS[0] * DIMS[1]).map(|_| 1.0 + random.f32()));

    let [expected, found] = ["cpu", "sim64"].map(|device| {
        let queue = Device::open(device).unwrap().queue().unwrap();
        let plan = Host::new().session(&queue).plan(&graph, &PlanOptions::default()).unwrap();
        let (items, mut out) =
            (queue.upload(&items).unwrap(), queue.alloc::<f32>(items.len()).unwrap());
        let inputs = [x, gain].map(|uid| Argument::input(uid, &items));
        let mut arguments =
            Vec::from_iter(inputs.into_iter().chain([Argument::output(y, &mut out)]));
        plan.execute(&mut arguments).unwrap();
        queue.download(&out).unwrap()
    });
    assert!(
        expected.iter().zip(found).all(|(expected, found)| (found / expected - 1.0).abs() < 1e-5)
    );
}

/// On the CPU and a simulator, the output of attention whose queries and keys are all 0, so that it
/// averages the values that it sees. `complete` is given two tensors of `dims` that hold `integers`.
fn averages(
    integers: [&[i32]; 2],
    dims: &[usize],
    complete: impl FnOnce(&mut schema::Sdpa, [Option<Uid>; 2]),
) -> [Result<Vec<f32>, dnn_host::Error>; 2] {
    let mut builder = GraphBuilder::new("averages", DataType::F32);
    let [q, k, v] = [1, 3, 3].map(|len| builder.input("", &[2, 1, len, 1]));
    let uids = integers.map(|_| builder.input("", dims));
    uids.iter().for_each(|&uid| builder.set_data_type(uid, DataType::I32));
    let o = builder.result(DataType::F32, &[]);
    let mut op = schema::Sdpa { q, k, v, o, ..Default::default() };
    complete(&mut op, uids.map(Some));
    builder.add(op).unwrap();
    builder.output("o", o);
    let graph = builder.build().unwrap();

    ["cpu", "sim32"].map(|device| {
        let queue = Device::open(device)?.queue()?;
        let plan = Host::new().session(&queue).plan(&graph, &PlanOptions::default())?;
        let (zeros, values, mut out) = (
            queue.upload(&[0.0f32; 6])?,
            queue.upload(&[1.0f32, 3.0, 8.0, 10.0, 20.0, 30.0])?,
            queue.alloc::<f32>(2)?,
        );
        let lists: Vec<_> =
            integers.iter().map(|list| queue.upload(list)).collect::<Result<_, _>>()?;
        let mut arguments = vec![
            Argument::input(q, &zeros),
            Argument::input(k, &zeros),
            Argument::input(v, &values),
            Argument::output(o, &mut out),
        ];
        arguments.extend(uids.iter().zip(&lists).map(|(&uid, list)| Argument::input(uid, list)));
        plan.execute(&mut arguments)?;
        Ok(queue.download(&out)?)
    })
}

#[test]
fn one_more_length_than_batches_makes_running_totals() {
    let run =
        |keys| averages([&[0, 1, 2], keys], &[3], |op, uids| [op.seq_len_q, op.seq_len_kv] = uids);
    assert_eq!(run(&[0, 2, 3]).map(Result::unwrap), [[2.0, 10.0]; 2]);
    for (keys, cause) in [
        (&[1, 2, 3], "start at 1, not 0"),
        (&[0, 2, 1], "count of keys is -1, not 0 to 3"),
        (&[0, 1, 5], "count of keys is 4, not 0 to 3"),
    ] {
        let [cpu, simt] = run(keys);
        assert_fails(cpu, cause);
        assert_fails(simt, "an index points past the end of its array");
    }
}

#[test]
fn pages_without_lengths_are_read_up_to_the_longest_sequence() {
    let run = |pages, most| {
        averages([pages, pages], &[2, 2], |op, uids| {
            ([op.page_table_k, op.page_table_v], op.max_seq_len_kv) = (uids, most);
        })
    };
    let assert_near = |outcomes: [Result<Vec<f32>, _>; 2], expected: [f32; 2]| {
        for found in outcomes.map(Result::unwrap) {
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
        }
    };
    assert_near(run(&[0, 1, 1, 1], None), [12.0, 20.0]);
    assert_near(run(&[0, 1, 1, 0], Some(4)), [5.5, 15.25]);
    assert_near(run(&[1, 7, 0, 7], Some(2)), [15.0, 2.0]);
    let [cpu, simt] = run(&[1, 7, 0, 7], None);
    assert_fails(cpu, "a page is 7, not 0 to 1");
    assert_fails(simt, "an index points past the end of its array");
}
