#include "model/finding.h"

#include <inttypes.h>
#include <stdio.h>

void finding_key_spell(char key[FINDING_KEY_SIZE], uint64_t hash)
{
	snprintf(key, FINDING_KEY_SIZE, "f%09" PRIx64, (uint64_t)sf_mix(hash, 0) >> 28);
}

void finding_free(struct finding *finding)
{
	free(finding->id);
	trial_result_free(&finding->best);
}

void findings_free(struct findings *findings)
{
	VEC_EACH(finding, &findings->list)
		finding_free(finding);
	VEC_FREE(&findings->list);
}
