#include "alloc/shim_file.h"

#include "base/file.h"
#include "shim_abi.h"

#include <sys/stat.h>
#include <unistd.h>

static const _Alignas(uint64_t) unsigned char shim_bytes[] = {
#include "shim.inc"
};

struct elf_file *shim_file_open(void)
{
	return elf_file_of_bytes(shim_bytes, sizeof(shim_bytes));
}

int shim_file_install(struct error *err)
{
	AUTO(elf_file_free_at) struct elf_file *shim = shim_file_open();
	AUTO_FD int fd = open(SHIM_PATH, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0755);

	/* A tracer maps the file in one piece, which must reach as far as the variables lie. */
	if (fd < 0 || fchmod(fd, 0755) < 0 || fd_write_all(fd, shim->bytes, shim->size) < 0 ||
	    (shim->end > shim->size && ftruncate(fd, (off_t)shim->end) < 0))
		return error_sys(err, "cannot write " SHIM_PATH " in the sandbox");
	return 0;
}

static void prepend(const char *variable, const char *item)
{
	const char *old = or_empty(getenv(variable));
	AUTO_FREE char *value = xformat("%s%s%s", item, *old ? ":" : "", old);

	setenv(variable, value, true);
}

void shim_file_preload(void)
{
	prepend("LD_PRELOAD", SHIM_PATH);
	/* AddressSanitizer refuses to start after another library, though the shim forwards to it.
	 */
	prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

bool frame_is_in_shim(const struct frame *frame)
{
	return strcmp(or_empty(frame->module), SHIM_PATH) == 0;
}

void backtrace_drop_shim(struct backtrace *stack)
{
	struct backtrace kept = { 0 };

	VEC_EACH(frame, &stack->frames)
		if (!frame_is_in_shim(frame))
			backtrace_add(&kept, frame);
	/* A stack's first address is taken to lie in its line, and a return address may not. */
	if (kept.frames.count && frame_is_in_shim(stack->frames.items))
		kept.frames.items[0].offset--;
	backtrace_free(stack);
	*stack = kept;
}
