/* The write barrier of barriers/thread_log.cpp against the pause that drains its log. Two threads
 * write two slots whose log bits share a byte, and may leave at any time.
 *
 * Claims, at each pause: a slot that changed is in the log, with the value that it had at the pause
 * before. With COUNTING, it is there once, and no other old value is.
 *
 * BROKEN_ORDER  clears the bit before it reads the old value
 * BROKEN_CLAIM  counts references, and yet clears the bit with a load and a store
 * BROKEN_DRAIN  drains the log and resets the bits beside the running threads
 * BROKEN_EXIT   lets a thread leave without handing in its buffer
 */

#ifdef BROKEN_CLAIM
#define COUNTING
#endif

#define THREADS 2
#define SLOTS 2
#define UNLOGGED 3

byte bits = UNLOGGED;
byte slot[SLOTS];      /* each store writes a value of its own */
byte at_pause[SLOTS];
byte next_value = 1;
bool is_stopped;
bool is_storing[THREADS], has_left[THREADS];

/* Per slot: how often it is logged, and how often with the value that it had at the pause. */
typedef Log { byte entries[SLOTS]; byte first_values[SLOTS] }
Log buffer[THREADS], shared;

inline flush(t) {
  d_step {
    for (i : 0 .. SLOTS - 1) {
      shared.entries[i] = shared.entries[i] + buffer[t].entries[i];
      shared.first_values[i] = shared.first_values[i] + buffer[t].first_values[i];
      buffer[t].entries[i] = 0;
      buffer[t].first_values[i] = 0
    }
    i = 0
  }
}

inline clear_bit() {
#if defined(COUNTING) && !defined(BROKEN_CLAIM)
  atomic { won = (bits >> s) & 1; bits = bits & ~(1 << s) }
#else
  seen = bits;
  bits = seen & ~(1 << s);
  won = 1
#endif
}

active [THREADS] proctype mutator() {
  byte me = _pid, stores, s, old, seen, i;
  bit won;
  do
  :: atomic { stores < 2 && !is_stopped -> is_storing[me] = true; stores++ }
     select (s : 0 .. 1);
     if
     :: (bits >> s) & 1 ->
#ifdef BROKEN_ORDER
        clear_bit();
        old = slot[s];
#else
        old = slot[s];
        clear_bit();
#endif
        d_step {
          buffer[me].entries[s] = buffer[me].entries[s] + won;
          buffer[me].first_values[s] = buffer[me].first_values[s] + (won && old == at_pause[s]);
          old = 0; seen = 0; won = 0
        }
     :: else
     fi;
     atomic { slot[s] = next_value; next_value++; is_storing[me] = false; s = 0 }
  :: atomic {
       !is_stopped;
#ifndef BROKEN_EXIT
       flush(me);
#endif
       has_left[me] = true
     }
     break
  od
}

active proctype collector() {
  byte pause, t, i;
  for (pause : 1 .. 2) {
    is_stopped = true;
#ifndef BROKEN_DRAIN
    !is_storing[0] && !is_storing[1];
#endif
    for (t : 0 .. THREADS - 1) {
      if
      :: !has_left[t] -> flush(t)
      :: else
      fi
    }
    atomic {
      for (i : 0 .. SLOTS - 1) {
        assert(slot[i] == at_pause[i] || shared.first_values[i] > 0);
#ifdef COUNTING
        assert(shared.entries[i] <= 1 && shared.entries[i] == shared.first_values[i]);
#endif
        bits = (shared.entries[i] > 0 -> UNLOGGED : bits);
        shared.entries[i] = 0;
        shared.first_values[i] = 0;
        at_pause[i] = slot[i]
      }
      i = 0
    }
    is_stopped = false
  }
}
