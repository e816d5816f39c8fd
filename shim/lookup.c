#include "lookup.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>

/* A dynamic program need not have a C library. */
#pragma weak dl_iterate_phdr

struct symbol_table {
	const Elf64_Sym *symbols;
	const char *names;
	const uint32_t *gnu_hash, *hash;
};

struct search {
	const char *name;
	bool skipping; /* the files up to the shim */
	uintptr_t found, base;
};

static bool defines(const struct symbol_table *table, uint32_t index, const char *name)
{
	const char *own = table->names + table->symbols[index].st_name;

	for (; *own && *own == *name; own++)
		name++;
	return *own == *name && table->symbols[index].st_shndx != SHN_UNDEF;
}

/* These return the symbol's index, or 0. */
static uint32_t find_by_gnu_hash(const struct symbol_table *table, const char *name)
{
	uint32_t bucket_count = table->gnu_hash[0], first = table->gnu_hash[1], hash = 5381;
	const uint32_t *buckets = table->gnu_hash + 4 + 2 * (size_t)table->gnu_hash[2];

	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (unsigned char)*letter;
	for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
		if (defines(table, index, name))
			return index;
		if (buckets[bucket_count + index - first] & 1)
			break;
	}
	return 0;
}

static uint32_t find_among_all(const struct symbol_table *table, const char *name)
{
	for (uint32_t index = 1; table->hash && index < table->hash[1]; index++)
		if (defines(table, index, name))
			return index;
	return 0;
}

static struct symbol_table table_of(const Elf64_Dyn *entry, uintptr_t base)
{
	struct symbol_table table = { 0 };

	for (; entry->d_tag != DT_NULL; entry++) {
		/* Some loaders add the base to these addresses, and some do not. */
		uintptr_t value = entry->d_un.d_ptr;
		const void *address = (const void *)(value < base ? value + base : value);

		if (entry->d_tag == DT_SYMTAB)
			table.symbols = address;
		else if (entry->d_tag == DT_STRTAB)
			table.names = address;
		else if (entry->d_tag == DT_GNU_HASH)
			table.gnu_hash = address;
		else if (entry->d_tag == DT_HASH)
			table.hash = address;
	}
	return table;
}

static uintptr_t find_in_file(const Elf64_Dyn *dynamic, uintptr_t base, const char *name)
{
	const struct symbol_table table = table_of(dynamic, base);

	if (!table.symbols || !table.names)
		return 0;
	uint32_t index =
		table.gnu_hash ? find_by_gnu_hash(&table, name) : find_among_all(&table, name);
	uintptr_t address = index ? base + table.symbols[index].st_value : 0;

	if (address && ELF64_ST_TYPE(table.symbols[index].st_info) == STT_GNU_IFUNC)
		return ((uintptr_t(*)(uint64_t))address)(0);
	return address;
}

static int search_file(struct dl_phdr_info *file, __attribute__((unused)) size_t size,
		       void *context)
{
	struct search *search = context;

	for (size_t i = 0; i < file->dlpi_phnum; i++) {
		if (file->dlpi_phdr[i].p_type != PT_DYNAMIC)
			continue;
		const Elf64_Dyn *dynamic = (void *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);

		if (search->skipping)
			search->skipping = dynamic != _DYNAMIC;
		else
			search->found = find_in_file(dynamic, file->dlpi_addr, search->name);
	}
	search->base = file->dlpi_addr;
	return search->found != 0;
}

static struct search lookup(struct search search)
{
	if (dl_iterate_phdr)
		dl_iterate_phdr(search_file, &search);
	return search;
}

uintptr_t lookup_anywhere(const char *name)
{
	return lookup((struct search){ .name = name }).found;
}

uintptr_t lookup_next(const char *name)
{
	return lookup((struct search){ .name = name, .skipping = true }).found;
}

/* A file's variables follow its code. */
struct code_range lookup_loader(void)
{
	const struct search search = lookup((struct search){ .name = "_rtld_global_ro" });

	return (struct code_range){ search.found ? search.base : 0, search.found };
}
