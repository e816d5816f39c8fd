/* Disks. The tests prepare the directories "disk" and "outside". */
#include "probe.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static void show_statfs(void)
{
	struct statvfs info;

	if (show("statfs", statvfs("disk", &info)) < 0)
		return;
	show("statfs shows space", info.f_bavail > 0);
	show("statfs shows read-only", !!(info.f_flag & ST_RDONLY));
}

static void use_other_files(struct probe *probe)
{
	int ends[2];

	must(pipe(ends));
	show("write outside", write(creat("outside/new", 0600), probe->bytes, PAGE));
	show("write to a pipe", write(ends[1], probe->bytes, 1));
	show("write to a memory file", write(memfd_create("probe", 0), probe->bytes, PAGE));
}

static void copy_in_and_out(int inside)
{
	int source = must(open("outside/source", O_RDONLY)), ends[2];
	int outside = must(creat("outside/copy", 0600));

	must(pipe(ends));
	must(write(ends[1], "x", 1));
	lseek(inside, 0, SEEK_END);
	show("sendfile in", sendfile(inside, source, NULL, PAGE));
	show("splice in", splice(ends[0], NULL, inside, NULL, 1, 0));
	show("sendfile out", sendfile(outside, inside, &(off_t){ 0 }, PAGE));
	show("splice out", splice(inside, &(off_t){ 0 }, ends[1], NULL, 1, 0));
}

void space(struct probe *probe)
{
	int old = must(open("disk/old", O_RDWR)), log = must(open("disk/old", O_WRONLY | O_APPEND));
	int sparse = must(open("disk/sparse", O_RDWR)), empty = must(creat("disk/empty", 0600));
	int reserved = must(creat("disk/reserved", 0600));
	int source = must(open("disk/victim", O_RDONLY));
	struct iovec piece = { probe->bytes, PAGE };

	must(fallocate(reserved, FALLOC_FL_KEEP_SIZE, 0, 4 * PAGE));
	begin(probe);
	show("first write", write(empty, probe->bytes, PAGE));
	show("filling write", write(empty, probe->bytes, 3 * PAGE));
	show("next write", write(empty, probe->bytes, 1));
	show("empty write", write(empty, probe->bytes, 0));
	show("writev", writev(empty, &piece, 1));
	show("append", write(log, probe->bytes, 1));
	show("read", read(old, probe->bytes, PAGE));
	show("overwrite", pwrite(old, probe->bytes, PAGE, 0));
	show("overwrite past the end", pwrite(old, probe->bytes, 2 * PAGE, PAGE));
	show("write into a hole", pwrite(sparse, probe->bytes, PAGE, 8 * PAGE));
	show("write before a hole", pwrite(sparse, probe->bytes, PAGE, 0));
	show("write into reserved space", write(reserved, probe->bytes, PAGE));
	show("fallocate", fallocate(empty, 0, 16 * PAGE, PAGE));
	show("fallocate what it has", fallocate(old, 0, 0, PAGE));
	show("copy_file_range", copy_file_range(source, NULL, empty, NULL, PAGE, 0));
	lseek(source, 0, SEEK_END);
	show("copy_file_range of nothing", copy_file_range(source, NULL, empty, NULL, PAGE, 0));
	copy_in_and_out(old);
	show("ftruncate to a hole", ftruncate(sparse, 512 * PAGE));
	show("fsync", fsync(old));
	show_success("create", creat("disk/new", 0600));
	show("mkdir", mkdir("disk/directory", 0700));
	show("mkdir of what exists", mkdir("disk/sub", 0700));
	show("rename", rename("disk/new", "disk/newer"));
	show_statfs();
	use_other_files(probe);
	show("unlink", unlink("disk/victim"));
}

