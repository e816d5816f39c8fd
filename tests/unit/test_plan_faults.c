/* Reading a tree of faults into one errorload, as a campaign does. */
#include "check.h"

#include "base/atomic_file.h"
#include "base/file.h"
#include "errorload/load_tree.h"

static void put(const char *directory, const char *name, const char *text)
{
	AUTO_FREE char *path = xformat("%s/%s", directory, name);
	struct error err;

	CHECK(dir_make(directory, &err) == 0);
	CHECK(file_replace(path, text, strlen(text), &err) == 0);
}

static void a_tree_is_merged_in_order(void)
{
	AUTO(errorload_free) struct errorload load = { 0 };
	AUTO(strings_free) struct strings warnings = { 0 };
	struct error err;

	put("tree/run10", "read.json", "{\"error_codes\": [\"EWOULDBLOCK\", \"EINTR\"]}");
	put("tree/run2", "read.json", "{\"error_codes\": [\"EAGAIN\", \"ENOPE\"]}");
	put("tree/run2", "write.json", "I cannot help with that.");
	put("tree/run2", "write_3.json",
	    "{\"syslog_monitor_config\": {\"id\": \"write_3\", "
	    "\"faults\": [\"inject=write:error=EIO:when=3..3\"]}}");
	put("tree", "lines.txt", "# two\r\ninject=close:error=EIO\r\n\r\n-e fault=fsync\r\n");
	put("tree", SAMPLE_SIZE_NAME, "3\n");
	CHECK(errorload_read_faults("tree/", &load, &warnings, &err) == 0);

	CHECK(load.values.count == 2);
	CHECK(load.values.items[0].result == -EAGAIN && load.values.items[1].result == -EINTR);
	CHECK(load.groups.count == 3);
	CHECK_TEXT(load.rules.rules.items[1].origin, "tree/lines.txt: line 4");
	CHECK_TEXT(load.groups.items[2].name, "run2/write_3");
	CHECK_TEXT(load.rules.rules.items[load.groups.items[2].first].text,
		   "inject=write:error=EIO:when=3..3");
	CHECK(warnings.count == 2);
	CHECK(strstr(warnings.items[0], "ENOPE") && strstr(warnings.items[1], "write.json"));
}

RUN_TESTS(TEST(a_tree_is_merged_in_order))
