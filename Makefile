ALLOCATOR := hvisor-verified-allocator
VEQ ?= cargo run --release --bin veq --
VERUS ?= verus

.PHONY: bench verify verieasy

# Times the three implementations of the allocator.
bench:
	cargo bench -p $(ALLOCATOR)

# Checks the allocator's postconditions with veq, and with Verus too where it is installed.
verify:
	$(VEQ) prove $(ALLOCATOR)/src/verified_proof.rs --timeout 30
	@if command -v "$(VERUS)" >/dev/null; then \
		"$(VERUS)" --crate-type=lib $(ALLOCATOR)/src/verified_proof.rs; \
	else \
		echo "note: Verus was not run, as '$(VERUS)' was not found. Set VERUS to its path."; \
	fi

# Checks that the rewrite behaves like the original under the specification's preconditions.
verieasy:
	$(VEQ) check
