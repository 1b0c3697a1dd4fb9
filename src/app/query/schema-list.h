/* The SQL tables, each of which opens to its columns. */
#pragma once

#include "store/recording.h"

#include <gtk/gtk.h>

/* A click on a column activates "query.insert" with its name. */
GtkWidget *em_schema_list_new(EmRecording *recording);
