# Short names for the usual jobs. CMake does the real build.

PYTHON ?= python3
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 60
# Of the differential tests.
CASES ?= 1000
SEED ?= 1
# The Python environment of the benchmarks' peers, made on first use unless it exists.
PEERS ?= build-bench/peers
# Likewise for the other tuners.
TUNERS ?= build-bench/tuners
# And for PyTorch with CUDA.
GPU_PEERS ?= build-bench/gpu
# And for the tests with PyTorch.
TORCH ?= build-torch
BENCH_FLAGS ?=
SEARCH_FLAGS ?=

export PYTHON

# With ccache, the wheel is made from what the build has already compiled.
export CCACHE_BASEDIR ?= $(CURDIR)
launcher = $(if $(shell command -v ccache),ccache)
configure = cmake -S . -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=$(launcher) --log-level=WARNING
ctest := ctest --test-dir build -j $(JOBS) --output-on-failure --no-tests=error
peer := PYTHONPATH=bench "$$(realpath "$(PEERS)")/bin/python"
with_torch := "$$(realpath "$(TORCH)")/bin/python"
race := $(peer) -m race
llama_version := 0.3.38
llama_source := build-bench/llama_cpp_python-$(llama_version)
resnet := build-bench/models/resnet18/resnet18.onnx

.PHONY: all deps deps-build deps-lint configure command test lint docs fuzz demo peers tuners \
        bench bench-wider bench-extra bench-generated bench-searches bench-tuned bench-game conformance \
        models bench-models bench-narrow bench-language bench-jit bench-grad bench-checkpoints bench-faults \
        bench-library bench-costs policy \
        bench-agent embedding-server bench-sparse bench-pruning bench-training bench-optimisers \
        bench-shipping bench-cluster bench-scaling bench-simulated bench-gpu bench-torch bench-transport \
        torch-env test-torch torch-operators test-pretrained \
        differential-numpy differential-onnx wheel deb test-targets test-wheel test-packages clean
# The steps share apt and the build folder. Each is parallel within itself.
.NOTPARALLEL:

all: configure
	cmake --build build -j $(JOBS)

deps:
	@scripts/deps.sh build test

deps-build:
	@scripts/deps.sh build

deps-lint:
	@scripts/deps.sh build lint

configure: deps-build
	$(configure) -B build -DCMAKE_BUILD_TYPE=Release -DDOJO_PYTHON=ON \
	  -DPython_EXECUTABLE="$(CURDIR)/.venv/bin/python" $(CMAKE_FLAGS)

command: configure
	cmake --build build -j $(JOBS) --target dojo_cli

test: deps all
	$(ctest) --label-exclude sweep

test-targets: deps all
	$(ctest) --label-regex sweep

differential-numpy differential-onnx: deps all
	PYTHONPATH=build/python:tests/python:tests/models .venv/bin/python -m $(@:differential-%=%)_differential \
	  --seed $(SEED) --count $(CASES)

lint: deps-lint configure
	@scripts/lint.sh $(JOBS)

wheel: deps-build
	@scripts/wheel.sh -DCMAKE_CXX_COMPILER_LAUNCHER=$(launcher) $(CMAKE_FLAGS)

deb: configure
	@scripts/deps.sh deb
	cmake --build build -j $(JOBS) --target dojo_cli dojo
	cpack --config build/CPackConfig.cmake -B build/package
	mkdir -p dist && rm -f dist/dojo_*.deb && mv build/package/dojo_*.deb dist/

test-wheel: wheel
	tests/package/try.sh wheel

test-packages: deps test-wheel deb
	tests/package/try.sh deb
	tests/package/try.sh git

