/* Rates against `top -b` and the workload's own clock, and signals, on this machine and through ssh. */
#include "tests/live/subject.h"

#include "live/session.h"
#include "live/tables.h"
#include "support/sshd.h"

#include <signal.h>

typedef struct {
  EmTestSshd *sshd;
  EmLiveSession *session;
  EmLiveReading *reading;
  char *message;
  GError *error;
  gboolean has_ended;
} Watch;

static void on_reading(Watch *watch, EmLiveReading *reading) {
  g_clear_pointer(&watch->reading, em_live_reading_unref);
  watch->reading = em_live_reading_ref(reading);
}

static void on_signalled(Watch *watch, const char *message) {
  watch->message = g_strdup(message);
}

static void on_ended(Watch *watch, const GError *error) {
  watch->has_ended = TRUE;
  watch->error = error ? g_error_copy(error) : NULL;
}

static const EmLiveReading *await_reading(Watch *watch) {
  g_clear_pointer(&watch->reading, em_live_reading_unref);
  while (!watch->reading && !watch->has_ended)
    g_main_context_iteration(NULL, TRUE);
  return watch->reading;
}

static const EmLiveReading *read_now(Watch *watch) {
  em_live_session_refresh(watch->session);
  await_reading(watch);
  g_assert_no_error(watch->error);
  return watch->reading;
}

/* The session reads only when it is asked to. */
static void set_up(Watch *watch, gconstpointer is_remote) {
  watch->sshd = is_remote ? em_test_sshd_start(0) : NULL;
  g_autoptr(EmNode) node =
      is_remote ? em_test_sshd_node(watch->sshd, "web") : em_nodes_find(EM_LOCAL_NODE, NULL);
  watch->session = em_live_session_new(node, TRUE);
  g_signal_connect_swapped(watch->session, "reading", G_CALLBACK(on_reading), watch);
  g_signal_connect_swapped(watch->session, "signalled", G_CALLBACK(on_signalled), watch);
  g_signal_connect_swapped(watch->session, "ended", G_CALLBACK(on_ended), watch);
  em_live_session_set_interval(watch->session, EM_LIVE_INTERVAL_MAX);
  em_live_session_set_request(watch->session, (EmLiveRequest){EM_LIVE_WANTS_THREADS});
}

static void tear_down(Watch *watch, gconstpointer is_remote) {
  em_live_session_stop(watch->session);
  while (!watch->has_ended)
    g_main_context_iteration(NULL, TRUE);
  g_assert_no_error(watch->error);
  g_object_unref(watch->session);
  g_clear_pointer(&watch->reading, em_live_reading_unref);
  g_clear_pointer(&watch->sshd, em_test_sshd_stop);
}

typedef struct {
  double cpu, seconds, resident, memory; /* Percent of one core; its CPU time; kB; and the machine's MiB. */
} TopFrame;

/* The columns are PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND. A frame's last line has no end until
 * the next begins. */
static TopFrame read_top(GDataInputStream *output, const Subject *subject) {
  g_autoptr(GString) text = g_string_new(NULL);
  while (!g_str_has_suffix(text->str, subject->name)) {
    const guchar byte = g_data_input_stream_read_byte(output, NULL, NULL);
    g_assert_cmpint(byte, !=, 0);
    g_string_append_c(text, (char)byte);
  }
  g_auto(GStrv) words = g_regex_split_simple("[ :]+", g_strchug(strrchr(text->str, '\n') + 1), 0, 0);
  g_assert_cmpstr(words[0], ==, subject->id);
  return (TopFrame){g_ascii_strtod(words[8], NULL),
                    60 * g_ascii_strtod(words[10], NULL) + g_ascii_strtod(words[11], NULL),
                    g_ascii_strtod(words[5], NULL),
                    g_ascii_strtod(strstr(text->str, "MiB Mem :") + strlen("MiB Mem :"), NULL)};
}

/* top begins its next frame at a signal, so both measure the same burst. However late either of them is, its
 * interval lies between the shortest and the longest that the test's clock allows. */
