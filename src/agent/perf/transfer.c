#include "agent/perf/transfer.h"

#include "agent/perf/mapped-files.h"
#include "agent/requests.h"
#include "agent/stream.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#define BLOCK_SIZE (32 << 10)
#define BLOCKS_IN_BURST 8
#define PATIENCE_MS 30000

static int file = -1;
static off64_t offset;
static bool is_done;

static void close_file(void) {
  if (file >= 0)
    close(file);
  file = -1;
  offset = 0;
}

/* The files of /proc give a page at a time. Returns -1 after an error. */
static ssize_t read_block(uint8_t *block) {
  ssize_t size = 0, got = 1;
  while (size < BLOCK_SIZE && (got = pread64(file, block + size, BLOCK_SIZE - size, offset)) > 0) {
    size += got;
    offset += got;
  }
  return got < 0 ? -1 : size;
}

static void send_burst(void) {
  static uint8_t block[BLOCK_SIZE];
  ssize_t size = BLOCK_SIZE;
  for (int i = 0; i < BLOCKS_IN_BURST && size == BLOCK_SIZE && (size = read_block(block)) > 0; i++) {
    em_frame_begin(EM_PERF_FILE_DATA);
    em_frame_bytes(block, size);
    em_frame_end();
  }
  em_frame_begin(EM_PERF_FILE_STATE);
  em_frame_number(size < 0            ? EM_PERF_FILE_MISSING
                  : size < BLOCK_SIZE ? EM_PERF_FILE_ENDED
                                      : EM_PERF_FILE_GOES_ON);
  em_frame_end();
  if (size < BLOCK_SIZE)
    close_file();
}

static void handle(uint32_t type, const uint8_t *payload, size_t size) {
  EmPerfFileRequest request;
  if (type == EM_PERF_REQUEST_FILE) {
    close_file();
    if (size > sizeof request && payload[size - 1] == '\0') {
      memcpy(&request, payload, sizeof request);
      request.build_id[sizeof request.build_id - 1] = '\0';
      file = em_mapped_files_open(&request, (const char *)payload + sizeof request);
    }
  }
  if (type == EM_PERF_REQUEST_FILE || type == EM_PERF_REQUEST_MORE)
    send_burst();
  is_done |= type == EM_PERF_REQUEST_DONE;
}

void em_transfer_start(void) {
  em_requests_set_handler(handle);
}

void em_transfer_linger(void) {
  while (!is_done && em_stream_flush() && poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, PATIENCE_MS) > 0 &&
         em_requests_read()) {
  }
}
