// SPDX-License-Identifier: GPL-2.0-only
/* System V's semaphores, messages and shared memory, and POSIX's queues. */
#include <linux/fcntl.h>
#include <linux/msg.h>
#include <linux/sem.h>
#include <linux/shm.h>

#include "syscalls/shapes.h"

#define PERMISSIONS 0777
#define NEW_LAYOUT 0x100

static void print_creation(struct ktrace_view *view, const struct ktrace_shape *shape,
			   uint64_t value)
{
	if (value & ~PERMISSIONS) {
		ktrace_put_flags(view, shape->names, value & ~PERMISSIONS);
		put(view, "|");
	}
	ktrace_print_octal(view, shape, value & PERMISSIONS);
}

static void print_command(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	if (value & NEW_LAYOUT)
		put(view, "IPC_64|");
	ktrace_put_enum(view, shape->names, value & ~NEW_LAYOUT);
}

static void capture_message(struct ktrace_capture *capture, const struct ktrace_shape *shape,
			    unsigned int index)
{
	uint16_t length = ktrace_capture_length(capture, shape);

	length = ktrace_capture_least(capture, length, 0, capture->style->string_limit);
	ktrace_capture_bytes(capture, ktrace_capture_value(capture, index), length,
			     ktrace_model_long(capture->syscall->model), 0);
}

static void print_message(struct ktrace_view *view, const struct ktrace_shape *shape,
			  uint64_t value)
{
	size_t word = ktrace_model_long(view->model), length = ktrace_length_of(view, shape);
	size_t limit = view->style->string_limit;
	const char *bytes =
		ktrace_peek_or_print(view, value, word + (length < limit ? length : limit));

	if (!bytes)
		return;
	put(view, "{mtype=");
	ktrace_put_object(view, LONG, bytes);
	put(view, ", mtext=");
	ktrace_put_limited(view, bytes + word, length, 0);
	put(view, "}");
}

/* clang-format off */
#define IPC		KTRACE_CALL_IPC
#define KEY		ENUM(ipc_key)
#define CREATION(set)	CUSTOM(print_creation, BYTES(4), .names = NAMES(set))
#define COMMAND(set)	CUSTOM(print_command, BYTES(4), .names = NAMES(set))
#define MESSAGE(...)	REFERENCE(print_message, capture_message, .length = 2, __VA_ARGS__)
#define OPERATIONS	ARRAY(STRUCT(M(sem_num, UNSIGNED(2)), M(sem_op, SIGNED(2)), \
				     M(sem_flg, FLAGS_OF(2, sem_operation))), .length = 2)
#define QUEUE		STRUCT(M(mq_flags, LONG_FLAGS(open)), M(mq_maxmsg, LONG), \
			       M(mq_msgsize, LONG), M(mq_curmsgs, LONG))

/* By <asm/ipcbuf.h> and its kin. */
#define OWNER		AT(4, uid, ID_OF(4)), AT(8, gid, ID_OF(4)), AT(20, mode, MODE)
#define OWNERSHIP	SHAPE(BYTES(48), STRUCT_OF(OWNER))
#define ORIGIN		SHAPE(BYTES(48), STRUCT_OF(OWNER, AT(0, key, UINT), AT(12, cuid, ID_OF(4)), \
						   AT(16, cgid, ID_OF(4))))

static const struct ktrace_shape queue_state = { STRUCT_OF(M(msg_perm, ORIGIN), M(msg_stime, ULONG),
	M(msg_rtime, ULONG), M(msg_ctime, ULONG), PAD(ULONG), M(msg_qnum, ULONG),
	M(msg_qbytes, ULONG), M(msg_lspid, PID), M(msg_lrpid, PID)) };
static const struct ktrace_shape queue_limits = { STRUCT_OF(M(msgpool, INT), M(msgmap, INT),
	M(msgmax, INT), M(msgmnb, INT), M(msgmni, INT), M(msgssz, INT), M(msgtql, INT),
	M(msgseg, UNSIGNED(2))) };
static const struct ktrace_shape set_state = { STRUCT_OF(M(sem_perm, ORIGIN), M(sem_otime, ULONG),
	PAD(ULONG), M(sem_ctime, ULONG), PAD(ULONG), M(sem_nsems, ULONG)) };
static const struct ktrace_shape set_state_arm64 = { STRUCT_OF(M(sem_perm, ORIGIN),
	M(sem_otime, ULONG), M(sem_ctime, ULONG), M(sem_nsems, ULONG)) };
static const struct ktrace_shape set_limits = { STRUCT_OF(M(semmap, INT), M(semmni, INT),
	M(semmns, INT), M(semmnu, INT), M(semmsl, INT), M(semopm, INT), M(semume, INT),
	M(semusz, INT), M(semvmx, INT), M(semaem, INT)) };
static const struct ktrace_shape segment_state = { BYTES(96), STRUCT_OF(AT(0, shm_perm, ORIGIN),
	AT(48, shm_segsz, ULONG), AT(80, shm_cpid, PID), AT(84, shm_lpid, PID),
	AT(88, shm_nattch, ULONG), AT(56, shm_atime, ULONG), AT(64, shm_dtime, ULONG),
	AT(72, shm_ctime, ULONG)) };

