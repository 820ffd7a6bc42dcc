/* Card marking with two tables: barriers/cards/card_marker.hpp, and CardScanner::refine. There is no
 * fence between a store and its card, so each mutator does the two in either order.
 *
 * Claim: at a pause, a slot that holds a young object lies on a card that is dirty in some table.
 *
 * BROKEN_HANDSHAKE  sweeps before every mutator has left the table
 * BROKEN_PAUSE      the pause reads only the primary table
 */

#define THREADS 2

bit card[2], primary;
bit own_table[THREADS];
bool is_young[THREADS]; /* each mutator's slot; both lie on the one card */
bool in_barrier[THREADS];

inline dirty() {
  if
  :: card[own_table[me]] == 0 -> card[own_table[me]] = 1
  :: else
  fi
}

active [THREADS] proctype mutator() {
  byte me = _pid, round;
  for (round : 1 .. 2) {
    in_barrier[me] = true;
    if
    :: dirty(); is_young[me] = true
    :: is_young[me] = true; dirty()
    :: is_young[me] = false; dirty()
    fi;
    in_barrier[me] = false
  }
}

/* Refinement polls here, and so do the mutators between stores. */
inline maybe_pause() {
  if
  :: atomic {
       !in_barrier[0] && !in_barrier[1] ->
#ifdef BROKEN_PAUSE
       assert(card[primary] || !(is_young[0] || is_young[1]));
#else
       assert(card[0] || card[1] || !(is_young[0] || is_young[1]));
#endif
       card[0] = 0; card[1] = 0; is_young[0] = false; is_young[1] = false
     }
  :: true
  fi
}

active proctype refinement() {
  byte round, t;
  for (round : 1 .. 2) {
    primary = 1 - primary;
    for (t : 0 .. THREADS - 1) {
#ifdef BROKEN_HANDSHAKE
      own_table[t] = primary
#else
      atomic { !in_barrier[t] -> own_table[t] = primary }
#endif
    }
    maybe_pause();
    if
    :: card[1 - primary] ->
       card[1 - primary] = 0;
       if
       :: is_young[0] || is_young[1] -> card[primary] = 1
       :: else
       fi
    :: else
    fi;
    maybe_pause()
  }
}
