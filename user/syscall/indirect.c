#include "syscall/indirect.h"

#include "base/process_memory.h"

#include <linux/net.h>

/* send and recv are sendto and recvfrom with no address, which is how 64-bit programs make them. */
static const struct indirect_call table[] = {
	{ "socketcall", "socket", SYS_SOCKET, 3, "1" },
	{ "socketcall", "bind", SYS_BIND, 3, "1" },
	{ "socketcall", "connect", SYS_CONNECT, 3, "1" },
	{ "socketcall", "listen", SYS_LISTEN, 2, "1" },
	{ "socketcall", "accept", SYS_ACCEPT, 3, "1" },
	{ "socketcall", "getsockname", SYS_GETSOCKNAME, 3, "1" },
	{ "socketcall", "getpeername", SYS_GETPEERNAME, 3, "1" },
	{ "socketcall", "socketpair", SYS_SOCKETPAIR, 4, "1" },
	{ "socketcall", "sendto", SYS_SEND, 4, "1" },
	{ "socketcall", "recvfrom", SYS_RECV, 4, "1" },
	{ "socketcall", "sendto", SYS_SENDTO, 6, "1" },
	{ "socketcall", "recvfrom", SYS_RECVFROM, 6, "1" },
	{ "socketcall", "shutdown", SYS_SHUTDOWN, 2, "1" },
	{ "socketcall", "setsockopt", SYS_SETSOCKOPT, 5, "1" },
	{ "socketcall", "getsockopt", SYS_GETSOCKOPT, 5, "1" },
	{ "socketcall", "sendmsg", SYS_SENDMSG, 3, "1" },
	{ "socketcall", "recvmsg", SYS_RECVMSG, 3, "1" },
	{ "socketcall", "accept4", SYS_ACCEPT4, 4, "1" },
	{ "socketcall", "recvmmsg", SYS_RECVMMSG, 5, "1" },
	{ "socketcall", "sendmmsg", SYS_SENDMMSG, 4, "1" },
	{ "ipc", "semop", 1, 0, "142" },
	{ "ipc", "semget", 2, 0, "123" },
	{ "ipc", "semctl", 3, 0, "1234" },
	{ "ipc", "semtimedop", 4, 0, "1425" },
	{ "ipc", "msgsnd", 11, 0, "1423" },
	{ "ipc", "msgrcv", 12, 0, "14253" },
	{ "ipc", "msgget", 13, 0, "12" },
	{ "ipc", "msgctl", 14, 0, "124" },
	{ "ipc", "shmat", 21, 0, "142" },
	{ "ipc", "shmdt", 22, 0, "4" },
	{ "ipc", "shmget", 23, 0, "123" },
	{ "ipc", "shmctl", 24, 0, "124" },
	{ "mmap", "mmap", 0, 6, "0" },
	{ "select", "select", 0, 5, "0" },
};

const struct indirect_call *indirect_call_at(size_t index)
{
	return index < COUNT_OF(table) ? &table[index] : NULL;
}

const struct indirect_call *indirect_call_find(const struct syscall *entry, enum abi abi,
					       uint64_t first_arg)
{
	/* ipc has a version in the upper half. */
	for (size_t i = 0; abi == ABI_32 && i < COUNT_OF(table); i++)
		if ((!table[i].selector || table[i].selector == (uint16_t)first_arg) &&
		    strcmp(table[i].entry, entry->name) == 0)
			return &table[i];
	return NULL;
}

bool indirect_call_unpack(const struct indirect_call *call, pid_t tid, uint64_t args[SYSCALL_ARGS],
			  uint64_t *block)
{
	uint32_t words[SYSCALL_ARGS] = { 0 };

	for (size_t i = 0; call->sources[i]; i++)
		words[i] = (uint32_t)args[call->sources[i] - '0'];

	uint64_t address = call->words ? words[0] : 0;

	if (call->words && !memory_read_all(tid, address, words, call->words * sizeof(words[0])))
		return false;
	for (size_t i = 0; i < SYSCALL_ARGS; i++)
		args[i] = words[i];
	*block = address;
	return true;
}