#define MSG_CONTROL(type)	ARGS(INT, COMMAND(msg_control), type)
#define SEM_CONTROL(type)	ARGS(INT, INT, COMMAND(sem_control), type)
#define SHM_CONTROL(type)	ARGS(INT, COMMAND(shm_control), type)
#define STATES(how, kind, state) WHEN(IPC_STAT, how(OUT(state))), \
	WHEN(kind##_STAT, how(OUT(state))), WHEN(kind##_STAT_ANY, how(OUT(state)))
#define SET_CONTROL(state) SEM_CONTROL(ADDRESS), VARIANTS(2, STATES(SEM_CONTROL, SEM, state), \
	WHEN(IPC_SET, SEM_CONTROL(IN(STRUCT(M(sem_perm, OWNERSHIP))))), \
	WHEN(IPC_INFO, SEM_CONTROL(OUT(&set_limits))), WHEN(SEM_INFO, SEM_CONTROL(OUT(&set_limits))))

/* Those that end in _ipc are as i386's ipc() takes them. */
const struct ktrace_description ktrace_ipc_calls[] = {
	CALL(ipc, IPC, ARGS(HEX, HEX, HEX, HEX, HEX, HEX)),
	CALL(semget, IPC, ARGS(KEY, INT, CREATION(ipc))),
	CALL(semop, IPC, ARGS(INT, OPERATIONS, UINT)),
	CALL(semtimedop, IPC, ARGS(INT, OPERATIONS, UINT, IN(TIMESPEC))),
	CALL(semctl, IPC, SET_CONTROL(&set_state)),
	CALL(semctl_arm64, IPC, SET_CONTROL(&set_state_arm64)),
	CALL(semctl_i386, IPC, SEM_CONTROL(ADDRESS)),
	CALL(semctl_ipc, IPC, ARGS(INT, INT, COMMAND(sem_control), IN(ADDRESS))),
	CALL(msgget, IPC, ARGS(KEY, CREATION(ipc))),
	CALL(msgsnd, IPC, ARGS(INT, MESSAGE(), ULONG, FLAGS(msg_transfer))),
	CALL(msgrcv, IPC, ARGS(INT, MESSAGE(LATE, .by_result = true), ULONG, LONG,
			       FLAGS(msg_transfer))),
	CALL(msgrcv_ipc, IPC, ARGS(INT, IN(STRUCT(M(msgp, ADDRESS), M(msgtyp, LONG))), ULONG, ABSENT,
				   FLAGS(msg_transfer))),
	CALL(msgctl, IPC, MSG_CONTROL(ADDRESS), VARIANTS(1, STATES(MSG_CONTROL, MSG, &queue_state),
	     WHEN(IPC_SET, MSG_CONTROL(IN(SHAPE(BYTES(96), STRUCT_OF(AT(0, msg_perm, OWNERSHIP),
								AT(88, msg_qbytes, ULONG)))))),
	     WHEN(IPC_INFO, MSG_CONTROL(OUT(&queue_limits))), WHEN(MSG_INFO, MSG_CONTROL(OUT(&queue_limits))))),
	CALL(msgctl_i386, IPC, MSG_CONTROL(ADDRESS)),
	CALL(shmget, IPC, ARGS(KEY, ULONG, CREATION(shm_get))),
	CALL(shmat, IPC | KTRACE_CALL_MEMORY, ARGS(INT, ADDRESS, FLAGS(shm_attach)), .result = HEX),
	CALL(shmat_ipc, IPC | KTRACE_CALL_MEMORY, ARGS(INT, ADDRESS, FLAGS(shm_attach), OUT(ADDRESS))),
	CALL(shmdt, IPC | KTRACE_CALL_MEMORY, ARGS(ADDRESS)),
	CALL(shmctl, IPC, SHM_CONTROL(ADDRESS), VARIANTS(1, STATES(SHM_CONTROL, SHM, &segment_state),
	     WHEN(IPC_SET, SHM_CONTROL(IN(STRUCT(M(shm_perm, OWNERSHIP))))),
	     WHEN(IPC_INFO, SHM_CONTROL(OUT(STRUCT(M(shmmax, ULONG), M(shmmin, ULONG), M(shmmni, ULONG),
					      M(shmseg, ULONG), M(shmall, ULONG))))),
	     WHEN(SHM_INFO, SHM_CONTROL(OUT(STRUCT(M(used_ids, INT), M(shm_tot, ULONG), M(shm_rss, ULONG),
		  M(shm_swp, ULONG), M(swap_attempts, ULONG), M(swap_successes, ULONG))))))),
	CALL(shmctl_i386, IPC, SHM_CONTROL(ADDRESS)),

	CALL(mq_open, ON_FD, ARGS(PATH, OPEN_FLAGS, MODE, IN(QUEUE)), NEW_FD, .mask = O_CREAT,
	     VARIANTS(1, WHEN(0, ARGS(PATH, OPEN_FLAGS), NEW_FD))),
	CALL(mq_unlink, 0, ARGS(PATH)),
	CALL(mq_timedsend, ON_FD | KTRACE_CALL_WRITES, ARGS(FD, DATA_IN(2), ULONG, UINT, IN(TIMESPEC))),
	CALL(mq_timedreceive, ON_FD | KTRACE_CALL_READS,
	     ARGS(FD, DATA_OUT(2), ULONG, OUT(UINT), IN(TIMESPEC))),
	CALL(mq_notify, ON_FD, ARGS(FD, IN(&ktrace_sigevent_shape))),
	CALL(mq_getsetattr, ON_FD, ARGS(FD, IN(QUEUE), OUT(QUEUE))),
	{}
};
/* clang-format on */
