#include "tasks/nodes/asking.h"

#include "base/error.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#define WAIT_MS 50
/* The longest line that a terminal passes on. */
#define ANSWER_MAX 4096

static EmAskFunc answerer;
static GMutex turn;

/* The terminal while its echo is off. */
static struct {
  int fd;
  struct termios settings;
} hidden;

void em_asking_set_handler(EmAskFunc handler) {
  g_atomic_pointer_set(&answerer, handler);
}

void em_answer_free(char *answer) {
  if (answer)
    explicit_bzero(answer, strlen(answer));
  g_free(answer);
}

/* A prompt may be the node's own, so it gets no control of the terminal. */
static void show_prompt(int terminal, const char *node, const char *prompt) {
  g_auto(GStrv) lines = g_strsplit(prompt, "\n", -1);
  dprintf(terminal, "\r\033[K[%s] ", node);
  for (char **line = lines; *line; line++) {
    g_autofree char *printable = em_text_printable(g_strchomp(*line));
    dprintf(terminal, "%s%s", printable, line[1] ? "\n" : " ");
  }
}

static char *read_line(int terminal, const EmProgress *progress) {
  while (poll(&(struct pollfd){terminal, POLLIN}, 1, WAIT_MS) <= 0)
    if (em_progress_is_cancelled(progress))
      return NULL;
  char *line = g_malloc0(ANSWER_MAX + 1);
  if (read(terminal, line, ANSWER_MAX) <= 0)
    g_clear_pointer(&line, g_free);
  else
    line[strcspn(line, "\n")] = '\0';
  return line;
}

static void show_and_die(int number) {
  tcsetattr(hidden.fd, TCSAFLUSH, &hidden.settings);
  raise(number);
}

/* Where Ctrl+C ends the program, the echo comes back first. */
static char *read_secret(int terminal, const char *node, const char *prompt, const EmProgress *progress) {
  struct sigaction before;
  hidden.fd = terminal;
  if (tcgetattr(terminal, &hidden.settings) != 0 || sigaction(SIGINT, NULL, &before) != 0)
    return NULL;
  if (before.sa_handler == SIG_DFL)
    sigaction(SIGINT, &(struct sigaction){.sa_handler = show_and_die, .sa_flags = SA_RESETHAND}, NULL);
  struct termios silent = hidden.settings;
  silent.c_lflag &= ~ECHO;
  tcsetattr(terminal, TCSAFLUSH, &silent);
  show_prompt(terminal, node, prompt);
  char *answer = read_line(terminal, progress);
  tcsetattr(terminal, TCSAFLUSH, &hidden.settings);
  if (before.sa_handler == SIG_DFL)
    sigaction(SIGINT, &before, NULL);
  dprintf(terminal, "\n");
  return answer;
}

static char *ask_terminal(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress,
                          gboolean *was_asked) {
  const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
  if (!(*was_asked = terminal >= 0))
    return NULL;
  char *answer;
  if (kind == EM_ASK_SECRET) {
    answer = read_secret(terminal, node, prompt, progress);
  } else {
    tcflush(terminal, TCIFLUSH);
    show_prompt(terminal, node, prompt);
    answer = read_line(terminal, progress);
  }
  close(terminal);
  return answer;
}

char *em_ask(const char *node, EmAskKind kind, const char *prompt, const EmProgress *progress,
             gboolean *was_asked) {
  *was_asked = TRUE;
  while (!g_mutex_trylock(&turn)) {
    if (em_progress_is_cancelled(progress))
      return NULL;
    g_usleep(WAIT_MS * G_TIME_SPAN_MILLISECOND);
  }
  const EmAskFunc handler = g_atomic_pointer_get(&answerer);
  char *answer = NULL;
  if (!em_progress_is_cancelled(progress))
    answer = handler ? handler(node, kind, prompt, progress)
                     : ask_terminal(node, kind, prompt, progress, was_asked);
  g_mutex_unlock(&turn);
  return answer;
}
