#include "syscall/program_abi.h"

#include "base/file.h"

#include <elf.h>
#include <unistd.h>

enum abi program_abi(pid_t pid)
{
	AUTO_FREE char *link = xformat("/proc/%d/exe", pid);

	return program_file_abi(link);
}

enum abi program_file_abi(const char *path)
{
	AUTO_FD int program = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	Elf32_Ehdr header;

	if (read(program, &header, sizeof(header)) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS32)
		return ABI_64;
	return header.e_machine == EM_386      ? ABI_32
	       : header.e_machine == EM_X86_64 ? ABI_X32
					       : ABI_COUNT;
}
