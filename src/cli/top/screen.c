#include "cli/top/screen.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/top/terminal.h"
#include "live/signals.h"

#include <errno.h>
#include <glib-unix.h>

#define ANSWER_MAX 200

typedef void (*Answered)(EmTopScreen *screen, const char *answer);

struct EmTopScreen {
  EmLiveSession *session;
  EmTopSettings *settings;
  EmLiveReading *reading; /* It stays while a question is open, so an answer is about what is shown. */
  gboolean is_paused, shows_help;
  guint first_row, page;
  char *message, *search;
  Answered answered; /* Set while `message` is a question. */
  GString *answer;
  EmSignalRequest signal;
  guint sources[2];
};

static const struct {
  const char *keys, *help;
} keys[] = {
    {"h ?", N_("Show this help")},
    {"d", N_("Set the interval")},
    {"l", N_("Refresh now")},
    {"p", N_("Pause, or go on")},
    {"k", N_("Send a signal to a process")},
    {"n", N_("Set the number of rows")},
    {"/", N_("Search by name, id or command")},
    {"c m i", N_("Sort by CPU, memory or pid")},
    {"t", N_("Show threads, or processes")},
    {"v", N_("Show a tree, or a list")},
    {"a", N_("Count CPU against all cores, or one")},
    {"↑ ↓", N_("Scroll; also Page Up, Page Down and Home")},
    {"q", N_("Quit")},
};

static guint count_lines(const GString *text) {
  guint count = 0;
  for (const char *at = text->str; (at = strchr(at, '\n')); at++)
    count++;
  return count;
}

static void show_help(void) {
  g_autoptr(GString) text = g_string_new(_("Keys; press any to go back"));
  for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
    g_string_append_printf(text, "\n  %s%*s%s", keys[i].keys, 8 - (int)em_text_width(keys[i].keys), "",
                           _(keys[i].help));
  em_terminal_show(text->str, 0, FALSE);
}

static void draw(EmTopScreen *screen) {
  if (screen->shows_help) {
    show_help();
    return;
  }
  g_auto(EmTopList) list = em_top_list(screen->settings, screen->reading);
  g_autoptr(GString) text = g_string_new(NULL);
  g_autofree char *answer = em_text_printable(screen->answer->str);
  guint columns = 0, lines = 0;
  em_terminal_size(&columns, &lines);
  em_top_append_summary(text, &list, columns, MAX(lines / 6, 1));
  g_string_append_printf(text, "%s %s\n",
                         screen->message     ? screen->message
                         : screen->is_paused ? _("Paused; p goes on.")
                                             : _("Press h for help, q to quit."),
                         answer);
  const guint head = count_lines(text);
  screen->page = MAX(lines, head + 2) - head - 1;
  screen->first_row = MIN(screen->first_row, list.rows->len - MIN(screen->page, list.rows->len));
  em_top_append_rows(text, &list, screen->first_row, screen->page);
  em_terminal_show(text->str, head, screen->answered != NULL);
}

/* Takes `message`. With `answered` it is a question. */
static void say(EmTopScreen *screen, char *message, Answered answered) {
  g_free(screen->message);
  screen->message = message;
  screen->answered = answered;
  g_string_truncate(screen->answer, 0);
}

static void refuse(EmTopScreen *screen, const char *answer) {
  g_autofree char *printable = em_text_printable(answer);
  say(screen, g_strdup_printf(_("“%s” cannot be used here."), printable), NULL);
}

gboolean em_top_parse_interval(const char *text, gint64 *interval, GError **error) {
  gint64 value = 0;
  if (!em_parse_duration(text, &value) || value < EM_LIVE_INTERVAL_MIN || value > EM_LIVE_INTERVAL_MAX)
    return em_fail(error, EM_ERROR_USAGE,
                   _("The interval must be from 0.1 s to 24 h, written like 2, 0.5 or 500ms."));
  *interval = value;
  return TRUE;
}

static void take_interval(EmTopScreen *screen, const char *answer) {
  g_autoptr(GError) error = NULL;
  if (*answer && !em_top_parse_interval(answer, &screen->settings->interval, &error))
    say(screen, g_strdup(error->message), NULL);
}

