# make demo | test | bench | env. Each installs what it needs into .venv.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet

ifdef ROS_DISTRO
# A sourced ROS 2 brings rclpy and Pinocchio, built against the system's NumPy 1.
FLAVOUR := $(ROS_DISTRO)
VENV_OPTIONS := --system-site-packages
RUN_EXTRAS := sim
PINS := "numpy<2"
else
FLAVOUR := wheels
RUN_EXTRAS := ros,sim
endif
VENV := .venv/.for-$(FLAVOUR)

.PHONY: demo test bench env

demo: .venv/.run
	$(BIN)/stable-motion demo once:=true picture:=out/demo.png $(ARGS)

env: .venv/.test

# ROS's own pytest plugins do not load under a current pytest.
test: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest $(ARGS)

bench: .venv/.bench
	status=0; for name in lasa two_routes recordings node interfaces; do $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

# A venv made for the wheels cannot serve a sourced ROS, nor the reverse.
$(VENV):
	$(PYTHON) -m venv --clear $(VENV_OPTIONS) .venv
	touch .venv/COLCON_IGNORE $@

.venv/.run: $(VENV) setup.py
	@echo "Installing what the demo needs into .venv; this takes a few minutes, once."
	$(PIP) -e ".[$(RUN_EXTRAS)]" $(PINS)
	touch $@

.venv/.test: .venv/.run
	$(PIP) -e ".[train,test]" $(PINS)
	touch $@

.venv/.bench: .venv/.test
	$(PIP) -e ".[bench]" $(PINS)
	touch $@
