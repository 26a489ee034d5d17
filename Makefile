# make demo | view | gazebo | test | bench | env. Each installs what it needs into .venv.
# make install-check tries the last commit in new environments, and leaves .venv alone.

BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet
# ROS's own pytest plugins do not load under a current pytest.
PYTEST := PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest
INSTALLER ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))) $(MAMBA_EXE) $(CONDA_EXE))

ifdef ROS_DISTRO
# A sourced ROS 2 brings rclpy and Pinocchio, built against the system's NumPy 1.
PYTHON ?= env PYENV_VERSION=system python3
FLAVOUR := $(ROS_DISTRO)
VENV_OPTIONS := --system-site-packages
RUN_EXTRAS := sim
PINS := "numpy<2"
else
PYTHON ?= $(or $(shell command -v python$(file <.python-version)),python3)
FLAVOUR := wheels
RUN_EXTRAS := ros,sim
endif
VENV := .venv/.for-$(FLAVOUR)

.PHONY: demo view gazebo with-gazebo test bench env install-check

demo: .venv/.run
	$(BIN)/stable-motion demo once:=true picture:=out/demo.png $(ARGS)

view: .venv/.view
	$(BIN)/stable-motion view $(ARGS)

gazebo: with-gazebo
	$(BIN)/stable-motion demo sim:=gazebo $(if $(filter true,$(gui)),gui:=true,once:=true) picture:=out/gazebo.png $(ARGS)

env: .venv/.test

# The tests that keep real time get the machine to themselves.
test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers auto
	$(BIN)/lint-imports
ifdef ARGS
	$(PYTEST) $(ARGS)
else
	$(PYTEST) -m "not realtime" -p xdist -n auto --maxprocesses 4 --dist loadfile
	$(PYTEST) -m realtime
endif

bench: .venv/.bench
	status=0; for name in lasa two_routes robustness policies high_dimensions recordings reading speed latency node reacting interfaces stress; do $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

install-check:
	PYTHON="$(PYTHON)" INSTALLER=$(INSTALLER) .ci/install-check $(ARGS)

# A venv made for the wheels cannot serve a sourced ROS, nor the reverse.
$(VENV):
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))' || { \
		echo "This needs Python 3.10 to 3.14: ONNX Runtime and Pinocchio have no build for 3.15 yet. Install 3.14, or give PYTHON=PATH." >&2; exit 1; }
	$(PYTHON) -m venv --clear $(VENV_OPTIONS) .venv
	touch .venv/COLCON_IGNORE $@

.venv/.run: $(VENV) setup.py
	@echo "Installing what the demo needs into .venv; this takes a few minutes, once."
	$(PIP) -e ".[$(RUN_EXTRAS)]" $(PINS)
	touch $@

# A Gazebo that is already installed is used; otherwise 3 GB go into .venv/gazebo.
with-gazebo: .venv/.run
	@$(BIN)/python -m stable_motion.sim.gazebo_install 2>/dev/null || { \
		test -n "$(INSTALLER)" || { echo "Found neither Gazebo with its Python bindings, nor micromamba, mamba or conda to install it with. Install one of those, or Harmonic's python3-gz-sim8." >&2; exit 1; }; \
		echo "Installing Gazebo from conda-forge into .venv/gazebo; this is 3 GB, once."; \
		env -u PYTHONPATH -u LD_LIBRARY_PATH "$(INSTALLER)" create --yes --quiet --prefix "$(CURDIR)/.venv/gazebo" \
			--override-channels --channel conda-forge gz-sim=10 gz-sim-python python=3.14; }

.venv/.view: .venv/.run
	@echo "Installing the page, and torch to train on it; this takes a few minutes, once."
	$(PIP) -e ".[view,train]" $(PINS)
	touch $@

.venv/.test: .venv/.view
	$(PIP) -e ".[test]" $(PINS)
	touch $@

.venv/.bench: .venv/.test
	$(PIP) -e ".[bench]" $(PINS)
	touch $@
