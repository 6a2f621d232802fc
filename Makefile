ALLOCATOR := hvisor-verified-allocator
VERUS ?= verus

.PHONY: bench verify verieasy

# Times the three implementations of the allocator.
bench:
	cargo bench -p $(ALLOCATOR)

# Runs Verus on the allocator's specification.
verify:
	@command -v "$(VERUS)" >/dev/null || { \
		echo "error: '$(VERUS)' was not found. Install Verus from https://github.com/verus-lang/verus, or set VERUS to its path." >&2; \
		exit 1; }
	"$(VERUS)" --crate-type=lib $(ALLOCATOR)/src/verified_proof.rs

# Checks that the rewrite behaves like the original under the specification's preconditions.
verieasy:
	cargo run --release -p veq -- check $(ALLOCATOR)/src/original.rs $(ALLOCATOR)/src/verified_impl.rs -p $(ALLOCATOR)/src/verified_proof.rs
