"""Writes a pair of files with any number of small functions, each rewritten to an equivalent."""

import random
from pathlib import Path

MANIFEST = '[package]\nname = "workload"\nedition = "2024"\n\n[lib]\npath = "{}"\n\n[workspace]\n'
# Each is (signature, old body, new body), with K for a constant.
REWRITES = [
    ("(x: u32, y: u32) -> u32", "x / 8 ^ y.wrapping_add(K)", "x >> 3 ^ y.wrapping_add(K)"),
    ("(x: u16) -> Option<u16>", "x.checked_sub(K)", "if x < K { None } else { Some(x - K) }"),
    ("(a: [u16; 4]) -> bool", "a.contains(&K)", "a.iter().any(|&x| x == K)"),
    ("(x: u64) -> u64", "x.max(K)", "if x < K { K } else { x }"),
    ("(x: i32) -> i32", "x.rotate_left(3) ^ K", "x.rotate_left(3) ^ K"),
]
EDITED, BEFORE, AFTER = "edited", "{ x / 2 }", "{ x >> 1 }"


def sides(count: int, seed: int) -> list[str]:
    """The old side and the new. Their last function is for `edit`."""
    generator = random.Random(seed)
    chosen = [(generator.choice(REWRITES), str(generator.randrange(2, 60000))) for _ in range(count)]
    return [
        "".join(
            f"pub fn f{index}{rewrite[0]} {{ {rewrite[side].replace('K', constant)} }}\n"
            for index, (rewrite, constant) in enumerate(chosen)
        )
        + f"pub fn {EDITED}(x: u8) -> u8 {BEFORE}\n"
        for side in (1, 2)
    ]


def harnesses(count: int, seed: int) -> str:
    """Functions, each with a Kani harness. The last is for `edit`."""
    generator = random.Random(seed)
    bodies = [(f"f{index}", f"{{ x % {generator.randrange(2, 128)} }}") for index in range(count)]
    return "".join(
        f"pub fn {name}(x: u8) -> u8 {body}\n"
        f"#[cfg(kani)] #[kani::proof] fn check_{name}() {{ assert!({name}(kani::any()) < 128); }}\n"
        for name, body in [*bodies, (EDITED, BEFORE)]
    )


def write_crate(folder: Path, file: str, text: str) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "Cargo.toml").write_text(MANIFEST.format(file))
    (folder / file).write_text(text)
    return folder / file


def edit(file: Path) -> None:
    file.write_text(file.read_text().replace(BEFORE, AFTER))
