/* What the stack options make of one stack, so that every view shows the same filtered samples.
 *
 * Each frame and each node of the stack trie is judged once, when it is first met. Nothing recurses. A filter
 * is for one thread at a time, and its ids are those of one recording. */
#pragma once

#include "analysis/stack-options.h"
#include "store/stacks.h"

typedef struct {
  const char *name;    /* "library+0xOFFSET" or "[unknown]" where there is no symbol. */
  const char *library; /* May be NULL. */
  EmFrameFlags flags;
  gboolean is_code; /* Otherwise it is a call tree's root, a process, a thread or a state. */
  EmUpid upid;
  EmUtid utid;
  const char *state; /* Set on a state alone, as in EmStateRow. */
} EmFunction;

/* Whether no frame has a function or an address. Such samples are counted, and left out of the views. */
gboolean em_stack_is_blank(const EmStacks *stacks, EmStackId stack);

typedef struct EmStackFilter EmStackFilter;

/* Keeps a reference to `recording` and a copy of `options`. */
EmStackFilter *em_stack_filter_new(EmRecording *recording, const EmStackOptions *options);
void em_stack_filter_free(EmStackFilter *filter);

/* Whether a sample with this stack stays. The scope's process and thread are for the caller to test. */
gboolean em_stack_filter_keeps(EmStackFilter *filter, EmStackId stack);
/* The innermost node of the stack that remains, which gets the sample as its own; 0 if none remains. */
EmStackId em_stack_filter_innermost(EmStackFilter *filter, EmStackId stack);
/* Whether a node remains that lies above some stack's innermost. */
gboolean em_stack_filter_shows(EmStackFilter *filter, EmStackId node);
/* The next node that remains above `node`, which remains itself; 0 after the outermost. */
EmStackId em_stack_filter_caller(EmStackFilter *filter, EmStackId node);
/* Replaces the content of `frames` (guint32) with the ids of the frames that remain, outermost first. */
void em_stack_filter_frames(EmStackFilter *filter, EmStackId stack, GArray *frames);

/* A frame's function, as a number that counts up from 1 as functions are met. */
guint32 em_stack_filter_function_id(EmStackFilter *filter, guint32 frame);
/* Its texts last as long as the filter. */
EmFunction em_stack_filter_function(const EmStackFilter *filter, guint32 function_id);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmStackFilter, em_stack_filter_free)
