# The workflow as make targets. Copy this into your project's Makefile, or include it.
#
#   make plan TASK=SHOP-1 GOAL='Round totals' SCOPE='src/Cart tests/Cart'
#   make approve TASK=SHOP-1 BY=lead KEY=~/.ssh/id_ed25519
#   make finish TASK=SHOP-1
#   make check

AGENT_LOOP ?= agent-loop
BASE ?= origin/main
CHECK ?= vendor/bin/phpunit
LEARNING ?= none

# Through the environment, so that quotes in them stay text.
export GOAL CHECK BY

need = $(or $($(1)),$(error pass $(1)=...))

.PHONY: status plan approve finish check summary

status:
	$(AGENT_LOOP) workflow status $(TASK)

plan:
	$(AGENT_LOOP) workflow plan $(call need,TASK) --goal "$$GOAL" --validation "$$CHECK" \
		$(foreach path,$(call need,SCOPE),--file '$(path)')

# For a person to run. KEY is needed where policy.approvals is "signed".
approve:
	$(AGENT_LOOP) workflow approve $(call need,TASK) --by "$$BY" $(if $(KEY),--sign $(KEY))

finish:
	$(AGENT_LOOP) workflow finish $(call need,TASK) --learning $(LEARNING)

# What CI runs on a pull request. It judges commits, so commit first.
check:
	$(AGENT_LOOP) verify --strict --base $(BASE)

# A description to paste into the pull request.
summary:
	@$(AGENT_LOOP) verify --strict --base $(BASE) --format markdown
