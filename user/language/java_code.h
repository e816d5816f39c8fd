/* What a return address in the code that HotSpot generates stands for. */
#pragma once

#include "language/java_vm.h"

struct java_scope {
	uint64_t method;
	uint32_t index; /* of a bytecode */
};

struct java_place {
	uint64_t frame_size;	       /* in bytes; 0 if the code does not say */
	VEC(struct java_scope) scopes; /* inlined methods first; a stub has none */
	bool calls_foreign;	       /* it is a stub of java.lang.foreign that calls C */
	bool is_routine; /* one of the VM's, such as that which fetches a virtual thread's frames */
	/* The code was thrown away, and the true return address is this far into the frame. */
	bool is_replaced;
	uint64_t original_pc;
	struct java_reads reads;
};

/* NULL if the address cannot be decoded. The result lasts until the next call. */
const struct java_place *java_place_at(struct java_vm *vm, uint64_t pc);
void java_places_free(struct map *places);
