#include "store/rows.h"

const char *em_metric_name(EmMetric metric) {
  static const char *const names[EM_N_METRICS] = {
      "user_pct", "system_pct", "wait_pct",  "cpu_pct", "cpu_id",    "minflt_s",
      "majflt_s", "vsz_kb",     "rss_kb",    "mem_pct", "read_kb_s", "write_kb_s",
      "iodelay",  "cswch_s",    "nvcswch_s", "gpu_pct", "gpu_mem_kb"};
  return names[metric];
}