static void take_top(EmTopScreen *screen, const char *answer) {
  guint64 top = screen->settings->view.top;
  if (*answer && !g_ascii_string_to_unsigned(answer, 10, 0, G_MAXINT32, &top, NULL))
    refuse(screen, answer);
  else
    screen->settings->view.top = top;
}

static void take_search(EmTopScreen *screen, const char *answer) {
  g_free(screen->search);
  screen->settings->view.search = screen->search = *answer ? g_strdup(answer) : NULL;
}

static void take_confirmation(EmTopScreen *screen, const char *answer) {
  if (g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0)
    em_live_session_signal(screen->session, &screen->signal);
  else
    say(screen, g_strdup(_("No signal was sent.")), NULL);
}

static void take_signal(EmTopScreen *screen, const char *answer) {
  if (!(screen->signal.signal = *answer ? em_signal_parse(answer) : em_signal_kinds[0].number)) {
    refuse(screen, answer);
    return;
  }
  g_autofree char *question =
      em_signal_question(&screen->signal, em_live_find(screen->reading, (gint32)screen->signal.pid, 0)->name);
  say(screen, g_strconcat(question, " [y/N]", NULL), take_confirmation);
}

static void take_pid(EmTopScreen *screen, const char *answer) {
  guint64 pid = 0;
  const EmLiveTask *process = g_ascii_string_to_unsigned(answer, 10, 1, EM_AGENT_PID_MAX, &pid, NULL)
                                  ? em_live_find(screen->reading, (gint32)pid, 0)
                                  : NULL;
  if (process) {
    screen->signal = (EmSignalRequest){process->start, process->pid};
    say(screen, g_strdup(_("Signal, by name or number [TERM]:")), take_signal);
  } else if (pid) {
    say(screen, g_strdup_printf(_("No process has the pid %d."), (int)pid), NULL);
  } else if (*answer) {
    refuse(screen, answer);
  }
}

static void type(EmTopScreen *screen, int key) {
  GString *typed = screen->answer;
  if (key == '\n' || key == '\r') {
    const Answered answered = screen->answered;
    g_autofree char *answer = g_strstrip(g_strdup(typed->str));
    say(screen, NULL, NULL);
    answered(screen, answer);
  } else if (key == EM_KEY_ESCAPE) {
    say(screen, NULL, NULL);
  } else if (key == '\b' || key == '\177') {
    const char *last = g_utf8_find_prev_char(typed->str, typed->str + typed->len);
    g_string_truncate(typed, last ? last - typed->str : 0);
  } else if (key >= ' ' && key < EM_KEY_UP && typed->len < ANSWER_MAX) {
    g_string_append_c(typed, (char)key);
  }
}

static void scroll(EmTopScreen *screen, int key) {
  const guint step = key == EM_KEY_HOME ? G_MAXUINT : key <= EM_KEY_DOWN ? 1 : screen->page;
  if (key == EM_KEY_DOWN || key == EM_KEY_PAGE_DOWN)
    screen->first_row += step;
  else
    screen->first_row -= MIN(step, screen->first_row);
}

static void press(EmTopScreen *screen, int key) {
  EmLiveView *view = &screen->settings->view;
  say(screen, NULL, NULL);
  screen->shows_help = key == 'h' || key == '?';
  screen->is_paused ^= key == 'p';
  view->has_threads ^= key == 't';
  view->is_tree ^= key == 'v';
  view->is_of_all_cores ^= key == 'a';
  if (key == 'c' || key == 'm' || key == 'i') {
    view->sort = key == 'c' ? EM_TOP_CPU : key == 'm' ? EM_TOP_MEMORY : EM_TOP_PID;
    view->ascending = key == 'i';
  } else if (key == 'd') {
    say(screen,
        g_strdup_printf(_("Interval in seconds [%s]:"),
                        em_format_exact((double)screen->settings->interval / EM_SECOND).text),
        take_interval);
  } else if (key == 'n') {
    say(screen, g_strdup_printf(_("Number of rows, or 0 for all [%u]:"), view->top), take_top);
  } else if (key == '/') {
    say(screen, g_strdup(_("Search for:")), take_search);
  } else if (key == 'k') {
    say(screen, g_strdup(_("Pid to signal:")), take_pid);
  } else if (key == 'l' || key == ' ') {
    em_live_session_refresh(screen->session);
  } else if (key == 'q') {
    em_live_session_stop(screen->session);
  } else if (key >= EM_KEY_UP && key < EM_KEY_OTHER) {
    scroll(screen, key);
  }
}

