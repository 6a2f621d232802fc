//! The parsed form of written IR.

use veq_ir::{
    BinaryOp, BlockId, Callee, ConstantKind, Error, Function, Initializer, Module, Op, Operand,
    Relocation, ScaledIndex, SymbolKind, SymbolRef, ValueId,
};

use crate::{VARIANTS, compile, module, program};

pub const SAMPLE: &str = include_str!("sample.ll");

/// Parses every symbol, and returns the errors and the unsupported instructions.
pub fn read_all(module: &Module) -> Vec<String> {
    let mut failures = Vec::new();
    for (reference, symbol) in (0..).map(SymbolRef).zip(module.symbols()) {
        let result = match symbol.kind {
            SymbolKind::Function if symbol.defined => module.function(reference).map(|function| {
                function.control_flow();
                for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
                    instruction
                        .op
                        .for_each_operand(|operand| _ = function.type_of(operand).store_size());
                    if let Op::Unsupported(text) = &instruction.op {
                        failures.push(text.to_string());
                    }
                }
            }),
            SymbolKind::Function => module.signature(reference).map(drop),
            SymbolKind::Global => module.global(reference).map(drop),
            SymbolKind::Alias | SymbolKind::Resolver => Ok(()),
        };
        failures.extend(result.err().map(|error| error.to_string()));
    }
    failures
}

fn function<'m>(module: &'m Module, name: &str) -> &'m Function {
    module.function(module.lookup(name).unwrap()).unwrap()
}

fn ops(function: &Function) -> Vec<&Op> {
    function
        .blocks
        .iter()
        .flat_map(|block| &block.instructions)
        .map(|i| &i.op)
        .collect()
}

#[test]
fn only_the_unknown_instruction_is_unsupported() {
    for text in [
        SAMPLE.to_owned(),
        format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n")),
    ] {
        assert_eq!(read_all(&module(&text)), ["novel i8 %x, label %next"]);
    }
    let module = module(SAMPLE);
    assert_eq!(
        function(&module, "unknown").blocks[0].successors,
        [BlockId(1)]
    );
}

#[test]
fn memory_operations() {
    let module = module(SAMPLE);
    let function = function(&module, "memory");
    let (pointer, facts) = &function.signature.parameters[0];
    assert_eq!(
        (pointer.size, facts.sret, facts.align, facts.dereferenceable),
        (8, Some(64), Some(16), 64)
    );
    let ops = ops(function);
    assert!(matches!(
        ops[0],
        Op::Alloca {
            size: 12,
            count: None,
            align: 4
        }
    ));
    let Op::Offset {
        flags,
        offset,
        indices,
        ..
    } = ops[1]
    else {
        panic!()
    };
    let index = Operand::Value(ValueId(1));
    assert!(flags.inbounds && flags.nusw && flags.nuw);
    assert_eq!(
        (*offset, &**indices),
        (-64 + 32 + 2, &[ScaledIndex { index, scale: 4 }][..])
    );
    let Op::Load { access, facts, .. } = ops[2] else {
        panic!()
    };
    assert!(access.volatile && !access.atomic && facts.noundef);
    assert_eq!(
        (access.align, &*facts.ranges),
        (2, &[(0xffff, 2), (5, 9)][..])
    );
    assert!(matches!(ops[3], Op::Store { access, .. } if access.atomic));
    assert!(matches!(ops[4], Op::CompareExchange { weak: true, .. }));
    assert_eq!(function.values[5].member(1).unwrap().0, 4);
}

#[test]
fn calls_and_branches() {
    let module = module(SAMPLE);
    let function = function(&module, "control");
    let ops = ops(function);
    let Op::Invoke {
        call,
        normal: BlockId(1),
        unwind: BlockId(2),
    } = ops[0]
    else {
        panic!()
    };
    assert_eq!(
        call.callee,
        Callee::Direct(module.lookup("café au lait").unwrap())
    );
    assert!(call.attributes.cold && !call.attributes.noreturn && call.return_facts.noundef);
    assert_eq!(*call.return_facts.ranges, [(0, 3)]);
    assert_eq!(call.arguments[0].facts.byval, Some(3));
    assert_eq!(function.blocks[1].phis[0].incoming[0].0, BlockId(0));
    assert!(
        matches!(ops[1], Op::Binary { op: BinaryOp::Or, flags, .. } if flags.disjoint && !flags.nuw)
    );
    assert!(
        matches!(ops[2], Op::Switch { cases, .. } if **cases == [(255, BlockId(1)), (1, BlockId(3))])
    );
    assert_eq!(function.blocks[1].successors, [BlockId(3), BlockId(1)]);
    assert!(matches!(
        ops[3],
        Op::LandingPad {
            cleanup: true,
            catches: true,
            filters: false
        }
    ));
    assert!(matches!(ops[5], Op::Call(call) if matches!(call.callee, Callee::Assembly { .. })));
    assert!(matches!(ops[6], Op::Call(call) if &*call.bundles[0].0 == "nonnull"));
}

