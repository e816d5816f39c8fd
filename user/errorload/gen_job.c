#include "errorload/gen_job.h"

#include "base/json_write.h"
#include "base/text.h"

char *gen_job_encode(const struct gen_job *job)
{
	AUTO_JSON struct json_object *out = json_new_object();

	json_put_string(out, "sysfault", SYSFAULT_VERSION);
	json_put_string(out, "output", job->output);
	json_put_string(out, "model", job->model);
	json_put_string(out, "man_dir", job->man_dir);
	json_put_string(out, "sections", job->sections);
	json_put_strings(out, "calls", &job->calls);
	json_put_bool(out, "success", job->success);
	json_put_bool(out, "error_code", job->error_code);
	json_put_u64(out, "runs", job->runs);
	json_put_u64(out, "parallel", job->parallel);
	json_put_u64(out, "retries", job->retries);
	json_put_u64(out, "timeout_ns", job->timeout_ns);
	json_put_u64(out, "max_values", job->max_values);
	json_put(out, "parameters", json_object_get(job->parameters));
	json_put_real(out, "price_in", job->price_in, 9);
	json_put_real(out, "price_out", job->price_out, 9);
	json_put_bool(out, "offline", job->offline);
	json_put_bool(out, "dry_run", job->dry_run);
	json_put_bool(out, "json", job->json);
	return xstrdup(json_line(out));
}

int gen_job_decode(const char *text, struct gen_job *out, struct error *err)
{
	struct json_object *in = NULL;

	if (json_parse(text, &in, err) < 0)
		return error_wrap(err, GEN_JOB_ARGUMENT);
	*out = (struct gen_job){
		.document = in,
		.output = json_text(in, "output"),
		.model = json_text(in, "model"),
		.man_dir = json_object_get_string(json_child(in, "man_dir")),
		.sections = json_object_get_string(json_child(in, "sections")),
		.success = json_flag(in, "success"),
		.error_code = json_flag(in, "error_code"),
		.runs = json_number(in, "runs"),
		.parallel = json_number(in, "parallel"),
		.retries = json_number(in, "retries"),
		.timeout_ns = json_number(in, "timeout_ns"),
		.max_values = json_number(in, "max_values"),
		.parameters = json_object_get(json_child(in, "parameters")),
		.price_in = json_object_get_double(json_child(in, "price_in")),
		.price_out = json_object_get_double(json_child(in, "price_out")),
		.offline = json_flag(in, "offline"),
		.dry_run = json_flag(in, "dry_run"),
		.json = json_flag(in, "json"),
	};
	if (strcmp(json_text(in, "sysfault"), SYSFAULT_VERSION) != 0) {
		error_fill(err, EINVAL,
			   GEN_PROGRAM " " SYSFAULT_VERSION " was run by another version");
		return error_hint(err, "install both programs from one build");
	}
	return json_get_strings(json_member(json_root(in), "calls"), &out->calls, err);
}

void gen_job_free(struct gen_job *job)
{
	strings_free(&job->calls);
	json_object_put(TAKE(job->parameters));
	json_object_put(TAKE(job->document));
}
