//! The three implementations on a `BitAlloc1M`. Each workload leaves the tree as it found it.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};

const CAP: usize = 1 << 20;

macro_rules! workloads {
    ($implementation:ident) => {
        fn $implementation(criterion: &mut Criterion) {
            use hvisor_verified_allocator::$implementation::*;

            // The lower half is taken, and a fragmented stretch lies before the free frames.
            let mut words = vec![0; CAP / 16];
            words[CAP / 32..].fill(u16::MAX);
            words[CAP / 32..][..64].fill(0x0f0f);
            let mut tree = BitAlloc1M::verieasy_new(words.try_into().unwrap());

            let mut measure = |name: &str, workload: fn(&mut BitAlloc1M)| {
                let id = BenchmarkId::new(name, stringify!($implementation));
                criterion.bench_with_input(id, &(), |bencher, ()| {
                    bencher.iter(|| workload(black_box(&mut tree)));
                });
            };
            measure("next", |tree| {
                black_box(tree.next(black_box(1)));
            });
            measure("alloc_dealloc", |tree| {
                let frame = tree.alloc().unwrap();
                tree.dealloc(black_box(frame));
            });
            measure("insert_remove", |tree| {
                tree.insert(black_box(1000..101_000));
                tree.remove(black_box(1000..101_000));
            });
            measure("alloc_contiguous", |tree| {
                let base = tree.alloc_contiguous(black_box(512), black_box(2)).unwrap();
                tree.insert(base..base + 512);
            });
        }
    };
}

workloads!(original);
workloads!(verified_impl);
workloads!(optimized);

criterion_group!(benches, original, verified_impl, optimized);
criterion_main!(benches);
