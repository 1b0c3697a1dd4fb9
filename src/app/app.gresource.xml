<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/emberline/Emberline">
    <file>collect-form.ui</file>
    <file>command-dialog.ui</file>
    <file alias="compare-page.ui">compare/compare-page.ui</file>
    <file>document-view.ui</file>
    <file>merge-dialog.ui</file>
    <file>node-dialog.ui</file>
    <file>preferences-window.ui</file>
    <file>process-picker.ui</file>
    <file>profile-page.ui</file>
    <file>query/query-page.ui</file>
    <file>sidebar.ui</file>
    <file>target-form.ui</file>
    <file>task-dialog.ui</file>
    <file>window.ui</file>
    <file>style.css</file>
    <file alias="gtk/help-overlay.ui">shortcuts.ui</file>
    <file alias="icons/scalable/apps/io.github.emberline.Emberline.svg">io.github.emberline.Emberline.svg</file>
  </gresource>
</gresources>
