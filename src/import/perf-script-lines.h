/* The two kinds of line that `perf script` prints: a sample's header, and a frame. */
#pragma once

#include "base/span.h"

/* "NAME [PID/]TID [[CPU]] [TIME:] [PERIOD] [EVENT:] REST". Absent numbers are -1. */
typedef struct {
  EmSpan name, event, rest;
  gint64 pid, tid, cpu, ts, period;
} EmScriptHeader;

/* "ADDRESS SYMBOL[+0xOFFSET] [(LIBRARY)]". What perf calls "[unknown]" is empty. */
typedef struct {
  guint64 address;
  EmSpan symbol, library;
  gboolean is_inlined;
} EmScriptFrame;

/* Needs a time or an event, unless `bare` allows a line that ends after the tid or CPU. */
gboolean em_script_parse_header(EmSpan line, gboolean bare, EmScriptHeader *header);
gboolean em_script_parse_frame(EmSpan line, EmScriptFrame *frame);
/* Without call graphs, the frame ends the header line. Takes it off `header->rest`; empty if there is none.
 */
EmSpan em_script_take_trailing_frame(EmScriptHeader *header);
