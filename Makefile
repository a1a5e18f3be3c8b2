PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
DATA = $${KANHE_DATA:-../shared/data}

.PHONY: base-model demo test lint test-slow test-install test-image
.PHONY: bench-assess bench-reading bench-federation bench-masking

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "kanhe needs Python 3.11 or later; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/kanhe demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Slow: longer trainings, random crashes, fuzzing, and a Dask cluster.
test-slow: $(READY)
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m slow

# Slow: builds a wheel, and installs it and the last commit into new environments.
test-install: $(READY)
	$(BIN)/pytest tests/install/check_install.py

# Slow: downloads the image's inputs with apt and pip, and boots it in QEMU.
test-image: $(READY)
	$(BIN)/pytest tests/image/check_image.py

# About two CPU-hours. If it is interrupted, run it again. It needs Debian's apt, and Hugging Face.
base-model: $(READY) build/fonts build/dev/manifest.csv
	$(BIN)/python -m pretraining "$(DATA)/open-pages" build/dev/manifest.csv build/dev/originals/manifest.csv

build/fonts:
	mkdir -p $@.partial
	cd $@.partial && apt-get download texlive-lang-chinese fonts-noto-cjk fonts-noto-cjk-extra fonts-lxgw-wenkai fonts-urw-base35
	cd $@.partial && for each in *.deb; do dpkg --extract $$each .; done
	mv $@.partial $@

build/dev/manifest.csv: | $(READY)
	$(BIN)/python -m benchmarks.forger $(@D) --split dev

# Stock RapidOCR needs ONNX Runtime, which kanhe itself does without.
bench-assess: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt onnxruntime
	$(BIN)/python -m benchmarks.assess $(ARGS)

bench-reading: $(READY) .venv-mrz/.ready
	$(BIN)/python -m benchmarks.reading --held-out
	.venv-mrz/bin/python benchmarks/peers/read_zones.py "$(DATA)/passports"

bench-federation: $(READY) .venv-flower/.ready
	@$(BIN)/python -m benchmarks.federation --flower .venv-flower/bin/python

bench-masking: $(READY) .venv-flower/.ready
	@$(BIN)/python -m benchmarks.masking .venv-flower/bin/python

# Each peer has an environment of its own, as their pins clash with kanhe's.
.venv-flower/.ready: PEER = flwr==1.42.0
.venv-mrz/.ready: PEER = PassportEye==2.2.2
.venv-flower/.ready .venv-mrz/.ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet $(PEER)
	touch $@
