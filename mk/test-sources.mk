# sysfault with the trial sources of tests/sources added, each by one line in a copy of sources.def.

TEST_SOURCES := $(wildcard tests/sources/*.c)
EXTENDED := $(BUILD)/tests/extended

test-programs: $(EXTENDED)/sysfault

$(EXTENDED)/sources/sources.def: user/sources/sources.def $(TEST_SOURCES)
	$(call step,GEN) { cat $<; printf 'SOURCE(%s_source)\n' $(basename $(notdir $(TEST_SOURCES))); } >$@

$(EXTENDED)/registry.o: user/sources/registry.c $(EXTENDED)/sources/sources.def | $(GENERATED)
	$(call step,CC) $(COMPILE) -iquote $(EXTENDED) -c -o $@ $<

$(EXTENDED)/sysfault: $(EXTENDED)/registry.o $(TEST_SOURCES:%.c=$(BUILD)/%.o) $(CLI_OBJECTS) $(LIBRARY)
	$(call step,LINK) $(LINK) -o $@ $^ $(LDLIBS)

-include $(EXTENDED)/registry.d $(TEST_SOURCES:%.c=$(BUILD)/%.d)
