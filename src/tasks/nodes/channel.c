#include "tasks/nodes/channel.h"

#include "base/sandbox.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The longest that a caller goes without looking at its own affairs, such as a wish to stop. */
#define WAIT_MS 100
/* How long a child has for its last words, and to obey a signal. */
#define GRACE G_TIME_SPAN_SECOND
#define BLOCK_SIZE (64 << 10)
#define COMPLAINTS_MAX (8 << 10)
#define LAST_LINES 3
#define LINE_MAX_BYTES 300

static void detach(gpointer unused) {
  setsid();
}

static void close_stream(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}

EmChannel *em_channel_open(const char *const *argv, const char *const *environment, gboolean is_detached,
                           GError **error) {
  /* Unlike a pipe, a socket can be written to without the risk of SIGPIPE. */
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    g_set_error_literal(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED, g_strerror(errno));
    return NULL;
  }
  EmChannel channel = {.is_detached = is_detached, .input = ends[0]};
  g_auto(GStrv) command = em_host_command(argv, environment);
  const gboolean ok = g_spawn_async_with_pipes_and_fds(
      NULL, (const char *const *)command, environment,
      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES | G_SPAWN_SEARCH_PATH, is_detached ? detach : NULL,
      NULL, ends[1], -1, -1, NULL, NULL, 0, &channel.pid, NULL, &channel.output, &channel.errors, error);
  close(ends[1]);
  if (!ok) {
    close(ends[0]);
    return NULL;
  }
  channel.unsent = g_byte_array_new();
  channel.received = g_string_new(NULL);
  channel.complaints = g_string_new(NULL);
  return g_memdup2(&channel, sizeof channel);
}

static gboolean reap_within(GPid pid, gint64 patience) {
  for (const gint64 deadline = g_get_monotonic_time() + patience; waitpid(pid, NULL, WNOHANG) == 0;
       g_usleep(2 * G_TIME_SPAN_MILLISECOND))
    if (g_get_monotonic_time() >= deadline)
      return FALSE;
  return TRUE;
}

void em_channel_close(EmChannel *channel, gint64 patience) {
  static const int signals[] = {SIGTERM, SIGKILL};
  close_stream(&channel->input);
  close_stream(&channel->output);
  /* One that has become root may be beyond our signals, and is left to notice its closed input. */
  gboolean is_gone = reap_within(channel->pid, patience);
  for (guint i = 0; i < G_N_ELEMENTS(signals) && !is_gone; i++) {
    kill(channel->is_detached ? -channel->pid : channel->pid, signals[i]);
    is_gone = reap_within(channel->pid, GRACE);
  }
  close_stream(&channel->errors);
  g_byte_array_unref(channel->unsent);
  g_string_free(channel->received, TRUE);
  g_string_free(channel->complaints, TRUE);
  g_free(channel);
}

static void flush(EmChannel *channel) {
  GByteArray *unsent = channel->unsent;
  if (unsent->len == 0)
    return;
  const gssize size = send(channel->input, unsent->data, unsent->len, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (size >= 0 || (errno != EAGAIN && errno != EINTR))
    g_byte_array_remove_range(unsent, 0, size >= 0 ? size : unsent->len);
}

void em_channel_send(EmChannel *channel, const void *data, gsize size) {
  g_byte_array_append(channel->unsent, data, size);
  flush(channel);
}

void em_channel_send_secret(EmChannel *channel, const char *secret) {
  struct iovec line[] = {{(char *)secret, strcspn(secret, "\r\n")}, {(char *)"\n", 1}};
  sendmsg(channel->input, &(struct msghdr){.msg_iov = line, .msg_iovlen = G_N_ELEMENTS(line)},
          MSG_NOSIGNAL | MSG_DONTWAIT);
}

static void read_into(GString *text, int *fd) {
  const gsize used = text->len;
  const gssize size = read(*fd, g_string_set_size(text, used + BLOCK_SIZE)->str + used, BLOCK_SIZE);
  if (size == 0 || (size < 0 && errno != EINTR))
    close_stream(fd);
  g_string_truncate(text, used + MAX(size, 0));
}

static void read_complaints(EmChannel *channel) {
  GString *complaints = channel->complaints;
  read_into(complaints, &channel->errors);
  if (complaints->len > COMPLAINTS_MAX)
    g_string_erase(complaints, 0, (gssize)(complaints->len - COMPLAINTS_MAX));
  for (char *nul; (nul = memchr(complaints->str, '\0', complaints->len));)
    *nul = ' ';
}

void em_channel_pump(EmChannel *channel, int other) {
  enum { INPUT, OUTPUT, ERRORS, OTHER };
  struct pollfd sources[] = {[INPUT] = {channel->unsent->len ? channel->input : -1, POLLOUT},
                             [OUTPUT] = {channel->output, POLLIN},
                             [ERRORS] = {channel->errors, POLLIN},
                             [OTHER] = {other, POLLIN}};
  if (poll(sources, G_N_ELEMENTS(sources), WAIT_MS) <= 0)
    return;
  if (sources[INPUT].revents)
    flush(channel);
  if (sources[OUTPUT].revents)
    read_into(channel->received, &channel->output);
  if (sources[ERRORS].revents)
    read_complaints(channel);
  const gint64 deadline = g_get_monotonic_time() + GRACE;
  while (channel->output < 0 && channel->errors >= 0 && g_get_monotonic_time() < deadline)
    if (poll(&sources[ERRORS], 1, WAIT_MS) > 0)
      read_complaints(channel);
}

char *em_last_words(const char *complaints) {
  g_auto(GStrv) lines = g_strsplit_set(complaints, "\r\n", -1);
  g_autoptr(GString) words = g_string_new(NULL);
  for (guint i = g_strv_length(lines), kept = 0; i-- > 0 && kept < LAST_LINES;) {
    g_autofree char *line = g_strndup(g_strstrip(lines[i]), LINE_MAX_BYTES);
    if (*line && !strstr(words->str, line))
      g_string_prepend(g_string_prepend(words, kept++ ? " / " : ""), line);
  }
  return words->len ? em_text_printable(words->str) : NULL;
}
