/* `emberline node`: adds, edits, lists, tests and removes the machines that tasks run on. */
#include "base/output.h"
#include "base/units.h"
#include "cli/cli.h"
#include "export/plain-text.h"
#include "tasks/nodes/probe.h"
#include "tasks/settings.h"

#include <signal.h>

#define LIST_COLUMNS 2
#define PART_COLUMNS 3

static const char *const kinds[EM_N_NODE_KINDS] = EM_NODE_KIND_NAMES;
static const char *const elevations[EM_N_ELEVATIONS] = EM_ELEVATION_NAMES;
/* JSON has these words as they are. */
static const char *const verdicts[] = {[EM_PART_AVAILABLE] = N_("available"),
                                       [EM_PART_LIMITED] = N_("limited"),
                                       [EM_PART_UNAVAILABLE] = N_("unavailable")};

/* The options as given; NULL where they are not. */
typedef struct {
  char *name, *destination, *port, *identity, *ssh_config, *command, *elevation, *qnx, *target;
  gboolean is_hdc, as_json;
} Request;

static void clear_request(Request *request) {
  char *const texts[] = {request->name,      request->destination, request->port,
                         request->identity,  request->ssh_config,  request->command,
                         request->elevation, request->qnx,         request->target};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    g_free(texts[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

/* An empty value clears the field. */
static void apply_text(char **field, const char *value) {
  if (!value)
    return;
  g_free(*field);
  *field = *value ? g_strdup(value) : NULL;
}

/* The node will be used from other folders. */
static gboolean apply_file(char **field, const char *value, GError **error) {
  g_autofree char *path = value && *value ? g_canonicalize_filename(value, NULL) : g_strdup(value);
  apply_text(field, path);
  return !path || !*path || g_file_test(path, G_FILE_TEST_EXISTS) ||
         em_fail(error, EM_ERROR_USAGE, _("There is no file “%s”."), path);
}

/* EM_NODE_LOCAL if it does not say. */
static EmNodeKind requested_kind(const Request *request) {
  return request->destination                 ? EM_NODE_SSH
         : request->qnx                       ? EM_NODE_QNX
         : request->command                   ? EM_NODE_COMMAND
         : request->is_hdc || request->target ? EM_NODE_OPENHARMONY
                                              : EM_NODE_LOCAL;
}

/* What the new kind has no use for goes. */
static void change_kind(EmNode *node, EmNodeKind kind) {
  char **const ssh_fields[] = {&node->destination, &node->identity, &node->ssh_config};
  node->kind = kind;
  apply_text(&node->command, "");
  apply_text(&node->target, "");
  for (guint i = 0; i < G_N_ELEMENTS(ssh_fields) && !em_node_uses_ssh(node); i++)
    apply_text(ssh_fields[i], "");
  node->port = em_node_uses_ssh(node) ? node->port : 0;
  node->elevation = em_node_is_device(node) ? EM_ELEVATION_NONE : node->elevation;
}

static gboolean apply(const Request *request, EmNode *node, GError **error) {
  const EmNodeKind kind = requested_kind(request);
  if ((request->qnx && request->destination) || (request->is_hdc && kind != EM_NODE_OPENHARMONY))
    return em_fail(error, EM_ERROR_USAGE, _("Give only one of --ssh, --command, --hdc and --qnx."));
  if (kind != EM_NODE_LOCAL && kind != node->kind)
    change_kind(node, kind);
  apply_text(&node->destination, request->qnx);
  apply_text(&node->target, request->target);
  apply_text(&node->name, request->name);
  apply_text(&node->destination, request->destination);
  apply_text(&node->command, request->command);
  guint64 port = request->port ? 0 : node->port;
  if (request->port && *request->port &&
      !g_ascii_string_to_unsigned(request->port, 10, 1, G_MAXUINT16, &port, NULL))
    return em_fail(error, EM_ERROR_USAGE, _("“%s” is not a port; give a number from 1 to 65535."),
                   request->port);
  node->port = port;
  guint elevation = request->elevation ? 0 : node->elevation;
  while (request->elevation && !g_str_equal(request->elevation, elevations[elevation]))
    if (++elevation == EM_N_ELEVATIONS)
      return em_fail(error, EM_ERROR_USAGE, _("“%s” is not one of none, sudo and pkexec."),
                     request->elevation);
  node->elevation = elevation;
  return apply_file(&node->identity, request->identity, error) &&
         apply_file(&node->ssh_config, request->ssh_config, error);
}

static gboolean add(const char *name, const Request *request, GError **error) {
  if (requested_kind(request) == EM_NODE_LOCAL)
    return em_fail(
        error, EM_ERROR_USAGE,
        _("Say how the node is reached, with --ssh or --command, or for a device --hdc or --qnx."));
  g_autoptr(EmNode) node = em_node_copy(&(EmNode){.name = (char *)name});
  return apply(request, node, error) && em_nodes_save(node, NULL, error);
}

static gboolean edit(const char *name, const Request *request, GError **error) {
  g_autoptr(EmNode) node = em_nodes_find(name, error);
  return node && apply(request, node, error) && em_nodes_save(node, name, error);
}

static gboolean remove_node(const char *name, const Request *request, GError **error) {
  return em_nodes_remove(name, error);
}

/* Leaves the object open. */
static void begin_json(GString *text, const EmNode *node) {
  const EmJson *json = &(EmJson){g_string_append_c(text, '{'), ", "};
  em_json_text(json, "name", node->name);
  em_json_text(json, "kind", kinds[node->kind]);
  em_json_text(json, "destination", node->destination);
  em_json_number(json, "port", node->port ? node->port : EM_UNKNOWN);
  em_json_text(json, "identity", node->identity);
  em_json_text(json, "ssh_config", node->ssh_config);
  em_json_text(json, "command", node->command);
  em_json_text(json, "elevation", elevations[node->elevation]);
  em_json_text(json, "target", node->target);
}

static gboolean list(const char *name, const Request *request, GError **error) {
  g_autoptr(GPtrArray) nodes = em_nodes_list(error);
  if (!nodes)
    return FALSE;
  g_autoptr(GString) json = g_string_new("[");
  g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
  g_strv_builder_add_many(cells, _("Name"), _("Reached by"), NULL);
  for (guint i = 0; i < nodes->len; i++) {
    const EmNode *node = nodes->pdata[i];
    g_autofree char *route = em_node_route(node);
    g_strv_builder_add_many(cells, node->name, *route ? route : _("(this machine)"), NULL);
    begin_json(g_string_append(json, i ? ",\n  " : "\n  "), node);
    g_string_append_c(json, '}');
  }
  if (request->as_json)
    em_write_text(stdout, g_string_append(json, "\n]\n"));
  else
    em_write_aligned(stdout, cells, LIST_COLUMNS, 0);
  return TRUE;
}

static void print_probe_json(const EmNode *node, const EmProbe *probe) {
  static const char *const parts[EM_N_PARTS] = EM_PART_NAMES;
  g_autoptr(GString) text = g_string_new(NULL);
  const EmJson *json = &(EmJson){text, ", "};
  begin_json(text, node);
  em_json_text(json, "host", probe->host);
  em_json_text(json, "architecture", probe->architecture);
  em_json_text(json, "kernel", probe->kernel);
  em_json_number(json, "cpus", probe->cpus);
  em_json_number(json, "memory_kb", probe->memory_kb);
  g_string_append(text, ", \"parts\": [");
  for (int i = 0; i < EM_N_PARTS; i++) {
    const EmCapability *part = &probe->parts[i];
    g_string_append_printf(text, "%s\n  {\"part\": \"%s\"", i ? "," : "", parts[i]);
    em_json_text(json, "verdict", verdicts[part->verdict]);
    em_json_text(json, "obstacle", part->obstacle ? part->obstacle->kind : NULL);
    em_json_text(json, "advice", part->advice);
    g_string_append_c(text, '}');
  }
  em_write_text(stdout, g_string_append(text, "\n]}\n"));
}

static void print_probe(const EmProbe *probe) {
  g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
  if (probe->host)
    g_strv_builder_add_many(cells, _("Host"), probe->host, NULL);
  g_strv_builder_add_many(cells, _("Architecture"), probe->architecture, _("Kernel"), probe->kernel, NULL);
  if (probe->cpus != EM_UNKNOWN)
    g_strv_builder_add_many(cells, _("CPUs"), em_format_count((double)probe->cpus).text, NULL);
  if (probe->memory_kb != EM_UNKNOWN)
    g_strv_builder_add_many(cells, _("Memory"), em_format_kilobytes((double)probe->memory_kb).text, NULL);
  em_write_aligned(stdout, cells, LIST_COLUMNS, 0);
  putchar('\n');
  for (int i = 0; i < EM_N_PARTS; i++) {
    const EmCapability *part = &probe->parts[i];
    g_strv_builder_add_many(cells, em_part_title(i), _(verdicts[part->verdict]),
                            part->advice ? part->advice : "", NULL);
  }
  em_write_aligned(stdout, cells, PART_COLUMNS, 0);
}

static EmProgress testing;

static void cancel(int number) {
  em_progress_cancel(&testing);
}

static gboolean test(const char *name, const Request *request, GError **error) {
  g_autoptr(EmNode) node = em_nodes_find(name, error);
  /* ssh does not get the terminal's signals, and has to be ended in good order. */
  sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel}, NULL);
  sigaction(SIGTERM, &(struct sigaction){.sa_handler = cancel}, NULL);
  g_autoptr(EmProbe) probe = node ? em_probe_node(node, &testing, error) : NULL;
  if (probe && request->as_json)
    print_probe_json(node, probe);
  else if (probe)
    print_probe(probe);
  return probe != NULL;
}

static const struct {
  const char *word;
  gboolean (*run)(const char *name, const Request *request, GError **error);
} actions[] = {{"add", add}, {"edit", edit}, {"list", list}, {"test", test}, {"remove", remove_node}};

static gboolean act(const char *word, const char *name, const Request *request, GError **error) {
  guint i = 0;
  while (!g_str_equal(word, actions[i].word))
    if (++i == G_N_ELEMENTS(actions))
      return em_fail(error, EM_ERROR_USAGE, _("“%s” is not one of add, edit, list, test and remove."), word);
  const gboolean describes = requested_kind(request) != EM_NODE_LOCAL || request->port || request->identity ||
                             request->ssh_config || request->elevation;
  if (actions[i].run == list && name)
    return em_fail(error, EM_ERROR_USAGE, _("Unexpected argument “%s”."), name);
  if (actions[i].run != list && !name)
    return em_fail(error, EM_ERROR_USAGE, _("Give the node’s name."));
  if (actions[i].run != edit && (request->name || (describes && actions[i].run != add)))
    return em_fail(error, EM_ERROR_USAGE, _("To change a node, use “emberline node edit”."));
  return actions[i].run(name, request, error);
}

static gboolean run(const EmCommand *command, char ***argv, GError **error) {
  g_auto(Request) request = {NULL};
  const GOptionEntry entries[] = {
      {"ssh", 0, 0, G_OPTION_ARG_FILENAME, &request.destination,
       N_("Reach it with ssh, as a host or user@host"), N_("DESTINATION")},
      {"port", 0, 0, G_OPTION_ARG_FILENAME, &request.port, N_("The SSH server’s port"), "N"},
      {"identity", 0, 0, G_OPTION_ARG_FILENAME, &request.identity, N_("The private key to log in with"),
       N_("FILE")},
      {"ssh-config", 0, 0, G_OPTION_ARG_FILENAME, &request.ssh_config,
       N_("An SSH configuration to use instead of your own"), N_("FILE")},
      {"command", 0, 0, G_OPTION_ARG_FILENAME, &request.command,
       N_("Reach it with a command, such as “podman exec -i NAME”"), N_("PREFIX")},
      {"hdc", 0, 0, G_OPTION_ARG_NONE, &request.is_hdc, N_("It is an OpenHarmony device, reached with hdc")},
      {"target", 0, 0, G_OPTION_ARG_FILENAME, &request.target,
       N_("Which device, as “hdc list targets” shows it"), N_("KEY")},
      {"qnx", 0, 0, G_OPTION_ARG_FILENAME, &request.qnx, N_("It is a QNX machine, reached with ssh"),
       N_("DESTINATION")},
      {"elevate", 0, 0, G_OPTION_ARG_FILENAME, &request.elevation, N_("How the agent becomes root"),
       "none|sudo|pkexec"},
      {"name", 0, 0, G_OPTION_ARG_FILENAME, &request.name, N_("A new name, for edit"), N_("NAME")},
      {"json", 0, 0, G_OPTION_ARG_NONE, &request.as_json, N_("Print JSON, for list and test")},
      {NULL}};
  g_autoptr(GOptionContext) options = em_cli_options(command, entries);
  return em_cli_parse(command, options, argv, 1, 2, error) && act((*argv)[1], (*argv)[2], &request, error);
}

const EmCommand em_command_node = {"node", N_("list | add NAME | edit NAME | test NAME | remove NAME"),
                                   N_("Manage and test the machines that tasks run on"), run};