#[test]
fn vectors() {
    let module = module(SAMPLE);
    let function = function(&module, "vectors");
    assert!(matches!(ops(function)[0], Op::Shuffle { mask, .. } if **mask == [Some(5), None]));
    let widths: Vec<_> = function
        .values
        .iter()
        .map(|ty| ty.bits().unwrap())
        .collect();
    assert_eq!(widths, [32, 16, 2, 2, 8, 32]);
}

#[test]
fn scalar_constants() {
    let bits = ConstantKind::Bits;
    for (text, expected) in [
        ("i1 true", bits(1)),
        ("i24 -2", bits(0xff_fffe)),
        (
            "i128 -170141183460469231731687303715884105728",
            bits(1 << 127),
        ),
        (
            "i130 -18446744073709551616",
            ConstantKind::WideBits([0, u64::MAX, 3].into()),
        ),
        ("float -1.500000e+00", bits((-1.5f32).to_bits().into())),
        ("float 0x3FB99999A0000000", bits(0.1f32.to_bits().into())),
        ("float 0xFFF0000020000000", bits(0xff80_0001)),
        ("double 0x7FF8000000000001", bits(0x7ff8_0000_0000_0001)),
        ("half 0xH3C00", bits(0x3c00)),
        (
            "fp128 0xL00000000000000013FFF000000000000",
            bits(0x3fff << 112 | 1),
        ),
        (
            "ptr getelementptr (i8, ptr inttoptr (i64 8 to ptr), i64 -1)",
            bits(7),
        ),
    ] {
        let module = module(&format!("define void @f() {{\nret {text}\n}}"));
        assert_eq!(function(&module, "f").constants[0].kind, expected, "{text}");
    }
}

#[test]
fn globals_are_flattened() {
    let module = module(SAMPLE);
    let global = |name| module.global(module.lookup(name).unwrap()).unwrap();
    let mut bytes = vec![0; 24];
    bytes[0] = 7;
    bytes[16..19].copy_from_slice(b"\\\"\n");
    let relocation = Relocation {
        offset: 8,
        target: module.lookup("local").unwrap(),
        addend: 2,
    };
    let expected = Initializer {
        bytes,
        undefined: vec![1..8, 19..24],
        relocations: vec![relocation],
        expressions: vec![],
    };
    assert_eq!(global("data").initializer, Some(expected));
    assert!(global("data").constant && global("data").align == 32);
    assert!(global("local").thread_local && !global("local").constant);
    assert_eq!(global("outer").initializer, None);
    assert_eq!(
        global("relative")
            .initializer
            .as_ref()
            .unwrap()
            .expressions
            .len(),
        1
    );
}

#[test]
fn positions_follow_inlining_outward() {
    let module = module(SAMPLE);
    let debug = function(&module, "memory").blocks[0].instructions[2]
        .debug
        .unwrap();
    let positions = module.positions(debug);
    let places: Vec<_> = positions
        .iter()
        .map(|p| (p.file.to_str().unwrap(), p.line, p.column))
        .collect();
    assert_eq!(places, [("é.rs", 3, 4), ("é.rs", 9, 0)]);

    let program = program(&compile(
        "#[no_mangle] pub fn f(x: u8) -> u8 {\n x ^ 1 }",
        VARIANTS[1],
    ));
    let id = program.lookup("f").unwrap();
    let debug = program.function(id).unwrap().blocks[0].instructions[0]
        .debug
        .unwrap();
    let position = &program.positions(id, debug)[0];
    assert_eq!(
        (position.file.to_str(), position.line),
        (Some("side.rs"), 2)
    );
}

#[test]
fn errors_name_the_place() {
    let error = Module::from_text("a.ll", "\ndefine void @f() {\nret void".into()).unwrap_err();
    assert_eq!(error.to_string(), "a.ll:2: the function has no end");
    let failures = read_all(&module(
        "\n\n@g = global i8 [i8 1]\n@big = global [999999999999 x i8] undef",
    ));
    let expected = [
        "test.ll:3: expected a constant of the given type, found `[`",
        "test.ll:4: larger than 268435456 bytes",
    ];
    assert_eq!(failures, expected);
    assert!(matches!(
        Module::open("no such file"),
        Err(Error::Read { .. })
    ));
}