static void test_top(Watch *watch, gconstpointer is_remote) {
  g_auto(Subject) subject = subject_start(NULL);
  const double before = (double)subject_burn(&subject);
  read_now(watch);
  const gint64 earliest = g_get_monotonic_time();
  g_autoptr(GSubprocess) top = g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, "top", "-b", "-n2",
                                                "-d60", "-Em", "-w200", "-p", subject.id, NULL);
  g_autoptr(GDataInputStream) output = g_data_input_stream_new(g_subprocess_get_stdout_pipe(top));
  read_top(output, &subject);
  read_now(watch);
  const gint64 begun = g_get_monotonic_time();
  const double after = (double)subject_burn(&subject), burst = after - before;
  g_usleep(G_USEC_PER_SEC / 2);
  const gint64 ended = g_get_monotonic_time();
  g_subprocess_send_signal(top, SIGWINCH);
  const EmLiveReading *reading = read_now(watch);
  const TopFrame frame = read_top(output, &subject);
  const double least = burst / 10 / (double)(g_get_monotonic_time() - earliest),
               most = burst / 10 / (double)(ended - begun);
  g_assert_true(g_subprocess_wait_check(top, NULL, NULL));

  const EmLiveTask *process = em_live_find(reading, subject.pid, 0);
  g_test_message("%.1f%% here, %.1f%% in top, between %.1f%% and %.1f%%", process->cpu, frame.cpu, least,
                 most);
  g_assert_cmpfloat_with_epsilon(process->run, burst, 5 * EM_MILLISECOND);
  g_assert_cmpfloat(process->cpu, >, least * 0.97);
  g_assert_cmpfloat(process->cpu, <, most * 1.03);
  /* top counts user and system time in ticks, each a twentieth of the burst. */
  g_assert_cmpfloat_with_epsilon(process->cpu, frame.cpu, most - least + most / 8);
  g_assert_cmpfloat_with_epsilon((double)process->cpu_time / EM_SECOND, frame.seconds, 0.021);
  g_assert_cmpfloat(process->resident, ==, frame.resident);
  g_assert_cmpfloat_with_epsilon(reading->memory / 1024, frame.memory, 0.1);
  g_assert_cmpfloat(reading->run, >=, process->run);
  g_assert_cmpfloat(reading->all_cpus.load / 100 * reading->cpus->len * (double)reading->interval, >,
                    burst / 2);
  g_assert_cmpuint(reading->cpus->len, ==, sysconf(_SC_NPROCESSORS_ONLN));
  g_assert_cmpuint(process->thread_count, ==, 3);
  for (const EmLiveTask *thread = process + 1; thread <= process + 3; thread++)
    g_assert_cmpfloat_with_epsilon(thread->run, g_str_equal(thread->name, "burner") ? burst : 0,
                                   5 * EM_MILLISECOND);
}

static void send_signal(Watch *watch, const EmSignalRequest *request, const char *outcome) {
  em_live_session_signal(watch->session, request);
  while (!watch->message)
    g_main_context_iteration(NULL, TRUE);
  em_assert_contains(watch->message, outcome);
  g_clear_pointer(&watch->message, g_free);
  await_reading(watch);
}

/* A request with an earlier start is what is left of a process whose pid has been given to the subject. */
static void test_signals(Watch *watch, gconstpointer is_remote) {
  g_auto(Subject) subject = subject_start(NULL);
  const guint64 start = em_live_find(read_now(watch), subject.pid, 0)->start;
  send_signal(watch, &(EmSignalRequest){start - 1, subject.pid, SIGKILL}, "has exited; no signal was sent");
  send_signal(watch, &(EmSignalRequest){start, subject.pid, SIGUSR1}, "Sent SIGUSR1 to process");
  subject_expect(&subject, "USR1");
  send_signal(watch, &(EmSignalRequest){start, subject.pid, SIGSTOP}, "Sent SIGSTOP");
  while (em_live_find(watch->reading, subject.pid, 0)->state != 'T')
    read_now(watch);
  send_signal(watch, &(EmSignalRequest){start, subject.pid, SIGKILL}, "Sent SIGKILL");
  g_assert_true(g_subprocess_wait(subject.process, NULL, NULL));
  g_assert_cmpint(g_subprocess_get_term_sig(subject.process), ==, SIGKILL);
  send_signal(watch, &(EmSignalRequest){start, subject.pid, SIGCONT}, "has exited; no signal was sent");
}

static void test_lost_node(Watch *watch, gconstpointer is_remote) {
  read_now(watch);
  em_test_sshd_cut(watch->sshd);
  em_live_session_refresh(watch->session);
  g_assert_null(await_reading(watch));
  g_assert_nonnull(watch->error);
  em_assert_contains(watch->error->message, "web");
  g_clear_error(&watch->error);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add("/live/top/local", Watch, NULL, set_up, test_top, tear_down);
  g_test_add("/live/top/ssh", Watch, "ssh", set_up, test_top, tear_down);
  g_test_add("/live/signals/local", Watch, NULL, set_up, test_signals, tear_down);
  g_test_add("/live/signals/ssh", Watch, "ssh", set_up, test_signals, tear_down);
  g_test_add("/live/lost-node", Watch, "ssh", set_up, test_lost_node, tear_down);
  return g_test_run();
}
