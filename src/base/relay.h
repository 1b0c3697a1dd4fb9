/* Hands records to a second thread, in order and in batches, so that two stages of an import overlap. It
 * holds a few megabytes; beyond them the first stage waits. Less than one batch never leaves the caller's
 * thread. */
#pragma once

#include "base/cursor.h"

typedef struct EmRelay EmRelay;
typedef void (*EmRelayFunc)(gpointer data, EmCursor record);

EmRelay *em_relay_new(EmRelayFunc take, gpointer data);
/* Drains it first. */
void em_relay_free(EmRelay *relay);

/* Room for the next record, aligned to 8 bytes, to be filled before the next call. */
void *em_relay_add(EmRelay *relay, gsize size);
/* Returns when all records have been taken. Until the next is added, the caller may touch what `take` does.
 */
void em_relay_drain(EmRelay *relay);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmRelay, em_relay_free)
