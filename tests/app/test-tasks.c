/* Nodes, tasks and templates, managed in the real window as a user does it. */
#include "app/actions.h"
#include "app/command-dialog.h"
#include "app/node-dialog.h"
#include "app/process-picker.h"
#include "app/sidebar.h"
#include "app/task-dialog.h"
#include "base/units.h"
#include "tasks/templates.h"
#include "tests/app/driver.h"
#include "tests/support/sshd.h"
#include "tests/support/support.h"
#include "widgets/line-chart.h"
#include "widgets/parts.h"
#include "widgets/table-view.h"

#include <sys/utsname.h>

/* A line feed at the end is Enter. */
static void type_text(const char *text) {
  g_autofree char *line = g_strndup(text, strcspn(text, "\n")), *quoted = g_shell_quote(line);
  em_xdotool("type -- %s", quoted);
  if (strchr(text, '\n'))
    em_xdotool("key Return");
}

static void fill(GtkWidget *dialog, const char *title, const char *text) {
  em_driver_click_label(dialog, title, 1);
  type_text(text);
}

/* From the menu of a sidebar row. */
static void choose_action(EmWindow *window, const char *row, const char *entry) {
  GtkWidget *sidebar = em_driver_find(window, EM_TYPE_SIDEBAR);
  em_wait_for(em_driver_find_label(sidebar, row));
  em_driver_point(em_driver_find_label(sidebar, row), 5, 5);
  em_xdotool("click 3");
  em_driver_click_label(sidebar, entry, 1);
}

static EmTask *newest_task(EmWindow *window) {
  return em_task_list_at(em_window_tasks(window), 0)->task;
}

static EmRecording *shown_recording(EmWindow *window) {
  GtkWidget *view = em_find_mapped(GTK_WIDGET(window), EM_TYPE_DOCUMENT_VIEW);
  return em_document_digest(em_document_view_document(EM_DOCUMENT_VIEW(view)))->recording;
}

static void test_add_ssh_node(void) {
  if (!em_driver_is_possible())
    return;
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(EM_TEST_SSHD_NEW_HOST | EM_TEST_SSHD_PASSPHRASE);
  g_autoptr(EmNode) expected = em_test_sshd_node(sshd, "web");
  g_autofree char *known_hosts = g_build_filename(sshd->folder, "known_hosts", NULL);
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window);
  gtk_widget_activate_action(root, "node.add", NULL);
  GtkWidget *dialog = GTK_WIDGET(em_driver_focus(EM_TYPE_NODE_DIALOG));
  type_text("web");
  fill(dialog, "Destination, such as user@host", expected->destination);
  fill(dialog, "SSH configuration file (optional)", expected->ssh_config);
  fill(dialog, "Port (optional)", "70000\n");
  em_wait_for(em_driver_find_label(dialog, "The port must be a number from 1 to 65535."));
  em_xdotool("key ctrl+a");
  type_text(em_label("%u\n", sshd->port).text);

  /* Enter alone must not trust a host. */
  em_wait_for(em_driver_find_label(GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG)), "Trust “web”?"));
  em_xdotool("key Return");
  em_driver_focus(EM_TYPE_WINDOW);
  em_wait_for(em_driver_find_label(root, "Test failed"));
  g_autofree char *keys = NULL;
  g_assert_false(g_file_get_contents(known_hosts, &keys, NULL, NULL) && *keys);

  em_driver_click_label(root, "Test Again", 1);
  em_driver_click_label(GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG)), "Trust and Connect", 1);
  GtkWidget *question = GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG));
  g_assert_nonnull(em_driver_find_label(question, "Log In to “web”"));
  gtk_editable_set_text(GTK_EDITABLE(em_find_mapped(question, GTK_TYPE_PASSWORD_ENTRY)), EM_TEST_PASSPHRASE);
  em_xdotool("key Return");
  em_driver_focus(EM_TYPE_WINDOW);
  struct utsname machine;
  g_assert_no_errno(uname(&machine));
  em_wait_for(em_driver_find_label(root, machine.release) && em_driver_find_label(root, "Available"));

  choose_action(window, "web", "Edit…");
  em_driver_focus(EM_TYPE_NODE_DIALOG);
  em_xdotool("key ctrl+a");
  type_text("web-2\n");
  em_driver_click_label(GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG)), "Cancel", 1);
  em_driver_focus(EM_TYPE_WINDOW);
  g_autoptr(EmNode) saved = em_nodes_find("web-2", NULL);
  g_assert_cmpuint(saved->port, ==, sshd->port);

  choose_action(window, "web-2", "Remove…");
  em_driver_click_label(GTK_WIDGET(em_driver_focus(ADW_TYPE_MESSAGE_DIALOG)), "Remove", 1);
  em_wait_for(!em_driver_find_label(root, "web-2"));
  g_assert_null(em_nodes_find("web-2", NULL));
  em_driver_close_window(window);
}

