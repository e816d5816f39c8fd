#include "language/java_origin.h"

#include "language/java_heap.h"
#include "language/java_names.h"

/* The URL that the class came from, without its scheme; or NULL. */
static char *source_of(struct java_vm *vm, uint64_t class)
{
	uint64_t domain =
		java_follow(vm, java_mirror(vm, class),
			    vm->at.version < 25 ? "protection_domain" : "protectionDomain");
	uint64_t url = java_follow(vm, java_follow(vm, domain, "codesource"), "location");

	return java_string(vm, java_follow(vm, url, "file"));
}

/* Agents run before there is a main class, and a VM that a program embeds has none. */
static void find_main_class(struct java_vm *vm)
{
	uint64_t helper = java_find_class(vm, "sun.launcher.LauncherHelper");
	uint64_t class = java_mirrored_class(vm, java_follow_static(vm, helper, "appClass"));

	if (!class || !(vm->main_class = java_class_name(vm, NULL, class)))
		return;
	vm->main_source = source_of(vm, class);
}

static bool is_jar(const char *source)
{
	return has_suffix(source, ".jar") || has_suffix(source, ".jar!/");
}

static bool is_installed(const char *jar)
{
	return strstr(jar, "/.m2/") || strstr(jar, "/.gradle/") || strstr(jar, "/.ivy2/") ||
	       strstr(jar, "/WEB-INF/lib/") || strstr(jar, "BOOT-INF/lib/") ||
	       after_prefix(jar, "/usr/share/");
}

static enum code_origin origin_in_jar(struct java_vm *vm, const char *name, const char *jar)
{
	if (!vm->main_class)
		find_main_class(vm);
	/* A test runner or a framework's launcher tells nothing about the program. */
	if (!vm->main_class || java_origin_by_name(vm->main_class) == ORIGIN_LIBRARY)
		return is_installed(jar) ? ORIGIN_LIBRARY : ORIGIN_OWN;
	if (java_is_same_project(name, vm->main_class) ||
	    strcmp(jar, or_empty(vm->main_source)) == 0)
		return ORIGIN_OWN;
	return ORIGIN_LIBRARY;
}

enum code_origin java_origin(struct java_vm *vm, uint64_t class, const char *name)
{
	enum code_origin guess = java_origin_by_name(name);
	uint64_t loader = java_word(vm, class + vm->at.class_loader_data);

	if (!java_word(vm, loader + vm->at.loader_object))
		return ORIGIN_RUNTIME;
	AUTO_FREE char *source = source_of(vm, class);

	if (!source)
		return guess;
	/* The JDK's modules have URLs such as jrt:/java.sql. */
	if (!is_jar(source) && (after_prefix(source, "/java.") || after_prefix(source, "/jdk.")) &&
	    !strchr(source + 1, '/'))
		return ORIGIN_RUNTIME;
	if (!is_jar(source))
		return ORIGIN_OWN;
	return guess == ORIGIN_OWN ? origin_in_jar(vm, name, source) : ORIGIN_LIBRARY;
}
