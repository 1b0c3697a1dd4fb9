/* How the agent is started where a command line is neither private nor passed on unchanged.
 *
 *     emberline-agent --serve TOKEN FOLDER
 *
 * changes to FOLDER, prints a line feed and the line "TOKEN ready", and reads its real arguments as its first
 * request. The stream of protocol.h follows. */
#pragma once

#define EM_AGENT_SERVE "--serve"
/* The same for a copy that is alone in the working folder: it removes both first. */
#define EM_AGENT_SERVE_COPY "--serve-copy"
#define EM_AGENT_COPY_NAME "emberline-agent"
#define EM_AGENT_READY "ready"
/* Only shows that the agent can run. */
#define EM_AGENT_CHECK "--check"

/* Each argument ends with a NUL. */
#define EM_REQUEST_ARGUMENTS 0
#define EM_AGENT_ARGUMENTS_MAX (16 << 20)
