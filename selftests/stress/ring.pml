/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One ring, for spin: the writers of kmod/ring.[ch] and of ktrace_hit_record(),
 * and the reader of tools/libktrace/reader.c. Each inline has its function's name.
 *
 * Nesting. A task, an interrupt and an NMI write. Each can start between any two
 * steps of one below it, which then stands still until it is done.
 *
 * Ordering. The writers share a CPU, and see their own stores. The reader sees a
 * store only once it has drained, and stores to different words drain in any
 * order. A release first drains all before it.
 *
 * A record is one cell, and positions wrap at 256. Notices and wake-ups are left out.
 * The environment sets the scene, so that one binary checks every case.
 */
#define SIZE	4
#define QUARTER 1

/* The words that the reader sees: the cells, and these. */
#define HEAD  SIZE
#define BUSY  (SIZE + 1)
#define WORDS (SIZE + 2)

#define WRAP(x)		((x) & 255)
#define SIGNED(x)	(WRAP((x) + 128) - 128)
#define RECORD(at, time) ((at) * 16 + (time))

/* Each of these breaks the protocol on purpose, and the check must notice. */
#define HEAD_WITHOUT_RELEASE 1
#define BUSY_WITHOUT_RELEASE 2
#define HEAD_WITHOUT_ACQUIRE 3
#define TAIL_WITHOUT_RELEASE 4
#define NESTED_PUBLISHES     5
#define NO_SECOND_LOOK	     6
#define PLAIN_CLAIM	     7
#define CLOCK_BEFORE_ENTER   8
#define CLOCK_AFTER_CLAIM    9
#define HEAD_BEFORE_BUSY     10
#define NO_SLACK	     11
#define TRUSTED_TAIL	     12
#define NEGATIVE_LIMIT	     13

hidden byte flaw, is_hostile, writes[3];

byte own[WORDS], seen[WORDS];
byte reserved, limit, writers, tail;
byte clock, top;

/* For the checks alone. */
byte written; /* records that found room */

inline release(word, value, flawed)
{
	for (i : 0 .. WORDS - 1) {
		seen[i] = (flaw == flawed || is_hostile -> seen[i] : own[i])
	}
	i = 0;
	own[word] = value
}

/* Only a load can tell when a store drained, so each load may drain its word first. */
inline load(to, word)
{
	if
	:: seen[word] != own[word] -> seen[word] = own[word]
	:: true
	fi;
	to = seen[word]
}

/* Each atomic or d_step block has one access that another process could notice. */

inline read_clock()
{
	clock = clock + !is_hostile;
	ticks = clock
}

inline ktrace_ring_enter()
{
	i = writers;
	d_step { writers = i + 1; i = 0 }
	own[BUSY] = 1
}

inline ktrace_ring_commit()
{
	if
	:: d_step { writers > 1 && flaw != NESTED_PUBLISHES -> writers-- }
	:: writers == 1 || flaw == NESTED_PUBLISHES ->
		do
		:: head = reserved;
		   d_step { release(HEAD, head, HEAD_WITHOUT_RELEASE) }
		   writers = 0;
		   if
		   :: atomic { head == reserved || flaw == NO_SECOND_LOOK -> head = 0; break }
		   :: atomic { else -> head = 0 } writers = 1
		   fi
		od;
		atomic { skip; release(BUSY, 0, BUSY_WITHOUT_RELEASE) }
	fi
}

inline ktrace_ring_claim()
{
	claimed = reserved == head || flaw == PLAIN_CLAIM;
	reserved = (claimed -> head + 1 : reserved);
	written = written + claimed;
	/* Nothing is overwritten while it is unfinished, or unread. */
	assert(reserved - own[HEAD] <= SIZE);
	assert(reserved - tail <= SIZE)
}

inline fill_record()
{
	if
	:: flaw == CLOCK_AFTER_CLAIM -> read_clock()
	:: else
	fi;
	own[head % SIZE] = (claimed && !is_hostile -> RECORD(head, ticks) : own[head % SIZE]);
	head = 0;
	ticks = 0
}

/* A hostile reader has put a new value there for each look: too old, fitting or too new. */
inline read_tail()
{
	if
	:: is_hostile ->
		select (i : 0 .. SIZE + 3);
		known_tail = WRAP(own[HEAD] + 2 - i);
		i = 0
	:: else -> known_tail = tail
	fi;
	if
	:: WRAP(own[HEAD] - known_tail) <= SIZE || flaw == TRUSTED_TAIL
	:: else -> known_tail = WRAP(own[HEAD] - SIZE)
	fi;
	/* Of a hostile reader, the furthest tail that was believed. */
	tail = (SIGNED(known_tail) > tail -> known_tail : tail)
}

