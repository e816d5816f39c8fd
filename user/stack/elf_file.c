#include "stack/elf_file.h"

#include "base/file.h"

#include <gelf.h>
#include <sys/param.h>

static void read_segments(struct elf_file *file)
{
	GElf_Phdr header, *segment = NULL;

	if (!gelf_getphdr(file->elf, 0, &header))
		return;
	file->start = UINT64_MAX;
	for (int i = 0; (segment = gelf_getphdr(file->elf, i, &header)); i++) {
		file->has_interpreter |= segment->p_type == PT_INTERP;
		if (segment->p_type != PT_LOAD || segment->p_offset > file->size ||
		    segment->p_filesz > file->size - segment->p_offset)
			continue;
		*VEC_ADD(&file->segments) =
			(struct elf_segment){ file->bytes + segment->p_offset, segment->p_vaddr,
					      segment->p_filesz, segment->p_flags & PF_X };
		file->start = MIN(file->start, segment->p_vaddr - segment->p_offset);
		file->end = MAX(file->end, segment->p_vaddr + segment->p_memsz);
	}
}

static void read_symbols(struct elf_file *file, Elf_Scn *section)
{
	GElf_Shdr copy, *header = gelf_getshdr(section, &copy);
	GElf_Sym symbol;

	if (!header || (header->sh_type != SHT_SYMTAB && header->sh_type != SHT_DYNSYM))
		return;
	Elf_Data *data = elf_getdata(section, NULL);

	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(file->elf, header->sh_link, symbol.st_name);
		int type = GELF_ST_TYPE(symbol.st_info);

		if (name && symbol.st_shndx != SHN_UNDEF &&
		    (type == STT_FUNC || type == STT_OBJECT))
			*VEC_ADD(&file->symbols) =
				(struct elf_symbol){ name, symbol.st_value, symbol.st_size };
	}
}

static struct elf_file *file_of(Elf *elf)
{
	struct elf_file *file = NEW(struct elf_file);

	file->elf = elf;
	file->bytes = (const unsigned char *)elf_rawfile(elf, &file->size);

	GElf_Ehdr copy, *header = file->bytes ? gelf_getehdr(elf, &copy) : NULL;

	if (!header)
		return file;
	file->word_size = gelf_getclass(elf) == ELFCLASS32 ? 4 : 8;
	file->entry = header->e_entry;
	read_segments(file);
	return file;
}

static struct elf_file *with_symbols(struct elf_file *file)
{
	for (Elf_Scn *section = NULL;
	     file->word_size && (section = elf_nextscn(file->elf, section));)
		read_symbols(file, section);
	return file;
}

struct elf_file *elf_file_open_without_symbols(const char *path)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	elf_version(EV_CURRENT);
	return file_of(elf_begin(fd, ELF_C_READ_MMAP, NULL));
}

struct elf_file *elf_file_open(const char *path)
{
	return with_symbols(elf_file_open_without_symbols(path));
}

struct elf_file *elf_file_of_bytes(const void *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	return with_symbols(file_of(elf_memory((char *)bytes, size)));
}

void elf_file_free(struct elf_file *file)
{
	VEC_FREE(&file->segments);
	VEC_FREE(&file->symbols);
	elf_end(file->elf);
	free(file);
}

const struct elf_symbol *elf_file_symbol(const struct elf_file *file, const char *name)
{
	VEC_EACH(symbol, &file->symbols)
		if (strcmp(symbol->name, name) == 0)
			return symbol;
	return NULL;
}

const unsigned char *elf_file_bytes(const struct elf_file *file, uint64_t address, size_t length)
{
	VEC_EACH(segment, &file->segments) {
		uint64_t at = address - segment->address;

		if (at <= segment->size && length <= segment->size - at)
			return segment->bytes + at;
	}
	return NULL;
}

static const GElf_Shdr *section_named(const struct elf_file *file, const char *name,
				      GElf_Shdr *copy)
{
	size_t names = 0;

	if (!file->word_size || elf_getshdrstrndx(file->elf, &names) < 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const GElf_Shdr *header = gelf_getshdr(section, copy);
		const char *own = header ? elf_strptr(file->elf, names, header->sh_name) : NULL;

		if (own && strcmp(own, name) == 0)
			return header;
	}
	return NULL;
}

bool elf_file_has_section(const struct elf_file *file, const char *name)
{
	return section_named(file, name, &(GElf_Shdr){ 0 });
}

struct elf_section elf_file_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr copy;
	const GElf_Shdr *header = section_named(file, name, &copy);

	if (!header || header->sh_type == SHT_NOBITS || header->sh_offset > file->size ||
	    header->sh_size > file->size - header->sh_offset)
		return (struct elf_section){ (const unsigned char *)"", 0, 0 };
	return (struct elf_section){ file->bytes + header->sh_offset, header->sh_addr,
				     header->sh_size };
}
