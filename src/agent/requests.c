#include "agent/requests.h"

#include "agent/protocol.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define HEADER_SIZE (2 * sizeof(uint32_t))

static struct {
  uint8_t bytes[HEADER_SIZE + EM_AGENT_REQUEST_MAX];
  size_t size;
  EmRequestFunc handler;
  bool wants_stop, has_ended;
} input;

void em_requests_set_handler(EmRequestFunc handler) {
  input.handler = handler;
}

bool em_requests_want_stop(void) {
  return input.wants_stop || input.has_ended;
}

bool em_requests_read(void) {
  const ssize_t got =
      input.has_ended ? 0 : read(STDIN_FILENO, input.bytes + input.size, sizeof input.bytes - input.size);
  input.has_ended = got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN);
  input.size += got > 0 ? (size_t)got : 0;
  while (!input.has_ended && input.size >= HEADER_SIZE) {
    uint32_t header[2];
    memcpy(header, input.bytes, HEADER_SIZE);
    const uint32_t type = le32toh(header[0]), size = le32toh(header[1]);
    input.has_ended = size > EM_AGENT_REQUEST_MAX;
    if (input.has_ended || input.size < HEADER_SIZE + size)
      break;
    if (type == EM_REQUEST_STOP)
      input.wants_stop = true;
    else if (input.handler)
      input.handler(type, input.bytes + HEADER_SIZE, size);
    input.size -= HEADER_SIZE + size;
    memmove(input.bytes, input.bytes + HEADER_SIZE + size, input.size);
  }
  return !input.has_ended;
}
