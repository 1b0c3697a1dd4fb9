/* The agent's reads and writes, where the kernel takes or gives less than was asked. */
#include "agent/metrics/procfs.h"
#include "agent/stream.h"
#include "support/support.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/wait.h>

enum { FRAMES = 100, FRAME_SIZE = 10000, HEADER_SIZE = 8 };

static void test_listing(void) {
  gsize size;
  g_autofree char *expected = em_test_read("/proc/kallsyms", &size);
  if (size < 1 << 20) {
    g_test_skip("needs the kernel's list of symbols");
    return;
  }
  em_procfs_open();
  /* Modules and BPF programs come and go at its end. */
  g_assert_cmpint(strncmp(em_procfs_read(0, 0, "kallsyms", NULL), expected, 1 << 20), ==, 0);
}

static void write_frames(int fd) {
  static const char payload[FRAME_SIZE];
  dup2(fd, STDOUT_FILENO);
  for (int i = 0; i < FRAMES; i++) {
    em_frame_begin(EM_AGENT_FAILURE);
    em_frame_bytes(payload, sizeof payload);
    em_frame_end();
  }
  _exit(!em_stream_flush());
}

static void test_non_blocking_output(void) {
  int ends[2], status;
  g_assert_true(g_unix_open_pipe(ends, FD_CLOEXEC, NULL) && g_unix_set_fd_nonblocking(ends[1], TRUE, NULL));
  const pid_t writer = fork();
  if (writer == 0)
    write_frames(ends[1]);
  close(ends[1]);
  char part[100];
  gssize total = 0;
  for (gssize count; (count = read(ends[0], part, sizeof part)) > 0;)
    total += count;
  close(ends[0]);
  g_assert_cmpint(waitpid(writer, &status, 0), ==, writer);
  g_assert_cmpint(status, ==, 0);
  g_assert_cmpint(total, ==, FRAMES * (FRAME_SIZE + HEADER_SIZE));
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/transfers/listing", test_listing);
  g_test_add_func("/transfers/non-blocking-output", test_non_blocking_output);
  return g_test_run();
}
