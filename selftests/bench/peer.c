// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a command under some of peer.bpf.c's programs, and prints to standard
 * error how many events arrived.
 *
 *	peer OBJECT PROGRAM[,PROGRAM...] COMMAND...
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int take_event(void *total, void *event, size_t size)
{
	++*(__u64 *)total;
	return 0;
}

static struct bpf_object *load(const char *path, pid_t target)
{
	struct bpf_object *object = bpf_object__open(path);
	__u32 key = 0;

	if (!object || bpf_object__load(object) ||
	    bpf_map__update_elem(bpf_object__find_map_by_name(object, ".bss"), &key, sizeof(key),
				 &target, sizeof(target), 0))
		errx(1, "cannot load %s", path);
	return object;
}

static __u64 count_events(struct bpf_object *object)
{
	int cpus = libbpf_num_possible_cpus();
	__u64 total = 0, *counts = calloc(cpus, sizeof(*counts));
	struct ring_buffer *ring = ring_buffer__new(
		bpf_object__find_map_fd_by_name(object, "events"), take_event, &total, NULL);
	__u32 key = 0;

	if (!counts || !ring || ring_buffer__consume(ring) < 0 ||
	    bpf_map__lookup_elem(bpf_object__find_map_by_name(object, "calls"), &key, sizeof(key),
				 counts, cpus * sizeof(*counts), 0))
		errx(1, "cannot read the events");
	while (cpus--)
		total += counts[cpus];
	free(counts);
	return total;
}

int main(int argc, char **argv)
{
	struct bpf_object *object;
	const char *name;
	pid_t child;

	if (argc < 4)
		errx(2, "usage: peer OBJECT PROGRAM[,PROGRAM...] COMMAND...");
	child = fork();
	if (!child) {
		raise(SIGSTOP);
		execvp(argv[3], argv + 3);
		err(127, "%s", argv[3]);
	}
	waitpid(child, NULL, WUNTRACED);
	object = load(argv[1], child);
	while ((name = strsep(&argv[2], ",")))
		if (!bpf_program__attach(bpf_object__find_program_by_name(object, name)))
			errx(1, "cannot attach %s", name);
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
	fprintf(stderr, "%llu\n", count_events(object));
	return 0;
}
