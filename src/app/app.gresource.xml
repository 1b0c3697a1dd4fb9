<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/emberline/Emberline">
    <file>document-view.ui</file>
    <file>profile-page.ui</file>
    <file>task-dialog.ui</file>
    <file>window.ui</file>
    <file>style.css</file>
    <file alias="gtk/help-overlay.ui">shortcuts.ui</file>
    <file alias="icons/scalable/apps/io.github.emberline.Emberline.svg">io.github.emberline.Emberline.svg</file>
  </gresource>
</gresources>
