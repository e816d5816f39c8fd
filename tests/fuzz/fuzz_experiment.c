#include "base/document.h"
#include "experiment/read.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = input_text(data, size);
	AUTO(experiment_free) struct experiment experiment = { 0 };
	struct error err;

	if (document_parse("input.yaml", text, &experiment.document, &err) < 0 ||
	    experiment_decode(&experiment, &err) < 0)
		return 0;
	VEC_EACH(probe, &experiment.probes)
		free(probe_describe(&probe->probe));
	VEC_EACH(phase, &experiment.phases)
		VEC_EACH(fault, &phase->faults)
			if (fault->start_ns >= fault->end_ns || fault->end_ns > phase->duration_ns)
				abort();
	return 0;
}
