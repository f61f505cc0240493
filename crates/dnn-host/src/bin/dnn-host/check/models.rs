//! Cases for what transformers need: views, gather, softmax, RoPE, and attention over a cache.

use dnn_host::{Attention, DataType, Diagonal, Pointwise, PointwiseMode, schema};

use super::cases::Layout::{Packed, Scattered};
use super::cases::{Cases, DECLARED_BATCH, Result};

pub(super) fn all(cases: &mut Cases) -> Result<()> {
    [views, gather, rows, attention].iter().try_for_each(|group| group(cases))
}

fn views(cases: &mut Cases) -> Result<()> {
    cases.add("views/linear layer", &[Packed], |case| {
        let (x, weight) = (case.any(&[3, 8]), case.any(&[8, 8]));
        case.builder.linear(x, weight)
    })?;
    cases.add("views/unaligned slices", &[Packed, Scattered], |case| {
        let x = case.any(&[5, 11]);
        let (a, b) = (case.builder.slice(x, 1, 1..6)?, case.result(&[]));
        case.builder.add(schema::Slice { x, y: b, axis: 1, start: 3, end: None, step: 3 })?;
        case.builder.matmul(a, b)
    })?;
    cases.add("views/reshape that copies, as the output", &[Packed], |case| {
        let x = case.any(&[2, 3, 4]);
        let swapped = case.builder.transpose(x, &[2, 0, 1])?;
        case.builder.reshape(swapped, &[-1, 3, 2])
    })?;
    cases.add("views/heads of one projection, at a smaller batch", &[Packed], |case| {
        case.builder.enable_overrides();
        let (x, weight) = (case.any(&[DECLARED_BATCH, 5, 8]), case.any(&[48, 8]));
        let projected = case.builder.linear(x, weight)?;
        let [q, k, v] = [0, 16, 32].map(|start| {
            let part = case.builder.slice(projected, 2, start..start + 16)?;
            let heads = case.builder.reshape(part, &[0, 0, 2, 8])?;
            case.builder.transpose(heads, &[0, 2, 1, 3])
        });
        let attended = case.builder.attention(q?, k?, v?, Attention::default())?;
        let tokens = case.builder.transpose(attended, &[0, 2, 1, 3])?;
        case.builder.reshape(tokens, &[0, 0, -1])
    })?;
    cases.add("matmul/batches shared in runs", &[Packed, Scattered], |case| {
        let (a, b) = (case.any(&[4, 2, 3, 5]), case.any(&[2, 6, 5, 2]));
        case.builder.matmul(a, b)
    })
}

fn gather(cases: &mut Cases) -> Result<()> {
    for (axis, index_type) in [(0, DataType::I32), (1, DataType::I64), (2, DataType::I32)] {
        cases.add(
            &format!("gather/axis {axis} by {index_type}"),
            &[Packed, Scattered],
            |case| {
                let (x, indices) =
                    (case.any(&[5, 5, 5]), case.typed("4,0,2,2,1,3", index_type, &[2, 3]));
                case.builder.gather(x, indices, axis)
            },
        )?;
    }
    cases.add("gather/positions", &[Packed], |case| {
        let (table, ids) = (case.any(&[9, 4]), case.typed("0", DataType::I32, &[2, 6]));
        let mut index = Pointwise::from(PointwiseMode::Index);
        index.axis = Some(1);
        let positions = case.apply(index, &[ids])?;
        case.builder.set_data_type(positions, DataType::I32);
        case.builder.gather(table, positions, 0)
    })
}

fn rows(cases: &mut Cases) -> Result<()> {
    for (kind, stats_use_log2) in [("any", false), ("mask", true), ("-inf", false)] {
        cases.add(&format!("softmax/{kind}"), &[Packed, Scattered], |case| {
            let (x, y, stats) =
                (case.input(kind, &[2, 3, 37]), case.result(&[]), case.statistics());
            case.builder.add(schema::Softmax { x, y, stats: Some(stats), stats_use_log2 })?;
            case.output(stats);
            Ok(y)
        })?;
    }
    for (name, len, start) in
        [("whole", 8, None), ("last part", 4, None), ("middle part", 4, Some(1))]
    {
        cases.add(&format!("rope/{name}"), &[Packed, Scattered], |case| {
            let (x, freqs) =
                (case.any(&[2, 3, 5, 8]), case.typed("angle", DataType::F32, &[5, len]));
            let y = case.result(&[]);
            case.builder.add(schema::Rope { x, freqs, y, output_scale: 0.5, len, start })?;
            Ok(y)
        })?;
    }
    Ok(())
}

