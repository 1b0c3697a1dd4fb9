<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/flame">
    <file>flame.css</file>
    <file>flame.js</file>
  </gresource>
  <gresource prefix="/">
    <file>html/report.css</file>
  </gresource>
</gresources>