static void test_several_nodes(void) {
  if (!em_driver_is_possible())
    return;
  g_autoptr(EmTestSshd) sshd = em_test_sshd_start(0);
  g_autoptr(EmNode) remote = em_test_sshd_node(sshd, "db");
  g_autofree char *absent = g_strdup("/nonexistent/prefix"), *name = g_strdup("broken");
  g_assert_true(em_nodes_save(remote, NULL, NULL));
  g_assert_true(
      em_nodes_save(&(EmNode){.name = name, .kind = EM_NODE_COMMAND, .command = absent}, NULL, NULL));
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window), *sidebar = em_driver_find(window, EM_TYPE_SIDEBAR);
  em_xdotool("key ctrl+n");
  GtkWidget *dialog = GTK_WIDGET(em_driver_focus(EM_TYPE_TASK_DIALOG));
  type_text("fleet");
  em_driver_click_label(dialog, "db", 1);
  em_driver_click_label(dialog, "broken", 1);
  em_driver_click_label(dialog, "Start", 1);
  em_driver_focus(EM_TYPE_WINDOW);
  em_wait_for(em_driver_find_label(sidebar, "Failed") && em_driver_find_label(root, "Busiest Process"));

  em_driver_click_label(sidebar, "db", 1);
  em_driver_find(window, EM_TYPE_LINE_CHART);
  const gint64 end = em_recording_span(shown_recording(window)).to;
  em_wait_for(em_recording_span(shown_recording(window)).to > end);
  em_test_sshd_cut(sshd);
  em_driver_click_label(root, "Task Info", 1);
  em_wait_for(em_driver_find_label(root, "The connection was lost"));
  g_assert_cmpint(em_recording_span(shown_recording(window)).to, >, end);

  em_driver_click_label(root, "Stop", 1);
  em_wait_for(em_driver_find_label(sidebar, "Failed on 2 of 3 nodes"));
  em_driver_click_label(root, "Overview", 1);
  em_driver_click_label(em_driver_find(window, EM_TYPE_DOCUMENT_VIEW), "This machine", 1);
  em_wait_for(g_strcmp0(gtk_window_get_title(GTK_WINDOW(window)), "fleet · local – Emberline") == 0);
  em_driver_click_label(root, "Task Info", 1);
  em_wait_for(em_driver_find_label(root, "It was stopped"));
  em_driver_click_label(sidebar, "broken", 1);
  em_wait_for(em_driver_find_label(root, "The Task Failed") && em_driver_find_label(root, "Configuration"));
  em_driver_close_window(window);
}

