/* What a node is, apart from where it is kept. */
#include "tasks/nodes/node.h"

#include "base/error.h"
#include "base/text.h"
#include "tasks/settings.h"

EmNode *em_node_copy(const EmNode *node) {
  EmNode *copy = g_memdup2(node, sizeof *node);
  copy->name = g_strdup(node->name);
  copy->destination = g_strdup(node->destination);
  copy->identity = g_strdup(node->identity);
  copy->ssh_config = g_strdup(node->ssh_config);
  copy->command = g_strdup(node->command);
  copy->target = g_strdup(node->target);
  return copy;
}

void em_node_free(EmNode *node) {
  g_free(node->name);
  g_free(node->destination);
  g_free(node->identity);
  g_free(node->ssh_config);
  g_free(node->command);
  g_free(node->target);
  g_free(node);
}

static gboolean is_one_line(const char *text) {
  g_autofree char *printable = text ? em_text_printable(text) : NULL;
  return g_strcmp0(text, printable) == 0;
}

/* A name may become that of a recording's file. */
static gboolean check_name(const EmNode *node, GError **error) {
  const char *name = node->name;
  if (!name || !*name)
    return em_fail(error, EM_ERROR_USAGE, _("Give the node a name."));
  if (strchr(name, '/') || strchr("-. ", *name) || g_str_has_suffix(name, " ") ||
      strlen(name) > EM_NODE_NAME_MAX)
    return em_fail(
        error, EM_ERROR_USAGE,
        _("A node’s name has at most %d bytes, no “/”, no “-” or “.” at its start and no space at either end."),
        EM_NODE_NAME_MAX);
  if (g_str_equal(name, EM_LOCAL_NODE) != (node->kind == EM_NODE_LOCAL))
    return em_fail(error, EM_ERROR_USAGE,
                   _("“%s” is this machine and no other node; only its elevation can be changed."),
                   EM_LOCAL_NODE);
  return TRUE;
}

/* ssh may put a destination into a ProxyCommand, which a shell runs. */
static gboolean check_destination(const char *destination, GError **error) {
  if (!destination || !*destination)
    return em_fail(error, EM_ERROR_USAGE, _("Give the host to log in to, such as user@host."));
  if (*destination == '-' || strstr(destination, "@-") || strpbrk(destination, " '\"`$;&|<>(){}"))
    return em_fail(error, EM_ERROR_USAGE,
                   _("“%s” is not a destination for ssh; give a host or user@host, without options."),
                   destination);
  return TRUE;
}

/* hdc joins its options and splits them again. */
static gboolean check_device(const EmNode *node, GError **error) {
  const char *target = node->target;
  if (target && node->kind != EM_NODE_OPENHARMONY)
    return em_fail(error, EM_ERROR_USAGE, _("Only an OpenHarmony device has a target key."));
  if (target && (!*target || *target == '-' || strpbrk(target, " \"")))
    return em_fail(error, EM_ERROR_USAGE, _("“%s” is not a target key; “hdc list targets” shows them."),
                   target);
  return !em_node_is_device(node) || !node->elevation ||
         em_fail(error, EM_ERROR_USAGE,
                 _("A device has no elevation; its tools run as the user who logs in."));
}

gboolean em_node_check(const EmNode *node, GError **error) {
  const char *const texts[] = {node->name,       node->destination, node->identity,
                               node->ssh_config, node->command,     node->target};
  for (guint i = 0; i < G_N_ELEMENTS(texts); i++)
    if (!is_one_line(texts[i]))
      return em_fail(error, EM_ERROR_USAGE, _("A node’s name and settings must each be one line of text."));
  if (!check_name(node, error) || !check_device(node, error))
    return FALSE;
  if (!em_node_uses_ssh(node) && (node->destination || node->identity || node->ssh_config || node->port))
    return em_fail(error, EM_ERROR_USAGE,
                   _("Only a node reached through SSH has a host, a port, a key or an SSH configuration."));
  if (node->kind != EM_NODE_COMMAND && node->command)
    return em_fail(error, EM_ERROR_USAGE, _("A node is reached through SSH or through a command, not both."));
  if (node->kind == EM_NODE_COMMAND &&
      (!node->command || !g_shell_parse_argv(node->command, NULL, NULL, NULL)))
    return em_fail(error, EM_ERROR_USAGE,
                   _("Give a command prefix with its quotes closed, such as “podman exec -i NAME”."));
  return !em_node_uses_ssh(node) || check_destination(node->destination, error);
}

static void add_word(GString *route, const char *option, const char *word) {
  if (!word)
    return;
  g_autofree char *quoted = em_quote_word(word);
  g_string_append_printf(route, "%s%s%s", route->len ? " " : "", option, quoted);
}

char *em_node_route(const EmNode *node) {
  static const char *const elevations[EM_N_ELEVATIONS] = EM_ELEVATION_NAMES;
  GString *route = g_string_new(em_node_uses_ssh(node)              ? "ssh"
                                : node->kind == EM_NODE_OPENHARMONY ? "hdc"
                                                                    : node->command);
  add_word(route, "-t ", node->target);
  add_word(route, "-F ", node->ssh_config);
  add_word(route, "-i ", node->identity);
  if (node->port)
    g_string_append_printf(route, " -p %u", node->port);
  add_word(route, "", node->destination);
  add_word(route, "", node->elevation ? elevations[node->elevation] : NULL);
  g_string_append(route, node->kind == EM_NODE_QNX ? " (QNX)" : "");
  return g_string_free(route, FALSE);
}
