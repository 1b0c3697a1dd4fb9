/* An open recording with its one selection, which every page shares.
 *
 * The selection says what is analysed, and has a history. The view is the time that charts and lanes show;
 * zooming and panning change only that.
 * Signals: "digest-changed", "selection-changed", "view-changed", "status-changed". */
#pragma once

#include "analysis/digest.h"

#include <glib-object.h>

#define EM_TYPE_DOCUMENT (em_document_get_type())
G_DECLARE_FINAL_TYPE(EmDocument, em_document, EM, DOCUMENT, GObject)

EmDocument *em_document_new(EmDigest *digest, const char *title);
/* Lasts until the digest changes. */
EmDigest *em_document_digest(EmDocument *self);
/* Moves on to a later snapshot of the same recording, in which all ids mean the same; adds a reference. A
 * view of everything stays one. */
void em_document_set_digest(EmDocument *self, EmDigest *digest);
const char *em_document_title(EmDocument *self);

/* Lasts until the selection changes. */
const EmSelection *em_document_selection(EmDocument *self);
/* Takes `selection`. */
void em_document_select(EmDocument *self, EmSelection *selection);
/* EM_ALL_TIME clears the range. A box on the lanes goes. With `zoom`, the view follows. */
void em_document_select_range(EmDocument *self, EmRange range, gboolean zoom);
/* Replaces the picked CPUs, or the picked processes and threads. */
void em_document_pick(EmDocument *self, EmPick pick);
/* `step` is -1 for back and 1 for forward. */
gboolean em_document_can_go(EmDocument *self, int step);
void em_document_go(EmDocument *self, int step);

EmRange em_document_view(EmDocument *self);
/* Keeps its width where it can, and stays within the recording. */
void em_document_set_view(EmDocument *self, EmRange view);

/* Counts analyses that are under way. */
void em_document_add_work(EmDocument *self, int change);
gboolean em_document_is_busy(EmDocument *self);
