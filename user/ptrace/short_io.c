#include "ptrace/short_io.h"

#include "stack/thread_view.h"

#include <limits.h>

#define MSG_IOV_WORD 2 /* struct msghdr: name, its length, the iovecs, their count */

/* A call's array of iovecs. */
struct vector {
	uint64_t address;
	struct saved_word count;
};

static struct saved_word in_memory(const struct event *call, uint64_t base, size_t index)
{
	struct saved_word word = { .arg = -1, .address = base + index * abi_word_size(call->abi) };

	memory_read(call->tid, word.address, &word.value, abi_word_size(call->abi));
	return word;
}

static struct saved_word argument(const struct event *call, int arg)
{
	if (call->args_address)
		return in_memory(call, call->args_address, arg);
	return (struct saved_word){ .arg = arg, .value = call->args[arg] };
}

static void put(const struct event *call, struct saved_word word, uint64_t value)
{
	if (word.arg >= 0)
		arch_set_arg(call->tid, call->abi, word.arg, value);
	else
		memory_write(call->tid, word.address, &value, abi_word_size(call->abi));
}

static struct vector find_vector(const struct event *call)
{
	int array = syscall_find_arg(call->call, "v"), message = syscall_find_arg(call->call, "m");

	if (array >= 0)
		return (struct vector){ call->args[array], argument(call, array + 1) };
	if (message >= 0)
		return (struct vector){ in_memory(call, call->args[message], MSG_IOV_WORD).value,
					in_memory(call, call->args[message], MSG_IOV_WORD + 1) };
	return (struct vector){ 0 };
}

static size_t piece_count(const struct vector *vector)
{
	uint32_t count = (uint32_t)vector->count.value;

	return count <= IOV_MAX ? count : 0;
}

static struct saved_word piece_length(const struct event *call, const struct vector *vector,
				      size_t i)
{
	return in_memory(call, vector->address, 2 * i + 1);
}

uint64_t short_io_length(const struct event *call)
{
	int arg = syscall_find_arg(call->call, "n");
	struct vector vector = find_vector(call);
	uint64_t total = arg >= 0 ? call->args[arg] : 0;

	for (size_t i = 0; i < piece_count(&vector); i++)
		total += piece_length(call, &vector, i).value;
	return total;
}

static void change(const struct event *call, struct saved_word word, uint64_t value,
		   struct short_io_undo *out)
{
	out->saved[out->count++] = word;
	put(call, word, value);
}

void short_io_apply(const struct event *call, uint64_t length, struct short_io_undo *out)
{
	int arg = syscall_find_arg(call->call, "n");
	struct vector vector = find_vector(call);

	out->count = 0;
	if (arg >= 0)
		change(call, argument(call, arg), length, out);
	for (size_t i = 0; i < piece_count(&vector); i++) {
		struct saved_word piece = piece_length(call, &vector, i);

		if (piece.value >= length) {
			change(call, piece, length, out);
			change(call, vector.count, i + 1, out);
			return;
		}
		length -= piece.value;
	}
}

void short_io_set_arg(const struct event *call, int arg, uint64_t value, struct short_io_undo *out)
{
	out->count = 0;
	change(call, argument(call, arg), value, out);
}

void short_io_restore(const struct event *call, struct short_io_undo *short_io)
{
	for (size_t i = 0; i < short_io->count; i++)
		put(call, short_io->saved[i], short_io->saved[i].value);
	short_io->count = 0;
}