fuzz: deps
	$(configure) -B build-fuzz -DCMAKE_BUILD_TYPE=RelWithDebInfo -DDOJO_FUZZ=ON \
	  -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19
	cmake --build build-fuzz -j $(JOBS) --target \
	  $(addsuffix _fuzzer,notation onnx schema gguf safetensors chat tokenizer)
	mkdir -p build-fuzz/corpus
	build-fuzz/tests/fuzz/notation_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 \
	  -artifact_prefix=build-fuzz/ build-fuzz/corpus tests/fuzz/seeds bench/suite bench/wider
	PYTHONPATH=bench .venv/bin/python -m conformance.seeds build-fuzz/models
	build-fuzz/tests/fuzz/onnx_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 \
	  -artifact_prefix=build-fuzz/ build-fuzz/models
	mkdir -p build-fuzz/schemas
	build-fuzz/tests/fuzz/schema_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=60 \
	  -artifact_prefix=build-fuzz/ build-fuzz/schemas tests/fuzz/schemas
	.venv/bin/python tests/checkpoint/seeds.py build-fuzz
	for format in gguf safetensors; do \
	  build-fuzz/tests/fuzz/$${format}_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=60 \
	    -artifact_prefix=build-fuzz/ build-fuzz/$$format || exit; \
	done
	mkdir -p build-fuzz/templates
	sed 's/.*/{{ & }}/' tests/chat/*expressions.txt | split -l 1 - build-fuzz/templates/expression-
	build-fuzz/tests/fuzz/chat_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 \
	  -artifact_prefix=build-fuzz/ build-fuzz/templates tests/chat/templates
	mkdir -p build-fuzz/tokenizers
	build-fuzz/tests/fuzz/tokenizer_fuzzer -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=60 \
	  -artifact_prefix=build-fuzz/ build-fuzz/tokenizers tests/fuzz/tokenizer_seeds

demo: command
	@scripts/demo.sh

peers: deps-build
	@scripts/torch.sh "$(PEERS)" 'onnxruntime>=1.24,<2' 'onnx>=1.19,<2' 'matplotlib>=3.8,<4' \
	  'scipy-openblas32>=0.3.30'
	@$(peer) -m pip install --quiet openvino

tuners: deps-build
	@scripts/tuners.sh "$(TUNERS)"

bench: command peers
	$(race) suite $(BENCH_FLAGS)

bench-wider bench-extra bench-generated: command peers
	$(race) $(@:bench-%=%) --resume $(BENCH_FLAGS)

bench-searches: tuners
	PYTHONPATH=bench "$$(realpath "$(TUNERS)")/bin/python" -m race.tuners $(SEARCH_FLAGS)

bench-tuned: command peers bench-searches
	$(race) suite --budget 30 --also expert open --peers eager compile ort openblas tvm halide \
	  --output build-bench/tuned --resume $(BENCH_FLAGS)

bench-game: all
	PYTHONPATH=bench:build/python .venv/bin/python -m race.listing

models: peers
	@scripts/exporters.sh "$(PEERS)"
	$(peer) -m zoo.export build-bench/models

bench-models: command models
	$(peer) -m zoo $(BENCH_FLAGS)

bench-narrow: command models
	$(peer) -m pip install --quiet onnx-ir
	$(peer) -m narrow $(BENCH_FLAGS)

# llama.cpp is built here from source, since a generic build is several times slower.
bench-language: command wheel peers
	@test -n "$(TEXT)" || { echo "error: give TEXT=PATH, a text file to compare on" >&2; exit 1; }
	@scripts/exporters.sh "$(PEERS)"
	$(peer) -m pip install --quiet --force-reinstall --no-deps dist/tensordojo-*.whl
	$(peer) -m pip download --quiet --no-deps --no-binary llama-cpp-python -d build-bench llama-cpp-python==$(llama_version)
	tar -xzf $(llama_source).tar.gz -C build-bench
	CMAKE_ARGS=-DGGML_NATIVE=ON $(peer) -m pip install --quiet sentencepiece $(llama_source).tar.gz
	$(peer) -m language "$(TEXT)" --converter $(llama_source)/vendor/llama.cpp $(BENCH_FLAGS)

bench-training: training_parts = speed losses convergence sparsity widths
bench-optimisers: training_parts = optimisers
bench-training bench-optimisers: command peers
	@test -n "$(TEXT)" || { echo "error: give TEXT=PATH, a text file to train on" >&2; exit 1; }
	$(peer) -m pip install --quiet 'transformers>=5,<6'
	$(peer) -m training "$(TEXT)" $(or $(PARTS),$(training_parts)) $(BENCH_FLAGS)

bench-jit bench-grad: all
	@test -n "$(NPBENCH)" || { echo "error: give NPBENCH=PATH, a checkout of NPBench" >&2; exit 1; }
	test -x build-bench/jax/bin/python || $(PYTHON) -m venv build-bench/jax
	build-bench/jax/bin/python -m pip install --quiet 'jax>=0.7' 'numpy>=2,<3' scipy numba
	PYTHONPATH=bench:build/python build-bench/jax/bin/python -m science $(@:bench-%=%) "$(NPBENCH)" \
	  $(BENCH_FLAGS)

bench-library: deps all
	PYTHONPATH=bench:build/python .venv/bin/python -m science.linalg
	PYTHONPATH=bench:build/python .venv/bin/python -m science.signals

bench-faults: deps all
	PYTHONPATH=bench:build/python .venv/bin/python -m planted $(BENCH_FLAGS)

bench-agent: command
	.venv/bin/python -m pip install --quiet matplotlib
	PYTHONPATH=bench .venv/bin/python -m learning build/dojo $(BENCH_FLAGS)

embedding-server:
	@scripts/embedding-server.sh build-bench/embeddings

bench-sparse: command models
	$(peer) -m pip install --quiet scipy
	$(peer) -m sparsity.mlp $(BENCH_FLAGS)
	$(peer) -m sparsity.gpt2

bench-pruning: peers
	@test -n "$(TEXT)" || { echo "error: give TEXT=PATH, a text file to train on" >&2; exit 1; }
	$(peer) -m pip install --quiet .
	$(peer) -m sparsity.training "$(TEXT)" $(BENCH_FLAGS)

bench-shipping: command models
	PYTHONPATH=bench .venv/bin/python -m shipping $(BENCH_FLAGS)
	PYTHONPATH=bench .venv/bin/python -m shipping --model $(resnet)

bench-cluster: configure models
	cmake --build build -j $(JOBS) --target cluster_simulation
	rm -rf build-bench/cluster
	DOJO_CACHE=build-bench/cluster build/tests/cluster_simulation $(resnet)

bench-transport: command
	$(if $(filter simulated,$(PARTS)),cmake --build build --target transport_simulation)
	OPENBLAS_NUM_THREADS=1 PYTHONPATH=bench .venv/bin/python -m transport $(or $(PARTS),race lengths ranks) $(BENCH_FLAGS)

bench-costs: deps command
	cmake --build build --target cost_survey
	scripts/survey_costs.sh build-bench/costs

policy: deps command
	PYTHONPATH=bench .venv/bin/python -m learning.built_in build/dojo build-bench/policy \
	  src/tune/learn/built_in_policy.json

bench-scaling: command
	test -x build-bench/extrap/bin/python || $(PYTHON) -m venv build-bench/extrap
	build-bench/extrap/bin/python -m pip install --quiet 'extrap>=4.2,<5'
	PYTHONPATH=bench build-bench/extrap/bin/python -m scaling $(BENCH_FLAGS)

bench-checkpoints: all
	PYTHONPATH=bench:build/python .venv/bin/python -m science.stencil $(BENCH_FLAGS)

bench-simulated: deps command
	PYTHONPATH=bench .venv/bin/python -m simulate

bench-gpu: deps-build
	@command -v nvidia-smi >/dev/null || { echo "error: this needs a GPU and NVIDIA's driver" >&2; exit 1; }
	test -x "$(GPU_PEERS)/bin/python" || $(PYTHON) -m venv "$(GPU_PEERS)"
	"$(GPU_PEERS)/bin/python" -m pip install --quiet 'torch>=2.10,<3' .
	PYTHONPATH=bench "$(GPU_PEERS)/bin/python" -m race.gpu $(BENCH_FLAGS)

# The wheel, installed beside PyTorch. That is how PyTorch finds the backend.
torch-env: wheel
	@scripts/torch.sh "$(TORCH)" 'pytest>=8,<10' pytest-xdist 'onnx>=1.19,<2' scipy expecttest hypothesis \
	  'transformers>=5,<6'
	$(with_torch) -m pip install --quiet --force-reinstall --no-deps dist/tensordojo-*.whl

test-torch: all torch-env
	$(with_torch) -m pytest -q -n $(JOBS) tests/pytorch
	$(with_torch) -m pytest -q tests/docs -k 'examples_work and torch'

torch-operators: torch-env
	$(with_torch) tests/pytorch/operator_samples.py --types float32,float64,bfloat16,int64,uint8 \
	  --page docs/torch-operators.md

bench-torch: wheel peers
	@scripts/exporters.sh "$(PEERS)"
	$(peer) -m pip install --quiet --force-reinstall --no-deps dist/tensordojo-*.whl
	$(peer) -m pytorch $(BENCH_FLAGS)

test-pretrained: all wheel models
	$(peer) -m pip install --quiet pytest scipy
	$(peer) -m pip install --quiet --force-reinstall --no-deps dist/tensordojo-*.whl
	$(peer) -m pytest -q tests/pytorch/test_pruning.py
	$(peer) -m pytest -q tests/docs -k 'examples_work and (sparsity or models)'

docs: all
	DOJO_WRITE_DOCS=1 build/tests/report_tests --gtest_brief=1 --gtest_filter='Manual.*'

conformance: deps command
	PYTHONPATH=bench .venv/bin/python -m conformance build/dojo --page docs/onnx-operators.md

clean:
	rm -rf build build-fuzz build-torch build-wheel dist
