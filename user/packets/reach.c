#include "packets/reach.h"

#include "base/file.h"
#include "base/path.h"
#include "packets/connections.h"
#include "packets/network.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <unistd.h>

struct survey {
	const struct sf_packet_rule *rules;
	size_t rule_count;
	struct target_sockets sockets;
	struct map cgroups; /* a set of the ids of the target's cgroup and those below it */
};

static void survey_free(struct survey *survey)
{
	target_sockets_free(&survey->sockets);
	map_free(&survey->cgroups, NULL);
}

static uint64_t cgroup_id(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISDIR(info.st_mode) ? info.st_ino : 0;
}

static void add_cgroups(const char *path, struct map *ids)
{
	AUTO(strings_free) struct strings names = { 0 };
	uint64_t id = cgroup_id(path);

	if (!id)
		return;
	map_count_up(ids, id);
	dir_list(AT_FDCWD, path, &names);
	VEC_EACH(name, &names) {
		AUTO_FREE char *child = path_join(path, *name);

		add_cgroups(child, ids);
	}
}

/* A socket without a peer can get any. A rule that names a port is taken to mean a server. */
static bool may_concern(const struct sf_packet_rule *rule, const struct inet_diag_msg *socket)
{
	const struct sf_endpoint *peer = &rule->endpoints[SF_END_PEER],
				 *local = &rule->endpoints[SF_END_LOCAL];
	struct sf_socket ends;

	ends.ends[SF_END_PEER] =
		socket_end(socket->idiag_family, socket->id.idiag_dst, socket->id.idiag_dport);
	ends.ends[SF_END_LOCAL] =
		socket_end(socket->idiag_family, socket->id.idiag_src, socket->id.idiag_sport);
	if (socket->id.idiag_dport)
		return sf_socket_matches(rule->endpoints, &ends);
	return !peer->port && (!local->port || local->port == socket->id.idiag_sport);
}

static bool is_out_of_reach(const struct survey *survey, const struct nlmsghdr *header)
{
	const struct inet_diag_msg *socket = NLMSG_DATA(header);
	long left = (long)header->nlmsg_len - (long)NLMSG_LENGTH(sizeof(*socket));
	uint64_t cgroup = 0;

	if (!map_get(&survey->sockets.inodes, socket->idiag_inode))
		return false;
	for (const struct rtattr *attribute = (const void *)(socket + 1); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left))
		if (attribute->rta_type == INET_DIAG_CGROUP_ID)
			memcpy(&cgroup, RTA_DATA(attribute), sizeof(cgroup));
	if (!cgroup || map_get(&survey->cgroups, cgroup))
		return false;
	for (size_t i = 0; i < survey->rule_count; i++)
		if (may_concern(&survey->rules[i], socket))
			return true;
	return false;
}

/*
 * A socket stays in the cgroup in which it was made, and so do the connections that it accepts.
 * A kernel without sock_diag does not say which that is.
 */
static int check_sockets(const struct survey *survey, pid_t pid, int family, int protocol,
			 struct error *err)
{
	AUTO_FD int diag = network_socket(pid, AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG);
	const struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = { { .nlmsg_len = sizeof(request),
			.nlmsg_type = SOCK_DIAG_BY_FAMILY,
			.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
		      { family, protocol, .idiag_states = ~(1U << TCP_TIME_WAIT) } };
	struct nlmsghdr reply[2048];
	long left = send(diag, &request, sizeof(request), 0);

	while (left >= 0 && (left = recv(diag, reply, sizeof(reply), 0)) > 0) {
		for (const struct nlmsghdr *header = reply; NLMSG_OK(header, left);
		     header = NLMSG_NEXT(header, left)) {
			const struct inet_diag_msg *socket = NLMSG_DATA(header);

			if (header->nlmsg_type != SOCK_DIAG_BY_FAMILY)
				return 0;
			if (is_out_of_reach(survey, header))
				return error_code(
					err, EXDEV,
					"the target's socket on port %d was made in "
					"another cgroup, where cgroup BPF does not reach it",
					ntohs(socket->id.idiag_sport));
		}
	}
	return 0;
}

static int check_sending(const struct survey *survey, pid_t pid, struct error *err)
{
	AUTO(network_close_at) struct network *network = NULL;

	for (size_t i = 0; i < survey->rule_count; i++)
		if (survey->rules[i].action != SF_PACKET_DROP)
			return network_open(pid, &network, err);
	return 0;
}

static int check_network(const struct survey *survey, pid_t pid, struct error *err)
{
	static const int families[] = { AF_INET, AF_INET6 };

	/* The process may have exited meanwhile. */
	if (check_sending(survey, pid, err) < 0)
		return network_of_process(pid) ? -1 : 0;
	for (size_t i = 0; survey->sockets.inodes.count && i < COUNT_OF(families); i++)
		if (check_sockets(survey, pid, families[i], IPPROTO_TCP, err) < 0 ||
		    check_sockets(survey, pid, families[i], IPPROTO_UDP, err) < 0)
			return -1;
	return 0;
}

int reach_check(const struct attach_target *target, const struct sf_packet_rule *rules,
		size_t rule_count, struct error *err)
{
	AUTO(survey_free) struct survey survey = { .rules = rules, .rule_count = rule_count };
	AUTO(pids_free) struct pids pids = { 0 };
	AUTO_FREE char *own = NULL;
	struct error ignored;

	add_cgroups(target->cgroup.path, &survey.cgroups);
	if (cgroup_locate(getpid(), NULL, &own, &ignored) == 0 &&
	    map_get(&survey.cgroups, cgroup_id(own)))
		return error_code(err, EOPNOTSUPP,
				  "sysfault is in the target's cgroup, so cgroup BPF would hit its "
				  "own sockets too");
	attach_target_processes(target, -1, &pids);
	if (pids.unseen)
		return error_code(
			err, EOPNOTSUPP,
			"cgroup BPF cannot find the connections of processes outside this "
			"PID namespace");
	target_sockets_find(target, &survey.sockets);
	if (!survey.sockets.networks.count)
		return check_sending(&survey, getpid(), err);
	MAP_EACH(network, &survey.sockets.networks)
		if (check_network(&survey, (pid_t)(uintptr_t)network->value, err) < 0)
			return -1;
	return 0;
}
