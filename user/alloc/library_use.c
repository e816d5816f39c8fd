#include "alloc/library_use.h"

#include "model/backtrace.h"

/* As in fopen and opendir, which jump to a function that has no symbol. */
#define MAX_NAMELESS_DEPTH 1

enum use {
	USE_UNKNOWN,
	USE_PROGRAM,
	USE_LIBRARY,
};

/*
 * What these allocate holds locales, messages, character sets, time zones, users, loaded files,
 * unwinding tables and buffers. The library deals with a failure in the same way in every program.
 */
static bool is_library_function(const char *name)
{
	static const char *const prefixes[] = {
		"setlocale",   "newlocale",  "duplocale",   "textdomain",     "bindtextdomain",
		"bind_textd",  "dcgettext",  "dcigettext",  "dcngettext",     "gconv",
		"iconv_open",  "wcsmbs_",    "mbrtowc",	    "wcrtomb",	      "mbsrtowcs",
		"btowc",       "wctob",	     "tzset",	    "tz_convert",     "tzfile_",
		"mktime",      "strftime",   "nss_",	    "getpwnam",	      "getpwuid",
		"getpwent",    "getgrnam",   "getgrgid",    "getgrent",	      "getgrouplist",
		"getspnam",    "initgroups", "getaddrinfo", "gethostbyname",  "getservby",
		"dl_",	       "libc_init",  "qsort",	    "IO_file_doallo", "IO_wfile_doallo",
		"frame_dummy",
	};

	name += strspn(name, "_");
	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (after_prefix(name, prefixes[i]))
			return true;
	return false;
}

/* A function may have several names. Those of the start-up code may have no size. */
static enum use use_of(const struct elf_file *file, const struct frame *frame)
{
	uint64_t address = file->start + frame->offset - 1;
	const struct elf_symbol *nearest = NULL;
	enum use use = USE_UNKNOWN;

	VEC_EACH(symbol, &file->symbols) {
		if (symbol->address <= address && (!nearest || symbol->address > nearest->address))
			nearest = symbol;
		if (address - symbol->address >= symbol->size)
			continue;
		if (is_library_function(symbol->name))
			return USE_LIBRARY;
		use = USE_PROGRAM;
	}
	return nearest && !nearest->size && is_library_function(nearest->name) ? USE_LIBRARY : use;
}

size_t frames_in_libc(const struct frame *frames, size_t depth)
{
	size_t count = 0;

	while (count < depth && module_is_libc(frames[count].module))
		count++;
	return count;
}

bool is_library_use(struct programs *programs, const struct frame *frames, size_t depth)
{
	size_t in_libc = frames_in_libc(frames, depth);
	enum use use = USE_UNKNOWN;

	/* This includes the constructors of libraries. */
	for (size_t i = 0; i < depth; i++)
		if (module_is_loader(frames[i].module))
			return true;
	/* In a static program, only the names tell the library's frames from the program's. */
	if (programs_is_patched(programs, frames[0].module)) {
		const struct elf_file *program = programs_file(programs, frames[0].module);

		for (size_t i = 0; !program->has_interpreter && i < depth; i++)
			if (use_of(program, &frames[i]) == USE_LIBRARY)
				return true;
	}
	for (size_t i = 0; i < in_libc && use != USE_LIBRARY; i++)
		use = use_of(programs_file(programs, frames[i].module), &frames[i]);
	return in_libc == depth || use == USE_LIBRARY ||
	       (use == USE_UNKNOWN && in_libc > MAX_NAMELESS_DEPTH);
}