static void test_manage_task(void) {
  if (!em_driver_is_possible())
    return;
  EmWindow *window = em_driver_open_window();
  GtkWidget *root = GTK_WIDGET(window), *sidebar = em_driver_find(window, EM_TYPE_SIDEBAR);
  g_auto(EmTestRun) made = em_test_run("record", "--name", "from a terminal", "--", "sleep", "0.2");
  choose_action(window, "from a terminal", "Rename…");
  em_driver_focus(ADW_TYPE_MESSAGE_DIALOG);
  type_text("<nap> & co\n");
  em_driver_focus(EM_TYPE_WINDOW);
  const gint64 first = newest_task(window)->id;

  g_autofree char *archive = em_test_path("nap.emberline-task");
  choose_action(window, "<nap> & co", "Export…");
  em_driver_choose_file(archive);
  em_wait_for(em_driver_find_label(root, "Exported “nap.emberline-task”"));
  em_xdotool("key Escape");
  choose_action(window, "<nap> & co", "Delete");
  em_wait_for(!em_driver_find_label(sidebar, "<nap> & co"));
  em_driver_click_label(root, "Undo", 1);
  choose_action(window, "<nap> & co", "Run Again");
  em_wait_for(newest_task(window)->id == first + 1 && newest_task(window)->state == EM_TASK_FINISHED);
  g_assert_cmpstr(newest_task(window)->name, ==, "<nap> & co");

  /* An imported task's command is shown before it can run. */
  em_xdotool("key ctrl+o");
  em_driver_choose_file(archive);
  em_wait_for(newest_task(window)->is_imported);
  em_driver_click_label(root, "Overview", 1);
  em_wait_for(em_driver_find_label(em_driver_find(window, EM_TYPE_TABLE_VIEW), "sleep"));
  choose_action(window, "<nap> & co", "Run Again");
  em_driver_click_label(GTK_WIDGET(em_driver_focus(EM_TYPE_TASK_DIALOG)), "Cancel", 1);
  em_driver_focus(EM_TYPE_WINDOW);
  g_assert_cmpint(newest_task(window)->id, ==, first + 2);

  em_driver_point(em_find_mapped(sidebar, GTK_TYPE_TOGGLE_BUTTON), 10, 10);
  em_xdotool("click 1");
  type_text("NAP");
  em_xdotool("sleep 0.3");
  g_assert_nonnull(em_driver_find_label(sidebar, "<nap> & co"));
  type_text("kin");
  em_wait_for(em_driver_find_label(sidebar, "No task matches"));
  em_driver_close_window(window);
}

static void test_template_and_command(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *folder = em_test_path(""), *output = em_test_path("seen");
  EmWindow *window = em_driver_open_window();
  em_driver_click_label(GTK_WIDGET(window), "Record a Program…", 1);
  GtkWidget *dialog = GTK_WIDGET(em_driver_focus(EM_TYPE_TASK_DIALOG));
  type_text("sh -c 'echo $GREETING >seen");
  em_wait_for(
      em_driver_find_label(dialog, "A quotation mark is not closed in “sh -c 'echo $GREETING >seen”."));
  type_text("'");
  fill(dialog, "Folder (optional)", folder);
  fill(dialog, "Environment, as NAME=VALUE … (optional)", "GREETING='good day'");
  em_driver_click_label(dialog, "None", 1);
  em_driver_click_label(dialog, "CPU profile", 1);
  em_wait_for(em_driver_find_label(dialog, "Frequency"));
  em_driver_click_label(dialog, "GPU", 1);

  gtk_widget_activate_action(dialog, "dialog.ask-template-name", NULL);
  em_driver_focus(ADW_TYPE_MESSAGE_DIALOG);
  type_text("mine\n");
  em_driver_focus(EM_TYPE_TASK_DIALOG);
  g_autoptr(EmTemplate) template = em_templates_find("mine", NULL);
  g_assert_cmpuint(template->settings->collect & (EM_COLLECT_SAMPLES | EM_COLLECT_GPU), ==,
                   EM_COLLECT_SAMPLES | EM_COLLECT_GPU);

  em_driver_click_label(dialog, "Show as Command", 1);
  GtkWindow *commands = em_driver_focus(EM_TYPE_COMMAND_DIALOG);
  em_driver_click_label(GTK_WIDGET(commands), "perf", 1);
  em_driver_click_label(GTK_WIDGET(commands), "Copy", 1);
  g_auto(GValue) copied = G_VALUE_INIT;
  g_assert_true(gdk_content_provider_get_value(gdk_clipboard_get_content(gtk_widget_get_clipboard(dialog)),
                                               g_value_init(&copied, G_TYPE_STRING), NULL));
  em_assert_contains(g_value_get_string(&copied), "perf record ");
  em_assert_contains(g_value_get_string(&copied), "sh -c 'echo $GREETING >seen'");
  gtk_window_close(commands);

  em_driver_click_label(GTK_WIDGET(em_driver_focus(EM_TYPE_TASK_DIALOG)), "Start", 1);
  em_driver_focus(EM_TYPE_WINDOW);
  em_wait_for(newest_task(window)->state == EM_TASK_FINISHED);
  g_autofree char *seen = em_test_read(output, NULL);
  g_assert_cmpstr(seen, ==, "good day\n");
  em_driver_close_window(window);
}

