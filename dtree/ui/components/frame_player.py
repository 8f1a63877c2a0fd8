"""Markup that follows a slider without a server round trip, because every frame is sent in advance.

An element with `data-when-NAME="1 2"` is a frame: it is visible while the input named NAME has the value
1 or 2. The value is also the CSS variable `--NAME`. The controls are the macros in frame_player.html.
"""

from collections.abc import Sequence

from dtree.ui.components.mounting import mount_script


def render_frames(
    markup: str, key: str, *, uses_query_params: bool = False, extra_scripts: Sequence[str] = ()
) -> None:
    """Show `markup` and play its frames.

    With `uses_query_params`, each input's value is kept in the query parameter of its name.
    The markup holds only default values, so sessions can share it.
    """
    scripts = ["ui/components/morph.js", *extra_scripts, "ui/components/frame_player.js"]
    mount_script(scripts, key, {"markup": markup, "uses_query_params": uses_query_params})
