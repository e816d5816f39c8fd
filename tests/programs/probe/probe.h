/* The steps that scenarios are made of, and the scenarios. */
#pragma once

#define PAGE 4096L

struct probe {
	const char *scenario;
	char **args;
	char bytes[4 * PAGE];
};

/* steps.c */
void __attribute__((format(printf, 1, 2))) say(const char *format, ...);
long show(const char *label, long result);
long show_success(const char *label, long result);
void show_error(const char *label, int error);
void show_wait(const struct probe *probe, const char *label, long *since);
int must(long result);
void pause_at(const char *word);
void begin(const struct probe *probe);
long milliseconds(void);

/* disks.c */
void space(struct probe *probe);
void read_only(struct probe *probe);
void broken(struct probe *probe);
void slow_disk(struct probe *probe);

/* limits.c */
void descriptors(struct probe *probe);
void processes(struct probe *probe);
void memory(struct probe *probe);

/* peers.c */
void ended(struct probe *probe);
void refused(struct probe *probe);
void cut_short(struct probe *probe);
void silent(struct probe *probe);
void slow_peer(struct probe *probe);
void late(struct probe *probe);
void names(struct probe *probe);
