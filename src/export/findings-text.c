#include "export/findings-text.h"

#include "base/error.h"
#include "base/output.h"

void em_write_findings_text(FILE *stream, const EmFindings *findings, guint top) {
  const guint count = findings->list->len, shown = top ? MIN(top, count) : count;
  g_autoptr(GString) out = g_string_new(NULL);
  if (shown < count)
    g_string_printf(out, _("%s (top %u of %u)\n"), _("Findings"), shown, count);
  else
    g_string_printf(out, "%s\n", _("Findings"));
  if (count == 0)
    g_string_append_printf(out, "%s\n", _("Nothing stands out."));
  for (guint i = 0; i < shown; i++) {
    const EmFinding *finding = em_findings_at(findings, i);
    g_autofree char *proof = em_proof_describe(&finding->proof);
    g_string_append_printf(out, "%s[%s] %s: %s\n  %s\n  → %s\n", i ? "\n" : "",
                           em_severity_title(finding->severity), finding->id, finding->title,
                           finding->evidence, finding->advice);
    if (proof)
      g_string_append_printf(out, "  → %s\n", proof);
  }
  em_write_text(stream, out);
}
