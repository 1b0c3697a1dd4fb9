/* What a recording comes to, in a screenful. */
#pragma once

#include "store/recording.h"

/* Prints the top of every table that the recording has. */
gboolean em_cli_print_overview(EmRecording *recording, GError **error);
