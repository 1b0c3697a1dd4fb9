#include "agent/stream.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME_MAX (64 << 10)
#define HEADER_SIZE 8

static uint8_t buffer[2 * FRAME_MAX];
static size_t used, frame_start;
static bool is_broken;

static void put_u32(size_t at, uint32_t value) {
  for (int i = 0; i < 4; i++)
    buffer[at + i] = value >> (8 * i);
}

void em_stream_open(void) {
  em_frame_bytes(EM_AGENT_MAGIC, EM_AGENT_MAGIC_SIZE);
  put_u32(used, EM_AGENT_VERSION);
  used += 4;
}

void em_frame_begin(uint32_t type) {
  if (used > FRAME_MAX)
    em_stream_flush();
  frame_start = used;
  put_u32(used, type);
  used += HEADER_SIZE;
}

void em_frame_bytes(const void *data, size_t size) {
  const size_t room = frame_start + FRAME_MAX - used, taken = size < room ? size : room;
  memcpy(buffer + used, data, taken);
  used += taken;
}

void em_frame_number(uint64_t value) {
  uint8_t bytes[10];
  size_t size = 0;
  for (; value >= 0x80; value >>= 7)
    bytes[size++] = value | 0x80;
  bytes[size++] = value;
  em_frame_bytes(bytes, size);
}

void em_frame_text(const char *text) {
  em_frame_bytes(text, strlen(text) + 1);
}

void em_frame_end(void) {
  put_u32(frame_start + 4, used - frame_start - HEADER_SIZE);
}

bool em_stream_flush(void) {
  for (size_t done = 0; done < used && !is_broken;) {
    const ssize_t count = write(STDOUT_FILENO, buffer + done, used - done);
    if (count > 0)
      done += count;
    else if (errno == EAGAIN) /* Whoever shares the pipe may have made it non-blocking. */
      poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, -1);
    else
      is_broken = errno != EINTR;
  }
  used = 0;
  return !is_broken;
}

void em_stream_fail(EmAgentFailure failure, const char *subject, int cause) {
  em_frame_begin(EM_AGENT_FAILURE);
  em_frame_number(failure);
  em_frame_text(subject);
  em_frame_text(cause ? strerror(cause) : "");
  em_frame_end();
  em_stream_flush();
  exit(EXIT_FAILURE);
}

void *em_resize(void *items, size_t count, size_t size) {
  if (!(items = reallocarray(items, count ? count : 1, size)))
    em_stream_fail(EM_AGENT_FAILED_SYSTEM, "malloc", ENOMEM);
  return items;
}
