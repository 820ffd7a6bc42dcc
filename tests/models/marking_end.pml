/* The end of snapshot marking, from runtime/collectors/toolkit/concurrent/marking_cycle.cpp, and the clearing
 * that follows it, from runtime/references/reference.cpp.
 *
 * The graph starts as root -> 1 -> 2 -> 3, and a weak reference to 4 -> 5. The mutator loads, stores
 * and reads the weak reference at will.
 *
 * Claims: the mutator never holds an object that the cycle found dead; when the cycle is over, a
 * marked object refers only to marked ones; and the cycle ends.
 *
 * BROKEN_REMARK  ends marking after the handshake, with no pause
 * BROKEN_GET     does not hand marking what it reads from a weak reference
 * BROKEN_PEEK    reads the weak slot before it looks whether clearing is under way
 */

#define OBJECTS 6 /* zero is null */
#define SET(object) (1 << (object))
#define IS_MARKED(object) ((object) == 0 || (marked & SET(object)) != 0)

byte field[OBJECTS];
byte weak = 4;
byte unlogged = 255;
byte marked, gray;    /* sets */
byte buffer, handed;  /* the SATB entries: the mutator's own, and those in the shared queue */
byte root[2];
bool is_marking = true, is_clearing, is_stopped, is_busy;

inline mark(object) {
  if
  :: !IS_MARKED(object) -> marked = marked | SET(object); gray = gray | SET(object)
  :: else
  fi
}

/* Until it sees nothing more to do. */
inline mark_all() {
  do
  :: atomic { handed != 0 -> for (i : 1 .. OBJECTS - 1) { if :: handed & SET(i) -> mark(i) :: else fi }; handed = 0; i = 0 }
  :: atomic { gray != 0 -> i = 1; do :: gray & SET(i) -> break :: else -> i++ od; gray = gray & ~SET(i) }
     i = field[i];
     atomic { mark(i); i = 0 }
  :: atomic { handed == 0 && gray == 0 } -> break
  od
}

inline at_safepoint() {
  is_stopped = true;
  !is_busy;
  atomic { handed = handed | buffer; buffer = 0 }
}

proctype mutator() {
  byte steps, r, value;
  bool clears;
  do
  :: atomic { steps < 4 && !is_stopped -> is_busy = true; steps++; select (r : 0 .. 1) }
     if
     :: root[r] != 0 -> root[1 - r] = field[root[r]]
     :: root[r] != 0 ->
        if
        :: unlogged & SET(root[r]) ->
           buffer = buffer | (is_marking -> SET(field[root[r]]) & ~1 : 0);
           unlogged = unlogged & ~SET(root[r])
        :: else
        fi;
        if
        :: field[root[r]] = root[1 - r]
        :: field[root[r]] = 0
        fi
     ::
#ifdef BROKEN_PEEK
        value = weak;
        clears = is_clearing;
#else
        clears = is_clearing;
        value = weak;
#endif
        value = (clears && !IS_MARKED(value) -> 0 : value);
#ifndef BROKEN_GET
        buffer = buffer | (is_marking && !IS_MARKED(value) -> SET(value) : 0);
#endif
        atomic { root[r] = value; value = 0; clears = false }
     fi;
     atomic { assert(is_marking || (IS_MARKED(root[0]) && IS_MARKED(root[1]))); is_busy = false; r = 0 }
  :: break
  od
}

init {
  byte i;
  atomic {
    field[1] = 2; field[2] = 3; field[4] = 5; root[0] = 1;
    mark(1);
    run mutator()
  }
  mark_all();
  at_safepoint();  /* the handshake */
  is_stopped = false;
  mark_all();

#ifndef BROKEN_REMARK
  at_safepoint();
  mark_all();
#endif
  atomic { is_marking = false; is_clearing = true; is_stopped = false }

  weak = (IS_MARKED(weak) -> weak : 0);
  is_clearing = false;
  _nr_pr == 1;
  for (i : 1 .. OBJECTS - 1) { assert(!IS_MARKED(i) || IS_MARKED(field[i])) }
}
