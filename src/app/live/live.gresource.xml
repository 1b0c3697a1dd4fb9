<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/emberline/Emberline/live">
    <file>live-page.ui</file>
    <file>live.css</file>
    <file>process-pane.ui</file>
    <file>system-strip.ui</file>
    <file>toolbar.ui</file>
  </gresource>
</gresources>
