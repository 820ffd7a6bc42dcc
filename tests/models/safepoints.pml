/* The handshake and the stop of runtime/threads/safepoints.cpp, with the allocation limit that
 * brings a mutator to its poll. Every access there is sequentially consistent, as every step is here.
 *
 * Claims: no mutator is in the heap during a stop; a handshake's action runs once for each thread,
 * while that thread is out of the heap; no request and no wake-up is lost (that would be a deadlock).
 *
 * BROKEN_LIMIT  looks for a request before it restores the limit
 * BROKEN_LEAVE  leaves the safe state with a load and a store
 * BROKEN_WAKE   reads the count of releases after it has looked at its own state
 */

#define THREADS 2
#define SAFE 1
#define ASKED 2
#define WAITING 4

byte state[THREADS] = SAFE;
bit limit[THREADS];
byte unanswered, releases;
bool has_action, is_done;
bool sleeps[THREADS], coordinator_sleeps, may_sleep;
bool in_heap[THREADS];
byte actions[THREADS];

inline release(t) {
  atomic { state[t] = ((state[t] & WAITING) != 0 -> 0 : SAFE) }
}

inline answer(t, left) {
  if
  :: has_action -> assert(!in_heap[t]); actions[t]++; release(t)
  :: else
  fi;
  atomic { left = unanswered; unanswered-- }
  if
  :: left == 1 && may_sleep -> coordinator_sleeps = false
  :: else
  fi;
  left = 0
}

inline await_release() {
  do
  ::
#ifndef BROKEN_WAKE
     seen = releases;
#endif
     if
     :: (state[me] & SAFE) == 0 -> break
     :: else
     fi;
#ifdef BROKEN_WAKE
     seen = releases;
#endif
     atomic { sleeps[me] = releases == seen }
     !sleeps[me]
  od;
  seen = 0
}

inline enter_safe() {
  atomic { seen = state[me]; state[me] = state[me] | SAFE }
  if
  :: (seen & ASKED) != 0 -> answer(me, seen)
  :: else -> seen = 0
  fi
}

inline leave_safe() {
#ifdef BROKEN_LEAVE
  seen = state[me];
  state[me] = (seen == SAFE -> 0 : seen | WAITING);
#else
  atomic { seen = state[me]; state[me] = (seen == SAFE -> 0 : seen | WAITING) }
#endif
  if
  :: seen != SAFE -> await_release()
  :: else -> seen = 0
  fi
}

inline poll() {
  if
  :: (state[me] & ASKED) != 0 ->
     state[me] = state[me] | SAFE | WAITING;
     answer(me, seen);
     await_release()
  :: else
  fi;
#ifdef BROKEN_LIMIT
  seen = state[me] & ASKED;
  limit[me] = seen == 0;
  seen = 0
#else
  limit[me] = 1;
  if
  :: (state[me] & ASKED) != 0 -> limit[me] = 0
  :: else
  fi
#endif
}

active [THREADS] proctype mutator() {
  byte me = _pid, seen, blockings;
  leave_safe();
  do
  :: in_heap[me] = true;
     if
     :: blockings < 1 -> blockings++; in_heap[me] = false; enter_safe(); leave_safe()
     :: true ->  /* it allocates until the limit stops it */
        limit[me] == 0 || is_done;
        in_heap[me] = false;
        if
        :: is_done -> break
        :: else -> poll()
        fi
     fi
  od
}

inline ask_all() {
  unanswered = THREADS;
  for (t : 0 .. THREADS - 1) {
    atomic { seen = state[t]; state[t] = state[t] | ASKED }
    if
    :: (seen & SAFE) != 0 -> answer(t, seen)
    :: else -> limit[t] = 0; seen = 0
    fi
  }
}

inline wake_released() {
  releases++;
  atomic { for (t : 0 .. THREADS - 1) { sleeps[t] = false } }
}

inline await_answers() {
  do
  :: seen = unanswered;
     if
     :: seen == 0 -> break
     :: else
     fi;
     may_sleep = true;
     atomic { coordinator_sleeps = unanswered == seen }
     !coordinator_sleeps
  od;
  may_sleep = false
}

active proctype coordinator() {
  byte round, t, seen;
  for (round : 1 .. 3) {
    if
    :: has_action = true;
       ask_all();
       wake_released();
       await_answers();
       has_action = false;
       atomic { for (t : 0 .. THREADS - 1) { assert(actions[t] == 1); actions[t] = 0 } }
    :: ask_all();
       await_answers();
       for (t : 0 .. THREADS - 1) { assert(!in_heap[t]) }
       for (t : 0 .. THREADS - 1) { release(t) }
       wake_released()
    fi
  }
  is_done = true
}
