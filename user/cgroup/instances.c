#include "cgroup/instances.h"

#include "base/process.h"

static const struct codec pid_list_codec = LIST_CODEC(&int_codec);

static const struct codec_field instance_fields[] = {
	ALWAYS_AS(struct attach_instance, name, "name", &bytes_codec),
	ALWAYS(struct attach_instance, identity, "identity"),
	ALWAYS_AS(struct attach_instance, label, "label", &bytes_codec),
	ALWAYS(struct attach_instance, started_ns, "started_ns"),
	OPTIONAL(struct attach_instance, holds_sysfault, "holds_sysfault"),
	OPTIONAL_AS(struct attach_instance, directory, "directory", &bytes_codec),
	OPTIONAL(struct attach_instance, cgroup_id, "cgroup_id"),
	OPTIONAL(struct attach_instance, may_be_empty, "may_be_empty"),
	ALWAYS_AS(struct attach_instance, pids.list, "pids", &pid_list_codec),
	ALWAYS(struct attach_instance, start_ticks, "start_ticks"),
	{ 0 },
};

const struct codec attach_instance_codec = STRUCT_CODEC(struct attach_instance, instance_fields);
const struct codec attach_instance_list_codec = LIST_CODEC(&attach_instance_codec);

const struct attach_instance *attach_instances_find(const struct attach_instances *instances,
						    const char *identity)
{
	VEC_EACH(instance, &instances->list)
		if (strcmp(instance->identity, identity) == 0)
			return instance;
	return NULL;
}

void attach_instances_free(struct attach_instances *instances)
{
	codec_free(&attach_instance_list_codec, &instances->list);
}

bool attach_instance_is_running(const struct attach_instance *instance)
{
	struct proc_stat info;

	return instance->pids.list.count && proc_stat_read(instance->pids.list.items[0], &info) &&
	       info.start_ticks == instance->start_ticks && !proc_stat_has_exited(&info);
}

int attach_instance_open(const struct attach_instance *instance, struct attach_target *out,
			 struct error *err)
{
	int result = 0;

	if (instance->directory) {
		const struct cgroup_match match = { .label = instance->label,
						    .directory = instance->directory,
						    .pid = instance->pids.list.items[0] };

		result = attach_target_open(&match, out, err);
		out->may_be_empty = instance->may_be_empty;
	} else {
		result = attach_target_find(&(struct attach_selector){ .pids = instance->pids },
					    out, err);
	}
	/* Checked last, so that what was opened is the instance's own and not its successor's. */
	if (!attach_instance_is_running(instance))
		return error_code(err, ESRCH, "%s: it has exited", instance->label);
	return result;
}

void attach_instance_free(struct attach_instance *instance)
{
	codec_free(&attach_instance_codec, instance);
}
