/* Reads the requests of protocol.h from standard input. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void (*EmRequestFunc)(uint32_t type, const uint8_t *payload, size_t size);

/* `handler` gets every request but that to stop. */
void em_requests_set_handler(EmRequestFunc handler);
/* Reads once, which blocks unless something is waiting. Returns false when the input has ended. */
bool em_requests_read(void);
bool em_requests_want_stop(void);
