# The Python tool. The C programs never need it.
.PHONY: python install-python
# The default Python of a login node is often too old, with a newer one beside it.
ifeq ($(origin PYTHON),undefined)
PYTHON := $(shell for python in python3 $$(seq -f python3.%g 20 -1 11); do \
    $$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break; \
    python=python3; done; echo $$python)
endif
VENV := $(BUILD)/venv
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check

all drop-in: $(BIN)/ftbench
$(BIN)/ftbench: scripts/ftbench.sh mk/python.mk
	@mkdir -p $(@D)
	$(call step,write)sed -e $(call quote,s|@PYTHON@|$(PYTHON)|) -e $(call quote,s|@SOURCE@|$(CURDIR)/scripts|) $< >$@
	$(Q)chmod +x $@

$(VENV)/tool: WANTED := --editable .
# Few of the tests' modules are ever loaded, and Python compiles those when they are.
$(VENV)/development: WANTED := --no-compile --editable '.[test]'
$(VENV)/linters: WANTED := --no-compile --editable '.[test,lint]'
$(VENV)/tool $(VENV)/development $(VENV)/linters: pyproject.toml
	@echo 'Installing the Python packages that pyproject.toml lists into $(VENV)'
	$(Q)$(PYTHON) -m venv $(VENV)
	$(Q)$(VENV)/bin/python $(PIP_INSTALL) $(WANTED)
	@touch $@ $(VENV)/tool $(if $(filter %/linters,$@),$(VENV)/development)

python: $(VENV)/tool $(BIN)/ftbench

# The tool's libraries go beside it, never into the system, and apart from the package that users
# import. Without pip or a network, the tool is still copied, and uses what $(PYTHON) has.
PACKAGES := $(call quote,$(DESTDIR)$(PREFIX)/lib/ftbench)
TOOL_LIBRARIES := $(call quote,$(DESTDIR)$(PREFIX)/lib/ftbench-tool)
PYTHON_PACKAGES ?= yes
install-python: $(BIN)/ftbench
	$(Q)rm -rf $(PACKAGES)
	$(call step,install,the tool)install -d $(call quote,$(DESTDIR)$(PREFIX)/bin) $(PACKAGES)
	$(Q)install -m 755 $< $(call quote,$(DESTDIR)$(PREFIX)/bin)
ifeq ($(PYTHON_PACKAGES),yes)
	@echo Installing the libraries of the Python tool into $(TOOL_LIBRARIES)
	@$(PYTHON) -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' >$(BUILD)/requirements.txt && \
	    $(firstword $(wildcard $(VENV)/bin/python) $(PYTHON)) $(PIP_INSTALL) --retries 1 --upgrade --target $(TOOL_LIBRARIES) -r $(BUILD)/requirements.txt || \
	    echo 'That failed. The C programs are installed; ftbench needs the packages in pyproject.toml.' >&2
endif
	$(Q)cp -RL scripts/ftbench $(PACKAGES)
	$(Q)cp VERSION $(PACKAGES)/ftbench
