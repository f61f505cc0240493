//! Float functions and 16-bit floats in closures. On a GPU these are not the host's own code.

use crate::on_each_device;
use prim::{bf16, f16, op};

fn of_f32(x: f32) -> [f32; 12] {
    let size = x.abs();
    [
        x.exp(),
        size.ln(),
        size.sqrt(),
        size.powf(x),
        x.tanh(),
        x.sin(),
        x.cos(),
        x.atan2(2.0),
        x.exp_m1(),
        size.log2(),
        x.floor(),
        x.round(),
    ]
}

fn of_f64(x: f64) -> [f64; 12] {
    let size = x.abs();
    [
        x.exp(),
        size.ln(),
        size.sqrt(),
        size.powf(x),
        x.tanh(),
        x.sin(),
        x.cos(),
        x.atan2(2.0),
        x.exp_m1(),
        size.log2(),
        x.floor(),
        x.round(),
    ]
}

#[test]
fn float_functions_are_within_four_ulp_of_the_hosts() {
    on_each_device(|queue| {
        let mut random = fastrand::Rng::with_seed(1);
        let wide = Vec::from_iter((0..2000).map(|_| (random.f64() - 0.5) * 40.0));
        let narrow = Vec::from_iter(wide.iter().map(|&x| x as f32));

        let (input, mut output) = (queue.upload(&narrow)?, queue.alloc(narrow.len())?);
        prim::transform(queue, &input, &mut output, op!(|x: f32| -> [f32; 12] { of_f32(x) }))?;
        for (x, results) in narrow.into_iter().zip(queue.download(&output)?) {
            let mut pairs = results.into_iter().zip(of_f32(x));
            assert!(pairs.all(|(a, b)| a.to_bits().abs_diff(b.to_bits()) <= 4), "{x}: {results:?}");
        }
        let (input, mut output) = (queue.upload(&wide)?, queue.alloc(wide.len())?);
        prim::transform(queue, &input, &mut output, op!(|x: f64| -> [f64; 12] { of_f64(x) }))?;
        for (x, results) in wide.into_iter().zip(queue.download(&output)?) {
            let mut pairs = results.into_iter().zip(of_f64(x));
            assert!(pairs.all(|(a, b)| a.to_bits().abs_diff(b.to_bits()) <= 4), "{x}: {results:?}");
        }
        Ok(())
    });
}

fn mix(a: f16, b: bf16) -> bf16 {
    let scaled = (a * f16::from_f32(1.5) - f16::ONE).max(f16::MIN);
    if scaled < f16::EPSILON { -b } else { bf16::from_f32(scaled.to_f32()) + b }
}

#[test]
fn sixteen_bit_floats_give_the_hosts_bits() {
    on_each_device(|queue| {
        let a = Vec::from_iter((0..0x7c00).step_by(7).map(f16::from_bits));
        let b = Vec::from_iter(a.iter().map(|a| bf16::from_f32(3.0 - a.to_f32())));
        let (left, right) = (queue.upload(&a)?, queue.upload(&b)?);
        let mut mixed = queue.alloc(a.len())?;
        prim::zip(queue, &left, &right, &mut mixed, op!(|a: f16, b: bf16| -> bf16 { mix(a, b) }))?;
        assert_eq!(
            queue.download(&mixed)?,
            Vec::from_iter(a.iter().zip(b).map(|(&a, b)| mix(a, b)))
        );

        let ones = prim::map(&left, op!(|a: f16| -> f16 { f16::ONE.copysign(a) }));
        assert_eq!(prim::reduce(queue, ones, prim::WideSum)?.get()?, a.len() as f64);
        Ok(())
    });
}