/* The node can be reached only at the second attempt. */
static void test_pick_process(void) {
  if (!em_driver_is_possible())
    return;
  g_autofree char *flag = em_test_path("open"), *name = g_strdup("gate");
  g_autofree char *prefix = g_strdup_printf("sh -c 'test -e \"$0\" && exec \"$@\"; touch \"$0\"' '%s'", flag);
  g_assert_true(
      em_nodes_save(&(EmNode){.name = name, .kind = EM_NODE_COMMAND, .command = prefix}, NULL, NULL));
  g_autoptr(GSubprocess) sleeper = g_subprocess_new(G_SUBPROCESS_FLAGS_NONE, NULL, "sleep", "87.65", NULL);
  g_autofree char *pid = g_strdup(g_subprocess_get_identifier(sleeper));
  g_autoptr(EmTaskSettings) settings = em_task_settings_new();
  settings->target = EM_TARGET_PIDS;
  settings->nodes = g_strsplit(name, " ", -1);
  settings->duration = EM_SECOND;
  EmWindow *window = em_driver_open_window();
  em_ask_for_task(window, settings);
  GtkWidget *dialog = GTK_WIDGET(em_driver_focus(EM_TYPE_TASK_DIALOG));
  GtkWidget *picker = em_find_mapped(dialog, EM_TYPE_PROCESS_PICKER);
  em_wait_for(g_file_test(flag, G_FILE_TEST_EXISTS) && !em_driver_find_label(picker, "gate: Connecting…"));
  g_assert_null(em_driver_find_label(picker, "sleep 87.65"));

  em_driver_click_label(dialog, name, 1);
  em_wait_for(em_driver_find_label(dialog, "Choose at least one node."));
  em_driver_click_label(dialog, name, 1);
  gtk_editable_set_text(GTK_EDITABLE(em_find_mapped(picker, GTK_TYPE_SEARCH_ENTRY)), "87.65");
  em_wait_for(!em_driver_find_label(picker, em_label("test-tasks %d", getpid()).text) &&
              em_driver_find_label(picker, "sleep 87.65"));
  gtk_widget_activate(
      gtk_widget_get_ancestor(em_driver_find_label(picker, "sleep 87.65"), GTK_TYPE_CHECK_BUTTON));
  em_driver_click_label(dialog, "Start", 1);
  em_driver_focus(EM_TYPE_WINDOW);
  em_wait_for(newest_task(window)->state == EM_TASK_FINISHED);
  g_autofree char *pids = em_task_settings_pids(newest_task(window)->settings);
  g_assert_cmpstr(pids, ==, pid);
  g_subprocess_force_exit(sleeper);
  em_driver_close_window(window);
}

int main(int argc, char **argv) {
  em_test_init(&argc, &argv);
  g_test_add_func("/tasks-window/add-ssh-node", test_add_ssh_node);
  g_test_add_func("/tasks-window/several-nodes", test_several_nodes);
  g_test_add_func("/tasks-window/manage-task", test_manage_task);
  g_test_add_func("/tasks-window/template-and-command", test_template_and_command);
  g_test_add_func("/tasks-window/pick-process", test_pick_process);
  return g_test_run();
}
