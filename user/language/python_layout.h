/* Where a build of CPython keeps what a stack is read from. x86-64 and arm64 agree on it. */
#pragma once

#include "language/language.h"

/* No field that is read lies further into a thread's state, a frame or a code object. */
#define PYTHON_MAX_RECORD 256

/* These are the same in every supported version, once `object_start` is added. */
#define PYTHON_OBJECT_TYPE 8
#define PYTHON_OBJECT_SIZE 16
#define PYTHON_TYPE_NAME 24
#define PYTHON_TYPE_BASIC_SIZE 32
#define PYTHON_BYTES_DATA 32
#define PYTHON_STRING_STATE 32

#define PYTHON_THREAD_PREVIOUS 0
#define PYTHON_THREAD_NEXT 8
#define PYTHON_THREAD_INTERPRETER 16

/* The members are offsets, unless they say otherwise. */
struct python_layout {
	unsigned minor; /* the 11 of 3.11 */
	/* Without the GIL, each object starts with more than a count of references. */
	uint64_t object_start;
	uint64_t first_interpreter;
	struct {
		uint64_t next, first_thread;
	} interpreter;
	struct {
		uint64_t id, frame;
		bool has_cframe; /* `frame` leads to a record that holds the frame */
		uint64_t frame_in_cframe;
	} thread;
	struct {
		uint64_t caller, code, instruction, owner;
		uint64_t copy_index; /* 0 unless each thread runs its own copy of the bytecode */
	} frame;
	struct {
		uint64_t file, name, first_line, line_table, first_traceable, copies;
		uint64_t size; /* from 3.11, the bytecode follows */
	} code;
	struct {
		uint64_t ascii_data, wide_data; /* from `object_start` */
		unsigned kind_shift;		/* in bits, in its state */
	} string;
};

bool python_is_runtime(const struct loaded_module *module);
/* Returns NULL, or else a new string that says why this build cannot be read. */
char *python_layout_find(const struct loaded_module *module, struct python_layout *out);

static inline uint64_t python_word(const unsigned char *record, uint64_t offset)
{
	uint64_t word;

	memcpy(&word, record + offset, sizeof(word));
	return word;
}

static inline int32_t python_int(const unsigned char *record, uint64_t offset)
{
	int32_t number;

	memcpy(&number, record + offset, sizeof(number));
	return number;
}
