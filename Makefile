# Every target sets up what it needs. STACK=bookworm selects Raspberry Pi OS Bookworm's numpy.
PYTHON ?= python3
SUFFIX := $(if $(STACK),-$(STACK))
VENV := .venv$(SUFFIX)
BIN := $(VENV)/bin
DATA ?= ../shared/data
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: install demo test test-thorough lint package wheels soak esphome virtual-cameras installer boot
.PHONY: commissioning aarch64 housing pictures
.PHONY: train evaluate-pulse evaluate-methods evaluate-clean evaluate-faces evaluate-check
.PHONY: evaluate-alerts evaluate-rough evaluate-door evaluate-masks evaluate-causes evaluate-no-flash
.PHONY: evaluate-queue evaluate-kit evaluate-kit-fakes evaluate-eye evaluate-partial-masks
.PHONY: bench bench-peers bench-commands bench-bridge bench-fleet bench-kiosk

install: $(VENV)/.installed
	@$(BIN)/livegate models

$(VENV)/.installed: pyproject.toml constraints$(SUFFIX).txt
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { \
		echo "Debian's Python needs the package python3-venv; installing it."; \
		$(SUDO) apt-get update -qq && $(SUDO) apt-get install -qqy python3-venv; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -c constraints$(SUFFIX).txt -e '.[demo,osdp,study,dev]'
	touch $@

demo: install
	@$(BIN)/livegate demo

test: install
	$(BIN)/pytest -n 2 -m 'not long and not thorough'

test-thorough: install
	$(BIN)/pytest -n 2 -m thorough

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Checks that are too slow for `make test`, or need root or a network.

package: install
	PYTHON=$(BIN)/python tests/package.sh

wheels: install
	UV=$(BIN)/uv systemd/check-wheels.sh

soak: install
	$(BIN)/pytest -m long -s tests/daemon

commissioning: install
	$(BIN)/pytest -m long -s tests/commissioning

aarch64: install
	UV=$(BIN)/uv tests/aarch64.sh build/aarch64

housing: install
	$(BIN)/python hardware/drawings.py

pictures: install
	$(BIN)/python docs/images/screens.py
	$(BIN)/python docs/images/aim.py

esphome:
	$(PYTHON) -m venv build/esphome
	build/esphome/bin/pip install --quiet esphome
	mkdir -p build/examples
	cp -r examples/c examples/esphome build/examples
	cp examples/esphome/secrets.example.yaml build/examples/esphome/secrets.yaml
	build/esphome/bin/esphome config build/examples/esphome/door.yaml

virtual-cameras: install
	PYTHON=$(BIN)/python tests/chroot/virtual-cameras.sh build/cameras

installer:
	tests/chroot/installer.sh $(or $(RELEASE),trixie) build/chroot

boot: install
	PYTHON=$(BIN)/python tests/boot/boot.sh $(or $(RELEASE),trixie) build/boot

# The figures of docs/figures.md. Evaluations resume where they stopped.

FACES := $(DATA)/face/manifest.csv
EVALUATE = @mkdir -p build && $(BIN)/livegate evaluate --report build/$@$(1).html

train: install
	$(BIN)/livegate train --limit-from $(FACES) --surrogates 6900 --output models/pulse.json --force

evaluate-pulse: install
	$(EVALUATE) --series 40 --manifest $(FACES) --painted 4 --partial-masks 6 --surrogates 300

evaluate-methods: install
	$(EVALUATE) --series 40 --cue pulse --scene live=40 --seeds 15 \
		--scene mask --scene mask_lamp --scene mask_shaken

build/clean.csv build/everyday.csv: build/%.csv: $(FACES)
	@mkdir -p build
	awk -F, 'NR == 1; $$4 == "$*" { print "$(abspath $(DATA))/face/" $$0 }' $< >$@

evaluate-clean: install build/clean.csv
	@for clip in $$(tail -n +2 build/clean.csv | cut -d, -f1); do for seed in $$(seq 411 418); do \
		printf '%s ' $${clip##*/}; \
		$(BIN)/livegate check sim:live --face $$clip --nir-from-clip --seed $$seed | grep ') after '; \
	done; done
	$(EVALUATE) --series 40 --manifest build/clean.csv --painted 0 --at-door --nir-from-clip

evaluate-faces: install build/everyday.csv
	$(EVALUATE) --series 40 --manifest build/everyday.csv --painted 2 --partial-masks 0 --no-twins --at-door

evaluate-check: install
	$(EVALUATE) --series 61 --scene all=20 --scene swap=100 --scene live=120 --scene live_queue=5 \
		--scene nobody=3 --scene two_faces=5

evaluate-rough: install
	$(EVALUATE) --series 58 --scene live=100 --condition rough

evaluate-door: install
	$(BIN)/python -m benchmarks.door --people 24

evaluate-masks: install
	$(call EVALUATE,-plain) --series 63 --scene mask_spotlight=60
	$(call EVALUATE,-ripple) --series 64 --scene mask_spotlight=40 --condition led_ripple
	$(call EVALUATE,-rough) --series 65 --scene mask_spotlight=60 --condition rough
	$(call EVALUATE,-daylight) --series 66 --scene mask_spotlight=40 --condition daylight
	$(call EVALUATE,-850) --series 67 --scene mask_spotlight=60 --condition lamp_850
	$(call EVALUATE,-curve) --series 68 --scene mask_spotlight=40 --condition lamp_850 --fault stock_curve

evaluate-partial-masks: install
	$(EVALUATE) --series 60 --scene mask_partial=300

evaluate-causes: install
	@mkdir -p build
	for condition in daylight=1 led_ripple=0.02 cap height=-150 rgb_fps=8 \
			talking fidget=5 distance=900; do \
		$(BIN)/livegate evaluate --report build/$@-$$condition.html --series 62 --scene live=20 \
			--condition $$condition || exit; \
	done

evaluate-alerts: install
	$(BIN)/pytest -m long -s tests/study/test_queue.py -k alert

evaluate-no-flash: install
	$(EVALUATE) --series 51 --mode no_flash --seeds 3 --scene all --scene live=15

evaluate-queue: install
	$(BIN)/livegate queue --people 300 --seed 15000 --condition rough --heights usual

KIT := --config hardware/kit.yaml

evaluate-kit: install
	@mkdir -p build
	series=52; for height in -170 -90 0 90 170; do \
		$(BIN)/livegate evaluate --report build/$@$$height.html $(KIT) --series $$series --scene live=20 \
			--condition seated --condition height=$$height || exit; series=$$((series + 1)); \
	done
	$(BIN)/livegate queue $(KIT) --people 40 --seed 13000

evaluate-kit-fakes: install
	$(EVALUATE) $(KIT) --series 57 --scene all

evaluate-eye: install
	$(BIN)/python -m benchmarks.eye $(DATA)/eye
	$(BIN)/python -m benchmarks.reflex $(DATA)/eye
	$(BIN)/python -m benchmarks.small_eyes $(DATA)/eye
	$(BIN)/python -m benchmarks.eye_prints $(DATA)/eye

bench: install
	$(BIN)/livegate bench

# One thread in each library, as the daemon has: a second one adds CPU time.
bench-peers: install
	OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 $(BIN)/python benchmarks/compare.py $(DATA)

# BESIDE=FOLDER also times another checkout; ONLY=PATTERN picks commands.
bench-commands: install
	$(BIN)/python -m benchmarks.commands $(if $(BESIDE),--beside '$(BESIDE)') --only '$(ONLY)'

bench-bridge: install
	$(BIN)/pytest -m long -s tests/osdp

bench-fleet: install
	$(BIN)/pytest -m long -s tests/mqtt

bench-kiosk: install
	$(BIN)/pytest -m long -s tests/web/display
