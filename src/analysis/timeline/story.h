/* All that is told about one chosen item. */
#pragma once

#include "analysis/items.h"

/* Another item that this one leads to. */
typedef struct {
  const char *name; /* Translated. */
  char *label;      /* Printable. */
  EmItem item;
} EmLead;

typedef struct {
  GArray *facts;        /* EmFact; the first is the title. */
  GArray *leads;        /* EmLead: the states before and after, or the other ends of flows. */
  GPtrArray *arguments; /* Printable keys and values, in turns. */
  GPtrArray *stack; /* Printable functions, the innermost first: of a sample, or where a thread blocked. */
  EmTrackKind kind;
  EmItem counterpart;  /* See em_item_counterpart(). */
  gboolean has_states; /* Whether those of its thread were recorded. */
} EmStory;

EmStory *em_story_new(EmRecording *recording, const EmItem *item);
void em_story_free(EmStory *story);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmStory, em_story_free)
