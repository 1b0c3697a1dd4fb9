/* The Live page, used as a user does. */
#include "tests/app/driver.h"
#include "tests/live/subject.h"

#include "app/live/live-page.h"
#include "app/live/toolbar.h"
#include "app/state.h"
#include "app/task-dialog.h"
#include "widgets/parts.h"

/* The node is this machine, behind a prefix that copies all requests to a file. */
static goffset count_requested(const char *log) {
  gsize size = 0;
  g_free(em_test_read(log, &size));
  return (goffset)size;
}

/* Until nothing has been asked for five intervals, which never comes while the page reads. */
static void await_silence(const char *log) {
  goffset size = -1;
  gint64 changed = 0;
  em_wait_for(count_requested(log) == size
                  ? g_get_monotonic_time() > changed + G_TIME_SPAN_SECOND
                  : (size = count_requested(log), changed = g_get_monotonic_time(), FALSE));
}

static void await_request(const char *log) {
  const goffset size = count_requested(log);
  em_wait_for(count_requested(log) > size);
}

static void choose_signal(GtkWidget *root, const char *signal, const char *response) {
  em_driver_click_label(root, "Signal", 1);
  em_driver_click_label(root, signal, 1);
  em_driver_click_label(GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG)), response, 1);
  em_driver_focus(EM_TYPE_WINDOW);
}

static void test_page(void) {
  if (!em_driver_is_possible())
    return;
  g_auto(Subject) subject = subject_start(NULL);
  g_autofree char *log = em_test_write("requests", "", 0),
                  *prefix = g_strdup_printf("sh -c 'tee -a %s | \"$@\"' sh", log);
  g_assert_true(em_nodes_save(&(EmNode){.name = (char *)"box", .kind = EM_NODE_COMMAND, .command = prefix},
                              NULL, NULL));
  em_state_set("live-interval", 200);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  em_driver_click_label(root, "box", 1);
  GtkWidget *page = em_driver_find(window, EM_TYPE_LIVE_PAGE);
  em_wait_for(em_driver_find_label(page, "CPU, 1 Core"));

  em_xdotool("key ctrl+f type %s", subject.id);
  em_wait_for(em_driver_find_label(page, subject.name));
  em_driver_click_label(page, subject.name, 1);
  em_wait_for(em_driver_find_label(page, "napper") && em_driver_find_label(page, "burner"));
  em_driver_click_label(page, "Libraries", 1);
  em_wait_for(em_driver_find_label(page, "live-workload"));
  em_driver_click_label(page, "Memory Map", 1);
  em_wait_for(em_driver_find_label(page, "ELF"));

  choose_signal(root, "User Signal 2 (SIGUSR2)…", "Cancel");
  choose_signal(root, "User Signal 1 (SIGUSR1)…", "Send");
  subject_expect(&subject, "USR1");

  em_driver_click_label(page, "New Task…", 1);
  GtkWindow *dialog = em_driver_focus(EM_TYPE_TASK_DIALOG);
  em_driver_wait_for_text(GTK_WIDGET(dialog), em_label("%s %s", subject.name, subject.id).text);
  gtk_window_close(dialog);
  em_driver_focus(EM_TYPE_WINDOW);

  em_driver_click_label(root, "Node Test", 1);
  em_wait_for(em_driver_find_label(root, "Available"));
  await_silence(log);
  em_driver_click_label(root, "Live", 1);
  await_request(log);

  GtkWidget *pause =
      gtk_widget_get_prev_sibling(gtk_widget_get_last_child(em_driver_find(window, EM_TYPE_LIVE_TOOLBAR)));
  em_driver_click(pause, 1);
  em_wait_for(em_driver_find_label(page, "Paused"));
  await_silence(log);
  subject_clear(&subject);
  em_xdotool("key F5");
  em_wait_for(em_driver_find_label(page, "This process has exited."));
  g_assert_false(gtk_widget_is_sensitive(em_driver_find_label(page, "Take Snapshot")));
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/live-window/page", test_page);
  return g_test_run();
}
