# Copy this to .github/workflows/veq.yml. It checks every [[pair]] in workflow.toml.
# Set the repository variables VEQ_GIT and VEQ_REV to veq's git URL and the commit to use.
name: veq

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      # Verdicts and acceptances hold for one toolchain, so pin it.
      RUSTUP_TOOLCHAIN: "1.95.0"
    steps:
      # `veq check --base main` needs the history.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - id: binary
        uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/veq
          key: veq-binary-${{ runner.os }}-${{ vars.VEQ_REV }}
      - if: steps.binary.outputs.cache-hit != 'true'
        run: cargo install --locked --git "$VEQ_GIT" --rev "$VEQ_REV" veq
        env:
          VEQ_GIT: ${{ vars.VEQ_GIT }}
          VEQ_REV: ${{ vars.VEQ_REV }}
      - if: steps.binary.outputs.cache-hit != 'true'
        uses: actions/cache/save@v4
        with:
          path: ~/.cargo/bin/veq
          key: ${{ steps.binary.outputs.cache-primary-key }}

      - id: verdicts
        uses: actions/cache/restore@v4
        with:
          path: verdicts.veq
          key: veq-verdicts-${{ env.SHARD }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: veq-verdicts-${{ env.SHARD }}-
      - if: hashFiles('verdicts.veq') != ''
        continue-on-error: true
        run: veq cache import verdicts.veq

      - name: Check
        run: veq check --shard "$SHARD"

      # These run no checker, and the step above has set the job's result.
      - name: Report
        if: ${{ !cancelled() }}
        run: |
          veq check --shard "$SHARD" --cached-only --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          veq check --shard "$SHARD" --cached-only --format sarif > veq.sarif || true
          veq cache gc --max-size-mb 200
          veq cache export verdicts.veq

      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: verdicts.veq
          key: ${{ steps.verdicts.outputs.cache-primary-key }}

      # It needs code scanning to be turned on for the repository.
      - if: ${{ !cancelled() }}
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: veq.sarif
          category: veq-${{ matrix.shard }}