fn attention(cases: &mut Cases) -> Result<()> {
    let mut decoding = Attention::causal();
    decoding.diagonal = Diagonal::BottomRight;
    // The last key of each batch or page lies past every length, and is NaN.
    for (name, batches, tables, options) in [
        ("lengths", 2, [false, false], Attention::default()),
        ("lengths, from the bottom right", 2, [false, false], decoding),
        ("paged", 2, [true, true], decoding),
        ("paged keys alone", 2, [true, false], Attention::default()),
        ("paged, with queries end to end", 1, [true, true], decoding),
    ] {
        cases.add(&format!("cache/{name}"), &[Packed, Scattered], |case| {
            let q = case.any(&[batches, 4, 6, 8]);
            let [k, v] = tables.map(|is_paged| match is_paged {
                true => case.any(&[5, 2, 3, 8]),
                false => case.input("NaN in the last row", &[2, 2, 8, 8]),
            });
            let [page_table_k, page_table_v] =
                [("3,0,4,1,-1,-1", tables[0]), ("1,2,0,4,9,9", tables[1])].map(
                    |(pages, is_paged)| {
                        is_paged.then(|| case.typed(pages, DataType::I32, &[2, 1, 3, 1]))
                    },
                );
            let [seq_len_q, seq_len_kv] = ["2,3", "7,2"].map(|lengths| {
                let uid = case.builder.input(lengths, &[2, 1, 1, 1]);
                case.builder.set_data_type(uid, DataType::I32);
                Some(uid)
            });
            let (o, [stats, max, sum_exp]) =
                (case.result(&[]), [(); 3].map(|()| Some(case.statistics())));
            let op = schema::Sdpa {
                q,
                k,
                v,
                o,
                seq_len_q,
                seq_len_kv,
                page_table_k,
                page_table_v,
                stats,
                max,
                sum_exp,
                ..Default::default()
            };
            case.builder.add(op.with_options(options))?;
            [stats, max, sum_exp].into_iter().flatten().for_each(|uid| case.output(uid));
            Ok(o)
        })?;
    }
    cases.add("cache/running totals of lengths", &[Packed, Scattered], |case| {
        let (q, o) = (case.any(&[3, 4, 6, 8]), case.result(&[]));
        let [k, v] = [(); 2].map(|()| case.input("NaN in the last row", &[3, 2, 8, 8]));
        let [seq_len_q, seq_len_kv] =
            ["0,2,2,8", "0,7,9,13"].map(|totals| Some(case.typed(totals, DataType::I32, &[4])));
        let op = schema::Sdpa { q, k, v, o, seq_len_q, seq_len_kv, ..Default::default() };
        case.builder.add(op.with_options(decoding)).map(|()| o)
    })?;
    cases.add("cache/paged, without lengths", &[Packed, Scattered], |case| {
        let (q, o) = (case.any(&[2, 4, 6, 8]), case.result(&[]));
        let [k, v] = [(); 2].map(|()| case.any(&[5, 2, 3, 8]));
        let [page_table_k, page_table_v] = ["3,0,4,-1,1,2,2,-1", "1,2,0,9,4,3,0,9"]
            .map(|pages| Some(case.typed(pages, DataType::I32, &[2, 4])));
        let max_seq_len_kv = Some(7);
        let op = schema::Sdpa {
            q,
            k,
            v,
            o,
            page_table_k,
            page_table_v,
            max_seq_len_kv,
            ..Default::default()
        };
        case.builder.add(op.with_options(decoding)).map(|()| o)
    })?;
    cases.add("attention/scale in a buffer", &[Packed], |case| {
        let ([q, k, v], o) = ([(); 3].map(|()| case.any(&[1, 2, 3, 8])), case.result(&[]));
        let scale = Some(case.input("positive", &[1, 1, 1, 1]));
        case.builder.add(schema::Sdpa { q, k, v, o, scale, ..Default::default() }).map(|()| o)
    })
}
