/* Writes the frames of protocol.h to standard output, through one buffer. */
#pragma once

#include "agent/protocol.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void em_stream_open(void);

/* A frame is built by one begin, any number of fields, and one end. It holds at most 64 kB. */
void em_frame_begin(uint32_t type);
void em_frame_number(uint64_t value);
void em_frame_bytes(const void *data, size_t size);
void em_frame_text(const char *text);
void em_frame_end(void);

/* Returns false once nobody reads the stream any more. */
bool em_stream_flush(void);

/* Reports a failure and exits. `cause` is an errno, or 0. */
_Noreturn void em_stream_fail(EmAgentFailure failure, const char *subject, int cause);
/* reallocarray() that fails the stream when memory runs out. */
void *em_resize(void *items, size_t count, size_t size);
