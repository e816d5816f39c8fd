#include "packets/network.h"

#include "base/file.h"

#include "packets_abi.h"

#include <linux/netlink.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEND_BUFFER (16 << 20)

static char *namespace_path(pid_t pid)
{
	return xformat("/proc/%d/ns/net", pid);
}

uint32_t network_of_process(pid_t pid)
{
	AUTO_FREE char *path = namespace_path(pid);
	struct stat info;

	return stat(path, &info) == 0 ? info.st_ino : 0;
}

int network_socket(pid_t pid, int family, int type, int protocol)
{
	if (network_of_process(pid) == network_of_process(getpid()))
		return socket(family, type | SOCK_CLOEXEC, protocol);
	AUTO_FREE char *path = namespace_path(pid);
	AUTO_FD int own = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);
	AUTO_FD int other = open(path, O_RDONLY | O_CLOEXEC);

	/* Entering our own first shows that there is a way back. */
	if (own < 0 || other < 0 || setns(own, CLONE_NEWNET) < 0 || setns(other, CLONE_NEWNET) < 0)
		return -1;
	AUTO_FD int made = socket(family, type | SOCK_CLOEXEC, protocol);

	return setns(own, CLONE_NEWNET) < 0 ? -1 : TAKE_FD(made);
}

static int open_raw(pid_t pid, int family)
{
	AUTO_FD int raw = network_socket(pid, family, SOCK_RAW | SOCK_NONBLOCK, IPPROTO_RAW);

	if (raw < 0 ||
	    setsockopt(raw, SOL_SOCKET, SO_PRIORITY, &(int){ SF_OWN_PRIORITY }, sizeof(int)) < 0 ||
	    setsockopt(raw, SOL_SOCKET, SO_SNDBUFFORCE, &(int){ SEND_BUFFER }, sizeof(int)) < 0)
		return -1;
	return TAKE_FD(raw);
}

int network_open(pid_t pid, struct network **out, struct error *err)
{
	AUTO(network_close_at) struct network *network = NEW(struct network);
	struct ifreq loopback = { .ifr_name = "lo" };

	*network = (struct network){ open_raw(pid, AF_INET), -1, -1 };
	if (network->raw_ipv4 < 0) {
		error_fill_errno(err, "cannot open a raw socket in the network of process %d", pid);
		return error_hint(err, "it takes root, or CAP_NET_RAW, CAP_NET_ADMIN and "
				       "CAP_SYS_ADMIN");
	}
	if (ioctl(network->raw_ipv4, SIOCGIFFLAGS, &loopback) < 0 || !(loopback.ifr_flags & IFF_UP))
		return error_code(err, ENETDOWN, "the loopback interface of process %d is down",
				  pid);
	network->raw_ipv6 = open_raw(pid, AF_INET6);
	/* A query would load the module, on a machine that does without it. */
	if (access("/proc/sys/net/netfilter/nf_conntrack_count", F_OK) == 0)
		network->conntrack = network_socket(pid, AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK,
						    NETLINK_NETFILTER);
	*out = TAKE(network);
	return 0;
}

void network_close(struct network *network)
{
	fd_close(&network->raw_ipv4);
	fd_close(&network->raw_ipv6);
	fd_close(&network->conntrack);
	free(network);
}

static void open_once(struct networks *networks, pid_t pid)
{
	uint32_t inode = network_of_process(pid);
	struct network *network = NULL;
	struct error ignored;

	if (inode && !map_get(&networks->opened, inode) &&
	    network_open(pid, &network, &ignored) == 0)
		map_put(&networks->opened, inode, network);
}

void networks_open_current(struct networks *networks)
{
	AUTO(pids_free) struct pids pids = { 0 };

	attach_target_processes(networks->target, -1, &pids);
	VEC_EACH(pid, &pids.list)
		open_once(networks, *pid);
	if (!pids.list.count)
		open_once(networks, getpid());
}

const struct network *networks_get(struct networks *networks, uint32_t inode)
{
	if (!map_get(&networks->opened, inode))
		networks_open_current(networks);
	return map_get(&networks->opened, inode);
}
