#include "tasks/nodes/delivery.h"

#include "agent/protocol-start.h"
#include "base/error.h"
#include "base/paths.h"
#include "config.h"
#include "tasks/nodes/askpass.h"
#include "tasks/nodes/faults.h"

#define SIGN_SEND "send"

typedef struct {
  const char *pattern; /* For `uname -sm`. */
  const char *name;    /* As src/agent/meson.build has it. */
  const char *packages;
} Architecture;

static const Architecture architectures[] = {
    {"Linux x86_64", "x86-64", "gcc-x86-64-linux-gnu libc6-dev-amd64-cross"},
    {"Linux aarch64", "arm64", "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"},
    {"Linux armv*l", "arm", "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross"},
};

/* One compound command that never returns, so the shell cannot come to read the agent as commands. It needs
 * only what POSIX, BusyBox and toybox share. Once inside the folder it checks that this is the one that it
 * made, and uses relative names, so that it does not matter who can rename the folders above. An empty file
 * shows whether programs may run there, and blanks whether there is room. */
static const char script[] =
    "{ em_origin=$PWD; em_file=./" EM_AGENT_COPY_NAME "\n"
    "em_sign() { printf '\\n%s %s\\n' $em_token $1; }\n"
    "em_fail() { em_sign $1; exit 1; }\n"
    "em_clear() { [ -z \"$em_folder\" ] || { rm -f $em_file; cd /; rmdir \"$em_folder\"; }; em_folder=; }\n"
    "em_enter() {\n"
    "  case $1 in /*) ;; *) return 1;; esac\n"
    "  mkdir -m 700 \"$1/$em_token\" && cd \"$1/$em_token\" && [ -O . ] || return 1\n"
    "  case $(ls -ld .) in drwx--[-S]---*) em_folder=$1/$em_token;; *) return 1;; esac\n"
    "  true >$em_file && chmod 700 $em_file && $em_file && printf \"%${em_size}s\" '' >$em_file\n"
    "}\n"
    "em_folder=; trap em_clear EXIT; trap 'exit 1' HUP INT PIPE TERM\n"
    "for em_place in \"$TMPDIR\" /tmp \"$XDG_RUNTIME_DIR\" /var/tmp /dev/shm /data/local/tmp /run \"$HOME\" "
    "\"$em_origin\"; do\n"
    "  em_enter \"$em_place\" 2>/dev/null && break; em_clear\n"
    "done\n"
    "[ -n \"$em_folder\" ] || em_fail " EM_SIGN_NO_PLACE "\n"
    "em_copy=\"head -c $em_size\"; head -c 1 $em_file >/dev/null 2>&1 || em_copy=\"dd bs=1 count=$em_size\"\n"
    "em_sign " SIGN_SEND "; $em_copy >$em_file\n"
    "if command -v sha256sum >/dev/null; then set -- $(sha256sum <$em_file) && [ \"$1\" = $em_sum ]\n"
    "else [ $(wc -c <$em_file) = $em_size ]; fi || em_fail " EM_SIGN_DAMAGED "\n"
    "$EMBERLINE_AGENT_WRAPPER $em_file " EM_AGENT_CHECK " || em_fail " EM_SIGN_UNFIT "\n"
    "[ -z \"$" EM_ASKPASS_VARIABLE "\" ] || unset " EM_ASKPASS_VARIABLE " SSH_ASKPASS SSH_ASKPASS_REQUIRE\n"
    "PWD=$em_origin; exec $EMBERLINE_AGENT_WRAPPER $em_file " EM_AGENT_SERVE_COPY
    " $em_token \"$em_origin\"\n"
    "exit 1; }\n";

static GMappedFile *find_agent(const char *node, const char *system, GError **error) {
  for (guint i = 0; i < G_N_ELEMENTS(architectures); i++) {
    const Architecture *architecture = &architectures[i];
    if (!g_pattern_match_simple(architecture->pattern, system))
      continue;
    const gboolean is_native = g_str_equal(architecture->name, EM_ARCHITECTURE);
    g_autofree char *name = g_strconcat("emberline-agent", is_native ? NULL : "-", architecture->name, NULL);
    g_autofree char *path = em_path_of_helper(name);
    GMappedFile *agent = g_mapped_file_new(path, FALSE, NULL);
    if (!agent)
      em_fail(
          error, EM_ERROR_TASK,
          _("“%s” needs the agent for %s, and “%s” cannot be read. Install the cross compiler (on Debian, "
            "%s) and build Emberline afresh."),
          node, architecture->name, path, architecture->packages);
    return agent;
  }
  em_fail(
      error, EM_ERROR_TASK,
      _("“%s” is a “%s” system, and there are agents only for Linux on x86-64, arm64 and 32-bit ARM. Record "
        "there with perf, and open its file."),
      node, system);
  return NULL;
}

gboolean em_deliver_agent(EmDialogue *dialogue, const char *system, GError **error) {
  g_autoptr(GMappedFile) agent = find_agent(dialogue->node->name, system, error);
  if (!agent)
    return FALSE;
  const guint8 *bytes = (const guint8 *)g_mapped_file_get_contents(agent);
  const gsize size = g_mapped_file_get_length(agent);
  g_autofree char *sum = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, size);
  g_autofree char *lines =
      g_strdup_printf("em_token=%s em_size=%zu em_sum=%s\n%s", dialogue->token, size, sum, script);
  em_channel_send(dialogue->channel, lines, strlen(lines));
  if (!em_dialogue_expect(dialogue, SIGN_SEND, error))
    return FALSE;
  em_channel_send(dialogue->channel, bytes, size);
  return TRUE;
}
