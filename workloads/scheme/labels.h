#pragma once

// The labels of one datum that is being read, as in #0=(a . #0#). A label that is used inside its
// own datum has no value yet, so a box stands in for it until the whole datum has been read.

#include <tessera/workloads/scheme/context.h>

/// Both are roots, and start as NIL.
typedef struct Labels {
  Value* table;    // a vector of lists of (number . box), from the first label on
  Value* holders;  // a list of the pairs and vectors that may hold a box
} Labels;

/// Gives the label's box, which is empty.
Value begin_label(Context* c, Labels labels, int64_t number);
/// False if the datum is nothing but the label itself.
bool end_label(Value box, Value datum);
/// The label's datum or a box for it. TESSERA_NULL if there is no such label.
Value labelled(Labels labels, int64_t number);

/// Each new pair or vector of the datum goes through this, which gives it back.
Value note_holder(Context* c, Labels labels, Value holder);
/// Replaces each box by its datum.
void resolve_labels(Labels labels);
