"""A window from which to drag one file, as from a file manager: drag-source.py PATH."""
import sys

import gi

gi.require_version("Gdk", "4.0")
gi.require_version("Gtk", "4.0")
from gi.repository import Gdk, Gio, GLib, GObject, Gtk


def main(path: str) -> None:
    file = GObject.Value(Gio.File, Gio.File.new_for_path(path))
    label = Gtk.Label(label="file")
    label.add_controller(Gtk.DragSource(content=Gdk.ContentProvider.new_for_value(file)))
    Gtk.Window(title="drag-source", child=label, decorated=False, default_width=120, default_height=120).present()
    GLib.MainLoop().run()


if __name__ == "__main__":
    main(sys.argv[1])
