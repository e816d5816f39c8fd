#include "report/escape.h"
#include "report/experiment_chart.h"
#include "report/experiment_formats.h"
#include "report/experiment_words.h"
#include "report/group_formats.h"
#include "report/html_page.h"

static void write_failure(FILE *out, const struct phase_report *phase)
{
	escape_print(out, "<div class=\"failure\"><a href=\"#phase-%zu\">%zu. %s</a><div>\n",
		     phase->number, phase->number, phase->result->name);
	VEC_EACH(reason, &phase->result->reasons)
		escape_print(out, "<p>%s</p>\n", *reason);
	VEC_EACH(suspect, &phase->suspects) {
		size_t number = suspect->group - suspect->phase->groups.list.items + 1;
		AUTO_FREE char *place = frame_text(fault_group_place(suspect->group));
		AUTO_FREE char *text = suspect_text(suspect, phase);

		escape_print(out,
			     "<p class=\"suspect\"><a href=\"#stack-%zu-%zu\"><code>%s</code></a> "
			     "%s</p>\n",
			     suspect->phase->number, number, place, text);
	}
	fputs("</div></div>\n", out);
}

/* The warnings, links to the phases that have gaps, and the number of those that were not run. */
static void write_not_seen(FILE *out, const struct experiment_report *report)
{
	size_t not_run = 0, with_gaps = 0, listed = 0;

	VEC_EACH(phase, &report->phases) {
		not_run += phase->result->state == PHASE_NOT_RUN;
		with_gaps += phase->result->state != PHASE_NOT_RUN && phase->not_seen.count;
	}
	if (!not_run && !with_gaps && !report->result->warnings.count)
		return;
	fputs("<ul class=\"partial gaps\">\n", out);
	if (not_run)
		escape_print(out, "<li>%zu phase%s not run.</li>\n", not_run,
			     not_run == 1 ? " was" : "s were");
	VEC_EACH(phase, &report->phases) {
		if (phase->result->state == PHASE_NOT_RUN || !phase->not_seen.count)
			continue;
		fputs(listed++ ? ", " : "<li>Not everything was seen in ", out);
		escape_print(out, "<a href=\"#phase-%zu\">%s</a>", phase->number,
			     phase->result->name);
	}
	fputs(listed ? ".</li>\n" : "", out);
	VEC_EACH(warning, &report->result->warnings)
		escape_print(out, "<li>Warning: %s</li>\n", *warning);
	fputs("</ul>\n", out);
}

static void write_header(FILE *out, const struct experiment_report *report)
{
	const struct experiment_result *result = report->result;
	AUTO_FREE char *origin = experiment_origin_text(result);

	escape_print(out,
		     "<header>\n<p class=\"brand\">sysfault experiment</p>\n<h1>%s: <span "
		     "class=\"outcome %s\">%s</span></h1>\n<p class=\"lead\">%s%s</p>\n",
		     result->name, result->passed ? "passed" : "failed", report->verdict,
		     result->passed ? "Every probe held where it had to. " : "", origin);
	if (result->abort_reason)
		escape_print(out,
			     "<div class=\"failure\"><b>Aborted</b><div><p>%s</p></div></div>\n",
			     result->abort_reason);
	VEC_EACH(phase, &report->phases)
		if (phase_went_wrong(phase) &&
		    (phase->result->reasons.count || phase->suspects.count))
			write_failure(out, phase);
	write_not_seen(out, report);
	fputs("</header>\n", out);
}

static void write_faults(FILE *out, const struct phase_report *phase)
{
	if (!phase->result->faults.count)
		return;
	fputs("<ul class=\"injected\">\n", out);
	VEC_EACH(fault, &phase->result->faults) {
		AUTO_FREE char *firing = fault_firing_text(fault, phase);

		escape_print(out, "<li><code>%s</code> on <b>%s</b> <small>%s</small></li>\n",
			     fault->text, fault->target, firing);
	}
	fputs("</ul>\n", out);
}

