#include "base/suggest.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_NAME 48

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits needed, whatever the case; swapping two neighbours is one. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
	size_t cost[MAX_NAME + 1][MAX_NAME + 1];

	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			size_t best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	size_t typed = strlen(suggestion->typed), known = strlen(name);

	if (typed > MAX_NAME || known > MAX_NAME)
		return;
	size_t distance = edit_distance(suggestion->typed, typed, name, known);

	if (distance <= 1 + typed / 4 && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = name;
		suggestion->distance = distance;
	}
}

int suggestion_hint(const struct suggestion *suggestion, const char *otherwise, struct error *err)
{
	if (suggestion->best)
		return error_hint(err, "did you mean %s?", suggestion->best);
	return error_hint(err, "%s", otherwise);
}
