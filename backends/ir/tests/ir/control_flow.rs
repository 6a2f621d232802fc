//! Loops and live values of random graphs, against their definitions.

use veq_ir::{BlockId, Function, SymbolRef, ValueId};

use crate::module;

/// The blocks that some path from `start` reaches without leaving `inside`.
fn reach(function: &Function, start: BlockId, inside: impl Fn(BlockId) -> bool) -> Vec<BlockId> {
    let (mut found, mut pending) = (Vec::new(), vec![start]);
    while let Some(block) = pending.pop() {
        if inside(block) && !found.contains(&block) {
            found.push(block);
            pending.extend(&function.blocks[block.index()].successors);
        }
    }
    found
}

#[test]
fn random_graphs() {
    let mut random = veq_mutation::Rng::with_seed(1);
    let (mut nested, mut irreducible) = (0, 0);
    for _ in 0..3000 {
        // Block `n` defines value `n` from the value of block `used[n]`.
        let count = 2 + random.usize(..9);
        let used: Vec<_> = (0..count).map(|_| random.usize(..count)).collect();
        let mut text = "define void @f() {\n".to_owned();
        for (n, used) in used.iter().enumerate() {
            let [a, b] = [(); 2].map(|()| 1 + random.usize(..count - 1));
            text += &format!("b{n}:\n%v{n} = freeze i1 %v{used}\n");
            text += &match random.usize(..5) {
                0 => "ret void\n".into(),
                1 | 2 => format!("br label %b{a}\n"),
                _ => format!("br i1 undef, label %b{a}, label %b{b}\n"),
            };
        }
        let module = module(&format!("{text}}}"));
        let function = module.function(SymbolRef(0)).unwrap();
        let flow = function.control_flow();
        assert_eq!(
            flow.order.len(),
            reach(function, BlockId(0), |_| true).len()
        );
        for (position, &block) in (0..).zip(&flow.order) {
            assert_eq!(flow.position[block.index()], position);
            for &next in &function.blocks[block.index()].successors {
                let own_loop =
                    flow.loop_of[next.index()].filter(|id| flow.loops[id.index()].header == next);
                let forward = flow.position[next.index()] > position;
                assert!(
                    forward || own_loop.is_some_and(|id| flow.contains(id, block)),
                    "{text}"
                );
            }
            let is_live = |&value: &u32| {
                let before_definition = reach(function, block, |other| other.0 != value);
                before_definition
                    .iter()
                    .any(|other| used[other.index()] == value as usize)
            };
            let live: Vec<_> = (0..count as u32).filter(is_live).map(ValueId).collect();
            assert_eq!(flow.live_in[block.index()], live, "{text}");
        }
        for cycle in &flow.loops {
            let blocks = &flow.order[cycle.blocks.start as usize..cycle.blocks.end as usize];
            assert_eq!(blocks[0], cycle.header);
            for &block in blocks {
                assert_eq!(
                    reach(function, block, |b| blocks.contains(&b)).len(),
                    blocks.len(),
                    "{text}"
                );
            }
            let mut entries = blocks[1..]
                .iter()
                .flat_map(|block| &flow.predecessors[block.index()]);
            assert_eq!(
                cycle.irreducible,
                entries.any(|from| !blocks.contains(from)),
                "{text}"
            );
            nested += usize::from(cycle.parent.is_some());
            irreducible += usize::from(cycle.irreducible);
        }
    }
    assert!(nested > 100 && irreducible > 100);
}

#[test]
fn a_phi_needs_its_input_at_the_end_of_the_predecessor() {
    let module = module(crate::reader::SAMPLE);
    let flow = module
        .function(module.lookup("control").unwrap())
        .unwrap()
        .control_flow();
    let live: Vec<Vec<u32>> = flow
        .live_in
        .iter()
        .map(|live| live.iter().map(|v| v.0).collect())
        .collect();
    assert_eq!(live, [vec![0], vec![0], vec![], vec![0, 3]]);
}
