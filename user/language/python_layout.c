#include "language/python_layout.h"

#include <limits.h>

#define OLDEST 9
#define NEWEST 14
#define SUPPORTED "(3.9 to 3.14 are)"
#define RELEASE_CANDIDATE 0xc /* alphas and betas have lower levels, and layouts of their own */

#define TABLE_MARK "xdebugpy"
#define TABLE_FREE_THREADED 16
#define FREE_THREADED_START 16
#define TABLE_SIZE 512 /* as far as it is read */

static const struct python_layout layouts[NEWEST + 1] = {
	[9] = { .first_interpreter = 32,
		.interpreter = { .next = 0, .first_thread = 8 },
		.thread = { .id = 176, .frame = 24 },
		.frame = { .caller = 24, .code = 32, .instruction = 104 },
		.code = { 104, 112, .first_line = 40, .line_table = 120, .size = 176 } },
	[10] = { .first_interpreter = 32,
		 .interpreter = { .next = 0, .first_thread = 8 },
		 .thread = { .id = 176, .frame = 24 },
		 .frame = { .caller = 24, .code = 32, .instruction = 96 },
		 .code = { 104, 112, .first_line = 40, .line_table = 120, .size = 176 } },
	[11] = { .first_interpreter = 40,
		 .interpreter = { .next = 0, .first_thread = 16 },
		 .thread = { .id = 152, .frame = 56, .has_cframe = true, .frame_in_cframe = 8 },
		 .frame = { .caller = 48, .code = 32, .instruction = 56, .owner = 69 },
		 .code = { 112, 128, 72, 136, .first_traceable = 168, .size = 184 } },
	[12] = { .first_interpreter = 40,
		 .interpreter = { .next = 0, .first_thread = 72 },
		 .thread = { .id = 136, .frame = 56, .has_cframe = true, .frame_in_cframe = 0 },
		 .frame = { .caller = 8, .code = 0, .instruction = 56, .owner = 70 },
		 .code = { 112, 128, 68, 136, .first_traceable = 176, .size = 192 } },
	/*
	 * Later versions start _PyRuntime with a table of offsets, which may differ between patch
	 * releases. These rows hold each offset's place in that table.
	 */
	[13] = { .first_interpreter = 40,
		 .interpreter = { .next = 64, .first_thread = 72 },
		 .thread = { .id = 192, .frame = 184 },
		 .frame = { .caller = 232, .code = 240, .instruction = 248, .owner = 264 },
		 .code = { 280, 296, .first_line = 312, .line_table = 304, .size = 344 } },
	[14] = { .first_interpreter = 40,
		 .interpreter = { .next = 64, .first_thread = 72 },
		 .thread = { .id = 216, .frame = 208 },
		 .frame = { .caller = 256,
			    .code = 264,
			    .instruction = 272,
			    .owner = 288,
			    .copy_index = 304 },
		 .code = { 320, 336, .first_line = 352, .line_table = 344, .copies = 392,
			   .size = 384 } },
};

static const unsigned char *initial_value(const struct loaded_module *module, const char *name,
					  size_t length)
{
	const struct elf_symbol *symbol = elf_file_symbol(module->file, name);

	return symbol ? elf_file_bytes(module->file, symbol->address, length) : NULL;
}

bool python_is_runtime(const struct loaded_module *module)
{
	return module_symbol(module, "Py_GetVersion") && module_symbol(module, "PyCode_Type");
}

/* Before 3.11 no symbol holds the version, but each added functions. 0 if older than all. */
static unsigned minor_by_functions(const struct loaded_module *module)
{
	static const char *const added[] = {
		[7] = "PyContext_New",
		[8] = "PyCode_NewWithPosOnlyArgs",
		[9] = "PyCMethod_New",
		[10] = "Py_NewRef",
	};

	for (unsigned minor = COUNT_OF(added) - 1; added[minor]; minor--)
		if (module_symbol(module, added[minor]))
			return minor;
	return 0;
}

static bool take_offsets(const unsigned char *table, struct python_layout *layout)
{
	uint64_t *const lists[] = { &layout->first_interpreter, &layout->interpreter.next,
				    &layout->interpreter.first_thread };
	uint64_t *const fields[] = {
		&layout->thread.id,	  &layout->thread.frame,      &layout->frame.caller,
		&layout->frame.code,	  &layout->frame.instruction, &layout->frame.owner,
		&layout->code.file,	  &layout->code.name,	      &layout->code.first_line,
		&layout->code.line_table, &layout->code.size,	      &layout->frame.copy_index,
		&layout->code.copies,
	};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		*lists[i] = python_word(table, *lists[i]);
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		*fields[i] = *fields[i] ? python_word(table, *fields[i]) : 0;
		if (*fields[i] > PYTHON_MAX_RECORD - sizeof(uint64_t))
			return false;
	}
	if (python_word(table, TABLE_FREE_THREADED)) {
		layout->object_start = FREE_THREADED_START;
		if (layout->minor >= 14)
			layout->string.kind_shift = CHAR_BIT;
	}
	/* The table lacks this one. Only pointers lie between it and the bytecode. */
	layout->code.first_traceable =
		layout->code.size - (layout->code.copies ? 3 : 2) * sizeof(uint64_t);
	return layout->code.first_traceable < layout->code.size;
}

/* Options such as --with-trace-refs move every field, and show in the size of a code object. */
static bool has_usual_objects(const struct loaded_module *module,
			      const struct python_layout *layout)
{
	uint64_t offset = layout->object_start + PYTHON_TYPE_BASIC_SIZE;
	const unsigned char *type = initial_value(module, "PyCode_Type", offset + sizeof(uint64_t));

	return type && python_word(type, offset) == layout->code.size;
}

static char *find_for_minor(const struct loaded_module *module, unsigned minor,
			    struct python_layout *out)
{
	bool is_known = module_symbol(module, "_PyRuntime");

	*out = layouts[minor];
	out->minor = minor;
	out->string.ascii_data = minor < 12 ? 48 : 40;
	out->string.wide_data = minor < 12 ? 72 : 56;
	out->string.kind_shift = 2;
	if (minor >= 13) {
		const unsigned char *table = initial_value(module, "_PyRuntime", TABLE_SIZE);

		is_known = table && memcmp(table, TABLE_MARK, strlen(TABLE_MARK)) == 0 &&
			   take_offsets(table, out);
	}
	if (!is_known || !has_usual_objects(module, out))
		return xformat("this build of CPython 3.%u has a layout that is not supported",
			       minor);
	return NULL;
}

char *python_layout_find(const struct loaded_module *module, struct python_layout *out)
{
	const unsigned char *bytes = initial_value(module, "Py_Version", sizeof(uint32_t));
	uint32_t version = bytes ? python_int(bytes, 0) : 0;
	unsigned major = bytes ? version >> 24 : 3;
	unsigned minor = bytes ? version >> 16 & 0xff : minor_by_functions(module);

	if (!bytes && !minor)
		return xstrdup("CPython before 3.7 is not supported " SUPPORTED);
	if (major != 3 || minor < OLDEST || minor > NEWEST)
		return xformat("CPython %u.%u is not supported " SUPPORTED, major, minor);
	if (bytes && (version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return xformat("an alpha or beta release of CPython 3.%u is not supported", minor);
	return find_for_minor(module, minor, out);
}
