/* Opens "missing" from code that lies where other things were mapped a moment before. */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#ifdef PLUGIN
int PLUGIN(void)
{
	volatile char padding[PADDING] = { 1 };

	return open("missing", O_RDONLY) + padding[0];
}
#else
static int open_missing(void)
{
	return open("missing", O_RDONLY);
}

static void call_plugin(const char *path, const char *name)
{
	void *plugin = dlopen(path, RTLD_NOW);

	((int (*)(void))dlsym(plugin, name))();
	dlclose(plugin);
}

int main(void)
{
	/* push %rax; call *%rdi; pop %rcx; ret */
	static const unsigned char code[] = { 0x50, 0xff, 0xd7, 0x59, 0xc3 };
	void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, open("data", O_RDONLY), 0);

	open_missing();
	page = mmap(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	memcpy(page, code, sizeof(code));
	((int (*)(int (*)(void)))page)(open_missing);
	call_plugin("./first.so", "first");
	call_plugin("./second.so", "second");
	return 0;
}
#endif
