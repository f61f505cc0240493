//! cudarc's streams and slices, with both libraries on one mock driver.

use crate::behaviour::assert_fails;
use cudarc::driver::CudaContext;
use mock_driver::Machine;
use offload::{Device, Error, Queue, Result};

#[test]
fn work_is_ordered_against_cudarcs_own_on_any_stream() {
    Machine::default().run(|| -> Result<()> {
        let context = CudaContext::new(0).unwrap();
        let theirs = context.new_stream().unwrap();
        let ours =
            [context.new_stream().unwrap(), context.default_stream(), context.per_thread_stream()];
        for stream in ours {
            let queue = Queue::from_cudarc(&stream)?;
            drop(stream);
            let zeros = theirs.alloc_zeros::<u32>(2).unwrap();
            let mut items = theirs.alloc_zeros::<u32>(4).unwrap();
            queue.with_cudarc(|scope| queue.fill(scope.slice_mut(&mut items)?, 7))?;
            let mut back = items.slice_mut(2..);
            queue.with_cudarc(|scope| {
                queue.copy(scope.slice(&zeros)?, scope.slice_mut(&mut back)?)
            })?;

            let mut found = [9; 4];
            theirs.memcpy_dtoh(&items, &mut found).and_then(|()| theirs.synchronize()).unwrap();
            assert_eq!(found, [7, 7, 0, 0]);
        }
        Ok(())
    });
}

#[test]
fn another_gpus_slice_and_another_kind_of_queue_are_refused() {
    Machine::new("devices=2", "").run(|| -> Result<()> {
        let [first, second] = [0, 1].map(|gpu| CudaContext::new(gpu).unwrap().default_stream());
        let items = second.alloc_zeros::<u32>(4).unwrap();
        let read = |queue: Queue| queue.with_cudarc(|scope| queue.download(scope.slice(&items)?));
        assert_fails!(read(Queue::from_cudarc(&first)?), Error::ForeignDevice { .. });
        assert_fails!(read(Device::open("cuda:1")?.queue()?), Error::Unsupported { .. });
        assert_eq!(read(Queue::from_cudarc(&second)?)?, [0; 4]);
        Ok(())
    });
}