inline ktrace_ring_write()
{
	atomic { read_tail() }
	ktrace_ring_enter();
	do
	:: d_step { WRAP(reserved + 1 - known_tail) > SIZE -> is_calm = false } break
	:: d_step { WRAP(reserved + 1 - known_tail) <= SIZE -> head = reserved }
	   d_step { read_clock() }
	   d_step { ktrace_ring_claim() }
	   if
	   :: d_step { claimed -> is_calm = WRAP(head + 1 - known_tail) < QUARTER; fill_record() }
	      break
	   :: else
	   fi
	od;
	ktrace_ring_commit();
	d_step {
		limit = WRAP(known_tail + (is_calm -> 1 : 2) * QUARTER);
		limit = (SIGNED(limit) < 0 && flaw != NEGATIVE_LIMIT -> 0 : limit)
	}
}

inline ktrace_hit_record()
{
	head = reserved;
	if
	:: head + 1 <= limit ->
		if
		:: d_step { flaw == CLOCK_BEFORE_ENTER -> read_clock() } ktrace_ring_enter()
		:: flaw != CLOCK_BEFORE_ENTER -> ktrace_ring_enter(); d_step { read_clock() }
		fi;
		d_step { ktrace_ring_claim() }
		d_step { fill_record() }
		ktrace_ring_commit()
	:: atomic { else -> head = 0 }
	fi
}

/* The writers are processes 1 to 3, in the order in which they can interrupt each other. */
proctype writer() provided (top <= _pid)
{
	byte left = writes[_pid - 1], below, head, known_tail, ticks, i;
	bool claimed, is_calm;

	do
	:: d_step { left -> left--; below = top; top = _pid }
	   if
	   :: ktrace_hit_record();
	      if
	      :: !claimed -> ktrace_ring_write()
	      :: else
	      fi
	   :: ktrace_ring_write() /* a program's record, or another task's */
	   fi;
	   atomic {
		top = below;
		/* At rest, every record is published, and the ring holds back no other. */
		assert(top || (own[HEAD] == written && reserved == written && !own[BUSY] && !writers));
		below = 0; head = 0; known_tail = 0; ticks = 0; claimed = false; is_calm = false
	   }
	:: atomic { !left -> break }
	od
}

inline start_batch()
{
	/* KTRACE_RING_SLACK_NS: a record that is older than the horizon has had its mark seen. */
	d_step {
		seen[BUSY] = seen[BUSY] || (own[BUSY] && flaw != NO_SLACK);
		horizon = clock + 1
	}
	if
	:: atomic { flaw == HEAD_BEFORE_BUSY -> load(head, HEAD) }
	   atomic { load(was_busy, BUSY); horizon = (was_busy -> 0 : horizon) }
	:: atomic {
		flaw != HEAD_BEFORE_BUSY -> load(was_busy, BUSY);
		horizon = (was_busy -> 0 : horizon);
		early = (flaw == HEAD_WITHOUT_ACQUIRE -> seen[position % SIZE] + 1 : 0)
	   }
	   atomic { load(head, HEAD) }
	fi
}

/* Records come whole, in their places, and no older than any promise made before them. */
inline take_record()
{
	load(record, position % SIZE);
	record = (early -> early - 1 : record);
	assert(record / 16 == position);
	assert(record % 16 >= promised);
	promised = record % 16;
	record = 0;
	early = 0;
	position++
}

proctype reader()
{
	byte position = tail, head, horizon, promised, record, early;
	bool was_busy;

	do
	:: start_batch();
	   do
	   :: d_step { position != head && flaw == TAIL_WITHOUT_RELEASE -> tail = position + 1 }
	      atomic { take_record() }
	   :: atomic { position != head && flaw != TAIL_WITHOUT_RELEASE -> take_record(); tail++ }
	   :: atomic {
		position == head -> promised = (horizon > promised -> horizon : promised);
		head = 0; horizon = 0; early = 0; was_busy = false;
		break
	      }
	   od
	od
}

c_decl {
	\#include <stdlib.h>
	\#define SETTING(name) atoi(getenv(name) ?: "0")
}

init {
	c_code {
		flaw = SETTING("FLAW");
		is_hostile = SETTING("HOSTILE");
		writes[0] = SETTING("TASK");
		writes[1] = SETTING("INTERRUPT");
		writes[2] = SETTING("NMI");
	};
	atomic {
		/* The ring starts empty, or with room for one record, or about to wrap. */
		if
		:: is_hostile
		:: reserved = SIZE - 1
		:: reserved = SIZE - 1; tail = SIZE - 1
		fi;
		for (written : 0 .. reserved - 1) {
			own[written] = RECORD(written, 0);
			seen[written] = own[written]
		}
		own[HEAD] = reserved;
		seen[HEAD] = reserved;
		limit = tail + 2 * QUARTER;
		run writer();
		run writer();
		run writer();
		if
		:: !is_hostile -> run reader()
		:: else
		fi
	}
}
