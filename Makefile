PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-hardware test-postgres test-image test-windows lint check-analysis bench requirements

run: .venv/installed
	$(BIN)/benchcatalog serve --demo --local-worker

test: .venv/installed-dev
	$(BIN)/pytest -n auto

# These spend much of their time waiting for servers and paced disks.
test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow -n 3 --dist loadfile --no-loadscope-reorder

# On a real kernel's NVMe, SATA, USB and SD drives, emulated by QEMU in one boot. Needs root.
HARDWARE_TESTS ?= hardware
test-hardware: .venv/installed-dev
	$(BIN)/pytest --verbose -m "$(HARDWARE_TESTS)" tests/hardware

# The tests that use the test database, on a PostgreSQL server that is thrown away.
test-postgres: .venv/installed-dev
	$(BIN)/python -m tests.rig.postgres $(BIN)/pytest -n auto -m database

# Builds the Dockerfile with buildah and runs both images. Needs root; CI=true makes a skip fail.
test-image: .venv/installed-dev
	CI=true $(BIN)/pytest --verbose tests/image/images.py

# Runs `check` and `analyze` for Windows under Wine. Needs root on Debian, where it installs Wine
# and a cross-compiler, builds fio, and fetches Python from conda-forge with rattler.
test-windows: .venv/installed-dev
	$(BIN)/pip install --quiet "py-rattler>=0.28,<0.29"
	$(BIN)/mypy --platform win32 --config-file= --strict --follow-imports=silent --cache-dir=/dev/null runs/worker/devices/platforms/windows.py
	CI=true $(BIN)/pytest --verbose tests/windows/commands.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/benchcatalog makemigrations --check --dry-run

# Compares `analyze` with the known answers of cases that are kept beside the checkout.
check-analysis: .venv/installed
	BENCHCATALOG=$(BIN)/benchcatalog ../shared/bin/check-analysis forms curves real field hard-curves brought

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks

# Needs uv. Ranges live in pyproject.toml; these two files pin them.
requirements:
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header -o requirements.txt
	uv pip compile -q --group dev -c requirements.txt --universal --python-version 3.11 --no-header -o requirements-dev.txt

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
