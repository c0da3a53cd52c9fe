# make.py does the work, so that it is the same where there is no make.
PYTHON ?= $(shell command -v python3.11 || echo python3)
TASKS := repro bench test quick lint ui install

.PHONY: $(TASKS)

$(TASKS):
	$(PYTHON) make.py $@
