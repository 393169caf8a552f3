// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "internal.h"

static int open_device(void)
{
	int fd = open(KTRACE_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	switch (errno) {
	case ENOENT:
	case ENODEV:
		return ktrace_fail(-errno, "the module is not loaded: there is no " KTRACE_DEVICE);
	case EACCES:
	case EPERM:
		return ktrace_fail(
			-errno, KTRACE_DEVICE
			" is for CAP_SYS_ADMIN in the first user namespace, on a kernel that is not locked down");
	case EUSERS:
		return ktrace_fail(-errno, "all %d sessions are in use", KTRACE_MAX_SESSIONS);
	default:
		return ktrace_fail(-errno, KTRACE_DEVICE ": %m");
	}
}

static int request_on(int fd, unsigned long request, void *argument)
{
	struct ktrace_reason reason = {};
	int error;

	if (!ioctl(fd, request, argument))
		return 0;
	error = errno;
	ioctl(fd, KTRACE_IOC_REASON, &reason);
	return ktrace_fail(-error, "%.*s", (int)sizeof(reason.text),
			   reason.text[0] ? reason.text : strerror(error));
}

int ktrace_request(struct ktrace_session *session, unsigned long request, void *argument)
{
	return request_on(session->fd, request, argument);
}

int ktrace_module_info(struct ktrace_info *info)
{
	int fd = open_device(), error;

	if (fd < 0)
		return fd;
	error = request_on(fd, KTRACE_IOC_INFO, info);
	close(fd);
	return error;
}

static int map_part(int fd, struct mapping *mapping, off_t offset, size_t size, int protection)
{
	void *address = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	if (address == MAP_FAILED)
		return ktrace_fail(-errno, "cannot map the rings: %m");
	*mapping = (struct mapping){ address, size };
	return 0;
}

static int map_rings(struct ktrace_session *session)
{
	size_t count = session->setup.ring_count;
	int fd = session->fd;

	return map_part(fd, &session->states, KTRACE_MMAP_STATES,
			count * sizeof(struct ktrace_ring_state), PROT_READ) ?:
	       map_part(fd, &session->tails, KTRACE_MMAP_TAILS, count * sizeof(__u64),
			PROT_READ | PROT_WRITE) ?:
	       map_part(fd, &session->data, KTRACE_MMAP_DATA, count * 2 * session->setup.ring_bytes,
			PROT_READ);
}

/* A caller built for a later version may pass more options, as long as it leaves them zero. */
static int read_options(struct ktrace_setup *setup, const struct ktrace_options *given)
{
	struct ktrace_options options = {};

	if (given) {
		if (given->size < sizeof(given->size))
			return ktrace_fail(-EINVAL, "the options do not state their size");
		for (size_t i = sizeof(options); i < given->size; i++)
			if (((const char *)given)[i])
				return ktrace_fail(-E2BIG, "an option is newer than this library");
		memcpy(&options, given, MIN(given->size, sizeof(options)));
	}
	*setup = (struct ktrace_setup){
		.abi = KTRACE_ABI,
		.flags = options.flags,
		.ring_bytes = options.ring_bytes,
		.record_bytes = options.record_bytes,
		.latency_ms = options.latency_ms,
	};
	return 0;
}

static int set_up(struct ktrace_session *session, const struct ktrace_options *options)
{
	int error = read_options(&session->setup, options);

	if (error)
		return error;
	session->fd = open_device();
	if (session->fd < 0)
		return session->fd;
	error = ktrace_request(session, KTRACE_IOC_SETUP, &session->setup);
	if (error)
		return error;
	return map_rings(session) ?: ktrace_reader_init(session);
}

int ktrace_open(struct ktrace_session **session, const struct ktrace_options *options)
{
	int error;

	*session = calloc(1, sizeof(**session));
	if (!*session)
		return ktrace_fail(-ENOMEM, "out of memory");
	(*session)->fd = -1;
	error = set_up(*session, options);
	if (error) {
		ktrace_close(*session);
		*session = NULL;
	}
	return error;
}

static void unmap_part(const struct mapping *mapping)
{
	if (mapping->address)
		munmap(mapping->address, mapping->size);
}

void ktrace_close(struct ktrace_session *session)
{
	if (!session)
		return;
	ktrace_reader_free(session);
	unmap_part(&session->data);
	unmap_part(&session->tails);
	unmap_part(&session->states);
	if (session->fd >= 0)
		close(session->fd);
	free(session);
}

int ktrace_fd(const struct ktrace_session *session)
{
	return session->fd;
}

int ktrace_target(struct ktrace_session *session, enum ktrace_target_kind kind, int id,
		  uint32_t flags)
{
	struct ktrace_target target = { .kind = kind, .id = id, .flags = flags };

	return ktrace_request(session, KTRACE_IOC_TARGET, &target) ?: (int)target.waits;
}

long ktrace_census(struct ktrace_session *session)
{
	uint64_t count;

	return ktrace_request(session, KTRACE_IOC_CENSUS, &count) ?: (long)count;
}

int ktrace_attach(struct ktrace_session *session, enum ktrace_probe_kind kind, uint32_t program,
		  const struct ktrace_place *places, size_t count)
{
	struct ktrace_attach attach = {
		.kind = kind,
		.program = program,
		.places = (uintptr_t)places,
		.place_count = MIN(count, UINT32_MAX),
	};

	return ktrace_request(session, KTRACE_IOC_ATTACH, &attach) ?: (int)attach.probe;
}

int ktrace_detach(struct ktrace_session *session, uint32_t probe)
{
	return ktrace_request(session, KTRACE_IOC_DETACH, (void *)(uintptr_t)probe);
}

int ktrace_sites(struct ktrace_session *session, uint32_t first, struct ktrace_site_info *sites,
		 uint32_t count)
{
	struct ktrace_sites range = { .sites = (uintptr_t)sites, .first = first, .count = count };

	return ktrace_request(session, KTRACE_IOC_SITES, &range) ?: (int)range.count;
}

int ktrace_site_symbol(struct ktrace_session *session, uint32_t site,
		       char name[KTRACE_SYMBOL_BYTES])
{
	struct ktrace_symbol_name symbol = { .site = site };
	int error = ktrace_request(session, KTRACE_IOC_SYMBOL, &symbol);

	memcpy(name, symbol.name, sizeof(symbol.name));
	return error;
}

int ktrace_start(struct ktrace_session *session)
{
	return ktrace_request(session, KTRACE_IOC_START, NULL);
}

int ktrace_stop(struct ktrace_session *session)
{
	return ktrace_request(session, KTRACE_IOC_STOP, NULL);
}

int ktrace_counters(struct ktrace_session *session, uint32_t probe,
		    struct ktrace_counters *counters)
{
	*counters = (struct ktrace_counters){ .probe = probe };
	return ktrace_request(session, KTRACE_IOC_COUNTERS, counters);
}
