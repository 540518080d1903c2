PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.tf_keras
PROTOC := build/protoc
CONSUMERS := build/consumers
TFJS_VERSION := 4.22.0
TFJS := $(CONSUMERS)/.tfjs-$(TFJS_VERSION)
CONVERTERS := $(READY) $(VENV)/.installed-consumers
# TensorFlow 1.15 needs Python 3.7, and has wheels only for x86-64.
TF1 := $(and $(shell command -v micromamba),$(filter x86_64,$(shell uname -m)),$(CONSUMERS)/.tf1)

.PHONY: demo test smoke test-consumers targets lint bench fuzz protos ops docs clean

demo: $(VENV)/.installed-run
	$(BIN)/python samples/demo.py

test: $(READY)
	$(BIN)/python -m pytest -n 2 -q

# What we write, in the real programs that read it. Needs node and npm, and for TensorFlow 1.15 micromamba.
test-consumers: $(CONVERTERS) $(TFJS) $(TF1)
	$(BIN)/python -m pytest -q tests/consumers

# The wheel, on the lowest versions that we allow and on the newest Python. Needs micromamba.
smoke: $(READY)
	$(BIN)/python -m tools.smoke

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(ONLY)

fuzz: $(READY)
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m tools.fuzz $(ONLY)

# Code from this protoc loads on protobuf 4.25 and later. It needs an old protobuf, so it lives apart.
protos:
	test -d $(PROTOC) || $(PYTHON) -m venv $(PROTOC)
	$(PROTOC)/bin/python -m pip install --quiet grpcio-tools==1.62.3 "setuptools<80"
	$(PROTOC)/bin/python -m grpc_tools.protoc -Iprotos --python_out=. --pyi_out=. protos/tensorgraph/proto/*.proto

ops: $(READY)
	$(BIN)/python -m tools.generate_ops

targets: $(CONVERTERS) $(TFJS) $(TF1)
	$(BIN)/python -m tools.targets $(ONLY)

docs: $(READY)
	$(BIN)/python -m tools.generate_docs

clean:
	rm -rf $(VENV) build dist *.egg-info

$(TFJS):
	mkdir -p $(CONSUMERS)
	npm install --prefix $(CONSUMERS) --silent --no-save --ignore-scripts @tensorflow/tfjs@$(TFJS_VERSION)
	touch $@

$(CONSUMERS)/.tf1:
	micromamba create --quiet --yes --prefix $(abspath $(CONSUMERS))/tf1 -c conda-forge python=3.7 pip
	$(CONSUMERS)/tf1/bin/python -m pip install --quiet tensorflow==1.15.5 "protobuf<3.21"
	touch $@

# The reference for `layers`. Its requirements would put the GPU build of TensorFlow over ours.
$(VENV)/.tf_keras: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --no-deps "tf_keras==2.22.*"
	touch $@

$(VENV)/.installed-%: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
