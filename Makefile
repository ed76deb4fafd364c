# Every target sets up what it needs. System packages come from apt, on Debian or Ubuntu.
VENV ?= .venv
# ONNX Runtime has no build for Python 3.15 yet.
PYTHON ?= $(shell command -v python$(file < .python-version) || echo python3)
BIN := $(VENV)/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
TO_RUN := tesseract-ocr ghostscript python3-venv
TO_TEST := poppler-utils mupdf-tools jbig2dec unpaper pngquant fonts-liberation fonts-dejavu-core fonts-crosextra-carlito fonts-droid-fallback

apt = dpkg -s $(1) >/dev/null 2>&1 || { $(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(1); }

.PHONY: demo test quick lint schema

demo: $(VENV)/installed
	mkdir -p build
	$(BIN)/ocrmypdf --docrestore --docrestore-report build/scan.html fixtures/scan.pdf build/scan.pdf
	$(BIN)/docrestore verify fixtures/scan.pdf build/scan.pdf
	$(BIN)/ocrmypdf --docrestore fixtures/photo.jpg build/photo.pdf
	@echo "Open build/scan.pdf, build/photo.pdf and build/scan.html"

test: $(VENV)/installed-dev
	$(call apt,$(TO_TEST))
	$(BIN)/docrestore prepare
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto

quick: $(VENV)/installed-dev
	$(call apt,$(TO_TEST))
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto tests/jbig2 tests/imaging tests/guard tests/restore tests/dewarp -k "not look_alikes"

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: $(VENV)/installed
	$(BIN)/python -c 'import json; from ocrmypdf_docrestore.audit.record import Record; print(json.dumps(Record.model_json_schema(), indent=1))' > docs/record.schema.json

$(VENV)/installed: pyproject.toml
	$(call apt,$(TO_RUN))
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(BIN)/pip install -q -e '.[dev,train,cluster]'
	touch $@
