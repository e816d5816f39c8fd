#include "base/path.h"
#include "base/process.h"
#include "language/java_code.h"
#include "language/java_method.h"
#include "language/java_names.h"
#include "language/java_stack.h"

struct java {
	struct java_vm vm; /* without a file until the launcher has loaded libjvm */
	struct elf_file *own_file;
	enum java_layout_state state;
	char *unsupported;
};

static bool is_libjvm(const char *path)
{
	return strcmp(path_last(path), "libjvm.so") == 0;
}

/* The launcher's library comes first, and its calls are the runtime's too. */
static void *open_java(const struct loaded_module *module)
{
	bool is_vm = is_libjvm(module->path) && module_symbol(module, "JNI_CreateJavaVM");
	const char *name = path_last(module->path);

	if (!is_vm && strcmp(name, "libjli.so") != 0 && strcmp(name, "jspawnhelper") != 0)
		return NULL;
	struct java *java = NEW(struct java);

	if (is_vm)
		java->vm.libjvm =
			(struct loaded_module){ .file = module->file, .bias = module->bias };
	return java;
}

static void close_java(void *state)
{
	struct java *java = state;

	map_free(&java->vm.threads, NULL);
	map_free(&java->vm.field_offsets, NULL);
	java_methods_free(&java->vm.methods);
	java_places_free(&java->vm.places);
	free(java->vm.main_class);
	free(java->vm.main_source);
	elf_file_free_at(&java->own_file);
	free(java->unsupported);
	free(java);
}

static void find_libjvm(struct java *java, pid_t tid)
{
	AUTO(text_free) struct text maps = { 0 };
	AUTO(strings_free) struct strings lines = { 0 };

	process_read(tid, "maps", &maps);
	strings_split(&lines, text_string(&maps), "\n");
	VEC_EACH(line, &lines) {
		const char *path = strchr(*line, '/');

		if (!path || !is_libjvm(path))
			continue;
		AUTO_FREE char *inside = xformat("/proc/%d/root%s", tid, path);

		java->own_file = elf_file_open(inside);
		java->vm.libjvm = (struct loaded_module){
			.file = java->own_file,
			.bias = strtoull(*line, NULL, 16) - java->own_file->start,
		};
		return;
	}
}

static char *why_unsupported(unsigned version)
{
#ifdef __x86_64__
	return version ? xformat("the frames of Java %u cannot be read", version)
		       : xstrdup("the frames of this Java VM cannot be read");
#else
	(void)version;
	return xstrdup("Java's frames can be read only on x86-64");
#endif
}

static void read_java(void *state, const struct stopped_thread *thread, struct source_frames *out)
{
	struct java *java = state;
	struct java_vm *vm = &java->vm;

	/* A thread whose stack was copied may have ended. */
	vm->tid = thread->view->tid ? thread->tid : thread->pid;
	if (!vm->libjvm.file)
		find_libjvm(java, vm->tid);
	if (vm->libjvm.file && java->state == JAVA_STARTING)
		java->state = java_layout_read(&vm->libjvm, vm->tid, &vm->at);
	if (java->state == JAVA_UNKNOWN && !java->unsupported)
		java->unsupported = why_unsupported(vm->at.version);
	if (java->state == JAVA_READABLE)
		java_stack_read(vm, thread, &out->stack);
	out->unsupported = java->unsupported;
}

static bool owns_module(const char *path)
{
	static const char *const names[] = {
		"libjava.so",
		"libnio.so",
		"libjvm.so",
		"libnet.so",
		"libzip.so",
		"libjimage.so",
		"libjli.so",
		"java",
		"jspawnhelper",
		"libattach.so",
		"libawt.so",
		"libextnet.so",
		"libfontmanager.so",
		"libinstrument.so",
		"libj2gss.so",
		"libj2pkcs11.so",
		"libjaas.so",
		"libjavajpeg.so",
		"libjsig.so",
		"libmanagement.so",
		"libmanagement_ext.so",
		"libprefs.so",
		"libsctp.so",
		"libverify.so",
	};
	const char *name = path_last(path);

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

static bool loads_code(const struct frame *frame)
{
	return frame->origin == ORIGIN_RUNTIME && java_method_loads_code(or_empty(frame->function));
}

const struct language_ops java_language = {
	.open = open_java,
	.close = close_java,
	.read = read_java,
	.owns_module = owns_module,
	.reads_copies = true,
	.loads_code = loads_code,
};
