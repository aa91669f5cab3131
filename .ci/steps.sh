# shellcheck shell=bash
# What .ci/run and .ci/full share: their environment, their tools, and how a step is run.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}
tools=$target/ci
mkdir -p "$tools"
# Windows keeps a virtual environment's programs in Scripts.
export PATH=$target/debug:$tools/venv/bin:$tools/venv/Scripts:$PATH:$tools/conda/bin
export CARGO_INCREMENTAL=0 NODE_PATH=$tools/node/node_modules PYTHONUTF8=1
skipped=()

# Notes a check that could not be run here. The last lines name each.
skip() { skipped+=("$1"); }

# need_debian PROGRAM PACKAGE...: installs the packages, unless the program is there or apt is not.
need_debian() {
  if command -v "$1" >/dev/null || ! command -v apt-get >/dev/null; then return; fi
  local as_root=(env)
  [[ $EUID == 0 ]] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${@:2}"
}

# need_conda FOLDER PACKAGE...: installs the packages in that folder of the tools, unless it has them.
need_conda() {
  local folder=$tools/$1 list=$tools/$1.list
  [[ -f $list && $(<"$list") == "${*:2}" ]] && return
  micromamba create -y -q -p "$folder" -c conda-forge "${@:2}"
  echo "${*:2}" >"$list"
}

need_linters() { need_conda conda actionlint cargo-deny shellcheck; }

need_node() {
  if ! command -v npm >/dev/null; then
    need_conda nodejs nodejs
    PATH+=:$tools/nodejs/bin
  fi
}

# need_python [PACKAGE...]: a virtual environment with what the checks import, and these too.
need_python() {
  [[ -d $tools/venv ]] || "$(command -v python3 || command -v python)" -m venv "$tools/venv"
  hash -r
  pip install -q --no-compile -r .ci/requirements.txt "$@"
}

need_clients() {
  need_node
  [[ -d $NODE_PATH/openai ]] || npm install --silent --prefix "$tools/node" openai
}

# The command and the examples, with the features of `cargo test --workspace`, so that one build serves both.
need_command() { cargo build -q --workspace --test cli --examples; }

# The Python package, in $tools/module. maturin would compile every crate again, so its module is linked
# from the tests' build. That works on Linux, and `.ci/full wheel` tests a real wheel on any system.
need_module() {
  PYO3_BUILD_EXTENSION_MODULE=1 cargo build -q --workspace --lib --test cli --features clr-py/python
  rm -rf "$tools/module"
  cp -r crates/clr-py/python "$tools/module"
  cp "$target/debug/libclr_py.so" "$tools/module/clr_vote/_core.abi3.so"
}

# run_manual [--as-written]
run_manual() {
  need_debian curl curl
  need_python
  need_module
  need_command
  PYTHONPATH=$tools/module python .ci/manual.py "$@"
}

# run_steps "STEP..." [CHOSEN...]: runs the function step_NAME for each that was chosen, or else for all.
run_steps() {
  local all=$1 steps step start times='' before
  shift
  read -ra steps <<<"${*:-$all}"
  for step in "${steps[@]}"; do
    declare -F "step_$step" >/dev/null || { echo "there is no step $step; choose from: $all" >&2 && exit 2; }
  done
  before=$(git status --porcelain)
  for step in "${steps[@]}"; do
    printf '\n== %s (at %s s)\n' "$step" "$SECONDS"
    start=$SECONDS
    "step_$step"
    times+="$step $((SECONDS - start)) s, "
  done
  [[ $(git status --porcelain) == "$before" ]] || { echo "the checks changed the tree" && git status --short && exit 1; }
  printf '\n== %sin all %s s\n' "$times" "$SECONDS"
  if [[ ${#skipped[@]} == 0 ]]; then
    echo "== passed"
  else
    printf '== SKIPPED: %s\n' "${skipped[@]}"
    echo "== passed, with ${#skipped[@]} skipped"
  fi
}