static void write_probe(FILE *out, const struct probe_history *probe,
			const struct probe_tally *tally, const struct error_counts *counts)
{
	const uint64_t latencies[] = { tally->p50_ns, tally->p95_ns, tally->p99_ns, tally->max_ns };
	AUTO_FREE char *result = tally_result_text(tally);
	AUTO_FREE char *errors = error_counts_text(counts);

	escape_print(out,
		     "<tr><th scope=\"row\" title=\"%s\">%s</th><td class=\"result\"><span "
		     "class=\"verdict %s\"></span>%s",
		     probe->description, probe->name,
		     !tally->passed  ? "failed"
		     : tally->failed ? "allowed"
		     : tally->ok     ? "ok"
				     : "neutral",
		     result);
	if (*errors)
		escape_print(out, "<small>%s</small>", errors);
	escape_print(out, "</td><td>%" PRIu64 "</td><td%s>%" PRIu64 "</td>", tally->ok,
		     tally->failed ? "" : " class=zero", tally->failed);
	for (size_t i = 0; i < COUNT_OF(latencies); i++)
		escape_print(out, "<td>%s</td>", latency_label(tally, latencies[i]).text);
	fputs("</tr>\n", out);
}

static void write_probes(FILE *out, const struct experiment_result *result,
			 const struct phase_report *phase)
{
	if (!phase->has_results || !phase->result->probes.count)
		return;
	fputs("<div class=\"scroll\"><table class=\"counts probes\">\n<thead><tr><th>Probe</th><th "
	      "class=\"result\">Result</th><th>OK</th><th>Failed</th><th>p50</th><th>p95</"
	      "th><th>p99</th><th>Slowest</th></tr></thead>\n<tbody>\n",
	      out);
	for (size_t i = 0; i < phase->result->probes.count; i++)
		write_probe(out, &result->probes.items[i], &phase->result->probes.items[i],
			    &phase->errors.items[i]);
	fputs("</tbody></table></div>\n", out);
}

static void write_phase(FILE *out, const struct experiment_result *result,
			const struct phase_report *phase)
{
	AUTO_FREE char *time = phase_time_text(phase);
	AUTO_FREE char *anchor = xformat("stack-%zu", phase->number);

	escape_print(out,
		     "<article class=\"phase\" id=\"phase-%zu\">\n<h3>%zu. %s <span "
		     "class=\"verdict %s\">%s</span> <small>%s</small></h3>\n",
		     phase->number, phase->number, phase->result->name,
		     phase_state_name(phase->result->state), phase_state_text(phase), time);
	write_faults(out, phase);
	html_list(out, "partial gaps", &phase->not_seen);
	write_probes(out, result, phase);
	if (phase->groups.list.count)
		fputs("<h4>The code that met the fault, worst first</h4>\n", out);
	groups_html(out, &phase->groups, anchor, phase_went_wrong(phase));
	fputs("</article>\n", out);
}

static void write_setup(FILE *out, const struct experiment_result *result)
{
	fputs("<section id=\"setup\"><h2>Set-up</h2>\n<dl class=\"terms\">\n", out);
	escape_print(out, "<dt>Repeat it</dt><dd><code>%s</code></dd>\n",
		     or_empty(result->command));
	VEC_EACH(probe, &result->probes)
		escape_print(out,
			     "<dt>Probe %s</dt><dd><code>%s</code>, every %s, within %s</dd>\n",
			     probe->name, probe->description, duration_label(probe->every_ns).text,
			     duration_label(probe->within_ns).text);
	VEC_EACH(instance, &result->instances)
		if (!instance->start_ns)
			escape_print(out, "<dt>Target %s</dt><dd>%s</dd>\n", instance->target,
				     instance->name);
	fputs("</dl>\n<p class=\"lead\">The latencies in the tables are those of the attempts that "
	      "succeeded.</p></section>\n",
	      out);
}

void experiment_html(const struct experiment_report *report, FILE *out)
{
	AUTO_FREE char *title = xformat("%s: %s", report->result->name, report->verdict);

	html_page_start(out, title);
	write_header(out, report);
	fputs("<nav><a href=\"#timeline\">Timeline</a><a href=\"#phases\">Phases</a><a "
	      "href=\"#setup\">Set-up</a></nav>\n<main>\n<section "
	      "id=\"timeline\"><h2>Timeline</h2>\n",
	      out);
	experiment_chart(out, report);
	fputs("</section>\n<section id=\"phases\"><h2>Phases</h2>\n", out);
	VEC_EACH(phase, &report->phases)
		write_phase(out, report->result, phase);
	fputs("</section>\n", out);
	write_setup(out, report->result);
	fputs("</main>\n", out);
	html_page_end(out);
}