static void change_names(void)
{
	show_success("open to write", open("disk/old", O_WRONLY));
	show_success("open to empty", open("disk/old", O_RDONLY | O_TRUNC));
	show_success("create", open("disk/new", O_WRONLY | O_CREAT, 0600));
	show_success("create without a name", open("disk", O_WRONLY | O_TMPFILE, 0600));
	show("mkdir", mkdir("disk/directory", 0700));
	show("mkfifo", mkfifo("disk/fifo", 0600));
	show("symlink", symlink("old", "disk/symlink"));
	show("link", link("disk/old", "disk/link"));
	show("rename", rename("disk/victim", "disk/renamed"));
	show("chmod", chmod("disk/old", 0600));
	show("chown", chown("disk/old", getuid(), getgid()));
	show("utimensat", utimensat(AT_FDCWD, "disk/old", NULL, 0));
	show("truncate", truncate("disk/old", 1));
	show("unlink", unlink("disk/victim"));
	show("rmdir", rmdir("disk/sub"));
}

void read_only(struct probe *probe)
{
	int old = must(open("disk/old", O_RDONLY));

	begin(probe);
	show("read", read(old, probe->bytes, PAGE));
	show("write to a reader", write(old, probe->bytes, 1));
	show("fsync", fsync(old));
	show("fchmod", fchmod(old, 0600));
	show("futimens", futimens(old, NULL));
	show("sendfile out", sendfile(creat("outside/copy", 0600), old, NULL, PAGE));
	show_success("open to read", open("disk/old", O_RDONLY));
	show("access to read", access("disk/old", R_OK));
	show("access to write", access("disk/old", W_OK));
	change_names();
	show("unlink what is missing", unlink("disk/missing"));
	show_success("lookup: open what is missing", open("disk/missing", O_WRONLY));
	show_success("lookup: create what exists",
		     open("disk/old", O_WRONLY | O_CREAT | O_EXCL, 0600));
	show_success("lookup: open a directory", open("disk/sub", O_WRONLY));
	show("lookup: mkdir of what exists", mkdir("disk/sub", 0700));
	show("lookup: mkdir below what is missing", mkdir("disk/missing/new", 0700));
	show("lookup: unlink below what is missing", unlink("disk/missing/old"));
	show("lookup: link what is missing", link("disk/missing", "disk/link"));
	show("lookup: chmod what is missing", chmod("disk/missing", 0600));
	show("lookup: truncate a directory", truncate("disk/sub", 0));
	show_statfs();
	use_other_files(probe);
}

void broken(struct probe *probe)
{
	int old = must(open("disk/old", O_RDWR)), directory = must(open("disk", O_RDONLY));
	struct stat info;

	begin(probe);
	show("read", read(old, probe->bytes, PAGE));
	show("write", write(old, probe->bytes, PAGE));
	show("fsync", fsync(old));
	show("fdatasync", fdatasync(old));
	show("ftruncate", ftruncate(old, 1));
	show("fallocate", fallocate(old, 0, 0, 4 * PAGE));
	show("fchmod", fchmod(old, 0600));
	show("fstat", fstat(old, &info));
	show("stat", stat("disk/old", &info));
	show("getdents", syscall(SYS_getdents64, directory, probe->bytes, PAGE));
	copy_in_and_out(old);
	show_success("open to read", open("disk/old", O_RDONLY));
	change_names();
	show("close", close(old));
	use_other_files(probe);
}

/* slow-disk MILLISECONDS */
void slow_disk(struct probe *probe)
{
	int old = must(open("disk/old", O_RDWR | O_DIRECT));
	int cached = must(open("disk/victim", O_WRONLY));
	void *page = aligned_alloc(PAGE, PAGE);

	begin(probe);
	long since = milliseconds();

	show("read", read(old, page, PAGE));
	show_wait(probe, "read", &since);
	show("write", write(old, page, PAGE));
	show_wait(probe, "write", &since);
	must(write(cached, page, PAGE));
	since = milliseconds();
	show("fsync", fsync(cached));
	show_wait(probe, "fsync", &since);
	use_other_files(probe);
	free(page);
}
