<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/io/github/emberline/Emberline/profile">
    <file>options-button.ui</file>
    <file>profile.css</file>
  </gresource>
</gresources>
