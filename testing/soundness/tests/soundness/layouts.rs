//! A kernel and its caller that were compiled with different types.

use crate::{build, kernel_crate};
use mock_driver::Machine;
use prim::offload::Device;

kernel_crate!(doubling {
    type Real = f32;
    type Count = u32;

    prim_kernels::plain! {
        pub(crate) struct Sample { value: Real, count: Count }
    }

    #[derive(Clone, Copy)]
    pub(crate) struct Double;

    impl prim_kernels::Map for Double {
        type Input = Sample;
        type Output = Real;

        fn map(self, sample: Sample, _: usize) -> Real {
            sample.value * sample.count as Real
        }
    }

    prim_kernels::instances! { transform user_double: Double; }
});

#[test]
fn a_pack_of_other_types_is_refused_as_it_loads() {
    Machine::default().run(|| -> prim::Result<()> {
        let queue = Device::open("cuda:0")?.queue()?;
        let (input, mut output) = (queue.alloc::<doubling::Sample>(9)?, queue.alloc::<f32>(9)?);
        let mut run_with = |source: &str| {
            let pack = build(source).unwrap();
            std::fs::write(mock_driver::folder().join("soundness-sm_90.pack"), pack.as_bytes())
                .unwrap();
            prim::transform(&queue, &input, &mut output, doubling::Double)
        };
        let source = doubling::SOURCE;
        for other in
            [source.replace("f32", "f64").replace("u32", "u64"), source.replace("u32", "i32")]
        {
            let result = run_with(&other);
            assert!(matches!(result, Err(prim::Error::LayoutsDiffer { .. })), "{result:?}");
        }
        run_with(source)
    });
}
