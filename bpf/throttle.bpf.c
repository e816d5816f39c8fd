/*
 * Counts the requests that a cgroup's I/O limit held back, for which the kernel has no counter.
 * A request within the limit is submitted by the thread that made it. One that had to wait is
 * submitted later by a kernel worker, as part of the `dispatch_work` of its disk's throttle.
 */
#include "throttle_abi.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#define PF_WQ_WORKER 0x20
#define MAX_CGROUP_DEPTH 16

char LICENSE[] SEC("license") = "GPL";

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct work_struct {
	void *func;
};

struct worker {
	struct work_struct *current_work;
};

struct kthread {
	void *data;
};

struct task_struct {
	unsigned int flags;
	void *worker_private;
};

struct throtl_data {
	struct work_struct dispatch_work;
};

struct request_queue {
	struct throtl_data *td;
};

struct gendisk {
	struct request_queue *queue;
	struct block_device *part0;
};

struct block_device {
	struct gendisk *bd_disk;
	__u32 bd_dev;
};

struct kernfs_node {
	__u64 id;
};

struct cgroup {
	struct kernfs_node *kn;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct blkcg {
	struct cgroup_subsys_state css;
};

struct blkcg_gq {
	struct blkcg *blkcg;
};

struct bio {
	struct block_device *bi_bdev;
	unsigned int bi_opf;
	struct blkcg_gq *bi_blkg;
};

#pragma clang attribute pop

const volatile __u64 cgroup_id;
struct sf_throttled_disk disks[SF_MAX_DISKS];

static int is_dispatching(struct gendisk *disk)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();

	if (!(BPF_CORE_READ(task, flags) & PF_WQ_WORKER))
		return 0;

	struct kthread *thread = BPF_CORE_READ(task, worker_private);
	struct worker *worker = BPF_CORE_READ(thread, data);
	struct throtl_data *throttle = BPF_CORE_READ(disk, queue, td);

	return BPF_CORE_READ(worker, current_work) == &throttle->dispatch_work;
}

static int is_of_target(struct bio *bio)
{
	struct blkcg *owner = BPF_CORE_READ(bio, bi_blkg, blkcg);
	struct cgroup_subsys_state *state = &owner->css;

	for (int depth = 0; depth < MAX_CGROUP_DEPTH && state; depth++) {
		if (BPF_CORE_READ(state, cgroup, kn, id) == cgroup_id)
			return 1;
		state = BPF_CORE_READ(state, parent);
	}
	return 0;
}

SEC("raw_tp/block_bio_queue")
int sysfault_held(struct bpf_raw_tracepoint_args *context)
{
	struct bio *bio = (struct bio *)context->args[0];
	struct gendisk *disk = BPF_CORE_READ(bio, bi_bdev, bd_disk);

	if (!is_dispatching(disk) || !is_of_target(bio))
		return 0;

	/* Inside the kernel, a minor number has 20 bits. An odd operation is a write. */
	__u32 device = BPF_CORE_READ(disk, part0, bd_dev);
	__u32 direction = BPF_CORE_READ(bio, bi_opf) & 1;

	for (int i = 0; i < SF_MAX_DISKS; i++) {
		if ((disks[i].major << 20 | disks[i].minor) == device) {
			__sync_fetch_and_add(&disks[i].held[direction], 1);
			break;
		}
	}
	return 0;
}