static gboolean on_input(int fd, GIOCondition condition, gpointer data) {
  EmTopScreen *screen = data;
  char input[256];
  const gssize size = read(fd, input, sizeof input);
  if (size <= 0 && !(size < 0 && errno == EINTR)) {
    em_live_session_stop(screen->session);
    screen->sources[0] = 0;
    return G_SOURCE_REMOVE;
  }
  for (const char *at = input; at < input + MAX(size, 0);) {
    const int key = em_terminal_take_key(&at, input + size);
    if (screen->answered)
      type(screen, key);
    else if (screen->shows_help)
      screen->shows_help = FALSE;
    else
      press(screen, key);
  }
  em_live_session_set_interval(screen->session, screen->settings->interval);
  em_live_session_set_request(screen->session, em_top_request(screen->settings));
  em_live_session_set_active(screen->session, !screen->is_paused && !screen->shows_help && !screen->answered);
  draw(screen);
  return G_SOURCE_CONTINUE;
}

/* GLib has no source for the signals of job control, so all come through a pipe. */
static int signal_pipe[2] = {-1, -1};
static const int caught[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH};

static void forward_signal(int number) {
  const int cause = errno;
  G_GNUC_UNUSED const gssize size = write(signal_pipe[1], &(char){(char)number}, 1);
  errno = cause;
}

static void handle(int number, void (*handler)(int)) {
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static gboolean on_signal(int fd, GIOCondition condition, gpointer data) {
  EmTopScreen *screen = data;
  char number = SIGWINCH;
  if (read(fd, &number, 1) == 1 && number == SIGTSTP) {
    em_terminal_leave();
    handle(SIGTSTP, SIG_DFL);
    raise(SIGTSTP);
    handle(SIGTSTP, forward_signal);
  }
  if (number == SIGTSTP || number == SIGCONT)
    em_terminal_enter();
  else if (number != SIGWINCH)
    em_live_session_stop(screen->session);
  draw(screen);
  return G_SOURCE_CONTINUE;
}

static void on_signalled(EmTopScreen *screen, const char *message) {
  if (screen->answered)
    return;
  say(screen, g_strdup(message), NULL);
  draw(screen);
}

void em_top_screen_show(EmTopScreen *screen, EmLiveReading *reading) {
  if (screen->answered)
    return;
  g_clear_pointer(&screen->reading, em_live_reading_unref);
  screen->reading = em_live_reading_ref(reading);
  draw(screen);
}

EmTopScreen *em_top_screen_new(EmLiveSession *session, EmTopSettings *settings) {
  EmTopScreen *screen = g_new(EmTopScreen, 1);
  *screen = (EmTopScreen){session, settings, .answer = g_string_new(NULL)};
  g_unix_open_pipe(signal_pipe, FD_CLOEXEC, NULL);
  for (guint i = 0; i < G_N_ELEMENTS(caught); i++)
    handle(caught[i], forward_signal);
  screen->sources[0] = g_unix_fd_add(STDIN_FILENO, G_IO_IN, on_input, screen);
  screen->sources[1] = g_unix_fd_add(signal_pipe[0], G_IO_IN, on_signal, screen);
  g_signal_connect_swapped(session, "signalled", G_CALLBACK(on_signalled), screen);
  em_terminal_enter();
  return screen;
}

void em_top_screen_free(EmTopScreen *screen) {
  em_terminal_leave();
  for (guint i = 0; i < G_N_ELEMENTS(caught); i++)
    handle(caught[i], SIG_DFL);
  for (guint i = 0; i < G_N_ELEMENTS(screen->sources); i++) {
    g_clear_handle_id(&screen->sources[i], g_source_remove);
    close(signal_pipe[i]);
  }
  g_signal_handlers_disconnect_by_data(screen->session, screen);
  g_clear_pointer(&screen->reading, em_live_reading_unref);
  g_string_free(screen->answer, TRUE);
  g_free(screen->message);
  g_free(screen->search);
  g_free(screen);
}
