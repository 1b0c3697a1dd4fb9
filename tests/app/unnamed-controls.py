"""Lists the controls on the screen that a screen reader could not name, and fails if there are any."""
import sys
from collections.abc import Iterator

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi

CONTROLS = {
    "check box", "combo box", "entry", "list", "list box", "menu item", "page tab", "password text", "push button",
    "radio button", "slider", "spin button", "table", "text", "toggle button", "tree table",
}
ROWS_TO_SEE = 2


def find_unnamed(node: Atspi.Accessible, path: list[str]) -> Iterator[str]:
    role: str = node.get_role_name()
    if role in ("label", "table cell", "separator"):
        return
    name: str = node.get_name()
    is_control = role in CONTROLS or (role == "image" and node.get_state_set().contains(Atspi.StateType.FOCUSABLE))
    # GTK also lists what has never been shown, and gives a type's name for a missing one.
    if is_control and node.get_extents(Atspi.CoordType.WINDOW).width > 0 and (not name or name.startswith(("Gtk", "Adw", "Em")) and not name.startswith("Emberline")):
        yield f"{role} {name} in {' / '.join(path[-4:])}"
    count: int = node.get_child_count()
    for index in range(min(count, ROWS_TO_SEE) if role in ("table", "tree table", "list", "list item", "table row") else count):
        child = node.get_child_at_index(index)
        if child:
            yield from find_unnamed(child, [*path, name or role])


def main() -> int:
    desktop = Atspi.get_desktop(0)
    if desktop.get_child_count() == 0:
        sys.exit("No application is on the accessibility bus.")
    unnamed = sorted(set(find_unnamed(desktop, [])))
    for line in unnamed:
        print(f"# {sys.argv[1]}: {line}")
    return 1 if unnamed else 0


sys.exit(main())
