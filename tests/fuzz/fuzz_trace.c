/* Saved traces. One that is read must be shown in every format. */
#include "fuzz.h"
#include "report/trace_html.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FD int fd = -1;
	AUTO_FREE char *path = input_file(data, size, &fd);
	AUTO(trace_report_free) struct trace_report report = { 0 };

	if (trace_report_read(path, &report, &(struct error){ 0 }) < 0)
		return 0;
	FILE *out = xcheck(fopen("/dev/null", "we"));

	trace_report_text(&report, out);
	trace_report_json(&report, out);
	trace_report_html(&report, out);
	fclose(out);
	return 0;
}
